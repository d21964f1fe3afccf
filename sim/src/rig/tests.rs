//! Checks the poser against a plain scalar skeleton, and checks its bounds, continuity and validation.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{DQuat, DVec3, Mat3, Vec2, Vec3};

use super::*;
use crate::hitbox::{Hitboxes, Shape};
use crate::map::Bounds;
use crate::pose::Figure;
use crate::random::Random;

fn vector(random: &mut Random, max: f32) -> Vec3 {
    Vec3::from([(); 3].map(|()| random.range(-max, max)))
}

/// Builds a random rig of 11 bones, with every kind of limb and a different clip for every state. Its rotations are
/// within `max_rad` of the rest pose about each axis, and are stored with either sign.
fn random_rig(random: &mut Random, max_rad: f32) -> Rig {
    let bones: Vec<_> = (0..11)
        .map(|index| Bone {
            name: format!("bone {index}"),
            parent: (index > 0).then(|| random.below(index) as u8),
            aim_share: random.range(-1.0, 1.0),
            lean_rad: random.range(-1.0, 1.0),
        })
        .collect();
    let limbs = (0..9).map(|index| {
        let a = vector(random, 0.2);
        let b = vector(random, 0.2);
        let radius_m = random.range(0.05, 0.2);
        let solids = [
            Shape::Sphere { center: a, radius_m },
            Shape::Capsule { a, b, radius_m },
            Shape::Box { center: a, axes: Mat3::from_rotation_z(0.4), half_m: b.abs() + 0.01 },
        ];
        let name = format!("limb {index}");
        let bone = index as u8 + 2;
        Limb { name, bone, solid: solids[index % 3], damage_scale: 1.0, armour: None }
    });
    let limbs = limbs.collect();
    let fixed: Vec<_> = bones.iter().map(|_| vector(random, 0.3)).collect();
    let mut joint = |index: usize| {
        let rotation = DQuat::from_scaled_axis(vector(random, max_rad).as_dvec3());
        let rotation = if random.chance(0.5) { rotation } else { -rotation };
        let slide = if index.is_multiple_of(2) { vector(random, 0.1) } else { Vec3::ZERO };
        Joint::new(
            rotation.to_array().map(|part| part as f32),
            fixed[index % 11] + slide * f32::from(index % 11 < 4),
        )
    };
    let clips = (0..31).map(|_| Clip { joints: (0..3 * 11).map(&mut joint).collect() }).collect();
    let stances = [0, 10, 20].map(|first| {
        let gait = |speed_mps, slot| Gait {
            speed_mps,
            clips: [0, 1, 2, 3].map(|direction| first + slot + direction),
        };
        StanceClips {
            halfway: (first == 20).then_some(30),
            idle: first,
            airborne: first + 1,
            gaits: vec![gait(2.0, 2), gait(5.0, 6)],
            lean_shift_m: 0.1,
        }
    });
    let rig = Rig { bones, limbs, clips, stances, skeleton: Skeleton::default() };
    rig.validate().unwrap();
    rig
}

fn any_figure(random: &mut Random) -> Figure {
    Figure {
        position: vector(random, 0.3),
        velocity_mps: Vec2::from(random.in_disc()) * 7.0,
        yaw_rad: random.range(0.0, TAU),
        pitch_rad: random.range(-FRAC_PI_2, FRAC_PI_2),
        lean: random.range(-1.0, 1.0),
        stance: random.range(-0.5, 2.5).clamp(0.0, 2.0),
        airborne: random.range(-1.0, 1.5).clamp(0.0, 1.0),
        stride: random.unit(),
        ..Figure::default()
    }
}

fn posed(poser: &Poser, figure: &Figure) -> Hitboxes {
    let mut hitboxes = Hitboxes::new();
    poser.pose(figure, &mut hitboxes);
    hitboxes
}

fn bounds_of(shape: &Shape) -> Bounds {
    match *shape {
        Shape::Sphere { center, radius_m } => Bounds::of([center]).grown(radius_m),
        Shape::Capsule { a, b, radius_m } => Bounds::of([a, b]).grown(radius_m),
        Shape::Box { center, axes, half_m } => {
            Bounds::of([center - axes.abs() * half_m, center + axes.abs() * half_m])
        }
    }
}

/// Returns the weight of every (clip, keyframe) of a [`random_rig`], as products of tent functions.
fn plain_weights(rig: &Rig, figure: &Figure) -> Vec<(u8, usize, f32)> {
    let tent = |distance: f32| (1.0 - distance.abs()).max(0.0);
    let world = Vec3::new(figure.velocity_mps.x, 0.0, figure.velocity_mps.y);
    let own = Mat3::from_rotation_y(-figure.yaw_rad) * world;
    let directions = [-own.z, own.z, -own.x, own.x].map(|part| part.max(0.0) / (own.x.abs() + own.z.abs()));
    let pace =
        if own.length() < 2.0 { own.length() / 2.0 } else { (1.0 + (own.length() - 2.0) / 3.0).min(2.0) };
    let halfway = tent(2.0 * (figure.stance - 1.5));
    let mut weights = vec![(rig.stances[2].halfway.unwrap(), 0, halfway)];
    for (index, stance) in rig.stances.iter().enumerate() {
        let share = (tent(figure.stance - index as f32) - halfway / 2.0).max(0.0);
        let grounded = share * (1.0 - figure.airborne);
        weights
            .extend([(stance.airborne, 0, share * figure.airborne), (stance.idle, 0, grounded * tent(pace))]);
        for (gait, slot) in stance.gaits.iter().zip([1.0, 2.0]) {
            for (clip, direction) in gait.clips.into_iter().zip(directions) {
                let weight = grounded * tent(pace - slot) * direction;
                weights.extend(
                    (0..=3).map(|key| (clip, key % 3, weight * tent(figure.stride * 3.0 - key as f32))),
                );
            }
        }
    }
    weights
}

/// The reference implementation poses one bone at a time, in `f64`, with library quaternions and exact trigonometry.
fn plain_bones(rig: &Rig, figure: &Figure) -> Vec<(DQuat, DVec3)> {
    let yaw = DQuat::from_rotation_y(figure.yaw_rad.into());
    let feet = (yaw, yaw * DVec3::X * f64::from(0.1 * figure.lean));
    let mut placed: Vec<(DQuat, DVec3)> = Vec::new();
    for (index, bone) in rig.bones.iter().enumerate() {
        let mut rotation = DQuat::from_array([0.0; 4]);
        let mut offset = DVec3::ZERO;
        for (clip, key, weight) in plain_weights(rig, figure) {
            let joint = rig.clips[usize::from(clip)].joints[key * rig.bones.len() + index];
            let own = DQuat::from_array(joint.rotation().map(f64::from));
            rotation += own * own.w.signum() * f64::from(weight);
            offset += (joint.offset_m() * weight).as_dvec3();
        }
        let lean = DQuat::from_rotation_z((-bone.lean_rad * figure.lean).into());
        let aim = DQuat::from_rotation_x((bone.aim_share * figure.pitch_rad).into());
        let (axes, origin) = bone.parent.map_or(feet, |parent| placed[usize::from(parent)]);
        placed.push((yaw * lean * aim * rotation.normalize(), origin + axes * offset));
    }
    placed
}

#[test]
fn bones_are_where_a_plain_skeleton_puts_them() {
    let mut random = Random::new(1);
    for _ in 0..3 {
        let rig = random_rig(&mut random, 0.8);
        let poser = Poser::new(&rig);
        for _ in 0..300 {
            let figure = any_figure(&mut random);
            for (bone, (rotation, position)) in poser.bones(&figure).zip(plain_bones(&rig, &figure)) {
                assert!(bone.position.as_dvec3().distance(position) < 5e-4, "{figure:?}");
                assert!(
                    bone.axes.abs_diff_eq(glam::DMat3::from_quat(rotation).as_mat3(), 5e-4),
                    "{figure:?}"
                );
            }
        }
    }
}

#[test]
fn hitboxes_ride_on_their_bones() {
    let rig = random_rig(&mut Random::new(2), 0.8);
    let poser = Poser::new(&rig);
    let figure = Figure { yaw_rad: 1.0, lean: 1.0, ..Figure::default() };
    let bones: Vec<_> = poser.bones(&figure).collect();
    for (limb, hitbox) in rig.limbs.iter().zip(&posed(&poser, &figure)) {
        let bone = bones[usize::from(limb.bone)];
        let rides = |rest: Vec3, now: Vec3| now.abs_diff_eq(bone.position + bone.axes * rest, 1e-5);
        assert!(match (limb.solid, hitbox.shape) {
            (Shape::Sphere { center, .. }, Shape::Sphere { center: now, .. }) => rides(center, now),
            (Shape::Capsule { a, b, .. }, Shape::Capsule { a: c, b: d, .. }) => rides(a, c) && rides(b, d),
            (Shape::Box { center, axes, .. }, Shape::Box { center: now, axes: rotated, .. }) => {
                rides(center, now) && rotated.abs_diff_eq(bone.axes * axes, 1e-5)
            }
            _ => false,
        });
    }
}

#[test]
fn the_bounds_of_two_figures_hold_every_blend_between_them() {
    let mut random = Random::new(3);
    for rig in [
        random_rig(&mut random, 3.0),
        random_rig(&mut random, 3.0),
        random_rig(&mut random, 0.8),
        Rig::mannequin(),
    ] {
        let poser = Poser::new(&rig);
        for _ in 0..5_000 {
            let ends = [any_figure(&mut random), any_figure(&mut random)];
            let [from, to] = ends.map(|end| poser.bound(&end).moved(end.position));
            let between = ends[0].blend(&ends[1], random.unit());
            for (hitbox, bounds) in posed(&poser, &between).iter().zip(std::iter::repeat(from.union(to))) {
                assert_eq!(
                    bounds.union(bounds_of(&hitbox.shape).moved(between.position)),
                    bounds,
                    "{between:?}"
                );
            }
        }
    }
}

#[test]
fn a_hitbox_that_the_samples_never_saw_is_held_inside_the_bound() {
    let mut rig = Rig::mannequin();
    let key = |key| Joint::new([0.0, 0.0, 0.0, 1.0], Vec3::X * if key == 1 { 5.0 } else { 0.0 });
    rig.clips.push(Clip { joints: (0..64).map(key).collect() });
    rig.stances[0].gaits.push(Gait { speed_mps: 1.0, clips: [3; 4] });
    let poser = Poser::new(&rig);
    let figure = Figure { velocity_mps: Vec2::X, stride: 1.0 / 64.0, ..Figure::default() };
    let bounds = poser.bound(&figure);
    assert!(posed(&poser, &figure).iter().all(|hitbox| bounds.union(bounds_of(&hitbox.shape)) == bounds));
}

#[test]
fn hitboxes_are_continuous_where_keyframes_enter_and_leave_the_blend() {
    let mut random = Random::new(4);
    let poser = Poser::new(&random_rig(&mut random, 0.8));
    let crossings: [fn(&mut Figure, f32); 8] = [
        |figure, offset| figure.stance = 1.0 + offset,
        |figure, offset| figure.airborne = offset.max(0.0),
        |figure, offset| figure.stride = offset.rem_euclid(1.0),
        |figure, offset| figure.stride = 1.0 / 3.0 + offset,
        |figure, offset| figure.yaw_rad = offset.rem_euclid(TAU),
        |figure, offset| figure.velocity_mps *= offset,
        |figure, offset| figure.velocity_mps = figure.velocity_mps.normalize() * (2.0 + offset),
        |figure, offset| {
            figure.yaw_rad = 0.0;
            figure.velocity_mps.x = offset;
        },
    ];
    for (index, cross) in crossings.iter().enumerate() {
        for _ in 0..50 {
            let mut sides = [any_figure(&mut random); 2];
            cross(&mut sides[0], -1e-5);
            cross(&mut sides[1], 1e-5);
            for (a, b) in posed(&poser, &sides[0]).iter().zip(&posed(&poser, &sides[1])) {
                assert!(bounds_of(&a.shape).min.distance(bounds_of(&b.shape).min) < 1e-3, "crossing {index}");
            }
        }
    }
}

#[test]
fn a_figure_with_invalid_numbers_still_has_finite_hitboxes() {
    let poser = Poser::new(&random_rig(&mut Random::new(5), 3.0));
    for bad in [f32::NAN, f32::INFINITY, -1e30, 1e-42] {
        let velocity_mps = Vec2::splat(bad);
        let rest = Figure::default();
        let figure = Figure {
            velocity_mps,
            yaw_rad: bad,
            pitch_rad: bad,
            lean: bad,
            stance: bad,
            airborne: bad,
            stride: bad,
            ..rest
        };
        assert!(posed(&poser, &figure).iter().all(|hitbox| bounds_of(&hitbox.shape).max.is_finite()));
    }
}

#[test]
fn a_prone_mannequin_trails_behind_its_head() {
    let facing_west = Figure { stance: 2.0, yaw_rad: FRAC_PI_2, ..Figure::default() };
    let hitboxes = posed(&Poser::new(&Rig::mannequin()), &facing_west);
    assert!(bounds_of(&hitboxes[0].shape).min.abs_diff_eq(Vec3::new(-0.12, 0.13, -0.12), 1e-3));
    assert!(bounds_of(&hitboxes[2].shape).max.abs_diff_eq(Vec3::new(1.68, 0.4, 0.15), 1e-3));
}

#[test]
fn a_rig_that_could_break_the_poser_is_refused_by_key() {
    type Corruption = fn(&mut Rig);
    let corruptions: [(&str, Corruption); 9] = [
        ("bones", |rig| rig.bones.clear()),
        ("bones.body.parent", |rig| rig.bones[0].parent = Some(0)),
        ("bones.body.aim", |rig| rig.bones[0].aim_share = f32::NAN),
        ("hitboxes", |rig| rig.limbs = vec![rig.limbs[0].clone(); 25]),
        ("hitboxes.head.bone", |rig| rig.limbs[0].bone = 1),
        ("hitboxes.head.center_m", |rig| {
            rig.limbs[0].solid = Shape::Sphere { center: Vec3::NAN, radius_m: 1.0 }
        }),
        ("clips", |rig| rig.clips[1].joints.clear()),
        ("prone.idle", |rig| rig.stances[2].idle = 3),
        ("standing.gaits.speed_mps", |rig| {
            rig.stances[0].gaits = vec![Gait { speed_mps: 1.0, clips: [0; 4] }; 2]
        }),
    ];
    assert_eq!(Rig::mannequin().validate(), Ok(()));
    for (key, corrupt) in corruptions {
        let mut rig = Rig::mannequin();
        corrupt(&mut rig);
        assert_eq!(rig.validate().unwrap_err().key, key);
    }
}
