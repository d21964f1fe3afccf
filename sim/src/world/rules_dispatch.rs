//! The two `rules` phases of a tick, which decide when each method of a game's [`Rules`] is called.
//!
//! The second phase holds the tick's only serial pass over hits, in which they are validated and become damage.
//!
//! [`Rules`]: crate::rules::Rules

use arrayvec::ArrayVec;
use glam::Vec3;

use super::{BulletSource, StepContext, WorldSettings};
use crate::bullets::{Hit, Impact, Outcome, ShotId};
use crate::chat::{ChatInput, ChatScope};
use crate::event::{Event, Void};
use crate::history::Rewind;
use crate::hud::MenuChoice;
use crate::input::{PlayerId, TickInput};
use crate::player::Player;
use crate::rules::{Audience, Chat, DynRules, Game, RoundState, Rulebook, Strike, TimeLimit, Wound};
use crate::seed::MatchSeed;
use crate::time::TICK_HZ;
use crate::weapon::MAX_LOADOUT;

/// A game's rules, together with the [`Game`] that they act on during one phase.
pub(super) struct RulesDispatch<'a> {
    pub rules: &'a mut dyn DynRules,
    pub game: Game<'a>,
    pub settings: &'a WorldSettings,
}

impl<'a> RulesDispatch<'a> {
    /// Borrows all that a `rules` phase may change. `bullet_room` is the free space in the bullet pool, and
    /// `notes_left` is the note budget that both phases of a tick share.
    pub fn new(
        StepContext { tick, assets, settings, .. }: StepContext<'a>,
        bullet_room: usize,
        rules: &'a mut Rulebook,
        players: &'a mut [Player],
        round_state: &'a mut RoundState,
        events: &'a mut Vec<Event>,
        notes_left: &'a mut usize,
    ) -> Self {
        let game = Game {
            tick,
            assets,
            map_name: &settings.map_name,
            seed: MatchSeed(settings.seed),
            spawn_health: settings.health,
            respawn_subticks: settings.respawn_subticks,
            bullet_room,
            players,
            round_state,
            events,
            notes_left,
            pending_deaths: ArrayVec::new(),
        };
        Self { rules: &mut *rules.0, game, settings }
    }

    /// Runs the calls that come before players move.
    pub fn begin_tick(&mut self, inputs: &[TickInput]) {
        self.start_round_if_due();
        for (input, id) in inputs.iter().zip(0..) {
            self.update_presence(PlayerId(id), input);
        }
        for id in 0..inputs.len() as u8 {
            self.try_spawn(PlayerId(id));
        }
    }

    /// Runs the calls that come after bullets have flown.
    pub fn end_tick(
        &mut self,
        inputs: &[TickInput],
        hits: &[Hit],
        entity_hits: &[Hit],
        impacts: &[Impact],
        in_kill_volumes: &[PlayerId],
        rewind: &Rewind<'_>,
    ) {
        for hit in hits {
            self.apply_hit(hit, rewind);
        }
        for impact in impacts {
            self.report_impact(impact);
        }
        self.update_entities(entity_hits);
        self.kill_players_out_of_bounds(in_kill_volumes);
        self.deliver_drop_requests();
        self.deliver_notes(inputs);
        self.deliver_choices(inputs);
        self.deliver_chat(inputs);
        self.call(|rules, game| rules.tick(game));
        self.update_round_clock();
    }

    /// Runs `action`, and then calls `died` and `entity_destroyed` for whatever it killed, directly or through those.
    pub fn call<T>(&mut self, action: impl FnOnce(&mut dyn DynRules, &mut Game<'a>) -> T) -> T {
        let result = action(self.rules, &mut self.game);
        loop {
            if let Some((victim, killer)) = self.game.pending_deaths.pop_at(0) {
                self.rules.died(&mut self.game, victim, killer);
            } else if !self.destroy_next_entity() {
                return result;
            }
        }
    }

    /// Starts the first round, or the next one once the intermission is over. After the end of a match, that is the
    /// first round of a new one.
    fn start_round_if_due(&mut self) {
        let game = &mut self.game;
        let is_intermission_over =
            game.is_round_over() && game.tick - game.round_state.since > self.settings.intermission_ticks;
        if is_intermission_over && game.scoreboard().match_winner().is_some() {
            self.rules.copy_from(&*self.settings.rules.0);
            game.restart_match();
        }
        if is_intermission_over || game.scoreboard().round() == 0 {
            game.round_state.scoreboard.next_round();
            game.round_state.time_limit = TimeLimit::Configured;
            game.round_state.since = game.tick;
            game.round_state.entities.clear();
            for player in game.players.iter_mut() {
                player.reset_for_round();
            }
            for (id, _) in game.movers() {
                game.round_state.map.reset(id, game.tick);
            }
            game.events.push(Event::RoundStarted { round: game.round_state.scoreboard.round() });
            self.call(|rules, game| rules.round_started(game));
        }
    }

    /// Compares a player slot with its input, and handles a leave, a join, a lost connection or a reconnection.
    fn update_presence(&mut self, id: PlayerId, input: &TickInput) {
        let Player { join_id: old_join_id, away: was_away, .. } = self.game.players[id.index()];
        let owner_changed = old_join_id != input.join_id;
        if owner_changed {
            if old_join_id.is_some() {
                self.call(|rules, game| rules.left(game, id));
                self.game.round_state.clients.remove_player(id);
            }
            self.game.round_state.scoreboard.remove_player(id);
            self.game.round_state.field_audiences.remove_player(id);
            self.game.round_state.entities.remove_player(id);
            self.game.players[id.index()].reassign(input.join_id);
        }
        match (input.join_id, &input.identity) {
            (Some(_), Some(identity)) => self.game.round_state.clients.identities.set(id, identity),
            (Some(_), None) => {}
            // This covers a player who leaves in the tick in which the match restarts.
            (None, _) => self.game.round_state.clients.identities.remove(id),
        }
        if input.join_id.is_some() && (owner_changed || was_away != input.away) {
            self.game.players[id.index()].set_session(input.session);
            self.game.round_state.scoreboard.set_presence(id, input.away);
            if owner_changed {
                self.call(|rules, game| rules.joined(game, id));
            } else if was_away {
                self.call(|rules, game| rules.came_back(game, id));
            }
            if input.away {
                self.call(|rules, game| rules.went_away(game, id));
            }
            self.game.players[id.index()].set_away(input.away, self.game.tick);
        }
    }

    /// Asks the rules whether a connected player who is not alive may spawn, and spawns them if so.
    fn try_spawn(&mut self, id: PlayerId) {
        let Game { tick, assets, seed, .. } = self.game;
        let player = &self.game.players[id.index()];
        let is_waiting = player.join_id.is_some() && !player.away && !player.is_alive();
        // A player does not respawn while rollback could still undo their death, because clients can only
        // distinguish two lives at a time.
        let is_death_final = !player.has_lived || tick - player.died_at > self.settings.rollback_ticks;
        if !is_waiting || !is_death_final || self.game.is_round_over() {
            return;
        }
        let Some(life) = self.call(|rules, game| rules.spawn(game, id)) else { return };
        // The rules may have ended the round during that call.
        if !self.game.is_round_over() {
            self.game.players[id.index()].spawn(&life, tick, &assets.content, seed);
        }
    }

    /// Returns what fired a bullet, and its owner if they are still in the match.
    pub fn source_and_owner(&self, id: ShotId) -> (BulletSource, Option<PlayerId>) {
        let (source, owner) = BulletSource::of(id);
        let Some((owner, join_id)) = owner else { return (source, None) };
        let slot = self.game.players.get(owner.index());
        let is_present = slot.is_some_and(|player| player.join_id == Some(join_id));
        (source, is_present.then_some(owner))
    }

    /// Deals a hit's damage, or else reports why a weapon's hit does not count.
    fn apply_hit(&mut self, hit: &Hit, rewind: &Rewind<'_>) {
        let (source, shooter) = self.source_and_owner(hit.shot);
        let wound = Wound {
            shooter,
            tag: source.tag(),
            ammo: hit.ammo,
            victim: PlayerId(hit.target.0),
            limb: hit.hitbox,
            point: hit.point,
            energy_j: hit.energy_j,
            damage: hit.damage * self.settings.damage_scale,
        };
        let Wound { victim, limb, point, .. } = wound;
        match (self.decide_damage(hit, &wound, rewind), source) {
            (Ok(damage), _) => {
                let event = |damage| match source {
                    BulletSource::Weapon(shot) => {
                        Event::Hit { shooter, shot, victim, limb, damage, point, at: hit.at.tick() }
                    }
                    BulletSource::Rules(_) => Event::Hurt { attacker: shooter, victim, damage },
                };
                self.call(|_, game| game.apply_damage(victim, damage, shooter, event));
            }
            (Err(reason), BulletSource::Weapon(shot)) => {
                self.game.events.push(Event::Voided { shooter, shot, victim, reason });
            }
            (Err(_), BulletSource::Rules(_)) => {}
        }
    }

    /// Checks that a hit still counts, and then asks the rules how much damage it does.
    fn decide_damage(&mut self, hit: &Hit, wound: &Wound, rewind: &Rewind<'_>) -> Result<f32, Void> {
        let victim = &self.game.players[wound.victim.index()];
        if !victim.is_alive() || victim.life != hit.life {
            return Err(Void::Dead);
        }
        if self.game.is_round_over() {
            return Err(Void::RoundOver);
        }
        // Only a weapon's bullet is rewound, so only its victim can have reached cover since.
        if wound.tag.is_none()
            && let Some(shooter) = wound.shooter
            && self.is_voided_by_cover(&self.game.players[shooter.index()], victim, hit, rewind)
        {
            return Err(Void::Cover);
        }
        let damage = self.call(|rules, game| rules.damage(game, wound)).ok_or(Void::Rules)?;
        // The rules may have killed the victim during that call.
        if self.game.players[wound.victim.index()].is_alive() { Ok(damage) } else { Err(Void::Dead) }
    }

    /// Whether hits behind cover are turned off, and the victim has since moved the point that was hit out of
    /// the shooter's line of sight.
    fn is_voided_by_cover(&self, shooter: &Player, victim: &Player, hit: &Hit, rewind: &Rewind<'_>) -> bool {
        let Game { tick, assets, .. } = self.game;
        if self.settings.hits_behind_cover || hit.at.next_tick() >= tick {
            return false;
        }
        let map = self.game.map();
        let Some(feet_then) = rewind.with_map(map).feet(hit.target, hit.at.tick(), tick.moment()) else {
            return false;
        };
        let eye = shooter.interpolated_body.eye(shooter.interpolated_body.end_time(), &assets.content, map);
        let is_hidden = |point: Vec3| map.blocks(eye, point, tick.moment());
        is_hidden(hit.point + (self.game.feet(victim) - feet_then)) && !is_hidden(hit.point)
    }

    /// Tells the rules of an impact, and counts it toward breaking the part that it hit.
    fn report_impact(&mut self, impact: &Impact) {
        let (source, shooter) = self.source_and_owner(impact.shot);
        let strike = Strike {
            shooter,
            tag: source.tag(),
            point: impact.point,
            normal: impact.normal,
            material: impact.material,
            energy_j: impact.energy_before_j,
            stopped: impact.outcome == Outcome::Stopped,
            mover: impact.mover,
        };
        self.call(|rules, game| rules.struck(game, &strike));
        let game = &mut self.game;
        if let Some(part) = impact.mover
            && impact.outcome != Outcome::Glanced
            && game.round_state.map.take_hit(&game.assets.map, part, game.tick)
        {
            self.call(|rules, game| rules.part_broken(game, part, shooter));
        }
    }

    /// Kills the players who have fallen out of the map or touched a kill volume.
    fn kill_players_out_of_bounds(&mut self, in_kill_volumes: &[PlayerId]) {
        for id in self.game.living_players() {
            let player = &self.game.players[id.index()];
            // The rules may have killed this player in response to an earlier death in this loop.
            if player.is_alive()
                && (player.body().fell_out(&self.game.assets.map) || in_kill_volumes.contains(&id))
            {
                self.call(|_, game| game.kill(id, None));
            }
        }
    }

    /// Passes on each request of a living player to drop a weapon that they still carry.
    fn deliver_drop_requests(&mut self) {
        for index in 0..self.game.players.len() {
            let requests = self.game.players[index].drop_requests;
            for slot in (0..MAX_LOADOUT as u8).filter(|slot| requests >> slot & 1 != 0) {
                let player = &self.game.players[index];
                if player.is_alive() && player.weapon_state().weapon_in(slot).is_some() {
                    let id = player.id;
                    self.call(|rules, game| rules.asked_to_drop(game, id, slot));
                }
            }
        }
    }

    fn deliver_notes(&mut self, inputs: &[TickInput]) {
        for (input, id) in inputs.iter().zip(0..) {
            if input.join_id.is_some()
                && let Some(note) = &input.note
            {
                self.call(|rules, game| rules.heard(game, PlayerId(id), note));
            }
        }
    }

    /// Passes on each choice that the player's current menu offers. Any other is out of date or forged.
    fn deliver_choices(&mut self, inputs: &[TickInput]) {
        for (input, id) in inputs.iter().zip(0..) {
            let player = PlayerId(id);
            if let Some(MenuChoice { menu, item }) = input.choice
                && self.game.menu(player).is_some_and(|shown| shown.offers(menu, item.into()))
            {
                self.call(|rules, game| rules.chose(game, player, menu, item.into()));
            }
        }
    }

    /// Asks the rules who receives each chat message.
    fn deliver_chat(&mut self, inputs: &[TickInput]) {
        for (input, id) in inputs.iter().zip(0..) {
            let player = PlayerId(id);
            let (Some(_), Some(ChatInput { scope, text })) = (input.join_id, &input.chat) else { continue };
            let audience = match scope {
                ChatScope::All => Audience::Everyone,
                ChatScope::Team => {
                    self.game.scoreboard().team(player).map_or(Audience::Nobody, Audience::Team)
                }
            };
            let to = self.call(|rules, game| rules.chat(game, &Chat { player, audience, text }));
            if self.game.audience_exists(to) {
                self.game.events.push(Event::Chat { player, to });
            }
        }
    }

    /// The time limit of this round, as the rules or else the settings give it.
    fn round_ticks(&self) -> Option<i64> {
        self.game.round_state.time_limit.ticks(self.settings.round_ticks)
    }

    fn is_time_up(&self) -> bool {
        self.round_ticks().is_some_and(|limit| self.game.tick - self.game.round_state.since >= limit)
    }

    /// Ends the round if its time has run out, and updates the countdown on the scoreboard.
    fn update_round_clock(&mut self) {
        let tick = self.game.tick;
        if !self.game.is_round_over() {
            // The round's clock stays at zero while the match has no players.
            if self.game.players.iter().all(|player| player.join_id.is_none()) {
                self.game.round_state.since = tick;
            }
            if self.is_time_up() {
                let winner = self.call(|rules, game| rules.time_up(game));
                // The rules may have put more time on the clock during that call.
                if self.is_time_up() {
                    self.game.end_round(winner);
                }
            }
        }
        let duration_ticks = if self.game.is_round_over() {
            Some(self.settings.intermission_ticks)
        } else {
            self.round_ticks()
        };
        let seconds_left = duration_ticks.map(|duration_ticks| {
            let ticks_left = (self.game.round_state.since + duration_ticks - tick).max(0);
            (ticks_left as u64).div_ceil(TICK_HZ as u64) as u32
        });
        self.game.round_state.scoreboard.set_seconds_left(seconds_left);
    }
}
