//! Finds the nodes that stand in for another node of the same name: collision hulls and lower levels of detail.

use std::collections::HashMap;

use glam::Vec3;
use tickshot_sim::map::{Bounds, Mesh};

use super::name::{split_godot_suffix, without_copy_number, without_namespace};
use super::shape;
use crate::map::scene::{DEFAULT_SURFACE, Node, Scene};
use crate::words::is_number;

const UNREAL_PREFIXES: [&str; 5] = ["ucx_", "ubx_", "usp_", "ucp_", "mcdcx_"];
/// The maximum number of hulls that are compared with one mesh. A mesh whose hull is not found stays solid.
const MAX_HULLS_COMPARED: usize = 512;
/// How far the centre of a hull may be from the box of the mesh that it names.
const MARGIN_M: f32 = 0.25;

/// How a node is related to others.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Relations {
    /// It is a collision hull.
    pub is_hull: bool,
    /// If it is a hull, the node that it shapes movement for.
    pub hull_of: Option<usize>,
    /// A hull shapes movement in its place.
    pub has_hull: bool,
    /// The file also has this mesh in more detail.
    pub is_lower_detail: bool,
}

/// Gives a box to each scaled empty that has Godot's `-colonly` suffix. A file does not say what shape an empty is
/// drawn as, so one that is not scaled gets a warning.
pub(super) fn shape_empties(nodes: &mut [Node], scene: &mut Scene) -> Result<(), String> {
    let mut has_children = vec![false; nodes.len()];
    for parent in nodes.iter().filter_map(|node| node.parent) {
        has_children[parent] = true;
    }
    for (node, has_children) in nodes.iter_mut().zip(has_children) {
        let is_hull = matches!(split_godot_suffix(&node.name).1, Some("colonly" | "convcolonly"));
        if !is_hull || has_children || !node.triangles.is_empty() {
            continue;
        }
        let origin = shape::center(node.points);
        let Some(axes) = node.scaled_axes.filter(|axes| axes.is_finite() && origin.is_finite()) else {
            let name = &node.name;
            scene.warnings.add(format_args!(
                "{name:.80?} blocks nothing, since it is a point; scale it or give it a mesh"
            ));
            continue;
        };
        let mut mesh = Mesh::default();
        mesh.add_box(Vec3::NEG_ONE, Vec3::ONE, scene.surface(DEFAULT_SURFACE)?);
        scene.count_triangles(mesh.triangles.len())?;
        for triangle in &mut mesh.triangles {
            triangle.corners = triangle.corners.map(|corner| origin + axes * corner);
        }
        node.triangles = mesh.triangles;
    }
    Ok(())
}

/// Relates `nodes` to each other. `bounds` holds the box around each node and its descendants.
pub(super) fn relate(nodes: &[Node], bounds: &[Bounds]) -> Vec<Relations> {
    let mut relations = vec![Relations::default(); nodes.len()];
    let with_faces = || (0..nodes.len()).filter(|&index| bounds[index] != Bounds::EMPTY);
    let mut finest = HashMap::<String, u32>::new();
    for index in with_faces() {
        let (stem, level) = split_detail(without_copy_number(&nodes[index].name));
        // A group that is named after its copies, as in Unity, is not itself one of them.
        if level.is_some() || !nodes[index].triangles.is_empty() {
            let known = finest.entry(stem).or_insert(u32::MAX);
            *known = level.unwrap_or(0).min(*known);
        }
    }
    let mut hulls = Vec::new();
    let mut meshes = HashMap::<String, Vec<usize>>::new();
    for index in with_faces() {
        let name = &nodes[index].name;
        let (stem, level) = split_detail(without_copy_number(name));
        relations[index].is_lower_detail = level.is_some_and(|level| level > finest[&stem]);
        let name = without_namespace(name);
        match hull_target(name) {
            Some((target, is_certain)) => hulls.push((index, target, is_certain)),
            None => meshes.entry(split_detail(split_godot_suffix(name).0).0).or_default().push(index),
        }
    }

    let mut hulls_by_target = HashMap::<&str, Vec<(usize, bool)>>::new();
    for &(index, ref target, is_certain) in &hulls {
        relations[index].is_hull = is_certain;
        // Unreal numbers the hulls of one mesh as `UCX_Name_00`, but the mesh's own name may end in a number too.
        let unnumbered =
            target.rsplit_once('_').filter(|(_, number)| is_number(number)).map(|(stem, _)| stem);
        let mut names = [target.as_str()].into_iter().chain(unnumbered.map(without_copy_number));
        if let Some(name) = names.find(|name| !name.is_empty() && meshes.contains_key(*name)) {
            hulls_by_target.entry(name).or_default().push((index, is_certain));
        }
    }
    let center = |index: usize| shape::center(bounds[index]);
    for (name, hulls) in hulls_by_target {
        let by_axis = [0, 1, 2].map(|axis| {
            let mut sorted = hulls.clone();
            sorted.sort_by(|a, b| center(a.0)[axis].total_cmp(&center(b.0)[axis]));
            sorted
        });
        // Copies of a mesh share its name, so a hull counts only for the copies that it overlaps.
        for &mesh in &meshes[name] {
            let reach = bounds[mesh].grown(MARGIN_M);
            let near_along = |axis: usize| {
                let sorted = &by_axis[axis];
                let rest =
                    &sorted[sorted.partition_point(|&(hull, _)| center(hull)[axis] < reach.min[axis])..];
                &rest[..rest.partition_point(|&(hull, _)| center(hull)[axis] <= reach.max[axis])]
            };
            // The copies may stand in a row, so the axis that rules out the most hulls is used.
            let near = (0..3).map(near_along).min_by_key(|near| near.len()).unwrap_or_default();
            for &(hull, is_certain) in near.iter().take(MAX_HULLS_COMPARED) {
                let is_inside = shape::contains(reach, Bounds::of([center(hull)]));
                if is_inside && (is_certain || are_alike(bounds[hull], bounds[mesh])) {
                    relations[mesh].has_hull = true;
                    relations[hull].is_hull = true;
                    relations[hull].hull_of = Some(mesh);
                }
            }
        }
    }
    relations
}

/// If `name` is that of a hull, returns the name of its mesh in lower case, and whether the convention is certain.
///
/// `Temple_Col` may be a column, so such a name makes a hull only if a mesh of the same size has the rest of it.
fn hull_target(name: &str) -> Option<(String, bool)> {
    let (stem, suffix) = split_godot_suffix(name);
    let is_dashed = name[name.find(stem)? + stem.len()..].starts_with(['-', '$']);
    let (stem, _) = split_detail(stem);
    if let Some(target) = UNREAL_PREFIXES.iter().find_map(|prefix| stem.strip_prefix(prefix)) {
        return Some((target.to_owned(), true));
    }
    match suffix {
        Some("colonly" | "convcolonly") => Some((stem, true)),
        Some("col") if !is_dashed => Some((stem, false)),
        Some(_) => None,
        None => ["collision", "collider", "col", "phys"].iter().find_map(|word| {
            let after = stem.strip_prefix(word).and_then(|rest| rest.strip_prefix(['_', '-', ' ', '.']));
            let before = stem.strip_suffix(word).map(|rest| rest.trim_end_matches(['_', '-', ' ', '.']));
            Some((after.or(before)?.to_owned(), false))
        }),
    }
}

fn are_alike(hull: Bounds, mesh: Bounds) -> bool {
    let margin_m = MARGIN_M + 0.1 * shape::size(mesh).max_element();
    shape::contains(hull.grown(margin_m), mesh) && shape::contains(mesh.grown(margin_m), hull)
}

/// Returns `name` in lower case and without its level of detail, such as `_LOD2`, and that level.
fn split_detail(name: &str) -> (String, Option<u32>) {
    let lower = name.to_ascii_lowercase();
    for (start, _) in lower.rmatch_indices("lod") {
        let before = lower[..start].trim_end_matches(['_', '-', '.', ' ']);
        let after = lower[start + 3..].trim_start_matches(['_', ' ']);
        let rest = after.trim_start_matches(|first: char| first.is_ascii_digit());
        let starts_word = before.len() < start || start == 0 || name[start..].starts_with('L');
        if starts_word && let Ok(level) = after[..after.len() - rest.len()].parse() {
            return (format!("{before}{rest}"), Some(level));
        }
    }
    (lower, None)
}
