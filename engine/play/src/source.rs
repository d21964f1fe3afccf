//! Where the match on the screen comes from: a server or a recording.

use std::path::Path;

use anyhow::{Result, anyhow};
use tickshot::client::{Client, WorldView};
use tickshot::recording::Demo;

use crate::args::Args;
use crate::connection::Connection;
use crate::log;

/// What the program has opened.
pub enum Source {
    Server(Box<Connection>),
    Demo(Box<Demo>),
}

impl Source {
    pub fn open(args: &Args) -> Result<Self> {
        Ok(match &args.demo {
            Some(file) => Self::Demo(open_demo(file)?.into()),
            None => Self::Server(Connection::open(args)?.into()),
        })
    }

    pub fn connection(&self) -> Option<&Connection> {
        if let Self::Server(connection) = self { Some(connection) } else { None }
    }

    pub fn connection_mut(&mut self) -> Option<&mut Connection> {
        if let Self::Server(connection) = self { Some(connection) } else { None }
    }

    pub fn shown(&self) -> Shown<'_> {
        match self {
            Self::Server(connection) => Shown::Live(connection.client()),
            Self::Demo(demo) => Shown::Demo(demo),
        }
    }
}

fn open_demo(file: &Path) -> Result<Demo> {
    let demo = Demo::open(file, None).map_err(|error| anyhow!("{} {error}", file.display()))?;
    for warning in demo.warnings() {
        log(format_args!("warning: {warning}"));
    }
    Ok(demo)
}

/// What the HUD reads. The world is drawn from [`Self::world_view`] alone.
#[derive(Clone, Copy)]
pub enum Shown<'a> {
    Live(&'a Client),
    Demo(&'a Demo),
}

impl<'a> Shown<'a> {
    pub fn world_view(self) -> WorldView<'a> {
        match self {
            Self::Live(client) => client.world_view(),
            Self::Demo(demo) => demo.world_view(),
        }
    }

    pub fn client(self) -> Option<&'a Client> {
        if let Self::Live(client) = self { Some(client) } else { None }
    }
}
