//! Presents a summary as tables for a terminal.

use std::cmp::Reverse;

use super::{Player, Summary, Winner};
use crate::text::printable;

impl Summary {
    /// Returns the rounds and the players as tables, with the most kills first.
    pub fn text(&self) -> String {
        let title = format!("{} on {}, {}", self.mode, self.map, clock(self.duration_s));
        let mut lines = vec![printable(title), String::new()];
        lines.extend(self.round_lines());
        lines.push(String::new());
        lines.push(" kills deaths  shots   hits accuracy  damage team  player".into());
        let mut players: Vec<_> = self.players.iter().collect();
        players.sort_by_key(|player| (Reverse(player.kills), player.deaths));
        lines.extend(players.iter().map(|player| player_line(player)));
        players.retain(|player| player.hits > 0);
        if !players.is_empty() {
            lines.push("\nhits by limb".into());
            lines.extend(players.iter().map(|player| limb_line(player)));
        }
        lines.join("\n")
    }

    fn round_lines(&self) -> Vec<String> {
        let mut lines = vec![" round   start     end  winner".to_owned()];
        for rounds in self.rounds.chunk_by(|a, b| a.match_number == b.match_number) {
            for round in rounds {
                let (end, winner) = match round.end_s {
                    Some(end_s) => (clock(end_s), winner_text(round.winner.as_ref())),
                    None => ("-".into(), "not finished".into()),
                };
                lines.push(format!("{:>6}{:>8}{end:>8}  {winner}", round.round, clock(round.start_s)));
            }
            if let Some(finished) = self.matches.get(rounds[0].match_number - 1) {
                let winner = winner_text(finished.winner.as_ref());
                lines.push(format!("{:>6}{:>16}  {winner}", "match", clock(finished.end_s)));
            }
        }
        lines
    }
}

/// The name comes last, so that a name of any width leaves the columns aligned.
fn player_line(player: &Player) -> String {
    let Player { kills, deaths, shots, hits, damage, .. } = player;
    let accuracy = player.accuracy.map_or("-".into(), |share| format!("{:.1}%", 100.0 * share));
    let team = player.team.map_or("-".into(), |team| team.to_string());
    let name = printable(&player.name);
    let left = if player.left { " (left)" } else { "" };
    format!("{kills:>6}{deaths:>7}{shots:>7}{hits:>7}{accuracy:>9}{damage:>8}{team:>5}  {name}{left}")
}

fn limb_line(player: &Player) -> String {
    let mut limbs: Vec<_> = player.hits_by_limb.iter().collect();
    limbs.sort_by_key(|&(_, hits)| Reverse(hits));
    let limbs: Vec<_> = limbs.iter().map(|(limb, hits)| format!("{limb} {hits}")).collect();
    printable(format_args!("  {}: {}", player.name, limbs.join(", ")))
}

fn winner_text(winner: Option<&Winner>) -> String {
    match winner {
        Some(Winner::Team { team }) => format!("team {team}"),
        Some(Winner::Player { name, .. }) => printable(name),
        None => "a draw".into(),
    }
}

/// Formats a time as minutes and seconds.
fn clock(seconds: f64) -> String {
    let seconds = seconds as u64;
    format!("{}:{:02}", seconds / 60, seconds % 60)
}
