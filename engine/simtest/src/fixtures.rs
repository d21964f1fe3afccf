//! The maps and content that the tests run on. The two small maps each have cover to shoot through, a lift to
//! ride, a ladder, water, and doors and breakable panels in front of the spawns. Far below each is a cellar, which
//! nobody can see into or out of.

use std::sync::{Arc, LazyLock};

use glam::{Mat3, Vec3};
use tickshot::assets::Config;
use tickshot::assets::map::LoadedMap;
use tickshot::{Ability, AbilityButton, Character, Content, Marker, MarkerKind, Spawn, Volume};
use tickshot_sim::map::{Geometry, Hinge, Mesh, Mover, Surface};
use tickshot_sim::rig::Rig;

const SURFACES: [&str; 3] = ["earth", "steel", "wood"];
const CELLAR_DEPTH_M: f32 = 60.0;

pub(crate) static MAPS: LazyLock<[LoadedMap; 2]> =
    LazyLock::new(|| [fenced_map("near", 9.0), fenced_map("far", 16.0)]);

pub(crate) static CONTENT: LazyLock<Content> = LazyLock::new(|| {
    let (mut content, _) = Config::default().content_for(&SURFACES).expect("the built-in content is valid");
    content.movement.abilities = vec![Ability::dash(AbilityButton::Game(0)), Ability::double_jump()];
    // The second character is as fast as the first, which the audit of movement relies on.
    let mut slim = Character::new("slim".into(), content.movement.clone(), content.rig.clone());
    slim.movement.radius_m *= 0.8;
    slim.rig.limbs.truncate(4);
    content.other_characters.push(slim);
    let smg = content.find_weapon("compact-smg").expect("it is built in");
    content.weapons[usize::from(smg.0)].secret_spread = true;
    content
});

/// The same content with the one-bone mannequin rig, which takes a fraction of the time to send and to prepare. A
/// fuzzer does both for every input.
pub(crate) static LIGHT_CONTENT: LazyLock<Content> = LazyLock::new(|| {
    let mut content = CONTENT.clone();
    content.rig = Rig::mannequin();
    content.other_characters[0].rig = Rig::mannequin();
    content
});

/// Whether a point of either map is in its cellar.
pub(crate) fn is_in_cellar(point: Vec3) -> bool {
    point.y < -CELLAR_DEPTH_M / 2.0
}

/// Builds a square of fenced ground that extends `half_width_m` from its centre, and a copy of it as the cellar.
fn fenced_map(name: &str, half_width_m: f32) -> LoadedMap {
    let [earth, steel, wood] = [0, 1, 2].map(Surface);
    let mut mesh = Mesh::default();
    let mut lift = Mesh::default();
    let corner = Vec3::new(half_width_m, 0.0, half_width_m);
    let cellar = Vec3::NEG_Y * CELLAR_DEPTH_M;
    for floor in [Vec3::ZERO, cellar] {
        mesh.add_box(floor - corner - Vec3::ONE, floor + corner + Vec3::new(1.0, 0.0, 1.0), earth);
        for (along, across) in [(Vec3::X, Vec3::Z), (Vec3::Z, Vec3::X)] {
            let size = along * 2.0 * half_width_m + across * 0.5 + Vec3::Y * 8.0;
            for start in [-corner - across * 0.5, (across - along) * half_width_m] {
                mesh.add_box(floor + start, floor + start + size, steel);
            }
        }
    }
    // This slab is too wide, and too far from both floors, for any margin around a player to reach past it.
    mesh.add_box(cellar / 2.0 - 4.0 * corner - Vec3::Y, cellar / 2.0 + 4.0 * corner, earth);
    mesh.add_box(Vec3::new(-3.0, 0.0, 1.0), Vec3::new(-1.0, 1.2, 1.05), wood);
    lift.add_box(Vec3::new(1.0, 0.0, -3.0), Vec3::new(3.0, 0.2, -1.0), steel);
    let geometry = Geometry::new(&lift).expect("a box is a valid mesh");
    let lift = Mover::new(geometry, Vec3::Y * 2.0, 256, 128, 0);
    let spawn = |index: u8| {
        let (sin, cos) = (f32::from(index) * std::f32::consts::FRAC_PI_4).sin_cos();
        let floor = if index % 4 == 3 { cellar } else { Vec3::ZERO };
        Spawn::new(floor + (Vec3::new(sin, 0.0, cos) * (half_width_m - 2.0)).round(), 0.0)
    };
    let mut movers = vec![lift];
    movers.extend(doors_and_panels(half_width_m - 3.5, wood));
    let mut map = LoadedMap::from_mesh(name, &mesh, movers, (0..8).map(spawn).collect(), &SURFACES)
        .expect("the map is valid");
    // The ladder covers one whole fence, and ends too low for a player to get over it. The water lies along another.
    let length_m = 2.0 * half_width_m;
    let volumes = [
        (MarkerKind::Ladder, Vec3::new(half_width_m, 1.25, 0.0), Vec3::new(0.5, 2.5, length_m)),
        (MarkerKind::Water, Vec3::new(0.0, 0.0, -half_width_m), Vec3::new(length_m, 4.0, 6.0)),
    ];
    for (kind, center, size_m) in volumes {
        let mut marker = Marker::new(kind.name(), kind, center);
        marker.volume = Volume::from_box(center, size_m, Mat3::IDENTITY).ok();
        Arc::make_mut(&mut map.map).markers.push(marker);
    }
    map
}

/// Builds two doors and two breakable panels, each `distance_m` from the centre and wide enough to hide a player.
fn doors_and_panels(distance_m: f32, surface: Surface) -> [Mover; 4] {
    let slab = |outward: Vec3| {
        let half_m = outward.cross(Vec3::Y).abs() * 1.5 + outward.abs() * 0.03;
        let middle = outward * distance_m;
        let mut mesh = Mesh::default();
        mesh.add_box(middle - half_m, middle + half_m + Vec3::Y * 4.0, surface);
        Geometry::new(&mesh).expect("a box is a valid mesh")
    };
    let door = |name, outward: Vec3, both_ways, delay_ticks| {
        let mut hinge = Hinge::new(outward * distance_m + outward.cross(Vec3::Y) * 1.5, 1.0);
        hinge.both_ways = both_ways;
        let mut door = Mover::door(name, slab(outward), hinge, 192);
        door.delay_ticks = delay_ticks;
        door
    };
    [
        door("door", Vec3::Z, true, 0),
        door("slow_door", Vec3::X, false, 48),
        Mover::breakable("panel", slab(Vec3::NEG_Z), 1),
        Mover::breakable("tough_panel", slab(Vec3::NEG_X), 5),
    ]
}
