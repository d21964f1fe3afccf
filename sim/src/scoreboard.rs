//! The scoreboard: the round, teams, scores, wind and the rules' own fields. Every client receives all of it,
//! except the fields that the rules have made private.
//!
//! It is stored as one array of integer cells, so the server replicates it by sending the cells that changed.
//! The free functions of this module give replication that raw access. They are not part of `tickshot`'s API.

use std::cmp::Ordering;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::grid::MAX_TARGETS;
use crate::input::PlayerId;
use crate::player_set::PlayerSet;
use crate::random::Random;

/// The maximum number of teams.
pub const MAX_TEAMS: usize = 4;
/// The number of replicated match-wide fields that the rules can use.
pub const MATCH_FIELDS: usize = 16;
/// The number of replicated fields that the rules can use for each player.
pub const PLAYER_FIELDS: usize = 8;

// The indices of the match-wide cells. `docs/protocol.md` lists them too.
const ROUND: usize = 0;
/// The round's winner is in the low two bytes, and the match's in the high two.
const WINNER: usize = 1;
const SECONDS_LEFT: usize = 2;
const WIND: usize = 3;
const TEAM_SCORES: usize = 6;
const FIELDS: usize = TEAM_SCORES + MAX_TEAMS;
const MATCH_CELLS: usize = FIELDS + MATCH_FIELDS;

/// The built-in cells at the start of each player's row. The rules' own fields follow them.
#[derive(Clone, Copy)]
pub(crate) enum PlayerCell {
    /// 0 for an empty player slot, 1 for a connected player, and 2 for one who is away.
    Presence,
    /// 0 for no team, or else the team's number plus one.
    Team,
    Score,
    Kills,
    Deaths,
}
const BUILT_IN_PLAYER_CELLS: usize = 5;
const PLAYER_CELLS: usize = BUILT_IN_PLAYER_CELLS + PLAYER_FIELDS;

/// A team's number, which is less than [`MAX_TEAMS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Team(pub u8);

/// The result of a round or a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Winner {
    /// It is a draw.
    Nobody,
    /// This player won.
    Player(PlayerId),
    /// This team won.
    Team(Team),
}

/// One player's row of the scoreboard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Standing {
    /// Whether the player has lost their connection, and the server is holding their slot.
    pub away: bool,
    /// The player's team, if they have one.
    pub team: Option<Team>,
    /// The points that the rules have awarded.
    pub score: i32,
    /// How many other players they have killed.
    pub kills: i32,
    /// How many times they have died.
    pub deaths: i32,
    /// The fields that the rules have set for this player.
    pub fields: [i32; PLAYER_FIELDS],
}

/// A set of players, which iterates in order of id. It borrows nothing, so a loop over it can change the game.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Players(PlayerSet);

impl Players {
    /// Whether `player` is in the set. Iteration removes the players that it returns.
    pub fn contains(&self, player: PlayerId) -> bool {
        self.0.contains(player)
    }
}

impl Iterator for Players {
    type Item = PlayerId;

    fn next(&mut self) -> Option<PlayerId> {
        let first = self.0.iter().next()?;
        self.0.remove(first);
        Some(first)
    }
}

impl FromIterator<PlayerId> for Players {
    fn from_iter<I: IntoIterator<Item = PlayerId>>(players: I) -> Self {
        Self(players.into_iter().collect())
    }
}

/// The match state that is replicated to clients: the round, teams, scores, wind and the rules' fields. On a client,
/// a private field reads 0 unless that client is in its audience.
#[derive(Debug, PartialEq, Eq)]
pub struct Scoreboard {
    cells: Vec<i32>,
    digest: u64,
}

impl Clone for Scoreboard {
    fn clone(&self) -> Self {
        Self { cells: self.cells.clone(), digest: self.digest }
    }

    fn clone_from(&mut self, source: &Self) {
        self.cells.clone_from(&source.cells);
        self.digest = source.digest;
    }
}

impl Scoreboard {
    /// The number of the round, counted from 1 in each match.
    pub fn round(&self) -> u32 {
        self.cells[ROUND] as u32
    }

    /// The result of the round, from its end until the next round starts.
    pub fn winner(&self) -> Option<Winner> {
        let [kind, id, ..] = self.cells[WINNER].to_le_bytes();
        decode_winner(kind, id)
    }

    /// The result of the match, from when the rules end it until the next match starts.
    pub fn match_winner(&self) -> Option<Winner> {
        let [.., kind, id] = self.cells[WINNER].to_le_bytes();
        decode_winner(kind, id)
    }

    /// The seconds until the round ends or the next one starts, rounded up. It is `None` during a round that
    /// has no time limit.
    pub fn seconds_left(&self) -> Option<u32> {
        (self.cells[SECONDS_LEFT] as u32).checked_sub(1)
    }

    /// The wind's velocity.
    pub fn wind_mps(&self) -> Vec3 {
        Vec3::from([0, 1, 2].map(|axis| f32::from_bits(self.cells[WIND + axis] as u32)).map(clamp_wind))
    }

    /// A team's score, or 0 if the team's number is out of range.
    pub fn team_score(&self, team: Team) -> i32 {
        self.cells[TEAM_SCORES..FIELDS].get(usize::from(team.0)).copied().unwrap_or(0)
    }

    /// The match-wide fields that the rules have set.
    pub fn fields(&self) -> [i32; MATCH_FIELDS] {
        std::array::from_fn(|field| self.cells[FIELDS + field])
    }

    /// All players in the match, including those who are away.
    pub fn players(&self) -> Players {
        let rows = self.cells[MATCH_CELLS..].chunks(PLAYER_CELLS).zip(0..);
        rows.filter(|(row, _)| row[PlayerCell::Presence as usize] != 0).map(|(_, id)| PlayerId(id)).collect()
    }

    /// A player's row, if they are in the match.
    pub fn standing(&self, player: PlayerId) -> Option<Standing> {
        let row = self.cells[MATCH_CELLS..].chunks(PLAYER_CELLS).nth(player.index())?;
        let cell = |cell: PlayerCell| row[cell as usize];
        if cell(PlayerCell::Presence) == 0 {
            return None;
        }
        let team = cell(PlayerCell::Team);
        Some(Standing {
            away: cell(PlayerCell::Presence) == 2,
            team: if (1..=MAX_TEAMS as i32).contains(&team) { Some(Team(team as u8 - 1)) } else { None },
            score: cell(PlayerCell::Score),
            kills: cell(PlayerCell::Kills),
            deaths: cell(PlayerCell::Deaths),
            fields: std::array::from_fn(|field| row[BUILT_IN_PLAYER_CELLS + field]),
        })
    }

    /// A player's team, if they are in the match and have one.
    pub fn team(&self, player: PlayerId) -> Option<Team> {
        self.standing(player)?.team
    }

    /// Whether two players are on the same team. A player with no team has no allies.
    pub fn are_allies(&self, one: PlayerId, other: PlayerId) -> bool {
        self.team(one).is_some_and(|team| self.team(other) == Some(team))
    }

    /// The team with the highest score or, if no player has a team, the player with the highest score. A tie
    /// gives [`Winner::Nobody`].
    pub fn leader(&self) -> Winner {
        let has_players = |team: &Team| self.players().any(|player| self.team(player) == Some(*team));
        let mut teams = (0..MAX_TEAMS as u8).map(Team).filter(has_players).peekable();
        if teams.peek().is_some() {
            return sole_leader(teams.map(|team| (self.team_score(team), Winner::Team(team))));
        }
        let score = |player| Some((self.standing(player)?.score, Winner::Player(player)));
        sole_leader(self.players().filter_map(score))
    }
}

fn encode_winner(winner: Winner) -> [u8; 2] {
    match winner {
        Winner::Nobody => [1, 0],
        Winner::Player(player) => [2, player.0],
        Winner::Team(team) => [3, team.0],
    }
}

fn decode_winner(kind: u8, id: u8) -> Option<Winner> {
    match kind {
        0 => None,
        2 => Some(Winner::Player(PlayerId(id))),
        3 => Some(Winner::Team(Team(id))),
        _ => Some(Winner::Nobody),
    }
}

/// The entry with the highest score, unless another ties with it.
pub fn sole_leader(scores: impl Iterator<Item = (i32, Winner)>) -> Winner {
    let better = |best: (i32, Winner), next: (i32, Winner)| match next.0.cmp(&best.0) {
        Ordering::Less => best,
        Ordering::Equal => (best.0, Winner::Nobody),
        Ordering::Greater => next,
    };
    scores.reduce(better).map_or(Winner::Nobody, |(_, winner)| winner)
}

fn clamp_wind(mps: f32) -> f32 {
    if mps.is_nan() { 0.0 } else { mps.clamp(-100.0, 100.0) }
}

/// A scoreboard with a row for each of `max_players`, in which every cell is zero.
pub fn empty(max_players: usize) -> Scoreboard {
    Scoreboard { cells: vec![0; MATCH_CELLS + max_players.min(MAX_TARGETS) * PLAYER_CELLS], digest: 0 }
}

/// All cells: the match-wide ones, and then a row for each player slot.
pub fn cells(scoreboard: &Scoreboard) -> &[i32] {
    &scoreboard.cells
}

/// Which of the rules' fields a cell holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// The match field with this index.
    Match(usize),
    /// This player's field with this index.
    Player(PlayerId, usize),
}

/// The field that the cell at `index` holds, or `None` for a built-in cell.
pub fn field_at(index: usize) -> Option<Field> {
    let Some(in_rows) = index.checked_sub(MATCH_CELLS) else {
        return index.checked_sub(FIELDS).map(Field::Match);
    };
    let field = (in_rows % PLAYER_CELLS).checked_sub(BUILT_IN_PLAYER_CELLS)?;
    Some(Field::Player(PlayerId((in_rows / PLAYER_CELLS) as u8), field))
}

/// A hash of the cells. It is updated as each cell changes, so reading it is free.
pub fn digest(scoreboard: &Scoreboard) -> u64 {
    scoreboard.digest
}

/// Sets one cell. An index that is out of range is ignored.
pub fn set_cell(scoreboard: &mut Scoreboard, index: usize, value: i32) {
    if let Some(cell) = scoreboard.cells.get_mut(index)
        && *cell != value
    {
        let hash = |value: i32| Random::new(index as u64).keyed(value as u64).bits();
        scoreboard.digest ^= hash(*cell) ^ hash(value);
        *cell = value;
    }
}

/// The changes that the world and the rules make.
impl Scoreboard {
    pub(crate) fn next_round(&mut self) {
        self.add_to_cell(ROUND, 1);
        set_cell(self, WINNER, 0);
    }

    pub(crate) fn set_winner(&mut self, winner: Winner) {
        let [kind, id] = encode_winner(winner);
        set_cell(self, WINNER, i32::from_le_bytes([kind, id, 0, 0]));
    }

    pub(crate) fn set_match_winner(&mut self, winner: Winner) {
        let [round_kind, round_id, ..] = self.cells[WINNER].to_le_bytes();
        let [kind, id] = encode_winner(winner);
        set_cell(self, WINNER, i32::from_le_bytes([round_kind, round_id, kind, id]));
    }

    /// Returns to the state before the first round, with no players.
    pub(crate) fn reset(&mut self, wind_mps: Vec3) {
        self.cells.fill(0);
        self.digest = 0;
        self.set_wind(wind_mps);
    }

    pub(crate) fn set_seconds_left(&mut self, seconds: Option<u32>) {
        set_cell(self, SECONDS_LEFT, seconds.map_or(0, |seconds| seconds as i32 + 1));
    }

    pub(crate) fn set_wind(&mut self, wind_mps: Vec3) {
        for (axis, mps) in wind_mps.to_array().into_iter().enumerate() {
            set_cell(self, WIND + axis, clamp_wind(mps).to_bits() as i32);
        }
    }

    pub(crate) fn add_team_score(&mut self, team: Team, points: i32) {
        if usize::from(team.0) < MAX_TEAMS {
            self.add_to_cell(TEAM_SCORES + usize::from(team.0), points);
        }
    }

    /// `team` must be less than [`MAX_TEAMS`].
    pub(crate) fn set_team_score(&mut self, team: Team, score: i32) {
        set_cell(self, TEAM_SCORES + usize::from(team.0), score);
    }

    pub(crate) fn set_match_field(&mut self, field: usize, value: i32) {
        if field < MATCH_FIELDS {
            set_cell(self, FIELDS + field, value);
        }
    }

    pub(crate) fn set_presence(&mut self, player: PlayerId, away: bool) {
        set_cell(self, row_start(player) + PlayerCell::Presence as usize, 1 + i32::from(away));
    }

    pub(crate) fn remove_player(&mut self, player: PlayerId) {
        for cell in 0..PLAYER_CELLS {
            set_cell(self, row_start(player) + cell, 0);
        }
    }

    pub(crate) fn set(&mut self, player: PlayerId, cell: PlayerCell, value: i32) {
        if self.standing(player).is_some() {
            set_cell(self, row_start(player) + cell as usize, value);
        }
    }

    pub(crate) fn add(&mut self, player: PlayerId, cell: PlayerCell, amount: i32) {
        if self.standing(player).is_some() {
            self.add_to_cell(row_start(player) + cell as usize, amount);
        }
    }

    pub(crate) fn set_player_field(&mut self, player: PlayerId, field: usize, value: i32) {
        if field < PLAYER_FIELDS && self.standing(player).is_some() {
            set_cell(self, row_start(player) + BUILT_IN_PLAYER_CELLS + field, value);
        }
    }

    pub(crate) fn clear_scores(&mut self) {
        for cell in TEAM_SCORES..FIELDS {
            set_cell(self, cell, 0);
        }
        for player in self.players() {
            for cell in [PlayerCell::Score, PlayerCell::Kills, PlayerCell::Deaths] {
                self.set(player, cell, 0);
            }
        }
    }

    fn add_to_cell(&mut self, index: usize, amount: i32) {
        let sum = self.cells[index].saturating_add(amount);
        set_cell(self, index, sum);
    }
}

/// The index of the first cell of a player's row.
fn row_start(player: PlayerId) -> usize {
    MATCH_CELLS + player.index() * PLAYER_CELLS
}
