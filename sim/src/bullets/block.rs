//! Storage for bullets. Live bullets fill the front of a block, with no holes.
//!
//! The data that every step reads is stored as a structure of arrays, in groups of eight. The rest is in a
//! [`BulletState`], which is never touched while the bullet is in open air.

use arrayvec::ArrayVec;
use glam::Vec3;
use xxhash_rust::xxh3::xxh3_64;

use super::body_id::BodySet;
use super::penetration::{MAX_MEDIA, Medium, OpenImpact};
use super::slot_set::SlotSet;
use super::{Shot, ShotId, Tracer};
use crate::ammo::AmmoId;
use crate::ballistics::{Integrator, Motion};
use crate::grid::TargetId;
use crate::random::Random;
use crate::simd::LANES;

/// The maximum number of bullets in a block. One job processes one block.
pub(super) const BLOCK_SIZE: usize = 1_024;
pub(super) const GROUPS_PER_BLOCK: usize = BLOCK_SIZE / LANES;

/// The frequently used data of eight bullets, one in each SIMD lane.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LaneGroup {
    pub motion: Motion,
    /// How much longer each bullet may fly.
    pub remaining_s: [f32; LANES],
}

/// The data of one bullet that is needed only when it meets something. The first fields come from its
/// [`Shot`].
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(super) struct BulletState {
    pub id: ShotId,
    pub ammo: AmmoId,
    pub reported: bool,
    pub mover_lead: i32,
    pub ignore: Option<TargetId>,
    /// The random stream that scatters its ricochets.
    pub scatter: Random,
    pub bounces: u8,
    pub hit_map: bool,
    pub hit_target: bool,
    /// The first page of [`Block::targets_hit`].
    low_targets_hit: u128,
    /// The solids that it is inside.
    pub media: ArrayVec<Medium, MAX_MEDIA>,
    /// How many more solids it is inside. These did not fit in `media`, and would not add to the resistance.
    pub untracked_media: u8,
    /// Where it was fired, or where it last ricocheted.
    pub origin: Vec3,
    /// The impact that began when it entered the material that it is in now.
    pub impact: Option<OpenImpact>,
}

const _: () = assert!(size_of::<BulletState>() <= 160);

impl BulletState {
    pub fn new(shot: &Shot) -> Self {
        Self {
            id: shot.id,
            ammo: shot.ammo,
            reported: shot.reported,
            mover_lead: shot.mover_lead,
            ignore: shot.ignore,
            scatter: Random::new(shot.seed),
            bounces: 0,
            hit_map: false,
            hit_target: false,
            low_targets_hit: 0,
            media: ArrayVec::new(),
            untracked_media: 0,
            origin: shot.origin,
            impact: None,
        }
    }
}

/// Up to [`BLOCK_SIZE`] bullets. A bullet's index in a block is called its slot.
#[derive(Debug)]
pub(super) struct Block {
    pub groups: Vec<LaneGroup>,
    pub states: Vec<BulletState>,
    /// The other pages of [`Self::targets_hit`] for each slot. Slots beyond its end have hit nothing in those pages, so
    /// it stays empty in a match of up to 128 players and no entities.
    high_targets_hit: Vec<[u128; 3]>,
    /// The bullets that are inside a solid, and so lose energy without crossing anything.
    pub embedded: SlotSet,
}

impl Block {
    pub fn new(capacity: usize) -> Self {
        let groups = Vec::with_capacity(capacity.div_ceil(LANES));
        Self {
            groups,
            states: Vec::with_capacity(capacity),
            high_targets_hit: Vec::new(),
            embedded: SlotSet::NONE,
        }
    }

    /// Reserves the memory for hits beyond the first page of targets.
    pub fn reserve_high_targets(&mut self) {
        self.high_targets_hit.reserve_exact(self.states.capacity());
    }

    /// The targets that a bullet has hit.
    pub fn targets_hit(&self, slot: usize) -> BodySet {
        let [second, third, fourth] = self.high_targets_hit.get(slot).copied().unwrap_or_default();
        BodySet([self.states[slot].low_targets_hit, second, third, fourth])
    }

    pub fn set_targets_hit(&mut self, slot: usize, BodySet([low, high @ ..]): BodySet) {
        self.states[slot].low_targets_hit = low;
        if high != [0; 3] && slot >= self.high_targets_hit.len() {
            self.high_targets_hit.resize(slot + 1, [0; 3]);
        }
        if let Some(stored) = self.high_targets_hit.get_mut(slot) {
            *stored = high;
        }
    }

    pub fn len(&self) -> usize {
        self.states.len()
    }

    pub fn push(&mut self, shot: &Shot, max_flight_s: f32) {
        let slot = self.len();
        if slot.is_multiple_of(LANES) {
            self.groups.push(LaneGroup::default());
        }
        self.states.push(BulletState::new(shot));
        self.set_motion(slot, shot.origin, shot.velocity_mps);
        let group = &mut self.groups[slot / LANES];
        group.motion.curve[slot % LANES] = Integrator::curve(shot.ammo);
        group.remaining_s[slot % LANES] = max_flight_s;
    }

    /// Sets a bullet's position and velocity. Its [`BulletState`] must already be up to date.
    pub fn set_motion(&mut self, slot: usize, position: Vec3, velocity_mps: Vec3) {
        let group = slot / LANES;
        let lane = slot % LANES;
        // A step of zero length turns -0 into 0. Doing the same here makes a bullet's bits independent of
        // whether other bullets in its group take a step.
        self.groups[group].motion.position.set(lane, position + 0.0);
        self.groups[group].motion.velocity_mps.set(lane, velocity_mps + 0.0);
        self.embedded.set(slot, !self.states[slot].media.is_empty());
    }

    pub fn tracer(&self, slot: usize) -> Tracer {
        let motion = &self.groups[slot / LANES].motion;
        let state = &self.states[slot];
        let position = motion.position.get(slot % LANES);
        let velocity_mps = motion.velocity_mps.get(slot % LANES);
        Tracer { shot: state.id, ammo: state.ammo, position, velocity_mps }
    }

    /// Removes a bullet, and moves the last bullet into its slot.
    pub fn remove(&mut self, slot: usize) -> BulletState {
        let last = self.len() - 1;
        let moved = self.tracer(last);
        let group = &self.groups[last / LANES];
        let remaining_s = group.remaining_s[last % LANES];
        if slot < self.high_targets_hit.len() {
            self.high_targets_hit[slot] = self.high_targets_hit.get(last).copied().unwrap_or_default();
            self.high_targets_hit.truncate(last);
        }
        let state = self.states.swap_remove(slot);
        if slot != last {
            self.set_motion(slot, moved.position, moved.velocity_mps);
            let group = &mut self.groups[slot / LANES];
            group.motion.curve[slot % LANES] = Integrator::curve(moved.ammo);
            group.remaining_s[slot % LANES] = remaining_s;
        }
        self.groups.truncate(last.div_ceil(LANES));
        state
    }

    pub fn clear(&mut self) {
        self.groups.clear();
        self.states.clear();
        self.high_targets_hit.clear();
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.groups.clone_from(&other.groups);
        self.states.clone_from(&other.states);
        self.high_targets_hit.clone_from(&other.high_targets_hit);
        self.embedded = other.embedded;
    }

    /// A hash of everything that determines one bullet's future.
    pub fn hash(&self, slot: usize) -> u64 {
        let tracer = self.tracer(slot);
        let state = &self.states[slot];
        let mut bytes = ArrayVec::<u8, 208>::new();
        let mut put = |word: u32| bytes.extend(word.to_le_bytes());
        let floats = [tracer.position.to_array(), tracer.velocity_mps.to_array()];
        for value in floats.as_flattened() {
            put(value.to_bits());
        }
        put(self.groups[slot / LANES].remaining_s[slot % LANES].to_bits());
        put(u32::from(state.id.shooter) << 8 | u32::from(state.id.pellet));
        put(state.id.number);
        put(u32::from_le_bytes([state.ammo.0, state.reported.into(), state.bounces, state.hit_map.into()]));
        put(state.mover_lead as u32);
        put(state.ignore.map_or(u32::MAX, |target| target.0.into()));
        put(state.untracked_media.into());
        for coordinate in state.origin.to_array() {
            put(coordinate.to_bits());
        }
        for word in state.media.iter().copied().flat_map(Medium::to_words) {
            put(word);
        }
        let mut scatter = state.scatter;
        bytes.extend(scatter.bits().to_le_bytes());
        let pages = self.targets_hit(slot).0;
        let has_hit_entity = pages[2..] != [0; 2];
        for page in &pages[..if has_hit_entity { 4 } else { 2 }] {
            bytes.extend(page.to_le_bytes());
        }
        xxh3_64(&bytes)
    }
}
