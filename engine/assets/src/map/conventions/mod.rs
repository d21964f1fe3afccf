//! Applies exporters' conventions, and then the `[[map.parts]]` of the config, to the nodes that a reader found.
//!
//! Each node is split into submeshes, which have one material each. Every submesh is tested against the rows of
//! [`table::CONVENTIONS`], and ends up as geometry, as a marker or as nothing. Each departure from plain geometry
//! is recorded as a [`Decision`].

mod brushes;
mod foliage;
mod hulls;
mod markers;
mod name;
mod node_markers;
mod nodes;
mod patterns;
mod plants;
mod shape;
mod sky;
mod sky_search;
mod submeshes;
mod table;
mod tool_textures;
mod vocabulary;

use tickshot_sim::map::{BlockOverride, Blocks, MarkerKind, Surface, Triangle};

use self::markers::MarkerBuilder;
use self::name::Name;
use self::nodes::NodeTraits;
use self::patterns::Patterns;
use self::table::{CONVENTIONS, Effect};
use self::tool_textures::ToolTexture;
use super::scene::{Node, Scene};
use super::{Action, Decision, MapSettings, size};

/// What is known of a material.
struct MaterialTraits {
    /// Its name as the file has it.
    written: String,
    name: Name,
    tool: Option<ToolTexture>,
    is_transparent: bool,
    /// Its name says nothing about what its faces are made of.
    is_placeholder: bool,
    /// Its name is that of something that walls are made of.
    is_substance: bool,
    is_sky: bool,
    is_water: bool,
    is_effect: bool,
    /// Its name alone would let players pass.
    is_foliage: bool,
}

impl MaterialTraits {
    fn new(written: &str, is_transparent: bool) -> Self {
        let file = written.rsplit(['/', '\\']).next().unwrap_or_default();
        let name = Name::new(file);
        let tool = ToolTexture::of(written);
        // Godot makes a material transparent if its name ends in `-alpha`, and GoldSrc if it starts with `{`.
        let is_named_transparent =
            name::without_copy_number(file).to_ascii_lowercase().ends_with("-alpha") || file.starts_with('{');
        let blocks = crate::mods::built_in_blocks(written);
        Self {
            written: written.to_owned(),
            tool,
            is_transparent: is_transparent || is_named_transparent,
            is_placeholder: name.is_placeholder() || tool.is_some_and(|tool| tool != ToolTexture::Water),
            is_substance: blocks == Some(Blocks::ALL),
            is_sky: tool == Some(ToolTexture::Sky) || vocabulary::is_sky(&name),
            is_water: tool == Some(ToolTexture::Water) || vocabulary::is_water(&name),
            is_effect: vocabulary::is_effect(&name),
            is_foliage: blocks.is_some_and(|blocks| !blocks.contains(Blocks::PLAYERS)),
            name,
        }
    }

    fn is_filler(&self) -> bool {
        self.tool.is_some_and(ToolTexture::is_filler)
    }
}

/// Triangles of one node that have the same material and are treated alike.
struct Submesh {
    node: usize,
    /// The material that they are played with. Their own `surface` is the one in the file, which differs for a face
    /// that is not drawn.
    material: Surface,
    form: Form,
    triangles: Vec<Triangle>,
}

/// What the shape of a submesh, or its place in the level, shows it to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Plain,
    Foliage,
    /// Ground whose material is named after a plant.
    Overgrown,
    Sky,
    /// The upright faces of a sky brush that seals the level.
    SkyWall,
    /// A hull or a clip in a file that has nothing for bullets to meet.
    OnlyGeometry,
}

/// What the conventions may ask about a submesh.
struct Facts<'a> {
    node: &'a NodeTraits,
    node_name: &'a str,
    material: &'a MaterialTraits,
    form: Form,
    /// Its faces are not drawn, and have taken the material of the solid that they close.
    closes_solid: bool,
}

impl Facts<'_> {
    fn has(&self, texture: ToolTexture) -> bool {
        self.material.tool == Some(texture)
    }

    fn kind_or(&self, default: MarkerKind) -> MarkerKind {
        self.node.kind.unwrap_or(default)
    }

    fn is_named_sky(&self) -> bool {
        self.node.is_sky || self.material.is_sky
    }

    fn is_effect(&self) -> bool {
        self.material.is_transparent
            && (self.material.is_effect || vocabulary::is_effect(&Name::new(self.node_name)))
    }

    /// A node called `River` may be its bed, so the material must not say otherwise.
    fn is_water(&self) -> bool {
        let could_be_water = self.material.is_placeholder || self.material.is_transparent;
        self.material.is_water || (self.node.kind == Some(MarkerKind::Water) && could_be_water)
    }

    fn is_visible_marker(&self) -> bool {
        matches!(self.node.kind, Some(MarkerKind::Ladder | MarkerKind::Site))
    }
}

/// What becomes of a submesh.
#[derive(Clone, Debug, Default)]
struct Outcome {
    is_left_out: bool,
    blocks: BlockOverride,
    marker: Option<MarkerKind>,
    reasons: Vec<String>,
}

impl Outcome {
    fn of(facts: &Facts) -> Self {
        let mut outcome = Self::default();
        for convention in CONVENTIONS.iter().filter(|convention| (convention.applies)(facts)) {
            outcome.reasons.push(convention.reason.to_owned());
            match convention.effect {
                Effect::LeaveOut => return Self { is_left_out: true, ..outcome },
                Effect::BecomeMarker(kind) => {
                    return Self { is_left_out: true, marker: Some(kind(facts)), ..outcome };
                }
                Effect::Block(blocks) => return Self { blocks: BlockOverride::exactly(blocks), ..outcome },
                Effect::Keep => return outcome,
                Effect::AddMarker(kind) => outcome.marker = outcome.marker.or(Some(kind(facts))),
                Effect::LetThrough(clear) => outcome.change(BlockOverride { set: Blocks::NONE, clear }),
                Effect::AlsoBlock(set) => outcome.change(BlockOverride { set, clear: Blocks::NONE }),
            }
        }
        outcome
    }

    fn change(&mut self, later: BlockOverride) {
        self.blocks = self.blocks.followed_by(later);
    }

    /// Whether it is a part of the level that bullets may meet.
    fn is_cover(&self) -> bool {
        !self.is_left_out && !self.blocks.clear.contains(Blocks::BULLETS)
    }

    fn action(&self) -> Action {
        let passes = self.blocks.clear;
        match self.marker {
            Some(_) if self.is_left_out || passes == Blocks::NONE => Action::Marker,
            Some(MarkerKind::Water) if passes == Blocks::PLAYERS => Action::Marker,
            _ if self.is_left_out => Action::LeftOut,
            _ if passes == Blocks::ALL => Action::NonSolid,
            _ if passes.contains(Blocks::PLAYERS) => Action::PlayersPass,
            _ if passes.contains(Blocks::BULLETS | Blocks::SIGHT) => Action::PlayersOnly,
            _ if passes.contains(Blocks::BULLETS) => Action::BulletsPass,
            _ if passes.contains(Blocks::SIGHT) => Action::SeeThrough,
            _ => Action::Solid,
        }
    }
}

/// The nodes and materials of a file, with what is known of each.
struct Context<'a> {
    nodes: &'a [Node],
    traits: &'a [NodeTraits],
    materials: &'a [MaterialTraits],
}

impl Context<'_> {
    fn facts(&self, submesh: &Submesh) -> Facts<'_> {
        let node = &self.traits[submesh.node];
        Facts {
            node,
            node_name: self.label(submesh.node),
            material: self.material(submesh.material),
            form: submesh.form,
            closes_solid: submesh.material != submesh.triangles[0].surface,
        }
    }

    /// What the conventions make of a submesh. A built-in map brings its own markers, and needs only its water opened.
    fn outcome(&self, submesh: &Submesh) -> Outcome {
        if !self.nodes[submesh.node].is_generated {
            return Outcome::of(&self.facts(submesh));
        }
        let mut outcome = Outcome::default();
        if self.material(submesh.material).is_water {
            outcome.blocks.clear = Blocks::PLAYERS;
        }
        outcome
    }

    fn material(&self, surface: Surface) -> &MaterialTraits {
        &self.materials[usize::from(surface.0)]
    }

    fn label(&self, node: usize) -> &str {
        &self.nodes[self.traits[node].label].name
    }
}

/// Turns the nodes of `scene` into its fixed geometry, movers and markers, and returns the decisions.
pub(super) fn apply(scene: &mut Scene, settings: &MapSettings) -> Result<Vec<Decision>, String> {
    let mut nodes = std::mem::take(&mut scene.nodes);
    hulls::shape_empties(&mut nodes, scene)?;
    let materials: Vec<_> = scene
        .materials
        .iter()
        .map(|material| MaterialTraits::new(&material.name, material.is_transparent))
        .collect();
    let traits = nodes::describe(&nodes, &materials);
    let meshes: Vec<_> = nodes.iter_mut().map(|node| std::mem::take(&mut node.triangles)).collect();
    let context = Context { nodes: &nodes, traits: &traits, materials: &materials };
    let submeshes = submeshes::split(&context, meshes);
    let patterns = Patterns::new(&settings.parts, &nodes, &materials, &mut scene.warnings);

    let mut decisions: Vec<Decision> = Vec::new();
    let mut markers = MarkerBuilder::new(&context);
    let mut last_decided = None;
    let mut kept_parts = Vec::new();
    for mut submesh in submeshes {
        let mut outcome = context.outcome(&submesh);
        patterns.apply(&submesh, &mut outcome);
        if let Some(kind) = outcome.marker {
            markers.add_faces(submesh.node, kind, !outcome.is_left_out, &submesh.triangles);
        }
        if !outcome.reasons.is_empty() {
            let decision = describe(&context, &submesh, &outcome);
            match decisions.last_mut().filter(|_| last_decided == Some(submesh.node)) {
                Some(last) if last.action == decision.action && last.reason == decision.reason => {
                    last.material = None;
                    last.bounds = last.bounds.union(decision.bounds);
                    last.triangles.extend(decision.triangles);
                }
                _ => decisions.push(decision),
            }
            last_decided = Some(submesh.node);
        }
        let mover = traits[submesh.node].mover;
        if let Some(mover) = mover {
            scene.movers[mover].has_faces_in_file = true;
        }
        if !outcome.is_left_out {
            if outcome.marker == Some(MarkerKind::Water) {
                for triangle in &mut submesh.triangles {
                    triangle.corners = triangle.corners.map(markers::within_range);
                }
            }
            kept_parts.push((context.label(submesh.node), shape::bounds(&submesh.triangles)));
            let surface = scene.played_surface(submesh.material, outcome.blocks)?;
            let mesh = mover.map_or(&mut scene.fixed, |mover| &mut scene.movers[mover].mesh);
            mesh.triangles.extend(submesh.triangles.iter().map(|&triangle| Triangle { surface, ..triangle }));
        }
    }
    size::check_part_ranges(&kept_parts)?;
    markers.finish(&patterns, scene, &mut decisions)?;
    Ok(decisions)
}

fn describe(context: &Context, submesh: &Submesh, outcome: &Outcome) -> Decision {
    let reasons = outcome.reasons.join("; ");
    Decision {
        name: context.label(submesh.node).to_owned(),
        material: Some(context.material(submesh.triangles[0].surface).written.clone()),
        action: outcome.action(),
        reason: match outcome.marker {
            Some(kind) => format!("{reasons} ({kind})"),
            None => reasons,
        },
        bounds: shape::bounds(&submesh.triangles),
        triangles: submesh.triangles.iter().map(|triangle| triangle.corners).collect(),
    }
}
