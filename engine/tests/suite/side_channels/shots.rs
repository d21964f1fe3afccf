//! What a hidden player's shots, and shots at a hidden player, tell the other side.

use tickshot::client::{Event, HIDDEN_SHOOTER, Intent, Tracer};
use tickshot::glam::Vec3;
use tickshot::settings::Drive;
use tickshot::{Aim, PlayerId, Surface};

use super::{Call, ME, OTHER, start, start_concealed};
use crate::harness::{Harness, MatchSetup, STEEL, WOOD, aim_and_fire};

const EYE_M: f32 = 1.65;

impl Harness {
    /// Client `shooter` fires one shot along `direction`. Returns each bullet that player 0 drew, in each frame.
    fn fire_once(&mut self, shooter: usize, direction: Vec3) -> Vec<Tracer> {
        let mut tracers = Vec::new();
        self.run(1.0, |index, client, elapsed_s| {
            if index == 0 {
                tracers.extend(client.tracers());
            }
            let fire = (0.1..0.13).contains(&elapsed_s);
            if index == shooter { aim_and_fire(Aim::along(direction), fire) } else { Intent::default() }
        });
        tracers
    }
}

/// Player 0 is at the origin. A wall at Z = -5 hides everything with X < 0 beyond it. Player 1 stands behind that wall,
/// `distance_m` from its end, and backstops at X = -150 and X = 40 catch their bullets.
fn corner(distance_m: f32) -> MatchSetup {
    let mut setup = MatchSetup::new(&[Vec3::ZERO, Vec3::new(-distance_m, 0.0, -10.0)]);
    setup.mesh.add_box(Vec3::new(-200.0, 0.0, -5.5), Vec3::new(0.0, 9.0, -5.0), STEEL);
    for x in [-150.0, 40.0] {
        setup.mesh.add_box(Vec3::new(x, 0.0, -20.0), Vec3::new(x + 1.0, 9.0, 0.0), STEEL);
    }
    setup
}

#[test]
fn a_hidden_shooters_tracer_starts_at_the_corner_and_is_the_same_from_any_distance() {
    let first_tracers = [7.3, 31.9, 88.8].map(|distance_m| {
        let mut harness = start_concealed(corner(distance_m));
        let tracers = harness.fire_once(1, Vec3::X);
        let events = harness.take_events(0);
        assert!(!events.iter().any(|event| matches!(event, Event::Fired { .. })), "{events:?}");
        let is_impact = |event: &Event| {
            matches!(*event, Event::Impact { shooter: HIDDEN_SHOOTER, point, .. } if (point.x - 40.0).abs() < 0.01)
        };
        assert!(events.iter().any(is_impact), "{events:?}");
        tracers[0]
    });
    for tracer in first_tracers {
        // A bullet is first drawn after one tick of flight, which is about 7 m.
        let start_x = tracer.position.x - tracer.velocity_mps.x / 128.0;
        assert!((0.0..0.35).contains(&start_x), "{tracer:?}");
        assert_eq!(tracer.shooter, 255);
        assert!((tracer.position.x - first_tracers[0].position.x).abs() < 0.26, "{first_tracers:?}");
        assert!((tracer.velocity_mps.x - first_tracers[0].velocity_mps.x).abs() < 0.1, "{first_tracers:?}");
    }
}

#[test]
fn a_bullet_that_never_comes_into_view_is_heard_and_not_drawn() {
    let mut harness = start_concealed(corner(7.3));
    assert_eq!(harness.fire_once(1, Vec3::NEG_X), []);
    assert_eq!(harness.take_sounds(0).len(), 1);
}

/// Two players 20 m apart, with a wall between them at Z = -10.
fn walled_duel(thickness_m: f32, surface: Surface) -> MatchSetup {
    let mut setup = MatchSetup::duel(20.0);
    setup.mesh.add_box(Vec3::new(-50.0, 0.0, -10.0 - thickness_m), Vec3::new(50.0, 9.0, -10.0), surface);
    setup
}

#[test]
fn a_tracer_comes_out_of_a_wall_only_if_the_bullet_does() {
    let past_the_viewer = Vec3::new(0.1, 0.0, 1.0);
    let tracers = start_concealed(walled_duel(0.02, WOOD)).fire_once(1, past_the_viewer);
    let start_z = tracers[0].position.z - tracers[0].velocity_mps.z / 128.0;
    assert!((-10.0..-9.65).contains(&start_z), "{:?}", tracers[0]);
    assert_eq!(start_concealed(walled_duel(0.5, STEEL)).fire_once(1, past_the_viewer), []);
}

#[test]
fn a_hit_through_cover_is_confirmed_without_its_point_to_whoever_cannot_see_the_other() {
    for drive in [Drive::Buffered, Drive::Rollback] {
        let mut setup = walled_duel(0.02, WOOD);
        setup.simulation.settings.drive.mode = drive;
        let mut harness = start(setup);
        let chest = Vec3::new(0.0, 1.3, -20.0);
        for (victim_is_hidden, shooter_is_hidden) in [(false, false), (true, false), (false, true)] {
            let call = |player: PlayerId, is_hidden: bool| {
                if is_hidden { Call::Conceal(player, None) } else { Call::Reveal(player, None) }
            };
            harness.call(&[call(OTHER, victim_is_hidden), call(ME, shooter_is_hidden)]);
            harness.fire_once(0, chest - Vec3::Y * EYE_M);
            for (index, is_hidden) in [(0, victim_is_hidden), (1, shooter_is_hidden)] {
                let [hit] = harness.hits(index)[..] else { panic!("{:?}", harness.hits(index)) };
                assert_eq!((hit.shooter, hit.victim, hit.is_hidden), (Some(ME), OTHER, is_hidden));
                assert!(
                    if is_hidden { hit.point == Vec3::ZERO } else { hit.point.distance(chest) < 0.4 },
                    "{hit:?}"
                );
                harness.take_events(index);
            }
        }
    }
}

#[test]
fn a_killing_hit_on_a_visible_player_keeps_its_point_under_rollback() {
    let mut setup = MatchSetup::duel(20.0);
    setup.simulation.settings.drive.mode = Drive::Rollback;
    setup.simulation.settings.rules.damage_scale = 100.0;
    let mut harness = start(setup);
    harness.fire_once(0, Vec3::NEG_Z);
    assert!(harness.sim.client(1).me().is_none());
    assert!(!harness.hits(0)[0].is_hidden && !harness.hits(1)[0].is_hidden);
}

#[test]
fn a_killing_hit_by_a_hidden_player_has_no_point_for_its_victim() {
    for drive in [Drive::Buffered, Drive::Rollback] {
        let mut setup = MatchSetup::duel(20.0);
        setup.simulation.settings.drive.mode = drive;
        setup.simulation.settings.rules.damage_scale = 100.0;
        let mut harness = start_concealed(setup);
        harness.fire_once(1, Vec3::Z);
        assert!(harness.sim.client(0).me().is_none());
        assert!(harness.hits(0)[0].is_hidden && !harness.hits(1)[0].is_hidden, "{drive:?}");
    }
}

#[test]
fn telemetry_passes_over_a_hidden_player_on_the_line_of_fire() {
    let mut setup = MatchSetup::new(&[Vec3::ZERO, Vec3::NEG_Z * 20.0, Vec3::new(9.0, 0.0, -20.0)]);
    setup.client.telemetry = true;
    let mut harness = start_concealed(setup);
    harness.fire_once(0, Vec3::NEG_Z);
    let rewound =
        |event: &Event| if let Event::Rewound { player, .. } = event { Some(*player) } else { None };
    assert_eq!(harness.filter_events(0, rewound), [PlayerId(2)]);
}
