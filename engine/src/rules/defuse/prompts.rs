//! The line of text that tells each player what is happening, and what the use key would do.

use std::fmt;

use super::{ATTACKERS, Belongings, Defuse, Outcome, Phase, dropped_weapons, site_at, site_label};
use crate::PlayerId;
use crate::rules::Game;

/// Players are told of a plant for this long.
const ANNOUNCEMENT_S: f32 = 5.0;

enum Prompt<'a> {
    None,
    Text(&'static str),
    Result { outcome: Outcome, is_half_time: bool },
    Working { verb: &'static str, left_s: f32 },
    Planted { site: &'a str },
    Swap { weapon: &'a str },
}

impl fmt::Display for Prompt<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::None => Ok(()),
            Self::Text(text) => out.write_str(text),
            Self::Result { outcome, is_half_time } => {
                out.write_str(match outcome {
                    Outcome::Exploded => "The bomb exploded.",
                    Outcome::DefendersEliminated => "The defenders were eliminated.",
                    Outcome::Defused => "The bomb was defused.",
                    Outcome::AttackersEliminated => "The attackers were eliminated.",
                    Outcome::TimeUp => "The bomb was not planted in time.",
                })?;
                out.write_str(if is_half_time { " The teams now swap sides." } else { "" })
            }
            Self::Working { verb, left_s } => write!(out, "{verb} the bomb: {} s", left_s.ceil() as u32),
            Self::Planted { site } => write!(out, "The bomb has been planted at {site:.32}."),
            Self::Swap { weapon } => write!(out, "Press the use key to take the {weapon:.32}."),
        }
    }
}

pub(super) fn show(game: &mut Game<'_>, player: PlayerId, mode: &Defuse) {
    let prompt = choose(game, player, mode);
    game.show_prompt(player, prompt).expect("every prompt is within the limit");
}

fn choose<'a>(game: &Game<'a>, player: PlayerId, mode: &Defuse) -> Prompt<'a> {
    let scoreboard = game.scoreboard();
    let phase = Phase::of(scoreboard);
    let is_attacker = scoreboard.team(player) == Some(ATTACKERS);
    if game.is_round_over() {
        let is_half_time = mode.is_half_time;
        return Outcome::of(scoreboard)
            .map_or(Prompt::None, |outcome| Prompt::Result { outcome, is_half_time });
    }
    match phase {
        Phase::Waiting => return Prompt::Text("The round starts when both teams have a player."),
        Phase::Freeze if Belongings::of(scoreboard, player).has_bomb => {
            return Prompt::Text("You carry the bomb. Plant it on a site.");
        }
        Phase::Freeze if is_attacker => return Prompt::Text("You attack. Get the bomb to a site."),
        Phase::Freeze => return Prompt::Text("You defend. Keep the bomb off the sites."),
        Phase::Live | Phase::Planted => {}
    }
    let is_planted = phase == Phase::Planted;
    if mode.bomb.worker() == Some(player)
        && let Some(left_s) = mode.bomb.work_left_s(game, &mode.settings)
    {
        return Prompt::Working { verb: if is_planted { "Defusing" } else { "Planting" }, left_s };
    }
    if mode.bomb.can_work(game, player) {
        return Prompt::Text(match (is_planted, mode.bomb.worker()) {
            (true, Some(_)) => "A team mate is defusing the bomb.",
            (true, None) => "Hold the use key to defuse the bomb.",
            (false, _) => "Hold the use key to plant the bomb.",
        });
    }
    let is_news = |left_s: u32| left_s as f32 > mode.settings.fuse_s - ANNOUNCEMENT_S;
    if is_planted && scoreboard.seconds_left().is_some_and(is_news) {
        let site = mode.bomb.entity(game).and_then(|bomb| site_at(game.markers(), bomb.position));
        return Prompt::Planted { site: site.map_or("a site", site_label) };
    }
    let Some(state) = game.player(player).filter(|state| state.alive) else { return Prompt::None };
    let inventory = game.inventory(player);
    let different = dropped_weapons::in_reach(game, &state)
        .find(|&(_, slot, found)| inventory[usize::from(slot)].is_some_and(|own| own.weapon != found.weapon));
    different.map_or(Prompt::None, |(.., found)| Prompt::Swap {
        weapon: &game.content().weapon(found.weapon).name,
    })
}
