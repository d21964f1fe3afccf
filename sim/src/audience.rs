//! What the rules decide about who is told what: the audiences of notes and fields, and revealed and concealed
//! players. This is simulation state, but only the server's replication acts on it.

use serde::{Deserialize, Serialize};

use crate::input::PlayerId;
use crate::scoreboard::{MATCH_FIELDS, MAX_TEAMS, PLAYER_FIELDS, Team};

/// The clients that are sent a note or a match field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Audience {
    /// Every client.
    #[default]
    Everyone,
    /// One player.
    Player(PlayerId),
    /// The members of a team, whether alive or dead.
    Team(Team),
    /// This player, and the clients from which the player is not hidden. A dead player stays with the audience
    /// that they had when they died.
    ViewersOf(PlayerId),
    /// No client.
    Nobody,
}

/// The clients that are sent a player field, relative to the player who owns it. The owner is always among them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FieldAudience {
    /// Every client.
    #[default]
    Everyone,
    /// Only the owner.
    Owner,
    /// The owner's team.
    Team,
    /// The clients from which the owner is not hidden.
    Viewers,
}

/// The audience of each of the rules' scoreboard fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FieldAudiences {
    /// The audience of each match field.
    pub match_fields: [Audience; MATCH_FIELDS],
    /// The audience of each player field. It applies to that field of every player.
    pub player_fields: [FieldAudience; PLAYER_FIELDS],
}

impl FieldAudiences {
    /// Whether any field's audience depends on who can see whom.
    pub fn depends_on_visibility(&self) -> bool {
        self.player_fields.contains(&FieldAudience::Viewers)
            || self.match_fields.iter().any(|audience| matches!(audience, Audience::ViewersOf(_)))
    }

    /// Closes the match fields that were addressed to `player`, so that the slot's next owner is not sent them.
    pub(crate) fn remove_player(&mut self, player: PlayerId) {
        for audience in &mut self.match_fields {
            if [Audience::Player(player), Audience::ViewersOf(player)].contains(audience) {
                *audience = Audience::Nobody;
            }
        }
    }
}

/// How the rules have overridden the line-of-sight test for one player and one team.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum VisibilityOverride {
    /// The team is sent the player, wherever they are.
    Revealed,
    /// The team is never sent the player.
    Concealed,
}

/// One player's overrides: one for each team, and then one for the players who have no team.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct VisibilityOverrides([Option<VisibilityOverride>; MAX_TEAMS + 1]);

impl VisibilityOverrides {
    pub fn get(&self, team: Option<Team>) -> Option<VisibilityOverride> {
        self.0[Self::index(team)?]
    }

    /// Does nothing for a team that does not exist.
    pub fn set(&mut self, team: Option<Team>, value: Option<VisibilityOverride>) {
        if let Some(index) = Self::index(team) {
            self.0[index] = value;
        }
    }

    fn index(team: Option<Team>) -> Option<usize> {
        match team.map(|team| usize::from(team.0)) {
            None => Some(MAX_TEAMS),
            Some(index) if index < MAX_TEAMS => Some(index),
            Some(_) => None,
        }
    }
}
