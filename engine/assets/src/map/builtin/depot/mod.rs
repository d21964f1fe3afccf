//! The depot: an indoor level for a tactical shooter, on two floors.
//!
//! The building and its main cover are listed in `layout`. Smaller props are scattered by a seeded generator, and
//! the spawn points for no team are spread over the floor that is left.

mod floor_space;
mod ladder;
mod layout;
mod props;
mod structure;

use glam::{Mat3, Vec2, Vec3, vec3};
use tickshot_sim::map::{Marker, MarkerKind, Mesh, Property, Spawn, Volume};
use tickshot_sim::random::Random;

use self::floor_space::{AISLE_M, FloorSpace};
use self::layout::{Area, COVER, ROOMS, SIGHTLINE, SITES, Storey, TEAM_STARTS};
use self::props::Prop;
use super::solids::{MapMeshes, SolidBuilder};
use crate::map::scene::{MovingPart, yaw_rad};

const SEED: u64 = 80;
/// A room gets at most one scattered prop for this much floor.
const FLOOR_PER_PROP_M2: f32 = 22.0;
const PLACEMENT_ATTEMPTS: usize = 12;
/// The distance from the centre line of the thickest wall to a prop that stands against it.
const WALL_MARGIN_M: f32 = 0.22;
/// The columns and rows of each team's spawn points.
const TEAM_GRID: [u8; 2] = [8, 4];
/// With the teams' own, there are enough spawn points for the largest match.
const FREE_SPAWNS: usize = 200;
const SITE_HEIGHT_M: f32 = 3.0;

/// The generated level.
pub(super) struct Depot {
    pub mesh: Mesh,
    /// The doors and the window panes.
    pub movers: Vec<MovingPart>,
    pub spawns: Vec<Spawn>,
    pub markers: Vec<Marker>,
}

pub(super) fn generate() -> Depot {
    let mut meshes = MapMeshes::default();
    let builder = &mut SolidBuilder::new(&mut meshes, Vec2::ZERO, Vec2::X);
    let mut space = FloorSpace::default();
    structure::build(builder, &mut space);
    let mut markers = vec![ladder::build(builder, &mut space)];
    markers.extend(SITES.map(site));
    furnish(builder, &mut space);
    let mut spawns = free_spawns(&space);
    spawns.extend(team_spawns());
    Depot { mesh: meshes.fixed, movers: meshes.movers, spawns, markers }
}

fn furnish(builder: &mut SolidBuilder, space: &mut FloorSpace) {
    space.keep_free(Storey::Ground, SIGHTLINE);
    for (start, _) in TEAM_STARTS {
        space.keep_free(Storey::Ground, start.grown(0.6));
    }
    let mut details = Random::new(SEED);
    let mut place = |space: &mut FloorSpace, storey: Storey, prop: Prop, centre: Vec2, heading: Vec2| {
        prop.build(&mut builder.child(centre, heading).raised(storey.floor_m()), &mut details);
        space.occupy(storey, Area::around(centre, prop.size_m(), heading));
    };
    for &(prop, centre, heading) in COVER {
        place(space, Storey::Ground, prop, centre.into(), heading);
    }
    for (&(storey, room, props), index) in ROOMS.iter().zip(0..) {
        let mut random = Random::new(SEED).keyed(index);
        let count = ((room.max - room.min).element_product() / FLOOR_PER_PROP_M2) as usize;
        for &prop in props.iter().cycle().take(count) {
            let mut attempts = (0..PLACEMENT_ATTEMPTS).map(|_| random_placement(room, prop, &mut random));
            let fits = |&(centre, heading): &(Vec2, Vec2)| {
                space.has_room_for_prop(storey, Area::around(centre, prop.size_m(), heading))
            };
            if let Some((centre, heading)) = attempts.find(fits) {
                place(space, storey, prop, centre, heading);
            }
        }
    }
}

/// Returns a centre and a heading for `prop`, which faces the middle of the room. It either stands against a wall or
/// leaves an aisle beside it, so that there is no gap to get stuck in.
fn random_placement(room: Area, prop: Prop, random: &mut Random) -> (Vec2, Vec2) {
    let heading = if random.chance(0.5) { Vec2::X } else { Vec2::Y };
    let half_m = Area::around(Vec2::ZERO, prop.size_m(), heading).max;
    let reach_m = (room.max - room.min) / 2.0 - WALL_MARGIN_M - half_m;
    let offset = reach_m.to_array().map(|reach_m| {
        let offset_m = random.range(-reach_m, reach_m);
        if reach_m - offset_m.abs() < AISLE_M { reach_m.copysign(offset_m) } else { offset_m }
    });
    let offset = Vec2::from(offset);
    (room.centre() + offset, if heading.perp().dot(offset) > 0.0 { -heading } else { heading })
}

/// Returns the spawn points for no team. Each is as far as possible from the earlier ones, so the first few are
/// spread over the whole level too.
fn free_spawns(space: &FloorSpace) -> Vec<Spawn> {
    // A point on the other storey counts as farther away than it is, since a floor lies between them.
    const WEIGHTS: Vec3 = vec3(1.0, 3.0, 1.0);
    let mut candidates = Vec::new();
    for &(storey, room, _) in ROOMS {
        let [columns, rows] = (room.max - room.min).to_array().map(|size_m| size_m as u8 - 2);
        for (column, row) in (0..columns).flat_map(|column| (0..rows).map(move |row| (column, row))) {
            let at = room.min + 1.5 + Vec2::new(column.into(), row.into());
            let body = Area { min: at, max: at }.grown(0.8);
            let is_in_team_start = storey == Storey::Ground
                && TEAM_STARTS.iter().any(|(start, _)| start.grown(1.0).overlaps(body));
            if space.is_unobstructed(storey, body) && !is_in_team_start {
                candidates.push((spawn(storey, at, room.centre() - at), f32::INFINITY));
            }
        }
    }
    let mut spawns = Vec::new();
    while spawns.len() < FREE_SPAWNS
        && let Some(&(farthest, _)) = candidates.iter().max_by(|a, b| a.1.total_cmp(&b.1))
    {
        for (candidate, nearest) in &mut candidates {
            *nearest = nearest.min(((candidate.position - farthest.position) * WEIGHTS).length_squared());
        }
        spawns.push(farthest);
    }
    spawns
}

fn team_spawns() -> Vec<Spawn> {
    let [columns, rows] = TEAM_GRID;
    let last = Vec2::new(columns.into(), rows.into()) - 1.0;
    let mut spawns = Vec::new();
    for ((start, facing), team) in TEAM_STARTS.into_iter().zip(0..) {
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
            let at = start.min + (start.max - start.min) * Vec2::new(column.into(), row.into()) / last;
            let mut spawn = spawn(Storey::Ground, at, facing);
            spawn.team = Some(team);
            spawns.push(spawn);
        }
    }
    spawns
}

fn spawn(storey: Storey, at: Vec2, facing: Vec2) -> Spawn {
    Spawn::new(vec3(at.x, storey.floor_m(), at.y), yaw_rad(vec3(facing.x, 0.0, facing.y)))
}

fn site((letter, area): (&str, Area)) -> Marker {
    let position = vec3(area.centre().x, 0.0, area.centre().y);
    let size_m = vec3(area.max.x - area.min.x, SITE_HEIGHT_M, area.max.y - area.min.y);
    let mut marker = Marker::new(format!("Site_{letter}"), MarkerKind::Site, position);
    marker.volume = Volume::from_box(position.with_y(SITE_HEIGHT_M / 2.0), size_m, Mat3::IDENTITY).ok();
    marker.properties.insert("label".into(), Property::Text(letter.into()));
    marker
}
