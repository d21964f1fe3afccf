//! How movers, such as lifts and doors, carry and push a player. One that swings pushes and lifts, but does not carry.
//!
//! A mover never crushes a player or pushes them into the map. If it leaves a player no room, it passes through
//! them, and it becomes solid again once its bounding box is clear of theirs.

use glam::{DVec3, Vec3};

use super::PlayerMove;
use crate::map::MoverId;
use crate::movement::collision::{HEIGHT_EPSILON_M, MoveRequest};
use crate::movement::nearby::{IgnoredMovers, NearMover};

impl PlayerMove<'_, '_> {
    /// Advances the nearby movers to the end of the slice, carrying or pushing the player.
    pub(super) fn advance_movers(&mut self) {
        let body = self.shape.hull(self.feet).grown(self.shape.max_move_m());
        let bounds = body.bounds().union(body.bounds().moved(Vec3::NEG_Y * self.shape.step_m as f32));
        let waist = self.feet + DVec3::Y * (self.shape.knee_m() + self.shape.height_m) / 2.0;
        let mut touched = false;
        let mut still_ignoring = false;
        let mut rise_m = 0.0_f64;
        for near in &mut self.nearby.movers {
            let before = near.position;
            let position = self.map.position(near.id, self.slice.end);
            if position != before {
                *near = NearMover::new(near.id, near.mover, position);
            }
            if near.bounds().touches(&bounds) || Some(near.id) == self.body.riding {
                if near.encloses(waist.as_vec3()) {
                    self.nearby.ignored_movers = self.nearby.ignored_movers.and(near.id);
                }
                touched = true;
                still_ignoring |= self.nearby.ignored_movers.includes(near.id);
                rise_m = rise_m.max(near.mover.rise_m(before, position).into());
            }
        }
        if !still_ignoring {
            self.nearby.ignored_movers = IgnoredMovers::None;
        }
        if !touched || self.move_with_movers(rise_m) {
            return;
        }
        // Let just one mover pass through the player if that is enough. The mover underfoot is tried last.
        let ignored_movers = self.nearby.ignored_movers;
        for underfoot in [false, true] {
            for index in 0..self.nearby.movers.len() {
                let near = self.nearby.movers[index];
                if (Some(near.id) == self.body.riding) == underfoot && near.bounds().touches(&bounds) {
                    self.nearby.ignored_movers = ignored_movers.and(near.id);
                    if self.move_with_movers(rise_m) {
                        return;
                    }
                }
            }
        }
        self.nearby.ignored_movers = IgnoredMovers::All;
    }

    /// Moves the player with the mover underfoot and out of the way of the others. Returns false if there is no
    /// room.
    fn move_with_movers(&mut self, rise_m: f64) -> bool {
        let carrier = self.body.riding.filter(|&mover| !self.nearby.ignored_movers.includes(mover));
        let by = self.travel_of(carrier).clamp_length_max(self.shape.max_move_m());
        let slack_m = if rise_m > 0.0 { rise_m + by.y.abs() + HEIGHT_EPSILON_M } else { 0.0 };
        let request = MoveRequest { from: self.feet, by, slack_m, ..MoveRequest::default() };
        let Some(result) = self.nearby.try_move(&self.shape, &request) else { return false };
        self.feet = result.feet;
        true
    }

    /// Changes the mover that the player stands on, preserving their velocity in world space.
    pub(super) fn ride(&mut self, mover: Option<MoverId>) {
        if mover != self.body.riding {
            self.velocity += (self.travel_of(self.body.riding) - self.travel_of(mover)) / self.slice_s();
            self.body.riding = mover;
            if self.body.grounded {
                self.velocity.y = 0.0;
            }
        }
    }
}
