//! Holds a client's chat messages and menu choices until a tick takes them, and limits the rate of its chat.
//!
//! Chat over the rate waits instead of being dropped, because a stalled link delivers an honest client's messages all
//! at once. Only a client that ignores the rate fills the queue.

use std::collections::VecDeque;
use std::time::Duration;

use tickshot_net::rate::RateLimiter;
use tickshot_sim::chat::ChatInput;
use tickshot_sim::hud::MenuChoice;
use tickshot_sim::text::ShortText;

use crate::protocol::message::CHAT_RATE;

/// This is more than an honest client writes during a stall that is as long as the default timeout.
const MAX_WAITING_CHAT: usize = 16;
/// This is more than an honest client can have in flight.
const MAX_WAITING_CHOICES: usize = 256;

pub(super) struct MessageQueues {
    chat: VecDeque<ChatInput>,
    chat_limiter: RateLimiter,
    choices: VecDeque<MenuChoice>,
}

impl MessageQueues {
    pub fn new() -> Self {
        Self {
            chat: VecDeque::with_capacity(MAX_WAITING_CHAT),
            chat_limiter: RateLimiter::new(CHAT_RATE),
            choices: VecDeque::with_capacity(MAX_WAITING_CHOICES),
        }
    }

    /// Empties the queues. The limiter stays as it is, so that reconnecting does not renew the burst.
    pub fn clear(&mut self) {
        self.chat.clear();
        self.choices.clear();
    }

    /// Queues a message without its control characters. Returns false if no text is left, or if the queue is full.
    pub fn push_chat(&mut self, chat: &ChatInput) -> bool {
        let text = ShortText::try_new(chat.text).unwrap_or_default();
        let is_accepted = !text.is_empty() && self.chat.len() < MAX_WAITING_CHAT;
        if is_accepted {
            self.chat.push_back(ChatInput { scope: chat.scope, text });
        }
        is_accepted
    }

    /// Queues a choice. Returns false if the queue is full.
    pub fn push_choice(&mut self, choice: MenuChoice) -> bool {
        let has_room = self.choices.len() < MAX_WAITING_CHOICES;
        if has_room {
            self.choices.push_back(choice);
        }
        has_room
    }

    /// Takes the oldest chat message, if the rate allows one at `now`.
    pub fn pop_chat(&mut self, now: Duration) -> Option<ChatInput> {
        if self.chat.is_empty() || self.chat_limiter.acquire(now).is_err() {
            return None;
        }
        self.chat.pop_front()
    }

    pub fn pop_choice(&mut self) -> Option<MenuChoice> {
        self.choices.pop_front()
    }
}

#[cfg(test)]
mod tests {
    use tickshot_sim::chat::ChatScope;

    use super::*;

    /// Decodes a message, which unlike `ShortText::new` keeps every character.
    fn raw_chat(text: &str) -> ChatInput {
        postcard::from_bytes(&postcard::to_stdvec(&(ChatScope::All, text)).unwrap()).unwrap()
    }

    #[test]
    fn flood_is_released_at_four_at_once_and_then_one_a_second_even_after_a_reconnect() {
        let mut queues = MessageQueues::new();
        let accepted = (0..100).filter(|number| queues.push_chat(&raw_chat(&number.to_string()))).count();
        assert_eq!(accepted, 16);
        let released: Vec<_> = (0..25)
            .filter_map(|tenths| Some((tenths, queues.pop_chat(Duration::from_millis(100 * tenths))?)))
            .map(|(tenths, chat)| format!("{} at {tenths}", chat.text))
            .collect();
        assert_eq!(released, ["0 at 0", "1 at 1", "2 at 2", "3 at 3", "4 at 10", "5 at 20"]);
        queues.clear();
        queues.push_chat(&raw_chat("again"));
        assert_eq!(queues.pop_chat(Duration::from_millis(2_500)), None);
    }

    #[test]
    fn text_from_a_modified_client_loses_its_control_characters() {
        let mut queues = MessageQueues::new();
        assert!(!queues.push_chat(&raw_chat("\u{7} \n")));
        assert!(queues.push_chat(&raw_chat("\0 a\u{1b}[2J\r\nb\u{202e}c\u{2028} ")));
        assert_eq!(queues.pop_chat(Duration::ZERO).unwrap().text.as_str(), "a[2Jbc");
    }
}
