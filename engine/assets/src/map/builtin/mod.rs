//! The built-in maps: a village in a kilometre of rolling ground, and the indoor level in `depot`.
//!
//! They use only arithmetic whose results IEEE 754 specifies exactly, so every platform generates the same maps.
//! Every solid is closed, and its faces point outward.

mod buildings;
mod depot;
mod ground;
mod props;
mod solids;

use std::path::Path;

use glam::{Vec2, Vec3};
use tickshot_sim::map::{Spawn, Surface};
use tickshot_sim::random::Random;

use super::MapSettings;
use super::model::sort_key;
use super::scene::{MovingPart, Part, Scene, yaw_rad};
use solids::{MapMeshes, SolidBuilder};

/// The names of the surfaces, in the order of the constants below.
const SURFACE_NAMES: [&str; 9] =
    ["earth", "wood", "drywall", "glass", "sheet_metal", "steel", "brick", "concrete", "water"];
const EARTH: Surface = Surface(0);
const WOOD: Surface = Surface(1);
const DRYWALL: Surface = Surface(2);
const GLASS: Surface = Surface(3);
const SHEET_METAL: Surface = Surface(4);
const STEEL: Surface = Surface(5);
const BRICK: Surface = Surface(6);
const CONCRETE: Surface = Surface(7);
const WATER: Surface = Surface(8);

/// The village from above, with -Z at the top. `H` and `h` are houses of two storeys and one, `W` a warehouse,
/// `s` sheds, `+` the square, `Y` the piston yard, `P` the pond, and `.` a field.
const LAYOUT: [&[u8; 7]; 7] = [
    b"h.Hs.Hh", //
    b".HhH.s.", //
    b"HsWHh.H", //
    b".hH+YHs", //
    b"H.sHW.h", //
    b".HPh.H.", //
    b"Wh.sH.H", //
];
/// The distance between the centres of neighbouring plots. Buildings stay within 11 m of a centre, which leaves
/// room for streets.
const PLOT_PITCH_M: f32 = 32.0;
/// The distance from the centre to the ring of spawn points around the village.
const OUTSKIRTS_M: f32 = 124.0;
const SEED: u64 = 128;

/// Adds the built-in map called `name` to `scene`, which must have no surfaces yet.
pub(super) fn generate(name: &Path, scene: &mut Scene) -> Result<(), String> {
    match name.to_str() {
        Some(MapSettings::BUILTIN) => add_village(scene),
        Some(MapSettings::DEPOT) => add_depot(scene),
        _ => Err(format!(
            "is not a built-in map; write \"{}\" for the village or \"{}\" for the indoor level",
            MapSettings::BUILTIN,
            MapSettings::DEPOT
        )),
    }
}

fn add_depot(scene: &mut Scene) -> Result<(), String> {
    let depot = depot::generate();
    for name in SURFACE_NAMES {
        scene.surface(name)?;
    }
    for triangle in depot.mesh.triangles {
        scene.add_triangle(Part::Fixed, triangle)?;
    }
    add_movers(scene, depot.movers)?;
    scene.generated_spawns = depot.spawns;
    scene.markers = depot.markers;
    Ok(())
}

fn add_village(scene: &mut Scene) -> Result<(), String> {
    let mut meshes = MapMeshes::default();
    let mut pond = Vec2::ZERO;
    for (row, column) in (0..7).flat_map(|row| (0..7).map(move |column| (row, column))) {
        let plot = LAYOUT[row][column];
        let centre = (Vec2::new(column as f32, row as f32) - 3.0) * PLOT_PITCH_M;
        let mut random = Random::new(SEED).keyed((row * 7 + column) as u64);
        // Plots face all four ways and are rotated slightly, because the walls of a real map are not all
        // axis-aligned.
        let quarter = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y][random.below(4)];
        let heading = quarter.rotate(Vec2::new(1.0, random.range(-0.08, 0.08)).normalize());
        let builder = &mut SolidBuilder::new(&mut meshes, centre, heading);
        match plot {
            b'H' | b'h' => {
                buildings::house(builder, if plot == b'H' { 2 } else { 1 }, &mut random);
                props::garden(builder, &mut random);
            }
            b'W' => buildings::warehouse(builder, &mut random),
            b's' => props::sheds(builder, &mut random),
            b'+' => props::square(builder),
            b'Y' => props::pistons(builder),
            b'P' => pond = centre,
            _ => props::field(builder, &mut random),
        }
    }
    ground::add(&mut meshes.fixed, pond);
    scene.markers.push(ground::pond_marker(pond));

    for name in SURFACE_NAMES {
        scene.surface(name)?;
    }
    for triangle in meshes.fixed.triangles {
        scene.add_triangle(Part::Fixed, triangle)?;
    }
    add_movers(scene, meshes.movers)?;
    add_spawns(scene, pond);
    Ok(())
}

/// Adds generated movers. A mover of the same name in the settings replaces the motion of one.
fn add_movers(scene: &mut Scene, movers: Vec<MovingPart>) -> Result<(), String> {
    for MovingPart { settings, mesh, .. } in movers {
        let hinge_m = settings.hinge_m;
        let index = scene.declared_mover(&settings.name).map_or_else(|| scene.add_mover(settings), Ok)?;
        let declared = &mut scene.movers[index].settings;
        declared.hinge_m = declared.hinge_m.or(hinge_m);
        for triangle in mesh.triangles {
            scene.add_triangle(Part::Mover(index), triangle)?;
        }
    }
    Ok(())
}

/// Adds a spawn point at every crossroads and halfway along every street. The outermost are in the open land around
/// the village.
fn add_spawns(scene: &mut Scene, pond: Vec2) {
    let mut random = Random::new(SEED);
    let line_m = |line: i32| {
        if line.abs() == 7 { OUTSKIRTS_M.copysign(line as f32) } else { line as f32 * PLOT_PITCH_M / 2.0 }
    };
    let crossings = (-7..=7).flat_map(|x| (-7..=7).map(move |z| (x, z)));
    for (x, z) in crossings.filter(|(x, z)| x % 2 != 0 || z % 2 != 0) {
        let at = Vec2::new(line_m(x), line_m(z)) + 2.0 * Vec2::from(random.in_disc());
        let position = Vec3::new(at.x, ground::height_m(at, pond) + 0.2, at.y);
        scene.generated_spawns.push(Spawn::new(position, yaw_rad(-position)));
    }
    scene.generated_spawns.sort_by_key(|spawn| sort_key(spawn.position));
}
