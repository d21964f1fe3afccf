//! The bomb: carrying, dropping, planting, defusing and its explosion.

use arrayvec::ArrayVec;
use glam::{Vec3, vec3};
use serde::{Deserialize, Serialize};

use super::{
    ATTACKERS, Belongings, DEFENDERS, DEFUSE_REACH_M, DefuseSettings, Phase, button, dropped_weapons, kind,
    seconds_since, site_at,
};
use crate::rules::{EntityAudience, EntitySpec, Game, PlayerState, Transform};
use crate::settings::MAX_PLAYERS;
use crate::{Blocks, Entity, EntityId, EntityShape, PlayerId};

/// The size of the explosion's flash.
pub(super) const BLAST_RADIUS_M: f32 = 5.0;
/// The explosion's damage falls from this to nothing at `DAMAGE_RADIUS_M`. Walls give no cover from it.
const DAMAGE: f32 = 400.0;
const DAMAGE_RADIUS_M: f32 = 20.0;
const HALF_SIZE_M: Vec3 = vec3(0.16, 0.08, 0.11);
/// The bomb is worn on the back of the belt, which is within the body's height in a crouch too.
const CARRY_OFFSET: Transform = Transform::at(vec3(0.0, 0.85, 0.26));
const COLOR: [u8; 3] = [235, 170, 30];
const PLANTED_COLOR: [u8; 3] = [240, 40, 30];

/// What a player has just finished doing.
pub(super) enum BombEvent {
    Planted(PlayerId),
    Defused(PlayerId),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Bomb {
    entity: Option<EntityId>,
    /// An entity has only one audience, so a second one tells the attackers where the dropped bomb is.
    locator: Option<EntityId>,
    /// The player who is planting or defusing, and the tick in which they began.
    work: Option<(PlayerId, i64)>,
}

impl Bomb {
    pub fn entity(&self, game: &Game<'_>) -> Option<Entity> {
        game.entity(self.entity?)
    }

    /// The player who is planting or defusing.
    pub fn worker(&self) -> Option<PlayerId> {
        self.work.map(|(player, _)| player)
    }

    /// The time that the worker still needs.
    pub fn work_left_s(&self, game: &Game<'_>, settings: &DefuseSettings) -> Option<f32> {
        let (player, since) = self.work?;
        let needed_s = match Phase::of(game.scoreboard()) {
            Phase::Planted if Belongings::of(game.scoreboard(), player).has_kit => settings.defuse_s / 2.0,
            Phase::Planted => settings.defuse_s,
            _ => settings.plant_s,
        };
        Some(needed_s - seconds_since(game, since))
    }

    /// Hands out, drops and picks up a bomb that has not been planted.
    pub fn pass_around(&mut self, game: &mut Game<'_>) {
        let is_attacker = |&player: &PlayerId| game.scoreboard().team(player) == Some(ATTACKERS);
        let mut attackers = game.living_players().filter(is_attacker);
        match self.entity(game) {
            // The round has just started, or the bomb has fallen out of the map.
            None => {
                let attackers: ArrayVec<PlayerId, MAX_PLAYERS> = attackers.collect();
                if !attackers.is_empty() {
                    let index = (game.random() * attackers.len() as f32) as usize;
                    self.give(game, attackers[index.min(attackers.len() - 1)]);
                }
            }
            Some(Entity { carrier: Some(carrier), .. }) => {
                if game.player(carrier).is_some_and(|state| state.pressed & button::DROP_BOMB != 0) {
                    self.release(game, carrier);
                }
            }
            Some(bomb) => {
                let reaches = |state: PlayerState| dropped_weapons::is_in_reach(game, &state, &bomb);
                if let Some(finder) = attackers.find(|&player| game.player(player).is_some_and(reaches)) {
                    self.give(game, finder);
                } else if let Some(locator) = self.locator {
                    _ = game.move_entity(locator, bomb.position);
                }
            }
        }
    }

    /// Makes a player stop planting or defusing, and drop the bomb if they carry it.
    pub fn release(&mut self, game: &mut Game<'_>, player: PlayerId) {
        self.work.take_if(|(worker, _)| *worker == player);
        let is_carrier = self.entity(game).is_some_and(|bomb| bomb.carrier == Some(player));
        let Some(state) = game.player(player).filter(|_| is_carrier) else { return };
        // The carried bomb may be poking through a wall, so a new one is thrown from inside the body.
        self.replace(game, bomb_spec(&state));
        let mut locator = EntitySpec::new(kind::BOMB_LOCATOR, EntityShape::Point, state.eye);
        locator.audience = EntityAudience::Team(ATTACKERS);
        self.locator = game.spawn_entity(&locator).ok();
        Belongings::update(game, player, |own| own.has_bomb = false);
    }

    /// Whether holding the use key would make this player plant or defuse.
    pub fn can_work(&self, game: &Game<'_>, player: PlayerId) -> bool {
        let Some(bomb) = self.entity(game) else { return false };
        let Some(state) = game.player(player).filter(|state| state.alive && state.grounded) else {
            return false;
        };
        match Phase::of(game.scoreboard()) {
            Phase::Live => bomb.carrier == Some(player) && site_at(game.markers(), state.feet).is_some(),
            Phase::Planted => {
                game.scoreboard().team(player) == Some(DEFENDERS)
                    && bomb.position.distance(state.feet) <= DEFUSE_REACH_M
                    && game.trace_map_of(state.eye, bomb.position, Blocks::PLAYERS).is_none()
            }
            Phase::Waiting | Phase::Freeze => false,
        }
    }

    /// Runs one tick of planting or defusing. One player works at a time, and an interruption loses all progress.
    pub fn work(&mut self, game: &mut Game<'_>, settings: &DefuseSettings) -> Option<BombEvent> {
        let is_working =
            |player| game.player(player).is_some_and(|state| state.use_held) && self.can_work(game, player);
        self.work = match self.work {
            Some((player, _)) if is_working(player) => self.work,
            _ => game.living_players().find(|&player| is_working(player)).map(|player| (player, game.tick())),
        };
        if self.work_left_s(game, settings)? > 0.0 {
            return None;
        }
        let (player, _) = self.work.take()?;
        if Phase::of(game.scoreboard()) == Phase::Planted {
            _ = game.set_entity_color(self.entity?, COLOR);
            return Some(BombEvent::Defused(player));
        }
        let state = game.player(player)?;
        let mut spec = bomb_spec(&state);
        spec.transform.position = state.feet + Vec3::Y * 2.0 * HALF_SIZE_M.y;
        spec.velocity_mps = Vec3::ZERO;
        spec.color = PLANTED_COLOR;
        spec.audience = EntityAudience::Everyone;
        self.replace(game, spec);
        Belongings::update(game, player, |own| own.has_bomb = false);
        Some(BombEvent::Planted(player))
    }

    /// Removes the bomb, damages everyone near it, and returns where it was.
    pub fn explode(&mut self, game: &mut Game<'_>, settings: &DefuseSettings) -> Option<Vec3> {
        let center = self.entity(game)?.position;
        self.remove(game);
        for player in game.living_players() {
            let strength = 1.0 - game.player(player)?.feet.distance(center) / DAMAGE_RADIUS_M;
            game.hurt(player, DAMAGE * strength.max(0.0) * settings.explosion_damage_scale, None);
        }
        Some(center)
    }

    fn give(&mut self, game: &mut Game<'_>, player: PlayerId) {
        let Some(state) = game.player(player) else { return };
        self.replace(game, bomb_spec(&state));
        if self.entity.is_some_and(|bomb| game.carry_entity(bomb, player, CARRY_OFFSET).is_ok()) {
            Belongings::update(game, player, |own| own.has_bomb = true);
        }
    }

    fn replace(&mut self, game: &mut Game<'_>, spec: EntitySpec) {
        self.remove(game);
        self.entity = game.spawn_entity(&spec).ok();
    }

    /// Takes the bomb out of the world.
    pub fn remove(&mut self, game: &mut Game<'_>) {
        for id in [self.entity.take(), self.locator.take()].into_iter().flatten() {
            _ = game.remove_entity(id);
        }
    }
}

/// The bomb as it leaves a player's hands.
fn bomb_spec(holder: &PlayerState) -> EntitySpec {
    let mut spec = dropped_weapons::tossed(kind::BOMB, HALF_SIZE_M, holder);
    spec.color = COLOR;
    spec
}
