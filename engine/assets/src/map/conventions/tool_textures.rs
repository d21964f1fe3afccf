//! Recognises the tool textures of Quake, GoldSrc, Radiant, Source and TrenchBroom, with or without their paths.
//!
//! The meanings are those of the `common.shader` of id Tech 3 games, and of the list of tool textures on the Valve
//! Developer Community.

use super::name::Name;
use crate::words::is_in;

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
        "clip playerclip clipplayer clipbrush invisible invisiblewall collision collider",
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
    ("nodraw caulk null nodrawsolid", ToolTexture::NoDraw),
    ("sky skybox skydome skysphere", ToolTexture::Sky),
];
/// Ordinary words, which are tool textures only in a tool folder or after the prefix `tools`.
const ONLY_AMONG_TOOLS: [(&str, ToolTexture); 2] =
    [("cushion slick", ToolTexture::PlayerClip), ("bevel", ToolTexture::NoDraw)];
/// The textures of which games add variants there, such as `clip_metal` and `toolsnodraw_wood`.
const WITH_VARIANTS: [(&str, ToolTexture); 7] = [
    ("ladder invisibleladder", ToolTexture::Ladder),
    ("weapclip weaponclip clipweap clipweapon fullclip blockbullet", ToolTexture::FullClip),
    ("hint fog botclip monsterclip npcclip", ToolTexture::Hint),
    ("clip playerclip", ToolTexture::PlayerClip),
    ("nodraw caulk", ToolTexture::NoDraw),
    ("trigger", ToolTexture::Trigger),
    ("skybox", ToolTexture::Sky),
];
/// The footstep sounds that a variant may join to its name, as `metalclip` does.
const FOOTSTEPS: [&str; 11] =
    ["metal", "wood", "grass", "gravel", "glass", "snow", "stone", "concrete", "dirt", "sand", "water"];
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
        let is_tool =
            folders.has(TOOL_FOLDERS) || name.words().next().is_some_and(|first| first.starts_with("tools"));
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
        if let Some(&(_, texture)) = ONLY_AMONG_TOOLS.iter().find(|(list, _)| is_in(list, spelling)) {
            return Some(texture);
        }
        let words: Vec<&str> = words.into_iter().map(without_affixes).collect();
        let has = |list: &str| {
            words.iter().any(|word| is_in(list, word))
                || words.windows(2).any(|pair| is_in(list, &pair.concat()))
        };
        WITH_VARIANTS.into_iter().find(|(list, _)| has(list)).map(|(_, texture)| texture)
    }

    /// Whether faces with this texture take their meaning from the other faces of their brush.
    pub fn is_filler(self) -> bool {
        matches!(self, Self::Skip | Self::NoDraw)
    }
}

/// Removes the prefix `tools` and a footstep sound from a word.
fn without_affixes(word: &str) -> &str {
    let word = word.strip_prefix("tools").unwrap_or(word);
    FOOTSTEPS.iter().find_map(|sound| word.strip_prefix(sound).or(word.strip_suffix(sound))).unwrap_or(word)
}

fn without_extension(file: &str) -> &str {
    let is_known =
        |extension: &str| FILE_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension));
    let file = super::name::without_copy_number(file);
    file.rsplit_once('.').filter(|(_, extension)| is_known(extension)).map_or(file, |(stem, _)| stem)
}
