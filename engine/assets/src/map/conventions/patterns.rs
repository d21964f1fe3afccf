//! Matches the `[[map.parts]]` of the config against the names of nodes and materials.

use tickshot_sim::map::{BlockOverride, Blocks, MarkerKind};

use super::{MaterialTraits, Outcome, Submesh};
use crate::map::PartSettings;
use crate::map::scene::{MAX_NAMES_KEPT, Node, Warnings};
use crate::mods::surfaces::{Pattern, lowercase_chars};
use crate::names;

/// The entries of `[[map.parts]]`, each with the nodes and materials that it matches.
pub(super) struct Patterns<'a>(Vec<Entry<'a>>);

struct Entry<'a> {
    settings: &'a PartSettings,
    nodes: Vec<bool>,
    materials: Vec<bool>,
}

impl<'a> Patterns<'a> {
    /// Matches every pattern, and warns of those that match nothing.
    pub fn new(
        parts: &'a [PartSettings],
        nodes: &[Node],
        materials: &[MaterialTraits],
        warnings: &mut Warnings,
    ) -> Self {
        let node_names: Vec<&str> = nodes.iter().map(|node| node.name.as_str()).collect();
        let material_names: Vec<&str> = materials.iter().map(|material| material.written.as_str()).collect();
        let mut entries = Vec::new();
        for (index, settings) in parts.iter().enumerate() {
            let key = |list: &str| format!("map.parts[{index}].{list}");
            let mut entry = Entry {
                settings,
                nodes: matching(&key("nodes"), &settings.nodes, &node_names, warnings),
                materials: matching(&key("materials"), &settings.materials, &material_names, warnings),
            };
            for (index, node) in nodes.iter().enumerate() {
                entry.nodes[index] |= node.parent.is_some_and(|parent| entry.nodes[parent]);
            }
            entries.push(entry);
        }
        Self(entries)
    }

    /// Changes what the conventions decided for `submesh`. Later entries win.
    pub fn apply(&self, submesh: &Submesh, outcome: &mut Outcome) {
        let surfaces = [submesh.material, submesh.triangles[0].surface];
        for (index, entry) in self.0.iter().enumerate() {
            if !entry.nodes[submesh.node]
                || !surfaces.iter().any(|surface| entry.materials[usize::from(surface.0)])
            {
                continue;
            }
            let PartSettings { leave_out, marker, .. } = *entry.settings;
            if let Some(is_left_out) = leave_out {
                *outcome = Outcome { is_left_out, ..Outcome::default() };
            }
            if marker.is_some() {
                *outcome = Outcome { is_left_out: leave_out != Some(false), marker, ..Outcome::default() };
            }
            let change = entry.settings.block_override();
            if outcome.is_left_out && change.set != Blocks::NONE {
                outcome.is_left_out = false;
                outcome.blocks = BlockOverride::exactly(Blocks::NONE);
            }
            outcome.change(change);
            outcome.reasons.push(format!("`map.parts[{index}]` in the config"));
        }
    }

    /// The kind of marker that a node with no faces is, given the kind that the conventions found.
    pub fn kind_of_empty(&self, node: usize, mut kind: Option<MarkerKind>) -> Option<MarkerKind> {
        for entry in self.0.iter().filter(|entry| entry.nodes[node] && entry.settings.materials.is_empty()) {
            if entry.settings.leave_out == Some(true) {
                kind = None;
            }
            kind = entry.settings.marker.or(kind);
        }
        kind
    }
}

/// Returns whether each of `names` matches any of `patterns`. With no patterns, all of them match.
fn matching(key: &str, patterns: &[String], names: &[&str], warnings: &mut Warnings) -> Vec<bool> {
    if patterns.is_empty() {
        return vec![true; names.len()];
    }
    let parsed: Vec<_> = patterns.iter().map(|pattern| Pattern::new(pattern)).collect();
    let mut is_used = vec![false; patterns.len()];
    let mut matches = vec![false; names.len()];
    for (name, is_match) in names.iter().zip(&mut matches) {
        let letters = lowercase_chars(name);
        for (pattern, is_used) in parsed.iter().zip(&mut is_used) {
            if pattern.matches(&letters) {
                *is_used = true;
                *is_match = true;
            }
        }
    }
    for (pattern, _) in patterns.iter().zip(is_used).filter(|(_, is_used)| !is_used) {
        let nearest = names::nearest(pattern, &names[..names.len().min(MAX_NAMES_KEPT)]).map(str::to_owned);
        let advice = nearest.map(|name| format!("; did you mean {name:.80?}?")).unwrap_or_default();
        warnings.add(format_args!("{pattern:.80?} in `{key}` matches nothing{advice}"));
    }
    matches
}
