//! Tests of climbing.

use tickshot_sim::movement::{LinkKind, WalkableArea};

use super::*;

/// A player 2 m west of a tower, whose west face at x = 0 has a ladder volume that is only 2 cm deep.
fn at_tower(height_m: f32) -> Player {
    let mesh = flat_ground(&[([0.0, 0.0, -3.0], [6.0, height_m, 3.0])]);
    Player::new(&mesh, Vec3::NEG_X * 2.0).with_volume(
        MarkerKind::Ladder,
        [-0.02, 0.0, -0.5],
        [0.0, height_m, 0.5],
    )
}

fn halfway_up() -> Player {
    let mut player = at_tower(8.0);
    player.run_until(toward(Vec3::X), |player| player.feet().y > 4.0);
    player
}

#[test]
fn a_player_climbs_at_the_climbing_speed_and_walks_on_at_the_top() {
    let mut player = halfway_up();
    assert!(player.body.ladder_normal().unwrap().distance(Vec3::NEG_X) < 1e-3);
    let from_m = player.feet().y;
    assert_near(player.run(toward(Vec3::X), 128).y - from_m, 3.0, 0.001);
    player.run_until(toward(Vec3::X), |player| player.body.is_grounded());
    assert_near(player.run(toward(Vec3::X), 32).y, 8.0, 0.001);
    assert_eq!(player.body.mode(), MoveMode::Walking);
}

#[test]
fn a_wall_beside_the_volume_cannot_be_climbed() {
    let mut player = at_tower(8.0);
    player.body = Body::spawn(&Spawn::new(vec3(-2.0, 0.0, 0.6), 0.0));
    assert_eq!(player.run(toward(Vec3::X), 256).y, 0.0);
}

#[test]
fn a_climber_holds_still_without_input_and_descends_by_backing_away_or_looking_down() {
    let looking_down = toward(vec3(1.0, -1.5, 0.0));
    for controls in [Controls { forward: -127, ..toward(Vec3::X) }, looking_down] {
        let mut player = halfway_up();
        let from = player.feet();
        assert_eq!(player.run(still(Buttons::PRONE), 128), from);
        assert_near(player.run(controls, 64).y, from.y - 1.5, 0.001);
        player.run_until(controls, |player| player.body.is_grounded());
        assert_eq!((player.feet().y, player.body.mode()), (0.0, MoveMode::Walking));
    }
}

#[test]
fn a_climber_leaves_by_jumping_or_by_moving_off_the_side() {
    let mut player = halfway_up();
    player.run(east(Buttons::JUMP), 1);
    assert!(player.run(east(Buttons::NONE), 32).x < -0.7, "holding forward does not grab the ladder again");
    assert_eq!(player.body.mode(), MoveMode::Walking);

    let mut player = halfway_up();
    let sideways = Controls { forward: 0, right: 127, ..toward(Vec3::X) };
    player.run_until(sideways, |player| player.body.mode() == MoveMode::Walking);
    assert_near(player.feet().z, 0.5, 0.05);
}

#[test]
fn a_player_who_walks_off_the_top_climbs_down_instead_of_falling() {
    for buttons in [Buttons::CROUCH, Buttons::NONE, Buttons::SPRINT] {
        let mut player = at_tower(9.0);
        player.body = Body::spawn(&Spawn::new(vec3(3.0, 9.0, 0.0), 0.0));
        let west = Controls { buttons, ..toward(Vec3::NEG_X) };
        player.run_until(west, |player| player.feet().y < 8.0);
        assert_near(player.run_until(west, |player| player.feet().y < 2.0), 2.0, 0.02);
    }
}

#[test]
fn a_ladder_of_rungs_is_climbed_from_any_angle_and_offset() {
    let mut parts = vec![([0.0, 3.7, -3.0], [6.0, 4.0, 3.0])];
    parts.extend([-0.3, 0.25].map(|z| ([-0.08, 0.0, z], [0.0, 4.0, z + 0.05])));
    parts.extend(
        (1..14).map(|rung| rung as f32 * 0.3).map(|y| ([-0.055, y, -0.25], [-0.025, y + 0.03, 0.25])),
    );
    for (start_z, aim_z) in [-2.0, -0.2, 0.0, 1.0].into_iter().flat_map(|z| [(z, -0.2), (z, 0.0), (z, 0.25)])
    {
        let start = vec3(-2.5, 0.0, start_z);
        let mut player = Player::new(&flat_ground(&parts), start).with_volume(
            MarkerKind::Ladder,
            [-0.58, 0.0, -0.8],
            [0.5, 4.0, 0.8],
        );
        let controls = toward(vec3(-0.4, 0.0, aim_z) - start);
        let seconds =
            player.run_until(controls, |player| player.feet().y > 3.99 && player.body.is_grounded());
        assert!(seconds < 2.6, "from {start} to {aim_z}: {seconds} s");
    }
}

#[test]
fn the_walkable_area_goes_up_and_down_a_ladder_that_is_too_tall_to_drop_from() {
    for has_ladder in [true, false] {
        let mesh = boxes(&[([-4.0, -1.0, -3.0], [4.0, 0.0, 3.0]), ([0.0, 0.0, -3.0], [4.0, 12.0, 3.0])]);
        let kind = if has_ladder { MarkerKind::Ladder } else { MarkerKind::Trigger };
        let mut player =
            Player::new(&mesh, Vec3::ZERO).with_volume(kind, [-0.3, 0.0, -0.5], [0.0, 12.0, 0.5]);
        player.map.spawns.push(Spawn::new(Vec3::NEG_X * 2.0, 0.0));
        let area = WalkableArea::new(&player.map, &player.movement);
        assert_eq!(area.places().any(|place| place.feet.y > 11.9), has_ladder);
        let mut links = area.places().flat_map(|place| place.links).flatten();
        assert_eq!(links.any(|link| link.kind == LinkKind::Climb), has_ladder);
    }
}
