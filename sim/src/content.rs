//! A match's content, which is everything except the map that client and server must agree on.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::ammo::{Ammo, AmmoId};
use crate::ballistics::{Air, zero_elevation_rad};
use crate::character::{ArmourId, BodyArmour, Character, CharacterId, MAX_ARMOURS, MAX_CHARACTERS};
use crate::invalid::Invalid;
use crate::map::{BlockOverride, Blocks, Map, Surface};
use crate::material::{Material, MaterialId};
use crate::movement::Movement;
use crate::rig::Rig;
use crate::rules::{MAX_TEAMS, Team};
use crate::weapon::{MAX_LOADOUT, Weapon, WeaponId};

/// The maximum length of each of the lists of cartridges, weapons and materials.
const MAX_KINDS: usize = 256;
/// The names of teams that the rules do not name.
const DEFAULT_TEAM_NAMES: [&str; MAX_TEAMS] = ["blue", "red", "green", "yellow"];

/// A match's cartridges, weapons, materials, air and characters. The server sends all of it to a client that
/// joins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Content {
    /// The cartridges, indexed by [`AmmoId`].
    pub ammo: Vec<Ammo>,
    /// The weapons, indexed by [`WeaponId`].
    pub weapons: Vec<Weapon>,
    /// The materials, indexed by [`MaterialId`].
    pub materials: Vec<Material>,
    /// The weapons that a life starts with unless the rules choose others, one for each inventory slot.
    pub loadout: Vec<WeaponId>,
    /// The material that players' bodies are made of.
    pub flesh: MaterialId,
    /// The material of each of the map's surfaces.
    pub surfaces: Vec<MaterialId>,
    /// For each of the map's surfaces, a last change to what it blocks, from `[surfaces]` in the config. A surface
    /// beyond the end of the list has none.
    #[serde(default)]
    pub surface_overrides: Vec<BlockOverride>,
    /// The air that bullets fly through.
    pub air: Air,
    /// The default character's sizes and speeds.
    pub movement: Movement,
    /// The default character's skeleton, hitboxes and poses.
    pub rig: Rig,
    /// The default character's name.
    #[serde(default)]
    pub character_name: String,
    /// The other characters that the rules can choose. The first has the [`CharacterId`] 1.
    #[serde(default)]
    pub other_characters: Vec<Character>,
    /// The kinds of body armour, indexed by [`ArmourId`].
    #[serde(default)]
    pub armours: Vec<BodyArmour>,
    /// The names that the rules give to teams. A server fills this in for its clients and recordings.
    #[doc(hidden)]
    #[serde(default)]
    pub team_names: Vec<String>,
    /// The same for kinds of entity.
    #[doc(hidden)]
    #[serde(default)]
    pub entity_kinds: Vec<EntityKindName>,
}

/// The name that the rules give to one kind of entity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EntityKindName {
    /// The kind.
    pub kind: u16,
    /// Its name.
    pub name: String,
}

impl Content {
    /// Creates content with this character, standard air and empty lists. It is not valid until it has at
    /// least one cartridge, weapon, material and loadout entry.
    pub fn new(movement: Movement, rig: Rig) -> Self {
        Self {
            ammo: Vec::new(),
            weapons: Vec::new(),
            materials: Vec::new(),
            loadout: Vec::new(),
            flesh: MaterialId::default(),
            surfaces: Vec::new(),
            surface_overrides: Vec::new(),
            air: Air::default(),
            movement,
            rig,
            character_name: String::new(),
            other_characters: Vec::new(),
            armours: Vec::new(),
            team_names: Vec::new(),
            entity_kinds: Vec::new(),
        }
    }

    /// The weapon with this id. Panics if there is none.
    pub fn weapon(&self, id: WeaponId) -> &Weapon {
        &self.weapons[usize::from(id.0)]
    }

    /// Looks up a weapon by its exact name.
    pub fn find_weapon(&self, name: &str) -> Option<WeaponId> {
        self.weapons.iter().position(|weapon| weapon.name == name).map(|index| WeaponId(index as u8))
    }

    /// Looks up a piece of body armour by its exact name.
    pub fn find_armour(&self, name: &str) -> Option<ArmourId> {
        self.armours.iter().position(|piece| piece.name == name).map(|index| ArmourId(index as u8))
    }

    /// Looks up one of the match's characters by its exact name.
    pub fn find_character(&self, name: &str) -> Option<CharacterId> {
        self.character_ids().find(|&id| self.name_of(id) == name)
    }

    /// The match's characters, starting with the default one.
    pub fn character_ids(&self) -> impl ExactSizeIterator<Item = CharacterId> + use<> {
        (0..self.other_characters.len() + 1).map(|index| CharacterId(index as u8))
    }

    /// The name of a character, or of the default one if there is no such character.
    pub fn name_of(&self, character: CharacterId) -> &str {
        self.other_character(character).map_or(&self.character_name, |other| &other.name)
    }

    /// The name of a team, in the content that a client or a recording has. A team that the rules do not name is
    /// called `blue`, `red`, `green` or `yellow`.
    pub fn team_name(&self, team: Team) -> Option<&str> {
        let index = usize::from(team.0);
        let default = DEFAULT_TEAM_NAMES.get(index)?;
        Some(self.team_names.get(index).map_or(default, String::as_str))
    }

    /// The name that the rules give to a kind of entity, in the content that a client or a recording has.
    pub fn entity_kind_name(&self, kind: u16) -> Option<&str> {
        self.entity_kinds.iter().find(|named| named.kind == kind).map(|named| named.name.as_str())
    }

    /// The sizes and speeds of a character, or of the default one if there is no such character.
    pub fn movement_of(&self, character: CharacterId) -> &Movement {
        self.other_character(character).map_or(&self.movement, |other| &other.movement)
    }

    /// The rig of a character, or of the default one if there is no such character.
    pub fn rig_of(&self, character: CharacterId) -> &Rig {
        self.other_character(character).map_or(&self.rig, |other| &other.rig)
    }

    fn other_character(&self, character: CharacterId) -> Option<&Character> {
        self.other_characters.get(usize::from(character.0).checked_sub(1)?)
    }

    /// The cartridge with this id. Panics if there is none.
    pub fn cartridge(&self, id: AmmoId) -> &Ammo {
        &self.ammo[usize::from(id.0)]
    }

    /// What each surface of `map` blocks in a match with this content. That is what its material blocks, changed
    /// by the map's override and then by this content's.
    ///
    /// This content's overrides are chosen by material name. They pass over a collision hull that shares its
    /// material with something visible, since they are meant for the visible surface.
    pub fn surface_blocks(&self, map: &Map) -> Vec<Blocks> {
        let is_drawn = |index: usize| map.is_drawn(Surface(index as u16));
        let names = map.surface_names.iter().enumerate();
        let drawn_names: HashSet<_> =
            names.filter(|&(index, _)| is_drawn(index)).map(|(_, name)| name).collect();
        let blocks_of = |index: usize| {
            let id = self.surfaces.get(index).copied().unwrap_or_default();
            let of_material =
                self.materials.get(usize::from(id.0)).map_or(Blocks::ALL, |material| material.blocks);
            let [by_map, by_content] = [&map.surface_overrides, &self.surface_overrides]
                .map(|overrides| overrides.get(index).copied().unwrap_or_default());
            let is_hull = !is_drawn(index)
                && map.surface_names.get(index).is_some_and(|name| drawn_names.contains(name));
            let blocks = by_map.apply(of_material);
            if is_hull { blocks } else { by_content.apply(blocks) }
        };
        (0..self.surfaces.len().max(map.surface_overrides.len())).map(blocks_of).collect()
    }

    /// The angle above the line of sight at which a weapon fires, so that its bullet crosses that line at the
    /// weapon's zeroing distance. It is an error if the bullet cannot fly that far.
    pub fn zero_rad(&self, id: WeaponId) -> Result<f32, Invalid> {
        let weapon = self.weapon(id);
        let range_m = if weapon.instant_range_m().is_some() { 0.0 } else { weapon.zero_m };
        zero_elevation_rad(self.cartridge(weapon.ammo), &self.air, range_m).ok_or_else(|| {
            Invalid::new("zero_m", "is further than its cartridge flies")
                .within(&weapon.name)
                .within("weapon")
        })
    }

    /// Checks that every value is in range, and that every id refers to an entry of its list.
    pub fn validate(&self) -> Result<(), Invalid> {
        check_len("ammo", self.ammo.len(), MAX_KINDS)?;
        check_len("weapon", self.weapons.len(), MAX_KINDS)?;
        check_len("material", self.materials.len(), MAX_KINDS)?;
        check_len("loadout", self.loadout.len(), MAX_LOADOUT)?;
        check_len("characters", self.character_ids().len(), MAX_CHARACTERS)?;
        Invalid::check("armour", self.armours.len(), 0..=MAX_ARMOURS)?;
        for piece in &self.armours {
            piece.validate().map_err(|error| error.within(&piece.name).within("armour"))?;
        }
        for ammo in &self.ammo {
            ammo.validate().map_err(|error| error.within(&ammo.name).within("ammo"))?;
        }
        for weapon in &self.weapons {
            let checked = weapon.validate().and(check_id("ammo", weapon.ammo.0, self.ammo.len()));
            checked.map_err(|error| error.within(&weapon.name).within("weapon"))?;
        }
        for material in &self.materials {
            material.validate().map_err(|error| error.within(&material.name).within("material"))?;
        }
        for weapon in &self.loadout {
            check_id("loadout", weapon.0, self.weapons.len())?;
        }
        let limbs = self.character_ids().flat_map(|id| &self.rig_of(id).limbs);
        let layers = limbs.filter_map(|limb| limb.armour).chain(self.armours.iter().map(|piece| piece.layer));
        let armours = layers.map(|layer| layer.material);
        for material in armours.chain(self.surfaces.iter().copied()).chain([self.flesh]) {
            check_id("material", material.0, self.materials.len())?;
        }
        self.air.validate().map_err(|error| error.within("air"))?;
        for &weapon in &self.loadout {
            self.zero_rad(weapon)?;
        }
        for Character { name, movement, rig } in &self.other_characters {
            movement
                .validate()
                .map_err(|error| error.within("movement").within(name).within("characters"))?;
            rig.validate().map_err(|error| error.within("rig").within(name).within("characters"))?;
        }
        self.movement.validate().map_err(|error| error.within("movement"))?;
        self.rig.validate().map_err(|error| error.within("rig"))
    }
}

fn check_len(key: &str, len: usize, max: usize) -> Result<(), Invalid> {
    if (1..=max).contains(&len) {
        return Ok(());
    }
    Err(Invalid::new(key, format!("has {len} entries, but must have from 1 to {max}")))
}

/// Checks that `id` is an index into a non-empty list of length `len`.
fn check_id(key: &str, id: u8, len: usize) -> Result<(), Invalid> {
    Invalid::check(key, usize::from(id), 0..=len - 1)
}
