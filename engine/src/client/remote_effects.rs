//! Turns other players' sounds into events, and hidden shooters' tracers into bullets, as the view reaches their ticks.

use glam::Vec3;
use tickshot_sim::bullets::Shot;
use tickshot_sim::history::interpolate_figure;
use tickshot_sim::input::PlayerId;
use tickshot_sim::map::MapView;
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::pose::Figure;
use tickshot_sim::scoreboard::Scoreboard;
use tickshot_sim::time::{Moment, View};
use tickshot_sim::weapon::FiredShot;

use super::events::{Event, EventQueue};
use super::snapshot_buffer::Snapshot;
use super::tracers::{HIDDEN_SHOOTER, Tracers};
use crate::protocol::snapshot::effects::{Effects, HiddenTracer, ReplicatedSound, SoundSource};
use crate::sound::SoundKind;

/// The maximum number of sounds, and of tracers, that wait for the view.
const MAX_PENDING: usize = 2_048;
/// A listener may have moved this far since the server found a sound to be in earshot.
const EARSHOT_SLACK_M: f32 = 5.0;

/// Who is listening, and the frame that is being drawn.
pub(super) struct Listener<'a> {
    /// The player whose enemies are marked as such.
    pub player: Option<PlayerId>,
    /// With no position, every shot is in earshot.
    pub feet: Option<Vec3>,
    /// The time at which other players are drawn.
    pub view_time: Moment,
    /// The time at which movers are drawn.
    pub mover_time: Moment,
    pub map: MapView<'a>,
    pub scoreboard: &'a Scoreboard,
    pub assets: &'a MatchAssets,
}

impl Listener<'_> {
    /// Reports the sound of a shot that the client was sent in full, if it is in earshot.
    pub fn hear_shot(&self, shot: &FiredShot, events: &mut EventQueue) {
        let kind = SoundKind::of_attack(shot.weapon, &self.assets.content);
        if self.feet.is_none_or(|feet| feet.distance(shot.origin) <= kind.earshot_m()) {
            events.push_cosmetic(self.sound_from(shot.shooter, kind, shot.origin));
        }
    }

    fn sound_from(&self, source: PlayerId, kind: SoundKind, position: Vec3) -> Event {
        let is_enemy =
            self.player.is_some_and(|player| player != source && !self.scoreboard.are_allies(player, source));
        Event::Sound { kind, position, source: Some(source), is_enemy }
    }
}

/// The effects that the view has not reached yet.
#[derive(Default)]
pub(super) struct RemoteEffects {
    /// Each sound of a known player has that player's pose from the same snapshot.
    sounds: Vec<(ReplicatedSound, Option<Figure>)>,
    tracers: Vec<HiddenTracer>,
    /// The seed for the pellets of the last tracer. The server sends none.
    seed: u16,
}

impl RemoteEffects {
    /// Takes the effects that came with `snapshot`.
    pub fn receive(&mut self, effects: &Effects, snapshot: &Snapshot) {
        for sound in &effects.sounds {
            self.push_sound(*sound, snapshot);
        }
        for tracer in effects.tracers.iter().take(MAX_PENDING - self.tracers.len()) {
            self.tracers.push(*tracer);
        }
    }

    /// Queues a sound. A known player's sound comes from their pose in `snapshot`.
    pub fn push_sound(&mut self, sound: ReplicatedSound, snapshot: &Snapshot) {
        let pose = match sound.source {
            SoundSource::Known(player) => snapshot.poses.get(player.index()).copied().flatten(),
            SoundSource::Hidden { .. } => None,
        };
        if self.sounds.len() < MAX_PENDING {
            self.sounds.push((sound, pose.map(|pose| pose.figure())));
        }
    }

    /// Reports the sounds that are due.
    pub fn play_sounds(&mut self, listener: &Listener<'_>, events: &mut EventQueue) {
        let assets = listener.assets;
        let due = listener.view_time.tick() + 1;
        for (ReplicatedSound { kind, source, .. }, figure) in
            self.sounds.extract_if(.., |(sound, _)| sound.tick <= due)
        {
            match (source, figure) {
                (SoundSource::Known(player), Some(figure)) => {
                    let feet =
                        interpolate_figure(&figure, None, 0.0, listener.map, listener.mover_time).position;
                    // Someone who may follow other players is sent their sounds from any distance.
                    if listener
                        .feet
                        .is_none_or(|own| own.distance(feet) <= kind.earshot_m() + EARSHOT_SLACK_M)
                    {
                        events.push_cosmetic(listener.sound_from(player, kind, feet));
                    }
                }
                (SoundSource::Known(_), None) => {}
                (SoundSource::Hidden { feet, is_enemy }, _) => {
                    let height_m =
                        if kind.is_attack() { assets.content.movement.standing.eye_m } else { 0.0 };
                    let position = feet + Vec3::Y * height_m;
                    events.push_cosmetic(Event::Sound { kind, position, source: None, is_enemy });
                }
            }
        }
    }

    /// Starts the bullets of the tracers that are due. With no `bullets`, those tracers are discarded.
    pub fn fire_tracers(&mut self, listener: &Listener<'_>, mut bullets: Option<&mut Tracers>) {
        let due = listener.view_time.tick() + 1;
        for HiddenTracer { weapon, origin, aim, speed_fraction, .. } in
            self.tracers.extract_if(.., |tracer| tracer.tick <= due)
        {
            let Some(bullets) = &mut bullets else { continue };
            self.seed = self.seed.wrapping_add(1);
            let fired_shot = FiredShot { shooter: HIDDEN_SHOOTER, weapon, origin, aim, seed: self.seed };
            let shots = fired_shot.shots(
                0,
                View::at(listener.view_time.tick().moment()),
                listener.mover_time,
                listener.assets,
            );
            let slowed =
                |shot: Shot| Shot { velocity_mps: shot.velocity_mps * speed_fraction, ignore: None, ..shot };
            bullets.fire(HIDDEN_SHOOTER, shots.map(slowed));
        }
    }
}
