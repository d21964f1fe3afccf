//! Splits nodes into submeshes, and marks those whose shape or place in the level shows what they are.

use std::collections::{HashMap, HashSet};

use glam::Vec3;
use tickshot_sim::map::{Bounds, Triangle};

use super::brushes::Neighbours;
use super::name::Name;
use super::vocabulary::{self, Plant};
use super::{Context, Form, Submesh, foliage, shape, sky};

/// How many skies may lie one inside another, such as clouds under stars.
const MAX_SKY_LAYERS: usize = 3;
/// A sky brush that stays within this distance of the level's box is the level's edge.
const MAX_SKY_WALL_GAP_M: f32 = 2.0;

/// Returns the submeshes of each node's `meshes`, in the order of the nodes.
pub(super) fn split(context: &Context, meshes: Vec<Vec<Triangle>>) -> Vec<Submesh> {
    let mut submeshes = Vec::new();
    for (node, triangles) in meshes.into_iter().enumerate().filter(|(_, triangles)| !triangles.is_empty()) {
        split_node(context, node, triangles, &mut submeshes);
    }
    if context.nodes.iter().any(|node| node.is_generated) {
        return submeshes;
    }
    for _ in 0..MAX_SKY_LAYERS {
        if !mark_sky(context, &mut submeshes) {
            break;
        }
    }
    let cover = submeshes.iter().filter(|submesh| context.outcome(submesh).is_cover());
    let level = cover.map(|submesh| shape::bounds(&submesh.triangles)).fold(Bounds::EMPTY, Bounds::union);
    if level == Bounds::EMPTY {
        for submesh in submeshes.iter_mut().filter(|submesh| !context.outcome(submesh).is_left_out) {
            submesh.form = Form::OnlyGeometry;
        }
    } else {
        mark_sky_walls(context, level, &mut submeshes);
    }
    submeshes.retain(|submesh| !submesh.triangles.is_empty());
    submeshes.sort_by_key(|submesh| submesh.node);
    submeshes
}

fn split_node(context: &Context, node: usize, mut triangles: Vec<Triangle>, submeshes: &mut Vec<Submesh>) {
    triangles.sort_by_key(|triangle| triangle.surface);
    let name = Name::new(context.label(node));
    let mut neighbours = None;
    let mut shared_corners = None;
    let mut add = |material, form, triangles: Vec<Triangle>| {
        if !triangles.is_empty() {
            submeshes.push(Submesh { node, material, form, triangles });
        }
    };
    for faces in triangles.chunk_by(|a, b| a.surface == b.surface) {
        let surface = faces[0].surface;
        let material = context.material(surface);
        let plant = vocabulary::plant(&name, &material.name);
        let may_be_foliage = match plant {
            Some(plant) => material.is_transparent || plant == Plant::Undergrowth,
            None => material.is_transparent && !vocabulary::mentions_solid(&name, &material.name),
        };
        if context.nodes[node].is_generated {
            add(surface, Form::Plain, faces.to_vec());
        } else if material.is_filler() {
            let neighbours = neighbours.get_or_insert_with(|| Neighbours::new(&triangles, context.materials));
            for (closed, fillers) in neighbours.split(faces) {
                add(closed, Form::Plain, fillers);
            }
        } else {
            let [cards, rest] = if may_be_foliage {
                let shared = shared_corners.get_or_insert_with(|| corners_between_materials(&triangles));
                foliage::split(faces, plant, material.is_transparent, shared)
            } else {
                [Vec::new(), faces.to_vec()]
            };
            let [ground, rest] =
                if material.is_foliage { foliage::split_ground(&rest) } else { [Vec::new(), rest] };
            add(surface, Form::Foliage, cards);
            add(surface, Form::Overgrown, ground);
            add(surface, Form::Plain, rest);
        }
    }
}

fn corners_between_materials(triangles: &[Triangle]) -> HashSet<shape::Corner> {
    let mut shared = HashSet::new();
    if triangles.first().map(|first| first.surface) == triangles.last().map(|last| last.surface) {
        return shared;
    }
    let mut first_materials = HashMap::new();
    for triangle in triangles {
        for corner in triangle.corners.map(shape::corner) {
            if *first_materials.entry(corner).or_insert(triangle.surface) != triangle.surface {
                shared.insert(corner);
            }
        }
    }
    shared
}

/// Tests whether the connected piece that has the highest corner is a sky. If so, it becomes submeshes of its own.
fn mark_sky(context: &Context, submeshes: &mut Vec<Submesh>) -> bool {
    let is_level = |&index: &usize| {
        let outcome = context.outcome(&submeshes[index]);
        !outcome.is_left_out && submeshes[index].form != Form::Foliage
    };
    let level: Vec<usize> = (0..submeshes.len()).filter(is_level).collect();
    let bounds: Vec<Bounds> = level.iter().map(|&index| shape::bounds(&submeshes[index].triangles)).collect();
    let all = bounds.iter().copied().fold(Bounds::EMPTY, Bounds::union);
    // A sky may be one mesh, or a mesh for each side. Each of those reaches the top or the bottom of the scene.
    let is_candidate = |&(&index, bounds): &(&usize, &Bounds)| {
        (bounds.max.y == all.max.y || bounds.min.y == all.min.y)
            && submeshes[index].triangles.len() <= sky::MAX_TRIANGLES
    };
    let candidates: Vec<usize> =
        level.iter().zip(&bounds).filter(is_candidate).map(|(&index, _)| index).collect();
    let triangles = || candidates.iter().flat_map(|&index| &submeshes[index].triangles);
    if triangles().count() > 2 * sky::MAX_TRIANGLES {
        return false;
    }
    let roots = shape::piece_roots(triangles());
    let is_highest = |triangle: &Triangle| triangle.corners.iter().any(|corner| corner.y == all.max.y);
    let Some(shell_root) = triangles().position(is_highest).map(|highest| roots[highest]) else {
        return false;
    };
    let in_shell = || triangles().zip(&roots).map(|(triangle, &root)| (triangle, root == shell_root));
    let shell: Vec<Triangle> =
        in_shell().filter(|&(_, is_in)| is_in).map(|(triangle, _)| *triangle).collect();
    let others = level.iter().filter(|index| candidates.binary_search(index).is_err());
    let rest = in_shell().filter(|&(_, is_in)| !is_in).map(|(triangle, _)| triangle);
    if !sky::is_sky(&shell, rest.chain(others.flat_map(|&index| &submeshes[index].triangles))) {
        return false;
    }
    let mut roots = roots.into_iter();
    for index in candidates {
        split_off(submeshes, index, Form::Sky, |_| roots.next() == Some(shell_root));
    }
    submeshes.retain(|submesh| !submesh.triangles.is_empty());
    true
}

/// In Quake-style editors, brushes with a sky texture seal the level and keep players in it. Their upright faces go
/// on doing that. Their other faces are left out, so that nobody can stand on the sky.
fn mark_sky_walls(context: &Context, level: Bounds, submeshes: &mut Vec<Submesh>) {
    let mut reach = level.grown(MAX_SKY_WALL_GAP_M);
    reach.max.y = tickshot_sim::map::MAX_COORDINATE_M;
    for index in 0..submeshes.len() {
        let facts = context.facts(&submeshes[index]);
        if facts.material.is_sky && !facts.node.is_sky {
            let bounds = shape::bounds(&submeshes[index].triangles);
            if shape::contains(reach, bounds) && bounds.touches(&level.grown(MAX_SKY_WALL_GAP_M)) {
                let is_upright = |triangle: &Triangle| shape::share_facing(&[*triangle], Vec3::Y) < 0.1;
                split_off(submeshes, index, Form::SkyWall, is_upright);
            }
        }
    }
}

/// Moves the triangles of a submesh that pass `test` into a new one of this `form`.
fn split_off(submeshes: &mut Vec<Submesh>, index: usize, form: Form, test: impl FnMut(&Triangle) -> bool) {
    let source = &mut submeshes[index];
    let (triangles, rest) = std::mem::take(&mut source.triangles).into_iter().partition(test);
    source.triangles = rest;
    let split = Submesh { node: source.node, material: source.material, form, triangles };
    submeshes.push(split);
}
