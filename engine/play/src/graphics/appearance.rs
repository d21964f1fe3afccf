//! Colours, the appearance of materials, and the procedural texture that holds one tiling pattern
//! in each channel.

use std::hash::{DefaultHasher, Hash, Hasher};

use tickshot::glam::Vec2;
use tickshot::rules::Team;

/// Red, green, blue and alpha, in display (gamma) space.
pub type Colour = [u8; 4];

/// The outline colour of a player as the server rewound them.
pub const REWOUND: Colour = [255, 60, 200, 255];
/// The outline colour of a player as this client drew them.
pub const DRAWN: Colour = [120, 255, 240, 255];

/// The texture covers 2 m.
pub const TEXTURE_PIXELS: usize = 256;

/// How a material is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Appearance {
    pub colour: Colour,
    /// The weights of the four patterns: mottling, bricks, boards and corrugation.
    pub pattern: [u8; 4],
}

impl Appearance {
    /// The appearance of the material with this name. A mod's material gets a colour derived from
    /// its name.
    pub fn of_material(name: &str) -> Self {
        let (colour, pattern) = match name {
            "earth" => ([116, 128, 82, 255], [255, 0, 0, 0]),
            "wood" => ([158, 118, 78, 255], [50, 0, 230, 0]),
            "drywall" => ([222, 216, 200, 255], [25, 0, 0, 0]),
            "glass" => ([160, 205, 220, 70], [0; 4]),
            "sheet_metal" => ([126, 140, 148, 255], [60, 0, 0, 200]),
            "steel" => ([84, 96, 112, 255], [70, 0, 0, 0]),
            "brick" => ([158, 96, 78, 255], [60, 255, 0, 0]),
            "concrete" => ([176, 174, 166, 255], [90, 0, 0, 0]),
            "foliage" => ([74, 122, 58, 150], [200, 0, 0, 0]),
            "chain_link" => ([150, 156, 160, 90], [0, 0, 0, 255]),
            "water" => ([62, 112, 146, 255], [80, 0, 0, 0]),
            _ => {
                let [red, green, blue, ..] = hash(name).to_le_bytes().map(|byte| 110 + byte / 3);
                ([red, green, blue, 255], [90, 0, 0, 0])
            }
        };
        Self { colour, pattern }
    }

    pub fn is_transparent(self) -> bool {
        self.colour[3] < 255
    }
}

pub fn team_colour(team: Option<Team>) -> Colour {
    const TEAMS: [Colour; 4] =
        [[80, 150, 255, 255], [250, 84, 70, 255], [80, 210, 110, 255], [240, 210, 70, 255]];
    team.map_or([255, 140, 50, 255], |team| TEAMS[usize::from(team.0) % TEAMS.len()])
}

pub fn darkened(colour: Colour, fraction: f32) -> Colour {
    let [red, green, blue, _] = colour.map(|part| (f32::from(part) * fraction) as u8);
    [red, green, blue, colour[3]]
}

pub fn faded([red, green, blue, opacity]: Colour, fraction: f32) -> Colour {
    [red, green, blue, (f32::from(opacity) * fraction) as u8]
}

/// Builds the pattern texture as rows of RGBA pixels. In each channel, the middle value leaves a
/// colour unchanged.
pub fn texture() -> Vec<u8> {
    let texel = |index: usize| {
        let at = Vec2::new((index % TEXTURE_PIXELS) as f32, (index / TEXTURE_PIXELS) as f32)
            / TEXTURE_PIXELS as f32;
        let mottling = [(4, 0.3), (12, 0.25), (32, 0.25), (96, 0.3)]
            .map(|(cells, weight)| weight * noise(at, [cells; 2]));
        let row = (at.y * 24.0).floor();
        let brick = Vec2::new(at.x * 8.0 + row / 2.0, at.y * 24.0);
        let is_mortar = brick.x.fract() < 0.06 || brick.y.fract() < 0.18;
        let bricks = if is_mortar { 0.3 } else { 0.24 * scatter((brick.x as u32 % 8, row as u32)) - 0.05 };
        let grain = 0.18 * scatter((at.y * 12.0) as u32) + 0.16 * noise(at, [4, 128]);
        let boards = if (at.y * 12.0).fract() < 0.08 { -0.42 } else { grain };
        let corrugation = 0.2 * (at.x * 14.0 * std::f32::consts::TAU).sin();
        [mottling.iter().sum(), bricks, boards, corrugation].map(|value| (128.0 + 255.0 * value) as u8)
    };
    (0..TEXTURE_PIXELS * TEXTURE_PIXELS).flat_map(texel).collect()
}

/// Hashes `key` to a number from -0.5 to 0.5.
pub fn scatter(key: impl Hash) -> f32 {
    f32::from(hash(key) as u16) / 65_536.0 - 0.5
}

fn hash(key: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    hasher.finish()
}

/// Smooth noise that repeats with a period of 1, with this many cells along each axis.
fn noise(at: Vec2, [across, down]: [u32; 2]) -> f32 {
    let at = at * Vec2::new(across as f32, down as f32);
    let corner = |x: u32, y: u32| scatter(((at.x as u32 + x) % across, (at.y as u32 + y) % down, across));
    let blend =
        |from: f32, to: f32, fraction: f32| from + (to - from) * fraction * fraction * (3.0 - 2.0 * fraction);
    let row = |y| blend(corner(0, y), corner(1, y), at.x.fract());
    blend(row(0), row(1), at.y.fract())
}
