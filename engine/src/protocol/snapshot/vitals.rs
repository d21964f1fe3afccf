//! Encodes and decodes what a client needs to follow another player, beyond their pose: health, ammunition and the
//! direction of a prone player's view.
//!
//! A spectator is sent everyone's vitals, and a dead player those of their living team mates. A living player is sent
//! none, which costs one bit.

use tickshot_net::bits::{BitReader, BitWriter};
use tickshot_sim::aim::Aim;
use tickshot_sim::content::Content;
use tickshot_sim::input::PlayerId;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::pose::Pose;
use tickshot_sim::world::Player;

use super::roster::{self, read_set, write_set};

/// The most team mates whose vitals a dead player is sent. With more, the largest possible snapshot would not fit in a
/// frame.
pub(crate) const MAX_TEAM_MATES: usize = 200;

/// The width of each field. A magazine and a reserve hold at most 10,000 rounds.
const FIELD_BITS: [u32; 4] = [16, 14, 14, Pose::TURN.ilog2()];
/// The maximum size of one player's entry: the fields, a bit before each, and a bit before them all.
const MAX_ENTRY_BITS: usize = 60;

/// The maximum size of the vitals of this many players.
pub(crate) const fn max_bytes(players: usize) -> usize {
    1 + roster::MAX_BYTES.div_ceil(3) + (players * MAX_ENTRY_BITS).div_ceil(8)
}

/// One living player's vitals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Vitals {
    pub health: u16,
    /// The rounds in the held weapon's magazine.
    pub rounds: u16,
    /// The held weapon's other rounds. It is 0 if its reloads never run out.
    pub reserve: u16,
    /// How far to the left of the pose's yaw the player looks, in steps of [`Pose::TURN`]. It is 0 unless a wall keeps a
    /// prone body from turning with the view.
    pub view_turn: u16,
}

impl Vitals {
    /// Returns zeros for a player who is not alive.
    pub fn of(player: &Player, content: &Content) -> Self {
        let Some(pose) = player.pose() else { return Self::default() };
        let weapons = player.weapon_state();
        let held = weapons.inventory(player.body_time(), content)[usize::from(weapons.held())];
        let aim_steps_per_step = Aim::TURN / Pose::TURN;
        let view_yaw =
            (player.body().aim().steps()[0] + aim_steps_per_step / 2).div_euclid(aim_steps_per_step);
        Self {
            health: player.health(),
            rounds: held.map_or(0, |held| held.rounds),
            reserve: held.map_or(0, |held| held.reserve),
            view_turn: (view_yaw - i32::from(pose.yaw)).rem_euclid(Pose::TURN) as u16,
        }
    }

    fn to_fields(self) -> [u16; 4] {
        [self.health, self.rounds, self.reserve, self.view_turn]
    }
}

/// The vitals in one snapshot.
#[derive(Clone, Copy, Default)]
pub(crate) struct VitalsTable<'a> {
    pub players: PlayerSet,
    /// One entry for each player slot. Only those of `players` mean anything.
    pub values: &'a [Vitals],
}

impl VitalsTable<'_> {
    pub fn get(&self, player: PlayerId) -> Option<Vitals> {
        if self.players.contains(player) { Some(self.values[player.index()]) } else { None }
    }
}

/// Writes `table` as its differences from `base`.
pub(crate) fn write(out: &mut BitWriter<'_>, table: VitalsTable<'_>, base: VitalsTable<'_>) {
    out.bool(!table.players.is_empty());
    if table.players.is_empty() {
        return;
    }
    write_set(out, table.players, base.players);
    for player in table.players.iter() {
        let fields = table.values[player.index()].to_fields();
        let base_fields = base.get(player).unwrap_or_default().to_fields();
        out.bool(fields != base_fields);
        if fields == base_fields {
            continue;
        }
        for ((field, base_field), bits) in fields.into_iter().zip(base_fields).zip(FIELD_BITS) {
            out.bool(field != base_field);
            if field != base_field {
                out.bits(field.into(), bits);
            }
        }
    }
}

/// Reads the vitals of a snapshot that has the poses of `known` into `values`, which has an entry for each player slot.
/// Returns the players whom they belong to.
pub(crate) fn read(
    reader: &mut BitReader<'_>,
    base: VitalsTable<'_>,
    known: PlayerSet,
    values: &mut [Vitals],
) -> PlayerSet {
    if !reader.bool() {
        return PlayerSet::EMPTY;
    }
    let players = read_set(reader, base.players, values.len());
    if !(players - known).is_empty() {
        reader.fail();
    }
    for player in players.iter() {
        let mut fields = base.get(player).unwrap_or_default().to_fields();
        if reader.bool() {
            for (field, bits) in fields.iter_mut().zip(FIELD_BITS) {
                if reader.bool() {
                    *field = reader.bits(bits) as u16;
                }
            }
        }
        let [health, rounds, reserve, view_turn] = fields;
        values[player.index()] = Vitals { health, rounds, reserve, view_turn };
    }
    players
}

#[cfg(test)]
mod tests {
    use tickshot_sim::random::Random;

    use super::*;
    use crate::settings::MAX_PLAYERS;

    fn random_table(random: &mut Random, share: f32) -> (PlayerSet, Vec<Vitals>) {
        let players = (0..MAX_PLAYERS as u8).map(PlayerId).filter(|_| random.chance(share)).collect();
        let mut field = |max: usize| if random.chance(share) { random.below(max + 1) as u16 } else { 0 };
        let vitals = |_| Vitals {
            health: field(65_535),
            rounds: field(10_000),
            reserve: field(10_000),
            view_turn: field(2_047),
        };
        (players, (0..MAX_PLAYERS).map(vitals).collect())
    }

    #[test]
    fn any_table_round_trips_against_any_baseline_within_its_size_limit() {
        let random = &mut Random::new(1);
        for share in [0.0, 0.02, 0.5, 1.0].repeat(25) {
            let (players, values) = random_table(random, share);
            let (base_players, base_values) = random_table(random, 0.5);
            let base = VitalsTable { players: base_players, values: &base_values };
            let mut bytes = vec![0; max_bytes(players.len())];
            let mut out = BitWriter::new(&mut bytes);
            write(&mut out, VitalsTable { players, values: &values }, base);
            let len = out.finish().unwrap();

            let mut decoded = vec![Vitals::default(); MAX_PLAYERS];
            let mut reader = BitReader::new(&bytes[..len]);
            assert_eq!(read(&mut reader, base, players, &mut decoded), players);
            reader.finish().unwrap();
            assert!(players.iter().all(|player| decoded[player.index()] == values[player.index()]));

            let mut reader = BitReader::new(&bytes[..len]);
            read(&mut reader, base, PlayerSet::EMPTY, &mut decoded);
            assert_eq!(reader.finish().is_ok(), players.is_empty(), "vitals without a pose are malformed");
        }
    }
}
