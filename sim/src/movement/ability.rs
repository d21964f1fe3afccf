//! Abilities, such as a dash or a double jump: their description in the content, and their charges in a body.
//!
//! An ability is data, so a client in any language predicts it without running the game's rules.

use serde::{Deserialize, Serialize};

use super::Buttons;
use crate::invalid::Invalid;
use crate::time::{SUBTICKS, TICK_HZ, subticks};

/// The maximum number of abilities that a character has.
pub const MAX_ABILITIES: usize = 4;
const MAX_CHARGES: u8 = 8;
const MAX_COOLDOWN_S: f32 = 600.0;
const MAX_DURATION_S: f32 = 5.0;
const MAX_NAME_BYTES: usize = 32;
const SUBTICKS_PER_S: f32 = (TICK_HZ * SUBTICKS) as f32;

/// The button that uses an ability, once for each press.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum AbilityButton {
    /// The jump button. A press that uses the ability does not also jump.
    Jump,
    /// One of the eight game-defined buttons, from 0 to 7. The rules see the press too.
    Game(u8),
}

/// Where a player must be to use an ability. None can be used while prone, climbing or swimming.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum AbilityCondition {
    /// On the ground or in the air.
    Always,
    /// On the ground.
    Ground,
    /// In the air.
    Air,
}

/// The direction of an ability's speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum AbilityDirection {
    /// The horizontal direction of the movement input, or straight ahead if there is no input.
    Movement,
    /// The direction of the view, including its pitch.
    Aim,
}

/// When an ability's cooldown runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Recharge {
    /// At all times.
    Always,
    /// Only on the ground, on a ladder or while swimming.
    Ground,
}

/// A change of velocity that a player triggers with a button.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ability {
    /// Its name, of up to 32 bytes.
    pub name: String,
    /// The button that uses it. Of several abilities on one button, a press uses the first that it can.
    pub button: AbilityButton,
    /// Where it can be used.
    pub when: AbilityCondition,
    /// The direction of `speed_mps`.
    pub direction: AbilityDirection,
    /// The speed that replaces the player's horizontal velocity. With 0 and no duration, that velocity is kept.
    pub speed_mps: f32,
    /// The upward speed that replaces the player's vertical velocity. With 0 and no duration, that velocity is kept.
    pub up_mps: f32,
    /// How long the new velocity is held, without steering or gravity. The player then slows to a sprint at once.
    /// With 0, the ability is an impulse, and the player keeps the momentum.
    pub duration_s: f32,
    /// The number of uses that can be stored. A life starts with all of them.
    pub charges: u8,
    /// The time in which one charge returns. Charges return one after another.
    pub cooldown_s: f32,
    /// When the cooldown runs.
    pub recharge: Recharge,
}

impl Ability {
    /// Creates an ability that can be used anywhere, with one charge and a cooldown of one second. It is not valid
    /// until it has a speed or a duration.
    pub fn new(name: impl Into<String>, button: AbilityButton) -> Self {
        Self {
            name: name.into(),
            button,
            when: AbilityCondition::Always,
            direction: AbilityDirection::Movement,
            speed_mps: 0.0,
            up_mps: 0.0,
            duration_s: 0.0,
            charges: 1,
            cooldown_s: 1.0,
            recharge: Recharge::Always,
        }
    }

    /// Creates a dash of 3 m in the direction of movement, with two charges that return in three seconds each.
    pub fn dash(button: AbilityButton) -> Self {
        Self { speed_mps: 16.0, duration_s: 0.1875, charges: 2, cooldown_s: 3.0, ..Self::new("dash", button) }
    }

    /// Creates a second jump in the air, which returns on landing.
    pub fn double_jump() -> Self {
        Self {
            when: AbilityCondition::Air,
            up_mps: 6.0,
            cooldown_s: 0.0,
            recharge: Recharge::Ground,
            ..Self::new("double-jump", AbilityButton::Jump)
        }
    }

    fn validate(&self) -> Result<(), Invalid> {
        if let AbilityButton::Game(button) = self.button {
            Invalid::check("button", button, 0..=7)?;
        }
        Invalid::check("speed_mps", self.speed_mps, 0.0..=40.0)?;
        Invalid::check("up_mps", self.up_mps, 0.0..=40.0)?;
        Invalid::check("duration_s", self.duration_s, 0.0..=MAX_DURATION_S)?;
        Invalid::check("charges", self.charges, 1..=MAX_CHARGES)?;
        Invalid::check("cooldown_s", self.cooldown_s, 0.0..=MAX_COOLDOWN_S)?;
        if self.speed_mps == 0.0 && self.up_mps == 0.0 && self.duration_s == 0.0 {
            let cause = "is 0, and so are `up_mps` and `duration_s`, so the ability does nothing";
            return Err(Invalid::new("speed_mps", cause));
        }
        Ok(())
    }

    /// The press that uses this ability.
    pub(super) fn press(&self) -> Buttons {
        match self.button {
            AbilityButton::Jump => Buttons::JUMP,
            AbilityButton::Game(button) => Buttons::from_own(0, 1 << (button % 8)),
        }
    }

    /// This is at least 1, so that a used charge is recorded even if it has no cooldown.
    fn cooldown_subticks(&self) -> i64 {
        subticks(self.cooldown_s).max(1)
    }
}

/// Checks a character's list of abilities.
pub(super) fn validate(abilities: &[Ability]) -> Result<(), Invalid> {
    if abilities.len() > MAX_ABILITIES {
        let cause = format!("has {} entries, but may have at most {MAX_ABILITIES}", abilities.len());
        return Err(Invalid::new("abilities", cause));
    }
    for (index, ability) in abilities.iter().enumerate() {
        let name_key = || format!("abilities.{index}.name");
        if !(1..=MAX_NAME_BYTES).contains(&ability.name.len()) {
            return Err(Invalid::new(name_key(), format!("must have from 1 to {MAX_NAME_BYTES} bytes")));
        }
        if abilities[..index].iter().any(|earlier| earlier.name == ability.name) {
            return Err(Invalid::new(name_key(), "is also the name of an earlier ability"));
        }
        ability.validate().map_err(|error| error.within(&ability.name).within("abilities"))?;
    }
    Ok(())
}

/// The state of one of a player's abilities.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct AbilityStatus {
    /// The number of uses that are left.
    pub charges: u8,
    /// How much longer the cooldown must run for the next charge to return. It is 0 if none is missing.
    pub cooldown_s: f32,
    /// Whether the ability is holding the player's velocity. One without a duration is never active.
    pub active: bool,
}

/// The part of a body that its abilities change. Times count down, so they do not depend on any clock's origin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct AbilityState {
    /// For each ability, the cooldown that remains until it has all its charges.
    recharge_subticks: [i32; MAX_ABILITIES],
    /// The index of the active ability, or 0 if there is none.
    active: u8,
    /// The time for which that ability stays active.
    active_subticks: i32,
}

impl AbilityState {
    pub fn status(&self, index: usize, ability: &Ability) -> AbilityStatus {
        let recharge = i64::from(self.recharge_subticks[index]);
        let next = if recharge == 0 { 0 } else { (recharge - 1) % ability.cooldown_subticks() + 1 };
        AbilityStatus {
            charges: self.uses_within(index, ability, 0) as u8,
            cooldown_s: next as f32 / SUBTICKS_PER_S,
            active: self.is_active() && usize::from(self.active) == index,
        }
    }

    /// The most times that an ability can be used in the next `span_subticks`.
    pub fn uses_within(&self, index: usize, ability: &Ability, span_subticks: i64) -> i64 {
        let cooldown = ability.cooldown_subticks();
        let stored = i64::from(ability.charges) * cooldown - i64::from(self.recharge_subticks[index]);
        (stored + span_subticks).max(0) / cooldown
    }

    pub fn is_active(&self) -> bool {
        self.active_subticks > 0
    }

    /// The time for which the active ability stays active, or 0.
    pub fn active_s(&self) -> f32 {
        self.active_subticks as f32 / SUBTICKS_PER_S
    }

    /// Takes a charge and starts the ability's duration. Returns false if there is no charge.
    pub(super) fn try_use(&mut self, index: usize, ability: &Ability) -> bool {
        if self.uses_within(index, ability, 0) == 0 {
            return false;
        }
        self.recharge_subticks[index] += ability.cooldown_subticks() as i32;
        self.set_active(index as u8, subticks(ability.duration_s) as i32);
        true
    }

    /// Ends the active ability early.
    pub(super) fn interrupt(&mut self) {
        self.set_active(0, 0);
    }

    /// Runs the cooldowns and the active ability's duration.
    pub(super) fn advance(&mut self, abilities: &[Ability], span_subticks: i32, is_supported: bool) {
        for (recharge, ability) in self.recharge_subticks.iter_mut().zip(abilities) {
            if is_supported || ability.recharge == Recharge::Always {
                *recharge = (*recharge - span_subticks).max(0);
            }
        }
        self.set_active(self.active, self.active_subticks - span_subticks);
    }

    fn set_active(&mut self, index: u8, span_subticks: i32) {
        self.active = if span_subticks > 0 { index } else { 0 };
        self.active_subticks = span_subticks.max(0);
    }

    pub(super) fn to_fields(self) -> [i32; MAX_ABILITIES + 1] {
        let [first, second, third, fourth] = self.recharge_subticks;
        [self.active_subticks << 2 | i32::from(self.active), first, second, third, fourth]
    }

    /// The inverse of [`Self::to_fields`]. Values are clamped.
    pub(super) fn from_fields([active, recharge @ ..]: [i32; MAX_ABILITIES + 1]) -> Self {
        let max_recharge = i32::from(MAX_CHARGES) * subticks(MAX_COOLDOWN_S) as i32;
        let recharge_subticks = recharge.map(|recharge| recharge.clamp(0, max_recharge));
        let mut state = Self { recharge_subticks, ..Self::default() };
        state.set_active((active & 3) as u8, (active >> 2).min(subticks(MAX_DURATION_S) as i32));
        state
    }
}
