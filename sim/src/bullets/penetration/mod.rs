//! Penetration: takes a bullet along one segment, through faces and hitboxes in order, and works out the
//! energy that it loses.
//!
//! This file holds the traversal and the handling of bodies. `faces` decides what happens at each face of the
//! map, `thickness` finds what lies behind a face, `media` and `liquid` track the volumes that the bullet is
//! inside, and `impacts` reports the results. The force law itself is in [`crate::material`].
//!
//! A bullet never gains energy here, because every change multiplies its remaining fraction by at most 1.

mod faces;
mod impacts;
mod liquid;
mod media;
mod thickness;

pub use faces::MAX_BOUNCES;
pub(super) use impacts::OpenImpact;
pub(super) use liquid::Liquids;
pub(super) use media::{MAX_MEDIA, Medium};

use arrayvec::ArrayVec;
use glam::Vec3;

use super::block::BulletState;
use super::body_id::{BodyId, BodySet, MAX_BODIES};
use super::events::JobEvents;
use super::resolve::Resolver;
use super::segment::{FaceList, LaterFaces, LimbCrossing, LimbList, Segment, TOUCHING_M};
use super::{Hit, Outcome, Scene};
use crate::ammo::Ammo;
use crate::map::MoverId;
use crate::material::{MaterialId, Resistance};
use crate::simd::Simd;

/// How far beyond the end of a segment a path through a body is followed.
const MAX_PASS_M: f32 = 32.0;

/// How a bullet's travel along a segment ends.
#[derive(Clone, Copy, Debug)]
pub(super) enum SegmentEnd {
    /// The bullet reaches the far end, with the fraction `kept` of the energy that it would have had in open
    /// air.
    Through {
        kept: f32,
    },
    Stopped,
    /// The bullet ricochets when the fraction `time` of the step has passed.
    Ricochet {
        time: f32,
        origin: Vec3,
        direction: Vec3,
        energy_j: f32,
    },
}

/// A bullet's path through one body so far.
struct BodyPass {
    /// The bullet's energy as it reached the body, divided by [`Penetration::cover`] at that point.
    /// Multiplying by the current `cover` gives the energy that it would have now if this body's flesh took
    /// none.
    unshielded_j: f32,
    /// The hit that does the most damage so far.
    worst: Hit,
    arrived_j: f32,
    /// The fraction of the energy that the body's armour has let through.
    past_armour: f32,
    /// The length of the path inside the body's hitboxes.
    flesh_m: f32,
    /// Where the last of those hitboxes ends.
    until_m: f32,
}

impl BodyPass {
    /// The most damaging hit, together with the effect of the whole body on the bullet.
    fn outcome(&self, flesh: Resistance) -> Hit {
        let entering_j = self.arrived_j * self.past_armour;
        Hit {
            thickness_m: self.flesh_m.min(flesh.depth_m(entering_j)),
            energy_before_j: self.arrived_j,
            energy_after_j: flesh.energy_after_j(entering_j, self.flesh_m),
            ..self.worst
        }
    }
}

/// The state of one bullet as it travels along one segment. Distances are in metres from the start of the
/// segment.
pub(super) struct Penetration<'a> {
    scene: &'a Scene<'a>,
    simd: Simd,
    ammo: &'a Ammo,
    state: &'a mut BulletState,
    targets_hit: &'a mut BodySet,
    events: &'a mut JobEvents,
    segment: &'a Segment,
    direction: Vec3,
    length_m: f32,
    /// The energy that the bullet would have at each end of the segment in open air.
    open_air_j: [f32; 2],
    at_m: f32,
    /// The fraction of the open-air energy that the bullet still has.
    kept: f32,
    /// The same fraction, but without the losses to flesh.
    cover: f32,
    last_face_m: Option<f32>,
    /// While the bullet enters or glances off a mover's face, that mover.
    entered_mover: Option<MoverId>,
    flesh_until_m: f32,
    armoured_until_m: Option<(BodyId, f32)>,
    passes: &'a mut ArrayVec<BodyPass, MAX_BODIES>,
    /// The hitboxes that have been fetched. `next_limb` is the index of the next one to enter.
    limbs: &'a mut LimbList,
    next_limb: usize,
    has_limbs: bool,
    /// This is set beyond the segment's end, where only the results for bodies are kept.
    looking_ahead: bool,
}

impl Penetration<'_> {
    /// Follows the bullet until it stops, ricochets or reaches the end of the segment, and records its hits
    /// and impacts.
    pub fn run(
        bullet: &mut Resolver,
        segment: &Segment,
        open_air_j: [f32; 2],
        faces: &mut FaceList,
        limbs: &mut LimbList,
    ) -> SegmentEnd {
        let (direction, length_m) = (segment.to - segment.from).normalize_and_length();
        if length_m == 0.0 {
            return SegmentEnd::Through { kept: 1.0 };
        }
        let mut penetration = Penetration {
            scene: bullet.scene,
            simd: bullet.simd,
            ammo: bullet.ammo,
            state: bullet.state,
            targets_hit: bullet.targets_hit,
            events: bullet.events,
            segment,
            direction,
            length_m,
            open_air_j,
            at_m: 0.0,
            kept: 1.0,
            cover: 1.0,
            last_face_m: None,
            entered_mover: None,
            flesh_until_m: 0.0,
            armoured_until_m: None,
            passes: &mut ArrayVec::new(),
            has_limbs: !limbs.is_empty(),
            limbs,
            next_limb: 0,
            looking_ahead: false,
        };
        penetration.finish(faces)
    }

    fn finish(&mut self, faces: &mut FaceList) -> SegmentEnd {
        let is_first_segment = self.segment.from == self.state.origin && self.state.bounces == 0;
        if is_first_segment && self.scene.physics.liquids.may_contain(self.segment.from) {
            // The muzzle may be under water.
            self.update_liquid(self.segment.from);
            self.update_impact(-self.direction);
        }
        let end = match self.follow(self.segment, 0.0, faces, 1.0) {
            Err(end) => end,
            Ok(()) => {
                let end = SegmentEnd::Through { kept: self.kept };
                self.look_ahead();
                end
            }
        };
        if matches!(end, SegmentEnd::Stopped) {
            self.close_impact(Outcome::Stopped, 0.0);
        }
        if self.state.reported {
            for pass in &*self.passes {
                let flesh = self.scene.physics.material(self.scene.physics.flesh).resistance(self.ammo);
                self.events.add_hit(pass.outcome(flesh));
            }
        }
        end
    }

    /// Finishes the paths through bodies that extend past the segment's end, so that a hit does not depend on
    /// where a tick ends. The bullet itself stays at the segment's end.
    fn look_ahead(&mut self) {
        if self.passes.is_empty() || self.peek_limb().is_none() {
            return;
        }
        let last_m = (self.limbs[self.limbs.len() - 1].span.enter - 1.0) * self.length_m;
        let reach_m = if self.limbs.is_full() { MAX_PASS_M } else { last_m.min(MAX_PASS_M) } + TOUCHING_M;
        let extension = self.segment.extension(self.direction * reach_m);
        let state = self.state.clone();
        let targets_hit = *self.targets_hit;
        let mut faces = FaceList::new();
        extension.find_faces(self.scene, self.simd, &mut faces);
        self.looking_ahead = true;
        let _ = self.follow(&extension, self.length_m, &mut faces, (1.0 + reach_m / self.length_m).next_up());
        *self.state = state;
        *self.targets_hit = targets_hit;
    }

    /// Advances to the end of `part`, which starts at `start_m` and ends at the fraction `end` of the
    /// segment. `faces` holds its nearest faces, and is refilled for as long as there are more.
    fn follow(
        &mut self,
        part: &Segment,
        start_m: f32,
        faces: &mut FaceList,
        end: f32,
    ) -> Result<(), SegmentEnd> {
        let part_m = part.from.distance(part.to);
        loop {
            let rest = part.prepare_faces(faces);
            for (index, face) in faces.iter().enumerate() {
                let face_m = start_m + face.along * part_m;
                self.enter_limbs_before(end.min(face_m / self.length_m))?;
                self.advance_to(face_m)?;
                self.cross_face(part, face, LaterFaces { listed: &faces[index + 1..], rest })?;
                self.last_face_m = Some(face_m);
            }
            if !part.refill(self.scene, self.simd, rest, faces) {
                break;
            }
        }
        self.enter_limbs_before(end)?;
        self.advance_to(start_m + part_m)
    }

    /// Enters each hitbox that begins before the fraction `along` of the segment.
    fn enter_limbs_before(&mut self, along: f32) -> Result<(), SegmentEnd> {
        if !self.has_limbs {
            return Ok(());
        }
        while let Some(limb) = self.peek_limb()
            && limb.span.enter < along
        {
            self.next_limb += 1;
            self.enter_limb(&limb)?;
        }
        Ok(())
    }

    /// The next hitbox to enter. More are fetched when a full list runs out.
    fn peek_limb(&mut self) -> Option<LimbCrossing> {
        if self.next_limb == self.limbs.capacity() {
            let last = self.limbs.pop();
            self.limbs.clear();
            self.segment.find_limbs_after(
                self.scene,
                self.simd,
                self.state.ignore,
                last.as_ref(),
                self.limbs,
            );
            self.next_limb = 0;
        }
        self.limbs.get(self.next_limb).copied()
    }

    fn along(&self) -> f32 {
        if self.at_m < self.length_m { self.at_m / self.length_m } else { 1.0 }
    }

    fn point(&self) -> Vec3 {
        self.segment.from + self.direction * self.at_m
    }

    fn energy_j(&self) -> f32 {
        let [start_j, end_j] = self.open_air_j;
        (start_j + (end_j - start_j) * self.along()) * self.kept
    }

    /// The fraction of its energy that the bullet would keep after `length_m` of a material.
    fn fraction_kept_through(&self, material: MaterialId, length_m: f32) -> f32 {
        let energy_j = self.energy_j();
        let material = self.scene.physics.material(material);
        let after_j = material.resistance(self.ammo).energy_after_j(energy_j, length_m);
        if after_j > 0.0 { after_j / energy_j } else { 0.0 }
    }

    /// Reduces the energy to the given fractions. Where flesh and cover overlap, only the one that resists
    /// more counts.
    fn apply_loss(&mut self, cover_fraction: f32, flesh_fraction: f32) -> Result<(), SegmentEnd> {
        self.kept *= cover_fraction.min(flesh_fraction);
        self.cover *= cover_fraction;
        if self.kept > 1e-9 { Ok(()) } else { Err(SegmentEnd::Stopped) }
    }

    fn enter_limb(&mut self, limb: &LimbCrossing) -> Result<(), SegmentEnd> {
        self.advance_to(limb.span.enter * self.length_m)?;
        let exit_m = limb.span.exit * self.length_m;
        self.flesh_until_m = self.flesh_until_m.max(exit_m);
        let is_first_touch = !self.targets_hit.contains(limb.target);
        let arrived_j = self.energy_j();
        let kept = self.kept;
        let unshielded_j = arrived_j / self.cover;
        if is_first_touch {
            // A body inside cover ends the current impact, so that the bullet's stop is never reported before
            // the hit.
            self.close_impact(Outcome::Passed, arrived_j);
        }

        let mut past_armour = Ok(());
        if let Some(armour) = limb.armour {
            // Overlapping armoured hitboxes count as one layer. Armour that was entered before this segment
            // has already been charged.
            let layer = self
                .armoured_until_m
                .filter(|&(target, until_m)| target == limb.target && self.at_m < until_m);
            if layer.is_none() && (limb.span.enter >= 0.0 || is_first_touch) {
                past_armour =
                    self.apply_loss(self.fraction_kept_through(armour.material, armour.thickness_m), 1.0);
            }
            self.armoured_until_m =
                Some((limb.target, layer.map_or(exit_m, |(_, until_m)| until_m.max(exit_m))));
        }

        if is_first_touch {
            self.events.counters.hit_target += u64::from(!self.state.hit_target);
            self.state.hit_target = true;
            self.targets_hit.insert(limb.target);
            self.passes.push(BodyPass {
                unshielded_j,
                worst: self.hit(limb, unshielded_j),
                arrived_j,
                past_armour: self.kept / kept,
                flesh_m: (exit_m - self.at_m).max(0.0),
                until_m: exit_m,
            });
        } else if let Some(index) = self.passes.iter().position(|pass| pass.worst.body() == limb.target) {
            let hit = self.hit(limb, self.passes[index].unshielded_j);
            let pass = &mut self.passes[index];
            if hit.damage > pass.worst.damage {
                pass.worst = hit;
            }
            pass.past_armour *= self.kept / kept;
            pass.flesh_m += (exit_m - pass.until_m.max(self.at_m)).max(0.0);
            pass.until_m = pass.until_m.max(exit_m);
        }
        past_armour
    }

    fn hit(&self, limb: &LimbCrossing, unshielded_j: f32) -> Hit {
        let energy_j = unshielded_j * self.cover;
        Hit {
            shot: self.state.id,
            ammo: self.state.ammo,
            target: limb.target.target,
            is_entity: limb.target.is_entity,
            life: limb.life,
            hitbox: limb.hitbox,
            at: self.segment.moment(self.along()),
            point: self.point(),
            energy_j,
            damage: 1e-3 * energy_j * self.ammo.damage_per_kj * limb.damage_scale,
            thickness_m: 0.0,
            energy_before_j: 0.0,
            energy_after_j: 0.0,
        }
    }
}
