//! What a client's handle draws from. The drawing calls and the events need only this, so they work on every source.

use tickshot::client::{Event, WorldView};

use super::transport::Transport;
use crate::call::CallError;

/// The source of a world view.
pub(super) enum Source {
    Connection(Transport),
}

impl Source {
    pub fn world_view(&mut self) -> WorldView<'_> {
        match self {
            Self::Connection(transport) => transport.client().world_view(),
        }
    }

    pub fn poll_event(&mut self) -> Option<Event> {
        match self {
            Self::Connection(transport) => transport.client().poll_event(),
        }
    }

    /// Returns the connection, for a call that needs one.
    pub fn transport(&mut self) -> Result<&mut Transport, CallError> {
        match self {
            Self::Connection(transport) => Ok(transport),
        }
    }
}
