//! The umbra of a polygon: the space that it hides from every point of an eye region.
//!
//! An umbra is convex, so it is built once and then tests eight boxes in a few SIMD instructions. That is far cheaper
//! than a search for a clear ray, but it misses what only several polygons hide together.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::polygon::Polygon;
use super::region::{Region, VERTICES};
use crate::map::Bounds;
use crate::simd::{LANES, Lanes, Points, Vector, set_lanes};

/// A polygon casts no umbra unless the whole region is at least this far in front of it.
const MIN_DEPTH_M: f32 = 0.005;

/// The points `p` for which `normal.dot(p - origin) + offset` is not negative, where `origin` is the region's centre.
#[derive(Clone, Copy, Debug)]
struct HalfSpace {
    normal: Vec3,
    offset: f32,
}

/// The space behind a polygon's plane, and within one plane through each of its edges.
#[derive(Clone, Debug)]
pub(super) struct Umbra(ArrayVec<HalfSpace, { LANES + 1 }>);

impl Umbra {
    /// Returns the umbra of `polygon`, unless its plane cuts `eye`.
    #[inline(always)]
    pub fn new<L: Lanes>(polygon: &Polygon, eye: &Region) -> Option<Self> {
        let away = polygon.normal * polygon.side_from(eye.center);
        let center_depth_m = polygon.distance(eye.center).abs();
        let [starts, ends] = polygon.edge_vertices::<L>();
        let inward = Vector::splat(polygon.normal).cross(ends - starts);
        let center_inside = (Vector::splat(eye.center) - starts).dot(inward);

        // Of the planes through an edge and a vertex of the region, the one that leans furthest inward bounds the umbra.
        let mut slopes = center_inside / L::splat(center_depth_m);
        for vertex in 0..VERTICES {
            let offset = eye.offset(vertex);
            let depth_m = center_depth_m - offset.dot(away);
            if depth_m.min(center_depth_m) < MIN_DEPTH_M {
                return None;
            }
            slopes =
                slopes.min((center_inside + inward.dot(Vector::splat(offset))) * L::splat(1.0 / depth_m));
        }
        let normals = (inward + Vector::splat(away) * slopes).store();
        let offsets = (center_inside - slopes * L::splat(center_depth_m)).to_array();

        let mut sides = ArrayVec::new();
        sides.push(HalfSpace { normal: away, offset: -center_depth_m });
        sides.extend(
            set_lanes(polygon.edges)
                .map(|edge| HalfSpace { normal: normals.get(edge), offset: offsets[edge] }),
        );
        Some(Self(sides))
    }

    /// Whether all of `bounds` is inside. `origin` is the centre of the eye region.
    pub fn contains(&self, bounds: &Bounds, origin: Vec3) -> bool {
        let relative = bounds.moved(-origin);
        self.0.iter().all(|side| {
            let outermost = Vec3::select(side.normal.cmplt(Vec3::ZERO), relative.max, relative.min);
            side.normal.dot(outermost) + side.offset >= 0.0
        })
    }

    /// Removes from `list` the boxes that are wholly inside, and returns how many there were. `origin` is the centre
    /// of the eye region.
    #[inline(always)]
    pub fn cull<L: Lanes>(&self, list: &mut BoxList, origin: Vec3) -> usize {
        let mut culled = 0;
        for group in &mut list.groups {
            let center = group.centers.load::<L>() - Vector::splat(origin);
            let half = group.halves_m.load::<L>();
            let mut margin = L::splat(f32::INFINITY);
            for side in &self.0 {
                let depth =
                    center.dot(Vector::splat(side.normal)) - half.dot(Vector::splat(side.normal.abs()));
                margin = margin.min(depth + L::splat(side.offset));
            }
            let inside = L::splat(0.0).le(margin).bits() & group.present;
            group.present &= !inside;
            culled += inside.count_ones() as usize;
        }
        list.len -= culled;
        if 2 * list.len.div_ceil(LANES) <= list.groups.len() {
            list.compact();
        }
        culled
    }
}

#[derive(Clone, Copy, Default)]
struct BoxGroup {
    centers: Points,
    halves_m: Points,
    ids: [u16; LANES],
    /// One bit for each lane that holds a box.
    present: u8,
}

/// Numbered boxes, in groups of eight. The list is compacted as boxes are culled, so later umbras have less to test.
#[derive(Default)]
pub(super) struct BoxList {
    groups: Vec<BoxGroup>,
    len: usize,
}

impl BoxList {
    pub fn with_capacity(boxes: usize) -> Self {
        Self { groups: Vec::with_capacity(boxes.div_ceil(LANES)), len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.groups.clone_from(&other.groups);
        self.len = other.len;
    }

    /// Puts the box numbered `id` at position `id`, or with `None` removes it. The list must never have been culled.
    pub fn set(&mut self, id: usize, bounds: Option<Bounds>) {
        if id / LANES >= self.groups.len() {
            self.groups.resize(id / LANES + 1, BoxGroup::default());
        }
        let group = &mut self.groups[id / LANES];
        let lane = id % LANES;
        self.len -= usize::from(group.present >> lane & 1);
        group.present &= !(1 << lane);
        if let Some(bounds) = bounds {
            group.centers.set(lane, bounds.min.midpoint(bounds.max));
            group.halves_m.set(lane, (bounds.max - bounds.min) / 2.0);
            group.ids[lane] = id as u16;
            group.present |= 1 << lane;
            self.len += 1;
        }
    }

    /// Iterates over the numbers of the boxes.
    pub fn ids(&self) -> impl Iterator<Item = usize> + '_ {
        self.groups.iter().flat_map(|group| set_lanes(group.present).map(|lane| usize::from(group.ids[lane])))
    }

    /// The centre of one of the boxes, chosen by `choice`.
    pub fn pick(&self, choice: u64) -> Option<Vec3> {
        let first = (choice >> 8) as usize % self.groups.len().max(1);
        let group =
            self.groups[first..].iter().chain(&self.groups[..first]).find(|group| group.present != 0)?;
        let lane = set_lanes(group.present).nth(choice as usize % group.present.count_ones() as usize)?;
        Some(group.centers.get(lane))
    }

    fn compact(&mut self) {
        let mut kept = 0;
        for index in 0..self.groups.len() {
            let from = self.groups[index];
            self.groups[index].present = 0;
            for lane in set_lanes(from.present) {
                let to = &mut self.groups[kept / LANES];
                to.centers.set(kept % LANES, from.centers.get(lane));
                to.halves_m.set(kept % LANES, from.halves_m.get(lane));
                to.ids[kept % LANES] = from.ids[lane];
                to.present |= 1 << (kept % LANES);
                kept += 1;
            }
        }
        self.groups.truncate(kept.div_ceil(LANES));
    }
}
