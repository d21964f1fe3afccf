//! Works out what each node's name, properties and ancestors say about it.

use tickshot_sim::map::{Bounds, MarkerKind, Property};

use super::name::{Name, split_godot_suffix};
use super::vocabulary::{self, Team};
use super::{MaterialTraits, hulls, shape};
use crate::map::scene::Node;

/// A mesh that is named as a spawn point but is larger than this is scenery.
const MAX_SPAWN_POINT_M: f32 = 3.0;
/// A mesh that is named as a site but is lower than this is its floor. The first applies if it has no real material.
const MIN_VOLUME_HEIGHT_M: [f32; 2] = [0.3, 1.5];
/// A `trigger_hurt` whose `dmg` property is lower than this does not kill outright.
const LETHAL_DAMAGE: f64 = 100.0;

/// What is known of a node, including what it inherits.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct NodeTraits {
    /// The node whose name stands for this one. It is an ancestor if this node has a name such as `Cube.001`.
    pub label: usize,
    /// The node whose custom properties stand for this one, besides its own.
    pub properties_from: Option<usize>,
    pub mover: Option<usize>,
    pub is_not_imported: bool,
    pub is_hidden: bool,
    pub is_lower_detail: bool,
    pub is_engine_data: bool,
    pub is_hull: bool,
    pub has_hull: bool,
    pub is_player_clip: bool,
    /// It has Godot's `-col` or `-convcol` suffix.
    pub collides: bool,
    pub is_sky: bool,
    /// It has no faces and no children, and so is only a position.
    pub is_empty: bool,
    /// Neither it nor any of its descendants has a face.
    pub has_no_faces: bool,
    /// The node that is the spawn point which this one's faces depict.
    pub spawn_point: Option<usize>,
    /// Its name mentions a spawn point, but its faces are not one.
    pub is_spawn_scenery: bool,
    /// The kind of marker that its name or its properties give.
    pub kind: Option<MarkerKind>,
    /// Its faces are only the shape of that marker.
    pub is_volume: bool,
    pub team: Option<Team>,
    /// It is a group of spawn points, such as `Spawns`.
    holds_spawns: bool,
}

/// What lies below a node.
#[derive(Clone, Copy, Debug, Default)]
struct Children {
    count: usize,
    /// One of them is a position or is named as a spawn point.
    has_point: bool,
}

/// Returns the traits of each of `nodes`, in which parents come before their children.
pub(super) fn describe(nodes: &[Node], materials: &[MaterialTraits]) -> Vec<NodeTraits> {
    let mut bounds: Vec<Bounds> = nodes.iter().map(|node| shape::bounds(&node.triangles)).collect();
    let mut children = vec![Children::default(); nodes.len()];
    for (index, node) in nodes.iter().enumerate().rev() {
        if let Some(parent) = node.parent {
            let is_empty = children[index].count == 0 && node.triangles.is_empty() && !node.has_other_role;
            let is_namesake = repeats_name(node, &nodes[parent]) && !node.triangles.is_empty();
            bounds[parent] = bounds[parent].union(bounds[index]);
            children[parent].count += 1;
            children[parent].has_point |=
                is_empty || (!is_namesake && vocabulary::mentions_spawn(&Name::new(&node.name)));
        }
    }
    let relations = hulls::relate(nodes, &bounds);

    let mut all: Vec<NodeTraits> = Vec::with_capacity(nodes.len());
    for (index, node) in nodes.iter().enumerate() {
        let parent = node.parent.map(|parent| all[parent]).unwrap_or_default();
        // Some traits pass to children only from a node that merely groups them.
        let group_index = node.parent.filter(|&parent| nodes[parent].triangles.is_empty());
        let group = if group_index.is_some() { parent } else { NodeTraits::default() };
        let is_anonymous = group_index.is_some_and(|group| {
            Name::new(&node.name).is_generic()
                || (children[group].count == 1 && repeats_name(node, &nodes[group]))
        });
        let stands_for_group = is_anonymous && group_index.is_some_and(|group| children[group].count == 1);
        let name_source = if stands_for_group { &nodes[group.label] } else { node };
        let class = name_source.text("classname").unwrap_or(&name_source.name);
        let name = Name::new(class.rsplit(['|', ':']).next().unwrap_or_default());
        let suffix = split_godot_suffix(&node.name).1;
        let mut traits = NodeTraits {
            label: if is_anonymous { group.label } else { index },
            properties_from: stands_for_group.then(|| group.properties_from.or(group_index)).flatten(),
            mover: node.mover.or(parent.mover),
            is_not_imported: parent.is_not_imported || suffix == Some("noimp"),
            is_hidden: parent.is_hidden || node.is_hidden || has_hiding_property(node),
            is_lower_detail: group.is_lower_detail
                || node.is_lower_detail
                || relations[index].is_lower_detail,
            is_engine_data: group.is_engine_data
                || matches!(suffix, Some("navmesh" | "occonly"))
                || vocabulary::is_navigation_mesh(&name),
            is_hull: group.is_hull || relations[index].is_hull,
            has_hull: group.has_hull || relations[index].has_hull,
            is_player_clip: group.is_player_clip || vocabulary::is_player_clip(&name),
            collides: matches!(suffix, Some("col" | "convcol")) || (is_anonymous && group.collides),
            is_sky: vocabulary::is_sky(&name)
                || (group.is_sky && (is_anonymous || vocabulary::is_sky_part(&name))),
            is_empty: children[index].count == 0 && node.triangles.is_empty() && !node.has_other_role,
            has_no_faces: bounds[index] == Bounds::EMPTY,
            spawn_point: parent.spawn_point.filter(|_| node.mover.is_none()),
            team: team_property(node)
                .or_else(|| vocabulary::team(&name))
                .or(group.team.filter(|_| group.holds_spawns || is_anonymous)),
            ..NodeTraits::default()
        };
        // A mover or a hull is never a marker, whatever else its name says.
        let is_taken = node.mover.is_some() || (stands_for_group && name_source.mover.is_some());
        if !is_taken && !relations[index].is_hull && traits.spawn_point.is_none() {
            let marker = MarkerEvidence {
                node,
                name: &name,
                declared: declared_kind(node).or_else(|| declared_kind(name_source)),
                is_placeholder: node
                    .triangles
                    .iter()
                    .all(|triangle| materials[usize::from(triangle.surface.0)].is_placeholder),
                bounds: bounds[index],
                children: children[index],
            };
            marker.classify(index, &parent, &group, &mut traits);
        }
        let is_mild = |key| name_source.number(key).is_some_and(|damage| damage < LETHAL_DAMAGE);
        if traits.kind == Some(MarkerKind::Kill)
            && name.has("hurt")
            && ["dmg", "damage"].into_iter().any(is_mild)
        {
            traits.kind = Some(MarkerKind::Trigger);
        }
        all.push(traits);
    }
    // A hull moves with the mesh that it names.
    for (index, node) in nodes.iter().enumerate() {
        let of_mesh = relations[index].hull_of.and_then(|mesh| all[mesh].mover);
        all[index].mover = all[index].mover.or(of_mesh).or(node.parent.and_then(|parent| all[parent].mover));
    }
    all
}

/// What decides whether a node is a marker.
struct MarkerEvidence<'a> {
    node: &'a Node,
    name: &'a Name,
    /// The kind that its `marker` property gives.
    declared: Option<MarkerKind>,
    /// None of its faces has a real material.
    is_placeholder: bool,
    bounds: Bounds,
    children: Children,
}

impl MarkerEvidence<'_> {
    fn classify(&self, index: usize, parent: &NodeTraits, group: &NodeTraits, traits: &mut NodeTraits) {
        let Self { name, .. } = *self;
        let has_faces = self.bounds != Bounds::EMPTY;
        let named_kind = self.declared.or_else(|| vocabulary::volume_kind(name));
        let is_declared_spawn = named_kind == Some(MarkerKind::Spawn);
        if is_declared_spawn || (named_kind.is_none() && vocabulary::mentions_spawn(name)) {
            let is_small = !has_faces || shape::size(self.bounds).max_element() <= MAX_SPAWN_POINT_M;
            let depicts_point = is_declared_spawn
                || !has_faces
                || vocabulary::is_plain_spawn(name)
                || (self.is_placeholder && name.starts_with("spawn") && !vocabulary::mentions_object(name));
            let is_area =
                is_declared_spawn || (vocabulary::names_a_space(name) && !vocabulary::mentions_object(name));
            if self.children.has_point {
                traits.holds_spawns = !vocabulary::mentions_object(name) || !has_faces;
            } else if is_small && depicts_point {
                traits.spawn_point = Some(index);
            } else if is_area && self.is_shaped_as_volume() {
                traits.kind = Some(MarkerKind::Spawn);
                traits.is_volume = true;
            } else {
                traits.is_spawn_scenery = true;
            }
            return;
        }
        if parent.holds_spawns && traits.is_empty && named_kind.is_none() && !vocabulary::is_for_others(name)
        {
            traits.spawn_point = Some(index);
            return;
        }
        // A group such as `Spawns` may hold further groups, and each mesh in a group such as `Triggers` is one.
        traits.holds_spawns = group.holds_spawns && !has_faces;
        let inherited = group.kind.filter(|kind| matches!(kind, MarkerKind::Trigger | MarkerKind::Kill));
        let is_member = traits.label != index || !vocabulary::mentions_object(name) || self.is_placeholder;
        traits.kind = named_kind.or(inherited.filter(|_| is_member));
        traits.is_volume = match traits.kind {
            None => false,
            Some(MarkerKind::Trigger | MarkerKind::Kill) => true,
            Some(MarkerKind::Site) if self.declared.is_none() => self.is_shaped_as_volume(),
            Some(MarkerKind::Ladder) => vocabulary::names_a_space(name) || traits.is_hidden,
            Some(MarkerKind::Water) => {
                (vocabulary::names_a_space(name) && self.is_placeholder) || traits.is_hidden
            }
            Some(_) => true,
        };
    }

    /// Whether the faces are one closed shape of one material, and too tall to be a floor.
    fn is_shaped_as_volume(&self) -> bool {
        let triangles = &self.node.triangles;
        let min_height_m = MIN_VOLUME_HEIGHT_M[usize::from(!self.is_placeholder)];
        triangles
            .first()
            .is_some_and(|first| triangles.iter().all(|triangle| triangle.surface == first.surface))
            && shape::size(shape::bounds(triangles)).y >= min_height_m
            && shape::is_closed(triangles)
            && shape::piece_roots(triangles.iter()).iter().all(|&root| root == 0)
    }
}

/// Whether a node's name starts with its parent's. Exporters name a node's mesh and its OBJ groups that way.
fn repeats_name(node: &Node, parent: &Node) -> bool {
    !parent.name.is_empty()
        && node.name.strip_prefix(&parent.name).is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
}

fn has_hiding_property(node: &Node) -> bool {
    node.properties.iter().any(|(key, value)| {
        let flag = match value {
            Property::Text(text) => text.to_ascii_lowercase().parse().ok(),
            _ => value.as_bool().or(value.as_number().map(|number| number != 0.0)),
        };
        match crate::names::fold(key).as_str() {
            "visible" | "isvisible" | "visibility" => flag == Some(false),
            "hidden" | "ishidden" | "hide" | "hiderender" | "invisible" => flag == Some(true),
            _ => false,
        }
    })
}

fn declared_kind(node: &Node) -> Option<MarkerKind> {
    let text = node.text("marker")?;
    MarkerKind::ALL.iter().copied().find(|kind| kind.name().eq_ignore_ascii_case(text.trim()))
}

fn team_property(node: &Node) -> Option<Team> {
    match node.number("team") {
        Some(number) => (f64::from(number as u8) == number).then_some(Team::Numbered(number as u8)),
        None => vocabulary::team(&Name::new(&format!("team {}", node.text("team")?))),
    }
}
