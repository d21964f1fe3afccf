//! The renderer. It needs only OpenGL 2, and works with a software implementation.

mod device;
mod map_mesh;

use miniquad::PassAction;
use tickshot::MoverState;
use tickshot::client::WorldView;
use tickshot::glam::Vec3;
use tickshot::glam::camera::rh::proj::opengl;

use self::device::{Device, Style, Uniforms};
use self::map_mesh::MapMesh;
use crate::game::GameState;
use crate::graphics::Camera;
use crate::graphics::shapes::Solids;
use crate::hud::Canvas;
use crate::scene::SceneGeometry;

/// The sky is drawn as a box that extends this far around the eye.
const SKY_M: f32 = 100.0;

pub struct Renderer {
    device: Device,
    /// The uploaded map, with the number of the match that it belongs to.
    map_mesh: Option<(u32, MapMesh)>,
}

impl Renderer {
    pub fn new() -> Self {
        Self { device: Device::new(), map_mesh: None }
    }

    pub fn draw(&mut self, game: &GameState, view: WorldView<'_>, camera: &Camera, overlay: &Canvas) {
        let Self { device, map_mesh } = self;
        if let Some((_, old)) = map_mesh.take_if(|(number, _)| *number != game.matches) {
            old.free(device);
        }
        if let (None, Some(content)) = (&map_mesh, view.content()) {
            *map_mesh = Some((game.matches, MapMesh::new(device, view.map(), content)));
        }
        device.gl.begin_default_pass(PassAction::clear_color(0.1, 0.12, 0.15, 1.0));
        if let Some((_, map_mesh)) = &map_mesh
            && game.has_camera()
        {
            draw_world(
                device,
                map_mesh,
                &SceneGeometry::of(game, view, camera),
                camera,
                &Vec::from_iter(view.movers()),
            );
        }
        let screen = opengl::orthographic(0.0, camera.size.x, camera.size.y, 0.0, -1.0, 1.0);
        device.draw(Style::Overlay, &Uniforms::default().seen_through(screen), &overlay.sprites.0);
        device.end_frame();
    }
}

fn draw_world(
    device: &mut Device,
    map_mesh: &MapMesh,
    scene: &SceneGeometry,
    camera: &Camera,
    movers: &[MoverState],
) {
    let uniforms = &Uniforms { eye: camera.eye, ..map_mesh.lighting }.seen_through(camera.clip_from_world);
    let mut sky = Solids::default();
    sky.block(camera.eye, Vec3::AXES.map(|axis| axis * SKY_M), [0; 4]);
    map_mesh.draw(device, Style::Opaque, uniforms, camera, movers);
    device.draw(Style::Opaque, uniforms, &scene.players.0);
    device.draw(Style::Sky, uniforms, &sky.0);
    device.draw(Style::Effect, uniforms, &scene.effects.0);
    map_mesh.draw(device, Style::Glass, uniforms, camera, movers);
    device.draw(Style::Overlay, uniforms, &scene.rewind.0);
    device.draw(Style::Overlay, uniforms, &scene.weapon_flash.0);
    device.gl.clear(None, Some(1.0), None);
    device.draw(Style::Opaque, uniforms, &scene.weapon.0);
}
