//! Reads the name of a node or a material word by word.

use crate::words::{self, AFFIXES, is_in, is_number};

/// The names that tools give to a new object.
const PRIMITIVES: &str = "cube box plane quad sphere icosphere cylinder cone capsule brush shape primitive default \
                          p poly surface polygon group csg collision static component d";
/// The words of a material that says nothing about what its faces are made of.
const PLACEHOLDERS: &str = "default none null lambert phong blinn standard surface initial shading group sg world \
                            grid marker helper debug gizmo editor volume zone spawn site bombsite invisible \
                            transparent trigger kill red green blue yellow orange";

/// The words of a name in lower case. It is split at punctuation, at capitals and around numbers.
#[derive(Clone, Debug, Default)]
pub(super) struct Name {
    /// Every word and number in order.
    pub tokens: Vec<String>,
}

impl Name {
    /// Splits `name`, leaving out the number that marks a copy and a Godot suffix.
    pub fn new(name: &str) -> Self {
        Self { tokens: words::split(split_godot_suffix(name).0.chars()) }
    }

    /// The words that carry meaning, which leaves out numbers, single letters and affixes such as `SM_`.
    pub fn words(&self) -> impl DoubleEndedIterator<Item = &str> {
        let is_word =
            |token: &&str| !token.starts_with(|first: char| first.is_ascii_digit()) && token.len() > 1;
        self.tokens.iter().map(String::as_str).filter(is_word).filter(|word| !is_in(AFFIXES, word))
    }

    /// Whether any word is in `list`.
    pub fn has(&self, list: &str) -> bool {
        self.words().any(|word| is_in(list, word))
    }

    /// Whether every word is in one of `lists`.
    pub fn has_only(&self, lists: &[&str]) -> bool {
        self.words().all(|word| lists.iter().any(|list| is_in(list, word)))
    }

    /// Whether a word of `first` is directly followed by a word of `second`, or is joined to it as in `killzone`.
    pub fn has_pair(&self, first: &str, second: &str) -> bool {
        let is_joined = |token: &String| {
            first.split(' ').filter_map(|start| token.strip_prefix(start)).any(|rest| is_in(second, rest))
        };
        self.tokens.iter().any(is_joined)
            || self.tokens.windows(2).any(|pair| is_in(first, &pair[0]) && is_in(second, &pair[1]))
    }

    pub fn starts_with(&self, list: &str) -> bool {
        self.words().next().is_some_and(|word| is_in(list, word))
    }

    pub fn ends_with(&self, list: &str) -> bool {
        self.words().next_back().is_some_and(|word| is_in(list, word))
    }

    /// Whether the [head noun](words::is_head) is in `list`.
    pub fn is_about(&self, list: &str, related: &[&str]) -> bool {
        let last = self.tokens.iter().rposition(|token| is_in(list, token));
        last.is_some_and(|index| words::is_head(&self.tokens, index, related))
    }

    /// Whether this is a name that a tool gives to any new object, such as `Cube.004` or `Object_12`.
    pub fn is_generic(&self) -> bool {
        self.has_only(&[PRIMITIVES])
    }

    /// Whether this is the name of a material that says nothing about what its faces are made of.
    pub fn is_placeholder(&self) -> bool {
        self.has_only(&[PLACEHOLDERS])
    }
}

/// Removes a namespace or a path, as in Maya's `kit:Door` and `House|Door`.
pub(super) fn without_namespace(name: &str) -> &str {
    name.rsplit(['|', ':']).next().unwrap_or_default()
}

/// Removes the number that marks a copy: `.001` in Blender, and ` (1)` in Unity.
pub(super) fn without_copy_number(name: &str) -> &str {
    let name = name.trim();
    let split = match name.strip_suffix(')') {
        Some(open) => open.rsplit_once(" ("),
        None => name.rsplit_once('.'),
    };
    split.filter(|(_, number)| is_number(number)).map_or(name, |(stem, _)| stem)
}

/// Returns `name` without its copy number and Godot suffix, and that suffix if it has one.
///
/// Godot accepts a suffix in any letter case after `-`, `_` or `$`, and ignores numbers that follow it. It also
/// accepts the form with `$` anywhere in the name.
pub(super) fn split_godot_suffix(name: &str) -> (&str, Option<&'static str>) {
    const SUFFIXES: [&str; 7] = ["noimp", "convcolonly", "colonly", "convcol", "col", "navmesh", "occonly"];
    let trimmed = name.trim_end_matches(|last: char| last.is_ascii_digit() || " ._".contains(last));
    for (index, separator) in trimmed.match_indices(['-', '_', '$']) {
        // Blender's OBJ exporter once added the mesh's name to the object's, as in `Wall-col_Cube.001`.
        let word =
            trimmed[index + 1..].split(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default();
        let is_last = index + 1 + word.len() == trimmed.len();
        if let Some(suffix) = SUFFIXES.into_iter().find(|suffix| suffix.eq_ignore_ascii_case(word))
            && (is_last || separator == "$" || (separator == "-" && suffix != "col"))
        {
            return (&name[..index], Some(suffix));
        }
    }
    (without_copy_number(name), None)
}
