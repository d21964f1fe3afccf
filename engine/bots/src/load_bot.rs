//! The behaviour of a bot for load testing, which never stops moving or firing.
//!
//! It tracks the nearest visible player, in any direction and of any team. With nobody in sight it
//! fires along its own path, so that the load does not depend on how crowded the map is.

use glam::{Vec2, Vec3};
use tickshot::{Figure, PlayerId};

use crate::aiming::{AimTarget, line_of_fire};
use crate::perception::{Perception, chest};
use crate::random::Random;
use crate::roaming::Roamer;
use crate::weapons::Weapons;

/// The fraction of recoil that a load bot compensates for.
const RECOIL_CONTROL: f32 = 0.7;

/// One think step tests the line of sight to this many of the nearest players.
const CANDIDATES: usize = 4;
/// The maximum aim error on each axis. Each think step draws a new error.
const ERROR_RAD: f32 = 0.03;

#[derive(Default)]
pub(crate) struct LoadBehaviour {
    pub roamer: Roamer,
    target: Option<PlayerId>,
    /// The direction to look in when there is no target.
    ahead: Vec3,
    error_rad: Vec2,
}

impl LoadBehaviour {
    /// Runs one think step, and returns whether the bot has a target.
    pub fn think(&mut self, perception: &Perception<'_>, weapons: &mut Weapons, random: &mut Random) -> bool {
        self.roamer.think(perception, random);
        self.target = self.choose_target(perception);
        let figure = self.target.and_then(|target| perception.client.other(target));
        let distance_m = figure.map(|figure| figure.position.distance(perception.me.feet));
        // Switching weapons lowers the load, so this bot does so only if its shots would not arrive.
        weapons.choose(perception, distance_m, |reach| reach.max_m);
        self.ahead = self.roamer.heading();
        self.error_rad = Vec2::new(random.symmetric(ERROR_RAD), random.symmetric(ERROR_RAD));
        self.target.is_some()
    }

    pub fn aim_target(&self, perception: &Perception<'_>) -> AimTarget {
        let at = |figure: Figure| {
            line_of_fire(perception, chest(&figure, perception.content), figure.velocity_mps)
        };
        let line = self.target.and_then(|target| perception.client.other(target)).map_or(self.ahead, at);
        AimTarget { recoil_control: RECOIL_CONTROL, line, error_rad: self.error_rad, may_fire: true }
    }

    /// Keeps the current target while it is visible, and otherwise picks the nearest visible
    /// player.
    fn choose_target(&self, perception: &Perception<'_>) -> Option<PlayerId> {
        let blocks = perception.occlusion_test();
        let eye = perception.me.eye;
        let is_visible = |figure: &Figure| !blocks(eye, chest(figure, perception.content));
        if let Some(target) = self.target
            && perception.client.other(target).is_some_and(|figure| is_visible(&figure))
        {
            return Some(target);
        }
        let mut others: Vec<_> = perception.client.others().collect();
        // The bits of a non-negative float sort as the float does.
        others.sort_unstable_by_key(|(_, figure)| figure.position.distance_squared(eye).to_bits());
        others.iter().take(CANDIDATES).find(|(_, figure)| is_visible(figure)).map(|&(player, _)| player)
    }
}
