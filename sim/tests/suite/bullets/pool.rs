//! Tests of many bullets together: determinism, limits and counters.

use std::collections::BTreeMap;

use glam::Vec3;
use tap::Tap;
use tickshot_sim::ammo::{AmmoId, Drag};
use tickshot_sim::ballistics::{Air, Flight};
use tickshot_sim::bullets::{Bullets, MAX_SHOT_AGE_TICKS, Outcome, Shot, ShotId, Workers};
use tickshot_sim::map::{Geometry, Mesh, Mover};
use tickshot_sim::random::Random;
use tickshot_sim::simd::Simd;
use tickshot_sim::time::{Moment, SUBTICKS, Tick, View};

use super::range::*;

/// A steel floor with 300 boxes, a door and 60 running dummies on it.
fn yard() -> TestRange {
    yard_with_ids_from(0)
}

/// The same yard. The dummies with lower ids than `first_id` are under its floor.
fn yard_with_ids_from(first_id: usize) -> TestRange {
    let mut random = Random::new(1);
    let mut mesh = Mesh::default();
    mesh.add_box(Vec3::new(-99.0, -2.0, -99.0), Vec3::new(99.0, -1.0, 99.0), STEEL);
    for index in 0..300 {
        let min = Vec3::new(random.range(-60.0, 60.0), -1.0, random.range(-60.0, 60.0));
        let size = Vec3::new(random.range(0.01, 0.3), random.range(1.0, 3.0), random.range(0.5, 3.0));
        let size = if index % 3 == 2 { size + 6.0 } else { size };
        mesh.add_box(min, min + size, [WOOD, STEEL, FOAM][index % 3]);
    }
    let runner = |_| Dummy {
        start: Vec3::new(random.range(-20.0, 20.0), 0.0, random.range(-20.0, 20.0)),
        velocity_mps: Vec3::new(random.range(-6.0, 6.0), 0.0, random.range(-6.0, 6.0)),
        ..Dummy::at(0.0, &[limb(0.0, 1.0), limb(0.3, 2.0)])
    };
    let mut dummies = vec![Dummy { start: Vec3::NEG_Y * 50.0, ..Dummy::at(0.0, &[]) }; first_id];
    dummies.extend((0..60).map(runner));
    let mut range = TestRange::new(mesh, &dummies);
    let geometry = Geometry::new(&walls(&[(WOOD, 0.0, 0.1)])).unwrap();
    range.map.movers.push(Mover::new(geometry, Vec3::Z * 3.0, 30, 0, 0));
    range.ammo = vec![
        rifle().tap_mut(|cartridge| cartridge.drag = Drag::G7),
        rifle().tap_mut(|cartridge| {
            cartridge.drag = Drag::G1;
            cartridge.bc = 0.1;
            cartridge.max_flight_s = 0.1;
        }),
    ];
    range
}

/// Random shots that start in the ten ticks before `now`.
fn volley(now: i64, count: u32) -> Vec<Shot> {
    let mut random = Random::new(now as u64);
    let shot = |number| Shot {
        id: ShotId { shooter: now as u16, number, pellet: 0 },
        origin: Vec3::new(random.range(-30.0, 30.0), random.range(-0.5, 0.5), random.range(-30.0, 30.0)),
        velocity_mps: Vec3::new(random.range(-1.0, 1.0), random.range(-0.05, 0.05), random.range(-1.0, 1.0))
            .normalize()
            * 800.0,
        ammo: AmmoId(random.below(2) as u8),
        view: View::at(Tick(now).moment() - 1 - random.below(10 * SUBTICKS as usize) as i64),
        mover_lead: random.below(2_000) as i32,
        seed: random.bits(),
        hitscan_m: random.chance(0.02).then_some(100.0),
        arc_rad: 0.0,
        ..shot_from(0.0)
    };
    (0..count).map(shot).collect()
}

#[test]
fn targets_with_high_ids_are_hit_exactly_as_those_with_low_ids_are() {
    let play = |first_id: u8| {
        let range = yard_with_ids_from(first_id.into());
        let mut bullets = Bullets::new(8_000);
        let mut hits = Vec::new();
        for now in 10..30 {
            range.advance(&mut bullets, now, &volley(now, 1_100), Workers::serial());
            hits.extend(bullets.hits().iter().map(|&hit| hit.tap_mut(|hit| hit.target.0 -= first_id)));
            let mut restored = Bullets::new(8_000);
            restored.copy_from(&bullets);
            bullets = restored;
        }
        (hits, bullets.counters())
    };
    let expected = play(0);
    assert!(expected.0.len() > 500);
    assert!(play(100) == expected);
    assert!(play(194) == expected);
}

#[test]
fn results_are_the_same_at_any_thread_count_and_on_every_simd_path() {
    let range = yard();
    let play = |threads, simd| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let mut bullets = Bullets::new(8_000);
        let tick = |now| {
            pool.install(|| {
                range.advance(&mut bullets, now, &volley(now, 1_100), Workers { simd, parallel: threads > 1 })
            });
            (bullets.hash(), bullets.counters(), bullets.hits().to_vec(), bullets.impacts().to_vec())
        };
        (10..18).map(tick).collect::<Vec<_>>()
    };
    let expected = play(1, Simd::SCALAR);
    assert!(expected.windows(2).all(|pair| pair[0].0 != pair[1].0 && pair[1].2.len() > 20));
    assert!(expected[7].2.is_sorted_by_key(|hit| (hit.at, hit.shot, hit.target)));
    for (threads, simd) in
        [(1, Simd::PORTABLE), (1, Simd::detect()), (2, Simd::detect()), (8, Simd::detect())]
    {
        assert!(play(threads, simd) == expected, "{threads} threads, {}", simd.name());
    }
}

#[test]
fn a_bullet_does_the_same_alone_and_tick_by_tick_as_in_a_crowd_that_catches_up() {
    let range = yard();
    let mut bullets = Bullets::new(3_000);
    let mut crowd = Outcomes::default();
    let shots: Vec<Shot> = (10..15).flat_map(|now| volley(now, 61)).collect();
    for (now, volley) in (10..).zip(shots.chunks(61)) {
        range.advance(&mut bullets, now, volley, Workers::serial());
        crowd.hits.extend(bullets.hits());
        crowd.impacts.extend(bullets.impacts());
    }
    assert!(crowd.hits.len() > 10 && crowd.impacts.iter().any(|impact| impact.outcome == Outcome::Glanced));
    for shot in shots {
        let in_crowd = Outcomes {
            hits: crowd.hits.iter().copied().filter(|hit| hit.shot == shot.id).collect(),
            impacts: crowd.impacts.iter().copied().filter(|impact| impact.shot == shot.id).collect(),
            tracers: bullets.tracers().filter(|tracer| tracer.shot == shot.id).collect(),
        };
        assert_eq!(range.run(&[shot], 0..15), in_crowd);
    }
}

#[test]
fn a_block_in_which_every_bullet_hits_at_once_loses_nothing() {
    let range =
        TestRange::new(walls(&[(WOOD, 1.0, 1.1)]), &[Dummy::at(3.0, &[limb(0.0, 1.0), limb(0.3, 2.0)])]);
    let record = range.run(&[shot_from(0.0); 1_024], [1]);
    assert_eq!((record.hits.len(), record.impacts.len(), record.tracers.len()), (1_024, 1_024, 1_024));
    assert!(record.hits.iter().all(|hit| *hit == record.hits[0]));
}

#[test]
fn many_bullets_meet_the_map_exactly_where_single_queries_do() {
    let plates: Vec<_> = (0..20).map(|index| (FOAM, index as f32 / 8.0, index as f32 / 8.0 + 0.01)).collect();
    // The plates are dense enough to overflow a ray stream, so its bullets must be traced individually.
    for (map, spread) in [(yard().map, 1.0), (TestRange::new(walls(&plates), &[]).map, 0.03)] {
        let mut range = TestRange::new(Mesh::default(), &[]);
        range.map.geometry = map.geometry;
        let at_tick_zero = |shot: Shot| Shot {
            origin: shot.origin * spread,
            view: View::default(),
            hitscan_m: None,
            arc_rad: 0.0,
            ammo: AmmoId(0),
            ..shot
        };
        let shots: Vec<Shot> =
            volley(10, (1_000.0 * spread) as u32 + 30).into_iter().map(at_tick_zero).collect();
        let record = range.run(&shots, [20]);
        let mut met = 0;
        for shot in shots {
            let to = Flight::new(&rifle(), &Air::default(), shot.origin, shot.velocity_mps)
                .next()
                .unwrap()
                .position;
            let expected = range
                .map
                .geometry
                .first_crossing(shot.origin, to)
                .map(|crossing| shot.origin.lerp(to, crossing.along));
            let mut in_first_step = record.impacts.iter().filter(|impact| impact.at <= Tick(1).moment());
            let got = in_first_step.find(|impact| impact.shot == shot.id).map(|impact| impact.point);
            assert_eq!(got.is_some(), expected.is_some(), "{shot:?}");
            assert!(got.unwrap_or_default().distance(expected.unwrap_or_default()) < 1e-4, "{shot:?}");
            met += usize::from(got.is_some());
        }
        assert!(met > 30, "{met}");
    }
}

#[test]
fn every_hit_and_impact_is_listed_however_many_there_are() {
    let queue: Vec<Dummy> = (1..=5).map(|index| Dummy::at(index as f32, &[limb(0.0, 1.0)])).collect();
    let panes: Vec<_> = (0..5).map(|index| (FOAM, index as f32 + 0.4, index as f32 + 0.5)).collect();
    let range = TestRange::new(walls(&panes), &queue);
    let threads = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    // The largest volley has more events than memory is reserved for.
    for count in [1, 1_024, 4_096, 16_000] {
        let mut shots = vec![shot_from(0.0); count];
        for (number, shot) in shots.iter_mut().enumerate() {
            shot.id.number = number as u32;
        }
        let [serial, parallel] = [Workers::serial(), Workers::pool()].map(|workers| {
            let mut bullets = Bullets::new(count);
            // The second volley reuses the buffers of the first.
            for _ in 0..2 {
                bullets.clear();
                threads.install(|| range.advance(&mut bullets, 1, &shots, workers));
                assert_eq!((bullets.hits().len(), bullets.impacts().len()), (5 * count, 5 * count));
            }
            (bullets.hits().to_vec(), bullets.impacts().to_vec())
        });
        assert!(serial == parallel, "{count} shots");
        let pairs: BTreeMap<_, _> = serial.0.iter().map(|hit| ((hit.shot, hit.target), ())).collect();
        assert_eq!(pairs.len(), 5 * count);
    }
}

#[test]
fn energy_never_rises_along_a_path() {
    let record = yard().run(&volley(10, 1_000), 1..30);
    let mut energies_j = BTreeMap::new();
    for impact in &record.impacts {
        // Falling 10 m gives this bullet a joule.
        let last_j = energies_j.insert(impact.shot, impact.energy_before_j).unwrap_or(MUZZLE_J);
        assert!(
            impact.energy_after_j <= impact.energy_before_j && impact.energy_before_j <= last_j + 1.0,
            "{impact:?}"
        );
    }
    assert!(record.impacts.len() > 1_500, "{}", record.impacts.len());
}

#[test]
fn a_bullet_in_open_air_matches_a_single_flight_exactly() {
    let mut range = TestRange::new(walls(&[(WOOD, 2_000.0, 2_001.0)]), &[]);
    range.ammo[0].drag = Drag::G7;
    let expected = Flight::along_x(&range.ammo[0], &Air::default(), 0.0).nth(199).unwrap();
    let tracer = range.run(&[shot_from(0.0)], [50, 51, 200]).tracers[0];
    assert_eq!((tracer.position, tracer.velocity_mps), (expected.position, expected.velocity_mps));
}

#[test]
fn unreported_bullets_are_counted_once_each_and_never_listed() {
    let range = TestRange::new(
        walls(&[(WOOD, 5.0, 5.1), (STEEL, 14.0, 15.0)]),
        &[8.0, 9.0].map(|x_m| Dummy::at(x_m, &[limb(0.0, 1.0)])),
    );
    let shots =
        [0.0, 1.0, 3.0].map(|aside_m| Shot { origin: Vec3::Z * aside_m, reported: false, ..shot_from(0.0) });
    let mut bullets = Bullets::new(8);
    range.advance(&mut bullets, 10, &shots, Workers::serial());
    let counters = bullets.counters();
    assert_eq!((counters.spawned, counters.hit_target, counters.hit_map, bullets.len()), (3, 1, 1, 1));
    assert_eq!((counters.steps, counters.catch_up_steps), (3 + 3 + 10, 3 + 3 + 9));
    assert_eq!(bullets.hits().len() + bullets.impacts().len() + bullets.tracers().count(), 0);
}

#[test]
fn a_full_pool_refuses_shots_and_counts_them() {
    let range = TestRange::new(Mesh::default(), &[]);
    let mut bullets = Bullets::new(2_500);
    for (now, room) in [(1, 1_600), (2, 700), (3, 0)] {
        range.advance(&mut bullets, now, &[shot_from(0.0); 900], Workers::serial());
        assert_eq!(bullets.remaining_capacity(), room);
    }
    assert_eq!((bullets.len(), bullets.counters().refused), (2_500, 200));
    range.advance(&mut Bullets::new(0), 1, &[shot_from(0.0)], Workers::serial());
}

#[test]
fn invalid_shots_are_refused() {
    let valid = shot_from(0.0);
    let limit = MAX_SHOT_AGE_TICKS * SUBTICKS;
    let fired_at = |at| Shot { view: View { at: Moment(at), ..valid.view }, ..valid };
    let shots = [
        Shot { origin: Vec3::NAN, ..valid },
        Shot { velocity_mps: Vec3::INFINITY, ..valid },
        Shot { velocity_mps: Vec3::ZERO, ..valid },
        Shot { hitscan_m: Some(f32::INFINITY), ..valid },
        Shot { ammo: AmmoId(1), ..valid },
        fired_at(i64::MIN),
        fired_at(i64::MAX),
        fired_at(-limit),
    ];
    let mut bullets = Bullets::new(16);
    TestRange::new(Mesh::default(), &[]).advance(&mut bullets, 1, &shots, Workers::serial());
    assert_eq!((bullets.counters().refused, bullets.remaining_capacity()), (8, 16));
}

#[test]
fn bullets_end_when_their_time_is_up_or_they_leave_the_world() {
    let range = yard();
    let flying = |velocity_mps, ammo, now| {
        let shot = Shot { origin: Vec3::Y * 20.0, velocity_mps, ammo: AmmoId(ammo), ..shot_from(0.0) };
        range.run(&[shot], [now]).tracers.len()
    };
    assert_eq!([flying(Vec3::Y * 800.0, 1, 12), flying(Vec3::Y * 800.0, 1, 13)], [1, 0]);
    assert_eq!(
        [flying(Vec3::X * 800.0, 0, 20), flying(Vec3::X * 800.0, 0, 25), flying(Vec3::Y * 800.0, 0, 999)],
        [1, 0, 1]
    );
}

#[test]
fn a_shot_is_removed_with_all_its_pellets() {
    let range = TestRange::new(Mesh::default(), &[]);
    let mut bullets = Bullets::new(32);
    let pellet = |index: u8| Shot {
        id: ShotId { shooter: 3, number: u32::from(index % 2), pellet: index },
        view: View::at(Tick((index / 10).into()).moment()),
        ..shot_from(index.into())
    };
    let shots: Vec<Shot> = (0..20).map(pellet).collect();
    range.advance(&mut bullets, 1, &shots, Workers::serial());
    bullets.remove(3, 0);
    range.advance(&mut bullets, 2, &[], Workers::serial());
    let mut left: Vec<_> = bullets.tracers().collect();
    left.sort_by_key(|tracer| tracer.shot);
    assert_eq!(left, range.run(&shots.into_iter().skip(1).step_by(2).collect::<Vec<_>>(), [2]).tracers);
}

#[test]
fn a_run_from_a_checkpoint_is_reproducible() {
    let range = yard();
    let mut bullets = Bullets::new(3_000);
    let mut checkpoint = Bullets::new(3_000);
    range.advance(&mut bullets, 8, &volley(10, 2_000), Workers::serial());
    checkpoint.copy_from(&bullets);
    let play = |bullets: &mut Bullets| {
        for now in 9..14 {
            range.advance(bullets, now, &volley(now + 2, 300), Workers::serial());
        }
        (bullets.hash(), bullets.counters(), bullets.hits().to_vec())
    };
    let first = play(&mut bullets);
    bullets.copy_from(&checkpoint);
    assert_eq!(play(&mut bullets), first);
}
