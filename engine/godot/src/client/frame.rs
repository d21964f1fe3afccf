//! One frame of the client node: it sends the controls, and turns what has happened into signals.
//!
//! A handler may call the client, and even leave or join again. So nothing is borrowed from the source while a signal
//! is emitted, and each step reads the source afresh.

use std::collections::HashMap;
use std::time::Duration;

use godot::classes::Engine;
use godot::prelude::*;
use tickshot::client::{ChatScope, Event, Intent, SoundKind, WorldView};
use tickshot::rules::Menu;
use tickshot::simulated::Conditions;
use tickshot::{Aim, CharacterId, PlayerId};

use super::TickshotClient;
use crate::convert::{self, player_number, vector, weapon_name};
use crate::enums::{Sound, Status};
use crate::source::{Frame, Source};
use crate::values::{TickshotHit, TickshotMenu};

const MAX_ADDED_RTT_MS: i64 = 10_000;

/// What the signals have told the game so far.
#[derive(Default)]
pub struct Reported {
    /// The game has left or started something since the last frame.
    pub has_new_source: bool,
    status: Option<Status>,
    matches_started: u32,
    is_in_match: bool,
    /// A demo is to follow the first player who appears.
    pub awaits_player: bool,
    followed: Option<PlayerId>,
    prompt: String,
    menu: Option<Menu>,
    /// The character that each player was last seen as. It names the limb of a hit on a dead or hidden player.
    characters: HashMap<PlayerId, CharacterId>,
}

impl Reported {
    pub fn current_match(&self) -> Option<u32> {
        (self.is_in_match && !self.has_new_source).then_some(self.matches_started)
    }
}

impl TickshotClient {
    pub(super) fn run_frame(&mut self, elapsed_s: f64) {
        let frame = self.frame(elapsed_s);
        let failure = match std::mem::take(&mut self.source).update(&frame) {
            Ok(source) => {
                self.source = source;
                None
            }
            Err(reason) => Some(reason),
        };

        let is_playing = self.source.status() == Status::Playing;
        let has_new_source = std::mem::take(&mut self.reported.has_new_source);
        let has_ended = self.reported.is_in_match && (has_new_source || !is_playing);
        let has_started = is_playing && (has_ended || !self.reported.is_in_match);
        self.reported.is_in_match = is_playing;
        if has_started {
            self.reported.matches_started += 1;
            self.reported.characters.clear();
            self.reported.awaits_player = matches!(self.source, Source::Demo(..));
        }
        self.observe_players();

        self.signals().updated().emit();
        if has_ended {
            self.signals().match_ended().emit();
        }
        self.emit_status();
        if has_started && !self.reported.has_new_source {
            self.signals().match_started().emit();
        }
        while let Some(event) = self.source.poll_event() {
            self.emit_event(event);
        }
        self.emit_changes();
        if let Some(reason) = failure {
            if !self.base().has_connections("disconnected") {
                godot_error!("tickshot: {reason}");
            }
            self.signals().disconnected().emit(&reason);
        }
    }

    fn frame(&self, elapsed_s: f64) -> Frame {
        let mut intent = Intent::default();
        intent.forward = -self.input_move.y;
        intent.right = self.input_move.x;
        intent.aim = self.aim();
        intent.stance = self.input_stance.into();
        intent.lean = self.input_lean.signum() as i8;
        intent.weapon = u8::try_from(self.input_slot).unwrap_or(u8::MAX);
        intent.buttons = self.input_buttons as u8;
        intent.sprint = self.input_sprint;
        intent.jump = self.input_jump;
        intent.fire = self.input_fire;
        intent.reload = self.input_reload;
        intent.sights = self.input_sights;
        intent.drop = self.input_drop;
        intent.use_key = self.input_use;

        let added_rtt = Duration::from_millis(self.added_rtt_ms.clamp(0, MAX_ADDED_RTT_MS) as u64);
        let mut link = Conditions::delayed(added_rtt / 2);
        if self.added_loss_percent > 0.0 {
            link.loss = self.added_loss_percent.min(100.0) / 100.0;
        }
        // A demo takes its time from Godot, so that Movie Maker mode can render it. It has a speed of its own.
        let elapsed = Duration::try_from_secs_f64(elapsed_s / Engine::singleton().get_time_scale());
        let elapsed = elapsed.unwrap_or_default();
        Frame { elapsed, intent, prediction: self.prediction, link, maps: self.maps.clone() }
    }

    pub(super) fn aim(&self) -> Aim {
        Aim::from_radians(self.input_yaw_rad, self.input_pitch_rad)
    }

    fn observe_players(&mut self) {
        let Some(view) = self.source.world_view() else { return };
        self.reported.characters.extend(view.others().map(|(player, figure)| (player, figure.character)));
        self.reported.characters.extend(view.local_player().zip(view.me().map(|me| me.character)));
        if self.reported.awaits_player {
            self.follow_next();
        }
    }

    fn emit_status(&mut self) {
        let status = self.source.status();
        if self.reported.status.replace(status).unwrap_or(Status::Idle) != status {
            self.signals().status_changed().emit(status);
        }
    }

    fn emit_changes(&mut self) {
        let followed = self.view().and_then(WorldView::followed).map(|followed| followed.player);
        if followed != self.reported.followed {
            self.reported.followed = followed;
            self.signals().followed_changed().emit(player_number(followed));
        }
        let prompt = self.source.client().and_then(|client| client.prompt()).unwrap_or_default();
        if prompt != self.reported.prompt {
            let text = GString::from(prompt);
            self.reported.prompt = prompt.into();
            self.signals().prompt_changed().emit(&text);
        }
        let menu = self.source.client().and_then(|client| client.menu());
        if menu != self.reported.menu.as_ref() {
            self.reported.menu = menu.cloned();
            let menu = menu.map(TickshotMenu::new);
            self.signals().menu_changed().emit(menu.as_ref());
        }
    }

    fn emit_event(&mut self, event: Event) {
        let Some(view) = self.source.world_view() else { return };
        match event {
            Event::Spawned => {
                if let Some(yaw_rad) = spawn_yaw_rad(view) {
                    self.input_yaw_rad = yaw_rad;
                    self.input_pitch_rad = 0.0;
                }
                self.signals().spawned().emit();
            }
            Event::Joined { player, name, .. } => {
                self.signals().player_joined().emit(player_number(player), &name)
            }
            Event::Left(player) => self.signals().player_left().emit(player_number(player)),
            Event::Died { victim, killer, .. } => {
                self.signals().player_died().emit(player_number(victim), player_number(killer));
            }
            Event::Fired { shooter, weapon, origin, direction, .. } => {
                let weapon = weapon_name(view, weapon);
                self.signals().fired().emit(
                    player_number(shooter),
                    &weapon,
                    vector(origin),
                    vector(direction),
                );
            }
            Event::Impact { shooter, point, normal, material, .. } => {
                let material = convert::material_name(view, material);
                let shooter = convert::shooter_number(view, shooter.0.into());
                self.signals().impact().emit(vector(point), vector(normal), &material, shooter);
            }
            Event::Sound { kind, position, source, is_enemy, .. } => {
                let (sound, weapon) = match kind {
                    SoundKind::Shot(weapon) => (Sound::Shot, weapon_name(view, weapon)),
                    SoundKind::Footstep => (Sound::Footstep, GString::new()),
                    SoundKind::Landing => (Sound::Landing, GString::new()),
                    SoundKind::Swing => (Sound::Swing, GString::new()),
                    _ => return,
                };
                self.signals().sound_heard().emit(
                    sound,
                    vector(position),
                    player_number(source),
                    &weapon,
                    is_enemy,
                );
            }
            Event::HitSeen { victim, limb, point, .. } => {
                let limb = self.limb_name(view, victim, limb);
                self.signals().hit_predicted().emit(player_number(victim), &limb, vector(point));
            }
            Event::Hit(hit) => {
                let hit = Gd::from_object(TickshotHit {
                    shooter: player_number(hit.shooter),
                    victim: player_number(hit.victim),
                    limb: self.limb_name(view, hit.victim, hit.limb),
                    damage: hit.damage.into(),
                    point: vector(hit.point),
                    is_hidden: hit.is_hidden,
                });
                self.signals().hit_confirmed().emit(&hit);
            }
            Event::Hurt { attacker, victim, damage, .. } => {
                self.signals().hurt().emit(player_number(victim), player_number(attacker), i64::from(damage));
            }
            Event::ShotRefused(_, refusal) => self.signals().shot_refused().emit(refusal.name()),
            Event::EntityHitSeen { entity, point, .. } => {
                self.signals().entity_hit_predicted().emit(i64::from(entity.0), vector(point));
            }
            Event::EntityHit { entity, damage, .. } => {
                self.signals().entity_hit_confirmed().emit(i64::from(entity.0), i64::from(damage));
            }
            Event::RoundStarted { round, .. } => self.signals().round_started().emit(i64::from(round)),
            Event::RoundEnded { round, winner, .. } => {
                let (team, player) = convert::winner_numbers(Some(winner));
                self.signals().round_ended().emit(i64::from(round), team, player);
            }
            Event::MatchOver { winner, .. } => {
                let (team, player) = convert::winner_numbers(Some(winner));
                self.signals().match_over().emit(team, player);
            }
            Event::Chat { player, scope, text, .. } => {
                self.signals().chat_received().emit(player_number(player), &text, scope == ChatScope::Team);
            }
            Event::Said(text) => self.signals().announced().emit(&text),
            Event::Note(bytes) => self.signals().note_received().emit(&PackedByteArray::from(bytes)),
            Event::KillcamStarted { killer, .. } => {
                self.signals().killcam_started().emit(player_number(killer))
            }
            Event::KillcamEnded => self.signals().killcam_ended().emit(),
            _ => {}
        }
    }

    fn limb_name(&self, view: WorldView<'_>, player: PlayerId, limb: u8) -> GString {
        let character = self.reported.characters.get(&player).copied().unwrap_or_default();
        let limb = view.content().and_then(|content| content.rig_of(character).limbs.get(usize::from(limb)));
        convert::text(limb.map(|limb| &*limb.name))
    }
}

/// Returns the direction of the spawn point that is nearest to the local player.
fn spawn_yaw_rad(view: WorldView<'_>) -> Option<f32> {
    let feet = view.me()?.feet;
    let spawns = view.map().spawns.iter();
    Some(spawns.min_by(|a, b| a.position.distance(feet).total_cmp(&b.position.distance(feet)))?.yaw_rad)
}
