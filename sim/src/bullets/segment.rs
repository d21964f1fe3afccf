//! One straight segment of a bullet's path, and the search for the faces that it crosses.

use std::ops::ControlFlow;

use arrayvec::ArrayVec;
use glam::Vec3;

use super::body_id::BodyId;
use super::{Scene, Step};
use crate::grid::TargetId;
use crate::hitbox::{Armour, Span};
use crate::map::{Crossing, Mover, MoverId, Placement, ShellKind};
use crate::pose::LifeId;
use crate::simd::Simd;
use crate::time::Moment;

/// How many faces or hitboxes one search of a segment returns. If the list fills up, another search continues
/// from its end.
pub(super) const MAX_CROSSINGS: usize = 64;
/// Faces that are closer together than this along a path count as coincident.
pub(super) const TOUCHING_M: f32 = 2e-4;
/// A shorter part of a segment is too imprecise to extend to the whole.
const MIN_CHORD_FRACTION: f32 = 0.01;

/// Faces of the map and of movers, sorted by distance along a segment.
pub(super) type FaceList = ArrayVec<Crossing, MAX_CROSSINGS>;
/// Hitboxes, sorted by where a segment enters them.
pub(super) type LimbList = ArrayVec<LimbCrossing, MAX_CROSSINGS>;

/// A hitbox that the line through a segment passes through.
#[derive(Clone, Copy, Debug)]
pub(super) struct LimbCrossing {
    /// Where the line is inside the hitbox, in fractions of the segment. It may start before or after the
    /// segment.
    pub span: Span,
    pub target: BodyId,
    pub life: LifeId,
    pub hitbox: u8,
    pub damage_scale: f32,
    /// The hitbox's armour, with its thickness measured along the path.
    pub armour: Option<Armour>,
}

/// Says which faces of a segment have not been fetched yet.
#[derive(Clone, Copy, Debug)]
pub(super) enum Unfetched {
    None,
    All,
    After(Crossing),
}

/// The faces of a segment that come after some point on it.
#[derive(Clone, Copy, Debug)]
pub(super) struct LaterFaces<'a> {
    pub listed: &'a [Crossing],
    pub rest: Unfetched,
}

impl LaterFaces<'_> {
    pub const ALL: Self = Self { listed: &[], rest: Unfetched::All };

    /// A fraction of the segment up to which there is certainly no face after `face`.
    pub fn next_along(&self, face: &Crossing) -> f32 {
        match (self.listed.first(), self.rest) {
            (Some(next), _) => next.along,
            (None, Unfetched::None) => 1.0,
            (None, _) => face.along,
        }
    }

    /// Visits the faces in order, and fetches more when the listed ones run out.
    pub fn visit<T>(
        &self,
        segment: &Segment,
        scene: &Scene,
        simd: Simd,
        mut visit: impl FnMut(&Crossing) -> ControlFlow<T>,
    ) -> ControlFlow<T> {
        for face in self.listed {
            visit(face)?;
        }
        let mut rest = self.rest;
        let mut faces = FaceList::new();
        while segment.refill(scene, simd, rest, &mut faces) {
            rest = segment.prepare_faces(&mut faces);
            for face in &faces {
                visit(face)?;
            }
        }
        ControlFlow::Continue(())
    }
}

/// A straight part of a bullet's path. Most steps are a single segment.
#[derive(Clone, Copy, Debug)]
pub(super) struct Segment {
    pub from: Vec3,
    pub to: Vec3,
    pub step: Step,
    /// The fraction of the step that has passed at each end.
    pub times: [f32; 2],
}

impl Segment {
    /// The fraction of the step that has passed at the fraction `along` of the segment.
    pub fn time(&self, along: f32) -> f32 {
        self.times[0] + (self.times[1] - self.times[0]) * along.min(1.0)
    }

    pub fn moment(&self, along: f32) -> Moment {
        self.step.start + (self.time(along) * (self.step.end() - self.step.start) as f32 + 0.5) as i64
    }

    /// A segment that continues from this one's end along `path`, and takes no time.
    pub fn extension(&self, path: Vec3) -> Self {
        Self { from: self.to, to: self.to + path, step: self.step, times: [self.times[1]; 2] }
    }

    /// The segment's ends, relative to something that moves from `start` to `end` during the step.
    pub fn relative_to(&self, start: Vec3, end: Vec3) -> (Vec3, Vec3) {
        (self.from - start.lerp(end, self.times[0]), self.to - start.lerp(end, self.times[1]))
    }

    /// The segment's ends in a mover's modelled frame, and the mover's placement as the segment passes it.
    pub fn relative_to_mover(&self, scene: &Scene, id: MoverId, mover: &Mover) -> (Vec3, Vec3, Placement) {
        let map = scene.map.known_by(self.step.knowledge());
        let lead = i64::from(self.step.mover_lead);
        let [start, end] = [self.step.start, self.step.end()].map(|at| map.position(id, at + lead));
        if start == end {
            let placement = mover.placement(start);
            return (placement.to_local(self.from), placement.to_local(self.to), placement);
        }
        if mover.hinge().is_none() {
            let (from, to) = self.relative_to(mover.travel * start, mover.travel * end);
            return (from, to, mover.placement(start));
        }

        // In a frame that turns, the path is a curve. It is replaced by its chord over just the part that is near the
        // mover. An end of the segment that is near the mover stays exact, so no bullet slips through between steps.
        let reach = mover.reach();
        let (direction, length_m) = (self.to - self.from).normalize_and_length();
        let center_m = (reach.min.midpoint(reach.max) - self.from).dot(direction);
        let half_m = ((reach.max - reach.min) / 2.0).dot(direction.abs());
        let [first, last] = [center_m - half_m, center_m + half_m].map(|m| (m / length_m).clamp(0.0, 1.0));
        let [first, last] = if last - first > MIN_CHORD_FRACTION { [first, last] } else { [0.0, 1.0] };
        let placement_at = |along: f32| mover.placement(start + (end - start) * self.time(along));
        let [near, far] =
            [first, last].map(|along| placement_at(along).to_local(self.from.lerp(self.to, along)));
        let path = (far - near) / (last - first);
        (near - path * first, far + path * (1.0 - last), placement_at(first.midpoint(last)))
    }

    /// Fills the empty list with the nearest faces on the segment.
    pub fn find_faces(&self, scene: &Scene, simd: Simd, faces: &mut FaceList) {
        self.find_faces_after(scene, simd, None, faces);
    }

    /// Replaces the list with the nearest of the unfetched faces. Returns false if there is nothing left to
    /// search.
    pub fn refill(&self, scene: &Scene, simd: Simd, rest: Unfetched, faces: &mut FaceList) -> bool {
        let last = match &rest {
            Unfetched::None => return false,
            Unfetched::All => None,
            Unfetched::After(last) => Some(last),
        };
        faces.clear();
        self.find_faces_after(scene, simd, last, faces);
        true
    }

    fn find_faces_after(&self, scene: &Scene, simd: Simd, last: Option<&Crossing>, faces: &mut FaceList) {
        let skip_below = |mover: Option<MoverId>| last.map_or(0, |last| last.next_order(mover));
        scene.map.geometry.crossings_from(simd, self.from, self.to, skip_below(None), faces);
        for TargetId(id) in scene.physics.movers.query(simd, self.from, self.to) {
            let Some(mover) = scene.map.movers.get(usize::from(id)) else { continue };
            if scene.map.known_by(self.step.knowledge()).is_broken(MoverId(id)) {
                continue;
            }
            let (from, to, placement) = self.relative_to_mover(scene, MoverId(id), mover);
            let mut found = FaceList::new();
            mover.geometry.crossings_from(simd, from, to, skip_below(Some(MoverId(id))), &mut found);
            for &(mut face) in &found {
                face.shell = face.shell.of_mover(MoverId(id));
                face.normal = placement.direction_to_world(face.normal);
                insert(faces, face, |face| face.along);
            }
        }
    }

    /// Prepares a list of this segment's faces for penetration, and returns which faces are still to be
    /// fetched.
    ///
    /// It drops duplicate faces, and faces at the very end of the segment, which belong to the next segment.
    /// Among coincident faces it puts back faces first, so that a bullet leaves one solid before it enters
    /// another.
    pub fn prepare_faces(&self, faces: &mut FaceList) -> Unfetched {
        if faces.len() < 2 {
            faces.retain(|face| face.along < 1.0);
            return Unfetched::None;
        }
        let path = self.to - self.from;
        let touching = TOUCHING_M / path.length();
        let mut rest = Unfetched::None;
        if faces.is_full() {
            // Coincident faces must be processed together, so the last such group is left for the next
            // search.
            let is_gap = |&index: &usize| faces[index].along - faces[index - 1].along > touching;
            faces.truncate((1..MAX_CROSSINGS).rev().find(is_gap).unwrap_or(MAX_CROSSINGS));
            rest = Unfetched::After(faces[faces.len() - 1]);
        }

        let mut kept = 0;
        for index in 0..faces.len() {
            let face = faces[index];
            let is_front = face.is_front(path);
            let mut group = kept;
            while group > 0 && face.along - faces[group - 1].along <= touching {
                group -= 1;
            }
            let is_duplicate = |other: &Crossing| {
                let is_parallel = other.normal.dot(face.normal).abs() > 0.999;
                let are_sheets =
                    other.shell.kind() == ShellKind::Sheet && face.shell.kind() == ShellKind::Sheet;
                let is_same = other.surface == face.surface && (other.shell == face.shell || are_sheets);
                is_same && other.is_front(path) == is_front && is_parallel
            };
            if face.along >= 1.0 || faces[group..kept].iter().any(is_duplicate) {
                continue;
            }
            faces[kept] = face;
            let mut position = kept;
            while !is_front && position > group && faces[position - 1].is_front(path) {
                // The faces are swapped, but their distances stay in order.
                let near = faces[position - 1].along;
                let far = faces[position].along;
                faces.swap(position - 1, position);
                faces[position - 1].along = near;
                faces[position].along = far;
                position -= 1;
            }
            kept += 1;
        }
        faces.truncate(kept);
        rest
    }
}

/// Inserts an item into a sorted list. If the list is full, the farthest item is dropped.
pub(super) fn insert<T>(list: &mut ArrayVec<T, MAX_CROSSINGS>, item: T, distance: impl Fn(&T) -> f32) {
    let index = list.partition_point(|other| distance(other) <= distance(&item));
    if index < MAX_CROSSINGS {
        list.truncate(MAX_CROSSINGS - 1);
        list.insert(index, item);
    }
}
