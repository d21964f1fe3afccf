//! What the words of a name say about a node or a material.
//!
//! A keyword alone is not enough, because it may be incidental: `SpawnRoom_Door` is a door. So each test also looks
//! at the other words.

use tickshot_sim::map::MarkerKind;

use super::name::Name;
use crate::words::{self, is_in};

/// Words that say which one of several is meant, without changing what it is.
const QUALIFIERS: &str = "team red blue green yellow ct terrorist counter counterterrorist attack attacker attacking \
                          defend defender defending defense defence axis allies allied alpha bravo charlie delta \
                          north south east west left right front back top bottom upper lower mid middle center \
                          centre main big large small tall short long new old func info";
/// Words that say that a mesh stands for a space.
const SPACES: &str = "volume vol zone trigger area region bound";
/// Things that are built or placed, and that a player can bump into.
const OBJECTS: &str = "door doorway gate wall floor ceiling roof window frame pillar column beam stair step ramp \
                       platform pad crate barrel container barrier shield fence rail railing sign lamp light table \
                       desk chair bench locker cover prop tower bridge house building room hut tent rock tree \
                       panel decal button switch switches lever plate shutter hatch pipe pole statue car truck \
                       housing mechanism";
/// What else a game spawns, besides players.
const NOT_PLAYERS: &str = "weapon gun ammo health armor armour item pickup powerup loot enemy monster npc zombie \
                           vehicle car flag ball bomb prop particle effect fx vfx sound audio light camera cam \
                           bullet projectile grenade";
const WATER: &str = "water ocean sea lake river pond";
const SKIES: &str = "sky skybox skyboxes skydome skysphere";
/// Whether a node's name says that it stands for a space, and is not drawn.
pub(super) fn names_a_space(name: &Name) -> bool {
    name.has(SPACES) || name.starts_with("func") || name.has_pair("spawn water ladder", SPACES)
}

/// Whether a name has the word for a place where players start, and none for anything else that is spawned.
pub(super) fn mentions_spawn(name: &Name) -> bool {
    let has_keyword = name.has("spawn respawn")
        || name.tokens.first().is_some_and(|first| first.starts_with("spawn"))
        || name.has_pair("spawn", "point pos position location zone area red blue team a b t ct")
        || name.has_pair("player team", "start spawn")
        || name.has_pair("info", "player deathmatch");
    has_keyword && !is_for_others(name)
}

/// Whether a name mentions something that is spawned and is not a player.
pub(super) fn is_for_others(name: &Name) -> bool {
    name.has(NOT_PLAYERS) || name.has("intermission")
}

/// Whether a name describes a spawn point and nothing else, as `SpawnPoint_3` and `CT_Spawn` do.
pub(super) fn is_plain_spawn(name: &Name) -> bool {
    const WORDS: &str = "spawn respawn spawner spawnpoint playerstart playerspawn teamspawn point pos position location loc \
                         marker player start deathmatch dm ffa coop initial cube arrow capsule cone";
    mentions_spawn(name) && name.has_only(&[WORDS, QUALIFIERS])
}

/// Whether a name that mentions spawn points is that of a collection, as `Spawns` and `Spawn_Group` are.
pub(super) fn is_collection(name: &Name) -> bool {
    name.has(
        "spawns respawns spawners spawnpoints playerstarts playerspawns starts points positions locations markers \
         triggers zones volumes killzones killvolumes killboxes boxes planes group list set root folder",
    )
}

/// Whether a name is that of a helper which is attached to something, such as the arrow that shows its direction.
pub(super) fn is_attachment(name: &Name) -> bool {
    name.has(
        "head eye direction dir forward facing arrow capsule look target aim pivot gizmo icon sprite billboard probe \
         socket",
    )
}

pub(super) fn mentions_object(name: &Name) -> bool {
    name.has(OBJECTS) || name.has_pair("spawn", OBJECTS)
}

/// Whether the last word makes a name that of an object. With a placeholder material, it only says where a volume is.
fn is_object(name: &Name, is_placeholder: bool) -> bool {
    name.ends_with("sign") || (!is_placeholder && name.ends_with(OBJECTS))
}

fn is_kill(name: &Name, is_placeholder: bool) -> bool {
    const SHAPES: &str = "zone volume vol trigger area region plane box brush floor barrier bound z y";
    // The scenery around a level is out of bounds too.
    let is_out_of_bounds = (name.has("outofbounds") || (name.has_pair("out", "of") && name.has("bound")))
        && (is_placeholder || name.has_only(&["out of outofbounds kill cube", SHAPES, QUALIFIERS]));
    let is_named = name.has_pair("kill death instakill", SHAPES)
        || name.has_pair("trigger volume zone", "kill death hurt")
        || is_out_of_bounds
        || (name.starts_with("kill") && name.has_only(&["kill pit lava fall void water", QUALIFIERS]));
    is_named && (!is_object(name, is_placeholder) || name.has_only(&["kill death", SHAPES]))
}

/// `Trigger_Door` and `Door_Trigger` are both triggers, but `Trigger_Guard` and `TriggerRoom_Wall` are not.
fn is_trigger(name: &Name, is_placeholder: bool) -> bool {
    let is_part_of_gun = name.has_pair("gun rifle pistol", "trigger")
        || (name.ends_with("guard") && (!is_placeholder || name.has_pair("trigger", "guard")));
    let is_part_of_room =
        name.has_pair("trigger", "room") && name.ends_with(OBJECTS) && !name.ends_with("room");
    // Many triggers are named after the door that they open or the room that they fill.
    let names_its_purpose =
        name.has_only(&["trigger door doorway gate", SPACES, QUALIFIERS]) || name.ends_with("room");
    let is_named = name.starts_with("trigger")
        || name.ends_with("trigger")
        || name.has_pair("trigger", "volume zone box area")
        || name.has_pair("buy", "zone")
        || name.has_pair("func", "respawnroom");
    is_named && !is_part_of_gun && !is_part_of_room && (names_its_purpose || !is_object(name, is_placeholder))
}

fn is_site(name: &Name, is_placeholder: bool) -> bool {
    const WORDS: &str = "site bombsite bomb plant plantsite capture capturepoint control controlpoint point objective \
                         target marker box cube";
    let is_named = name.has("site bombsite objective")
        || name.has_pair("bomb plant", "site zone area target")
        || name.has_pair("capture control", "point zone area");
    is_named && name.has_only(&[WORDS, SPACES, QUALIFIERS]) && (is_placeholder || !name.ends_with("box"))
}

fn is_ladder(name: &Name, is_placeholder: bool) -> bool {
    const MADE_OF: &str = "wood wooden metal steel iron rope rusty";
    name.ends_with("ladder")
        || (name.has_pair("ladder", SPACES) && !is_object(name, is_placeholder))
        || (name.starts_with("ladder") && name.has_only(&["ladder roof cube", MADE_OF, QUALIFIERS]))
}

pub(super) fn is_water(name: &Name) -> bool {
    const WORDS: &str = "surface plane body deep shallow pool canal clear dirty murky calm cube box";
    let is_paint = (0..name.tokens.len()).any(|index| words::starts_compound(&name.tokens[index..]));
    name.has_pair("water", SPACES)
        || (name.has(WATER) && name.has_only(&[WATER, WORDS, SPACES, QUALIFIERS]) && !is_paint)
}

/// The kind of marker that a name stands for, if it is one that can have a volume. Where the name could also be that
/// of an object, it is a marker only if its material `is_placeholder`.
pub(super) fn volume_kind(name: &Name, is_placeholder: bool) -> Option<MarkerKind> {
    let kinds = [
        (is_kill(name, is_placeholder), MarkerKind::Kill),
        (is_site(name, is_placeholder), MarkerKind::Site),
        (is_ladder(name, is_placeholder), MarkerKind::Ladder),
        (is_water(name) && !is_object(name, is_placeholder), MarkerKind::Water),
        (is_trigger(name, is_placeholder), MarkerKind::Trigger),
    ];
    kinds.into_iter().find(|&(is_kind, _)| is_kind).map(|(_, kind)| kind)
}

/// The kind of marker that a name suggests, which counts only for a closed shape with a placeholder material.
pub(super) fn suggested_kind(name: &Name) -> Option<MarkerKind> {
    if name.has_pair("death", "pit") {
        Some(MarkerKind::Kill)
    } else if name.has("hurt pain damage") && (name.ends_with(SPACES) || name.ends_with("box")) {
        Some(MarkerKind::Trigger)
    } else {
        name.ends_with("volume zone").then_some(MarkerKind::Other)
    }
}

/// Whether a name describes a sky and nothing else. `Sky_Bridge` does not, and `Sky_Blue` may be a paint.
pub(super) fn is_sky(name: &Name) -> bool {
    let is_shape = name.has_pair("sky", "box dome sphere");
    (is_shape && !name.has(OBJECTS) && !name.has("seat glass")) || (name.has(SKIES) && is_sky_part(name))
}

/// Whether a name has only words that describe a sky or one of its sides.
pub(super) fn is_sky_part(name: &Name) -> bool {
    const WORDS: &str = "box dome sphere hemisphere cube cubemap plane cylinder day night dusk dawn sunset sunrise \
                         cloud cloudy overcast sun moon star starry space hdr hdri panorama background backdrop env \
                         environment world procedural simple default unlit left right front back top bottom up \
                         down north south east west ft bk lf rt dn px py pz nx ny nz";
    name.has_only(&[SKIES, WORDS])
}

/// Whether a node is named as an invisible wall.
pub(super) fn is_player_clip(name: &Name, is_placeholder: bool) -> bool {
    const WORDS: &str = "clip playerclip player brush invisible invisiblewall wall barrier blocker blocking \
                         blockingvolume volume cube";
    let is_named = name.has_pair("player", "clip blocker")
        || name.has_pair("invisible", "wall barrier")
        || name.has_pair("blocking", "volume")
        || name.has_pair("clip", "brush");
    let is_clip = is_placeholder && name.has("clip") && name.has_only(&[WORDS, OBJECTS, QUALIFIERS]);
    is_clip || (is_named && (name.has_only(&[WORDS, QUALIFIERS]) || name.starts_with(WORDS)))
}

pub(super) fn is_navigation_mesh(name: &Name) -> bool {
    // `mesh` is an affix, so it is not among the words.
    name.has_pair("nav navigation", "mesh")
        && name.has_only(&["nav navigation navmesh bound volume", QUALIFIERS])
}

/// Whether a name describes a decal or a visual effect.
pub(super) fn is_effect(name: &Name) -> bool {
    const EFFECTS: &str = "fog mist smoke steam flame glow flare cobweb cloud particle fx vfx";
    name.starts_with("decal")
        || name.ends_with("decal")
        || name.has_pair("light god sun", "ray shaft beam")
        || (name.has(EFFECTS) && name.has_only(&[EFFECTS, "card plane sheet volume", QUALIFIERS]))
}

/// A team as a name or a property gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Team {
    /// A colour, side or letter, as its number from 0.
    Named(u8),
    /// A number, which the file may count from 0 or from 1.
    Numbered(u8),
}

/// Whether a name describes a team and nothing else, as `RedTeam` and `CT_Side` do.
pub(super) fn is_plain_team(name: &Name) -> bool {
    team(name).is_some() && name.has_only(&["side base group", QUALIFIERS])
}

pub(super) fn team(name: &Name) -> Option<Team> {
    const FIRST: &str = "red terrorist attack attacker attacking axis spawnred";
    const SECOND: &str = "blue ct counter counterterrorist defend defender defending defense defence allies allied \
                          spawnblue spawnct";
    for pair in name.tokens.windows(2).filter(|pair| pair[0] == "team") {
        if let Ok(number) = pair[1].parse() {
            return Some(Team::Numbered(number));
        }
        if let &[letter @ b'a'..=b'd'] = pair[1].as_bytes() {
            return Some(Team::Named(letter - b'a'));
        }
    }
    if name.has(SECOND) {
        return Some(Team::Named(1));
    }
    name.tokens.iter().any(|token| token == "t" || is_in(FIRST, token)).then_some(Team::Named(0))
}
