//! Finds and checks spawn points, by walking the map with the same hull that players use.

use std::collections::HashSet;

use glam::{DVec2, DVec3, IVec3, Vec3, Vec3Swizzles};

use super::Movement;
use super::collision::{BodyShape, HEIGHT_EPSILON_M, MoveRequest};
use super::face::Face;
use super::nearby::NearbyGeometry;
use crate::aim::Aim;
use crate::map::{Blocks, Geometry, Spawn};
use crate::random::Random;

/// How far below the floor an authored point may be.
const MAX_BELOW_FLOOR_M: f64 = 0.75;
/// How far above the floor an authored point may be.
const MAX_ABOVE_FLOOR_M: f64 = 3.0;
/// How many starting points are drawn for the flood fill, in each of two ways.
const SEEDS: usize = 256;
/// The most square metres in one area, which is a diamond about 200 m across.
const MAX_AREA_CELLS: usize = 20_000;
/// No area extends farther than this from its starting point.
const MAX_AREA_REACH_M: f64 = 150.0;
/// The search ends when it has walked this many square metres.
const MAX_CELLS: usize = 100_000;
/// A square metre's score is multiplied by this for each sign that it is not meant to be played on.
const UNLIKELY_GROUND_WEIGHT: f32 = 0.2;
const NEIGHBOURS: [IVec3; 4] = [IVec3::X, IVec3::Z, IVec3::NEG_X, IVec3::NEG_Z];

/// Moves `spawn` onto the floor from up to 3 m above it or 0.75 m below it, and out of any wall that it grazes.
/// Returns `None` if a player cannot stand there.
pub fn settle(spawn: &Spawn, geometry: &Geometry, movement: &Movement) -> Option<Spawn> {
    if !spawn.position.is_finite() {
        return None;
    }
    let feet = FloodFill::new(geometry, movement).settle(spawn.position.as_dvec3())?;
    Some(Spawn { position: feet.as_vec3(), ..*spawn })
}

/// Returns up to `count` spawn points, spread over the largest area that a player can walk around and facing its
/// centre. They are at most 300 m apart. The list is empty if there is nowhere to stand.
pub fn find_spawns(geometry: &Geometry, movement: &Movement, count: usize) -> Vec<Spawn> {
    let mut flood_fill = FloodFill::new(geometry, movement);
    let mut best = Vec::new();
    let mut best_score = 0.0;
    for seed in flood_fill.seeds() {
        let area = flood_fill.explore(seed);
        let score: f32 = area.iter().map(|spot| spot.score).sum();
        if score > best_score {
            best = area;
            best_score = score;
        }
        if best_score > MAX_AREA_CELLS as f32 / 2.0 || flood_fill.walked.len() >= MAX_CELLS {
            break;
        }
    }
    prefer(&mut best, count, |spot| spot.score == 1.0);
    prefer(&mut best, count, |spot| {
        NEIGHBOURS.iter().all(|&offset| flood_fill.has_walked(cell(spot.feet) + offset))
    });
    spread(&best, count)
}

/// A position where a player can stand. There is one for each square metre.
#[derive(Clone, Copy)]
struct Spot {
    feet: DVec3,
    score: f32,
}

/// A flood fill over a 1 m grid, which finds the areas that are connected on foot.
struct FloodFill<'a> {
    geometry: &'a Geometry,
    nearby: NearbyGeometry<'a>,
    shape: BodyShape,
    /// The cells visited. The set is never iterated, so its order cannot affect the result.
    walked: HashSet<IVec3>,
}

impl<'a> FloodFill<'a> {
    fn new(geometry: &'a Geometry, movement: &Movement) -> Self {
        Self {
            geometry,
            nearby: NearbyGeometry::new(geometry),
            shape: BodyShape::new(movement, 0.0),
            walked: HashSet::new(),
        }
    }

    /// Returns random points on walkable faces, sorted by distance from where the map has the most detail.
    fn seeds(&self) -> Vec<DVec3> {
        let faces = self
            .geometry
            .triangles_of(Blocks::PLAYERS)
            .map(|triangle| Face(triangle.corners.map(|c| c.as_dvec3())));
        let floors: Vec<Face> = faces.filter(|face| self.shape.walkable_slope(face).is_some()).collect();
        let mut total = 0.0;
        let mut cumulative_areas = Vec::with_capacity(floors.len());
        for &Face([a, b, c]) in &floors {
            total += (b - a).xz().perp_dot((c - a).xz()).abs();
            cumulative_areas.push(total);
        }
        if floors.is_empty() {
            return Vec::new();
        }
        // Sampling by area finds wide open ground, and sampling by face finds the detailed parts of the map.
        let mut random = Random::new(0);
        let mut seeds = Vec::new();
        for _ in 0..SEEDS {
            let share = total * f64::from(random.unit());
            for index in [cumulative_areas.partition_point(|&sum| sum < share), random.below(floors.len())] {
                let weights = DVec3::from_array([(); 3].map(|()| random.range(0.01, 1.0).into()));
                let [a, b, c] = floors[index].0;
                seeds.push((a * weights.x + b * weights.y + c * weights.z) / weights.element_sum());
            }
        }
        let corner_sums = self
            .geometry
            .triangles_of(Blocks::PLAYERS)
            .map(|triangle| triangle.corners.iter().sum::<Vec3>().as_dvec3());
        let center = corner_sums.sum::<DVec3>().xz()
            / (self.geometry.triangles_of(Blocks::PLAYERS).count() * 3) as f64;
        seeds.sort_by(|a, b| a.xz().distance_squared(center).total_cmp(&b.xz().distance_squared(center)));
        seeds
    }

    /// Returns every unvisited spot that can be reached on foot from `seed`.
    fn explore(&mut self, seed: DVec3) -> Vec<Spot> {
        let mut area = Vec::new();
        if let Some(feet) = self.settle(seed) {
            self.add_spot(feet, &mut area);
        }
        let mut next = 0;
        while next < area.len() && area.len() < MAX_AREA_CELLS {
            let from = area[next].feet;
            next += 1;
            for to in NEIGHBOURS.map(|offset| cell(from) + offset) {
                let goal = to.as_dvec3().xz() + 0.5;
                if !self.has_walked(to)
                    && goal.distance(seed.xz()) < MAX_AREA_REACH_M - 2.0
                    && let Some(feet) = self.walk(from, goal)
                {
                    self.add_spot(feet, &mut area);
                }
            }
        }
        area
    }

    fn add_spot(&mut self, feet: DVec3, area: &mut Vec<Spot>) {
        if !self.has_walked(cell(feet)) {
            self.walked.insert(cell(feet));
            area.push(Spot { feet, score: self.score(feet.as_vec3()) });
        }
    }

    fn has_walked(&self, cell: IVec3) -> bool {
        [IVec3::ZERO, IVec3::Y, IVec3::NEG_Y].iter().any(|&rise| self.walked.contains(&(cell + rise)))
    }

    /// Walks toward `goal` and returns where the walk ends, or `None` if it leaves the ground.
    fn walk(&mut self, mut feet: DVec3, goal: DVec2) -> Option<DVec3> {
        let shape = self.shape;
        let distance_m = goal.distance(feet.xz());
        self.nearby.fetch(&shape.surroundings(feet).grown(distance_m));
        let pace_m = shape.radius_m * 0.8;
        for _ in 0..(distance_m / pace_m).ceil() as usize {
            let by = (goal - feet.xz()).clamp_length_max(pace_m);
            let request =
                MoveRequest { from: feet, by: DVec3::new(by.x, 0.0, by.y), ..MoveRequest::default() };
            let result = self.nearby.try_move(&shape, &request)?;
            if result.vertical_range.beneath_m < result.feet.y - shape.step_m - pace_m * shape.max_slope {
                return None;
            }
            feet = result.feet.with_y(result.vertical_range.floor().feet_m);
        }
        self.stand(feet)
    }

    fn settle(&mut self, point: DVec3) -> Option<DVec3> {
        self.nearby.fetch(&self.shape.surroundings(point).grown(MAX_BELOW_FLOOR_M));
        let lifts = (0..=3).map(|quarter| point + DVec3::Y * (MAX_BELOW_FLOOR_M * f64::from(quarter) / 3.0));
        lifts.into_iter().find_map(|mut feet| {
            while feet.y >= point.y - MAX_ABOVE_FLOOR_M {
                let result = self
                    .nearby
                    .try_move(&self.shape, &MoveRequest { from: feet, ..MoveRequest::default() })?;
                let floor_m = result.vertical_range.floor().feet_m;
                feet = result.feet.with_y(floor_m.max(feet.y - self.shape.radius_m));
                if feet.y == floor_m {
                    return self.stand(feet);
                }
            }
            None
        })
    }

    /// Returns the position if a player placed at `feet` would stay there, on walkable ground and not hanging from a
    /// ledge.
    fn stand(&self, feet: DVec3) -> Option<DVec3> {
        let result =
            self.nearby.try_move(&self.shape, &MoveRequest { from: feet, ..MoveRequest::default() })?;
        let supported = result.feet.y - result.vertical_range.ground.feet_m < HEIGHT_EPSILON_M;
        (supported && result.feet.y - result.vertical_range.beneath_m < self.shape.step_m)
            .then_some(result.feet)
    }

    /// Scores how likely a spot is to be meant for play. Winding is only a hint: in a map that is entirely inside
    /// out, every spot gets the same penalty.
    fn score(&self, feet: Vec3) -> f32 {
        let bounds = self.geometry.bounds().grown(1.0);
        let faces_up = |from_m: f32, to_m: f32| {
            let crossing =
                self.geometry.first_crossing_of(feet.with_y(from_m), feet.with_y(to_m), Blocks::PLAYERS);
            crossing.map(|crossing| crossing.normal.y > 0.0)
        };
        let knee_m = feet.y + self.shape.knee_m() as f32;
        let storey_m = feet.y - self.shape.height_m as f32;
        let overhead = faces_up(knee_m, bounds.max.y.max(knee_m + 1.0));
        let on_an_underside = faces_up(knee_m, bounds.min.y) == Some(false);
        let in_a_solid = overhead == Some(true);
        let on_a_roof =
            overhead.is_none() && faces_up(storey_m, bounds.min.y.min(storey_m - 1.0)) == Some(true);
        [on_an_underside, in_a_solid, on_a_roof]
            .iter()
            .map(|&sign| if sign { UNLIKELY_GROUND_WEIGHT } else { 1.0 })
            .product()
    }
}

fn cell(feet: DVec3) -> IVec3 {
    feet.floor().as_ivec3()
}

/// Keeps only the spots that are `better`, if that leaves enough of them.
fn prefer(spots: &mut Vec<Spot>, count: usize, better: impl Fn(&Spot) -> bool) {
    if spots.iter().filter(|spot| better(spot)).count() >= count.max(spots.len() / 4).max(1) {
        spots.retain(better);
    }
}

/// Picks each spawn point as far as possible from those already picked.
fn spread(spots: &[Spot], count: usize) -> Vec<Spawn> {
    let center = spots.iter().map(|spot| spot.feet).sum::<DVec3>() / spots.len() as f64;
    let mut distances_squared = vec![f64::INFINITY; spots.len()];
    let mut spawns = Vec::new();
    for _ in 0..count.min(spots.len()) {
        let Some(farthest) =
            (0..spots.len()).min_by(|&a, &b| distances_squared[b].total_cmp(&distances_squared[a]))
        else {
            break;
        };
        let feet = spots[farthest].feet;
        for (distance_squared, spot) in distances_squared.iter_mut().zip(spots) {
            *distance_squared = distance_squared.min(spot.feet.distance_squared(feet));
        }
        let yaw_rad = Aim::along((center - feet).as_vec3()).yaw_rad();
        spawns.push(Spawn::new(feet.as_vec3(), yaw_rad));
    }
    spawns
}
