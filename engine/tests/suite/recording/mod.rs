//! Tests that record matches between real clients, and then read and replay the recordings.

mod audiences;
mod demos;
mod doors;
mod entities;
mod equipment;
mod files;
mod full_server;
mod markers;
mod matches;
mod panics;
mod replays;
mod rollover;
mod shots;
mod surfaces;

use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tickshot::Content;
use tickshot::assets::map::LoadedMap;
use tickshot::client::{Client, Intent};
use tickshot::glam::Vec3;
use tickshot::recording::{Demo, Entry, Progress, ReadError, Reader, Recorder, Replay, Shot, Verification};
use tickshot::settings::{Drive, Settings};
use tickshot::simulated::Machine;
use tickshot_sim::map::{Geometry, Mesh, Mover};

use crate::harness::{Harness, MatchSetup, STEEL, WOOD, aim_at, limb_center, lossy_link, zigzag};

const TIMEOUT: Duration = Duration::from_secs(120);

/// An in-memory file that reports a full disk once it holds `capacity` bytes.
#[derive(Clone)]
struct MemoryFile {
    bytes: Arc<Mutex<Vec<u8>>>,
    capacity: usize,
}

impl MemoryFile {
    fn new(capacity: usize) -> Self {
        Self { bytes: Arc::default(), capacity }
    }

    fn bytes(&self) -> Vec<u8> {
        self.bytes.lock().unwrap().clone()
    }
}

impl Write for MemoryFile {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        let mut bytes = self.bytes.lock().unwrap();
        let len = more.len().min(self.capacity - bytes.len());
        bytes.extend(&more[..len]);
        if len > 0 { Ok(len) } else { Err(io::ErrorKind::StorageFull.into()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A match, together with the settings and content that a recorder needs.
struct TestMatch {
    harness: Harness,
    settings: Settings,
    content: Content,
}

/// A recording in progress: the file that it is written to, and the recorder's status.
struct ActiveRecording(MemoryFile, Progress);

impl TestMatch {
    /// Starts a match with no players.
    fn empty(setup: MatchSetup) -> Self {
        Self {
            settings: setup.simulation.settings.clone(),
            content: setup.content.clone(),
            harness: setup.start_empty(),
        }
    }

    /// Starts a match with a client at each spawn point, and waits for their clocks to synchronize.
    fn with_clients(setup: MatchSetup, machine: Machine) -> Self {
        Self {
            settings: setup.simulation.settings.clone(),
            content: setup.content.clone(),
            harness: setup.start(machine),
        }
    }

    fn recorder_args(&self) -> (&Settings, &LoadedMap, &Content) {
        (&self.settings, &self.harness.map, &self.content)
    }

    fn start_recording(&mut self) -> ActiveRecording {
        self.start_recording_to(MemoryFile::new(usize::MAX))
    }

    fn start_recording_to(&mut self, disk: MemoryFile) -> ActiveRecording {
        let (settings, map, content) = self.recorder_args();
        let (recorder, progress) = Recorder::new(disk.clone(), settings, map, content).unwrap();
        self.harness.sim.record(Some(recorder));
        ActiveRecording(disk, progress)
    }

    fn stop_recording(&mut self, recording: ActiveRecording) -> Vec<u8> {
        self.harness.sim.record(None);
        recording.finish()
    }

    /// Joins three players over lossy links.
    fn join_three_players(&mut self) {
        for (name, rtt_ms) in [("wren", 30), ("<b>kite</b>", 90), ("鶴", 140)] {
            self.harness.client.name = name.into();
            let mut machine = lossy_link(rtt_ms, 12, 0.05);
            machine.frame = Duration::from_millis(7);
            self.harness.join(machine);
            self.harness.wait(0.4);
        }
    }
}

impl ActiveRecording {
    /// Waits for the recording to finish and returns its bytes. The recorder must have been dropped.
    fn finish(self) -> Vec<u8> {
        assert!(self.1.wait(TIMEOUT));
        assert!(self.1.take_fault().is_none());
        self.0.bytes()
    }
}

/// A small map for three players, with a fence, a steel plate and a sliding door. Hits do full damage.
fn small_map(drive: Drive) -> MatchSetup {
    let mut setup = MatchSetup::new(&[Vec3::ZERO, Vec3::new(0.0, 0.0, -14.0), Vec3::new(12.0, 0.0, -7.0)]);
    setup.mesh.add_box(Vec3::new(-1.0, 0.0, -7.02), Vec3::new(3.0, 2.0, -7.0), WOOD);
    setup.mesh.add_box(Vec3::new(5.0, 0.0, -4.0), Vec3::new(5.05, 2.0, -3.0), STEEL);
    let mut door = Mesh::default();
    door.add_box(Vec3::new(6.0, 0.0, -12.0), Vec3::new(6.04, 2.0, -10.0), WOOD);
    let geometry = Geometry::new(&door).unwrap();
    let travel = Vec3::Z * 2.0;
    setup.movers.push(Mover::new(geometry, travel, 100, 30, 7));
    let settings = &mut setup.simulation.settings;
    settings.drive.mode = drive;
    settings.rules.damage_scale = 1.0;
    settings.rules.respawn_s = 0.5;
    setup
}

/// Each player strafes, jumps and fires at the next player, first with a carbine and then with a shotgun. Some
/// shots go into the sky.
fn firefight(index: usize, client: &Client, elapsed_s: f64) -> Intent {
    let mut intent = zigzag(elapsed_s, 0.3 + 0.1 * index as f64);
    let target = limb_center(client, (index as u8 + 1) % 3, 1).filter(|_| elapsed_s % 2.0 < 1.7);
    intent.aim = aim_at(client, target.unwrap_or(Vec3::new(500.0, 30.0, 0.0)));
    intent.fire = elapsed_s % 0.5 < 0.3;
    intent.jump = elapsed_s % 1.3 > 1.2;
    intent.weapon = if elapsed_s % 5.0 > 3.5 { 3 } else { 0 };
    intent.reload = index == 2 && elapsed_s % 6.0 > 5.9;
    intent.buttons = if elapsed_s % 0.7 < 0.2 { 0x81 } else { 0 };
    intent
}

/// Plays a firefight of the given length, recorded from the server's first tick.
fn record_firefight(setup: MatchSetup, seconds: f64) -> (Vec<u8>, TestMatch) {
    let mut test_match = TestMatch::empty(setup);
    let recording = test_match.start_recording();
    test_match.join_three_players();
    test_match.harness.run(seconds, firefight);
    test_match.harness.wait(1.0);
    (test_match.stop_recording(recording), test_match)
}

fn replay(file: &[u8]) -> Result<Replay<&[u8]>, ReadError> {
    Replay::new(Reader::new(file)?, None, false)
}

fn verify(file: &[u8]) -> Verification {
    replay(file).unwrap().verify().unwrap()
}

fn entries(file: &[u8]) -> Vec<Entry> {
    Reader::new(file).unwrap().collect::<Result<_, _>>().unwrap()
}

fn shots(file: &[u8]) -> Vec<Shot> {
    entries(file)
        .into_iter()
        .filter_map(|entry| if let Entry::Shot(shot) = entry { Some(shot) } else { None })
        .collect()
}
