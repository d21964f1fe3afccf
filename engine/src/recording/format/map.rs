//! Encodes and decodes the map. Coordinates are stored exactly. Triangles keep their order, because that order
//! breaks ties between hits.
//!
//! A vertex that an earlier triangle already used is stored as the distance back to that use. In a regular mesh
//! those distances repeat, and the reader needs no vertex table apart from the mesh itself.

use std::collections::HashMap;
use std::io::Read;

use arrayvec::ArrayVec;
use glam::Vec3;
use tickshot_sim::map::{
    BlockOverride, Blocks, Geometry, MAX_COORDINATE_M, MAX_MOVERS, Map, Marker, Mesh, Mover, Spawn, Surface,
    Triangle,
};

use super::chunk::{self, ChunkReader};
use super::markers::{MarkerDecoder, encode_marker};
use super::rows::{DecodedRow, Row, RowDecoder, RowEncoder, RowSink, fields, join, kind};
use super::{FormatError, codec};
use crate::recording::ReadError;

/// The map continues in a new chunk once the current one passes this size.
const CHUNK_BYTES: usize = 1 << 20;
const MAX_SPAWNS: usize = 65_536;
/// A [`Surface`] has 16 bits.
const SURFACE_COUNT: usize = 1 << 16;

/// A recording's map, as plain triangles.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Scenery {
    /// The static geometry. One of its triangles may be degenerate.
    pub fixed: Mesh,
    /// The moving geometry, such as lifts, doors and pistons.
    pub movers: Vec<MovingPart>,
    /// The spawn points.
    pub spawns: Vec<Spawn>,
    /// The named points and volumes. There are none in format 1.
    pub markers: Vec<Marker>,
    /// For each surface, how the map changes what its material blocks. It is empty in format 1.
    pub surface_overrides: Vec<BlockOverride>,
}

/// A mover: a solid that rests, slides along a line, rests again, and slides back.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MovingPart {
    /// The mover's triangles, at the position where each cycle starts.
    pub mesh: Mesh,
    /// The offset from that position to the far end of the path.
    pub travel: Vec3,
    /// The time that it takes to travel in one direction.
    pub travel_ticks: u32,
    /// How long it rests at each end.
    pub rest_ticks: u32,
    /// How far into its cycle it is at tick 0.
    pub phase_ticks: u32,
}

/// Encodes `map` as chunks. Returns their bytes and the number of triangles in them.
pub fn encode_map(map: &Map) -> (Vec<u8>, usize) {
    let mut file = Vec::new();
    let mut rows = RowEncoder::default();
    for spawn in &map.spawns {
        let rest = [spawn.yaw_rad.to_bits().into(), codec::encode_option(spawn.team)];
        rows.put(kind::SPAWN, 0, &join::<5>(&[&codec::encode_vec3(spawn.position), &rest]));
    }
    for marker in &map.markers {
        encode_marker(marker, |kind, fields| {
            if rows.len_bytes() > CHUNK_BYTES {
                chunk::put(&mut file, chunk::MAP, 0, &rows.take());
            }
            rows.put(kind, 0, fields);
        });
    }
    for BlockOverride { set, clear } in map.surface_overrides.iter().take(SURFACE_COUNT) {
        rows.put(kind::SURFACE, 0, &[set.bits().into(), clear.bits().into()]);
    }
    let mut triangles = put_mesh(&map.geometry.mesh(), &mut rows, &mut file);
    for mover in &map.movers {
        let times = [mover.travel_ticks, mover.rest_ticks, mover.phase_ticks].map(i64::from);
        rows.put(kind::MOVER, 0, &join::<6>(&[&codec::encode_vec3(mover.travel), &times]));
        triangles += put_mesh(&mover.geometry.mesh(), &mut rows, &mut file);
    }
    chunk::put(&mut file, chunk::MAP, 0, &rows.take());
    (file, triangles)
}

/// Writes the triangles of `mesh` and returns their number. Chunks that fill up are appended to `file`.
fn put_mesh(mesh: &Mesh, rows: &mut RowEncoder, file: &mut Vec<u8>) -> usize {
    let mut last_uses = HashMap::with_capacity(mesh.triangles.len());
    for (triangle, first) in mesh.triangles.iter().zip((0_u32..).step_by(3)) {
        if rows.len_bytes() > CHUNK_BYTES {
            chunk::put(file, chunk::MAP, 0, &rows.take());
        }
        let mut row = [0, 0, 0, triangle.surface.0.into()];
        for ((back, corner), index) in row.iter_mut().zip(triangle.corners).zip(first..) {
            match last_uses.insert(corner.to_array().map(f32::to_bits), index) {
                Some(last) if last < first => *back = (first - last).into(),
                _ => rows.put(kind::CORNER, 0, &codec::encode_vec3(corner)),
            }
        }
        rows.put(kind::TRIANGLE, 0, &row);
    }
    mesh.triangles.len()
}

impl Scenery {
    /// Reads map chunks until the given number of triangles has been read.
    pub(in crate::recording) fn read(
        chunks: &mut ChunkReader<impl Read>,
        triangles: usize,
    ) -> Result<Self, ReadError> {
        // All triangles go into one preallocated mesh, so an invalid file cannot use more memory than its header
        // declares.
        let mut scenery = Self::default();
        let mut mover_starts = Vec::new();
        let mut markers = MarkerDecoder::default();
        let mut last_offset = 0;
        scenery.fixed.triangles.reserve_exact(triangles);
        while scenery.fixed.triangles.len() < triangles {
            let (bytes, offset) = chunks.expect(chunk::MAP)?;
            scenery
                .add_chunk(bytes, triangles, &mut mover_starts, &mut markers)
                .map_err(|error| ReadError::damaged(offset, error))?;
            last_offset = offset;
        }
        scenery.markers = markers.finish().map_err(|error| ReadError::damaged(last_offset, error))?;
        for (mover, start) in scenery.movers.iter_mut().zip(mover_starts).rev() {
            mover.mesh.triangles = scenery.fixed.triangles.drain(start..).collect();
        }
        Ok(scenery)
    }

    fn add_chunk(
        &mut self,
        bytes: Vec<u8>,
        triangles: usize,
        mover_starts: &mut Vec<usize>,
        markers: &mut MarkerDecoder,
    ) -> Result<(), FormatError> {
        let mut rows = RowDecoder::new(bytes)?;
        let mut corners = ArrayVec::<Vec3, 3>::new();
        while let Some(DecodedRow { kind, fields: row, .. }) = rows.next()? {
            match kind {
                kind::SPAWN if self.spawns.len() == MAX_SPAWNS => {
                    return Err("it has over 65,536 spawn points");
                }
                kind::SPAWN => {
                    let mut spawn = Spawn::new(decode_point(row)?, codec::decode_float(row[3]));
                    spawn.team = codec::decode_option(row[4]).map(|team| team as u8);
                    self.spawns.push(spawn);
                }
                kind::MARKER | kind::MARKER_TEXT | kind::MARKER_TRIANGLE => markers.add_row(kind, row)?,
                kind::SURFACE if self.surface_overrides.len() == SURFACE_COUNT => {
                    return Err("it has over 65,536 surfaces");
                }
                kind::SURFACE => {
                    let [set, clear] = fields(row, 0).map(decode_blocks);
                    self.surface_overrides.push(BlockOverride { set: set?, clear: clear? });
                }
                kind::MOVER if self.movers.len() == MAX_MOVERS => return Err("it has over 64 movers"),
                kind::MOVER => {
                    let [travel_ticks, rest_ticks, phase_ticks] = fields(row, 3).map(|ticks| ticks as u32);
                    let mesh = Mesh::default();
                    let travel = decode_point(row)?;
                    self.movers.push(MovingPart { mesh, travel, travel_ticks, rest_ticks, phase_ticks });
                    mover_starts.push(self.fixed.triangles.len());
                }
                kind::CORNER => {
                    corners.try_push(decode_point(row)?).map_err(|_| "a triangle has over three corners")?
                }
                kind::TRIANGLE if self.fixed.triangles.len() == triangles => {
                    return Err("it has more triangles than it states");
                }
                kind::TRIANGLE => {
                    let triangle = decode_triangle(row, corners.drain(..), &self.fixed)
                        .ok_or("a triangle lacks a corner")?;
                    self.fixed.triangles.push(triangle);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Builds a map that can be queried and played on. `surface_names` are normally the recording's
    /// [`Header::surfaces`](crate::recording::Header::surfaces).
    ///
    /// Materials are part of the content, so here each surface blocks everything that its override allows.
    pub fn build(&self, surface_names: &[String]) -> Result<Map, ReadError> {
        let blocks: Vec<_> = self.surface_overrides.iter().map(|change| change.apply(Blocks::ALL)).collect();
        let geometry =
            |mesh| Geometry::with_blocks(mesh, &blocks).map_err(|error| ReadError::unusable("a map", error));
        let mut movers = Vec::new();
        for part in &self.movers {
            let MovingPart { ref mesh, travel, travel_ticks, rest_ticks, phase_ticks } = *part;
            movers.push(Mover::new(geometry(mesh)?, travel, travel_ticks, rest_ticks, phase_ticks));
        }
        let mut map = Map::new(geometry(&self.fixed)?, movers, self.spawns.clone(), surface_names.to_vec());
        map.markers.clone_from(&self.markers);
        for (to, from) in map.surface_overrides.iter_mut().zip(&self.surface_overrides) {
            *to = *from;
        }
        Ok(map)
    }
}

fn decode_blocks(bits: i64) -> Result<Blocks, FormatError> {
    u8::try_from(bits).ok().and_then(Blocks::from_bits).ok_or("a surface has a property of no known kind")
}

fn decode_point(row: &Row) -> Result<Vec3, FormatError> {
    let point = codec::decode_vec3(fields(row, 0));
    if point.abs().max_element() > 2.0 * MAX_COORDINATE_M {
        return Err("a point of the map is out of range");
    }
    Ok(point)
}

/// Resolves each corner of a triangle, either to the next of `new_corners` or to an earlier corner in `mesh`.
fn decode_triangle(row: &Row, mut new_corners: impl Iterator<Item = Vec3>, mesh: &Mesh) -> Option<Triangle> {
    let earlier = |back: i64| {
        let index = (3 * mesh.triangles.len()).checked_sub(usize::try_from(back).ok()?)?;
        Some(mesh.triangles[index / 3].corners[index % 3])
    };
    let [a, b, c] = fields(row, 0).map(|back| if back == 0 { new_corners.next() } else { earlier(back) });
    Some(Triangle { corners: [a?, b?, c?], surface: Surface(row[3] as u16) })
}
