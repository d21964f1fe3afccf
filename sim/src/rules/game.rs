//! [`Game`], through which the rules act on a match, and its methods that change the match. The methods that
//! only read it are in `queries.rs`, and `match_flow.rs` and `clients.rs` hold those for their own subjects.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::{Projectile, TimeLimit};
use crate::audience::{Audience, FieldAudience, FieldAudiences, VisibilityOverride};
use crate::client_tables::ClientTables;
use crate::entity::Entities;
use crate::event::Event;
use crate::grid::MAX_TARGETS;
use crate::input::{JoinId, PlayerId};
use crate::map::MapState;
use crate::match_assets::MatchAssets;
use crate::note::Note;
use crate::player::Player;
use crate::scoreboard::{self, MAX_TEAMS, PlayerCell, Scoreboard, Team, Winner};
use crate::seed::MatchSeed;
use crate::time::Tick;

/// The maximum number of projectiles that the rules can fire in one tick.
pub const MAX_PROJECTILES_PER_TICK: usize = 1_024;
/// The maximum number of notes that the rules can send in one tick. A broadcast counts as one.
pub const MAX_NOTES_PER_TICK: usize = 256;

/// A projectile that the rules have fired, and that waits for the next `fire` phase.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct QueuedProjectile {
    pub projectile: Projectile,
    /// The owner's join id at the time of firing.
    pub join_id: JoinId,
}

/// The state that the world keeps on behalf of the rules.
#[derive(Debug)]
pub(crate) struct RoundState {
    pub scoreboard: Scoreboard,
    pub field_audiences: FieldAudiences,
    /// The first tick of the round or, once the round is over, the tick in which it ended.
    pub since: Tick,
    pub time_limit: TimeLimit,
    pub clients: ClientTables,
    pub entities: Entities,
    pub queued_projectiles: Vec<QueuedProjectile>,
    /// How many random numbers the rules have drawn.
    pub random_draws: u64,
    /// How many projectiles were refused for lack of room.
    pub projectiles_refused: u64,
    pub map: MapState,
}

impl RoundState {
    pub fn new(tick: Tick, max_players: usize, wind_mps: Vec3, map: MapState) -> Self {
        let mut scoreboard = scoreboard::empty(max_players);
        scoreboard.set_wind(wind_mps);
        Self {
            scoreboard,
            field_audiences: FieldAudiences::default(),
            since: tick,
            time_limit: TimeLimit::Configured,
            clients: ClientTables::new(max_players),
            entities: Entities::new(0),
            queued_projectiles: Vec::with_capacity(MAX_PROJECTILES_PER_TICK),
            random_draws: 0,
            projectiles_refused: 0,
            map,
        }
    }

    /// Copies `other` into this state's existing allocations.
    pub fn copy_from(&mut self, other: &Self) {
        self.scoreboard.clone_from(&other.scoreboard);
        self.queued_projectiles.clone_from(&other.queued_projectiles);
        self.field_audiences = other.field_audiences;
        self.since = other.since;
        self.time_limit = other.time_limit;
        self.clients.copy_from(&other.clients);
        self.entities.copy_from(&other.entities);
        self.random_draws = other.random_draws;
        self.projectiles_refused = other.projectiles_refused;
        self.map.copy_from(&other.map);
    }
}

/// The interface through which [`Rules`](super::Rules) read and change a match during a tick.
///
/// A call that names a player, team or field that does not exist has no effect.
pub struct Game<'a> {
    pub(crate) tick: Tick,
    pub(crate) assets: &'a MatchAssets,
    pub(crate) map_name: &'a str,
    pub(crate) seed: MatchSeed,
    /// The configured health at the start of a life.
    pub(crate) spawn_health: u16,
    /// The configured delay between a death and the next life.
    pub(crate) respawn_subticks: i64,
    /// How many more bullets the pool can take. This does not change before the next `fire` phase.
    pub(crate) bullet_room: usize,
    pub(crate) players: &'a mut [Player],
    pub(crate) round_state: &'a mut RoundState,
    pub(crate) events: &'a mut Vec<Event>,
    /// How many more notes the rules may send in this tick.
    pub(crate) notes_left: &'a mut usize,
    /// The victim and killer of each death for which `Rules::died` has not been called yet. Nobody spawns while
    /// any are pending, so one entry for each player is enough.
    pub(crate) pending_deaths: ArrayVec<(PlayerId, Option<PlayerId>), MAX_TARGETS>,
}

impl Game<'_> {
    /// Puts a player on a team or, with `None`, takes them off their team.
    pub fn set_team(&mut self, player: PlayerId, team: Option<Team>) {
        if team.is_none_or(|team| usize::from(team.0) < MAX_TEAMS) {
            let value = team.map_or(0, |team| i32::from(team.0) + 1);
            self.round_state.scoreboard.set(player, PlayerCell::Team, value);
        }
    }

    /// Adds to a player's score. Kills and deaths are counted automatically.
    pub fn add_score(&mut self, player: PlayerId, points: i32) {
        self.round_state.scoreboard.add(player, PlayerCell::Score, points);
    }

    /// Adds to a team's score.
    pub fn add_team_score(&mut self, team: Team, points: i32) {
        self.round_state.scoreboard.add_team_score(team, points);
    }

    /// Sets all scores, kills and deaths to zero. Teams and fields are not changed.
    pub fn clear_scores(&mut self) {
        self.round_state.scoreboard.clear_scores();
    }

    /// Sets one of the match's [`MATCH_FIELDS`](super::MATCH_FIELDS), which are replicated to every client unless
    /// [`Self::set_match_field_audience`] says otherwise.
    pub fn set_match_field(&mut self, field: usize, value: i32) {
        self.round_state.scoreboard.set_match_field(field, value);
    }

    /// Sets one of a player's [`PLAYER_FIELDS`](super::PLAYER_FIELDS), which are replicated to every client unless
    /// [`Self::set_player_field_audience`] says otherwise.
    pub fn set_player_field(&mut self, player: PlayerId, field: usize, value: i32) {
        self.round_state.scoreboard.set_player_field(player, field, value);
    }

    /// Chooses who is sent a match field, for the rest of the match. It reads 0 on every other client. If
    /// `audience` names a player who is not in the match, or who later leaves, it becomes [`Audience::Nobody`].
    pub fn set_match_field_audience(&mut self, field: usize, audience: Audience) {
        let audience = if self.audience_exists(audience) { audience } else { Audience::Nobody };
        if let Some(stored) = self.round_state.field_audiences.match_fields.get_mut(field) {
            *stored = audience;
        }
    }

    /// Chooses who is sent this field of each player, for the rest of the match. It reads 0 on every other client.
    pub fn set_player_field_audience(&mut self, field: usize, audience: FieldAudience) {
        if let Some(stored) = self.round_state.field_audiences.player_fields.get_mut(field) {
            *stored = audience;
        }
    }

    /// Has the members of `team` sent `player`'s pose, even through walls. `None` stands for all the players who
    /// have no team. This lasts until it is changed or the player leaves.
    pub fn reveal(&mut self, player: PlayerId, team: Option<Team>) {
        self.override_visibility(player, team, Some(VisibilityOverride::Revealed));
    }

    /// Hides `player` from the members of `team`, even in plain view. They still hear the player, and can hit them.
    /// `None` stands for all the players who have no team. This lasts until it is changed or the player leaves.
    pub fn conceal(&mut self, player: PlayerId, team: Option<Team>) {
        self.override_visibility(player, team, Some(VisibilityOverride::Concealed));
    }

    /// Undoes [`Self::reveal`] and [`Self::conceal`], so that line of sight decides again.
    pub fn reset_visibility(&mut self, player: PlayerId, team: Option<Team>) {
        self.override_visibility(player, team, None);
    }

    /// Ends the round, unless it is already over. Nobody takes damage or spawns until the next round starts.
    pub fn end_round(&mut self, winner: Winner) {
        if !self.is_round_over() {
            self.round_state.scoreboard.set_winner(winner);
            self.round_state.since = self.tick;
            self.events.push(Event::RoundEnded { round: self.round_state.scoreboard.round(), winner });
        }
    }

    /// Damages a living player, and credits the damage to `attacker`. This does not call
    /// [`Rules::damage`](super::Rules::damage).
    ///
    /// Health is an integer, so damage below 0.5 has no effect. Deal damage over time a few times a second,
    /// instead of on every tick.
    pub fn hurt(&mut self, victim: PlayerId, damage: f32, attacker: Option<PlayerId>) {
        if damage >= 0.5 && self.living_player_mut(victim).is_some() && !self.is_round_over() {
            let attacker = attacker.filter(|&attacker| self.scoreboard().standing(attacker).is_some());
            self.apply_damage(victim, damage, attacker, |damage| Event::Hurt { attacker, victim, damage });
        }
    }

    /// Sets a living player's health. A value of 0 is treated as 1, so this never kills.
    pub fn set_health(&mut self, player: PlayerId, health: u16) {
        if let Some(player) = self.living_player_mut(player) {
            player.health = health.max(1);
        }
    }

    /// Scales a living player's speed for the rest of their life, by a factor from 0 to 2 in steps of 1/256.
    /// Their client receives the change with the next snapshot, reconciles once, and then predicts exactly.
    pub fn set_speed(&mut self, player: PlayerId, scale: f32) {
        if let Some(player) = self.living_player_mut(player) {
            player.interpolated_body.body.scale_speed(scale);
        }
    }

    /// Sets the wind from the next tick on, up to 100 m/s along each axis. The wind is replicated to clients.
    pub fn set_wind(&mut self, wind_mps: Vec3) {
        self.round_state.scoreboard.set_wind(wind_mps);
    }

    /// Fires `projectile`, which flies from the next tick on. Returns false if the rules have already fired
    /// [`MAX_PROJECTILES_PER_TICK`] in this tick, or if the bullet pool is full.
    ///
    /// Projectiles are not replicated. Use [`Self::broadcast`] to tell clients what to draw.
    pub fn fire(&mut self, mut projectile: Projectile) -> bool {
        if self.round_state.queued_projectiles.len() >= MAX_PROJECTILES_PER_TICK.min(self.bullet_room) {
            self.round_state.projectiles_refused += 1;
            return false;
        }
        let join_id = projectile.owner.and_then(|owner| self.players.get(owner.index())?.join_id);
        if join_id.is_none() {
            projectile.owner = None;
        }
        let queued = QueuedProjectile { projectile, join_id: join_id.unwrap_or_default() };
        self.round_state.queued_projectiles.push(queued);
        true
    }

    /// Sends a note to one player's client, reliably and in order. Returns false if the player is not connected,
    /// if the note is longer than [`MAX_NOTE_BYTES`](super::MAX_NOTE_BYTES), or if the rules have already sent
    /// [`MAX_NOTES_PER_TICK`] in this tick.
    pub fn send(&mut self, player: PlayerId, note: &[u8]) -> bool {
        self.send_to(Audience::Player(player), note)
    }

    /// Sends a note to every connected client, with the same guarantees and limits as [`Self::send`].
    pub fn broadcast(&mut self, note: &[u8]) -> bool {
        self.send_to(Audience::Everyone, note)
    }

    /// Sends a note to the clients that are in `audience` at the end of this tick, with the same guarantees and
    /// limits as [`Self::send`]. It counts as one note. Returns false for [`Audience::Nobody`], and for a player or
    /// team that does not exist.
    pub fn send_to(&mut self, audience: Audience, note: &[u8]) -> bool {
        let is_away = |player| self.scoreboard().standing(player).is_some_and(|standing| standing.away);
        let is_disconnected = matches!(audience, Audience::Player(player) if is_away(player));
        self.audience_exists(audience) && !is_disconnected && self.queue_note(audience, note)
    }

    /// Returns a random number from 0 up to but not including 1, derived from the match's seed. A client cannot
    /// predict it, even after seeing earlier ones.
    pub fn random(&mut self) -> f32 {
        let mut random = self.seed.for_rules(self.round_state.random_draws);
        self.round_state.random_draws = self.round_state.random_draws.wrapping_add(1);
        random.unit()
    }

    pub(crate) fn audience_exists(&self, audience: Audience) -> bool {
        match audience {
            Audience::Everyone => true,
            Audience::Player(player) | Audience::ViewersOf(player) => {
                self.scoreboard().standing(player).is_some()
            }
            Audience::Team(team) => usize::from(team.0) < MAX_TEAMS,
            Audience::Nobody => false,
        }
    }

    fn override_visibility(
        &mut self,
        player: PlayerId,
        team: Option<Team>,
        value: Option<VisibilityOverride>,
    ) {
        if let Some(player) = self.players.get_mut(player.index())
            && player.join_id.is_some()
        {
            player.visibility_overrides.set(team, value);
        }
    }

    fn queue_note(&mut self, to: Audience, note: &[u8]) -> bool {
        if *self.notes_left == 0 {
            return false;
        }
        let Some(note) = Note::new(note) else { return false };
        *self.notes_left -= 1;
        self.events.push(Event::Note { to, note });
        true
    }

    pub(super) fn living_player_mut(&mut self, player: PlayerId) -> Option<&mut Player> {
        self.players.get_mut(player.index()).filter(|player| player.is_alive())
    }

    /// Damages a living player, and kills them if no health is left. `make_event` receives the health taken.
    pub(crate) fn apply_damage(
        &mut self,
        victim: PlayerId,
        damage: f32,
        attacker: Option<PlayerId>,
        make_event: impl FnOnce(u16) -> Event,
    ) {
        let health = &mut self.players[victim.index()].health;
        // The cast turns NaN and negative damage into 0.
        let damage = (damage.round() as u16).min(*health);
        *health -= damage;
        let is_dead = *health == 0;
        self.events.push(make_event(damage));
        if is_dead {
            self.kill(victim, attacker);
        }
    }

    /// Ends a player's life, counts the death and the kill, and queues the call to `Rules::died`.
    pub(crate) fn kill(&mut self, victim: PlayerId, killer: Option<PlayerId>) {
        self.players[victim.index()].end_life(self.tick);
        self.round_state.scoreboard.add(victim, PlayerCell::Deaths, 1);
        if let Some(killer) = killer
            && killer != victim
        {
            self.round_state.scoreboard.add(killer, PlayerCell::Kills, 1);
        }
        self.events.push(Event::Died { victim, killer });
        self.pending_deaths.push((victim, killer));
    }
}
