//! The state that a step changes, and the hashes that check it for determinism.
//!
//! The full hash covers every bullet in flight. The two digests are cheap enough for a recording to store on
//! every tick: they cover a bullet only when it is fired and when it hits something, so their cost depends on
//! the number of players and not on the size of the pool.

use std::hash::{Hash, Hasher};

use glam::Vec3;

use super::WorldSettings;
use super::emitters::Emitters;
use crate::audience::FieldAudiences;
use crate::bullets::Bullets;
use crate::client_tables::ClientTables;
use crate::entity::{Entities, index_count};
use crate::grid::MAX_TARGETS;
use crate::input::PlayerId;
use crate::map::MapState;
use crate::match_assets::MatchAssets;
use crate::player::{Player, ShotAttempt, ShotAttempts};
use crate::rules::{RoundState, Rulebook, TimeLimit};
use crate::scoreboard::{self, Scoreboard};
use crate::time::Tick;

/// All of a world's state that a step changes, except the pose history. Rollback saves and restores it.
pub struct Checkpoint {
    pub(super) tick: Tick,
    pub(super) players: Vec<Player>,
    /// The shots that each player requested in the last step.
    pub(super) attempts: Vec<ShotAttempts>,
    pub(super) emitters: Emitters,
    pub(super) bullets: Bullets,
    pub(super) round_state: RoundState,
    pub(super) rules: Rulebook,
    /// The sum, over all bullets, of how far lag compensation rewound each one.
    pub(super) rewound_subticks: i64,
}

impl Checkpoint {
    pub(super) fn new(tick: Tick, assets: &MatchAssets, settings: &WorldSettings) -> Self {
        let slots = settings.max_players.min(MAX_TARGETS);
        let max_entities = settings.rules.max_entities();
        let emitter_bullets = settings.projectiles + Emitters::max_per_tick(settings.projectiles);
        Self {
            tick,
            players: (0..slots).map(|index| Player::vacant(PlayerId(index as u8))).collect(),
            attempts: vec![ShotAttempts::new(); slots],
            emitters: Emitters::default(),
            bullets: Bullets::for_targets(
                settings.max_bullets + emitter_bullets,
                slots + index_count(max_entities),
            ),
            round_state: RoundState {
                entities: Entities::new(max_entities),
                ..RoundState::new(tick, slots, assets.content.air.wind_mps, MapState::new(&assets.map))
            },
            rules: settings.rules.clone(),
            rewound_subticks: 0,
        }
    }

    /// The tick that produced this state.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// The player slots, indexed by [`PlayerId`].
    pub fn players(&self) -> &[Player] {
        &self.players
    }

    /// The shots that players requested in this tick, whether or not they were accepted.
    pub fn attempts(&self) -> impl Iterator<Item = (PlayerId, &ShotAttempt)> {
        let by_player = self.attempts.iter().zip(0..);
        by_player.flat_map(|(attempts, id)| attempts.iter().map(move |attempt| (PlayerId(id), attempt)))
    }

    /// The bullet pipeline, which holds this tick's hits and impacts.
    pub fn bullets(&self) -> &Bullets {
        &self.bullets
    }

    /// The round, teams and scores.
    pub fn scoreboard(&self) -> &Scoreboard {
        &self.round_state.scoreboard
    }

    /// The audience of each of the rules' scoreboard fields.
    pub fn field_audiences(&self) -> &FieldAudiences {
        &self.round_state.field_audiences
    }

    /// The identity, prompt and menu of each player.
    pub fn clients(&self) -> &ClientTables {
        &self.round_state.clients
    }

    /// What has happened to the map's movers.
    pub fn map_state(&self) -> &MapState {
        &self.round_state.map
    }

    /// The entities.
    pub fn entities(&self) -> &Entities {
        &self.round_state.entities
    }

    /// Copies `other` into this checkpoint's existing allocations.
    pub(super) fn copy_from(&mut self, other: &Self) {
        self.tick = other.tick;
        self.players.clone_from(&other.players);
        self.attempts.clone_from(&other.attempts);
        self.emitters = other.emitters;
        self.bullets.copy_from(&other.bullets);
        self.round_state.copy_from(&other.round_state);
        self.rules.clone_from(&other.rules);
        self.rewound_subticks = other.rewound_subticks;
    }

    /// A hash that covers every player slot and every bullet in flight.
    pub(super) fn full_hash(&self) -> u64 {
        let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
        (self.tick, &self.players, self.emitters, self.bullets.hash()).hash(&mut hasher);
        self.hash_round_state(&mut hasher);
        for slot in self.entities().saved().1 {
            hasher.write(postcard::to_slice(&slot, &mut [0; 1_024]).expect("an entity has under 600 bytes"));
        }
        self.rules.0.save(&mut |bytes| hasher.write(bytes));
        hasher.finish()
    }

    /// A hash of the players, the rules, and this tick's shots, hits and impacts. Emitters do not affect it.
    pub fn digest(&self) -> u32 {
        let bits = |point: Vec3| point.to_array().map(f32::to_bits);
        let mut hasher = MultiplyHasher::default();
        self.tick.hash(&mut hasher);
        self.hash_round_state(&mut hasher);
        for player in &self.players {
            if player.join_id.is_some() {
                player.hash(&mut hasher);
            }
        }
        for (shooter, attempt) in self.attempts() {
            let fired = attempt.outcome.map(|shot| (bits(shot.origin), shot.aim, shot.seed));
            (shooter, attempt.rewind_view, fired).hash(&mut hasher);
        }
        for hit in self.bullets.hits().iter().chain(self.bullets.entity_hits()) {
            (hit.shot, hit.target, hit.hitbox, bits(hit.point), hit.damage.to_bits()).hash(&mut hasher);
        }
        for impact in self.bullets.impacts() {
            (impact.shot, bits(impact.point), impact.energy_after_j.to_bits()).hash(&mut hasher);
        }
        self.rules.0.save(&mut |bytes| hasher.write(bytes));
        hasher.finish() as u32
    }

    /// A hash of how many bullets are in flight, have been fired and have hit. It includes the emitters' load.
    pub fn load_digest(&self) -> u16 {
        let mut hasher = MultiplyHasher::default();
        for count in self.bullets.state_counters() {
            hasher.write_u64(count);
        }
        hasher.write_usize(self.bullets.len());
        hasher.finish() as u16
    }

    fn hash_round_state(&self, hasher: &mut impl Hasher) {
        let RoundState { scoreboard, since, random_draws, queued_projectiles, field_audiences, .. } =
            &self.round_state;
        let tables =
            scoreboard::digest(scoreboard) ^ self.round_state.clients.digest() ^ self.entities().digest();
        (tables, since, random_draws, queued_projectiles.len(), field_audiences).hash(hasher);
        if self.round_state.time_limit != TimeLimit::Configured {
            self.round_state.time_limit.hash(hasher);
        }
        self.round_state.map.hash(hasher);
    }
}

/// A hasher that costs one multiplication for each field. A player has about 70 small fields, and a streaming
/// hash would copy each of them into a buffer.
#[derive(Default)]
pub(crate) struct MultiplyHasher(u64);

impl Hasher for MultiplyHasher {
    fn write_u64(&mut self, word: u64) {
        // This step is a bijection, so two inputs that differ in one field keep different 64-bit states.
        self.0 = (self.0.rotate_left(29) ^ word ^ 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    }

    fn write_u8(&mut self, value: u8) {
        self.write_u64(value.into());
    }

    fn write_u16(&mut self, value: u16) {
        self.write_u64(value.into());
    }

    fn write_u32(&mut self, value: u32) {
        self.write_u64(value.into());
    }

    fn write_usize(&mut self, value: usize) {
        self.write_u64(value as u64);
    }

    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            self.write_u64(chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
        }
    }

    fn finish(&self) -> u64 {
        self.0 >> 32
    }
}
