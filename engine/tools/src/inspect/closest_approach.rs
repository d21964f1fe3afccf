//! Measures how close a bullet's path comes to a player.
//!
//! The distance is measured in the same way as the simulation tests for a hit. The limbs are posed as at the start of
//! each step, and the path is taken relative to the body's motion during that step. A distance of zero is therefore a
//! hit, and any other distance is a miss.
//!
//! A limb that the path touches only where the map cuts it off is reported separately, because that is not a hit.

use glam::Vec3;
use tickshot_sim::bullets::{Attachment, Encounter, Scene, Sweep};
use tickshot_sim::character::CharacterId;
use tickshot_sim::grid::TargetId;
use tickshot_sim::history::Rewind;
use tickshot_sim::hitbox::{Hitboxes, Shape, Span};

use super::history_window::HistoryWindow;
use super::segment::Segment;
use crate::closest_point::{to_segment, to_solid};

/// The number of bisection steps, which is the precision of an `f32` in bits.
const BISECTIONS: usize = 24;

/// The point at which a path is closest to a body.
#[derive(Clone, Copy, Debug)]
pub struct Approach {
    pub target: TargetId,
    pub character: CharacterId,
    pub limb: u8,
    /// The index of the segment in its path.
    pub segment: usize,
    pub gap: Gap,
}

/// How a path passes the players.
#[derive(Clone, Copy, Debug, Default)]
pub struct Approaches {
    /// The closest approach to any player, ignoring limbs that the path touches only where they are cut off.
    pub nearest: Option<Approach>,
    /// The first point at which the path goes through a part of a body that the map cuts off.
    pub cut_off: Option<Approach>,
}

/// Finds where `segments` pass closest to anyone but `shooter`, within `within_m`.
///
/// A player does not count if they are behind the path's start or beyond its end, or if their life ends before the
/// bullet reaches them.
pub fn closest_approaches(
    window: &HistoryWindow,
    segments: &[Segment],
    shooter: TargetId,
    within_m: f32,
) -> Approaches {
    let near: Vec<_> =
        segments.iter().enumerate().filter(|(_, segment)| window.is_near_anyone(segment)).collect();
    let Some((_, first)) = near.first() else { return Approaches::default() };
    let rewind = window.rewind(&first.step);
    let scene = Scene { map: window.map(&first.step), ..window.assets.scene(&rewind) };
    let mut best = None::<Approach>;
    let mut cut_off = None;
    for target in window.targets().filter(|&target| target != shooter) {
        let limit_m = best.map_or(within_m, |best| best.gap.length_m());
        let Some(found) = approach_to(&scene, &rewind, &near, target, limit_m, &mut cut_off) else {
            continue;
        };
        let life = |segment: Option<&Segment>| Some(scene.targets.sweep(target, &segment?.step)?.life);
        let has_same_life = |next: usize| life(segments.get(next)) == life(segments.get(found.segment));
        let is_passed = match found.gap.along {
            _ if found.gap.length_m() == 0.0 => true,
            0.0 => has_same_life(found.segment.wrapping_sub(1)),
            1.0 => has_same_life(found.segment + 1),
            _ => true,
        };
        if is_passed {
            best = Some(found);
        }
    }
    Approaches { nearest: best, cut_off }
}

fn approach_to(
    scene: &Scene,
    rewind: &Rewind,
    segments: &[(usize, &Segment)],
    target: TargetId,
    mut limit_m: f32,
    cut_off: &mut Option<Approach>,
) -> Option<Approach> {
    // Posing is expensive, so segments are tried in order of a lower bound on their distance.
    let mut candidates = Vec::new();
    for &(index, segment) in segments {
        let Some(Sweep { from, to, bound, .. }) = scene.targets.sweep(target, &segment.step) else {
            continue;
        };
        let ends = [
            segment.from - from.lerp(to, segment.step_fractions[0]),
            segment.to - from.lerp(to, segment.step_fractions[1]),
        ];
        let lower_bound_m =
            to_segment(ends, bound.min.midpoint(bound.max)).length() - bound.min.distance(bound.max) / 2.0;
        if lower_bound_m < limit_m {
            candidates.push((lower_bound_m, index, segment, ends));
        }
    }
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));

    let mut best = None;
    for (lower_bound_m, index, segment, [from, to]) in candidates {
        if lower_bound_m >= limit_m {
            break;
        }
        let character = rewind.character(target, &segment.step).unwrap_or_default();
        scene.targets.hitboxes(target, &segment.step, &mut |hitboxes| {
            for (hitbox, limb) in hitboxes.iter().zip(0..) {
                let gap = Gap::between(&hitbox.shape, from, to);
                if gap.length_m() == 0.0 && is_cut_off(scene, target, segment, hitboxes, limb) {
                    if cut_off.is_none_or(|first| (index, gap.along) < (first.segment, first.gap.along)) {
                        *cut_off = Some(Approach { target, character, limb, segment: index, gap });
                    }
                    continue;
                }
                let is_entered_sooner = |best: Approach| {
                    gap.length_m() == 0.0 && (index, gap.along) < (best.segment, best.gap.along)
                };
                if gap.length_m() < limit_m || best.is_some_and(is_entered_sooner) {
                    limit_m = gap.length_m();
                    best = Some(Approach { target, character, limb, segment: index, gap });
                }
            }
        });
    }
    best
}

/// Returns whether the map cuts off all of `limb` that `segment` goes through. This is the test that the server made.
fn is_cut_off(scene: &Scene, target: TargetId, segment: &Segment, hitboxes: &Hitboxes, limb: u8) -> bool {
    let Some(sweep) = scene.targets.sweep(target, &segment.step) else { return false };
    let roots = segment.step_fractions.map(|fraction| sweep.from.lerp(sweep.to, fraction));
    let from = segment.from - roots[0];
    let shapes: Vec<_> = hitboxes.iter().map(|hitbox| hitbox.shape).collect();
    let Some(span) = Span::of_shape(&shapes[usize::from(limb)], from, segment.to - roots[1] - from) else {
        return false;
    };

    let mover_start = segment.step.start + i64::from(segment.step.mover_lead);
    let mover_times =
        [0.0, 1.0].map(|along| mover_start + segment.age(along, segment.step.start).round() as i64);
    let encounter = Encounter { path: [segment.from, segment.to], roots, bound: sweep.bound, mover_times };
    let scene = &Scene { map: scene.map.known_by(segment.step.knowledge()), ..*scene };
    let attachment = Attachment::new(scene, encounter, &shapes, scene.targets.torso(target, &segment.step));
    !attachment.attached_parts(limb.into(), span).any(|part| part.enter <= 1.0 && part.exit >= 0.0)
}

/// The closest points between a segment and a hitbox.
#[derive(Clone, Copy, Debug)]
pub struct Gap {
    /// The position along the segment, from 0 to 1. It is exactly 0 or 1 if an end of the segment is closest.
    pub along: f32,
    /// The vector from that position to the hitbox. It is zero inside the hitbox.
    pub to_solid: Vec3,
}

impl Gap {
    /// Finds the gap between `shape` and the segment from `from` to `to`.
    ///
    /// The distance to a convex shape is a convex function along a line, so bisecting on the sign of its slope finds
    /// the minimum.
    pub fn between(shape: &Shape, from: Vec3, to: Vec3) -> Self {
        let at = |along: f32| {
            let point = from.lerp(to, along);
            Self { along, to_solid: to_solid(shape, point) }
        };
        let is_closing = |gap: Self| gap.to_solid.dot(to - from) > 0.0;
        let mut before = at(0.0);
        let mut after = at(1.0);
        if !is_closing(before) {
            return before;
        }
        if is_closing(after) {
            return after;
        }
        for _ in 0..BISECTIONS {
            let middle = at(before.along.midpoint(after.along));
            if is_closing(middle) {
                before = middle;
            } else {
                after = middle;
            }
        }
        after
    }

    pub fn length_m(&self) -> f32 {
        self.to_solid.length()
    }
}

#[cfg(test)]
mod tests {
    use glam::Mat3;
    use tickshot_sim::random::Random;

    use super::*;

    /// Returns `shape` grown by `margin_m`, as a union of shapes that the simulation's hit test supports.
    fn grown(shape: Shape, margin_m: f32) -> Vec<Shape> {
        match shape {
            Shape::Sphere { center, radius_m } => {
                vec![Shape::Sphere { center, radius_m: radius_m + margin_m }]
            }
            Shape::Capsule { a, b, radius_m } => vec![Shape::Capsule { a, b, radius_m: radius_m + margin_m }],
            Shape::Box { center, axes, half_m } => {
                let corner = |bits: usize| {
                    let signs = Vec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { -1.0 } else { 1.0 }));
                    center + axes * (signs * half_m)
                };
                let edge =
                    |a: usize, b: usize| Shape::Capsule { a: corner(a), b: corner(b), radius_m: margin_m };
                let edges = (0..8).flat_map(|bits| [1, 2, 4].map(|bit| edge(bits & !bit, bits | bit)));
                let slabs =
                    Vec3::AXES.map(|axis| Shape::Box { center, axes, half_m: half_m + axis * margin_m });
                edges.chain(slabs).collect()
            }
            _ => shape.unlisted(),
        }
    }

    #[test]
    fn a_gap_is_how_much_a_hitbox_must_grow_to_be_hit() {
        let mut random = Random::new(6);
        let mut point = |reach_m: f32| Vec3::from([(); 3].map(|()| random.range(-reach_m, reach_m)));
        let mut misses = 0;
        let mut at_an_end = 0;
        for case in 0..3_000 {
            let center = point(0.5);
            let size_m = point(0.3).abs() + 0.02;
            let shape = match case % 3 {
                0 => Shape::Sphere { center, radius_m: size_m.x },
                1 => Shape::Capsule { a: center, b: center + point(0.5), radius_m: size_m.x },
                _ => Shape::Box {
                    center,
                    axes: Mat3::from_axis_angle(point(1.0).normalize(), 1.0),
                    half_m: size_m,
                },
            };
            let from = point(4.0);
            let to = from.lerp(point(0.6), 1.5 + point(1.0).x);
            let is_hit = |margin_m: f32| {
                let mut spans = grown(shape, margin_m)
                    .into_iter()
                    .filter_map(|part| Span::of_shape(&part, from, to - from));
                spans.any(|span| span.enter <= 1.0 && span.exit >= 0.0)
            };
            let gap = Gap::between(&shape, from, to);
            assert!(is_hit(gap.length_m() + 5e-5), "case {case}: {gap:?} is too little");
            if gap.length_m() > 1e-4 {
                assert!(!is_hit(gap.length_m() - 5e-5), "case {case}: {gap:?} is too much");
                misses += 1;
                at_an_end += usize::from(gap.along == 1.0);
            }
        }
        assert!((1_000..2_900).contains(&misses) && at_an_end > 100, "{misses} {at_an_end}");
    }
}
