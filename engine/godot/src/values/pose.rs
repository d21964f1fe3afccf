//! The objects that describe a character's bones, clips and hitboxes.

use godot::classes::{
    BoxMesh, BoxShape3D, CapsuleMesh, CapsuleShape3D, Mesh, Shape3D, SphereMesh, SphereShape3D,
};
use godot::prelude::*;
use tickshot::Shape;
use tickshot::glam::{Mat3, Quat, Vec3};

use crate::convert::{basis, vector};

value_class! {
    /// A bone of the server's character, from [method TickshotClient.get_bones].
    TickshotBone {
        /// Its name in the character's model.
        name: GString,
        /// The index of its parent, which is lower than its own, or -1.
        parent: i64,
        /// Its rest transform in the model's space. It is not relative to the parent.
        rest: Transform3D,
    }
}

value_class! {
    /// One of the clips that the server blends into a player's pose, from [method TickshotPlayer.get_clips].
    TickshotClip {
        /// The name of the clip.
        name: GString,
        /// Its share of the pose. The weights add up to 1.
        weight: f32,
        /// The time within the clip.
        time_s: f32,
    }
}

value_class! {
    /// A hitbox that a shot fired now is tested against, from [method TickshotClient.get_hitboxes].
    TickshotHitbox {
        /// The name that hits report, such as `head`.
        limb: GString,
        /// The transform of [member shape], in world space.
        transform: Transform3D,
        /// A sphere, a capsule or a box.
        shape: Gd<Shape3D>,
    }
}

/// A shape around the origin, with the dimensions that Godot's shapes and meshes take. A capsule's axis is Y.
#[derive(Clone, Copy, PartialEq)]
pub enum Solid {
    Sphere { radius_m: f32 },
    Capsule { radius_m: f32, height_m: f32 },
    Box { size_m: Vector3 },
}

impl Solid {
    /// Splits a hitbox's shape into a solid and its transform.
    pub fn of(shape: &Shape) -> (Self, Transform3D) {
        let (solid, axes) = match *shape {
            Shape::Sphere { radius_m, .. } => (Self::Sphere { radius_m }, Mat3::IDENTITY),
            Shape::Capsule { a, b, radius_m } => {
                let rotation = Quat::from_rotation_arc(Vec3::Y, (b - a).normalize_or(Vec3::Y));
                (
                    Self::Capsule { radius_m, height_m: a.distance(b) + 2.0 * radius_m },
                    Mat3::from_quat(rotation),
                )
            }
            Shape::Box { axes, half_m, .. } => (Self::Box { size_m: vector(half_m * 2.0) }, axes),
            _ => (Self::Sphere { radius_m: 0.0 }, Mat3::IDENTITY),
        };
        (solid, Transform3D::new(basis(axes), vector(shape.center())))
    }

    pub fn size_m(self) -> Vector3 {
        match self {
            Self::Sphere { radius_m } => Vector3::splat(2.0 * radius_m),
            Self::Capsule { radius_m, height_m } => Vector3::new(2.0 * radius_m, height_m, 2.0 * radius_m),
            Self::Box { size_m } => size_m,
        }
    }

    pub fn shape(self) -> Gd<Shape3D> {
        match self {
            Self::Sphere { radius_m } => {
                let mut sphere = SphereShape3D::new_gd();
                sphere.set_radius(radius_m);
                sphere.upcast()
            }
            Self::Capsule { radius_m, height_m } => {
                let mut capsule = CapsuleShape3D::new_gd();
                capsule.set_radius(radius_m);
                capsule.set_height(height_m);
                capsule.upcast()
            }
            Self::Box { size_m } => {
                let mut cuboid = BoxShape3D::new_gd();
                cuboid.set_size(size_m);
                cuboid.upcast()
            }
        }
    }

    pub fn mesh(self) -> Gd<Mesh> {
        const SEGMENTS: i32 = 16;
        match self {
            Self::Sphere { radius_m } => {
                let mut sphere = SphereMesh::new_gd();
                sphere.set_radius(radius_m);
                sphere.set_height(2.0 * radius_m);
                sphere.set_radial_segments(SEGMENTS);
                sphere.set_rings(SEGMENTS / 2);
                sphere.upcast()
            }
            Self::Capsule { radius_m, height_m } => {
                let mut capsule = CapsuleMesh::new_gd();
                capsule.set_radius(radius_m);
                capsule.set_height(height_m);
                capsule.set_radial_segments(SEGMENTS);
                capsule.upcast()
            }
            Self::Box { size_m } => {
                let mut cuboid = BoxMesh::new_gd();
                cuboid.set_size(size_m);
                cuboid.upcast()
            }
        }
    }
}
