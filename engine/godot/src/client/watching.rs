//! The client node's methods for spectators, dead players, the killcam and demos.

use std::time::Duration;

use godot::prelude::*;
use tickshot::PlayerId;
use tickshot::client::Client;
use tickshot::recording::Demo;

use super::TickshotClient;
use crate::convert::{self, player_number, vec3, vector};
use crate::values::TickshotKillcam;

#[godot_api(secondary)]
impl TickshotClient {
    /// Returns whether the client's token admits it as a spectator.
    #[func]
    fn is_spectator(&self) -> bool {
        self.source.client().and_then(Client::spectator).is_some()
    }

    /// Returns how far behind the match a spectator is. It is 0 until the server has said so.
    #[func]
    fn get_spectator_delay_s(&self) -> f64 {
        self.source.client().and_then(|client| client.spectator()?.delay).unwrap_or_default().as_secs_f64()
    }

    /// Returns how long a spectator must still wait, while the match is younger than the delay.
    #[func]
    fn get_spectator_wait_s(&self) -> f64 {
        self.source
            .client()
            .and_then(Client::spectator)
            .map_or(0.0, |spectator| spectator.starts_in.as_secs_f64())
    }

    /// Returns the players who can be followed. A spectator or a demo can follow anyone who is alive, and a dead player
    /// can follow their living team mates.
    #[func]
    fn get_followable(&self) -> PackedInt32Array {
        let players: Vec<_> = match self.source.demo() {
            Some(demo) => living_players(demo),
            None => self.source.client().into_iter().flat_map(Client::followable).collect(),
        };
        players.iter().map(|player| i32::from(player.0)).collect()
    }

    /// Follows a player, or nobody with -1. Returns `false` if that player cannot be followed.
    #[func]
    fn follow(&mut self, player_id: i64) -> bool {
        let player = convert::player_id(player_id);
        if player.is_none() && player_id != convert::NONE {
            return false;
        }
        if let Some(demo) = self.source.demo_mut() {
            if player.is_some_and(|player| demo.world_view().name(player).is_none()) {
                return false;
            }
            demo.follow(player);
            self.reported.awaits_player = false;
            return true;
        }
        self.source.client_mut().is_some_and(|client| client.follow(player).is_ok())
    }

    /// Follows the next of [method get_followable].
    #[func]
    pub(super) fn follow_next(&mut self) {
        if let Some(client) = self.source.client_mut() {
            client.follow_next();
        } else if let Some(demo) = self.source.demo() {
            let living = living_players(demo);
            let later =
                living.iter().find(|player| player_number(**player) > player_number(demo.following()));
            if let Some(&player) = later.or(living.first()) {
                self.follow(player_number(player));
            }
        }
    }

    /// Follows the previous one of [method get_followable].
    #[func]
    fn follow_previous(&mut self) {
        if let Some(client) = self.source.client_mut() {
            client.follow_previous();
        } else if let Some(demo) = self.source.demo() {
            let living = living_players(demo);
            let earlier =
                living.iter().rfind(|player| player_number(**player) < player_number(demo.following()));
            if let Some(&player) = earlier.or(living.last()) {
                self.follow(player_number(player));
            }
        }
    }

    /// Returns the position for a third-person camera behind an eye, which stops short of walls.
    #[func]
    fn get_chase_position(&self, eye: Vector3, yaw_rad: f32, pitch_rad: f32, distance_m: f32) -> Vector3 {
        self.view().map_or(eye, |view| vector(view.chase_camera(vec3(eye), yaw_rad, pitch_rad, distance_m)))
    }

    /// Returns the killcam that is playing, or `null`.
    #[func]
    fn get_killcam(&self) -> Option<Gd<TickshotKillcam>> {
        let killcam = self.source.client()?.killcam()?;
        Some(Gd::from_object(TickshotKillcam {
            killer: player_number(killcam.killer),
            victim: player_number(killcam.victim),
            elapsed_s: killcam.elapsed.as_secs_f64(),
            length_s: killcam.length.as_secs_f64(),
        }))
    }

    /// Ends the killcam, if one is playing.
    #[func]
    fn skip_killcam(&mut self) {
        if let Some(client) = self.source.client_mut() {
            client.skip_killcam();
        }
    }

    /// Returns whether a demo is open.
    #[func]
    fn is_demo(&self) -> bool {
        self.source.demo().is_some()
    }

    /// Returns the time since the start of the demo.
    #[func]
    fn get_demo_time_s(&self) -> f64 {
        self.source.demo().map_or(0.0, |demo| demo.time().as_secs_f64())
    }

    /// Returns the length of the demo.
    #[func]
    fn get_demo_length_s(&self) -> f64 {
        self.source.demo().map_or(0.0, |demo| demo.duration().as_secs_f64())
    }

    /// Returns the time at which each of the demo's rounds starts.
    #[func]
    fn get_demo_round_starts_s(&self) -> PackedFloat64Array {
        self.source.demo().into_iter().flat_map(Demo::round_starts).map(|start| start.as_secs_f64()).collect()
    }

    /// Jumps to a time in the demo, forward or back. A time outside the demo stands for its start or its end.
    #[func]
    fn seek_demo(&mut self, time_s: f64) {
        let Some(demo) = self.source.demo_mut() else { return };
        demo.seek(Duration::try_from_secs_f64(time_s.max(0.0)).unwrap_or(demo.duration()));
        self.signals().demo_seeked().emit();
    }
}

fn living_players(demo: &Demo) -> Vec<PlayerId> {
    demo.world_view().others().map(|(player, _)| player).collect()
}
