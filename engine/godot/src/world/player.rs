//! The node that stands for one player.

use godot::classes::{MeshInstance3D, Skeleton3D, StandardMaterial3D};
use godot::prelude::*;
use tickshot::client::WorldView;
use tickshot::glam::Vec3;
use tickshot::{Figure, PlayerId};

use super::skeleton::SkeletonDriver;
use crate::convert::{self, NONE, vector};
use crate::enums::Presence;
use crate::values::{Solid, TickshotClip};

/// The colours of the hitboxes that are drawn for a player with no scene: for no team, and then for each team.
const TEAM_COLOURS: [Color; 5] =
    [Color::ORANGE, Color::TOMATO, Color::DODGER_BLUE, Color::LIME_GREEN, Color::GOLD];

/// One player, whom a [TickshotWorld] places and poses.
///
/// Use it as the root of [member TickshotWorld.player_scene], with your skinned model as its child. It stands at the
/// player's feet and faces where they do. Its properties are set before it enters the tree. The world hides it while
/// the player is dead or hidden, or is seen in first person.
#[derive(GodotClass)]
#[class(tool, init, base = Node3D)]
pub struct TickshotPlayer {
    /// The skeleton to pose. If this is empty, it is the first one below this node.
    ///
    /// The child of this node that holds the skeleton is given the server's scale, facing and offset for the model.
    /// Bones are matched by name, and one that the server does not have keeps its rest pose.
    #[export]
    skeleton: Option<Gd<Skeleton3D>>,
    /// Whether the bones follow the server's pose, so that the mesh is where the hitboxes are. Turn this off to animate
    /// the model yourself, from [method get_clips].
    #[export]
    #[init(val = true)]
    drive_skeleton: bool,

    /// The player's id.
    #[var(no_set)]
    #[init(val = NONE)]
    player_id: i64,
    /// The name that the player chose. Show it only as plain text.
    #[var(no_set)]
    player_name: GString,
    /// The player's team, or -1.
    #[var(no_set)]
    #[init(val = NONE)]
    team: i64,
    /// Whether this is the local player.
    #[var(no_set)]
    is_local: bool,
    /// Whether the camera is at this player's eye.
    #[var(no_set)]
    is_first_person: bool,
    /// Whether the player is visible, hidden or dead. The properties of their pose change only while they are visible.
    #[var(no_set)]
    #[init(val = Presence::Absent)]
    presence: Presence,
    /// The name of the player's character.
    #[var(no_set)]
    pub character: GString,
    /// The name of the held weapon. It is empty if there is none.
    #[var(no_set)]
    weapon: GString,
    /// The names of the armour that the player wears.
    #[var(no_set)]
    armour: PackedStringArray,
    /// The velocity over the ground. Its Y is 0.
    #[var(no_set)]
    velocity_mps: Vector3,
    /// How far the player looks up.
    #[var(no_set)]
    pitch_rad: f32,
    /// From -1 in a full lean to the left, to 1 to the right.
    #[var(no_set)]
    lean: f32,
    /// From 0 when standing, through 1 when crouched, to 2 when prone.
    #[var(no_set)]
    stance: f32,
    /// From 0 on the ground to 1 in the air.
    #[var(no_set)]
    airborne: f32,
    /// The phase of the walk cycle of two steps, from 0 to 1.
    #[var(no_set)]
    stride: f32,
    /// From 0 at the hip to 1 when aiming down the sights.
    #[var(no_set)]
    aiming: f32,
    /// Whether the held weapon is being reloaded.
    #[var(no_set)]
    is_reloading: bool,

    body: Body,
    /// The name of each of the character's clips, and the ones that are blended in this frame.
    clip_names: Vec<GString>,
    animation: Option<tickshot::Animation>,
    /// Whether the player was visible, their weapon and their team, as the signals last reported them.
    reported: Option<(bool, GString, i64)>,
    base: Base<Node3D>,
}

/// What follows the player's pose.
#[derive(Default)]
enum Body {
    /// The scene has not been searched for a skeleton yet.
    #[default]
    Unknown,
    /// The scene has no skeleton, and is only moved.
    Rigid,
    Skinned(SkeletonDriver),
    /// There is no scene. These meshes show the hitboxes, and share the material.
    Hitboxes(Vec<Gd<MeshInstance3D>>, Gd<StandardMaterial3D>),
}

#[godot_api]
impl INode3D for TickshotPlayer {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        let warning = match self.find_skeleton() {
            None if self.drive_skeleton => {
                "There is no Skeleton3D below this node, so the mesh will not follow the hitboxes. Add a skinned model, or \
                 turn off Drive Skeleton."
            }
            Some(skeleton) if !self.base().is_ancestor_of(&skeleton) => {
                "The skeleton must be below this node."
            }
            _ => return PackedStringArray::new(),
        };
        [GString::from(warning)].into()
    }
}

#[godot_api]
impl TickshotPlayer {
    /// Emitted when the player comes into view or spawns. They may be far from where they were last drawn.
    #[signal]
    fn appeared();
    /// Emitted when the player dies or is hidden.
    #[signal]
    fn disappeared();
    /// Emitted when the player dies. The killer is -1 if nobody gets the credit.
    #[signal]
    pub fn died(killer: i64);
    /// Emitted when the player fires.
    #[signal]
    pub fn fired(weapon: GString);
    /// Emitted when [member weapon] changes, and once after the node has entered the tree.
    #[signal]
    fn weapon_changed(weapon: GString);
    /// Emitted when [member team] changes, and once after the node has entered the tree.
    #[signal]
    fn team_changed(team: i64);

    /// Returns the clips that the server blends into the player's pose, before it adds their aim and lean.
    #[func]
    fn get_clips(&self) -> Array<Gd<TickshotClip>> {
        let clips = self.animation.iter().flat_map(|animation| animation.clips()).map(|clip| {
            let name = self.clip_names.get(usize::from(clip.clip)).cloned().unwrap_or_default();
            Gd::from_object(TickshotClip { name, weight: clip.weight, time_s: clip.time_s })
        });
        clips.collect()
    }
}

impl TickshotPlayer {
    pub(super) fn create(player: PlayerId, scene: Option<Gd<PackedScene>>) -> Gd<Self> {
        let mut node = scene.as_ref().map_or_else(Self::new_alloc, super::instantiate);
        node.set_name(&format!("Player{}", player.0));
        node.bind_mut().player_id = player.0.into();
        if scene.is_none() {
            node.bind_mut().body = Body::Hitboxes(Vec::new(), StandardMaterial3D::new_gd());
        }
        node
    }

    /// Takes this frame's state from `view`. It runs none of the game's scripts.
    pub(super) fn read(&mut self, view: WorldView<'_>) {
        let Some(player) = convert::player_id(self.player_id) else { return };
        self.player_name = convert::text(view.name(player));
        self.team = convert::team_number(view.scoreboard().and_then(|scoreboard| scoreboard.team(player)));
        self.is_local = view.local_player() == Some(player);
        self.presence = view.presence(player).into();
        let Some((figure, content)) = view.figure(player).zip(view.content()) else { return };
        self.character = content.name_of(figure.character).into();
        self.weapon = convert::weapon_name(view, figure.weapon);
        self.armour = convert::armour_names(view, figure.armour);
        self.velocity_mps = Vector3::new(figure.velocity_mps.x, 0.0, figure.velocity_mps.y);
        self.pitch_rad = figure.pitch_rad;
        self.lean = figure.lean;
        self.stance = figure.stance;
        self.airborne = figure.airborne;
        self.stride = figure.stride;
        self.aiming = figure.aiming;
        self.is_reloading = figure.reloading;
        self.animation = view.animation(&figure);
        self.base_mut()
            .set_transform(Transform3D::new(convert::facing(figure.yaw_rad, 0.0), vector(figure.position)));
        self.pose(view, figure);
    }

    fn pose(&mut self, view: WorldView<'_>, mut figure: Figure) {
        let Some(skeleton) = view.skeleton(figure.character) else { return };
        if self.clip_names.is_empty() {
            self.clip_names = skeleton.clips.iter().map(|clip| GString::from(&clip.name)).collect();
        }
        if matches!(self.body, Body::Unknown) {
            self.skeleton = self.find_skeleton();
            let driver = self.skeleton.clone().and_then(|node| {
                SkeletonDriver::new(&self.to_gd().upcast(), node, skeleton, &self.character)
            });
            self.body = driver.map_or(Body::Rigid, Body::Skinned);
        }
        // Posing at the origin keeps precision in a large level. The yaw stays, since the gait depends on it.
        figure.position = Vec3::ZERO;
        let unturn = Transform3D::new(convert::facing(-figure.yaw_rad, 0.0), Vector3::ZERO);
        let mut node = self.to_gd();
        match &mut self.body {
            Body::Unknown | Body::Rigid => {}
            Body::Skinned(driver) => {
                let model_to_world = convert::transform(skeleton.model_to_world(&figure));
                driver.place_model(unturn * model_to_world);
                if self.drive_skeleton {
                    driver.pose(view.bones(&figure), model_to_world);
                }
            }
            Body::Hitboxes(meshes, material) => {
                material.set_albedo(TEAM_COLOURS[(self.team + 1) as usize % TEAM_COLOURS.len()]);
                for (index, hitbox) in view.hitboxes(&figure).iter().enumerate() {
                    let (solid, transform) = Solid::of(&hitbox.shape);
                    if index == meshes.len() {
                        let mut mesh = MeshInstance3D::new_alloc();
                        mesh.set_mesh(&solid.mesh());
                        mesh.set_material_override(&*material);
                        node.add_child(&mesh);
                        meshes.push(mesh);
                    }
                    if meshes[index].is_instance_valid() {
                        meshes[index].set_transform(unturn * transform);
                    }
                }
            }
        }
    }

    pub(super) fn emit_changes(&mut self) {
        let is_present = self.presence == Presence::Visible;
        let before = self.reported.replace((is_present, self.weapon.clone(), self.team));
        self.update_visibility();
        if before.as_ref().is_none_or(|(_, _, team)| *team != self.team) {
            let team = self.team;
            self.signals().team_changed().emit(team);
        }
        if before.as_ref().is_none_or(|(_, weapon, _)| *weapon != self.weapon) {
            let weapon = self.weapon.clone();
            self.signals().weapon_changed().emit(&weapon);
        }
        match (before.is_some_and(|(was_present, ..)| was_present), is_present) {
            (false, true) => self.signals().appeared().emit(),
            (true, false) => self.signals().disappeared().emit(),
            _ => {}
        }
    }

    pub(super) fn set_first_person(&mut self, player: Option<PlayerId>) {
        self.is_first_person = convert::player_number(player) == self.player_id;
        self.update_visibility();
    }

    fn update_visibility(&mut self) {
        let is_visible = self.presence == Presence::Visible && !self.is_first_person;
        self.base_mut().set_visible(is_visible);
    }

    fn find_skeleton(&self) -> Option<Gd<Skeleton3D>> {
        super::unless_freed(self.skeleton.as_ref()).or_else(|| {
            let found = self.base().find_children_ex("*").type_("Skeleton3D").owned(false).done();
            found.front()?.try_cast().ok()
        })
    }
}
