//! How far a player is ahead of the other players on their own screen.
//!
//! A client draws its own player in the present and everyone else in the past. A recording holds that difference only
//! for each shot, as its rewind. So the lead is exact at the player's shots, is interpolated between shots that are
//! close together, and is otherwise the player's mean rewind.

use tickshot_sim::time::{Moment, SUBTICKS, TICK_HZ};

use super::read_ahead::RecordedShot;

/// A shot affects the lead for this long before and after it.
pub(super) const BLEND_TICKS: i64 = TICK_HZ;

/// Returns the lead when the player sees the others at `at`. `shots` are the player's own, from around that time.
pub(super) fn lead_subticks<'a>(
    at: Moment,
    shots: impl Iterator<Item = &'a RecordedShot>,
    mean_rewind_subticks: i64,
) -> i64 {
    let mut before: Option<&RecordedShot> = None;
    let mut after: Option<&RecordedShot> = None;
    for shot in shots {
        if shot.view_time <= at && before.is_none_or(|best| best.view_time <= shot.view_time) {
            before = Some(shot);
        } else if shot.view_time > at && after.is_none_or(|best| shot.view_time < best.view_time) {
            after = Some(shot);
        }
    }
    let gap = before.zip(after).map_or(i64::MAX, |(before, after)| after.view_time - before.view_time);
    let span = gap.min(BLEND_TICKS * SUBTICKS);
    let adjustment = |shot: &RecordedShot| {
        let rewind_subticks = shot.tick.moment() - shot.view_time;
        let nearness = (span - (shot.view_time - at).abs()).max(0);
        (rewind_subticks - mean_rewind_subticks) * nearness / span
    };
    mean_rewind_subticks + before.map_or(0, adjustment) + after.map_or(0, adjustment)
}
