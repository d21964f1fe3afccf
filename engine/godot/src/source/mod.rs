//! Where a client node's view of the world comes from: a server, a practice server or a demo.

mod connection;
mod level;
mod task;

use std::io::Cursor;
use std::time::Duration;

use godot::prelude::*;
use tickshot::Token;
use tickshot::assets::Config;
use tickshot::client::{self, Client, ClientSettings, Event, Intent, WorldView};
use tickshot::recording::Demo;
use tickshot::simulated::Conditions;
use tickshot_join::{JoinOptions, PendingToken};
use tickshot_practice::{PracticeOptions, PracticeServer};

use self::connection::Connection;
pub use self::level::Level;
use self::level::{PendingLevel, has_name};
use self::task::Task;
pub use self::task::join_abandoned_tasks;
use crate::enums::Status;
use crate::files;
use crate::map::TickshotMap;

/// What a source needs from its node in each frame.
pub struct Frame {
    pub elapsed: Duration,
    pub intent: Intent,
    pub prediction: bool,
    /// The conditions to add to the link in each direction.
    pub link: Conditions,
    pub maps: Array<Option<Gd<TickshotMap>>>,
}

#[derive(Default)]
pub enum Source {
    #[default]
    Idle,
    /// It could not start. The next frame reports why, so that every failure arrives in the same way.
    Failed(String),
    AwaitingToken(Box<PendingToken>, ClientSettings),
    StartingPractice(Task<PracticeServer>, Option<Gd<TickshotMap>>, ClientSettings),
    LoadingPracticeLevel(Box<PracticeServer>, PendingLevel, ClientSettings),
    Connected(Box<Connection>),
    OpeningDemo(Task<Demo>),
    LoadingDemoLevel(Box<Demo>, PendingLevel),
    Demo(Box<Demo>, Level),
}

impl Source {
    pub fn join(options: JoinOptions, settings: ClientSettings) -> Result<Self, String> {
        Ok(Self::AwaitingToken(
            PendingToken::start(options).map_err(|error| error.to_string())?.into(),
            settings,
        ))
    }

    pub fn join_with_token(token: &[u8], settings: ClientSettings) -> Result<Self, String> {
        let token = Token::from_bytes(token).map_err(|error| error.to_string())?;
        Ok(Self::Connected(Connection::new(token, settings)?.into()))
    }

    /// Starts a practice server on `map`, or else on the config's own map.
    pub fn practice(
        mut config: Config,
        map: Option<Gd<TickshotMap>>,
        options: PracticeOptions,
        settings: ClientSettings,
    ) -> Result<Self, String> {
        let mut map_bytes = None;
        if let Some(map) = &map {
            let file = map.bind().read()?;
            config.map = file.settings;
            config.rotation.clear();
            map_bytes = file.bytes;
        }
        let task = Task::start(move || {
            PracticeServer::start(&config, map_bytes.as_deref(), &options).map_err(|error| error.to_string())
        });
        Ok(Self::StartingPractice(task?, map, settings))
    }

    pub fn open_demo(path: String) -> Result<Self, String> {
        let packed = files::is_packed(&path).then(|| files::read(&path)).transpose()?;
        let file = files::disk_path(&path);
        let task = Task::start(move || {
            let demo = match packed {
                Some(bytes) => Demo::new(Cursor::new(bytes), None),
                None => Demo::open(file, None),
            };
            demo.map_err(|error| format!("{path} {error}"))
        });
        Ok(Self::OpeningDemo(task?))
    }

    /// Runs one frame, and returns the source for the next. An error is the reason that it has ended.
    pub fn update(self, frame: &Frame) -> Result<Self, String> {
        Ok(match self {
            Self::Idle => Self::Idle,
            Self::Failed(reason) => return Err(reason),
            Self::AwaitingToken(mut pending, settings) => {
                match pending.poll().map(|answer| answer.cloned().map_err(|error| error.to_string())) {
                    None => Self::AwaitingToken(pending, settings),
                    Some(token) => {
                        warn(pending.warning());
                        Self::Connected(Connection::new(token?, settings)?.into())
                    }
                }
            }
            Self::StartingPractice(mut task, map, settings) => match task.poll()? {
                None => Self::StartingPractice(task, map, settings),
                Some(server) => {
                    warn(server.warnings());
                    let name = &server.map().name;
                    let level =
                        PendingLevel::start(name, map.or_else(|| find_map(&frame.maps, name)).as_ref());
                    Self::LoadingPracticeLevel(server.into(), level, settings)
                }
            },
            Self::LoadingPracticeLevel(server, mut pending, settings) => match pending.poll()? {
                None => Self::LoadingPracticeLevel(server, pending, settings),
                Some(level) => Self::Connected(Connection::to_practice(*server, level, settings)?.into()),
            },
            Self::Connected(mut connection) => {
                connection.update(frame)?;
                Self::Connected(connection)
            }
            Self::OpeningDemo(mut task) => match task.poll()? {
                None => Self::OpeningDemo(task),
                Some(demo) => {
                    warn(demo.warnings());
                    let name = &demo.header().map_name;
                    let level = PendingLevel::start(name, find_map(&frame.maps, name).as_ref());
                    Self::LoadingDemoLevel(demo.into(), level)
                }
            },
            Self::LoadingDemoLevel(demo, mut pending) => match pending.poll()? {
                None => Self::LoadingDemoLevel(demo, pending),
                Some(level) => Self::Demo(demo, level),
            },
            Self::Demo(mut demo, level) => {
                demo.update(frame.elapsed);
                Self::Demo(demo, level)
            }
        })
    }

    pub fn status(&self) -> Status {
        match self {
            Self::Idle => Status::Idle,
            Self::Failed(_) | Self::AwaitingToken(..) => Status::Connecting,
            Self::StartingPractice(..)
            | Self::LoadingPracticeLevel(..)
            | Self::OpeningDemo(_)
            | Self::LoadingDemoLevel(..) => Status::LoadingMap,
            Self::Connected(connection) => match connection.udp.client().status() {
                client::Status::NeedsMap(_) => Status::LoadingMap,
                client::Status::Joining => Status::Joining,
                client::Status::Playing => Status::Playing,
                _ => Status::Connecting,
            },
            Self::Demo(..) => Status::Playing,
        }
    }

    pub fn world_view(&self) -> Option<WorldView<'_>> {
        self.client().map(Client::world_view).or_else(|| self.demo().map(Demo::world_view))
    }

    pub fn level(&self) -> Option<&Level> {
        match self {
            Self::Connected(connection) => Some(&connection.level),
            Self::Demo(_, level) => Some(level),
            _ => None,
        }
    }

    pub fn poll_event(&mut self) -> Option<Event> {
        match self {
            Self::Connected(connection) => connection.udp.client_mut().poll_event(),
            Self::Demo(demo, _) => demo.poll_event(),
            _ => None,
        }
    }

    pub fn client(&self) -> Option<&Client> {
        if let Self::Connected(connection) = self { Some(connection.udp.client()) } else { None }
    }

    pub fn client_mut(&mut self) -> Option<&mut Client> {
        if let Self::Connected(connection) = self { Some(connection.udp.client_mut()) } else { None }
    }

    pub fn demo(&self) -> Option<&Demo> {
        if let Self::Demo(demo, _) = self { Some(demo) } else { None }
    }

    pub fn demo_mut(&mut self) -> Option<&mut Demo> {
        if let Self::Demo(demo, _) = self { Some(demo) } else { None }
    }
}

/// Returns the maps of a client's `maps` property, without the empty entries that the inspector allows.
pub fn listed(maps: &Array<Option<Gd<TickshotMap>>>) -> Vec<Gd<TickshotMap>> {
    maps.iter_shared().flatten().collect()
}

/// Returns the map called `name`, from among `maps` or the built-in ones.
pub fn find_map(maps: &Array<Option<Gd<TickshotMap>>>, name: &str) -> Option<Gd<TickshotMap>> {
    listed(maps).into_iter().find(|map| has_name(map, name)).or_else(|| TickshotMap::builtin(name))
}

fn warn(warnings: impl IntoIterator<Item = impl std::fmt::Display>) {
    for warning in warnings {
        godot_warn!("{warning}");
    }
}
