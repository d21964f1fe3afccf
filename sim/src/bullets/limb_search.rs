//! The narrow phase for targets: finds the hitboxes that one segment of a bullet's path passes through.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::attachment::{Attachment, Encounter};
use super::body_id::BodyId;
use super::segment::{LimbCrossing, LimbList, Segment, insert};
use super::{Physics, Scene, Sweep, Targets};
use crate::grid::{TargetId, TargetSet};
use crate::hitbox::{Armour, MAX_HITBOXES, MAX_TARGET_HITBOXES, Shape, Span};
use crate::map::{Bounds, Surface};
use crate::simd::Simd;

/// Armour that is hit at a shallow angle counts as at most four times its thickness.
const MIN_ARMOUR_COSINE: f32 = 0.25;

impl Segment {
    /// Fills the empty list with the hitboxes of every body that the segment touches.
    pub fn find_limbs(&self, scene: &Scene, simd: Simd, ignore: Option<TargetId>, limbs: &mut LimbList) {
        self.find_limbs_after(scene, simd, ignore, None, limbs);
    }

    /// Like [`Self::find_limbs`], but finds only the hitboxes that come after `last`. This continues a list
    /// that was full.
    pub fn find_limbs_after(
        &self,
        scene: &Scene,
        simd: Simd,
        ignore: Option<TargetId>,
        last: Option<&LimbCrossing>,
        limbs: &mut LimbList,
    ) {
        let sources = [(Some(scene.targets), false), (scene.targets.entities(), true)];
        for (targets, is_entity) in sources {
            let Some(targets) = targets else { continue };
            let candidates = if self.step.view.is_some_and(|view| view.spans_a_gap()) {
                TargetSet::first(targets.id_limit())
            } else if let Some(grid) = targets.grid(self.step.start.tick()) {
                grid.query(simd, self.from, self.to)
            } else {
                continue;
            };
            for target in candidates.filter(|&target| is_entity || Some(target) != ignore) {
                self.add_body_if_touched(scene, targets, BodyId { is_entity, target }, last, limbs);
            }
        }
    }

    /// Adds the hitboxes of the candidates that the segment touches. Their hitboxes beyond the segment's end
    /// are added too, so that the whole path through a body is evaluated at once.
    pub fn add_bodies(
        &self,
        scene: &Scene,
        candidates: TargetSet,
        ignore: Option<TargetId>,
        limbs: &mut LimbList,
    ) {
        for target in candidates.filter(|&target| Some(target) != ignore) {
            self.add_body_if_touched(scene, scene.targets, BodyId { is_entity: false, target }, None, limbs);
        }
    }

    #[inline]
    fn add_body_if_touched(
        &self,
        scene: &Scene,
        targets: &dyn Targets,
        body: BodyId,
        last: Option<&LimbCrossing>,
        limbs: &mut LimbList,
    ) {
        let Some(sweep) = targets.sweep(body.target, &self.step) else { return };
        let (from, to) = self.relative_to(sweep.from, sweep.to);
        if touches(sweep.bound, from, to - from) {
            self.add_body(&Scene { targets, ..*scene }, body, &sweep, last, limbs);
        }
    }

    /// Adds those parts of one target's hitboxes that are on the line and that the map does not cut off. The
    /// scene's targets are the source that it belongs to.
    fn add_body(
        &self,
        scene: &Scene,
        target: BodyId,
        sweep: &Sweep,
        last: Option<&LimbCrossing>,
        limbs: &mut LimbList,
    ) {
        let (from, to) = self.relative_to(sweep.from, sweep.to);
        let path = to - from;
        let mut shapes = ArrayVec::<Shape, MAX_TARGET_HITBOXES>::new();
        let mut on_line = ArrayVec::<LimbCrossing, MAX_TARGET_HITBOXES>::new();
        scene.targets.hitboxes(target.target, &self.step, &mut |hitboxes| {
            if hitboxes.len() > shapes.remaining_capacity() {
                return;
            }
            for (index, span) in Span::of_hitboxes(hitboxes, from, path).filter(|(_, span)| span.exit > 0.0) {
                let hitbox = &hitboxes[usize::from(index)];
                let armour = hitbox.armour.map(|armour| {
                    let normal = hitbox.shape.normal(from + path * span.enter);
                    let cosine = normal.dot(path.normalize_or_zero()).abs().max(MIN_ARMOUR_COSINE);
                    Armour { thickness_m: armour.thickness_m / cosine, ..armour }
                });
                on_line.push(LimbCrossing {
                    span,
                    target,
                    life: sweep.life,
                    hitbox: shapes.len() as u8 + index,
                    damage_scale: hitbox.damage_scale,
                    armour,
                });
            }
            // Most bullets miss, and then the shapes are not needed. Only a full list can be followed by another.
            if !on_line.is_empty() || hitboxes.len() == MAX_HITBOXES {
                shapes.extend(hitboxes.iter().map(|hitbox| hitbox.shape));
            }
        });
        if on_line.iter().any(|limb| limb.span.enter < 1.0) {
            self.add_attached_parts(scene, sweep, &shapes, &on_line, last, limbs);
        }
    }

    /// Adds the parts of the crossings `on_line` that the map does not cut off. `shapes` are all of the target's
    /// hitboxes.
    #[inline(never)]
    fn add_attached_parts(
        &self,
        scene: &Scene,
        sweep: &Sweep,
        shapes: &[Shape],
        on_line: &[LimbCrossing],
        last: Option<&LimbCrossing>,
        limbs: &mut LimbList,
    ) {
        let encounter = Encounter {
            path: [self.from, self.to],
            roots: self.times.map(|time| sweep.from.lerp(sweep.to, time)),
            bound: sweep.bound,
            mover_times: [0.0, 1.0].map(|along| self.moment(along) + i64::from(self.step.mover_lead)),
        };
        let torso = scene.targets.torso(on_line[0].target.target, &self.step);
        let scene = Scene { map: scene.map.known_by(self.step.knowledge()), ..*scene };
        let attachment = Attachment::new(&scene, encounter, shapes, torso);
        let order = |limb: &LimbCrossing| (limb.span.enter, limb.target, limb.hitbox);
        let mut attached = LimbList::new();
        let mut is_touched = false;
        for limb in on_line {
            for span in
                attachment.attached_parts(limb.hitbox.into(), limb.span).filter(|span| span.exit > 0.0)
            {
                let part = LimbCrossing { span, ..*limb };
                is_touched |= span.enter < 1.0;
                if last.is_none_or(|last| order(&part) > order(last)) {
                    insert(&mut attached, part, |limb| limb.span.enter);
                }
            }
        }
        if is_touched {
            for &limb in &attached {
                insert(limbs, limb, |limb| limb.span.enter);
            }
        }
    }
}

impl Physics {
    /// Whether a limb that passes through this surface is cut off from its body. A limb that reaches out of
    /// water is not.
    pub(crate) fn cuts_off_limbs(&self, surface: Surface) -> bool {
        !self.material(self.material_of(surface)).is_liquid()
    }
}

/// Whether the segment `from + path * t`, for `t` from 0 to 1, intersects `bound`. This is a branchless slab
/// test.
fn touches(bound: Bounds, from: Vec3, path: Vec3) -> bool {
    // A finite inverse avoids multiplying zero by infinity.
    let inverse = path.abs().max(Vec3::splat(1e-20)).copysign(path).recip();
    let low = (bound.min - from) * inverse;
    let high = (bound.max - from) * inverse;
    low.min(high).max_element().max(0.0) <= low.max(high).min_element().min(1.0)
}
