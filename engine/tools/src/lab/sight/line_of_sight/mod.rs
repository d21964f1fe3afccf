//! Decides by brute force whether any part of a player can be seen from an eye.
//!
//! Every point on every hitbox is tested, until one is visible. Two shortcuts save time without changing the answer.
//! The point that was visible in the last frame is tried first. The triangles that hid the player in the last frame are
//! tried before the whole map, and on whole hitboxes before single points.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::Vec3;
use tickshot::{Figure, Moment};
use tickshot_sim::hitbox::Hitboxes;
use tickshot_sim::map::{Blocks, Geometry};
use tickshot_sim::map::{MapView, Placement};
use tickshot_sim::match_assets::MatchAssets;

use super::hitbox_points::{PlacedHitbox, SurfacePoint, surface_points};
use super::shadow::Shadow;
use super::triangle_tree::TriangleTree;

/// A clear ray counts only if two parallel rays at this distance are clear too. Otherwise the cracks that rounding
/// leaves between a level's triangles would count as openings.
const MIN_GAP_M: f32 = 0.001;
/// The number of blocking triangles that are remembered for one viewer and target.
const MAX_BLOCKERS: usize = 24;
/// The torso is the player's collision cylinder, made smaller by this much to allow for the quantisation of poses.
const TORSO_MARGIN_M: f32 = 0.03;

/// The static geometry, or one mover.
struct Part {
    /// The surfaces that block sight.
    opaque: TriangleTree,
    /// The surfaces that cut off limbs, which are those that block both players and bullets.
    walls: TriangleTree,
    /// This is `None` while the part is broken.
    placement: Option<Placement>,
}

impl Part {
    fn new(geometry: &Geometry) -> Self {
        let meets_bullets: BTreeSet<_> =
            geometry.triangles_of(Blocks::BULLETS).map(|triangle| triangle.surface).collect();
        let walls = geometry
            .triangles_of(Blocks::PLAYERS)
            .filter(|triangle| meets_bullets.contains(&triangle.surface));
        Self {
            opaque: TriangleTree::new(
                geometry.triangles_of(Blocks::SIGHT).map(|triangle| triangle.corners).collect(),
            ),
            walls: TriangleTree::new(walls.map(|triangle| triangle.corners).collect()),
            placement: Some(Placement::default()),
        }
    }

    fn has_wall_between(&self, from: Vec3, to: Vec3) -> bool {
        self.placement.is_some_and(|placement| {
            self.walls.blocker(placement.to_local(from), placement.to_local(to)).is_some()
        })
    }
}

#[derive(Clone, Copy)]
struct TriangleId {
    part: usize,
    triangle: usize,
}

/// A triangle that may hide the current target.
struct Blocker {
    id: TriangleId,
    shadow: Shadow,
    /// Whether it has hidden anything in this frame.
    is_used: bool,
}

/// What the last test of one viewer and target found. It affects only the speed of the next test.
#[derive(Clone, Default)]
pub(super) struct Hints {
    visible: Option<(usize, SurfacePoint)>,
    blockers: Vec<TriangleId>,
}

/// A visible point of a player.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sighting {
    /// The index of its hitbox in the rig.
    pub limb: usize,
    pub point: Vec3,
}

/// A map and a character, prepared for brute-force tests.
pub(super) struct LineOfSight {
    assets: Arc<MatchAssets>,
    /// The static geometry, followed by the movers.
    parts: Vec<Part>,
    /// The points on each of the rig's hitboxes.
    points: Vec<Vec<SurfacePoint>>,
}

impl LineOfSight {
    pub fn new(assets: Arc<MatchAssets>) -> Self {
        let movers = assets.map.movers.iter().map(|mover| &mover.geometry);
        Self {
            parts: [&assets.map.geometry].into_iter().chain(movers).map(Part::new).collect(),
            points: assets.content.rig.limbs.iter().map(|limb| surface_points(&limb.solid)).collect(),
            assets,
        }
    }

    /// Puts the movers where they are in `map` at the time `at`.
    pub fn place_movers(&mut self, map: MapView<'_>, at: Moment) {
        for (part, (id, _)) in self.parts[1..].iter_mut().zip(map.all_movers()) {
            part.placement = if map.is_broken(id) { None } else { Some(map.placement(id, at)) };
        }
    }

    /// Returns a point of `target`, which is in world space, that is visible from `eye`.
    pub fn find_visible_point(&self, eye: Vec3, target: &Figure, hints: &mut Hints) -> Option<Sighting> {
        hints.blockers.retain(|id| self.parts[id.part].placement.is_some());
        let mut blockers: Vec<_> = hints.blockers.drain(..).map(|id| self.blocker(id, eye)).collect();
        let found = self.search(eye, target, hints.visible, &mut blockers);
        hints.blockers.extend(blockers.iter().filter(|blocker| blocker.is_used).map(|blocker| blocker.id));
        hints.visible = found.map(|(sighting, point)| (sighting.limb, point));
        found.map(|(sighting, _)| sighting)
    }

    fn search(
        &self,
        eye: Vec3,
        target: &Figure,
        last_visible: Option<(usize, SurfacePoint)>,
        blockers: &mut Vec<Blocker>,
    ) -> Option<(Sighting, SurfacePoint)> {
        let bound = self.assets.poser.bound(target).moved(target.position);
        if is_covered(blockers, |shadow| shadow.covers_box(bound.min, bound.max)) {
            return None;
        }
        let mut hitboxes = Hitboxes::new();
        self.assets.poser.pose(target, &mut hitboxes);
        let place = |limb: usize| PlacedHitbox::new(&hitboxes[limb].shape, target.position);
        let test = |limb: usize, hitbox: &PlacedHitbox, point: SurfacePoint, blockers: &mut Vec<Blocker>| {
            let position = hitbox.position(point);
            if is_covered(blockers, |shadow| shadow.covers_sphere(position, 0.0)) {
                return None;
            }
            if let Some(id) = self.cast(eye, position) {
                blockers.truncate(MAX_BLOCKERS - 1);
                blockers.insert(0, Blocker { is_used: true, ..self.blocker(id, eye) });
                return None;
            }
            let is_visible = !self.is_crack(eye, position)
                && self.is_attached(target, limb, position, hitbox.position_on_axis(point));
            is_visible.then_some((Sighting { limb, point: position }, point))
        };

        if let Some((limb, point)) = last_visible
            && let Some(found) = test(limb, &place(limb), point, blockers)
        {
            return Some(found);
        }
        for (limb, points) in self.points.iter().enumerate() {
            let hitbox = place(limb);
            let covers_hitbox =
                |shadow: &Shadow| hitbox.ends.iter().all(|&end| shadow.covers_sphere(end, hitbox.radius_m));
            if is_covered(blockers, covers_hitbox) {
                continue;
            }
            for &point in points {
                if let Some(found) = test(limb, &hitbox, point, blockers) {
                    return Some(found);
                }
            }
        }
        None
    }

    fn blocker(&self, id: TriangleId, eye: Vec3) -> Blocker {
        let part = &self.parts[id.part];
        let corners = part
            .opaque
            .corners(id.triangle)
            .map(|corner| part.placement.unwrap_or_default().to_world(corner));
        Blocker { id, shadow: Shadow::new(corners, eye), is_used: false }
    }

    /// Returns a triangle that blocks sight between two points.
    fn cast(&self, from: Vec3, to: Vec3) -> Option<TriangleId> {
        self.parts.iter().enumerate().find_map(|(index, part)| {
            let placement = part.placement?;
            let triangle = part.opaque.blocker(placement.to_local(from), placement.to_local(to))?;
            Some(TriangleId { part: index, triangle })
        })
    }

    /// Whether a clear ray passes through a gap that is narrower than about [`MIN_GAP_M`].
    fn is_crack(&self, from: Vec3, to: Vec3) -> bool {
        let (across, up) = (to - from).normalize_or(Vec3::X).any_orthonormal_pair();
        [across, up].iter().any(|&side| self.cast(from + side * MIN_GAP_M, to + side * MIN_GAP_M).is_some())
    }

    /// Whether a path leads from `point` on a limb to the torso without crossing a wall. It follows the skeleton from
    /// `on_axis`, joint by joint, until a straight line remains.
    fn is_attached(&self, target: &Figure, limb: usize, point: Vec3, on_axis: Vec3) -> bool {
        let content = &self.assets.content;
        let movement = &content.movement;
        let size = movement.at_stance(target.stance);
        let top = target.position + Vec3::Y * (size.height_m - TORSO_MARGIN_M);
        let knee_m = movement.step_m.min(0.6 * size.eye_m);
        let bottom = (target.position + Vec3::Y * (knee_m + TORSO_MARGIN_M)).min(top);

        let center = bottom.midpoint(top);
        let radius_m = movement.radius_m - TORSO_MARGIN_M;
        let passes_through_torso = |mover: &Part| {
            let half_spans = [Vec3::X * radius_m, top - center, Vec3::Z * radius_m];
            half_spans.iter().any(|&half| mover.has_wall_between(center - half, center + half))
        };
        let is_clear = |from: Vec3, to: Vec3| {
            let cuts = |mover: &Part| mover.has_wall_between(from, to) && !passes_through_torso(mover);
            !self.parts[0].has_wall_between(from, to) && !self.parts[1..].iter().any(cuts)
        };
        let reaches_torso = |from: Vec3| is_clear(from, from.clamp(bottom, top));
        if reaches_torso(point) {
            return true;
        }

        let bones: Vec<_> = self.assets.poser.bones(target).collect();
        let parent_of = |&bone: &u8| content.rig.bones[usize::from(bone)].parent;
        let joints = std::iter::successors(Some(content.rig.limbs[limb].bone), parent_of)
            .map(|bone| target.position + bones[usize::from(bone)].position);
        let mut reached = point;
        for joint in [on_axis].into_iter().chain(joints) {
            if !is_clear(reached, joint) {
                return false;
            }
            if reaches_torso(joint) {
                return true;
            }
            reached = joint;
        }
        false
    }
}

/// Whether `covers` holds for the shadow of any of `blockers`. That one is moved to the front, since it is likely to
/// hide the next point too.
#[inline]
fn is_covered(blockers: &mut [Blocker], covers: impl Fn(&Shadow) -> bool) -> bool {
    let Some(index) = blockers.iter().position(|blocker| covers(&blocker.shadow)) else { return false };
    blockers[index].is_used = true;
    if index > 0 {
        blockers.swap(0, index);
    }
    true
}

#[cfg(test)]
mod tests;
