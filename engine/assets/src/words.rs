//! Splits the names of nodes and materials into words, and finds the word that a name is about.

use crate::names::is_letter;

/// Words that modelling tools and naming schemes add to any name.
pub(crate) const AFFIXES: &str =
    "sm bp m mi mat mtl material t tex texture geo mesh obj object node inst instance empty copy clone";
/// Words that follow a noun to say which variant or which image of it is meant.
const VARIANTS: &str = "big large small medium tall short long low high thin thick wide round dense sparse light dark \
                        new old young dry dead wet wild broken clean dirty clear tinted frosted lit unlit day night \
                        summer autumn fall winter snowy tropical jungle desert forest garden hanging \
                        red green blue yellow white black brown orange pink purple \
                        left right front back top upper lower inner outer inside outside interior exterior \
                        card billboard sprite plane quad cube sphere cluster clump patch group pane \
                        atlas alpha mask masked cutout opacity transparent translucent diffuse diff albedo base color \
                        colour basecolor normal shader master lod var variant default simple basic generic stylized \
                        poly lowpoly wind anim animated";
/// Kinds of tree, which are also kinds of timber.
pub(crate) const TREES: &str = "tree pine fir spruce birch palm oak maple willow beech elm aspen poplar cedar cypress \
                                acacia juniper conifer branch branches twig hedge sapling";
/// Kinds of small plant.
pub(crate) const HERBS: &str = "corn maize barley rye crop clover cattail bulrush nettle thistle bracken bramble heather \
                                sedge herb daisy daisies dandelion poppy poppies tulip sunflower wildflower lavender \
                                lily lilies seaweed kelp";
/// Pairs of words that name a paint or a product, although the first alone is water or a plant.
const COMPOUNDS: [(&str, &str); 2] = [("sea leaf fern", "green"), ("reed", "mat")];

/// Returns the words and numbers of `name` in lower case. It is split at punctuation, at capitals and around numbers.
pub(crate) fn split(name: impl Iterator<Item = char>) -> Vec<String> {
    let mut letters = name.peekable();
    let mut tokens: Vec<String> = Vec::new();
    let mut before = ' ';
    while let Some(letter) = letters.next() {
        if is_letter(letter) || letter.is_ascii_digit() {
            let starts_word = letter.is_uppercase()
                && (before.is_lowercase() || letters.peek().is_some_and(|next| next.is_lowercase()));
            let continues = if letter.is_ascii_digit() { before.is_ascii_digit() } else { is_letter(before) };
            match tokens.last_mut() {
                Some(token) if continues && !starts_word => token.extend(letter.to_lowercase()),
                _ => tokens.push(letter.to_lowercase().collect()),
            }
        }
        before = letter;
    }
    tokens
}

/// Whether `word` or its singular is in `list`, which is separated by spaces.
pub(crate) fn is_in(list: &str, word: &str) -> bool {
    let singular = word.strip_suffix('s').filter(|singular| singular.len() > 2).unwrap_or(word);
    list.split(' ').any(|listed| listed == word || listed == singular)
}

pub(crate) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `word` only qualifies a noun, or is in one of the lists of `related` words.
pub(crate) fn is_qualifier(word: &str, related: &[&str]) -> bool {
    word.len() <= 2
        || is_number(word)
        || [AFFIXES, VARIANTS].iter().chain(related).any(|list| is_in(list, word))
}

/// Whether the word at `index` is the head noun, which is what the name is about. Only qualifiers and `related` words
/// may follow it, so `Lake_Deep_02` is a lake and `Lake_Cabin` is not.
pub(crate) fn is_head(words: &[String], index: usize, related: &[&str]) -> bool {
    !starts_compound(&words[index..]) && words[index + 1..].iter().all(|word| is_qualifier(word, related))
}

/// Whether `words` start with the name of a paint or a product, such as `Sea_Green`.
pub(crate) fn starts_compound(words: &[String]) -> bool {
    let [first, second, ..] = words else { return false };
    COMPOUNDS.iter().any(|(firsts, last)| last == second && firsts.split(' ').any(|listed| listed == first))
}
