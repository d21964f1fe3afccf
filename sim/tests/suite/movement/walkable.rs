//! Tests of the walkable area.

use tickshot_sim::movement::{LinkKind, Steering, WalkableArea};
use tickshot_sim::random::Random;

use super::*;

fn map(mesh: &Mesh, spawn: Vec3) -> Map {
    Map::new(geometry(mesh), vec![], vec![Spawn::new(spawn, 0.0)], vec![])
}

fn covers(area: &WalkableArea, point: Vec3) -> bool {
    area.places().any(|place| place.feet.distance(point) < 0.7)
}

/// A walkway 4 m wide, from X = -5 to 5, followed by `rest`.
fn walkway(rest: &[([f32; 3], [f32; 3])]) -> Mesh {
    let mut mesh = boxes(rest);
    mesh.add_box(vec3(-35.0, -5.0, -2.0), vec3(5.0, 0.0, 2.0), Surface(0));
    mesh
}

#[test]
fn ledge_is_in_the_area_only_if_a_player_can_get_there_and_back() {
    // A player steps up 0.4 m and jumps 0.9 m, and the legs catch a ledge that is a little higher.
    for (height_m, is_covered) in [(0.35, true), (0.9, true), (1.5, false), (-0.9, true), (-1.5, false)] {
        let mesh = walkway(&[([5.0, -5.0, -2.0], [10.0, height_m, 2.0])]);
        let area = WalkableArea::new(&map(&mesh, Vec3::ZERO), &Movement::default());
        assert_eq!(covers(&area, vec3(8.0, height_m, 0.0)), is_covered, "{height_m} m");
    }
}

#[test]
fn tunnel_is_in_the_area_only_if_a_crouched_player_fits() {
    for (height_m, is_covered) in [(1.3, true), (1.2, false)] {
        let mesh = walkway(&[([-2.0, height_m, -3.0], [2.0, 9.0, 3.0])]);
        let area = WalkableArea::new(&map(&mesh, Vec3::X * -4.0), &Movement::default());
        assert_eq!(covers(&area, Vec3::X * 4.0), is_covered, "{height_m} m");
    }
}

#[test]
fn area_of_a_spawn_point_on_a_small_ledge_is_the_level_below() {
    let mesh = walkway(&[([2.0, 0.0, -2.0], [5.0, 3.0, 2.0])]);
    let area = WalkableArea::new(&map(&mesh, vec3(4.0, 3.0, 0.0)), &Movement::default());
    assert!(covers(&area, Vec3::X * -30.0) && !covers(&area, vec3(4.0, 3.0, 0.0)));
}

#[test]
fn area_ends_at_a_kill_volume() {
    let mut map = map(&walkway(&[]), Vec3::ZERO);
    map.markers.push(volume(MarkerKind::Kill, [-10.1, -1.0, -3.0], [-10.0, 0.5, 3.0]));
    let area = WalkableArea::new(&map, &Movement::default());
    assert!(covers(&area, Vec3::X * -9.0) && area.all_places().iter().all(|place| place.feet.x > -10.0));
}

#[test]
fn player_can_follow_every_link_among_random_boxes_and_ramps() {
    let mut random = Random::new(3);
    let mut mesh = boxes(&[([-8.0, -1.0, -8.0], [8.0, 0.0, 8.0])]);
    for index in 0..40 {
        let min =
            vec3(random.range(-8.0, 6.0), if index % 5 == 0 { 1.4 } else { 0.0 }, random.range(-8.0, 6.0));
        let size = vec3(random.range(0.1, 3.0), random.range(0.1, 1.8), random.range(0.1, 3.0));
        if index % 8 == 1 {
            let corners = [Vec3::ZERO, Vec3::Z, Vec3::ONE, vec3(1.0, 1.0, 0.0)];
            mesh.add_quad(corners.map(|corner| min + corner * size), Surface(0));
        } else {
            mesh.add_box(min, min + size, Surface(0));
        }
    }
    let mut player = Player::new(&mesh, Vec3::ZERO);
    player.map.spawns = tickshot_sim::movement::find_spawns(&player.map, &player.movement, 4);
    let area = WalkableArea::new(&player.map, &player.movement);
    let mut counts = [0; 4];
    for place in area.all_places() {
        for link in place.links.into_iter().flatten() {
            let to = area.place(link.to).feet;
            let stance = if link.kind == LinkKind::Crouch { Buttons::CROUCH } else { Buttons::NONE };
            let mut buttons = if link.kind == LinkKind::Jump { Buttons::JUMP } else { stance };
            player.body = Body::spawn(&Spawn::new(place.feet, 0.0));
            if place.is_low {
                // The seventh field is the stance, and this value is fully crouched.
                let mut fields = player.body.to_fields();
                fields[6] = 1 << 15;
                player.body = Body::from_fields(fields);
            }
            let arrives = (0..384).any(|_| {
                let steering = Steering {
                    feet: player.feet(),
                    velocity_mps: player.body.velocity_mps(),
                    is_grounded: player.body.is_grounded(),
                    ladder_normal: player.body.ladder_normal(),
                };
                let stick = steering.toward(to, &player.movement) * 127.0;
                player.run(Controls { right: stick.x as i8, forward: -stick.y as i8, ..still(buttons) }, 1);
                buttons = stance;
                let offset = player.feet() - to;
                player.body.is_grounded() && offset.with_y(0.0).length() < 0.15 && offset.y.abs() < 0.4
            });
            assert!(arrives, "{:?} from {} to {to} ended at {}", link.kind, place.feet, player.feet());
            counts[link.kind as usize] += 1;
        }
    }
    assert!(counts.iter().all(|&count| count >= 10), "{counts:?}");
}
