//! Describes a shot in one line, and gives the outcomes that the page filters it by.

use tickshot::recording::{Crossing, Met, Shot};
use tickshot_sim::bullets::Outcome;
use tickshot_sim::time::{Moment, SUBTICKS, TICK_S, Tick};
use tickshot_sim::weapon::Refusal;
use tickshot_sim::world::Void;

use super::bullet_result::{BulletOutcome, BulletResult, is_entity_hit};
use super::closest_approach::Approach;
use super::names::{Names, name_at};

/// The outcomes that the page filters shots by. A shot's main outcome is the first that it has, which is one of the
/// first seven.
pub const OUTCOMES: &[&str] = &[
    "hit",
    "voided hit",
    "missed",
    "stopped by cover",
    "hit an entity",
    "near nobody",
    "refused",
    "killed",
    "through cover",
    "ricochet",
    "rewind clamped",
];

/// Formats a length to about two significant figures.
pub fn format_length(metres: f32) -> String {
    match metres {
        ..0.000_05 => "under 0.1 mm".into(),
        ..0.009_95 => format!("{} mm", round_to_tenths(metres * 1e3)),
        ..0.099_5 => format!("{} cm", round_to_tenths(metres * 1e2)),
        ..0.995 => format!("{:.0} cm", metres * 1e2),
        ..99.95 => format!("{} m", round_to_tenths(metres)),
        _ => format!("{metres:.0} m"),
    }
}

fn round_to_tenths(value: f32) -> f32 {
    (value * 10.0).round() / 10.0
}

fn format_milliseconds(ms: f32) -> String {
    match ms {
        0.0 => "0".into(),
        ..0.095 => format!("{ms:.2}"),
        ..9.95 => round_to_tenths(ms).to_string(),
        _ => format!("{ms:.0}"),
    }
}

/// Returns what happened to a bullet at a crossing.
pub fn crossing_result(crossing: &Crossing) -> &'static str {
    match crossing.met {
        Met::Body { voided: Some(_), .. } | Met::Entity { is_voided: true, .. } => "voided",
        Met::Body { killed: true, .. } => "killed",
        Met::Map { outcome: Outcome::Glanced, .. } => "ricocheted",
        _ if crossing.energy_after_j > 0.0 => "went through",
        _ => "stopped",
    }
}

fn refusal_reason(refusal: Refusal, too_soon_ms: f32) -> String {
    match refusal {
        Refusal::TooSoon => return format!("{} ms too soon", format_milliseconds(too_soon_ms)),
        Refusal::Empty => "the magazine was empty",
        Refusal::Dead => "the shooter was already dead",
        Refusal::NotHeld => "that weapon was not in hand",
        Refusal::Repeated => "its number was no newer than the last shot's",
        Refusal::PoolFull => "the server had no room for another bullet",
        Refusal::Locked => "the rules had locked the player's firing",
        other => other.name(),
    }
    .into()
}

fn has_outcome(crossing: &Crossing, wanted: Outcome) -> bool {
    matches!(crossing.met, Met::Map { outcome, .. } if outcome == wanted)
}

/// Writes the text for one shot.
pub struct ShotDescriber<'a> {
    pub shot: &'a Shot,
    /// The result of each pellet, with the most important first.
    pub results: &'a [BulletResult<'a>],
    pub names: &'a Names,
    /// Whether the game has its own rules. The built-in rules void a hit only for friendly fire.
    pub has_own_rules: bool,
}

impl ShotDescriber<'_> {
    /// Describes the shot in one line.
    pub fn verdict(&self) -> String {
        let primary = &self.results[0];
        let pellets = self.results.len();
        let hit_pellets =
            self.results.iter().filter(|result| counted_hits(result.crossings).next().is_some()).count();
        let text = match (self.shot.refusal, primary.outcome) {
            (Some(refusal), _) => {
                format!("refused: {}", refusal_reason(refusal, self.shot.too_soon_ms as f32))
            }
            _ if pellets == 1 => self.describe_bullet(primary),
            _ if hit_pellets > 0 => {
                format!("{hit_pellets} of {pellets} pellets hit {}", self.describe_pellet_hits())
            }
            (_, BulletOutcome::HitBody(_) | BulletOutcome::HitEntity(_)) => {
                format!("a pellet {}", self.describe_bullet(primary))
            }
            (_, BulletOutcome::NearNobody(_)) => format!("none of {pellets} pellets came near anyone"),
            _ => format!("none of {pellets} pellets hit: the nearest {}", self.describe_bullet(primary)),
        };
        if !self.is_clamped() {
            return text;
        }
        format!(
            "{text}; rewind clamped from {} to {} ms",
            self.ms_before_firing(self.shot.allowed),
            self.ms_before_firing(self.shot.born)
        )
    }

    /// Returns the shot's outcomes, as a mask with one bit for each of [`OUTCOMES`].
    pub fn outcomes(&self) -> u32 {
        let main = match self.results[0].outcome {
            BulletOutcome::HitBody(Crossing { met: Met::Body { voided: None, .. }, .. }) => 0,
            BulletOutcome::HitBody(_) => 1,
            BulletOutcome::CutOff(_) | BulletOutcome::Missed(_) => 2,
            BulletOutcome::Obstructed { .. } => 3,
            BulletOutcome::HitEntity(_) => 4,
            BulletOutcome::NearNobody(_) => 5,
            BulletOutcome::Refused(_) => 6,
        };
        let any = |test: &dyn Fn(&Crossing) -> bool| self.shot.crossings.iter().any(test);
        let mut before_targets = self.results.iter().flat_map(BulletResult::crossings_before_target);
        let others = [
            any(&|crossing| matches!(crossing.met, Met::Body { killed: true, .. })),
            before_targets.any(|crossing| has_outcome(crossing, Outcome::Passed)),
            any(&|crossing| has_outcome(crossing, Outcome::Glanced)),
            self.is_clamped(),
        ];
        let first_seven = 1 << main | u32::from(any(&is_entity_hit)) << 4;
        others.into_iter().zip(7..).fold(first_seven, |bits, (holds, bit)| bits | u32::from(holds) << bit)
    }

    fn is_clamped(&self) -> bool {
        self.shot.capped && self.shot.refusal.is_none()
    }

    /// Describes what happened to one bullet.
    pub fn describe_bullet(&self, result: &BulletResult) -> String {
        let mut obstacle = None;
        let mut text = match result.outcome {
            BulletOutcome::HitBody(_) | BulletOutcome::HitEntity(_) => {
                return self.describe_hits(result.crossings);
            }
            BulletOutcome::Obstructed { by, .. } => {
                obstacle = Some(by);
                self.describe_obstacle(by)
            }
            BulletOutcome::CutOff(part) => {
                format!("passed through a part of the {} that the map cuts off", self.hitbox_name(part))
            }
            BulletOutcome::Missed(near) => {
                let limb = self.hitbox_name(near);
                let route = self.describe_route(result.crossings_before_target());
                match near.gap.length_m() {
                    0.0 => format!("narrowly missed the {limb}{route}"),
                    _ => format!("missed the {limb} by {}{route}", format_gap(result, near)),
                }
            }
            BulletOutcome::NearNobody(Some(by)) => {
                format!("came near nobody; {}", self.describe_obstacle(by))
            }
            _ if result.path.is_still_in_flight => "came near nobody while it was followed".into(),
            _ => "came near nobody".into(),
        };
        for hit in result.crossings.iter().filter(|&hit| is_entity_hit(hit) && Some(hit) != obstacle) {
            text += &format!("; {}", self.describe_hit(hit, &[]));
        }
        text
    }

    /// Describes each of one bullet's hits on players and entities, in order.
    fn describe_hits(&self, crossings: &[Crossing]) -> String {
        let is_hit = |crossing: &Crossing| !matches!(crossing.met, Met::Map { .. });
        let stretches = crossings.split_inclusive(is_hit).filter_map(<[Crossing]>::split_last);
        let hits =
            stretches.filter(|(last, _)| is_hit(last)).map(|(hit, before)| self.describe_hit(hit, before));
        hits.collect::<Vec<_>>().join("; then ")
    }

    /// Describes a hit on a player or an entity. `before` holds the crossings since the previous hit.
    fn describe_hit(&self, crossing: &Crossing, before: &[Crossing]) -> String {
        let route = self.describe_route(before);
        let Met::Body { victim, limb, damage, voided, killed, character, .. } = crossing.met else {
            let what = self.names.of_crossing(crossing);
            return match crossing.met {
                Met::Entity { damage, is_voided: false, .. } => {
                    format!("hit {what}{route} for {damage} damage")
                }
                _ => format!("hit {what}{route}, but was voided"),
            };
        };
        let whom = format!(
            "{} in the {}",
            self.names.name(victim.0, crossing.tick),
            self.names.limb(character, limb)
        );
        let why = match voided {
            None if killed => return format!("hit {whom}{route} for {damage} damage, and killed"),
            None if damage == 0 && crossing.energy_after_j == 0.0 && crossing.thickness_m == 0.0 => {
                return format!("hit {whom}{route}, and was stopped by armour");
            }
            None => return format!("hit {whom}{route} for {damage} damage"),
            Some(Void::Dead) => "that life had already ended",
            Some(Void::Cover) => "they had since reached cover",
            Some(Void::Rules) if !self.has_own_rules => "friendly fire was off",
            Some(Void::RoundOver) => "the round was over",
            Some(_) => "the game's rules do not count it",
        };
        format!("hit {whom}{route}, but was voided: {why}")
    }

    /// Describes the ricochet or the cover among `crossings`, as the end of a phrase. It is empty if there is neither.
    fn describe_route(&self, crossings: &[Crossing]) -> String {
        if let Some(ricochet) = crossings.iter().find(|crossing| has_outcome(crossing, Outcome::Glanced)) {
            return format!(" after a ricochet off {}", self.material(ricochet));
        }
        match crossings.iter().filter(|crossing| has_outcome(crossing, Outcome::Passed)).collect::<Vec<_>>()[..]
        {
            [] => String::new(),
            [only] => format!(" through {} of {}", format_length(only.thickness_m), self.material(only)),
            ref layers => format!(" through {} layers of cover", layers.len()),
        }
    }

    /// Describes whom the pellets hit, and their total damage.
    fn describe_pellet_hits(&self) -> String {
        let mut victims = Vec::new();
        let mut total = 0;
        let mut has_killed = false;
        for crossing in counted_hits(&self.shot.crossings) {
            let Met::Body { victim, damage, killed, .. } = crossing.met else { continue };
            let name = self.names.name(victim.0, crossing.tick);
            if !victims.contains(&name) {
                victims.push(name);
            }
            total += u32::from(damage);
            has_killed |= killed;
        }
        format!(
            "{} for {total} damage{}",
            victims.join(" and "),
            if has_killed { ", and killed" } else { "" }
        )
    }

    pub fn describe_obstacle(&self, crossing: &Crossing) -> String {
        if is_entity_hit(crossing) {
            format!("stopped in {}", self.names.of_crossing(crossing))
        } else if has_outcome(crossing, Outcome::Glanced) {
            format!("ricocheted off {}", self.material(crossing))
        } else if crossing.thickness_m == 0.0 {
            format!("stopped at the surface of {}", self.material(crossing))
        } else {
            format!("stopped in {} of {}", format_length(crossing.thickness_m), self.material(crossing))
        }
    }

    /// Formats the milliseconds from `moment` to the tick that fired the shot.
    pub fn ms_before_firing(&self, moment: Moment) -> String {
        let ms = (Tick(self.shot.tick).moment() - moment) as f32 * (1e3 * TICK_S / SUBTICKS as f32);
        format!("{}{}", if ms < 0.0 { "-" } else { "" }, format_milliseconds(ms.abs()))
    }

    pub fn hitbox_name(&self, near: Approach) -> &str {
        name_at(self.names.shapes(near.character), near.limb)
    }

    /// Names the material of a crossing of the map, and the mover if it was one.
    fn material(&self, crossing: &Crossing) -> String {
        let material = name_at(&self.names.materials, crossing.material.0);
        match crossing.met {
            Met::Map { mover: Some(_), .. } => format!("{material} ({})", self.names.of_crossing(crossing)),
            _ => material.into(),
        }
    }
}

fn counted_hits(crossings: &[Crossing]) -> impl Iterator<Item = &Crossing> {
    crossings.iter().filter(|crossing| matches!(crossing.met, Met::Body { voided: None, .. }))
}

/// Formats the distance by which a bullet missed.
pub fn format_gap(result: &BulletResult, near: Approach) -> String {
    format_distance(result, near.gap.length_m())
}

/// Formats a distance that was measured on the path of `result`.
pub fn format_distance(result: &BulletResult, metres: f32) -> String {
    if result.is_exact {
        format_length(metres)
    } else {
        format!("about {}", format_length(((metres * 1e2).round() * 1e-2).max(0.01)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_take_the_unit_that_their_rounded_figure_needs() {
        let formatted =
            [0.000_01, 0.000_42, 0.009_96, 0.031_2, 0.099_6, 0.2, 0.996, 1.44, 99.96].map(format_length);
        assert_eq!(
            formatted,
            ["under 0.1 mm", "0.4 mm", "1 cm", "3.1 cm", "10 cm", "20 cm", "1 m", "1.4 m", "100 m"]
        );
    }

    #[test]
    fn every_refusal_has_a_reason_and_too_soon_is_never_rounded_to_zero() {
        assert_eq!(
            [12.3, 6.25, 0.03].map(|ms| refusal_reason(Refusal::TooSoon, ms)),
            ["12", "6.3", "0.03"].map(|ms| format!("{ms} ms too soon"))
        );
        assert!(Refusal::ALL.iter().all(|&refusal| refusal_reason(refusal, 1.0) != refusal.name()));
    }
}
