//! The lifecycle of a connection between a well-behaved client and server.

use std::collections::BTreeSet;
use std::thread;

use tickshot_net::DisconnectReason::{Closed, Left, Replaced, TimedOut};
use tickshot_net::netcode::{
    ClientPool, ClientState, EndReason, Server, ServerError, Token, TokenError, TokenTerms,
};
use tickshot_net::{Datagram, DropReason, Outbox};

use crate::harness::OwnedEvent::{Connected, Disconnected, Payload};
use crate::harness::{Harness, KEY, PROTOCOL, SERVER, address, config, ms, send};

#[test]
fn token_chooses_its_pool_and_its_holder_cannot_change_that() {
    const OTHER: u64 = PROTOCOL + 1;
    let mut harness = Harness::new(1);
    let mut with_pool = config(&[SERVER], 1);
    with_pool.second_pool = Some(ClientPool { protocol_id: OTHER, max_clients: 1 });
    (harness.server, harness.inbox) = Server::new(with_pool).unwrap();
    harness.senders = vec![None; 2];

    for (minted, claimed) in [(PROTOCOL, OTHER), (OTHER, PROTOCOL)] {
        let mut bytes = harness.mint(&TokenTerms::new(minted, 7, &[SERVER])).to_bytes();
        // The standard puts the protocol id after the 13 bytes of its version.
        bytes[13..21].copy_from_slice(&claimed.to_le_bytes());
        let request = harness.request(Token::from_bytes(&bytes).unwrap());
        assert_eq!(harness.expect_drop(address(9), &request), DropReason::Forged);
    }

    let states =
        [(OTHER, 7, 1), (OTHER, 8, 2), (PROTOCOL, 7, 3), (PROTOCOL, 8, 4)].map(|(protocol, id, host)| {
            let mut client =
                harness.player(harness.mint(&TokenTerms::new(protocol, id, &[SERVER])), address(host));
            harness.run(2, &mut [&mut client]);
            client.client.state()
        });
    let denied = ClientState::Ended(EndReason::Denied);
    let connected = |client, max_clients| ClientState::Connected { client, max_clients };
    assert_eq!(states, [connected(1, 2), denied, connected(0, 1), denied]);
    assert_eq!(harness.drain_events(), [Connected(7), Connected(7)]);
}

#[test]
fn client_connects_sends_and_disconnects() {
    let mut harness = Harness::new(4);
    let mut terms = TokenTerms::new(PROTOCOL, 42, &[SERVER]);
    terms.user_data[255] = 9;
    let token = Token::from_bytes(&harness.mint(&terms).to_bytes()).unwrap();
    let mut player = harness.player(token, address(1));
    harness.run(2, &mut [&mut player]);
    assert_eq!(player.client.state(), ClientState::Connected { client: 0, max_clients: 4 });
    assert_eq!(harness.drain_events(), [Connected(42)]);
    assert_eq!((harness.sender(0).user_data(), harness.sender(0).address()), (&terms.user_data, address(1)));

    let mut outbox = Outbox::default();
    send(player.client.sealer(&mut outbox), b"bye");
    player.client.disconnect(&mut outbox);
    for datagram in outbox.datagrams() {
        harness.inject(address(1), datagram.bytes());
    }
    assert_eq!(harness.drain_events(), [Payload(0, b"bye".into()), Disconnected(42, Left)]);
}

#[test]
fn payload_to_an_unconfirmed_client_follows_a_keep_alive() {
    let mut harness = Harness::new(1);
    let mut player = harness.player(harness.token(1), address(1));
    harness.run(1, &mut [&mut player]);
    let mut outbox = Outbox::default();
    player.client.update(harness.time.now, &mut outbox);
    let _lost = harness.inject(address(1), outbox.datagrams()[0].bytes());
    harness.drain_events();

    for expected in [2, 1] {
        outbox.clear();
        send(harness.sender(0).sealer(&mut outbox), b"welcome");
        assert_eq!(outbox.datagrams().len(), expected);
        player.deliver(harness.time.now, outbox.datagrams());
        harness.run(1, &mut [&mut player]);
    }
    assert_eq!(player.payloads, [b"welcome"; 2]);
}

#[test]
fn keep_alives_hold_a_quiet_connection_and_silence_ends_it_at_both_ends() {
    let mut harness = Harness::new(1);
    let mut player = harness.join(1, address(1));
    harness.run(128 * 30, &mut [&mut player]);
    harness.run(128 * 9, &mut []);
    assert_eq!(harness.drain_events(), [Connected(1)]);
    harness.run(129, &mut []);
    assert_eq!(harness.drain_events(), [Disconnected(1, TimedOut)]);
    harness.run(1, &mut [&mut player]);
    assert_eq!(player.client.state(), ClientState::Ended(EndReason::TimedOut));
}

#[test]
fn kicked_client_receives_the_reason_first_and_the_old_handle_stops_sending() {
    let mut harness = Harness::new(1);
    let mut player = harness.join(1, address(1));
    harness.drain_events();
    let sender = harness.sender(0);
    let mut outbox = Outbox::default();
    send(sender.sealer(&mut outbox), b"cheating");
    sender.disconnect(&mut outbox);
    player.deliver(harness.time.now, outbox.datagrams());
    assert_eq!(player.payloads, [b"cheating"]);
    assert_eq!(player.client.state(), ClientState::Ended(EndReason::ClosedByServer));

    harness.join(2, address(2));
    outbox.clear();
    send(sender.sealer(&mut outbox), b"late");
    sender.disconnect(&mut outbox);
    harness.run(1, &mut []);
    assert!(outbox.datagrams().is_empty());
    assert_eq!(harness.drain_events(), [Disconnected(1, Closed), Connected(2)]);
}

#[test]
fn fresh_token_replaces_the_old_connection_only_once_it_has_answered_even_on_a_full_server() {
    for new_address in [address(1), address(2)] {
        let mut harness = Harness::new(1);
        let mut old = harness.join(7, address(1));
        let mut new = harness.player(harness.token(7), new_address);
        harness.run(1, &mut [&mut old, &mut new]);
        harness.inject(address(1), &old.seal(b"old"));
        assert_eq!(harness.drain_events(), [Connected(7), Payload(0, b"old".into())]);

        let late = old.seal(b"late");
        harness.run(1, &mut [&mut old, &mut new]);
        harness.expect_drop(address(1), &late);
        harness.inject(new_address, &new.seal(b"new"));
        assert_eq!(
            harness.drain_events(),
            [Disconnected(7, Replaced), Connected(7), Payload(0, b"new".into())]
        );
        assert_eq!(old.client.state(), ClientState::Ended(EndReason::ClosedByServer));
    }
}

#[test]
fn full_server_denies_and_the_token_stays_valid() {
    let mut harness = Harness::new(1);
    harness.join(1, address(1));
    let token = harness.token(2);
    let mut second = harness.player(token.clone(), address(2));
    harness.run(2, &mut [&mut second]);
    assert_eq!(second.client.state(), ClientState::Ended(EndReason::Denied));
    assert_eq!(harness.server.counters().dropped(DropReason::ServerFull), 1);

    harness.server.disconnect_all(&mut Outbox::default());
    let mut second = harness.player(token, address(2));
    harness.run(2, &mut [&mut second]);
    assert!(second.client.is_connected());
}

#[test]
fn client_tries_each_server_until_its_token_expires() {
    let mut harness = Harness::new(1);
    let dead = [address(9); 3];
    let dead_first = [address(9), SERVER];
    let [mut lucky, mut unanswered, mut expired] =
        [(&dead_first[..], 60), (&dead, 60), (&dead, 2)].map(|(servers, valid_s)| {
            let mut terms = TokenTerms::new(PROTOCOL, 1, servers);
            terms.timeout_s = 1;
            terms.valid_s = valid_s;
            harness.player(harness.mint(&terms), address(1))
        });
    harness.run(128 * 3 + 5, &mut [&mut lucky, &mut unanswered, &mut expired]);
    assert!(lucky.client.is_connected());
    assert_eq!(unanswered.client.state(), ClientState::Ended(EndReason::RequestTimedOut));
    assert_eq!(expired.client.state(), ClientState::Ended(EndReason::TokenExpired));
}

fn assert_nonces_differ(datagrams: &[Datagram]) {
    let sealed = datagrams.iter().map(Datagram::bytes).filter(|bytes| bytes[0] != 0);
    let nonces: Vec<_> = sealed.map(|bytes| &bytes[1..=usize::from(bytes[0] >> 4)]).collect();
    assert!(nonces.len() > 1000);
    assert_eq!(nonces.iter().collect::<BTreeSet<_>>().len(), nonces.len());
}

#[test]
fn no_nonce_repeats_when_both_ends_restart_with_the_same_token() {
    let mut harness = Harness::new(1);
    let token = harness.token(1);
    let mut up = Vec::new();
    let mut down = Vec::new();
    for _restart in 0..3 {
        harness = Harness { time: harness.time, ..Harness::new(1) };
        let mut player = harness.player(token.clone(), address(1));
        harness.run(2, &mut [&mut player]);
        harness.drain_events();
        // Send for a third of a second at a channel's maximum packet rate.
        for _ in 0..40 {
            let mut outbox = Outbox::default();
            for _ in 0..12 {
                send(harness.sender(0).sealer(&mut outbox), b"down");
                up.push(Datagram::new(SERVER.into(), &player.seal(b"up")));
            }
            player.deliver(harness.time.now, outbox.datagrams());
            harness.run(1, &mut [&mut player]);
        }
        up.extend(player.sent);
        down.extend(player.delivered);
    }
    assert_nonces_differ(&up);
    assert_nonces_differ(&down);
}

#[test]
fn no_nonce_repeats_when_jobs_seal_while_the_server_sends_keep_alives() {
    let mut harness = Harness::new(1);
    let mut player = harness.join(1, address(1));
    harness.drain_events();
    let sender = harness.sender(0);
    let job = || {
        let mut outbox = Outbox::new(4000);
        for _ in 0..2000 {
            send(sender.sealer(&mut outbox), b"x");
        }
        outbox.datagrams().to_vec()
    };
    let mut sent = thread::scope(|scope| {
        let jobs = [scope.spawn(job), scope.spawn(job)];
        harness.run(500, &mut [&mut player]);
        jobs.map(|job| job.join().unwrap()).concat()
    });
    sent.extend(player.delivered);
    assert_nonces_differ(&sent);
}

#[test]
fn connections_wait_for_a_stalled_simulation_and_no_event_is_lost() {
    let mut harness = Harness::new(1);
    let mut expected = Vec::new();
    for round in 0..4 {
        let player = harness.join(1, address(1));
        harness.inject(address(1), &player.seal(&[round]));
        expected.extend([Connected(1), Payload(0, vec![round]), Disconnected(1, Replaced)]);
    }
    let mut waiting = harness.player(harness.token(1), address(1));
    harness.run(30, &mut [&mut waiting]);
    assert_eq!(waiting.client.state(), ClientState::Responding);
    let mut events = harness.drain_events();
    harness.advance(ms(100));
    harness.run(1, &mut [&mut waiting]);
    events.extend(harness.drain_events());
    expected.push(Connected(1));
    assert_eq!(events, expected);
}

#[test]
fn invalid_tokens_and_settings_give_specific_errors() {
    let good = Harness::new(1).token(1).to_bytes();
    let with = |index: usize, byte| {
        let mut bytes = good;
        bytes[index] = byte;
        Token::from_bytes(&bytes).unwrap_err()
    };
    assert_eq!(Token::from_bytes(&good[1..]).unwrap_err(), TokenError::Length(2047));
    assert_eq!([with(11, b'1'), with(28, 1)], [TokenError::Version, TokenError::Lifetime]);
    assert_eq!([with(1089, 0), with(1089, 33), with(1093, 3)], [TokenError::Addresses; 3]);
    for servers in [&[][..], &[SERVER; 33]] {
        assert_eq!(Token::mint(&TokenTerms::new(0, 0, servers), &KEY, 0).unwrap_err(), TokenError::Addresses);
    }
    assert!(matches!(Server::new(config(&[SERVER], 257)), Err(ServerError::MaxClients(257))));
    assert!(matches!(Server::new(config(&[], 1)), Err(ServerError::NoPublicAddress)));
}

#[test]
fn debug_output_shows_no_key() {
    let mut harness = Harness::new(1);
    let token = harness.token(1);
    let mut player = harness.player(token.clone(), address(1));
    harness.run(2, &mut [&mut player]);
    let shown = format!("{token:?} {:?} {:?}", player.client, harness.server);
    let bytes = token.to_bytes();
    for key in [&bytes[1100..1132], &bytes[1132..1164], KEY.as_bytes()] {
        assert!(!shown.contains(format!("{key:?}").trim_matches(['[', ']'])));
    }
}
