//! The parts of a match that the event log stores only when they change: names, movers and winners.

use std::sync::Arc;

use tickshot_sim::input::PlayerId;
use tickshot_sim::map::MoverHistory;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::scoreboard::{self, Scoreboard, Winner};

use crate::recording::{Entry, State};

/// The player in one slot.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Occupant {
    pub name: Arc<str>,
    is_away: bool,
}

/// What the entries up to some tick have established. Copies share whatever has not changed between them.
#[derive(Clone)]
pub(super) struct MatchState {
    pub slots: Arc<Vec<Option<Occupant>>>,
    pub movers: Arc<Vec<MoverHistory>>,
    round_winner: Option<Winner>,
    match_winner: Option<Winner>,
}

impl MatchState {
    pub fn new(max_players: usize, movers: usize) -> Self {
        Self {
            slots: vec![None; max_players].into(),
            movers: vec![MoverHistory::default(); movers].into(),
            round_winner: None,
            match_winner: None,
        }
    }

    pub fn apply(&mut self, entry: &Entry) {
        match *entry {
            Entry::Joined { player, ref name, away, .. } => {
                let occupant = Occupant { name: name.as_str().into(), is_away: away };
                Arc::make_mut(&mut self.slots)[player.index()] = Some(occupant);
            }
            Entry::Left { player, .. } => Arc::make_mut(&mut self.slots)[player.index()] = None,
            Entry::Mover(ref change) => {
                if let Some(history) = Arc::make_mut(&mut self.movers).get_mut(change.mover.index()) {
                    history.clone_from(&change.history);
                }
            }
            Entry::RoundStarted { .. } => (self.round_winner, self.match_winner) = (None, None),
            Entry::RoundEnded { winner, .. } => self.round_winner = Some(winner),
            Entry::MatchOver { winner, .. } => self.match_winner = Some(winner),
            _ => {}
        }
    }

    /// Returns the players who are in the match and connected.
    pub fn connected(&self) -> PlayerSet {
        let is_connected = |slot: &Option<Occupant>| slot.as_ref().is_some_and(|occupant| !occupant.is_away);
        self.slots
            .iter()
            .zip(0..)
            .filter(|(slot, _)| is_connected(slot))
            .map(|(_, id)| PlayerId(id))
            .collect()
    }

    /// Overwrites `scoreboard` with a stored state. The cells are in the order that `docs/protocol.md` gives.
    pub fn write_scoreboard(&self, state: &State, scoreboard: &mut Scoreboard) {
        let winners = winner_cell(self.round_winner) | winner_cell(self.match_winner) << 16;
        let seconds_left = state.seconds_left.map_or(0, |seconds| seconds.wrapping_add(1));
        let mut cells = vec![state.round as i32, winners, seconds_left as i32];
        cells.extend(state.wind_mps.to_array().map(|mps| mps.to_bits() as i32));
        cells.extend(state.team_scores);
        cells.extend(state.fields);

        let rows_start = cells.len();
        cells.resize(scoreboard::cells(scoreboard).len(), 0);
        let row_len = (cells.len() - rows_start) / self.slots.len();
        let connected = self.connected();
        for player in &state.players {
            let presence = if connected.contains(player.player) { 1 } else { 2 };
            let team = player.team.map_or(0, |team| i32::from(team.0) + 1);
            let built_in = [presence, team, player.score, player.kills, player.deaths];
            let row = &mut cells[rows_start + player.player.index() * row_len..];
            for (cell, value) in row.iter_mut().zip(built_in.into_iter().chain(player.fields)) {
                *cell = value;
            }
        }
        for (index, value) in cells.into_iter().enumerate() {
            scoreboard::set_cell(scoreboard, index, value);
        }
    }
}

fn winner_cell(winner: Option<Winner>) -> i32 {
    match winner {
        None => 0,
        Some(Winner::Player(player)) => 2 | i32::from(player.0) << 8,
        Some(Winner::Team(team)) => 3 | i32::from(team.0) << 8,
        Some(_) => 1,
    }
}
