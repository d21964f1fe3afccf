//! The players whom a result lists: those in the match, and those who have left it. A player therefore cannot keep a
//! loss out of the results by leaving just before the end.

use std::collections::VecDeque;

use tickshot_sim::identity::ClientIdentity;
use tickshot_sim::input::{JoinId, PlayerId};
use tickshot_sim::rules::{Standing, Winner};
use tickshot_sim::world::Checkpoint;

use super::PlayerResult;

/// The number of players who have left that are remembered. It is enough for a full server to leave at once.
pub(super) const MAX_DEPARTED: usize = 256;

struct Present {
    join_id: JoinId,
    result: PlayerResult,
    rounds_won: i32,
}

struct Departed {
    result: PlayerResult,
    round: u32,
}

pub(super) struct Roster {
    /// The player in each slot, as of the last closed tick.
    present: Vec<Option<Present>>,
    /// The newest is first.
    departed: VecDeque<Departed>,
}

impl Roster {
    pub fn new(max_players: usize) -> Self {
        Self {
            present: (0..max_players).map(|_| None).collect(),
            departed: VecDeque::with_capacity(MAX_DEPARTED),
        }
    }

    /// Forgets the last match.
    pub fn start_match(&mut self) {
        self.departed.clear();
        for present in self.present.iter_mut().flatten() {
            present.rounds_won = 0;
        }
    }

    /// Copies each player's row from `state`. Anyone who is no longer there counts as having left in `round`.
    pub fn update(&mut self, state: &Checkpoint, round: u32) {
        for ((slot, player), id) in self.present.iter_mut().zip(state.players()).zip(0..) {
            let id = PlayerId(id);
            if let Some(Present { result, .. }) = slot.take_if(|old| Some(old.join_id) != player.join_id()) {
                self.departed.truncate(MAX_DEPARTED - 1);
                self.departed.push_front(Departed { result: PlayerResult { left: true, ..result }, round });
            }
            let Some(join_id) = player.join_id() else { continue };
            let Some(Standing { team, score, kills, deaths, .. }) = state.scoreboard().standing(id) else {
                continue;
            };
            if let Some(Present { result, .. }) = slot {
                *result = PlayerResult { team, score, kills, deaths, ..*result };
            } else if let Some(&ClientIdentity { client_id, name, .. }) = state.clients().identities.get(id) {
                let result =
                    PlayerResult { player: id, client_id, name, team, score, kills, deaths, left: false };
                *slot = Some(Present { join_id, result, rounds_won: 0 });
                // A client that comes back as a new player is listed once.
                self.departed.retain(|departed| departed.result.client_id != client_id);
            }
        }
    }

    pub fn count_round_won(&mut self, player: PlayerId) {
        if let Some(Some(present)) = self.present.get_mut(player.index()) {
            present.rounds_won += 1;
        }
    }

    /// The number of rounds that each player who is still in the match has won.
    pub fn rounds_won(&self) -> impl Iterator<Item = (i32, Winner)> {
        self.present
            .iter()
            .flatten()
            .map(|present| (present.rounds_won, Winner::Player(present.result.player)))
    }

    /// The players who are in the match, and then those who left in `round` or later.
    pub fn players_since(&self, round: u32) -> impl Iterator<Item = PlayerResult> {
        let departed = self.departed.iter().filter(move |departed| departed.round >= round);
        self.present
            .iter()
            .flatten()
            .map(|present| present.result)
            .chain(departed.map(|departed| departed.result))
    }
}
