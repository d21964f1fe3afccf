//! Cuts the map into tiles, which the page decompresses on demand. Tiles that are near no shot are left out,
//! and so are player clips and collision hulls.

use std::collections::HashMap;

use rayon::prelude::*;
use tickshot_sim::map::{Bounds, Map, Triangle};

use super::html::block;
use super::page_data::{Tile, TileEntry, corners, point};

/// How far a shot's region extends beyond a stretch of its route. The page shows the map within half this distance, in a
/// box that is rotated to follow that stretch.
pub const MAP_REGION_MARGIN_M: f32 = 18.0;
const TILE_TRIANGLES: usize = 1_024;

/// Returns the catalog entries and data blocks of the movers' tiles, and of the tiles that touch any of `regions`.
/// `materials` gives the material of each surface.
pub fn build_tiles(map: &Map, materials: &[u8], regions: &[Bounds]) -> (Vec<TileEntry>, Vec<String>) {
    let movers = map.movers.iter().enumerate().map(|(index, mover)| (Some(index), &mover.geometry));
    // Geometry lists its triangles in BVH order, so consecutive triangles are near each other.
    let parts: Vec<(_, Vec<_>)> = movers
        .chain([(None, &map.geometry)])
        .map(|(mover, part)| {
            (mover, part.triangles().filter(|triangle| map.is_drawn(triangle.surface)).collect())
        })
        .collect();
    let runs = parts.iter().flat_map(|(mover, all)| all.chunks(TILE_TRIANGLES).map(move |run| (*mover, run)));
    let wanted: Vec<_> = runs
        .map(|(mover, run)| (mover, Bounds::of(run.iter().flat_map(|triangle| triangle.corners)), run))
        .filter(|(mover, bounds, _)| mover.is_some() || regions.iter().any(|region| region.touches(bounds)))
        .collect();
    (wanted.into_par_iter().enumerate())
        .map(|(index, (mover, bounds, run))| {
            (
                TileEntry { bounds: corners(bounds), mover },
                block(&format!("tile-{index}"), &tile(run, materials)),
            )
        })
        .unzip()
}

fn tile(triangles: &[Triangle], materials: &[u8]) -> Tile {
    let mut tile = Tile::default();
    let mut indices = HashMap::new();
    for Triangle { corners, surface } in triangles {
        let [a, b, c] = corners.map(|corner| {
            *indices.entry(point(corner)).or_insert_with_key(|&corner| {
                tile.corners.push(corner);
                tile.corners.len() - 1
            })
        });
        tile.triangles.push([a, b, c, materials.get(usize::from(surface.0)).map_or(0, |&id| id.into())]);
    }
    tile
}
