//! Chooses a material from the words in the name of a map's surface.
//!
//! A name often holds more than one material's words, as `Steel_WaterTank` does. A word for a substance therefore
//! counts for more than a word for an object. Water, foliage and chain link must also be what the name is about,
//! because mistaking a wall for one of them opens a hole in the level.

use std::cmp::Reverse;

use tickshot_sim::invalid::Invalid;
use tickshot_sim::material::MaterialId;
use unicode_normalization::UnicodeNormalization;

use super::layers::MergedEntry;
use super::surfaces::{MAX_PATTERN_CHARS, Pattern, check_patterns, lowercase_chars};
use crate::{LoadError, names, words};

/// The longest run of words that may spell a material's name, as two spell `sheet_metal`.
const MAX_NAME_WORDS: usize = 3;

/// Built-in words for things that are usually, but not always, made of their material.
const OBJECTS: &[&str] = &[
    "door*",
    "fence*",
    "crate*",
    "tree*",
    "window*",
    "window frame*",
    "window sill*",
    "window shutter*",
    "barrel*",
    "container*",
    "girder*",
    "tile*",
    "roof*",
    "road*",
    "pavement",
    "ground",
    "terrain",
];
/// Built-in words for what often only covers or describes another substance, as in `Plaster_Brick`.
const COVERINGS: &[&str] = &[
    "plaster*", "cloth", "fabric", "sheet*", "armor*", "armour*", "dirt", "soil", "mud", "sand", "grass*",
    "gravel", "clay", "snow", "skin",
];
/// Words that name a plant in `Oak_Leaves`, and wood only where there is no foliage.
const TREES: &[&str] = &["oak", "pine", "tree*", "wood*", "*wood"];
/// Words for solid things, in the singular. They rule out foliage, and rule out water if they follow it.
const SOLIDS: &[&str] = &[
    "wall",
    "wallpaper",
    "floor",
    "flooring",
    "ceiling",
    "roof",
    "ground",
    "terrain",
    "landscape",
    "path",
    "road",
    "bed",
    "bottom",
    "shore",
    "bank",
    "cliff",
    "litter",
    "fallen",
    "mulch",
    "carpet",
    "rug",
    "trim",
    "panel",
    "plate",
    "pillar",
    "column",
    "beam",
    "stair",
    "step",
    "bridge",
    "building",
    "house",
    "tower",
    "tank",
    "pipe",
    "pump",
    "heater",
    "cooler",
    "bottle",
    "can",
    "bucket",
    "jug",
    "trough",
    "mill",
    "wheel",
    "valve",
    "drain",
    "hydrant",
    "truck",
    "boat",
    "pot",
    "planter",
    "vase",
    "box",
    "trunk",
    "stump",
    "root",
    "post",
    "pole",
    "frame",
    "rail",
    "gate",
    "table",
    "sign",
    "statue",
    "ornament",
    "pattern",
    "painting",
    "poster",
    "camo",
    "gold",
    "power",
    "spring",
    "stain",
    "damage",
    "shell",
    "hedge",
];
/// Words that may follow the word for water or for a plant without changing what the name is about.
const WATER_WORDS: &str = "water surface body volume pool canal stream deep shallow murky muddy calm still rough wave \
                           ripple flow flowing foam caustic";
const PLANT_WORDS: &[&str] =
    &[words::TREES, words::HERBS, "grass plant stem blade petal needle tuft canopy water"];
/// The parts of a chain-link fence that are solid.
const FENCE_SUPPORTS: &[&str] = &["post", "pole", "frame", "rail", "base", "pipe"];

/// How much a word says about a surface, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    Object,
    Covering,
    Substance,
}

/// The built-in materials whose words need more than to appear in a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Solid,
    Glass,
    Water,
    Foliage,
    ChainLink,
}

/// One entry of a material's `surfaces`: a pattern for one word, or for each of several words in a row.
#[derive(Clone, Debug)]
struct Phrase {
    words: Vec<Pattern>,
    /// The same words written as one, as in `chainlink`.
    joined: Pattern,
    weight: Weight,
    is_tree: bool,
}

impl Phrase {
    fn new(text: &str) -> Self {
        let weight = match text {
            _ if OBJECTS.contains(&text) => Weight::Object,
            _ if COVERINGS.contains(&text) => Weight::Covering,
            _ => Weight::Substance,
        };
        Self {
            words: text.split(' ').map(Pattern::new).collect(),
            joined: Pattern::new(&text.replace(' ', "")),
            weight,
            is_tree: TREES.contains(&text),
        }
    }

    /// The number of words at the start of `words` that it matches, if any.
    fn matched_words(&self, words: &[Vec<char>]) -> Option<usize> {
        if self.joined.matches(&words[0]) {
            return Some(1);
        }
        let is_match = (2..=words.len()).contains(&self.words.len())
            && self.words.iter().zip(words).all(|(pattern, word)| pattern.matches(word));
        is_match.then_some(self.words.len())
    }
}

/// The name and word patterns by which one material is matched to surface names.
#[derive(Clone, Debug)]
pub(super) struct SurfaceMatcher {
    /// The material's name, folded.
    name: String,
    /// The letters and digits of that name, which are looked for among the words of a surface's name.
    spelling: String,
    phrases: Vec<Phrase>,
    role: Role,
    has_modded_name: bool,
    has_modded_phrases: bool,
}

impl SurfaceMatcher {
    pub fn new(material: &MergedEntry) -> Result<Self, LoadError> {
        let phrases: Vec<String> = material.get_or("surfaces", Vec::new())?;
        check_patterns("surfaces", phrases.iter()).map_err(|invalid| material.locate(&invalid))?;
        let is_phrase =
            |text: &&String| text.chars().all(|letter| names::is_letter(letter) || "*? ".contains(letter));
        if let Some(invalid_phrase) = phrases.iter().find(|text| !is_phrase(text)) {
            let cause = format!(
                "has \"{}\", but takes only words of letters; match whole names in the config's [surfaces.patterns]",
                names::printable(invalid_phrase)
            );
            return Err(material.locate(&Invalid::new("surfaces", cause)));
        }
        let role = match &*material.name {
            _ if !material.is_built_in => Role::Solid,
            "glass" => Role::Glass,
            "water" => Role::Water,
            "foliage" => Role::Foliage,
            "chain_link" => Role::ChainLink,
            _ => Role::Solid,
        };
        Ok(Self {
            name: names::fold(&material.name),
            spelling: names::letters_and_digits(&material.name),
            phrases: phrases.iter().map(|text| Phrase::new(text)).collect(),
            role,
            has_modded_name: !material.is_built_in,
            has_modded_phrases: material.get("surfaces").is_some_and(|list| !super::is_built_in(list)),
        })
    }
}

/// A place at which a surface's name holds a material's name or one of its phrases.
#[derive(Clone, Copy, Debug)]
struct Mention {
    material: usize,
    role: Role,
    weight: Weight,
    /// The index of its first word, and the index after its last.
    start: usize,
    end: usize,
    /// Whether it is the material's name, how many letters it fixes, and whether that name has no symbols.
    exactness: (bool, usize, bool),
    is_tree: bool,
    is_modded: bool,
}

/// Returns the material that best matches `surface`. `docs/configuration.md` gives the rules.
pub(super) fn best_match(matchers: &[SurfaceMatcher], surface: &str) -> Option<MaterialId> {
    let whole_name = names::fold(surface);
    let exact = matchers.iter().position(|matcher| matcher.name == whole_name);
    let index = exact.or_else(|| {
        let words = words(surface);
        let mentions = mentions(matchers, surface, &words);
        modded_choice(&mentions).or_else(|| built_in_choice(mentions, &words)).map(|mention| mention.material)
    });
    index.map(|index| MaterialId(index as u8))
}

/// The words of `name` in lower case, split at punctuation, digits and capitals: `M_RustyIron02` has three.
fn words(name: &str) -> Vec<String> {
    let mut words = words::split(name.nfc().take(MAX_PATTERN_CHARS));
    words.retain(|word| !words::is_number(word));
    words
}

fn mentions(matchers: &[SurfaceMatcher], surface: &str, words: &[String]) -> Vec<Mention> {
    let mut spellings = vec![(names::letters_and_digits(surface), 0, words.len())];
    for count in 1..=MAX_NAME_WORDS {
        for (start, run) in words.windows(count).enumerate() {
            spellings.push((names::fold(&run.concat()), start, start + count));
        }
    }
    let words: Vec<_> = words.iter().map(|word| lowercase_chars(word)).collect();
    let mut mentions = Vec::new();
    for (material, matcher) in matchers.iter().enumerate() {
        let role = matcher.role;
        for &(_, start, end) in spellings.iter().filter(|(spelling, ..)| *spelling == matcher.spelling) {
            let exactness = (true, matcher.spelling.len(), matcher.spelling == matcher.name);
            let is_modded = matcher.has_modded_name;
            let weight = Weight::Substance;
            mentions.push(Mention {
                material,
                role,
                weight,
                start,
                end,
                exactness,
                is_tree: false,
                is_modded,
            });
        }
        for phrase @ &Phrase { weight, is_tree, .. } in &matcher.phrases {
            for start in 0..words.len() {
                let Some(count) = phrase.matched_words(&words[start..]) else { continue };
                let end = start + count;
                let exactness = (false, phrase.joined.fixed_len(), false);
                let is_modded = matcher.has_modded_phrases;
                mentions.push(Mention { material, role, weight, start, end, exactness, is_tree, is_modded });
            }
        }
    }
    mentions
}

/// Returns the most exact mention if a mod supplied it. A mod's author chose those words, so none is incidental.
/// The built-in foliage and chain link never take a surface from a mod.
fn modded_choice(mentions: &[Mention]) -> Option<Mention> {
    let competes =
        |mention: &&Mention| mention.is_modded || !matches!(mention.role, Role::Foliage | Role::ChainLink);
    let best = mentions.iter().filter(competes).max_by_key(|mention| (mention.exactness, mention.material));
    best.filter(|mention| mention.is_modded).copied()
}

fn built_in_choice(mut mentions: Vec<Mention>, words: &[String]) -> Option<Mention> {
    // A word inside a longer phrase has no meaning of its own, as with `grass` in `Tall_Grass`.
    let spans: Vec<_> = mentions.iter().map(|mention| (mention.start, mention.end)).collect();
    mentions.retain(|&Mention { start, end, .. }| {
        !spans.iter().any(|&span| span != (start, end) && span.0 <= start && end <= span.1)
    });
    let last_of = |role: Role| {
        mentions.iter().filter(|found| found.role == role).max_by_key(|found| found.end).copied()
    };
    let foliage = last_of(Role::Foliage);
    let chain_link = last_of(Role::ChainLink);
    let water = last_of(Role::Water);
    if chain_link.is_some() && !has_any(words, FENCE_SUPPORTS) {
        return chain_link;
    }

    let is_plant = |solid: &Mention| {
        foliage
            .is_some_and(|foliage| solid.is_tree || (solid.start, solid.end) == (foliage.start, foliage.end))
    };
    mentions.retain(|mention| match mention.role {
        Role::Solid => !is_plant(mention),
        Role::Glass => mention.weight == Weight::Substance || is_about_window(mention, words),
        _ => false,
    });
    // In `Steel_Door_Glass`, the last word says which part of the door this is.
    let pane = mentions.iter().find(|mention| {
        mention.role == Role::Glass && mention.weight == Weight::Substance && mention.end == words.len()
    });
    let solid = pane.or_else(|| {
        mentions.iter().max_by_key(|mention| {
            let position = if mention.weight == Weight::Object { 0 } else { mention.start };
            (mention.weight, Reverse(position), mention.exactness, mention.material)
        })
    });

    let is_only_grass = |solid: &Mention| words[solid.start].starts_with("grass");
    if foliage.is_some_and(|foliage| is_about_plant(&foliage, words))
        && mentions.iter().all(is_only_grass)
        && !has_any(words, SOLIDS)
    {
        return foliage;
    }
    let is_subject = |water: &Mention| {
        mentions.iter().all(|solid| solid.weight < Weight::Substance && solid.start < water.start)
            && is_head(water, words, &[WATER_WORDS])
    };
    water.filter(is_subject).or(solid.copied())
}

fn is_head(mention: &Mention, words: &[String], related: &[&str]) -> bool {
    mention.end.checked_sub(1).is_some_and(|last| words::is_head(words, last, related))
}

/// `Wall_Window` is the piece of a modular wall that has an opening.
fn is_about_window(window: &Mention, words: &[String]) -> bool {
    is_head(window, words, &[]) && !has_any(words, &["wall"])
}

fn is_about_plant(foliage: &Mention, words: &[String]) -> bool {
    match &words[foliage.start..foliage.end] {
        // A plant is also a factory, so the words before it count too.
        [word] if word == "plant" => words.iter().all(|word| words::is_qualifier(word, PLANT_WORDS)),
        // These do not describe other things, so what follows them is a kind of plant.
        [.., word] if word.ends_with("leaves") || word == "foliage" => true,
        _ => is_head(foliage, words, PLANT_WORDS),
    }
}

/// Whether any of `words` is one of `nouns`, or its plural.
fn has_any(words: &[String], nouns: &[&str]) -> bool {
    words.iter().any(|word| {
        let forms = [Some(&**word), word.strip_suffix('s'), word.strip_suffix("es")];
        forms.into_iter().flatten().any(|form| nouns.contains(&form))
    })
}
