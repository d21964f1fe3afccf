//! A character as data: a skeleton, the hitboxes on it, and its animation clips.
//!
//! A [`Rig`] is the form that is sent to clients, and a [`Poser`] is the same data laid out for fast posing. In the
//! rest pose every bone has the character's own axes: X to its right, Y up and -Z forward. The origin is between the
//! feet.

mod animation;
mod keyframes;
mod poser;
mod skeleton;
mod stance_bounds;
mod validate;

#[cfg(test)]
mod tests;

pub use animation::{Animation, ClipAdjustment, ClipInfo, ClipWeight, MAX_BLENDED_CLIPS};
pub use poser::{BoneTransform, Poser};
pub use skeleton::{BonePose, MAX_SKELETON_BONES, MAX_SKELETON_NAME_BYTES, Skeleton, SkeletonBone};

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::hitbox::{Armour, Shape};

/// The most bones in a rig.
pub const MAX_BONES: usize = 32;
/// The most clips in a rig.
const MAX_CLIPS: usize = 64;
/// The most joint transforms in all clips together. This keeps a rig under 256 KiB on the wire, apart from its
/// skeleton.
pub const MAX_JOINTS: usize = 11_264;
/// The most gaits in one stance.
pub const MAX_GAITS: usize = 3;
/// The longest name of a bone or limb.
pub const MAX_NAME_BYTES: usize = 64;
/// The greatest size of a hitbox, and the farthest that it or a bone may be from its parent along any axis.
pub const MAX_LENGTH_M: f32 = 7.5;

/// A character's skeleton, hitboxes and animation clips.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rig {
    /// The skeleton. Parents come before their children.
    #[doc(hidden)]
    pub bones: Vec<Bone>,
    /// The hitboxes. A hit identifies its limb by an index into this list.
    pub limbs: Vec<Limb>,
    /// Still poses and looping animations, which the stances refer to by index.
    #[doc(hidden)]
    pub clips: Vec<Clip>,
    /// The clips to use when standing, crouched and prone.
    #[doc(hidden)]
    pub stances: [StanceClips; 3],
    /// The same bones and clips in the model's own terms. It may be empty, and only drawing uses it.
    #[doc(hidden)]
    #[serde(default)]
    pub skeleton: Skeleton,
}

/// One rigid part of a skeleton.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bone {
    /// The name that files use.
    pub name: String,
    /// The index of its parent bone. A root bone has none, and is placed relative to the feet.
    pub parent: Option<u8>,
    /// The fraction of the view's pitch that the bone follows, including what its parents contribute.
    pub aim_share: f32,
    /// How far a full lean rolls the bone, including what its parents contribute.
    pub lean_rad: f32,
}

/// A named hitbox on a bone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limb {
    /// The name that hit reports use.
    pub name: String,
    /// The index of the bone that carries it, in the order of the character's skeleton.
    pub bone: u8,
    /// Its shape in the rest pose, relative to the bone's origin.
    pub solid: Shape,
    /// The factor by which a hit on this limb multiplies damage.
    pub damage_scale: f32,
    /// The armour that covers it, if any.
    pub armour: Option<Armour>,
}

/// An animation whose keyframes are spread evenly over one walk cycle. A clip with one keyframe is a still pose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clip {
    /// One joint for each bone of the first keyframe, then of the second, and so on.
    pub joints: Vec<Joint>,
}

/// The quantised transform of one bone in one keyframe.
///
/// The rotation is from the rest pose, in the character's axes and not the parent's. All bones can therefore be
/// blended in parallel, since no rotation depends on another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Joint {
    /// The rotation. Recordings store this field's name.
    turn: [i16; 4],
    offset: [i16; 3],
}

impl Joint {
    const STEPS_PER_M: f32 = 4096.0;

    /// Creates a joint from a unit quaternion (x, y, z, w) and the bone's offset from its parent, in the parent's
    /// axes.
    pub fn new(rotation: [f32; 4], offset_m: Vec3) -> Self {
        Self {
            turn: rotation.map(|part| (part * f32::from(i16::MAX)).round() as i16),
            offset: offset_m.to_array().map(|part| (part * Self::STEPS_PER_M).round() as i16),
        }
    }

    /// Returns the rotation as a quaternion (x, y, z, w).
    pub fn rotation(self) -> [f32; 4] {
        self.turn.map(|part| f32::from(part) / f32::from(i16::MAX))
    }

    /// Returns the bone's offset from its parent, in the parent's axes.
    pub fn offset_m(self) -> Vec3 {
        Vec3::from(self.offset.map(f32::from)) / Self::STEPS_PER_M
    }
}

/// The clips of one stance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StanceClips {
    /// The clip whose first keyframe is shown at a standstill.
    pub idle: u8,
    /// The clip whose first keyframe is shown in the air.
    pub airborne: u8,
    /// The clip whose first keyframe is shown halfway between the next taller stance and this one. Without it, the
    /// two stances blend directly. It is unused for standing.
    pub halfway: Option<u8>,
    /// The gaits, slowest first. With none, the character slides in its idle pose.
    pub gaits: Vec<Gait>,
    /// How far a full lean shifts the whole body, besides rolling its bones.
    pub lean_shift_m: f32,
}

/// A way of moving, such as a walk or a sprint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gait {
    /// The speed at which it plays alone. Other speeds blend it with its neighbours.
    pub speed_mps: f32,
    /// The clips for going forward, back, left and right.
    pub clips: [u8; 4],
}

impl Rig {
    /// Returns a simple rig for tests, 1.8 m tall, with one bone and the limbs `head`, `torso` and `legs`.
    ///
    /// When it stands, the head is a sphere of radius 0.12 m at a height of 1.68 m. The torso is a capsule of radius
    /// 0.2 m from 1.05 to 1.36 m, and the legs are a capsule of radius 0.15 m from 0.15 to 0.75 m. It sinks to
    /// crouch, lies face down when prone, and shifts sideways to lean.
    pub fn mannequin() -> Self {
        let up = |height_m: f32| Vec3::Y * height_m;
        let capsule = |a, b, radius_m| Shape::Capsule { a: up(a), b: up(b), radius_m };
        let limb = |name: &str, solid, damage_scale| Limb {
            name: name.into(),
            bone: 0,
            solid,
            damage_scale,
            armour: None,
        };
        let still = |rotation, offset_m| Clip { joints: vec![Joint::new(rotation, offset_m)] };
        let identity = [0.0, 0.0, 0.0, 1.0];
        let half = std::f32::consts::FRAC_1_SQRT_2;
        Self {
            bones: vec![Bone { name: "body".into(), parent: None, aim_share: 0.0, lean_rad: 0.0 }],
            limbs: vec![
                limb("head", Shape::Sphere { center: up(1.68), radius_m: 0.12 }, 4.0),
                limb("torso", capsule(1.05, 1.36, 0.2), 1.0),
                limb("legs", capsule(0.15, 0.75, 0.15), 0.5),
            ],
            clips: vec![
                still(identity, Vec3::ZERO),
                still(identity, up(-0.55)),
                still([-half, 0.0, 0.0, half], Vec3::new(0.0, 0.25, 1.68)),
            ],
            stances: [0, 1, 2].map(|idle| StanceClips {
                idle,
                airborne: idle,
                halfway: None,
                gaits: Vec::new(),
                lean_shift_m: 0.35,
            }),
            skeleton: Skeleton::default(),
        }
    }
}
