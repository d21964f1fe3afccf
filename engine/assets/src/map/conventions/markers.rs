//! Builds markers from the nodes and faces that the conventions picked out.

use std::collections::BTreeMap;

use glam::Vec3;
use tickshot_sim::map::{Bounds, MAX_COORDINATE_M, Marker, MarkerKind, Mesh, Surface, Triangle, Volume};

use super::name::Name;
use super::patterns::Patterns;
use super::vocabulary::Team;
use super::{Context, shape};
use crate::map::model::sort_triangles;
use crate::map::properties::MAX_PROPERTIES;
use crate::map::scene::{Scene, Warnings};
use crate::map::settings::MAX_MARKERS;
use crate::map::{Action, Decision};

/// How far the marker of a visible ladder reaches around it.
const LADDER_REACH_M: f32 = 0.5;
/// How far the marker of a site reaches above its floor.
const SITE_HEIGHT_M: f32 = 3.0;
/// How far a surface of water or lava reaches down, if it encloses no volume.
const LIQUID_DEPTH_M: f32 = 2.0;
/// How far lava kills above its surface, since players stand on it.
const LAVA_REACH_M: f32 = 0.1;

/// Collects the faces of each marker.
pub(super) struct MarkerBuilder<'a> {
    context: &'a Context<'a>,
    shapes: BTreeMap<(usize, MarkerKind), MarkerShape>,
}

#[derive(Default)]
struct MarkerShape {
    mesh: Mesh,
    /// The faces are also a part of the level.
    is_visible: bool,
}

impl<'a> MarkerBuilder<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self { context, shapes: BTreeMap::new() }
    }

    pub fn add_faces(&mut self, node: usize, kind: MarkerKind, is_visible: bool, triangles: &[Triangle]) {
        let owner = self.context.traits[node].spawn_point.unwrap_or(node);
        let shape = self.shapes.entry((owner, kind)).or_default();
        shape.is_visible |= is_visible;
        shape
            .mesh
            .triangles
            .extend(triangles.iter().map(|&triangle| Triangle { surface: Surface(0), ..triangle }));
    }

    /// Adds the markers to `scene`, including those of nodes that have no faces.
    pub fn finish(
        mut self,
        patterns: &Patterns,
        scene: &mut Scene,
        decisions: &mut Vec<Decision>,
    ) -> Result<(), String> {
        self.add_empties(patterns, &mut scene.warnings);
        if self.shapes.len() > MAX_MARKERS {
            return Err(format!("takes the map past its limit of {MAX_MARKERS} markers"));
        }
        let first_team = self.first_team_number();
        for ((index, kind), shape) in std::mem::take(&mut self.shapes) {
            let has_faces = !shape.mesh.triangles.is_empty();
            let Some(mut marker) = self.build(index, kind, shape, &mut scene.warnings) else { continue };
            marker.team = self.team(index, kind).map(|team| match team {
                Team::Named(number) => number,
                Team::Numbered(number) => number - first_team,
            });
            if !has_faces {
                let form = if marker.volume.is_some() { "a scaled empty" } else { "an empty" };
                decisions.push(Decision {
                    name: marker.name.clone(),
                    material: None,
                    action: Action::Marker,
                    reason: format!("{form} ({kind})"),
                    bounds: marker.bounds(),
                    triangles: marker.volume.as_ref().map_or(&[][..], Volume::triangles).to_vec(),
                });
            }
            scene.markers.push(marker);
        }
        Ok(())
    }

    fn add_empties(&mut self, patterns: &Patterns, warnings: &mut Warnings) {
        let Context { nodes, traits, .. } = self.context;
        let mut unremarkable = Vec::new();
        for (index, (node, traits)) in nodes.iter().zip(*traits).enumerate() {
            let is_spawn_point = traits.spawn_point == Some(index);
            let is_free = traits.is_empty && traits.spawn_point.is_none() && traits.mover.is_none();
            if node.points == Bounds::EMPTY || !(is_free || (is_spawn_point && traits.is_position)) {
                continue;
            }
            let is_named = !Name::new(self.context.label(index)).is_generic() || !node.properties.is_empty();
            let kind = if is_spawn_point { Some(MarkerKind::Spawn) } else { traits.kind };
            let kind = kind.or(is_named.then_some(MarkerKind::Other)).filter(|_| !traits.is_not_imported);
            match patterns.kind_of_empty(index, kind) {
                Some(MarkerKind::Other) if node.properties.is_empty() => unremarkable.push(index),
                Some(kind) => drop(self.shapes.entry((index, kind)).or_default()),
                None => {}
            }
        }
        if self.shapes.len() + unremarkable.len() > MAX_MARKERS {
            warnings.add(format_args!(
                "has more than {MAX_MARKERS} markers, so empties with no kind and no properties are left out"
            ));
        } else {
            for index in unremarkable {
                self.shapes.insert((index, MarkerKind::Other), MarkerShape::default());
            }
        }
    }

    /// A colour in the name of a trigger or a prop is not a team, so there only a property counts.
    fn team(&self, index: usize, kind: MarkerKind) -> Option<Team> {
        let traits = &self.context.traits[index];
        let mut sources = [index].into_iter().chain(traits.properties_from);
        let is_declared = sources.any(|node| self.context.nodes[node].property("team").is_some());
        traits.team.filter(|_| is_declared || matches!(kind, MarkerKind::Spawn | MarkerKind::Site))
    }

    /// Returns 1 for a file that numbers its teams 1, 2 and so on, and otherwise 0.
    fn first_team_number(&self) -> u8 {
        let is_used = |number| {
            self.shapes.keys().any(|&(index, kind)| self.team(index, kind) == Some(Team::Numbered(number)))
        };
        u8::from(!is_used(0) && is_used(1) && is_used(2))
    }

    fn build(
        &self,
        index: usize,
        kind: MarkerKind,
        shape: MarkerShape,
        warnings: &mut Warnings,
    ) -> Option<Marker> {
        let Context { nodes, traits, .. } = self.context;
        let node = &nodes[index];
        let name = self.context.label(index);
        let MarkerShape { mut mesh, is_visible } = shape;
        let bounds = if mesh.triangles.is_empty() { node.points } else { mesh.bounds() };
        let mut position = shape::center(bounds);
        if kind == MarkerKind::Spawn {
            position.y = bounds.min.y;
        }
        if !position.is_finite()
            || (mesh.triangles.is_empty() && position.abs().max_element() > MAX_COORDINATE_M)
        {
            warnings.add(format_args!("the marker {name:.80?} is left out: it is outside the map's range"));
            return None;
        }
        let mut marker = Marker::new(name, kind, within_range(position));
        marker.yaw_rad = node.yaw_rad;
        let inherited = traits[index].properties_from.into_iter().flat_map(|group| &nodes[group].properties);
        for (key, value) in node.properties.iter().chain(inherited) {
            if marker.properties.len() == MAX_PROPERTIES {
                warnings.add(format_args!(
                    "the marker {name:.80?} keeps only {MAX_PROPERTIES} of its properties"
                ));
                break;
            }
            marker.properties.entry(key.clone()).or_insert_with(|| value.clone());
        }
        if node.has_oversized_property {
            warnings.add(format_args!("the marker {name:.80?} has a property that is too large to keep"));
        }

        if traits[index].spawn_point.is_some() && kind == MarkerKind::Spawn {
            return Some(marker);
        }
        if is_visible {
            mesh = space_of_visible(kind, mesh);
        } else if mesh.triangles.is_empty()
            && kind != MarkerKind::Other
            && let Some(axes) = node.scaled_axes
        {
            // Blender draws an empty as a cube that reaches one unit along each of its axes.
            mesh.add_box(Vec3::NEG_ONE, Vec3::ONE, Surface(0));
            for triangle in &mut mesh.triangles {
                triangle.corners = triangle.corners.map(|corner| position + axes * corner);
            }
        }
        for triangle in &mut mesh.triangles {
            triangle.corners = triangle.corners.map(within_range);
        }
        sort_triangles(&mut mesh);
        marker.volume = Volume::from_mesh(&mesh).ok();
        if marker.volume.is_none() && kind == MarkerKind::Kill {
            warnings.add(format_args!(
                "{name:.80?} kills nobody, since it is a point; scale it or give it a mesh"
            ));
        }
        Some(marker)
    }
}

/// A kill plane or a sea is often far larger than the level, so it is cut to the map's range.
pub(super) fn within_range(point: Vec3) -> Vec3 {
    // Adding zero turns -0 into 0.
    point.clamp(Vec3::splat(-MAX_COORDINATE_M), Vec3::splat(MAX_COORDINATE_M)) + Vec3::ZERO
}

/// Returns the surface of the space that a visible mesh marks.
fn space_of_visible(kind: MarkerKind, mut mesh: Mesh) -> Mesh {
    let Bounds { min, max } = mesh.bounds();
    let [min, max] = match kind {
        MarkerKind::Water => return filled_below(mesh),
        MarkerKind::Kill => {
            for triangle in &mut mesh.triangles {
                triangle.corners = triangle.corners.map(|corner| corner + Vec3::Y * LAVA_REACH_M);
            }
            return filled_below(mesh);
        }
        MarkerKind::Ladder => [(min - LADDER_REACH_M).with_y(min.y), (max + LADDER_REACH_M).with_y(max.y)],
        _ => [min, max + Vec3::Y * SITE_HEIGHT_M],
    };
    let mut space = Mesh::default();
    space.add_box(min, max, Surface(0));
    space
}

/// Closes a sheet with a copy of itself that lies lower, and with sides along its outline. A mesh that already has
/// sides is returned as it is.
fn filled_below(mut mesh: Mesh) -> Mesh {
    let Bounds { min, max } = mesh.bounds();
    let has_depth = max.y > min.y && shape::is_closed(&mesh.triangles);
    if has_depth || shape::share_facing(&mesh.triangles, Vec3::Y) < 0.9 {
        return mesh;
    }
    // A sheet may have a second layer that faces down.
    if mesh.triangles.iter().any(|triangle| shape::area(triangle).y > 0.0) {
        mesh.triangles.retain(|triangle| shape::area(triangle).y > 0.0);
    }
    let counts = shape::edge_counts(&mesh.triangles);
    let lower = |corner: Vec3| corner - Vec3::Y * LIQUID_DEPTH_M;
    for index in 0..mesh.triangles.len() {
        let triangle = mesh.triangles[index];
        let [a, b, c] = triangle.corners;
        mesh.triangles.push(Triangle { corners: [a, c, b].map(lower), ..triangle });
        for ([from, to], edge) in [[a, b], [b, c], [c, a]].into_iter().zip(shape::edges(&triangle)) {
            if counts[&edge] == 1 {
                mesh.add_quad([to, from, lower(from), lower(to)], triangle.surface);
            }
        }
    }
    mesh
}
