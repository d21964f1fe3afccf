//! Ballistics and lag compensation as a library, for a game that has its own networking and animation.
//!
//! In each frame, [`pose`](Arena::pose) the targets, [`fire`](Arena::fire) the shots that arrived,
//! [`advance`](Arena::advance), and read the [`hits`](Arena::hits). An arena runs the server's own bullet
//! pipeline on its own 128 Hz ticks, so a hit does not depend on how often you advance. It has no socket,
//! thread or clock. A time is a [`Duration`] from any start that you choose, and has a resolution of 31 µs
//! however large it grows.
//!
//! ```
//! use std::time::Duration;
//! use tickshot::arena::{Arena, ArenaSettings, Pose, Scenery, Shot, TargetId};
//! use tickshot::{Hitbox, Shape, assets::Config, glam::Vec3};
//!
//! let mut arena = Arena::new(&Config::default(), Scenery::None, &ArenaSettings::default())?;
//! let shape = Shape::Sphere { center: Vec3::ZERO, radius_m: 0.2 };
//! let head = [Hitbox::new(shape, 4.0)];
//! arena.pose(TargetId(1), &Pose::new(Duration::ZERO, Vec3::new(0.0, 0.0, -20.0), &head))?;
//! arena.fire(&Shot::new(7, arena.ammo("9x19")?, Vec3::ZERO, Vec3::NEG_Z, Duration::ZERO))?;
//! arena.advance(Duration::from_millis(100))?;
//! assert_eq!((arena.hits()[0].bullet.shot, arena.hits()[0].target), (7, TargetId(1)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod events;
mod history;
mod pose;
mod setup;
mod shot;
mod track;

use std::time::Duration;

use glam::Vec3;
use tickshot_profiling::PhaseClock;
pub use tickshot_sim::bullets::Outcome;
use tickshot_sim::bullets::{self, Bullets, Physics, Scene, Workers};
pub use tickshot_sim::grid::TargetId;
use tickshot_sim::map::MapView;
use tickshot_sim::time::{Moment, SUBTICKS, TICK_NS, Tick};

pub use self::events::{ArenaStats, BulletId, Hit, Impact, Tracer};
use self::history::{PoseHistory, WakeFn};
pub use self::pose::{Body, MAX_HITBOXES, Pose};
pub use self::setup::{ArenaSettings, Scenery};
pub use self::shot::Shot;
use crate::assets::{Config, LoadError};
use crate::clock::subticks_in;
use crate::{AmmoId, Content, Hitbox, Invalid, Map, MaterialId};
use tickshot_assets::names;

/// The maximum number of targets in an arena. Their ids run from 0 up to, but not including, this number.
pub const MAX_TARGETS: usize = 128;

/// Why a call to an [`Arena`] failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ArenaError {
    /// An argument is invalid.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// The shot would take the arena past [`ArenaSettings::max_bullets`].
    #[error("there is no room for another bullet")]
    Full,
}

/// A pool of bullets in flight, and the recent poses of the targets that they can hit.
pub struct Arena {
    map: Map,
    content: Content,
    physics: Physics,
    warnings: Vec<String>,
    settings: ArenaSettings,
    history: PoseHistory,
    bullets: Bullets,
    /// Shots that have been fired but not yet passed to the bullet pool.
    pending: Vec<bullets::Shot>,
    /// The time of the last advance.
    now: Duration,
    hits: Vec<Hit>,
    impacts: Vec<Impact>,
    clamped: u64,
}

impl Arena {
    /// Creates an arena at time zero, with the mods, air and surface patterns of `config`. If your clock is
    /// already past zero, [`advance`](Self::advance) to the current time first.
    pub fn new(config: &Config, scenery: Scenery<'_>, settings: &ArenaSettings) -> Result<Self, LoadError> {
        let settings_error = |invalid| LoadError::new("settings".as_ref(), invalid);
        settings.validate().map_err(settings_error)?;
        let (mut map, map_warnings) = scenery.build(config)?;
        let (content, warnings) = config.content_for(&map.surface_names)?;
        map.refit(&content.surface_blocks(&map));
        let Content { ammo, materials, flesh, surfaces, air, .. } = &content;
        let physics = Physics::new(&map, ammo, materials, *flesh, surfaces, air).map_err(settings_error)?;
        let bullets = Bullets::new(settings.max_bullets);
        Ok(Self {
            // Targets may be far off the map, or about to fly in from where none is yet.
            physics: physics.unbounded(),
            history: PoseHistory::new(subticks_in(settings.max_rewind), materials.len()),
            map,
            content,
            warnings: [map_warnings, warnings].concat(),
            settings: settings.clone(),
            bullets,
            pending: Vec::new(),
            now: Duration::ZERO,
            hits: Vec::new(),
            impacts: Vec::new(),
            clamped: 0,
        })
    }

    /// Warnings about the map and the mods, one line each.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The cartridges and materials, by id.
    pub fn content(&self) -> &Content {
        &self.content
    }

    /// Finds a cartridge by name. Letter case and separators are ignored.
    pub fn ammo(&self, name: &str) -> Result<AmmoId, ArenaError> {
        find("ammo", name, self.content.ammo.iter().map(|ammo| &ammo.name)).map(AmmoId)
    }

    /// Finds a material by name. Letter case and separators are ignored.
    pub fn material(&self, name: &str) -> Result<MaterialId, ArenaError> {
        find("material", name, self.content.materials.iter().map(|material| &material.name)).map(MaterialId)
    }

    /// Sets the wind velocity from now on. It may be up to 100 m/s along each axis.
    pub fn set_wind(&mut self, wind_mps: Vec3) -> Result<(), ArenaError> {
        let mut air = self.content.air;
        air.wind_mps = wind_mps;
        air.validate()?;
        self.content.air = air;
        Ok(())
    }

    /// Adds a pose of `target`, which must be no earlier than its last pose. A pose with the same time
    /// replaces that one.
    ///
    /// A target exists from its first pose, is interpolated from each pose to the next, and stays still after
    /// the newest.
    pub fn pose(&mut self, target: TargetId, pose: &Pose<'_>) -> Result<(), ArenaError> {
        Ok(self.history.add(target, pose.at, Some(pose))?)
    }

    /// Removes `target` from the time `at` until its next pose. Shots whose view time is earlier can still
    /// hit it.
    pub fn remove(&mut self, target: TargetId, at: Duration) -> Result<(), ArenaError> {
        Ok(self.history.add(target, at, None)?)
    }

    /// Fires a shot, and returns the time at which it starts. That is its view time, clamped to at most
    /// [`ArenaSettings::max_rewind`] before the last advance. It flies in the first advance that passes the
    /// end of that tick.
    pub fn fire(&mut self, shot: &Shot) -> Result<Duration, ArenaError> {
        let start = shot.view.max(self.oldest());
        let pellets = shot.pellets(start, self.now, &self.content)?;
        if self.pending.len() + pellets.len() > self.bullets.remaining_capacity() {
            return Err(ArenaError::Full);
        }
        self.pending.extend(pellets);
        self.clamped += u64::from(start > shot.view);
        Ok(start)
    }

    /// Advances every bullet to the last tick at or before `now`, and lists the hits and impacts. Supply the
    /// poses up to `now` first. If any targets are dormant, call [`Self::advance_waking`] instead.
    pub fn advance(&mut self, now: Duration) -> Result<(), ArenaError> {
        self.fly(now, None)
    }

    /// Like [`Self::advance`], but also wakes dormant targets.
    ///
    /// When a bullet enters a dormant target's bounds, `wake` is called with the target and the
    /// [`at`](Pose::at) of one of its poses. It must fill the empty list with that pose's hitboxes. It is
    /// called at most once for each pose.
    ///
    /// If the hitboxes are invalid or extend beyond the bounds, the advance still happens, and the first such
    /// problem is returned as the error. An invalid list is treated as empty.
    pub fn advance_waking(
        &mut self,
        now: Duration,
        mut wake: impl FnMut(TargetId, Duration, &mut Vec<Hitbox>) + Send,
    ) -> Result<(), ArenaError> {
        self.fly(now, Some(&mut wake))
    }

    fn fly(&mut self, now: Duration, mut wake: Option<&mut WakeFn<'_>>) -> Result<(), ArenaError> {
        self.hits.clear();
        self.impacts.clear();
        check_order("now", now, self.now, "the last advance")?;
        let mut tick = moment("now", self.now)?.tick();
        let end = moment("now", now)?.tick();
        self.pending.sort_unstable_by_key(|shot| (shot.view.at, shot.id));
        let mut error = None;
        let mut fired = 0;
        loop {
            let first_start = self.pending.get(fired).map_or(end, |shot| shot.view.at.tick());
            // With nothing in flight, skip ahead to the tick after the next shot starts.
            let next = if self.bullets.is_empty() { tick.max(first_start + 1) } else { tick + 1 };
            tick = next.min(end);
            let due = self.pending[fired..].partition_point(|shot| shot.view.at < tick.moment());
            if due > 0 || !self.bullets.is_empty() {
                self.history.build_grids(first_start.min(tick - 1), tick);
                let found = self.step(tick, fired..fired + due, wake.as_deref_mut());
                error = error.or(found);
            }
            fired += due;
            if tick == end {
                break;
            }
        }
        self.pending.drain(..fired);
        self.now = now;
        self.history.drop_before(Moment(subticks_in(self.oldest())).tick());
        match error {
            Some(error) => Err(error.into()),
            None => Ok(()),
        }
    }

    /// Runs one advance of the pipeline. Returns the first error in waking a dormant target, if any.
    fn step(
        &mut self,
        to: Tick,
        due: std::ops::Range<usize>,
        wake: Option<&mut WakeFn<'_>>,
    ) -> Option<Invalid> {
        let map = MapView::from(&self.map);
        let physics = &self.physics;
        let wind_mps = self.content.air.wind_mps;
        let workers = if self.settings.parallel { Workers::pool() } else { Workers::serial() };
        let error = self.history.rewind(wake, |targets| {
            let scene = Scene { map, physics, targets, wind_mps };
            self.bullets.advance(to, &self.pending[due], scene, workers, &mut PhaseClock::default());
        });
        self.hits.extend(self.bullets.hits().iter().map(Hit::from_sim));
        self.impacts.extend(self.bullets.impacts().iter().map(Impact::from_sim));
        error
    }

    fn oldest(&self) -> Duration {
        self.now.saturating_sub(self.settings.max_rewind)
    }

    /// The last advance's hits, in order of time. A bullet hits each target at most once.
    pub fn hits(&self) -> &[Hit] {
        &self.hits
    }

    /// The last advance's impacts on the map, in order of time.
    pub fn impacts(&self) -> &[Impact] {
        &self.impacts
    }

    /// The bullets in flight, in no particular order.
    pub fn tracers(&self) -> impl Iterator<Item = Tracer> + '_ {
        self.bullets.tracers().map(|tracer| Tracer::from_sim(&tracer))
    }

    /// The arena's statistics.
    pub fn stats(&self) -> ArenaStats {
        ArenaStats {
            bullets: (self.bullets.len() + self.pending.len()) as u64,
            clamped: self.clamped,
            woken: self.history.woken(),
            events_lost: 0,
        }
    }
}

fn find<'a>(key: &str, name: &str, known: impl Iterator<Item = &'a String>) -> Result<u8, ArenaError> {
    let index = names::find(name, &known.collect::<Vec<_>>()).map_err(|cause| Invalid::new(key, cause))?;
    Ok(index as u8)
}

/// The subtick that contains `time`, which must fit in 64 bits of nanoseconds.
fn moment(key: &str, time: Duration) -> Result<Moment, Invalid> {
    match u64::try_from(time.as_nanos()) {
        Ok(_) => Ok(Moment(subticks_in(time))),
        Err(_) => Err(Invalid::new(key, format!("is {time:?}, but must be within 584 years"))),
    }
}

/// The first nanosecond of a subtick.
fn time_of(moment: Moment) -> Duration {
    Duration::from_nanos((moment.0 as u128 * TICK_NS as u128).div_ceil(SUBTICKS as u128) as u64)
}

fn check_order(key: &str, time: Duration, earlier: Duration, what: &str) -> Result<(), Invalid> {
    if time < earlier {
        return Err(Invalid::new(key, format!("is {time:?}, which is before {what}, at {earlier:?}")));
    }
    Ok(())
}

/// Checks that each component of `vector` is within `reach` of zero. NaN fails the check.
fn check_within(key: &str, vector: Vec3, reach: f32) -> Result<(), Invalid> {
    for component in vector.to_array() {
        Invalid::check(key, component, -reach..=reach)?;
    }
    Ok(())
}

fn check_target(key: &str, target: TargetId) -> Result<(), Invalid> {
    Invalid::check(key, usize::from(target.0), 0..=MAX_TARGETS - 1)
}
