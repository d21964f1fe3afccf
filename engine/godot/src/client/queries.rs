//! The client node's methods for reading the match, and for talking to its rules.

use godot::prelude::*;
use tickshot::client::{ChatScope, Client, WorldView};
use tickshot::{Aim, Blocks, Figure};

use super::TickshotClient;
use crate::convert::{self, player_id, vec3, vector};
use crate::enums::Presence;
use crate::values::*;

#[godot_api(secondary)]
impl TickshotClient {
    /// Returns the local player's id. It is -1 for a spectator and in a demo.
    #[func]
    fn get_local_player_id(&self) -> i64 {
        convert::player_number(self.source.client().and_then(Client::player))
    }

    /// Returns the local player's state, or `null` while they are not alive.
    #[func]
    fn get_local_state(&self) -> Option<Gd<TickshotLocalState>> {
        let view = self.view()?;
        Some(TickshotLocalState::new(view, view.content()?, &view.me()?))
    }

    /// Returns the player through whose eyes the match is seen, or `null` if there is none.
    #[func]
    fn get_followed(&self) -> Option<Gd<TickshotFollowed>> {
        let view = self.view()?;
        Some(TickshotFollowed::new(view, &view.followed()?))
    }

    /// Returns the name that a player chose, or an empty string if nobody has that id. Show it only as plain text.
    #[func]
    fn get_player_name(&self, player_id: i64) -> GString {
        let view = self.source.world_view().zip(convert::player_id(player_id));
        convert::text(view.and_then(|(view, player)| view.name(player)))
    }

    /// Returns what the client knows of a player. A hidden player is alive, but the server withholds their position.
    #[func]
    fn get_presence(&self, player_id: i64) -> Presence {
        let view = self.view().zip(convert::player_id(player_id));
        view.map_or(Presence::Absent, |(view, player)| view.presence(player).into())
    }

    /// Returns the round, the teams and the scores, or `null` outside a match.
    #[func]
    fn get_scoreboard(&self) -> Option<Gd<TickshotScoreboard>> {
        let view = self.view()?;
        Some(TickshotScoreboard::new(view, view.scoreboard()?))
    }

    /// Returns the name of the match's rules, such as `defuse`.
    #[func]
    fn get_rules_name(&self) -> GString {
        convert::text(self.source.world_view().and_then(WorldView::rules))
    }

    /// Returns the server's name for the map.
    #[func]
    fn get_map_name(&self) -> GString {
        self.source.level().map(|level| level.name.clone()).unwrap_or_default()
    }

    /// Returns the figures of the weapon with this name, or `null` if the match has none.
    #[func]
    fn get_weapon(&self, weapon_name: GString) -> Option<Gd<TickshotWeapon>> {
        let content = self.view()?.content()?;
        Some(TickshotWeapon::new(content, content.weapon(content.find_weapon(&weapon_name.to_string())?)))
    }

    /// Returns the names of the match's weapons. The rules refer to a weapon by its index in this list.
    #[func]
    fn get_weapon_names(&self) -> PackedStringArray {
        let weapons =
            self.view().and_then(WorldView::content).into_iter().flat_map(|content| &content.weapons);
        weapons.map(|weapon| GString::from(&weapon.name)).collect()
    }

    /// Returns the bullets that are in flight.
    #[func]
    fn get_tracers(&self) -> Array<Gd<TickshotTracer>> {
        let Some(view) = self.view() else { return Array::new() };
        view.tracers().map(|tracer| TickshotTracer::new(view, &tracer)).collect()
    }

    /// Returns the map's named points and volumes, such as its bomb sites.
    #[func]
    fn get_markers(&self) -> Array<Gd<TickshotMarkerInfo>> {
        self.view().into_iter().flat_map(|view| &view.map().markers).map(TickshotMarkerInfo::new).collect()
    }

    /// Returns the map's doors, lifts and breakable parts. A [TickshotWorld] moves their nodes for you.
    #[func]
    fn get_movers(&self) -> Array<Gd<TickshotMoverState>> {
        let movers = self.view().into_iter().flat_map(|view| view.map().movers.iter().zip(view.movers()));
        movers.map(|(mover, state)| TickshotMoverState::new(mover, &state)).collect()
    }

    /// Returns the hitboxes of a visible player. It creates a shape for each, so it is meant for debugging.
    #[func]
    fn get_hitboxes(&self, player_id: i64) -> Array<Gd<TickshotHitbox>> {
        let Some((view, figure)) = self.figure(player_id) else { return Array::new() };
        let limbs = view.content().into_iter().flat_map(|content| &content.rig_of(figure.character).limbs);
        let hitboxes = view.hitboxes(&figure);
        let posed = limbs.zip(hitboxes.iter()).map(|(limb, hitbox)| {
            let (solid, transform) = Solid::of(&hitbox.shape);
            let transform = transform.translated(vector(figure.position));
            Gd::from_object(TickshotHitbox { limb: (&limb.name).into(), transform, shape: solid.shape() })
        });
        posed.collect()
    }

    /// Returns the bones of one of the match's characters, or else of the default one.
    #[func]
    fn get_bones(&self, #[opt(default = "")] character: GString) -> Array<Gd<TickshotBone>> {
        let skeleton = self.view().and_then(|view| {
            let named = || view.content()?.find_character(&character.to_string());
            view.skeleton(if character.is_empty() { Default::default() } else { named()? })
        });
        let bones = skeleton.into_iter().flat_map(|skeleton| &skeleton.bones).map(|bone| {
            Gd::from_object(TickshotBone {
                name: (&bone.name).into(),
                parent: convert::number(bone.parent),
                rest: convert::transform(bone.rest),
            })
        });
        bones.collect()
    }

    /// Returns a visible player's bones in world space, as the server poses them, in the order of [method get_bones].
    #[func]
    fn get_bone_transforms(&self, player_id: i64) -> Array<Transform3D> {
        let Some((view, figure)) = self.figure(player_id) else { return Array::new() };
        view.bones(&figure).map(|bone| convert::transform(bone.world)).collect()
    }

    /// Returns the first surface of the server's map between two points, or `null`. Only surfaces that block any of
    /// the given [enum Blocks] count, and the default is bullets. Players are not hit.
    #[func]
    fn cast_ray(
        &self,
        from: Vector3,
        to: Vector3,
        #[opt(default = 2)] blocks: i64,
    ) -> Option<Gd<TickshotRayHit>> {
        let view = self.view().filter(|_| from.is_finite() && to.is_finite())?;
        let blocks = Blocks::from_bits(blocks as u8 & Blocks::ALL.bits())?;
        Some(TickshotRayHit::new(view, &view.cast_ray(vec3(from), vec3(to), blocks)?))
    }

    /// Returns whether smoke hides a point from an eye. The map is not tested.
    #[func]
    fn is_hidden_by_smoke(&self, eye: Vector3, point: Vector3) -> bool {
        self.view().is_some_and(|view| view.smoke_hides(vec3(eye), vec3(point)))
    }

    /// Returns the name of the door that the use key would reach, or an empty string.
    #[func]
    fn get_door_in_reach(&self) -> GString {
        let door = self
            .source
            .client()
            .and_then(|client| client.map().movers.get(usize::from(client.door_in_reach(self.aim())?.0)));
        convert::text(door.map(|door| &*door.name))
    }

    /// Sets [member input_yaw_rad] and [member input_pitch_rad] so that the living local player looks at a point.
    #[func]
    fn aim_at(&mut self, point: Vector3) {
        let Some(me) = self.view().and_then(WorldView::me) else { return };
        let aim = Aim::along(vec3(point) - me.eye);
        self.input_yaw_rad = aim.yaw_rad();
        self.input_pitch_rad = aim.pitch_rad();
    }

    /// Returns the figures for a net graph, or `null` if there is no connection.
    #[func]
    fn get_net_stats(&self) -> Option<Gd<TickshotNetStats>> {
        self.source
            .client()
            .map(|client| TickshotNetStats::new(&client.stats(), client.newest_snapshot_tick()))
    }

    /// Returns the line of text that the rules show to the local player, or an empty string.
    #[func]
    fn get_prompt(&self) -> GString {
        convert::text(self.source.client().and_then(Client::prompt))
    }

    /// Returns the menu that the rules show to the local player, or `null`.
    #[func]
    fn get_menu(&self) -> Option<Gd<TickshotMenu>> {
        self.source.client()?.menu().map(TickshotMenu::new)
    }

    /// Chooses an item, counted from 0, of the menu with this id. Returns an empty string, or why it was not sent.
    #[func]
    fn choose(&mut self, menu_id: i64, item: i64) -> GString {
        // No menu has an item with this index, so a number that is out of range gets the usual refusal.
        let (menu, item) =
            u16::try_from(menu_id).ok().zip(usize::try_from(item).ok()).unwrap_or((0, usize::MAX));
        self.send(|client| client.choose(menu, item))
    }

    /// Sends a chat message. Returns an empty string, or why it was not sent.
    #[func]
    fn send_chat(&mut self, text: GString, #[opt(default = false)] team_only: bool) -> GString {
        let scope = if team_only { ChatScope::Team } else { ChatScope::All };
        self.send(|client| client.send_chat(scope, &text.to_string()))
    }

    /// Sends a note to the match's rules. Returns an empty string, or why it was not sent.
    #[func]
    fn send_note(&mut self, bytes: PackedByteArray) -> GString {
        self.send(|client| client.send_note(bytes.as_slice()))
    }
}

impl TickshotClient {
    fn figure(&self, player: i64) -> Option<(WorldView<'_>, Figure)> {
        let view = self.view()?;
        Some((view, view.figure(player_id(player)?)?))
    }

    fn send<E: ToString>(&mut self, send: impl FnOnce(&mut Client) -> Result<(), E>) -> GString {
        let Some(client) = self.source.client_mut() else { return "the client is not playing".into() };
        convert::text(send(client).err().map(|error| error.to_string()).as_deref())
    }
}
