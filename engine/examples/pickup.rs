//! Deathmatch with health packs. A player who dies drops one, which falls to the ground and heals the first injured
//! player to touch it.
//!
//! Serve it with `cargo run --release -p tickshot --example pickup`. `tickshot-play` draws the packs by their shape.

use std::error::Error;
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};
use tickshot::PlayerId;
use tickshot::assets::Config;
use tickshot::glam::Vec3;
use tickshot::rules::{Deathmatch, EntityPhysics, EntityShape, EntitySpec, Game, Rulebook, Rules};
use tickshot::udp::{DEVELOPMENT_KEY, UdpServer};

/// The kind of entity that a health pack is.
pub const HEALTH_PACK: u16 = 1;
/// The entity field that holds the seconds until a pack disappears.
const SECONDS_LEFT_FIELD: usize = 0;

const FULL_HEALTH: u16 = 100;
const REACH_M: f32 = 0.6;

/// The mode. The packs are entities, so the world keeps them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct HealthPacks(Deathmatch);

impl Rules for HealthPacks {
    const NAME: &'static str = "health-packs";
    const MAX_ENTITIES: usize = 64;

    fn died(&mut self, game: &mut Game<'_>, victim: PlayerId, killer: Option<PlayerId>) {
        self.0.died(game, victim, killer);
        let Some(body) = game.player(victim) else { return };
        let mut pack = EntitySpec::new(HEALTH_PACK, EntityShape::Box { half_m: Vec3::splat(0.15) }, body.eye);
        pack.color = [60, 200, 90];
        pack.physics = Some(EntityPhysics::new(0.15));
        pack.fields[SECONDS_LEFT_FIELD] = 30;
        // If 64 packs are already lying about, this player drops none.
        let _ = game.spawn_entity(&pack);
    }

    fn tick(&mut self, game: &mut Game<'_>) {
        for id in game.entities_of_kind(HEALTH_PACK) {
            let Some(pack) = game.entity(id) else { continue };
            let is_injured =
                |&player: &PlayerId| game.player(player).is_some_and(|state| state.health < FULL_HEALTH);
            let taker = game.players_within(pack.position, REACH_M).find(is_injured);
            if let Some(player) = taker {
                game.set_health(player, FULL_HEALTH);
            }
            let seconds_left = pack.fields[SECONDS_LEFT_FIELD] - i32::from(game.tick() % 128 == 0);
            let result = if taker.is_some() || seconds_left == 0 {
                game.remove_entity(id)
            } else {
                game.set_entity_field(id, SECONDS_LEFT_FIELD, seconds_left)
            };
            result.expect("the pack exists");
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut config = Config::default();
    config.settings.rules.own = Some(Rulebook::new(HealthPacks::default()));
    let loaded = config.prepare()?;
    let server = UdpServer::bind(&config.settings, &loaded.map, &loaded.content, DEVELOPMENT_KEY)?;
    println!("serving on {}", server.address());
    server.run(|_| ControlFlow::Continue(()));
    Ok(())
}
