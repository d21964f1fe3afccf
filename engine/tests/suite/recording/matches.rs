//! Recordings of rules that use identities, chat, menus, the round's clock and the end of a match.

use serde::{Deserialize, Serialize};
use tickshot::PlayerId;
use tickshot::client::ChatScope;
use tickshot::recording::{Entry, Reader, Replay, unpack_chunks};
use tickshot::rules::{Audience, Chat, Game, Menu, Rulebook, Rules, Winner};
use tickshot::settings::Drive;

use super::{TestMatch, entries, firefight, small_map};
use crate::harness::clean_link;

/// Everything that these rules are told changes their state, and so the digest of each later tick.
#[derive(Clone, Serialize, Deserialize)]
struct Talkative(u64);

impl Rules for Talkative {
    const NAME: &'static str = "talkative";

    fn joined(&mut self, game: &mut Game<'_>, player: PlayerId) {
        game.show_prompt(player, game.map_name()).unwrap();
        game.show_menu(player, &Menu::new(5, "Give up?", ["No", "Yes"]).unwrap()).unwrap();
        game.set_round_clock(Some(500.0)).unwrap();
    }

    fn chose(&mut self, game: &mut Game<'_>, player: PlayerId, _: u16, item: usize) {
        self.0 += item as u64;
        game.end_match(Winner::Player(player));
    }

    fn chat(&mut self, _: &mut Game<'_>, chat: &Chat<'_>) -> Audience {
        self.0 += chat.text.len() as u64;
        Audience::ViewersOf(chat.player)
    }

    fn tick(&mut self, game: &mut Game<'_>) {
        for player in game.players() {
            self.0 += game.client_id(player).unwrap() + u64::from(game.user_data(player).unwrap()[255]);
            self.0 += game.player_name(player).unwrap().len() as u64;
        }
    }
}

#[test]
fn identities_chat_menus_and_a_restart_re_simulate_from_a_checkpoint() {
    let mut setup = small_map(Drive::Rollback);
    setup.simulation.settings.rules.own = Some(Rulebook::new(Talkative(1_000)));
    setup.simulation.settings.rules.intermission_s = 0.3;
    let mut test_match = TestMatch::empty(setup);
    test_match.harness.sim.set_user_data(1, [9; 256]);
    test_match.join_three_players();
    test_match.harness.wait(1.0);
    let recording = test_match.start_recording();
    let harness = &mut test_match.harness;
    // The first message fills eight rows exactly, and has a character on each boundary between them.
    let messages = [format!("a{}b", "鶴".repeat(170)), "gg".into()];
    for message in &messages {
        harness.sim.client(1).send_chat(ChatScope::All, message).unwrap();
    }
    harness.sim.set_user_data(0, [4; 256]);
    harness.sim.restart_client(0, 0, &harness.map, harness.client.clone()).unwrap();
    harness.run(1.0, firefight);
    harness.sim.client(2).choose(5, 1).unwrap();
    harness.run(1.5, firefight);
    let file = test_match.stop_recording(recording);

    let describe = |entry| match entry {
        Entry::Chat { player: PlayerId(1), audience: Audience::ViewersOf(PlayerId(1)), text, .. } => {
            Some(text)
        }
        Entry::MatchOver { winner, .. } => Some(format!("{winner:?}")),
        Entry::RoundStarted { round, .. } => Some(format!("round {round}")),
        _ => None,
    };
    let logged: Vec<_> = entries(&file).into_iter().filter_map(describe).collect();
    assert_eq!(logged, [&messages[0], "gg", "Player(PlayerId(2))", "round 1"]);
    // The replay is given rules in another state, so the restart must take the recorded initial one.
    let rules = Some(Rulebook::new(Talkative(0)));
    let verification = Replay::new(Reader::new(&file[..]).unwrap(), rules, false).unwrap().verify().unwrap();
    assert!(verification.diverged_at.is_none() && verification.ticks > 300, "{verification:?}");
}

/// Reads names from the start. If its flag is set, it also reads the token of a player who leaves.
#[derive(Clone, Serialize, Deserialize)]
struct ReadsLate(bool, u64);

impl Rules for ReadsLate {
    const NAME: &'static str = "reads-late";

    fn joined(&mut self, game: &mut Game<'_>, player: PlayerId) {
        self.1 += game.player_name(player).unwrap().len() as u64;
    }

    fn left(&mut self, game: &mut Game<'_>, _: PlayerId) {
        for player in game.players().filter(|_| self.0) {
            self.1 += u64::from(game.user_data(player).unwrap()[0]);
        }
    }
}

#[test]
fn user_data_is_recorded_only_if_the_rules_read_it() {
    let record = |reads: bool, secret: u8| {
        let mut setup = small_map(Drive::Buffered);
        setup.simulation.settings.rules.own = Some(Rulebook::new(ReadsLate(reads, 0)));
        let mut test_match = TestMatch::empty(setup);
        // One player is in the first checkpoint, and the other joins later.
        let mut recording = None;
        for client_id in 0..2 {
            test_match.harness.sim.set_user_data(client_id, [secret; 256]);
            test_match.harness.join(clean_link(20));
            test_match.harness.wait(0.4);
            recording.get_or_insert_with(|| test_match.start_recording());
        }
        test_match.harness.sim.client(0).leave();
        test_match.harness.wait(0.1);
        let expected_sum = test_match.harness.sim.world().rules().get::<ReadsLate>().unwrap().1;
        let file = test_match.stop_recording(recording.unwrap());
        let rules = Some(Rulebook::new(ReadsLate(reads, 0)));
        let mut replay = Replay::new(Reader::new(&file[..]).unwrap(), rules, false).unwrap();
        assert_eq!(replay.verify().unwrap().diverged_at, None);
        assert_eq!(replay.rules().get::<ReadsLate>().unwrap().1, expected_sum);
        (unpack_chunks(&file).unwrap(), expected_sum)
    };
    let unread = record(false, 7);
    assert!(unread == record(false, 200), "the file depends on the user data");
    assert_eq!(record(true, 7).1, unread.1 + 14);
}
