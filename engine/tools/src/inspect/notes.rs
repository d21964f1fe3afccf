//! The sentences and the table of facts that go with a shot's verdict.

use super::bullet_result::BulletOutcome;
use super::names::name_at;
use super::segment::PathPoint;
use super::verdict::{ShotDescriber, format_distance, format_gap, format_length};

impl ShotDescriber<'_> {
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

    /// Returns the shot's figures, each with its name. The page explains every name.
    pub fn facts(&self, key: PathPoint, is_compensated: bool) -> Vec<(&'static str, String)> {
        let Self { shot, results, names, .. } = *self;
        let mut facts =
            vec![("Weapon", shot.weapon.map_or("none", |id| name_at(&names.weapons, id.0)).into())];
        let range = |point| format_length(shot.origin.distance(point));
        if let BulletOutcome::Obstructed { by, .. } | BulletOutcome::NearNobody(Some(by)) = results[0].outcome
        {
            facts.push(("To obstacle", range(by.point)));
        }
        if !matches!(results[0].outcome, BulletOutcome::NearNobody(_) | BulletOutcome::Refused(None)) {
            facts.push(("To target", range(key.point())));
        }
        facts.push(("View", format!("{} ms old", self.ms_before_firing(shot.asked))));
        if shot.refusal.is_none() {
            let rewound = format!("{} ms", self.ms_before_firing(shot.born));
            facts.push(("Rewound", if is_compensated { rewound } else { "no: compensation is off".into() }));
            facts.push(("Snapshots", format!("{} and {}", shot.snapshots[0], shot.snapshots[1])));
        }
        facts.push(("Server tick", shot.tick.to_string()));
        facts
    }
}
