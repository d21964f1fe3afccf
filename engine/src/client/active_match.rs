//! A live client's per-frame update. It runs the local player, if the client has one, and then sets the view's time
//! from the snapshots that have arrived.
//!
//! Two clocks drive it. The input clock runs ahead of the server, and times the local player and the movers. The
//! interpolation clock runs behind the snapshots, and times the other players and the bullets.

use std::time::Duration;

use tickshot_sim::time::Moment;

use super::events::EventQueue;
use super::intent::Intent;
use super::interpolation_clock::InterpolationClock;
use super::player_controller::PlayerController;
use super::settings::ClientSettings;
use super::smoothing::Smoothing;
use super::view::ViewState;
use crate::protocol::message::Welcome;

/// The read-only inputs of one frame's update.
pub(super) struct UpdateContext<'a> {
    /// The caller's clock, in subticks.
    pub local_time: i64,
    pub rtt: Duration,
    pub settings: &'a ClientSettings,
}

/// The clocks and the local player of a live match. They start with the first snapshot.
pub(super) struct ActiveMatch {
    /// This is `None` for a client that only watches.
    pub controller: Option<PlayerController>,
    smoothing: Smoothing,
    interpolation_clock: InterpolationClock,
    /// The caller's clock at the previous update.
    local_time: i64,
}

impl ActiveMatch {
    /// Starts `view` at its newest snapshot. Returns `None` if it has none yet. A spectator has no `welcome`.
    pub fn start(
        welcome: Option<Welcome>,
        view: &mut ViewState,
        context: &UpdateContext<'_>,
    ) -> Option<Self> {
        let tick = view.snapshots.newest;
        view.snapshots.get(tick)?;
        view.jump_to(tick.moment());
        Some(Self {
            controller: welcome.and_then(|welcome| PlayerController::new(welcome, view, context)),
            smoothing: context.settings.smoothing,
            interpolation_clock: InterpolationClock::new(tick, context.local_time),
            local_time: context.local_time,
        })
    }

    /// Runs one frame.
    pub fn update(
        &mut self,
        intent: &Intent,
        view: &mut ViewState,
        context: &UpdateContext<'_>,
        events: &mut EventQueue,
    ) {
        let elapsed = context.local_time - self.local_time;
        self.local_time = context.local_time;
        match &mut self.controller {
            Some(controller) => controller.update(intent, elapsed, view, context, events),
            None => view.use_decoded_movers(),
        }
        let at = self.next_view_time(elapsed, view, context);
        view.advance(at, events);
    }

    /// Returns the time at which other players are drawn in this frame.
    fn next_view_time(&mut self, elapsed: i64, view: &mut ViewState, context: &UpdateContext<'_>) -> Moment {
        let tick = view.snapshots.newest;
        if self.smoothing != context.settings.smoothing {
            self.smoothing = context.settings.smoothing;
            // The new mode's state was not updated while another mode was in use.
            view.stop_chasing();
            self.interpolation_clock = InterpolationClock::new(tick, context.local_time);
        }
        match (self.smoothing, self.smoothing.chase_subticks()) {
            (Smoothing::Interpolate, _) => {
                self.interpolation_clock.advance(tick, context.local_time, elapsed)
            }
            (_, None) => tick.moment(),
            (_, Some(delay_subticks)) => {
                view.chase(self.smoothing, elapsed);
                tick.moment() - delay_subticks
            }
        }
    }
}
