//! The methods of [`Game`] that concern one player's client: who it is, and the prompt and menu that it shows.

use std::fmt::Display;

use super::Game;
use crate::hud::{HudError, Menu, Prompt};
use crate::identity::{ClientIdentity, USER_DATA_BYTES};
use crate::input::PlayerId;
use crate::text::{MAX_NAME_BYTES, ShortText};

impl Game<'_> {
    /// The name that a player's client chose. It may be empty or the same as another's, so it proves nothing.
    pub fn player_name(&self, player: PlayerId) -> Option<ShortText<MAX_NAME_BYTES>> {
        self.identity(player).map(|identity| identity.name)
    }

    /// The client id in a player's connect token.
    ///
    /// From the first call of this or of [`Self::user_data`], a recording of the match holds every player's client id
    /// and user data, because it could not otherwise be re-simulated.
    pub fn client_id(&self, player: PlayerId) -> Option<u64> {
        self.round_state.clients.set_has_read_tokens(true);
        self.identity(player).map(|identity| identity.client_id)
    }

    /// The user data in a player's newest connect token. Only a holder of the server's key can set it, and the server
    /// sends it to no client. It affects recordings as [`Self::client_id`] does.
    pub fn user_data(&self, player: PlayerId) -> Option<[u8; USER_DATA_BYTES]> {
        self.round_state.clients.set_has_read_tokens(true);
        self.identity(player).map(|identity| *identity.user_data())
    }

    /// Shows a player one line of text, until it is replaced or hidden. Empty text hides it. To format the text without
    /// allocating, pass `format_args!`.
    pub fn show_prompt(&mut self, player: PlayerId, text: impl Display) -> Result<(), HudError> {
        self.scoreboard().standing(player).ok_or(HudError::NoSuchPlayer)?;
        let prompt = Prompt::try_new(text).ok_or(HudError::PromptTooLong)?;
        if prompt.is_empty() {
            self.hide_prompt(player);
        } else {
            self.round_state.clients.prompts.set(player, &prompt);
        }
        Ok(())
    }

    /// Removes a player's prompt, if they have one.
    pub fn hide_prompt(&mut self, player: PlayerId) {
        self.round_state.clients.prompts.remove(player);
    }

    /// Shows a player a menu, until it is replaced or hidden. Each choice calls [`Rules::chose`](super::Rules::chose).
    pub fn show_menu(&mut self, player: PlayerId, menu: &Menu) -> Result<(), HudError> {
        self.scoreboard().standing(player).ok_or(HudError::NoSuchPlayer)?;
        self.round_state.clients.menus.set(player, menu);
        Ok(())
    }

    /// Removes a player's menu, if they have one. Their choices from it that are still on the way are ignored.
    pub fn hide_menu(&mut self, player: PlayerId) {
        self.round_state.clients.menus.remove(player);
    }

    /// The menu that a player is shown.
    pub fn menu(&self, player: PlayerId) -> Option<&Menu> {
        self.round_state.clients.menus.get(player)
    }

    /// A player has an identity from the call of `joined` until that of `left` returns.
    fn identity(&self, player: PlayerId) -> Option<&ClientIdentity> {
        self.scoreboard().standing(player)?;
        self.round_state.clients.identities.get(player)
    }
}
