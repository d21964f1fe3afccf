//! Picks out the faces that could be a sky, and marks them if [`sky`] finds that they are one.

use std::collections::BTreeMap;

use glam::Vec3Swizzles;
use tickshot_sim::map::{Bounds, Triangle};

use super::name::Name;
use super::sky::{self, Layers, Shell};
use super::submeshes::split_off;
use super::{Context, Form, Submesh, shape, vocabulary};

/// The maximum number of triangles among which a sky is looked for, which bounds the time that the search takes.
const MAX_TRIANGLES: usize = 1 << 17;
/// The layers or slabs of one sky reach to within this share of the scene's height from its top or its bottom.
const MAX_THICKNESS: f32 = 0.05;
/// They are also at least this share of the width of the highest one.
const MIN_WIDTH: f32 = 0.8;

/// Tests whether the shell that has the highest corner is a sky. If so, it becomes submeshes of its own.
pub(super) fn mark_sky(context: &Context, submeshes: &mut Vec<Submesh>) -> bool {
    let level: Vec<(usize, Bounds)> = submeshes
        .iter()
        .enumerate()
        .filter(|(_, submesh)| !context.outcome(submesh).is_left_out && submesh.form != Form::Foliage)
        .map(|(index, submesh)| (index, shape::bounds(&submesh.triangles)))
        .collect();
    let search = Search { context, submeshes, level: &level };
    let Some((candidates, in_sky)) = search.find(Layers::One).or_else(|| search.find(Layers::Two)) else {
        return false;
    };
    let mut in_sky = in_sky.into_iter();
    for index in candidates {
        split_off(submeshes, index, Form::Sky, |_| in_sky.next() == Some(true));
    }
    submeshes.retain(|submesh| !submesh.triangles.is_empty());
    true
}

struct Search<'a> {
    context: &'a Context<'a>,
    submeshes: &'a [Submesh],
    /// The index and the bounds of each submesh that is a part of the level so far.
    level: &'a [(usize, Bounds)],
}

impl Search<'_> {
    /// Returns the submeshes that may hold a part of the sky, and whether each of their triangles is one.
    fn find(&self, layers: Layers) -> Option<(Vec<usize>, Vec<bool>)> {
        let all = self.level.iter().map(|&(_, bounds)| bounds).fold(Bounds::EMPTY, Bounds::union);
        let margin_m = match layers {
            Layers::One => 0.0,
            Layers::Two if shape::size(all).y < sky::HIGH_HEADROOM_M => return None,
            Layers::Two => MAX_THICKNESS * shape::size(all).y,
        };
        // A sky may be one mesh, or a mesh for each side. Each of those reaches the top or the bottom of the scene.
        let (candidates, others): (Vec<_>, Vec<_>) =
            self.level.iter().copied().partition(|&(index, bounds)| {
                (bounds.max.y >= all.max.y - margin_m || bounds.min.y <= all.min.y + margin_m)
                    && self.submeshes[index].triangles.len() <= MAX_TRIANGLES
            });
        let triangles = self.triangles(&candidates);
        if triangles.clone().count() > 2 * MAX_TRIANGLES {
            return None;
        }
        let roots = shape::piece_roots(triangles.clone());
        let mut pieces = BTreeMap::new();
        for (triangle, &root) in triangles.clone().zip(&roots) {
            let bounds = pieces.entry(root).or_insert(Bounds::EMPTY);
            *bounds = bounds.union(Bounds::of(triangle.corners));
        }
        let (&highest, &top) = pieces.iter().find(|(_, bounds)| bounds.max.y == all.max.y)?;
        let shell_roots = match layers {
            Layers::One => vec![highest],
            Layers::Two => {
                let others_bottom_m = others.iter().map(|(_, bounds)| bounds.min.y).fold(f32::MAX, f32::min);
                outer_pieces(&pieces, top, all.min.y, margin_m, others_bottom_m)
            }
        };
        let in_shell: Vec<bool> = roots.iter().map(|root| shell_roots.binary_search(root).is_ok()).collect();

        let with = |wanted: bool| {
            let marked = triangles.clone().zip(&in_shell);
            marked.filter(move |&(_, &is_in)| is_in == wanted).map(|(triangle, _)| triangle)
        };
        let shell: Vec<Triangle> = with(true).copied().collect();
        let is_built = self.is_built(&candidates, &in_shell);
        let shell = Shell { triangles: &shell, layers, is_built };
        let is_sky = shell.is_sky(with(false).chain(self.triangles(&others)), &self.spawn_points());
        is_sky.then(|| (candidates.iter().map(|&(index, _)| index).collect(), in_shell))
    }

    fn triangles<'a>(&'a self, members: &'a [(usize, Bounds)]) -> impl Iterator<Item = &'a Triangle> + Clone {
        members.iter().flat_map(|&(index, _)| &self.submeshes[index].triangles)
    }

    /// Whether a part of the shell has a substance as its material, or is named as a part of a building.
    fn is_built(&self, candidates: &[(usize, Bounds)], mut in_shell: &[bool]) -> bool {
        candidates.iter().any(|&(index, _)| {
            let submesh = &self.submeshes[index];
            let (own, rest) = in_shell.split_at(submesh.triangles.len());
            in_shell = rest;
            own.contains(&true)
                && (self.context.material(submesh.material).is_substance
                    || vocabulary::mentions_object(&Name::new(self.context.label(submesh.node))))
        })
    }

    fn spawn_points(&self) -> Vec<Bounds> {
        let Context { nodes, traits, .. } = self.context;
        let is_empty_spawn =
            |&index: &usize| traits[index].spawn_point == Some(index) && traits[index].is_position;
        let empties = (0..nodes.len()).filter(is_empty_spawn).map(|index| nodes[index].points);
        let meshes = self.submeshes.iter().filter(|submesh| traits[submesh.node].spawn_point.is_some());
        empties.chain(meshes.map(|submesh| shape::bounds(&submesh.triangles))).collect()
    }
}

/// Returns the sorted roots of the pieces that make up a thick shell: those that are about as high and as wide as
/// `top`, and a slab at the bottom if nothing stands on it.
fn outer_pieces(
    pieces: &BTreeMap<usize, Bounds>,
    top: Bounds,
    bottom_m: f32,
    margin_m: f32,
    others_bottom_m: f32,
) -> Vec<usize> {
    let min_width_m = MIN_WIDTH * shape::size(top).xz().max_element();
    let is_upper = |piece: Bounds| {
        piece.max.y >= top.max.y - margin_m && shape::size(piece).xz().max_element() >= min_width_m
    };
    let is_lower = |piece: Bounds| {
        piece.max.y <= bottom_m + margin_m && shape::size(piece).xz().min_element() >= min_width_m
    };
    let inner = pieces.values().filter(|&&piece| !is_upper(piece) && !is_lower(piece));
    let level_bottom_m = inner.map(|piece| piece.min.y).fold(others_bottom_m, f32::min);
    let is_outer = |piece: Bounds| {
        is_upper(piece) || (is_lower(piece) && piece.max.y + sky::MIN_GAP_BELOW_M <= level_bottom_m)
    };
    pieces.iter().filter(|&(_, &piece)| is_outer(piece)).map(|(&root, _)| root).collect()
}
