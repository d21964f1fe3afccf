//! The fatal shot lands in the killcam where it landed on the server, and the camera is where the killer's was.

use tickshot::client::{Followed, Intent};
use tickshot::settings::Drive;
use tickshot::{Aim, Blocks, Figure, Hitboxes, Moment, Shape};
use tickshot_sim::ballistics::Flight;
use tickshot_sim::time::SUBTICKS;
use tickshot_sim::world::Event as WorldEvent;

use super::*;
use crate::doors::wall_with_door;
use crate::harness::{aim_at, clean_link, intent, limb_center, lossy_link, zigzag};

const CHEST: usize = 2;
const RUN_MPS: f32 = 5.0;

/// What the victim's client drew in one frame of the killcam.
struct DrawnFrame {
    time: Moment,
    victim: Figure,
    hitboxes: Hitboxes,
    camera: Followed,
    is_line_blocked: bool,
}

fn distance_to(shape: &Shape, point: Vec3) -> f32 {
    match *shape {
        Shape::Sphere { center, radius_m } => center.distance(point) - radius_m,
        Shape::Capsule { a, b, radius_m } => {
            let along = ((point - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0);
            a.lerp(b, along).distance(point) - radius_m
        }
        Shape::Box { center, axes, half_m } => {
            ((axes.transpose() * (point - center)).abs() - half_m).max(Vec3::ZERO).length()
        }
        _ => shape.unlisted(),
    }
}

/// Plays a duel, and checks its killcam against the server's hit and the killer's own frames. The killer starts with
/// `killer` and aims `lead` from the victim's chest. They fire once, after `fire_s`.
#[track_caller]
fn check_duel(
    setup: MatchSetup,
    machine: Machine,
    lead: Vec3,
    fire_s: f64,
    killer: impl Fn(f64) -> Intent,
    victim: impl Fn(f64) -> Intent,
) {
    let mut harness = setup.start(machine);
    let mut frames = Vec::new();
    let mut hits = Vec::new();
    let mut killers_view = None;
    let began = harness.sim.now();
    while !harness.events[1].contains(&Event::KillcamEnded) {
        let elapsed_s = (harness.sim.now() - began).as_secs_f64();
        assert!(elapsed_s < fire_s + 6.0, "no killcam followed {hits:?}: {:?}", harness.milestones(1));
        let has_fired = !harness.fired_shots(0).is_empty();
        let play = |index, client: &tickshot::client::Client, _| {
            let view = client.world_view();
            if index == 0 {
                let mut intent = killer(elapsed_s);
                if let Some(chest) = limb_center(client, VICTIM.0, CHEST) {
                    intent.aim = aim_at(client, chest + lead);
                    intent.fire = elapsed_s > fire_s && !has_fired;
                }
                if !has_fired {
                    killers_view = view.time().zip(view.followed());
                }
                return intent;
            }
            if client.killcam().is_some()
                && let Some(figure) = view.other(VICTIM)
            {
                let camera = view.followed().unwrap();
                frames.push(DrawnFrame {
                    time: view.time().unwrap(),
                    victim: figure,
                    hitboxes: view.hitboxes(&figure),
                    camera,
                    is_line_blocked: view.is_blocked(camera.eye, figure.position + Vec3::Y, Blocks::BULLETS),
                });
            }
            victim(elapsed_s)
        };
        // This runs one frame or one tick.
        harness.run_observed(1e-9, play, |sim| {
            hits.extend(
                sim.announced().iter().filter(|event| matches!(event, WorldEvent::Hit { .. })).copied(),
            );
        });
    }

    let [WorldEvent::Hit { limb, point, at, .. }] = hits[..] else { panic!("{hits:?}") };
    let seen = harness.filter_events(1, |event| match *event {
        Event::HitSeen { victim, limb, point, .. } => Some((victim, limb, point)),
        _ => None,
    });
    assert!(
        matches!(seen[..], [(VICTIM, seen_limb, seen_point)] if seen_limb == limb && seen_point.distance(point) < 0.002),
        "{seen:?}, {hits:?}"
    );

    // Frames are 2 ms apart, in which the victim moves 1 cm.
    let around_hit = frames
        .iter()
        .filter(|frame| (-SUBTICKS / 2..=3 * SUBTICKS / 2).contains(&(frame.time - at.moment())));
    let misses_m = around_hit.map(|frame| {
        distance_to(&frame.hitboxes[usize::from(limb)].shape, point - frame.victim.position).abs()
    });
    let miss_m = misses_m.fold(f32::MAX, f32::min);
    assert!(miss_m < 0.015, "the limb is drawn {miss_m} m from the hit");

    let (view_time, killers_camera) = killers_view.unwrap();
    let frame = frames.iter().min_by_key(|frame| (frame.time - view_time).abs()).unwrap();
    let direction = |camera: Followed| Aim::from_radians(camera.yaw_rad, camera.pitch_rad).direction();
    let eye_error_m = frame.camera.eye.distance(killers_camera.eye);
    let aim_error_rad = direction(frame.camera).distance(direction(killers_camera));
    assert!(eye_error_m < 0.05 && aim_error_rad < 0.015, "{eye_error_m} m, {aim_error_rad} rad");
    assert!(!frame.is_line_blocked);
    assert_eq!((frame.camera.player, frame.camera.health), (KILLER, Some(1)));
    assert!(view_time - frames[0].time >= 30 * SUBTICKS, "it starts too late to show the aim");
}

/// A duel at `range_m`, and where to aim from the chest of a victim who runs along +X.
fn running_duel(range_m: f32) -> (MatchSetup, Vec3) {
    let mut setup = directed(MatchSetup::duel(range_m));
    let ammo = setup.carbine().ammo;
    let flight =
        Flight::along_x(setup.content.cartridge(ammo), &setup.content.air, 0.0).at_range(range_m).unwrap();
    (setup, Vec3::new(RUN_MPS * flight.time_s, -flight.position.y, 0.0))
}

fn strafe(right: f32) -> impl Fn(f64) -> Intent {
    move |_| intent(|intent| intent.right = right)
}

#[test]
fn it_lands_on_a_runner_at_any_ping_and_with_loss() {
    for machine in [clean_link(0), clean_link(35), clean_link(150), lossy_link(150, 10, 0.1)] {
        let (setup, lead) = running_duel(15.0);
        check_duel(setup, machine, lead, 0.6, strafe(-1.0), strafe(1.0));
    }
}

#[test]
fn it_lands_in_the_other_drive_modes() {
    for drive in [Drive::Arrival, Drive::Lockstep, Drive::Rollback] {
        let (mut setup, lead) = running_duel(15.0);
        setup.simulation.settings.drive.mode = drive;
        setup.simulation.settings.rules.killcam_s = 1.5;
        check_duel(setup, clean_link(60), lead, 0.6, strafe(-1.0), strafe(1.0));
    }
}

/// The flight is longer than the time that the killcam has, so the clip is played faster.
#[test]
fn it_lands_after_a_long_flight() {
    let (mut setup, lead) = running_duel(600.0);
    assert!(lead.x > RUN_MPS * 0.9);
    setup.simulation.settings.rules.own = Some(Rulebook::new(Director { killcam_s: Some(1.5) }));
    check_duel(setup, clean_link(150), lead, 0.8, strafe(0.0), strafe(1.0));
}

/// The killer's snapshots are 16 ticks apart, and the victim jumps and turns between them.
#[test]
fn it_lands_where_the_killer_saw_the_victim_and_not_where_they_were() {
    for fire_s in [0.64, 0.72] {
        let mut setup = directed(MatchSetup::duel(10.0));
        setup.carbine().hitscan_m = 100.0;
        setup.simulation.settings.server.snapshot_hz = 8;
        setup.simulation.settings.rules.killcam_s = 1.5;
        check_duel(setup, clean_link(35), Vec3::ZERO, fire_s, strafe(0.0), |elapsed_s| {
            zigzag(elapsed_s, 0.13)
        });
    }
}

#[test]
fn a_swing_of_a_knife_lands() {
    let mut setup = directed(MatchSetup::duel(1.2));
    setup.set_loadout(&["knife"]);
    setup.simulation.settings.rules.killcam_s = 1.5;
    check_duel(setup, clean_link(35), Vec3::ZERO, 0.3, strafe(0.0), strafe(0.0));
}

/// The killer draws their own door a round trip ahead of the other players.
#[test]
fn it_passes_a_door_that_the_killer_has_just_opened() {
    let mut setup = directed(wall_with_door(&[Vec3::new(0.5, 0.0, -3.5), Vec3::new(0.5, 0.0, -9.0)]));
    setup.simulation.settings.rules.killcam_s = 1.5;
    let open = |elapsed_s: f64| intent(|intent| intent.use_key = elapsed_s > 0.3);
    check_duel(setup, clean_link(250), Vec3::ZERO, 0.55, open, strafe(0.0));
}
