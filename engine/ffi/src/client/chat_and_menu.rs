//! Text chat, and the prompt and the menu that the rules show to the local player.

use std::ffi::c_char;

use tickshot::client::{ChatError, ChatScope, ChoiceError, Event};

use super::TickshotClient;
use crate::call::{CallError, TICKSHOT_ERROR_FULL, TICKSHOT_ERROR_STATE, TICKSHOT_ERROR_VALUE, narrow};
use crate::memory::{self, extensible};

/// A chat message for every player.
pub const TICKSHOT_CHAT_ALL: u32 = 1;
/// A chat message for the local player's team.
pub const TICKSHOT_CHAT_TEAM: u32 = 2;

/// A chat message that has arrived.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotChat {
    pub size: u32,
    /// The player who wrote it.
    pub player: u32,
    /// One of the `TICKSHOT_CHAT_` constants.
    pub scope: u32,
    /// One line of up to 512 bytes. It is untrusted, so display it only as plain text.
    pub text: [c_char; 516],
}
extensible!(TickshotChat = 528);

impl TickshotChat {
    pub(super) fn from_event(event: &Event) -> Option<Self> {
        let Event::Chat { player, scope, text, .. } = event else { return None };
        let scope = if *scope == ChatScope::Team { TICKSHOT_CHAT_TEAM } else { TICKSHOT_CHAT_ALL };
        Some(Self { size: 0, player: player.0.into(), scope, text: memory::text_field(text) })
    }
}

/// The menu that the rules show to the local player. `tickshot_client_menu_item` gives the text of its items.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotMenu {
    pub size: u32,
    /// The number by which the rules know this menu. Pass it to `tickshot_client_choose`.
    pub id: u32,
    /// The number of items, from 1 to 9.
    pub item_count: u32,
    /// The title, which may be empty. Display it only as plain text.
    pub title: [c_char; 132],
}
extensible!(TickshotMenu = 144);

/// Sends a chat message of up to 512 bytes. `scope` is one of the `TICKSHOT_CHAT_` constants. The limit is four
/// messages at once and then one a second, beyond which this returns `TICKSHOT_ERROR_FULL`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_send_chat(
    client: TickshotClient,
    scope: u32,
    text: *const c_char,
) -> i32 {
    let code = |error| match error {
        ChatError::TooLong | ChatError::Empty => TICKSHOT_ERROR_VALUE,
        ChatError::TooMany => TICKSHOT_ERROR_FULL,
        _ => TICKSHOT_ERROR_STATE,
    };
    client.call(|client| {
        let scope = match scope {
            TICKSHOT_CHAT_ALL => ChatScope::All,
            TICKSHOT_CHAT_TEAM => ChatScope::Team,
            other => return Err(CallError::out_of_range("scope", other)),
        };
        client
            .send_chat(scope, memory::text("text", text)?)
            .map_err(|error| CallError::new(code(error), error))
    })
}

/// Writes the message of the `TICKSHOT_EVENT_CHAT` that `tickshot_client_poll_event` has just returned. Returns
/// `TICKSHOT_EMPTY` if the last poll returned anything else.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_chat(client: TickshotClient, chat: *mut TickshotChat) -> i32 {
    client.call_state(|state| {
        let write_output = memory::out_struct("chat", chat)?;
        write_output(state.polled_chat.ok_or_else(CallError::empty)?);
        Ok(())
    })
}

/// Writes the line of up to 256 bytes that the rules show to the local player. Returns `TICKSHOT_EMPTY` if there is
/// none. Display it only as plain text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_prompt(
    client: TickshotClient,
    text: *mut c_char,
    capacity: u32,
    length: *mut u32,
) -> i32 {
    client.call(|client| {
        memory::write_text(client.prompt().ok_or_else(CallError::empty)?, text, capacity, length)
    })
}

/// Writes the menu that the rules show to the local player. Returns `TICKSHOT_EMPTY` if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_menu(client: TickshotClient, menu: *mut TickshotMenu) -> i32 {
    client.call(|client| {
        let write_output = memory::out_struct("menu", menu)?;
        let shown = client.menu().ok_or_else(CallError::empty)?;
        write_output(TickshotMenu {
            size: 0,
            id: shown.id().into(),
            item_count: shown.items().len() as u32,
            title: memory::text_field(shown.title()),
        });
        Ok(())
    })
}

/// Writes the text of the menu's item at the index `item`, from 0. It has up to 128 bytes. Returns `TICKSHOT_EMPTY`
/// if there is no such item.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_menu_item(
    client: TickshotClient,
    item: u32,
    text: *mut c_char,
    capacity: u32,
    length: *mut u32,
) -> i32 {
    client.call(|client| {
        let label = client.menu().and_then(|menu| menu.items().nth(item as usize));
        memory::write_text(label.ok_or_else(CallError::empty)?, text, capacity, length)
    })
}

/// Chooses the item at the index `item`, from 0, of the menu with the id `menu`. Returns `TICKSHOT_ERROR_STATE` if
/// the player is not shown that item. Choices count towards the limit of `tickshot_client_send_note`.
#[unsafe(no_mangle)]
pub extern "C" fn tickshot_client_choose(client: TickshotClient, menu: u32, item: u32) -> i32 {
    let code = |error| if error == ChoiceError::TooMany { TICKSHOT_ERROR_FULL } else { TICKSHOT_ERROR_STATE };
    client.call(|client| {
        client
            .choose(narrow("menu", menu)?, item as usize)
            .map_err(|error| CallError::new(code(error), error))
    })
}
