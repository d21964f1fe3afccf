//! Keeps client ids and token user data out of a recording until the rules read one of them.
//!
//! Until then the file stores only names. The tick in which the rules first read a token also stores the whole identity
//! of everyone who joined before it, which is all that a replay needs.

use tickshot_sim::client_tables::ClientTables;
use tickshot_sim::identity::ClientIdentity;
use tickshot_sim::input::{PlayerId, TickInput};

use crate::recording::format::inputs;
use crate::recording::format::rows::RowSink;

/// For each player slot, the identity of which the current file has only the name.
pub(super) struct WithheldIdentities(Vec<Option<ClientIdentity>>);

impl WithheldIdentities {
    pub fn new(max_players: usize) -> Self {
        Self(vec![None; max_players])
    }

    /// Starts a file whose first checkpoint holds `tables`.
    pub fn start_file(&mut self, tables: &ClientTables) {
        for (withheld, id) in self.0.iter_mut().zip(0..) {
            *withheld = tables.identities.get(PlayerId(id)).copied().filter(|_| !tables.has_read_tokens());
        }
    }

    /// Handles the inputs of a tick. `has_read_tokens` is as of the end of that tick.
    pub fn record_tick(&mut self, rows: &mut impl RowSink, inputs: &[TickInput], has_read_tokens: bool) {
        for ((withheld, input), id) in self.0.iter_mut().zip(inputs).zip(0..) {
            if has_read_tokens {
                if let Some(identity) = withheld {
                    inputs::put_earlier_identity(rows, id, identity);
                    *withheld = None;
                }
            } else if input.join_id.is_none() {
                *withheld = None;
            } else if input.identity.is_some() {
                *withheld = input.identity;
            }
        }
    }
}
