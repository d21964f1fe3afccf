//! Watching a demo, a live match, team mates and the killcam, with no display.

use std::io::Cursor;

use tickshot::recording::Demo;
use tickshot::settings::Mode;

use super::tests::{SCREEN, TestMatch, words_of};
use super::watching::WatchCommand::*;
use super::watching::{Role, WatchCommand};
use super::*;
use crate::hud;
use crate::source::Shown;

/// Three players fight for 8.94 s. The first starts at the origin, and the second at z = -14.
const SAMPLE: &[u8] = include_bytes!("../../../tests/samples/format-1.rec");

struct TestDemo {
    demo: Demo,
    game: GameState,
}

impl TestDemo {
    fn new() -> Self {
        let mut test =
            Self { demo: Demo::new(Cursor::new(SAMPLE), None).unwrap(), game: GameState::new(0.1) };
        test.run(1);
        test
    }

    /// Runs this many frames of 50 ms.
    fn run(&mut self, frames: u32) {
        for _ in 0..frames {
            self.game.update_demo(&mut self.demo, self.game.now + Duration::from_millis(50));
        }
    }

    fn press(&mut self, commands: &[WatchCommand]) {
        for &command in commands {
            assert!(self.game.watcher.command(command));
            self.run(1);
        }
    }

    fn words(&self) -> String {
        words_of(&self.game, Shown::Demo(&self.demo))
    }
}

#[test]
fn demo_follows_each_player_with_three_cameras() {
    let mut test = TestDemo::new();
    test.run(20);
    test.press(&[PauseOrSkip, NextPlayer]);
    let eye = |test: &TestDemo| test.game.camera(SCREEN).eye;
    let first_person = eye(&test);
    assert!(first_person.distance(Vec3::new(0.0, 1.65, -14.0)) < 0.1, "{first_person}");
    let words = test.words();
    let expected =
        ["First person: <b>kite</b>", "|100|health|", "stored states, paused at 1x  0:01 / 0:08", "|Space|"];
    assert!(expected.iter().all(|text| words.contains(text)), "{words}");

    test.press(&[NextCamera]);
    assert!((eye(&test).z - first_person.z - 3.0).abs() < 0.1 && test.game.first_person.is_none());
    // Looking up would put the camera under the ground.
    test.game.controls.turn(Vec2::Y * -900.0);
    test.run(1);
    assert!((0.0..0.5).contains(&eye(&test).y), "{}", eye(&test));

    test.press(&[NextCamera]);
    let start = eye(&test);
    test.game.controls.face(0.0);
    test.game.controls.press(HeldInput::Right);
    test.run(10);
    assert!((eye(&test) - start).abs_diff_eq(Vec3::X * 4.0, 0.01) && test.demo.following().is_none());
    test.press(&[PreviousPlayer]);
    assert!(test.words().contains("First person: wren") && eye(&test).z.abs() < 0.1);
}

#[test]
fn demo_freezes_its_effects_while_paused_clears_them_on_a_seek_and_pauses_at_its_end() {
    let mut test = TestDemo::new();
    let kills = |test: &TestDemo| test.words().matches(" killed ").count();
    test.press(&[Faster, Faster, Faster, Slower]);
    test.run(50);
    assert!(test.words().contains("paused at 4x  0:08 / 0:08") && kills(&test) > 0, "{}", test.words());
    test.run(200);
    assert!(kills(&test) > 0);

    test.press(&[SeekBy(-5.0), Step(-1)]);
    assert_eq!((test.demo.time(), kills(&test)), (tickshot::TICK * (1_144 - 640 - 1), 0));
    let click = |point: Vec2| hud::timeline_fraction(point * SCREEN, SCREEN);
    assert_eq!(
        [click(Vec2::new(0.5, 0.99)), click(Vec2::new(1.0, 0.99)), click(Vec2::splat(0.5))],
        [Some(0.5), Some(1.0), None]
    );
    test.press(&[SeekTo(1.0), PauseOrSkip]);
    assert!(test.demo.time().is_zero() && !test.demo.is_paused());
}

#[test]
fn killcam_shows_the_killers_view_until_it_is_skipped() {
    let mut session =
        TestMatch::with(|settings| settings.rules.respawn_s = 30.0, |settings| settings.killcam = true);
    session.other.aim = Aim::along(Vec3::NEG_X);
    session.other.fire = true;
    for _ in 0..40 {
        if session.game.watcher.role != Some(Role::Killcam) {
            session.run(0.1);
        }
    }
    session.run(0.1);
    let words = session.words();
    assert!(words.contains("|Killcam|") && words.contains("|Space|skip|"), "{words}");
    assert!(session.game.camera(SCREEN).eye.distance(Vec3::new(10.0, 1.65, 0.0)) < 0.1);
    assert!(!session.game.watcher.command(NextCamera) && session.game.watcher.command(PauseOrSkip));
    session.run(0.1);
    assert!(!session.words().contains("Killcam") && session.game.camera(SCREEN).eye.x < 0.1);
}

#[test]
fn dead_player_follows_a_team_mate_but_cannot_fly() {
    let mut session = TestMatch::new(|settings| {
        settings.server.max_players = 3;
        settings.rules.mode = Mode::TeamDeathmatch;
        settings.rules.respawn_s = 30.0;
    });
    // The third player is on the first one's team, and spawns out of the line of fire.
    session.join("Grace", false);
    assert!(!session.game.watcher.command(NextCamera));
    session.other.aim = Aim::along(Vec3::NEG_X);
    session.other.fire = true;
    session.run(0.6);
    let words = session.words();
    assert!(
        ["First person: Grace", "Killed by", "|100|health|"].iter().all(|text| words.contains(text)),
        "{words}"
    );
    for expected in ["Third person: Grace", "First person: Grace"] {
        session.game.watcher.command(NextCamera);
        session.run(0.02);
        assert!(session.words().contains(expected));
    }
}

#[test]
fn spectator_follows_players_flies_and_returns_to_the_same_player() {
    let mut session = TestMatch::new(|settings| settings.server.spectator_delay_s = Default::default());
    session.game = GameState::new(0.1);
    session.shown = 2;
    session.join("Grace", true);
    assert!(session.words().contains("|Spectating|First person: Ada|"), "{}", session.words());
    for (command, expected) in [
        (NextPlayer, "First person: <b>"),
        (NextCamera, "Third person: <b>"),
        (NextCamera, "Free camera"),
        (NextCamera, "First person: <b>"),
    ] {
        session.game.watcher.command(command);
        session.run(0.05);
        assert!(session.words().contains(expected), "{}", session.words());
    }
    assert!(!session.game.watcher.command(Faster));
}
