//! Decides which entities each viewer could see.
//!
//! There may be thousands of entities, so most pairs have no search of their own. Once in a period, each viewer's eye
//! region casts the umbras of a few dozen polygons, and those cull all the entities together. The polygons are those
//! that hid the most last time, and any that a few rays toward the remaining entities find. If only a few entities are
//! left, each has the same search for a clear ray as a player has, in which doors count too.
//!
//! Each entity is tested as a box that is larger than it is. The results hold for as long as it stays in that box, and
//! when it leaves, only its new box is tested against each viewer's umbras. No result therefore rests on a guess about
//! how the rules will move an entity.

use arrayvec::ArrayVec;
use glam::Vec3;
use tickshot_profiling::zone;

use super::movers::MoverSet;
use super::occluders::{OccluderId, Occluders};
use super::reach::{Prediction, Reach};
use super::region::Region;
use super::search::RaySearch;
use super::subdivision::OccluderCache;
use super::umbra::{BoxList, Umbra};
use super::{Context, OcclusionCulling, Subject};
use crate::bullets::Workers;
use crate::entity::EntitySet;
use crate::input::PlayerId;
use crate::map::{Bounds, MapState};
use crate::match_assets::MatchAssets;
use crate::random::Random;
use crate::simd::{Kernel, Lanes};
use crate::time::Tick;

/// Each viewer's umbras are cast once in this many ticks, from a region that is large enough to last that long.
const PERIOD_TICKS: i64 = 16;
const MAX_UMBRAS: usize = 32;
/// The rays that look for new polygons in one turn. A viewer who has just spawned has none, and is given more.
const RAYS: usize = 6;
const FIRST_RAYS: usize = 48;
/// A viewer with at most this many entities in sight can afford a search for each, whenever it is tested.
const FEW_ENTITIES: usize = 32;
/// The rays that one viewer casts in a tick toward entities that are new or have left their boxes.
const RAYS_FOR_CHANGES: usize = 8;
/// An entity is sent this long before its present velocity would bring it into view, and for as long after it left.
const LEAD_TICKS: f32 = 6.0;
/// A moving entity's box allows for this much more motion, and is this much wider to each side.
const BOX_TICKS: f32 = 32.0;
const BOX_MARGIN_M: f32 = 0.25;
/// An entity that moves further than this in a tick is taken to have jumped, and not to have that velocity.
const MAX_STEP_M: f32 = 1.0;

/// The state of the line-of-sight tests between the players and the entities of a match.
pub struct EntityCulling {
    entities: Vec<Option<Tracked>>,
    /// The box of every entity that is tested, at the position of its index.
    boxes: BoxList,
    /// The entities whose boxes have changed since the last update.
    changed: EntitySet,
    /// Those of them that are new or have been teleported.
    appeared: EntitySet,
    /// The entities whose boxes have room for motion.
    loose: EntitySet,
    viewers: Vec<Viewer>,
    /// Scratch space for the boxes that one viewer's umbras have not culled yet.
    remaining: BoxList,
}

#[derive(Clone, Copy)]
struct Tracked {
    /// The entity's own bounds, and the tick in which they last changed.
    bounds: Bounds,
    tick: Tick,
    /// The box that is tested.
    tested: Bounds,
}

#[derive(Clone, Default)]
struct Viewer {
    /// The tick in which the umbras were cast, or `None` while the player is not alive.
    last_turn: Option<Tick>,
    /// The `eye_ticks` that they allow for.
    eye_ticks: f32,
    /// Where the eye can go before the next turn, without and with the walls that limit it.
    reach: Reach,
    eye: Region,
    /// The polygons that hid entities, each with how many it hid and its umbra. The best come first.
    umbras: ArrayVec<(OccluderId, usize, Umbra), MAX_UMBRAS>,
    /// The entities that have not been proved hidden.
    exposed: EntitySet,
    /// Those of the turn before. They stay visible for one more period, which stops flicker.
    held: EntitySet,
}

impl EntityCulling {
    /// Allocates all the memory that the tests use, for entity indices below `indices`.
    pub fn new(max_players: usize, indices: usize) -> Self {
        Self {
            entities: vec![None; indices],
            boxes: BoxList::with_capacity(indices),
            changed: EntitySet::EMPTY,
            appeared: EntitySet::EMPTY,
            loose: EntitySet::EMPTY,
            viewers: vec![Viewer::default(); max_players],
            remaining: BoxList::with_capacity(indices),
        }
    }

    /// The entities that the client of `viewer` could see while it draws this tick's snapshot.
    pub fn visible_to(&self, viewer: PlayerId) -> EntitySet {
        let viewer = &self.viewers[viewer.index()];
        viewer.exposed | viewer.held
    }

    /// Takes the bounds that an entity has in `tick`, or with `None` stops testing it. It must be called whenever they
    /// change. `is_continuous` is false for an entity that is new or has been teleported.
    pub fn set_bounds(&mut self, index: usize, bounds: Option<Bounds>, is_continuous: bool, tick: Tick) {
        if bounds.is_none() && self.entities[index].is_none() {
            return;
        }
        let old = self.entities[index].filter(|_| is_continuous);
        if old.is_none() || bounds.is_none() {
            self.appeared.insert(index);
            for viewer in &mut self.viewers {
                viewer.exposed.remove(index);
                viewer.held.remove(index);
            }
        }
        let Some(bounds) = bounds else {
            self.replace(index, None);
            return;
        };
        let step = old.map(|old| bounds.min - old.bounds.min).filter(|step| step.length() < MAX_STEP_M);
        let step = step.unwrap_or_default();
        let needed = bounds.moved(step * LEAD_TICKS).union(bounds.moved(step * -LEAD_TICKS));
        if let Some(Tracked { tested, .. }) = old
            && tested.union(needed) == tested
        {
            self.entities[index] = Some(Tracked { bounds, tick, tested });
            return;
        }
        let margin_m = Vec3::splat(BOX_MARGIN_M.min(step.length() * BOX_TICKS)).with_y(0.0);
        let swept = needed.union(needed.moved(step * BOX_TICKS));
        let tested = Bounds { min: swept.min - margin_m, max: swept.max + margin_m };
        self.replace(index, Some(Tracked { bounds, tick, tested }));
    }

    /// Runs the tests that are due in `tick`. It must be called for every tick, after `players` has been updated with
    /// the same arguments.
    pub fn update(
        &mut self,
        players: &OcclusionCulling,
        tick: Tick,
        subjects: &[Option<Subject>],
        assets: &MatchAssets,
        map_state: &MapState,
        workers: Workers,
    ) {
        let _zone = zone!("visibility of entities");
        self.shrink_boxes_at_rest(tick);
        let occluders = &players.occluders;
        let context = players.last_context(tick, subjects, assets, map_state, workers);
        for (id, (viewer, subject)) in super::players().zip(self.viewers.iter_mut().zip(subjects)) {
            let Some(subject) = subject.as_ref().filter(|_| self.boxes.len() > 0) else {
                if viewer.last_turn.is_some() {
                    *viewer = Viewer::default();
                }
                continue;
            };
            let is_new = viewer.last_turn.is_none() || context.teleported.contains(id);
            let is_turn = (tick.0 + i64::from(id.0)) % PERIOD_TICKS == 0;
            if is_new || is_turn || players.stale.contains(id) || subject.eye_ticks > viewer.eye_ticks {
                viewer.held = if is_new { EntitySet::EMPTY } else { viewer.exposed };
                viewer.last_turn = Some(tick);
                viewer.eye_ticks = subject.eye_ticks + 1.0;
                viewer.bound_eye(players, id, subject, &context);
                self.remaining.copy_from(&self.boxes);
                let random = Random::new(tick.0 as u64).keyed(id.0.into());
                let rays = if is_new { FIRST_RAYS } else { RAYS };
                workers.simd.run(Turn { viewer, occluders, remaining: &mut self.remaining, rays, random });
                if self.remaining.len() <= FEW_ENTITIES {
                    let exposed = viewer.exposed;
                    viewer.retest(id, &exposed, &self.entities, |_| true, &context);
                    continue;
                }
            }
            if !self.changed.is_empty() {
                let has_few = viewer.exposed.len() <= FEW_ENTITIES;
                let mut rays = 0..RAYS_FOR_CHANGES;
                let may_cast = |index| (has_few || self.appeared.contains(index)) && rays.next().is_some();
                viewer.retest(id, &self.changed, &self.entities, may_cast, &context);
            }
        }
        self.changed = EntitySet::EMPTY;
        self.appeared = EntitySet::EMPTY;
    }

    fn replace(&mut self, index: usize, tracked: Option<Tracked>) {
        self.entities[index] = tracked;
        self.boxes.set(index, tracked.map(|tracked| tracked.tested));
        self.loose.set(index, tracked.is_some_and(|tracked| tracked.tested != tracked.bounds));
        self.changed.insert(index);
    }

    /// Takes the room for motion away from the entities that have stopped.
    fn shrink_boxes_at_rest(&mut self, tick: Tick) {
        if tick.0 % PERIOD_TICKS != 0 {
            return;
        }
        let loose = self.loose;
        for index in loose.iter() {
            if let Some(entity) = self.entities[index].filter(|entity| tick - entity.tick > PERIOD_TICKS) {
                self.replace(index, Some(Tracked { tested: entity.bounds, ..entity }));
            }
        }
    }
}

impl Viewer {
    /// How far ahead the results of a turn must hold.
    fn horizon_ticks(&self) -> f32 {
        self.eye_ticks + (PERIOD_TICKS - 1) as f32
    }

    /// Finds all the places that the eye can reach before the next turn.
    fn bound_eye(
        &mut self,
        players: &OcclusionCulling,
        id: PlayerId,
        subject: &Subject,
        context: &Context<'_>,
    ) {
        let surroundings = players.broad_phase.surroundings_of(id);
        let ticks = self.horizon_ticks();
        self.reach =
            Prediction::new(subject, context.assets, context.map, surroundings.gradients, ticks).eye();
        // No mover counts, so a door that opens or breaks cannot disprove an umbra.
        self.eye = surroundings.clip(&self.reach, &context.scene(id, MoverSet(u64::MAX)), context);
    }

    /// Tests some entities against the umbras that have been cast. For one that none hides, a ray looks for another
    /// umbra if `may_cast` allows it. If that fails too and few entities are in sight, a full search decides.
    fn retest(
        &mut self,
        id: PlayerId,
        indices: &EntitySet,
        entities: &[Option<Tracked>],
        mut may_cast: impl FnMut(usize) -> bool,
        context: &Context<'_>,
    ) {
        let Context { occluders, workers: Workers { simd, .. }, .. } = *context;
        let has_few = self.exposed.len() <= FEW_ENTITIES;
        for index in indices.iter() {
            let Some(Tracked { tested, .. }) = &entities[index] else { continue };
            let mut is_hidden =
                self.umbras.iter().any(|(_, _, umbra)| umbra.contains(tested, self.eye.center));
            if !is_hidden && may_cast(index) {
                is_hidden = simd.run(FindUmbra { viewer: self, bounds: tested, occluders })
                    || (has_few && !self.has_clear_ray(id, tested, context));
            }
            self.exposed.set(index, !is_hidden);
        }
    }

    /// Whether any ray from the eye may reach `bounds`, past the static map and the resting movers together.
    fn has_clear_ray(&self, id: PlayerId, bounds: &Bounds, context: &Context<'_>) -> bool {
        let Some(target) = Region::billboard(bounds, &self.eye) else { return true };
        let search = RaySearch {
            scene: &context.scene(id, context.movers.doors_in_reach(&self.reach, self.horizon_ticks())),
            simd: context.workers.simd,
            from: &self.eye,
            to: &target,
            cache: &mut OccluderCache::new(),
            refreshes_cache: false,
        };
        search.finds_clear_ray()
    }
}

/// The polygons on a segment that are worth an umbra: the large ones or, if there are none, any one.
fn polygons_between(occluders: &Occluders, from: Vec3, to: Vec3) -> impl Iterator<Item = OccluderId> + use<> {
    let mut crossed = occluders.large_crossed(from, to);
    if crossed.is_empty() {
        crossed.extend(occluders.find_crossed(from, to, |_| true));
    }
    crossed.into_iter()
}

/// Looks for a polygon whose umbra holds one box, and adds it to a viewer's.
struct FindUmbra<'a> {
    viewer: &'a mut Viewer,
    bounds: &'a Bounds,
    occluders: &'a Occluders,
}

impl Kernel for FindUmbra<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<L: Lanes>(self) -> bool {
        let Self { viewer, bounds, occluders } = self;
        for id in polygons_between(occluders, viewer.eye.center, bounds.min.midpoint(bounds.max)) {
            if let Some(umbra) = Umbra::new::<L>(&occluders.polygon(id), &viewer.eye)
                && umbra.contains(bounds, viewer.eye.center)
            {
                viewer.umbras.truncate(MAX_UMBRAS - 1);
                viewer.umbras.push((id, 1, umbra));
                return true;
            }
        }
        false
    }
}

/// Casts one viewer's umbras, and culls every entity with them.
struct Turn<'a> {
    viewer: &'a mut Viewer,
    occluders: &'a Occluders,
    remaining: &'a mut BoxList,
    rays: usize,
    random: Random,
}

impl Turn<'_> {
    /// Culls with a polygon, and keeps it if it hides anything.
    #[inline(always)]
    fn try_polygon<L: Lanes>(&mut self, id: OccluderId) {
        if !self.viewer.umbras.is_full()
            && let Some(umbra) = Umbra::new::<L>(&self.occluders.polygon(id), &self.viewer.eye)
        {
            let culled = umbra.cull::<L>(self.remaining, self.viewer.eye.center);
            if culled > 0 {
                self.viewer.umbras.push((id, culled, umbra));
            }
        }
    }
}

impl Kernel for Turn<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(mut self) {
        // The worst polygons of a full list make room for new ones.
        let old = self.viewer.umbras.iter().take(MAX_UMBRAS - 2).map(|&(id, ..)| id);
        let mut tried: ArrayVec<OccluderId, { 4 * MAX_UMBRAS }> = old.collect();
        self.viewer.umbras.clear();
        for &id in &tried {
            self.try_polygon::<L>(id);
        }
        for _ in 0..self.rays.min(2 * self.remaining.len()) {
            let Some(target) = self.remaining.pick(self.random.bits()) else { break };
            for id in polygons_between(self.occluders, self.viewer.eye.center, target) {
                if !tried.contains(&id) && tried.try_push(id).is_ok() {
                    self.try_polygon::<L>(id);
                }
            }
        }
        self.viewer.umbras.sort_unstable_by_key(|&(id, culled, _)| (usize::MAX - culled, id));
        self.viewer.exposed = self.remaining.ids().collect();
    }
}
