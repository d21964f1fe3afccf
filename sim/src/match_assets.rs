//! A match's map and content, validated together and prepared for the simulation.

use std::sync::Arc;

use crate::bullets::{Physics, Scene, Targets};
use crate::content::Content;
use crate::invalid::Invalid;
use crate::map::{Blocks, Map};
use crate::rig::Poser;

/// The data that every step reads, on both server and client. It does not change during a match.
#[derive(Debug)]
pub struct MatchAssets {
    /// The map, in which each surface blocks what [`Content::surface_blocks`] gives.
    pub map: Arc<Map>,
    /// The cartridges, weapons, materials, air and character.
    pub content: Content,
    /// The content's rig, prepared for posing.
    pub poser: Poser,
    physics: Physics,
    /// For each loadout slot, the angle above the line of sight at which the weapon fires.
    pub(crate) zero_rad: Vec<f32>,
}

impl MatchAssets {
    /// Validates `content`, and prepares it for `map`. If the content changes what any surface blocks, the match
    /// gets its own copy of the map.
    pub fn new(mut map: Arc<Map>, content: Content) -> Result<Self, Invalid> {
        content.validate()?;
        if map.spawns.is_empty() {
            return Err(Invalid::new("map", "has no spawn point"));
        }
        let blocks = content.surface_blocks(&map);
        if map.differs(&blocks, Blocks::ALL) {
            Arc::make_mut(&mut map).refit(&blocks);
        }
        let Content { ammo, materials, flesh, surfaces, air, .. } = &content;
        let physics = Physics::new(&map, ammo, materials, *flesh, surfaces, air)?;
        let zero_rad = content.loadout.iter().map(|&id| content.zero_rad(id)).collect::<Result<_, _>>()?;
        Ok(Self { poser: Poser::new(&content.rig), map, content, physics, zero_rad })
    }

    /// The scene that bullets fly through: this map, with `targets` in it.
    pub fn scene<'a>(&'a self, targets: &'a dyn Targets) -> Scene<'a> {
        Scene { map: &self.map, physics: &self.physics, targets, wind_mps: self.content.air.wind_mps }
    }
}
