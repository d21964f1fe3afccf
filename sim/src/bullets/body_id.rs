//! Ids that cover the targets of both sources of poses: a scene's own, and its entities.

use serde::{Deserialize, Serialize};

use crate::grid::{GRID_TARGETS, PAGE_TARGETS, TargetId};

/// The number of [`BodyId`]s.
pub(super) const MAX_BODIES: usize = 2 * GRID_TARGETS;

/// Identifies a body that a bullet can hit. Entities sort after the other targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BodyId {
    pub is_entity: bool,
    pub target: TargetId,
}

/// A set of bodies, with one word for each page of targets and then one for each page of entities.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct BodySet(pub [u128; MAX_BODIES / PAGE_TARGETS]);

impl BodySet {
    pub fn contains(&self, body: BodyId) -> bool {
        let (word, bit) = Self::position(body);
        self.0[word] & bit != 0
    }

    pub fn insert(&mut self, body: BodyId) {
        let (word, bit) = Self::position(body);
        self.0[word] |= bit;
    }

    fn position(body: BodyId) -> (usize, u128) {
        let index = usize::from(body.is_entity) * GRID_TARGETS + usize::from(body.target.0);
        (index / PAGE_TARGETS, 1 << (index % PAGE_TARGETS))
    }
}
