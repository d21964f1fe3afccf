//! Turns key presses and mouse movement into an [`Intent`]. A tap that starts and ends between two
//! frames still counts.

use std::f32::consts::{FRAC_PI_2, TAU};
use std::ops::RangeInclusive;

use tickshot::Aim;
use tickshot::client::{Intent, Stance};
use tickshot::glam::Vec2;

/// The range of mouse sensitivity, in degrees per mouse count.
pub const SENSITIVITY: RangeInclusive<f32> = 0.001..=1.0;

/// An input that is active while its key or button is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeldInput {
    Forward,
    Back,
    Left,
    Right,
    Jump,
    Sprint,
    Crouch,
    Prone,
    LeanLeft,
    LeanRight,
    Use,
    Fire,
    Zoom,
    Reload,
    Drop,
    Scores,
    Button0,
    Button1,
    Button2,
    Button3,
    Button4,
    Button5,
    Button6,
    Button7,
}

impl HeldInput {
    /// The game-defined buttons, which abilities and a game's own rules read.
    pub const GAME_BUTTONS: [Self; 8] = {
        use HeldInput::*;
        [Button0, Button1, Button2, Button3, Button4, Button5, Button6, Button7]
    };
}

/// The current state of the player's input.
pub struct InputState {
    /// One bit for each control that is down.
    held: u32,
    /// One bit for each control that was pressed since the last frame.
    tapped: u32,
    /// The current yaw and pitch.
    look_rad: Vec2,
    pub sensitivity: f32,
    weapon: u8,
    /// A bit for each inventory slot that holds a weapon.
    carried: u8,
}

impl InputState {
    pub fn new(sensitivity: f32) -> Self {
        Self { held: 0, tapped: 0, look_rad: Vec2::ZERO, sensitivity, weapon: 0, carried: 0 }
    }

    pub fn press(&mut self, control: HeldInput) {
        self.held |= 1 << control as u32;
        self.tapped |= 1 << control as u32;
    }

    pub fn release(&mut self, control: HeldInput) {
        self.held &= !(1 << control as u32);
    }

    pub fn release_all(&mut self) {
        self.held = 0;
    }

    pub fn is_held(&self, control: HeldInput) -> bool {
        (self.held | self.tapped) & 1 << control as u32 != 0
    }

    /// Turns the view by this many mouse counts to the right and down.
    pub fn turn(&mut self, counts: Vec2) {
        if counts.is_finite() {
            let Vec2 { x: yaw_rad, y: pitch_rad } = self.look_rad - counts * self.sensitivity.to_radians();
            self.look_rad = Vec2::new(yaw_rad.rem_euclid(TAU), pitch_rad.clamp(-FRAC_PI_2, FRAC_PI_2));
        }
    }

    pub fn face(&mut self, yaw_rad: f32) {
        self.look_rad = Vec2::new(yaw_rad, 0.0);
    }

    pub fn look(&mut self, aim: Aim) {
        self.look_rad = Vec2::new(aim.yaw_rad(), aim.pitch_rad());
    }

    pub fn aim(&self) -> Aim {
        Aim::from_radians(self.look_rad.x, self.look_rad.y)
    }

    pub fn choose_weapon(&mut self, slot: u8) {
        if self.carried & 1_u8.unbounded_shl(slot.into()) != 0 {
            self.weapon = slot;
        }
    }

    /// Follows the player's inventory. If the chosen slot has been emptied, the choice becomes the slot that is `held`.
    /// A new weapon in a lower slot is drawn at once.
    pub fn set_inventory(&mut self, carried: u8, held: u8) {
        let gained = carried & !std::mem::replace(&mut self.carried, carried);
        if carried & 1 << self.weapon == 0 {
            self.weapon = held;
        }
        self.weapon = self.weapon.min(gained.trailing_zeros() as u8);
    }

    pub fn cycle_weapon(&mut self, forward: bool) {
        let mut slots = (1..8).map(|step| (self.weapon + if forward { step } else { 8 - step }) % 8);
        self.weapon = slots.find(|slot| self.carried & 1 << slot != 0).unwrap_or(self.weapon);
    }

    /// Returns the input for the next frame, and clears the taps.
    pub fn intent(&mut self) -> Intent {
        use HeldInput::*;
        let axis = |less, more| i8::from(self.is_held(more)) - i8::from(self.is_held(less));
        let mut intent = Intent::default();
        intent.forward = axis(Back, Forward).into();
        intent.right = axis(Left, Right).into();
        intent.aim = self.aim();
        intent.lean = axis(LeanLeft, LeanRight);
        intent.weapon = self.weapon;
        intent.jump = self.is_held(Jump);
        intent.sprint = self.is_held(Sprint);
        intent.use_key = self.is_held(Use);
        intent.fire = self.is_held(Fire);
        intent.sights = self.is_held(Zoom);
        intent.drop = self.is_held(Drop);
        intent.reload = self.is_held(Reload);
        for (bit, button) in HeldInput::GAME_BUTTONS.into_iter().enumerate() {
            intent.buttons |= u8::from(self.is_held(button)) << bit;
        }
        intent.stance = match (self.is_held(Prone), self.is_held(Crouch)) {
            (true, _) => Stance::Prone,
            (_, true) => Stance::Crouch,
            _ => Stance::Stand,
        };
        self.end_frame();
        intent
    }

    /// Clears the taps.
    pub fn end_frame(&mut self) {
        self.tapped = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn click_between_two_frames_fires_for_one_frame() {
        let mut controls = InputState::new(0.1);
        controls.press(HeldInput::Fire);
        controls.release(HeldInput::Fire);
        assert_eq!([controls.intent().fire, controls.intent().fire], [true, false]);
    }

    #[test]
    fn each_ability_key_sets_the_bit_of_its_button() {
        use miniquad::KeyCode;

        use crate::keys::{Binding, of_key};

        for (key, bit) in [(KeyCode::G, 1), (KeyCode::H, 2), (KeyCode::J, 4), (KeyCode::N, 128)] {
            let Some(Binding::Hold(control)) = of_key(key) else { panic!("{key:?} is not held") };
            let mut controls = InputState::new(0.1);
            controls.press(control);
            assert_eq!(controls.intent().buttons, bit);
        }
    }

    #[test]
    fn mouse_to_the_right_turns_right_and_pitch_stops_straight_up() {
        let mut controls = InputState::new(0.1);
        controls.turn(Vec2::new(900.0, 0.0));
        assert!(controls.aim().direction().x > 0.9999);
        for down in [-5_000.0, f32::NAN, 450.0] {
            controls.turn(Vec2::Y * down);
        }
        assert!((controls.aim().pitch_rad().to_degrees() - 45.0).abs() < 0.01);
    }

    #[test]
    fn only_weapons_that_are_carried_are_chosen() {
        let mut controls = InputState { carried: 0b1001, ..InputState::new(0.1) };
        controls.choose_weapon(1);
        let cycled = [true, true, false].map(|forward| {
            controls.cycle_weapon(forward);
            controls.intent().weapon
        });
        assert_eq!(cycled, [3, 0, 3]);
        controls.set_inventory(0b0110, 1);
        assert_eq!(controls.intent().weapon, 1);
        controls.set_inventory(0b0111, 1);
        assert_eq!(controls.intent().weapon, 0);
    }
}
