//! Tests of wading and swimming. The surface of the water is at height 0.

use tickshot_sim::movement::WalkableArea;

use super::*;

/// The default eye height is 1.65 m, and a swimmer floats with a fifth of it above the water.
const FLOATING_EYE_M: f32 = 0.33;

/// A player in a pool that ends at x = 10, where the bank is `bank_m` above the water.
fn in_pool(depth_m: f32, bank_m: f32, feet_m: f32) -> Player {
    let bed = ([-50.0, -depth_m - 1.0, -50.0], [10.0, -depth_m, 50.0]);
    let bank = ([10.0, -depth_m, -50.0], [50.0, bank_m, 50.0]);
    Player::new(&boxes(&[bed, bank]), Vec3::Y * feet_m).with_volume(
        MarkerKind::Water,
        [-50.0, -depth_m, -50.0],
        [10.0, 0.0, 50.0],
    )
}

#[test]
fn the_depth_decides_the_mode_and_the_speed() {
    let cases = [(0.3, MoveMode::Walking, 5.0), (0.8, MoveMode::Wading, 3.0), (4.0, MoveMode::Swimming, 2.0)];
    for (depth_m, mode, speed_mps) in cases {
        let mut player = in_pool(depth_m, 1.0, -depth_m);
        player.movement.swim_mps = 2.0;
        let from = player.run(toward(Vec3::NEG_X), 768);
        assert_near(player.run(toward(Vec3::NEG_X), 128).distance(from), speed_mps, 0.01);
        assert_eq!(player.body.mode(), mode);
    }
}

#[test]
fn a_player_who_falls_in_comes_to_rest_with_their_eye_above_the_water() {
    let mut player = in_pool(20.0, 1.0, 10.0);
    player.run_until(still(Buttons::NONE), |player| player.eye().y < -0.5);
    player.run(still(Buttons::PRONE), 1_024);
    assert_near(player.eye().y, FLOATING_EYE_M, 0.005);
    let at_rest = player.feet();
    assert!(player.run(still(Buttons::JUMP), 128).distance(at_rest) < 0.001);
}

#[test]
fn a_swimmer_dives_by_crouching_or_swimming_downward_but_not_by_a_glance() {
    let cases = [
        (still(Buttons::CROUCH), true),
        (toward(vec3(-1.0, -1.0, 0.0)), true),
        (toward(vec3(-1.0, -0.2, 0.0)), false),
    ];
    for (controls, dives) in cases {
        let mut player = in_pool(20.0, 1.0, -1.32);
        player.run(controls, 256);
        assert!(if dives { player.eye().y < -3.0 } else { player.eye().y > 0.3 }, "{}", player.eye());
    }
}

#[test]
fn a_player_climbs_out_onto_a_low_bank_and_stays_afloat_at_a_high_one() {
    for bank_m in [-0.5, 0.0, 0.4, 0.85] {
        for (depth_m, buttons) in [(4.0, Buttons::NONE), (1.1, Buttons::JUMP)] {
            let mut player = in_pool(depth_m, bank_m, -1.1);
            player.run_until(east(Buttons::NONE), |player| player.feet().x > 9.4);
            player.run_until(east(buttons), |player| player.feet().x > 11.0 && player.body.is_grounded());
            assert_near(player.feet().y, bank_m, 0.001);
        }
    }
    let mut player = in_pool(4.0, 1.0, -1.32);
    for _ in 0..640 {
        player.run(east(Buttons::NONE), 1);
        assert_near(player.eye().y, FLOATING_EYE_M, 0.005);
    }
}

#[test]
fn a_sea_without_a_bed_holds_up_a_diver_and_a_player_who_falls_from_any_height() {
    let far_away = boxes(&[([90.0, -1.0, 90.0], [91.0, 0.0, 91.0])]);
    for height_m in [0.0, 7.0, 150.0] {
        let mut player = Player::new(&far_away, Vec3::Y * height_m).with_volume(
            MarkerKind::Water,
            [-50.0, -2.0, -50.0],
            [50.0, 0.0, 50.0],
        );
        assert!(player.run(still(Buttons::CROUCH), 1_024).y > -3.8, "from {height_m} m");
        player.run(still(Buttons::NONE), 768);
        assert_near(player.eye().y, FLOATING_EYE_M, 0.005);
    }
}

#[test]
fn a_swimmer_rises_through_the_face_between_two_volumes() {
    let mut player =
        in_pool(4.0, 9.0, -4.0).with_volume(MarkerKind::Water, [-50.0, 0.0, -50.0], [10.0, 3.0, 50.0]);
    player.run(toward(Vec3::Y), 768);
    assert_near(player.eye().y, 3.0 + FLOATING_EYE_M, 0.005);
}

#[test]
fn a_beach_is_walked_down_and_up_and_the_walkable_area_ends_where_swimming_begins() {
    let mut mesh = Mesh::default();
    mesh.add_quad(
        [vec3(-4.0, 1.0, -2.0), vec3(-4.0, 1.0, 2.0), vec3(12.0, -3.0, 2.0), vec3(12.0, -3.0, -2.0)],
        Surface(0),
    );
    let start = vec3(-2.0, 0.5, 0.0);
    let mut player =
        Player::new(&mesh, start).with_volume(MarkerKind::Water, [-4.0, -4.0, -9.0], [20.0, 0.0, 9.0]);
    player.run_until(toward(Vec3::X), |player| player.feet().x > 9.0);
    assert!(player.body.mode() == MoveMode::Swimming && !player.body.is_grounded());
    player.run_until(toward(Vec3::NEG_X), |player| player.feet().x < -1.0);
    assert!(player.body.mode() == MoveMode::Walking && player.body.is_grounded());

    player.map.spawns.push(Spawn::new(start, 0.0));
    let area = WalkableArea::new(&player.map, &player.movement);
    let deepest_m = area.places().map(|place| -place.feet.y).fold(0.0, f32::max);
    assert!((1.0..1.24).contains(&deepest_m), "{deepest_m}");
}
