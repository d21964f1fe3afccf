//! Encodes and decodes what the map says of a mover beyond its travel, and the state of a mover in the event log.

use tickshot_sim::map::{Hinge, MAX_MOVER_CHANGES, Motion, MoverHistory, Operator, Path};
use tickshot_sim::time::{Moment, Tick};

use super::rows::{Row, fields, join};
use super::{FormatError, codec};

/// An operator is stored as its index in this list.
const OPERATORS: [Operator; 3] = [Operator::Timer, Operator::Rules, Operator::UseKey];
const MOTION_FIELDS: usize = 6;
const HISTORY_FIELDS: usize = 3 + (1 + MOTION_FIELDS) * MAX_MOVER_CHANGES;

pub fn encode_operator(operator: Operator) -> i64 {
    OPERATORS.iter().position(|&listed| listed == operator).unwrap_or(0) as i64
}

pub fn decode_operator(code: i64) -> Result<Operator, FormatError> {
    OPERATORS.get(code as usize).copied().ok_or("a mover has an operator of no known kind")
}

pub fn encode_hinge(hinge: Option<Hinge>) -> [i64; 8] {
    let Some(Hinge { point, axis, angle_rad, both_ways, .. }) = hinge else { return [0; 8] };
    let ways = 1 + i64::from(both_ways);
    join(&[&[ways, angle_rad.to_bits().into()], &codec::encode_vec3(point), &codec::encode_vec3(axis)])
}

pub fn decode_hinge([ways, angle, x, y, z, axis @ ..]: [i64; 8]) -> Option<Hinge> {
    let mut hinge = Hinge::new(codec::decode_vec3([x, y, z]), codec::decode_float(angle));
    hinge.axis = codec::decode_vec3(axis);
    hinge.both_ways = ways == 2;
    (ways != 0).then_some(hinge)
}

pub fn encode_history(history: &MoverHistory) -> [i64; HISTORY_FIELDS] {
    let mut row = [0; HISTORY_FIELDS];
    let (head, lists) = row.split_at_mut(3);
    let flags = i64::from(history.is_broken) | i64::from(history.is_locked) << 1;
    head.copy_from_slice(&[flags, history.break_ticks.len() as i64, history.motions.len() as i64]);
    let (break_ticks, motions) = lists.split_at_mut(MAX_MOVER_CHANGES);
    for (field, tick) in break_ticks.iter_mut().zip(&history.break_ticks) {
        *field = tick.0;
    }
    for (fields, motion) in motions.chunks_mut(MOTION_FIELDS).zip(&history.motions) {
        let path = match motion.path {
            Path::Uncommanded => [0; 3],
            Path::Travel { from, to } => [1, from.into(), to.into()],
        };
        let timing = [motion.tick.0, codec::encode_player(motion.player), motion.start.0];
        fields.copy_from_slice(&join::<MOTION_FIELDS>(&[&timing, &path]));
    }
    row
}

/// Decodes the history that starts at field `first` of `row`.
pub fn decode_history(row: &Row, first: usize) -> Result<MoverHistory, FormatError> {
    let [flags, breaks, motions] = fields(row, first);
    let break_ticks = fields::<MAX_MOVER_CHANGES>(row, first + 3).map(Tick);
    let motion = |index: usize| {
        let [tick, player, start, is_commanded, from, to] =
            fields(row, first + 3 + MAX_MOVER_CHANGES + index * MOTION_FIELDS);
        let path = if is_commanded == 0 {
            Path::Uncommanded
        } else {
            Path::Travel { from: from as i32, to: to as i32 }
        };
        Motion { tick: Tick(tick), player: codec::decode_player(player), start: Moment(start), path }
    };
    let history = MoverHistory {
        motions: (0..MAX_MOVER_CHANGES).take(motions as usize).map(motion).collect(),
        break_ticks: break_ticks.into_iter().take(breaks as usize).collect(),
        is_broken: flags & 1 != 0,
        is_locked: flags & 2 != 0,
    };
    if history.is_valid() { Ok(history) } else { Err("a mover has an invalid time") }
}
