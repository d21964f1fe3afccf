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
    BlockOverride, Blocks, Geometry, Hinge, MAX_COORDINATE_M, MAX_MOVERS, Map, Marker, Mesh, Mover, Operator,
    Spawn, Surface, Triangle,
};

use super::chunk::{self, ChunkReader};
use super::markers::{MarkerDecoder, encode_marker};
use super::rows::{DecodedRow, Row, RowDecoder, RowEncoder, RowSink, fields, join, kind};
use super::{FormatError, codec, movers};
use crate::recording::ReadError;

/// The map continues in a new chunk once the current one passes this size.
const CHUNK_BYTES: usize = 1 << 20;
const MAX_SPAWNS: usize = 65_536;
/// A mover's name is cut to this length.
const MAX_NAME_BYTES: usize = 256;
/// The number of bytes that one row of a name holds.
const NAME_BYTES_PER_ROW: usize = 64;
/// A [`Surface`] has 16 bits.
const SURFACE_COUNT: usize = 1 << 16;

/// A recording's map, as plain triangles.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Scenery {
    /// The static geometry. One of its triangles may be degenerate.
    pub fixed: Mesh,
    /// The moving geometry, such as lifts, doors and pistons, and the parts that break.
    pub movers: Vec<MovingPart>,
    /// The spawn points.
    pub spawns: Vec<Spawn>,
    /// The named points and volumes. There are none in format 1.
    pub markers: Vec<Marker>,
    /// For each surface, how the map changes what its material blocks. It is empty in format 1.
    pub surface_overrides: Vec<BlockOverride>,
}

/// A [`Mover`], as plain triangles.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MovingPart {
    /// The mover's triangles, where it was modelled.
    pub mesh: Mesh,
    /// The offset from that position to the far end of the path.
    pub travel: Vec3,
    /// The time that it takes to travel in one direction.
    pub travel_ticks: u32,
    /// How long it rests at each end.
    pub rest_ticks: u32,
    /// How far into its cycle it is at tick 0.
    pub phase_ticks: u32,
    /// Its name. It is empty in format 1.
    pub name: String,
    /// What makes it move. Every mover of format 1 is timed.
    pub operator: Operator,
    /// How long it waits after the use key.
    pub delay_ticks: u32,
    /// How many bullet impacts break it, if it is breakable.
    pub break_hits: Option<u16>,
    /// Its hinge, if it swings.
    pub hinge: Option<Hinge>,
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
        let operator = movers::encode_operator(mover.operator);
        let behaviour = [operator, mover.delay_ticks.into(), codec::encode_option(mover.break_hits)];
        let hinge = movers::encode_hinge(mover.hinge());
        rows.put(
            kind::MOVER,
            0,
            &join::<17>(&[&codec::encode_vec3(mover.travel), &times, &behaviour, &hinge]),
        );
        let mut name = split_text(&mover.name, MAX_NAME_BYTES).0;
        while !name.is_empty() {
            let (part, rest) = split_text(name, NAME_BYTES_PER_ROW);
            rows.put(kind::MOVER_NAME, 0, &codec::encode_bytes(part.as_bytes()));
            name = rest;
        }
        triangles += put_mesh(&mover.geometry.mesh(), &mut rows, &mut file);
    }
    chunk::put(&mut file, chunk::MAP, 0, &rows.take());
    (file, triangles)
}

/// Splits `text` after as many whole characters as fit in `max_bytes`.
fn split_text(text: &str, max_bytes: usize) -> (&str, &str) {
    (0..=max_bytes).rev().find_map(|end| text.split_at_checked(end)).unwrap_or(("", text))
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
                    self.movers.push(MovingPart {
                        mesh: Mesh::default(),
                        travel: decode_point(row)?,
                        travel_ticks,
                        rest_ticks,
                        phase_ticks,
                        name: String::new(),
                        operator: movers::decode_operator(row[6])?,
                        delay_ticks: row[7] as u32,
                        break_hits: codec::decode_option(row[8]),
                        hinge: movers::decode_hinge(fields(row, 9)),
                    });
                    mover_starts.push(self.fixed.triangles.len());
                }
                kind::MOVER_NAME => {
                    let mover = self.movers.last_mut().filter(|mover| mover.name.len() < MAX_NAME_BYTES);
                    let name = &mut mover.ok_or("a mover's name is misplaced or too long")?.name;
                    name.push_str(&String::from_utf8_lossy(&codec::decode_bytes(fields(row, 0))));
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
            let MovingPart { ref mesh, travel, travel_ticks, rest_ticks, phase_ticks, .. } = *part;
            let mut mover = Mover::new(geometry(mesh)?, travel, travel_ticks, rest_ticks, phase_ticks);
            mover.name.clone_from(&part.name);
            mover.operator = part.operator;
            mover.delay_ticks = part.delay_ticks;
            mover.break_hits = part.break_hits;
            if let Some(hinge) = part.hinge {
                mover = mover.with_hinge(hinge);
            }
            mover.validate().map_err(|error| ReadError::unusable("a mover", error))?;
            movers.push(mover);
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
