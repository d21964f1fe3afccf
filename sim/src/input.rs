//! The input to a step: each player's commands for one tick.
//!
//! Each player has their own input clock, which runs close to the server's clock. Commands are timed on it,
//! and it determines where movers stand and when weapons are ready. A client's prediction therefore does not
//! depend on the tick in which the server runs a command.

use arrayvec::ArrayVec;

use crate::aim::Aim;
use crate::chat::ChatInput;
use crate::hud::MenuChoice;
use crate::identity::ClientIdentity;
use crate::movement::Controls;
use crate::note::Note;
use crate::pose::LifeId;
use crate::time::{Moment, View};

/// The maximum number of commands that run for one player in one tick.
pub const MAX_COMMANDS: usize = 12;

/// The index of a player slot. It is less than the match's maximum number of players.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct PlayerId(pub u8);

impl PlayerId {
    /// The id as an index.
    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

/// Distinguishes the players who occupy the same [`PlayerId`] one after another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct JoinId(pub u16);

/// The sequence number that a client gives to one of its shots. It wraps around.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct ShotNumber(pub u16);

impl ShotNumber {
    /// The number after this one, wrapping from 65,535 to 0.
    #[must_use]
    pub fn next(self) -> Self {
        Self(self.0.wrapping_add(1))
    }

    /// Whether this number is newer than `other`, allowing for wrap-around. The two must be less than 32,768
    /// apart.
    pub fn is_after(self, other: Self) -> bool {
        self.0.wrapping_sub(other.0) as i16 > 0
    }
}

/// A movement command: the controls that were held for an interval of the player's input clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Move {
    /// The start of the interval.
    pub start: Moment,
    /// The end of the interval.
    pub end: Moment,
    /// The controls that were held.
    pub controls: Controls,
}

/// An action with a weapon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WeaponAction {
    /// Fires one shot.
    Fire {
        /// The client's sequence number for the shot.
        number: ShotNumber,
        /// The weapon's inventory slot.
        slot: u8,
        /// The time, on the input clock, of the camera position from which the shot starts. It is the first
        /// frame after the action's own time. Keeping the two apart makes the rate of fire independent of the
        /// frame rate.
        camera_time: Moment,
        /// The snapshots and time at which the shooter was drawing other players.
        view: View,
    },
    /// Reloads the held weapon.
    Reload,
    /// Switches to the weapon in this inventory slot.
    Switch(u8),
    /// Asks the rules to drop the weapon in this inventory slot.
    Drop(u8),
}

/// A weapon action, with its time and the life that it belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimedAction {
    /// The time of the action, on the player's input clock.
    pub at: Moment,
    /// The life that the client believed to be current.
    pub life: LifeId,
    /// Where the player was looking.
    pub aim: Aim,
    /// The action.
    pub kind: WeaponAction,
}

/// One command from a player.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// Moves the player.
    Move(Move),
    /// Uses a weapon.
    Act(TimedAction),
}

/// The input of one player slot for one tick.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TickInput {
    /// Who occupies the slot, if anyone does. A change from the last tick is a leave, a join, or both.
    pub join_id: Option<JoinId>,
    /// Whether the player has lost their connection. They keep their slot and score, but have no body.
    pub away: bool,
    /// How many earlier clients were given a seed for this slot. It selects the seed of the player's shots,
    /// so that an earlier occupant cannot predict them. The world reads it only when `join_id` or `away` changes.
    pub session: u32,
    /// The commands to run, in order.
    pub commands: ArrayVec<Command, MAX_COMMANDS>,
    /// A note from the client to the rules.
    pub note: Option<Note>,
    /// Who the client is. It is given in the first tick of each connection, and the world keeps it.
    pub identity: Option<ClientIdentity>,
    /// A choice from the player's menu.
    pub choice: Option<MenuChoice>,
    /// A chat message.
    pub chat: Option<ChatInput>,
}
