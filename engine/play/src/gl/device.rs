//! The wrapper around miniquad: pipelines, textures, and drawing a list of triangles.

use miniquad::*;
use tickshot::glam::{Mat4, Vec3};

use crate::graphics::appearance::{self, TEXTURE_PIXELS};
use crate::graphics::atlas;
use crate::graphics::shapes::SolidVertex;

/// The maximum number of vertices in one draw call. It is a whole number of triangles, and fits
/// 16-bit indices.
const MAX_VERTICES: usize = 49_152;

/// The uniforms that every shader gets, in the order of [`UNIFORMS`].
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Uniforms {
    pub clip_from_world: [f32; 16],
    pub shadow_from_world: [f32; 16],
    pub eye: Vec3,
    pub sun: Vec3,
    /// The rotation of the mover that is being drawn, as a quaternion, and its offset after that. Zeros rotate nothing.
    pub rotation: [f32; 4],
    pub offset: Vec3,
    pub shadow_pixels: f32,
    pub shadow_texel_m: f32,
    pub two_sided: f32,
}

const UNIFORMS: [(&str, UniformType); 9] = [
    ("clip_from_world", UniformType::Mat4),
    ("shadow_from_world", UniformType::Mat4),
    ("eye", UniformType::Float3),
    ("sun", UniformType::Float3),
    ("rotation", UniformType::Float4),
    ("offset", UniformType::Float3),
    ("shadow_pixels", UniformType::Float1),
    ("shadow_texel_m", UniformType::Float1),
    ("two_sided", UniformType::Float1),
];
const TEXTURES: [&str; 3] = ["patterns", "atlas", "shadow_map"];
const SOLID: &[VertexAttribute] = &[
    VertexAttribute::new("position", VertexFormat::Float3),
    VertexAttribute::new("normal", VertexFormat::Float3),
    VertexAttribute::new("colour", VertexFormat::Byte4),
    VertexAttribute::new("pattern", VertexFormat::Byte4),
];
const SPRITE: &[VertexAttribute] = &[
    VertexAttribute::new("position", VertexFormat::Float3),
    VertexAttribute::new("texel", VertexFormat::Float2),
    VertexAttribute::new("colour", VertexFormat::Byte4),
];

/// Selects a pipeline. The first four draw solids, and the last two draw sprites.
#[derive(Clone, Copy)]
pub enum Style {
    Sky,
    Shadow,
    Opaque,
    Glass,
    Effect,
    /// Drawn on top of everything, with no depth test.
    Overlay,
}

pub struct Device {
    pub gl: Box<dyn RenderingBackend>,
    /// The pipelines, indexed by [`Style`].
    pipelines: [Pipeline; 6],
    /// The textures, in the order of [`TEXTURES`].
    textures: [TextureId; 3],
    /// An index buffer that simply counts up, because no vertex is shared.
    indices: BufferId,
    /// Vertex buffers for geometry that changes every frame. Each draw call has its own, so that
    /// none waits for the previous one.
    streams: Vec<BufferId>,
    streams_used: usize,
}

impl Uniforms {
    pub fn seen_through(self, clip_from_world: Mat4) -> Self {
        Self { clip_from_world: clip_from_world.to_cols_array(), ..self }
    }
}

impl Device {
    pub fn new() -> Self {
        let mut gl = window::new_rendering_backend();
        let solid = [include_str!("solid.vert"), include_str!("solid.frag")];
        let sprite = [include_str!("sprite.vert"), include_str!("sprite.frag")];
        let pipelines = [
            ([include_str!("sky.vert"), include_str!("sky.frag")], SOLID, true, false),
            ([include_str!("shadow.vert"), include_str!("shadow.frag")], SOLID, true, false),
            (solid, SOLID, true, false),
            (solid, SOLID, true, true),
            (sprite, SPRITE, true, true),
            (sprite, SPRITE, false, true),
        ]
        .map(|(sources, attributes, has_depth, blends)| {
            pipeline(&mut *gl, sources, attributes, has_depth, blends)
        });

        let tiling = TextureParams {
            width: TEXTURE_PIXELS as u32,
            height: TEXTURE_PIXELS as u32,
            wrap: TextureWrap::Repeat,
            mipmap_filter: MipmapFilterMode::Linear,
            allocate_mipmaps: true,
            ..TextureParams::default()
        };
        let patterns = gl.new_texture_from_data_and_format(&appearance::texture(), tiling);
        gl.texture_generate_mipmaps(patterns);
        gl.texture_set_filter(patterns, FilterMode::Linear, MipmapFilterMode::Linear);
        let atlas = gl.new_texture_from_rgba8(atlas::PIXELS as u16, atlas::PIXELS as u16, &atlas::pixels());
        let counting: Vec<u16> = (0..MAX_VERTICES as u16).collect();
        let indices =
            gl.new_buffer(BufferType::IndexBuffer, BufferUsage::Immutable, BufferSource::slice(&counting));
        Self {
            gl,
            pipelines,
            textures: [patterns, atlas, atlas],
            indices,
            streams: Vec::new(),
            streams_used: 0,
        }
    }

    /// Sets the shadow map. With `None`, another texture is bound in its place and is never read.
    pub fn set_shadow_map(&mut self, depth: Option<TextureId>) {
        self.textures[2] = depth.unwrap_or(self.textures[1]);
    }

    pub fn set_style(&mut self, style: Style, uniforms: &Uniforms) {
        self.gl.apply_pipeline(&self.pipelines[style as usize]);
        self.gl.apply_uniforms(UniformsSource::table(uniforms));
    }

    /// Draws vertices that have already been uploaded.
    pub fn draw_buffer(&mut self, buffer: BufferId, vertices: usize) {
        self.gl.apply_bindings_from_slice(&[buffer], self.indices, &self.textures);
        self.gl.draw(0, vertices as i32, 1);
    }

    pub fn draw<V>(&mut self, style: Style, uniforms: &Uniforms, vertices: &[V]) {
        for batch in vertices.chunks(MAX_VERTICES) {
            if self.streams_used == self.streams.len() {
                // The buffer is sized for solids, which have the larger vertices.
                let room = BufferSource::empty::<SolidVertex>(MAX_VERTICES);
                self.streams.push(self.gl.new_buffer(BufferType::VertexBuffer, BufferUsage::Stream, room));
            }
            let stream = self.streams[self.streams_used];
            self.streams_used += 1;
            self.gl.buffer_update(stream, BufferSource::slice(batch));
            self.set_style(style, uniforms);
            self.draw_buffer(stream, batch.len());
        }
    }

    pub fn end_frame(&mut self) {
        self.gl.end_render_pass();
        self.gl.commit_frame();
        self.streams_used = 0;
    }
}

fn pipeline(
    gl: &mut dyn RenderingBackend,
    sources: [&str; 2],
    attributes: &[VertexAttribute],
    has_depth: bool,
    blends: bool,
) -> Pipeline {
    let [vertex, fragment] =
        sources.map(|source| ["#version 100\n", include_str!("prelude.glsl"), source].concat());
    let uniforms =
        UniformBlockLayout { uniforms: UNIFORMS.map(|(name, kind)| UniformDesc::new(name, kind)).into() };
    let meta = ShaderMeta { uniforms, images: TEXTURES.map(String::from).into() };
    let shader = gl.new_shader(ShaderSource::Glsl { vertex: &vertex, fragment: &fragment }, meta);
    let opacity = BlendValue::SourceAlpha;
    let over =
        BlendState::new(Equation::Add, BlendFactor::Value(opacity), BlendFactor::OneMinusValue(opacity));
    let params = PipelineParams {
        depth_test: Comparison::LessOrEqual,
        // miniquad enables the depth test only when depth writes are enabled.
        depth_write: has_depth,
        color_blend: blends.then_some(over),
        // The window itself stays opaque.
        alpha_blend: blends.then_some(BlendState::new(Equation::Add, BlendFactor::Zero, BlendFactor::One)),
        ..PipelineParams::default()
    };
    gl.new_pipeline(
        &[BufferLayout::default()],
        attributes,
        shader.expect("the shaders are valid GLSL ES 1.00"),
        params,
    )
}
