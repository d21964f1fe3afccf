//! Who may watch, and what a spectator is to the server.

use tickshot::EndReason;
use tickshot::client::{ChatError, ChatScope, Closed, Event, NoteError, Status};
use tickshot::control::{BanList, BanTarget, Change};
use tickshot::settings::Drive;

use super::{directed, good_link};
use crate::harness::MatchSetup;

#[test]
fn spectators_join_a_full_server_up_to_their_own_limit_and_are_not_players() {
    let mut setup = directed(MatchSetup::duel(10.0), 0.5);
    setup.simulation.settings.server.max_spectators = 2;
    let mut harness = setup.start(good_link());
    harness.events[0].clear();
    let watching = [harness.watch(good_link()), harness.watch(good_link())];
    let refused = [harness.add_spectator(good_link()), harness.join(good_link())];
    harness.wait(0.5);
    for index in refused {
        assert_eq!(harness.sim.client(index).status(), Status::Closed(Closed::Connection(EndReason::Denied)));
    }

    let stats = harness.sim.server_stats();
    let overview = harness.sim.control().overview();
    assert_eq!((stats.players, stats.spectators, overview.players.len()), (2, 2, 2));
    assert_eq!(Vec::from_iter(overview.spectators.iter().map(|info| info.client_id)), [2, 3]);
    assert_eq!(harness.sim.world().scoreboard().players().count(), 2);
    assert_eq!(harness.events[0], []);
    let spectator = harness.sim.client(watching[0]);
    assert_eq!((spectator.player(), spectator.me(), spectator.others().count()), (None, None, 2));
    assert_eq!(spectator.send_chat(ChatScope::All, "behind you"), Err(ChatError::Spectator));
    assert_eq!(spectator.send_note(b"x"), Err(NoteError::Spectator));
    assert_eq!(harness.sim.client(0).spectator(), None);
}

#[test]
fn one_client_id_can_play_and_watch_and_user_data_makes_no_spectator() {
    let mut harness = directed(MatchSetup::duel(10.0), 0.0).start_empty();
    harness.sim.set_user_data(0, std::array::from_fn(|index| b"tickspec"[index % 8]));
    harness.join(good_link());
    harness.sim.set_spectator(0, true);
    harness.events.push(Vec::new());
    harness.sim.add_client_as(0, &harness.map, harness.client.clone(), good_link()).unwrap();
    harness.wait(1.0);
    assert_eq!([harness.status_text(0), harness.status_text(1)], ["Playing"; 2]);
    assert_eq!([0, 1].map(|index| harness.sim.client(index).player().is_some()), [true, false]);
}

#[test]
fn spectator_is_kicked_and_banned_at_once_and_its_place_is_freed() {
    let mut setup = directed(MatchSetup::solo(), 1.0);
    setup.simulation.settings.server.max_spectators = 2;
    let mut harness = setup.start(good_link());
    let control = harness.sim.control();
    let [kicked, banned] = [(); 2].map(|()| harness.watch(good_link()));
    control.kick(kicked as u64, "no").unwrap();
    control.set_bans(BanList::new([(BanTarget::client(banned as u64), "never")])).unwrap();
    harness.wait(0.2);
    assert_eq!(harness.status_text(kicked), "kicked from the server: no");
    assert_eq!(harness.status_text(banned), "banned from the server: never");

    for index in [kicked, banned] {
        harness.sim.restart_client(index, index as u64, &harness.map, harness.client.clone()).unwrap();
    }
    harness.wait(0.8);
    assert_eq!(
        [0, kicked, banned].map(|index| harness.status_text(index)),
        ["Playing", "Playing", "banned from the server: never"]
    );
    let notices = std::iter::from_fn(|| control.poll_spectator_notice());
    let joins: Vec<_> =
        notices.filter(|notice| notice.change == Change::Joined).map(|notice| notice.client_id).collect();
    assert_eq!(joins, [1, 2, 1]);
    assert_eq!(
        std::iter::from_fn(|| control.poll_notice()).count(),
        1,
        "only the player has a player's notice"
    );
}

#[test]
fn lockstep_does_not_wait_for_a_spectator_who_stalls() {
    let mut setup = directed(MatchSetup::solo(), 0.5);
    setup.simulation.settings.drive.mode = Drive::Lockstep;
    let mut harness = setup.start(good_link());
    let spectator = harness.watch(good_link());
    harness.sim.stall_client(spectator, std::time::Duration::from_secs(3));
    let before = harness.sim.server_stats().ticks;
    harness.sim.client(0).send_chat(ChatScope::All, "still here").unwrap();
    harness.wait(4.0);
    assert!(harness.sim.server_stats().ticks - before > 480);
    assert!(harness.has_event(spectator, |event| matches!(event, Event::Chat { .. })));
    let behind_ticks =
        harness.sim.world().tick().0 - harness.sim.client(spectator).newest_snapshot_tick().unwrap();
    assert!((55..75).contains(&behind_ticks), "{behind_ticks}");
}

#[test]
fn server_with_no_room_for_spectators_denies_them() {
    let mut setup = MatchSetup::solo();
    setup.simulation.settings.server.max_spectators = 0;
    let mut harness = setup.start_empty();
    let spectator = harness.add_spectator(good_link());
    harness.wait(0.3);
    assert_eq!(harness.sim.client(spectator).status(), Status::Closed(Closed::Connection(EndReason::Denied)));
}
