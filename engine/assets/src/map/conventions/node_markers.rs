//! Decides whether a node is a marker, from its name, its faces and its place in the hierarchy.

use glam::Vec3Swizzles;
use tickshot_sim::map::{Bounds, MarkerKind};

use super::name::Name;
use super::nodes::{NodeTraits, Subtree};
use super::{shape, vocabulary};
use crate::map::scene::Node;

/// A mesh that is named as a spawn point but is larger than this is scenery.
const MAX_SPAWN_POINT_M: f32 = 3.0;
/// An empty that is horizontally nearer than this to a spawn point above it in the hierarchy is attached to it.
const MAX_ATTACHMENT_M: f32 = 1.5;
/// A player who starts on a spawn point's scenery can step off it if it is lower than this.
const MAX_PAD_HEIGHT_M: f32 = 0.5;
/// A closed shape that is lower than this is a floor. The first applies if both its name and its material say that it
/// is a volume.
const MIN_VOLUME_HEIGHT_M: [f32; 2] = [0.3, 1.5];

/// Whether the empty `child` would be a spawn point of its own, if `parent` holds spawn points.
///
/// A collection such as `Spawns` may hold empties of any name. `Spawn_Red` and `SpawnArea` may also be one point with
/// attachments, or a group of scenery.
pub(super) fn is_separate_point(child: &Node, parent: &Node, parent_has_faces: bool) -> bool {
    let parent_name = Name::new(&parent.name);
    if !vocabulary::mentions_spawn(&parent_name) || vocabulary::is_collection(&parent_name) {
        return true;
    }
    let name = Name::new(&child.name);
    let offset = shape::center(child.points) - shape::center(parent.points);
    let is_apart = parent.points == Bounds::EMPTY || offset.xz().length() > MAX_ATTACHMENT_M;
    !vocabulary::is_attachment(&name)
        && (vocabulary::mentions_spawn(&name) || (is_apart && (name.is_generic() || !parent_has_faces)))
}

/// What decides whether a node is a marker.
pub(super) struct MarkerEvidence<'a> {
    pub node: &'a Node,
    pub name: &'a Name,
    /// The kind that its `marker` property gives.
    pub declared: Option<MarkerKind>,
    pub subtree: Subtree,
    pub bounds: Bounds,
}

impl MarkerEvidence<'_> {
    pub fn classify(&self, index: usize, parent: &NodeTraits, group: &NodeTraits, traits: &mut NodeTraits) {
        let Self { name, .. } = *self;
        let is_placeholder = !self.subtree.has_real_material;
        let named_kind = self.declared.or_else(|| vocabulary::volume_kind(name, is_placeholder));
        if named_kind == Some(MarkerKind::Spawn) || (named_kind.is_none() && vocabulary::mentions_spawn(name))
        {
            self.classify_spawn(index, traits);
            return;
        }
        if parent.holds_spawns
            && self.subtree.is_separate_point
            && named_kind.is_none()
            && !vocabulary::is_for_others(name)
        {
            traits.spawn_point = Some(index);
            return;
        }
        // A group such as `Spawns` may hold further groups.
        traits.holds_spawns = group.holds_spawns && self.bounds == Bounds::EMPTY;
        // Each mesh in a group such as `Triggers` is one, but `DoorTrigger` may hold the door that it opens.
        let inherited = group.kind.filter(|kind| matches!(kind, MarkerKind::Trigger | MarkerKind::Kill));
        let is_member = is_placeholder
            || traits.label != index
            || (group.is_collection && !vocabulary::mentions_object(name));
        traits.kind = named_kind.or(inherited.filter(|_| is_member));
        traits.is_collection =
            vocabulary::is_collection(name) || (named_kind.is_none() && group.is_collection);
        traits.is_volume = match traits.kind {
            None => false,
            Some(MarkerKind::Trigger | MarkerKind::Kill) => true,
            Some(MarkerKind::Site) if self.declared.is_none() => self.is_shaped_as_volume(is_placeholder),
            Some(MarkerKind::Ladder) => vocabulary::names_a_space(name) || traits.is_hidden,
            Some(MarkerKind::Water) => {
                (vocabulary::names_a_space(name) && is_placeholder) || traits.is_hidden
            }
            Some(_) => true,
        };
        let has_other_meaning =
            self.subtree.has_tool_texture || traits.is_player_clip || traits.is_hull || traits.collides;
        if traits.kind.is_none()
            && is_placeholder
            && !has_other_meaning
            && let Some(kind) = vocabulary::suggested_kind(name)
            && self.is_shaped_as_volume(!name.ends_with("zone") || kind != MarkerKind::Other)
            // A room with no material is closed too, but its faces look inward.
            && shape::volume_m3(&self.node.triangles) > 0.0
        {
            traits.kind = Some(kind);
            traits.is_volume = true;
        }
    }

    fn classify_spawn(&self, index: usize, traits: &mut NodeTraits) {
        let Self { name, bounds, .. } = *self;
        let is_placeholder = !self.subtree.has_real_material;
        let is_declared = self.declared.is_some();
        let has_faces = bounds != Bounds::EMPTY;
        let is_object = vocabulary::mentions_object(name);
        let is_small = !has_faces || shape::size(bounds).max_element() <= MAX_SPAWN_POINT_M;
        let is_space = vocabulary::names_a_space(name);
        let may_be_gizmo = is_placeholder || (self.node.triangles.is_empty() && !is_space);
        let depicts_point = is_declared
            || !has_faces
            || vocabulary::is_plain_spawn(name)
            || (may_be_gizmo && name.starts_with("spawn") && !is_object);
        let holds_groups = self.subtree.children > 0 && !has_faces && vocabulary::is_collection(name);
        if self.subtree.has_point || holds_groups {
            traits.holds_spawns = !is_object || !has_faces;
        } else if is_small && depicts_point {
            traits.spawn_point = Some(index);
            let is_on_pad = shape::size(bounds).y <= MAX_PAD_HEIGHT_M
                && bounds.grown(MAX_PAD_HEIGHT_M).touches(&self.node.points);
            traits.is_position |= is_on_pad && self.node.triangles.is_empty();
        } else if (is_declared || (is_space && !is_object)) && self.is_shaped_as_volume(is_placeholder) {
            traits.kind = Some(MarkerKind::Spawn);
            traits.is_volume = true;
        } else {
            traits.is_spawn_scenery = true;
        }
    }

    /// Whether the faces are one closed shape of one material, and too tall to be a floor.
    fn is_shaped_as_volume(&self, may_be_low: bool) -> bool {
        let triangles = &self.node.triangles;
        let min_height_m = MIN_VOLUME_HEIGHT_M[usize::from(!may_be_low)];
        triangles
            .first()
            .is_some_and(|first| triangles.iter().all(|triangle| triangle.surface == first.surface))
            && shape::size(shape::bounds(triangles)).y >= min_height_m
            && shape::is_closed(triangles)
            && shape::piece_roots(triangles.iter()).iter().all(|&root| root == 0)
    }
}
