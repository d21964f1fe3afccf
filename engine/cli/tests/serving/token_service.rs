//! Joining by URL, through a server's token service.

use std::fs;
use std::net::{SocketAddr, UdpSocket};

use tickshot::client::Status;
use tickshot::{PROTOCOL_ID, Token, TokenTerms};
use tickshot_join::{Entrance, Identity, JoinError, Password, read_key};

use super::http_client::{eventually, get, metric, post};
use super::process::{Process, TestDir, json};
use super::test_client::TestClient;
use super::test_client::forward_as_nat;
use crate::program::{Run, command, tickshot};

const PASSWORD: &str = "open sesame";

fn entrance(http: SocketAddr, password: &str) -> Entrance {
    Entrance::new(&format!("http://{http}"), None, Password::new(password)).unwrap()
}

fn token_request(password: &str) -> String {
    format!(r#"{{"secret": "{}", "password": "{password}"}}"#, "0".repeat(64))
}

fn serve_with_password(dir: &TestDir, flags: &str) -> (Process, SocketAddr, SocketAddr) {
    fs::write(dir.file("password"), format!("{PASSWORD}\r\n")).unwrap();
    Process::serve_with_http(dir, &format!("--token-desk --password-file @password {flags}"))
}

#[test]
fn bots_join_by_url_with_the_password_and_not_without() {
    let dir = TestDir::new(20);
    let (_server, _, http) = serve_with_password(&dir, "");
    let bots = |password: &str| {
        let line = format!("bots --connect http://{http} --count 2 --seconds 0.1 --json");
        Run::of(command(dir.args(&line)).env("TICKSHOT_PASSWORD", password))
    };
    let right = bots(PASSWORD);
    let wrong = bots("open barley");
    assert_eq!((right.code, &json(&right)["connected"]), (0, &2.into()), "{right:#?}");
    assert_eq!((wrong.code, &json(&wrong)["connected"]), (1, &0.into()), "{wrong:#?}");
    assert!(wrong.stderr.contains("2 of 2 bots failed to join: the server wants its password"), "{wrong:#?}");
    assert!(matches!(entrance(http, "").token(&Identity::generate().unwrap()), Err(JoinError::Password)));
    assert_eq!(metric(http, r#"tickshot_token_requests_total{result="wrong_password"}"#), 2.0);
}

#[test]
fn service_admits_spectators_only_if_the_operator_allows_it() {
    let dir = TestDir::new(20);
    let ask = |http| entrance(http, PASSWORD).for_spectator().token(&Identity::generate().unwrap());
    let (_closed, _, http) = serve_with_password(&dir, "");
    assert!(matches!(ask(http), Err(JoinError::NoSpectators)));
    assert_eq!(metric(http, r#"tickshot_token_requests_total{result="no_spectators"}"#), 1.0);

    let (_open, _, http) = serve_with_password(&dir, "--spectator-tokens --spectator-delay-s 0");
    let mut spectator = TestClient::playing(&dir, ask(http).unwrap(), "sue");
    spectator.play_until(|| metric(http, "tickshot_spectators") == 1.0);
    let status: serde_json::Value = serde_json::from_slice(&get(http, "/status").body).unwrap();
    assert_eq!([&status["players"], &status["spectators"]], [0, 1]);
    let as_player = entrance(http, PASSWORD).token(&Identity::generate().unwrap());
    assert_eq!(as_player.unwrap().protocol_id(), PROTOCOL_ID);
}

#[test]
fn service_logs_its_addresses_and_gives_banned_clients_the_reason() {
    let dir = TestDir::new(20);
    fs::write(dir.file("bans"), "version = 1\n[[ban]]\nwho = '127.0.0.0/8'\nreason = 'spam'").unwrap();
    let (mut server, game, http) = serve_with_password(&dir, "--bans @bans");
    assert_eq!(server.wait_for("token desk open "), format!("servers=\"{game}\" has_password=true"));
    assert!(server.wait_for("bans read ").ends_with("bans=1"));
    let ask = || entrance(http, PASSWORD).token(&Identity::generate().unwrap());
    assert_eq!(ask().unwrap_err().to_string(), "the server has banned this player or address: spam");

    // The file is damaged and then fixed, with no change to its time or length.
    let replace = |text: &str| {
        fs::write(dir.file("temporary"), text).unwrap();
        let temporary = fs::File::options().write(true).open(dir.file("temporary")).unwrap();
        temporary.set_modified(std::time::UNIX_EPOCH).unwrap();
        fs::rename(dir.file("temporary"), dir.file("bans")).unwrap();
    };
    replace("version = ?");
    server.wait_for("the bans stay as they were");
    replace("version = 1");
    server.wait_for("bans=0");
    ask().unwrap();
}

#[test]
fn only_the_same_identity_gets_a_crashed_players_slot() {
    let dir = TestDir::new(20);
    let (mut server, _, http) = Process::serve_with_http(&dir, "--token-desk --max-players 1");
    let service = entrance(http, "");
    let ada = Identity::generate().unwrap();
    let _crashed = TestClient::playing(&dir, service.token(&ada).unwrap(), "ada");
    let id = server.wait_for("player joined ").split(' ').next().unwrap().to_owned();

    let mut stranger = TestClient::new(&dir, service.token(&Identity::generate().unwrap()).unwrap(), "ada");
    eventually(|| stranger.frame() != Status::Connecting);
    assert!(matches!(stranger.frame(), Status::Closed(closed) if closed.to_string().contains("full")));
    let _back = TestClient::playing(&dir, service.token(&ada).unwrap(), "ada");
    assert!(server.wait_for("player returned ").starts_with(&id));
}

#[test]
fn services_random_key_admits_no_token_minted_with_the_public_one_and_none_twice() {
    let dir = TestDir::new(20);
    let (_server, game, http) = Process::serve_with_http(&dir, "--token-desk");
    let me = Identity::generate().unwrap();
    let used = entrance(http, "").token(&me).unwrap();
    drop(TestClient::playing(&dir, used.clone(), ""));
    let foreign = Entrance::new(&game.to_string(), None, None).unwrap().token(&me).unwrap();
    for (token, reason) in [(used, "token_used"), (foreign, "forged")] {
        let series = format!("tickshot_packets_dropped_total{{reason=\"{reason}\"}}");
        assert_eq!(
            TestClient::new(&dir, token, "").play_until(|| metric(http, &series) > 0.0),
            Status::Connecting
        );
    }
}

#[test]
fn behind_nat_tokens_name_the_public_address_and_no_other_is_taken() {
    let dir = TestDir::new(20);
    tickshot(["keygen", "--out", &dir.file("key")]).done();
    let router = UdpSocket::bind("127.0.0.1:0").unwrap();
    let public = router.local_addr().unwrap();
    let (_server, game, http) =
        Process::serve_with_http(&dir, &format!("--token-desk --key-file @key --public-address {public}"));
    forward_as_nat(router, game);
    let token = entrance(http, "").token(&Identity::generate().unwrap()).unwrap();
    assert_eq!(token.servers(), [public]);
    TestClient::playing(&dir, token, "");

    let key = read_key(dir.file("key")).unwrap();
    let direct = tickshot_join::mint(&TokenTerms::new(PROTOCOL_ID, 7, &[game]), &key).unwrap();
    let is_refused = || metric(http, r#"tickshot_packets_dropped_total{reason="wrong_server"}"#) > 0.0;
    assert_eq!(TestClient::new(&dir, direct, "").play_until(is_refused), Status::Connecting);
}

#[test]
fn public_address_may_be_a_host_name_and_must_suit_the_socket() {
    let dir = TestDir::new(20);
    fs::write(dir.file("c.toml"), "[server]\npublic_addresses = ['localhost']").unwrap();
    for flags in ["--public-address localhost", "--config @c.toml"] {
        let (_server, game, http) = Process::serve_with_http(&dir, &format!("--token-desk {flags}"));
        let token = entrance(http, "").token(&Identity::generate().unwrap()).unwrap();
        assert_eq!(token.servers(), [game]);
        TestClient::playing(&dir, token, "");
    }
    let line = "serve --bind 127.0.0.1:0 --seconds 0.1 --tracy off --public-address [::1]:9";
    let refusal = tickshot(dir.args(line)).refused();
    assert!(refusal.contains("cannot serve IPv6") && refusal.lines().count() == 1, "{refusal}");
}

#[test]
fn wrong_guesses_exhaust_an_address_rate_limit_and_only_a_trusted_proxy_can_name_another() {
    for (flags, after_limit) in [("", 429), ("--trusted-proxy 127.0.0.0/8", 200)] {
        let dir = TestDir::new(20);
        let (_server, _, http) = serve_with_password(&dir, &format!("--tokens-per-minute 2 {flags}"));
        let ask = |from, password| {
            post(http, "/token", &format!("x-forwarded-for: {from}\r\n"), &token_request(password))
        };
        let responses = ["a", "b", PASSWORD].map(|password| ask("192.0.2.1", password));
        assert_eq!(responses.each_ref().map(|response| response.status), [401, 401, 429]);
        assert!(responses[2].head.contains("retry-after: "), "{responses:?}");
        // Two other addresses are tried, because one may hash to the same rate limiter as the first.
        assert_eq!(ask("192.0.2.2", PASSWORD).status.min(ask("192.0.2.3", PASSWORD).status), after_limit);
    }
}

#[test]
#[cfg(unix)]
fn no_key_password_secret_or_token_reaches_the_log() {
    let dir = TestDir::new(20);
    tickshot(["keygen", "--out", &dir.file("key")]).done();
    let (mut server, _, http) = serve_with_password(&dir, "--key-file @key --log-level debug --bots 1");
    let token = post(http, "/token", "", &token_request(PASSWORD)).body;
    let _guest = TestClient::playing(&dir, Token::from_bytes(&token).unwrap(), "");
    let mistakes =
        [token_request("open barley"), format!("{{\"secret\": \"{PASSWORD}\"}}"), format!("\"{PASSWORD}\"")];
    let responses =
        mistakes.map(|body| post(http, &format!("/token?p={}", PASSWORD.replace(' ', "+")), "", &body));
    assert_eq!(responses.each_ref().map(|response| response.status), [401, 400, 400]);
    // The id is the start of `head -c 32 /dev/zero | sha256sum`.
    server.wait_for(&format!("player joined client_id=\"{}\"", 0x6668_7aad_f862_bd77_u64));
    server.signal(rustix::process::Signal::TERM);

    let output = server.finish().stderr
        + &responses.map(|response| String::from_utf8(response.body).unwrap()).concat();
    assert!(output.contains("token issued") && output.contains("token refused"), "{output}");
    assert!(!output.contains("sesame") && !output.contains("barley"), "{output}");
    // Keys and tokens are long, whether as digits, in base64 or as a list of numbers.
    let is_long = |word: &str| word.len() > 24 || word.matches(',').count() > 8;
    let compact = output.replace(", ", ",");
    let mut words = compact.split(|letter: char| !letter.is_alphanumeric() && !"+,".contains(letter));
    assert_eq!(words.find(|word| is_long(word)), None, "{output}");
}

#[test]
fn service_that_cannot_work_is_refused_and_a_server_without_one_says_so() {
    let dir = TestDir::new(20);
    let serve = |flags: &str| {
        command(dir.args(&format!("serve --bind 127.0.0.1:0 --seconds 0.1 --tracy off {flags}")))
    };
    assert!(Run::of(&mut serve("--token-desk")).refused().contains("--http"));
    let empty = Run::of(serve("--token-desk --http 127.0.0.1:0").env("TICKSHOT_PASSWORD", "")).refused();
    assert!(empty.contains("TICKSHOT_PASSWORD: must hold a password"), "{empty}");

    let (_server, _, http) = Process::serve_with_http(&dir, "");
    let error = entrance(http, "").token(&Identity::generate().unwrap()).unwrap_err();
    assert!(error.to_string().contains("--token-desk"), "{error}");
}
