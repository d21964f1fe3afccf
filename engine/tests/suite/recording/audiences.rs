//! Recordings of rules that use audiences, concealment and line of sight.

use serde::{Deserialize, Serialize};
use tickshot::PlayerId;
use tickshot::recording::{Entry, Reader, Replay};
use tickshot::rules::{Audience, FieldAudience, Game, Rulebook, Rules, Team};
use tickshot::settings::Drive;

use super::{TestMatch, entries, firefight, small_map};

const AUDIENCES: [Audience; 4] = [
    Audience::Everyone,
    Audience::Player(PlayerId(2)),
    Audience::Team(Team(3)),
    Audience::ViewersOf(PlayerId(1)),
];

/// Sets its private state once, before the recording starts, so that only the checkpoint can carry it.
#[derive(Clone, Serialize, Deserialize)]
struct Secretive;

impl Rules for Secretive {
    const NAME: &'static str = "secretive";

    fn joined(&mut self, game: &mut Game<'_>, player: PlayerId) {
        game.conceal(player, Some(Team(1)));
        game.reveal(player, None);
        game.set_match_field_audience(3, Audience::Player(player));
        game.set_player_field_audience(0, FieldAudience::Team);
    }

    fn tick(&mut self, game: &mut Game<'_>) {
        if game.tick() % 64 == 0 {
            for (audience, byte) in AUDIENCES.into_iter().zip(0..) {
                game.send_to(audience, &[byte]);
            }
            let sees = game.sees(PlayerId(0), PlayerId(1));
            game.add_score(PlayerId(0), sees.into());
        }
    }
}

#[test]
fn audiences_are_recorded_and_private_state_is_re_simulated_from_a_checkpoint() {
    let mut setup = small_map(Drive::Rollback);
    setup.simulation.settings.rules.own = Some(Rulebook::new(Secretive));
    let mut test_match = TestMatch::empty(setup);
    test_match.join_three_players();
    test_match.harness.wait(1.0);
    let recording = test_match.start_recording();
    test_match.harness.run(1.5, firefight);
    let file = test_match.stop_recording(recording);

    let mut notes = 0;
    for entry in entries(&file) {
        if let Entry::Note { to, audience, note, .. } = entry {
            assert_eq!(audience, AUDIENCES[usize::from(note[0])]);
            assert_eq!(to, if note[0] == 1 { Some(PlayerId(2)) } else { None });
            notes += 1;
        }
    }
    assert!(notes >= 8, "{notes}");
    let mut replay =
        Replay::new(Reader::new(&file[..]).unwrap(), Some(Rulebook::new(Secretive)), false).unwrap();
    assert_eq!(replay.verify().unwrap().diverged_at, None);
}
