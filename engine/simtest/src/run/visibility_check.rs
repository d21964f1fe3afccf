//! Checks the fog of war: which players each client is sent in a tick.
//!
//! It judges only the cases that are clear under any margin for latency. The delivery check then shows that each
//! client holds exactly the players that are checked here.

use glam::Vec3;
use tickshot::PlayerId;
use tickshot_sim::audience::VisibilityOverride;
use tickshot_sim::map::Blocks;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::world::World;

use super::{RunStats, entity_check};
use crate::fixtures::is_in_cellar;

/// A player is in plain view if the lines to their eye, and to the points this far around it, are all clear.
const PLAIN_VIEW_M: f32 = 0.1;

/// Checks the players that `viewer` is sent. `sent` has one set for each player slot.
pub(super) fn check(world: &World, viewer: PlayerId, sent: &[PlayerSet], stats: &mut RunStats) {
    let scoreboard = world.scoreboard();
    let team = scoreboard.team(viewer);
    let ids = || (0..world.players().len() as u8).map(PlayerId);
    let is_alive = |player: PlayerId| world.players()[player.index()].pose().is_some();
    let living_mates = ids().filter(|&mate| is_alive(mate) && scoreboard.are_allies(viewer, mate));
    let sent_to_mates = living_mates.fold(PlayerSet::EMPTY, |all, mate| all | sent[mate.index()]);

    for target in ids() {
        let is_sent = sent[viewer.index()].contains(target);
        let rules_say = world.players()[target.index()].visibility_override(team);
        if !is_alive(target) {
            assert!(!is_sent, "{viewer:?} is sent {target:?}, who is not alive");
        } else if target == viewer {
            assert!(is_sent, "{viewer:?} is not sent their own pose");
        } else if rules_say == Some(VisibilityOverride::Concealed) {
            assert!(!is_sent, "{viewer:?} is sent {target:?}, who is concealed");
            stats.withheld += 1;
        } else if rules_say == Some(VisibilityOverride::Revealed) {
            assert!(is_sent, "{viewer:?} is not sent {target:?}, who is revealed");
        } else if scoreboard.are_allies(viewer, target) {
            assert!(is_sent, "{viewer:?} is not sent {target:?}, who is a team mate");
        } else if !is_alive(viewer) {
            let is_allowed = sent_to_mates.contains(target);
            assert!(
                !is_sent || is_allowed,
                "{viewer:?} is dead, and is sent {target:?}, whom no team mate is"
            );
        } else if is_in_cellar(eye(world, viewer)) != is_in_cellar(eye(world, target)) {
            assert!(!is_sent, "{viewer:?} is sent {target:?}, who is in another sealed room");
            stats.withheld += 1;
        } else if !is_sent {
            assert!(
                !is_in_plain_view(world, viewer, target),
                "{viewer:?} is not sent {target:?}, who is in plain view"
            );
        }
    }
}

pub(super) fn eye(world: &World, player: PlayerId) -> Vec3 {
    let player = &world.players()[player.index()];
    player.body().eye(player.movement(&world.assets().content), world.map(), world.tick().moment())
}

fn is_in_plain_view(world: &World, viewer: PlayerId, target: PlayerId) -> bool {
    let from = eye(world, viewer);
    let to = eye(world, target);
    if entity_check::published(world)
        .filter_map(|entity| entity.state.smoke())
        .any(|smoke| smoke.hides(from, to))
    {
        return false;
    }
    let mut offsets = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
    offsets.all(|offset| {
        !world.map().is_blocked(from, to + offset * PLAIN_VIEW_M, world.tick().moment(), Blocks::SIGHT)
    })
}
