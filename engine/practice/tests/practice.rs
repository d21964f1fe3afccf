//! Plays practice matches in real time. There is one test, because it counts the threads of its process.

use std::fs::File;
use std::time::{Duration, Instant};

use tickshot::PlayerId;
use tickshot::assets::Config;
use tickshot::client::{Client, Intent, Presence};
use tickshot::recording::Reader;
use tickshot::udp::UdpClient;
use tickshot_practice::{PracticeOptions, PracticeServer};

const FLOOR: &[u8] =
    b"v -2000 0 -2000\nv -2000 0 2000\nv 2000 0 2000\nv 2000 0 -2000\nusemtl oak\nf 1 2 3 4\n";

fn wait_until(mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(started.elapsed() < Duration::from_secs(120));
        std::thread::sleep(Duration::from_millis(4));
    }
}

fn play_until(server: &PracticeServer, is_done: impl Fn(&Client) -> bool) {
    let mut udp = UdpClient::new(server.token().unwrap(), server.map(), Default::default());
    wait_until(|| {
        udp.update(&Intent::default());
        is_done(udp.client())
    });
}

/// It is 0 on a system that does not list threads there.
fn thread_count() -> usize {
    std::fs::read_dir("/proc/self/task").map_or(0, Iterator::count)
}

#[test]
fn a_match_is_played_from_bytes_or_on_the_depot_and_leaves_a_recording_and_no_thread() {
    let threads = thread_count();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("practice.tick");
    let config = Config::from_text("practice.toml", "[map]\nscale = 0.01").unwrap();
    let mut options = PracticeOptions::default();
    options.bots = 2;
    options.record = Some(file.clone());

    let server = PracticeServer::start(&config, Some(FLOOR), &options).unwrap();
    assert!((server.map().map.geometry.bounds().max.x - 20.0).abs() < 0.01);
    play_until(&server, |client| (0..3).all(|id| client.presence(PlayerId(id)) != Presence::Absent));
    assert!(server.is_running());
    server.stop().unwrap();
    let mut reader = Reader::new(File::open(&file).unwrap()).unwrap();
    assert!(reader.by_ref().all(|entry| entry.is_ok()));
    assert!(!reader.is_truncated() && !reader.ticks().is_empty() && reader.header().max_players == 3);

    let refusal = |map: &[u8], options: &PracticeOptions| {
        PracticeServer::start(&config, Some(map), options).err().unwrap().to_string()
    };
    assert!(refusal(FLOOR, &options).starts_with("cannot record to"));
    assert!(refusal(b"glTF", &options).starts_with("map"));
    options.bots = 254;
    assert_eq!(refusal(FLOOR, &options), "`bots` is 254, but must be from 0 to 253");

    let mut config = Config::default();
    config.settings.rules.mode = "defuse".parse().unwrap();
    let server = PracticeServer::start(&config, None, &PracticeOptions::default()).unwrap();
    assert_eq!(server.map().name, "builtin:depot");
    play_until(&server, |client| client.rules() == Some("defuse"));
    drop(server);
    wait_until(|| thread_count() == threads);
}
