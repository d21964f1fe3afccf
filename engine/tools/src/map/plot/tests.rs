//! Tests of what the plot of a small two-storey map shows.

use glam::{Mat3, vec3};
use tickshot_sim::map::{Geometry, MarkerKind, Mesh, Spawn, Surface, Volume};

use super::view::Lines;
use super::*;

/// A yard of 20 by 20 m, with a deck 3 m over its eastern half. The deck has a glass screen, and the yard has a wall
/// and a handrail.
fn two_storeys() -> String {
    let mut mesh = Mesh::default();
    mesh.add_box(vec3(-10.0, -1.0, -10.0), vec3(10.0, 0.0, 10.0), Surface(0));
    mesh.add_box(vec3(0.0, 2.8, -10.0), vec3(10.0, 3.0, 10.0), Surface(0));
    mesh.add_box(vec3(-8.0, 0.0, 0.0), vec3(-2.0, 2.5, 0.2), Surface(0));
    mesh.add_box(vec3(2.0, 3.0, 0.0), vec3(8.0, 5.5, 0.2), Surface(1));
    mesh.add_box(vec3(-8.0, 1.0, 8.0), vec3(-2.0, 1.05, 8.05), Surface(0));
    let mut upstairs = Spawn::new(vec3(5.0, 3.0, 5.0), 0.0);
    upstairs.team = Some(1);
    let spawns = vec![Spawn::new(vec3(-5.0, 0.0, 5.0), 0.0), upstairs];
    let mut map = Map::new(Geometry::new(&mesh).unwrap(), Vec::new(), spawns, vec!["a".into(), "b".into()]);
    let mut pit = Marker::new("</text><script>&\u{1}", MarkerKind::Kill, Vec3::ZERO);
    pit.volume = Volume::from_box(vec3(-5.0, 1.0, -5.0), Vec3::splat(2.0), Mat3::IDENTITY).ok();
    map.markers = vec![pit, Marker::new("flag", MarkerKind::Other, vec3(5.0, 3.0, -5.0))];
    plot("yard", &map, &[Blocks::ALL, Blocks::PLAYERS], &[], &Movement::default())
}

#[test]
fn each_floor_shows_its_own_walls_spawn_points_and_markers() {
    let svg = two_storeys();
    let [_, ground, deck] = svg.split("Floor ").collect::<Vec<_>>()[..] else { panic!("{svg}") };
    assert!(ground.starts_with("1: y from 0.0 to 0.0 m") && deck.starts_with("2: y from 3.0 to 3.0 m"));
    for on_ground in ["class=\"line wall\"", "class=\"spawn\"", "class=\"fill kill\""] {
        assert!(ground.contains(on_ground) && !deck.contains(on_ground), "{on_ground}");
    }
    for on_deck in ["class=\"line glass\"", "class=\"team1\"", ">flag<"] {
        assert!(deck.contains(on_deck) && !ground.contains(on_deck), "{on_deck}");
    }
}

#[test]
fn the_page_has_team_0_in_blue_hatches_volumes_and_says_what_it_omits() {
    let svg = two_storeys();
    for expected in [".team0{fill:#1565d8}", "<pattern id=\"kill\"", "fill:url(#kill)", "blank or omitted"] {
        assert!(svg.contains(expected), "{expected}");
    }
}

#[test]
fn a_handrail_is_drawn_as_low_cover() {
    // The view starts at -11.4 m and has 84.2 steps to a metre, so the rail runs from x = 286 at z = 1634.
    assert!(two_storeys().contains("M286 1634l506 0"));
}

#[test]
fn a_name_from_the_file_stays_text() {
    assert!(two_storeys().contains(r">&lt;/text&gt;&lt;script&gt;&amp;\u{1}</text>"));
}

#[test]
fn lines_are_clipped_to_the_view_and_merged_where_they_join() {
    let view = View { min: Vec2::ZERO, max: Vec2::splat(10.0), pixels_per_m: 0.5 };
    let mut lines = Lines::default();
    for line in [
        [[-5, 1], [3, 1]],
        [[6, 1], [3, 1]],
        [[8, 1], [99, 1]],
        [[2, 2], [4, 6]],
        [[3, 4], [5, 8]],
        [[0, 11], [5, 11]],
    ] {
        lines.add(&view, line.map(|point| glam::IVec2::from(point).as_vec2()));
    }
    assert_eq!(lines.path(), "M0 1l6 0M8 1l2 0M2 2l3 6");
}
