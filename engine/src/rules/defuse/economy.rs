//! What players earn, in money and in score.

use serde::{Deserialize, Serialize};

use super::{ATTACKERS, Belongings, Phase, teams};
use crate::PlayerId;
use crate::rules::{Game, Team};

const MAX_MONEY: i32 = 16_000;
const KILL_MONEY: i32 = 300;
/// The reward for planting or defusing the bomb.
const OBJECTIVE_MONEY: i32 = 300;
const OBJECTIVE_SCORE: i32 = 2;
const WIN_MONEY: i32 = 3_250;
/// The pay for a lost round, by the number of rounds that the team lost in a row before it.
const LOSS_MONEY: [i32; 5] = [1_400, 1_900, 2_400, 2_900, 3_400];
/// The attackers get this much more if they lose after planting the bomb.
const PLANTED_LOSS_MONEY: i32 = 800;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Economy {
    /// The team that lost the last round, and its place in `LOSS_MONEY`.
    losing_streak: Option<(Team, usize)>,
}

impl Economy {
    pub fn pay_for_round(&mut self, game: &mut Game<'_>, winner: Team) {
        let loser = teams::opponents(winner);
        let streak = match self.losing_streak {
            Some((team, streak)) if team == loser => (streak + 1).min(LOSS_MONEY.len() - 1),
            _ => 0,
        };
        self.losing_streak = Some((loser, streak));
        let mut loss_money = LOSS_MONEY[streak];
        if loser == ATTACKERS && Phase::of(game.scoreboard()) == Phase::Planted {
            loss_money += PLANTED_LOSS_MONEY;
        }
        for player in game.players() {
            let has_won = game.scoreboard().team(player) == Some(winner);
            pay(game, player, if has_won { WIN_MONEY } else { loss_money });
        }
    }
}

/// Rewards the killing of an enemy, and fines any other.
pub(super) fn reward_kill(game: &mut Game<'_>, killer: PlayerId, victim: PlayerId) {
    let sign = if killer == victim || game.scoreboard().are_allies(killer, victim) { -1 } else { 1 };
    game.add_score(killer, sign);
    pay(game, killer, sign * KILL_MONEY);
}

pub(super) fn reward_objective(game: &mut Game<'_>, player: PlayerId) {
    game.add_score(player, OBJECTIVE_SCORE);
    pay(game, player, OBJECTIVE_MONEY);
}

fn pay(game: &mut Game<'_>, player: PlayerId, amount: i32) {
    Belongings::update(game, player, |own| own.money = own.money.saturating_add(amount).clamp(0, MAX_MONEY));
}
