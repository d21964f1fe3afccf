//! The results file, the public status, and a rotation that the rules move on.

use std::fs;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tickshot::PlayerId;
use tickshot::assets::Config;
use tickshot::client::{ClientSettings, Status};
use tickshot::rules::{Game, Rules, Team, Winner};
use tickshot::udp::{DEVELOPMENT_KEY, UdpClient};
use tickshot::{PROTOCOL_ID, TokenTerms};
use tickshot_host::{Host, HostError};

use crate::http_client::{eventually, get};
use crate::setup::{TestMap, play_until};

/// A note wins the round for its sender's team, and the match for its sender.
#[derive(Clone, Serialize, Deserialize)]
struct FirstToSpeak;

impl Rules for FirstToSpeak {
    const NAME: &'static str = "first-to-speak";
    const ENDS_MATCH: bool = true;

    fn heard(&mut self, game: &mut Game<'_>, player: PlayerId, _: &[u8]) {
        game.set_team(player, Some(Team(1)));
        game.set_team_score(Team(1), 13).unwrap();
        game.add_score(player, 5);
        game.end_round(Winner::Team(Team(1)));
        game.end_match(Winner::Player(player));
    }
}

#[test]
fn results_and_status_follow_a_match_that_the_rules_end() {
    let map = TestMap::new();
    let folder = map.0.path();
    fs::copy(folder.join("floor.obj"), folder.join("next.obj")).unwrap();
    let config = "server = { bind = '127.0.0.1:0', threads = 1, max_players = 2 }\n\
                  rules.intermission_s = 0.3\n\
                  rotation = { rounds = 50, maps = ['floor.obj', 'next.obj'] }";
    fs::write(folder.join("tickshot.toml"), config).unwrap();
    let file = folder.join("results.jsonl");
    fs::write(&file, "{\"cut by a cra").unwrap();
    let mut options = map.options();
    options.config = Config::load(folder.join("tickshot.toml")).unwrap();
    options.results = Some(file.clone());
    let host = Host::start_with(options, FirstToSpeak).unwrap();
    let status =
        || serde_json::from_slice::<Value>(&get(host.http_address().unwrap(), "/status").body).unwrap();

    let servers = [host.address()];
    let mut terms = TokenTerms::new(PROTOCOL_ID, u64::MAX, &servers);
    terms.user_data[..6].copy_from_slice(b"secret");
    terms.timeout_s = 100;
    let mut settings = ClientSettings::default();
    settings.name = "\"鶴\"\n\u{202e}}".into();
    let token = tickshot_join::mint(&terms, &DEVELOPMENT_KEY).unwrap();
    let mut client = UdpClient::new(token, &map.config().prepare().unwrap().map, settings);
    play_until(&mut client, |status| {
        let overview = host.status().overview;
        status == Status::Playing && overview.change_is_waiting && overview.players.len() == 1
    });
    let expected = json!({
        "map": "floor", "mode": "first-to-speak", "players": 1, "reserved_slots": 0, "max_players": 2,
        "spectators": 0, "max_spectators": 8,
        "round": 1, "seconds_left": null, "is_stopping": false,
    });
    assert_eq!(status(), expected);

    client.client_mut().send_note(b"").unwrap();
    play_until(&mut client, |_| status()["map"] == "next");
    // Lines are written while the server runs.
    eventually(|| fs::read_to_string(&file).unwrap().lines().count() == 3);
    host.stop();
    host.wait().unwrap();

    let text = fs::read_to_string(&file).unwrap();
    let mut lines: Vec<Value> =
        text.lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect();
    for line in &mut lines {
        let line = line.as_object_mut().unwrap();
        assert!(line.remove("time").unwrap().as_str().unwrap().ends_with('Z'));
        assert!((0.0..60.0).contains(&line.remove("duration_s").unwrap().as_f64().unwrap()));
    }
    let (client_id, name) = ("18446744073709551615", "\"鶴\"}");
    let mut expected = json!({
        "event": "round", "map": "floor", "mode": "first-to-speak", "match": 1, "round": 1, "aborted": false,
        "winner": { "team": 1 }, "team_scores": [0, 13, 0, 0],
        "players": [{
            "player": 0, "client_id": client_id, "name": name, "team": 1, "score": 5, "kills": 0, "deaths": 0,
            "left": false,
        }],
    });
    assert_eq!(lines[0], expected);
    expected["event"] = json!("match");
    expected["winner"] = json!({ "player": 0, "client_id": client_id, "name": name });
    assert_eq!(lines[1], expected);
    let outcome =
        |line: &Value| json!([line["event"], line["map"], line["match"], line["aborted"], line["winner"]]);
    let cut_short: Vec<_> = lines[2..].iter().map(outcome).collect();
    assert_eq!(cut_short, [json!(["round", "next", 2, true, null]), json!(["match", "next", 2, true, null])]);
}

#[test]
fn results_file_that_cannot_be_opened_is_refused_at_the_start() {
    let map = TestMap::new();
    let mut options = map.options();
    options.results = Some(map.0.path().join("missing/results.jsonl"));
    assert!(
        matches!(Host::start(options), Err(HostError::Results(error)) if error.contains("results.jsonl"))
    );
}
