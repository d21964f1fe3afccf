//! Tests of what a client learns apart from poses: sounds, tracers, hits, telemetry, notes and fields.

mod audiences;
mod line_of_sight;
mod reappearing;
mod shots;
mod sounds;

use serde::{Deserialize, Serialize};
use tickshot::PlayerId;
use tickshot::client::{Event, SoundKind};
use tickshot::glam::Vec3;
use tickshot::rules::{Audience, FieldAudience, Game, Rulebook, Rules, Team};

use crate::harness::{Harness, MatchSetup, clean_link};

const ME: PlayerId = PlayerId(0);
const OTHER: PlayerId = PlayerId(1);

/// A call of `Game`, which a test sends to [`RemoteControl`] as a note.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Call {
    SetTeam(PlayerId, Option<Team>),
    Reveal(PlayerId, Option<Team>),
    Conceal(PlayerId, Option<Team>),
    ResetVisibility(PlayerId, Option<Team>),
    MatchField(usize, i32, Audience),
    PlayerField(PlayerId, usize, i32, FieldAudience),
    Note(Audience, u8),
    Kill(PlayerId),
    /// The answer comes back as a note of one byte.
    Sees(PlayerId, PlayerId),
}

/// Rules that make the calls which clients send them.
#[derive(Clone, Serialize, Deserialize)]
struct RemoteControl;

impl Rules for RemoteControl {
    const NAME: &'static str = "remote-control";

    fn heard(&mut self, game: &mut Game<'_>, sender: PlayerId, note: &[u8]) {
        match postcard::from_bytes(note).unwrap() {
            Call::SetTeam(player, team) => game.set_team(player, team),
            Call::Reveal(player, team) => game.reveal(player, team),
            Call::Conceal(player, team) => game.conceal(player, team),
            Call::ResetVisibility(player, team) => game.reset_visibility(player, team),
            Call::MatchField(field, value, audience) => {
                game.set_match_field(field, value);
                game.set_match_field_audience(field, audience);
            }
            Call::PlayerField(player, field, value, audience) => {
                game.set_player_field(player, field, value);
                game.set_player_field_audience(field, audience);
            }
            Call::Note(audience, byte) => {
                game.send_to(audience, &[byte]);
            }
            Call::Kill(player) => game.hurt(player, 1e9, None),
            Call::Sees(viewer, target) => {
                let sees = game.sees(viewer, target);
                game.send(sender, &[sees.into()]);
            }
        }
    }
}

/// Starts a match under [`RemoteControl`], in which the dead stay dead.
fn start(mut setup: MatchSetup) -> Harness {
    setup.simulation.settings.rules.own = Some(Rulebook::new(RemoteControl));
    setup.simulation.settings.rules.respawn_s = 600.0;
    setup.start(clean_link(20))
}

/// Starts a match in which player 1 is concealed from everyone else.
fn start_concealed(setup: MatchSetup) -> Harness {
    let mut harness = start(setup);
    harness.call(&[Call::Conceal(OTHER, None)]);
    harness
}

/// The fields of an [`Event::Sound`].
#[derive(Clone, Copy, Debug, PartialEq)]
struct Heard {
    kind: SoundKind,
    position: Vec3,
    source: Option<PlayerId>,
    is_enemy: bool,
}

impl Heard {
    fn of(event: &Event) -> Option<Self> {
        let Event::Sound { kind, position, source, is_enemy, .. } = *event else { return None };
        Some(Self { kind, position, source, is_enemy })
    }
}

impl Harness {
    /// Has the rules make `calls`, and waits until every client has the result.
    fn call(&mut self, calls: &[Call]) {
        for call in calls {
            self.sim.client(0).send_note(&postcard::to_stdvec(call).unwrap()).unwrap();
        }
        self.wait(0.6);
    }

    /// Returns and forgets the events that a client has received.
    fn take_events(&mut self, index: usize) -> Vec<Event> {
        std::mem::take(&mut self.events[index])
    }

    fn take_sounds(&mut self, index: usize) -> Vec<Heard> {
        self.take_events(index).iter().filter_map(Heard::of).collect()
    }

    /// The first byte of each note that a client has received since the last call.
    fn take_notes(&mut self, index: usize) -> Vec<u8> {
        let first_byte = |event| if let Event::Note(note) = event { Some(note[0]) } else { None };
        self.take_events(index).into_iter().filter_map(first_byte).collect()
    }
}
