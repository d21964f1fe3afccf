//! Keeps the two teams even, and swaps their sides.

use super::{ATTACKERS, DEFENDERS};
use crate::PlayerId;
use crate::rules::{Game, Team};

/// How many of `among` are on `team`.
pub(super) fn members(game: &Game<'_>, team: Team, among: impl Iterator<Item = PlayerId>) -> usize {
    among.filter(|&player| game.scoreboard().team(player) == Some(team)).count()
}

fn connected_members(game: &Game<'_>, team: Team) -> usize {
    let is_connected = |&player: &PlayerId| game.scoreboard().standing(player).is_some_and(|row| !row.away);
    members(game, team, game.players().filter(is_connected))
}

pub(super) fn opponents(team: Team) -> Team {
    if team == ATTACKERS { DEFENDERS } else { ATTACKERS }
}

/// Whether each team has a connected player.
pub(super) fn are_both_present(game: &Game<'_>) -> bool {
    connected_members(game, ATTACKERS) > 0 && connected_members(game, DEFENDERS) > 0
}

/// Whether neither team has a connected player.
pub(super) fn are_both_absent(game: &Game<'_>) -> bool {
    connected_members(game, ATTACKERS) + connected_members(game, DEFENDERS) == 0
}

/// The team with fewer players. Between teams of the same size, it is the one with fewer connected.
pub(super) fn smaller(game: &Game<'_>) -> Team {
    let size = |team| (members(game, team, game.players()), connected_members(game, team));
    if size(DEFENDERS) < size(ATTACKERS) { DEFENDERS } else { ATTACKERS }
}

pub(super) fn are_unbalanced(game: &Game<'_>) -> bool {
    members(game, ATTACKERS, game.players()).abs_diff(members(game, DEFENDERS, game.players())) > 1
}

/// Moves players to the smaller team, highest id first, until the teams differ by at most one player.
pub(super) fn balance(game: &mut Game<'_>) {
    while are_unbalanced(game) {
        let team = smaller(game);
        let is_on_larger_team = |&player: &PlayerId| game.scoreboard().team(player) == Some(opponents(team));
        let Some(player) = game.players().filter(is_on_larger_team).last() else { return };
        game.set_team(player, Some(team));
    }
}

/// Moves every player to the other team, along with their team's score.
pub(super) fn swap_sides(game: &mut Game<'_>) {
    for player in game.players() {
        game.set_team(player, game.scoreboard().team(player).map(opponents));
    }
    for (team, score) in [ATTACKERS, DEFENDERS].map(|team| (team, game.scoreboard().team_score(team))) {
        game.set_team_score(opponents(team), score).expect("both teams exist");
    }
}
