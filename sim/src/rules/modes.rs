//! The built-in game modes. They use only the API that is available to a game's own rules.

use serde::{Deserialize, Serialize};

use super::{Game, KillcamOffer, Life, Rules, Team, Winner, Wound};
use crate::input::PlayerId;
use crate::time::TICK_HZ;

const TEAMS: [Team; 2] = [Team(0), Team(1)];
/// A player who joins an elimination round later than this waits for the next round.
const LATE_ENTRY_TICKS: i64 = 5 * TICK_HZ;

/// Free-for-all deathmatch. A kill scores one point, and a suicide or a death with no killer loses one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deathmatch {
    score_limit: u32,
}

impl Deathmatch {
    /// The first player to reach `score_limit` wins the round. With a limit of 0, only time ends a round.
    pub fn new(score_limit: u32) -> Self {
        Self { score_limit }
    }
}

impl Rules for Deathmatch {
    const NAME: &'static str = "deathmatch";

    fn died(&mut self, game: &mut Game<'_>, victim: PlayerId, killer: Option<PlayerId>) {
        let Some(scorer) = score_death(game, victim, killer) else { return };
        if game
            .scoreboard()
            .standing(scorer)
            .is_some_and(|standing| reached_limit(standing.score, self.score_limit))
        {
            game.end_round(Winner::Player(scorer));
        }
    }
}

/// Deathmatch between two teams. Killing an enemy scores one point for the player and one for their team.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TeamDeathmatch {
    score_limit: u32,
    friendly_fire: bool,
}

impl TeamDeathmatch {
    /// The first team to reach `score_limit` wins the round. With a limit of 0, only time ends a round.
    pub fn new(score_limit: u32, friendly_fire: bool) -> Self {
        Self { score_limit, friendly_fire }
    }
}

impl Rules for TeamDeathmatch {
    const NAME: &'static str = "team-deathmatch";

    fn round_started(&mut self, game: &mut Game<'_>) {
        game.clear_scores();
        balance_teams(game);
    }

    fn joined(&mut self, game: &mut Game<'_>, player: PlayerId) {
        game.set_team(player, Some(smaller_team(game)));
    }

    fn damage(&mut self, game: &mut Game<'_>, wound: &Wound) -> Option<f32> {
        is_damage_allowed(game, wound, self.friendly_fire).then_some(wound.damage)
    }

    fn died(&mut self, game: &mut Game<'_>, victim: PlayerId, killer: Option<PlayerId>) {
        let Some(scorer) = score_death(game, victim, killer) else { return };
        let Some(team) = game.scoreboard().team(scorer) else { return };
        game.add_team_score(team, 1);
        if reached_limit(game.scoreboard().team_score(team), self.score_limit) {
            game.end_round(Winner::Team(team));
        }
    }
}

/// Two teams, with one life in each round. The last team standing wins the round and scores one point. If
/// time runs out, the team with more living players wins. Dead players respawn until both teams have a living
/// player.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Elimination {
    score_limit: u32,
    friendly_fire: bool,
    /// The first tick of this round in which both teams had a living player.
    contested_since: Option<i64>,
}

impl Elimination {
    /// The scores are cleared after a team has won `score_limit` rounds. With a limit of 0, they never are.
    pub fn new(score_limit: u32, friendly_fire: bool) -> Self {
        Self { score_limit, friendly_fire, contested_since: None }
    }

    /// Gives a point to the team with more living players, and returns it as the winner.
    fn score_round(game: &mut Game<'_>) -> Winner {
        let [first, second] = TEAMS.map(|team| count_members(game, team, game.living_players()));
        if first == second {
            return Winner::Nobody;
        }
        let team = TEAMS[usize::from(second > first)];
        game.add_team_score(team, 1);
        Winner::Team(team)
    }
}

impl Rules for Elimination {
    const NAME: &'static str = "elimination";

    fn round_started(&mut self, game: &mut Game<'_>) {
        if TEAMS.iter().any(|&team| reached_limit(game.scoreboard().team_score(team), self.score_limit)) {
            game.clear_scores();
        }
        balance_teams(game);
        self.contested_since = None;
    }

    fn joined(&mut self, game: &mut Game<'_>, player: PlayerId) {
        game.set_team(player, Some(smaller_team(game)));
    }

    fn spawn(&mut self, game: &mut Game<'_>, player: PlayerId) -> Option<Life> {
        let may_spawn = match self.contested_since {
            None => game.may_respawn(player),
            Some(since) => !game.player(player)?.has_lived && game.tick() - since <= LATE_ENTRY_TICKS,
        };
        if may_spawn { Some(game.usual_life(player)) } else { None }
    }

    fn damage(&mut self, game: &mut Game<'_>, wound: &Wound) -> Option<f32> {
        is_damage_allowed(game, wound, self.friendly_fire).then_some(wound.damage)
    }

    fn died(&mut self, game: &mut Game<'_>, victim: PlayerId, killer: Option<PlayerId>) {
        score_death(game, victim, killer);
    }

    /// The dead wait for the next round, so there is time for the whole killcam.
    fn killcam_s(&self, offer: &KillcamOffer<'_>) -> f32 {
        offer.max_s
    }

    fn tick(&mut self, game: &mut Game<'_>) {
        let both_teams_alive = TEAMS.iter().all(|&team| count_members(game, team, game.living_players()) > 0);
        if both_teams_alive {
            self.contested_since.get_or_insert(game.tick());
        } else if self.contested_since.is_some() && !game.is_round_over() {
            let winner = Self::score_round(game);
            game.end_round(winner);
        }
    }

    fn time_up(&mut self, game: &mut Game<'_>) -> Winner {
        if self.contested_since.is_some() { Self::score_round(game) } else { Winner::Nobody }
    }
}

fn reached_limit(score: i32, limit: u32) -> bool {
    limit > 0 && i64::from(score) >= i64::from(limit)
}

/// Updates a player's score for a death. Returns the killer if they gained a point, which they do by killing
/// an enemy.
fn score_death(game: &mut Game<'_>, victim: PlayerId, killer: Option<PlayerId>) -> Option<PlayerId> {
    let responsible = killer.unwrap_or(victim);
    let is_penalty = responsible == victim || game.scoreboard().are_allies(responsible, victim);
    if is_penalty {
        game.add_score(responsible, -1);
        return None;
    }
    game.add_score(responsible, 1);
    Some(responsible)
}

/// Whether a hit counts. Without friendly fire, a player can still hurt themselves, but not an ally.
fn is_damage_allowed(game: &Game<'_>, wound: &Wound, friendly_fire: bool) -> bool {
    let is_ally =
        |shooter: PlayerId| shooter != wound.victim && game.scoreboard().are_allies(shooter, wound.victim);
    friendly_fire || !wound.shooter.is_some_and(is_ally)
}

fn count_members(game: &Game<'_>, team: Team, among: impl Iterator<Item = PlayerId>) -> usize {
    among.filter(|&player| game.scoreboard().team(player) == Some(team)).count()
}

fn smaller_team(game: &Game<'_>) -> Team {
    let [first, second] = TEAMS.map(|team| count_members(game, team, game.players()));
    TEAMS[usize::from(second < first)]
}

/// Moves players to the smaller team, highest id first, until the teams differ by at most one player.
fn balance_teams(game: &mut Game<'_>) {
    let smaller = smaller_team(game);
    let larger = Team(1 - smaller.0);
    for _ in
        0..(count_members(game, larger, game.players()) - count_members(game, smaller, game.players())) / 2
    {
        let last = game.players().filter(|&player| game.scoreboard().team(player) == Some(larger)).last();
        if let Some(player) = last {
            game.set_team(player, Some(smaller));
        }
    }
}
