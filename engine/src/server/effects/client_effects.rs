//! Chooses the sounds and the hidden shooters' tracers that one client is sent, within fixed budgets.
//!
//! For a hidden source, every choice is made from the coarse position, including whether the sound is in earshot and
//! whether it is among the nearest. Neither the edge of earshot nor the order of the list therefore says anything more.

use arrayvec::ArrayVec;
use glam::Vec3;
use tickshot_sim::aim::Aim;
use tickshot_sim::map::Blocks;
use tickshot_sim::world::World;

use super::coarse_position::CELL_M;
use super::tracer_start::{MuzzleRegion, distance_to_path, find_tracer_start};
use super::{MAX_SHOTS_PER_TICK, MAX_SOUNDS_PER_TICK, TickEffects};
use crate::protocol::snapshot::effects::{Effects, HiddenTracer, ReplicatedSound, SoundSource};
use crate::server::audience::Recipient;

/// The sustained number of sounds. Each takes 13 to about 45 bits, so this is at most about 30 kbit/s.
const SOUNDS_PER_TICK: u32 = 5;
/// After a quiet spell, this many sounds can be sent at once.
const BURST_SOUNDS: u32 = 64;
/// The sustained number of rays that look for tracers. A tracer that is found costs this many more, so a client is
/// sent at most one a tick.
const RAYS_PER_TICK: u32 = 16;
const BURST_RAYS: u32 = 256;
/// A hidden shooter's bullet that stays further from the eye than this gets no tracer.
const TRACER_RANGE_M: f32 = 100.0;
/// A muzzle may trail the shooter's position by this much, because the client drew it slightly earlier.
const MUZZLE_LAG_M: f32 = 0.5;

/// The effects that wait for one client's next snapshot, and what is left of that client's budgets.
#[derive(Default)]
pub(in crate::server) struct ClientEffects {
    pub pending: Effects,
    sound_credit: u32,
    ray_credit: u32,
}

impl ClientEffects {
    /// Adds those of this tick's effects that the client may be sent.
    pub fn select(&mut self, effects: &TickEffects, recipient: &Recipient, world: &World) {
        self.sound_credit = (self.sound_credit + SOUNDS_PER_TICK).min(BURST_SOUNDS);
        self.ray_credit = (self.ray_credit + RAYS_PER_TICK).min(BURST_RAYS);
        if effects.sounds.is_empty() {
            return;
        }
        // A dead player could otherwise listen and watch from where they fell, on behalf of their team.
        let is_alive = world.players()[recipient.player().index()].health() > 0;
        self.select_sounds(effects, recipient, is_alive, world);
        if is_alive && !effects.shots.is_empty() {
            self.select_tracers(effects, recipient, world);
        }
    }

    /// Adds the sounds in earshot, nearest first.
    fn select_sounds(&mut self, effects: &TickEffects, recipient: &Recipient, is_alive: bool, world: &World) {
        let me = recipient.player();
        let listener = world.players()[me.index()].body().feet(world.map(), world.tick().moment());
        let hidden = recipient.hidden_now();
        let mut heard = ArrayVec::<(f32, usize, bool), MAX_SOUNDS_PER_TICK>::new();
        for (index, sound) in effects.sounds.iter().enumerate() {
            let is_hidden = sound.kind.is_attack() || hidden.contains(sound.source);
            // A dead player may follow any team mate. The sounds of known players add nothing to their poses.
            let distance_m = match (is_hidden, is_alive) {
                (true, _) => listener.distance(sound.coarse_feet),
                (false, true) => listener.distance(sound.feet),
                (false, false) => 0.0,
            };
            let is_needed = sound.source != me && !sound.sent_in_full_to.contains(me);
            if is_needed && (is_alive || !is_hidden) && distance_m <= sound.kind.earshot_m() {
                heard.push((distance_m, index, is_hidden));
            }
        }
        heard.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

        let room = self.pending.sounds.remaining_capacity().min(self.sound_credit as usize);
        for &(_, index, is_hidden) in heard.iter().take(room) {
            let sound = &effects.sounds[index];
            let source = if is_hidden {
                let is_enemy = !world.scoreboard().are_allies(me, sound.source);
                SoundSource::Hidden { feet: sound.coarse_feet, is_enemy }
            } else {
                SoundSource::Known(sound.source)
            };
            self.pending.sounds.push(ReplicatedSound { tick: world.tick(), kind: sound.kind, source });
            self.sound_credit -= 1;
        }
    }

    /// Adds the tracers that come into view, starting with the paths that pass nearest.
    fn select_tracers(&mut self, effects: &TickEffects, recipient: &Recipient, world: &World) {
        let me = recipient.player();
        let map = world.map();
        let content = &world.assets().content;
        let now = world.tick().moment();
        let viewer = &world.players()[me.index()];
        let eye = viewer.body().eye(viewer.movement(content), map, now);
        let mut nearby = ArrayVec::<(f32, usize), MAX_SHOTS_PER_TICK>::new();
        for (index, shot) in effects.shots.iter().enumerate() {
            if !shot.sent_in_full_to.contains(me) {
                let distance_m = distance_to_path(effects.paths.get(index), eye);
                if distance_m <= TRACER_RANGE_M {
                    nearby.push((distance_m, index));
                }
            }
        }
        nearby.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

        // The region fits every character, so that where a tracer starts does not tell which one fired it.
        let eye_reach_m = |character| {
            let movement = content.movement_of(character);
            Vec3::new(movement.lean_m, movement.standing.eye_m, movement.lean_m)
        };
        let half_m =
            CELL_M + (content.character_ids().map(eye_reach_m).fold(Vec3::ZERO, Vec3::max) + MUZZLE_LAG_M);
        for (_, index) in nearby {
            if self.ray_credit <= RAYS_PER_TICK || self.pending.tracers.is_full() {
                break;
            }
            let shot = &effects.shots[index];
            let is_visible = |point: Vec3| {
                self.ray_credit = self.ray_credit.checked_sub(1)?;
                Some(
                    !map.is_blocked(eye, point, now, Blocks::SIGHT)
                        && !world.state().entities().smoke_hides(eye, point),
                )
            };
            let muzzle = MuzzleRegion { center: shot.coarse_feet, half_m };
            if let Some(start) = find_tracer_start(effects.paths.get(index), muzzle, eye, is_visible) {
                self.ray_credit = self.ray_credit.saturating_sub(RAYS_PER_TICK);
                // The tracer keeps the tick of the shot. A delay for its flight so far would give the distance.
                self.pending.tracers.push(HiddenTracer {
                    tick: world.tick(),
                    weapon: shot.fired_shot.weapon,
                    origin: start.origin,
                    aim: Aim::along(start.direction),
                    speed_fraction: start.speed_fraction,
                });
            }
        }
    }
}
