//! Sounds, and the tracers of hidden shooters. They are what a client learns of the players whom it cannot see.
//!
//! [`TickEffects`] does the work that all clients share, once in each tick. Each client's job then chooses from it,
//! with [`ClientEffects`]. None of this is simulation state.

mod bullet_paths;
mod client_effects;
mod coarse_position;
mod movement_sounds;
mod tracer_start;

pub(super) use client_effects::ClientEffects;
pub(super) use movement_sounds::MovementSounds;

use glam::Vec3;
use tickshot_profiling::zone;
use tickshot_sim::input::PlayerId;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::seed::SoundKey;
use tickshot_sim::weapon::FiredShot;
use tickshot_sim::world::World;

use self::bullet_paths::BulletPaths;
use self::coarse_position::coarse_position;
use crate::sound::SoundKind;

/// The maximum number of hidden shots in one tick that are heard and followed. A full server at 900 RPM averages 30.
const MAX_SHOTS_PER_TICK: usize = 128;
/// Each player makes at most one movement sound in a tick.
const MAX_SOUNDS_PER_TICK: usize = MAX_SHOTS_PER_TICK + crate::settings::MAX_PLAYERS;

/// A sound that was made in this tick.
struct Sound {
    kind: SoundKind,
    source: PlayerId,
    /// The position of the source's feet.
    feet: Vec3,
    /// The only position that may be used for a client from which the source is hidden.
    coarse_feet: Vec3,
    /// For a shot, the clients that do not need its sound because they are sent the shot itself.
    sent_in_full_to: PlayerSet,
}

/// A shot that was fired in this tick, and that some client is not sent in full.
struct HiddenShot {
    fired_shot: FiredShot,
    coarse_feet: Vec3,
    sent_in_full_to: PlayerSet,
}

/// The sounds and the hidden shots of the newest tick.
pub(super) struct TickEffects {
    key: SoundKey,
    movement: Vec<MovementSounds>,
    sounds: Vec<Sound>,
    shots: Vec<HiddenShot>,
    /// One path for each of `shots`.
    paths: BulletPaths,
}

impl TickEffects {
    pub fn new(max_players: usize, key: SoundKey) -> Self {
        Self {
            key,
            movement: vec![MovementSounds::default(); max_players],
            sounds: Vec::with_capacity(MAX_SOUNDS_PER_TICK),
            shots: Vec::with_capacity(MAX_SHOTS_PER_TICK),
            paths: BulletPaths::new(MAX_SHOTS_PER_TICK),
        }
    }

    /// Replaces the effects with those of the tick that `world` has just run. `shots` are that tick's shots, each with
    /// the clients that are sent it in full.
    pub fn collect(&mut self, world: &World, shots: impl Iterator<Item = (FiredShot, PlayerSet)>) {
        let _zone = zone!("collect effects");
        let assets = world.assets();
        self.sounds.clear();
        self.shots.clear();

        let mut listeners = PlayerSet::EMPTY;
        for (index, player) in world.players().iter().enumerate() {
            let source = PlayerId(index as u8);
            let Some(pose) = player.pose() else { continue };
            listeners.insert(source);
            if let Some(kind) =
                self.movement[index].update(&pose, player.body(), player.movement(&assets.content))
            {
                self.sounds.push(self.sound(kind, source, PlayerSet::EMPTY, world));
            }
        }

        let mut attacks = 0;
        for (fired_shot, mut sent_in_full_to) in shots {
            sent_in_full_to.insert(fired_shot.shooter);
            if !(listeners - sent_in_full_to).is_empty() && attacks < MAX_SHOTS_PER_TICK {
                attacks += 1;
                let kind = SoundKind::of_attack(fired_shot.weapon, &assets.content);
                let sound = self.sound(kind, fired_shot.shooter, sent_in_full_to, world);
                if kind != SoundKind::Swing {
                    self.shots.push(HiddenShot {
                        fired_shot,
                        coarse_feet: sound.coarse_feet,
                        sent_in_full_to,
                    });
                }
                self.sounds.push(sound);
            }
        }
        self.paths.follow(self.shots.iter().map(|shot| shot.fired_shot), world);
    }

    fn sound(&self, kind: SoundKind, source: PlayerId, sent_in_full_to: PlayerSet, world: &World) -> Sound {
        let feet = world.players()[source.index()].body().feet(world.map(), world.tick().moment());
        let coarse_feet = coarse_position(self.key, source, self.movement[source.index()].life(), feet);
        Sound { kind, source, feet, coarse_feet, sent_in_full_to }
    }
}
