//! Aims and fires using only what one client shows, with target leading, drop compensation and recoil control.

use glam::Vec3;
use tickshot::client::Intent;
use tickshot::{Aim, Content, Figure, PlayerId};
use tickshot_sim::ballistics::Flight;
use tickshot_sim::invalid::Invalid;
use tickshot_sim::random::Random;

use super::PlayerView;

/// A target's velocity is estimated from its drawn positions over about this long.
const TRACK_S: f32 = 0.04;
/// Shots are scattered up to this far from the centre of a limb, which is beyond the edge of any limb.
const SPREAD_M: f32 = 0.3;

/// Where on a target to put the next shot.
#[derive(Clone, Copy)]
pub(super) enum AimPoint {
    /// The chest.
    Chest,
    /// Somewhere in or around one hitbox.
    Near { limb: usize, offset_m: [f32; 2] },
}

impl AimPoint {
    /// Returns a point near a random limb.
    pub fn scattered(random: &mut Random) -> Self {
        Self::Near { limb: random.below(1 << 16), offset_m: random.in_disc().map(|offset| offset * SPREAD_M) }
    }

    fn position_on(self, figure: &Figure, view: &PlayerView<'_>) -> Vec3 {
        let hitboxes = view.client.hitboxes(figure);
        let center = |limb: usize| hitboxes[limb % hitboxes.len()].shape.center();
        figure.position
            + match self {
                Self::Chest => {
                    Vec3::Y * (0..hitboxes.len()).map(|limb| center(limb).y).fold(0.0, f32::max) * 0.7
                }
                Self::Near { limb, offset_m: [x, y] } => {
                    let [_, right, up] = Aim::along(figure.position - view.me.eye).axes();
                    center(limb) + right * x + up * y
                }
            }
    }
}

/// Aims and fires the first weapon of the loadout.
pub(super) struct Aimer {
    /// The bullet's flight model. It is `None` for a hitscan weapon.
    flight: Option<Flight>,
    muzzle_mps: f32,
    zero_rad: f32,
    /// The next bullet's time of flight, and its deviation from a straight line at the target.
    ballistic_solution: Option<(f32, Vec3)>,
    /// Each player's position, smoothed so that it lags by [`TRACK_S`].
    smoothed_positions: Vec<Option<Vec3>>,
    aim: Aim,
    now_s: f64,
    is_pressing: bool,
}

impl Aimer {
    /// Fails if the weapon does not carry to `range_m`.
    pub fn new(content: &Content, range_m: f32) -> Result<Self, Invalid> {
        let weapon = content.weapon(content.loadout[0]);
        let ammo = content.cartridge(weapon.ammo);
        let instant_range_m = weapon.instant_range_m();
        let flight =
            if instant_range_m.is_none() { Some(Flight::along_x(ammo, &content.air, 0.0)) } else { None };
        let flown_m = flight.clone().and_then(Iterator::last).map(|end| end.position.x);
        let reach_m = flown_m.or(instant_range_m).unwrap_or(0.0);
        if range_m > reach_m {
            let cause = format!("is {range_m}, but the {} reaches only {reach_m:.0} m", weapon.name);
            return Err(Invalid::new("range_m", cause));
        }
        Ok(Self {
            flight,
            muzzle_mps: ammo.muzzle_mps,
            zero_rad: content.zero_rad(content.loadout[0])?,
            ballistic_solution: None,
            smoothed_positions: Vec::new(),
            aim: Aim::default(),
            now_s: 0.0,
            is_pressing: false,
        })
    }

    /// Aims at `aim_point` on the player `target`. If `fire` is set, fires as fast as the weapon allows. Reloads when
    /// the magazine is empty. While the target is hidden, the aim stays where it was.
    pub fn aim_and_fire(
        &mut self,
        view: &PlayerView<'_>,
        target: usize,
        aim_point: AimPoint,
        fire: bool,
    ) -> Intent {
        self.track(view);
        let figure = view.client.other(PlayerId(target as u8));
        if let Some(figure) = &figure {
            self.aim = self.aim_at(view, target, figure, aim_point);
        }
        self.pull_trigger(view, fire && figure.is_some())
    }

    /// Like [`Self::aim_and_fire`], at a point that has a velocity.
    pub fn fire_at_point(
        &mut self,
        view: &PlayerView<'_>,
        target: Option<(Vec3, Vec3)>,
        fire: bool,
    ) -> Intent {
        if let Some((point, velocity_mps)) = target {
            self.aim = self.lead(view, point, velocity_mps);
        }
        self.pull_trigger(view, fire && target.is_some())
    }

    fn pull_trigger(&mut self, view: &PlayerView<'_>, wants_to_fire: bool) -> Intent {
        // Pressing on every other frame works for every fire mode.
        self.is_pressing = !self.is_pressing && (wants_to_fire || view.me.rounds == 0) && !view.me.reloading;
        let mut intent = Intent::default();
        intent.aim = self.aim;
        intent.fire = self.is_pressing && view.me.rounds > 0;
        intent.reload = self.is_pressing && view.me.rounds == 0;
        intent
    }

    fn aim_at(&mut self, view: &PlayerView<'_>, target: usize, figure: &Figure, aim_point: AimPoint) -> Aim {
        let velocity_mps = self.smoothed_positions[target]
            .map_or(Vec3::ZERO, |smoothed| (figure.position - smoothed) / TRACK_S);
        self.lead(view, aim_point.position_on(figure, view), velocity_mps)
    }

    /// The aim with which a bullet meets a moving point, allowing for drop and recoil.
    fn lead(&mut self, view: &PlayerView<'_>, point: Vec3, velocity_mps: Vec3) -> Aim {
        if view.own_shot().is_some() {
            self.ballistic_solution = None;
        }
        let to_aim_point = point - view.me.eye;
        let (flight_s, drop) = self.ballistic_solution.unwrap_or_else(|| self.solve_flight(to_aim_point));
        self.ballistic_solution = Some((flight_s, drop));
        let barrel = Aim::along(to_aim_point + velocity_mps.with_y(0.0) * flight_s - drop);
        let recoil_rad = view.me.recoil_rad;
        Aim::from_radians(barrel.yaw_rad() - recoil_rad.x, barrel.pitch_rad() - recoil_rad.y - self.zero_rad)
    }

    fn track(&mut self, view: &PlayerView<'_>) {
        let elapsed_s = (view.now_s - self.now_s) as f32;
        self.now_s = view.now_s;
        for (smoothed, index) in self.smoothed_positions.iter_mut().zip(0..) {
            if view.client.other(PlayerId(index)).is_none() {
                *smoothed = None;
            }
        }
        for (player, figure) in view.client.others() {
            self.smoothed_positions.resize(self.smoothed_positions.len().max(player.index() + 1), None);
            let smoothed = self.smoothed_positions[player.index()].get_or_insert(figure.position);
            *smoothed = smoothed.lerp(figure.position, elapsed_s / (elapsed_s + TRACK_S));
        }
    }

    /// Simulates a bullet fired straight along `to_aim_point`. Returns its time of flight to that range, and its
    /// offset from the aim point there.
    fn solve_flight(&mut self, to_aim_point: Vec3) -> (f32, Vec3) {
        let (direction, range_m) = to_aim_point.normalize_and_length();
        let Some(flight) = &mut self.flight else { return (0.0, Vec3::ZERO) };
        flight.restart(Vec3::ZERO, direction * self.muzzle_mps);
        flight.find(|sample| sample.position.dot(direction) >= range_m).map_or((0.0, Vec3::ZERO), |sample| {
            let overshoot_s = (sample.position.dot(direction) - range_m) / sample.velocity_mps.dot(direction);
            (sample.time_s - overshoot_s, sample.position - sample.velocity_mps * overshoot_s - to_aim_point)
        })
    }
}

/// Fires continuously at one player after another. The shots are scattered over the body and past its edges.
pub(super) struct ContinuousShooter {
    aimer: Aimer,
    random: Random,
    targets: Vec<usize>,
    target: usize,
    aim_point: AimPoint,
}

impl ContinuousShooter {
    /// Creates the shooter for player `index` in a match of `players` players.
    pub fn new(aimer: Aimer, index: usize, players: usize, random: Random) -> Self {
        let targets: Vec<_> = (0..players).filter(|&player| player != index).collect();
        Self { aimer, random, target: targets[0], aim_point: AimPoint::Chest, targets }
    }

    pub fn aim_and_fire(&mut self, view: &PlayerView<'_>) -> Intent {
        if view.own_shot().is_some() {
            self.aim_point = AimPoint::scattered(&mut self.random);
            if self.random.chance(0.2) {
                self.target = self.targets[self.random.below(self.targets.len())];
            }
        }
        self.aimer.aim_and_fire(view, self.target, self.aim_point, view.measuring)
    }
}
