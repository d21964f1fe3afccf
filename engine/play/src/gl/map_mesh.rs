//! A map on the GPU: the vertex buffers of its chunks, and a shadow map that is rendered once.

use miniquad::{
    BufferId, BufferSource, BufferType, BufferUsage, FilterMode, PassAction, RenderPass, TextureFormat,
    TextureParams,
};
use tickshot::glam::camera::rh::{proj::opengl, view};
use tickshot::glam::{Quat, Vec3};
use tickshot::{Bounds, Content, Map, MoverState};

use super::device::{Device, Style, Uniforms};
use crate::graphics::Camera;
use crate::graphics::appearance::Appearance;
use crate::graphics::chunks::{self, MapChunk};

/// The direction towards the sun.
const SUN: Vec3 = Vec3::new(0.66, 0.6, 0.45);
/// Shadows cover the spawn points, and this far around them.
const SHADOW_MARGIN_M: f32 = 25.0;
const SHADOW_TEXEL_M: f32 = 0.04;
const SHADOW_PIXELS: [u32; 2] = [256, 4_096];

struct ChunkBuffer {
    buffer: BufferId,
    vertices: usize,
    bounds: Bounds,
    is_transparent: bool,
    /// The index of the mover that the chunk belongs to, if any.
    mover: Option<usize>,
}

pub struct MapMesh {
    buffers: Vec<ChunkBuffer>,
    shadows: RenderPass,
    /// Uniforms in which the sun and shadow fields are filled in.
    pub lighting: Uniforms,
}

impl MapMesh {
    pub fn new(device: &mut Device, map: &Map, content: &Content) -> Self {
        let material =
            |id: &tickshot::MaterialId| Appearance::of_material(&content.materials[usize::from(id.0)].name);
        let appearances: Vec<_> = content.surfaces.iter().map(material).collect();
        let movers = map.movers.iter().enumerate().map(|(index, mover)| (&mover.geometry, Some(index)));
        let mut buffers = Vec::new();
        for (geometry, mover) in movers.chain([(&map.geometry, None)]) {
            chunks::split(map, geometry, &appearances, |MapChunk { bounds, is_transparent, solids }| {
                let vertices = BufferSource::slice(&solids.0);
                let buffer = device.gl.new_buffer(BufferType::VertexBuffer, BufferUsage::Immutable, vertices);
                buffers.push(ChunkBuffer { buffer, vertices: solids.0.len(), bounds, is_transparent, mover });
            });
        }
        let lighting = sunlight(map);
        let [colour, depth] = [TextureFormat::RGBA8, TextureFormat::Depth32].map(|format| {
            let width = lighting.shadow_pixels as u32;
            let filter = FilterMode::Nearest;
            let params = TextureParams {
                format,
                width,
                height: width,
                min_filter: filter,
                mag_filter: filter,
                ..Default::default()
            };
            device.gl.new_render_texture(params)
        });
        let shadows = device.gl.new_render_pass(colour, Some(depth));
        device
            .gl
            .begin_pass(Some(shadows), PassAction::Clear { color: None, depth: Some(1.0), stencil: None });
        device.set_style(Style::Shadow, &lighting);
        for chunk in buffers.iter().filter(|chunk| !chunk.is_transparent && chunk.mover.is_none()) {
            device.draw_buffer(chunk.buffer, chunk.vertices);
        }
        device.gl.end_render_pass();
        device.set_shadow_map(Some(depth));
        Self { buffers, shadows, lighting }
    }

    pub fn free(self, device: &mut Device) {
        for chunk in &self.buffers {
            device.gl.delete_buffer(chunk.buffer);
        }
        device.set_shadow_map(None);
        device.gl.delete_render_pass(self.shadows);
    }

    /// Draws either the opaque chunks or the glass. Opaque chunks go front to back to reduce
    /// overdraw, and glass goes back to front.
    pub fn draw(
        &self,
        device: &mut Device,
        style: Style,
        uniforms: &Uniforms,
        camera: &Camera,
        movers: &[MoverState],
    ) {
        let is_glass = matches!(style, Style::Glass);
        let mut seen = Vec::new();
        for chunk in self.buffers.iter().filter(|chunk| chunk.is_transparent == is_glass) {
            let mover = chunk.mover.and_then(|mover| movers.get(mover));
            if mover.is_some_and(|mover| mover.is_broken) {
                continue;
            }
            let placement = mover.map(|mover| mover.placement).unwrap_or_default();
            let bounds = placement.bounds_to_world(chunk.bounds);
            let distance_m = camera.eye.distance(bounds.min.midpoint(bounds.max));
            if camera.sees(&bounds) {
                seen.push((chunk, placement, if is_glass { -distance_m } else { distance_m }));
            }
        }
        seen.sort_by(|a, b| a.2.total_cmp(&b.2));
        let mut last_placement = None;
        for (chunk, placement, _) in seen {
            if last_placement.replace(placement) != Some(placement) {
                let rotation = Quat::from_mat3(&placement.rotation()).to_array();
                let offset = placement.translation();
                device.set_style(style, &Uniforms { rotation, offset, two_sided: 1.0, ..*uniforms });
            }
            device.draw_buffer(chunk.buffer, chunk.vertices);
        }
    }
}

/// Fits the shadow map to the area in which the match is played.
fn sunlight(map: &Map) -> Uniforms {
    let sun = SUN.normalize();
    let whole = map.geometry.bounds();
    let from_sun = view::look_to_mat4(Vec3::ZERO, -sun, Vec3::Y);
    let as_lit = |Bounds { min, max }| {
        let corner = |bits: u8| Vec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), max, min);
        Bounds::of((0..8).map(|bits| from_sun.transform_point3(corner(bits)))).grown(1.0)
    };
    let played = Bounds::of(map.spawns.iter().map(|spawn| spawn.position)).grown(SHADOW_MARGIN_M);
    let across = as_lit(Bounds { min: played.min.max(whole.min), max: played.max.min(whole.max) });
    let deep = as_lit(whole);
    let projection = opengl::orthographic(
        across.min.x,
        across.max.x,
        across.min.y,
        across.max.y,
        -deep.max.z,
        -deep.min.z,
    );
    let width_m = (across.max - across.min).truncate().max_element();
    let shadow_pixels = ((width_m / SHADOW_TEXEL_M) as u32).clamp(SHADOW_PIXELS[0], SHADOW_PIXELS[1]) as f32;
    Uniforms {
        shadow_from_world: (projection * from_sun).to_cols_array(),
        sun,
        shadow_pixels,
        shadow_texel_m: width_m / shadow_pixels,
        ..Uniforms::default()
    }
}
