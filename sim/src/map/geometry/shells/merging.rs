//! Merges components that share no edge but bound the same solid. It finds them by casting rays behind their
//! faces.
//!
//! There are three cases: rooms with a wall between them, a cavity in a solid, and a loose face of a level.

use arrayvec::ArrayVec;
use glam::Vec3;

use super::shape::ComponentShape;
use super::{AMBIGUOUS_THICKNESS_M, MAX_THICKNESS_M, Shell, ShellKind, tolerance_m, unit_normal};
use crate::disjoint_sets::DisjointSets;
use crate::map::{Bounds, Crossing, Geometry, Triangle};

/// An open component of at least this area is part of a level, and not a screen or a piece of furniture.
const MIN_ROOM_M2: f64 = 100.0;
/// Only this many of the largest fragments are tested, which bounds the time that a map full of foliage
/// takes.
const MAX_FRAGMENTS: usize = 8_192;
/// The maximum number of triangles of one fragment that rays are cast from.
const FACES_PER_FRAGMENT: usize = 12;

/// A component that is not flat.
struct Volume {
    root: u32,
    kind: ShellKind,
    bounds: Bounds,
    area_m2: f64,
    mean_thickness_m: f32,
    largest: Triangle,
}

impl Volume {
    fn is_room(&self) -> bool {
        self.kind == ShellKind::Open && self.area_m2 >= MIN_ROOM_M2
    }
}

/// A component that encloses nothing by itself, and so may be a loose part of another.
struct LoosePart {
    root: u32,
    area_m2: f32,
}

/// What [`merge`] needs to know about a mesh's components.
#[derive(Default)]
pub(super) struct Summaries {
    /// Sorted by root.
    volumes: Vec<Volume>,
    fragments: Vec<LoosePart>,
    /// Some faces of each room, with the room's root.
    room_walls: Vec<(u32, Triangle)>,
}

impl Summaries {
    /// Adds a component. Components must be added in the order of their roots.
    pub fn add(&mut self, root: u32, kind: ShellKind, shape: &ComponentShape) {
        let ComponentShape { bounds, area_m2, largest, .. } = *shape;
        if kind == ShellKind::Open && area_m2 >= MIN_ROOM_M2 {
            self.room_walls.extend(shape.largest_by_side().into_iter().map(|wall| (root, wall)));
        } else if matches!(kind, ShellKind::Sheet | ShellKind::Open) {
            self.fragments.push(LoosePart { root, area_m2: area_m2 as f32 });
        }
        if kind != ShellKind::Thin && !shape.is_flat {
            let mean_thickness_m = shape.mean_thickness_m();
            self.volumes.push(Volume { root, kind, bounds, area_m2, mean_thickness_m, largest });
        }
    }
}

/// Updates `shells`, which is indexed by root, so that components that bound the same solid have the same
/// shell.
///
/// `faces_of` lists the triangles of a component, wound alike.
///
/// Returns whether each component is inside out, also by root, or `None` if the mesh has only flat
/// components.
pub(super) fn merge(
    geometry: &Geometry,
    summaries: Summaries,
    shells: &mut [Shell],
    faces_of: impl Fn(u32) -> Vec<Triangle>,
) -> Option<Vec<bool>> {
    let Summaries { volumes, mut fragments, room_walls } = summaries;
    if volumes.is_empty() {
        return None;
    }
    let probe = Probe { geometry, volumes: &volumes };

    // Rooms that are not joined to each other still share the walls between them.
    let mut rooms = DisjointSets::new(shells.len());
    for (root, wall) in &room_walls {
        if let Some(neighbour) = probe.volume_behind(*root, wall).filter(|volume| volume.is_room()) {
            rooms.join(*root, neighbour.root);
        }
    }

    let mut owners: Vec<u32> = (0..shells.len() as u32).collect();
    if fragments.len() > MAX_FRAGMENTS {
        fragments.select_nth_unstable_by(MAX_FRAGMENTS, |a, b| {
            b.area_m2.total_cmp(&a.area_m2).then(a.root.cmp(&b.root))
        });
        fragments.truncate(MAX_FRAGMENTS);
    }
    for fragment in &fragments {
        // Part of a loose face is often buried, so several of its triangles are tried.
        let faces = faces_of(fragment.root);
        let mut tried = faces.iter().step_by(faces.len().div_ceil(FACES_PER_FRAGMENT));
        if let Some(owner) = tried.find_map(|face| probe.owner_of(fragment, face)) {
            owners[fragment.root as usize] = owner.root;
        }
    }

    // A component whose faces look inward is a cavity in another, a solid that is inside out, or a room.
    let mut is_inside_out = vec![false; shells.len()];
    for volume in &volumes {
        let root = volume.root as usize;
        if volume.mean_thickness_m >= -tolerance_m(volume.bounds.min) {
            continue;
        }
        if let Some(outer) = probe.enclosing_volume(volume) {
            owners[root] = outer.root;
            if outer.kind != ShellKind::Closed {
                shells[outer.root as usize] = Shell::new(outer.root, ShellKind::Open);
            }
        } else if owners[root] == volume.root {
            is_inside_out[root] = probe.is_inside_out(volume);
        }
    }

    let own_shells = shells.to_vec();
    for (shell, owner) in shells.iter_mut().zip(owners) {
        *shell = own_shells[owner as usize];
        if shell.kind() == ShellKind::Open {
            *shell = Shell::new(rooms.root(shell.root()), ShellKind::Open);
        }
    }
    Some(is_inside_out)
}

/// Casts rays through a mesh in which each component is still a shell of its own.
struct Probe<'a> {
    geometry: &'a Geometry,
    volumes: &'a [Volume],
}

impl<'a> Probe<'a> {
    /// The nearest faces along `path` from the centre of `face`. The ray starts just short of that face.
    fn cast(&self, face: &Triangle, path: Vec3) -> ArrayVec<Crossing, 8> {
        let [a, b, c] = face.corners;
        let centre = a + (b - a) / 3.0 + (c - a) / 3.0;
        let from = centre - path.normalize_or_zero() * tolerance_m(centre);
        let mut found = ArrayVec::new();
        self.geometry.nearest_crossings(self.geometry.simd, from, centre + path, &mut found);
        found
    }

    /// The first face along `path` from `face`, which belongs to the component `root`, other than `face`
    /// itself.
    fn first_beyond(&self, root: u32, face: &Triangle, path: Vec3) -> Option<Crossing> {
        let starts_at_front = unit_normal(face).dot(path) < 0.0;
        let is_start =
            |other: &Crossing| other.shell.root() == root && other.is_front(path) == starts_at_front;
        self.cast(face, path).into_iter().find(|other| !is_start(other))
    }

    fn volume_of(&self, face: &Crossing) -> Option<&'a Volume> {
        let index = self.volumes.binary_search_by_key(&face.shell.root(), |volume| volume.root).ok()?;
        Some(&self.volumes[index])
    }

    /// The component whose back is the first thing behind `wall`, which is a face of the component `root`.
    fn volume_behind(&self, root: u32, wall: &Triangle) -> Option<&'a Volume> {
        let path = unit_normal(wall) * -MAX_THICKNESS_M;
        let face = self.first_beyond(root, wall, path)?;
        if face.is_front(path) { None } else { self.volume_of(&face) }
    }

    /// The solid of which `fragment` is a loose face: there is air in front of its triangle `start`, and the
    /// inside of that solid behind it. Editors leave such faces when they merge polygons or hide edges inside
    /// a wall.
    fn owner_of(&self, fragment: &LoosePart, start: &Triangle) -> Option<&'a Volume> {
        let LoosePart { root, area_m2 } = fragment;
        let normal = unit_normal(start);
        let (u, v) = normal.any_orthonormal_pair();
        // Slanted rays distinguish a loose face from a screen that stands behind a wall, because they meet
        // the floor.
        let mut solids = ArrayVec::<&Volume, 5>::new();
        for slant in [Vec3::ZERO, u, -u, v, -v] {
            let path = (1.5 * slant - normal).normalize() * MAX_THICKNESS_M;
            let Some(face) = self.first_beyond(*root, start, path) else { continue };
            if face.is_front(path) {
                if face.normal.y.abs() > 0.7 && path.y < 0.0 {
                    return None;
                }
                continue;
            }
            if let Some(volume) = self.volume_of(&face)
                && volume.area_m2 > f64::from(*area_m2)
                && volume.root != *root
                && matches!(volume.kind, ShellKind::Open | ShellKind::Incomplete | ShellKind::Closed)
            {
                solids.push(volume);
            }
        }
        let owner = *solids.iter().max_by(|a, b| a.area_m2.total_cmp(&b.area_m2))?;
        let votes = solids.iter().filter(|volume| volume.root == owner.root).count();
        let ahead = normal * MAX_THICKNESS_M;
        let is_buried = self.first_beyond(*root, start, ahead).is_some_and(|face| !face.is_front(ahead));
        if votes >= 3 && !is_buried { Some(owner) } else { None }
    }

    /// The component in which `inner` is a cavity: the one whose inside is the first thing behind `inner`'s
    /// faces.
    fn enclosing_volume(&self, inner: &Volume) -> Option<&'a Volume> {
        let path = unit_normal(&inner.largest) * -MAX_THICKNESS_M;
        for face in self.cast(&inner.largest, path) {
            if face.shell.root() == inner.root || face.is_front(path) {
                continue;
            }
            let Some(outer) = self.volume_of(&face) else { continue };
            let bounds = outer.bounds.grown(tolerance_m(outer.bounds.min));
            // A small component inside an open shell is more likely furniture than the shell's inner skin.
            let is_skin = outer.kind == ShellKind::Closed || 4.0 * inner.area_m2 >= outer.area_m2;
            if outer.mean_thickness_m > 0.0 && bounds.union(inner.bounds) == bounds && is_skin {
                return Some(outer);
            }
        }
        None
    }

    /// Whether a component whose faces look inward is too narrow to be a room. A grille's faces also look at
    /// each other across narrow gaps, but its bars are narrower still.
    fn is_inside_out(&self, volume: &Volume) -> bool {
        let ahead = unit_normal(&volume.largest) * (AMBIGUOUS_THICKNESS_M + 0.01);
        let nearest_own = |path: Vec3, is_front: bool| {
            let is_wanted =
                |face: &Crossing| face.shell.root() == volume.root && face.is_front(path) == is_front;
            self.cast(&volume.largest, path).into_iter().find(is_wanted).map(|face| face.along)
        };
        let Some(gap) = nearest_own(ahead, true) else { return false };
        volume.mean_thickness_m >= -AMBIGUOUS_THICKNESS_M
            && nearest_own(-ahead, false).is_none_or(|bar| gap < bar)
    }
}
