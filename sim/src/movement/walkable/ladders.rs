//! Finds the links of the walkable area that go up and down ladders.

use glam::{DVec3, Vec3};

use super::{DIRECTIONS, Link, LinkKind, Probe, WalkableAreaBuilder};
use crate::map::{Bounds, Map};

/// The floor at the end of a ladder may be this many cells from the start of the link.
const MAX_CELLS: i32 = 3;
/// A ladder's volume may end this far above the floor at either of its ends.
const MAX_OVERSHOOT_M: f32 = 1.5;

impl WalkableAreaBuilder {
    /// Returns a link along a ladder that starts next to `from`. It leads down if `is_over_edge`, and otherwise up.
    pub(super) fn climb(
        &mut self,
        from: Vec3,
        direction: usize,
        is_over_edge: bool,
        map: &Map,
        probe: &mut Probe<'_>,
    ) -> Option<Link> {
        let cell = self.area.cell_of(from);
        let center = |builder: &Self, cells: i32, height_m: f32| {
            let center = builder.center(cell + DIRECTIONS[direction] * cells).as_vec2();
            Vec3::new(center.x, height_m, center.y)
        };
        let ahead = Bounds::of([from, center(self, 1, from.y + self.movement.standing.height_m)]);
        let ahead = ahead.grown(self.movement.radius_m);
        let ladder = *self.ladders.iter().find(|ladder| ladder.touches(&ahead))?;

        let movement = self.movement.clone();
        let (top_m, bottom_m) =
            if is_over_edge { (from.y, ladder.min.y) } else { (ladder.max.y, ladder.max.y) };
        let top_m = top_m + movement.step_m;
        for cells in 1..=MAX_CELLS {
            let landing = probe.landing(center(self, cells, top_m), top_m - bottom_m + MAX_OVERSHOOT_M);
            let Some(end) = landing.map(DVec3::as_vec3) else { continue };
            // A jump or a drop covers anything lower.
            let height_m = if is_over_edge { from.y - end.y } else { end.y - from.y };
            if height_m <= movement.jump_m + movement.step_m {
                continue;
            }
            let kind = LinkKind::Climb;
            let climbs_to = |probe: &mut Probe<'_>, to: Vec3| probe.leaps(map, &movement, [from, to], kind);
            if let Some(to) = self.arrive([from, end], false, map, probe, climbs_to) {
                return Some(Link { to, kind });
            }
        }
        None
    }
}
