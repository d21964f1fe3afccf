//! Finds the nodes of a level's doors, lifts and breakable parts, and moves them.

use godot::classes::GeometryInstance3D;
use godot::prelude::*;
use tickshot::{Map, Mover, MoverState};

use crate::convert;

/// Godot's importer removes these from the end of a node's name, together with the `-`, `_` or `$` before them.
const IMPORT_SUFFIXES: [&str; 5] = ["col", "convcol", "colonly", "convcolonly", "occ"];

#[derive(Default)]
pub struct Movers {
    /// Parents come before their children, whose global transforms they would otherwise disturb.
    nodes: Vec<MoverNode>,
    /// The state of each of the map's movers, as it was last drawn.
    drawn: Vec<MoverState>,
}

struct MoverNode {
    /// The mover's index in the map.
    index: usize,
    name: String,
    node: Gd<Node3D>,
    /// The node's global transform as it was modelled.
    rest: Transform3D,
}

pub enum MoverChange {
    Started(f32),
    /// It was broken before the client joined.
    FoundBroken,
    Broke,
    Restored,
}

impl Movers {
    /// Finds a node for each of the map's movers. `level` must be in the tree.
    pub fn find(map: &Map, level: &Gd<Node3D>) -> Self {
        let descendants = level.find_children_ex("*").type_("Node3D").owned(false).done();
        let mut free: Vec<_> = descendants
            .iter_shared()
            .map(|node| (node.get_name().to_string(), node.cast::<Node3D>()))
            .collect();
        let mut nodes = Vec::new();
        for (index, mover) in map.movers.iter().enumerate() {
            let Some(found) = best_match(mover, &free) else {
                godot_warn!(
                    "The level has no node for the server's mover {:?}. Export the map again.",
                    mover.name
                );
                continue;
            };
            let (_, node) = free.remove(found);
            nodes.push(MoverNode {
                index,
                name: mover.name.clone(),
                rest: node.get_global_transform(),
                node,
            });
        }
        nodes.sort_by_key(|mover| mover.node.get_path().get_name_count());
        Self { nodes, drawn: Vec::new() }
    }

    pub fn node(&self, name: &str) -> Option<Gd<Node3D>> {
        let named = self.nodes.iter().filter(|mover| mover.name == name && mover.node.is_instance_valid());
        Some(named.min_by_key(|mover| mover.index)?.node.clone())
    }

    /// Moves the nodes, and returns what else has changed.
    pub fn place(&mut self, states: &[MoverState]) -> Vec<(Gd<Node3D>, MoverChange)> {
        let mut changes = Vec::new();
        if states == self.drawn {
            return changes;
        }
        for MoverNode { index, node, rest, .. } in &mut self.nodes {
            let Some(state) = states.get(*index).filter(|_| node.is_instance_valid()) else { continue };
            node.set_global_transform(convert::placement(&state.placement) * *rest);
            let before = self.drawn.get(*index);
            if before.is_some_and(|before| before.target != state.target) {
                changes.push((node.clone(), MoverChange::Started(state.target)));
            }
            match (before.map(|before| before.is_broken), state.is_broken) {
                (None, true) => changes.push((node.clone(), MoverChange::FoundBroken)),
                (Some(false), true) => changes.push((node.clone(), MoverChange::Broke)),
                (Some(true), false) => changes.push((node.clone(), MoverChange::Restored)),
                _ => {}
            }
        }
        states.clone_into(&mut self.drawn);
        changes
    }
}

/// Returns the index of the node that stands for `mover`. Many instances of one scene have the same name, and Godot
/// numbers the repeated names of a glTF file. So among the nodes with that name, it is the one in the same place.
fn best_match(mover: &Mover, nodes: &[(String, Gd<Node3D>)]) -> Option<usize> {
    let name = GString::from(&mover.name).validate_node_name().to_string();
    let stem = match name.rsplit_once(['-', '_', '$']) {
        Some((stem, suffix)) if IMPORT_SUFFIXES.contains(&&*suffix.to_lowercase()) => stem,
        _ => &name,
    };
    let is_numbered = |candidate: &str| {
        candidate
            .strip_prefix(stem)
            .is_some_and(|rest| rest.trim_start_matches('_').bytes().all(|byte| byte.is_ascii_digit()))
    };
    let expected = convert::aabb(mover.geometry.bounds());
    let candidates =
        nodes.iter().enumerate().filter(|(_, (candidate, _))| *candidate == name || is_numbered(candidate));
    let errors = candidates.map(|(index, (candidate, node))| {
        let bounds = drawn_bounds(node);
        let error_m =
            bounds.position.distance_to(expected.position) + bounds.end().distance_to(expected.end());
        // Of two nodes in the same place, the one with the exact name wins, and then the outer one.
        ((error_m * 100.0).round() as i64, *candidate != name, index)
    });
    errors.min().map(|(.., index)| index)
}

/// Returns the box around the meshes of `node` and its descendants, or its position if there are none.
fn drawn_bounds(node: &Gd<Node3D>) -> Aabb {
    let descendants = node.find_children_ex("*").type_("GeometryInstance3D").owned(false).done();
    let meshes = descendants.iter_shared().chain([node.clone().upcast()]);
    let meshes = meshes.filter_map(|mesh| mesh.try_cast::<GeometryInstance3D>().ok());
    let boxes = meshes.map(|mesh| mesh.get_global_transform() * mesh.get_aabb());
    boxes.reduce(Aabb::merge).unwrap_or(Aabb::new(node.get_global_position(), Vector3::ZERO))
}
