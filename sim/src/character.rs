//! The characters of a match, and the body armour that they can wear.
//!
//! A figure names its character and its armour. [`Posers`] reads both from the figure, so lag compensation, the fog of
//! war and clients all get the hitboxes that the player had at that figure's time.

use serde::{Deserialize, Serialize};

use crate::content::Content;
use crate::hitbox::{Armour, Hitboxes};
use crate::invalid::Invalid;
use crate::map::Bounds;
use crate::movement::Movement;
use crate::pose::Figure;
use crate::rig::{Animation, BonePose, BoneTransform, Poser, Rig, Skeleton};

/// The maximum number of characters in one match, including the default one.
pub const MAX_CHARACTERS: usize = 16;
/// The maximum number of kinds of body armour in one match.
pub const MAX_ARMOURS: usize = 16;
const MAX_COVERED_NAMES: usize = 32;

/// One of a match's characters. 0 is the default character, and the others follow in the order of
/// [`Content::other_characters`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CharacterId(pub u8);

/// A character that the rules can choose for a life, instead of the default one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Character {
    /// The name by which the config and the rules refer to it.
    pub name: String,
    /// Its sizes, speeds and abilities.
    pub movement: Movement,
    /// Its skeleton, hitboxes and poses.
    pub rig: Rig,
}

impl Character {
    /// Creates a character.
    pub fn new(name: String, movement: Movement, rig: Rig) -> Self {
        Self { name, movement, rig }
    }
}

/// An index into [`Content::armours`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ArmourId(pub u8);

/// A piece of armour that a player can wear, such as a vest or a helmet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BodyArmour {
    /// The name by which mods and the rules refer to it.
    pub name: String,
    /// What a bullet must penetrate. It replaces any armour that a hitbox has of its own.
    pub layer: Armour,
    /// It covers each hitbox whose name contains one of these, ignoring ASCII case.
    pub covers: Vec<String>,
}

impl BodyArmour {
    /// Creates a piece of armour.
    pub fn new(name: String, layer: Armour, covers: Vec<String>) -> Self {
        Self { name, layer, covers }
    }

    /// Whether it covers the hitbox with this name.
    pub fn covers_limb(&self, limb: &str) -> bool {
        let limb = limb.to_ascii_lowercase();
        self.covers.iter().any(|part| limb.contains(&part.to_ascii_lowercase()))
    }

    /// Checks that every value is in range. [`Content::validate`] checks the material.
    pub fn validate(&self) -> Result<(), Invalid> {
        Invalid::check("thickness_m", self.layer.thickness_m, 0.000_01..=1.0)?;
        if !(1..=MAX_COVERED_NAMES).contains(&self.covers.len()) {
            let cause =
                format!("has {} names, but must have from 1 to {MAX_COVERED_NAMES}", self.covers.len());
            return Err(Invalid::new("covers", cause));
        }
        if self.covers.iter().any(|part| part.trim().is_empty()) {
            return Err(Invalid::new("covers", "has an empty name"));
        }
        Ok(())
    }
}

/// The pieces of armour that a player wears, with one bit for each [`ArmourId`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ArmourSet(pub u16);

impl ArmourSet {
    /// No armour.
    pub const NONE: Self = Self(0);

    /// Returns the set with `piece` added.
    #[must_use]
    pub fn with(self, piece: ArmourId) -> Self {
        Self(self.0 | Self::bit(piece))
    }

    /// Returns the set with `piece` removed.
    #[must_use]
    pub fn without(self, piece: ArmourId) -> Self {
        Self(self.0 & !Self::bit(piece))
    }

    /// Whether `piece` is in the set.
    pub fn contains(self, piece: ArmourId) -> bool {
        self.0 & Self::bit(piece) != 0
    }

    /// The pieces in the set, in order of id.
    pub fn iter(self) -> impl Iterator<Item = ArmourId> {
        (0..MAX_ARMOURS as u8).map(ArmourId).filter(move |&piece| self.contains(piece))
    }

    /// Returns the pieces that `content` has.
    pub(crate) fn within(self, content: &Content) -> Self {
        Self(self.0 & ((1_u32 << content.armours.len()) - 1) as u16)
    }

    fn bit(piece: ArmourId) -> u16 {
        1_u16.checked_shl(piece.0.into()).unwrap_or(0)
    }
}

/// One character, prepared for posing.
#[derive(Debug)]
struct PreparedCharacter {
    poser: Poser,
    skeleton: Skeleton,
    /// For each hitbox, the pieces of armour that cover it.
    covered_by: Vec<ArmourSet>,
}

/// Poses a figure of any of a match's characters. An unknown character is posed as the default one.
#[derive(Debug)]
pub struct Posers {
    characters: Vec<PreparedCharacter>,
    layers: Vec<Armour>,
}

impl Posers {
    /// Prepares content that has passed [`Content::validate`].
    pub fn new(content: &Content) -> Self {
        let covering = |limb: &str| {
            let pieces = content.armours.iter().zip(0..).filter(|(piece, _)| piece.covers_limb(limb));
            pieces.fold(ArmourSet::NONE, |set, (_, id)| set.with(ArmourId(id)))
        };
        let prepare = |character| {
            let rig = content.rig_of(character);
            let covered_by = rig.limbs.iter().map(|limb| covering(&limb.name)).collect();
            PreparedCharacter { poser: Poser::new(rig), skeleton: Skeleton::of(rig), covered_by }
        };
        Self {
            characters: content.character_ids().map(prepare).collect(),
            layers: content.armours.iter().map(|piece| piece.layer).collect(),
        }
    }

    /// Returns a box, relative to the feet, that contains the hitboxes of `figure`. See [`Poser::bound`].
    #[inline]
    pub fn bound(&self, figure: &Figure) -> Bounds {
        self.character(figure).poser.bound(figure)
    }

    /// Replaces `hitboxes` with those of `figure`, in the world's axes and relative to its feet. Where worn pieces of
    /// armour overlap, the one with the highest id counts.
    pub fn pose(&self, figure: &Figure, hitboxes: &mut Hitboxes) {
        let character = self.character(figure);
        character.poser.pose(figure, hitboxes);
        if figure.armour == ArmourSet::NONE {
            return;
        }
        for (index, covered_by) in character.covered_by.iter().enumerate() {
            if let Some(piece) = (covered_by.0 & figure.armour.0).checked_ilog2() {
                hitboxes.set_armour(index, self.layers[piece as usize]);
            }
        }
    }

    /// Returns the bones of `figure`. See [`Poser::bones`].
    pub fn bones(&self, figure: &Figure) -> impl Iterator<Item = BoneTransform> + use<> {
        self.character(figure).poser.bones(figure)
    }

    /// Returns a character's whole skeleton, if the match has that character.
    pub fn skeleton(&self, character: CharacterId) -> Option<&Skeleton> {
        self.characters.get(usize::from(character.0)).map(|character| &character.skeleton)
    }

    /// Poses the whole skeleton of `figure`, in the order of [`Skeleton::bones`].
    pub fn skeleton_pose<'a>(&'a self, figure: &Figure) -> impl ExactSizeIterator<Item = BonePose> + use<'a> {
        let character = self.character(figure);
        character.skeleton.pose(figure, character.poser.bones(figure))
    }

    /// Returns the clips, aim and lean that the pose of `figure` is made from.
    pub fn animation(&self, figure: &Figure) -> Animation {
        let character = self.character(figure);
        character.poser.animation(figure, &character.skeleton.clips)
    }

    #[inline]
    fn character(&self, figure: &Figure) -> &PreparedCharacter {
        self.characters.get(usize::from(figure.character.0)).unwrap_or(&self.characters[0])
    }
}
