//! Random walks through badly made maps, checked by a segment test that shares no code with movement.

use tickshot_sim::map::Hinge;
use tickshot_sim::map::Triangle;
use tickshot_sim::movement::{AbilityDirection, settle};
use tickshot_sim::random::Random;

use super::*;

/// Whether a segment crosses any triangle, by Möller and Trumbore's test and brute force.
fn crosses(mesh: &Mesh, from: Vec3, to: Vec3) -> bool {
    let low = from.min(to);
    let high = from.max(to);
    let from = from.as_dvec3();
    let path = to.as_dvec3() - from;
    mesh.triangles.iter().any(|&Triangle { corners: [a, b, c], .. }| {
        if a.min(b).min(c).cmpgt(high).any() || a.max(b).max(c).cmplt(low).any() {
            return false;
        }
        let [a, b, c] = [a, b, c].map(Vec3::as_dvec3);
        let p = path.cross(c - a);
        let q = (from - a).cross(b - a);
        let [u, v, t] = [(from - a).dot(p), path.dot(q), (c - a).dot(q)].map(|share| share / (b - a).dot(p));
        u >= 0.0 && v >= 0.0 && u + v <= 1.0 && (0.0..=1.0).contains(&t)
    })
}

fn point(random: &mut Random, half_m: f32, heights_m: [f32; 2]) -> Vec3 {
    vec3(
        random.range(-half_m, half_m),
        random.range(heights_m[0], heights_m[1]),
        random.range(-half_m, half_m),
    )
}

/// Builds a closed room of jagged ground, loose triangles, thin plates and slivers, with some faces flipped or
/// duplicated.
fn broken_map(random: &mut Random) -> Mesh {
    let mut mesh = boxes(&[([-6.0, -1.0, -6.0], [6.0, 120.0, 6.0])]);
    let roughness_m = random.range(0.0, 3.0);
    let heights = [[(); 7]; 7].map(|row| row.map(|()| random.range(-0.9, roughness_m - 0.9)));
    for (x, z) in (0..6).flat_map(|x| (0..6).map(move |z| (x, z))) {
        let corner = |(x, z): (usize, usize)| vec3(x as f32 * 2.0 - 6.0, heights[x][z], z as f32 * 2.0 - 6.0);
        if random.chance(0.9) {
            mesh.add_quad([(x, z), (x, z + 1), (x + 1, z + 1), (x + 1, z)].map(corner), Surface(0));
        }
    }
    for _ in 0..20 {
        let center = point(random, 6.0, [-1.0, 3.0]);
        let size_m = random.range(0.05, 2.5);
        let corners = [(); 3].map(|()| center + point(random, size_m, [-size_m, size_m]));
        mesh.triangles.push(Triangle { corners, surface: Surface(0) });
    }
    for _ in 0..8 {
        let min = point(random, 6.0, [-1.0, 2.0]);
        let mut size = point(random, 2.5, [0.0, 1.5]).abs();
        size[random.below(3)] = 0.002;
        mesh.add_box(min, min + size, Surface(0));
    }
    for index in 0..mesh.triangles.len() {
        if random.chance(0.1) {
            mesh.triangles.push(mesh.triangles[index]);
        }
        if random.chance(0.5) {
            mesh.triangles[index].corners.reverse();
        }
    }
    mesh
}

fn any_movement(random: &mut Random) -> Movement {
    let mut height_m = random.range(1.0, 2.5);
    let [standing, crouched, prone] = [(); 3].map(|()| {
        let eye_m = random.range(0.15, height_m - 0.04);
        let mut stance = Movement::default().standing;
        stance.height_m = height_m;
        stance.eye_m = eye_m;
        stance.speed_mps = random.range(1.0, 15.0);
        height_m = random.range(0.3, height_m);
        stance
    });
    let radius_m = random.range(0.1, 0.6);
    let step_m = random.range(0.05, 1.0);
    let steepest_deg = random.range(20.0, 70.0);
    let acceleration_mps2 = random.range(20.0, 1_000.0);
    let mut movement = Movement::default();
    movement.radius_m = radius_m;
    movement.standing = standing;
    movement.crouched = crouched;
    movement.prone = prone;
    movement.step_m = step_m;
    movement.sprint_mps = 30.0;
    movement.steepest_deg = steepest_deg;
    movement.acceleration_mps2 = acceleration_mps2;
    movement.stance_change_s = 0.05;
    movement
}

fn any_controls(random: &mut Random) -> Controls {
    let bits = [0.3, 0.5, 0.2, 0.12, 0.2, 0.2]
        .iter()
        .enumerate()
        .map(|(bit, &odds)| u32::from(random.chance(odds)) << bit);
    let buttons = Buttons::from_bits(bits.sum());
    let aim = Aim::from_radians(random.range(0.0, 6.3), random.range(-1.5, 1.5));
    Controls { forward: [127, 127, 0, -60][random.below(4)], right: [0, 127][random.below(2)], aim, buttons }
}

impl Player {
    /// The centre of the part of the body that is above the tallest step.
    fn center(&self) -> Vec3 {
        self.feet() + Vec3::Y * (self.height_m() + self.knee_m()) / 2.0
    }

    fn knee_m(&self) -> f32 {
        let stance = f32::from(self.body.pose(Default::default()).stance) / 32.0;
        self.movement.step_m.min(self.movement.at_stance(stance).eye_m * 0.6)
    }

    fn can_get_moving(&mut self) -> bool {
        let body = self.body;
        let now = self.now;
        let from = self.feet();
        let mut tries = [Buttons::NONE, Buttons::JUMP, Buttons::PRONE].into_iter().flat_map(|buttons| {
            (0..16).map(move |turn| Controls { aim: Aim::from_steps(turn << 16, 0), ..east(buttons) })
        });
        tries.any(|controls| {
            let moved = (0..128).any(|_| self.run(controls, 1).distance(from) > 0.2);
            self.body = body;
            self.now = now;
            moved
        })
    }
}

/// Walks for half a minute in each of twelve maps. `TICKSHOT_SOAK` multiplies the number of maps.
fn random_walks(first_seed: u64, origin: Vec3, movers: usize, movement: fn(&mut Random) -> Movement) {
    let soak: u64 = std::env::var("TICKSHOT_SOAK").map_or(1, |times| times.parse().unwrap());
    for seed in first_seed..first_seed + 12 * soak {
        let random = &mut Random::new(seed);
        let mesh = moved(broken_map(random), origin);
        let mut player = Player::new(&mesh, origin);
        player.movement = movement(random);
        player.movement.validate().unwrap();
        for _ in 0..movers {
            let min = origin + point(random, 5.0, [-1.5, 2.0]);
            let block = boxes(&[(min.into(), (min + point(random, 3.0, [0.0, 2.0]).abs() + 0.05).into())]);
            let mut next = mover(&block, point(random, 5.0, [-3.0, 3.0]), 48 + random.below(300) as u32);
            if seed % 3 == 0 {
                let mut hinge = Hinge::new(min, random.range(-1.5, 1.5));
                hinge.axis = Vec3::AXES[random.below(3)];
                next = next.with_hinge(hinge);
            }
            player = player.with(next);
        }
        for dropped in [true, false, false] {
            let mut spawns = std::iter::repeat_with(|| {
                let spawn = Spawn::new(origin + point(random, 5.0, [0.0, 2.0]), 0.0);
                let high = Spawn::new(spawn.position + Vec3::Y * 100.0, 0.0);
                if dropped { Some(high) } else { settle(&spawn, &player.map.geometry, &player.movement) }
            });
            player.body = Body::spawn(&spawns.find_map(|spawn| spawn).unwrap());
            walk(&mut player, &mesh, random, seed);
        }
    }
}

fn walk(player: &mut Player, mesh: &Mesh, random: &mut Random, seed: u64) {
    let mut controls = Controls::default();
    let mut travelled_m = 0.0;
    for step in 0..1_280 {
        if random.chance(0.03) {
            controls = any_controls(random);
        }
        let before = player.body;
        let from = player.center();
        player.step(controls, if random.chance(0.9) { SUBTICKS } else { 1 + random.below(256) as i64 });
        let feet = player.feet();
        let center = player.center();
        travelled_m += from.distance(center);
        // Pick a point just inside the hull's side, near its top or bottom.
        let [x, z] = random.in_disc();
        let rim = vec3(x, 0.0, z).normalize_or_zero() * (player.movement.radius_m - 0.002);
        let ends_m = [player.knee_m() + 0.025, player.height_m() - 0.002];
        let hull_point = feet + rim + Vec3::Y * ends_m[random.below(2)];
        let checks = [
            ("passed through a face", crosses(mesh, from, center)),
            ("overlaps a face", crosses(mesh, center, hull_point)),
            ("sees through a face", crosses(mesh, center.with_y(player.eye().y), player.eye())),
            ("is stuck", step % 256 == 255 && !player.can_get_moving()),
            ("changes when it is serialised", Body::from_fields(player.body.to_fields()) != player.body),
        ];
        for (problem, found) in checks {
            assert!(
                !found,
                "seed {seed}, step {step}: the body {problem} at {feet}\n{before:?}\n{:?}",
                player.body
            );
        }
    }
    assert!(travelled_m > 0.2, "seed {seed}");
}

#[test]
fn a_random_walk_never_enters_the_map_or_gets_stuck() {
    random_walks(0, Vec3::ZERO, 0, |_| Movement::default());
}

#[test]
fn a_random_walk_stays_clear_4_km_from_the_origin() {
    random_walks(1_000_000, FAR, 0, |_| Movement::default());
}

#[test]
fn a_random_walk_stays_clear_among_movers() {
    random_walks(2_000_000, FAR, 8, |_| Movement::default());
}

#[test]
fn a_random_walk_stays_clear_at_any_size_and_speed() {
    random_walks(3_000_000, Vec3::ZERO, 2, any_movement);
}

#[test]
fn a_random_walk_stays_clear_with_ladders_water_and_abilities() {
    let mut ends_in_mode = [0; 4];
    for seed in 4_000_000..4_000_024 {
        let random = &mut Random::new(seed);
        let mesh = broken_map(random);
        let mut player = Player::new(&mesh, Vec3::Y * 5.0)
            .with_volume(MarkerKind::Water, [-7.0, -2.0, -7.0], [0.0, random.range(0.5, 4.0), 7.0])
            .with_volume(MarkerKind::Ladder, [-7.0, -2.0, 0.0], [7.0, 8.0, 7.0]);
        let mut dash = Ability::dash(AbilityButton::Jump);
        dash.direction = AbilityDirection::Aim;
        dash.speed_mps = 40.0;
        dash.cooldown_s = 1.0;
        player.movement.abilities = vec![dash, Ability::double_jump()];
        walk(&mut player, &mesh, random, seed);
        ends_in_mode[player.body.mode() as usize] += 1;
    }
    assert!(ends_in_mode[MoveMode::Swimming as usize] > 0 && ends_in_mode[MoveMode::Climbing as usize] > 0);
}
