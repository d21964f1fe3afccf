//! The table of exporters' conventions. `docs/map-conventions.md` describes each row for users.

use tickshot_sim::map::{Blocks, MarkerKind};

use super::tool_textures::ToolTexture;
use super::{Facts, Form};

/// One convention.
pub(super) struct Convention {
    /// What `check` gives as the reason.
    pub reason: &'static str,
    pub applies: fn(&Facts) -> bool,
    pub effect: Effect,
}

/// What a convention does. The first four end the search, and the others add to what later rows do.
#[derive(Clone, Copy, Debug)]
pub(super) enum Effect {
    LeaveOut,
    /// The faces are only the shape of a marker.
    BecomeMarker(fn(&Facts) -> MarkerKind),
    /// The faces block exactly this.
    Block(Blocks),
    /// The faces stay as their material makes them.
    Keep,
    /// The faces stay, and also give a marker its shape.
    AddMarker(fn(&Facts) -> MarkerKind),
    LetThrough(Blocks),
    AlsoBlock(Blocks),
}

const fn row(reason: &'static str, applies: fn(&Facts) -> bool, effect: Effect) -> Convention {
    Convention { reason, applies, effect }
}

const PLAYERS_AND_BULLETS: Blocks = Blocks::PLAYERS.with(Blocks::BULLETS);

/// The conventions, in the order in which they are tried.
pub(super) const CONVENTIONS: &[Convention] = {
    use Effect::{AddMarker, AlsoBlock, BecomeMarker, Block, Keep, LeaveOut, LetThrough};
    use MarkerKind::{Kill, Ladder, Spawn, Trigger, Water};
    &[
        row("Godot's -noimp suffix", |it| it.node.is_not_imported, LeaveOut),
        row("a lower level of detail", |it| it.node.is_lower_detail, LeaveOut),
        row("a navigation mesh or an occluder", |it| it.node.is_engine_data, LeaveOut),
        // Markers and hulls come before hidden nodes, because artists hide them.
        row("named as a spawn point", |it| it.node.spawn_point.is_some(), BecomeMarker(|_| Spawn)),
        row("named as a volume", |it| it.node.is_volume, BecomeMarker(|it| it.kind_or(Trigger))),
        row("the trigger texture", |it| it.has(ToolTexture::Trigger), BecomeMarker(|it| it.kind_or(Trigger))),
        row("a kill texture", |it| it.has(ToolTexture::Kill), BecomeMarker(|_| Kill)),
        row("a ladder's tool texture", |it| it.has(ToolTexture::Ladder), BecomeMarker(|_| Ladder)),
        row("the file has only collision meshes", |it| it.form == Form::OnlyGeometry, Keep),
        row("a collision hull", |it| it.node.is_hull, Block(Blocks::PLAYERS)),
        row("a clip texture", |it| it.has(ToolTexture::PlayerClip), Block(Blocks::PLAYERS)),
        row("a weapon clip texture", |it| it.has(ToolTexture::FullClip), Block(PLAYERS_AND_BULLETS)),
        row("named as an invisible wall", |it| it.node.is_player_clip, Block(Blocks::PLAYERS)),
        row(
            "hidden, with Godot's -col suffix",
            |it| it.node.is_hidden && it.node.collides,
            Block(Blocks::PLAYERS),
        ),
        row("a hidden node", |it| it.node.is_hidden, LeaveOut),
        row("a texture that only guides the compiler", |it| it.has(ToolTexture::Hint), LeaveOut),
        row("a skip texture that closes no solid", |it| it.has(ToolTexture::Skip), LeaveOut),
        row("a brush of only nodraw or caulk", |it| it.has(ToolTexture::NoDraw), Block(PLAYERS_AND_BULLETS)),
        row("a wall of sky at the edge of the level", |it| it.form == Form::SkyWall, Block(Blocks::PLAYERS)),
        row("named as a sky", |it| it.is_named_sky(), LeaveOut),
        row(
            "a sky, since it surrounds the level and stands clear of it",
            |it| it.form == Form::Sky,
            LeaveOut,
        ),
        row("foliage cards", |it| it.form == Form::Foliage, LetThrough(Blocks::ALL)),
        row(
            "ground, although it is named after a plant",
            |it| it.form == Form::Overgrown,
            AlsoBlock(Blocks::ALL),
        ),
        row("a transparent decal or effect", |it| it.is_effect(), LetThrough(Blocks::ALL)),
        row("a transparent material", |it| it.material.is_transparent, LetThrough(Blocks::SIGHT)),
        row("a func_illusionary brush", |it| it.node.is_illusionary, LetThrough(PLAYERS_AND_BULLETS)),
        row("its collision hull shapes movement", |it| it.node.has_hull, LetThrough(Blocks::PLAYERS)),
        row("players swim in it", |it| it.is_water(), LetThrough(Blocks::PLAYERS)),
        row("Godot's -col suffix", |it| it.node.collides, AlsoBlock(Blocks::PLAYERS)),
        row("a lava texture", |it| it.has(ToolTexture::Lava), AddMarker(|_| Kill)),
        row("visible water", |it| it.is_water(), AddMarker(|_| Water)),
        row("a visible ladder or site", |it| it.is_visible_marker(), AddMarker(|it| it.kind_or(Ladder))),
        row("a face that is not drawn closes its solid", |it| it.closes_solid, Keep),
        row("its name has the word `spawn`, but it is scenery", |it| it.node.is_spawn_scenery, Keep),
    ]
};
