//! Tells foliage cards from the ground, trunks and fences that may have the same material.

use std::collections::{HashMap, HashSet};

use glam::Vec3;
use tickshot_sim::map::Triangle;

use super::plants::{Growth, Plant};
use super::shape::{self, Corner};

/// A level piece that is at least this wide along both axes is ground, whatever it is called.
const MIN_GROUND_M: f32 = 3.0;
/// A transparent piece that is named as leaves or a tree is a canopy up to this width, even if it is level.
const MAX_CANOPY_M: f32 = 8.0;
/// A closed piece is a solid, and not a card with two sides, if it holds this much.
const MIN_SOLID_M3: f32 = 0.001;
/// The limits of a card that the file does not mark as transparent, or does not name as a plant.
const MAX_CARD_TRIANGLES: usize = 8;
const MAX_CARD_M: f32 = 4.0;
/// A bent card has at least this share of its area along one axis. A round trunk has 2/π, which is 0.64.
const MIN_FLATNESS: f32 = 0.75;

/// Splits the triangles of a material into foliage and the rest. `other_corners` are those that the node's other
/// materials use, since a grassy face that is joined to them is the side of a bank.
pub(super) fn split(
    triangles: &[Triangle],
    plant: Option<Plant>,
    is_transparent: bool,
    other_corners: &HashSet<Corner>,
) -> [Vec<Triangle>; 2] {
    let pieces = shape::pieces(triangles);
    let is_joined = |piece: &[Triangle]| {
        piece
            .iter()
            .flat_map(|triangle| triangle.corners)
            .any(|point| other_corners.contains(&shape::corner(point)))
    };
    let mut cards_by_center = HashMap::<_, u32>::new();
    for piece in pieces.iter().filter(|piece| plant.is_none() && is_upright_card(piece)) {
        *cards_by_center.entry(rounded_center(piece)).or_default() |= 1 << heading(piece);
    }
    let mut foliage = Vec::new();
    let mut rest = Vec::new();
    for piece in &pieces {
        let is_foliage = match plant {
            Some(plant) if is_transparent => is_transparent_foliage(piece, plant),
            Some(_) => is_upright_card(piece) && !is_joined(piece),
            // Cards that cross each other at their centres are a plant, even if nothing is named as one.
            None => {
                cards_by_center.get(&rounded_center(piece)).is_some_and(|headings| headings.count_ones() > 1)
                    && is_upright_card(piece)
            }
        };
        if is_foliage { &mut foliage } else { &mut rest }.extend(piece);
    }
    [foliage, rest]
}

fn is_transparent_foliage(piece: &[Triangle], plant: Plant) -> bool {
    let is_solid = || shape::volume_m3(piece).abs() >= MIN_SOLID_M3 && shape::is_closed(piece);
    let is_canopy = plant.is_head
        && !plant.is_on_surface
        && plant.growth != Growth::Undergrowth
        && shape::size(shape::bounds(piece)).max_element() <= MAX_CANOPY_M;
    let is_above_ground = is_canopy || !is_ground(piece);
    match plant {
        Plant { is_head: false, is_on_surface: true, .. } => is_upright_card(piece) || is_crossed(piece),
        Plant { growth: Growth::Tree, .. } => {
            (is_above_ground && is_flat(piece) && !is_solid()) || is_crossed(piece)
        }
        Plant { is_head, .. } => is_above_ground && (is_head || !is_solid()),
    }
}

/// Splits triangles into the ground and the rest.
pub(super) fn split_ground(triangles: &[Triangle]) -> [Vec<Triangle>; 2] {
    let (ground, rest): (Vec<_>, Vec<_>) =
        shape::pieces(triangles).into_iter().partition(|piece| is_ground(piece));
    [ground.concat(), rest.concat()]
}

fn is_ground(piece: &[Triangle]) -> bool {
    let size = shape::size(shape::bounds(piece));
    // A canopy is as wide, but it is rounded, and its underside faces down.
    let upward: f32 = piece.iter().map(|triangle| shape::area(triangle).y).sum();
    let total: f32 = piece.iter().map(|triangle| shape::area(triangle).length()).sum();
    let is_slab = shape::share_facing(piece, Vec3::Y) > 0.8;
    size.x.min(size.z) >= MIN_GROUND_M && (is_slab || upward > 0.7 * total)
}

fn normal(piece: &[Triangle]) -> Vec3 {
    let order = |area: &Vec3| [area.length(), area.x, area.y, area.z].map(f32::to_bits);
    piece.iter().map(shape::area).max_by_key(order).unwrap_or_default().normalize_or_zero()
}

fn is_flat(piece: &[Triangle]) -> bool {
    shape::share_facing(piece, normal(piece)) >= MIN_FLATNESS
}

/// Whether a piece is cards that are welded along the line where they cross.
fn is_crossed(piece: &[Triangle]) -> bool {
    piece.len() <= 2 * MAX_CARD_TRIANGLES && shape::edge_counts(piece).values().any(|&count| count > 2)
}

fn is_upright_card(piece: &[Triangle]) -> bool {
    piece.len() <= MAX_CARD_TRIANGLES
        && shape::size(shape::bounds(piece)).max_element() <= MAX_CARD_M
        && shape::share_facing(piece, Vec3::Y) < 0.5
        && is_flat(piece)
}

fn rounded_center(piece: &[Triangle]) -> [i32; 3] {
    (shape::center(shape::bounds(piece)) * 10.0).round().as_ivec3().into()
}

/// Sorts a card's direction into one of four classes. Its two sides are in the same class.
fn heading(piece: &[Triangle]) -> u32 {
    let normal = normal(piece);
    u32::from(normal.x.abs() > normal.z.abs()) + 2 * u32::from(normal.x * normal.z > 0.01)
}
