//! `serve` by itself.

use std::net::{TcpListener, UdpSocket};

use super::handshake::{PROTOCOL_VERSION, attach};
use super::process::{Process, TestDir, json};
use crate::program::{Run, command, tickshot};

#[test]
fn tracy_attaches_to_the_running_server() {
    let (mut server, _) = Process::serve(&TestDir::new(20), "127.0.0.1", "--tracy 0");
    let address = server.address_after("Tracy on ");
    assert!(address.ip().is_loopback());
    let attached = attach(address, PROTOCOL_VERSION).unwrap();
    assert_eq!((attached.pid, attached.on_demand), (server.id().into(), true));
}

#[test]
fn server_whose_tracy_port_is_taken_serves_its_second_of_128_ticks() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let run = tickshot(
        TestDir::new(20).args(&format!("serve --bind 127.0.0.1:0 --seconds 1 --json --tracy {port}")),
    );
    assert!(run.code == 0 && run.stderr.contains("warning: Tracy cannot listen"), "{run:#?}");
    let [ticks, skipped] = ["ticks", "skipped_ticks"].map(|field| json(&run)[field].as_u64().unwrap());
    assert!(ticks == 128 || (skipped > 0 && ticks < 128 && ticks + skipped >= 128), "{run:#?}");
}

#[test]
fn port_in_use_and_bad_settings_are_refused_in_one_line() {
    let dir = TestDir::new(20);
    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    for (flags, cause) in [
        (&*format!("--bind {}", taken.local_addr().unwrap()), "the port is in use"),
        ("--bind 0.0.0.0:0", "needs --key-file (`tickshot keygen` makes one), or --insecure"),
        ("--bind 0.0.0.0:0 --http 127.0.0.1:0 --token-desk", "pass --public-address"),
        ("--bind 127.0.0.1:0 --record @yard.obj", "give --overwrite"),
        ("--bind 127.0.0.1:0 --results @missing/r.jsonl", "cannot append results to"),
        ("--bind 127.0.0.1:0 --bots 9 --max-players 8", "do not fit"),
        ("--bind 127.0.0.1:0 --key-file @missing", "missing"),
        ("--bind 127.0.0.1:0 --key-file @yard.obj", "not a key"),
    ] {
        let refusal = tickshot(dir.args(&format!("serve --seconds 0.1 --tracy off {flags}"))).refused();
        assert!(refusal.contains(cause) && refusal.lines().count() == 1, "{refusal}");
    }
}

#[test]
fn flags_override_the_config() {
    let dir = TestDir::new(20);
    std::fs::write(dir.file("c.toml"), "[server]\nmax_players = 5\nthreads = 3\n").unwrap();
    let (mut server, _) = Process::serve(&dir, "127.0.0.1", "--tracy off --config @c.toml --max-players 7");
    assert!(server.wait_for("map yard").contains("up to 7 players, 3 threads"));
}

#[test]
fn closed_pipes_do_not_stop_a_server() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let args = TestDir::new(20);
    let mut serve = command(args.args("serve --bind 127.0.0.1:0 --seconds 0.2 --bots 1 --tracy off --json"));
    assert_eq!(Run::of(serve.stdout(writer.try_clone().unwrap()).stderr(writer)).code, 0);
}

#[test]
#[cfg(target_os = "linux")]
fn own_bots_run_at_a_lower_priority_and_do_not_outlive_a_killed_server() {
    use std::time::{Duration, Instant};
    /// Returns the fields of a running process's `stat`, starting from its state.
    fn stat(process: impl std::fmt::Display) -> Option<Vec<String>> {
        let text = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
        let fields: Vec<String> = text.rsplit_once(')')?.1.split_whitespace().map(Into::into).collect();
        (fields[0] != "Z").then_some(fields)
    }
    let wait = |timeout_s, what: &str, condition: &dyn Fn() -> bool| {
        let start = Instant::now();
        while !condition() {
            assert!(start.elapsed().as_secs() < timeout_s, "{what}");
            std::thread::sleep(Duration::from_millis(20));
        }
    };
    let dir = TestDir::new(20);
    let (server, _) = Process::serve(&dir, "127.0.0.1", "--tracy off --bots 2");
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let mut names = processes.map(|entry| entry.file_name().to_string_lossy().into_owned());
    let child =
        names.find(|name| stat(name).is_some_and(|fields| fields[1] == server.id().to_string())).unwrap();
    let niceness = |process: &str| stat(process).unwrap()[16].parse::<i32>().unwrap();
    wait(30, "the bots keep their priority", &|| niceness(&child) >= (niceness("self") + 10).min(19));
    drop(server);
    // This is less than the bots would take to time out by themselves.
    wait(15, "the bots are still running", &|| stat(&child).is_none());
}
