//! A grid of entry points into the BVH, which lets short segments skip its upper levels.
//!
//! A bullet's step is only a few metres long, so most of a traversal from the root would be spent on locating
//! it. Each tile of a horizontal grid has a node of its own, whose children are the smallest subtrees and
//! leaves that hold all the geometry within reach of the tile. A short segment starts at the tile under its
//! midpoint.

use arrayvec::ArrayVec;
use glam::{Vec2, Vec3, Vec3Swizzles};

use super::REACH_M;
use super::bvh::{LEAF, Node};
use crate::map::Bounds;
use crate::simd::LANES;

const MIN_TILE_M: f32 = 8.0;
/// The maximum number of tiles. At one node each, they take 3.5 MiB.
const MAX_TILES: usize = 1 << 14;
/// This margin covers all rounding error, up to 8 km from the origin.
const ROUNDING_M: f32 = 0.25;

/// Maps a position to its tile's node. The default grid has no tiles, so every segment starts at the root.
#[derive(Clone, Debug, Default)]
pub(super) struct EntryGrid {
    origin: Vec2,
    tiles_per_m: f32,
    columns: u32,
    /// The last column and row.
    last: Vec2,
    /// The index of the first tile's node. The others follow it, row by row.
    first: u32,
}

impl EntryGrid {
    /// Adds the tiles' nodes to a tree that lies within `bounds`.
    pub fn new(nodes: &mut Vec<Node>, bounds: Bounds) -> Self {
        let origin = bounds.min.xz();
        let mut tile_m = MIN_TILE_M;
        let last = |tile_m: f32| ((bounds.max.xz() - origin) / tile_m).floor();
        while (last(tile_m) + 1.0).element_product() > MAX_TILES as f32 {
            tile_m *= 2.0;
        }
        let [columns, rows] = last(tile_m).to_array().map(|last| last as u32 + 1);
        let first = nodes.len() as u32;
        for (column, row) in (0..rows).flat_map(|row| (0..columns).map(move |column| (column, row))) {
            let corner = bounds.min + Vec3::new(column as f32, 0.0, row as f32) * tile_m;
            let tile = Bounds { min: corner, max: (corner + tile_m).with_y(bounds.max.y) };
            nodes.push(entry_node(nodes, tile.grown(REACH_M + ROUNDING_M)));
        }
        Self { origin, tiles_per_m: 1.0 / tile_m, columns, last: last(tile_m), first }
    }

    /// The index of the first tile's node. The nodes before it are those of the tree.
    pub fn first_node(&self) -> usize {
        self.first as usize
    }

    /// Returns a node whose subtree holds everything that the segment may cross.
    #[inline(always)]
    pub fn node(&self, from: Vec3, to: Vec3) -> u32 {
        let from = from.xz();
        let to = to.xz();
        let tile = (((from + to) * 0.5 - self.origin) * self.tiles_per_m).max(Vec2::ZERO).min(self.last);
        let is_short = (to - from).abs().max_element() <= 2.0 * REACH_M;
        if is_short { self.first + tile.y as u32 * self.columns + tile.x as u32 } else { 0 }
    }
}

/// Builds a tile's node. Starting at the root, it repeatedly replaces the widest subtree with those of its
/// children that touch `region`, for as long as they fit in one node.
fn entry_node(nodes: &[Node], region: Bounds) -> Node {
    let touching = |index: u32| -> ArrayVec<(u32, Bounds), LANES> {
        let Node { boxes, children, .. } = &nodes[index as usize];
        (0..LANES)
            .map(|lane| (children[lane], boxes.get(lane)))
            .filter(|(_, bounds)| bounds.touches(&region))
            .collect()
    };
    let width_m = |bounds: Bounds| (bounds.max - bounds.min).element_sum();
    let mut cut = touching(0);
    loop {
        let fits = |child: u32| child & LEAF == 0 && cut.len() - 1 + touching(child).len() <= LANES;
        let openable = (0..cut.len()).filter(|&index| fits(cut[index].0));
        let Some(index) = openable.max_by(|&a, &b| width_m(cut[a].1).total_cmp(&width_m(cut[b].1))) else {
            break;
        };
        let (child, _) = cut.remove(index);
        cut.extend(touching(child));
    }
    let mut node = Node::empty();
    for (lane, (child, bounds)) in cut.into_iter().enumerate() {
        node.boxes.set(lane, bounds);
        node.children[lane] = child;
    }
    node
}
