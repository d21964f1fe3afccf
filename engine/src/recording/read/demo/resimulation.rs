//! Re-simulates whichever ticks of a demo can be re-simulated.
//!
//! Each stretch between two checkpoints starts from its own checkpoint, whether it is reached by playing or by a seek.
//! A stretch that diverges therefore ends at the same tick either way, and the next one is tried again.

use std::sync::Arc;

use tickshot_sim::bullets::Workers;
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::rules::Rulebook;
use tickshot_sim::time::Tick;
use tickshot_sim::world::World;

use super::index::{Checkpoint, Index};
use super::shared_file::SharedFile;
use crate::recording::{ReadError, Reader, Replay};

pub(super) struct Resimulation {
    file: SharedFile,
    /// This is `None` if no part of the file can be re-simulated.
    replay: Option<Replay<SharedFile>>,
    /// The checkpoint from which the replay is running.
    checkpoint: Option<Checkpoint>,
    /// Whether the replay has stopped, and must wait for the next checkpoint.
    has_stopped: bool,
    /// The first reason that was found for not re-simulating a tick.
    pub error: Option<ReadError>,
}

impl Resimulation {
    pub fn new(
        file: &SharedFile,
        reader: &Reader<SharedFile>,
        assets: &Arc<MatchAssets>,
        rules: Option<Rulebook>,
    ) -> Self {
        let (replay, error) = match reader.replay_settings(rules) {
            Ok(mut settings) => {
                // The load test's emitters cost most of a tick, and do not affect the match.
                settings.server.projectiles = 0;
                let chunks = file.chunks_from(0);
                let map_name = &reader.header.map_name;
                (Some(Replay::empty(chunks, &settings, map_name, assets.clone(), Workers::serial())), None)
            }
            Err(error) => (None, Some(error)),
        };
        Self { file: file.clone(), replay, checkpoint: None, has_stopped: false, error }
    }

    /// Returns the world after `tick`, unless that tick cannot be re-simulated.
    pub fn world_after(&mut self, tick: Tick, index: &Index) -> Option<&World> {
        match self.run_through(tick, index.checkpoint_before(tick)?) {
            Ok(true) => return self.replay.as_ref().map(Replay::world),
            Ok(false) => {}
            Err(error) => _ = self.error.get_or_insert(error),
        }
        self.has_stopped = true;
        None
    }

    /// Returns whether the replay has reached `tick`.
    fn run_through(&mut self, tick: Tick, checkpoint: Checkpoint) -> Result<bool, ReadError> {
        let Some(replay) = &mut self.replay else { return Ok(false) };
        if self.checkpoint.replace(checkpoint) != Some(checkpoint) {
            self.has_stopped = false;
            replay.restart(self.file.chunks_from(checkpoint.offset))?;
        }
        while !self.has_stopped && replay.tick() < tick.0 && replay.step()? {
            if let Some(tick) = replay.diverged_at() {
                return Err(ReadError::Diverged { tick });
            }
        }
        Ok(!self.has_stopped && replay.tick() == tick.0)
    }

    /// Prepares for a seek, after which any tick may be asked for.
    pub fn reset(&mut self) {
        self.checkpoint = None;
    }
}
