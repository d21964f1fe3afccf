//! Runs the local player in each frame: it advances the input clock, generates inputs, and reconciles the prediction
//! with the view's snapshots. It gives the view the predicted shots and doors.

use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::time::{SUBTICKS, TICK_S, Tick, View};

use super::active_match::UpdateContext;
use super::events::{Event, EventQueue};
use super::input_clock::InputClock;
use super::intent::Intent;
use super::local_player::LocalPlayer;
use super::snapshot_buffer::Snapshot;
use super::view::{TimedShot, ViewState};
use crate::clock::subticks_in;
use crate::protocol::message::Welcome;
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

/// The local player and the clock that times their inputs.
pub(super) struct PlayerController {
    pub local_player: LocalPlayer,
    pub input_clock: InputClock,
    extra_lead_subticks: i64,
    /// The newest snapshot that has been applied to the local player.
    applied_tick: Tick,
    /// The newest snapshot for which the server had received every input that it needed from this client.
    confirmed_tick: Tick,
    /// Scratch space for the shots that the local player fires in one frame.
    predicted_shots: Vec<TimedShot>,
}

impl PlayerController {
    /// Starts from the view's newest snapshot. Returns `None` if it has none.
    pub fn new(welcome: Welcome, view: &ViewState, context: &UpdateContext<'_>) -> Option<Self> {
        let tick = view.snapshots.newest;
        let first_snapshot = view.snapshots.get(tick)?;
        let lead = expected_lead(first_snapshot, context) + INITIAL_MARGIN_SUBTICKS;
        let start = (first_snapshot.timing.ran_through + lead).tick().moment();
        Some(Self {
            local_player: LocalPlayer::new(welcome, context.settings.prediction, start, &view.assets),
            input_clock: InputClock::new(start, context.local_time),
            extra_lead_subticks: match welcome.drive {
                Drive::Lockstep => LOCKSTEP_EXTRA_LEAD_SUBTICKS,
                _ => MAX_EXTRA_LEAD_SUBTICKS,
            },
            applied_tick: tick - 1,
            confirmed_tick: tick - 1,
            predicted_shots: Vec::new(),
        })
    }

    /// Handles the parts of a snapshot that cannot wait for the next frame. It must be the newest snapshot so far.
    pub fn handle_snapshot(&mut self, snapshot: &Snapshot, tick: Tick) {
        self.input_clock.adjust(&snapshot.timing);
        self.local_player.unacked_inputs.acknowledge(snapshot.timing.received_through);
        if snapshot.timing.received_through >= snapshot.timing.ran_through {
            self.confirmed_tick = tick;
        }
    }

    /// Runs one frame of `elapsed` subticks, before the view advances.
    pub fn update(
        &mut self,
        intent: &Intent,
        elapsed: i64,
        view: &mut ViewState,
        context: &UpdateContext<'_>,
        events: &mut EventQueue,
    ) {
        let Some(newest) = view.snapshots.get(view.snapshots.newest) else { return };
        // Inputs come first, so that a shot uses the camera and the view that were last drawn.
        self.generate_inputs(intent, newest, elapsed, view.view(), &view.assets, context);
        for shot in self.predicted_shots.drain(..) {
            view.fire_predicted_shot(shot, events);
        }
        self.local_player.prediction.receive_movers(&view.snapshots.movers);
        // Under rollback, the prediction is not checked against a state that rests on a guessed input. Frames
        // can keep falling at times when the newest snapshot is such a state, so it must not be the only one.
        self.apply_snapshot(self.confirmed_tick, view, context, events);
        self.apply_snapshot(view.snapshots.newest, view, context, events);
        self.local_player.apply_movers(&view.assets);
        self.local_player.prediction.decay_error(elapsed as f32 * TICK_S / SUBTICKS as f32);
        view.set_movers(&self.local_player.prediction.map.histories);
        view.place_movers_at(Some(self.local_player.render_time));
    }

    /// Advances the input clock, and lets the local player move and fire up to the new time.
    fn generate_inputs(
        &mut self,
        intent: &Intent,
        newest: &Snapshot,
        elapsed: i64,
        view: View,
        assets: &MatchAssets,
        context: &UpdateContext<'_>,
    ) {
        let max_lead = (expected_lead(newest, context) + self.extra_lead_subticks).min(MAX_LEAD_SUBTICKS);
        let clock =
            self.input_clock.advance(context.local_time, elapsed).min(newest.timing.ran_through + max_lead);
        let previous_end = self.local_player.input_end;
        self.local_player.advance(clock, intent, view, assets, &mut self.predicted_shots);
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

    /// Gives the local player the snapshot of `tick`, unless it has already had that one or a later one.
    fn apply_snapshot(
        &mut self,
        tick: Tick,
        view: &mut ViewState,
        context: &UpdateContext<'_>,
        events: &mut EventQueue,
    ) {
        if tick <= self.applied_tick {
            return;
        }
        let Some(snapshot) = view.snapshots.get(tick) else { return };
        self.applied_tick = tick;
        let has_spawned =
            self.local_player.apply_snapshot(snapshot, context.settings.prediction, &view.assets);
        if has_spawned {
            events.push(Event::Spawned);
            // Older snapshots hold only what the player could see before, so they are not drawn from the new place.
            view.skip_to(tick.moment());
        }
    }
}

/// Returns how far the input clock should be ahead of the player's state in `snapshot`, in subticks: the round-trip
/// time plus the depth of the server's input buffer.
fn expected_lead(snapshot: &Snapshot, context: &UpdateContext<'_>) -> i64 {
    subticks_in(context.rtt) + i64::from(snapshot.timing.buffer_ticks) * SUBTICKS
}
