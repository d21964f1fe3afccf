//! Runs slow work, such as loading a map, without blocking a frame.

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::thread::{Builder, JoinHandle};

/// The threads of dropped tasks. They must end before Godot unloads the library whose code they run.
static ABANDONED: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

/// Work on a thread of its own. Dropping the task discards the result, and does not wait.
pub struct Task<T> {
    result: Receiver<Result<T, String>>,
    thread: Option<JoinHandle<()>>,
}

impl<T: Send + 'static> Task<T> {
    pub fn start(work: impl FnOnce() -> Result<T, String> + Send + 'static) -> Result<Self, String> {
        let (sender, result) = channel();
        let thread = Builder::new().name("tickshot loader".into()).spawn(move || drop(sender.send(work())));
        let thread = thread.map_err(|error| format!("a thread could not be started: {error}"))?;
        Ok(Self { result, thread: Some(thread) })
    }

    /// Returns the result once, when it is ready.
    pub fn poll(&mut self) -> Result<Option<T>, String> {
        match self.result.try_recv() {
            Ok(result) => result.map(Some),
            Err(TryRecvError::Empty) => Ok(None),
            Err(TryRecvError::Disconnected) => Err("the loading thread panicked".into()),
        }
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        if let Ok(mut abandoned) = ABANDONED.lock() {
            abandoned.retain(|thread| !thread.is_finished());
            abandoned.extend(self.thread.take());
        }
    }
}

pub fn join_abandoned_tasks() {
    let threads = ABANDONED.lock().map(|mut abandoned| std::mem::take(&mut *abandoned));
    for thread in threads.unwrap_or_default() {
        // A panic has been printed already.
        let _ = thread.join();
    }
}
