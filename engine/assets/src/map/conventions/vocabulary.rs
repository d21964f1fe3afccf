//! What the words of a name say about a node or a material.
//!
//! A keyword alone is not enough, because it may be incidental: `SpawnRoom_Door` is a door. So each test also looks
//! at the other words.

use tickshot_sim::map::MarkerKind;

use super::name::{Name, is_in};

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
                       panel decal";
/// What else a game spawns, besides players.
const NOT_PLAYERS: &str = "weapon gun ammo health armor armour item pickup powerup loot enemy monster npc zombie \
                           vehicle car flag ball bomb prop particle effect fx vfx sound audio light camera cam \
                           bullet projectile grenade";
const WATER: &str = "water ocean sea lake river pond";
const SKIES: &str = "sky skybox skyboxes skydome skysphere";
/// Words that rule out foliage and effects, since they name something that is solid although it has holes.
const SOLIDS: &str = "fence grate grating grill grille grid chain chainlink wire net rail railing gate door wall \
                      floor ground terrain roof window glass metal steel iron catwalk walkway bridge platform stair \
                      ladder bark trunk stump log plank pot planter rock stone cliff";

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

pub(super) fn mentions_object(name: &Name) -> bool {
    name.has(OBJECTS) || name.has_pair("spawn", OBJECTS)
}

pub(super) fn is_kill(name: &Name) -> bool {
    const SHAPES: &str = "zone volume vol trigger area region plane box brush floor barrier bound z y";
    let is_named = name.has_pair("kill death instakill", SHAPES)
        || name.has_pair("trigger volume zone", "kill death hurt")
        || (name.has_pair("out", "of") && name.has("bound"))
        || name.has("outofbounds")
        || (name.starts_with("kill") && name.has_only(&["kill pit lava fall void water", QUALIFIERS]));
    is_named
        && (!name.ends_with(OBJECTS) || name.has_only(&["kill death", SHAPES]) || name.starts_with("trigger"))
}

/// `Trigger_Door` and `Door_Trigger` are both triggers, but `Trigger_Guard` and `TriggerRoom_Wall` are not.
pub(super) fn is_trigger(name: &Name) -> bool {
    let is_mechanism = name.ends_with("guard plate lever housing mechanism sign")
        || name.has_pair("gun rifle pistol", "trigger");
    let is_structure = name.words().count() > 2 && name.ends_with("wall floor ceiling roof frame pillar");
    let is_named = name.starts_with("trigger")
        || name.ends_with("trigger")
        || name.has_pair("trigger", "volume zone box area")
        || name.has_pair("buy", "zone")
        || name.has_pair("func", "respawnroom");
    is_named && !is_mechanism && !is_structure
}

pub(super) fn is_site(name: &Name) -> bool {
    const WORDS: &str = "site bombsite bomb plant plantsite capture capturepoint control controlpoint point objective \
                         target marker box cube";
    let is_named = name.has("site bombsite objective")
        || name.has_pair("bomb plant", "site zone area target")
        || name.has_pair("capture control", "point zone area");
    is_named && name.has_only(&[WORDS, SPACES, QUALIFIERS])
}

pub(super) fn is_ladder(name: &Name) -> bool {
    const MADE_OF: &str = "wood wooden metal steel iron rope rusty";
    name.ends_with("ladder")
        || name.has_pair("ladder", SPACES)
        || (name.starts_with("ladder") && name.has_only(&["ladder roof cube", MADE_OF, QUALIFIERS]))
}

pub(super) fn is_water(name: &Name) -> bool {
    const WORDS: &str = "surface plane body deep shallow pool canal clear dirty murky calm cube box";
    name.has_pair("water", SPACES) || (name.has(WATER) && name.has_only(&[WATER, WORDS, SPACES, QUALIFIERS]))
}

/// The kind of marker that a name stands for, if it is one that can have a volume.
pub(super) fn volume_kind(name: &Name) -> Option<MarkerKind> {
    let kinds = [
        (is_kill as fn(&Name) -> bool, MarkerKind::Kill),
        (is_site, MarkerKind::Site),
        (is_ladder, MarkerKind::Ladder),
        (is_water, MarkerKind::Water),
        (is_trigger, MarkerKind::Trigger),
    ];
    kinds.into_iter().find(|(is_kind, _)| is_kind(name)).map(|(_, kind)| kind)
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
pub(super) fn is_player_clip(name: &Name) -> bool {
    const WORDS: &str = "clip playerclip player brush invisible invisiblewall wall barrier blocker blocking \
                         blockingvolume volume cube";
    let is_named = name.has_pair("player", "clip blocker")
        || name.has_pair("invisible", "wall barrier")
        || name.has_pair("blocking", "volume")
        || name.has_pair("clip", "brush");
    is_named && (name.has_only(&[WORDS, QUALIFIERS]) || name.starts_with(WORDS))
}

pub(super) fn is_navigation_mesh(name: &Name) -> bool {
    // `mesh` is an affix, so it is not among the words.
    name.has_pair("nav navigation", "mesh")
        && name.has_only(&["nav navigation navmesh bound volume", QUALIFIERS])
}

/// How sure the names are that something is foliage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Plant {
    /// Grass or a bush. Upright cards of it are foliage even if the file does not say that they are transparent.
    Undergrowth,
    /// Leaves, in any shape.
    Leaves,
    /// A tree, whose trunk may share a material with its leaves.
    Tree,
}

/// Returns the plant that a material's name or, failing that, its node's name stands for.
pub(super) fn plant(node: &Name, material: &Name) -> Option<Plant> {
    const PLANTS: [(&str, Plant); 3] = [
        ("leaf leaves foliage frond needle vegetation", Plant::Leaves),
        (
            "grass grasses tallgrass bush bushes shrub fern weed flower reed ivy vine wheat tuft undergrowth",
            Plant::Undergrowth,
        ),
        ("tree pine fir spruce birch palm branch branches twig plant hedge sapling", Plant::Tree),
    ];
    let of = |name: &Name| PLANTS.into_iter().find(|(list, _)| name.has(list)).map(|(_, plant)| plant);
    if material.has(SOLIDS) {
        return None;
    }
    of(material).or_else(|| of(node).filter(|_| !node.has(SOLIDS)))
}

/// Whether either name says that something is solid although it has holes.
pub(super) fn mentions_solid(node: &Name, material: &Name) -> bool {
    node.has(SOLIDS) || material.has(SOLIDS)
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
