//! Tests of text chat between real clients.

use serde::{Deserialize, Serialize};
use tickshot::client::{ChatError, ChatScope, Event};
use tickshot::rules::{Audience, Chat, Game, Rules, Team};
use tickshot::settings::Drive;
use tickshot::{PlayerId, ShortText};
use tickshot_sim::random::Random;

use super::{DRIVES, bad_link, with_drive, with_rules};
use crate::harness::{Harness, MatchSetup, clean_link, crowd, ms};

/// Puts players 0 and 1 on one team, and player 2 on another. It discards a message that starts with a slash.
#[derive(Clone, Serialize, Deserialize)]
struct Moderated;

impl Rules for Moderated {
    const NAME: &'static str = "moderated";

    fn joined(&mut self, game: &mut Game<'_>, player: PlayerId) {
        game.set_team(player, Some(Team(player.0 / 2)));
    }

    fn chat(&mut self, game: &mut Game<'_>, chat: &Chat<'_>) -> Audience {
        if !chat.text.starts_with('/') {
            return chat.audience;
        }
        game.add_score(chat.player, 1);
        Audience::Nobody
    }
}

impl Harness {
    fn chat(&self, index: usize) -> Vec<String> {
        self.filter_events(index, |event| match event {
            Event::Chat { player, scope, text, .. } => Some(format!("{} {scope:?} {text}", player.0)),
            _ => None,
        })
    }
}

#[test]
fn chat_reaches_its_audience_once_and_in_order_unless_the_rules_discard_it() {
    // The first has 512 bytes. The second needs its zero-width non-joiner and its right-to-left mark.
    let longest = "𓀀".repeat(128);
    let persian = "می\u{200c}روم\u{200f} B";
    for drive in DRIVES {
        let mut harness = with_drive(with_rules(crowd(3), Moderated), drive).start(bad_link());
        let client = harness.sim.client(1);
        client.send_chat(ChatScope::All, &longest).unwrap();
        client.send_chat(ChatScope::Team, persian).unwrap();
        client.send_chat(ChatScope::All, "/ready").unwrap();
        client.send_chat(ChatScope::All, " g\u{1b}\u{202e}g\n").unwrap();
        harness.wait(1.5);

        let [first, team, last] =
            [format!("1 All {longest}"), format!("1 Team {persian}"), "1 All gg".into()];
        assert_eq!(harness.chat(0), [&*first, &*team, &*last], "{drive:?}");
        assert_eq!(harness.chat(1), harness.chat(0), "{drive:?}");
        assert_eq!(harness.chat(2), [first, last], "{drive:?}");
        assert_eq!(harness.standing(1).score, 1, "{drive:?}");
    }
}

#[test]
fn client_refuses_what_the_server_would_not_deliver_and_a_stall_loses_nothing() {
    let mut harness = MatchSetup::solo().start_empty();
    harness.join(clean_link(20));
    assert_eq!(harness.sim.client(0).send_chat(ChatScope::All, "early"), Err(ChatError::NotPlaying));
    harness.wait(1.0);
    let client = harness.sim.client(0);
    assert_eq!(client.send_chat(ChatScope::All, &"x".repeat(513)), Err(ChatError::TooLong));
    assert_eq!(client.send_chat(ChatScope::All, " \u{7}\t"), Err(ChatError::Empty));
    assert_eq!(client.send_chat(ChatScope::Team, "anyone?"), Err(ChatError::NoTeam));

    // The link is down for 2.5 s, so the server receives all the messages at once.
    let mut cut = clean_link(20);
    cut.up.loss = 1.0;
    harness.sim.set_machine(0, cut);
    let mut accepted = 0;
    for _ in 0..25 {
        match harness.sim.client(0).send_chat(ChatScope::All, &accepted.to_string()) {
            Ok(()) => accepted += 1,
            Err(error) => assert_eq!(error, ChatError::TooMany),
        }
        harness.wait(0.1);
    }
    assert_eq!(accepted, 6);
    harness.sim.set_machine(0, clean_link(20));
    harness.run_until(2.0, |harness| !harness.chat(0).is_empty());
    harness.wait(0.5);
    assert_eq!(harness.chat(0).len(), 4);
    harness.wait(2.0);
    assert_eq!(harness.chat(0), ["0 All 0", "0 All 1", "0 All 2", "0 All 3", "0 All 4", "0 All 5"]);
}

#[test]
fn under_rollback_chat_never_arrives_after_its_writer_has_left() {
    let mut setup = with_drive(MatchSetup::duel(10.0), Drive::Rollback);
    setup.simulation.settings.drive.rollback_window_ticks = 16;
    let mut harness = setup.start(clean_link(20));
    harness.sim.client(1).send_chat(ChatScope::All, "bye").unwrap();
    harness.wait(0.04);
    harness.sim.client(1).leave();
    harness.wait(0.5);
    assert!(harness.events[0].contains(&Event::Left(PlayerId(1))));
    assert_eq!(harness.chat(0), [""; 0]);
}

#[test]
fn client_that_falls_behind_misses_chat_instead_of_being_kicked() {
    let mut machine = clean_link(20);
    machine.frame = ms(30);
    let mut setup = crowd(24);
    setup.simulation.settings.server.snapshot_hz = 16;
    let mut harness = setup.start_empty();
    for _ in 0..24 {
        harness.join(machine);
    }
    harness.wait(1.5);
    harness.sim.stall_client(0, ms(1_000));
    let text = "x".repeat(512);
    for _ in 0..4 {
        for index in 1..24 {
            harness.sim.client(index).send_chat(ChatScope::All, &text).unwrap();
        }
        harness.wait(0.2);
    }
    harness.wait(1.5);
    // Each message takes about 520 bytes, so 32 KiB hold about 63 of the 92.
    assert!((60..=66).contains(&harness.chat(0).len()), "{}", harness.chat(0).len());
    assert_eq!((harness.chat(1).len(), harness.sim.server_stats().kicks), (92, 0));
}

#[test]
fn random_text_is_kept_whole_or_refused_and_never_cut() {
    let kept = ['a', ' ', '\u{3000}', 'é', '鶴', '𓀀', '\u{200d}'];
    let removed = ['\0', '\n', '\u{1b}', '\u{85}', '\u{2028}', '\u{202e}', '\u{2066}'];
    let mut random = Random::new(1);
    for _ in 0..20_000 {
        let mut text = String::new();
        for _ in 0..random.below(12) {
            let characters = if random.chance(0.8) { kept } else { removed };
            text.push(characters[random.below(characters.len())]);
        }
        let cleaned = text.replace(removed, "");
        let expected = Some(cleaned.trim()).filter(|cleaned| cleaned.len() <= 8);
        assert_eq!(ShortText::<8>::try_new(&text).as_deref(), expected, "{text:?}");
    }
}
