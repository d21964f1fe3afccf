//! Tests of situations that a well-behaved client or a valid file cannot produce, and of the exact encoding.

use std::io::{self, Write};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use glam::Vec3;
use tickshot_profiling::PhaseClock;
use tickshot_sim::bullets::Workers;
use tickshot_sim::input::{Command, JoinId, ShotNumber, TickInput, TimedAction, WeaponAction};
use tickshot_sim::map::{Mesh, Spawn, Surface, Triangle};
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::pose::LifeId;
use tickshot_sim::time::{Tick, View};
use tickshot_sim::world::World;

use super::format::chunk::{self, MAX_CHUNK_BYTES};
use super::format::rows::{RowDecoder, RowEncoder, RowSink, kind};
use super::*;
use crate::assets::Config;
use crate::assets::map::LoadedMap;
use crate::settings::Settings;
use crate::settings::world_settings;
use crate::{Aim, Refusal};

/// A world with one player, and a recorder that never makes the tick wait.
struct SoloMatch {
    world: World,
    recorder: Recorder,
    progress: Progress,
}

fn ground() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.add_box(Vec3::new(-99.0, -1.0, -99.0), Vec3::new(99.0, 0.0, 99.0), Surface(0));
    mesh
}

impl SoloMatch {
    fn new(mesh: &Mesh, out: impl Write + Send + 'static) -> Self {
        let spawns = vec![Spawn::new(Vec3::ZERO, 0.0)];
        let map = LoadedMap::from_mesh("yard", mesh, Vec::new(), spawns, &["earth"]).unwrap();
        let (content, _) = Config::default().content_for(&["earth"]).unwrap();
        let mut settings = Settings::default();
        settings.server.max_players = 1;
        settings.server.max_bullets = 256;
        let (mut recorder, progress) = Recorder::new(out, &settings, &map, &content).unwrap();
        let assets = MatchAssets::new(map.map, content).unwrap().into();
        let world = World::new(assets, world_settings(&settings, "", 0), Tick(0), Workers::serial());
        recorder.attach(&world, world.state());
        Self { world, recorder, progress }
    }

    fn step(&mut self, fires: bool) {
        let at = self.world.tick().moment();
        let number = ShotNumber(self.world.tick().0 as u16);
        let kind = WeaponAction::Fire { number, slot: 0, camera_time: at, view: View::at(at) };
        let shot =
            fires.then_some(Command::Act(TimedAction { at, life: LifeId(1), aim: Aim::default(), kind }));
        let inputs = &[TickInput {
            join_id: Some(JoinId(1)),
            commands: shot.into_iter().collect(),
            ..TickInput::default()
        }];
        let mut events = Vec::new();
        let views = RequestedViews::default();
        self.world.step(inputs, &mut events, &mut PhaseClock::default());
        let world = &self.world;
        let client = &|_| ("solo", &views);
        self.recorder.record_tick(&ClosedTick {
            world,
            state: world.state(),
            inputs,
            events: &events,
            client,
        });
    }
}

fn recorded(mesh: &Mesh, play: impl FnOnce(&mut SoloMatch)) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut solo = SoloMatch::new(mesh, file.reopen().unwrap());
    play(&mut solo);
    drop(solo.recorder);
    assert!(solo.progress.wait(Duration::from_secs(120)));
    std::fs::read(file.path()).unwrap()
}

#[test]
fn early_shot_is_stored_with_how_early_it_was() {
    // At 750 rounds a minute the carbine is ready after 80 ms, and 8 ticks are 62.5 ms.
    let file = recorded(&ground(), |solo| {
        for tick in 0..20 {
            solo.step(tick == 2 || tick == 10);
        }
    });
    let shots = Reader::new(&file[..]).unwrap().filter_map(|entry| match entry.unwrap() {
        Entry::Shot(shot) => {
            Some((shot.refusal, (shot.too_soon_ms * 10.0).round(), shot.velocities_mps.len()))
        }
        _ => None,
    });
    assert_eq!(shots.collect::<Vec<_>>(), [(None, 0.0, 1), (Some(Refusal::TooSoon), 175.0, 0)]);
}

#[test]
fn map_keeps_its_triangle_order_and_the_bounds_of_degenerate_triangles() {
    let mut mesh = ground();
    for index in 0..20_000 {
        let corner = Vec3::new((index * 37 % 151) as f32 * 0.7, 3.0, (index % 149) as f32 * -0.3);
        mesh.add_box(corner, corner + 0.1 + index as f32 * 1e-6, Surface(0));
    }
    let solid = mesh.triangles.clone();
    mesh.triangles.insert(5, Triangle { corners: [Vec3::NEG_Y * 500.0; 3], surface: Surface(0) });
    let file = recorded(&mesh, |_| {});
    let reader = Reader::new(&file[..]).unwrap();
    assert!(reader.scenery().fixed.triangles[..solid.len()] == solid);
    assert_eq!(reader.scenery().fixed.bounds(), mesh.bounds());
}

/// A writer that blocks until the other end of its channel is dropped.
struct BlockedWriter(Receiver<()>);

impl Write for BlockedWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let _ = self.0.recv();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn stalled_disk_blocks_no_tick_and_is_reported_once() {
    let (release, blocked) = channel();
    let mut solo = SoloMatch::new(&ground(), BlockedWriter(blocked));
    // Ten minutes of ticks overflow every queue.
    for _ in 0..10 * 60 * 128 {
        solo.step(false);
    }
    drop(solo.recorder);
    assert!(!solo.progress.is_finished() && solo.progress.bytes() == 0);
    let poll = |_| {
        std::thread::sleep(Duration::from_millis(10));
        solo.progress.take_fault()
    };
    let error = (0..12_000).find_map(poll).unwrap().to_string();
    assert!(error.contains("cannot keep up") || error.contains("too busy"), "{error}");
    drop(release);
    assert!(solo.progress.wait(Duration::from_secs(120)) && solo.progress.take_fault().is_none());
}

#[test]
fn chunk_that_is_too_large_expands_too_far_or_lies_about_its_length_is_refused() {
    let zeros = miniz_oxide::deflate::compress_to_vec(&vec![0; MAX_CHUNK_BYTES], 1);
    let cases = [
        (u32::MAX as usize, "over the limit"),
        (MAX_CHUNK_BYTES, "64 times"),
        (1_000, "length that it states"),
    ];
    for (len, cause) in cases {
        let mut file = chunk::signature();
        chunk::put_stored(&mut file, chunk::HEADER, 0, len, &zeros);
        let message = Reader::new(&file[..]).err().unwrap().to_string();
        assert!(
            message.starts_with("is damaged in the chunk at byte 16") && message.contains(cause),
            "{message}"
        );
    }
    let mut padded = chunk::signature();
    chunk::put(&mut padded, chunk::HEADER, 0, &[0; 100_000]);
    assert_eq!(unpack_chunks(&padded).unwrap().len(), 13 + 100_000);
}

#[test]
fn rows_encode_to_the_bytes_in_the_manual() {
    let mut encoder = RowEncoder::default();
    encoder.put(kind::DIED, 3, &[0, -1]);
    encoder.put(kind::DIED, 3, &[100, -1]);
    let bytes = encoder.take();
    assert_eq!(bytes, [6, 18, 3, 0b10, 18, 0, 0b01, 1, 0xC8, 0x01]);
    let mut rows = RowDecoder::new(bytes).unwrap();
    let first = rows.next().unwrap().unwrap();
    assert_eq!((first.kind, first.player, first.fields[0], first.fields[1]), (18, 3, 0, -1));
    let second = rows.next().unwrap().unwrap();
    assert_eq!(second.fields[..3], [100, -1, 0]);
    assert!(rows.next().unwrap().is_none());
}
