//! Spreads a phase's tests over its period, and over the worker threads.

use rayon::prelude::*;

use crate::bullets::Workers;
use crate::input::PlayerId;
use crate::time::Tick;

/// A period's tests are spread over its ticks only as far as leaves this many in each. Every tick with tests has to
/// compute the regions, which small matches therefore do only once in a period.
const MIN_PAIRS_PER_TICK: usize = 64;
/// With fewer pairs than this to test, waking a worker costs more than it saves.
const MIN_PARALLEL_PAIRS: usize = 96;
/// A pair that several occluders hide together looks for better ones once in this many tests.
const REFRESH_PERIODS: i64 = 4;

/// The players' turns in one tick.
pub(super) struct Schedule {
    tick: Tick,
    period_ticks: i64,
    /// The number of ticks in a period in which any player has a turn.
    groups: i64,
}

impl Schedule {
    /// `period_ticks` is a power of two, and `pairs` is the number of tests in a period.
    pub fn new(tick: Tick, period_ticks: i64, pairs: usize) -> Self {
        let groups = 1 << (pairs / MIN_PAIRS_PER_TICK).clamp(1, period_ticks as usize).ilog2();
        Self { tick, period_ticks, groups }
    }

    /// Whether `player`, whose last turn was in `last_turn`, has a turn now. No turn is ever more than a period after
    /// the last, even when the number of groups changes.
    #[inline(always)]
    pub fn is_turn_of(&self, player: PlayerId, last_turn: Tick) -> bool {
        let Self { tick, period_ticks, groups } = *self;
        let turn = (i64::from(player.0) & (groups - 1)) * (period_ticks >> groups.ilog2());
        tick.0 & (period_ticks - 1) == turn || tick - last_turn >= period_ticks
    }

    /// Whether tests of `target` look for better occluders than those that they remember.
    pub fn refreshes_cache(&self, target: PlayerId) -> bool {
        ((self.tick.0 >> self.period_ticks.ilog2()) + i64::from(target.0)) % REFRESH_PERIODS == 0
    }
}

/// Calls `test` for each player's state, on the worker threads if there are enough `pairs` to test.
pub(super) fn for_each_player<T: Send>(
    states: &mut [T],
    pairs: usize,
    workers: Workers,
    test: impl Fn(PlayerId, &mut T) + Sync,
) {
    let test = |(index, state): (usize, &mut T)| test(PlayerId(index as u8), state);
    if workers.parallel && pairs >= MIN_PARALLEL_PAIRS {
        states.par_iter_mut().enumerate().with_max_len(4).for_each(test);
    } else {
        states.iter_mut().enumerate().for_each(test);
    }
}
