//! Finds whether a player was hidden from the shooter when a shot was fired.
//!
//! There are two separate answers. The fog of war depends on the shooter's connection, so its decision is read from the
//! recording. The line of sight is computed here, with the test that the rules' `Game::sees` uses.

use tickshot::PlayerId;
use tickshot::recording::Shot;
use tickshot_sim::bullets::{Step, Targets};
use tickshot_sim::entity::{EntityState, Smoke};
use tickshot_sim::grid::TargetId;
use tickshot_sim::line_of_sight::LineOfSight;
use tickshot_sim::map::Blocks;

use super::history_window::HistoryWindow;
use super::names::{Names, name_at};

/// The states of a target that the page filters shots by.
pub const SIGHTS: &[&str] = &["in sight", "behind a wall", "behind smoke", "withheld"];

/// What hid the whole of a player from the shooter's eye. If neither did, some part of them was in sight.
struct Occluders {
    /// The name of a mover, or "a wall".
    wall: Option<String>,
    has_smoke: bool,
}

impl Occluders {
    fn of(target: TargetId, shot: &Shot, step: &Step, window: &HistoryWindow, names: &Names) -> Option<Self> {
        let rewind = window.rewind(step);
        let sweep = rewind.sweep(target, step)?;
        let mut shapes = Vec::new();
        rewind.hitboxes(target, step, &mut |hitboxes| {
            shapes.extend(hitboxes.iter().map(|hitbox| hitbox.shape))
        });
        let map = window.map(step);
        let is_seen_through = |smokes: &[Smoke]| {
            let sight = LineOfSight { map, at: shot.mover_time, eye: shot.origin, smokes };
            shapes.iter().any(|shape| sight.sees_shape(shape, sweep.from, &|_| true))
        };
        let smokes: Vec<_> =
            window.entities(step.start.tick()).iter().filter_map(EntityState::smoke).collect();
        if is_seen_through(&[]) {
            return Some(Self { wall: None, has_smoke: !smokes.is_empty() && !is_seen_through(&smokes) });
        }

        let center = sweep.from + sweep.bound.min.midpoint(sweep.bound.max);
        let mover =
            map.cast_ray(shot.origin, center, shot.mover_time, Blocks::SIGHT).and_then(|hit| hit.mover);
        Some(Self {
            wall: Some(mover.map_or("a wall", |mover| name_at(&names.movers, mover.0)).into()),
            has_smoke: smokes.iter().any(|smoke| smoke.hides(shot.origin, center)),
        })
    }

    /// Returns a phrase such as "a wall and smoke", or `None` if the player was in sight.
    fn describe(&self) -> Option<String> {
        match (&self.wall, self.has_smoke) {
            (None, false) => None,
            (None, true) => Some("smoke".into()),
            (Some(wall), false) => Some(wall.clone()),
            (Some(wall), true) => Some(format!("{wall} and smoke")),
        }
    }
}

/// Whether one player was hidden from the shooter.
pub struct Sight {
    /// This is `None` if the player spawned during the flight.
    occluders: Option<Occluders>,
    /// This is `None` if the recording does not say.
    is_withheld: Option<bool>,
    is_exact: bool,
}

impl Sight {
    /// Looks at `target` from the shooter's eye, at the start of the bullet's `first_step`.
    pub fn of(
        target: TargetId,
        shot: &Shot,
        first_step: &Step,
        window: &HistoryWindow,
        names: &Names,
    ) -> Self {
        Self {
            occluders: Occluders::of(target, shot, first_step, window, names),
            is_withheld: shot.withheld.as_ref().map(|withheld| withheld.contains(&PlayerId(target.0))),
            is_exact: window.is_exact(),
        }
    }

    /// Returns a mask with one bit for each of [`SIGHTS`].
    pub fn mask(&self) -> u32 {
        let line_of_sight = match &self.occluders {
            None => 0,
            Some(Occluders { wall: None, has_smoke: false }) => 1,
            Some(Occluders { wall, has_smoke }) => {
                u32::from(wall.is_some()) << 1 | u32::from(*has_smoke) << 2
            }
        };
        line_of_sight | u32::from(self.is_withheld == Some(true)) << 3
    }

    /// Returns a sentence about the player called `name`, if they were hidden in either way.
    pub fn note(&self, name: &str) -> Option<String> {
        let Some(occluders) = self.occluders.as_ref().and_then(Occluders::describe) else {
            let note = format!("The fog of war had withheld {name} from the shooter.");
            return if self.is_withheld == Some(true) { Some(note) } else { None };
        };
        let fog_of_war = match self.is_withheld {
            Some(true) => ", and withheld by the fog of war",
            Some(false) => ", but not withheld by the fog of war",
            None => "",
        };
        Some(format!(
            "{name} was {}hidden from the shooter behind {occluders}{fog_of_war}.",
            self.qualifier()
        ))
    }

    pub fn facts(&self) -> [(&'static str, String); 2] {
        let line_of_sight = match self.occluders.as_ref().map(Occluders::describe) {
            None => "target had not spawned".into(),
            Some(None) => format!("{}clear", self.qualifier()),
            Some(Some(occluders)) => format!("{}blocked by {occluders}", self.qualifier()),
        };
        let fog_of_war = match self.is_withheld {
            Some(true) => "target withheld",
            Some(false) => "target not withheld",
            None => "not recorded",
        };
        [("Line of sight", line_of_sight), ("Fog of war", fog_of_war.into())]
    }

    fn qualifier(&self) -> &'static str {
        if self.is_exact { "" } else { "probably " }
    }
}
