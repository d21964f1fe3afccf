//! The prompt and the numbered menu that the rules can show to a player.
//!
//! Both are state rather than events. Rollback therefore restores them, showing the same text again sends nothing,
//! and a player who reconnects is sent the current ones.

use std::fmt::Display;

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

use crate::text::ShortText;

/// The maximum length of a prompt, in bytes of UTF-8.
pub const MAX_PROMPT_BYTES: usize = 256;
/// The maximum length of a menu's title, and of each of its items, in bytes of UTF-8.
pub const MAX_MENU_TEXT_BYTES: usize = 128;
/// The maximum number of items in a menu, which is one for each of the keys 1 to 9.
pub const MAX_MENU_ITEMS: usize = 9;

/// One line of text that a player's screen shows.
pub type Prompt = ShortText<MAX_PROMPT_BYTES>;

/// Why a prompt or a menu was not shown. The player keeps the one that they had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HudError {
    /// The player is not in the match.
    #[error("the player is not in the match")]
    NoSuchPlayer,
    /// The prompt is longer than [`MAX_PROMPT_BYTES`].
    #[error("a prompt has at most {MAX_PROMPT_BYTES} bytes")]
    PromptTooLong,
    /// The title or an item is longer than [`MAX_MENU_TEXT_BYTES`].
    #[error("a menu's title and items have at most {MAX_MENU_TEXT_BYTES} bytes each")]
    MenuTextTooLong,
    /// The menu has no items, or more than [`MAX_MENU_ITEMS`].
    #[error("a menu has from 1 to {MAX_MENU_ITEMS} items")]
    ItemCount,
}

/// A title, and a list of items from which a player can choose.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Menu {
    id: u16,
    title: ShortText<MAX_MENU_TEXT_BYTES>,
    items: ArrayVec<ShortText<MAX_MENU_TEXT_BYTES>, MAX_MENU_ITEMS>,
}

impl Menu {
    /// Creates a menu without allocating. A choice names `id`, so use another id whenever an item's position changes
    /// its meaning. Control characters are removed from the text.
    pub fn new(
        id: u16,
        title: impl Display,
        items: impl IntoIterator<Item: Display>,
    ) -> Result<Self, HudError> {
        let title = ShortText::try_new(title).ok_or(HudError::MenuTextTooLong)?;
        let mut menu = Self { id, title, items: ArrayVec::new() };
        for item in items {
            let item = ShortText::try_new(item).ok_or(HudError::MenuTextTooLong)?;
            menu.items.try_push(item).map_err(|_| HudError::ItemCount)?;
        }
        if menu.items.is_empty() { Err(HudError::ItemCount) } else { Ok(menu) }
    }

    /// The number by which the rules know this menu.
    pub fn id(&self) -> u16 {
        self.id
    }

    /// The title, which may be empty.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// The items, in order. A choice counts them from 0, and a screen numbers them from 1.
    pub fn items(&self) -> impl ExactSizeIterator<Item = &str> {
        self.items.iter().map(ShortText::as_str)
    }

    /// Whether this is the menu `id`, and has an item at the index `item`.
    pub fn offers(&self, id: u16, item: usize) -> bool {
        self.id == id && item < self.items.len()
    }
}

/// A choice from a menu, as a client sends it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MenuChoice {
    /// The id of the menu that the player saw.
    pub menu: u16,
    /// The index of the item.
    pub item: u8,
}
