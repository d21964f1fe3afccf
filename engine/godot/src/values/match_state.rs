//! The objects that describe the match and the connection.

use std::cmp::Reverse;
use std::time::Duration;

use godot::prelude::*;
use tickshot::client::{ClientStats, WorldView};
use tickshot::rules::{MAX_TEAMS, Menu, Scoreboard, Standing, Team};
use tickshot::{PlayerId, TICK};

use crate::convert;
use crate::enums::Presence;

value_class! {
    /// The round, the teams and the scores, from [method TickshotClient.get_scoreboard].
    TickshotScoreboard {
        /// The number of the round, counted from 1 in each match.
        round: i64,
        /// The seconds until the round ends or the next one starts, or -1 if there is no limit.
        seconds_left: i64,
        /// Whether the round has ended, and the next has not started.
        is_round_over: bool,
        /// Whether the match has ended, and the next has not started.
        is_match_over: bool,
        /// The team that won the match if that is over, and otherwise the round. It is -1 if no team did.
        winning_team: i64,
        /// The player who won, in a mode without teams, or -1.
        winning_player: i64,
        /// The score of each of the four teams.
        team_scores: PackedInt32Array,
        /// The match's fields, whose meaning the rules define.
        fields: PackedInt32Array,
        /// A row for each player, with the highest score first.
        standings: Array<Gd<TickshotStanding>>,
    }
}

#[godot_api]
impl TickshotScoreboard {
    /// Returns a player's row, or `null` if they are not in the match.
    #[func]
    fn get_standing(&self, player_id: i64) -> Option<Gd<TickshotStanding>> {
        self.standings.iter_shared().find(|standing| standing.bind().player_id == player_id)
    }

    pub fn new(view: WorldView<'_>, scoreboard: &Scoreboard) -> Gd<Self> {
        let mut rows: Vec<_> =
            scoreboard.players().filter_map(|player| Some((player, scoreboard.standing(player)?))).collect();
        rows.sort_by_key(|(_, row)| (Reverse(row.score), Reverse(row.kills), row.deaths));
        let (winning_team, winning_player) =
            convert::winner_numbers(scoreboard.match_winner().or(scoreboard.winner()));
        Gd::from_object(Self {
            round: scoreboard.round().into(),
            seconds_left: convert::number(scoreboard.seconds_left()),
            is_round_over: scoreboard.winner().is_some(),
            is_match_over: scoreboard.match_winner().is_some(),
            winning_team,
            winning_player,
            team_scores: (0..MAX_TEAMS as u8).map(|team| scoreboard.team_score(Team(team))).collect(),
            fields: scoreboard.fields().into(),
            standings: rows.iter().map(|(player, row)| TickshotStanding::new(view, *player, row)).collect(),
        })
    }
}

value_class! {
    /// One player's row of the [TickshotScoreboard].
    TickshotStanding {
        /// The player's id.
        player_id: i64,
        /// The name that the player chose. Show it only as plain text, never as BBCode.
        name: GString,
        /// The player's team, or -1.
        team: i64,
        /// The points that the rules have awarded.
        score: i64,
        /// How many other players they have killed.
        kills: i64,
        /// How many times they have died.
        deaths: i64,
        /// Whether they have lost their connection, and the server is holding their slot.
        is_away: bool,
        /// Whether they are visible, hidden or dead.
        presence: Presence,
        /// The player's fields, whose meaning the rules define. Those that this client is not sent are 0.
        fields: PackedInt32Array,
    }
}

impl TickshotStanding {
    fn new(view: WorldView<'_>, player: PlayerId, standing: &Standing) -> Gd<Self> {
        Gd::from_object(Self {
            player_id: player.0.into(),
            name: convert::text(view.name(player)),
            team: convert::team_number(standing.team),
            score: standing.score.into(),
            kills: standing.kills.into(),
            deaths: standing.deaths.into(),
            is_away: standing.away,
            presence: view.presence(player).into(),
            fields: standing.fields.into(),
        })
    }
}

value_class! {
    /// A menu that the rules show to the local player, such as the buy menu. Show it only as plain text.
    TickshotMenu {
        /// The id to pass to [method TickshotClient.choose].
        id: i64,
        /// Its title.
        title: GString,
        /// Its items, of which there are up to nine.
        items: PackedStringArray,
    }
}

impl TickshotMenu {
    pub fn new(menu: &Menu) -> Gd<Self> {
        let items = menu.items().map(GString::from).collect();
        Gd::from_object(Self { id: menu.id().into(), title: menu.title().into(), items })
    }
}

value_class! {
    /// A hit on a player that the server has confirmed.
    TickshotHit {
        /// The player who fired, or -1 if they have left.
        shooter: i64,
        /// The player who was hit.
        victim: i64,
        /// The name of the hitbox, such as `head`.
        limb: GString,
        /// The health that the victim lost.
        damage: i64,
        /// Where the bullet entered the victim. It is zero if [member is_hidden] is true.
        point: Vector3,
        /// Whether the other player is hidden from the local one.
        is_hidden: bool,
    }
}

value_class! {
    /// The killcam that is playing, from [method TickshotClient.get_killcam].
    TickshotKillcam {
        /// The player through whose eyes it is seen.
        killer: i64,
        /// The player who died.
        victim: i64,
        /// How much of it has played.
        elapsed_s: f64,
        /// How long it is.
        length_s: f64,
    }
}

value_class! {
    /// The figures for a net graph, from [method TickshotClient.get_net_stats].
    TickshotNetStats {
        /// The smoothed round-trip time.
        rtt_ms: f64,
        /// The share of the client's recent packets that were lost.
        loss_percent: f64,
        /// The target depth of the server's input buffer for this client.
        buffer_ticks: i64,
        /// The number of snapshots that have been decoded.
        snapshots: i64,
        /// The number of times that the prediction was wrong by more than 1 mm, unless the rules caused it.
        corrections: i64,
        /// The mean duration of the server's recent ticks.
        server_tick_ms: f64,
        /// The duration of the longest of those ticks.
        server_tick_longest_ms: f64,
        /// How far behind the newest snapshot other players are drawn.
        interpolation_delay_ms: f64,
    }
}

impl TickshotNetStats {
    pub fn new(stats: &ClientStats, newest_tick: Option<i64>) -> Gd<Self> {
        let ms = |duration: Duration| duration.as_secs_f64() * 1e3;
        let view_ticks = stats.view_time.tick().0 as f64 + f64::from(stats.view_time.fraction());
        Gd::from_object(Self {
            rtt_ms: ms(stats.rtt),
            loss_percent: f64::from(stats.loss) * 100.0,
            buffer_ticks: stats.buffer_ticks.into(),
            snapshots: stats.snapshots as i64,
            corrections: stats.corrections as i64,
            server_tick_ms: ms(stats.server_tick),
            server_tick_longest_ms: ms(stats.server_tick_longest),
            interpolation_delay_ms: newest_tick
                .map_or(0.0, |tick| (tick as f64 - view_ticks).max(0.0) * ms(TICK)),
        })
    }
}
