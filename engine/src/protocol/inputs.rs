//! Encodes and decodes the input frame: a client's recent inputs, and its acknowledgement of the newest
//! snapshot.
//!
//! Inputs are in time order. Each frame repeats the recent inputs, and every unacknowledged input that has a
//! weapon action. The server accepts only inputs that are newer than those it has, so it gets each action
//! once and in order, whichever frames arrive.

use arrayvec::ArrayVec;
use tickshot_net::bits::{BitReader, BitWriter, Malformed};
use tickshot_sim::input::{Move, ShotNumber, TimedAction, WeaponAction};
use tickshot_sim::movement::{Buttons, Controls};
use tickshot_sim::pose::LifeId;
use tickshot_sim::time::{Moment, SUBTICKS, Tick, View};

use super::{BASELINE_TICKS, read_aim, read_bounded, read_moment, write_aim, write_moment};

/// The maximum number of inputs in one frame.
pub(crate) const MAX_INPUTS: usize = 64;
/// The maximum size of a frame with [`MAX_INPUTS`] inputs.
pub(crate) const MAX_FRAME_BYTES: usize = 2_432;
/// The maximum duration of one input. It is also the maximum time by which an action may precede its input.
pub(crate) const MAX_INPUT_SUBTICKS: i64 = 8 * SUBTICKS;
/// The minimum duration of one input.
pub(crate) const MIN_INPUT_SUBTICKS: i64 = SUBTICKS / 2;

/// The Exp-Golomb order of aim deltas.
const AIM_ORDER: u32 = 8;

/// The controls for a span of time, and any weapon action taken just before it. The wire has one aim for each
/// input, so the action's aim is that of the controls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Input {
    pub movement: Move,
    pub action: Option<TimedAction>,
}

/// The unreliable part of a client's packet.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct InputFrame {
    /// The newest snapshot that the client has. The server uses it as the baseline.
    pub newest_snapshot: Tick,
    pub inputs: ArrayVec<Input, MAX_INPUTS>,
}

impl InputFrame {
    pub fn write(&self, out: &mut BitWriter<'_>) {
        out.bits(self.newest_snapshot.low_bits().into(), 16);
        out.golomb(self.inputs.len() as u32, 3);
        let mut previous = initial_base(self.newest_snapshot);
        for Input { movement, action } in &self.inputs {
            write_move(out, movement, &previous);
            out.bool(action.is_some());
            if let Some(action) = action {
                write_action(out, action, movement);
            }
            previous = *movement;
        }
    }

    /// Replaces this frame with the one in `bytes`. The wire has only the low bits of the tick, which are
    /// expanded to the tick nearest to `now`.
    pub fn read(&mut self, bytes: &[u8], now: Tick) -> Result<(), Malformed> {
        let mut reader = BitReader::new(bytes);
        self.newest_snapshot = now.nearest(reader.bits(16) as u16);
        self.inputs.clear();
        let mut previous = initial_base(self.newest_snapshot);
        for index in 0..read_bounded(&mut reader, 3, MAX_INPUTS) {
            let movement = read_move(&mut reader, &previous);
            if index > 0 && movement.start < previous.end {
                reader.fail();
            }
            let action = if reader.bool() { Some(read_action(&mut reader, &movement)) } else { None };
            self.inputs.push(Input { movement, action });
            previous = movement;
        }
        reader.finish()
    }
}

/// Returns the move that a frame's first input is delta-encoded against.
fn initial_base(snapshot: Tick) -> Move {
    Move { start: (snapshot - 1).moment(), end: snapshot.moment(), controls: Controls::default() }
}

fn write_move(out: &mut BitWriter<'_>, next: &Move, previous: &Move) {
    let continues = next.start == previous.end && next.end - next.start == previous.end - previous.start;
    out.bool(!continues);
    if !continues {
        write_moment(out, next.start, previous.end);
        write_moment(out, next.end, next.start);
    }
    let keys = Controls { aim: previous.controls.aim, ..next.controls };
    out.bool(keys != previous.controls);
    if keys != previous.controls {
        out.bits((keys.forward as u8).into(), 8);
        out.bits((keys.right as u8).into(), 8);
        out.golomb(keys.buttons.bits(), 3);
    }
    write_aim(out, next.controls.aim, previous.controls.aim, AIM_ORDER);
}

fn read_move(reader: &mut BitReader<'_>, previous: &Move) -> Move {
    let mut next =
        Move { start: previous.end, end: previous.end + (previous.end - previous.start), ..*previous };
    if reader.bool() {
        next.start = read_moment(reader, previous.end);
        next.end = read_moment(reader, next.start);
        if !(MIN_INPUT_SUBTICKS..=MAX_INPUT_SUBTICKS).contains(&(next.end - next.start)) {
            reader.fail();
        }
    }
    if reader.bool() {
        next.controls.forward = reader.bits(8) as i8;
        next.controls.right = reader.bits(8) as i8;
        next.controls.buttons =
            Buttons::from_bits(read_bounded(reader, 3, Buttons::ALL.bits() as usize) as u32);
    }
    next.controls.aim = read_aim(reader, previous.controls.aim, AIM_ORDER);
    next
}

/// Writes `action` relative to `movement`, the move of the input that carries it.
fn write_action(out: &mut BitWriter<'_>, action: &TimedAction, movement: &Move) {
    out.golomb((movement.start - action.at) as u32, 7);
    out.bits(action.life.0.into(), 16);
    match action.kind {
        WeaponAction::Fire { number, slot, camera_time, view } => {
            out.bits(0, 2);
            out.bits(slot.into(), 3);
            out.bits(number.0.into(), 16);
            out.golomb((camera_time - action.at) as u32, 5);
            write_moment(out, view.at, movement.start);
            out.golomb((view.at.tick() - view.from) as u32, 0);
            out.golomb((view.to - view.at.next_tick()) as u32, 0);
        }
        WeaponAction::Reload => out.bits(1, 2),
        WeaponAction::Switch(slot) => {
            out.bits(2, 2);
            out.bits(slot.into(), 3);
        }
        WeaponAction::Drop(slot) => {
            out.bits(3, 2);
            out.bits(slot.into(), 3);
        }
    }
}

fn read_action(reader: &mut BitReader<'_>, movement: &Move) -> TimedAction {
    let at: Moment = movement.start - read_bounded(reader, 7, MAX_INPUT_SUBTICKS as usize) as i64;
    let life = LifeId(reader.bits(16) as u16);
    let kind = match reader.bits(2) {
        0 => {
            let slot = reader.bits(3) as u8;
            let number = ShotNumber(reader.bits(16) as u16);
            let camera_time = at + read_bounded(reader, 5, (movement.start - at) as usize) as i64;
            let view_time = read_moment(reader, movement.start);
            let from = view_time.tick() - read_bounded(reader, 0, BASELINE_TICKS) as i64;
            let to = view_time.next_tick() + read_bounded(reader, 0, BASELINE_TICKS) as i64;
            WeaponAction::Fire { number, slot, camera_time, view: View { from, to, at: view_time } }
        }
        1 => WeaponAction::Reload,
        2 => WeaponAction::Switch(reader.bits(3) as u8),
        _ => WeaponAction::Drop(reader.bits(3) as u8),
    };
    TimedAction { at, life, aim: movement.controls.aim, kind }
}
