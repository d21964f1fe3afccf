//! Who a player is outside the match.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::{MAX_NAME_BYTES, ShortText};

/// The length of a connect token's user data.
pub const USER_DATA_BYTES: usize = 256;

/// What a player's connect token and client say about them. Only the name is sent to clients.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ClientIdentity {
    /// The client id in the connect token.
    pub client_id: u64,
    /// The name that the client chose.
    pub name: ShortText<MAX_NAME_BYTES>,
    /// This is nested because serde supports arrays of up to 32 elements.
    user_data: [[u8; 32]; USER_DATA_BYTES / 32],
}

impl ClientIdentity {
    /// Creates an identity from its parts.
    pub fn new(client_id: u64, name: ShortText<MAX_NAME_BYTES>, user_data: &[u8; USER_DATA_BYTES]) -> Self {
        Self { client_id, name, user_data: bytemuck::cast(*user_data) }
    }

    /// The user data in the connect token.
    pub fn user_data(&self) -> &[u8; USER_DATA_BYTES] {
        bytemuck::cast_ref(&self.user_data)
    }

    /// What a recording stores. Unless the rules have read a token, that is only the name, because nothing else can
    /// have affected the match.
    #[must_use]
    pub fn as_recorded(&self, has_read_tokens: bool) -> Self {
        if has_read_tokens { *self } else { Self::new(0, self.name, &[0; USER_DATA_BYTES]) }
    }
}

/// The user data is left out, so that it does not reach a log or a panic's message.
impl fmt::Debug for ClientIdentity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { client_id, name, user_data: _ } = self;
        out.debug_struct("ClientIdentity")
            .field("client_id", client_id)
            .field("name", name)
            .finish_non_exhaustive()
    }
}
