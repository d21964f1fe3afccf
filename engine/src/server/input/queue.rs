//! Holds one client's inputs from their arrival until they are run.
//!
//! Movement may be guessed, merged or skipped. Weapon actions never are: each one runs exactly once, in order.

use std::collections::VecDeque;

use tickshot_sim::input::{Command, MAX_COMMANDS, Move, TickInput, TimedAction, WeaponAction};
use tickshot_sim::time::{Moment, SUBTICKS, Tick};

use crate::protocol::inputs::{Input, MIN_INPUT_SUBTICKS};
use crate::settings::Missing;

/// An input that is further ahead of the player than this is not queued: two seconds.
const MAX_LEAD_SUBTICKS: i64 = 256 * SUBTICKS;
const MAX_ACTIONS: usize = 256;
/// The longest that a punctual action waits behind one that was delayed: 125 ms.
const MAX_ACTION_WAIT_SUBTICKS: i64 = 16 * SUBTICKS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PushResult {
    Queued,
    /// The input had already been received.
    Duplicate,
    /// The input is too far ahead to be queued. The client will send it again if it has an action.
    TooEarly,
}

struct QueuedAction {
    /// The start of the input that carried the action.
    input_start: Moment,
    action: TimedAction,
}

/// When the next action may run.
#[derive(Clone, Copy)]
pub(super) struct ActionTiming {
    /// The first tick that the rate limit on delayed actions allows.
    pub earliest_tick: Tick,
    /// The start of the input that carried the action.
    pub input_start: Moment,
}

#[derive(Clone, Copy)]
struct LastAction {
    /// When the player performed it, on the input clock.
    performed_at: Moment,
    /// When it was run, on the server's clock.
    ran_at: Moment,
}

/// The moves and weapon actions that one client has sent and that have not been run.
pub(super) struct InputQueue {
    moves: VecDeque<Move>,
    actions: VecDeque<QueuedAction>,
    /// The time on the input clock up to which the player's movement has been simulated.
    pub ran_through: Moment,
    /// The end of the newest input received.
    pub received_through: Moment,
    /// The last real move that was run or skipped.
    pub last_move: Move,
    last_action: Option<LastAction>,
    /// What replaces a missing input.
    pub missing: Missing,
    /// The start of the client's first input, once that has arrived.
    pub first_start: Option<Moment>,
    /// The number of ticks that ran without the client's input, since its first one.
    pub missed_ticks: u64,
}

impl InputQueue {
    pub fn new(missing: Missing) -> Self {
        Self {
            moves: VecDeque::with_capacity((2 * MAX_LEAD_SUBTICKS / MIN_INPUT_SUBTICKS) as usize),
            actions: VecDeque::with_capacity(MAX_ACTIONS),
            ran_through: Moment::default(),
            received_through: Moment::default(),
            last_move: Move::default(),
            last_action: None,
            missing,
            first_start: None,
            missed_ticks: 0,
        }
    }

    /// Empties the queue without allocating, for a client whose input clock starts at `start`.
    pub fn reset(&mut self, start: Moment, missing: Missing) {
        self.moves.clear();
        self.actions.clear();
        self.ran_through = start;
        self.received_through = start;
        self.last_move = Move::default();
        self.last_action = None;
        self.missing = missing;
        self.first_start = None;
        self.missed_ticks = 0;
    }

    pub fn push(&mut self, input: &Input) -> PushResult {
        let movement = input.movement;
        if movement.start < self.received_through {
            return PushResult::Duplicate;
        }
        let is_full = self.moves.len() == self.moves.capacity() || self.actions.len() == MAX_ACTIONS;
        if is_full || movement.start - self.ran_through > MAX_LEAD_SUBTICKS {
            return PushResult::TooEarly;
        }
        self.received_through = movement.end;
        self.first_start.get_or_insert(movement.start);
        self.moves.push_back(movement);
        if let Some(action) = input.action {
            self.actions.push_back(QueuedAction { input_start: movement.start, action });
        }
        PushResult::Queued
    }

    /// The oldest queued move.
    pub fn peek_move(&self) -> Option<&Move> {
        self.moves.front()
    }

    /// Removes the oldest move, if it starts before `time`.
    pub fn pop_move_before(&mut self, time: Moment) -> Option<Move> {
        let next = *self.moves.front()?;
        if next.start >= time {
            return None;
        }
        self.last_move = next;
        self.moves.pop_front()
    }

    /// When the oldest queued action may run.
    pub fn peek_action(&self) -> Option<ActionTiming> {
        let QueuedAction { input_start, action } = self.actions.front()?;
        Some(ActionTiming { earliest_tick: self.earliest_time(action).tick(), input_start: *input_start })
    }

    /// The earliest time on the server's clock at which `action` may run.
    ///
    /// Actions that were delayed on the way run at no more than twice the rate at which they were performed, so that a
    /// lag switch cannot turn a magazine into one volley. Fractions of a tick are carried over. Otherwise a series of
    /// harmless actions between two shots would round the wait down to nothing.
    fn earliest_time(&self, action: &TimedAction) -> Moment {
        let Some(LastAction { performed_at, ran_at }) = self.last_action else { return Moment(i64::MIN) };
        let overdue = (ran_at - action.at).max(0);
        ran_at + ((action.at - performed_at) / 2).clamp(0, overdue + MAX_ACTION_WAIT_SUBTICKS)
    }

    /// Removes the oldest action, which is to run in `tick`.
    pub fn pop_action(&mut self, tick: Tick) -> Option<TimedAction> {
        let mut action = self.actions.pop_front()?.action;
        // The weapon checks the time of a shot, but a backdated reload or switch would finish early.
        if !matches!(action.kind, WeaponAction::Fire { .. })
            && let Some(last) = self.last_action
        {
            action.at = action.at.max(last.performed_at);
        }
        let ran_at = self.earliest_time(&action).max(tick.moment());
        self.last_action = Some(LastAction { performed_at: action.at, ran_at });
        Some(action)
    }

    /// Appends to `out` the actions that precede `movement`, and then the move. `out` must have room for one command.
    pub fn emit_move(&mut self, movement: Move, tick: Tick, out: &mut TickInput) {
        self.emit_actions(movement.start, tick, out);
        out.commands.push(Command::Move(movement));
    }

    /// Appends to `out` the actions of the inputs that start no later than `through`. It leaves room for a move.
    pub fn emit_actions(&mut self, through: Moment, tick: Tick, out: &mut TickInput) {
        while out.commands.len() + 1 < MAX_COMMANDS
            && self
                .peek_action()
                .is_some_and(|next| next.earliest_tick <= tick && next.input_start <= through)
            && let Some(action) = self.pop_action(tick)
        {
            out.commands.push(Command::Act(action));
        }
    }
}
