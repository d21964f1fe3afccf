//! Splits nodes into submeshes, and marks those whose shape or place in the level shows what they are.

use std::collections::{HashMap, HashSet};

use glam::Vec3;
use tickshot_sim::map::{Bounds, Triangle};

use super::brushes::Neighbours;
use super::name::Name;
use super::plants::{self, Growth};
use super::{Context, Form, Submesh, foliage, shape, sky_search};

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
        if !sky_search::mark_sky(context, &mut submeshes) {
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
        let plant = plants::plant(&name, &material.name);
        let may_be_foliage = match plant {
            Some(plant) => {
                material.is_transparent || (plant.growth == Growth::Undergrowth && !plant.is_on_surface)
            }
            None => material.is_transparent && !plants::mentions_solid(&name, &material.name),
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
pub(super) fn split_off(
    submeshes: &mut Vec<Submesh>,
    index: usize,
    form: Form,
    test: impl FnMut(&Triangle) -> bool,
) {
    let source = &mut submeshes[index];
    let (triangles, rest) = std::mem::take(&mut source.triangles).into_iter().partition(test);
    source.triangles = rest;
    let split = Submesh { node: source.node, material: source.material, form, triangles };
    submeshes.push(split);
}
