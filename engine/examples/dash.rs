//! A dash and a double jump, and a mode in which a dash knocks other players aside.
//!
//! The abilities are data in the content, so every client predicts them. Only the knockback is a rule.
//!
//! Serve it with `cargo run --release -p tickshot --example dash`, and join with `tickshot-play`. G dashes.

use std::error::Error;
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};
use tickshot::assets::Config;
use tickshot::glam::Vec3;
use tickshot::rules::{Game, Rulebook, Rules};
use tickshot::udp::{DEVELOPMENT_KEY, UdpServer};
use tickshot::{Ability, AbilityButton, Content};

const REACH_M: f32 = 1.0;
const LIFT_MPS: f32 = 5.0;

/// Gives every player both abilities. A character file in a mod can do the same.
pub fn add_abilities(content: &mut Content) {
    content.movement.abilities = vec![Ability::dash(AbilityButton::Game(0)), Ability::double_jump()];
}

/// The mode, which has no state.
#[derive(Clone, Serialize, Deserialize)]
pub struct Knockback;

impl Rules for Knockback {
    const NAME: &'static str = "knockback";

    fn tick(&mut self, game: &mut Game<'_>) {
        for id in game.living_players() {
            let is_dashing = game.ability(id, "dash").is_some_and(|dash| dash.active);
            let Some(dasher) = game.player(id).filter(|_| is_dashing) else { continue };
            for other in game.players_within(dasher.feet + Vec3::Y, REACH_M) {
                // A player who is rising has already been knocked back.
                if other != id && game.player(other).is_some_and(|other| other.velocity_mps.y <= 0.0) {
                    let push = dasher.velocity_mps / 2.0 + Vec3::Y * LIFT_MPS;
                    game.push(other, push).expect("the player is alive, and the push is under the limit");
                }
            }
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut config = Config::default();
    let mut loaded = config.prepare()?;
    add_abilities(&mut loaded.content);
    config.settings.rules.own = Some(Rulebook::new(Knockback));
    let server = UdpServer::bind(&config.settings, &loaded.map, &loaded.content, DEVELOPMENT_KEY)?;
    println!("serving on {}", server.address());
    server.run(|_| ControlFlow::Continue(()));
    Ok(())
}
