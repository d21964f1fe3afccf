//! The players and entities of the ticks around the time that is drawn. There is a frame for every tick that is
//! re-simulated, and otherwise one for each stored state.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use tickshot_sim::aim::Aim;
use tickshot_sim::content::Content;
use tickshot_sim::entity::{self, EntityState, PackedHitboxes};
use tickshot_sim::input::PlayerId;
use tickshot_sim::pose::Pose;
use tickshot_sim::time::{Moment, Tick, View};
use tickshot_sim::world::World;

use super::index::Index;
use crate::client::view::PlayerStatus;
use crate::recording::format::entities;
use crate::recording::write::held_ammunition;
use crate::recording::{PlayerState, State};

/// A living player in one frame.
#[derive(Clone, Copy)]
pub(super) struct LivingPlayer {
    pub pose: Pose,
    pub status: PlayerStatus,
}

/// The match after one tick.
pub(super) struct Frame {
    pub tick: Tick,
    pub is_resimulated: bool,
    /// One entry for each player slot.
    pub players: Vec<Option<LivingPlayer>>,
    pub entities: Arc<[EntityState]>,
    /// The stored state of this tick, if it has one. The scoreboard always comes from those.
    pub state: Option<State>,
}

/// Consecutive frames, oldest first.
#[derive(Default)]
pub(super) struct Frames {
    frames: VecDeque<Frame>,
    /// The entities of the last stored state, by index.
    stored_entities: BTreeMap<usize, EntityState>,
}

impl Frames {
    /// Takes in the entities of a stored state. Every state since a keyframe must pass through here, in order.
    pub fn track_entities(&mut self, state: &State, content: &Content) {
        for &(index, entity) in &state.entity_changes {
            let Some(mut entity) = entity else {
                self.stored_entities.remove(&index);
                continue;
            };
            if entity
                .hitboxes
                .iter()
                .any(|hitbox| usize::from(hitbox.armour_material) >= content.materials.len())
            {
                entity.hitboxes = PackedHitboxes::default();
            }
            self.stored_entities.insert(index, entity);
        }
    }

    pub fn push_resimulated(&mut self, world: &World, state: Option<State>) {
        let tick = world.tick();
        let content = &world.assets().content;
        let players = world.players().iter().enumerate().map(|(slot, player)| {
            let pose = world.history().pose(tick, slot).filter(|pose| has_known_weapon(pose, content))?;
            let (rounds, reserve) = held_ammunition(player, content);
            let aim = player.body().aim();
            let recoil_rad = player.weapon_state().recoil_rad(player.body_time(), content);
            let aim = Aim::from_radians(aim.yaw_rad() + recoil_rad.x, aim.pitch_rad() + recoil_rad.y);
            let status =
                PlayerStatus { health: player.health(), rounds: Some(rounds), reserve, aim: Some(aim) };
            Some(LivingPlayer { pose, status })
        });
        let all = world.state().entities();
        let indices = 0..entity::index_count(all.capacity());
        let entities = self.share(indices.filter_map(|index| entities::shown(all, index)));
        self.frames.push_back(Frame {
            tick,
            is_resimulated: true,
            players: players.collect(),
            entities,
            state,
        });
    }

    pub fn push_stored(&mut self, state: State, max_players: usize, index: &Index, content: &Content) {
        let tick = Tick(state.tick);
        let mut players = vec![None; max_players];
        for &PlayerState { player, figure, health, rounds, reserve, .. } in &state.players {
            let Some(figure) = figure else { continue };
            let mut pose = Pose::of(&figure);
            if rounds.is_none() {
                // Format 1 stores no held weapon.
                pose.weapon = index.last_weapon(player, tick).or(content.loadout.first().copied());
            }
            if !has_known_weapon(&pose, content) {
                pose.weapon = None;
            }
            let status = PlayerStatus { health, rounds, reserve, aim: None };
            players[player.index()] = Some(LivingPlayer { pose, status });
        }
        let entities = self.share(self.stored_entities.values());
        self.frames.push_back(Frame { tick, is_resimulated: false, players, entities, state: Some(state) });
    }

    /// Collects `entities`, or reuses the newest frame's if none has changed.
    fn share<'a>(&self, entities: impl Iterator<Item = &'a EntityState> + Clone) -> Arc<[EntityState]> {
        match self.frames.back() {
            Some(newest) if newest.entities.iter().eq(entities.clone()) => newest.entities.clone(),
            _ => entities.copied().collect(),
        }
    }

    /// Forgets the frames before the one that is shown at `tick`.
    pub fn forget_before(&mut self, tick: Tick) {
        self.frames.drain(..self.count_through(tick).saturating_sub(1));
    }

    /// Returns the last frame at or before `tick`.
    pub fn at(&self, tick: Tick) -> Option<&Frame> {
        self.frames.get(self.count_through(tick).checked_sub(1)?)
    }

    /// Returns the first frame after `tick`.
    pub fn after(&self, tick: Tick) -> Option<&Frame> {
        self.frames.get(self.count_through(tick))
    }

    fn count_through(&self, tick: Tick) -> usize {
        self.frames.partition_point(|frame| frame.tick <= tick)
    }

    /// Returns how a player who is alive in `frame` looks at the later time `at`. If they die or are teleported before
    /// then, they stay as they last were. Their health is always that of `frame`.
    pub fn player_ahead(&self, frame: &Frame, player: PlayerId, at: Moment) -> Option<LivingPlayer> {
        let first = (*frame.players.get(player.index())?)?;
        let mut from = (frame.tick, first);
        for next in self.frames.range(self.count_through(frame.tick)..) {
            let is_continuous = |to: &LivingPlayer| first.pose.figure().is_continuous_with(&to.pose.figure());
            // A forged file can give its re-simulated and its stored frames different numbers of slots.
            let next_player = next.players.get(player.index()).copied().flatten();
            let Some(to) = next_player.filter(is_continuous) else { break };
            if next.tick.moment() > at {
                from.1 = blend(from.1, to, View { from: from.0, to: next.tick, at }.weight(at));
                break;
            }
            from = (next.tick, to);
        }
        from.1.status.health = first.status.health;
        Some(from.1)
    }
}

fn has_known_weapon(pose: &Pose, content: &Content) -> bool {
    pose.weapon.is_none_or(|weapon| usize::from(weapon.0) < content.weapons.len())
}

fn blend(from: LivingPlayer, to: LivingPlayer, weight: f32) -> LivingPlayer {
    // The positions of a player who steps on or off a mover are in different spaces.
    if from.pose.riding != to.pose.riding {
        return from;
    }
    let mut pose = Pose::of(&from.pose.figure().blend(&to.pose.figure(), weight));
    pose.yaw %= Pose::TURN as u16;
    let aim = from.status.aim.zip(to.status.aim).map(|(from, to)| {
        let ([from_yaw, from_pitch], [to_yaw, to_pitch]) = (from.steps(), to.steps());
        let turn = (to_yaw - from_yaw + Aim::TURN / 2).rem_euclid(Aim::TURN) - Aim::TURN / 2;
        let part = |steps: i32| (steps as f32 * weight) as i32;
        Aim::from_steps(from_yaw + part(turn), from_pitch + part(to_pitch - from_pitch))
    });
    LivingPlayer { pose, status: PlayerStatus { aim, ..from.status } }
}
