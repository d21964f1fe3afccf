//! Weapon models, which are built from boxes, and the first-person view model.

use tickshot::client::WorldView;
use tickshot::glam::Vec3;
use tickshot::{Content, FireMode, Shape, WeaponId};

use super::sprites::add_flash;
use crate::game::effects::{OWN_MUZZLE_M, along_axes};
use crate::game::{GameState, Motion, SCOPE_ZOOM};
use crate::graphics::Camera;
use crate::graphics::appearance::{Colour, darkened, scatter, team_colour};
use crate::graphics::shapes::{Solids, Sprites};

const METAL: Colour = [74, 78, 86, 255];
const STEEL: Colour = [196, 202, 210, 255];
const BLACK: Colour = [46, 48, 52, 255];
const TAN: Colour = [150, 128, 92, 255];
const WOOD: Colour = [124, 80, 48, 255];
const GLOVE: Colour = [66, 62, 56, 255];

/// One box of a model. The fields are its start and end behind the muzzle, its bottom and top
/// relative to the bore, its width, and its colour.
struct ModelPart([f32; 2], [f32; 2], f32, Colour);

const RIFLE: &[ModelPart] = &[
    ModelPart([0.0, 0.04], [-0.011, 0.011], 0.022, BLACK),
    ModelPart([0.04, 0.17], [-0.007, 0.007], 0.014, METAL),
    ModelPart([0.17, 0.38], [-0.026, 0.018], 0.042, TAN),
    ModelPart([0.175, 0.185], [0.018, 0.055], 0.006, BLACK),
    ModelPart([0.19, 0.58], [0.018, 0.026], 0.018, BLACK),
    ModelPart([0.38, 0.6], [-0.042, 0.018], 0.036, METAL),
    ModelPart([0.4, 0.46], [-0.16, -0.042], 0.024, BLACK),
    ModelPart([0.55, 0.57], [0.026, 0.05], 0.016, BLACK),
    ModelPart([0.53, 0.57], [-0.13, -0.042], 0.026, TAN),
    ModelPart([0.6, 0.78], [-0.05, 0.006], 0.032, TAN),
];
const SCOPE: &[ModelPart] = &[
    ModelPart([0.37, 0.41], [0.028, 0.072], 0.044, BLACK),
    ModelPart([0.41, 0.56], [0.034, 0.066], 0.032, METAL),
];
const SHOTGUN: &[ModelPart] = &[
    ModelPart([0.0, 0.42], [-0.011, 0.011], 0.022, METAL),
    ModelPart([0.01, 0.02], [0.011, 0.02], 0.005, TAN),
    ModelPart([0.05, 0.42], [-0.034, -0.013], 0.02, BLACK),
    ModelPart([0.2, 0.36], [-0.046, -0.006], 0.044, WOOD),
    ModelPart([0.42, 0.58], [-0.042, 0.015], 0.036, BLACK),
    ModelPart([0.58, 0.8], [-0.07, -0.004], 0.034, WOOD),
];
const PISTOL: &[ModelPart] = &[
    ModelPart([0.36, 0.55], [-0.014, 0.016], 0.028, METAL),
    ModelPart([0.365, 0.375], [0.016, 0.024], 0.005, BLACK),
    ModelPart([0.535, 0.545], [0.016, 0.024], 0.02, BLACK),
    ModelPart([0.37, 0.55], [-0.032, -0.014], 0.026, BLACK),
    ModelPart([0.5, 0.555], [-0.125, -0.032], 0.028, BLACK),
];

const SMG: &[ModelPart] = &[
    ModelPart([0.2, 0.28], [-0.009, 0.009], 0.018, METAL),
    ModelPart([0.28, 0.58], [-0.036, 0.018], 0.04, BLACK),
    ModelPart([0.285, 0.295], [0.018, 0.04], 0.006, METAL),
    ModelPart([0.55, 0.57], [0.018, 0.036], 0.018, METAL),
    ModelPart([0.39, 0.425], [-0.19, -0.036], 0.022, METAL),
    ModelPart([0.53, 0.57], [-0.13, -0.036], 0.026, BLACK),
    ModelPart([0.58, 0.74], [-0.012, 0.004], 0.012, METAL),
];
const KNIFE: &[ModelPart] = &[
    ModelPart([0.27, 0.31], [-0.058, -0.044], 0.004, STEEL),
    ModelPart([0.31, 0.47], [-0.076, -0.044], 0.005, STEEL),
    ModelPart([0.47, 0.482], [-0.09, -0.03], 0.018, BLACK),
    ModelPart([0.482, 0.59], [-0.075, -0.045], 0.022, WOOD),
];

#[derive(Clone, Copy, PartialEq)]
pub enum WeaponModel {
    Rifle,
    Scoped,
    Shotgun,
    Pistol,
    Smg,
    Knife,
}

impl WeaponModel {
    /// Chooses a model from the weapon's properties, so that a mod's weapons have models too.
    pub fn of(weapon: WeaponId, content: &Content) -> Self {
        let weapon = content.weapon(weapon);
        match content.cartridge(weapon.ammo) {
            _ if weapon.is_melee() => Self::Knife,
            ammo if ammo.pellets > 1 => Self::Shotgun,
            ammo if ammo.muzzle_mps < 500.0 && weapon.mode == FireMode::Automatic => Self::Smg,
            ammo if ammo.muzzle_mps < 500.0 => Self::Pistol,
            _ if weapon.zero_m >= 200.0 || weapon.aim_zoom >= SCOPE_ZOOM => Self::Scoped,
            _ => Self::Rifle,
        }
    }

    fn parts(self) -> &'static [&'static [ModelPart]] {
        match self {
            Self::Rifle => &[RIFLE],
            Self::Scoped => &[RIFLE, SCOPE],
            Self::Shotgun => &[SHOTGUN],
            Self::Pistol => &[PISTOL],
            Self::Smg => &[SMG],
            Self::Knife => &[KNIFE],
        }
    }
}

pub fn add_model(solids: &mut Solids, model: WeaponModel, muzzle: Vec3, [ahead, right, up]: [Vec3; 3]) {
    for &ModelPart([front_m, back_m], [bottom_m, top_m], width_m, colour) in
        model.parts().iter().copied().flatten()
    {
        let middle = muzzle - ahead * front_m.midpoint(back_m) + up * bottom_m.midpoint(top_m);
        let sides = [ahead * (back_m - front_m), right * width_m, up * (top_m - bottom_m)];
        solids.block(middle, sides.map(|side| side / 2.0), colour);
    }
}

pub fn add(
    solids: &mut Solids,
    sprites: &mut Sprites,
    game: &GameState,
    view: WorldView<'_>,
    camera: &Camera,
) {
    let (Some(viewer), Some(content)) = (game.first_person, view.content()) else { return };
    let Some(weapon) = viewer.weapon.filter(|_| !game.is_scoped()) else { return };
    let Some(motion) = Motion::of(&viewer, view) else { return };
    let eased = &game.eased;
    let model = WeaponModel::of(weapon, content);
    let recoil_age = game.effects.recoil.newest(game.match_time).map(|(_, age)| age);
    let kick = recoil_age.map_or(0.0, |age| (1.0 - age).powi(2));
    let movement = content.movement_of(motion.character);
    let swing_rad = eased.walked_m * std::f32::consts::TAU / movement.stride_m;
    let swing_m = 0.006 * (motion.speed_mps / movement.sprint_mps).min(1.0);
    let sway_m = Vec3::new(-0.035 * kick, swing_m * swing_rad.sin(), swing_m * (2.0 * swing_rad).sin());
    let is_knife = model == WeaponModel::Knife;
    let slash_m = if is_knife { Vec3::new(0.1, -0.3, 0.1) * kick } else { Vec3::ZERO };
    // Sights bring the weapon to the middle, just below the line of sight.
    let raised_m = match eased.sights_zoom {
        Some(_) => Vec3::new(0.0, -OWN_MUZZLE_M.y, -OWN_MUZZLE_M.z - 0.075),
        None => Vec3::new(0.0, -0.07, 0.03),
    };
    let aside_m = Vec3::new(0.0, -0.1, -0.26) * eased.weapon_lowered + raised_m * eased.zoomed + slash_m;
    let muzzle = camera.eye + along_axes(camera.axes, OWN_MUZZLE_M + sway_m + aside_m);

    let [ahead, right, up] = camera.axes;
    let ahead = (ahead + up * (0.03 * kick - 0.4 * eased.weapon_lowered)
        - right * 0.02 * (1.0 - viewer.aiming))
        .normalize();
    let right = ahead.cross(up).normalize();
    let axes = [ahead, right, right.cross(ahead)];
    add_model(solids, model, muzzle, axes);

    let team = view.scoreboard().and_then(|scoreboard| scoreboard.team(viewer.player));
    let (front_m, left_hand_m) = match model {
        WeaponModel::Pistol | WeaponModel::Knife => (0.36, 0.53),
        WeaponModel::Smg => (0.2, 0.36),
        _ => (0.0, 0.3),
    };
    let arms = [
        ([-left_hand_m, -0.014, -0.052], [-0.72, -0.22, -0.26]),
        ([-0.55, 0.012, -0.085], [-0.85, 0.1, -0.2]),
    ];
    for (hand_m, elbow_m) in arms.into_iter().skip(is_knife.into()) {
        let [hand, elbow] = [hand_m, elbow_m].map(|at_m| along_axes(axes, at_m.into()));
        let wrist = hand + (elbow - hand).normalize() * 0.07;
        solids.shape(Shape::Capsule { a: hand, b: wrist, radius_m: 0.032 }, muzzle, 4, GLOVE);
        let sleeve = Shape::Capsule { a: wrist, b: elbow, radius_m: 0.037 };
        solids.shape(sleeve, muzzle, 4, darkened(team_colour(team), 0.5));
    }
    if !is_knife && recoil_age.is_some_and(|age| age < 0.3) {
        let size_m = 0.1 + 0.05 * scatter(viewer.rounds);
        add_flash(sprites, muzzle + ahead * (0.04 - front_m), size_m, camera);
    }
}
