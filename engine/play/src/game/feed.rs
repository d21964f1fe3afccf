//! The kill feed: player names, kills, joins and departures, and messages from the server.

use std::collections::HashMap;
use std::time::Duration;

use tickshot::PlayerId;
use tickshot::client::{Event, WorldView};
use tickshot::rules::{Team, Winner};

use super::expiring::ExpiringList;

const TEAM_NAMES: [&str; 4] = ["Blue", "Red", "Green", "Yellow"];
/// A joining client gets a `Joined` event for everyone present. Those that arrive within this time
/// are not shown.
const JOIN_GRACE: Duration = Duration::from_secs(2);

/// Who a piece of text refers to, which decides its colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Nobody,
    Me,
    Player(Option<Team>),
}

/// One line of the feed. A name is always a separate piece, so that it cannot imitate another part
/// of the line.
pub type FeedLine = Vec<(String, Subject)>;

pub struct Feed {
    names: HashMap<PlayerId, String>,
    first_joined: Option<Duration>,
    pub lines: ExpiringList<FeedLine>,
    pub server_messages: ExpiringList<String>,
    /// The name of the player who last killed the local player.
    pub killer: Option<String>,
}

impl Default for Feed {
    fn default() -> Self {
        Self {
            names: HashMap::new(),
            first_joined: None,
            lines: ExpiringList::new(6, 7.0),
            server_messages: ExpiringList::new(3, 10.0),
            killer: None,
        }
    }
}

impl Feed {
    pub fn clear_lines(&mut self) {
        self.lines = Self::default().lines;
    }

    pub fn name(&self, player: PlayerId) -> &str {
        self.names.get(&player).map_or("someone", String::as_str)
    }

    pub fn result_text(&self, winner: Winner) -> String {
        match winner {
            Winner::Player(player) => format!("{} wins", self.name(player)),
            Winner::Team(team) => format!("{} team wins", team_name(team)),
            _ => "A draw".into(),
        }
    }

    pub fn handle_event(&mut self, event: &Event, view: WorldView<'_>, now: Duration) {
        let words = |text: &str| (text.to_owned(), Subject::Nobody);
        let line = match *event {
            Event::Joined { player, ref name, .. } => {
                self.names.insert(player, name.clone());
                if now < *self.first_joined.get_or_insert(now) + JOIN_GRACE {
                    return;
                }
                vec![self.named(player, view), words(" joined")]
            }
            Event::Left(player) => vec![self.named(player, view), words(" left")],
            Event::Died { victim, killer, .. } => {
                let killer = killer.filter(|&killer| killer != victim);
                if Some(victim) == view.local_player() {
                    self.killer = killer.map(|killer| self.name(killer).into());
                }
                match killer {
                    Some(killer) => {
                        vec![self.named(killer, view), words(" killed "), self.named(victim, view)]
                    }
                    None => vec![self.named(victim, view), words(" died")],
                }
            }
            Event::Said(ref text) => {
                self.server_messages.add(now, text.clone());
                return;
            }
            // If the killcam starts in the frame of the death, the view no longer says who the local player is.
            Event::KillcamStarted { killer, .. } => {
                self.killer = Some(self.name(killer).into());
                return;
            }
            Event::Spawned => {
                self.killer = None;
                return;
            }
            _ => return,
        };
        self.lines.add(now, line);
    }

    pub fn named(&self, player: PlayerId, view: WorldView<'_>) -> (String, Subject) {
        let team = view.scoreboard().and_then(|scoreboard| scoreboard.team(player));
        (
            self.name(player).into(),
            if Some(player) == view.local_player() { Subject::Me } else { Subject::Player(team) },
        )
    }
}

pub fn team_name(team: Team) -> &'static str {
    TEAM_NAMES[usize::from(team.0) % TEAM_NAMES.len()]
}
