//! Works out what each node's name, properties and ancestors say about it.

use tickshot_sim::map::{Bounds, MarkerKind, Property};

use super::name::{Name, split_godot_suffix, without_namespace};
use super::node_markers::{self, MarkerEvidence};
use super::vocabulary::{self, Team};
use super::{MaterialTraits, hulls, shape};
use crate::map::scene::Node;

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
    /// It is a `func_illusionary` brush, which is drawn and is not solid.
    pub is_illusionary: bool,
    /// It has Godot's `-col` or `-convcol` suffix.
    pub collides: bool,
    pub is_sky: bool,
    /// It has no faces and no children, and so is only a position.
    pub is_empty: bool,
    /// Its origin is where it is, since it has no faces below it, or only those of a pad to stand on.
    pub is_position: bool,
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
    pub holds_spawns: bool,
    /// It is named as a collection of markers, such as `Triggers`, or is a group within one.
    pub is_collection: bool,
    /// It stands for a team, as `RedTeam` does, or is a group within one that does.
    lends_team: bool,
}

/// What is known of a node together with its descendants.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Subtree {
    pub children: usize,
    /// One of the children is a separate point, or is named as a spawn point.
    pub has_point: bool,
    /// It is an empty, and is not attached to its parent.
    pub is_separate_point: bool,
    /// A face has a material that is not a placeholder.
    pub has_real_material: bool,
    pub has_tool_texture: bool,
}

/// Returns the subtree of each node, and the box around its faces.
fn survey(nodes: &[Node], materials: &[MaterialTraits]) -> (Vec<Subtree>, Vec<Bounds>) {
    let mut bounds: Vec<Bounds> = nodes.iter().map(|node| shape::bounds(&node.triangles)).collect();
    let mut subtrees = vec![Subtree::default(); nodes.len()];
    for (index, node) in nodes.iter().enumerate().rev() {
        for triangle in &node.triangles {
            let material = &materials[usize::from(triangle.surface.0)];
            subtrees[index].has_real_material |= !material.is_placeholder;
            subtrees[index].has_tool_texture |= material.tool.is_some();
        }
        if let Some(parent) = node.parent {
            bounds[parent] = bounds[parent].union(bounds[index]);
            subtrees[parent].children += 1;
            subtrees[parent].has_real_material |= subtrees[index].has_real_material;
        }
    }
    for (index, node) in nodes.iter().enumerate() {
        let Some(parent) = node.parent else { continue };
        let is_point = if is_empty(node, &subtrees[index]) {
            let is_separate =
                node_markers::is_separate_point(node, &nodes[parent], bounds[parent] != Bounds::EMPTY);
            subtrees[index].is_separate_point = is_separate;
            is_separate
        } else {
            let is_namesake = repeats_name(node, &nodes[parent]) && !node.triangles.is_empty();
            !is_namesake && vocabulary::mentions_spawn(&Name::new(&node.name))
        };
        subtrees[parent].has_point |= is_point;
    }
    (subtrees, bounds)
}

fn is_empty(node: &Node, subtree: &Subtree) -> bool {
    subtree.children == 0 && node.triangles.is_empty() && !node.has_other_role
}

/// Returns the traits of each of `nodes`, in which parents come before their children.
pub(super) fn describe(nodes: &[Node], materials: &[MaterialTraits]) -> Vec<NodeTraits> {
    let (subtrees, bounds) = survey(nodes, materials);
    let relations = hulls::relate(nodes, &bounds);

    let mut all: Vec<NodeTraits> = Vec::with_capacity(nodes.len());
    for (index, node) in nodes.iter().enumerate() {
        let parent = node.parent.map(|parent| all[parent]).unwrap_or_default();
        // Some traits pass to children only from a node that merely groups them.
        let group_index = node.parent.filter(|&parent| nodes[parent].triangles.is_empty());
        let group = if group_index.is_some() { parent } else { NodeTraits::default() };
        let is_anonymous = group_index.is_some_and(|group| {
            Name::new(&node.name).is_generic()
                || (subtrees[group].children == 1 && repeats_name(node, &nodes[group]))
        });
        let stands_for_group = is_anonymous && group_index.is_some_and(|group| subtrees[group].children == 1);
        let name_source = if stands_for_group { &nodes[group.label] } else { node };
        let class = name_source.text("classname").unwrap_or(&name_source.name);
        let name = Name::new(without_namespace(class));
        let suffix = split_godot_suffix(&node.name).1;
        let subtree = subtrees[index];
        let is_scenery = subtree.has_real_material && !is_anonymous && vocabulary::mentions_object(&name);
        let own_team = team_property(node).or_else(|| vocabulary::team(&name));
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
            is_player_clip: group.is_player_clip
                || vocabulary::is_player_clip(&name, !subtree.has_real_material),
            is_illusionary: group.is_illusionary || name.has_pair("func", "illusionary"),
            collides: matches!(suffix, Some("col" | "convcol")) || (is_anonymous && group.collides),
            is_sky: vocabulary::is_sky(&name)
                || (group.is_sky && (is_anonymous || vocabulary::is_sky_part(&name))),
            is_empty: is_empty(node, &subtree),
            is_position: bounds[index] == Bounds::EMPTY,
            spawn_point: parent.spawn_point.filter(|_| node.mover.is_none() && !is_scenery),
            team: own_team.or(group.team.filter(|_| group.holds_spawns || group.lends_team || is_anonymous)),
            lends_team: team_property(node).is_some()
                || vocabulary::is_plain_team(&name)
                || (group.lends_team && own_team.is_none()),
            ..NodeTraits::default()
        };
        // A mover or a hull is never a marker, whatever else its name says.
        let is_taken = node.mover.is_some() || (stands_for_group && name_source.mover.is_some());
        if !is_taken && !relations[index].is_hull && traits.spawn_point.is_none() {
            let marker = MarkerEvidence {
                node,
                name: &name,
                declared: declared_kind(node).or_else(|| declared_kind(name_source)),
                subtree,
                bounds: bounds[index],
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
