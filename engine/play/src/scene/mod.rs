//! Turns the game's state into triangles, without using the graphics library.

mod entities;
mod players;
mod sprites;
mod weapon;

use tickshot::client::WorldView;

use crate::game::GameState;
use crate::graphics::Camera;
use crate::graphics::shapes::{Solids, Sprites};

/// The geometry of one frame, apart from the map and the HUD.
#[derive(Default)]
pub struct SceneGeometry {
    /// The other players, and the entities.
    pub players: Solids,
    pub effects: Sprites,
    /// The rewound hitboxes, which show through walls.
    pub rewind: Sprites,
    /// The first-person weapon, which is drawn last so that it never clips into a wall.
    pub weapon: Solids,
    pub weapon_flash: Sprites,
}

impl SceneGeometry {
    pub fn of(game: &GameState, view: WorldView<'_>, camera: &Camera) -> Self {
        let mut scene = Self::default();
        sprites::add_holes(&mut scene.effects, game);
        players::add(&mut scene.players, &mut scene.effects, game, view, camera);
        sprites::add_gunfire(&mut scene.effects, game, view, camera);
        entities::add(&mut scene.players, &mut scene.effects, game, view, camera);
        sprites::add_rewind(&mut scene.rewind, game, view, camera);
        weapon::add(&mut scene.weapon, &mut scene.weapon_flash, game, view, camera);
        scene
    }
}
