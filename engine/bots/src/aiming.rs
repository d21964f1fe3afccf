//! A bot's aiming and firing. It turns towards its target no faster than a person can, and fires in
//! bursts.

use std::f32::consts::{PI, TAU};
use std::ops::Range;
use std::time::Duration;

use glam::{Vec2, Vec3};
use tickshot::client::Intent;
use tickshot::{Aim, FireMode};

use crate::perception::Perception;
use crate::random::Random;

/// The time in which the aim closes most of the gap to its target.
const SETTLE_S: f32 = 0.07;
/// The maximum turn rate.
const TURN_RAD_PER_S: f32 = 9.0;
/// A burst does not start until the aim is within this angle of its target.
const ON_TARGET_RAD: f32 = 0.15;
const BURST_S: Range<f32> = 0.25..0.55;
const PAUSE_S: Range<f32> = 0.3..0.7;
/// During a burst, the trigger of a weapon that is not automatic is pressed at this interval.
const TAP_INTERVAL: Duration = Duration::from_millis(140);
/// With no target in sight, the bot reloads if less than this fraction of the magazine is left.
const RELOAD_FRACTION: f32 = 0.15;

/// Where a bot wants to aim in one frame, and whether it may fire.
pub(crate) struct AimTarget {
    /// The vector from the eye to the point to aim at.
    pub line: Vec3,
    /// The error that is added to the line's yaw and pitch.
    pub error_rad: Vec2,
    pub may_fire: bool,
    /// The fraction of recoil that the bot compensates for.
    pub recoil_control: f32,
}

/// Sets a bot's aim, trigger and reload.
#[derive(Default)]
pub(crate) struct AimController {
    /// The current yaw and pitch.
    look_rad: Vec2,
    burst: Range<Duration>,
    next_burst: Duration,
    reload: bool,
}

impl AimController {
    pub fn aim(&self) -> Aim {
        Aim::from_radians(self.look_rad.x, self.look_rad.y)
    }

    pub fn think(&mut self, &Perception { me, content, .. }: &Perception<'_>, has_target: bool) {
        let weapon = content.weapon(me.weapon);
        let is_low = f32::from(me.rounds) < RELOAD_FRACTION * f32::from(weapon.magazine);
        let can_reload = !me.reloading && !weapon.is_melee() && me.reserve != Some(0);
        self.reload = can_reload && (me.rounds == 0 || is_low && !has_target);
    }

    /// Whether a burst is under way at `now`, or could start within `lead`.
    pub fn is_burst_due(&self, now: Duration, lead: Duration) -> bool {
        self.burst.contains(&now) || now + lead >= self.next_burst
    }

    /// Turns for one frame, and sets the aim and weapon input.
    pub fn steer(
        &mut self,
        perception: &Perception<'_>,
        aim_target: &AimTarget,
        frame: Duration,
        random: &mut Random,
        intent: &mut Intent,
    ) {
        let Perception { now, me, content, .. } = *perception;
        let wanted = Aim::along(aim_target.line);
        let wanted_rad = Vec2::new(wanted.yaw_rad(), wanted.pitch_rad()) + aim_target.error_rad
            - me.recoil_rad * aim_target.recoil_control;
        let off_rad = self.turn_toward(wanted_rad, frame.as_secs_f32());
        if aim_target.may_fire && now >= self.next_burst && off_rad < ON_TARGET_RAD && !me.reloading {
            self.burst = now..now + random.seconds(BURST_S);
            self.next_burst = self.burst.end + random.seconds(PAUSE_S);
        }
        let half_taps = 2 * now.saturating_sub(self.burst.start).as_millis() / TAP_INTERVAL.as_millis();
        let holds = content.weapon(me.weapon).mode == FireMode::Automatic || half_taps.is_multiple_of(2);
        intent.aim = self.aim();
        intent.fire = aim_target.may_fire && self.burst.contains(&now) && holds;
        intent.reload = std::mem::take(&mut self.reload);
    }

    /// Turns for one frame. Returns the angle that remained before the turn.
    fn turn_toward(&mut self, wanted_rad: Vec2, frame_s: f32) -> f32 {
        let mut gap_rad = wanted_rad - self.look_rad;
        gap_rad.x = (gap_rad.x + PI).rem_euclid(TAU) - PI;
        let eased_rad = gap_rad * (frame_s / (frame_s + SETTLE_S));
        self.look_rad += eased_rad.clamp_length_max(TURN_RAD_PER_S * frame_s);
        self.look_rad.x = self.look_rad.x.rem_euclid(TAU);
        gap_rad.length()
    }
}

/// Returns the vector from the eye to where `point` will be when a bullet reaches it, given its
/// horizontal velocity.
pub(crate) fn line_of_fire(
    &Perception { me, content, .. }: &Perception<'_>,
    point: Vec3,
    velocity_mps: Vec2,
) -> Vec3 {
    let line = point - me.eye;
    let weapon = content.weapon(me.weapon);
    let flight_s =
        if weapon.is_melee() { 0.0 } else { line.length() / content.cartridge(weapon.ammo).muzzle_mps };
    // The aim lags behind a moving target by the settling time, so the lead includes that too.
    line + Vec3::new(velocity_mps.x, 0.0, velocity_mps.y) * (flight_s + SETTLE_S)
}
