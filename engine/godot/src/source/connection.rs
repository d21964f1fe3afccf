//! A connection to a server, which loads each map that the server changes to.

use godot::prelude::*;
use tickshot::assets::map::LoadedMap;
use tickshot::client::{ClientSettings, Closed, Status, WantedMap};
use tickshot::glam::Vec3;
use tickshot::udp::UdpClient;
use tickshot::{Mesh, Spawn, Surface, Token};
use tickshot_practice::PracticeServer;

use super::Frame;
use super::level::{Level, MapSearch, PendingLevel};
use crate::map::TickshotMap;

pub struct Connection {
    pub udp: UdpClient,
    pub level: Level,
    map_change: Option<MapChange>,
    /// Whether latency or loss has ever been added. Until then, datagrams do not pass through the simulated links.
    is_impaired: bool,
    /// This field is last, so that the client leaves before its server stops.
    practice: Practice,
}

/// The practice server, if there is one. Dropping this stops it, and reports a recording that ended early.
struct Practice(Option<PracticeServer>);

impl Drop for Practice {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.0.take().map(PracticeServer::stop) {
            godot_error!("tickshot: {error}");
        }
    }
}

/// The server is told that the client has a map only once its scene is ready, so nobody spawns unable to see.
enum MapChange {
    Searching(MapSearch),
    LoadingScene(LoadedMap, PendingLevel),
}

impl Connection {
    /// Joins a server. Its map is not known until it names one, so the first map is loaded like every later one.
    pub fn new(token: Token, settings: ClientSettings) -> Result<Self, String> {
        let mut floor = Mesh::default();
        floor.add_box(Vec3::NEG_ONE, Vec3::ZERO, Surface(0));
        let no_map =
            LoadedMap::from_mesh("none", &floor, Vec::new(), vec![Spawn::new(Vec3::ZERO, 0.0)], &["none"]);
        let udp = UdpClient::new(token, &no_map.map_err(|error| error.to_string())?, settings);
        Ok(Self {
            udp,
            level: Level::default(),
            map_change: None,
            is_impaired: false,
            practice: Practice(None),
        })
    }

    pub fn to_practice(
        server: PracticeServer,
        level: Level,
        settings: ClientSettings,
    ) -> Result<Self, String> {
        let udp = UdpClient::new(server.token().map_err(|error| error.to_string())?, server.map(), settings);
        Ok(Self { udp, level, map_change: None, is_impaired: false, practice: Practice(Some(server)) })
    }

    /// Runs one frame. An error is the reason that the connection has ended.
    pub fn update(&mut self, frame: &Frame) -> Result<(), String> {
        self.is_impaired |= !frame.link.delay.is_zero() || frame.link.loss > 0.0;
        if self.is_impaired {
            self.udp.impair(frame.link);
        }
        self.udp.client_mut().set_prediction(frame.prediction);
        self.udp.update(&frame.intent);
        if self.practice.0.as_ref().is_some_and(|server| !server.is_running()) {
            return Err("the practice server has stopped".into());
        }
        match (self.udp.client().status(), self.udp.last_error()) {
            (Status::NeedsMap(wanted), _) => self.load_map(wanted, &frame.maps),
            (Status::Closed(closed @ Closed::Connection(_)), Some(error)) => {
                Err(format!("{closed} ({error})"))
            }
            (Status::Closed(closed), _) => Err(closed.to_string()),
            _ => Ok(()),
        }
    }

    fn load_map(&mut self, wanted: WantedMap, maps: &Array<Option<Gd<TickshotMap>>>) -> Result<(), String> {
        self.map_change = match self.map_change.take() {
            Some(MapChange::Searching(mut search)) if search.wanted == wanted => {
                Some(match search.poll()? {
                    Some((map, resource)) => {
                        MapChange::LoadingScene(map, PendingLevel::start(&wanted.name, Some(&resource)))
                    }
                    None => MapChange::Searching(search),
                })
            }
            Some(MapChange::LoadingScene(map, mut pending)) => match pending.poll()? {
                Some(level) => {
                    // This fails if the server has changed its map again. The next frame then looks for that one.
                    if self.udp.client_mut().give_map(&map).is_ok() {
                        self.level = level;
                    }
                    None
                }
                None => Some(MapChange::LoadingScene(map, pending)),
            },
            _ => Some(MapChange::Searching(MapSearch::new(wanted, &super::listed(maps)))),
        };
        Ok(())
    }
}
