//! Thrown grenades, and the explosions and smoke that they become.

use arrayvec::ArrayVec;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{Belongings, DefuseSettings, button, kind, seconds_since};
use crate::rules::{EntityPhysics, EntitySpec, Game, Victim};
use crate::{EntityId, EntityShape, PlayerId};

/// The speed at which a grenade leaves a player's eye, in the direction of their aim.
pub const THROW_MPS: f32 = 16.0;
/// While there are this many grenades, clouds and flashes, a player who tries to throw keeps their grenade.
pub(super) const MAX_ACTIVE: usize = 64;

const GRENADE_RADIUS_M: f32 = 0.06;
const FRAG_FUSE_S: f32 = 1.8;
/// A frag's damage falls from this to nothing at `FRAG_RADIUS_M`.
const FRAG_DAMAGE: f32 = 110.0;
const FRAG_RADIUS_M: f32 = 8.0;
/// The share of that damage which gets through a vest.
const VEST_DAMAGE_SCALE: f32 = 0.6;
/// A frag breaks the windows within this distance.
const SHATTER_M: f32 = 4.0;
const FRAG_BLAST_RADIUS_M: f32 = 1.2;
const BLAST_S: f32 = 0.2;
const SMOKE_FUSE_S: f32 = 2.2;
const SMOKE_RADIUS_M: f32 = 3.5;
/// A cloud's centre is this far above its grenade, so that it is widest at about eye level.
const SMOKE_RISE_M: f32 = 1.0;
const SMOKE_S: f32 = 16.0;
/// A cloud takes this long to spread, and again to clear.
const SPREAD_S: f32 = 1.0;
/// The interval between changes to the size of a cloud.
const SPREAD_STEP_TICKS: i64 = 8;

const FRAG_COLOR: [u8; 3] = [70, 100, 50];
const SMOKE_COLOR: [u8; 3] = [170, 174, 178];
const BLAST_COLOR: [u8; 3] = [255, 190, 70];

/// A grenade, a cloud or a flash. The thrower is kept here, because clients are sent an entity's fields.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Active {
    entity: EntityId,
    since: i64,
    thrower: Option<PlayerId>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Grenades(ArrayVec<Active, MAX_ACTIVE>);

impl Grenades {
    /// Throws a grenade for each player who has one and has just pressed its button.
    pub fn throw(&mut self, game: &mut Game<'_>) {
        for player in game.living_players() {
            let Some(state) = game.player(player).filter(|state| state.pressed != 0) else { continue };
            let mut own = Belongings::of(game.scoreboard(), player);
            for (is_carried, button, kind, color) in [
                (&mut own.has_frag, button::FRAG, kind::FRAG_GRENADE, FRAG_COLOR),
                (&mut own.has_smoke, button::SMOKE, kind::SMOKE_GRENADE, SMOKE_COLOR),
            ] {
                if *is_carried && state.pressed & button != 0 {
                    let mut spec = sphere(kind, state.eye, GRENADE_RADIUS_M, color);
                    spec.physics = Some(EntityPhysics::new(GRENADE_RADIUS_M));
                    spec.velocity_mps = state.aim.direction() * THROW_MPS;
                    *is_carried = !self.spawn(game, &spec, Some(player));
                }
            }
            own.store(game, player);
        }
    }

    /// Sets off the grenades whose fuses have run out, and spreads and clears the smoke.
    pub fn tick(&mut self, game: &mut Game<'_>, settings: &DefuseSettings) {
        for active in std::mem::take(&mut self.0) {
            // A grenade that has fallen out of the map no longer exists.
            let Some(entity) = game.entity(active.entity) else { continue };
            let age_s = seconds_since(game, active.since);
            let lifetime_s = match entity.kind {
                kind::FRAG_GRENADE => FRAG_FUSE_S,
                kind::SMOKE_GRENADE => SMOKE_FUSE_S,
                kind::SMOKE => SMOKE_S,
                _ => BLAST_S,
            };
            if age_s < lifetime_s {
                if entity.kind == kind::SMOKE && game.tick() % SPREAD_STEP_TICKS == 0 {
                    _ = game
                        .set_entity_shape(entity.id, EntityShape::Sphere { radius_m: smoke_radius_m(age_s) });
                }
                self.0.push(active);
                continue;
            }
            _ = game.remove_entity(entity.id);
            if entity.kind == kind::FRAG_GRENADE {
                explode(game, entity.position, active.thrower, settings);
                self.show_blast(game, entity.position, FRAG_BLAST_RADIUS_M);
            } else if entity.kind == kind::SMOKE_GRENADE {
                let center = entity.position + Vec3::Y * SMOKE_RISE_M;
                let mut cloud = sphere(kind::SMOKE, center, smoke_radius_m(0.0), SMOKE_COLOR);
                cloud.blocks_sight = true;
                self.spawn(game, &cloud, None);
            }
        }
    }

    /// Shows the flash of an explosion to those who can see it.
    pub fn show_blast(&mut self, game: &mut Game<'_>, center: Vec3, radius_m: f32) {
        self.spawn(game, &sphere(kind::BLAST, center, radius_m, BLAST_COLOR), None);
    }

    /// Stops crediting a player who has left, since another may get their id.
    pub fn forget_thrower(&mut self, player: PlayerId) {
        for active in &mut self.0 {
            active.thrower.take_if(|thrower| *thrower == player);
        }
    }

    /// Returns whether there was room.
    fn spawn(&mut self, game: &mut Game<'_>, spec: &EntitySpec, thrower: Option<PlayerId>) -> bool {
        if self.0.is_full() {
            return false;
        }
        let Ok(entity) = game.spawn_entity(spec) else { return false };
        self.0.push(Active { entity, since: game.tick(), thrower });
        true
    }
}

fn sphere(kind: u16, center: Vec3, radius_m: f32, color: [u8; 3]) -> EntitySpec {
    let mut spec = EntitySpec::new(kind, EntityShape::Sphere { radius_m }, center);
    spec.color = color;
    spec
}

fn smoke_radius_m(age_s: f32) -> f32 {
    SMOKE_RADIUS_M * (age_s.min(SMOKE_S - age_s) / SPREAD_S).clamp(0.1, 1.0)
}

fn explode(game: &mut Game<'_>, center: Vec3, thrower: Option<PlayerId>, settings: &DefuseSettings) {
    // Windows break first, so that they give no cover.
    for (id, part) in game.movers() {
        let bounds = part.reach();
        let is_near = center.clamp(bounds.min, bounds.max).distance(center) < SHATTER_M;
        if is_near && part.break_hits.is_some_and(|hits| hits > 0) {
            _ = game.break_part(id);
        }
    }
    let vest = game.content().find_armour("vest");
    for hit in game.explosion(center, FRAG_RADIUS_M) {
        if let Victim::Player(victim) = hit.victim
            && let Some(state) = game.player(victim)
            && settings.allows_damage(game, thrower, victim)
        {
            let scale =
                if vest.is_some_and(|vest| state.armour.contains(vest)) { VEST_DAMAGE_SCALE } else { 1.0 };
            game.hurt(victim, FRAG_DAMAGE * hit.strength * scale * settings.explosion_damage_scale, thrower);
        }
    }
}
