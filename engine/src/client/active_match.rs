//! The client's per-frame update: it generates inputs, reconciles the prediction, interpolates the other players
//! and steps the local bullets.
//!
//! Two clocks drive it. The input clock runs ahead of the server, and times the local player and the movers. The
//! interpolation clock runs behind the snapshots, and times the other players and the bullets.

use std::time::Duration;

use tickshot_sim::history::interpolate_figure;
use tickshot_sim::input::{PlayerId, ShotNumber};
use tickshot_sim::map::MapView;
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::pose::Figure;
use tickshot_sim::scoreboard::Scoreboard;
use tickshot_sim::time::{SUBTICKS, TICK_S, Tick, View};
use tickshot_sim::weapon::FiredShot;

use super::events::{Event, EventQueue};
use super::input_clock::InputClock;
use super::intent::Intent;
use super::interpolation_clock::InterpolationClock;
use super::local_player::{LocalPlayer, PredictedShot};
use super::remote_effects::{Listener, RemoteEffects};
use super::render_state::Presence;
use super::settings::{ClientSettings, Flying};
use super::smoothing::Smoothing;
use super::snapshot_buffer::{Snapshot, SnapshotBuffer};
use super::tracers::Tracers;
use crate::clock::subticks_in;
use crate::protocol::message::Welcome;
use crate::protocol::snapshot::shots::ReplicatedShot;
use crate::settings::Drive;

/// How far the input clock starts beyond the expected lead. Starting too far ahead briefly adds a little latency,
/// whereas starting too far behind causes a correction.
const INITIAL_MARGIN_SUBTICKS: i64 = 3 * SUBTICKS;
/// The client stops generating inputs when they are this far beyond the expected lead, which means that the server
/// has stalled or its snapshots are not arriving.
const MAX_EXTRA_LEAD_SUBTICKS: i64 = 48 * SUBTICKS;
/// The same limit under lockstep. No input may be lost there, so the unacknowledged inputs must fit in one frame.
const LOCKSTEP_EXTRA_LEAD_SUBTICKS: i64 = 24 * SUBTICKS;
/// The limit on the whole lead, at any round-trip time.
const MAX_LEAD_SUBTICKS: i64 = 240 * SUBTICKS;
const MAX_PENDING_SHOTS: usize = 2_048;

/// The read-only inputs of one frame's update.
pub(super) struct UpdateContext<'a> {
    /// The caller's clock, in subticks.
    pub local_time: i64,
    pub rtt: Duration,
    pub settings: &'a ClientSettings,
    pub assets: &'a MatchAssets,
    pub snapshots: &'a SnapshotBuffer,
    pub scoreboard: &'a Scoreboard,
}

/// The client's simulation of a match, which starts with the first snapshot.
pub(super) struct ActiveMatch {
    smoothing: Smoothing,
    flying: Flying,
    extra_lead_subticks: i64,
    pub local_player: LocalPlayer,
    pub input_clock: InputClock,
    interpolation_clock: InterpolationClock,
    /// The time and the pair of snapshots at which other players are drawn. Under a chasing mode of [`Smoothing`],
    /// it is the closest approximation of what is drawn.
    pub view: View,
    /// Each player as drawn by a chasing mode.
    chased: Vec<Option<Figure>>,
    pub tracers: Option<Tracers>,
    pub remote_effects: RemoteEffects,
    /// The newest snapshot that has been applied to the local player.
    applied_tick: Tick,
    /// The newest snapshot for which the server had received every input that it needed from this client.
    confirmed_tick: Tick,
    /// Other players' shots that the view has not reached yet.
    pending_shots: Vec<ReplicatedShot>,
    /// Shots up to this tick have already been received, so their repeats in later snapshots are ignored.
    shots_received_through: Tick,
    /// Scratch space for the shots that the local player fires in one frame.
    predicted_shots: Vec<PredictedShot>,
    /// The caller's clock at the previous update.
    local_time: i64,
}

impl ActiveMatch {
    pub fn new(welcome: Welcome, first_snapshot: &Snapshot, context: &UpdateContext<'_>) -> Self {
        let settings = context.settings;
        let tick = context.snapshots.newest;
        let max_players = usize::from(welcome.max_players);
        let lead = expected_lead(first_snapshot, context) + INITIAL_MARGIN_SUBTICKS;
        let start = (first_snapshot.timing.ran_through + lead).tick().moment();
        let tracers = match settings.flying {
            Flying::None => None,
            Flying::All | Flying::Own => Some(Tracers::new(welcome.player, max_players, tick)),
        };
        Self {
            smoothing: settings.smoothing,
            flying: settings.flying,
            extra_lead_subticks: match welcome.drive {
                Drive::Lockstep => LOCKSTEP_EXTRA_LEAD_SUBTICKS,
                _ => MAX_EXTRA_LEAD_SUBTICKS,
            },
            local_player: LocalPlayer::new(welcome, settings.prediction, start, context.assets),
            input_clock: InputClock::new(start, context.local_time),
            interpolation_clock: InterpolationClock::new(tick, context.local_time),
            view: View::at(tick.moment()),
            chased: vec![None; max_players],
            tracers,
            remote_effects: RemoteEffects::default(),
            applied_tick: tick - 1,
            confirmed_tick: tick - 1,
            pending_shots: Vec::new(),
            shots_received_through: tick - 1,
            predicted_shots: Vec::new(),
            local_time: context.local_time,
        }
    }

    /// Handles the parts of a snapshot that cannot wait for the next frame. It must be the newest snapshot so far.
    pub fn handle_snapshot(&mut self, snapshot: &Snapshot, tick: Tick, shots: &[ReplicatedShot]) {
        self.input_clock.adjust(&snapshot.timing);
        self.local_player.unacked_inputs.acknowledge(snapshot.timing.received_through);
        if snapshot.timing.received_through >= snapshot.timing.ran_through {
            self.confirmed_tick = tick;
        }
        // A player who is hidden only between two frames must not be chased from where they were last drawn.
        for player in (snapshot.roster.alive - snapshot.roster.known).iter() {
            self.chased[player.index()] = None;
        }
        for shot in shots {
            if shot.tick > self.shots_received_through
                && shot.fired_shot.shooter != self.local_player.id()
                && self.pending_shots.len() < MAX_PENDING_SHOTS
            {
                self.pending_shots.push(*shot);
            }
        }
        self.shots_received_through = tick;
    }

    /// Runs one frame.
    pub fn update(&mut self, intent: &Intent, context: &UpdateContext<'_>, events: &mut EventQueue) {
        let Some(newest) = context.snapshots.get(context.snapshots.newest) else { return };
        let elapsed = context.local_time - self.local_time;
        self.local_time = context.local_time;
        // Inputs come first, so that a shot uses the camera and the view that were last drawn.
        self.generate_inputs(intent, newest, elapsed, context);
        self.spawn_predicted_shots(context.assets, events);
        self.local_player.prediction.receive_movers(&context.snapshots.movers);
        // Under rollback, the prediction is not checked against a state that rests on a guessed input. Frames
        // can keep falling at times when the newest snapshot is such a state, so it must not be the only one.
        self.apply_snapshot(self.confirmed_tick, context, events);
        self.apply_snapshot(context.snapshots.newest, context, events);
        self.local_player.apply_movers(context.assets);
        self.local_player.prediction.decay_error(elapsed as f32 * TICK_S / SUBTICKS as f32);
        self.advance_view(newest, elapsed, context);
        self.play_remote_effects(newest, context, events);
        self.step_bullets(context, events);
    }

    /// Advances the input clock, and lets the local player move and fire up to the new time.
    fn generate_inputs(
        &mut self,
        intent: &Intent,
        newest: &Snapshot,
        elapsed: i64,
        context: &UpdateContext<'_>,
    ) {
        let max_lead = (expected_lead(newest, context) + self.extra_lead_subticks).min(MAX_LEAD_SUBTICKS);
        let clock =
            self.input_clock.advance(context.local_time, elapsed).min(newest.timing.ran_through + max_lead);
        let previous_end = self.local_player.input_end;
        self.local_player.advance(clock, intent, self.view, context.assets, &mut self.predicted_shots);
        // Depending on where frames fall between ticks, a frame's oldest input has waited for up to the whole
        // frame. With no buffer to absorb that, the clock is adjusted as if it had always waited that long.
        let mut recorded_clock = clock;
        if newest.timing.buffer_ticks == 0 {
            let waited = clock - previous_end;
            recorded_clock += (elapsed - waited).clamp(0, SUBTICKS);
        }
        let end = self.local_player.input_end;
        self.input_clock.record_inputs(previous_end, end, recorded_clock, context.local_time);
    }

    /// Reports the shots that the local player fired in this frame, and starts their bullets.
    fn spawn_predicted_shots(&mut self, assets: &MatchAssets, events: &mut EventQueue) {
        for PredictedShot { number, fired_shot, view, camera_time } in self.predicted_shots.drain(..) {
            events.push_cosmetic(fired_event(&fired_shot, Some(number)));
            // A chasing mode does not draw a blend of two snapshots, so its bullets are tested against what it drew.
            let view = if self.smoothing.chase_subticks().is_some() {
                View::at(view.at)
            } else {
                view.within_gap_limit()
            };
            if let Some(tracers) = &mut self.tracers {
                tracers
                    .fire(fired_shot.shooter, fired_shot.shots(number.0.into(), view, camera_time, assets));
            }
        }
    }

    /// Gives the local player the snapshot of `tick`, unless it has already had that one or a later one.
    fn apply_snapshot(&mut self, tick: Tick, context: &UpdateContext<'_>, events: &mut EventQueue) {
        if tick <= self.applied_tick {
            return;
        }
        let Some(snapshot) = context.snapshots.get(tick) else { return };
        self.applied_tick = tick;
        let has_spawned =
            self.local_player.apply_snapshot(snapshot, context.settings.prediction, context.assets);
        if has_spawned {
            events.push(Event::Spawned);
            // Older snapshots hold only what the player could see before, so they are not drawn from the new place.
            self.view = context.snapshots.view_at(tick.moment().max(self.view.at));
        }
    }

    /// Advances the time at which other players are drawn.
    fn advance_view(&mut self, newest: &Snapshot, elapsed: i64, context: &UpdateContext<'_>) {
        let tick = context.snapshots.newest;
        if self.smoothing != context.settings.smoothing {
            self.smoothing = context.settings.smoothing;
            // The new mode's state was not updated while another mode was in use.
            self.chased.fill(None);
            self.interpolation_clock = InterpolationClock::new(tick, context.local_time);
        }
        let at = match (self.smoothing, self.smoothing.chase_subticks()) {
            (Smoothing::Interpolate, _) => {
                self.interpolation_clock.advance(tick, context.local_time, elapsed)
            }
            (_, None) => tick.moment(),
            (_, Some(delay_subticks)) => {
                let mover_time = self.local_player.render_time;
                let map = self.local_player.drawn_map(self.view, context.assets);
                self.smoothing.chase(
                    &mut self.chased,
                    &newest.poses,
                    elapsed,
                    context.assets,
                    map,
                    mover_time,
                );
                tick.moment() - delay_subticks
            }
        };
        self.view = context.snapshots.view_at(at.max(self.view.at));
    }

    /// Reports the other players' sounds and shots that the view has reached, and starts their bullets.
    fn play_remote_effects(
        &mut self,
        newest: &Snapshot,
        context: &UpdateContext<'_>,
        events: &mut EventQueue,
    ) {
        let assets = context.assets;
        let mover_time = self.local_player.render_time;
        let map = self.local_player.drawn_map(self.view, assets);
        let listener = Listener {
            player: self.local_player.id(),
            feet: newest.local_player.body.feet(map, mover_time),
            view_time: self.view.at,
            mover_time,
            map,
            scoreboard: context.scoreboard,
            assets,
        };
        self.remote_effects.play_sounds(&listener, events);
        let bullets = if self.flying == Flying::All { self.tracers.as_mut() } else { None };
        self.remote_effects.fire_tracers(&listener, bullets);

        let now = self.view.at.tick();
        for ReplicatedShot { fired_shot, .. } in
            self.pending_shots.extract_if(.., |shot| shot.tick <= now + 1)
        {
            events.push_cosmetic(fired_event(&fired_shot, None));
            listener.hear_shot(&fired_shot, events);
            if self.flying == Flying::All
                && let Some(tracers) = &mut self.tracers
            {
                let bullets =
                    fired_shot.shots(0, View::at(self.view.at), self.local_player.render_time, assets);
                tracers.fire(fired_shot.shooter, bullets);
            }
        }
    }

    fn step_bullets(&mut self, context: &UpdateContext<'_>, events: &mut EventQueue) {
        // The tracers are moved out for the step, so that `fill_targets` can borrow the rest of `self`.
        let Some(mut tracers) = self.tracers.take() else { return };
        let fill_targets = |tick: Tick, figures: &mut [Option<Figure>]| {
            let view = context.snapshots.view_at(tick.moment());
            for (figure, player) in figures.iter_mut().zip(0..) {
                *figure = self.target_figure(PlayerId(player), view, context.snapshots, context.assets);
            }
        };
        let is_hidden = |player: PlayerId, tick: Tick| {
            let view = context.snapshots.view_at(tick.moment());
            self.presence_during(player, view, context.snapshots) == Presence::Hidden
        };
        tracers.advance(
            self.view.at.tick(),
            context.assets,
            self.drawn_map(context.assets),
            context.scoreboard.wind_mps(),
            context.snapshots,
            fill_targets,
            is_hidden,
            events,
        );
        self.tracers = Some(tracers);
    }

    /// Returns `player` at `view`, as a target for local bullets. A player who rides the same mover in both
    /// snapshots stays relative to that mover.
    fn target_figure(
        &self,
        player: PlayerId,
        view: View,
        snapshots: &SnapshotBuffer,
        assets: &MatchAssets,
    ) -> Option<Figure> {
        if self.smoothing.chase_subticks().is_some() {
            return *self.chased.get(player.index())?;
        }
        let (from, to) = snapshots.figures(player, view)?;
        let Some(to) = to else { return Some(from) };
        if !from.is_continuous_with(&to) || view.to <= view.from {
            return Some(from);
        }
        let weight = view.weight(view.at);
        if to.riding == from.riding {
            Some(from.blend(&to, weight))
        } else {
            Some(interpolate_figure(
                &from,
                Some(&to),
                weight,
                self.drawn_map(assets),
                self.local_player.render_time,
            ))
        }
    }

    /// Returns the map as it is drawn in this frame.
    pub fn drawn_map<'a>(&'a self, assets: &'a MatchAssets) -> MapView<'a> {
        self.local_player.drawn_map(self.view, assets)
    }

    /// Returns the state of `player`, as drawn in this frame.
    pub fn presence(&self, player: PlayerId, snapshots: &SnapshotBuffer) -> Presence {
        if player != self.local_player.id() {
            self.presence_during(player, self.view, snapshots)
        } else if self.local_player.life.is_some() {
            Presence::Visible
        } else {
            Presence::Dead
        }
    }

    /// Returns the state of another player during `view`. A chasing mode follows the newest snapshot instead.
    fn presence_during(&self, player: PlayerId, view: View, snapshots: &SnapshotBuffer) -> Presence {
        if self.smoothing.chase_subticks().is_none() {
            return snapshots.presence(player, view);
        }
        if self.chased.get(player.index()).is_some_and(Option::is_some) {
            return Presence::Visible;
        }
        match snapshots.presence(player, View::at(self.applied_tick.moment())) {
            // A snapshot that arrived after this frame has hidden the player.
            Presence::Visible => Presence::Hidden,
            presence => presence,
        }
    }

    /// Returns `player` in world space, as drawn in this frame.
    pub fn render_figure(
        &self,
        player: PlayerId,
        snapshots: &SnapshotBuffer,
        assets: &MatchAssets,
    ) -> Option<Figure> {
        let (from, to) = match self.smoothing.chase_subticks() {
            Some(_) => ((*self.chased.get(player.index())?)?, None),
            None => snapshots.figures(player, self.view)?,
        };
        let weight = self.view.weight(self.view.at);
        Some(interpolate_figure(
            &from,
            to.as_ref(),
            weight,
            self.drawn_map(assets),
            self.local_player.render_time,
        ))
    }
}

/// Returns how far the input clock should be ahead of the player's state in `snapshot`, in subticks: the round-trip
/// time plus the depth of the server's input buffer.
fn expected_lead(snapshot: &Snapshot, context: &UpdateContext<'_>) -> i64 {
    subticks_in(context.rtt) + i64::from(snapshot.timing.buffer_ticks) * SUBTICKS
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
