//! The thread that watches a running server, and shuts its services down in order when it stops.
//!
//! The tick's threads never log or touch a file, so this thread does both for them. Work that can take seconds, such
//! as building the next match, runs on a separate maintenance thread.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tickshot::control::Control;

use crate::admin::{Admin, SocketWatchdog};
use crate::agones::Reporter;
use crate::error::HostError;
use crate::http::Listener;
use crate::match_log::MatchLog;
use crate::metrics::Metrics;
use crate::recording::RecordingFile;
use crate::results::ResultsWriter;

/// How often the supervisor polls the server.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How often the rotation, the bans and the recordings are maintained.
const MAINTENANCE_INTERVAL: Duration = Duration::from_millis(100);

/// Owns the services that live exactly as long as the server.
pub struct Supervisor {
    pub control: Control,
    pub metrics: Arc<Metrics>,
    pub admin: Admin,
    /// The first match's recording, if the server records to a named file.
    pub first_recording: Option<RecordingFile>,
    pub results: Option<ResultsWriter>,
    pub admin_socket: Option<SocketWatchdog>,
    pub http: Option<Listener>,
    pub agones: Option<Reporter>,
}

impl Supervisor {
    /// Polls until `is_running` disconnects, and then shuts everything down.
    pub fn run(
        mut self,
        server_thread: JoinHandle<()>,
        is_running: &Receiver<Infallible>,
    ) -> Result<(), HostError> {
        let maintenance = self.start_maintenance();
        let mut match_log = MatchLog::new(self.control.clone(), self.metrics.clone());
        while is_running.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            match_log.poll();
            self.check_first_recording();
            if let Some(socket) = &mut self.admin_socket {
                socket.poll();
            }
        }
        let result = server_thread.join().map_err(|_| HostError::Panicked);
        drop(maintenance);
        match_log.poll();
        self.shut_down();
        result
    }

    /// Runs maintenance until the returned sender is dropped. The thread is never joined, because it may be in the
    /// middle of building a match, which must not delay a stop.
    fn start_maintenance(&self) -> mpsc::Sender<Infallible> {
        let (running, is_running) = mpsc::channel();
        let admin = self.admin.clone();
        let spawned = thread::Builder::new().name("maintenance".into()).spawn(move || {
            admin.maintain();
            while is_running.recv_timeout(MAINTENANCE_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                admin.maintain();
            }
        });
        if let Err(error) = spawned {
            tracing::error!("{}; maps will not rotate, and bans will not expire", HostError::thread(error));
        }
        running
    }

    fn check_first_recording(&self) {
        if let Some(warning) = self.first_recording.as_ref().and_then(RecordingFile::take_warning) {
            self.metrics.count_cut_recording();
            tracing::warn!("{warning}");
        }
    }

    fn shut_down(self) {
        if let Some(results) = self.results {
            results.finish();
        }
        if let Some(recording) = self.first_recording {
            let report = recording.finish(RecordingFile::CLOSE_TIMEOUT, Some(self.metrics.totals().busy));
            for warning in report.warnings {
                tracing::warn!("{warning}");
            }
            if let Some(summary) = report.summary {
                tracing::info!("{summary}");
            }
        }
        self.admin.close();
        drop(self.admin_socket);
        drop(self.http);
        // Agones deletes the pod once it is told of the shutdown, so this comes last.
        drop(self.agones);
    }
}
