//! Describes a shot in words: its one-line verdict, and the notes that go with it.

use tickshot::recording::{Crossing, Met, Shot};
use tickshot_sim::bullets::Outcome;
use tickshot_sim::time::{Moment, SUBTICKS, TICK_S, Tick};
use tickshot_sim::weapon::Refusal;
use tickshot_sim::world::Void;

use super::bullet_result::{BulletOutcome, BulletResult};
use super::closest_approach::Approach;
use super::names::{Names, name_at};
use super::segment::locate;

/// The outcomes that the page filters shots by. A shot has exactly one of the first six, and any number of the rest.
pub const OUTCOMES: &[&str] = &[
    "hit",
    "voided hit",
    "missed",
    "stopped by cover",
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
        Met::Body { voided: Some(_), .. } => "voided",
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
            (_, BulletOutcome::HitBody(_)) => format!("a pellet {}", self.describe_bullet(primary)),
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
            BulletOutcome::NearNobody(_) => 4,
            BulletOutcome::Refused(_) => 5,
        };
        let any = |test: &dyn Fn(&Crossing) -> bool| self.shot.crossings.iter().any(test);
        let others = [
            any(&|crossing| matches!(crossing.met, Met::Body { killed: true, .. })),
            any(&|crossing| has_outcome(crossing, Outcome::Passed)),
            any(&|crossing| has_outcome(crossing, Outcome::Glanced)),
            self.is_clamped(),
        ];
        others.into_iter().zip(6..).fold(1 << main, |bits, (holds, bit)| bits | u32::from(holds) << bit)
    }

    fn is_clamped(&self) -> bool {
        self.shot.capped && self.shot.refusal.is_none()
    }

    /// Describes what happened to one bullet.
    pub fn describe_bullet(&self, result: &BulletResult) -> String {
        match result.outcome {
            BulletOutcome::HitBody(crossing) => self.describe_hit(result, crossing),
            BulletOutcome::Obstructed { by, .. } | BulletOutcome::NearNobody(Some(by)) => {
                self.describe_obstacle(by)
            }
            BulletOutcome::CutOff(part) => {
                format!("passed through a part of the {} that the map cuts off", self.hitbox_name(part))
            }
            BulletOutcome::Missed(near) if near.gap.length_m() == 0.0 => {
                format!("narrowly missed the {}", self.hitbox_name(near))
            }
            BulletOutcome::Missed(near) => {
                let is_before =
                    |crossing: &&Crossing| locate(&result.path.segments, crossing).0 < near.segment;
                let ricochet =
                    result.crossings.iter().find(|crossing| has_outcome(crossing, Outcome::Glanced));
                let route = ricochet
                    .filter(is_before)
                    .map(|crossing| self.after_ricochet(crossing))
                    .unwrap_or_default();
                format!("missed the {} by {}{route}", self.hitbox_name(near), format_gap(result, near))
            }
            _ if result.path.is_still_in_flight => "came near nobody while it was followed".into(),
            _ => "came near nobody".into(),
        }
    }

    fn describe_hit(&self, result: &BulletResult, crossing: &Crossing) -> String {
        let Met::Body { victim, limb, damage, voided, killed, character, .. } = crossing.met else {
            return String::new();
        };
        let whom = format!(
            "{} in the {}",
            self.names.name(victim.0, crossing.tick),
            self.names.limb(character, limb)
        );
        let before = || result.crossings.iter().take_while(|earlier| !std::ptr::eq(*earlier, crossing));
        let route = match (
            before().find(|earlier| has_outcome(earlier, Outcome::Glanced)),
            before().filter(|earlier| has_outcome(earlier, Outcome::Passed)).collect::<Vec<_>>().as_slice(),
        ) {
            (Some(ricochet), _) => self.after_ricochet(ricochet),
            (None, []) => String::new(),
            (None, [only]) => {
                format!(" through {} of {}", format_length(only.thickness_m), self.material(only))
            }
            (None, layers) => format!(" through {} layers of cover", layers.len()),
        };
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

    fn after_ricochet(&self, ricochet: &Crossing) -> String {
        format!(" after a ricochet off {}", self.material(ricochet))
    }

    fn describe_obstacle(&self, crossing: &Crossing) -> String {
        if has_outcome(crossing, Outcome::Glanced) {
            format!("ricocheted off {}", self.material(crossing))
        } else if crossing.thickness_m == 0.0 {
            format!("stopped at the surface of {}", self.material(crossing))
        } else {
            format!("stopped in {} of {}", format_length(crossing.thickness_m), self.material(crossing))
        }
    }

    /// Returns sentences that add to the verdict. `moved_m` is how far the target was from their rewound position.
    pub fn notes(&self, target: Option<&str>, moved_m: Option<f32>) -> Vec<String> {
        let primary = &self.results[0];
        let mut notes = Vec::new();
        match (primary.outcome, target) {
            (BulletOutcome::Obstructed { beyond, .. }, Some(name)) => {
                let hitbox_name = self.hitbox_name(beyond);
                let qualifier = if primary.is_exact { "" } else { "probably " };
                notes.push(match beyond.gap.length_m() {
                    0.0 => format!(
                        "With nothing in the way it would {qualifier}have hit {name} in the {hitbox_name}."
                    ),
                    _ => format!(
                        "With nothing in the way it would have missed {name} by {}, at the {hitbox_name}.",
                        format_gap(primary, beyond)
                    ),
                });
            }
            (BulletOutcome::CutOff(_) | BulletOutcome::Missed(_), Some(name)) => {
                let end = match primary.crossings.last() {
                    Some(last) if primary.path.is_stopped => {
                        format!(", and {}", self.describe_obstacle(last))
                    }
                    _ => String::new(),
                };
                notes.push(format!("It passed nearest to {name}{end}."));
            }
            (BulletOutcome::Refused(_), _) => {
                notes.push("No bullet was fired. The dashed line is the aim.".into())
            }
            _ => {}
        }
        if let Some(part) = primary.cut_off {
            let qualifier = if primary.is_exact { "" } else { "probably " };
            notes.push(format!(
                "It {qualifier}went through the {} where that is inside or beyond a wall. \
                 A part that the map cuts off from the torso cannot be hit.",
                self.hitbox_name(part)
            ));
        }
        match (target, moved_m) {
            (Some(name), Some(moved_m @ 0.005..)) => {
                notes.push(format!(
                    "On the server, {name} then stood {} from there.",
                    format_distance(primary, moved_m)
                ));
            }
            (Some(name), None) => {
                notes.push(format!("On the server, that life of {name} had ended by then."))
            }
            _ => {}
        }
        if self.shot.forged {
            let asked = self.ms_before_firing(self.shot.asked);
            let allowed = self.ms_before_firing(self.shot.allowed);
            notes.push(format!(
                "The client claimed a view {asked} ms old, which does not fit what it was sent. \
                 The server took one {allowed} ms old."
            ));
        }
        if primary.path.is_still_in_flight {
            notes.push("It was still in flight where its path ends.".into());
        }
        notes
    }

    /// Formats the milliseconds from `moment` to the tick that fired the shot.
    pub fn ms_before_firing(&self, moment: Moment) -> String {
        let ms = (Tick(self.shot.tick).moment() - moment) as f32 * (1e3 * TICK_S / SUBTICKS as f32);
        format!("{}{}", if ms < 0.0 { "-" } else { "" }, format_milliseconds(ms.abs()))
    }

    fn hitbox_name(&self, near: Approach) -> &str {
        name_at(self.names.shapes(near.character), near.limb)
    }

    fn material(&self, crossing: &Crossing) -> &str {
        name_at(&self.names.materials, crossing.material.0)
    }
}

fn counted_hits(crossings: &[Crossing]) -> impl Iterator<Item = &Crossing> {
    crossings.iter().filter(|crossing| matches!(crossing.met, Met::Body { voided: None, .. }))
}

/// Formats the distance by which a bullet missed.
pub fn format_gap(result: &BulletResult, near: Approach) -> String {
    format_distance(result, near.gap.length_m())
}

fn format_distance(result: &BulletResult, metres: f32) -> String {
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
