//! Validation of a rig. No use of a valid rig can panic, hang or produce a hitbox that is not finite.

use std::f32::consts::FRAC_PI_2;

use glam::{Mat3, Vec3};

use super::{
    Bone, Limb, MAX_BONES, MAX_CLIPS, MAX_GAITS, MAX_JOINTS, MAX_LENGTH_M, MAX_NAME_BYTES, Rig, StanceClips,
};
use crate::hitbox::{MAX_HITBOXES, Shape};
use crate::invalid::Invalid;

const MIN_SIZE_M: f32 = 0.001;

impl Rig {
    /// Checks every size and index in the rig. The error names the first invalid field. Armour materials are not
    /// checked, because the rig does not know the material table.
    pub fn validate(&self) -> Result<(), Invalid> {
        check_count("bones", self.bones.len(), 1, MAX_BONES)?;
        check_count("hitboxes", self.limbs.len(), 1, MAX_HITBOXES)?;
        check_count("clips", self.clips.len(), 1, MAX_CLIPS)?;
        for (index, bone) in self.bones.iter().enumerate() {
            bone.validate(index).map_err(|error| error.within(&bone.name).within("bones"))?;
        }
        for limb in &self.limbs {
            limb.validate(self.bones.len()).map_err(|error| error.within(&limb.name).within("hitboxes"))?;
        }
        self.validate_clips()?;
        for (stance, name) in self.stances.iter().zip(["standing", "crouched", "prone"]) {
            stance.validate(self.clips.len()).map_err(|error| error.within(name))?;
        }
        self.skeleton.validate(self).map_err(|error| error.within("skeleton"))
    }

    fn validate_clips(&self) -> Result<(), Invalid> {
        let joints = || self.clips.iter().flat_map(|clip| &clip.joints);
        let count = joints().count();
        if count > MAX_JOINTS {
            let cause = format!("come to {count} keys times bones, and the limit is {MAX_JOINTS}");
            return Err(Invalid::new("clips", cause));
        }
        if self.clips.iter().any(|clip| clip.joints.is_empty() || clip.joints.len() % self.bones.len() != 0) {
            return Err(Invalid::new(
                "clips",
                "must each have at least one key, with a joint for every bone",
            ));
        }
        let is_unit =
            |rotation: [f32; 4]| (rotation.iter().map(|part| part * part).sum::<f32>() - 1.0).abs() < 0.01;
        if !joints().all(|joint| is_unit(joint.rotation())) {
            return Err(Invalid::new("clips", "hold a rotation that is not a unit quaternion"));
        }
        if joints().any(|joint| joint.offset_m().abs().max_element() > MAX_LENGTH_M) {
            return Err(Invalid::new("clips", format!("put a bone over {MAX_LENGTH_M} m from its parent")));
        }
        Ok(())
    }
}

impl Bone {
    fn validate(&self, index: usize) -> Result<(), Invalid> {
        check_name(&self.name)?;
        if self.parent.is_some_and(|parent| usize::from(parent) >= index) {
            return Err(Invalid::new("parent", "must come before its child"));
        }
        Invalid::check("aim", self.aim_share, -1.001..=1.001)?;
        Invalid::check("lean_rad", self.lean_rad, -FRAC_PI_2..=FRAC_PI_2)
    }
}

impl Limb {
    fn validate(&self, bones: usize) -> Result<(), Invalid> {
        check_name(&self.name)?;
        Invalid::check("bone", usize::from(self.bone), 0..=bones - 1)?;
        Invalid::check("damage_scale", self.damage_scale, 0.0..=1000.0)?;
        if let Some(armour) = self.armour {
            Invalid::check("armour.thickness_m", armour.thickness_m, 0.0..=1.0)?;
        }
        match self.solid {
            Shape::Sphere { center, radius_m } => {
                check_near_bone("center_m", center)?;
                Invalid::check("radius_m", radius_m, MIN_SIZE_M..=MAX_LENGTH_M)
            }
            Shape::Capsule { a, b, radius_m } => {
                check_near_bone("from_m", a)?;
                check_near_bone("to_m", b)?;
                Invalid::check("radius_m", radius_m, MIN_SIZE_M..=MAX_LENGTH_M)
            }
            Shape::Box { center, axes, half_m } => {
                check_near_bone("center_m", center)?;
                if !(axes.transpose() * axes).abs_diff_eq(Mat3::IDENTITY, 1e-4) {
                    return Err(Invalid::new("turn_deg", "must be a rotation"));
                }
                for size in (half_m * 2.0).to_array() {
                    Invalid::check("size_m", size, MIN_SIZE_M..=MAX_LENGTH_M)?;
                }
                Ok(())
            }
        }
    }
}

impl StanceClips {
    fn validate(&self, clips: usize) -> Result<(), Invalid> {
        let check_clip = |key, clip: u8| Invalid::check(key, usize::from(clip), 0..=clips - 1);
        check_clip("idle", self.idle)?;
        check_clip("airborne", self.airborne)?;
        if let Some(clip) = self.halfway {
            check_clip("halfway", clip)?;
        }
        Invalid::check("lean_shift_m", self.lean_shift_m, -MAX_LENGTH_M..=MAX_LENGTH_M)?;
        check_count("gaits", self.gaits.len(), 0, MAX_GAITS)?;
        let mut slower_mps = 0.0;
        for gait in &self.gaits {
            Invalid::check("gaits.speed_mps", gait.speed_mps, slower_mps + 0.01..=100.0)?;
            for clip in gait.clips {
                check_clip("gaits", clip)?;
            }
            slower_mps = gait.speed_mps;
        }
        Ok(())
    }
}

fn check_count(key: &str, count: usize, min: usize, max: usize) -> Result<(), Invalid> {
    if (min..=max).contains(&count) {
        return Ok(());
    }
    Err(Invalid::new(key, format!("has {count} entries, but must have from {min} to {max}")))
}

fn check_name(name: &str) -> Result<(), Invalid> {
    if name.is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control) {
        let cause = format!("must be from 1 to {MAX_NAME_BYTES} bytes, with no control characters");
        return Err(Invalid::new("name", cause));
    }
    Ok(())
}

fn check_near_bone(key: &str, point: Vec3) -> Result<(), Invalid> {
    if point.abs().cmple(Vec3::splat(MAX_LENGTH_M)).all() {
        return Ok(());
    }
    Err(Invalid::new(key, format!("must be within {MAX_LENGTH_M} m of its bone")))
}
