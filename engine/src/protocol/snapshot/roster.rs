//! Encodes and decodes which players are in the match, which are alive, and whose poses a snapshot holds.
//!
//! Each set is written as the players in which it differs from the baseline's, so a player who stays hidden, dead or
//! absent costs nothing.

use tickshot_net::bits::{BitReader, BitWriter};
use tickshot_sim::input::PlayerId;
use tickshot_sim::player_set::PlayerSet;

use crate::protocol::read_bounded;

/// The maximum size of a roster. A slot costs each of the three sets at most two bits, and a count takes up to 17.
pub(crate) const MAX_BYTES: usize = 200;

/// The state of every player slot, as one client knows it. Each set is a subset of the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Roster {
    /// The players who are in the match and connected. The other slots are absent.
    pub present: PlayerSet,
    /// The living players. The rest of `present` are dead.
    pub alive: PlayerSet,
    /// The players whose poses the snapshot holds. The rest of `alive` are hidden.
    pub known: PlayerSet,
}

impl Roster {
    pub fn write(&self, out: &mut BitWriter<'_>, base: &Self) {
        write_set(out, self.present, base.present);
        write_set(out, self.alive, base.alive);
        write_set(out, self.known, base.known);
    }

    pub fn read(reader: &mut BitReader<'_>, base: &Self, max_players: usize) -> Self {
        let present = read_set(reader, base.present, max_players);
        let alive = read_set(reader, base.alive, max_players);
        let known = read_set(reader, base.known, max_players);
        if !(alive - present).is_empty() || !(known - alive).is_empty() {
            reader.fail();
        }
        Self { present, alive, known }
    }
}

/// Writes the number of players who have entered or left the set, and the number of slots skipped before each.
pub(super) fn write_set(out: &mut BitWriter<'_>, set: PlayerSet, base: PlayerSet) {
    let changed = (set - base) | (base - set);
    out.golomb(changed.len() as u32, 0);
    let mut next_slot = 0;
    for player in changed.iter() {
        out.golomb((player.index() - next_slot) as u32, 1);
        next_slot = player.index() + 1;
    }
}

pub(super) fn read_set(reader: &mut BitReader<'_>, base: PlayerSet, max_players: usize) -> PlayerSet {
    let mut changed = PlayerSet::default();
    let mut next_slot = 0;
    for _ in 0..read_bounded(reader, 0, max_players) {
        let slot = next_slot + read_bounded(reader, 1, max_players);
        if slot >= max_players {
            reader.fail();
            break;
        }
        changed.insert(PlayerId(slot as u8));
        next_slot = slot + 1;
    }
    (base - changed) | (changed - base)
}
