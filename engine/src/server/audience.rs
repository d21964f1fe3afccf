//! Decides what each client may be told in reliable messages.
//!
//! `ClientConnection::send` passes every message through [`Recipient::disclose`], whose matches have no wildcard arm.
//! A new message or event therefore does not compile until it has been given an audience here. The functions at the end
//! do the same for spectators.

use tickshot_sim::audience::{Audience, FieldAudience, FieldAudiences};
use tickshot_sim::entity::EntityAudience;
use tickshot_sim::input::PlayerId;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::scoreboard::{self, Field, Scoreboard, Team};
use tickshot_sim::time::Tick;
use tickshot_sim::world::Event;

use crate::protocol::BASELINE_TICKS;
use crate::protocol::message::{HiddenHit, ToClient};

/// The facts about one client that decide which audiences it is in.
pub(super) struct Recipient {
    player: PlayerId,
    team: Option<Team>,
    /// The newest tick in `hidden`.
    tick: Tick,
    /// The number of ticks in `hidden` that have been filled.
    filled_ticks: i64,
    /// The players who were hidden from the client in each recent tick, as a ring. A dead player stays as they were
    /// when they died, because their bullets are still in flight.
    hidden: Box<[PlayerSet]>,
    /// The players who were hidden from the client in the newest tick in which its own player was alive.
    hidden_in_life: PlayerSet,
}

impl Recipient {
    pub fn new(player: PlayerId) -> Self {
        let hidden = vec![PlayerSet::EMPTY; BASELINE_TICKS].into();
        let hidden_in_life = PlayerSet::EMPTY;
        Self { player, team: None, tick: Tick::default(), filled_ticks: 0, hidden, hidden_in_life }
    }

    /// Starts again for a new connection or match.
    pub fn reset(&mut self) {
        self.team = None;
        self.filled_ticks = 0;
    }

    /// Records the next tick, in which the client may be sent the poses of `known` among the players who are `alive`.
    pub fn update(&mut self, tick: Tick, team: Option<Team>, alive: PlayerSet, known: PlayerSet) {
        let hidden = (alive - known) | (self.hidden_now() - alive);
        self.hidden[tick.slot(BASELINE_TICKS)] = hidden;
        if alive.contains(self.player) || self.filled_ticks == 0 {
            self.hidden_in_life = hidden;
        }
        self.team = team;
        self.tick = tick;
        self.filled_ticks = (self.filled_ticks + 1).min(BASELINE_TICKS as i64);
    }

    pub fn player(&self) -> PlayerId {
        self.player
    }

    pub fn team(&self) -> Option<Team> {
        self.team
    }

    /// The players who are hidden from the client in the newest tick.
    pub fn hidden_now(&self) -> PlayerSet {
        if self.filled_ticks == 0 {
            // A new connection has seen nobody, and that includes those who are dead now.
            return (0..=u8::MAX).map(PlayerId).filter(|&other| other != self.player).collect();
        }
        self.hidden[self.tick.slot(BASELINE_TICKS)]
    }

    /// Whether `player` was hidden at both ends of the step that starts at `tick`. Everyone counts as hidden in a tick
    /// of which there is no record.
    fn was_hidden(&self, player: PlayerId, tick: Tick) -> bool {
        [tick, tick + 1].into_iter().all(|tick| {
            let is_recorded = (0..self.filled_ticks).contains(&(self.tick - tick));
            !is_recorded || self.hidden[tick.slot(BASELINE_TICKS)].contains(player)
        })
    }

    fn is_in(&self, audience: Audience) -> bool {
        match audience {
            Audience::Everyone => true,
            Audience::Player(player) => player == self.player,
            Audience::Team(team) => self.team == Some(team),
            Audience::ViewersOf(player) => !self.hidden_now().contains(player),
            _ => false,
        }
    }

    /// Returns what this client is sent of `message`, if anything.
    pub fn disclose<'a>(&self, message: &ToClient<'a>) -> Option<ToClient<'a>> {
        match *message {
            // These are public, or are made for one client and say nothing about other players.
            ToClient::Kicked(_)
            | ToClient::Content(_)
            | ToClient::Welcome(_)
            | ToClient::SpectatorWelcome(_)
            | ToClient::Joined(..)
            | ToClient::Left(_)
            | ToClient::NextMatch(..)
            | ToClient::Announcement(_)
            | ToClient::TickTimes(_) => Some(message.clone()),
            // These hold only what `Self::disclose_cell` and `Self::disclose_event` have returned.
            ToClient::Scoreboard(_) | ToClient::HiddenHit(_) => Some(message.clone()),
            ToClient::Rewind(report) if self.was_hidden(report.player, report.at) => None,
            ToClient::Rewind(_) => Some(message.clone()),
            ToClient::Event(ref event) => self.disclose_event(event),
            ToClient::Killcam(header) => self.is_in(Audience::Player(header.victim)).then(|| message.clone()),
            ToClient::Chat { to, .. } => self.is_in(to).then(|| message.clone()),
            ToClient::Prompt { player, .. } | ToClient::Menu { player, .. } => {
                self.is_in(Audience::Player(player)).then(|| message.clone())
            }
        }
    }

    fn disclose_event(&self, event: &Event) -> Option<ToClient<'static>> {
        let is_me = |player: Option<PlayerId>| player == Some(self.player);
        let is_for_me = match *event {
            Event::Fired { shooter, .. } | Event::Refused { shooter, .. } => shooter == self.player,
            Event::Hit { shooter, shot, victim, limb, damage, at, point: _ } => {
                // The point gives away a hidden victim. Several points give a victim the direction of a hidden
                // shooter, and the spread of pellets gives the distance.
                let withholds_point = if victim == self.player {
                    // Dying hides the players whom the victim has just seen, so that alone withholds nothing.
                    let hidden = self.hidden_now() & self.hidden_in_life;
                    shooter.is_some_and(|shooter| hidden.contains(shooter))
                } else {
                    is_me(shooter) && self.was_hidden(victim, at)
                };
                if withholds_point {
                    return Some(ToClient::HiddenHit(HiddenHit { shooter, shot, victim, limb, damage }));
                }
                victim == self.player || is_me(shooter)
            }
            Event::EntityHit { shooter, .. } => is_me(shooter),
            Event::Voided { .. } => false,
            Event::Hurt { attacker, victim, damage: _ } => victim == self.player || is_me(attacker),
            Event::Note { to, .. } => self.is_in(to),
            Event::Died { victim: _, killer: _ } | Event::RoundStarted { .. } | Event::RoundEnded { .. } => {
                true
            }
            Event::MatchOver { winner: _ } => true,
            // Clients learn of these from the start of round 1, and from `ToClient::Chat`.
            Event::MatchRestarted | Event::Chat { .. } => false,
        };
        if is_for_me { Some(ToClient::Event(*event)) } else { None }
    }

    /// Returns the value that this client is sent for a cell of `scoreboard`. It is 0 for another's private field.
    pub fn disclose_cell(&self, scoreboard: &Scoreboard, audiences: &FieldAudiences, cell: usize) -> i32 {
        let value = scoreboard::cells(scoreboard)[cell];
        if value == 0 {
            return 0;
        }
        let audience = match scoreboard::field_at(cell) {
            None => Audience::Everyone,
            Some(Field::Match(field)) => audiences.match_fields[field],
            Some(Field::Player(owner, _)) if owner == self.player => Audience::Everyone,
            Some(Field::Player(owner, field)) => match audiences.player_fields[field] {
                FieldAudience::Everyone => Audience::Everyone,
                FieldAudience::Team => scoreboard.team(owner).map_or(Audience::Nobody, Audience::Team),
                FieldAudience::Viewers => Audience::ViewersOf(owner),
                _ => Audience::Nobody,
            },
        };
        if self.is_in(audience) { value } else { 0 }
    }
}

/// Whether spectators are in `audience`. They see every player, but a team's or a player's secrets may still matter
/// after the delay.
pub(super) fn includes_spectators(audience: Audience) -> bool {
    matches!(audience, Audience::Everyone | Audience::ViewersOf(_))
}

/// Whether spectators are sent `event`.
pub(super) fn is_event_for_spectators(event: &Event) -> bool {
    match *event {
        Event::Hit { .. }
        | Event::Hurt { .. }
        | Event::Died { .. }
        | Event::RoundStarted { .. }
        | Event::RoundEnded { .. }
        | Event::MatchOver { .. } => true,
        Event::Note { to, .. } | Event::Chat { to, .. } => includes_spectators(to),
        // A client takes these three to be about its own shots.
        Event::Fired { .. } | Event::Refused { .. } | Event::EntityHit { .. } => false,
        Event::Voided { .. } | Event::MatchRestarted => false,
    }
}

/// Whether spectators are sent an entity with `audience`.
pub(super) fn is_entity_for_spectators(audience: EntityAudience) -> bool {
    matches!(audience, EntityAudience::Everyone | EntityAudience::InSight)
}

/// Whether spectators are sent the value of a scoreboard cell.
pub(super) fn is_cell_for_spectators(audiences: &FieldAudiences, cell: usize) -> bool {
    match scoreboard::field_at(cell) {
        None => true,
        Some(Field::Match(field)) => includes_spectators(audiences.match_fields[field]),
        Some(Field::Player(_, field)) => {
            matches!(audiences.player_fields[field], FieldAudience::Everyone | FieldAudience::Viewers)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_connection_is_not_a_viewer_of_a_player_who_died_before_it_began() {
        let [me, seen, dead] = [0, 1, 2].map(PlayerId);
        let living = PlayerSet::from_iter([me, seen]);
        let mut recipient = Recipient::new(me);
        recipient.update(Tick(7), None, living, living);
        assert_eq!(
            [me, seen, dead].map(|player| recipient.is_in(Audience::ViewersOf(player))),
            [true, true, false]
        );
    }
}
