//! Text chat. A message is an input of the tick, so the rules can moderate it and a recording reproduces it.

use serde::{Deserialize, Serialize};

use crate::audience::Audience;
use crate::input::PlayerId;
use crate::text::ShortText;

/// The maximum length of a chat message, in bytes of UTF-8. That is at least 128 characters in any script.
pub const MAX_CHAT_BYTES: usize = 512;

/// Whom a chat message is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ChatScope {
    /// Every player.
    All,
    /// The members of one team.
    Team,
}

/// A chat message as a client sends it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChatInput {
    /// Whom the player addressed.
    pub scope: ChatScope,
    /// What the player wrote.
    pub text: ShortText<MAX_CHAT_BYTES>,
}

/// A chat message that has not been delivered yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chat<'a> {
    /// The player who wrote it.
    pub player: PlayerId,
    /// Whom the player addressed: everyone, their team, or nobody if they wrote to their team and have none.
    pub audience: Audience,
    /// One line of text, which is never empty. The client chose it, so do not trust it.
    pub text: &'a str,
}
