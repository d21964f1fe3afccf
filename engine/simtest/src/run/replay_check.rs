//! Records a run's first match, and checks that the recording re-simulates to the same world.

use std::fs::File;
use std::time::Duration;

use tempfile::NamedTempFile;
use tickshot::recording::{Demo, Progress, Reader, Recorder, Replay};
use tickshot::rules::Rulebook;
use tickshot::settings::Settings;
use tickshot::simulated::Simulation;
use tickshot::{Content, PlayerId};

use crate::fixtures::MAPS;

/// A recording in progress.
pub(super) struct ReplayCheck {
    file: NamedTempFile,
    progress: Progress,
    rules: Option<Rulebook>,
}

impl ReplayCheck {
    pub fn start(sim: &mut Simulation, settings: &Settings, content: &Content) -> Self {
        let file = NamedTempFile::new().expect("there is a temporary folder");
        let out = file.reopen().expect("the file can be written");
        let (recorder, progress) =
            Recorder::new(out, settings, &MAPS[0], content).expect("a recorder starts");
        sim.record(Some(recorder));
        Self { file, progress, rules: settings.rules.own.clone() }
    }

    /// Ends the recording, replays it, and returns the number of ticks that were re-simulated.
    pub fn verify(self, sim: &mut Simulation) -> u64 {
        sim.record(None);
        assert!(self.progress.wait(Duration::from_secs(600)), "the recording was not closed");
        let open = || Reader::new(File::open(self.file.path()).expect("the file can be read"));
        open()
            .and_then(|mut event_log| event_log.try_for_each(|entry| entry.map(drop)))
            .expect("the event log can be read");
        let verified = open().and_then(|reader| Replay::new(reader, self.rules.clone(), false)?.verify());
        let verified = verified.expect("the recording can be re-simulated");
        assert_eq!(
            (verified.diverged_at, verified.truncated),
            (None, false),
            "the recording does not replay"
        );
        let mut demo = Demo::open(self.file.path(), self.rules).expect("the recording can be played");
        demo.follow(Some(PlayerId(0)));
        demo.seek(demo.duration());
        assert_eq!(demo.warnings().next(), None, "a seek does not re-simulate");
        verified.ticks
    }
}
