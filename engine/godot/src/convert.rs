//! Converts between tickshot's types and Godot's. Both use metres, and right-handed axes with Y up.

use godot::meta::{Element, owned_into_arg};
use godot::prelude::*;
use tickshot::client::WorldView;
use tickshot::glam::{Affine3A, Mat3, Vec3};
use tickshot::rules::{Team, Winner};
use tickshot::{ArmourSet, Bounds, MaterialId, Placement, PlayerId, WeaponId};

/// Stands for no player, no team or an unknown number.
pub const NONE: i64 = -1;

pub fn vector(vector: Vec3) -> Vector3 {
    Vector3::from_array(vector.to_array())
}

pub fn vec3(vector: Vector3) -> Vec3 {
    Vec3::from_array(vector.to_array())
}

pub fn basis(matrix: Mat3) -> Basis {
    Basis::from_cols(vector(matrix.x_axis), vector(matrix.y_axis), vector(matrix.z_axis))
}

pub fn transform(affine: Affine3A) -> Transform3D {
    Transform3D::new(basis(affine.matrix3.into()), vector(affine.translation.into()))
}

pub fn placement(placement: &Placement) -> Transform3D {
    Transform3D::new(basis(placement.rotation()), vector(placement.translation()))
}

pub fn aabb(bounds: Bounds) -> Aabb {
    Aabb::new(vector(bounds.min), vector(bounds.max - bounds.min))
}

/// The orientation of a camera that looks in this direction.
pub fn facing(yaw_rad: f32, pitch_rad: f32) -> Basis {
    basis(Mat3::from_rotation_y(yaw_rad) * Mat3::from_rotation_x(pitch_rad))
}

pub fn number(value: Option<impl Into<i64>>) -> i64 {
    value.map_or(NONE, Into::into)
}

pub fn player_number(player: impl Into<Option<PlayerId>>) -> i64 {
    number(player.into().map(|player| player.0))
}

pub fn team_number(team: Option<Team>) -> i64 {
    number(team.map(|team| team.0))
}

/// Converts the number of a bullet's owner, which is out of the players' range if they are hidden or are no player.
pub fn shooter_number(view: WorldView<'_>, shooter: u16) -> i64 {
    player_number(player_id(shooter.into()).filter(|&player| view.name(player).is_some()))
}

pub fn player_id(number: i64) -> Option<PlayerId> {
    u8::try_from(number).ok().map(PlayerId)
}

/// Returns the winning team and the winning player.
pub fn winner_numbers(winner: Option<Winner>) -> (i64, i64) {
    match winner {
        Some(Winner::Team(team)) => (team.0.into(), NONE),
        Some(Winner::Player(player)) => (NONE, player.0.into()),
        _ => (NONE, NONE),
    }
}

pub fn text(text: Option<&str>) -> GString {
    text.unwrap_or_default().into()
}

pub fn weapon_name(view: WorldView<'_>, weapon: impl Into<Option<WeaponId>>) -> GString {
    let weapon =
        view.content().zip(weapon.into()).and_then(|(content, id)| content.weapons.get(usize::from(id.0)));
    text(weapon.map(|weapon| &*weapon.name))
}

pub fn material_name(view: WorldView<'_>, material: MaterialId) -> GString {
    let material = view.content().and_then(|content| content.materials.get(usize::from(material.0)));
    text(material.map(|material| &*material.name))
}

pub fn armour_names(view: WorldView<'_>, armour: ArmourSet) -> PackedStringArray {
    let pieces = armour.iter().filter_map(|piece| view.content()?.armours.get(usize::from(piece.0)));
    pieces.map(|piece| GString::from(&piece.name)).collect()
}

/// Converts an array whose elements are all a `T`. Godot's own typed properties accept an untyped array, such as a literal
/// that is assigned to `$Client.maps`, and the `godot` crate's do not.
pub fn typed_array<T: Element>(value: &Variant) -> Option<Array<T>> {
    value.try_to::<VarArray>().ok()?.iter_shared().map(|element| element.try_to().ok()).collect()
}

/// Like [`typed_array`], for a dictionary.
pub fn typed_dictionary<K: Element, V: Element>(value: &Variant) -> Option<Dictionary<K, V>> {
    let mut typed = Dictionary::new();
    for (key, value) in value.try_to::<VarDictionary>().ok()?.iter_shared() {
        typed.set(owned_into_arg(key.try_to_relaxed::<K>().ok()?), owned_into_arg(value.try_to::<V>().ok()?));
    }
    Some(typed)
}
