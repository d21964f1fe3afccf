//! Checks speeds, jumps, walls, steps and slopes against closed-form results.

use tickshot_sim::pose::LifeId;

use super::*;

/// Builds flat ground up to X = 0, followed by a slope made of strips half a metre wide.
fn ramp(degrees: f32) -> Mesh {
    let mut mesh = Mesh::default();
    let slope = libm::tanf(degrees.to_radians());
    add_sheet(&mut mesh, [-100.0, 0.0], [0.0, 0.0]);
    for strip in 0..60 {
        let [from, to] = [strip, strip + 1].map(|edge| [edge as f32 * 0.5, edge as f32 * 0.5 * slope]);
        add_sheet(&mut mesh, from, to);
    }
    mesh
}

#[test]
fn each_stance_has_its_speed_at_every_heading_near_and_far_from_the_origin() {
    let gaits = [
        (127, 0, Buttons::NONE, 5.0),
        (-128, 127, Buttons::NONE, 5.0),
        (0, 64, Buttons::NONE, 5.0 * 64.0 / 127.0),
        (127, 0, Buttons::SPRINT, 7.0),
        (-127, 0, Buttons::SPRINT, 5.0),
        (0, 127, Buttons::SPRINT, 5.0),
        (127, 0, Buttons::SPRINT | Buttons::CROUCH, 2.5),
        (127, 0, Buttons::PRONE, 1.0),
    ];
    for origin in [Vec3::ZERO, FAR] {
        for (forward, right, buttons, speed_mps) in gaits {
            for heading in 0..23 {
                let aim = Aim::from_radians(heading as f32 * 0.273, 0.0);
                let controls = Controls { forward, right, aim, buttons };
                let mut player = Player::new(&moved(flat_ground(&[]), origin), origin);
                let from = player.run(controls, 80);
                let [ahead, aside, _] = aim.axes();
                let direction = (ahead * f32::from(forward) + aside * f32::from(right)).normalize();
                assert_near((player.run(controls, 128) - from).distance(direction * speed_mps), 0.0, 0.003);
            }
        }
    }
}

#[test]
fn a_runner_stops_in_the_distance_that_the_acceleration_gives() {
    let mut player = Player::new(&flat_ground(&[]), Vec3::ZERO);
    let from = player.run(east(Buttons::NONE), 13);
    assert_near(player.body.velocity_mps().x, 5.0, 1e-3);
    assert_near(player.run(still(Buttons::NONE), 64).x - from.x, 5.0 * 5.0 / (2.0 * 50.0), 0.025);
}

#[test]
fn a_jump_has_its_height_and_time_at_any_length_of_step() {
    for subticks in [1, 37, 256, 700, 2_048] {
        let mut player = Player::new(&flat_ground(&[]), Vec3::ZERO);
        player.step(still(Buttons::JUMP), subticks);
        while !player.body.is_grounded() {
            let time_s = player.now.0 as f32 / 32_768.0;
            assert_near(player.feet().y, 6.0 * time_s - 10.0 * time_s * time_s, 0.003);
            player.step(still(Buttons::JUMP), subticks);
        }
        assert_near(player.now.0 as f32 / 32_768.0, 0.6, 0.002 + subticks as f32 / 32_768.0);
    }
}

#[test]
fn hopping_and_turning_builds_no_speed() {
    let mut player = Player::new(&flat_ground(&[]), Vec3::ZERO);
    for tick in 0..2_000 {
        let aim = Aim::from_radians(tick as f32 * -0.01, 0.0);
        player.run(Controls { forward: 0, right: 127, aim, buttons: Buttons::JUMP }, 1);
        assert!(player.body.velocity_mps().with_y(0.0).length() < 5.001);
    }
}

#[test]
fn a_wall_of_many_panels_keeps_the_speed_along_it() {
    let panels: Vec<_> =
        (-2..40).map(|z| ([1.0, 0.0, z as f32 * 0.4], [1.01, 3.0, (z + 1) as f32 * 0.4])).collect();
    let mut player = Player::new(&flat_ground(&panels), Vec3::ZERO);
    let slanting = toward(vec3(3.0, 0.0, 4.0));
    let from = player.run(slanting, 128);
    for tick in 1..=128 {
        let feet = player.run(slanting, 1);
        assert_near(feet.x, 0.7, 0.001);
        assert_near(feet.z - from.z, 4.0 * tick as f32 / 128.0, 0.005);
    }
}

#[test]
fn a_sharp_corner_stops_a_player_dead_and_lets_them_go() {
    let mut mesh = flat_ground(&[]);
    for z in [-1.0, 1.0] {
        mesh.add_quad(
            [vec3(0.0, 0.0, z), vec3(0.0, 3.0, z), vec3(10.0, 3.0, 0.0), Vec3::X * 10.0],
            Surface(0),
        );
    }
    let mut player = Player::new(&mesh, vec3(0.0, 0.0, 0.4));
    let wedged = player.run(east(Buttons::SPRINT), 256);
    assert_near(wedged.x, 10.0 - 0.3 * 101_f32.sqrt(), 0.005);
    assert_near(player.run(east(Buttons::SPRINT), 101).distance(wedged), 0.0, 0.001);
    assert!(player.run(toward(Vec3::NEG_X), 128).x < wedged.x - 4.5);
}

#[test]
fn a_step_is_climbed_up_to_its_limit_and_no_higher() {
    for origin in [Vec3::ZERO, FAR] {
        for (height_m, x, y) in [(0.05, 4.77, 0.05), (0.4, 4.77, 0.4), (0.405, 0.7, 0.0)] {
            let mesh = moved(flat_ground(&[([1.0, 0.0, -5.0], [9.0, height_m, 5.0])]), origin);
            let feet = Player::new(&mesh, origin).run(east(Buttons::NONE), 128) - origin;
            assert_near(feet.x, x, 0.01);
            assert_near(feet.y, y, 0.001);
        }
    }
}

#[test]
fn stairs_keep_the_speed_and_ground_contact_and_the_eye_moves_smoothly() {
    let stair = |step: i32| ([step as f32 * 0.28, 0.0, -2.0], [20.0, (step + 1) as f32 * 0.18, 2.0]);
    let mesh = flat_ground(&(0..40).map(stair).collect::<Vec<_>>());
    for (start, direction) in [(vec3(-1.0, 0.0, 0.0), 1.0), (vec3(12.0, 7.2, 0.0), -1.0)] {
        let mut player = Player::new(&mesh, start);
        let controls = toward(Vec3::X * direction);
        let from = player.run(controls, 80);
        let mut offsets = Vec::new();
        for _ in 0..192 {
            player.run(controls, 1);
            assert!(player.body.is_grounded());
            offsets.push(player.eye().y - player.eye().x * 0.18 / 0.28);
        }
        assert_near(player.feet().x - from.x, direction * 7.5, 0.005);
        offsets.sort_by(f32::total_cmp);
        assert_near(offsets[0], offsets[191], 0.035);
    }
}

#[test]
fn a_walkable_slope_is_followed_exactly_up_and_down_and_holds_a_player_still() {
    for degrees in [10.0_f32, 30.0, 45.5] {
        let mut player = Player::new(&moved(ramp(degrees), FAR), FAR - Vec3::X);
        for direction in [1.0, -1.0] {
            for _ in 0..256 {
                let feet =
                    player.run(Controls { buttons: Buttons::SPRINT, ..toward(Vec3::X * direction) }, 1) - FAR;
                assert!(player.body.is_grounded());
                assert_near(feet.y, feet.x.max(0.0) * libm::tanf(degrees.to_radians()), 0.001);
            }
            assert_near(player.feet().x - FAR.x, if direction > 0.0 { 12.54 } else { -0.53 }, 0.05);
            player.run(still(Buttons::NONE), 256);
            let rested = player.body;
            player.run(still(Buttons::NONE), 500);
            assert_eq!(player.body, rested);
        }
    }
}

#[test]
fn a_steep_slope_cannot_be_climbed_by_running_or_hopping() {
    for degrees in [46.5, 60.0, 85.0] {
        for (buttons, highest_m) in [(Buttons::SPRINT, 0.001), (Buttons::SPRINT | Buttons::JUMP, 0.901)] {
            let mut player = Player::new(&ramp(degrees), Vec3::NEG_X * 3.0);
            for _ in 0..1_000 {
                assert!(player.run(east(buttons), 1).y < highest_m, "{degrees}°");
            }
        }
    }
}

#[test]
fn a_slide_gathers_speed_as_on_a_smooth_plane_however_the_player_steers() {
    for degrees in [50.0_f32, 70.0, 88.0] {
        for controls in [still(Buttons::NONE), east(Buttons::NONE)] {
            let (sin, cos) = libm::sincosf(degrees.to_radians());
            let mut player = Player::new(&ramp(degrees), vec3(20.0, 20.3 * sin / cos - 0.39, 0.0));
            player.movement.air_control = 1.0;
            player.run(controls, 128);
            assert!(!player.body.is_grounded());
            assert_near(player.body.velocity_mps().length(), 20.0 * sin, 0.5);
        }
    }
}

#[test]
fn a_crevice_holds_a_player_who_can_walk_along_it_and_jump() {
    let mut mesh = Mesh::default();
    add_sheet(&mut mesh, [-3.0, 9.0], [0.0, 0.0]);
    add_sheet(&mut mesh, [0.0, 0.0], [3.0, 9.0]);
    let mut player = Player::new(&mesh, vec3(1.0, 8.0, 0.0));
    let bottom = player.run(still(Buttons::NONE), 400);
    assert_near(bottom.y, 0.3 * 3.0 - 0.4, 0.01);
    assert_eq!(player.run(still(Buttons::NONE), 100), bottom);
    assert_near(player.run(toward(Vec3::Z), 128).z, 4.77, 0.05);
    assert_near(player.run(still(Buttons::JUMP), 38).y - bottom.y, 0.9, 0.01);
}

#[test]
fn a_runner_keeps_the_height_of_a_ledge_until_they_leave_it() {
    let mut player = Player::new(&flat_ground(&[([-5.0, 0.0, -5.0], [2.0, 3.0, 5.0])]), Vec3::Y * 3.0);
    while player.body.is_grounded() {
        assert_eq!(player.feet().y, 3.0);
        player.run(east(Buttons::NONE), 1);
    }
    assert_near(player.feet().x, 2.32, 0.021);
}

#[test]
fn a_sheet_stops_a_fall_at_top_speed_and_a_fall_past_it_is_noticed() {
    let mut player = Player::new(&flat_ground(&[]), Vec3::Y * 500.0);
    player.run(still(Buttons::NONE), 640);
    assert_near(player.body.velocity_mps().y, -55.0, 0.01);
    for _ in 0..100 {
        player.step(still(Buttons::NONE), 8 * SUBTICKS);
    }
    assert_eq!((player.feet(), player.body.fell_out(&player.map)), (Vec3::ZERO, false));
    player.run(east(Buttons::SPRINT), 128 * 17);
    assert!(player.body.fell_out(&player.map));
}

#[test]
fn a_player_put_inside_a_wall_can_walk_out() {
    let mut player = Player::new(&flat_ground(&[([0.0, 0.0, -5.0], [0.01, 3.0, 5.0])]), Vec3::ZERO);
    assert!(player.run(east(Buttons::NONE), 128).x > 4.0);
}

#[test]
fn other_players_block_and_overlapping_ones_separate() {
    let mut player = Player::new(&flat_ground(&[]), Vec3::ZERO);
    player.others = [-0.5, 0.5]
        .map(|z| Cylinder { feet: vec3(2.0, 0.0, z), height_m: 1.8, radius_m: player.movement.radius_m })
        .to_vec();
    assert_near(player.run(east(Buttons::NONE), 500).x, 2.0 - (0.6_f32 * 0.6 - 0.5 * 0.5).sqrt(), 0.005);
    for other in player.others.iter_mut() {
        other.feet.y = 1.9;
    }
    let passed = player.run(east(Buttons::NONE), 128);
    assert!(passed.x > 6.0);
    let rested = player.run(still(Buttons::NONE), 32);
    player.others = vec![Cylinder { feet: rested, height_m: 1.8, radius_m: player.movement.radius_m }];
    assert_near(player.run(still(Buttons::NONE), 128).distance(rested), 0.6, 0.015);
}

#[test]
fn the_walk_cycle_follows_the_distance_covered() {
    let mut player = Player::new(&flat_ground(&[]), Vec3::ZERO);
    player.run(east(Buttons::NONE), 32);
    for ticks in [1, 2, 16, 100] {
        let before = player.body.pose(LifeId(0));
        player.run(east(Buttons::NONE), ticks);
        let gained = player.body.pose(LifeId(0)).stride.wrapping_sub(before.stride);
        assert_near(gained.into(), (5.0 * ticks as f32 / 128.0 / 2.5).fract() * 256.0, 1.0);
    }
}

#[test]
fn a_wall_of_tiny_triangles_is_as_solid_as_any() {
    let mut mesh = flat_ground(&[]);
    for (y, z) in (0..100).flat_map(|y| (-25..100).map(move |z| (y, z))) {
        let corner = |(y, z): (i32, i32)| vec3(1.0, y as f32 * 0.02, z as f32 * 0.02);
        mesh.add_quad([(y, z), (y + 1, z), (y + 1, z + 1), (y, z + 1)].map(corner), Surface(0));
    }
    let feet = Player::new(&mesh, Vec3::ZERO).run(toward(vec3(4.0, 0.0, 3.0)), 64);
    assert_near(feet.x, 0.7, 0.001);
    assert_near(feet.z, 3.0 * 0.45, 0.02);
}
