//! Replicates a player's prompt and menu to their client. Each is sent whole whenever it differs from the last one that
//! was sent, so a client on a slow link misses intermediate ones, and always receives the final ones.

use std::mem;

use tickshot_sim::client_tables::ClientTables;
use tickshot_sim::input::PlayerId;

use crate::protocol::message::{MenuMessage, ToClient};

/// The hashes of the prompt and the menu that the client was last sent. A new client has neither.
#[derive(Default)]
pub(super) struct HudSync {
    prompt_hash: u64,
    menu_hash: u64,
}

impl HudSync {
    /// Returns a message for the next thing that the client has not been sent, and marks that as sent.
    pub fn next_update<'a>(&mut self, tables: &'a ClientTables, player: PlayerId) -> Option<ToClient<'a>> {
        let prompt_hash = tables.prompts.hash_of(player);
        if mem::replace(&mut self.prompt_hash, prompt_hash) != prompt_hash {
            let text = tables.prompts.get(player).map_or("", |prompt| prompt.as_str());
            return Some(ToClient::Prompt { player, text });
        }
        let menu_hash = tables.menus.hash_of(player);
        if mem::replace(&mut self.menu_hash, menu_hash) != menu_hash {
            let menu = tables.menus.get(player).map(|menu| MenuMessage {
                id: menu.id(),
                title: menu.title(),
                items: menu.items().collect(),
            });
            return Some(ToClient::Menu { player, menu });
        }
        None
    }
}
