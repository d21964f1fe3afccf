//! The output of the pipeline: hits, impacts, tracers and counters.

use std::sync::Arc;

use glam::Vec3;

use super::ShotId;
use super::block::BulletState;
use super::body_id::BodyId;
use super::event_list::{EventList, SpareBuffers};
use crate::ammo::AmmoId;
use crate::grid::TargetId;
use crate::map::MoverId;
use crate::material::MaterialId;
use crate::pose::LifeId;
use crate::time::Moment;

/// A bullet's pass through one body.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The bullet.
    pub shot: ShotId,
    /// Its cartridge.
    pub ammo: AmmoId,
    /// The target that it hit.
    pub target: TargetId,
    /// The life of the target that was hit.
    pub life: LifeId,
    /// The index of the hitbox in which it did the most damage.
    pub hitbox: u8,
    /// When it entered that hitbox.
    pub at: Moment,
    /// Where it entered that hitbox.
    pub point: Vec3,
    /// The energy from which damage is calculated. It is 0 if armour stopped the bullet.
    pub energy_j: f32,
    /// The damage, in units of health.
    pub damage: f32,
    /// The distance that it travelled inside all of this body's hitboxes, until it came out or stopped.
    pub thickness_m: f32,
    /// Its energy as it reached the body, before any armour.
    pub energy_before_j: f32,
    /// The energy that is left after this body and its armour, ignoring any other loss.
    pub energy_after_j: f32,
    /// Whether `target` is one of the scene's entities.
    pub(super) is_entity: bool,
}

impl Hit {
    pub(super) fn body(&self) -> BodyId {
        BodyId { is_entity: self.is_entity, target: self.target }
    }
}

/// What happened to a bullet at the end of an impact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The bullet stops inside the material.
    Stopped,
    /// The bullet continues into open air, another material or a body.
    Passed,
    /// The bullet ricochets.
    Glanced,
}

/// One stretch of a bullet's path through one material of the map or of a mover. It is reported when the
/// stretch ends.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Impact {
    /// The bullet.
    pub shot: ShotId,
    /// When it arrived.
    pub at: Moment,
    /// Where it arrived.
    pub point: Vec3,
    /// The surface's unit normal, on the side that the bullet came from.
    pub normal: Vec3,
    /// The material that it met.
    pub material: MaterialId,
    /// The mover at whose surface the stretch began, if any.
    pub mover: Option<MoverId>,
    /// The distance that it travelled in that material. It is 0 for a ricochet.
    pub thickness_m: f32,
    /// Its energy as it arrived.
    pub energy_before_j: f32,
    /// Its energy at the end of the stretch.
    pub energy_after_j: f32,
    /// What happened to it at the end of the stretch.
    pub outcome: Outcome,
}

/// A reported bullet in flight.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tracer {
    /// The bullet.
    pub shot: ShotId,
    /// Its cartridge.
    pub ammo: AmmoId,
    /// Its position.
    pub position: Vec3,
    /// Its velocity.
    pub velocity_mps: Vec3,
}

/// Totals since the pool was created, for both reported and unreported bullets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Shots that became bullets.
    pub spawned: u64,
    /// Shots that were refused because the pool was full, the shot was invalid, or its time was too far from
    /// `now`.
    pub refused: u64,
    /// Bullets that hit any target.
    pub hit_target: u64,
    /// Bullets that ended having hit the map and no target.
    pub hit_map: u64,
    /// Steps flown, including catch-up steps.
    pub steps: u64,
    /// Steps flown to catch up, in ticks that the pool had already passed.
    pub catch_up_steps: u64,
}

/// The events and counts that one job has produced in the current advance.
#[derive(Debug)]
pub(super) struct JobEvents {
    hits: EventList<Hit>,
    impacts: EventList<Impact>,
    pub counters: Counters,
}

impl JobEvents {
    pub fn add_hit(&mut self, hit: Hit) {
        self.hits.push(hit);
    }

    pub fn add_impact(&mut self, impact: Impact) {
        self.impacts.push(impact);
    }

    /// Counts a bullet whose flight has ended.
    pub fn count_finished(&mut self, state: &BulletState) {
        self.counters.hit_map += u64::from(state.hit_map && !state.hit_target);
    }
}

/// The events of all the jobs of the last advance, and the totals.
#[derive(Debug)]
pub(super) struct MergedEvents {
    pub hits: Vec<Hit>,
    pub impacts: Vec<Impact>,
    pub counters: Counters,
    spare_hits: Arc<SpareBuffers<Hit>>,
    spare_impacts: Arc<SpareBuffers<Impact>>,
}

impl MergedEvents {
    /// Reserves memory for this many hits, and as many impacts.
    pub fn new(reserved: usize) -> Self {
        Self {
            hits: Vec::with_capacity(reserved),
            impacts: Vec::with_capacity(reserved),
            counters: Counters::default(),
            spare_hits: SpareBuffers::new(reserved),
            spare_impacts: SpareBuffers::new(reserved),
        }
    }

    /// Creates the lists for one job.
    pub fn new_job_events(&self) -> JobEvents {
        JobEvents {
            hits: EventList::new(&self.spare_hits),
            impacts: EventList::new(&self.spare_impacts),
            counters: Counters::default(),
        }
    }

    /// Replaces the lists with the sorted events of all of `parts`.
    pub fn merge<'a>(&mut self, parts: impl Iterator<Item = &'a mut JobEvents>) {
        self.clear_lists();
        for part in parts {
            self.take_from(part);
        }
        self.spare_hits.reset();
        self.spare_impacts.reset();
        self.sort();
    }

    fn take_from(&mut self, part: &mut JobEvents) {
        part.hits.drain_into(&mut self.hits);
        part.impacts.drain_into(&mut self.impacts);
        let all = &mut self.counters;
        let more = std::mem::take(&mut part.counters);
        all.spawned += more.spawned;
        all.refused += more.refused;
        all.hit_target += more.hit_target;
        all.hit_map += more.hit_map;
        all.steps += more.steps;
        all.catch_up_steps += more.catch_up_steps;
    }

    pub fn clear_lists(&mut self) {
        self.hits.clear();
        self.impacts.clear();
    }

    fn sort(&mut self) {
        self.hits.sort_unstable_by_key(|hit| (hit.is_entity, hit.at, hit.shot, hit.target, hit.hitbox));
        // Energy only falls along a path, so it orders one bullet's impacts within a subtick.
        self.impacts
            .sort_unstable_by_key(|impact| (impact.at, impact.shot, !impact.energy_before_j.to_bits()));
    }
}
