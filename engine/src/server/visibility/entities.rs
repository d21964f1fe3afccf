//! Decides which entities each client may be sent. Every entity's audience is applied here, and nowhere else.

use tickshot_sim::entity::{Entities, EntityAudience, EntityId, EntitySet, Published, index_count};
use tickshot_sim::input::PlayerId;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::scoreboard::{MAX_TEAMS, Team};
use tickshot_sim::time::Tick;
use tickshot_sim::visibility::EntityCulling;
use tickshot_sim::world::World;

use super::Living;
use super::smoke::SmokeTracker;

/// The entities of a match, sorted by who may be sent them.
pub(super) struct EntityAudiences {
    /// For each index, what it was sorted by.
    filed: Vec<Option<Filed>>,
    everyone: EntitySet,
    teams: [EntitySet; MAX_TEAMS],
    players: Vec<EntitySet>,
    /// The entities that need a line of sight.
    in_sight: EntitySet,
    /// For each player, the entities that they carry.
    carried: Vec<EntitySet>,
    /// The players who carry any.
    carriers: PlayerSet,
    /// This is `None` if the match has no fog of war.
    pub culling: Option<EntityCulling>,
    /// For each team, the entities that its living members could see. It is filled only while a member is dead.
    seen_by_team: [EntitySet; MAX_TEAMS],
    pub smoke: SmokeTracker,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Filed {
    id: EntityId,
    teleports: u8,
    audience: EntityAudience,
    carrier: Option<PlayerId>,
}

impl EntityAudiences {
    pub fn new(max_players: usize, capacity: usize, has_fog_of_war: bool) -> Self {
        let indices = index_count(capacity);
        Self {
            filed: vec![None; indices],
            everyone: EntitySet::EMPTY,
            teams: Default::default(),
            players: vec![EntitySet::EMPTY; max_players],
            in_sight: EntitySet::EMPTY,
            carried: vec![EntitySet::EMPTY; max_players],
            carriers: PlayerSet::EMPTY,
            culling: if has_fog_of_war { Some(EntityCulling::new(max_players, indices)) } else { None },
            seen_by_team: Default::default(),
            smoke: SmokeTracker::new(),
        }
    }

    /// Takes the entities that were published in `tick`. Only those in `changed` may differ from the last call.
    pub fn update(&mut self, tick: Tick, entities: &Entities, changed: &EntitySet) {
        for index in changed.iter() {
            let published = entities.published(index);
            let filed = published.map(|&Published { state, audience }| Filed {
                id: state.id,
                teleports: state.teleports,
                audience,
                carrier: state.carrier,
            });
            let old = std::mem::replace(&mut self.filed[index], filed);
            if old != filed {
                self.file(index, old, false);
                self.file(index, filed, true);
            }
            if let Some(culling) = &mut self.culling {
                let tested = published.filter(|_| self.in_sight.contains(index));
                culling.set_bounds(
                    index,
                    tested.map(|published| published.state.bounds()),
                    old == filed,
                    tick,
                );
            }
            self.smoke.set(index, published.map(|published| &published.state));
        }
        self.smoke.end_tick(tick);
    }

    /// Collects what each team that has a dead player could see.
    pub fn share_with_dead(&mut self, living: &Living, world: &World) {
        let Some(culling) = &self.culling else { return };
        let mut has_dead = [false; MAX_TEAMS];
        for player in world.scoreboard().players().filter(|&player| !living.all.contains(player)) {
            if let Some(Team(team)) = world.scoreboard().team(player) {
                has_dead[usize::from(team)] = true;
            }
        }
        for ((seen, members), has_dead) in self.seen_by_team.iter_mut().zip(living.teams).zip(has_dead) {
            let members = if has_dead { members } else { PlayerSet::EMPTY };
            *seen = members.iter().fold(EntitySet::EMPTY, |seen, member| seen | culling.visible_to(member));
        }
    }

    /// The entities that the client of `viewer` may be sent, given its `team` and the players who are `known` to it.
    pub fn allowed_to(
        &self,
        viewer: PlayerId,
        team: Option<Team>,
        is_alive: bool,
        known: PlayerSet,
    ) -> EntitySet {
        let team = team.map(|team| usize::from(team.0));
        let mut allowed = self.everyone | self.players[viewer.index()];
        if let Some(team) = team {
            allowed = allowed | self.teams[team];
        }
        let seen = match (&self.culling, team) {
            (None, _) => self.in_sight,
            (Some(culling), _) if is_alive => culling.visible_to(viewer),
            (Some(_), Some(team)) => self.seen_by_team[team],
            (Some(_), None) => EntitySet::EMPTY,
        };
        allowed = allowed | (seen & self.in_sight);
        for carrier in (self.carriers - known).iter() {
            allowed = allowed - self.carried[carrier.index()];
        }
        allowed
    }

    /// Adds an index to the sets that `filed` calls for, or removes it from them.
    fn file(&mut self, index: usize, filed: Option<Filed>, is_in: bool) {
        let Some(Filed { audience, carrier, .. }) = filed else { return };
        let set = match audience {
            // A carried entity is in sight exactly when its carrier is.
            EntityAudience::InSight if carrier.is_none() => Some(&mut self.in_sight),
            EntityAudience::InSight | EntityAudience::Everyone => Some(&mut self.everyone),
            EntityAudience::Team(team) => self.teams.get_mut(usize::from(team.0)),
            EntityAudience::Player(player) => self.players.get_mut(player.index()),
            _ => None,
        };
        if let Some(set) = set {
            set.set(index, is_in);
        }
        if let Some(carrier) = carrier {
            let carried = &mut self.carried[carrier.index()];
            carried.set(index, is_in);
            if carried.is_empty() {
                self.carriers.remove(carrier);
            } else {
                self.carriers.insert(carrier);
            }
        }
    }
}
