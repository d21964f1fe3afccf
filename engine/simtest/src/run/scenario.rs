//! Draws the settings of servers, clients and network links from a run's seed.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use tickshot::client::{ClientSettings, Flying, Smoothing};
use tickshot::rules::{Deathmatch, Elimination, TeamDeathmatch};
use tickshot::settings::{Burst, Drive, Missing, Settings, VisibilityMode};
use tickshot::simulated::{Conditions, Machine, SimulationSettings};

use super::{InjectedBug, audited_rules};

/// The run's random number generator, with methods that draw each part of a scenario.
pub(super) struct ScenarioRng {
    random: fastrand::Rng,
    /// Restricts the choices to frame rates and tracer settings that take little processor time.
    is_cheap: bool,
    /// A third of the seeds have killcams.
    has_killcams: bool,
}

impl Deref for ScenarioRng {
    type Target = fastrand::Rng;
    fn deref(&self) -> &fastrand::Rng {
        &self.random
    }
}

impl DerefMut for ScenarioRng {
    fn deref_mut(&mut self) -> &mut fastrand::Rng {
        &mut self.random
    }
}

impl ScenarioRng {
    pub fn new(seed: u64, is_cheap: bool) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), is_cheap, has_killcams: seed.is_multiple_of(3) }
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.u32(..choices.len() as u32) as usize]
    }

    /// Draws a duration from a log-uniform distribution.
    pub fn duration(&mut self, min_s: f64, max_s: f64) -> Duration {
        Duration::from_millis((1e3 * min_s * (max_s / min_s).powf(self.f64())) as u64)
    }

    /// Draws the settings of a server. Half of all servers start just before their counters wrap.
    pub fn simulation_settings(&mut self, max_players: u16, bug: Option<InjectedBug>) -> SimulationSettings {
        let mut setup = SimulationSettings::default();
        setup.settings = self.settings(max_players, bug);
        setup.seed = self.u64(..);
        setup.uptime_ticks = self.pick(&[0, 0, (1 << 16) - 900, (1 << 32) - 2_000]);
        setup
    }

    /// Draws the settings of a match.
    pub fn settings(&mut self, max_players: u16, bug: Option<InjectedBug>) -> Settings {
        let mut settings = Settings::default();
        let Settings { server, drive, lag_compensation, rules, .. } = &mut settings;
        server.max_players = max_players;
        server.max_bullets = 1_024;
        server.seed = self.u64(..);
        server.spectator_delay_s = [0.0, 0.5, 3.0][(server.seed % 3) as usize];
        server.max_ping_for_s = 3.0;
        server.rejoin_s = self.pick(&[0.0, 2.0, 6.0]);
        server.snapshot_hz = self.pick(&[128, 128, 64, 20]);
        server.visibility_look_ahead_ms = self.pick(&[350, 350, 0, 1_000]);
        server.visibility_margin_m = self.pick(&[0.0, 0.0, 2.0]);
        if bug == Some(InjectedBug::NoCulling) {
            server.visibility = VisibilityMode::All;
        }
        drive.mode = self.pick(&[Drive::Buffered, Drive::Arrival, Drive::Lockstep, Drive::Rollback]);
        drive.buffer_ticks = self.pick(&[None, None, None, Some(0), Some(4)]);
        drive.burst = self.pick(&[Burst::All, Burst::Latest, Burst::Merge, Burst::Drop]);
        drive.missing = self.pick(&[Missing::Repeat, Missing::Idle]);
        drive.rollback_window_ticks = self.pick(&[2, 8, 16]);
        drive.rollback_budget_ticks = if self.is_cheap { 1 } else { self.pick(&[1, 3]) };
        lag_compensation.enabled = self.f32() < 0.9;
        lag_compensation.cap_ms = self.pick(&[400, 400, 100]);
        lag_compensation.trades = self.bool();
        lag_compensation.hits_behind_cover = self.bool();
        rules.health = self.pick(&[100, 100, 600]);
        rules.blocking = self.f32() < 0.3;
        rules.respawn_s = self.pick(&[0.3, 1.0]);
        rules.intermission_s = self.pick(&[0.3, 1.0]);
        rules.round_s = self.pick(&[0.0, 12.0]);
        if !self.has_killcams {
            rules.killcam_s = 0.0;
        }
        let limit = self.pick(&[0, 5]);
        let friendly_fire = self.bool();
        let rulebook = match self.u8(..3) {
            0 => audited_rules::audited(Deathmatch::new(limit), drive, bug),
            1 => audited_rules::audited(TeamDeathmatch::new(limit, friendly_fire), drive, bug),
            _ => audited_rules::audited(Elimination::new(limit, friendly_fire), drive, bug),
        };
        rules.own = Some(rulebook);
        settings
    }

    pub fn client(&mut self) -> ClientSettings {
        let mut settings = ClientSettings::default();
        settings.killcam = true;
        settings.prediction = self.f32() < 0.9;
        let other_smoothing = self.pick(&[Smoothing::Snap, Smoothing::Exponential, Smoothing::FixedSpeed]);
        settings.smoothing = self.pick(&[Smoothing::Interpolate, Smoothing::Interpolate, other_smoothing]);
        let simulates_tracers = self.f32() < if self.is_cheap { 0.05 } else { 0.2 };
        settings.flying =
            if simulates_tracers { self.pick(&[Flying::All, Flying::Own]) } else { Flying::None };
        settings
    }

    /// Draws a client machine whose link is within the server's ping limit.
    pub fn machine(&mut self) -> Machine {
        let mut machine = Machine::new(self.link());
        let rates = if self.is_cheap { &[30, 30, 60][..] } else { &[20, 30, 60, 60, 60, 144] };
        machine.frame = Duration::from_secs(1) / self.pick(rates);
        machine.down = self.link();
        machine.drift_ppm = self.f64() * 600.0 - 300.0;
        machine
    }

    fn link(&mut self) -> Conditions {
        let mut link = Conditions::delayed(self.duration(0.001, 0.11));
        if self.bool() {
            link.jitter = self.duration(0.001, 0.025);
            link.loss = self.pick(&[0.0, 0.02, 0.2]);
            link.loss_burst = self.pick(&[1.0, 1.0, 4.0]);
            link.duplication = self.pick(&[0.0, 0.1]);
            link.reordering = self.pick(&[0.0, 0.05]);
            link.reorder_delay = self.duration(0.01, 0.2);
        }
        link
    }
}
