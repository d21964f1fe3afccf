//! A fair bot's vision. It sees an enemy who is inside its field of view and in line of sight.

use std::time::Duration;

use glam::{Vec2, Vec3};
use tickshot::{Figure, PlayerId};

use crate::perception::{Perception, chest, is_enemy};

/// Half of the field of view, which is 110 degrees in all.
const HALF_FOV_RAD: f32 = 0.96;
const RANGE_M: f32 = 250.0;
/// One think step tests the line of sight to this many of the nearest enemies in view.
const CANDIDATES: usize = 8;
/// An enemy who is hidden for less than this, for example behind a post, does not restart the
/// reaction time.
const MEMORY: Duration = Duration::from_millis(600);

/// An enemy, as last seen.
#[derive(Clone, Copy)]
pub(super) struct TrackedEnemy {
    player: PlayerId,
    pub figure: Figure,
    /// The visible point on the enemy to aim at.
    pub point: Vec3,
    /// When the enemy was first seen.
    pub since: Duration,
    last_seen: Duration,
}

#[derive(Default)]
pub(super) struct Vision {
    pub tracked: Option<TrackedEnemy>,
}

impl Vision {
    /// Looks for the nearest visible enemy, unless one is already being tracked.
    pub fn search(&mut self, perception: &Perception<'_>) {
        if self.tracked.is_some() {
            return;
        }
        let Perception { now, me, client, .. } = *perception;
        let is_candidate = |(player, figure): &_| is_enemy(client, *player) && is_in_view(perception, figure);
        let mut enemies: Vec<_> = client.others().filter(is_candidate).collect();
        enemies.sort_unstable_by_key(|(_, figure)| figure.position.distance_squared(me.eye).to_bits());
        self.tracked = enemies.into_iter().take(CANDIDATES).find_map(|(player, figure)| {
            Some(TrackedEnemy {
                player,
                figure,
                point: visible_point(perception, &figure)?,
                since: now,
                last_seen: now,
            })
        });
    }

    /// Updates the tracked enemy, and returns whether they are visible in this frame.
    pub fn track(&mut self, perception: &Perception<'_>) -> bool {
        let Some(tracked) = &mut self.tracked else { return false };
        let is_same = |figure: &Figure| figure.life == tracked.figure.life && is_in_view(perception, figure);
        let figure = perception.client.other(tracked.player).filter(is_same);
        if let Some((figure, point)) =
            figure.and_then(|figure| Some((figure, visible_point(perception, &figure)?)))
        {
            tracked.figure = figure;
            tracked.point = point;
            tracked.last_seen = perception.now;
            return true;
        }
        tracked.figure.velocity_mps = Vec2::ZERO;
        if perception.now > tracked.last_seen + MEMORY {
            self.tracked = None;
        }
        false
    }
}

fn is_in_view(perception: &Perception<'_>, figure: &Figure) -> bool {
    let (offset, distance_m) = (chest(figure, perception.content) - perception.me.eye).normalize_and_length();
    distance_m < RANGE_M && offset.dot(perception.facing) > HALF_FOV_RAD.cos()
}

/// Returns the figure's chest if it is in line of sight, or else its head if that is.
fn visible_point(perception: &Perception<'_>, figure: &Figure) -> Option<Vec3> {
    let head = figure.position
        + Vec3::Y * perception.content.movement_of(figure.character).at_stance(figure.stance).eye_m;
    let blocks = perception.occlusion_test();
    [chest(figure, perception.content), head].into_iter().find(|&point| !blocks(perception.me.eye, point))
}
