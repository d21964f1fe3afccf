//! The start of a file: the header, the settings and the content as JSON, followed by the map.

use std::io;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tickshot_sim::character::CharacterId;
use tickshot_sim::content::Content;
use tickshot_sim::map::{MAX_MOVERS, MAX_TRIANGLES};
use tickshot_sim::time::TICK_HZ;

use super::chunk::{self, MAX_CHUNK_BYTES};
use super::{FormatError, map};
use crate::assets::map::LoadedMap;
use crate::recording::SIMULATION;
use crate::settings::{MAX_PLAYERS, Settings};

const MAX_HEADER_BYTES: usize = 2 << 20;
const MAX_FLIGHT_S: f32 = 60.0;

/// Describes the recorded match, and lists the names that the event log refers to by index. A corrupt file may use
/// an index that is out of range.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Header {
    /// The release that wrote the file.
    pub release: String,
    /// That release's [`SIMULATION`].
    pub simulation: u32,
    /// The map's name.
    pub map_name: String,
    /// The number of triangles in the map, including those of its movers.
    pub triangles: usize,
    /// The name of the rules.
    pub rules: String,
    /// Whether the rules are a game's own rather than built in.
    pub own_rules: bool,
    /// The number of player slots. Every player id is less than this.
    pub max_players: usize,
    /// The maximum rewind for lag compensation, or `None` if lag compensation was off.
    pub rewind_cap_ms: Option<u32>,
    /// The maximum flight time of any bullet.
    pub max_flight_s: f32,
    /// The weapons' names, indexed by [`WeaponId`](crate::WeaponId).
    pub weapons: Vec<String>,
    /// The materials' names, indexed by [`MaterialId`](crate::MaterialId).
    pub materials: Vec<String>,
    /// The names of the default character's hitboxes.
    pub limbs: Vec<String>,
    /// The names of the hitboxes of each other character, starting with [`CharacterId`] 1.
    pub other_limbs: Vec<Vec<String>>,
    /// The characters' names, indexed by [`CharacterId`]. It is empty in a file of format 1.
    pub characters: Vec<String>,
    /// The names of the kinds of body armour, indexed by [`ArmourId`](crate::ArmourId).
    pub armours: Vec<String>,
    /// The map's own names for its surfaces.
    pub surfaces: Vec<String>,
    /// The material of each surface.
    pub surface_materials: Vec<u8>,
}

impl Header {
    fn new(settings: &Settings, map: &LoadedMap, content: &Content, triangles: usize) -> Self {
        let lag_compensation = &settings.lag_compensation;
        let limbs_of = |id| content.rig_of(id).limbs.iter().map(|limb| limb.name.clone()).collect();
        Self {
            release: env!("CARGO_PKG_VERSION").into(),
            simulation: SIMULATION,
            map_name: map.name.clone(),
            triangles,
            rules: settings.rules.rulebook().name().into(),
            own_rules: settings.rules.own.is_some(),
            max_players: settings.server.max_players.into(),
            rewind_cap_ms: lag_compensation.enabled.then_some(lag_compensation.cap_ms),
            max_flight_s: max_flight_s(content),
            weapons: content.weapons.iter().map(|weapon| weapon.name.clone()).collect(),
            materials: content.materials.iter().map(|material| material.name.clone()).collect(),
            limbs: limbs_of(CharacterId::default()),
            other_limbs: content.character_ids().skip(1).map(limbs_of).collect(),
            characters: content.character_ids().map(|id| content.name_of(id).into()).collect(),
            armours: content.armours.iter().map(|piece| piece.name.clone()).collect(),
            surfaces: map.map.surface_names.clone(),
            surface_materials: content.surfaces.iter().map(|material| material.0).collect(),
        }
    }

    /// The names of a character's hitboxes, or of the default character's if there is no such character.
    pub fn limbs_of(&self, character: CharacterId) -> &[String] {
        let other = usize::from(character.0).checked_sub(1).and_then(|index| self.other_limbs.get(index));
        other.unwrap_or(&self.limbs)
    }

    pub(in crate::recording) fn parse(bytes: &[u8]) -> Result<Self, FormatError> {
        if bytes.len() > MAX_HEADER_BYTES {
            return Err("the header is over its limit of 2 MiB");
        }
        let header: Self =
            serde_json::from_slice(bytes).map_err(|_| "the header is not valid JSON of the expected form")?;
        if !(1..=MAX_PLAYERS).contains(&header.max_players) {
            Err("it must have room for from 1 to 254 players")
        } else if !(1..=MAX_TRIANGLES + MAX_MOVERS).contains(&header.triangles) {
            Err("its map must have from 1 to 4,000,000 triangles")
        } else {
            Ok(header)
        }
    }
}

/// Returns the maximum flight time of any bullet in `content`.
pub fn max_flight_s(content: &Content) -> f32 {
    content.ammo.iter().map(|ammo| ammo.max_flight_s).fold(0.0, f32::max)
}

/// Returns the number of ticks after a shot during which its bullets can still hit something.
pub fn flight_ticks(max_flight_s: f32) -> i64 {
    (max_flight_s.clamp(0.0, MAX_FLIGHT_S) * TICK_HZ as f32) as i64 + 2
}

/// Selects the settings to store. This is an allowlist, so a new setting cannot leak an address, a path or a secret
/// into a file.
fn recorded_settings(settings: &Settings, seed: u64) -> serde_json::Value {
    let server = &settings.server;
    json!({
        "server": {
            "max_players": server.max_players,
            "snapshot_hz": server.snapshot_hz,
            "max_bullets": server.max_bullets,
            "projectiles": server.projectiles,
            "seed": seed,
        },
        "drive": settings.drive,
        "lag_compensation": settings.lag_compensation,
        "rules": settings.rules,
    })
}

/// Everything that precedes a file's first checkpoint.
///
/// A recorder is created before the server draws the seed for its match, so the settings are encoded each time that
/// a file starts.
pub struct Preamble {
    before_settings: Vec<u8>,
    settings: Settings,
    after_settings: Vec<u8>,
}

impl Preamble {
    pub fn new(settings: &Settings, map: &LoadedMap, content: &Content) -> io::Result<Self> {
        let (map_chunks, triangles) = map::encode_map(&map.map);
        let header = serde_json::to_vec(&Header::new(settings, map, content, triangles))?;
        let content = serde_json::to_vec(&settings.rules.rulebook().add_names_to(content))?;
        if content.len() > MAX_CHUNK_BYTES || Header::parse(&header).is_err() {
            return Err(io::Error::other("the map or the content is larger than a recording may hold"));
        }
        let mut before_settings = chunk::signature();
        chunk::put(&mut before_settings, chunk::HEADER, 0, &header);
        let mut after_settings = Vec::new();
        chunk::put(&mut after_settings, chunk::CONTENT, 0, &content);
        after_settings.extend(map_chunks);
        Ok(Self { before_settings, settings: settings.clone(), after_settings })
    }

    /// Encodes the preamble with the seed of the match. While that is unknown, the configured seed is used.
    pub fn encode(&self, seed: Option<u64>) -> Vec<u8> {
        let settings = recorded_settings(&self.settings, seed.unwrap_or(self.settings.server.seed));
        let mut file = self.before_settings.clone();
        chunk::put(&mut file, chunk::SETTINGS, 0, settings.to_string().as_bytes());
        file.extend_from_slice(&self.after_settings);
        file
    }
}
