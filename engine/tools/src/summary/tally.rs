//! Adds the entries of an event log to the totals, one at a time.

use std::ops::Range;

use tickshot::recording::{Entry, Header, Met, Shot, State};
use tickshot::{PlayerId, TICK, rules};

use super::{FinishedMatch, Player, Round, Summary, Winner};

/// A player's arrival in a slot.
#[derive(Clone, Copy)]
struct Arrival {
    tick: i64,
    /// The player's index in [`Tally::players`].
    index: usize,
}

pub(super) struct Tally {
    header: Header,
    rounds: Vec<Round>,
    matches: Vec<FinishedMatch>,
    players: Vec<Player>,
    /// Everyone who has had each slot, oldest first. A shot is read only once its bullets have landed, and by then
    /// someone else may have the shooter's slot.
    arrivals: Vec<Vec<Arrival>>,
}

impl Tally {
    pub fn new(header: Header) -> Self {
        let arrivals = vec![Vec::new(); header.max_players];
        Self { header, rounds: Vec::new(), matches: Vec::new(), players: Vec::new(), arrivals }
    }

    /// Adds one entry of a file that starts with `first_tick`.
    pub fn add(&mut self, entry: Entry, first_tick: i64) {
        let seconds_at = |tick: i64| seconds_in(first_tick..tick);
        match entry {
            Entry::Joined { tick, player, name, .. } => self.add_arrival(tick, player, name),
            Entry::Left { tick, player, .. } => self.update_player(player, tick, |player| player.left = true),
            Entry::State(state) => self.add_state(&state),
            Entry::Shot(shot) => self.add_shot(&shot),
            Entry::Hurt { tick, victim, attacker: Some(attacker), damage, .. } if attacker != victim => {
                self.update_player(attacker, tick, |player| player.damage += u64::from(damage));
            }
            Entry::Died { tick, victim, killer, .. } => {
                self.update_player(victim, tick, |player| player.deaths += 1);
                if let Some(killer) = killer
                    && killer != victim
                {
                    self.update_player(killer, tick, |player| player.kills += 1);
                }
            }
            Entry::RoundStarted { tick, round, .. } => self.start_round(round, seconds_at(tick)),
            Entry::RoundEnded { tick, round, winner, .. } => {
                if self.rounds.is_empty() {
                    self.start_round(round, 0.0);
                }
                let winner = self.name_winner(winner, tick);
                if let Some(round) = self.rounds.last_mut() {
                    round.end_s = Some(seconds_at(tick));
                    round.winner = winner;
                }
            }
            Entry::MatchOver { tick, winner, .. } => self.matches.push(FinishedMatch {
                match_number: self.matches.len() + 1,
                end_s: seconds_at(tick),
                winner: self.name_winner(winner, tick),
            }),
            _ => {}
        }
    }

    pub fn finish(mut self, ticks: Range<i64>, truncated: bool) -> Summary {
        for player in &mut self.players {
            if player.shots > 0 {
                player.accuracy = Some(player.hits as f64 / player.shots as f64);
            }
        }
        Summary {
            map: self.header.map_name,
            mode: self.header.rules,
            duration_s: seconds_in(ticks),
            truncated,
            rounds: self.rounds,
            matches: self.matches,
            players: self.players,
        }
    }

    /// The entry is repeated when a player loses or regains their connection, and they then keep their figures.
    fn add_arrival(&mut self, tick: i64, slot: PlayerId, name: String) {
        if self.occupant(slot, tick).is_some_and(|index| !self.players[index].left) {
            return;
        }
        self.arrivals[slot.index()].push(Arrival { tick, index: self.players.len() });
        self.players.push(Player { player: slot.0, name, ..Player::default() });
    }

    fn add_state(&mut self, state: &State) {
        // A file can begin in the middle of a round.
        if self.rounds.is_empty() {
            self.start_round(state.round, 0.0);
        }
        for standing in &state.players {
            let team = standing.team.map(|team| team.0);
            self.update_player(standing.player, state.tick, |player| player.team = team);
        }
    }

    /// A shot is one hit however many of its pellets land, and it counts for the limb that took the most damage.
    fn add_shot(&mut self, shot: &Shot) {
        let Some(index) = self.occupant(shot.shooter, shot.tick) else { return };
        if shot.refusal.is_some() {
            return;
        }
        let shooter = &mut self.players[index];
        shooter.shots += 1;
        let mut worst = None;
        for crossing in &shot.crossings {
            if let Met::Body { limb, damage, voided: None, character, .. } = crossing.met {
                shooter.damage += u64::from(damage);
                if worst.is_none_or(|(most_damage, _, _)| damage > most_damage) {
                    worst = Some((damage, character, limb));
                }
            }
        }
        if let Some((_, character, limb)) = worst {
            let name = self.header.limbs_of(character).get(usize::from(limb));
            let name = name.cloned().unwrap_or_else(|| format!("limb {limb}"));
            shooter.hits += 1;
            *shooter.hits_by_limb.entry(name).or_default() += 1;
        }
    }

    fn start_round(&mut self, round: u32, start_s: f64) {
        let match_number = self.matches.len() + 1;
        self.rounds.push(Round { match_number, round, start_s, end_s: None, winner: None });
    }

    fn name_winner(&self, winner: rules::Winner, tick: i64) -> Option<Winner> {
        match winner {
            rules::Winner::Team(team) => Some(Winner::Team { team: team.0 }),
            rules::Winner::Player(slot) => {
                let name = self.occupant(slot, tick).map(|index| self.players[index].name.clone());
                Some(Winner::Player { player: slot.0, name: name.unwrap_or_default() })
            }
            _ => None,
        }
    }

    /// Returns the index of the last player to have arrived in `slot` by `tick`.
    fn occupant(&self, slot: PlayerId, tick: i64) -> Option<usize> {
        let arrivals = self.arrivals.get(slot.index())?;
        let arrived = arrivals.partition_point(|arrival| arrival.tick <= tick);
        Some(arrivals[..arrived].last()?.index)
    }

    fn update_player(&mut self, slot: PlayerId, tick: i64, update: impl FnOnce(&mut Player)) {
        if let Some(index) = self.occupant(slot, tick) {
            update(&mut self.players[index]);
        }
    }
}

fn seconds_in(ticks: Range<i64>) -> f64 {
    (ticks.end - ticks.start) as f64 * TICK.as_secs_f64()
}
