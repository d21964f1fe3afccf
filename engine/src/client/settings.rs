//! The options that a game chooses for its client.

use super::smoothing::Smoothing;

/// Whose bullets the client simulates locally, for tracers, impacts and [`Event::HitSeen`](super::Event::HitSeen).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flying {
    /// Every player's bullets.
    #[default]
    All,
    /// Only the local player's bullets.
    Own,
    /// No bullets, which suits a headless client.
    None,
}

/// The options of a [`Client`](super::Client).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClientSettings {
    /// The player's name. Control characters are removed, and the first 32 bytes are used.
    pub name: String,
    /// Whether the local player's movement is predicted. If not, the player moves only as snapshots arrive.
    pub prediction: bool,
    /// How other players are drawn between snapshots.
    pub smoothing: Smoothing,
    /// Whose bullets are simulated locally.
    pub flying: Flying,
    /// Whether to ask the server for [`ClientStats::server_tick`](super::ClientStats::server_tick) and
    /// [`Event::Rewound`](super::Event::Rewound).
    pub telemetry: bool,
    /// Whether to play a [killcam](super::Client::killcam) after each death, if the server's rules allow one.
    pub killcam: bool,
}

impl Default for ClientSettings {
    fn default() -> Self {
        Self {
            name: "player".into(),
            prediction: true,
            smoothing: Smoothing::default(),
            flying: Flying::default(),
            telemetry: false,
            killcam: false,
        }
    }
}
