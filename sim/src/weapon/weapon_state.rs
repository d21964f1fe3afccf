//! The weapon state of one life: which weapon is held, how many rounds are loaded, and when it can next fire.
//!
//! This state depends only on the player's own actions, timed on their own input clock. The client runs it to
//! predict shots, and the server runs it to validate them. It is therefore never replicated, and an honest
//! client never requests a shot that it would refuse.

use glam::Vec2;

use super::{FireMode, Weapon};
use crate::content::Content;
use crate::pose::LifeId;
use crate::seed::{ClientSeed, LifeSeed};
use crate::time::{Moment, SUBTICKS, TICK_HZ, subticks};

/// The maximum number of weapons that a player carries.
pub const MAX_LOADOUT: usize = 8;

/// Fine time units in a subtick. The fire interval is kept in these, so that rounding loses less than one
/// shot in an hour.
const FINE_PER_SUBTICK: i64 = 256;

/// Why the server refused to fire a shot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Refusal {
    /// The weapon was still cycling, reloading or being switched to.
    TooSoon,
    /// The magazine was empty.
    Empty,
    /// The shooter was dead, or the shot belonged to an earlier life.
    Dead,
    /// The player was not holding that weapon.
    NotHeld,
    /// The shot's number was not newer than that of the previous shot.
    Repeated,
    /// The server's bullet pool had no room for the shot.
    PoolFull,
    /// The rules had locked the player's firing.
    Locked,
}

impl Refusal {
    /// Every reason, in order of declaration, so that `reason as usize` is an index into this list.
    pub const ALL: &[Self] = &[
        Self::TooSoon,
        Self::Empty,
        Self::Dead,
        Self::NotHeld,
        Self::Repeated,
        Self::PoolFull,
        Self::Locked,
    ];

    /// The name that reports and metrics use for this reason.
    pub const fn name(self) -> &'static str {
        match self {
            Self::TooSoon => "too_soon",
            Self::Empty => "empty",
            Self::Dead => "dead",
            Self::NotHeld => "not_held",
            Self::Repeated => "repeated",
            Self::PoolFull => "pool_full",
            Self::Locked => "locked",
        }
    }
}

/// The state of a player's weapons during one life. The order of the fields is part of the state hash and of
/// recordings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct WeaponState {
    /// The loadout slot of the held weapon.
    held: u8,
    /// One bit for each loadout slot.
    carried: u8,
    rounds: [u16; MAX_LOADOUT],
    /// When the weapon has finished cycling or switching, in fine time units.
    ready_fine: i64,
    /// When the reload that is under way ends.
    reloaded_at: Option<Moment>,
    fired_in_burst: u8,
    /// The recoil to the left and upward, just after the shot at `kicked_at`.
    kick_urad: [i32; 2],
    kicked_at: Moment,
    seed: LifeSeed,
    /// This selects each shot's random numbers. Only accepted shots count, so a client cannot choose among
    /// them.
    shots_fired: u32,
}

impl WeaponState {
    /// The state at the start of a life, with full magazines and the first weapon ready.
    pub fn new(content: &Content, seed: ClientSeed, life: LifeId) -> Self {
        let mut rounds = [0; MAX_LOADOUT];
        for (rounds, &weapon) in rounds.iter_mut().zip(&content.loadout) {
            *rounds = content.weapon(weapon).magazine;
        }
        Self {
            held: 0,
            carried: u8::MAX >> (MAX_LOADOUT - content.loadout.len()),
            rounds,
            ready_fine: i64::MIN / 2,
            reloaded_at: None,
            fired_in_burst: 0,
            kick_urad: [0; 2],
            kicked_at: Moment::default(),
            seed: seed.for_life(life),
            shots_fired: 0,
        }
    }

    /// Keeps only `weapons`, which has one bit for each loadout slot, and holds the lowest of them.
    #[must_use]
    pub fn carrying(self, weapons: u8) -> Self {
        let carried = self.carried & weapons;
        Self { carried, held: carried.trailing_zeros() as u8 % MAX_LOADOUT as u8, ..self }
    }

    /// Whether a stored state is safe to use.
    pub(crate) fn is_valid(&self, content: &Content) -> bool {
        let burst_len = || if let FireMode::Burst(shots) = self.weapon(content).mode { shots } else { 1 };
        usize::from(self.held) < content.loadout.len()
            && u32::from(self.carried) >> content.loadout.len() == 0
            && self.fired_in_burst < burst_len()
            && (i64::MIN / 2..i64::MAX / 4).contains(&self.ready_fine)
            && self.reloaded_at.into_iter().chain([self.kicked_at]).all(Moment::is_valid)
    }

    /// The weapons that are carried, as one bit for each loadout slot.
    pub fn carried(&self) -> u8 {
        self.carried
    }

    /// Whether the weapon in this loadout slot is carried.
    pub fn carries(&self, slot: u8) -> bool {
        self.carried.checked_shr(slot.into()).is_some_and(|bits| bits & 1 == 1)
    }

    /// The loadout slot of the held weapon.
    pub fn held(&self) -> u8 {
        self.held
    }

    /// The held weapon.
    pub fn weapon<'a>(&self, content: &'a Content) -> &'a Weapon {
        content.weapon(content.loadout[usize::from(self.held)])
    }

    /// The number of rounds in the held weapon at `at`.
    pub fn rounds(&self, at: Moment, content: &Content) -> u16 {
        match self.reloaded_at {
            Some(done) if at >= done => self.weapon(content).magazine,
            _ => self.rounds[usize::from(self.held)],
        }
    }

    /// Whether a reload is under way at `at`.
    pub fn is_reloading(&self, at: Moment) -> bool {
        self.reloaded_at.is_some_and(|done| at < done)
    }

    /// Whether a burst has begun and has shots left.
    pub fn is_mid_burst(&self) -> bool {
        self.fired_in_burst > 0
    }

    /// The earliest time at which the next shot may be fired.
    pub fn ready_at(&self) -> Moment {
        let cycled = Moment((self.ready_fine + FINE_PER_SUBTICK - 1).div_euclid(FINE_PER_SUBTICK));
        self.reloaded_at.map_or(cycled, |done| done.max(cycled))
    }

    /// How far recoil has moved the aim at `at`, to the left and upward.
    pub fn recoil_rad(&self, at: Moment, content: &Content) -> Vec2 {
        let recovered =
            (at - self.kicked_at) as f32 / subticks(self.weapon(content).recoil_recovery_s) as f32;
        Vec2::from(self.kick_urad.map(|kick| kick as f32 * 1e-6)) * (1.0 - recovered).clamp(0.0, 1.0)
    }

    /// Starts a reload, unless one is under way or the magazine is full.
    pub fn reload(&mut self, at: Moment, content: &Content) {
        self.finish_reload(at, content);
        let weapon = self.weapon(content);
        if self.reloaded_at.is_none() && self.rounds(at, content) < weapon.magazine {
            self.reloaded_at = Some(at + subticks(weapon.reload_s));
            self.end_burst(weapon);
        }
    }

    /// Switches to another carried weapon, and cancels any reload.
    pub fn switch(&mut self, slot: u8, at: Moment, content: &Content) {
        if slot == self.held || !self.carries(slot) {
            return;
        }
        self.finish_reload(at, content);
        self.end_burst(self.weapon(content));
        self.held = slot;
        self.reloaded_at = None;
        self.kick_urad = [0; 2];
        self.ready_fine =
            self.ready_fine.max(at.0 * FINE_PER_SUBTICK + to_fine(self.weapon(content).switch_s));
    }

    /// Fires the weapon in `slot` at `at`, with the recoil that the shooter saw at `camera_time`. Returns how
    /// far recoil and spread deflect the shot, to the left and upward, and the seed for its pellets and
    /// ricochets.
    pub(super) fn fire(
        &mut self,
        slot: u8,
        at: Moment,
        camera_time: Moment,
        content: &Content,
    ) -> Result<(Vec2, u16), Refusal> {
        if slot != self.held || !self.carries(slot) {
            return Err(Refusal::NotHeld);
        }
        if at < self.ready_at() {
            return Err(Refusal::TooSoon);
        }
        self.finish_reload(at, content);
        let rounds = &mut self.rounds[usize::from(slot)];
        *rounds = rounds.checked_sub(1).ok_or(Refusal::Empty)?;
        let weapon = self.weapon(content);
        self.cycle(at, weapon);

        let mut random = self.seed.for_shot(self.shots_fired);
        self.shots_fired = self.shots_fired.wrapping_add(1);
        let recoil_rad = self.recoil_rad(camera_time, content);
        let kick_mrad = Vec2::new(weapon.recoil_side_mrad * random.range(-1.0, 1.0), weapon.recoil_up_mrad);
        self.kick_urad = (recoil_rad * 1e6 + kick_mrad * 1e3).round().as_ivec2().into();
        self.kicked_at = camera_time;
        let spread_rad = Vec2::from(random.in_disc()) * (weapon.spread_mrad * 1e-3);
        Ok((recoil_rad + spread_rad, random.bits() as u16))
    }

    /// Sets the time of the next shot, after one at `at`.
    fn cycle(&mut self, at: Moment, weapon: &Weapon) {
        // If the shot came as soon as it could, the next interval starts at the exact ready time, so that
        // rounding does not accumulate. Otherwise it starts now, so that a pause does not allow faster shots
        // later.
        let is_continuous_fire = at.0 * FINE_PER_SUBTICK - self.ready_fine < FINE_PER_SUBTICK;
        let start_fine = if is_continuous_fire { self.ready_fine } else { at.0 * FINE_PER_SUBTICK };
        self.ready_fine = start_fine + to_fine(weapon.interval_s);
        if let FireMode::Burst(shots) = weapon.mode {
            self.fired_in_burst += 1;
            if self.fired_in_burst == shots || self.rounds[usize::from(self.held)] == 0 {
                self.end_burst(weapon);
            }
        }
    }

    fn end_burst(&mut self, weapon: &Weapon) {
        if std::mem::take(&mut self.fired_in_burst) > 0 {
            self.ready_fine += (to_fine(weapon.burst_pause_s) - to_fine(weapon.interval_s)).max(0);
        }
    }

    /// Fills the magazine if a reload has ended by `at`.
    fn finish_reload(&mut self, at: Moment, content: &Content) {
        self.rounds[usize::from(self.held)] = self.rounds(at, content);
        self.reloaded_at = self.reloaded_at.filter(|&done| at < done);
    }
}

/// Converts seconds to fine time units.
fn to_fine(span_s: f32) -> i64 {
    (f64::from(span_s) * (TICK_HZ * SUBTICKS * FINE_PER_SUBTICK) as f64).round() as i64
}
