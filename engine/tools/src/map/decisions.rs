//! Presents the loader's decisions about a map, as text and as JSON.

use std::collections::BTreeMap;

use glam::Vec3;
use serde::Serialize;
use tickshot_assets::map::{Action, Decision};

/// The maximum number of parts that one line names.
const MAX_NAMES_SHOWN: usize = 8;

/// One decision. The field names are those of `tickshot check --json`.
#[derive(Clone, Debug, Serialize)]
pub struct DecisionSummary<'a> {
    name: &'a str,
    material: Option<&'a str>,
    action: Action,
    reason: &'a str,
    triangles: usize,
    min: Vec3,
    max: Vec3,
}

impl<'a> DecisionSummary<'a> {
    /// Summarises `decision`.
    pub fn of(decision: &'a Decision) -> Self {
        Self {
            name: &decision.name,
            material: decision.material.as_deref(),
            action: decision.action,
            reason: &decision.reason,
            triangles: decision.triangles.len(),
            min: decision.bounds.min,
            max: decision.bounds.max,
        }
    }
}

/// Returns one line for each action and reason, which names the first few parts that it applies to.
pub fn decision_lines(decisions: &[Decision]) -> Vec<String> {
    let mut groups = BTreeMap::<(Action, &str), BTreeMap<String, usize>>::new();
    for Decision { name, material, action, reason, .. } in decisions {
        let label = match material.as_deref().filter(|&material| name.is_empty() || material != "default") {
            Some(material) if name.is_empty() => format!("material \"{material}\""),
            Some(material) => format!("\"{name}\" ({material})"),
            None => format!("\"{name}\""),
        };
        *groups.entry((*action, reason)).or_default().entry(label).or_default() += 1;
    }
    let mut lines = Vec::new();
    for ((action, reason), parts) in groups {
        let mut names = Vec::new();
        for (label, &count) in parts.iter().take(MAX_NAMES_SHOWN) {
            names.push(if count == 1 { label.clone() } else { format!("{label} {count} times") });
        }
        let others: usize = parts.values().skip(MAX_NAMES_SHOWN).sum();
        if others > 0 {
            names.push(format!("and {others} more"));
        }
        lines.push(format!("{action}: {}. Reason: {reason}", names.join(", ")));
    }
    lines
}
