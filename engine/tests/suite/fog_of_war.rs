//! Which players a client is told about, in whole matches.

use tickshot::assets::Config;
use tickshot::client::{Client, Intent, Presence, Stance};
use tickshot::glam::{Vec3, vec3};
use tickshot::settings::{Mode, VisibilityMode};
use tickshot::simulated::Machine;
use tickshot::{Aim, Figure, PlayerId};
use tickshot_sim::map::{BlockOverride, Blocks, Geometry, Mesh, Mover};

use crate::harness::*;

const TARGET: PlayerId = PlayerId(1);

/// A viewer at the origin and a target 20 m ahead, with these steel boxes between them.
fn duel_with(boxes: &[([f32; 3], [f32; 3])]) -> MatchSetup {
    let mut setup = MatchSetup::duel(20.0);
    for &(min, max) in boxes {
        setup.mesh.add_box(min.into(), max.into(), STEEL);
    }
    setup
}

fn walled_duel() -> MatchSetup {
    duel_with(&[([-30.0, 0.0, -10.1], [30.0, 6.0, -10.0])])
}

fn presence_in(setup: MatchSetup) -> Presence {
    setup.start(clean_link(35)).sim.client(0).presence(TARGET)
}

/// Plays for `seconds` from a start at which the target is hidden. Returns the number of frames in which the viewer's
/// eye had a clear line to the centre of a hitbox, and the number of those in which the client had no pose. The truth
/// comes from a twin match in which nothing is withheld.
fn clear_and_missing_frames(
    setup: impl Fn() -> MatchSetup,
    machine: Machine,
    seconds: f64,
    play: impl Fn(usize, f64) -> Intent,
) -> (usize, usize) {
    let mut frames = [Vec::new(), Vec::new()];
    for (mode, frames) in [VisibilityMode::All, VisibilityMode::LineOfSight].into_iter().zip(&mut frames) {
        let mut setup = setup();
        setup.simulation.settings.server.visibility = mode;
        let mut harness = setup.start(machine);
        let map = harness.map.map.clone();
        let is_clear = |client: &Client, figure: Figure| {
            let (eye, at) = (client.me().unwrap().eye, client.stats().input_time);
            let hitboxes = client.hitboxes(&figure);
            hitboxes.iter().any(|hitbox| {
                !map.is_blocked(eye, figure.position + hitbox.shape.center(), at, Blocks::SIGHT)
            })
        };
        harness.run(seconds, |index, client, elapsed_s| {
            if index == 0 {
                frames.push(client.other(TARGET).map(|figure| is_clear(client, figure)));
            }
            play(index, elapsed_s)
        });
    }
    let [truth, culled] = frames;
    assert!(culled.contains(&None), "the target was never withheld");
    let clear = truth.iter().zip(&culled).filter(|(truth, _)| **truth == Some(true));
    (clear.clone().count(), clear.filter(|(_, culled)| culled.is_none()).count())
}

#[test]
fn an_enemy_behind_a_wall_is_withheld_unless_visibility_is_all() {
    assert_eq!(presence_in(walled_duel()), Presence::Hidden);
    let mut setup = walled_duel();
    setup.simulation.settings.server.visibility = VisibilityMode::All;
    assert_eq!(presence_in(setup), Presence::Visible);
}

#[test]
fn players_who_press_against_both_sides_of_a_thin_wall_are_withheld_from_each_other() {
    let [min, max] = [vec3(-30.0, 0.0, -1.01), vec3(30.0, 6.0, -1.0)];
    let mut plain = MatchSetup::duel(2.0);
    plain.mesh.add_box(min, max, STEEL);

    // The visible faces stand 10 cm out from the collision hull.
    let mut with_hull = MatchSetup::duel(2.0);
    with_hull.mesh.add_box(min, max, STEEL);
    with_hull.mesh.add_box(min - Vec3::Z * 0.1, max + Vec3::Z * 0.1, WOOD);
    with_hull.content.surface_overrides =
        vec![BlockOverride::NONE, BlockOverride::COLLISION_ONLY, BlockOverride::exactly(Blocks::SIGHT)];

    let mut closed_door = MatchSetup::duel(2.0);
    let mut door = Mesh::default();
    door.add_box(min, max, STEEL);
    closed_door.movers.push(Mover::new(Geometry::new(&door).unwrap(), Vec3::Y * 6.0, 64, 64_000, 0));

    for (name, setup) in [("plain", plain), ("with a hull", with_hull), ("door", closed_door)] {
        setup.start(clean_link(150)).run(2.0, |index, client, _| {
            assert_eq!(client.others().count(), 0, "{name}");
            intent(|input| {
                input.forward = [1.0, -1.0][index];
                input.stance = [Stance::Stand, Stance::Prone][index];
            })
        });
    }
}

#[test]
fn a_viewer_or_a_target_who_runs_through_a_curtain_is_never_revealed_late() {
    let curtain = || {
        let mut setup = MatchSetup::duel(20.0);
        setup.mesh.add_box(vec3(-30.0, 0.0, -10.01), vec3(30.0, 6.0, -10.0), WOOD);
        setup.content.surface_overrides =
            vec![BlockOverride::NONE, BlockOverride::NONE, BlockOverride::exactly(Blocks::SIGHT)];
        setup
    };
    for runner in 0..2 {
        let run = |index: usize, _| {
            intent(|input| input.forward = if index == runner { [1.0, -1.0][index] } else { 0.0 })
        };
        let (clear, missing) = clear_and_missing_frames(curtain, clean_link(150), 2.6, run);
        assert!(clear > 30 && missing == 0, "player {runner}: {missing} of {clear}");
    }
}

#[test]
fn a_viewer_who_sprints_up_a_slope_has_the_enemy_beyond_its_crest_in_time() {
    let slope = || {
        let mut setup = MatchSetup::new(&[Vec3::ZERO, vec3(0.0, 12.0, -80.0)]);
        let corners = [[-30.0, 0.0, -2.0], [30.0, 0.0, -2.0], [30.0, 12.0, -16.0], [-30.0, 12.0, -16.0]];
        setup.mesh.add_quad(corners.map(Vec3::from), STEEL);
        setup.mesh.add_box(vec3(-30.0, 0.0, -90.0), vec3(30.0, 12.0, -16.0), STEEL);
        setup.content.movement.sprint_mps = 12.0;
        setup
    };
    let sprint = |index: usize, _| {
        intent(|input| {
            input.forward = [1.0, 0.0][index];
            input.sprint = true;
        })
    };
    let (clear, missing) = clear_and_missing_frames(slope, clean_link(200), 2.5, sprint);
    assert!(clear > 30 && missing == 0, "{missing} of {clear}");
}

#[test]
fn a_viewer_who_sprints_round_a_corner_has_the_enemy_on_the_first_clear_frame() {
    let corner = || duel_with(&[([-30.0, 0.0, -2.0], [6.0, 6.0, -0.5])]);
    let sprint = |index: usize, _| {
        intent(|input| {
            input.forward = [1.0, 0.0][index];
            input.sprint = true;
            input.aim = Aim::along(Vec3::X);
        })
    };
    for machine in [clean_link(0), clean_link(150), lossy_link(150, 10, 0.05), clean_link(280)] {
        let (clear, missing) = clear_and_missing_frames(corner, machine, 2.0, sprint);
        assert!(clear > 30 && missing == 0, "{missing} of {clear}");
    }

    let without_look_ahead = || {
        let mut setup = corner();
        setup.simulation.settings.server.visibility_look_ahead_ms = 0;
        setup
    };
    assert!(clear_and_missing_frames(without_look_ahead, clean_link(150), 2.0, sprint).1 > 0);
}

#[test]
fn a_jump_or_a_step_from_cover_is_never_revealed_late() {
    let low_wall = || duel_with(&[([-30.0, 0.0, -1.0], [30.0, 2.4, -0.9])]);
    let jump = |index: usize, elapsed_s: f64| {
        intent(|input| {
            input.stance = if index == 0 && elapsed_s < 1.5 { Stance::Prone } else { Stance::Stand };
            input.jump = index == 0 && elapsed_s > 1.9;
        })
    };
    let (clear, missing) = clear_and_missing_frames(low_wall, clean_link(150), 3.0, jump);
    assert!(clear > 10 && missing == 0, "{missing} of {clear}");

    let target_corner = || duel_with(&[([-30.0, 0.0, -19.0], [3.0, 6.0, -18.0])]);
    let step_out = |index: usize, _| intent(|input| input.right = [0.0, 1.0][index]);
    let (clear, missing) = clear_and_missing_frames(target_corner, lossy_link(150, 10, 0.05), 2.0, step_out);
    assert!(clear > 30 && missing == 0, "{missing} of {clear}");
}

#[test]
fn a_viewer_or_a_target_who_leans_past_a_corner_is_sent() {
    for (leaner, z) in [(0, -1.0), (1, -19.0)] {
        let mut harness = duel_with(&[([-30.0, 0.0, z - 0.1], [0.25, 6.0, z])]).start(clean_link(0));
        harness.run(1.0, |index, _, _| intent(|input| input.lean = i8::from(index == leaner)));
        assert_eq!(harness.sim.client(0).presence(TARGET), Presence::Visible);
    }
}

#[test]
fn a_head_in_a_five_centimetre_gap_or_a_foot_under_a_wall_is_sent() {
    for z in [-0.6, -5.0, -10.0, -19.4] {
        let upright = [([-30.0, 0.0, z - 0.02], [-0.02, 6.0, z]), ([0.03, 0.0, z - 0.02], [30.0, 6.0, z])];
        let level = [([-30.0, 0.0, z - 0.02], [30.0, 1.62, z]), ([-30.0, 1.67, z - 0.02], [30.0, 6.0, z])];
        for walls in [upright, level] {
            assert_eq!(presence_in(duel_with(&walls)), Presence::Visible, "{walls:?}");
        }
    }
    assert_eq!(presence_in(duel_with(&[([-30.0, 0.12, -19.5], [30.0, 6.0, -19.4])])), Presence::Visible);
}

#[test]
fn glass_water_fences_and_foliage_hide_nobody() {
    for (material, expected) in [
        ("glass", Presence::Visible),
        ("water", Presence::Visible),
        ("Chainlink_Fence", Presence::Visible),
        ("foliage", Presence::Visible),
        ("drywall", Presence::Hidden),
    ] {
        let mut setup = walled_duel();
        setup.content.surfaces =
            Config::default().content_for(&["earth", material, "wood"]).unwrap().0.surfaces;
        assert_eq!(presence_in(setup), expected, "{material}");
    }
}

#[test]
fn a_closed_door_hides_and_an_opening_one_reveals_in_time() {
    let doorway = || {
        let mut setup = MatchSetup::duel(20.0);
        let mut door = Mesh::default();
        door.add_box(vec3(-4.0, 0.0, -10.1), vec3(4.0, 5.0, -10.0), STEEL);
        setup.movers.push(Mover::new(Geometry::new(&door).unwrap(), Vec3::X * 10.0, 64, 640, 0));
        setup
    };
    let (clear, missing) = clear_and_missing_frames(doorway, clean_link(150), 5.0, |_, _| Intent::default());
    assert!(clear > 30 && missing == 0, "{missing} of {clear}");
}

#[test]
fn a_wider_margin_sends_a_player_whose_shadow_could_show() {
    for (margin_m, expected) in [(0.0, Presence::Hidden), (2.0, Presence::Visible)] {
        let mut setup = duel_with(&[([-30.0, 0.0, -19.0], [2.0, 6.0, -18.9])]);
        setup.simulation.settings.server.visibility_margin_m = margin_m;
        assert_eq!(presence_in(setup), expected);
    }
}

#[test]
fn a_team_mate_is_always_sent_and_a_dead_player_gets_what_the_living_ones_get() {
    // Players 0 and 2 are one team, and 1 and 3 the other. Each team spawns in its own half of the map, and walls
    // separate all but 0 and 1.
    let mut setup = MatchSetup::new(&[-5.0, 5.0, -25.0, 25.0].map(|x| Vec3::X * x));
    for x in [-15.0, 15.0] {
        setup.mesh.add_box(vec3(x, 0.0, -50.0), vec3(x + 0.2, 6.0, 50.0), STEEL);
    }
    let rules = &mut setup.simulation.settings.rules;
    rules.mode = Mode::TeamDeathmatch;
    rules.damage_scale = 100.0;
    rules.respawn_s = 600.0;
    let mut harness = setup.start(clean_link(35));
    let known = |harness: &mut Harness, index: usize| {
        harness.sim.client(index).others().map(|(player, _)| player.0).collect::<Vec<_>>()
    };
    assert_eq!(
        [0, 1, 2, 3].map(|index| known(&mut harness, index)),
        [vec![1, 2], vec![0, 3], vec![0], vec![1]]
    );

    harness.run(1.5, |index, _, _| aim_and_fire(Aim::along(Vec3::X), index == 0));
    assert_eq!(harness.sim.client(0).presence(TARGET), Presence::Dead);
    assert_eq!(known(&mut harness, 1), [3]);
}
