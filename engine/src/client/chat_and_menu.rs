//! The client's methods for text chat, and for the prompt and the menu that the rules show to its player.

use tickshot_sim::chat::{ChatInput, ChatScope, MAX_CHAT_BYTES};
use tickshot_sim::hud::{Menu, MenuChoice};
use tickshot_sim::text::ShortText;

use super::{Client, Status};
use crate::protocol::message::{self, MAX_TEXT_MESSAGE_BYTES, ToServer};

/// The reason that a chat message was not sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ChatError {
    /// The text is longer than [`MAX_CHAT_BYTES`].
    #[error("a chat message has at most {MAX_CHAT_BYTES} bytes")]
    TooLong,
    /// The text has nothing but white space and control characters.
    #[error("the chat message is empty")]
    Empty,
    /// The client is not in a match.
    #[error("the client is not playing")]
    NotPlaying,
    /// The message is for the player's team, and they have none.
    #[error("the player is not on a team")]
    NoTeam,
    /// The limit is four messages at once, and then one a second. Try again later.
    #[error("too many chat messages were sent; wait a second")]
    TooMany,
    /// The client is a spectator.
    #[error("a spectator cannot chat")]
    Spectator,
}

/// The reason that a choice from a menu was not sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ChoiceError {
    /// The player is not shown that menu, or it has no such item.
    #[error("the player's menu has no such item")]
    NotOffered,
    /// Notes and choices together are over the limit of [`Client::send_note`]. Try again later.
    #[error("too many notes and choices are on their way")]
    TooMany,
}

impl Client {
    /// Sends a chat message, without any control characters in it. It comes back as an
    /// [`Event::Chat`](super::Event::Chat) when the other players receive it, unless the rules discard it.
    pub fn send_chat(&mut self, scope: ChatScope, text: &str) -> Result<(), ChatError> {
        let text = ShortText::try_new(text).ok_or(ChatError::TooLong)?;
        if text.is_empty() {
            return Err(ChatError::Empty);
        }
        if self.session.is_spectator {
            return Err(ChatError::Spectator);
        }
        if self.status() != Status::Playing {
            return Err(ChatError::NotPlaying);
        }
        let team = self.scoreboard().zip(self.player()).and_then(|(scoreboard, me)| scoreboard.team(me));
        if scope == ChatScope::Team && team.is_none() {
            return Err(ChatError::NoTeam);
        }
        self.chat_limiter.acquire(self.now).map_err(|_| ChatError::TooMany)?;
        let chat = ToServer::Chat(ChatInput { scope, text });
        let queued = self.channel.send(message::encode(&chat, &mut [0; MAX_TEXT_MESSAGE_BYTES]));
        queued.map_err(|_| ChatError::TooMany)
    }

    /// Returns the line of text that the rules are showing to the player. Display it only as plain text.
    pub fn prompt(&self) -> Option<&str> {
        self.session.prompt().filter(|_| self.status() == Status::Playing)
    }

    /// Returns the menu that the rules are showing to the player. Display it only as plain text.
    pub fn menu(&self) -> Option<&Menu> {
        self.session.menu().filter(|_| self.status() == Status::Playing)
    }

    /// Chooses the item at the index `item`, from 0, of the menu with the id `menu`. Pass the id of the menu that you
    /// drew. The server ignores the choice if the rules have hidden that menu by the time that it arrives.
    pub fn choose(&mut self, menu: u16, item: usize) -> Result<(), ChoiceError> {
        if !self.menu().is_some_and(|shown| shown.offers(menu, item)) {
            return Err(ChoiceError::NotOffered);
        }
        let choice = ToServer::Choice(MenuChoice { menu, item: item as u8 });
        if self.send_to_rules(&choice) { Ok(()) } else { Err(ChoiceError::TooMany) }
    }
}
