//! What a bot knows about the match in one frame, and the queries that both kinds of bot make on it.

use std::sync::Arc;
use std::time::Duration;

use glam::Vec3;
use tickshot::client::{Client, Me};
use tickshot::{Blocks, Content, Figure, Map, Movement, PlayerId};

/// The height of the chest, as a fraction of a player's height.
const CHEST_FRACTION: f32 = 0.7;

/// The view that a living bot has of the match in one frame.
pub(crate) struct Perception<'a> {
    pub now: Duration,
    pub me: Me,
    pub client: &'a Client,
    pub content: &'a Content,
    pub map: &'a Arc<Map>,
    /// The direction in which the bot is looking.
    pub facing: Vec3,
}

impl<'a> Perception<'a> {
    /// The sizes and speeds of the bot's own character.
    pub fn movement(&self) -> &'a Movement {
        self.content.movement_of(self.me.character)
    }

    /// Returns a test of whether the map or smoke blocks sight between two points, with movers where they are drawn.
    pub fn occlusion_test(&self) -> impl Fn(Vec3, Vec3) -> bool + '_ {
        move |from, to| self.client.is_blocked(from, to, Blocks::SIGHT) || self.client.smoke_hides(from, to)
    }
}

/// The position of a figure's chest, which is where bots prefer to aim.
pub(crate) fn chest(figure: &Figure, content: &Content) -> Vec3 {
    figure.position
        + Vec3::Y * CHEST_FRACTION * content.movement_of(figure.character).at_stance(figure.stance).height_m
}

/// Whether `other` is on the scoreboard, and is neither this client's player nor an ally.
pub(crate) fn is_enemy(client: &Client, other: PlayerId) -> bool {
    let (Some(me), Some(scoreboard)) = (client.player(), client.scoreboard()) else { return false };
    other != me && scoreboard.standing(other).is_some() && !scoreboard.are_allies(me, other)
}
