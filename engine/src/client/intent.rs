//! The state of the controls in one frame, and the detection of button presses between frames.

use tickshot_sim::aim::Aim;
use tickshot_sim::movement::{Buttons, Controls};

/// A player's stance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stance {
    /// Standing.
    #[default]
    Stand,
    /// Crouched.
    Crouch,
    /// Lying down.
    Prone,
}

/// The state of the controls in one frame.
///
/// Set the buttons that are currently held. The client detects the presses and sends each one exactly once,
/// at any frame rate.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Intent {
    /// Forward movement, from -1 (back) to 1 (forward).
    pub forward: f32,
    /// Sideways movement, from -1 (left) to 1 (right).
    pub right: f32,
    /// The direction in which the player looks, without recoil.
    pub aim: Aim,
    /// The stance that the player wants.
    pub stance: Stance,
    /// A negative value leans left, and a positive value leans right.
    pub lean: i8,
    /// The player sprints while this is held.
    pub sprint: bool,
    /// The player jumps once for each press.
    pub jump: bool,
    /// Whether the trigger is held.
    pub fire: bool,
    /// The player reloads once for each press.
    pub reload: bool,
    /// The player aims down the sights while this is held, if the weapon has any. That stops a sprint.
    pub sights: bool,
    /// Each press asks the rules to drop the held weapon.
    pub drop: bool,
    /// The inventory slot of the weapon to hold. While that slot is empty, the player keeps what they hold.
    pub weapon: u8,
    /// Eight game-defined buttons for the rules and for abilities, one in each bit.
    pub buttons: u8,
    /// Whether the use key is held. Each press opens or closes the door in reach, and the rules see both the press and
    /// the hold.
    pub use_key: bool,
}

impl Intent {
    /// Returns the held controls. The caller adds the presses.
    pub(super) fn controls(&self) -> Controls {
        // Casting NaN to an integer gives 0.
        let axis = |value: f32| (value.clamp(-1.0, 1.0) * 127.0).round() as i8;
        let held = [
            (self.sprint, Buttons::SPRINT),
            (self.sights, Buttons::AIM),
            (self.stance == Stance::Crouch, Buttons::CROUCH),
            (self.stance == Stance::Prone, Buttons::PRONE),
            (self.lean < 0, Buttons::LEAN_LEFT),
            (self.lean > 0, Buttons::LEAN_RIGHT),
            (self.use_key, Buttons::USE),
        ];
        let mut buttons = Buttons::from_own(self.buttons, 0);
        for (is_held, button) in held {
            if is_held {
                buttons |= button;
            }
        }
        Controls { forward: axis(self.forward), right: axis(self.right), aim: self.aim, buttons }
    }
}

/// Detects the presses of a button, and remembers each until it is taken.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ButtonLatch {
    held: bool,
    pub pressed: bool,
}

impl ButtonLatch {
    /// Records the button's state in this frame, and returns whether it was just pressed.
    pub fn update(&mut self, held: bool) -> bool {
        let is_new_press = held && !self.held;
        self.held = held;
        self.pressed |= is_new_press;
        is_new_press
    }

    pub fn take(&mut self) -> bool {
        std::mem::take(&mut self.pressed)
    }
}
