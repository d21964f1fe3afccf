//! Steps the world, and keeps the recent ticks that rollback may run again.
//!
//! A tick stays *open* for the length of the rollback window. While it is open its inputs may be amended, and it is
//! then run again from the checkpoint before it. When it *closes*, it is final: its events are sent to clients and it
//! is recorded, exactly once. In the other drive modes the window is zero, so each tick closes as soon as it has run.

#[cfg(test)]
mod tests;

use tickshot_profiling::{PhaseClock, zone};
use tickshot_sim::input::{PlayerId, TickInput};
use tickshot_sim::time::Tick;
use tickshot_sim::world::{Checkpoint, Event, World};

use super::input::OpenInputs;
use crate::recording::{ClosedTick, Recorder, RequestedViews};

struct OpenTick {
    /// One input for each player id.
    inputs: Vec<TickInput>,
    events: Vec<Event>,
    /// The world before this tick. It is saved only in rollback mode.
    before: Option<Checkpoint>,
}

/// The end of a round, in a tick that has closed.
#[derive(Clone, Copy)]
pub(super) struct RoundEnd {
    pub round: u32,
    pub tick: Tick,
}

/// The world of one match, its open ticks and its recorder.
pub(super) struct Timeline {
    pub world: World,
    /// The open ticks and the one that has just closed, indexed by tick.
    ring: Vec<OpenTick>,
    first_tick: Tick,
    /// The oldest tick that has not yet been run with its current inputs.
    amended_from: Tick,
    /// Whether that tick is being run. This stays set if the tick panics.
    is_stepping: bool,
    /// How many ticks may be run again now. The budget is counted in ticks rather than time, so that a slow replay
    /// cannot cause a longer one.
    credit_ticks: i64,
    /// The credit that each new tick adds.
    budget_ticks: i64,
    /// The number of ticks that have been run again in this match.
    pub replayed_ticks: u64,
    /// The latest end of a round that can no longer be rolled back.
    pub last_round_end: Option<RoundEnd>,
    /// The tick in which the rules ended the match, from when that tick closes until the match restarts.
    pub match_end: Option<Tick>,
    recorder: Option<Recorder>,
}

impl Timeline {
    pub fn new(world: World, window_ticks: u8, budget_ticks: u8) -> Self {
        let new_open_tick = |_| OpenTick {
            inputs: vec![TickInput::default(); world.players().len()],
            events: Vec::with_capacity(world.max_events()),
            before: (window_ticks > 0).then(|| world.checkpoint()),
        };
        Self {
            ring: (0..=window_ticks).map(new_open_tick).collect(),
            first_tick: world.tick() + 1,
            amended_from: world.tick() + 1,
            is_stepping: false,
            credit_ticks: 0,
            budget_ticks: budget_ticks.into(),
            replayed_ticks: 0,
            last_round_end: None,
            match_end: None,
            recorder: None,
            world,
        }
    }

    fn window_ticks(&self) -> i64 {
        self.ring.len() as i64 - 1
    }

    fn entry(&self, tick: Tick) -> &OpenTick {
        &self.ring[tick.slot(self.ring.len())]
    }

    fn entry_mut(&mut self, tick: Tick) -> &mut OpenTick {
        let slot = tick.slot(self.ring.len());
        &mut self.ring[slot]
    }

    /// Opens the next tick with these inputs, which have no commands yet.
    pub fn open_next_tick(&mut self, inputs: impl Iterator<Item = TickInput>) {
        let next = self.world.tick() + 1;
        for (stored, input) in self.entry_mut(next).inputs.iter_mut().zip(inputs) {
            *stored = input;
        }
        self.amended_from = next;
        self.credit_ticks = (self.credit_ticks + self.budget_ticks).min(4 * self.window_ticks());
    }

    /// The inputs of `player` that may still be amended.
    pub fn open_inputs(&mut self, player: PlayerId) -> impl OpenInputs + '_ {
        PlayerInputs { timeline: self, player }
    }

    /// Rolls back to the oldest amended tick, and runs every tick from there through the one that was just opened.
    /// `after_step` sees the world after each of them.
    pub fn advance(&mut self, clock: &mut PhaseClock, mut after_step: impl FnMut(&World)) {
        let next = self.world.tick() + 1;
        let replays = next - self.amended_from;
        self.credit_ticks -= replays;
        self.replayed_ticks += replays as u64;
        for tick in (self.amended_from.0..=next.0).map(Tick) {
            self.is_stepping = true;
            let slot = tick.slot(self.ring.len());
            let OpenTick { inputs, events, before } = &mut self.ring[slot];
            if let Some(before) = before {
                let _zone = zone!("checkpoint");
                if tick <= self.world.tick() {
                    self.world.restore(before);
                } else {
                    self.world.save(before);
                }
            }
            self.world.step(inputs, events, clock);
            self.is_stepping = false;
            self.amended_from = tick + 1;
            after_step(&self.world);
        }
        self.update_round_and_match_ends();
    }

    fn update_round_and_match_ends(&mut self) {
        let tick = self.closed_tick();
        for event in &self.ring[tick.slot(self.ring.len())].events {
            match *event {
                Event::RoundEnded { round, .. } => self.last_round_end = Some(RoundEnd { round, tick }),
                Event::MatchOver { .. } => self.match_end = Some(tick),
                Event::MatchRestarted => {
                    self.last_round_end = None;
                    self.match_end = None;
                }
                _ => {}
            }
        }
    }

    /// The tick that has just closed.
    pub fn closed_tick(&self) -> Tick {
        self.world.tick() - self.window_ticks()
    }

    /// The events of the tick that has just closed.
    pub fn closed_events(&self) -> &[Event] {
        &self.entry(self.closed_tick()).events
    }

    /// The inputs of the tick that has just closed.
    pub fn closed_inputs(&self) -> &[TickInput] {
        &self.entry(self.closed_tick()).inputs
    }

    /// The state after the tick that has just closed. Until a tick has closed, it is the state before the first.
    pub fn closed_state(&self) -> &Checkpoint {
        self.state_before((self.closed_tick() + 1).max(self.first_tick))
    }

    /// The state before `tick`, which must be an open tick or the next one.
    fn state_before(&self, tick: Tick) -> &Checkpoint {
        match &self.entry(tick).before {
            Some(before) if tick <= self.world.tick() => before,
            _ => self.world.state(),
        }
    }

    /// Closes any recording, and starts this one with the next tick to close.
    pub fn set_recorder(&mut self, mut recorder: Option<Recorder>) {
        if let Some(recorder) = &mut recorder {
            let next_to_close = (self.closed_tick() + 1).max(self.first_tick);
            recorder.attach(&self.world, self.state_before(next_to_close));
        }
        self.recorder = recorder;
    }

    /// Records the tick that [`Self::advance`] has just closed. `client` returns a player's name, and the views that
    /// their shots claimed.
    pub fn record_closed_tick<'a>(&mut self, client: impl Fn(PlayerId) -> (&'a str, &'a RequestedViews)) {
        if self.closed_tick() >= self.first_tick
            && let Some(mut recorder) = self.recorder.take()
        {
            self.record_tick(&mut recorder, self.closed_tick(), &client);
            self.recorder = Some(recorder);
        }
    }

    /// Ends the recording after a panic. It receives the completed ticks that are still open to rollback, and then the
    /// inputs of the tick that panicked, if the panic was inside one.
    pub fn record_panic<'a>(&mut self, client: impl Fn(PlayerId) -> (&'a str, &'a RequestedViews)) {
        let Some(mut recorder) = self.recorder.take() else { return };
        for tick in (recorder.last_tick().0 + 1..self.amended_from.0).map(Tick) {
            self.record_tick(&mut recorder, tick, &client);
        }
        if self.is_stepping {
            let has_read_tokens = self.world.state().clients().has_read_tokens();
            recorder.record_panicked_tick(&self.entry(self.amended_from).inputs, has_read_tokens);
        }
        recorder.close_after_panic();
    }

    fn record_tick<'a>(
        &self,
        recorder: &mut Recorder,
        tick: Tick,
        client: &impl Fn(PlayerId) -> (&'a str, &'a RequestedViews),
    ) {
        let OpenTick { inputs, events, .. } = self.entry(tick);
        recorder.record_tick(&ClosedTick {
            world: &self.world,
            state: self.state_before(tick + 1),
            inputs,
            events,
            client: &|player| client(player),
        });
    }
}

/// One player's inputs in the open ticks.
struct PlayerInputs<'a> {
    timeline: &'a mut Timeline,
    player: PlayerId,
}

impl OpenInputs for PlayerInputs<'_> {
    /// This is limited by the window, the credit, and the last time that the player joined or reconnected.
    fn oldest_tick(&self) -> Tick {
        let timeline = &self.timeline;
        let next = timeline.world.tick() + 1;
        let limit = (next - timeline.window_ticks().min(timeline.credit_ticks)).max(timeline.first_tick);
        let membership = |tick: Tick| (self.get(tick).join_id, self.get(tick).away);
        let mut oldest = next;
        while oldest > limit && membership(oldest - 1) == membership(next) {
            oldest = oldest - 1;
        }
        oldest
    }

    fn get(&self, tick: Tick) -> &TickInput {
        &self.timeline.entry(tick).inputs[self.player.index()]
    }

    fn amend(&mut self, tick: Tick) -> &mut TickInput {
        self.timeline.amended_from = self.timeline.amended_from.min(tick);
        &mut self.timeline.entry_mut(tick).inputs[self.player.index()]
    }
}
