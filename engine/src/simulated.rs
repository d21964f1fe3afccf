//! A real server and real clients, connected by simulated links, in virtual time.
//!
//! Every byte goes through the real protocol, including its encryption. Nothing depends on the real clock, so the same
//! seed gives the same match, as fast as the machine can run it. The lab and the tests are built on this.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

pub use tickshot_net::link::Conditions;
use tickshot_net::netcode::{ClientPool, Key, ServerConfig, Time, Token, TokenTerms};
use tickshot_net::simulated::{PathId, SimulatedNetwork};
use tickshot_profiling::PhaseClock;
use tickshot_sim::bullets::Workers;
use tickshot_sim::content::Content;
use tickshot_sim::identity::USER_DATA_BYTES;
use tickshot_sim::input::PlayerId;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::time::{SUBTICKS, Tick, View};
use tickshot_sim::world::{Checkpoint, World};

use crate::assets::map::LoadedMap;
use crate::client::{Client, ClientSettings, Intent};
use crate::clock::TICK;
use crate::control::Control;
use crate::protocol::{PROTOCOL_ID, SPECTATOR_PROTOCOL_ID};
use crate::recording::Recorder;
use crate::server::admin::Reclaimer;
use crate::server::schedule::TickSchedule;
use crate::server::{
    FaultInjector, InitialCounters, NextMatch, PlayerStats, Server, ServerParams, ServerStats, StartError,
};
use crate::settings::{REPRODUCIBLE_SEED, Settings};

/// The server's address. It is in a range reserved for documentation, and nothing is ever sent to it.
const ADDRESS: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::new(192, 0, 2, 1)), 27_128);
const KEY: Key = Key::from_bytes([0; 32]);

/// The settings of a simulation.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SimulationSettings {
    /// The server's settings.
    pub settings: Settings,
    /// The seed of the links' random loss, jitter and reordering.
    pub seed: u64,
    /// Starts the tick count and the packet sequence numbers as if the server had been running for this many ticks. Use
    /// it to test a game after a long uptime, or while those counters wrap around.
    pub uptime_ticks: u64,
    /// The threads and SIMD path that run the server's steps.
    #[doc(hidden)]
    pub workers: Workers,
    /// Injects a lag compensation fault: the server treats every shot's view as this many ticks older than the client
    /// said. Use it to check that a measurement of hit registration notices an error. The default is 0.
    pub rewind_error_ticks: i8,
}

/// A simulated client's frame rate, clock and network connection.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Machine {
    /// The conditions on the link to the server.
    pub up: Conditions,
    /// The conditions on the link from the server.
    pub down: Conditions,
    /// The time from one frame to the next.
    pub frame: Duration,
    /// How much faster than true time its clock runs, in parts per million.
    pub drift_ppm: f64,
}

impl Machine {
    /// A machine that runs at 500 frames a second, with these conditions in each direction.
    pub fn new(each_way: Conditions) -> Self {
        Self { up: each_way, down: each_way, frame: Duration::from_millis(2), drift_ppm: 0.0 }
    }
}

/// What one [`Simulation::step`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Happened {
    /// The server reached a tick deadline, and did the work of that tick.
    Deadline,
    /// The client with this index ran a frame.
    Frame(usize),
}

struct SimulatedClient {
    client: Client,
    machine: Machine,
    path: PathId,
    next_frame: Duration,
    /// The true time at which the client's clock last changed its rate.
    clock_set_at: Duration,
    /// What the client's clock read at that time.
    clock_set_to: Duration,
}

impl SimulatedClient {
    /// What the client's clock reads at the true time `now`.
    fn local_time(&self, now: Duration) -> Duration {
        self.clock_set_to + now.saturating_sub(self.clock_set_at).mul_f64(1.0 + self.machine.drift_ppm * 1e-6)
    }
}

/// Implements [`SimulationSettings::rewind_error_ticks`].
struct RewindError {
    ticks: i64,
}

impl FaultInjector for RewindError {
    fn corrupt_view(&self, view: &mut View) {
        let Self { ticks } = *self;
        *view = View { from: view.from - ticks, to: view.to - ticks, at: view.at - ticks * SUBTICKS };
    }
}

/// A match in virtual time. Clients are identified by index, in the order in which they were added.
pub struct Simulation {
    network: SimulatedNetwork,
    server: Server,
    control: Control,
    reclaimer: Reclaimer,
    schedule: TickSchedule,
    server_stalled_until: Duration,
    rewind_error: RewindError,
    /// The first sequence number of each client's channel, which must match the server's.
    first_sequence: u32,
    clients: Vec<SimulatedClient>,
    /// The user data of the tokens for each client id that has any.
    user_data: BTreeMap<u64, [u8; USER_DATA_BYTES]>,
    /// The client ids whose tokens admit spectators.
    spectator_ids: BTreeSet<u64>,
    now: Duration,
    phases: PhaseClock,
    largest_datagram_bytes: usize,
}

impl Simulation {
    /// Starts a server with no clients, at time 0.
    pub fn new(start: &SimulationSettings, map: &LoadedMap, content: &Content) -> Result<Self, StartError> {
        start.settings.validate()?;
        let config = ServerConfig {
            protocol_id: PROTOCOL_ID,
            key: KEY,
            public_addresses: vec![ADDRESS],
            max_clients: start.settings.server.max_players.into(),
            second_pool: Some(ClientPool {
                protocol_id: SPECTATOR_PROTOCOL_ID,
                max_clients: start.settings.server.max_spectators.into(),
            }),
        };
        let (network, inbox) = SimulatedNetwork::new(config, start.seed).map_err(StartError::system)?;
        let initial = InitialCounters {
            tick: Tick((start.uptime_ticks % (1 << 38)) as i64),
            sequence: start.uptime_ticks as u32,
        };
        let params = ServerParams {
            default_seed: Some(REPRODUCIBLE_SEED),
            initial,
            ..ServerParams::new(&start.settings, start.workers)
        };
        let first = NextMatch::new(params, &start.settings, map, content)?;
        let (server, control_end, reclaimer) = Server::new(params, first, inbox);
        Ok(Self {
            server,
            control: Control::new(control_end),
            reclaimer,
            network,
            schedule: TickSchedule::new(TICK),
            server_stalled_until: Duration::ZERO,
            rewind_error: RewindError { ticks: start.rewind_error_ticks.into() },
            first_sequence: initial.sequence,
            clients: Vec::new(),
            user_data: BTreeMap::new(),
            spectator_ids: BTreeSet::new(),
            now: Duration::ZERO,
            phases: PhaseClock::default(),
            largest_datagram_bytes: 0,
        })
    }

    /// Adds a client, which starts to join with `map`, and returns its index. The index is also its client id.
    pub fn add_client(
        &mut self,
        map: &LoadedMap,
        settings: ClientSettings,
        machine: Machine,
    ) -> Result<usize, StartError> {
        self.add_client_as(self.clients.len() as u64, map, settings, machine)
    }

    /// Like [`Self::add_client`], with a token that admits a spectator.
    pub fn add_spectator(
        &mut self,
        map: &LoadedMap,
        settings: ClientSettings,
        machine: Machine,
    ) -> Result<usize, StartError> {
        self.set_spectator(self.clients.len() as u64, true);
        self.add_client(map, settings, machine)
    }

    /// Adds a client with a new token for `client_id` and an IP address of its own, and returns its index.
    pub fn add_client_as(
        &mut self,
        client_id: u64,
        map: &LoadedMap,
        settings: ClientSettings,
        machine: Machine,
    ) -> Result<usize, StartError> {
        let index = self.clients.len();
        let client = self.new_client(client_id, map, settings)?;
        self.clients.push(SimulatedClient {
            client,
            path: self.network.add_path(machine.up, machine.down),
            // The frames are staggered, so that no client is in phase with another client or with the server.
            next_frame: self.now + machine.frame.mul_f64(((index + 1) as f64 * 0.618) % 1.0),
            machine,
            clock_set_at: self.now,
            clock_set_to: self.now,
        });
        Ok(index)
    }

    /// Stops a client permanently, without letting it notify the server.
    pub fn crash_client(&mut self, index: usize) {
        self.stall_client(index, Duration::MAX);
    }

    /// Replaces a client with a new one, without notifying the server. The new client has the same index and machine,
    /// another port, and a new token for `client_id`.
    pub fn restart_client(
        &mut self,
        index: usize,
        client_id: u64,
        map: &LoadedMap,
        settings: ClientSettings,
    ) -> Result<(), StartError> {
        let client = self.new_client(client_id, map, settings)?;
        let now = self.now;
        let SimulatedClient { machine, path, .. } = self.clients[index];
        let path = self.network.change_port(path);
        self.clients[index] =
            SimulatedClient { client, machine, path, next_frame: now, clock_set_at: now, clock_set_to: now };
        Ok(())
    }

    fn new_client(
        &self,
        client_id: u64,
        map: &LoadedMap,
        settings: ClientSettings,
    ) -> Result<Client, StartError> {
        let token = self.token(client_id)?;
        let time = Time::simulated(self.now);
        Ok(Client::starting_at(token, map, settings, time, self.first_sequence))
    }

    /// The address at which the server sees a client.
    pub fn client_address(&self, index: usize) -> SocketAddr {
        self.clients[index].path.address()
    }

    /// A handle that manages the server. After a stop, the server keeps ticking and refuses every client.
    pub fn control(&self) -> Control {
        self.control.clone()
    }

    /// Closes any recording of the current match, and starts this one where that one ended. The simulation waits for a
    /// recorder that falls behind.
    pub fn record(&mut self, recorder: Option<Recorder>) {
        self.server.record(recorder.map(Recorder::blocking));
    }

    /// Changes a client's machine and links from now on.
    pub fn set_machine(&mut self, index: usize, machine: Machine) {
        let simulated = &mut self.clients[index];
        simulated.clock_set_to = simulated.local_time(self.now);
        simulated.clock_set_at = self.now;
        simulated.machine = machine;
        self.network.set_conditions(simulated.path, machine.up, machine.down);
    }

    /// Pauses a client for `span`.
    pub fn stall_client(&mut self, index: usize, span: Duration) {
        self.clients[index].next_frame = self.now.saturating_add(span);
    }

    /// Pauses the server for `span`.
    pub fn stall_server(&mut self, span: Duration) {
        self.server_stalled_until = self.now.saturating_add(span);
    }

    /// Runs the next server tick or client frame, whichever is due first. A frame gets its controls from `play`, which
    /// sees the client as its last frame left it.
    pub fn step(&mut self, play: impl FnOnce(usize, &mut Client) -> Intent) -> Happened {
        let server_due = self.schedule.deadline.max(self.server_stalled_until);
        match self.clients.iter().enumerate().min_by_key(|(_, simulated)| simulated.next_frame) {
            Some((index, simulated)) if simulated.next_frame < server_due => {
                self.run_client_frame(index, play);
                Happened::Frame(index)
            }
            _ => {
                self.run_server_tick(server_due);
                Happened::Deadline
            }
        }
    }

    fn run_server_tick(&mut self, now: Duration) {
        self.now = now;
        self.network.advance(now);
        self.phases = PhaseClock::default();
        let deadline = self.schedule.advance(now);
        self.server.tick_with_faults(deadline, now, &self.network, &mut self.phases, &self.rewind_error);
        self.reclaimer.free_queued();
    }

    fn run_client_frame(&mut self, index: usize, play: impl FnOnce(usize, &mut Client) -> Intent) {
        let simulated = &mut self.clients[index];
        self.now = simulated.next_frame;
        simulated.next_frame += simulated.machine.frame.max(Duration::from_micros(100));
        self.network.advance(self.now);
        let intent = play(index, &mut simulated.client);
        while let Some((arrived, datagram)) = self.network.client_receive(simulated.path, self.now) {
            self.largest_datagram_bytes = self.largest_datagram_bytes.max(datagram.bytes().len());
            simulated.client.receive_datagram(simulated.local_time(arrived), datagram);
        }
        simulated.client.update(simulated.local_time(self.now), &intent);
        self.network.client_send(simulated.path, self.now, &mut simulated.client.outbox);
    }

    /// Steps until `span` has passed.
    pub fn run(&mut self, span: Duration, mut play: impl FnMut(usize, &mut Client) -> Intent) {
        let end = self.now + span;
        while self.now < end {
            self.step(&mut play);
        }
    }

    /// The true time since the start.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// The client with this index.
    pub fn client(&mut self, index: usize) -> &mut Client {
        &mut self.clients[index].client
    }

    /// The server's world.
    #[doc(hidden)]
    pub fn world(&self) -> &World {
        self.server.world()
    }

    /// The state after the newest tick that rollback can no longer change.
    #[doc(hidden)]
    pub fn closed_state(&self) -> &Checkpoint {
        self.server.closed_state()
    }

    /// The server's statistics.
    pub fn server_stats(&self) -> ServerStats {
        self.server.stats()
    }

    /// The size of the largest datagram that any client has received.
    pub fn largest_datagram_bytes(&self) -> usize {
        self.largest_datagram_bytes
    }

    /// The state of a player's connection and input buffer on the server, if that player is playing.
    pub fn player_stats(&self, player: PlayerId) -> Option<PlayerStats> {
        self.server.player_stats(player)
    }

    /// The real time that each phase of the server's last tick took.
    #[doc(hidden)]
    pub fn phases(&self) -> &PhaseClock {
        &self.phases
    }

    /// Sets the user data of the tokens that are minted for `client_id` from now on, as a matchmaker would.
    pub fn set_user_data(&mut self, client_id: u64, user_data: [u8; USER_DATA_BYTES]) {
        self.user_data.insert(client_id, user_data);
    }

    /// Sets whether the tokens that are minted for `client_id` from now on admit a spectator or a player.
    pub fn set_spectator(&mut self, client_id: u64, is_spectator: bool) {
        if is_spectator {
            self.spectator_ids.insert(client_id);
        } else {
            self.spectator_ids.remove(&client_id);
        }
    }

    /// Mints a connect token that this server accepts for `client_id`.
    pub fn token(&self, client_id: u64) -> Result<Token, StartError> {
        let protocol_id =
            if self.spectator_ids.contains(&client_id) { SPECTATOR_PROTOCOL_ID } else { PROTOCOL_ID };
        let mut terms = TokenTerms::new(protocol_id, client_id, &[ADDRESS]);
        if let Some(user_data) = self.user_data.get(&client_id) {
            terms.user_data = *user_data;
        }
        Token::mint(&terms, &KEY, self.now.as_secs()).map_err(StartError::system)
    }

    /// The simulated network, to which a test can connect a client of its own.
    #[doc(hidden)]
    pub fn network(&mut self) -> &mut SimulatedNetwork {
        &mut self.network
    }

    /// The players whose poses the client of `viewer` may be sent for the server's last tick.
    #[doc(hidden)]
    pub fn known_to(&self, viewer: PlayerId) -> PlayerSet {
        self.server.known_to(viewer)
    }

    /// The events that the server sent to its clients in its last tick.
    #[doc(hidden)]
    pub fn announced(&self) -> &[tickshot_sim::world::Event] {
        self.server.announced()
    }
}
