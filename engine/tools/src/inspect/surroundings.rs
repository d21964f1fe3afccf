//! Selects what the page draws around a flight: parts of the map, movers and entities.
//!
//! Each mover and entity is placed as the bullet met it, which is at the moment when the bullet hit it or passed
//! nearest to it. That is on the shooter's timeline, so a door stands where the shooter saw it.

use glam::{Mat3, Vec3};
use tickshot::recording::{Met, Shot};
use tickshot_sim::bullets::{Step, Targets};
use tickshot_sim::entity::{EntityId, EntityState, PackedHitboxes, PackedShape};
use tickshot_sim::grid::TargetId;
use tickshot_sim::hitbox::{Shape, Span};
use tickshot_sim::map::{Bounds, Mover, MoverId, MoverState, Operator, Placement};
use tickshot_sim::time::View;

use super::bullet_result::BulletResult;
use super::history_window::HistoryWindow;
use super::map_tiles::MAP_REGION_MARGIN_M;
use super::names::{Names, name_at};
use super::page_data::{Entity, PlacedMover, Point, point};
use super::segment::{PathPoint, Segment};
use super::tracks::{hitbox_shape, shape_points};
use crate::closest_point::to_segment;

/// The largest number of entities that are drawn, besides those that were hit. Those nearest the route are kept.
const MAX_ENTITIES_DRAWN: usize = 16;
/// An entity is drawn if it is within this distance of the route, as the map is.
const ENTITY_RANGE_M: f32 = MAP_REGION_MARGIN_M / 2.0;
/// An entity is labelled if it is within this distance of the route.
const ENTITY_LABEL_RANGE_M: f32 = 1.0;
/// A mover is labelled if the bullet passed within this distance of it, or of where it stands when closed.
const MOVER_LABEL_RANGE_M: f32 = 0.3;

/// What is drawn around one shot. `inspector/src/data.d.ts` describes the fields that the page receives.
#[derive(Default)]
pub struct Surroundings {
    pub route: Vec<Vec3>,
    /// The parts of the map that the page needs.
    pub regions: Vec<Bounds>,
    pub movers: Vec<PlacedMover>,
    pub broken: Vec<PlacedMover>,
    pub entities: Vec<Entity>,
    pub labels: Vec<(Point, String)>,
    /// The name and the state of each mover that the bullet hit or passed closely, in order.
    pub movers_passed: Vec<String>,
}

/// The flight of one shot's bullets.
struct Flight<'a> {
    shot: &'a Shot,
    results: &'a [BulletResult<'a>],
    /// The path of the first of `results`, as far as the end of the route.
    segments: &'a [Segment],
    window: &'a HistoryWindow<'a>,
    names: &'a Names,
}

impl Surroundings {
    pub fn of(
        shot: &Shot,
        results: &[BulletResult],
        key: PathPoint,
        window: &HistoryWindow,
        names: &Names,
    ) -> Self {
        let primary = &results[0];
        let segments = &primary.path.segments;
        let mut route = vec![shot.origin, key.point()];
        let mut last_step = key.segment.step;
        for crossing in primary.crossings {
            let step = PathPoint::of_crossing(segments, crossing).segment.step;
            let is_beyond_key =
                shot.origin.distance(crossing.point) > shot.origin.distance(key.point()) + 0.01;
            if step.start > key.segment.step.start || is_beyond_key {
                route.push(crossing.point);
                last_step = step;
            }
        }
        let segments = &segments[..segments.partition_point(|segment| segment.step.start <= last_step.start)];

        let mut stretches: Vec<_> = route.windows(2).map(|ends| Bounds::of([ends[0], ends[1]])).collect();
        for crossing in &shot.crossings {
            let spot = Bounds::of([crossing.point]);
            if !stretches.iter().any(|stretch| stretch.grown(1.0).touches(&spot)) {
                stretches.push(spot);
            }
        }
        let regions = stretches.iter().map(|stretch| stretch.grown(MAP_REGION_MARGIN_M)).collect();

        let mut surroundings = Self { route, regions, ..Self::default() };
        let flight = Flight { shot, results, segments, window, names };
        surroundings.add_movers(&flight);
        surroundings.add_entities(&flight);
        surroundings
    }

    fn add_movers(&mut self, flight: &Flight) {
        let mut passed = Vec::new();
        for (mover, id) in flight.window.assets.map.movers.iter().zip((0..=u8::MAX).map(MoverId)) {
            let reach = mover.reach();
            if !self.regions.iter().any(|region| region.touches(&reach)) {
                continue;
            }
            let is_this = |met: &Met| matches!(*met, Met::Map { mover: Some(mover), .. } if mover == id);
            let hit = flight.first_crossing(is_this);
            let Some(meeting) = hit.or_else(|| flight.nearest(reach.min.midpoint(reach.max))) else {
                continue;
            };
            let age = meeting.segment.age(meeting.along, flight.shot.born);
            let map = flight.window.map(&meeting.segment.step);
            let Some(state) = map.mover_state(id, flight.shot.mover_time + age as i64) else { continue };
            let rotation = state.placement.rotation();
            let translation = state.placement.translation();
            let placed = (id.index(), rotation.to_cols_array_2d(), point(translation));
            if state.is_broken {
                self.broken.push(placed);
            } else {
                self.movers.push(placed);
            }

            let bounds = mover.geometry.bounds();
            let is_near = |placement| flight.enters(bounds.grown(MOVER_LABEL_RANGE_M), placement);
            if hit.is_some() || is_near(state.placement) || is_near(Placement::default()) {
                let label = describe_mover(name_at(&flight.names.movers, id.0), mover, &state);
                // A mover that was hit is labelled at its crossing.
                if hit.is_none() {
                    let center = rotation * bounds.min.midpoint(bounds.max) + translation;
                    self.labels.push((point(center), label.clone()));
                }
                passed.push((flight.shot.origin.distance(meeting.point()), label));
            }
        }
        passed.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.movers_passed = passed.into_iter().map(|(_, label)| label).collect();
    }

    fn add_entities(&mut self, flight: &Flight) {
        let mut hit: Vec<(EntityId, u32)> = Vec::new();
        for crossing in &flight.shot.crossings {
            let Met::Entity { entity, hitbox, .. } = crossing.met else { continue };
            let bit = 1_u32.checked_shl(hitbox.into()).unwrap_or(0);
            match hit.iter_mut().find(|(id, _)| *id == entity) {
                Some((_, marked)) => *marked |= bit,
                None => hit.push((entity, bit)),
            }
        }
        for &(id, marked) in &hit {
            let is_this = |met: &Met| matches!(*met, Met::Entity { entity, .. } if entity == id);
            if let Some(entity) = flight.first_crossing(is_this).and_then(|meeting| flight.place(id, meeting))
            {
                self.entities.push(Entity { marked, ..entity });
            }
        }

        let mut near = Vec::new();
        for state in flight.window.entities(flight.shot.born.tick()) {
            let is_drawn =
                state.carrier.is_none() && (state.shape != PackedShape::Point || !state.hitboxes.is_empty());
            if is_drawn && hit.iter().all(|&(id, _)| id != state.id) {
                near.push((self.distance_m(state.bounds()), state));
            }
        }
        near.retain(|&(distance_m, _)| distance_m <= ENTITY_RANGE_M);
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        for &(distance_m, state) in near.iter().take(MAX_ENTITIES_DRAWN) {
            let meeting = flight.nearest(state.transform.position_m());
            let Some(entity) = meeting.and_then(|meeting| flight.place(state.id, meeting)) else { continue };
            if distance_m <= ENTITY_LABEL_RANGE_M {
                self.labels.push((entity.position, flight.names.entity(state)));
            }
            self.entities.push(entity);
        }
    }

    /// Returns the distance from the route to the smallest sphere that is as wide as `bounds` along every axis.
    fn distance_m(&self, Bounds { min, max }: Bounds) -> f32 {
        let to_stretch = |ends: &[Vec3]| to_segment([ends[0], ends[1]], min.midpoint(max)).length();
        self.route.windows(2).map(to_stretch).fold(f32::INFINITY, f32::min) - (max - min).max_element() / 2.0
    }
}

impl Flight<'_> {
    /// Returns where a bullet first met what `is_wanted` selects.
    fn first_crossing(&self, is_wanted: impl Fn(&Met) -> bool) -> Option<PathPoint> {
        self.results.iter().find_map(|result| {
            let crossing = result.crossings.iter().find(|crossing| is_wanted(&crossing.met))?;
            Some(PathPoint::of_crossing(&result.path.segments, crossing))
        })
    }

    /// Returns where the bullet was nearest to `position`.
    fn nearest(&self, position: Vec3) -> Option<PathPoint> {
        let points =
            self.segments.iter().map(|&segment| PathPoint { segment, along: segment.along(position) });
        points.min_by(|a, b| a.point().distance(position).total_cmp(&b.point().distance(position)))
    }

    /// Returns whether the bullet entered a box that is placed as a mover is.
    fn enters(&self, Bounds { min, max }: Bounds, placement: Placement) -> bool {
        let shape = Shape::Box { center: min.midpoint(max), axes: Mat3::IDENTITY, half_m: (max - min) / 2.0 };
        let mut spans = self.segments.iter().filter_map(|segment| {
            let [from, to] = [segment.from, segment.to].map(|end| placement.to_local(end));
            Span::of_shape(&shape, from, to - from)
        });
        spans.any(|span| span.enter <= 1.0 && span.exit >= 0.0)
    }

    /// Places an entity for the moment when the bullet was at `meeting`, if it existed then.
    fn place(&self, id: EntityId, meeting: PathPoint) -> Option<Entity> {
        let step = meeting.segment.step;
        let fraction = meeting.segment.fraction(meeting.along);
        let (kind, position, shapes) = match self.hitboxes(id, &step, fraction) {
            Some((position, shapes)) => ("target", position, shapes),
            None => {
                let view = View { from: step.start.tick(), to: step.end().tick(), at: step.start };
                let state_at =
                    |tick| self.window.entities(tick).iter().find(|state: &&EntityState| state.id == id);
                let state = state_at(view.from).filter(|state| state.carrier.is_none())?;
                let at = step.start + ((step.end() - step.start) as f32 * fraction) as i64;
                let transform = state.interpolate(state_at(view.to), view.weight(at));
                let mut outline = PackedHitboxes::default();
                outline.0[0].shape = state.shape;
                let shapes = outline.pose(transform.rotation).iter().map(|hitbox| hitbox.shape).collect();
                (if state.blocks_sight { "smoke" } else { "other" }, transform.position, shapes)
            }
        };
        Some(Entity {
            kind,
            position: point(position),
            shapes: shapes.iter().map(hitbox_shape).collect(),
            pose: shapes.iter().flat_map(shape_points).collect(),
            marked: 0,
        })
    }

    /// Returns the position and the hitboxes that the server tested, if the entity has hitboxes.
    fn hitboxes(&self, id: EntityId, step: &Step, fraction: f32) -> Option<(Vec3, Vec<Shape>)> {
        let rewind = self.window.rewind(step);
        let targets = rewind.entities()?;
        let target = TargetId(u8::try_from(id.index()).ok()?);
        let sweep = targets.sweep(target, step).filter(|sweep| sweep.life == id.life())?;
        let mut shapes = Vec::new();
        targets.hitboxes(target, step, &mut |hitboxes| {
            shapes.extend(hitboxes.iter().map(|hitbox| hitbox.shape))
        });
        Some((sweep.from.lerp(sweep.to, fraction), shapes))
    }
}

/// Returns a phrase such as "gate (40% open)".
fn describe_mover(name: &str, mover: &Mover, state: &MoverState) -> String {
    let is_door = mover.operator == Operator::UseKey || mover.hinge().is_some();
    match (state.position.abs() * 100.0).round() {
        _ if state.is_broken => format!("{name} (broken)"),
        _ if !mover.can_move() => format!("{name} (whole)"),
        percent if !is_door => format!("{name} (at {percent}% of its travel)"),
        0.0 => format!("{name} (closed)"),
        100.0 => format!("{name} (open)"),
        percent => format!("{name} ({percent}% open)"),
    }
}
