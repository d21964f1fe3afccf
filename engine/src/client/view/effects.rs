//! The shots and sounds of a view. Each waits until the view reaches its time, and then becomes events and bullets.

use glam::Vec3;
use tickshot_sim::input::{PlayerId, ShotNumber};
use tickshot_sim::pose::Figure;
use tickshot_sim::time::{Moment, Tick, View};
use tickshot_sim::weapon::FiredShot;

use super::{ViewState, drawn_map};
use crate::client::events::{Event, EventQueue};
use crate::client::remote_effects::Listener;
use crate::client::{Flying, Presence, Tracer};
use crate::protocol::snapshot::effects::{ReplicatedSound, SoundSource};
use crate::protocol::snapshot::shots::ReplicatedShot;
use crate::sound::SoundKind;

const MAX_REPLICATED_SHOTS: usize = 2_048;

/// A shot together with what its shooter saw, which is enough to repeat the flight that the server computed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TimedShot {
    pub fired_shot: FiredShot,
    pub number: ShotNumber,
    /// How the shooter drew the other players. The bullets start at `view.at`.
    pub view: View,
    /// The time for which the shooter's movers were placed.
    pub mover_time: Moment,
}

impl ViewState {
    /// Queues a shot for when the view reaches the time at which its bullets start.
    pub fn push_shot(&mut self, shot: TimedShot) {
        self.timed_shots.push(shot);
    }

    /// Queues a sound that `source` made in `tick`. It comes from where the snapshot of that tick has them.
    pub fn push_sound(&mut self, tick: Tick, kind: SoundKind, source: PlayerId) {
        if let Some(snapshot) = self.snapshots.get(tick) {
            self.remote_effects
                .push_sound(ReplicatedSound { tick, kind, source: SoundSource::Known(source) }, snapshot);
        }
    }

    /// Reports a shot that the local player has just fired, and starts its bullets.
    pub fn fire_predicted_shot(&mut self, shot: TimedShot, events: &mut EventQueue) {
        let TimedShot { fired_shot, number, view, mover_time } = shot;
        events.push_cosmetic(fired_event(&fired_shot, Some(number)));
        // A chasing mode does not draw a blend of two snapshots, so its bullets are tested against what it drew.
        let view = if self.chased.is_some() { View::at(view.at) } else { view.within_gap_limit() };
        if let Some(tracers) = &mut self.tracers {
            tracers
                .fire(fired_shot.shooter, fired_shot.shots(number.0.into(), view, mover_time, &self.assets));
        }
    }

    pub fn tracers(&self) -> impl Iterator<Item = Tracer> + '_ {
        self.tracers.iter().flat_map(|tracers| tracers.in_flight())
    }

    /// Queues the new shots of the snapshot that was decoded last, which is the newest so far and has `tick`.
    pub(super) fn queue_decoded_shots(&mut self, tick: Tick) {
        for shot in &self.snapshots.shots {
            if shot.tick > self.shots_received_through
                && Some(shot.fired_shot.shooter) != self.params.local_player
                && self.replicated_shots.len() < MAX_REPLICATED_SHOTS
            {
                self.replicated_shots.push(*shot);
            }
        }
        self.shots_received_through = tick;
    }

    /// Reports the sounds and shots that the view has reached, and starts their bullets.
    pub(super) fn play_effects(&mut self, events: &mut EventQueue) {
        let assets = &*self.assets;
        let now = self.view.at;
        let listener = Listener {
            player: self.params.local_player.or(self.followed),
            feet: self.listener_feet(),
            view_time: now,
            mover_time: self.mover_time(),
            map: drawn_map(assets, &self.movers, self.view, self.door_predictor),
            scoreboard: &self.scoreboard,
            assets,
        };
        self.remote_effects.play_sounds(&listener, events);
        let flies_all = self.params.flying == Flying::All;
        self.remote_effects.fire_tracers(&listener, if flies_all { self.tracers.as_mut() } else { None });

        // A snapshot does not say what a shooter saw, so its bullets start in the present.
        let replicated = self.replicated_shots.extract_if(.., |shot| shot.tick <= now.tick() + 1).map(
            |ReplicatedShot { fired_shot, .. }| TimedShot {
                fired_shot,
                number: ShotNumber(0),
                view: View::at(now),
                mover_time: listener.mover_time,
            },
        );
        let timed = self.timed_shots.extract_if(.., |shot| shot.view.at <= now);
        for TimedShot { fired_shot, number, view, mover_time } in replicated.chain(timed) {
            let is_reported = Some(fired_shot.shooter) == self.reported_shooter;
            events.push_cosmetic(fired_event(&fired_shot, is_reported.then_some(number)));
            listener.hear_shot(&fired_shot, events);
            if (flies_all || is_reported)
                && let Some(tracers) = &mut self.tracers
            {
                let bullets = fired_shot.shots(number.0.into(), view.within_gap_limit(), mover_time, assets);
                tracers.fire(fired_shot.shooter, bullets);
            }
        }
    }

    /// Where sounds are heard from: at the followed player, or else at the local player, who may be dead.
    fn listener_feet(&self) -> Option<Vec3> {
        if let Some(figure) = self.followed.and_then(|player| self.drawn_figure(player)) {
            return Some(figure.position);
        }
        self.params.local_player?;
        let newest = self.snapshots.get(self.snapshots.newest)?;
        Some(newest.local_player.body.feet(self.drawn_map(), self.mover_time()))
    }

    pub(super) fn step_bullets(&mut self, events: &mut EventQueue) {
        // The tracers are moved out for the step, so that `fill_targets` can borrow the rest of `self`.
        let Some(mut tracers) = self.tracers.take() else { return };
        let fill_targets = |tick: Tick, figures: &mut [Option<Figure>]| {
            let view = self.snapshots.view_at(tick.moment());
            for (figure, player) in figures.iter_mut().zip(0..) {
                *figure = self.target_figure(PlayerId(player), view);
            }
        };
        let is_hidden = |player: PlayerId, tick: Tick| {
            self.presence_during(player, self.snapshots.view_at(tick.moment())) == Presence::Hidden
        };
        tracers.advance(
            self.view.at.tick(),
            &self.assets,
            self.drawn_map(),
            self.scoreboard.wind_mps(),
            &self.snapshots,
            fill_targets,
            is_hidden,
            events,
        );
        self.tracers = Some(tracers);
    }
}

fn fired_event(fired_shot: &FiredShot, shot: Option<ShotNumber>) -> Event {
    Event::Fired {
        shooter: fired_shot.shooter,
        shot,
        weapon: fired_shot.weapon,
        origin: fired_shot.origin,
        direction: fired_shot.aim.direction(),
    }
}
