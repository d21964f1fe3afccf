//! Aims and throws one grenade.

use std::time::Duration;

use glam::{Vec3, Vec3Swizzles};
use tickshot::Blocks;
use tickshot::client::Intent;
use tickshot::rules::defuse::THROW_MPS;

use crate::perception::Perception;

const GRAVITY_MPS2: f32 = 9.81;
/// A grenade bounces and slides on, so it is aimed to land at this fraction of the distance.
const LANDING_FRACTION: f32 = 0.65;
/// The flight up to that landing is tested for obstacles in this many straight parts.
const ARC_PARTS: u8 = 4;
/// The throw is made once the aim is within this angle.
const ON_TARGET_RAD: f32 = 0.04;
/// A throw is given up after this long.
const TIMEOUT: Duration = Duration::from_millis(1_200);
/// The aim is kept for this long after the press, until the server has confirmed the throw.
const FOLLOW_THROUGH: Duration = Duration::from_millis(300);

pub(super) struct Throw {
    direction: Vec3,
    /// The bit of `Intent::buttons` to press. It is 0 once that is done.
    button: u8,
    ends_at: Duration,
}

impl Throw {
    /// Plans a low throw at a point on the ground. Returns `None` if it is out of range, or the map is in the way.
    pub fn at(
        &Perception { now, me, client, .. }: &Perception<'_>,
        target: Vec3,
        button: u8,
    ) -> Option<Self> {
        let offset = target - me.eye;
        let range_m = offset.xz().length() * LANDING_FRACTION;
        // The lower of the two launch angles whose parabola passes through the landing point.
        let speed_squared = THROW_MPS * THROW_MPS;
        let discriminant = speed_squared * speed_squared
            - GRAVITY_MPS2 * (GRAVITY_MPS2 * range_m * range_m + 2.0 * offset.y * speed_squared);
        let slope = (speed_squared - discriminant.sqrt()) / (GRAVITY_MPS2 * range_m);
        let direction = offset.with_y(0.0).try_normalize()?.with_y(slope).try_normalize()?;

        // The last tenth of the flight is left out, since it ends at the floor.
        let flight_s = 0.9 * range_m / (direction.xz().length() * THROW_MPS);
        let point = |part: u8| {
            let time_s = flight_s * f32::from(part) / f32::from(ARC_PARTS);
            me.eye + direction * THROW_MPS * time_s - Vec3::Y * 0.5 * GRAVITY_MPS2 * time_s * time_s
        };
        let is_clear = (0..ARC_PARTS)
            .all(|part| client.cast_ray(point(part), point(part + 1), Blocks::PLAYERS).is_none());
        is_clear.then_some(Self { direction, button, ends_at: now + TIMEOUT })
    }

    pub fn direction(&self) -> Vec3 {
        self.direction
    }

    pub fn is_over(&self, now: Duration) -> bool {
        now >= self.ends_at
    }

    /// Presses the button once the aim in `intent` is right.
    pub fn steer(&mut self, perception: &Perception<'_>, intent: &mut Intent) {
        if self.button != 0 && intent.aim.direction().angle_between(self.direction) < ON_TARGET_RAD {
            intent.buttons |= std::mem::take(&mut self.button);
            self.ends_at = perception.now + FOLLOW_THROUGH;
        }
    }
}
