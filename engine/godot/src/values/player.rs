//! The objects that describe the local or the followed player, and their weapons.

use godot::prelude::*;
use tickshot::client::{Followed, Me, WorldView};
use tickshot::{Content, FireMode, Weapon};

use crate::convert::{self, number, vector, weapon_name};
use crate::enums::MoveMode;

value_class! {
    /// The player through whose eyes the match is seen, from [method TickshotClient.get_followed].
    ///
    /// That is the local player while they are alive. It is also the player whom a spectator, a dead player, a
    /// killcam or a demo follows, so a camera and a HUD that read it work for all of them.
    TickshotFollowed {
        /// The player's id.
        player_id: i64,
        /// Whether this is the local player.
        is_local: bool,
        /// The transform for a first-person camera, including recoil.
        eye: Transform3D,
        /// The position of the feet.
        feet: Vector3,
        /// The camera's rotation about Y.
        yaw_rad: f32,
        /// The camera's rotation about X.
        pitch_rad: f32,
        /// The player's health, or -1 if the client is not told.
        health: i64,
        /// The name of the held weapon. It is empty if there is none.
        weapon: GString,
        /// The rounds in its magazine, or -1 if the client is not told.
        rounds: i64,
        /// The rounds outside its magazine, or -1 if they never run out or the client is not told.
        reserve: i64,
        /// Whether it is being reloaded.
        is_reloading: bool,
        /// From 0 at the hip to 1 when aiming down the sights.
        aiming: f32,
        /// The magnification. Divide the tangent of half the field of view by it.
        zoom: f32,
    }
}

impl TickshotFollowed {
    pub fn new(view: WorldView<'_>, followed: &Followed) -> Gd<Self> {
        Gd::from_object(Self {
            player_id: followed.player.0.into(),
            is_local: followed.is_local,
            eye: Transform3D::new(
                convert::facing(followed.yaw_rad, followed.pitch_rad),
                vector(followed.eye),
            ),
            feet: vector(followed.feet),
            yaw_rad: followed.yaw_rad,
            pitch_rad: followed.pitch_rad,
            health: number(followed.health),
            weapon: weapon_name(view, followed.weapon),
            rounds: number(followed.rounds),
            reserve: number(followed.reserve),
            is_reloading: followed.reloading,
            aiming: followed.aiming,
            zoom: followed.zoom,
        })
    }
}

value_class! {
    /// The predicted state of the living local player, from [method TickshotClient.get_local_state].
    TickshotLocalState {
        /// The position of the eye.
        eye: Vector3,
        /// The position of the feet.
        feet: Vector3,
        /// The velocity. On a mover, it is relative to the mover.
        velocity_mps: Vector3,
        /// Whether the player is on the ground.
        is_grounded: bool,
        /// Whether the player is walking, wading, swimming or climbing.
        move_mode: MoveMode,
        /// The health in the newest snapshot.
        health: i64,
        /// The names of the armour that the player wears.
        armour: PackedStringArray,
        /// The name of the player's character.
        character: GString,
        /// The name of the held weapon. It is empty if the player carries none.
        weapon: GString,
        /// The inventory slot of the held weapon.
        slot: i64,
        /// The rounds in its magazine.
        rounds: i64,
        /// The rounds outside its magazine, or -1 if they never run out.
        reserve: i64,
        /// Whether it is being reloaded.
        is_reloading: bool,
        /// From 0 to 1 during a reload.
        reload_progress: f32,
        /// The time until it can fire again.
        ready_in_s: f32,
        /// From 0 at the hip to 1 when aiming down the sights.
        aiming: f32,
        /// The magnification of the sights.
        zoom: f32,
        /// The half-angle of the cone over which the next shot is spread, for a crosshair.
        spread_rad: f32,
        /// How far recoil has turned the weapon, to the left and upward.
        recoil_rad: Vector2,
        /// Whether the rules have locked the player's movement.
        is_movement_locked: bool,
        /// Whether the rules have forbidden the player to fire.
        is_firing_locked: bool,
        /// The inventory slots that hold a weapon.
        inventory: Array<Gd<TickshotSlot>>,
        /// The character's abilities.
        abilities: Array<Gd<TickshotAbility>>,
    }
}

impl TickshotLocalState {
    pub fn new(view: WorldView<'_>, content: &Content, me: &Me) -> Gd<Self> {
        let inventory = me.inventory.iter().zip(0..).filter_map(|(carried, slot)| {
            let carried = carried.as_ref()?;
            let weapon = content.weapon(carried.weapon);
            Some(Gd::from_object(TickshotSlot {
                slot,
                weapon: (&weapon.name).into(),
                rounds: carried.rounds.into(),
                reserve: number(weapon.reserve.and(Some(carried.reserve))),
            }))
        });
        let abilities = view.abilities().map(|(ability, status)| {
            Gd::from_object(TickshotAbility {
                name: (&ability.name).into(),
                charges: status.charges.into(),
                max_charges: ability.charges.into(),
                cooldown_s: status.cooldown_s,
                is_active: status.active,
            })
        });
        Gd::from_object(Self {
            eye: vector(me.eye),
            feet: vector(me.feet),
            velocity_mps: vector(me.velocity_mps),
            is_grounded: me.grounded,
            move_mode: me.mode.into(),
            health: me.health.into(),
            armour: convert::armour_names(view, me.armour),
            character: content.name_of(me.character).into(),
            weapon: weapon_name(view, (me.weapons != 0).then_some(me.weapon)),
            slot: me.slot.into(),
            rounds: me.rounds.into(),
            reserve: number(me.reserve),
            is_reloading: me.reloading,
            reload_progress: me.reload_progress,
            ready_in_s: me.ready_in_s,
            aiming: me.aiming,
            zoom: me.zoom,
            spread_rad: me.spread_rad,
            recoil_rad: Vector2::new(me.recoil_rad.x, me.recoil_rad.y),
            is_movement_locked: me.movement_locked,
            is_firing_locked: me.firing_locked,
            inventory: inventory.collect(),
            abilities: abilities.collect(),
        })
    }
}

value_class! {
    /// A weapon that the local player carries.
    TickshotSlot {
        /// Its inventory slot, from 0 to 7.
        slot: i64,
        /// Its name.
        weapon: GString,
        /// The rounds in its magazine.
        rounds: i64,
        /// The rounds outside its magazine, or -1 if they never run out.
        reserve: i64,
    }
}

value_class! {
    /// One of the local player's abilities, such as a dash.
    TickshotAbility {
        /// Its name.
        name: GString,
        /// The number of uses that are left.
        charges: i64,
        /// The number of uses that can be stored.
        max_charges: i64,
        /// The time until the next charge returns. It is 0 if none is missing.
        cooldown_s: f32,
        /// Whether it is holding the player's velocity.
        is_active: bool,
    }
}

value_class! {
    /// The server's figures for a weapon, from [method TickshotClient.get_weapon].
    TickshotWeapon {
        /// Its name.
        name: GString,
        /// The name of the cartridge that it fires.
        cartridge: GString,
        /// The rounds in a full magazine.
        magazine: i64,
        /// The most rounds that are carried outside the magazine, or -1 if they never run out.
        reserve: i64,
        /// Its rate of fire.
        rounds_per_minute: f32,
        /// How long a reload takes.
        reload_s: f32,
        /// Whether it fires for as long as the trigger is held.
        is_automatic: bool,
        /// The number of shots for one pull of the trigger, if it is not automatic.
        burst: i64,
        /// Whether it is a melee weapon.
        is_melee: bool,
        /// Whether it can be aimed down its sights.
        has_sights: bool,
        /// The magnification of its sights.
        zoom: f32,
    }
}

impl TickshotWeapon {
    pub fn new(content: &Content, weapon: &Weapon) -> Gd<Self> {
        Gd::from_object(Self {
            name: (&weapon.name).into(),
            cartridge: (&content.cartridge(weapon.ammo).name).into(),
            magazine: weapon.magazine.into(),
            reserve: number(weapon.reserve),
            rounds_per_minute: weapon.rounds_per_minute(),
            reload_s: weapon.reload_s,
            is_automatic: weapon.mode == FireMode::Automatic,
            burst: if let FireMode::Burst(shots) = weapon.mode { shots.into() } else { 1 },
            is_melee: weapon.is_melee(),
            has_sights: weapon.aim_s > 0.0,
            zoom: weapon.aim_zoom,
        })
    }
}
