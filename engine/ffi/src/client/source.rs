//! What a client's handle draws from. The drawing calls and the events need only this, so they work on every source.

use tickshot::client::{Event, WorldView};
use tickshot::recording::Demo;

use super::transport::Transport;
use crate::call::{CallError, TICKSHOT_ERROR_STATE};

/// The source of a world view.
pub(super) enum Source {
    Connection(Transport),
    Demo(Box<Demo>),
}

impl Source {
    pub fn world_view(&mut self) -> WorldView<'_> {
        match self {
            Self::Connection(transport) => transport.client().world_view(),
            Self::Demo(demo) => demo.world_view(),
        }
    }

    pub fn poll_event(&mut self) -> Option<Event> {
        match self {
            Self::Connection(transport) => transport.client().poll_event(),
            Self::Demo(demo) => demo.poll_event(),
        }
    }

    /// Returns the connection, for a call that needs one.
    pub fn transport(&mut self) -> Result<&mut Transport, CallError> {
        match self {
            Self::Connection(transport) => Ok(transport),
            Self::Demo(_) => Err(CallError::new(
                TICKSHOT_ERROR_STATE,
                "this call needs a server, and the client is a demo",
            )),
        }
    }

    /// Returns the demo, for a call that needs one.
    pub fn demo(&mut self) -> Result<&mut Demo, CallError> {
        match self {
            Self::Demo(demo) => Ok(demo),
            Self::Connection(_) => Err(CallError::new(TICKSHOT_ERROR_STATE, "the client is not a demo")),
        }
    }
}
