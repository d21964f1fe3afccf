//! Replicates the scoreboard to one client.
//!
//! The server keeps a copy of the values that it has sent, and sends a few of those that differ in each tick. If values
//! change faster than that, the client misses intermediate ones, and so the reliable queue never fills. A private
//! field counts as 0 for a client outside its audience, so it is sent or erased whenever that audience changes.

use arrayvec::ArrayVec;
use tickshot_sim::audience::FieldAudiences;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::scoreboard::{self, Scoreboard, Team};
use tickshot_sim::world::World;

use crate::protocol::message::{MAX_CELLS, ToClient};
use crate::server::audience::Recipient;

/// Everything that a client's copy of the scoreboard depends on.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Sources {
    digest: u64,
    audiences: FieldAudiences,
    team: Option<Team>,
    hidden: PlayerSet,
}

pub(super) struct ScoreboardSync {
    /// The scoreboard that the client will have once it receives all that has been sent.
    sent: Scoreboard,
    /// The cell at which the next search starts, so that cells which change often cannot starve the rest.
    cursor: usize,
    /// What `sent` is up to date with, if it is. Most ticks then need no search.
    synced_with: Option<Sources>,
}

impl ScoreboardSync {
    pub fn new(max_players: usize) -> Self {
        Self { sent: scoreboard::empty(max_players), cursor: 0, synced_with: None }
    }

    /// Starts again for a new client, without allocating.
    pub fn reset(&mut self) {
        for cell in 0..scoreboard::cells(&self.sent).len() {
            scoreboard::set_cell(&mut self.sent, cell, 0);
        }
        self.cursor = 0;
        self.synced_with = None;
    }

    /// Returns a message with the next cells that differ from what `recipient` may know, and marks them as sent.
    pub fn next_update(&mut self, world: &World, recipient: &Recipient) -> Option<ToClient<'static>> {
        let current = world.scoreboard();
        let audiences = *world.field_audiences();
        let hidden =
            if audiences.depends_on_visibility() { recipient.hidden_now() } else { PlayerSet::EMPTY };
        let sources =
            Sources { digest: scoreboard::digest(current), audiences, team: recipient.team(), hidden };
        if self.synced_with == Some(sources) {
            return None;
        }

        let is_public = audiences == FieldAudiences::default();
        let mut changes = ArrayVec::<_, MAX_CELLS>::new();
        for cell in (self.cursor..scoreboard::cells(current).len()).chain(0..self.cursor) {
            if changes.is_full() || (is_public && scoreboard::digest(&self.sent) == sources.digest) {
                break;
            }
            let value = recipient.disclose_cell(current, &audiences, cell);
            if scoreboard::cells(&self.sent)[cell] != value {
                scoreboard::set_cell(&mut self.sent, cell, value);
                changes.push((cell as u16, value));
            }
        }
        self.synced_with = if changes.is_full() { None } else { Some(sources) };
        self.cursor = match changes.last() {
            Some(&(cell, _)) if changes.is_full() => cell.into(),
            _ => 0,
        };
        if changes.is_empty() { None } else { Some(ToClient::Scoreboard(changes)) }
    }
}
