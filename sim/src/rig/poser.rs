//! Poses a skeleton: computes the hitboxes of a figure.
//!
//! It is fast because keyframes hold rotations in the character's axes. Blending, aim, lean, yaw and the conversion
//! to matrices therefore run on four bones at a time, and no bone waits for its parent. Only positions follow the
//! hierarchy. The only sine and cosine are for the yaw. The vector code uses only addition, multiplication, division
//! and comparison, which round identically on every processor.

use std::f32::consts::FRAC_PI_2;

use glam::{Mat3, Vec2, Vec3};
use wide::f32x4;

use super::animation::{Animation, ClipInfo, ClipList};
use super::keyframes::{BlendParams, Keyframes, MAX_ROW, Offset};
use super::stance_bounds::StanceBounds;
use super::{Limb, MAX_BONES, Rig};
use crate::hitbox::{Hitbox, Hitboxes, Shape};
use crate::map::Bounds;
use crate::pose::Figure;
use crate::simd::{Kernel, Lanes, Simd};

/// This margin keeps rounding from taking a hitbox outside the bounds.
const SLACK_M: f32 = 0.001;

/// The transform of a posed bone, in world axes and relative to the feet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BoneTransform {
    /// Its rotation from the rest pose.
    pub axes: Mat3,
    /// Its origin.
    pub position: Vec3,
}

/// A rig prepared for posing.
#[derive(Clone, Debug)]
pub struct Poser {
    keys: Keyframes,
    links: Vec<BoneLink>,
    aim_and_lean: Vec<AimAndLean>,
    /// The number of bones that must be posed to place every hitbox.
    used_bones: usize,
    limbs: Vec<Limb>,
    /// For each limb, how far it extends from its centre or from the ends of its axis.
    reaches_m: Vec<f32>,
    stance_bounds: StanceBounds,
    simd: Simd,
}

/// How a bone is attached to its parent.
#[derive(Clone, Copy, Debug)]
struct BoneLink {
    parent: Option<u8>,
    offset: Offset,
}

/// For four bones, half the angle by which each rotates for one radian of pitch, and for a full lean.
#[derive(Clone, Copy, Debug)]
struct AimAndLean {
    aim: f32x4,
    lean: f32x4,
}

/// A posed bone. The fourth lane of each vector is zero.
#[derive(Clone, Copy, Default)]
struct PosedBone {
    axes: [f32x4; 3],
    origin: f32x4,
}

/// A figure's values, clamped to their ranges.
struct PoseInputs {
    /// The sine and cosine of half the yaw, and of the yaw.
    half_sin: f32,
    half_cos: f32,
    sin: f32,
    cos: f32,
    params: BlendParams,
    pitch_rad: f32,
    lean: f32,
}

impl PoseInputs {
    #[inline(always)]
    fn of(figure: &Figure) -> Self {
        let (half_sin, half_cos) = libm::sincosf(clamp(figure.yaw_rad, -1e3, 1e3) / 2.0);
        let (sin, cos) = (2.0 * half_sin * half_cos, half_cos * half_cos - half_sin * half_sin);
        let (x, z) = (clamp(figure.velocity_mps.x, -1e3, 1e3), clamp(figure.velocity_mps.y, -1e3, 1e3));
        let params = BlendParams {
            stance: clamp(figure.stance, 0.0, 2.0),
            airborne: clamp(figure.airborne, 0.0, 1.0),
            stride: clamp(figure.stride, 0.0, 1.0),
            velocity_mps: Vec2::new(x * cos - z * sin, -x * sin - z * cos),
        };
        let pitch_rad = clamp(figure.pitch_rad, -FRAC_PI_2, FRAC_PI_2);
        Self { half_sin, half_cos, sin, cos, params, pitch_rad, lean: clamp(figure.lean, -1.0, 1.0) }
    }
}

impl Poser {
    /// Prepares a rig that has passed [`Rig::validate`].
    pub fn new(rig: &Rig) -> Self {
        let (keys, offsets) = Keyframes::new(rig);
        let links =
            rig.bones.iter().zip(offsets).map(|(bone, offset)| BoneLink { parent: bone.parent, offset });
        let aim_and_lean = rig.bones.chunks(4).map(|four| AimAndLean {
            aim: f32x4::from_array(
                [0, 1, 2, 3].map(|lane| four.get(lane).map_or(0.0, |bone| bone.aim_share / 2.0)),
            ),
            // A lean to the right turns about -Z.
            lean: f32x4::from_array(
                [0, 1, 2, 3].map(|lane| four.get(lane).map_or(0.0, |bone| -bone.lean_rad / 2.0)),
            ),
        });
        let reaches_m = rig.limbs.iter().map(|limb| match limb.solid {
            Shape::Sphere { radius_m, .. } | Shape::Capsule { radius_m, .. } => radius_m + SLACK_M,
            Shape::Box { half_m, .. } => half_m.length() + SLACK_M,
        });
        let unbounded = Self {
            keys,
            links: links.collect(),
            aim_and_lean: aim_and_lean.collect(),
            used_bones: rig.limbs.iter().map(|limb| usize::from(limb.bone) + 1).fold(0, usize::max),
            limbs: rig.limbs.clone(),
            reaches_m: reaches_m.collect(),
            stance_bounds: StanceBounds::UNBOUNDED,
            simd: Simd::detect(),
        };
        Self { stance_bounds: StanceBounds::measure(rig, |figure| unbounded.extent(figure)), ..unbounded }
    }

    /// The name of each hitbox, in the order that [`Self::pose`] gives them.
    pub fn limb_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.limbs.iter().map(|limb| limb.name.as_str())
    }

    /// Returns a box, relative to the feet, that contains the hitboxes of `figure`. The boxes of two figures, each
    /// moved to its own feet, together contain the hitboxes of any blend of the two.
    #[inline]
    pub fn bound(&self, figure: &Figure) -> Bounds {
        self.stance_bounds.bounds(clamp(figure.stance, 0.0, 2.0))
    }

    /// Replaces `hitboxes` with those of `figure`, in the world's axes and relative to its feet.
    pub fn pose(&self, figure: &Figure, hitboxes: &mut Hitboxes) {
        struct PoseHitboxes<'a>(&'a Poser, &'a Figure, &'a mut Hitboxes);
        impl Kernel for PoseHitboxes<'_> {
            type Output = ();
            #[inline(always)]
            fn run<L: Lanes>(self) {
                self.0.pose_hitboxes::<L>(self.1, self.2);
            }
        }
        self.simd.run(PoseHitboxes(self, figure, hitboxes));
    }

    #[inline(always)]
    fn pose_hitboxes<L: Lanes>(&self, figure: &Figure, hitboxes: &mut Hitboxes) {
        let mut posed_bones = [PosedBone::default(); MAX_BONES];
        self.pose_bones::<L>(figure, self.used_bones, &mut posed_bones);
        let bound = self.bound(figure);
        let (min, max) = (to_simd(bound.min), to_simd(bound.max));
        hitboxes.clear();
        for (limb, &reach_m) in self.limbs.iter().zip(&self.reaches_m) {
            let posed = &posed_bones[usize::from(limb.bone)];
            let (min, max) = (min + reach_m, max - reach_m);
            let point = |at: Vec3| to_vec3(clamp_lanes(posed.origin + posed.rotate(at), min, max));
            let shape = match limb.solid {
                Shape::Sphere { center, radius_m } => Shape::Sphere { center: point(center), radius_m },
                Shape::Capsule { a, b, radius_m } => Shape::Capsule { a: point(a), b: point(b), radius_m },
                Shape::Box { center, axes, half_m } => {
                    Shape::Box { center: point(center), axes: posed.rotate_axes(axes), half_m }
                }
            };
            hitboxes.push(Hitbox { shape, damage_scale: limb.damage_scale, armour: limb.armour });
        }
    }

    /// Returns the posed skeleton of `figure`, in the order of the rig's bones.
    pub fn bones(&self, figure: &Figure) -> impl ExactSizeIterator<Item = BoneTransform> + use<> {
        struct PoseBones<'a>(&'a Poser, &'a Figure, &'a mut [PosedBone; MAX_BONES]);
        impl Kernel for PoseBones<'_> {
            type Output = ();
            #[inline(always)]
            fn run<L: Lanes>(self) {
                self.0.pose_bones::<L>(self.1, self.0.links.len(), self.2);
            }
        }
        let mut posed_bones = [PosedBone::default(); MAX_BONES];
        self.simd.run(PoseBones(self, figure, &mut posed_bones));
        let transform = |posed: PosedBone| BoneTransform {
            axes: posed.rotate_axes(Mat3::IDENTITY),
            position: to_vec3(posed.origin),
        };
        posed_bones.into_iter().take(self.links.len()).map(transform)
    }

    /// Returns what [`Self::bones`] blends and applies for `figure`. `clips` describes each of the rig's clips.
    pub(crate) fn animation(&self, figure: &Figure, clips: &[ClipInfo]) -> Animation {
        let PoseInputs { params, pitch_rad, lean, .. } = PoseInputs::of(figure);
        let mut list = ClipList::new(clips);
        let lean_shift_m = self.keys.weigh_clips(&params, &mut list) * lean;
        list.finish(pitch_rad, lean, lean_shift_m)
    }

    /// Poses at least the first `bones` bones.
    #[inline(always)]
    fn pose_bones<L: Lanes>(&self, figure: &Figure, bones: usize, posed_bones: &mut [PosedBone; MAX_BONES]) {
        let PoseInputs { half_sin, half_cos, sin, cos, params, pitch_rad, lean } = PoseInputs::of(figure);
        let mut row = [f32x4::ZERO; MAX_ROW];
        let shift_m = self.keys.blend::<L>(&params, &mut row) * lean;

        let yaw = [f32x4::splat(half_sin), f32x4::splat(half_cos)];
        let groups = posed_bones.as_chunks_mut::<4>().0.iter_mut().zip(row.as_chunks().0);
        for ((posed_bones, &rotations), aim_and_lean) in groups.zip(&self.aim_and_lean[..bones.div_ceil(4)]) {
            let [x, y, z, w] = rotations;
            let [x, y, z, w] = rotated([x, y, z, w], sin_cos(aim_and_lean.aim * pitch_rad));
            let [z, x, y, w] = rotated([z, x, y, w], sin_cos(aim_and_lean.lean * lean));
            let [y, z, x, w] = rotated([y, z, x, w], yaw);
            for (axis, [x, y, z]) in axes_of([x, y, z, w]).into_iter().enumerate() {
                for (posed, column) in posed_bones.iter_mut().zip(f32x4::transpose([x, y, z, f32x4::ZERO])) {
                    posed.axes[axis] = column;
                }
            }
        }

        let right = Vec3::new(cos, 0.0, -sin);
        let feet = PosedBone {
            axes: [to_simd(right), to_simd(Vec3::Y), to_simd(Vec3::new(sin, 0.0, cos))],
            origin: to_simd(right * shift_m),
        };
        for (bone, link) in self.links[..bones].iter().enumerate() {
            let parent = link.parent.map_or(&feet, |parent| &posed_bones[usize::from(parent)]);
            let offset = match link.offset {
                Offset::Fixed(offset) => offset,
                Offset::Keyed(index) => row[index],
            };
            posed_bones[bone].origin = parent.origin + parent.rotate(to_vec3(offset));
        }
    }

    /// Returns how far the hitboxes of `figure` extend from its feet: outward, up and down.
    fn extent(&self, figure: &Figure) -> Vec3 {
        let mut hitboxes = Hitboxes::new();
        self.pose(figure, &mut hitboxes);
        let mut max = Vec3::ZERO;
        for (hitbox, &reach_m) in hitboxes.iter().zip(&self.reaches_m) {
            let points = match hitbox.shape {
                Shape::Sphere { center, .. } | Shape::Box { center, .. } => [center; 2],
                Shape::Capsule { a, b, .. } => [a, b],
            };
            for Vec3 { x, y, z } in points {
                max = max.max(Vec3::new(Vec2::new(x, z).length(), y, -y) + reach_m);
            }
        }
        max
    }
}

impl PosedBone {
    #[inline(always)]
    fn rotate(&self, vector: Vec3) -> f32x4 {
        self.axes[0] * vector.x + self.axes[1] * vector.y + self.axes[2] * vector.z
    }

    #[inline(always)]
    fn rotate_axes(&self, axes: Mat3) -> Mat3 {
        let rotate = |axis| to_vec3(self.rotate(axis));
        Mat3::from_cols(rotate(axes.x_axis), rotate(axes.y_axis), rotate(axes.z_axis))
    }
}

/// Returns two numbers in the ratio of sine to cosine. This is the Padé approximant of the tangent, accurate to
/// 0.0002 up to π/4. Their magnitude does not matter, since [`axes_of`] divides it out.
#[inline(always)]
fn sin_cos(angle_rad: f32x4) -> [f32x4; 2] {
    let square = angle_rad * angle_rad;
    [angle_rad * (f32x4::ONE - square * (1.0 / 15.0)), f32x4::ONE - square * 0.4]
}

/// Rotates four quaternions about the axis whose component is passed first, by twice the angle of `[sin, cos]`.
#[inline(always)]
fn rotated([x, y, z, w]: [f32x4; 4], [sin, cos]: [f32x4; 2]) -> [f32x4; 4] {
    [cos * x + sin * w, cos * y - sin * z, cos * z + sin * y, cos * w - sin * x]
}

/// Converts four quaternions of any length to the columns of their rotation matrices.
#[inline(always)]
fn axes_of([x, y, z, w]: [f32x4; 4]) -> [[f32x4; 3]; 3] {
    // Opposite keyframes could cancel to zero, which is treated as no rotation.
    let square = x * x + y * y + z * z + w * w;
    let scale = square.simd_gt(f32x4::splat(1e-20)).select(f32x4::splat(2.0) / square, f32x4::ZERO);
    let (sx, sy, sz) = (x * scale, y * scale, z * scale);
    let (xx, yy, zz, xy, xz, yz) = (x * sx, y * sy, z * sz, x * sy, x * sz, y * sz);
    let (wx, wy, wz) = (w * sx, w * sy, w * sz);
    [
        [f32x4::ONE - (yy + zz), xy + wz, xz - wy],
        [xy - wz, f32x4::ONE - (xx + zz), yz + wx],
        [xz + wy, yz - wx, f32x4::ONE - (xx + yy)],
    ]
}

/// Clamps `value` to a range. Unlike `f32::clamp`, it turns NaN into the minimum.
#[inline(always)]
fn clamp(value: f32, min: f32, max: f32) -> f32 {
    let value = if value > min { value } else { min };
    if value < max { value } else { max }
}

/// Applies [`clamp`] to each lane. Written lane by lane it compiles to two instructions, which vector selects do
/// not.
#[inline(always)]
fn clamp_lanes(values: f32x4, min: f32x4, max: f32x4) -> f32x4 {
    let values = values.to_array();
    let min = min.to_array();
    let max = max.to_array();
    let lane = |lane: usize| clamp(values[lane], min[lane], max[lane]);
    f32x4::from_array([lane(0), lane(1), lane(2), lane(3)])
}

#[inline(always)]
fn to_simd(vector: Vec3) -> f32x4 {
    f32x4::from_array([vector.x, vector.y, vector.z, 0.0])
}

#[inline(always)]
fn to_vec3(vector: f32x4) -> Vec3 {
    let [x, y, z, _] = vector.to_array();
    Vec3::new(x, y, z)
}
