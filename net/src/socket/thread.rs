//! The network thread, which reads the socket, authenticates packets and fills the inbox.
//!
//! Waking a thread costs more than processing a packet, and the simulation reads its inbox only
//! once a tick. The thread therefore lets packets collect in the kernel's buffer, and wakes just
//! before each tick deadline to read them all. Packets carry the kernel's arrival time, so the wait
//! does not affect any measurement.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tickshot_profiling::{enter_thread, zone};

use super::{BATCH, Batch, ServerSocket};
use crate::netcode::{Server, ServerConfig, ServerError, Time};
use crate::{Counters, DropReason, Inbox, Outbox, Transmit};

/// How long before a deadline the thread wakes. This allows for waking late and then reading a
/// tick's packets.
const WAKE_LEAD: Duration = Duration::from_micros(500);
/// The number of wake-ups per tick when the kernel's buffer is filling, or when there are no kernel
/// timestamps.
const MAX_WAKES: u32 = 8;
/// The space that one datagram may take in the kernel's buffer, including the kernel's own
/// overhead.
const BUFFERED_DATAGRAM_BYTES: usize = 2304;
/// With no clients, the thread sleeps until a packet arrives, and checks at this interval whether
/// to stop.
const IDLE_WAIT: Duration = Duration::from_millis(100);
/// During a flood, keep-alives and timeouts are still processed after this many batches.
const BATCHES_PER_UPDATE: usize = 64;

#[derive(Debug)]
struct SharedSocketState {
    socket: ServerSocket,
    counters: Arc<Counters>,
    deadline_ns: AtomicU64,
    cpu_ns: AtomicU64,
    stop: AtomicBool,
}

/// Sends through a [`SocketThread`]'s socket, from the calling thread.
#[derive(Clone, Debug)]
pub struct Transmitter(Arc<SharedSocketState>);

impl Transmit for Transmitter {
    fn transmit(&self, outbox: &mut Outbox) {
        let _zone = zone!("send");
        self.0.socket.send(outbox, &self.0.counters);
    }
}

/// Drives a server on a real socket. Dropping it disconnects the clients and stops the thread.
#[derive(Debug)]
pub struct SocketThread {
    transmitter: Transmitter,
    thread: Option<JoinHandle<()>>,
}

impl SocketThread {
    /// Starts the network thread. All times are relative to `epoch`. The thread fills the inbox in
    /// time for deadlines that are `tick` apart, with `tick` clamped to between 1 and 100 ms. One
    /// deadline is at `epoch` until [`align`](Self::align) sets another.
    pub fn spawn(
        socket: ServerSocket,
        config: ServerConfig,
        epoch: Instant,
        tick: Duration,
    ) -> Result<(Self, Inbox), ServerError> {
        let (server, inbox) = Server::new(config)?;
        let counters = server.counters().clone();
        let shared = Arc::new(SharedSocketState {
            socket,
            counters,
            deadline_ns: 0.into(),
            cpu_ns: 0.into(),
            stop: false.into(),
        });
        let worker = Worker {
            shared: shared.clone(),
            outbox: server.outbox(BATCH),
            server,
            batch: Batch::new(),
            epoch,
            tick: tick.clamp(Duration::from_millis(1), IDLE_WAIT),
            emptied_at: Duration::ZERO,
        };
        let thread = thread::Builder::new().name("network".into()).spawn(|| worker.run());
        Ok((
            Self { transmitter: Transmitter(shared), thread: Some(thread.map_err(ServerError::Thread)?) },
            inbox,
        ))
    }

    /// Aligns the thread's wake-ups with one of the simulation's deadlines, past or future. It is
    /// cheap enough to call every tick.
    pub fn align(&self, deadline: Duration) {
        self.transmitter.0.deadline_ns.store(deadline.as_nanos() as u64, Relaxed);
    }

    /// The handle through which jobs send.
    pub fn transmitter(&self) -> &Transmitter {
        &self.transmitter
    }

    /// The CPU time that the thread had used when it last went to sleep. With the portable calls,
    /// it is the time spent awake.
    pub fn cpu_time(&self) -> Duration {
        Duration::from_nanos(self.transmitter.0.cpu_ns.load(Relaxed))
    }
}

impl Transmit for SocketThread {
    fn transmit(&self, outbox: &mut Outbox) {
        self.transmitter.transmit(outbox);
    }
}

impl Drop for SocketThread {
    fn drop(&mut self) {
        self.transmitter.0.stop.store(true, Relaxed);
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            // If the thread panicked, that has already been reported.
            _ = thread.join();
        }
    }
}

/// The state that the network thread owns.
struct Worker {
    shared: Arc<SharedSocketState>,
    server: Server,
    batch: Batch,
    outbox: Outbox,
    epoch: Instant,
    tick: Duration,
    /// When the socket was last empty. Every queued datagram arrived after this.
    emptied_at: Duration,
}

impl Worker {
    fn run(mut self) {
        enter_thread("network");
        let shared = self.shared.clone();
        let SharedSocketState { socket, counters, .. } = &*shared;
        let high_water = socket.receive_buffer_bytes() / BUFFERED_DATAGRAM_BYTES / 2;
        let mut wakes = 1;
        let mut awake = Duration::ZERO;
        while !shared.stop.load(Relaxed) {
            let woke = self.epoch.elapsed();
            let taken = self.receive();
            self.server.update(self.epoch.elapsed(), &mut self.outbox);
            socket.send(&mut self.outbox, counters);

            let now = self.epoch.elapsed();
            awake += now - woke;
            shared.cpu_ns.store(socket.thread_cpu_time().unwrap_or(awake).as_nanos() as u64, Relaxed);
            if taken >= high_water || (!socket.has_timestamps() && self.server.connected() > 0) {
                wakes = MAX_WAKES;
            } else if taken < high_water / 4 {
                wakes = (wakes / 2).max(1);
            }
            if taken == 0 && self.server.connected() == 0 {
                socket.wait(IDLE_WAIT);
            } else if self.batch.drained {
                let deadline = Duration::from_nanos(shared.deadline_ns.load(Relaxed));
                // On Windows only `sleep` uses a high-resolution timer. `park_timeout` and other
                // timed waits end on the system's clock interrupt, which comes every 15.6 ms.
                thread::sleep(time_to_next_wake(now, deadline, self.tick, wakes));
            }
        }
        self.server.disconnect_all(&mut self.outbox);
        socket.send(&mut self.outbox, counters);
    }

    /// Processes the datagrams that are queued in the socket, and returns their number.
    fn receive(&mut self) -> usize {
        let _zone = zone!("receive");
        let SharedSocketState { socket, counters, .. } = &*self.shared;
        let mut taken = 0;
        let overflows = self.batch.overflows;
        for _ in 0..BATCHES_PER_UPDATE {
            let asked_at = self.epoch.elapsed();
            socket.receive(&mut self.batch);
            let time = Time::with_system_clock(self.epoch.elapsed());
            for (slot, timestamp) in
                self.batch.slots.iter_mut().zip(self.batch.timestamps).take(self.batch.count)
            {
                // Timestamps are wall-clock times, and the wall clock may be changed while a packet
                // is queued.
                let age = timestamp.map_or(Duration::ZERO, |timestamp| time.unix.saturating_sub(timestamp));
                let now = time.now.saturating_sub(age).max(self.emptied_at);
                self.server.receive(Time { now, ..time }, slot, &mut self.outbox);
            }
            socket.send(&mut self.outbox, counters);
            taken += self.batch.count;
            if self.batch.drained {
                self.emptied_at = asked_at;
                break;
            }
        }
        counters.count_drops(DropReason::SocketFull, self.batch.overflows.wrapping_sub(overflows).into());
        taken
    }
}

/// The time until the next wake-up. There are `wakes` evenly spaced wake-ups per tick, and one of
/// them is `WAKE_LEAD` before each deadline.
fn time_to_next_wake(now: Duration, deadline: Duration, tick: Duration, wakes: u32) -> Duration {
    let ns = |time: Duration| time.as_nanos() as i128;
    let to_last_wake = (ns(deadline) - ns(WAKE_LEAD) - ns(now) - 1).rem_euclid(ns(tick));
    Duration::from_nanos((to_last_wake % ns(tick / wakes)) as u64 + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thread_wakes_half_a_millisecond_before_each_deadline() {
        let us = Duration::from_micros;
        for deadline in [us(1_000), us(81_000), us(8_001_000)] {
            assert_eq!(time_to_next_wake(us(41_000), deadline, us(8_000), 1), us(7_500));
            assert_eq!(time_to_next_wake(us(48_400), deadline, us(8_000), 1), us(100));
            assert_eq!(time_to_next_wake(us(48_500), deadline, us(8_000), 1), us(8_000));
            assert_eq!(time_to_next_wake(us(41_200), deadline, us(8_000), 8), us(300));
        }
    }
}
