//! `tickshot admin` and signals, against servers that each have a folder of their own for sockets.
#![cfg(unix)]

use std::fs;
use std::io::Write;
use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tickshot::client::Status;
use tickshot::udp::DEVELOPMENT_KEY;
use tickshot::{PROTOCOL_ID, TokenTerms};

use super::http_client::{eventually, post};
use super::process::{Process, TestDir, json};
use super::test_client::TestClient;
use crate::program::{Run, command};

/// Returns a command whose working, home and temporary folders are all `dir`, so that it sees no other server.
fn program(dir: &TestDir, line: &str) -> Command {
    let mut program = command(line.split(' '));
    program.current_dir(dir.file("")).env("TMPDIR", dir.file("")).env_remove("XDG_RUNTIME_DIR");
    program.env("HOME", dir.file("")).env_remove("XDG_STATE_HOME");
    program
}

fn run(dir: &TestDir, line: &str) -> Run {
    Run::of(&mut program(dir, line))
}

fn admin(dir: &TestDir, line: &str) -> Value {
    serde_json::from_str(&run(dir, &format!("admin {line} --json")).done()).unwrap()
}

fn serve(dir: &TestDir, flags: &str) -> (Process, SocketAddr) {
    let line =
        format!("serve --bind 127.0.0.1:0 --seconds 120 --tracy off --threads 1 --max-players 4 {flags}");
    let mut server = Process::of(&mut program(dir, &line));
    let address = server.address_after("listening on ");
    server.wait_for("admin socket");
    (server, address)
}

fn connect(dir: &TestDir, server: SocketAddr, client_id: u64) -> TestClient {
    connect_named(dir, server, client_id, "ann")
}

fn connect_named(dir: &TestDir, server: SocketAddr, client_id: u64, name: &str) -> TestClient {
    let servers = [server];
    let mut terms = TokenTerms::new(PROTOCOL_ID, client_id, &servers);
    terms.timeout_s = 100;
    TestClient::new(dir, tickshot_join::mint(&terms, &DEVELOPMENT_KEY).unwrap(), name)
}

/// Runs frames until the client plays or is disconnected, and returns "playing" or the reason.
fn join_result(client: &mut TestClient) -> String {
    eventually(|| matches!(client.frame(), Status::Playing | Status::Closed(_)));
    if let Status::Closed(closed) = client.frame() { closed.to_string() } else { "playing".into() }
}

/// Runs frames until the client is no longer playing, and returns the reason.
fn disconnect_reason(client: &mut TestClient) -> String {
    eventually(|| client.frame() != Status::Playing);
    join_result(client)
}

/// Returns a folder with a second map, `lot.obj`, and this config in `c.toml`.
fn with_config(config: &str) -> TestDir {
    let dir = TestDir::new(20);
    fs::copy(TestDir::new(25).file("yard.obj"), dir.file("lot.obj")).unwrap();
    fs::write(dir.file("c.toml"), config).unwrap();
    dir
}

#[test]
fn socket_that_is_deleted_with_its_folder_is_made_again() {
    let dir = TestDir::new(20);
    let _server = serve(&dir, "--map yard.obj");
    fs::remove_dir_all(dir.file(&format!("tickshot-{}", rustix::process::geteuid().as_raw()))).unwrap();
    eventually(|| run(&dir, "admin players").code == 0);
}

#[test]
fn spectator_is_listed_apart_from_players_and_can_be_banned_by_name() {
    let dir = with_config("");
    let (mut server, address) = serve(&dir, "--map yard.obj --spectator-delay-s 0.1");
    let watch = |name: &str| {
        run(&dir, &format!("token --spectator --insecure --server {address} --client-id 5 --out token"))
            .done();
        TestClient::new(
            &dir,
            tickshot::Token::from_bytes(&fs::read(dir.file("token")).unwrap()).unwrap(),
            name,
        )
    };
    let mut spectator = watch("sue");
    assert_eq!(join_result(&mut spectator), "playing");
    assert!(server.wait_for("spectator joined").contains("sue"));
    let list = admin(&dir, "players");
    let row = &list["spectators"][0];
    assert_eq!(list["players"].as_array().unwrap().len(), 0);
    assert_eq!([&row["client_id"], &row["name"], &row["state"]], ["5", "sue", "watching"]);
    assert!(run(&dir, "admin players").done().contains("spectators: 1"));

    admin(&dir, "ban sue");
    assert_eq!(disconnect_reason(&mut spectator), "banned from the server");
    assert_eq!(join_result(&mut watch("another")), "banned from the server");
}

#[test]
fn stopping_server_takes_bans_but_no_other_match() {
    let dir = with_config("[rules]\nround_s = 100\n[map]\nfile = 'yard.obj'");
    let (_server, address) = serve(&dir, "--config c.toml --admin-socket s");
    let mut client = connect(&dir, address, 7);
    assert_eq!(join_result(&mut client), "playing");
    let ask = |line: &str| Run::of(program(&dir, line).env("TICKSHOT_ADMIN_SOCKET", "s"));
    assert!(ask("admin stop").done().contains("when the round ends"));
    assert!(ask("admin ban 192.0.2.9:5000").done().contains("banned 192.0.2.9 for ever"));
    for line in ["admin map yard --now", "admin reload --now"] {
        assert!(ask(line).refused().contains("the server is stopping"));
    }
}

#[test]
fn signal_while_the_server_starts_is_an_ordinary_stop() {
    // A sidecar that never answers keeps it from starting.
    let dir = TestDir::new(20);
    let sidecar = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut program = program(&dir, "serve --bind 127.0.0.1:0 --tracy off --agones");
    let server =
        Process::of(program.env("AGONES_SDK_HTTP_PORT", sidecar.local_addr().unwrap().port().to_string()));
    let _asked = sidecar.accept().unwrap();
    server.signal(Signal::TERM);
    assert_eq!(server.finish().code, 0);
}

#[test]
fn signal_ends_a_server_whose_output_nobody_reads() {
    let dir = TestDir::new(20);
    let (output, _unread) = UnixStream::pair().unwrap();
    output.set_nonblocking(true).unwrap();
    while (&output).write(&[0; 512]).is_ok() {}
    output.set_nonblocking(false).unwrap();
    let mut program =
        program(&dir, "serve --bind 127.0.0.1:0 --tracy off --seconds 120 --map yard.obj --json");
    let log = dir.file("log");
    program.stdout(OwnedFd::from(output)).stderr(fs::File::create(&log).unwrap());
    let mut server = program.spawn().unwrap();
    let logged = |text| fs::read_to_string(&log).unwrap().contains(text);
    eventually(|| logged("admin socket"));
    kill_process(Pid::from_child(&server), Signal::TERM).unwrap();
    eventually(|| server.try_wait().unwrap().is_some());
    assert!(server.wait().unwrap().code() == Some(1) && logged("something is stuck"));
}

#[test]
fn player_is_listed_kicked_and_banned_and_the_ban_outlasts_a_killed_server() {
    let dir = TestDir::new(20);
    let (server, address) = serve(&dir, "--map yard.obj --admin-socket s");
    let mut ann = connect(&dir, address, u64::MAX);
    assert_eq!(join_result(&mut ann), "playing");
    let listed = &admin(&dir, "--socket s players")["players"][0];
    assert_eq!((&listed["client_id"], &listed["name"]), (&json!("18446744073709551615"), &json!("ann")));
    assert!(run(&dir, "admin --socket s kick bob").refused().contains("no player has"));
    admin(&dir, "--socket s kick ann --reason idle");
    assert_eq!(disconnect_reason(&mut ann), "kicked from the server: idle");

    let mut ann = connect(&dir, address, 7);
    assert_eq!(join_result(&mut ann), "playing");
    admin(&dir, "--socket s ban ::ffff:127.0.0.9/104 --reason cheating --for 7d");
    assert_eq!(disconnect_reason(&mut ann), "banned from the server: cheating");
    drop(server);

    let (_server, address) = serve(&dir, "--map yard.obj --admin-socket s");
    assert_eq!(join_result(&mut connect(&dir, address, 8)), "banned from the server: cheating");
    assert_eq!(admin(&dir, "--socket s bans")["bans"][0]["who"], "127.0.0.0/8");
    admin(&dir, "--socket s unban 127.0.0.0/8");
    admin(&dir, "--socket s ban 8 --for 1s");
    eventually(|| admin(&dir, "--socket s bans")["bans"] == json!([]));
    eventually(|| join_result(&mut connect(&dir, address, 8)) == "playing");
}

#[test]
fn edit_of_the_ban_file_is_applied_and_a_ban_is_in_force_while_the_file_is_damaged() {
    let dir = with_config("map.file = 'yard.obj'");
    let (mut server, address) = serve(&dir, "--config c.toml --mods .");
    let mut ann = connect(&dir, address, 7);
    assert_eq!(join_result(&mut ann), "playing");
    let file = dir.file("tickshot-bans.toml");
    fs::write(&file, "version = 1\n[[ban]]\nwho = 7\n").unwrap();
    assert_eq!(disconnect_reason(&mut ann), "banned from the server");

    fs::write(&file, "version = 1\n[[ban]]\nwho = 'se").unwrap();
    server.wait_for("the bans stay as they were");
    let refusal = run(&dir, "serve --config c.toml --bind 127.0.0.1:0 --seconds 0.1").refused();
    assert!(refusal.contains("tickshot-bans.toml:3") && refusal.lines().count() == 1, "{refusal}");
    for line in ["ban 9", "bans"] {
        let warning = admin(&dir, line)["warnings"][0].to_string();
        assert!(
            warning.contains("not saved: ban 9") && warning.contains("tickshot-bans.toml:3"),
            "{warning}"
        );
    }
    admin(&dir, "reload");
    assert!(fs::read_to_string(&file).unwrap().ends_with("'se"));
    for client_id in [7, 9] {
        assert_eq!(join_result(&mut connect(&dir, address, client_id)), "banned from the server");
    }

    fs::write(&file, "version = 1\n[[ban]]\nwho = 8\n").unwrap();
    server.wait_for("the bans are saved now");
    assert!(fs::read_to_string(&file).unwrap().ends_with("who = \"8\"\n\n[[ban]]\nwho = \"9\"\n"));
}

#[test]
fn config_and_ban_file_in_the_mods_folder_are_not_mods() {
    let dir = with_config("rules.health = 50");
    fs::write(dir.file("gun.toml"), "weapon.carbine.magazine = 40").unwrap();
    fs::write(dir.file("tickshot-bans.toml"), include_str!("../../../host/tests/data/bans-version-1.toml"))
        .unwrap();
    let summary = run(&dir, "check --strict --config c.toml --mods .").done();
    let mods: Vec<_> = summary.lines().filter_map(|line| line.strip_prefix("mod ")).map(str::trim).collect();
    assert_eq!(mods, ["./gun.toml"]);
}

#[test]
fn bans_are_in_force_from_any_working_folder_and_so_are_those_of_an_old_file() {
    let dir = TestDir::new(20);
    fs::write(dir.file("tickshot-bans.toml"), include_str!("../../../host/tests/data/bans-version-1.toml"))
        .unwrap();
    let (server, _) = serve(&dir, "--map yard.obj");
    admin(&dir, "ban 7");
    drop(server);
    assert!(fs::exists(dir.file(".local/state/tickshot/bans.toml")).unwrap());

    let elsewhere = TestDir::new(20);
    let line = "serve --bind 127.0.0.1:0 --seconds 120 --tracy off --threads 1 --map yard.obj";
    let mut server = Process::of(program(&dir, line).current_dir(elsewhere.file("")));
    let address = server.address_after("listening on ");
    assert_eq!(join_result(&mut connect(&dir, address, 7)), "banned from the server");
    assert_eq!(
        join_result(&mut connect(&dir, address, u64::MAX)),
        r#"banned from the server: said "C:\new" 壁"#
    );
    assert_eq!(join_result(&mut connect(&dir, address, 9)), "playing");
}

#[test]
fn ambiguous_player_is_refused_over_the_socket_and_http_until_by_says_which() {
    let dir = TestDir::new(20);
    run(&dir, "keygen --out secret").done();
    let (mut server, address) = serve(&dir, "--map yard.obj --http 127.0.0.1:0 --admin-secret-file secret");
    let over_http = format!(" --url http://{} --secret-file secret", server.address_after("HTTP on "));
    let mut clients =
        [(1, "0.0.0.0/0"), (2, "101"), (101, "ann")].map(|(id, name)| connect_named(&dir, address, id, name));
    for client in &mut clients {
        assert_eq!(join_result(client), "playing");
    }
    for line in ["ban 0.0.0.0/0", "ban 101", "kick 101"] {
        for way in ["", &over_http] {
            assert!(run(&dir, &format!("admin {line}{way}")).refused().contains("--by name"));
        }
    }
    assert_eq!(admin(&dir, "bans"), json!({ "bans": [] }));
    assert_eq!(admin(&dir, "kick 101 --by id")["done"], r#"kicked 101, "ann""#);
    assert_eq!(admin(&dir, "ban 0.0.0.0/0 --by name")["done"], "banned 1 for ever");
    assert_eq!(admin(&dir, &format!("ban 101 --by name{over_http}"))["done"], "banned 2 for ever");
}

#[test]
fn name_that_different_maps_share_is_refused_until_a_path_or_an_entry_says_which() {
    let dir = with_config("rotation.maps = ['yard.obj', 'lot.obj', 'old/yard.obj', 'lot.obj']");
    fs::create_dir(dir.file("old")).unwrap();
    fs::copy(dir.file("lot.obj"), dir.file("old/yard.obj")).unwrap();
    let _server = serve(&dir, "--config c.toml");
    for line in ["admin map yard", "admin map yard.obj", "admin map yard --entry 2"] {
        let refusal = run(&dir, line).refused();
        assert!(refusal.contains("--entry 1 for yard.obj, or --entry 3 for old/yard.obj"), "{refusal}");
    }
    for (line, map) in [("map lot", "lot"), ("map yard --entry 1", "yard"), ("map old/yard.obj", "yard")] {
        assert_eq!(admin(&dir, line)["done"], format!("changing to {map} now"));
    }
}

#[test]
fn each_server_has_a_private_socket_and_clients_that_hang_delay_no_other() {
    let dir = TestDir::new(20);
    assert!(run(&dir, "admin players").refused().contains("no server"));
    let [(first, one), (_second, other)] = [(); 2].map(|()| serve(&dir, "--map yard.obj"));
    let refusal = run(&dir, "admin players").refused();
    assert!(refusal.contains(&one.to_string()) && refusal.contains(&other.to_string()), "{refusal}");

    let folder = dir.file(&format!("tickshot-{}", rustix::process::geteuid().as_raw()));
    let socket = format!("{folder}/{one}.sock");
    assert_eq!(
        [&folder, &socket].map(|path| fs::metadata(path).unwrap().permissions().mode() & 0o777),
        [0o700, 0o600]
    );
    let second_use = run(&dir, &format!("serve --map yard.obj --bind 127.0.0.1:0 --admin-socket {socket}"));
    assert!(second_use.refused().contains("another server has it"));
    let hang = |_| UnixStream::connect(&socket).inspect(|mut stream| drop(stream.write(b"{"))).unwrap();
    let _hanging: Vec<_> = (0..100).map(hang).collect();
    assert_eq!(admin(&dir, &format!("--server {} stop", one.port()))["done"], "stopping now");
    assert_eq!(first.finish().code, 0);
    assert!(!fs::exists(&socket).unwrap());
    assert!(run(&dir, "admin players").done().starts_with("yard, round"));
}

#[test]
fn http_takes_the_secret_any_number_of_times_and_only_a_few_guesses() {
    let dir = TestDir::new(20);
    for name in ["right", "wrong"] {
        run(&dir, &format!("keygen --out {name}")).done();
    }
    let (mut server, _) = serve(&dir, "--map yard.obj --http 127.0.0.1:0 --admin-secret-file right");
    let http = server.address_after("HTTP on ");
    let with = |secret| run(&dir, &format!("admin say hello --url http://{http} --secret-file {secret}"));
    for _ in 0..7 {
        assert_eq!(with("right").done(), "said \"hello\"\n");
    }
    assert!(with("wrong").refused().contains("the secret is missing or wrong"));
    let guess = || post(http, "/admin", "", r#"{"command":"stop"}"#).status;
    assert!((0..20).map(|_| guess()).take_while(|&status| status == 401).count() < 10);
    assert_eq!(guess(), 429);
    server.signal(Signal::TERM);
    let secret = fs::read_to_string(dir.file("right")).unwrap();
    assert!(!server.finish().stderr.contains(secret.trim()));
}

#[test]
fn bots_follow_the_rotation_and_each_round_is_recorded_whole() {
    let rules = "[rules]\nround_s = 1\nintermission_s = 0.3\n";
    let dir =
        with_config(&format!("{rules}[rotation]\nmaps = ['yard.obj', {{ file = 'lot.obj', rounds = 2 }}]"));
    let (mut server, address) = serve(&dir, "--config c.toml --bots 1 --record-dir rounds --json");
    let mut bots = Process::of(&mut program(
        &dir,
        &format!("bots --connect {address} --count 2 --config c.toml --json"),
    ));
    bots.wait_for("2 bots are playing");
    server.wait_for("lot-round2.rec");
    eventually(|| {
        let now = admin(&dir, "players");
        now["map"] == "yard"
            && now["players"].as_array().unwrap().iter().filter(|player| player["state"] == "playing").count()
                == 3
    });
    bots.signal(Signal::TERM);
    let bots = bots.finish();
    assert_eq!(
        (bots.code, &json(&bots)["connected"], &json(&bots)["disconnected"]),
        (0, &json!(2), &json!(0))
    );
    server.signal(Signal::TERM);
    let server = server.finish();
    assert!(server.code == 0 && !server.stderr.contains("dropped"), "{server:#?}");
    assert_eq!(json(&server)["allocations"], 0);

    let mut files: Vec<_> =
        fs::read_dir(dir.file("rounds")).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    // On a busy machine the next match may be ready a round late, so later rounds are not counted.
    let names = files.iter().flat_map(|file| file.to_str()?.rsplit_once("Z-")?.1.split_once('-'));
    let expected_names = ["yard-round1.rec", "lot-round1.rec", "lot-round2.rec"];
    let played = names.map(|(_, name)| name).filter(|name| expected_names.contains(name));
    assert!(
        played.zip(expected_names.iter().cycle()).all(|(name, expected)| name == *expected),
        "{files:#?}"
    );
    for file in files.iter().take(4) {
        let verified = json(&run(&dir, &format!("replay verify {} --json", file.display())));
        assert_eq!((&verified["diverged_at"], &verified["truncated"]), (&Value::Null, &json!(false)));
    }
}

#[test]
fn failed_reload_keeps_the_match_and_a_good_one_keeps_flags_and_players_and_goes_on_recording() {
    let maps = "rotation.maps = ['yard.obj', { file = 'lot.obj', rounds = 0 }]\n";
    let dir = with_config(maps);
    let (mut server, address) = serve(&dir, "--config c.toml --seed 5 --record match.rec");
    let mut ann = connect(&dir, address, 7);
    assert_eq!(join_result(&mut ann), "playing");
    let reload = |config: String| {
        fs::write(dir.file("c.toml"), config).unwrap();
        run(&dir, "admin reload")
    };
    assert!(reload(format!("{maps}rules.health = 0")).refused().contains("c.toml:2"));
    assert!(reload(maps.replace("lot.obj", "gone.obj")).refused().contains("gone.obj"));
    assert!(run(&dir, "admin map gone").refused().contains("only yard, lot"));
    let idle = reload(format!("{maps}server.seed = 6\nserver.spin = true"));
    assert!(
        idle.stderr.contains("only a restart changes `server.spin`") && idle.done().contains("nothing that")
    );
    assert!(ann.frame() == Status::Playing && !fs::exists(dir.file("match.2.rec")).unwrap());

    fs::write(dir.file("c.toml"), format!("{maps}rules.health = 55")).unwrap();
    server.signal(Signal::HUP);
    eventually(|| ann.frame() == Status::Playing && ann.health() == Some(55));
    server.wait_for("match.2.rec");
    fs::remove_file(dir.file("lot.obj")).unwrap();
    assert_eq!(admin(&dir, "map lot")["done"], "changing to lot now");
    eventually(|| matches!(ann.frame(), Status::NeedsMap(wanted) if &*wanted.name == "lot"));
    server.wait_for("match.3.rec");
    server.signal(Signal::TERM);
    assert_eq!(server.finish().code, 0);
    for file in ["match.rec", "match.2.rec", "match.3.rec"] {
        assert_eq!(json(&run(&dir, &format!("replay verify {file} --json")))["truncated"], false);
    }
}

#[test]
fn missing_map_of_a_rotation_is_refused_at_the_start() {
    let dir = with_config("rotation.maps = ['yard.obj', 'gone.obj']");
    for line in ["check --config c.toml", "serve --config c.toml --bind 127.0.0.1:0 --seconds 0.1"] {
        let refusal = run(&dir, line).refused();
        assert!(refusal.contains("gone.obj") && refusal.lines().count() == 1, "{refusal}");
    }
    run(&dir, "check --config c.toml --map lot.obj").done();
}

#[test]
fn signal_can_wait_for_the_round_but_not_past_its_limit_or_a_second_signal() {
    let case = |(round_s, limit_s, signals, round_ends): (u32, f32, usize, bool)| {
        let dir = with_config(&format!(
            "map.file = 'yard.obj'\nrules.round_s = {round_s}\nrules.intermission_s = 600"
        ));
        let (mut server, address) = serve(&dir, &format!("--config c.toml --finish-round-s {limit_s}"));
        let mut ann = connect(&dir, address, 7);
        assert_eq!(join_result(&mut ann), "playing");
        for _ in 0..signals {
            server.signal(Signal::TERM);
            server.wait_for("stopping when the round ends");
        }
        assert_eq!(disconnect_reason(&mut ann), "the server is stopping");
        let server = server.finish();
        assert_eq!((server.code, server.stderr.contains("round ended")), (0, round_ends), "{server:#?}");
    };
    std::thread::scope(|scope| {
        for each in [(2, 600.0, 1, true), (600, 0.2, 1, false), (600, 600.0, 2, false)] {
            scope.spawn(move || case(each));
        }
    });
}
