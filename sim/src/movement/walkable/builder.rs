//! The flood fill that builds the walkable area, in steps of bounded cost.

use std::collections::{HashMap, VecDeque};

use glam::{DVec2, DVec3, IVec2, Vec3, Vec3Swizzles};

use super::{Components, DIRECTIONS, Link, LinkKind, Place, Probe, Terrain, WalkableArea};
use crate::map::{Blocks, Bounds, Map, Marker, MarkerKind, Mover, Operator};
use crate::movement::Movement;
use crate::movement::volumes::water_level_m;

/// The flood fill stops here, having covered the area nearest to the spawn points. This many places take about 15 MB.
const MAX_PLACES: usize = 160_000;
/// The budget for the whole flood fill, counted in triangles tested.
const MAX_WORK: usize = 60_000_000;
/// The budget for one step, in the same unit.
const STEP_WORK: usize = 12_000;
/// The width of a cell, in player radii, unless the spawn points are too far apart for [`MAX_PLACES`].
const CELL_RADII: f32 = 2.5;
const MIN_CELL_M: f32 = 0.5;
const MAX_CELL_M: f32 = 3.0;
/// The ratio of the area to cover to the area between the spawn points.
const AREA_SCALE: f32 = 1.4;
/// Everything within this distance of the spawn points' bounding box is filled before anything further away.
const CORE_MARGIN_M: f32 = 10.0;
/// The deepest drop that a link may have.
const MAX_DROP_M: f32 = 8.0;
/// Positions closer together than this count as the same place.
const SAME_PLACE_M: f32 = 0.05;
/// Positions in one cell whose heights differ by less than this may be on the same floor.
const SAME_FLOOR_M: f32 = 1.0;
const MAX_PLACES_PER_FLOOR: usize = 3;
/// A spawn point in a smaller component than this is on a ledge, from which players drop into the level.
const MAX_LEDGE_M2: f32 = 100.0;

/// Builds a [`WalkableArea`] a little at a time, for a caller that must not stall.
pub struct WalkableAreaBuilder {
    pub(in crate::movement) area: WalkableArea,
    pub(super) movement: Movement,
    /// The places that are not linked yet. The first queue is emptied first. The second holds those that are outside
    /// `core` or at the bottom of a drop.
    waiting: [VecDeque<u32>; 2],
    is_linked: Vec<bool>,
    core: Bounds,
    /// The places of the spawn points.
    starts: Vec<u32>,
    /// The indices of the map's kill volumes, with their bounds.
    kill_volumes: Vec<(usize, Bounds)>,
    /// The bounds of the map's ladder volumes, and of its water volumes.
    pub(super) ladders: Vec<Bounds>,
    waters: Vec<Bounds>,
    work: usize,
}

impl WalkableAreaBuilder {
    /// Starts at the spawn points of `map`.
    pub fn new(map: &Map, movement: &Movement) -> Self {
        let spread = Bounds::of(map.spawns.iter().map(|spawn| spawn.position));
        let area_m2 = AREA_SCALE * (spread.max - spread.min).xz().max(glam::Vec2::ZERO).element_product();
        let mut builder = Self::empty(map, movement);
        builder.area.cell_m = (area_m2 / MAX_PLACES as f32).sqrt().clamp(builder.area.cell_m, MAX_CELL_M);
        builder.core = spread.grown(CORE_MARGIN_M);
        let mut probe = Probe::new(&map.geometry, movement);
        for spawn in &map.spawns {
            // A spawn point that was built in code may be above the floor.
            let settled = if probe.work < MAX_WORK { probe.settle(spawn.position.as_dvec3()) } else { None };
            let start = builder.add(settled.map_or(spawn.position, DVec3::as_vec3), false);
            builder.starts.push(start);
            builder.waiting[0].push_back(start);
        }
        builder
    }

    /// Starts with no places.
    pub(in crate::movement) fn empty(map: &Map, movement: &Movement) -> Self {
        let cell_m = (movement.radius_m * CELL_RADII).clamp(MIN_CELL_M, MAX_CELL_M);
        let kill_volumes =
            map.markers.iter().enumerate().filter(|(_, marker)| marker.kind == MarkerKind::Kill);
        let bounds_of = |kind: MarkerKind| {
            map.markers.iter().filter(|marker| marker.kind == kind).map(Marker::bounds).collect()
        };
        Self {
            area: WalkableArea { cell_m, places: Vec::new(), first_in_cell: HashMap::new() },
            movement: movement.clone(),
            waiting: Default::default(),
            is_linked: Vec::new(),
            core: Bounds::EMPTY,
            starts: Vec::new(),
            kill_volumes: kill_volumes.map(|(index, marker)| (index, marker.bounds())).collect(),
            ladders: bounds_of(MarkerKind::Ladder),
            waters: bounds_of(MarkerKind::Water),
            work: 0,
        }
    }

    /// Links the next few places of `map`, which must be the map that this was created from. Returns whether the
    /// flood fill is complete.
    pub fn step(&mut self, map: &Map) -> bool {
        let mut probe = Probe::new(&map.geometry, &self.movement);
        while self.work < MAX_WORK && probe.work < STEP_WORK {
            let Some(index) = self.waiting.iter_mut().find_map(VecDeque::pop_front) else { break };
            if !std::mem::replace(&mut self.is_linked[index as usize], true) {
                self.link(index, map, &mut probe);
            }
        }
        self.work += probe.work;
        probe.work == 0
    }

    /// Decides which of the places found so far have a way back, and returns the area.
    pub fn finish(self) -> WalkableArea {
        let mut area = self.area;
        let components = Components::new(&area);
        let largest_reachable = components.largest_reachable(&area);
        let mut is_in_play = vec![false; largest_reachable.len()];
        for start in self.starts {
            let mut component = components.of_place[start as usize];
            if components.members(component).len() as f32 * area.cell_m * area.cell_m < MAX_LEDGE_M2 {
                component = largest_reachable[component as usize];
            }
            is_in_play[component as usize] = true;
        }
        for (place, &component) in area.places.iter_mut().zip(&components.of_place) {
            place.has_way_back = is_in_play[component as usize];
        }
        area
    }

    /// Fills outward from `feet`, unless that is already covered, until about `places` have been added or `work` has
    /// been spent.
    pub(in crate::movement) fn fill_from(&mut self, map: &Map, feet: Vec3, places: usize, work: usize) {
        let is_covered = |index: u32| {
            self.is_linked[index as usize] && (self.area.place(index).feet.y - feet.y).abs() < SAME_FLOOR_M
        };
        if self.area.in_cell(self.area.cell_of(feet)).any(is_covered) {
            return;
        }
        let last_place = self.area.places.len() + places;
        let last_work = self.work + work;
        let start = self.add(feet, false);
        self.core = map.geometry.bounds();
        self.waiting = [VecDeque::from([start]), VecDeque::new()];
        // What lies below a drop is left for a later call, unless it is small enough to finish at once.
        let mut spare_steps = 8;
        while self.area.places.len() < last_place
            && self.work < last_work
            && spare_steps > 0
            && !self.step(map)
        {
            if self.waiting[0].is_empty() {
                spare_steps -= 1;
            }
        }
    }

    /// Whether the limit on places or on work has been reached.
    pub(in crate::movement) fn is_exhausted(&self) -> bool {
        self.area.places.len() >= MAX_PLACES || self.work >= MAX_WORK
    }

    fn add(&mut self, feet: Vec3, is_low: bool) -> u32 {
        self.is_linked.push(false);
        self.area.add(feet, is_low)
    }

    /// Finds the links of one place, and queues the places that they lead to.
    fn link(&mut self, index: u32, map: &Map, probe: &mut Probe<'_>) {
        let feet = self.area.place(index).feet;
        let reach_m = self.area.cell_m + self.movement.radius_m;
        probe.fetch(feet.as_dvec3(), reach_m.into());
        probe.work += self.kill_volumes.len() + self.ladders.len() + self.waters.len();
        let body = Bounds::of([feet, feet + Vec3::Y * self.movement.standing.height_m]).grown(reach_m);
        let is_near_mover =
            map.movers.iter().any(|mover| moves_by_itself(mover) && mover.reach().touches(&body));
        let mut is_open = true;
        for direction in 0..DIRECTIONS.len() {
            let link = self.explore(index, direction, map, probe);
            self.area.places[index as usize].links[direction] = link;
            let Some(Link { to, kind }) = link else {
                is_open = false;
                continue;
            };
            let there = self.area.place(to).feet;
            let off_center_m = there.xz().distance(self.center(self.area.cell_of(there)).as_vec2());
            is_open &= kind == LinkKind::Walk && off_center_m < SAME_PLACE_M;
            if !self.is_linked[to as usize] {
                let is_deferred = kind == LinkKind::Drop || !self.core.touches(&Bounds::of([there]));
                self.waiting[usize::from(is_deferred)].push_back(to);
            }
        }
        self.area.places[index as usize].terrain = match (is_near_mover, is_open) {
            (true, _) => Terrain::NearMover,
            (false, true) => Terrain::Open,
            (false, false) => Terrain::Tight,
        };
    }

    /// Returns the link from a place in one direction. It tries walking, crouching, a ladder, and then a drop or a jump.
    fn explore(&mut self, index: u32, direction: usize, map: &Map, probe: &mut Probe<'_>) -> Option<Link> {
        let Place { feet: from, is_low, .. } = *self.area.place(index);
        let cell = self.area.cell_of(from) + DIRECTIONS[direction];
        let mut is_over_edge = false;
        for kind in [LinkKind::Walk, LinkKind::Crouch] {
            let is_crouched = kind == LinkKind::Crouch;
            if is_low && !is_crouched || is_over_edge {
                continue;
            }
            let walk = probe.walk(from.as_dvec3(), self.center(cell), is_crouched);
            is_over_edge = walk.is_over_edge;
            let end = walk.feet.as_vec3();
            if self.area.cell_of(end) == cell {
                let walks_to = |probe: &mut Probe<'_>, to: Vec3| {
                    let is_at = |feet: DVec3| feet.as_vec3().distance(to) < SAME_PLACE_M;
                    walk.is_straight && is_at(walk.feet)
                        || is_at(probe.walk(from.as_dvec3(), to.xz().as_dvec2(), is_crouched).feet)
                };
                if let Some(to) = self.arrive([from, end], is_crouched, map, probe, walks_to) {
                    return Some(Link { to, kind });
                }
            }
        }
        if is_low {
            return None;
        }
        if let Some(link) = self.climb(from, direction, is_over_edge, map, probe) {
            return Some(link);
        }
        self.leap(from, direction, if is_over_edge { LinkKind::Drop } else { LinkKind::Jump }, map, probe)
    }

    /// Returns a jump or a drop into one of the next two cells.
    fn leap(
        &mut self,
        from: Vec3,
        direction: usize,
        kind: LinkKind,
        map: &Map,
        probe: &mut Probe<'_>,
    ) -> Option<Link> {
        let movement = self.movement.clone();
        // The legs catch a ledge that is somewhat higher than the feet get.
        let rise_m = movement.step_m + if kind == LinkKind::Jump { movement.jump_m } else { 0.0 };
        let depth_m = rise_m + if kind == LinkKind::Jump { movement.jump_m } else { MAX_DROP_M };
        for cells in 1..=2 {
            let goal = self.center(self.area.cell_of(from) + DIRECTIONS[direction] * cells).as_vec2();
            let top = Vec3::new(goal.x, from.y + rise_m, goal.y);
            if probe.is_blocked(from.with_y(top.y), top) {
                return None;
            }
            let Some(end) = probe.landing(top, depth_m).map(DVec3::as_vec3) else { continue };
            let knee_m = from.y + movement.step_m;
            let is_needed = match kind {
                LinkKind::Jump => end.y > knee_m || probe.is_blocked(from.with_y(knee_m), end.with_y(knee_m)),
                _ => true,
            };
            let path = Bounds::of([from, top, end]).grown(movement.standing.height_m);
            if !is_needed || map.movers.iter().any(|mover| mover.reach().touches(&path)) {
                continue;
            }
            if self.has_leap_beside(from, direction, end) {
                return None;
            }
            let leaps_to = |probe: &mut Probe<'_>, to: Vec3| probe.leaps(map, &movement, [from, to], kind);
            if let Some(to) = self.arrive([from, end], false, map, probe, leaps_to) {
                return Some(Link { to, kind });
            }
        }
        None
    }

    /// Whether a place up to two cells' walk to the side already has a jump or a drop to about the height of `end`.
    /// Those links are costly to test, so a long ledge has one only every few cells.
    fn has_leap_beside(&self, from: Vec3, direction: usize, end: Vec3) -> bool {
        let side = DIRECTIONS[direction].perp();
        let is_level = |a: Vec3, b: Vec3| (a.y - b.y).abs() < self.movement.step_m / 2.0;
        let cells = [-2, -1, 1, 2].map(|cells| self.area.cell_of(from) + side * cells);
        cells.into_iter().flat_map(|cell| self.area.in_cell(cell)).map(|index| self.area.place(index)).any(
            |place| {
                is_level(place.feet, from)
                    && place.links[direction].is_some_and(|link| {
                        matches!(link.kind, LinkKind::Jump | LinkKind::Drop)
                            && is_level(self.area.place(link.to).feet, end)
                    })
            },
        )
    }

    /// Whether a part that only breaks, such as a pane that reaches the floor, is in the way. The probe sees no movers.
    fn is_blocked_by_breakable(&self, map: &Map, from: Vec3, end: Vec3) -> bool {
        let waist = Vec3::Y * self.movement.crouched.height_m / 2.0;
        let path = [from + waist, end + waist];
        let mut parts =
            map.movers.iter().filter(|mover| !mover.can_move() && mover.reach().touches(&Bounds::of(path)));
        parts.any(|part| part.geometry.is_blocked(path[0], path[1], Blocks::PLAYERS))
    }

    /// Returns the place for a move that ends at `end`. That is one in the same cell that the move `reaches`, or else
    /// a new one.
    pub(super) fn arrive(
        &mut self,
        [from, end]: [Vec3; 2],
        is_crouched: bool,
        map: &Map,
        probe: &mut Probe<'_>,
        reaches: impl Fn(&mut Probe<'_>, Vec3) -> bool,
    ) -> Option<u32> {
        if self.is_deadly(map, from, end) || self.is_in_deep_water(map, end) {
            return None;
        }
        if self.is_blocked_by_breakable(map, from, end) {
            return None;
        }
        let mut others = 0;
        let mut is_taken = false;
        for index in self.area.in_cell(self.area.cell_of(end)) {
            let place = self.area.place(index);
            if (place.feet.y - end.y).abs() < SAME_FLOOR_M {
                if (is_crouched || !place.is_low) && reaches(probe, place.feet) {
                    return Some(index);
                }
                others += 1;
                is_taken |= place.feet.distance(end) < SAME_PLACE_M;
            }
        }
        if is_taken
            || others >= MAX_PLACES_PER_FLOOR
            || self.area.places.len() >= MAX_PLACES
            || !reaches(probe, end)
        {
            return None;
        }
        let is_low = is_crouched
            && probe.stand(end.as_dvec3(), false).is_none_or(|feet| feet.xz() != end.xz().as_dvec2());
        Some(self.add(end, is_low))
    }

    fn is_in_deep_water(&self, map: &Map, feet: Vec3) -> bool {
        let body = Bounds::of([feet, feet + Vec3::Y * self.movement.standing.height_m]);
        self.waters.iter().any(|water| water.touches(&body))
            && water_level_m(map, &self.movement, feet.as_dvec3()) > self.movement.water_depths().swim_m
    }

    /// Whether a player's body comes into a kill volume while moving across and then down or up to `to`.
    fn is_deadly(&self, map: &Map, from: Vec3, to: Vec3) -> bool {
        let head = Vec3::Y * self.movement.standing.height_m;
        let path = Bounds::of([from, to, from + head, to + head]).grown(self.movement.radius_m);
        let near = self.kill_volumes.iter().filter(|(_, bounds)| bounds.touches(&path));
        near.filter_map(|&(index, _)| map.markers[index].volume.as_ref()).any(|volume| {
            let touches_column =
                |offset: Vec3| volume.touches(to + offset, to.with_y(to.y.max(from.y)) + offset + head);
            let sides =
                [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z].map(|side| side * self.movement.radius_m);
            volume.touches(from, to) || sides.into_iter().any(touches_column)
        })
    }

    pub(super) fn center(&self, cell: IVec2) -> DVec2 {
        (cell.as_dvec2() + 0.5) * f64::from(self.area.cell_m)
    }
}

/// Whether a player may have to wait for a mover.
fn moves_by_itself(mover: &Mover) -> bool {
    mover.can_move() && mover.operator != Operator::UseKey
}
