//! The weapon state of one life: what is carried and held, and when it can next fire.
//!
//! Between two changes by the rules, this state depends only on the player's own actions, timed on their own input
//! clock. The client runs it to predict shots, and the server runs it to validate them. It is therefore replicated only
//! as an occasional [`WeaponSync`], and an honest client never requests a shot that it would refuse.

use glam::Vec2;

use super::recoil::Recoil;
use super::{CarriedWeapon, FireMode, Inventory, MAX_LOADOUT, Refusal, Weapon, WeaponId};
use crate::content::Content;
use crate::input::{TimedAction, WeaponAction};
use crate::movement::{Body, Handling};
use crate::seed::ShotSeeds;
use crate::time::{Moment, SUBTICKS, TICK_HZ, subticks};

/// Fine time units in a subtick. The fire interval is kept in these, so that rounding loses less than one
/// shot in an hour.
const FINE_PER_SUBTICK: i64 = 256;
/// The ready time of a weapon that has not been used.
const ALWAYS_READY_FINE: i64 = i64::MIN / 2;

/// The state of a player's weapons during one life. The order of the fields is part of the state hash and of
/// recordings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct WeaponState {
    /// The slot of the held weapon. It is empty only if all are.
    held: u8,
    slots: Inventory,
    /// When the weapon has finished cycling or switching, in fine time units.
    ready_fine: i64,
    /// When the last switch ends.
    drawn_at: Option<Moment>,
    /// When the reload that is under way ends.
    reloaded_at: Option<Moment>,
    fired_in_burst: u8,
    recoil: Recoil,
    /// This selects each shot's random numbers. Only accepted shots count, so a client cannot choose among
    /// them.
    shots_fired: u32,
}

/// The weapon state as it was after a known number of a client's actions. The client replays its later actions on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct WeaponSync {
    /// The state.
    pub state: WeaponState,
    /// How many weapon actions of this connection had been run, in any life. It wraps around.
    pub actions_run: u16,
}

/// A shot that the weapon has accepted, before the shooter's body has decided its spread.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AcceptedShot {
    pub(super) weapon: WeaponId,
    /// The recoil that the shooter saw, to the left and upward.
    pub(super) recoil_rad: Vec2,
    /// A point in the unit disc, which stands for the cone of spread.
    pub(super) spread: Vec2,
    pub(super) sustained_shots: f32,
    /// The seed for the shot's pellets and ricochets.
    pub(super) seed: u16,
}

impl Default for WeaponState {
    fn default() -> Self {
        Self::new([None; MAX_LOADOUT])
    }
}

impl WeaponState {
    /// The length of [`Self::to_fields`].
    pub const FIELDS: usize = MAX_LOADOUT + 10;

    /// The state at the start of a life, with the weapon in the lowest slot ready.
    pub fn new(slots: Inventory) -> Self {
        Self {
            held: lowest_slot(&slots).unwrap_or(0),
            slots,
            ready_fine: ALWAYS_READY_FINE,
            drawn_at: None,
            reloaded_at: None,
            fired_in_burst: 0,
            recoil: Recoil::default(),
            shots_fired: 0,
        }
    }

    /// Whether a stored or received state is safe to use.
    pub fn is_valid(&self, content: &Content) -> bool {
        let burst_len = || match self.weapon(content).map(|weapon| weapon.mode) {
            Some(FireMode::Burst(shots)) => shots,
            _ => 1,
        };
        usize::from(self.held) < MAX_LOADOUT
            && self.slots.iter().flatten().all(|&carried| carried.within(content) == Some(carried))
            && self.fired_in_burst < burst_len()
            && (ALWAYS_READY_FINE..i64::MAX / 4).contains(&self.ready_fine)
            && self
                .reloaded_at
                .into_iter()
                .chain(self.drawn_at)
                .chain([self.recoil.kicked_at])
                .all(Moment::is_valid)
    }

    /// Returns the whole state as integers, which are all 0 for the default state.
    pub fn to_fields(&self) -> [i64; Self::FIELDS] {
        let slot = |slot: Option<CarriedWeapon>| {
            slot.map_or(0, |CarriedWeapon { weapon, rounds, reserve }| {
                (i64::from(weapon.0) + 1) << 32 | i64::from(reserve) << 16 | i64::from(rounds)
            })
        };
        let moment = |moment: Option<Moment>| moment.map_or(0, |moment| moment.0 << 1 | 1);
        let mut fields = [0; Self::FIELDS];
        let (slots, rest) = fields.split_at_mut(MAX_LOADOUT);
        slots.copy_from_slice(&self.slots.map(slot));
        rest.copy_from_slice(&[
            self.held.into(),
            if self.ready_fine == ALWAYS_READY_FINE { 0 } else { self.ready_fine << 1 | 1 },
            moment(self.drawn_at),
            moment(self.reloaded_at),
            self.fired_in_burst.into(),
            self.recoil.kick_urad[0].into(),
            self.recoil.kick_urad[1].into(),
            self.recoil.kicked_at.0,
            self.recoil.sustained.into(),
            self.shots_fired.into(),
        ]);
        fields
    }

    /// The inverse of [`Self::to_fields`]. Check the result with [`Self::is_valid`].
    pub fn from_fields(fields: [i64; Self::FIELDS]) -> Self {
        let [
            slots @ ..,
            held,
            ready,
            drawn_at,
            reloaded_at,
            burst,
            left,
            up,
            kicked_at,
            sustained,
            shots_fired,
        ] = fields;
        let slot = |field: i64| {
            let weapon = WeaponId(u8::try_from((field >> 32) - 1).ok()?);
            Some(CarriedWeapon { weapon, rounds: field as u16, reserve: (field >> 16) as u16 })
        };
        let optional = |field: i64| (field & 1 == 1).then_some(field >> 1);
        Self {
            held: held as u8,
            slots: slots.map(slot),
            ready_fine: optional(ready).unwrap_or(ALWAYS_READY_FINE),
            drawn_at: optional(drawn_at).map(Moment),
            reloaded_at: optional(reloaded_at).map(Moment),
            fired_in_burst: burst as u8,
            recoil: Recoil {
                kick_urad: [left as i32, up as i32],
                kicked_at: Moment(kicked_at),
                sustained: sustained as u16,
            },
            shots_fired: shots_fired as u32,
        }
    }

    /// The slots that hold a weapon, as one bit for each.
    pub fn carried(&self) -> u8 {
        self.slots.iter().rfold(0, |bits, slot| bits << 1 | u8::from(slot.is_some()))
    }

    /// The kind of weapon in `slot`, if it holds one.
    pub fn weapon_in(&self, slot: u8) -> Option<WeaponId> {
        Some(self.slots.get(usize::from(slot))?.as_ref()?.weapon)
    }

    /// The slot of the held weapon.
    pub fn held(&self) -> u8 {
        self.held
    }

    /// The held weapon, if any is carried.
    pub fn weapon<'a>(&self, content: &'a Content) -> Option<&'a Weapon> {
        self.weapon_in(self.held).map(|id| content.weapon(id))
    }

    /// What is in each slot at `at`.
    pub fn inventory(&self, at: Moment, content: &Content) -> Inventory {
        let mut state = *self;
        state.finish_reload(at, content);
        state.slots
    }

    /// Whether a reload is under way at `at`.
    pub fn is_reloading(&self, at: Moment) -> bool {
        self.reloaded_at.is_some_and(|done| at < done)
    }

    /// How much of the reload that is under way at `at` is done, from 0 to 1. It is 0 if there is none.
    pub fn reload_progress(&self, at: Moment, content: &Content) -> f32 {
        let Some((done, weapon)) = self.reloaded_at.filter(|&done| at < done).zip(self.weapon(content))
        else {
            return 0.0;
        };
        (1.0 - (done - at) as f32 / subticks(weapon.reload_s).max(1) as f32).max(0.0)
    }

    /// The time from `at` until the held weapon has finished cycling, reloading or being drawn.
    pub fn ready_in_s(&self, at: Moment) -> f32 {
        (self.ready_at().max(at) - at) as f32 / (SUBTICKS * TICK_HZ) as f32
    }

    /// Whether a burst has begun and has shots left.
    pub fn is_mid_burst(&self) -> bool {
        self.fired_in_burst > 0
    }

    /// The earliest time at which the next shot may be fired.
    pub fn ready_at(&self) -> Moment {
        self.reloaded_at.map_or(self.cycled_at(), |done| done.max(self.cycled_at()))
    }

    fn cycled_at(&self) -> Moment {
        Moment((self.ready_fine + FINE_PER_SUBTICK - 1).div_euclid(FINE_PER_SUBTICK))
    }

    /// How far recoil has moved the aim at `at`, to the left and upward.
    pub fn recoil_rad(&self, at: Moment, content: &Content) -> Vec2 {
        self.weapon(content).map_or(Vec2::ZERO, |weapon| self.recoil.angle_rad(at, weapon))
    }

    /// The half-angle of the cone for a shot from `body` at `at`.
    pub fn spread_rad(&self, at: Moment, body: &Body, content: &Content) -> f32 {
        let Some(weapon) = self.weapon(content) else { return 0.0 };
        let sustained_shots = self.recoil.sustained_shots(at - self.cycled_at(), weapon);
        weapon.cone_mrad(body, content.movement_of(body.character()), sustained_shots) * 1e-3
    }

    /// The effect of the held weapon on a move that starts at `at`.
    pub fn handling(&self, at: Moment, content: &Content) -> Handling {
        let Some(&Weapon { speed_scale, aim_speed_scale, aim_s, .. }) = self.weapon(content) else {
            return Handling::UNARMED;
        };
        let is_busy = self.is_reloading(at) || self.drawn_at.is_some_and(|drawn| at < drawn);
        Handling { speed_scale, aim_speed_scale, aim_s, is_busy }
    }

    /// Runs one of the player's actions, and discards any shot.
    pub fn run(&mut self, &TimedAction { at, kind, .. }: &TimedAction, seeds: ShotSeeds, content: &Content) {
        match kind {
            WeaponAction::Fire { slot, camera_time, .. } => {
                let _ = self.fire(slot, at, camera_time, seeds, content);
            }
            WeaponAction::Reload => self.reload(at, content),
            WeaponAction::Switch(slot) => self.switch(slot, at, content),
            // The rules decide whether anything is dropped.
            WeaponAction::Drop(_) => {}
        }
    }

    /// Puts `weapon` in `slot` at `at`, and returns what was there. If that changes which weapon is held, the new
    /// one has to be drawn.
    pub(crate) fn replace(
        &mut self,
        slot: u8,
        weapon: Option<CarriedWeapon>,
        at: Moment,
        content: &Content,
    ) -> Option<CarriedWeapon> {
        let changes_held = slot == self.held || self.weapon_in(self.held).is_none();
        if changes_held {
            self.put_away(at, content);
        }
        let replaced = std::mem::replace(&mut self.slots[usize::from(slot)], weapon);
        if changes_held {
            let next = if weapon.is_some() { slot } else { lowest_slot(&self.slots).unwrap_or(0) };
            self.draw(next, at, content);
        }
        replaced
    }

    /// Changes the ammunition in `slot` at `at` to that of `weapon`. A reload that is under way continues.
    pub(crate) fn set_ammo(&mut self, slot: u8, weapon: CarriedWeapon, at: Moment, content: &Content) {
        self.finish_reload(at, content);
        self.slots[usize::from(slot)] = Some(weapon);
        if slot == self.held && weapon.rounds == 0 {
            self.end_burst(content.weapon(weapon.weapon));
        }
    }

    /// Starts a reload, unless one is under way or it would load nothing.
    fn reload(&mut self, at: Moment, content: &Content) {
        self.finish_reload(at, content);
        let Some(carried) = self.slots[usize::from(self.held)] else { return };
        if self.reloaded_at.is_none() && carried.reloaded(content) != carried {
            let weapon = content.weapon(carried.weapon);
            self.reloaded_at = Some(at + subticks(weapon.reload_s));
            self.end_burst(weapon);
        }
    }

    /// Switches to another carried weapon, and cancels any reload.
    fn switch(&mut self, slot: u8, at: Moment, content: &Content) {
        if slot != self.held && self.weapon_in(slot).is_some() {
            self.put_away(at, content);
            self.draw(slot, at, content);
        }
    }

    fn put_away(&mut self, at: Moment, content: &Content) {
        self.finish_reload(at, content);
        if let Some(weapon) = self.weapon(content) {
            self.end_burst(weapon);
        }
        self.reloaded_at = None;
        self.recoil = Recoil::default();
    }

    fn draw(&mut self, slot: u8, at: Moment, content: &Content) {
        self.held = slot;
        if let Some(weapon) = self.weapon(content) {
            self.ready_fine = self.ready_fine.max(at.0 * FINE_PER_SUBTICK + to_fine(weapon.switch_s));
            self.drawn_at = Some(at + subticks(weapon.switch_s));
        }
    }

    /// Fires the weapon in `slot` at `at`, with the recoil that the shooter saw at `camera_time`.
    pub fn fire(
        &mut self,
        slot: u8,
        at: Moment,
        camera_time: Moment,
        seeds: ShotSeeds,
        content: &Content,
    ) -> Result<AcceptedShot, Refusal> {
        let id = self.weapon_in(slot).filter(|_| slot == self.held).ok_or(Refusal::NotHeld)?;
        if at < self.ready_at() {
            return Err(Refusal::TooSoon);
        }
        self.finish_reload(at, content);
        let weapon = content.weapon(id);
        let mut is_empty = false;
        if let Some(carried) = self.slots[usize::from(slot)].as_mut().filter(|_| !weapon.is_melee()) {
            carried.rounds = carried.rounds.checked_sub(1).ok_or(Refusal::Empty)?;
            is_empty = carried.rounds == 0;
        }
        let sustained_shots = self.recoil.sustained_shots(at - self.cycled_at(), weapon);
        self.cycle(at, weapon, is_empty);

        let mut random = seeds.shared.for_shot(self.shots_fired);
        let recoil_rad = self.recoil.angle_rad(camera_time, weapon);
        self.recoil.kick(camera_time, sustained_shots, weapon, &mut random);
        if weapon.secret_spread
            && let Some(secret) = seeds.secret
        {
            random = secret.for_shot(self.shots_fired);
        }
        self.shots_fired = self.shots_fired.wrapping_add(1);
        let spread = Vec2::from(random.in_disc());
        Ok(AcceptedShot { weapon: id, recoil_rad, spread, sustained_shots, seed: random.bits() as u16 })
    }

    /// Sets the time of the next shot, after one at `at`.
    fn cycle(&mut self, at: Moment, weapon: &Weapon, is_empty: bool) {
        // If the shot came as soon as it could, the next interval starts at the exact ready time, so that
        // rounding does not accumulate. Otherwise it starts now, so that a pause does not allow faster shots
        // later.
        let is_continuous_fire = at.0 * FINE_PER_SUBTICK - self.ready_fine < FINE_PER_SUBTICK;
        let start_fine = if is_continuous_fire { self.ready_fine } else { at.0 * FINE_PER_SUBTICK };
        self.ready_fine = start_fine + to_fine(weapon.interval_s);
        if let FireMode::Burst(shots) = weapon.mode {
            self.fired_in_burst += 1;
            if self.fired_in_burst == shots || is_empty {
                self.end_burst(weapon);
            }
        }
    }

    fn end_burst(&mut self, weapon: &Weapon) {
        if std::mem::take(&mut self.fired_in_burst) > 0 {
            self.ready_fine += (to_fine(weapon.burst_pause_s) - to_fine(weapon.interval_s)).max(0);
        }
    }

    /// Loads the magazine if a reload has ended by `at`.
    fn finish_reload(&mut self, at: Moment, content: &Content) {
        if self.reloaded_at.take_if(|done| at >= *done).is_some()
            && let Some(carried) = &mut self.slots[usize::from(self.held)]
        {
            *carried = carried.reloaded(content);
        }
    }
}

fn lowest_slot(slots: &Inventory) -> Option<u8> {
    slots.iter().position(Option::is_some).map(|slot| slot as u8)
}

/// Converts seconds to fine time units.
fn to_fine(span_s: f32) -> i64 {
    (f64::from(span_s) * (TICK_HZ * SUBTICKS * FINE_PER_SUBTICK) as f64).round() as i64
}
