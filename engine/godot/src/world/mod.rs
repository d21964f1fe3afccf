//! The world node, which keeps a tree of nodes in step with a client's view of the match.
//!
//! Adding a node or emitting a signal runs the game's scripts, which may call the client or the world. So each step
//! first reads the client, and lets go of it before it does either.

mod entity;
mod generated_level;
mod movers;
mod player;
mod skeleton;

use std::collections::BTreeMap;

use godot::builtin::math::ApproxEq;
use godot::classes::node::PhysicsInterpolationMode;
use godot::classes::notify::Node3DNotification;
use godot::classes::{Engine, Material};
use godot::obj::NewAlloc;
use godot::prelude::*;
use tickshot::PlayerId;
use tickshot::client::Presence;

use self::entity::TickshotEntity;
use self::movers::{MoverChange, Movers};
use self::player::TickshotPlayer;
use crate::client::{self, TickshotClient};
use crate::convert::{self, vector};

/// The world decides who is seen in first person after the game's nodes have moved the camera.
const PROCESS_PRIORITY: i32 = 100;
/// A camera that is this near to the followed player's eye is inside their head.
const FIRST_PERSON_RADIUS_M: f32 = 0.5;

/// Draws the match of a [TickshotClient]: its level, players, entities and doors.
///
/// The world instances the level's scene when a match starts, and moves and hides that scene's doors, lifts and
/// breakable parts. It adds a [TickshotPlayer] for each player and a [TickshotEntity] for each entity. It works in the
/// same way for a player, a spectator, a killcam and a demo. Keep it at the origin.
#[derive(GodotClass)]
#[class(tool, init, base = Node3D)]
pub struct TickshotWorld {
    /// The client to draw. If this is empty, it is the first one in the scene tree.
    #[export]
    client: Option<Gd<TickshotClient>>,
    /// The scene for a player. It can be a skinned model alone, or have a [TickshotPlayer] as its root. Without a
    /// scene, a player's hitboxes are drawn.
    #[export]
    player_scene: Option<Gd<PackedScene>>,
    /// The scenes that replace [member player_scene] for some of the server's characters, by the character's name.
    #[export]
    character_scenes: Dictionary<GString, Option<Gd<PackedScene>>>,
    /// The scene for each kind of entity. Its root can be a [TickshotEntity]. Other kinds are drawn in their shape and
    /// colour.
    #[export]
    entity_scenes: Dictionary<i64, Option<Gd<PackedScene>>>,
    /// The materials for a map that has no scene, such as a built-in one, by the name of the server's material. The
    /// generated meshes have no UVs, so use triplanar mapping.
    #[export]
    surface_materials: Dictionary<GString, Option<Gd<Material>>>,

    connected_client: Option<InstanceId>,
    /// The client's number for the match that is drawn.
    drawn_match: Option<u32>,
    level: Option<Gd<Node3D>>,
    movers: Movers,
    players: BTreeMap<u8, Gd<TickshotPlayer>>,
    entities: BTreeMap<u32, Gd<TickshotEntity>>,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for TickshotWorld {
    // A script that defines `_ready` or `_process` would replace those methods of this class, but not this one.
    fn on_notification(&mut self, notification: Node3DNotification) {
        match notification {
            Node3DNotification::READY if Engine::singleton().is_editor_hint() => {
                self.base_mut().set_notify_transform(true);
            }
            Node3DNotification::TRANSFORM_CHANGED => self.base_mut().update_configuration_warnings(),
            Node3DNotification::READY => {
                self.base_mut().set_process_priority(PROCESS_PRIORITY);
                self.base_mut().set_process_internal(true);
                // The client interpolates already, and a shot is tested against exactly what it gives.
                self.base_mut().set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
                self.connect_client();
            }
            Node3DNotification::INTERNAL_PROCESS => match self.connect_client() {
                Some(client) => self.hide_first_person(&client),
                None => self.clear(),
            },
            _ => {}
        }
    }

    fn on_set(&mut self, property: StringName, value: Variant) -> bool {
        let assigned = match property.to_string().as_str() {
            "character_scenes" => {
                convert::typed_dictionary(&value).map(|scenes| self.character_scenes = scenes)
            }
            "entity_scenes" => convert::typed_dictionary(&value).map(|scenes| self.entity_scenes = scenes),
            "surface_materials" => {
                convert::typed_dictionary(&value).map(|materials| self.surface_materials = materials)
            }
            _ => None,
        };
        assigned.is_some()
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let mut warnings = PackedStringArray::new();
        if self.base().is_inside_tree()
            && !self.base().get_global_transform().approx_eq(&Transform3D::IDENTITY)
        {
            warnings.push(
                "The server's positions are global, so this node must not be moved, rotated or scaled.",
            );
        }
        let root = self.base().get_owner();
        let clients = root.as_ref().map(|root| root.find_children_ex("*").type_("TickshotClient").done());
        if self.client.is_none()
            && clients.is_some_and(|clients| clients.is_empty())
            && root.is_some_and(|root| !root.is_class("TickshotClient"))
        {
            warnings.push(
                "This scene has no TickshotClient. Add one, unless an autoload or another scene has it.",
            );
        }
        warnings
    }
}

#[godot_api]
impl TickshotWorld {
    /// Emitted when a match's level has been added to the tree.
    #[signal]
    fn level_loaded(level: Gd<Node3D>);
    /// Emitted when a player is first seen, and again if they become another character.
    #[signal]
    fn player_added(player: Gd<TickshotPlayer>);
    /// Emitted before a player's node is freed.
    #[signal]
    fn player_removed(player: Gd<TickshotPlayer>);
    /// Emitted when an entity appears.
    #[signal]
    fn entity_added(entity: Gd<TickshotEntity>);
    /// Emitted before an entity's node is freed. The client is not told whether it was removed or only hidden.
    #[signal]
    fn entity_removed(entity: Gd<TickshotEntity>);
    /// Emitted when a door or a lift heads for another position. That is 0 when it closes, and 1 or -1 when it opens.
    #[signal]
    fn mover_started(node: Gd<Node3D>, target: f32);
    /// Emitted when a part breaks, after its node has been hidden. Like the other signals of movers, it is also emitted
    /// when a killcam or a demo jumps in time.
    #[signal]
    fn mover_broken(node: Gd<Node3D>);
    /// Emitted when a broken part is whole again.
    #[signal]
    fn mover_restored(node: Gd<Node3D>);

    /// Returns the root of the level, or `null` outside a match.
    #[func]
    fn get_level(&self) -> Option<Gd<Node3D>> {
        unless_freed(self.level.as_ref())
    }

    /// Returns a player's node, or `null` if they have not been seen.
    #[func]
    fn get_player(&self, player_id: i64) -> Option<Gd<TickshotPlayer>> {
        unless_freed(self.players.get(&convert::player_id(player_id)?.0))
    }

    /// Returns the nodes of all players who have been seen, including those who are now dead or hidden.
    #[func]
    fn get_players(&self) -> Array<Gd<TickshotPlayer>> {
        self.players.values().filter(|node| node.is_instance_valid()).cloned().collect()
    }

    /// Returns an entity's node, or `null` if it is not drawn.
    #[func]
    fn get_entity(&self, entity_id: i64) -> Option<Gd<TickshotEntity>> {
        unless_freed(self.entities.get(&u32::try_from(entity_id).ok()?))
    }

    /// Returns the nodes of all entities.
    #[func]
    fn get_entities(&self) -> Array<Gd<TickshotEntity>> {
        self.entities.values().filter(|node| node.is_instance_valid()).cloned().collect()
    }

    /// Returns the level's node for the first door, lift or breakable part with this name, or `null`.
    #[func]
    fn get_mover_node(&self, mover_name: GString) -> Option<Gd<Node3D>> {
        self.movers.node(&mover_name.to_string())
    }
}

impl TickshotWorld {
    fn valid_client(&self) -> Option<Gd<TickshotClient>> {
        unless_freed(self.client.as_ref())
    }

    fn connect_client(&mut self) -> Option<Gd<TickshotClient>> {
        self.client = self
            .valid_client()
            .or_else(|| self.base().get_tree().get_first_node_in_group(client::GROUP)?.try_cast().ok());
        let client = self.client.clone()?;
        let id = client.instance_id();
        if self.connected_client.replace(id) != Some(id) {
            self.clear();
            // The handlers of an earlier client stay connected, and do nothing.
            client.signals().updated().connect_other(&*self, move |world| {
                if let Some(client) = world.valid_client().filter(|client| client.instance_id() == id) {
                    world.draw(&client);
                }
            });
            client.signals().player_died().connect_other(&*self, move |world, victim, killer| {
                if let Some(player) = world.get_player(victim).filter(|_| world.connected_client == Some(id))
                {
                    world.run_scripts(|| player.signals().died().emit(killer));
                }
            });
            client.signals().fired().connect_other(&*self, move |world, shooter, weapon, _, _| {
                if let Some(player) = world.get_player(shooter).filter(|_| world.connected_client == Some(id))
                {
                    world.run_scripts(|| player.signals().fired().emit(&weapon));
                }
            });
        }
        Some(client)
    }

    /// Does something that runs the game's scripts, and lets them call the world meanwhile.
    fn run_scripts<T>(&mut self, action: impl FnOnce() -> T) -> T {
        let _guard = self.base_mut();
        action()
    }

    fn draw(&mut self, client: &Gd<TickshotClient>) {
        if !self.base().is_inside_tree() {
            return;
        }
        let current_match = client.bind().current_match().map(|(number, _)| number);
        if current_match != self.drawn_match {
            self.clear();
            self.drawn_match = current_match;
            self.add_level(client);
        }
        self.draw_movers(client);
        self.draw_players(client);
        self.draw_entities(client);
    }

    fn clear(&mut self) {
        self.drawn_match = None;
        self.movers = Movers::default();
        self.remove_players(|_| true);
        self.remove_entities(|_| true);
        if let Some(level) = self.level.take() {
            self.discard(level);
        }
    }

    fn discard(&mut self, mut node: Gd<Node3D>) {
        if node.is_instance_valid() {
            node.queue_free();
            // The node leaves at once, so that its replacement can have its name and no frame shows both.
            if let Some(mut parent) = node.get_parent() {
                self.run_scripts(|| parent.remove_child(&node));
            }
        }
    }

    fn add_level(&mut self, client: &Gd<TickshotClient>) {
        let Some(level) = client.bind().current_match().map(|(_, level)| level.clone()) else { return };
        let mut root = match level.scene {
            Some((scene, transform)) => {
                let mut root = self.run_scripts(|| instantiate::<Node3D>(&scene));
                let own_transform = root.get_transform();
                root.set_transform(transform * own_transform);
                root
            }
            None => match client.bind().view() {
                Some(view) => generated_level::build(view, &self.surface_materials),
                None => return,
            },
        };
        root.set_name("Level");
        self.level = Some(root.clone());
        self.base_mut().add_child(&root);
        self.movers = client.bind().view().map(|view| Movers::find(view.map(), &root)).unwrap_or_default();
        self.signals().level_loaded().emit(&root);
    }

    fn draw_movers(&mut self, client: &Gd<TickshotClient>) {
        let states: Vec<_> = client.bind().view().into_iter().flat_map(|view| view.movers()).collect();
        for (mut node, change) in self.movers.place(&states) {
            match change {
                MoverChange::Started(target) => self.signals().mover_started().emit(&node, target),
                MoverChange::FoundBroken => self.run_scripts(|| node.hide()),
                MoverChange::Broke => {
                    self.run_scripts(|| node.hide());
                    self.signals().mover_broken().emit(&node);
                }
                MoverChange::Restored => {
                    self.run_scripts(|| node.show());
                    self.signals().mover_restored().emit(&node);
                }
            }
        }
    }

    fn draw_players(&mut self, client: &Gd<TickshotClient>) {
        // The name of the character of each player who is visible.
        let mut visible = BTreeMap::new();
        let mut stale = Vec::new();
        if let Some((view, content)) = client.bind().view().and_then(|view| Some((view, view.content()?))) {
            let local = view.local_player().and_then(|player| Some((player, view.figure(player)?)));
            for (player, figure) in view.others().chain(local) {
                visible.insert(player.0, GString::from(content.name_of(figure.character)));
            }
            for (&id, node) in &self.players {
                let has_left =
                    view.presence(PlayerId(id)) == Presence::Absent && view.name(PlayerId(id)).is_none();
                let is_other_character = |character: &GString| node.bind().character != *character;
                if !node.is_instance_valid() || has_left || visible.get(&id).is_some_and(is_other_character) {
                    stale.push(id);
                }
            }
        }
        self.remove_players(|id| stale.contains(&id));

        for (id, character) in visible {
            if self.players.contains_key(&id) {
                continue;
            }
            let scene = self.character_scenes.get(&character).flatten().or(self.player_scene.clone());
            let mut node = self.run_scripts(|| TickshotPlayer::create(PlayerId(id), scene));
            if let Some(view) = client.bind().view() {
                node.bind_mut().read(view);
            }
            self.players.insert(id, node.clone());
            self.base_mut().add_child(&node);
            self.signals().player_added().emit(&node);
        }
        for mut node in self.get_players().iter_shared() {
            if let Some(view) = client.bind().view() {
                node.bind_mut().read(view);
            }
            self.run_scripts(|| node.bind_mut().emit_changes());
        }
    }

    fn remove_players(&mut self, should_remove: impl Fn(u8) -> bool) {
        let removed: Vec<_> = self.players.extract_if(.., |&id, _| should_remove(id)).collect();
        for (_, node) in removed.into_iter().filter(|(_, node)| node.is_instance_valid()) {
            self.signals().player_removed().emit(&node);
            self.discard(node.upcast());
        }
    }

    fn draw_entities(&mut self, client: &Gd<TickshotClient>) {
        let entities: BTreeMap<_, _> = client
            .bind()
            .view()
            .into_iter()
            .flat_map(|view| view.entities())
            .map(|entity| (entity.id.0, entity))
            .collect();
        self.remove_entities(|id| !entities.contains_key(&id));
        for (id, entity) in entities {
            match self.entities.get(&id).map(|node| unless_freed(Some(node))) {
                // A node that the game has freed stays away.
                Some(None) => {}
                Some(Some(mut node)) => {
                    if node.bind_mut().read(&entity) {
                        self.run_scripts(|| node.signals().changed().emit());
                    }
                }
                None => {
                    let scene = self.entity_scenes.get(i64::from(entity.kind)).flatten();
                    let node = self.run_scripts(|| TickshotEntity::create(&entity, scene));
                    self.entities.insert(id, node.clone());
                    self.base_mut().add_child(&node);
                    self.signals().entity_added().emit(&node);
                }
            }
        }
    }

    fn remove_entities(&mut self, should_remove: impl Fn(u32) -> bool) {
        let removed: Vec<_> = self.entities.extract_if(.., |&id, _| should_remove(id)).collect();
        for (_, node) in removed.into_iter().filter(|(_, node)| node.is_instance_valid()) {
            self.signals().entity_removed().emit(&node);
            self.discard(node.upcast());
        }
    }

    /// Hides the player whose head the camera is in, and what they carry.
    fn hide_first_person(&mut self, client: &Gd<TickshotClient>) {
        let camera = self.base().get_viewport().and_then(|viewport| viewport.get_camera_3d());
        let followed = client.bind().view().and_then(|view| view.followed());
        let first_person = followed.zip(camera).and_then(|(followed, camera)| {
            let distance_m = camera.get_global_position().distance_to(vector(followed.eye));
            (distance_m < FIRST_PERSON_RADIUS_M).then_some(followed.player)
        });
        for mut player in self.get_players().iter_shared() {
            self.run_scripts(|| player.bind_mut().set_first_person(first_person));
        }
        for mut entity in self.get_entities().iter_shared() {
            self.run_scripts(|| entity.bind_mut().set_first_person(first_person));
        }
    }
}

/// Instances `scene`. If its root is not a `T`, it becomes the child of a new one.
fn instantiate<T: Inherits<Node> + NewAlloc>(scene: &Gd<PackedScene>) -> Gd<T> {
    let Some(root) = scene.instantiate() else { return T::new_alloc() };
    root.try_cast().unwrap_or_else(|root| {
        let wrapper = T::new_alloc();
        wrapper.clone().upcast::<Node>().add_child(&root);
        wrapper
    })
}

/// The game may free any node at any time, and even cloning the pointer to a freed one panics.
fn unless_freed<T: GodotClass>(node: Option<&Gd<T>>) -> Option<Gd<T>> {
    node.filter(|node| node.is_instance_valid()).cloned()
}
