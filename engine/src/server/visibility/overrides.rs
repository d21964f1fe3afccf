//! Applies the rules' `Game::reveal` and `Game::conceal` to the result of the line-of-sight test.

use tickshot_sim::audience::VisibilityOverride;
use tickshot_sim::input::PlayerId;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::scoreboard::{MAX_TEAMS, Team};
use tickshot_sim::world::World;

use super::Visibility;

/// The living players whom the rules have revealed and concealed for one team.
#[derive(Default)]
struct TeamOverrides {
    revealed: PlayerSet,
    concealed: PlayerSet,
}

impl TeamOverrides {
    fn of(team: Option<Team>, world: &World) -> Self {
        let mut overrides = Self::default();
        for (id, player) in (0..=u8::MAX).map(PlayerId).zip(world.players()) {
            match player.visibility_override(team) {
                Some(VisibilityOverride::Revealed) if player.pose().is_some() => {
                    overrides.revealed.insert(id)
                }
                Some(VisibilityOverride::Concealed) => overrides.concealed.insert(id),
                _ => {}
            }
        }
        overrides
    }
}

impl Visibility {
    /// Adds the revealed players to each client's set, and removes the concealed ones. A client always keeps its own
    /// player.
    pub(super) fn apply_overrides(&mut self, world: &World) {
        let teams = (0..MAX_TEAMS as u8).map(|team| Some(Team(team))).chain([None]);
        for team in teams {
            let TeamOverrides { revealed, concealed } = TeamOverrides::of(team, world);
            if revealed.is_empty() && concealed.is_empty() {
                continue;
            }
            let scoreboard = world.scoreboard();
            for viewer in scoreboard.players().filter(|&viewer| scoreboard.team(viewer) == team) {
                let mut concealed = concealed;
                concealed.remove(viewer);
                let known = &mut self.known[viewer.index()];
                *known = (*known | revealed) - concealed;
            }
        }
    }
}
