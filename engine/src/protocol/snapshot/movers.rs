//! Encodes and decodes the movers that have changed since the baseline. Each is written whole, with its recent motions
//! and breaks, so a client needs no earlier copy of it. A snapshot with no baseline lists every mover that has ever
//! changed.

use tickshot_net::bits::{BitReader, BitWriter};
use tickshot_sim::input::PlayerId;
use tickshot_sim::map::{
    MAX_MOVER_CHANGES, MAX_MOVERS, MOVER_HISTORY_TICKS, Motion, MoverHistory, MoverId, Path,
};
use tickshot_sim::time::{Moment, Tick};

use crate::protocol::{read_bounded, read_moment, write_moment};

/// Once the list is this long, the remaining movers are written without their past.
const MAX_BYTES_WITH_PAST: usize = 384;
/// The maximum size of one mover, with and without its past.
const MAX_MOVER_BYTES: [usize; 2] = [112, 25];
/// The maximum size of the list.
pub(crate) const MAX_BYTES: usize =
    MAX_BYTES_WITH_PAST + MAX_MOVER_BYTES[0] + MAX_MOVERS * MAX_MOVER_BYTES[1];

/// The Exp-Golomb order of ages in ticks, and of a mover's progress in ticks of travel.
const TICKS_ORDER: u32 = 4;

/// Writes `changed` for the snapshot of `now`. The client of `viewer` learns which motions are its own, but not who
/// caused the others.
pub(crate) fn write<'a>(
    out: &mut BitWriter<'_>,
    changed: impl Iterator<Item = (MoverId, &'a MoverHistory)>,
    now: Tick,
    viewer: PlayerId,
) {
    let start_bits = out.bits_written();
    for (id, history) in changed {
        let mut history = history.clone();
        history.forget_before(now - MOVER_HISTORY_TICKS);
        if out.bits_written() - start_bits > 8 * MAX_BYTES_WITH_PAST {
            history.forget_past();
        }
        out.bool(true);
        out.bits(id.0.into(), MAX_MOVERS.ilog2());
        out.bool(history.is_broken);
        out.bool(history.is_locked);
        out.golomb(history.break_ticks.len() as u32, 0);
        for &tick in &history.break_ticks {
            out.golomb((now - tick) as u32, TICKS_ORDER);
        }
        out.golomb(history.motions.len() as u32, 1);
        for (index, motion) in history.motions.iter().enumerate() {
            if index > 0 {
                out.golomb((now - motion.tick) as u32, TICKS_ORDER);
                out.bool(motion.player == Some(viewer));
            }
            write_motion(out, motion, now);
        }
    }
    out.bool(false);
}

fn write_motion(out: &mut BitWriter<'_>, motion: &Motion, now: Tick) {
    // A motion that ended long ago has no start.
    out.bool(motion.start != Moment::default());
    if motion.start != Moment::default() {
        write_moment(out, motion.start, now.moment());
    }
    out.bool(motion.path != Path::Uncommanded);
    if let Path::Travel { from, to } = motion.path {
        for progress in [from, to] {
            write_moment(out, Moment(progress.into()), Moment(0));
        }
    }
}

/// Replaces `changed` with the movers in the snapshot of `now`. `viewer` is the client's own player, if it has one.
pub(crate) fn read(
    reader: &mut BitReader<'_>,
    now: Tick,
    viewer: Option<PlayerId>,
    changed: &mut Vec<(MoverId, MoverHistory)>,
) {
    let read_tick = |reader: &mut BitReader<'_>| {
        now - read_bounded(reader, TICKS_ORDER, MOVER_HISTORY_TICKS as usize) as i64
    };
    changed.clear();
    while reader.bool() {
        if changed.len() == MAX_MOVERS {
            reader.fail();
            return;
        }
        let id = MoverId(reader.bits(MAX_MOVERS.ilog2()) as u8);
        let mut history =
            MoverHistory { is_broken: reader.bool(), is_locked: reader.bool(), ..MoverHistory::default() };
        for _ in 0..read_bounded(reader, 0, MAX_MOVER_CHANGES) {
            history.break_ticks.push(read_tick(reader));
        }
        for index in 0..read_bounded(reader, 1, MAX_MOVER_CHANGES) {
            let mut motion = Motion::default();
            if index > 0 {
                motion.tick = read_tick(reader);
                motion.player = if reader.bool() { viewer } else { None };
            }
            if reader.bool() {
                motion.start = read_moment(reader, now.moment());
            }
            if reader.bool() {
                let [from, to] = [(); 2].map(|()| read_moment(reader, Moment(0)).0 as i32);
                motion.path = Path::Travel { from, to };
            }
            history.motions.push(motion);
        }
        changed.push((id, history));
    }
}

#[cfg(test)]
mod tests {
    use tickshot_sim::random::Random;

    use super::*;

    const NOW: Tick = Tick(1 << 30);
    const VIEWER: PlayerId = PlayerId(3);

    /// Returns `histories` after a round trip through [`MAX_BYTES`].
    fn round_trip(histories: &[MoverHistory]) -> Vec<MoverHistory> {
        let mut bytes = [0; MAX_BYTES];
        let mut out = BitWriter::new(&mut bytes);
        write(&mut out, (0..).map(MoverId).zip(histories), NOW, VIEWER);
        let len = out.finish().unwrap();
        let mut reader = BitReader::new(&bytes[..len]);
        let mut changed = Vec::new();
        read(&mut reader, NOW, Some(VIEWER), &mut changed);
        reader.finish().unwrap();
        changed.into_iter().map(|(_, history)| history).collect()
    }

    /// A full history of recent changes, by `player`, whose numbers are up to `max`.
    fn busy_history(random: &mut Random, max: usize, player: Option<PlayerId>) -> MoverHistory {
        let mut history = MoverHistory { is_broken: random.chance(0.5), ..MoverHistory::default() };
        for index in 0..MAX_MOVER_CHANGES as i64 {
            let tick = NOW - MOVER_HISTORY_TICKS + index;
            let [from, to] = [-1, 1].map(|sign| sign * (max - random.below(max / 2)) as i32);
            let start = NOW.moment() - random.below(max) as i64;
            let motion = Motion { tick, player, start, path: Path::Travel { from, to } };
            history.break_ticks.push(tick);
            history.motions.push(if index == 0 {
                Motion { tick: Tick(0), player: None, ..motion }
            } else {
                motion
            });
        }
        history
    }

    #[test]
    fn a_history_round_trips_but_names_no_other_player() {
        let random = &mut Random::new(1);
        for _ in 0..200 {
            let own = busy_history(random, 40_000, Some(VIEWER));
            let others = busy_history(random, 40_000, Some(PlayerId(4)));
            let mut anonymous = others.clone();
            anonymous.motions.iter_mut().for_each(|motion| motion.player = None);
            assert_eq!(round_trip(&[own.clone(), others]), [own, anonymous]);
        }
    }

    #[test]
    fn the_largest_list_fits_and_keeps_every_present_state() {
        let random = &mut Random::new(2);
        let sent: Vec<_> = (0..MAX_MOVERS).map(|_| busy_history(random, i32::MAX as usize, None)).collect();
        let present = |history: &MoverHistory| {
            (history.is_broken, history.newest_motion().start, history.newest_motion().path)
        };
        assert!(round_trip(&sent).iter().map(present).eq(sent.iter().map(present)));
    }
}
