//! Decides which movers hide players, and finds the players whose results a mover has made stale.
//!
//! A mover hides players only while it rests. Most motions and breaks come without warning, so the results that
//! relied on that mover are discarded in the same tick. That is soon enough, because a client draws a change only once
//! it draws the players of that tick's snapshot. The exception is a door that the client opens itself, and so a door
//! hides nothing from a viewer who could reach it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::occluders::Occluders;
use super::reach::{MOVER_REACH_M, Reach};
use super::region::Region;
use super::scene::Scene;
use super::{Subject, broad_phase, players};
use crate::input::PlayerId;
use crate::map::{Blocks, Bounds, MAX_MOVERS, Map, MapView, Motion, MoverId, Operator, Placement};
use crate::player_set::PlayerSet;
use crate::time::{SUBTICKS, Tick};
use crate::use_key::USE_REACH_M;

/// A client may still be drawing a mover this many ticks behind its own body.
const MOVER_LAG_TICKS: i64 = 8;

/// A set of movers, with one bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct MoverSet(pub u64);

const _: () = assert!(MAX_MOVERS <= u64::BITS as usize);

impl MoverSet {
    pub const EMPTY: Self = Self(0);

    pub fn only(id: MoverId) -> Self {
        Self(1 << id.0)
    }

    pub fn contains(self, id: MoverId) -> bool {
        self.0 & Self::only(id).0 != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A mover that blocks sight and stays where it is.
pub(super) struct RestingMover {
    pub id: MoverId,
    pub placement: Placement,
    pub bounds: Bounds,
    /// If it is an unlocked door, the time from the use key to its motion.
    use_delay_ticks: Option<u32>,
}

/// The movers that one player's results depend on. No result outlasts a period of the broad phase, so two periods are
/// enough.
#[derive(Default)]
struct Reliance {
    this_period: AtomicU64,
    last_period: u64,
}

/// The movers as the line-of-sight tests see them.
pub(super) struct Movers {
    /// The movers with any surface that blocks sight.
    opaque: MoverSet,
    /// The movers that were whole and at rest in the last tick, opaque or not.
    at_rest: MoverSet,
    /// The doors that were locked in the last tick.
    locked: MoverSet,
    /// The newest motion of each mover in the last tick.
    motions: Vec<Motion>,
    occluding: Vec<RestingMover>,
    reliance: Vec<Reliance>,
}

impl Movers {
    pub fn new(map: &Map, max_players: usize) -> Self {
        let mut opaque = MoverSet::EMPTY;
        for (id, mover) in MapView::from(map).all_movers() {
            if mover.geometry.triangles_of(Blocks::SIGHT).next().is_some() {
                opaque = opaque.union(MoverSet::only(id));
            }
        }
        Self {
            opaque,
            at_rest: MoverSet::EMPTY,
            locked: MoverSet::EMPTY,
            motions: vec![Motion::default(); map.movers.len()],
            occluding: Vec::with_capacity(map.movers.len()),
            reliance: (0..max_players).map(|_| Reliance::default()).collect(),
        }
    }

    /// Finds the movers that rest while the results of `tick` are drawn. Returns the players who must be tested again
    /// at once, because a mover that they relied on or stand near has ceased to rest, changed course or been unlocked.
    pub fn update(&mut self, map: MapView<'_>, tick: Tick, subjects: &[Option<Subject>]) -> PlayerSet {
        let living = || subjects.iter().flatten();
        let oldest = living().map(|subject| subject.body_time).fold(tick.moment(), Ord::min);
        let eye_ticks = living().map(|subject| subject.eye_ticks).fold(0.0, f32::max);
        let start = oldest - MOVER_LAG_TICKS * SUBTICKS;
        let end = (tick + (broad_phase::PERIOD_TICKS + eye_ticks as i64 + 1)).moment();

        let were_at_rest = std::mem::take(&mut self.at_rest);
        let were_locked = std::mem::take(&mut self.locked);
        let mut stale = PlayerSet::EMPTY;
        self.occluding.clear();
        for (id, mover) in map.all_movers() {
            let motion = map.history(id).newest_motion();
            if std::mem::replace(&mut self.motions[id.index()], motion) != motion {
                stale = stale | self.dependants(id, map, subjects);
            }
            if map.is_locked(id) {
                self.locked = self.locked.union(MoverSet::only(id));
            } else if were_locked.contains(id) {
                stale = stale | self.dependants(id, map, subjects);
            }
            // A player inside a mover shows on both sides of it.
            let holds_player = living().any(|subject| subject.body.ignores(id));
            if holds_player || map.is_broken(id) || !map.rests_throughout(id, start, end) {
                if were_at_rest.contains(id) {
                    stale = stale | self.dependants(id, map, subjects);
                }
                continue;
            }
            self.at_rest = self.at_rest.union(MoverSet::only(id));
            if self.opaque.contains(id) {
                let placement = map.placement(id, start);
                let is_usable = mover.operator == Operator::UseKey && !map.is_locked(id);
                self.occluding.push(RestingMover {
                    id,
                    placement,
                    bounds: placement.bounds_to_world(mover.geometry.bounds()),
                    use_delay_ticks: is_usable.then_some(mover.delay_ticks),
                });
            }
        }
        if tick.slot(broad_phase::PERIOD_TICKS as usize) == 0 {
            for reliance in &mut self.reliance {
                reliance.last_period = std::mem::take(reliance.this_period.get_mut());
            }
        }
        stale
    }

    /// The players whose results relied on a mover, or whom it can push or carry.
    fn dependants(&self, id: MoverId, map: MapView<'_>, subjects: &[Option<Subject>]) -> PlayerSet {
        let near = map.movers[id.index()].reach().grown(MOVER_REACH_M);
        let mut dependants = PlayerSet::EMPTY;
        for (player, (subject, reliance)) in players().zip(subjects.iter().zip(&self.reliance)) {
            let Some(subject) = subject else { continue };
            let relied_on = MoverSet(reliance.this_period.load(Relaxed) | reliance.last_period);
            if relied_on.contains(id)
                || near.touches(&Bounds::of([subject.body.feet(map, subject.body_time)]))
            {
                dependants.insert(player);
            }
        }
        dependants
    }

    /// The doors that a player could start to move within `ticks`, while their eye stays in `eye`.
    pub fn doors_in_reach(&self, eye: &Reach, ticks: f32) -> MoverSet {
        if self.occluding.is_empty() {
            return MoverSet::EMPTY;
        }
        let reach = Region::unclipped(eye).bounds().grown(USE_REACH_M);
        let is_in_reach = |door: &&RestingMover| {
            door.use_delay_ticks.is_some_and(|delay_ticks| delay_ticks as f32 <= ticks)
                && door.bounds.touches(&reach)
        };
        self.occluding
            .iter()
            .filter(is_in_reach)
            .fold(MoverSet::EMPTY, |set, door| set.union(MoverSet::only(door.id)))
    }

    /// The scene for the tests that `player` runs, without the `ignored` movers.
    pub fn scene<'a>(&'a self, occluders: &'a Occluders, player: PlayerId, ignored: MoverSet) -> Scene<'a> {
        Scene {
            occluders,
            movers: &self.occluding,
            ignored,
            relied_on: &self.reliance[player.index()].this_period,
        }
    }
}
