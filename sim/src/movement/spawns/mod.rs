//! Checks authored spawn points, and guesses some for a map that has none.
//!
//! A guess explores the walkable area from points all over the map, and takes the connected part that looks most
//! like a level: one with walls and props around it, which is not a roof, a backdrop or the inside of a solid.

mod backdrop;
mod survey;

use std::collections::BTreeSet;

use arrayvec::ArrayVec;
use glam::{Vec3, Vec3Swizzles};

use self::survey::{Surroundings, Survey};
use super::Movement;
use super::walkable::{Components, Probe, Terrain, WalkableArea, WalkableAreaBuilder};
use crate::aim::Aim;
use crate::map::{Blocks, Bounds, Crossing, Geometry, Map, Spawn};
use crate::random::Random;
use crate::simd::Simd;

/// How many starting points are drawn beside triangles, and how many above the largest objects.
const SEEDS: usize = 256;
const SEEDED_OBJECTS: usize = 32;
/// The most floors that give a starting point in one vertical line.
const MAX_SEED_FLOORS: usize = 8;
/// The budget for settling the starting points, counted in triangles tested.
const SEED_WORK: usize = 10_000_000;
/// The budget for exploring from one starting point. These places make a diamond about 200 m across.
const FILL_PLACES: usize = 36_000;
const FILL_WORK: usize = 20_000_000;
/// Only this many places are explored from a starting point that looks much worse than the best one, and from only a
/// few such points.
const DOUBTFUL_FILL_PLACES: usize = 1_500;
const MAX_DOUBTFUL_SEEDS: usize = 8;
/// No further starting point is explored once there are this many places.
const MAX_SEARCH_PLACES: usize = 80_000;
/// Only this many of the largest components are scored, each from at most this many of its places.
const MAX_COMPONENTS: usize = 48;
const SCORE_SAMPLES: usize = 384;
/// The spawn points are chosen from at most this many places.
const MAX_CANDIDATES: usize = 4_096;
/// Open ground scores this much for each square metre, up to the area below. A plain is therefore worth more than a
/// shed, but less than a hall.
const OPEN_GROUND_SCORE: f32 = 0.25;
const MAX_OPEN_GROUND_M2: f32 = 1_600.0;
/// The score of a component is multiplied by this if it is the top or the inside of one empty box.
const BARE_WEIGHT: f32 = 0.02;
const BOX_WALLS: usize = 4;
/// No spawn point is farther than this from the middle of them all.
const MAX_REACH_M: f32 = 150.0;
/// Doubtful places are left out if at least this many others remain.
const MIN_CANDIDATES: usize = 16;

/// Moves `spawn` onto the floor from up to 3 m above it or 0.75 m below it, and out of any wall that it grazes.
/// Returns `None` if a player cannot stand there.
pub fn settle(spawn: &Spawn, geometry: &Geometry, movement: &Movement) -> Option<Spawn> {
    if !spawn.position.is_finite() {
        return None;
    }
    let feet = Probe::new(geometry, movement).settle(spawn.position.as_dvec3())?;
    Some(Spawn { position: feet.as_vec3(), ..*spawn })
}

/// Returns up to `count` spawn points, spread over the playable part of `map` and facing its centre. A player can get
/// from each to every other, and they are at most 300 m apart. The list is empty if there is nowhere to stand.
pub fn find_spawns(map: &Map, movement: &Movement, count: usize) -> Vec<Spawn> {
    let survey = Survey::new(map, movement);
    let area = explore(&survey);
    let components = Components::new(&area);
    let mut largest: Vec<&[u32]> = components.iter().collect();
    largest.sort_by_key(|members| std::cmp::Reverse(members.len()));
    let mut best = Vec::new();
    let mut best_score = 0.0;
    for members in largest.into_iter().take(MAX_COMPONENTS) {
        // A player may be able to walk from an island onto the sea.
        let mut members = members.to_vec();
        prefer(&mut members, MIN_CANDIDATES, |&index| !survey.is_on_backdrop(area.place(index).feet));
        let score = score(&survey, &area, &members);
        if score > best_score {
            best = members;
            best_score = score;
        }
    }

    let mut candidates = sample(&survey, &area, &best, MAX_CANDIDATES);
    candidates.retain(|candidate| candidate.surroundings.weight > 0.0);
    // A small island may be in one component with a far larger seabed.
    prefer(&mut candidates, MIN_CANDIDATES, |candidate| !candidate.surroundings.is_submerged);
    let mut weights: Vec<f32> = candidates.iter().map(|candidate| candidate.surroundings.weight).collect();
    weights.sort_by(|a, b| b.total_cmp(a));
    // A few good places in a level whose faces are wound wrongly must not get all the spawn points.
    let enough = MIN_CANDIDATES.max(weights.len() / 50);
    let min_weight = weights.get(enough).copied().unwrap_or(0.0);
    candidates.retain(|candidate| candidate.surroundings.weight >= min_weight);
    prefer(&mut candidates, count, |candidate| candidate.surroundings.enclosure > 0.0);
    prefer(&mut candidates, count, |candidate| candidate.is_open);
    if let Some(middle) = middle(&candidates) {
        candidates.retain(|candidate| candidate.feet.distance(middle) <= MAX_REACH_M);
    }
    spread(&candidates, count)
}

/// A place that could be a spawn point.
struct Candidate {
    feet: Vec3,
    is_open: bool,
    surroundings: Surroundings,
}

/// Explores from the most promising starting points first, until the budget is spent.
fn explore(survey: &Survey<'_>) -> WalkableArea {
    let mut probe = Probe::new(&survey.map.geometry, survey.movement);
    let mut seeds = Vec::new();
    for point in seed_points(survey) {
        if probe.work < SEED_WORK
            && let Some(feet) = probe.settle(point.as_dvec3())
        {
            let surroundings = survey.look_around(feet.as_vec3());
            let weight = surroundings.weight;
            seeds.push((feet.as_vec3(), weight, weight * (OPEN_GROUND_SCORE + surroundings.interest())));
        }
    }
    seeds.sort_by(|a, b| b.2.total_cmp(&a.2));
    let best_weight = seeds.iter().map(|&(_, weight, _)| weight).fold(0.0, f32::max);
    let mut builder = WalkableAreaBuilder::empty(survey.map, survey.movement);
    let mut doubtful_seeds = 0;
    for (feet, weight, _) in seeds {
        if weight == 0.0 || builder.is_exhausted() || builder.area.all_places().len() >= MAX_SEARCH_PLACES {
            break;
        }
        if weight >= best_weight * 0.05 {
            builder.fill_from(survey.map, feet, FILL_PLACES, FILL_WORK);
        } else if doubtful_seeds < MAX_DOUBTFUL_SEEDS {
            doubtful_seeds += 1;
            builder.fill_from(survey.map, feet, DOUBTFUL_FILL_PLACES, FILL_WORK);
        }
    }
    builder.area
}

/// Returns points on floors. Those beside triangles find the detailed parts of the map, and those above large objects
/// find wide open ground.
fn seed_points(survey: &Survey<'_>) -> Vec<Vec3> {
    let geometry = &survey.map.geometry;
    let stride = geometry.triangles_of(Blocks::PLAYERS).count().div_ceil(SEEDS).max(1);
    let triangles = geometry.triangles_of(Blocks::PLAYERS).step_by(stride);
    let beside: Vec<_> = triangles.map(|triangle| Bounds::of(triangle.corners).grown(1.0)).collect();
    let objects = survey.objects.by_size.iter().take(SEEDED_OBJECTS);
    let above = objects.map(|(_, bounds)| bounds.grown(0.01)).cycle().take(SEEDS);
    let mut random = Random::new(0);
    let mut points = Vec::new();
    for (index, object) in above.map(Some).chain(std::iter::repeat(None)).take(SEEDS).enumerate() {
        for bounds in [object, beside.get(index).copied()].into_iter().flatten() {
            let top = Vec3::new(
                random.range(bounds.min.x, bounds.max.x),
                bounds.max.y,
                random.range(bounds.min.z, bounds.max.z),
            );
            let bottom = top.with_y(bounds.min.y);
            for crossing in nearest_crossings(geometry, top, bottom).iter().take(MAX_SEED_FLOORS) {
                points.push(top.lerp(bottom, crossing.along));
            }
        }
    }
    points
}

/// The first few visible surfaces along a segment. The limit bounds the cost on a map of very many layers.
fn nearest_crossings(geometry: &Geometry, from: Vec3, to: Vec3) -> ArrayVec<Crossing, 32> {
    let mut found = ArrayVec::new();
    geometry.nearest_crossings(Simd::detect(), from, to, &mut found);
    found
}

/// Surveys up to `count` of the `members` at which there is room to stand.
fn sample(survey: &Survey<'_>, area: &WalkableArea, members: &[u32], count: usize) -> Vec<Candidate> {
    let mut random = Random::new(0);
    let groups = members.chunks(members.len().div_ceil(count).max(1));
    let places = groups.map(|group| area.place(group[random.below(group.len())]));
    let candidates = places.filter(|place| !place.is_low).map(|place| Candidate {
        feet: place.feet,
        is_open: place.terrain == Terrain::Open,
        surroundings: survey.look_around(place.feet),
    });
    candidates.collect()
}

/// Scores a component by its enclosed area, with a limited credit for open ground.
fn score(survey: &Survey<'_>, area: &WalkableArea, members: &[u32]) -> f32 {
    let samples = sample(survey, area, members, SCORE_SAMPLES);
    let area_m2 = members.len() as f32 * area.cell_m() * area.cell_m();
    let open_score = OPEN_GROUND_SCORE * area_m2.min(MAX_OPEN_GROUND_M2);
    let mut total = 0.0;
    let mut walls = BTreeSet::new();
    let mut is_bare = true;
    let mut is_covered = true;
    for Candidate { surroundings, .. } in &samples {
        total += surroundings.weight * (open_score + area_m2 * surroundings.interest());
        walls.extend(surroundings.walls.into_iter().flatten());
        is_bare &= !surroundings.sees_other_object && walls.len() <= BOX_WALLS;
        is_covered &= surroundings.is_covered;
    }
    is_bare &= is_covered || walls.is_empty();
    total / samples.len().max(1) as f32 * if is_bare { BARE_WEIGHT } else { 1.0 }
}

/// Keeps only the candidates that are `better`, if that leaves enough of them.
fn prefer<T>(candidates: &mut Vec<T>, count: usize, better: impl Fn(&T) -> bool) {
    if candidates.iter().filter(|candidate| better(candidate)).count() >= count.max(1) {
        candidates.retain(better);
    }
}

/// The candidate that is nearest to the mean of them all.
fn middle(candidates: &[Candidate]) -> Option<Vec3> {
    let positions = candidates.iter().map(|candidate| candidate.feet);
    let mean = positions.clone().sum::<Vec3>().xz() / candidates.len() as f32;
    positions.min_by(|a, b| a.xz().distance_squared(mean).total_cmp(&b.xz().distance_squared(mean)))
}

/// Picks each spawn point as far as possible from those already picked.
fn spread(candidates: &[Candidate], count: usize) -> Vec<Spawn> {
    let Some(middle) = middle(candidates) else { return Vec::new() };
    let mut distances_squared = vec![f32::INFINITY; candidates.len()];
    let mut spawns = Vec::new();
    for _ in 0..count.min(candidates.len()) {
        let indices = 0..candidates.len();
        let Some(farthest) = indices.min_by(|&a, &b| distances_squared[b].total_cmp(&distances_squared[a]))
        else {
            break;
        };
        let feet = candidates[farthest].feet;
        for (distance_squared, candidate) in distances_squared.iter_mut().zip(candidates) {
            *distance_squared = distance_squared.min(candidate.feet.distance_squared(feet));
        }
        spawns.push(Spawn::new(feet, Aim::along(middle - feet).yaw_rad()));
    }
    spawns
}
