//! What the rules do to a body directly: teleports, pushes, locks and the speed scale.
//!
//! A client cannot predict these. The body counts them, so that a client can tell the correction that follows from a
//! misprediction, and so that the fog of war can discard the results that assumed ordinary movement.

use glam::{IVec3, Vec3};

use super::body::{MAX_SPEED_MPS, SPEED_SCALE_UNITS, from_fixed, to_fixed};
use super::collision::{HEIGHT_EPSILON_M, MoveRequest};
use super::nearby::{IgnoredMovers, NearbyGeometry};
use super::{Body, MoveMode, Movement};
use crate::map::{MAX_COORDINATE_M, MapView};
use crate::time::Moment;

/// The reason that the rules could not teleport, push or lock a player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MoveError {
    /// The player is not alive, or is not in the match.
    #[error("the player is not alive")]
    NotAlive,
    /// The position is not finite, or is outside the range of a map's coordinates.
    #[error("a position must be within {MAX_COORDINATE_M} m of the origin along each axis")]
    OutOfRange,
    /// A wall, a mover or a low ceiling is in the way of the player's body.
    #[error("there is no room for the player at that position")]
    NoRoom,
    /// The change in velocity is not finite, or is more than 55 m/s.
    #[error("a push must be at most {MAX_SPEED_MPS} m/s")]
    TooFast,
}

impl Body {
    /// Puts the feet at `position`, at rest. A body that grazes a wall or the floor there is moved clear of it.
    pub fn teleport<'a>(
        &mut self,
        position: Vec3,
        movement: &Movement,
        map: impl Into<MapView<'a>>,
        at: Moment,
    ) -> Result<(), MoveError> {
        if !position.abs().cmple(Vec3::splat(MAX_COORDINATE_M)).all() {
            return Err(MoveError::OutOfRange);
        }
        let from = position.as_dvec3();
        let shape = self.shape(movement);
        let map = map.into();
        let mut nearby = NearbyGeometry::new(&map.map().geometry);
        nearby.add_movers(map, &shape.surroundings(from).grown(shape.radius_m), at);
        let request = MoveRequest { from, ..MoveRequest::default() };
        let result = nearby.try_move(&shape, &request).ok_or(MoveError::NoRoom)?;

        self.release();
        self.position = to_fixed(result.feet);
        self.velocity = IVec3::ZERO;
        self.grounded = result.feet.y - result.vertical_range.ground.feet_m < HEIGHT_EPSILON_M;
        self.riding = None;
        self.ignored_movers = IgnoredMovers::None;
        self.eye_lag = 0;
        self.teleports = self.teleports.wrapping_add(1);
        self.count_intervention();
        Ok(())
    }

    /// Adds `change_mps` to the velocity. The sum is limited to the top speed of a fall.
    pub fn push(&mut self, change_mps: Vec3) -> Result<(), MoveError> {
        if !change_mps.is_finite() || f64::from(change_mps.length()) > MAX_SPEED_MPS {
            return Err(MoveError::TooFast);
        }
        if change_mps == Vec3::ZERO {
            return Ok(());
        }
        self.release();
        let velocity = from_fixed(self.velocity) + change_mps.as_dvec3();
        self.velocity = to_fixed(velocity.clamp_length_max(MAX_SPEED_MPS));
        self.grounded &= self.velocity.y <= 0;
        self.count_intervention();
        Ok(())
    }

    /// Makes the body ignore, or obey again, the movement input, jumps and abilities.
    pub fn lock_movement(&mut self, locked: bool) {
        if std::mem::replace(&mut self.movement_locked, locked) != locked {
            self.count_intervention();
        }
    }

    /// Forbids or allows firing. Movement does not read this, but it reaches the client with the rest of the body.
    pub(crate) fn lock_firing(&mut self, locked: bool) {
        if std::mem::replace(&mut self.firing_locked, locked) != locked {
            self.count_intervention();
        }
    }

    /// Scales every speed that the player asks for, from 0 to 2. NaN stands for 1.
    pub(crate) fn scale_speed(&mut self, scale: f32) {
        let bonus = ((scale.clamp(0.0, 2.0) - 1.0) * SPEED_SCALE_UNITS as f32).round() as i16;
        if std::mem::replace(&mut self.speed_bonus, bonus) != bonus {
            self.count_intervention();
        }
    }

    /// Whether the rules have locked the player's movement.
    pub fn is_movement_locked(&self) -> bool {
        self.movement_locked
    }

    /// Whether the rules have forbidden the player to fire.
    pub fn is_firing_locked(&self) -> bool {
        self.firing_locked
    }

    /// How many times the rules have teleported the player in this life. It wraps around.
    pub fn teleports(&self) -> u8 {
        self.teleports
    }

    /// How many times the rules have changed this body in any way. It wraps around.
    pub fn interventions(&self) -> u8 {
        self.interventions
    }

    pub(crate) fn count_intervention(&mut self) {
        self.interventions = self.interventions.wrapping_add(1);
    }

    /// Ends whatever holds the velocity, which is a ladder or an active ability.
    fn release(&mut self) {
        self.abilities.interrupt();
        self.ladder_yaw = 0;
        if self.mode == MoveMode::Climbing {
            self.mode = MoveMode::Walking;
        }
    }
}
