//! Reads the event log ahead of the time that is drawn, and holds its entries until they are due.
//!
//! The log yields a shot only once its bullets have landed, so reading runs ahead by the longest flight time.

use std::collections::{BTreeMap, VecDeque};

use tickshot_sim::content::Content;
use tickshot_sim::input::{PlayerId, ShotNumber};
use tickshot_sim::map::MAX_COORDINATE_M;
use tickshot_sim::time::{Moment, Tick};
use tickshot_sim::weapon::FiredShot;

use super::shared_file::SharedFile;
use crate::Hit;
use crate::client::Event;
use crate::recording::format::header::flight_ticks;
use crate::recording::read::event_log::EventLog;
use crate::recording::{Entry, Header, Met, Shot, State};

/// Each queue holds at most this many items, counting the players and entities of states. Only a forged file has more.
const MAX_QUEUED: usize = 1 << 19;

/// A shot that was fired.
#[derive(Clone, Copy)]
pub(super) struct RecordedShot {
    pub fired_shot: FiredShot,
    pub number: ShotNumber,
    /// The tick in which the server fired it.
    pub tick: Tick,
    /// The time at which the shooter saw the other players.
    pub view_time: Moment,
    /// The time at which the shooter saw the movers.
    pub mover_time: Moment,
}

/// The part of the event log that has been read and not yet played.
pub(super) struct ReadAhead {
    log: EventLog<SharedFile>,
    flight_ticks: i64,
    max_rewind_subticks: i64,
    /// The tick of the last state that was read.
    state_tick: Option<i64>,
    states: VecDeque<State>,
    state_items: usize,
    /// The entries other than states and shots, each with its tick.
    entries: VecDeque<(Tick, Entry)>,
    /// The hits with their shooters, by tick and then in the order that they were read.
    hits: BTreeMap<(Tick, u64), (PlayerId, Event)>,
    hits_read: u64,
    /// The shots in order of tick, including those that were fired recently.
    shots: VecDeque<RecordedShot>,
}

impl ReadAhead {
    pub fn new(file: &SharedFile, offset: u64, header: &Header, max_rewind_subticks: i64) -> Self {
        Self {
            log: EventLog::new(file.chunks_from(offset), header),
            flight_ticks: flight_ticks(header.max_flight_s),
            max_rewind_subticks,
            state_tick: None,
            states: VecDeque::new(),
            state_items: 0,
            entries: VecDeque::new(),
            hits: BTreeMap::new(),
            hits_read: 0,
            shots: VecDeque::new(),
        }
    }

    /// Reads until everything up to `tick` is queued. The index has already reported any damage, so an error only
    /// ends the log.
    pub fn read_through(&mut self, tick: Tick, content: &Content) {
        while self.state_tick.is_none_or(|read| read <= tick.0 + self.flight_ticks) {
            match self.log.next() {
                Some(Ok(Entry::State(state))) => self.add_state(state),
                Some(Ok(Entry::Shot(shot))) => self.add_shot(&shot, content),
                Some(Ok(entry)) if self.entries.len() < MAX_QUEUED => {
                    self.entries.push_back((Tick(self.log.events.ticks.end - 1), entry));
                }
                Some(Ok(_)) => {}
                Some(Err(_)) | None => return,
            }
        }
    }

    fn add_state(&mut self, state: State) {
        if self.state_tick.replace(state.tick) != Some(state.tick) && self.state_items < MAX_QUEUED {
            self.state_items += items_in(&state);
            self.states.push_back(state);
        }
    }

    fn add_shot(&mut self, shot: &Shot, content: &Content) {
        let (None, Some(weapon)) = (shot.refusal, shot.weapon) else { return };
        let is_valid = usize::from(weapon.0) < content.weapons.len()
            && shot.origin.abs().max_element() <= 2.0 * MAX_COORDINATE_M;
        if !is_valid || self.shots.len().max(self.hits.len()) >= MAX_QUEUED {
            return;
        }
        let Shot { shooter, number, origin, barrel, seed, .. } = *shot;
        let now = Tick(shot.tick).moment();
        self.shots.push_back(RecordedShot {
            fired_shot: FiredShot { shooter, weapon, origin, aim: barrel, seed },
            number,
            tick: Tick(shot.tick),
            view_time: shot.born.clamp(now - self.max_rewind_subticks, now),
            mover_time: shot.mover_time.clamp(now - i64::from(i32::MAX / 2), now + i64::from(i32::MAX / 2)),
        });
        for crossing in &shot.crossings {
            let event = match crossing.met {
                Met::Body { victim, limb, damage, voided: None, .. } => Event::Hit(Hit {
                    shooter: Some(shooter),
                    shot: number,
                    victim,
                    limb,
                    damage,
                    point: crossing.point,
                    is_hidden: false,
                }),
                Met::Entity { entity, hitbox, damage, is_voided: false } => {
                    Event::EntityHit { shot: number, entity, hitbox, damage }
                }
                _ => continue,
            };
            self.hits_read += 1;
            self.hits.insert((Tick(crossing.tick), self.hits_read), (shooter, event));
        }
    }

    /// Removes and returns the oldest state, if it is of `tick` or an earlier one.
    pub fn pop_state(&mut self, tick: Tick) -> Option<State> {
        self.states.front().filter(|state| state.tick <= tick.0)?;
        let state = self.states.pop_front()?;
        self.state_items -= items_in(&state);
        Some(state)
    }

    /// Like [`Self::pop_state`], for the other entries.
    pub fn pop_entry(&mut self, tick: Tick) -> Option<Entry> {
        self.entries.front().filter(|(due, _)| *due <= tick)?;
        self.entries.pop_front().map(|(_, entry)| entry)
    }

    /// Like [`Self::pop_state`], for hits. Each comes with its shooter.
    pub fn pop_hit(&mut self, tick: Tick) -> Option<(PlayerId, Event)> {
        Some(self.hits.first_entry().filter(|first| first.key().0 <= tick)?.remove())
    }

    /// Returns the shots that the server fired from the tick `from` through `to`.
    pub fn shots_in(&self, from: Tick, to: Tick) -> impl Iterator<Item = &RecordedShot> {
        let start = self.shots.partition_point(|shot| shot.tick < from);
        self.shots.range(start..).take_while(move |shot| shot.tick <= to)
    }

    pub fn forget_shots_before(&mut self, tick: Tick) {
        self.shots.drain(..self.shots.partition_point(|shot| shot.tick < tick));
    }
}

fn items_in(state: &State) -> usize {
    1 + state.players.len() + state.entity_changes.len()
}
