//! The movement part of a player's command: the two axes, the aim and the buttons.

use std::ops::{BitOr, BitOrAssign};

use crate::aim::Aim;

/// A set of buttons. Bits 8 to 15 say which of a game's eight custom buttons are held, and bits 16 to 23 which were
/// just pressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Buttons(u32);

impl Buttons {
    /// No button.
    pub const NONE: Self = Self(0);
    /// Jump. This is a press in this command, whereas the other movement buttons are held. It does nothing in the
    /// air or with `PRONE`.
    pub const JUMP: Self = Self(1);
    /// Go faster, when standing and moving forward.
    pub const SPRINT: Self = Self(1 << 1);
    /// Crouch.
    pub const CROUCH: Self = Self(1 << 2);
    /// Lie down. It takes priority over crouching and leaning.
    pub const PRONE: Self = Self(1 << 3);
    /// Lean to the left.
    pub const LEAN_LEFT: Self = Self(1 << 4);
    /// Lean to the right.
    pub const LEAN_RIGHT: Self = Self(1 << 5);
    /// Aim down the sights, if the held weapon has any.
    pub const AIM: Self = Self(1 << 6);
    /// The use key is held.
    pub const USE: Self = Self(1 << 7);
    /// The use key was pressed in this command.
    pub const USE_PRESSED: Self = Self(1 << 24);
    /// The buttons that are presses, which are cleared when a command is repeated.
    pub const PRESSES: Self = Self(Self::JUMP.0 | Self::USE_PRESSED.0 | 0xFF << 16);
    /// Every bit that may be set.
    pub const ALL: Self = Self((1 << 25) - 1);

    /// Builds a set from bits, ignoring any that do not name a button.
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits & Self::ALL.0)
    }

    /// Builds a set from a game's custom buttons: those that are `held`, and those that were `pressed` in this
    /// command.
    pub const fn from_own(held: u8, pressed: u8) -> Self {
        Self(u32::from_le_bytes([0, held, pressed, 0]))
    }

    /// The inverse of [`Self::from_own`].
    pub const fn own(self) -> (u8, u8) {
        let [_, held, pressed, _] = self.0.to_le_bytes();
        (held, pressed)
    }

    /// Returns the set with one bit for each button.
    pub const fn bits(self) -> u32 {
        self.0
    }

    /// Whether all of `buttons` are in the set.
    pub const fn contains(self, buttons: Self) -> bool {
        self.0 & buttons.0 == buttons.0
    }

    /// Returns the set without `buttons`.
    #[must_use]
    pub const fn without(self, buttons: Self) -> Self {
        Self(self.0 & !buttons.0)
    }
}

impl BitOr for Buttons {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Buttons {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// The part of a command that moves a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Controls {
    /// From -127 (full speed back) to 127 (full speed ahead).
    pub forward: i8,
    /// From -127 (left) to 127 (right). A diagonal is no faster than a straight line.
    pub right: i8,
    /// Where the player looks.
    pub aim: Aim,
    /// What is pressed or held.
    pub buttons: Buttons,
}
