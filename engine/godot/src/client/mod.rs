//! The client node: its properties and its signals.

mod frame;
mod queries;
mod starting;
mod watching;

use godot::classes::Engine;
use godot::classes::node::ProcessMode;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use tickshot::client::WorldView;

use self::frame::Reported;
use crate::convert;
use crate::enums::{Autostart, Sound, Stance, Status};
use crate::map::TickshotMap;
use crate::source::{Level, Source};
use crate::values::{TickshotHit, TickshotMenu};

/// Every client is in this group, in which the other nodes look for one.
pub const GROUP: &str = "tickshot_clients";
/// The client updates before the game's own nodes, so that they read this frame's state.
const PROCESS_PRIORITY: i32 = -100;

/// A connection to a tickshot server, or a practice match, or a demo.
///
/// Call [method join], [method start_practice] or [method play_demo], or set [member autostart]. None of them blocks
/// a frame, and each reports a failure through [signal disconnected].
///
/// In each frame the client sends the controls in its `input_` properties, which a [TickshotInput] can set. It then
/// emits [signal updated], and a signal for each event. A [TickshotWorld] and a [TickshotCamera] draw the match. The
/// client keeps running while the scene tree is paused.
///
/// Players are named by their ids, and -1 stands for nobody. Show players' names and chat only as plain text.
#[derive(GodotClass)]
#[class(tool, init, base = Node)]
pub struct TickshotClient {
    /// What to start when the node is ready.
    #[export]
    #[init(val = Autostart::None)]
    autostart: Autostart,
    /// Every map that the game has. When a server names its map, the client loads the one with the same hash. The
    /// built-in maps need no entry.
    #[export]
    #[var(set)]
    maps: Array<Option<Gd<TickshotMap>>>,
    /// The name that other players see. Its first 32 bytes are used.
    #[export]
    #[var(get = get_own_name)]
    #[init(val = "player".into())]
    player_name: GString,
    /// Whether to watch the last seconds from the killer's eye after a death, if the rules allow it.
    #[export]
    #[init(val = true)]
    killcam_enabled: bool,

    /// What [method join] joins: the URL of a token service, or the address of a server that has no key of its own.
    #[export_group(name = "Server")]
    #[export]
    #[init(val = "127.0.0.1".into())]
    server: GString,
    /// The token service's password, if it has one.
    #[var]
    password: GString,
    /// The file that keeps the player's identity between runs, such as `user://player.identity`. It is created if it
    /// is missing. If this is empty, each run of the game is a new player.
    #[export]
    identity_file: GString,
    /// Whether [method join] asks to be a spectator.
    #[export]
    spectate: bool,

    /// The mode of a practice match. If this is empty, it is that of [member practice_config], or else deathmatch.
    #[export_group(name = "Practice", prefix = "practice_")]
    #[export]
    #[var(hint = ENUM_SUGGESTION, hint_string = "deathmatch,team-deathmatch,elimination,defuse")]
    practice_mode: GString,
    /// The number of bots in a practice match.
    #[export(range = (0.0, 127.0))]
    #[init(val = 5)]
    practice_bots: i64,
    /// How well the bots play, from 0 to 1.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = 0.4)]
    practice_skill: f32,
    /// A server's config for practice matches, with the game's weapons and characters. It is added to every export of
    /// the project, together with its mods.
    #[export(file = "*.toml")]
    practice_config: GString,
    /// The file to record practice matches in, such as `user://last.rec`. Each match replaces it.
    #[export]
    practice_recording: GString,

    /// Whether the local player's movement is predicted. Turn it off only to see what it does.
    #[export_group(name = "Network testing")]
    #[export]
    #[init(val = true)]
    prediction: bool,
    /// Latency to add to the real connection's round trip.
    #[export(range = (0.0, 1000.0))]
    added_rtt_ms: i64,
    /// The share of packets to drop in each direction.
    #[export(range = (0.0, 100.0, 0.1))]
    added_loss_percent: f32,

    /// The direction to move in, as [method Input.get_vector] gives it: X is to the right, and Y is backward.
    #[var]
    input_move: Vector2,
    /// The direction to look in, as a rotation about Y. At each spawn it is set to that of the spawn point.
    #[var]
    input_yaw_rad: f32,
    /// How far to look up.
    #[var]
    input_pitch_rad: f32,
    /// Whether to stand, crouch or lie down.
    #[var]
    #[init(val = Stance::Stand)]
    input_stance: Stance,
    /// A negative number leans left, and a positive one leans right.
    #[var]
    input_lean: i64,
    /// The inventory slot of the weapon to hold, from 0 to 7. While that slot is empty, the player keeps what they hold.
    #[var]
    input_slot: i64,
    /// Eight buttons for the rules and for abilities, one in each bit.
    #[var]
    input_buttons: i64,
    /// Whether sprint is held.
    #[var]
    input_sprint: bool,
    /// Whether jump is held. The player jumps once for each press.
    #[var]
    input_jump: bool,
    /// Whether the trigger is held.
    #[var]
    input_fire: bool,
    /// Whether reload is held. The player reloads once for each press.
    #[var]
    input_reload: bool,
    /// Whether to aim down the sights.
    #[var]
    input_sights: bool,
    /// Whether drop is held. Each press asks the rules to drop the held weapon.
    #[var]
    input_drop: bool,
    /// Whether the use key is held. It opens doors, and plants and defuses the bomb.
    #[var]
    input_use: bool,

    /// Whether the demo is paused. A demo pauses when it reaches its end.
    #[var(get, set)]
    demo_paused: PhantomVar<bool>,
    /// How fast the demo plays, from 0.01 to 64. Each demo starts at 1.
    #[var(get, set)]
    demo_speed: PhantomVar<f32>,

    source: Source,
    reported: Reported,
    base: Base<Node>,
}

#[godot_api]
impl INode for TickshotClient {
    // A script that defines `_ready` or `_process` would replace those methods of this class, but not this one.
    fn on_notification(&mut self, notification: NodeNotification) {
        match notification {
            NodeNotification::ENTER_TREE if !Engine::singleton().is_editor_hint() => {
                self.base_mut().add_to_group(GROUP);
                self.base_mut().set_process_priority(PROCESS_PRIORITY);
                // The server would drop a client that stopped while the game shows its pause menu.
                self.base_mut().set_process_mode(ProcessMode::ALWAYS);
                self.base_mut().set_process_internal(true);
            }
            NodeNotification::READY if !Engine::singleton().is_editor_hint() => match self.autostart {
                Autostart::None => {}
                Autostart::Join => self.join(),
                Autostart::Practice => self.start_practice(GString::new()),
            },
            NodeNotification::INTERNAL_PROCESS => self.run_frame(self.base().get_process_delta_time()),
            _ => {}
        }
    }

    fn on_set(&mut self, property: StringName, value: Variant) -> bool {
        let Some(maps) = (property == "maps").then(|| convert::typed_array(&value)).flatten() else {
            return false;
        };
        self.set_maps(maps);
        true
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let problems = self.maps.iter_shared().enumerate().filter_map(|(index, map)| {
            let problem = map.map_or(Some("it is empty".into()), |map| map.bind().problem())?;
            Some(GString::from(&format!("Entry {index} of Maps cannot be played: {problem}.")))
        });
        problems.collect()
    }
}

#[godot_api]
impl TickshotClient {
    /// Emitted when [method get_status] has changed.
    #[signal]
    fn status_changed(status: Status);
    /// Emitted when play starts, and again after each change of map. The level is in the tree by then.
    #[signal]
    fn match_started();
    /// Emitted when play stops, because the map changes or the client has left or been disconnected. Remove what you
    /// have added to the level.
    #[signal]
    fn match_ended();
    /// Emitted when the client could not start, or its connection has ended. [method leave] does not emit it. If nothing
    /// is connected to this signal, the reason is printed as an error.
    #[signal]
    fn disconnected(reason: GString);
    /// Emitted in each frame, once the client's state is current and before the signals of that frame's events.
    #[signal]
    pub fn updated();

    /// Emitted when the local player spawns.
    #[signal]
    fn spawned();
    /// Emitted for each player in the match, including the local one and those who joined earlier.
    #[signal]
    fn player_joined(player_id: i64, player_name: GString);
    /// Emitted when a player has left the match.
    #[signal]
    fn player_left(player_id: i64);
    /// Emitted when any player dies. The killer is -1 if nobody gets the credit.
    #[signal]
    pub fn player_died(victim: i64, killer: i64);

    /// Emitted when the local player fires, or a player who is not hidden. Show the muzzle flash.
    #[signal]
    pub fn fired(shooter: i64, weapon: GString, origin: Vector3, direction: Vector3);
    /// Emitted when a bullet hits the map. The material is the server's, such as `wood`. A hidden shooter is -1.
    #[signal]
    fn impact(point: Vector3, normal: Vector3, material: GString, shooter: i64);
    /// Emitted for another player's shot, footstep, landing or swing within earshot. If they are hidden, the source is
    /// -1 and the position is deliberately wrong by a few metres.
    #[signal]
    fn sound_heard(sound: Sound, position: Vector3, source: i64, weapon: GString, is_enemy: bool);
    /// Emitted at once when a bullet of the local player hits a player as drawn. In a killcam or a demo, it is
    /// emitted for the followed player's bullets.
    #[signal]
    fn hit_predicted(victim: i64, limb: GString, point: Vector3);
    /// Emitted when the server confirms that the local player hit someone or was hit. A demo emits it for every hit.
    #[signal]
    fn hit_confirmed(hit: Gd<TickshotHit>);
    /// Emitted when the rules deal damage, as a grenade does, to the local player or on their behalf.
    #[signal]
    fn hurt(victim: i64, attacker: i64, damage: i64);
    /// Emitted when the server refuses one of the local player's shots.
    #[signal]
    fn shot_refused(reason: GString);
    /// Emitted at once when a bullet of the local player hits an entity as drawn.
    #[signal]
    fn entity_hit_predicted(entity_id: i64, point: Vector3);
    /// Emitted when the server confirms that the local player hit an entity.
    #[signal]
    fn entity_hit_confirmed(entity_id: i64, damage: i64);

    /// Emitted when a round starts. Rounds are counted from 1.
    #[signal]
    fn round_started(round: i64);
    /// Emitted when a round ends. In a draw, both the team and the player are -1.
    #[signal]
    fn round_ended(round: i64, winning_team: i64, winning_player: i64);
    /// Emitted when the rules end the match. The next one starts after the intermission.
    #[signal]
    fn match_over(winning_team: i64, winning_player: i64);
    /// Emitted for each chat message, including the local player's own.
    #[signal]
    fn chat_received(player_id: i64, text: GString, team_only: bool);
    /// Emitted for an announcement from the server's operator.
    #[signal]
    fn announced(text: GString);
    /// Emitted when the rules send a note.
    #[signal]
    fn note_received(bytes: PackedByteArray);
    /// Emitted when [method get_prompt] has changed.
    #[signal]
    fn prompt_changed(text: GString);
    /// Emitted when [method get_menu] has changed. The menu is `null` when the rules hide it.
    #[signal]
    fn menu_changed(menu: Option<Gd<TickshotMenu>>);

    /// Emitted when [method get_followed] gives another player, or nobody.
    #[signal]
    fn followed_changed(player_id: i64);
    /// Emitted when a killcam starts. Until it ends, everything that the client draws is the killcam's.
    #[signal]
    fn killcam_started(killer: i64);
    /// Emitted when a killcam ends or is skipped.
    #[signal]
    fn killcam_ended();
    /// Emitted by [method seek_demo]. The events in between are not emitted, so clear your effects.
    #[signal]
    fn demo_seeked();

    /// Returns how far the client has got. An open demo counts as playing, and so does a spectator.
    #[func]
    fn get_status(&self) -> Status {
        self.source.status()
    }

    #[func]
    fn get_own_name(&self) -> GString {
        self.player_name.clone()
    }

    #[func]
    fn set_maps(&mut self, maps: Array<Option<Gd<TickshotMap>>>) {
        self.maps = maps;
        self.base_mut().update_configuration_warnings();
    }

    #[func]
    fn get_demo_paused(&self) -> bool {
        self.source.demo().is_some_and(|demo| demo.is_paused())
    }

    #[func]
    fn set_demo_paused(&mut self, is_paused: bool) {
        if let Some(demo) = self.source.demo_mut() {
            demo.set_paused(is_paused);
        }
    }

    #[func]
    fn get_demo_speed(&self) -> f32 {
        self.source.demo().map_or(1.0, |demo| demo.speed())
    }

    #[func]
    fn set_demo_speed(&mut self, speed: f32) {
        if let Some(Err(invalid)) = self.source.demo_mut().map(|demo| demo.set_speed(speed)) {
            godot_error!("The demo's {invalid}.");
        }
    }
}

impl TickshotClient {
    /// Returns what is to be drawn, if a match is being played or watched.
    pub fn view(&self) -> Option<WorldView<'_>> {
        self.source.world_view().filter(|_| self.source.status() == Status::Playing)
    }

    /// Returns a number that changes with each match, and that match's level.
    pub fn current_match(&self) -> Option<(u32, &Level)> {
        self.reported.current_match().zip(self.source.level())
    }
}
