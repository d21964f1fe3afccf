//! The admin commands, and the queues between the tick thread and the threads that manage the server. The tick thread
//! never blocks on any of them.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use crossbeam_channel::{Receiver, Sender, bounded};

use super::bans::BanList;
use super::overview::Overview;
use crate::protocol::message::Text;
use crate::server::connection::Notice;
use crate::server::match_setup::{NextMatch, ServerParams};
use crate::server::results::MatchResult;
use crate::server::spectators::{Broadcast, SpectatorNotice};

const MAX_ADMIN_COMMANDS: usize = 64;
const MAX_NOTICES: usize = 1_024;
const MAX_SPECTATOR_NOTICES: usize = 128;
const MAX_RESULTS: usize = 32;

/// When to stop or to change the match. A change that waits for a round to end also waits for the intermission.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum When {
    /// At the next tick.
    Now,
    /// When this round is over, or as soon as nobody is playing.
    RoundEnd,
    /// At the end of a round, once the match has had this many rounds, or when the rules end the match. For rules that
    /// set [`ENDS_MATCH`](crate::rules::Rules::ENDS_MATCH), the number of rounds is ignored.
    AfterRounds(u32),
}

/// A request from another thread, which the server executes at the start of a tick.
pub(crate) enum AdminCommand {
    Kick { client_id: u64, reason: Text },
    Say(Text),
    SetBans(BanList),
    ChangeMatch(NextMatch, When),
    CancelChange,
    Stop(When),
}

/// Memory that the tick thread no longer needs, and has no time to free.
pub(super) enum Garbage {
    Bans(BanList),
    Match(NextMatch),
    Broadcast(Box<Broadcast>),
}

/// The state that the tick thread publishes at the end of each tick.
pub(crate) struct Published {
    pub overview: Overview,
    pub commands_executed: u64,
}

/// The state that both ends of the queues share.
pub(crate) struct SharedQueueState {
    pub params: ServerParams,
    pub commands_sent: AtomicU64,
    /// The tick thread only tries this lock. If a reader holds it, the older overview stays for another tick.
    pub published: Mutex<Published>,
}

/// The tick thread's ends of the queues.
pub(in crate::server) struct TickEnd {
    pub(super) commands: Receiver<AdminCommand>,
    pub(super) garbage: Sender<Garbage>,
    pub notices: Sender<Notice>,
    pub spectator_notices: Sender<SpectatorNotice>,
    pub results: Sender<MatchResult>,
    pub(super) shared: Arc<SharedQueueState>,
}

/// The ends of the queues that a `Control` holds.
#[derive(Clone)]
pub(crate) struct ControlEnd {
    pub commands: Sender<AdminCommand>,
    pub notices: Receiver<Notice>,
    pub spectator_notices: Receiver<SpectatorNotice>,
    pub results: Receiver<MatchResult>,
    pub shared: Arc<SharedQueueState>,
}

/// Creates the queues of one server.
pub(in crate::server) fn queues(params: ServerParams) -> (TickEnd, ControlEnd, Reclaimer) {
    let (command_sender, command_receiver) = bounded(MAX_ADMIN_COMMANDS);
    let (notice_sender, notice_receiver) = bounded(MAX_NOTICES);
    let (spectator_sender, spectator_receiver) = bounded(MAX_SPECTATOR_NOTICES);
    let (result_sender, result_receiver) = bounded(MAX_RESULTS);
    let (garbage_sender, garbage_receiver) = bounded(MAX_ADMIN_COMMANDS);
    let overview = Overview {
        players: Vec::with_capacity(params.max_players),
        spectators: Vec::with_capacity(params.max_spectators),
        max_spectators: params.max_spectators as u16,
        ..Overview::default()
    };
    let published = Mutex::new(Published { overview, commands_executed: 0 });
    let shared = Arc::new(SharedQueueState { params, commands_sent: AtomicU64::new(0), published });
    let tick_end = TickEnd {
        commands: command_receiver,
        garbage: garbage_sender,
        notices: notice_sender,
        spectator_notices: spectator_sender,
        results: result_sender,
        shared: shared.clone(),
    };
    let control_end = ControlEnd {
        commands: command_sender,
        notices: notice_receiver,
        spectator_notices: spectator_receiver,
        results: result_receiver,
        shared,
    };
    (tick_end, control_end, Reclaimer { garbage: garbage_receiver, contents: Vec::new() })
}

/// Frees the matches and ban lists that the tick thread has discarded.
pub(crate) struct Reclaimer {
    garbage: Receiver<Garbage>,
    /// The encoded content of old matches that is still being sent to a client. Holding a reference here means that
    /// the client's channel, on the tick thread, never drops the last one.
    contents: Vec<Arc<[u8]>>,
}

impl Reclaimer {
    /// Frees what is queued now.
    pub fn free_queued(&mut self) {
        while let Ok(garbage) = self.garbage.try_recv() {
            self.free(garbage);
        }
    }

    /// Frees everything as it arrives, and returns when the server is dropped.
    pub fn run(mut self) {
        while let Ok(garbage) = self.garbage.recv() {
            self.free(garbage);
        }
    }

    fn free(&mut self, garbage: Garbage) {
        match garbage {
            Garbage::Bans(bans) => drop(bans),
            // Its match came first, and left its content in the list.
            Garbage::Broadcast(broadcast) => drop(broadcast),
            Garbage::Match(old) => self.contents.push(old.into_content()),
        }
        self.contents.retain(|content| Arc::strong_count(content) > 1);
    }
}
