//! Fuzzes the reading, playing and re-simulation of recordings. Each part of an input is a chunk, to which valid checksums
//! are added.

use std::io::Cursor;
use std::sync::LazyLock;
use std::time::Duration;

use tickshot::PlayerId;
use tickshot::recording::{Demo, ReadError, Reader, Recorder, Replay, pack_chunks, unpack_chunks};
use tickshot::rules::Rulebook;

use super::entity_rules::{self, EntityRules};
use super::packets::TestServer;
use super::{leading, parts, patched, push_part};
use crate::fixtures::{LIGHT_CONTENT, MAPS};
use crate::raw_messages;

/// The content chunk. Its part holds patches to the real content, which is too long to mutate effectively.
const CONTENT_CHUNK: u8 = b'K';
/// This part is read as a whole file, including its checksums.
const RAW_FILE: u8 = 0;
/// A recording may ask for millions of bullets, which is allowed and would stall the fuzzer.
const MAX_BULLETS: u32 = 20_000;
const MAX_TICKS: usize = 300;

static ENCODED_CONTENT: LazyLock<Vec<u8>> =
    LazyLock::new(|| serde_json::to_vec(&*LIGHT_CONTENT).expect("content encodes"));

/// Reads `input`, and returns the number of entries and the number of ticks that re-simulated as recorded.
pub fn run(input: &[u8]) -> Result<(usize, usize), ReadError> {
    let mut plain = Vec::new();
    for (kind, bytes) in parts(input) {
        let tick = leading::<8>(bytes);
        let bytes = bytes.get(8..).unwrap_or_default();
        let bytes = match kind {
            RAW_FILE => return read(bytes),
            CONTENT_CHUNK if plain.len() < ENCODED_CONTENT.len() => &patched(&ENCODED_CONTENT, bytes),
            _ => bytes,
        };
        plain.extend([&[kind][..], &tick, &(bytes.len() as u32).to_le_bytes(), bytes].concat());
    }
    read(&pack_chunks(&plain))
}

fn read(file: &[u8]) -> Result<(usize, usize), ReadError> {
    let mut event_log = Reader::new(file)?;
    let entries = event_log.by_ref().flatten().count();
    let server = event_log.settings()?.server;
    if server.max_bullets + server.projectiles > MAX_BULLETS {
        return Ok((entries, 0));
    }
    // Without the rules, a recording of them is played from its stored states.
    if event_log.ticks().count() <= MAX_TICKS {
        draw(&mut Demo::new(Cursor::new(file.to_vec()), None)?);
    }
    let mut replay = Replay::new(Reader::new(file)?, Some(Rulebook::new(EntityRules)), false)?;
    let mut matching_ticks = 0;
    for _ in 0..MAX_TICKS {
        if !replay.step()? {
            break;
        }
        if replay.diverged_at().is_none() {
            matching_ticks += 1;
        }
    }
    replay.seek(replay.tick() + 8)?;
    Ok((entries, matching_ticks))
}

/// Seeks, plays to the end, and asks for everything that a game draws.
fn draw(demo: &mut Demo) {
    demo.seek(demo.duration() / 2);
    demo.follow(Some(PlayerId(0)));
    while !demo.is_paused() {
        let view = demo.world_view();
        let hitboxes: usize = view.others().map(|(_, figure)| view.hitboxes(&figure).len()).sum();
        let entities: usize = view.entities().map(|entity| view.entity_hitboxes(&entity).len()).sum();
        std::hint::black_box((
            hitboxes,
            entities,
            view.followed(),
            view.movers().count(),
            view.tracers().count(),
        ));
        demo.update(Duration::from_millis(50));
    }
}

/// Returns a short fight in two drive modes, and another among entities. Each recording
/// starts while a bullet is in flight.
pub fn seeds() -> Vec<Vec<u8>> {
    let record = |choice: u8| {
        let mut server = TestServer::new(choice, &mut |_| {});
        let folder = tempfile::tempdir().expect("it can be made");
        let path = folder.path().join("seed.rec");
        let started = Recorder::create(&path, false, &server.settings, &MAPS[0], &LIGHT_CONTENT);
        let (recorder, progress) = started.expect("the file can be made");
        for count in 0..4 {
            server.tick(&server.playing_frame(count), &mut |_| {});
        }
        server.sim.record(Some(recorder));
        server.send_message(&raw_messages::chat(0, "鶴".repeat(30).as_bytes()));
        server.send_message(&raw_messages::choice(1, 0));
        for count in 4..30 {
            server.tick(&server.playing_frame(count), &mut |_| {});
        }
        drop(server);
        assert!(progress.wait(Duration::from_secs(600)), "the recording was not closed");
        std::fs::read(path).expect("the file can be read")
    };
    let to_parts = |file: &Vec<u8>| {
        let plain = unpack_chunks(file).expect("the recording is valid");
        let mut input = Vec::new();
        let mut rest = &plain[..];
        while let Some((&[kind, tick @ .., a, b, c, d], after)) = rest.split_first_chunk::<13>() {
            let bytes;
            (bytes, rest) = after.split_at(u32::from_le_bytes([a, b, c, d]) as usize);
            let unchanged = [&[0, 0], &ENCODED_CONTENT[..4]].concat();
            push_part(
                &mut input,
                kind,
                &[&tick[..], if kind == CONTENT_CHUNK { &unchanged } else { bytes }].concat(),
            );
        }
        input
    };
    let files = [0x00, 0x53, entity_rules::CHOICE | 3].map(record);
    files.iter().map(to_parts).chain([[&[RAW_FILE; 9], &files[0][..]].concat()]).collect()
}
