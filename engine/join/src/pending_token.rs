//! Gets a connect token on a background thread, so that a game's frame never waits for the network.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, TryRecvError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{Builder, JoinHandle};
use std::time::Duration;

use tickshot::{Key, Token};

use crate::{Entrance, Identity, JoinError, Password};

/// How long a cancellation waits for the thread to end. This is under one frame.
const CANCEL_WAIT: Duration = Duration::from_millis(5);

/// Where to get a connect token, and as whom.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct JoinOptions {
    /// The URL of a token service, or a server's host name or address. See [`Entrance::new`].
    pub server: String,
    /// The password, if the token service wants one.
    pub password: Option<Password>,
    /// The file that keeps the player's [`Identity`], which is created if it does not exist. Without one, each
    /// request joins as a new player.
    pub identity_file: Option<PathBuf>,
    /// The key of a server that is named by its address. Without one, the development key is used.
    pub key: Option<Key>,
    /// Whether to get a spectator's token. See [`Entrance::for_spectator`].
    pub spectator: bool,
}

impl JoinOptions {
    /// Creates options for a player, with no password, identity file or key.
    pub fn new(server: impl Into<String>) -> Self {
        Self { server: server.into(), password: None, identity_file: None, key: None, spectator: false }
    }
}

/// A request for a connect token. One thread reads the files, looks up the name and talks to the token service.
///
/// Dropping this cancels the request and ends the thread. The system cannot interrupt a name lookup or the opening of
/// a TCP connection, so a thread that is in one of those ends in the background when that does, and sends nothing.
///
/// ```no_run
/// use tickshot_join::{JoinOptions, PendingToken};
///
/// let mut pending = PendingToken::start(JoinOptions::new("https://play.example.com"))?;
/// // In each frame:
/// match pending.poll() {
///     None => println!("joining"),
///     Some(Ok(_token)) => println!("now create the client"),
///     Some(Err(error)) => println!("{error}"),
/// }
/// # Ok::<(), tickshot_join::JoinError>(())
/// ```
pub struct PendingToken {
    answers: Receiver<Answer>,
    answer: Option<Answer>,
    progress: Arc<Mutex<Progress>>,
    thread: Option<JoinHandle<()>>,
}

struct Answer {
    token: Result<Token, JoinError>,
    warning: Option<String>,
}

/// What a cancellation has to interrupt.
enum Progress {
    Preparing,
    Requesting(Entrance),
    Cancelled,
}

impl PendingToken {
    /// Starts the request. It fails only if the thread cannot be started. [`Self::poll`] returns every other error.
    pub fn start(options: JoinOptions) -> Result<Self, JoinError> {
        let (sender, answers) = mpsc::channel();
        let progress = Arc::new(Mutex::new(Progress::Preparing));
        let shared = progress.clone();
        let run = move || {
            if let Some(answer) = request(options, &shared) {
                let _ = sender.send(answer);
            }
        };
        let thread = Builder::new().name("join".into()).spawn(run).map_err(JoinError::Thread)?;
        Ok(Self { answers, answer: None, progress, thread: Some(thread) })
    }

    /// Returns `None` while the request is under way, and after that its result. A token service has 10 s to answer.
    pub fn poll(&mut self) -> Option<Result<&Token, &JoinError>> {
        if self.answer.is_none() {
            self.answer = match self.answers.try_recv() {
                Ok(answer) => Some(answer),
                Err(TryRecvError::Empty) => None,
                Err(TryRecvError::Disconnected) => {
                    Some(Answer::failure(JoinError::Thread(std::io::Error::other("it panicked"))))
                }
            };
        }
        self.answer.as_ref().map(|answer| answer.token.as_ref())
    }

    /// The [security warning](Entrance::warning) about the server, if it has one and [`Self::poll`] has returned a
    /// result.
    pub fn warning(&self) -> Option<&str> {
        self.answer.as_ref()?.warning.as_deref()
    }
}

impl Drop for PendingToken {
    fn drop(&mut self) {
        let mut progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        if let Progress::Requesting(entrance) = std::mem::replace(&mut *progress, Progress::Cancelled) {
            entrance.abort_requests();
        }
        drop(progress);
        let is_stuck = self.answer.is_none()
            && matches!(self.answers.recv_timeout(CANCEL_WAIT), Err(RecvTimeoutError::Timeout));
        if let Some(thread) = self.thread.take()
            && !is_stuck
        {
            let _ = thread.join();
        }
    }
}

impl Answer {
    fn failure(error: JoinError) -> Self {
        Self { token: Err(error), warning: None }
    }
}

/// Gets the token. Returns `None` if the request was cancelled before it was sent.
fn request(options: JoinOptions, progress: &Mutex<Progress>) -> Option<Answer> {
    let (entrance, identity) = match prepare(options) {
        Ok(prepared) => prepared,
        Err(error) => return Some(Answer::failure(error)),
    };
    match &mut *progress.lock().unwrap_or_else(PoisonError::into_inner) {
        Progress::Cancelled => return None,
        progress => *progress = Progress::Requesting(entrance.clone()),
    }
    Some(Answer { token: entrance.token(&identity), warning: entrance.warning() })
}

fn prepare(options: JoinOptions) -> Result<(Entrance, Identity), JoinError> {
    let entrance = Entrance::new(&options.server, options.key, options.password)?;
    let entrance = if options.spectator { entrance.for_spectator() } else { entrance };
    let identity = options.identity_file.map_or_else(Identity::generate, Identity::load_or_create)?;
    Ok((entrance, identity))
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::{TcpListener, TcpStream};

    use super::*;

    /// Starts a request to a service that the test plays, and returns it with the connection and what it sent.
    fn request_to(
        service: &TcpListener,
        change: impl FnOnce(&mut JoinOptions),
    ) -> (PendingToken, TcpStream, String) {
        let mut options = JoinOptions::new(format!("http://{}", service.local_addr().unwrap()));
        change(&mut options);
        let pending = PendingToken::start(options).unwrap();
        let (mut connection, _) = service.accept().unwrap();
        let mut sent = Vec::new();
        while sent.last() != Some(&b'}') {
            let mut byte = [0];
            connection.read_exact(&mut byte).unwrap();
            sent.extend(byte);
        }
        (pending, connection, String::from_utf8(sent).unwrap())
    }

    fn error_of(mut pending: PendingToken) -> String {
        loop {
            match pending.poll() {
                Some(result) => return result.err().unwrap().to_string(),
                None => std::thread::sleep(Duration::from_millis(1)),
            }
        }
    }

    #[test]
    fn a_request_carries_the_password_and_the_stored_identity_and_waits_for_its_answer() {
        let folder = tempfile::tempdir().unwrap();
        let service = TcpListener::bind("127.0.0.1:0").unwrap();
        let [first, second] = [(); 2].map(|()| {
            let (mut pending, mut connection, sent) = request_to(&service, |options| {
                options.password = Password::new("sesame");
                options.identity_file = Some(folder.path().join("identity"));
            });
            assert!(pending.poll().is_none());
            connection.write_all(b"HTTP/1.1 401 Unauthorized\r\ncontent-length: 0\r\n\r\n").unwrap();
            assert!(error_of(pending).contains("wants its password"));
            sent
        });
        assert!(first.contains(r#""password":"sesame""#) && first == second);
    }

    #[test]
    fn dropping_a_request_closes_its_connection() {
        let service = TcpListener::bind("127.0.0.1:0").unwrap();
        let (pending, mut connection, _) = request_to(&service, |_| {});
        // This is less than the request's own timeout, which would close the connection too.
        connection.set_read_timeout(Some(Duration::from_secs(8))).unwrap();
        drop(pending);
        assert_eq!(connection.read(&mut [0]).unwrap(), 0);
    }

    #[test]
    fn a_bad_url_is_reported_by_polling() {
        let pending = PendingToken::start(JoinOptions::new("ftp://127.0.0.1")).unwrap();
        assert!(error_of(pending).contains("must start with https://"));
    }
}
