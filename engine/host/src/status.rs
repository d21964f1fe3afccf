//! The route `GET /status`, for a server browser or a matchmaker. It needs no authentication, so it gives only counts,
//! and nothing that identifies a player.

use serde::Serialize;
use tickshot::control::{Control, Overview, Presence};

use crate::http::{HttpRoutes, Response};

#[derive(Serialize)]
struct PublicStatus<'a> {
    map: &'a str,
    mode: &'a str,
    players: usize,
    reserved_slots: usize,
    max_players: u16,
    spectators: usize,
    max_spectators: u16,
    round: u32,
    seconds_left: Option<u32>,
    is_stopping: bool,
}

impl<'a> PublicStatus<'a> {
    fn new(overview: &'a Overview) -> Self {
        let reserved_slots =
            overview.players.iter().filter(|player| player.presence == Presence::Away).count();
        Self {
            map: &overview.map,
            mode: &overview.rules,
            players: overview.players.len() - reserved_slots,
            reserved_slots,
            max_players: overview.max_players,
            spectators: overview.spectators.len(),
            max_spectators: overview.max_spectators,
            round: overview.round,
            seconds_left: overview.seconds_left,
            is_stopping: overview.is_stopping,
        }
    }
}

pub fn add_route(routes: &mut HttpRoutes, control: Control) {
    routes.get("/status", move |_| Response::json(&PublicStatus::new(&control.overview())));
}
