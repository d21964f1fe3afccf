//! Tests player movement on whole maps: the built-in village, and third-party levels.

use std::path::Path;

use glam::{Vec3, vec3};
use tickshot::assets::map::{MapSettings, load_map};
use tickshot_sim::aim::Aim;
use tickshot_sim::map::{Map, Mover, Spawn};
use tickshot_sim::movement::{Body, Buttons, Controls, Movement, find_spawns, settle};
use tickshot_sim::random::Random;
use tickshot_sim::time::{Moment, SUBTICKS};

fn village() -> std::sync::Arc<Map> {
    load_map(&MapSettings::default(), &Movement::default()).unwrap().map
}

struct Walker<'a> {
    map: &'a Map,
    body: Body,
    now: Moment,
}

impl<'a> Walker<'a> {
    fn near(map: &'a Map, position: Vec3) -> Option<Self> {
        let spawn = settle(&Spawn::new(position, 0.0), &map.geometry, &Movement::default())?;
        Some(Self { map, body: Body::spawn(&spawn), now: Moment(0) })
    }

    fn feet(&self) -> Vec3 {
        self.body.feet(self.map, self.now)
    }

    /// Moves for one tick, and checks with a ray cast that the player did not pass through a surface.
    fn step(&mut self, controls: Controls) {
        let movement = Movement::default();
        let from = self.feet() + Vec3::Y * 0.5;
        self.body.step(&controls, self.now, self.now + SUBTICKS, &movement, self.map, &[]);
        self.now += SUBTICKS;
        let to = self.feet() + Vec3::Y * 0.5;
        for end in [from, self.body.eye(&movement, self.map, self.now)] {
            assert_eq!(self.map.geometry.first_crossing(end, to), None, "from {end} to {to}");
        }
    }

    /// Walks towards `goal` for `ticks`, and returns the horizontal distance that remains.
    fn head_for(&mut self, goal: Vec3, ticks: u32) -> f32 {
        for _ in 0..ticks {
            let direction = (goal - self.feet()).with_y(0.0);
            let forward = (direction.length() * 200.0) as i8;
            self.step(Controls { forward, aim: Aim::along(direction), ..Controls::default() });
        }
        (goal - self.feet()).with_y(0.0).length()
    }
}

/// Moves a player at random from each spawn point for `ticks`, and returns how many fell out of the map.
fn wander(map: &Map, spawns: &[Spawn], ticks: u32) -> usize {
    let mut random = Random::new(1);
    let mut falls = 0;
    for spawn in spawns {
        let mut walker = Walker { map, body: Body::spawn(spawn), now: Moment(0) };
        for _ in 0..16 {
            walker.step(Controls::default());
        }
        assert!(walker.body.is_grounded() && walker.feet().distance(spawn.position) < 0.002, "{spawn:?}");
        let mut controls = Controls::default();
        let mut farthest_m = 0.0_f32;
        for _ in 0..ticks {
            if random.chance(0.01) {
                let buttons = Buttons::from_bits((random.bits() & random.bits()) as u32);
                let aim = Aim::from_radians(random.range(0.0, 6.3), 0.0);
                controls = Controls { forward: 127, right: 0, aim, buttons };
            }
            walker.step(controls);
            farthest_m = farthest_m.max(walker.feet().distance(spawn.position));
        }
        assert!(farthest_m > 1.0, "{spawn:?}");
        if walker.body.fell_out(map) {
            falls += 1;
        }
    }
    falls
}

#[test]
fn wanderers_stay_out_of_the_villages_walls_and_ground() {
    let map = village();
    assert_eq!(wander(&map, &map.spawns, 128 * 5), 0);
    let found = find_spawns(&map, &Movement::default(), 32);
    assert_eq!((found.len(), wander(&map, &found, 128 * 10)), (32, 0));
}

#[test]
fn every_flight_of_stairs_in_the_village_can_be_walked_up_and_down() {
    const RISER_M: f32 = 0.18;
    let map = village();
    // Each tread is two horizontal triangles that face up, which are recognised by their area and height.
    let treads = |step: f32| {
        let corners = map.geometry.triangles().map(|triangle| triangle.corners);
        let horizontal = corners
            .filter(|corners| corners.iter().all(|corner| (corner.y - 0.15 - step * RISER_M).abs() < 1e-3));
        let sized = horizontal.filter(|&[a, b, c]| ((b - a).cross(c - a).y - 0.35 * 1.3).abs() < 1e-3);
        let center = |[a, b, c]: [Vec3; 3]| {
            let longest = [[a, b], [b, c], [c, a]]
                .into_iter()
                .max_by(|p, q| p[0].distance(p[1]).total_cmp(&q[0].distance(q[1])));
            longest.map(|[from, to]| from.midpoint(to))
        };
        sized.filter_map(center).collect::<Vec<_>>()
    };
    let firsts = treads(1.0);
    let lasts = treads(15.0);
    assert!(firsts.len() >= 20);
    for first in firsts {
        let last = *lasts.iter().find(|last| last.distance(first) < 6.0).unwrap();
        let onward = (last - first).with_y(0.0).normalize() * 0.6;
        let mut walker = Walker::near(&map, first - onward).unwrap();
        for (goal, height_m) in [(last + onward, last.y + RISER_M), (first - onward, first.y - RISER_M)] {
            assert!(
                walker.head_for(goal, 220) < 0.05 && (walker.feet().y - height_m).abs() < 0.001,
                "{first}"
            );
        }
    }
}

fn center_and_size(mover: &Mover) -> (Vec3, Vec3) {
    let bounds = mover.geometry.bounds();
    (bounds.min.midpoint(bounds.max), bounds.max - bounds.min)
}

/// The first moment at which `mover` has just come to rest at `offset`.
fn arrival(mover: &Mover, offset: Vec3) -> Moment {
    let mut moments = (0..).map(|tick| Moment(tick * SUBTICKS));
    moments.find(|&at| mover.offset(at) == offset && mover.offset(at - SUBTICKS) != offset).unwrap()
}

#[test]
fn the_villages_doors_stop_a_player_until_they_open() {
    let map = village();
    let is_door = |mover: &&Mover| mover.travel.y == 0.0 && center_and_size(mover).1.y > 3.0;
    assert!(map.movers.iter().any(|mover| is_door(&mover)));
    for door in map.movers.iter().filter(is_door) {
        let center = center_and_size(door).0.with_y(0.2);
        let across = door.travel.cross(Vec3::Y).normalize();
        let mut walker = Walker::near(&map, center + across).unwrap();
        walker.now = arrival(door, Vec3::ZERO);
        assert!((walker.head_for(center - across, 300) - 1.305).abs() < 0.01);
        assert!(walker.head_for(center - across, 500) < 0.05);
    }
}

#[test]
fn the_villages_lifts_carry_a_player_to_the_roof() {
    let map = village();
    let lifts: Vec<_> = map.movers.iter().filter(|mover| mover.travel.y > 4.0).collect();
    assert!(!lifts.is_empty());
    for lift in lifts {
        let deck = center_and_size(lift).0.with_y(lift.geometry.bounds().max.y);
        let on_roof = |direction: Vec3| {
            let walker = Walker::near(&map, deck + lift.travel + direction * 2.5);
            walker.map(|walker| walker.feet()).filter(|feet| (feet.y - deck.y - lift.travel.y).abs() < 0.01)
        };
        let roof = [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z].into_iter().find_map(on_roof).unwrap();
        let mut walker = Walker::near(&map, deck * 2.0 - vec3(roof.x, deck.y, roof.z)).unwrap();
        walker.now = arrival(lift, Vec3::ZERO);
        walker.head_for(deck, lift.rest_ticks + lift.travel_ticks);
        walker.head_for(roof, 200);
        assert!(walker.feet().distance(roof) < 0.05 && walker.body.riding().is_none());
    }
}

#[test]
#[ignore = "needs the reference maps in TICKSHOT_DATA"]
fn wanderers_stay_out_of_the_walls_of_the_recast_levels() {
    let data = std::env::var("TICKSHOT_DATA").unwrap_or_else(|_| "../shared/data".into());
    for name in ["dungeon.obj", "nav_test.obj"] {
        let mut settings = MapSettings::default();
        settings.file =
            Some(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(&data).join("maps").join(name));
        let map = load_map(&settings, &Movement::default()).unwrap().map;
        assert_eq!(map.spawns.len(), 128);
        // Both levels have open edges to fall from, so only passing through a surface is a failure.
        wander(&map, &map.spawns, 128 * 30);
    }
}
