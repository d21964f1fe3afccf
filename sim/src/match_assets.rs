//! A match's map and content, validated together and prepared for the simulation.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::bullets::{Physics, Scene, Targets};
use crate::character::Posers;
use crate::content::Content;
use crate::invalid::Invalid;
use crate::map::{Blocks, Map, MapState, MapView};
use crate::weapon::WeaponId;

/// The data that every step reads, on both server and client. It does not change during a match.
#[derive(Debug)]
pub struct MatchAssets {
    /// The map, in which each surface blocks what [`Content::surface_blocks`] gives.
    pub map: Arc<Map>,
    /// The cartridges, weapons, materials, air and character.
    pub content: Content,
    /// The content's characters and armour, prepared for posing.
    pub poser: Posers,
    /// The map that was passed to [`Self::new`].
    given_map: Weak<Map>,
    physics: Physics,
    /// For each weapon, the angle above the line of sight at which it fires.
    pub(crate) zero_rad: Vec<f32>,
}

impl MatchAssets {
    /// Validates `content`, and prepares it for `map`. If the content changes what any surface blocks, the match
    /// uses a copy of the map.
    pub fn new(map: Arc<Map>, content: Content) -> Result<Self, Invalid> {
        content.validate()?;
        if map.spawns.is_empty() {
            return Err(Invalid::new("map", "has no spawn point"));
        }
        let given_map = Arc::downgrade(&map);
        let blocks = content.surface_blocks(&map);
        let map = if map.differs(&blocks, Blocks::ALL) { refitted(&map, blocks) } else { map };
        let Content { ammo, materials, flesh, surfaces, air, .. } = &content;
        let physics = Physics::new(&map, ammo, materials, *flesh, surfaces, air)?;
        // Only the loadout must be able to reach its zero in this air. Any other weapon that cannot is not zeroed.
        let ids = (0..content.weapons.len()).map(|index| WeaponId(index as u8));
        let zero_rad = ids.map(|id| content.zero_rad(id).unwrap_or(0.0)).collect();
        Ok(Self { poser: Posers::new(&content), map, given_map, content, physics, zero_rad })
    }

    /// Whether `map` is the match's map, or the one that it is a copy of.
    pub fn is_for_map(&self, map: &Arc<Map>) -> bool {
        Arc::ptr_eq(&self.map, map) || self.given_map.as_ptr() == Arc::as_ptr(map)
    }

    /// The map with the changes in `state`.
    pub fn map_in<'a>(&'a self, state: &'a MapState) -> MapView<'a> {
        MapView::new(&self.map, state)
    }

    /// The scene that bullets fly through at the start of a match, with `targets` in it. A match that is under way
    /// replaces its map and its wind.
    pub fn scene<'a>(&'a self, targets: &'a dyn Targets) -> Scene<'a> {
        Scene {
            map: MapView::from(&*self.map),
            physics: &self.physics,
            targets,
            wind_mps: self.content.air.wind_mps,
        }
    }
}

/// Returns a copy of `map` whose surfaces block `blocks`. Everyone in a process who asks for the same copy shares
/// it, so a hundred bots in one match hold one map and one navigation graph between them.
fn refitted(map: &Arc<Map>, blocks: Vec<Blocks>) -> Arc<Map> {
    struct SharedCopy {
        original: Weak<Map>,
        blocks: Vec<Blocks>,
        copy: Weak<Map>,
    }
    static COPIES: Mutex<Vec<SharedCopy>> = Mutex::new(Vec::new());

    let mut copies = COPIES.lock().unwrap_or_else(PoisonError::into_inner);
    copies.retain(|shared| shared.copy.strong_count() > 0);
    let is_wanted =
        |shared: &&SharedCopy| shared.original.as_ptr() == Arc::as_ptr(map) && shared.blocks == blocks;
    if let Some(copy) = copies.iter().filter(is_wanted).find_map(|shared| shared.copy.upgrade()) {
        return copy;
    }
    let mut copy = Map::clone(map);
    copy.refit(&blocks);
    let copy = Arc::new(copy);
    copies.push(SharedCopy { original: Arc::downgrade(map), blocks, copy: Arc::downgrade(&copy) });
    copy
}
