//! Decides which players and entities each client may be told about. `docs/visibility.md` gives the rules and their reasons.
//!
//! This module knows about teams and connections. The geometry is in [`tickshot_sim::visibility`].

mod entities;
mod look_ahead;
mod overrides;
mod smoke;

use arrayvec::ArrayVec;
use tickshot_sim::entity::{EntitySet, MAX_SMOKES, Smoke};
use tickshot_sim::input::PlayerId;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::scoreboard::{MAX_TEAMS, Team};
use tickshot_sim::visibility::{OcclusionCulling, Subject};
use tickshot_sim::world::World;

use self::entities::EntityAudiences;
use self::look_ahead::LookAhead;
use super::connection::ClientConnection;
use super::snapshot_encoder::EntityEncoder;
use crate::protocol::BASELINE_TICKS;
use crate::settings::{ServerSettings, VisibilityMode};

/// The players whose poses each client may be sent.
pub(super) struct Visibility {
    known: Box<[PlayerSet]>,
    /// This is `None` if every client is sent every player.
    culling: Option<OcclusionCulling>,
    subjects: Box<[Option<Subject>]>,
    max_look_ahead_ms: u32,
    /// This is `None` if the match has no room for entities.
    entities: Option<Box<EntityAudiences>>,
}

/// The living players, in all and in each team.
#[derive(Default)]
struct Living {
    all: PlayerSet,
    teams: [PlayerSet; MAX_TEAMS],
}

impl Visibility {
    pub fn new(world: &World, settings: &ServerSettings) -> Self {
        let max_players = world.players().len();
        let culling = match settings.visibility {
            VisibilityMode::LineOfSight => Some(OcclusionCulling::new(
                world.assets().map.clone(),
                max_players,
                settings.visibility_margin_m,
            )),
            VisibilityMode::All => None,
        };
        let entities = match world.state().entities().capacity() {
            0 => None,
            capacity => Some(Box::new(EntityAudiences::new(max_players, capacity, culling.is_some()))),
        };
        Self {
            entities,
            known: vec![PlayerSet::EMPTY; max_players].into(),
            culling,
            subjects: vec![None; max_players].into(),
            max_look_ahead_ms: settings.visibility_look_ahead_ms,
        }
    }

    /// The living players whose poses the client of `viewer` may be sent in this tick, including its own.
    pub fn known_to(&self, viewer: PlayerId) -> PlayerSet {
        self.known[viewer.index()]
    }

    /// The entities that `client` may be sent in this tick.
    pub fn entities_allowed_to(&self, client: &ClientConnection) -> EntitySet {
        let viewer = client.slot.player;
        let Some(entities) = &self.entities else { return EntitySet::EMPTY };
        let is_alive = self.subjects[viewer.index()].is_some();
        entities.allowed_to(viewer, client.recipient.team(), is_alive, self.known_to(viewer))
    }

    /// Brings every client's set up to date with the tick that `world` has just run. `changed` holds the entities
    /// that may have changed in it, and `sent` tells which entities each client has.
    pub fn update(
        &mut self,
        world: &World,
        clients: &[ClientConnection],
        changed: &EntitySet,
        sent: &EntityEncoder,
    ) {
        if let Some(entities) = &mut self.entities {
            entities.update(world.tick(), world.state().entities(), changed);
        }
        let living = Living::of(world);
        let Some(culling) = &mut self.culling else {
            self.known.fill(living.all);
            return;
        };

        for ((subject, player), client) in self.subjects.iter_mut().zip(world.players()).zip(clients) {
            let Some(pose) = player.pose() else {
                *subject = None;
                continue;
            };
            let enemies = living.all - living.allies_and_self(client.slot.player, world);
            let LookAhead { eye_ticks, snapshot_ticks } = LookAhead::of(client, self.max_look_ahead_ms);
            *subject = Some(Subject {
                life: pose.life,
                body: *player.body(),
                body_time: player.body_time(),
                targets: if client.is_playing() { enemies } else { PlayerSet::EMPTY },
                eye_ticks,
                snapshot_ticks,
            });
        }
        culling.update(world.tick(), &self.subjects, world.assets(), world.map_state(), world.workers());

        self.known.fill(PlayerSet::EMPTY);
        for viewer in living.all.iter() {
            self.known[viewer.index()] = living.allies_and_self(viewer, world) | culling.visible_to(viewer);
        }
        self.cull_entities(&living, world);
        self.hide_behind_smoke(&living, world, clients, sent);
        self.share_with_dead(&living, world, clients);
        self.apply_overrides(world);
    }

    /// Finds the entities that each client could see.
    fn cull_entities(&mut self, living: &Living, world: &World) {
        let (Some(entities), Some(players)) = (&mut self.entities, &self.culling) else { return };
        if let Some(culling) = &mut entities.culling {
            culling.update(
                players,
                world.tick(),
                &self.subjects,
                world.assets(),
                world.map_state(),
                world.workers(),
            );
        }
        entities.share_with_dead(living, world);
    }

    /// Withholds the enemies who are behind smoke. Only smoke that a client is known to have counts for it.
    fn hide_behind_smoke(
        &mut self,
        living: &Living,
        world: &World,
        clients: &[ClientConnection],
        sent: &EntityEncoder,
    ) {
        let (Some(entities), Some(culling)) = (&self.entities, &self.culling) else { return };
        if entities.smoke.cores().next().is_none() {
            return;
        }
        for viewer in living.all.iter() {
            let client = &clients[viewer.index()];
            let acked =
                client.sent_snapshots.acked().filter(|&tick| world.tick() - tick < BASELINE_TICKS as i64);
            let Some(acked) = acked.filter(|_| client.is_playing()) else { continue };
            let held = *sent.sent_to(viewer, acked) & self.entities_allowed_to(client);
            let cores = entities.smoke.cores().filter(|&(index, _)| held.contains(index));
            let smokes: ArrayVec<Smoke, MAX_SMOKES> = cores.map(|(_, core)| core).collect();
            let enemies = culling.visible_to(viewer);
            let hidden = culling.hidden_by_smoke(
                viewer,
                enemies,
                &smokes,
                &self.subjects,
                world.assets(),
                world.map(),
            );
            self.known[viewer.index()] = self.known[viewer.index()] - hidden;
        }
    }

    /// Tells each dead player what their living team mates are told, and nothing else.
    fn share_with_dead(&mut self, living: &Living, world: &World, clients: &[ClientConnection]) {
        let mut known_to_team = [None; MAX_TEAMS];
        for client in clients {
            let viewer = client.slot.player;
            if client.is_playing()
                && !living.all.contains(viewer)
                && let Some(Team(team)) = world.scoreboard().team(viewer)
            {
                let team = usize::from(team);
                self.known[viewer.index()] = *known_to_team[team].get_or_insert_with(|| {
                    living.teams[team]
                        .iter()
                        .fold(PlayerSet::EMPTY, |known, ally| known | self.known[ally.index()])
                });
            }
        }
    }
}

impl Living {
    fn of(world: &World) -> Self {
        let mut living = Self::default();
        for (id, player) in (0..=u8::MAX).map(PlayerId).zip(world.players()) {
            if player.pose().is_some() {
                living.all.insert(id);
                if let Some(Team(team)) = world.scoreboard().team(id) {
                    living.teams[usize::from(team)].insert(id);
                }
            }
        }
        living
    }

    /// A living player and their living team mates.
    fn allies_and_self(&self, player: PlayerId, world: &World) -> PlayerSet {
        match world.scoreboard().team(player) {
            Some(Team(team)) => self.teams[usize::from(team)],
            None => PlayerSet::from_iter([player]),
        }
    }
}
