//! The chat messages that have arrived, and the one that the player is typing.

use std::time::Duration;

use tickshot::client::{ChatError, ChatScope, Client, Event, WorldView};
use tickshot::rules::MAX_CHAT_BYTES;

use super::expiring::ExpiringList;
use super::feed::{Feed, Subject};

/// A message that has arrived.
pub struct ChatLine {
    pub name: String,
    pub subject: Subject,
    pub scope: ChatScope,
    pub text: String,
}

/// A message that is being typed.
pub struct Draft {
    pub scope: ChatScope,
    pub text: String,
}

pub struct ChatBox {
    pub lines: ExpiringList<ChatLine>,
    /// While there is a draft, the keyboard writes to it and does not control the player.
    pub draft: Option<Draft>,
}

impl Default for ChatBox {
    fn default() -> Self {
        Self { lines: ExpiringList::new(8, 15.0), draft: None }
    }
}

impl ChatBox {
    pub fn handle_event(&mut self, event: &Event, feed: &Feed, view: WorldView<'_>, now: Duration) {
        if let Event::Chat { player, scope, ref text, .. } = *event {
            let (name, subject) = feed.named(player, view);
            self.lines.add(now, ChatLine { name, subject, scope, text: text.clone() });
        }
    }

    pub fn open(&mut self, scope: ChatScope) {
        self.draft = Some(Draft { scope, text: String::new() });
    }

    /// Adds a character to the draft, if there is one and it has room.
    pub fn type_character(&mut self, character: char) {
        if let Some(draft) = &mut self.draft
            && !character.is_control()
            && draft.text.len() + character.len_utf8() <= MAX_CHAT_BYTES
        {
            draft.text.push(character);
        }
    }

    pub fn erase_character(&mut self) {
        if let Some(draft) = &mut self.draft {
            draft.text.pop();
        }
    }

    pub fn switch_scope(&mut self) {
        if let Some(draft) = &mut self.draft {
            draft.scope = if draft.scope == ChatScope::All { ChatScope::Team } else { ChatScope::All };
        }
    }

    /// Sends the draft and closes it. After an error the draft stays open, so that its text is not lost.
    pub fn send(&mut self, client: &mut Client) -> Result<(), ChatError> {
        let Some(draft) = &self.draft else { return Ok(()) };
        match client.send_chat(draft.scope, &draft.text) {
            Ok(()) | Err(ChatError::Empty) => {
                self.draft = None;
                Ok(())
            }
            Err(error) => Err(error),
        }
    }
}
