//! What a spectator's client knows of the server's delay.

use std::time::Duration;

use super::Client;

/// The state of a client whose token admits a spectator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Spectator {
    /// How long after the players the spectator is sent everything. It is `None` until the server has described the
    /// match.
    pub delay: Option<Duration>,
    /// The time until there is something to watch. It is zero unless the match is younger than the delay.
    pub starts_in: Duration,
}

impl Client {
    /// Returns the spectator's state, or `None` if the client's token is a player's.
    ///
    /// A spectator has no player of its own, and [`Self::update`] ignores the controls. Draw [`Self::world_view`] from the
    /// eye of the player whom it [follows](Self::follow), or from a camera of your own.
    pub fn spectator(&self) -> Option<Spectator> {
        if !self.session.is_spectator {
            return None;
        }
        let Some(welcome) = self.session.spectator_welcome() else { return Some(Spectator::default()) };
        let starts_at = self.welcomed_at + Duration::from_millis(welcome.starts_in_ms.into());
        let has_started = self.session.playing().is_some() || welcome.starts_in_ms == 0;
        Some(Spectator {
            delay: Some(Duration::from_millis(welcome.delay_ms.into())),
            starts_in: if has_started { Duration::ZERO } else { starts_at.saturating_sub(self.now) },
        })
    }
}
