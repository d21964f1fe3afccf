//! What the names of a node and its material say about whether their faces are foliage.

use super::name::Name;
use super::vocabulary;
use crate::words::{HERBS, TREES};

/// Words that rule out foliage, since they name something that is solid although it has holes.
const SOLIDS: &str = "fence grate grating grill grille grid chain chainlink wire net rail railing gate door roof window \
                      glass metal steel iron brick concrete catwalk walkway bridge platform stair ladder bark trunk \
                      stump log plank pot planter rock stone cliff";
/// What plants grow on. A name with one of these may be of the plant or of the surface.
const SURFACES: &str = "ground floor terrain wall fallen";
/// What makes a plant a factory.
const INDUSTRIES: &str = "power chemical nuclear industrial treatment processing";

/// Words that mean a plant wherever they are in a name.
const SURE_WORDS: [(&str, Growth); 2] = [
    ("leaves foliage frond vegetation", Growth::Leaves),
    ("grass grasses tallgrass bush bushes shrub fern weed ivy tuft undergrowth", Growth::Undergrowth),
];
/// Words that also describe other things, as in `Flower_Shop`, and so must be the head noun.
const HEAD_WORDS: [(&str, Growth); 5] = [
    ("leaf needle canopy", Growth::Leaves),
    ("flower reed vine wheat", Growth::Undergrowth),
    (HERBS, Growth::Undergrowth),
    (TREES, Growth::Tree),
    ("plant", Growth::Tree),
];
/// Words that may follow the head noun of a plant's name.
const RELATED: &[&str] =
    &[TREES, HERBS, "leaf leaves needle canopy flower plant stem stalk blade petal blossom"];

/// The form in which a plant grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Growth {
    /// Grass or a bush. Upright cards of it are foliage even if the file does not say that they are transparent.
    Undergrowth,
    /// Leaves, in any shape.
    Leaves,
    /// A tree, whose trunk may share a material with its leaves.
    Tree,
}

/// A plant that a name mentions.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plant {
    pub growth: Growth,
    /// The plant is the head noun, as it is in `Tall_Grass` and is not in `Grass_Block`.
    pub is_head: bool,
    /// A name also mentions the ground or a wall.
    pub is_on_surface: bool,
}

/// Returns the plant that a material's name or, failing that, its node's name stands for.
pub(super) fn plant(node: &Name, material: &Name) -> Option<Plant> {
    if material.has(SOLIDS) {
        return None;
    }
    // A table may be made of oak.
    let is_timber =
        |plant: &Plant| plant.growth == Growth::Tree && vocabulary::mentions_object(node) && !node.has(TREES);
    if let Some(plant) = plant_in(material).filter(|plant| !is_timber(plant)) {
        return Some(plant);
    }
    let plant = plant_in(node).filter(|_| !node.has(SOLIDS))?;
    if material.has(SURFACES) {
        Some(Plant { is_head: false, is_on_surface: true, ..plant })
    } else {
        Some(plant)
    }
}

fn plant_in(name: &Name) -> Option<Plant> {
    if name.has_pair(INDUSTRIES, "plant") {
        return None;
    }
    let sure = SURE_WORDS.into_iter().find(|(list, _)| name.has(list));
    let (list, growth) =
        sure.or_else(|| HEAD_WORDS.into_iter().find(|(list, _)| name.is_about(list, RELATED)))?;
    Some(Plant { growth, is_head: name.is_about(list, RELATED), is_on_surface: name.has(SURFACES) })
}

/// Whether either name says that something is solid although it has holes.
pub(super) fn mentions_solid(node: &Name, material: &Name) -> bool {
    [node, material].iter().any(|name| name.has(SOLIDS) || name.has(SURFACES))
}
