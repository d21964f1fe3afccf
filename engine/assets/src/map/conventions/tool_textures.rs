//! Recognises the tool textures of Quake, GoldSrc, Radiant, Source and TrenchBroom, with or without their paths.
//!
//! The meanings are those of the `common.shader` of id Tech 3 games, and of the list of tool textures on the Valve
//! Developer Community.

use super::name::{Name, is_in};

/// What a tool texture stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ToolTexture {
    Trigger,
    Kill,
    Ladder,
    /// It blocks only players.
    PlayerClip,
    /// It blocks players and bullets.
    FullClip,
    /// It only guides a compiler, a renderer or bots.
    Hint,
    /// A face that is removed. It hides one side of a wall in Quake, and fills the unused sides of a hint brush.
    Skip,
    /// A face of a solid that is not drawn.
    NoDraw,
    Sky,
    Water,
    Lava,
}

const TEXTURES: [(&str, ToolTexture); 9] = [
    ("trigger aaatrigger trig triggervolume triggerzone", ToolTexture::Trigger),
    ("kill killzone killvolume killbox killplane deathzone triggerhurt triggerkill", ToolTexture::Kill),
    ("invisibleladder ladderclip clipladder laddervolume", ToolTexture::Ladder),
    (
        "clip playerclip clipplayer clipbrush invisible invisiblewall cushion slick collision collider",
        ToolTexture::PlayerClip,
    ),
    (
        "weapclip weaponclip clipweap clipweapon fullclip clipfull missileclip clipmissile bulletclip blockbullet",
        ToolTexture::FullClip,
    ),
    (
        "hint hintskip subtlehint origin areaportal clusterportal antiportal visportal occluder lightgrid \
         donotenter nodrop botclip monsterclip clipmonster npcclip grenadeclip droneclip nodrawnonsolid blocklight \
         blocklos navmesh",
        ToolTexture::Hint,
    ),
    ("skip", ToolTexture::Skip),
    ("nodraw caulk null bevel nodrawsolid", ToolTexture::NoDraw),
    ("sky skybox skydome skysphere", ToolTexture::Sky),
];
/// The folders and prefixes under which editors keep tool textures.
const TOOL_FOLDERS: &str = "common tool editor system special utility";
const FILE_EXTENSIONS: [&str; 9] = ["png", "tga", "jpg", "jpeg", "bmp", "wal", "vmt", "vtf", "vmat"];

impl ToolTexture {
    /// Returns the tool texture that a material's name stands for. The whole of its last part must match, so
    /// `Skip_Bin` and `Paperclip` are ordinary materials.
    pub fn of(material: &str) -> Option<Self> {
        let (folders, file) = material.rsplit_once(['/', '\\', ':']).unwrap_or(("", material));
        let folders = Name::new(folders);
        let name = Name::new(without_extension(file));
        let words: Vec<&str> = name.words().skip_while(|word| is_in(TOOL_FOLDERS, word)).collect();
        let joined = words.concat();
        let spelling = joined.strip_prefix("tools").unwrap_or(&joined);
        let is_tool = folders.has(TOOL_FOLDERS) || name.starts_with(TOOL_FOLDERS) || spelling != joined;
        if folders.has("model prop") {
            return None;
        }
        if let Some(&(_, texture)) = TEXTURES.iter().find(|(list, _)| is_in(list, spelling)) {
            return Some(texture);
        }
        if folders.has("sky skies skybox") {
            return Some(Self::Sky);
        }
        // Quake starts the name of a liquid with `*`, which is `#` in a file's name. GoldSrc uses `!`.
        if file.starts_with(['*', '#', '!']) {
            if spelling.contains("lava") {
                return Some(Self::Lava);
            }
            if spelling.contains("water") || spelling.contains("slime") {
                return Some(Self::Water);
            }
        }
        if !is_tool {
            return None;
        }
        // Games add variants that differ only in their footstep sound, such as `clip_metal` and `toolsnodraw_wood`.
        let variants = [
            ("ladder", Self::Ladder),
            ("weap", Self::FullClip),
            ("blockbullet", Self::FullClip),
            ("clip", Self::PlayerClip),
            ("nodraw", Self::NoDraw),
            ("caulk", Self::NoDraw),
            ("trigger", Self::Trigger),
            ("skybox", Self::Sky),
            ("hint", Self::Hint),
            ("fog", Self::Hint),
        ];
        variants.into_iter().find(|(part, _)| spelling.contains(part)).map(|(_, texture)| texture)
    }

    /// Whether faces with this texture take their meaning from the other faces of their brush.
    pub fn is_filler(self) -> bool {
        matches!(self, Self::Skip | Self::NoDraw)
    }
}

fn without_extension(file: &str) -> &str {
    let is_known =
        |extension: &str| FILE_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension));
    let file = super::name::without_copy_number(file);
    file.rsplit_once('.').filter(|(_, extension)| is_known(extension)).map_or(file, |(stem, _)| stem)
}
