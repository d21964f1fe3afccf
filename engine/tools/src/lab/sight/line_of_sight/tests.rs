use glam::vec3;
use tickshot::assets::Config;
use tickshot::assets::map::LoadedMap;
use tickshot_sim::map::{Mesh, Mover, Spawn, Surface};
use tickshot_sim::random::Random;

use super::super::triangle_tree::crosses;
use super::*;

const CONCRETE: Surface = Surface(0);
const GLASS: Surface = Surface(1);
const EYE: Vec3 = vec3(-10.0, 1.65, 0.0);

fn line_of_sight(mesh: &Mesh, movers: Vec<Mover>) -> LineOfSight {
    let names = ["concrete", "glass"];
    let spawns = vec![Spawn::new(Vec3::ZERO, 0.0)];
    let map = LoadedMap::from_mesh("test", mesh, movers, spawns, &names).unwrap();
    let (content, _) = Config::default().content_for(&names).unwrap();
    LineOfSight::new(Arc::new(MatchAssets::new(map.map, content).unwrap()))
}

/// Returns walls 2 cm thick at x = 0, each between two values of z.
fn walls(spans_m: &[[f32; 2]], surface: Surface) -> Mesh {
    let mut mesh = Mesh::default();
    for &[from, to] in spans_m {
        mesh.add_box(vec3(-0.02, -1.0, from), vec3(0.0, 4.0, to), surface);
    }
    mesh
}

/// Returns a player who stands at `x` and faces -Z.
fn standing_at(x: f32) -> Figure {
    let mut figure = Figure::default();
    figure.position.x = x;
    figure
}

fn sees(line_of_sight: &LineOfSight, target: &Figure) -> bool {
    line_of_sight.find_visible_point(EYE, target, &mut Hints::default()).is_some()
}

#[test]
fn a_player_shows_through_glass_and_a_5_cm_gap_but_not_through_concrete_or_a_crack() {
    for (spans_m, surface, expected) in [
        (&[[-5.0, 5.0]][..], CONCRETE, false),
        (&[[-5.0, 5.0]], GLASS, true),
        (&[[-5.0, -0.025], [0.025, 5.0]], CONCRETE, true),
        (&[[-5.0, -0.000_3], [0.000_3, 5.0]], CONCRETE, false),
    ] {
        let line_of_sight = line_of_sight(&walls(spans_m, surface), Vec::new());
        for step in 0..100 {
            let mut target = standing_at(1.0);
            target.position.z = step as f32 * 0.000_5;
            assert_eq!(sees(&line_of_sight, &target), expected, "{spans_m:?} at {}", target.position);
        }
    }
}

#[test]
fn a_head_that_leans_through_a_wall_is_not_seen() {
    let mut target = standing_at(0.31);
    target.lean = -1.0;
    let line_of_sight = line_of_sight(&walls(&[[-5.0, 5.0]], CONCRETE), Vec::new());
    let mut hitboxes = Hitboxes::new();
    line_of_sight.assets.poser.pose(&target, &mut hitboxes);
    assert!(hitboxes.iter().any(|hitbox| target.position.x + hitbox.shape.center().x < 0.0));
    assert!(!sees(&line_of_sight, &target));
}

#[test]
fn a_door_hides_a_player_only_while_it_is_closed() {
    let door = Geometry::new(&walls(&[[-1.0, 1.0]], CONCRETE)).unwrap();
    let frame = walls(&[[-5.0, -1.0], [1.0, 5.0]], CONCRETE);
    let mut line_of_sight = line_of_sight(&frame, vec![Mover::new(door, Vec3::Y * 6.0, 10, 10, 0)]);
    let mut hints = Hints::default();
    for (tick, expected) in [(5, false), (25, true), (45, false)] {
        let map = line_of_sight.assets.map.clone();
        line_of_sight.place_movers((&*map).into(), tickshot_sim::time::Tick(tick).moment());
        assert_eq!(line_of_sight.find_visible_point(EYE, &standing_at(1.0), &mut hints).is_some(), expected);
    }
}

#[test]
fn the_shortcuts_give_the_same_answers_as_every_point_against_every_triangle() {
    let mut random = Random::new(2);
    let mut mesh = Mesh::default();
    for _ in 0..12 {
        let min = vec3(random.range(-7.0, -3.0), random.range(-1.5, 1.5), random.range(-5.0, 3.0));
        mesh.add_box(min, min + vec3(0.3, random.range(1.0, 3.0), random.range(0.5, 3.0)), CONCRETE);
    }
    let line_of_sight = line_of_sight(&mesh, Vec::new());
    let is_clear =
        |from: Vec3, to: Vec3| !mesh.triangles.iter().any(|triangle| crosses(triangle.corners, from, to));
    let mut hints = Hints::default();
    let mut hitboxes = Hitboxes::new();
    let mut visible = 0;
    for frame in 0..300 {
        let time = frame as f32 / 20.0;
        let eye = EYE + Vec3::Z * 3.0 * time.sin();
        let mut target = standing_at(1.0);
        target.position.z = 5.0 * (0.7 * time).cos();
        target.yaw_rad = time;
        target.stance = 1.0 + (1.3 * time).sin();
        line_of_sight.assets.poser.pose(&target, &mut hitboxes);
        let expected = hitboxes.iter().zip(&line_of_sight.points).any(|(hitbox, points)| {
            let placed = PlacedHitbox::new(&hitbox.shape, target.position);
            let mut positions = points.iter().map(|&point| placed.position(point));
            positions.any(|position| is_clear(eye, position) && !line_of_sight.is_crack(eye, position))
        });
        assert_eq!(line_of_sight.find_visible_point(eye, &target, &mut hints).is_some(), expected, "{frame}");
        visible += usize::from(expected);
    }
    assert!((30..270).contains(&visible), "{visible}");
}
