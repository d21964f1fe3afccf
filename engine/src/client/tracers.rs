//! The bullets that a client simulates locally. They run through the server's bullet pipeline, stepped by the
//! interpolation clock.
//!
//! The local player's bullets start from the same shot as the server's and are tested against the same poses,
//! so they follow exactly the same path. Where a snapshot was lost, they are tested against the interpolated
//! pose that was drawn instead.

use glam::Vec3;
use tickshot_profiling::PhaseClock;
use tickshot_sim::ammo::AmmoId;
use tickshot_sim::bullets::{Bullets, Outcome, Scene, Shot, ShotId, Workers};
use tickshot_sim::entity::{EntityHistory, MAX_HITTABLE_ENTITIES};
use tickshot_sim::history::History;
use tickshot_sim::input::{PlayerId, ShotNumber};
use tickshot_sim::map::MapView;
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::pose::Figure;
use tickshot_sim::time::{Tick, View};

use super::events::{Event, EventQueue};
use super::snapshot_buffer::SnapshotBuffer;

/// The bullet capacity for each player slot, which is four shots with the maximum number of pellets.
const BULLETS_PER_PLAYER: usize = 128;
/// The minimum bullet capacity, in a match of any size.
const MIN_BULLETS: usize = 4_096;
/// A bullet's first step reads the two snapshots of its view, and every other step reads two adjacent ticks.
const HISTORY_TICKS: usize = View::MAX_GAP_TICKS as usize + 2;
/// After a stall longer than this, bullets are dropped instead of being simulated up to the present.
const MAX_CATCH_UP_TICKS: i64 = 64;

/// Stands for the shooter of a bullet that came from a hidden player. No player has this id.
pub const HIDDEN_SHOOTER: PlayerId = PlayerId(u8::MAX);

/// A bullet in flight.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tracer {
    /// The id of the player who fired it. A number that is no player's id belongs to the rules or to an emitter, or is
    /// [`HIDDEN_SHOOTER`].
    pub shooter: u16,
    /// The shooter's number for the shot.
    pub shot: u32,
    /// The index of this projectile among the cartridge's pellets.
    pub pellet: u8,
    /// The cartridge that it came from.
    pub ammo: AmmoId,
    /// Its current position.
    pub position: Vec3,
    /// Its current velocity.
    pub velocity_mps: Vec3,
}

/// The client's bullet simulation.
pub(super) struct Tracers {
    /// The player whose shots have numbers and whose hits are reported. On a player's client, it is the local player.
    pub reported_shooter: Option<PlayerId>,
    bullets: Bullets,
    /// Other players' bullets may use three quarters of this capacity, which leaves room for the local
    /// player's.
    capacity: usize,
    history: History,
    /// This has no capacity until the client has an entity with hitboxes.
    entity_history: EntityHistory,
    /// The bullets have been simulated through this tick.
    tick: Tick,
    /// The shots whose spawn time the interpolation clock has not passed yet.
    pending: Vec<Shot>,
    /// Scratch space for the shots that spawn in the current tick.
    due: Vec<Shot>,
    /// Scratch space for every player's pose at one tick.
    figures: Vec<Option<Figure>>,
}

impl Tracers {
    pub fn new(reported_shooter: Option<PlayerId>, max_players: usize, tick: Tick) -> Self {
        let capacity = (BULLETS_PER_PLAYER * max_players).max(MIN_BULLETS);
        Self {
            reported_shooter,
            bullets: Bullets::new(capacity),
            capacity,
            history: History::new(HISTORY_TICKS, max_players),
            entity_history: EntityHistory::new(HISTORY_TICKS, 0),
            tick,
            pending: Vec::new(),
            due: Vec::new(),
            figures: vec![None; max_players],
        }
    }

    /// Queues the bullets of one shot, unless there is no room for all of them.
    pub fn fire(&mut self, shooter: PlayerId, shots: impl ExactSizeIterator<Item = Shot>) {
        let limit =
            if Some(shooter) == self.reported_shooter { self.capacity } else { self.capacity / 4 * 3 };
        if self.bullets.len() + self.pending.len() + shots.len() <= limit {
            self.pending.extend(shots);
        }
    }

    /// Removes the bullets of one of the local player's shots, which the server has refused.
    pub fn cancel(&mut self, shot: ShotNumber) {
        let Some(shooter) = self.reported_shooter.map(|player| u16::from(player.0)) else { return };
        let number = u32::from(shot.0);
        self.pending.retain(|shot| (shot.id.shooter, shot.id.number) != (shooter, number));
        self.bullets.remove(shooter, number);
    }

    pub fn in_flight(&self) -> impl Iterator<Item = Tracer> + '_ {
        self.bullets.tracers().map(|bullet| Tracer {
            shooter: bullet.shot.shooter,
            shot: bullet.shot.number,
            pellet: bullet.shot.pellet,
            ammo: bullet.ammo,
            position: bullet.position,
            velocity_mps: bullet.velocity_mps,
        })
    }

    /// Simulates the bullets through `now`. `fill_targets` writes every player's pose as it is drawn at a given
    /// tick, and `is_hidden` tells whether a player is alive at a tick without a pose.
    #[expect(clippy::too_many_arguments, reason = "they are everything that a bullet can meet")]
    pub fn advance(
        &mut self,
        now: Tick,
        assets: &MatchAssets,
        map: MapView<'_>,
        wind_mps: Vec3,
        snapshots: &SnapshotBuffer,
        mut fill_targets: impl FnMut(Tick, &mut [Option<Figure>]),
        is_hidden: impl Fn(PlayerId, Tick) -> bool,
        events: &mut EventQueue,
    ) {
        if now - self.tick > MAX_CATCH_UP_TICKS {
            self.bullets.clear();
            self.pending.retain(|shot| now - shot.view.at.tick() <= MAX_CATCH_UP_TICKS);
            self.tick = now - MAX_CATCH_UP_TICKS;
        }
        while self.tick < now {
            let start = self.tick;
            self.tick += 1;
            self.due.clear();
            self.due.extend(self.pending.extract_if(.., |shot| shot.view.at.tick() <= start));
            if self.due.is_empty() && self.bullets.is_empty() {
                continue;
            }
            if self.entity_history.capacity() == 0 && snapshots.targets(start).next().is_some() {
                self.entity_history = EntityHistory::new(HISTORY_TICKS, MAX_HITTABLE_ENTITIES);
            }
            let view_ticks = self.due.iter().flat_map(|shot| [shot.view.from, shot.view.to]);
            for tick in view_ticks.chain([start, self.tick]) {
                if !self.history.has_tick(tick) {
                    fill_targets(tick, &mut self.figures);
                    self.history.record(tick, self.figures.iter().copied(), assets);
                }
                if !self.entity_history.has_tick(tick) {
                    self.entity_history.record(tick, snapshots.targets(tick));
                }
            }
            self.history.build_grid(start, &assets.map);
            self.entity_history.build_grid(start);
            let rewind = self.history.rewind(assets).with_map(map).with_entities(&self.entity_history);
            let scene = Scene { map, wind_mps, ..assets.scene(&rewind) };
            self.bullets.advance(self.tick, &self.due, scene, Workers::serial(), &mut PhaseClock::default());
            self.push_events(&is_hidden, events);
        }
    }

    /// Returns the number of the shot `id` if the reported shooter fired it.
    fn reported_shot_number(&self, id: ShotId) -> Option<ShotNumber> {
        if id.shooter == u16::from(self.reported_shooter?.0) {
            Some(ShotNumber(id.number as u16))
        } else {
            None
        }
    }

    /// Queues events for the last tick's impacts, and for the reported shooter's hits.
    fn push_events(&self, is_hidden: impl Fn(PlayerId, Tick) -> bool, events: &mut EventQueue) {
        for impact in self.bullets.impacts() {
            events.push_cosmetic(Event::Impact {
                shooter: PlayerId(impact.shot.shooter as u8),
                shot: self.reported_shot_number(impact.shot),
                point: impact.point,
                normal: impact.normal,
                material: impact.material,
                stopped: impact.outcome == Outcome::Stopped,
            });
        }
        for hit in self.bullets.entity_hits() {
            // The step began in the last tick, unless it was a first step from an earlier snapshot.
            let ticks = (1..HISTORY_TICKS as i64).map(|age| self.tick - age);
            let mut ids =
                ticks.filter_map(|tick| Some(self.entity_history.target(tick, hit.target.0.into())?.id));
            if let Some(shot) = self.reported_shot_number(hit.shot)
                && let Some(entity) = ids.find(|id| id.life() == hit.life)
            {
                events.push_cosmetic(Event::EntityHitSeen {
                    shot,
                    entity,
                    hitbox: hit.hitbox,
                    point: hit.point,
                });
            }
        }
        for hit in self.bullets.hits() {
            let Some(shot) = self.reported_shot_number(hit.shot) else { continue };
            let victim = PlayerId(hit.target.0);
            // The history holds a player still for a step at whose end they have no pose. That is what the server
            // does for a player who dies, but a player who becomes hidden has moved on.
            if is_hidden(victim, self.tick) {
                continue;
            }
            events.push_cosmetic(Event::HitSeen { shot, victim, limb: hit.hitbox, point: hit.point });
        }
    }
}
