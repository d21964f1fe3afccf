//! Whether fair bots get around a whole level.
//!
//! A place of the walkable area is *visited* when a bot's feet come within 1.5 m of it with no wall between. A bot is
//! *trapped* while it stays alive within 3 m of one point, or away from every place that has a way back.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use glam::{Mat3, Vec3, vec3};
use tickshot::assets::Config;
use tickshot::assets::map::LoadedMap;
use tickshot::settings::Settings;
use tickshot::{Blocks, Content, Marker, MarkerKind, Mesh, Spawn, Surface, Volume};
use tickshot_bots::{Bot, Navigation};
use tickshot_sim::movement::WalkableArea;

use crate::bot_match::BotMatch;

const VISIT_M: f32 = 1.5;
const TRAP_M: f32 = 3.0;
const WANTED_SHARE: f32 = 0.8;
const MAX_TRAPPED_S: u64 = 20;

/// What has been seen of one bot's current life.
#[derive(Clone, Copy)]
struct Track {
    sampled_at: Vec3,
    /// A point that the bot has stayed near, and since which second.
    anchor: (Vec3, u64),
    on_area_s: u64,
}

/// Plays a deathmatch of `bots` for `seconds`, and checks the share of the area that they visit and the longest time
/// for which one is trapped. After `min_seconds`, the match ends as soon as the share is high enough.
fn check(map: &LoadedMap, content: &Content, bots: u32, damage_scale: f32, [min_seconds, seconds]: [u64; 2]) {
    let area = WalkableArea::new(&map.map, &content.movement);
    let navigation = Navigation::default();
    let adjust = |settings: &mut Settings| {
        settings.server.snapshot_hz = 32;
        settings.server.max_bullets = 1_024;
        settings.rules.score_limit = 0;
        settings.rules.round_s = 0.0;
        settings.rules.damage_scale = damage_scale;
    };
    let fair = |map, seed| Bot::fair(map, seed, &navigation, 0.5);
    let mut game = BotMatch::on_map(map, content, bots, Duration::from_millis(25), adjust, fair);
    let mut tracks: Vec<Option<Track>> = vec![None; bots as usize];
    let mut is_visited = vec![false; area.all_places().len()];
    let mut trapped = (0, Vec3::ZERO);
    let mut share = 0.0;
    let mut second = 0;
    while second < seconds && (second < min_seconds || share < WANTED_SHARE) {
        game.play(1, |index, client, _| {
            let Some(feet) = client.me().map(|me| me.feet) else {
                tracks[index] = None;
                return;
            };
            let fresh = Track { sampled_at: Vec3::INFINITY, anchor: (feet, second), on_area_s: second };
            let track = tracks[index].get_or_insert(fresh);
            if feet.distance(track.anchor.0) > TRAP_M {
                track.anchor = (feet, second);
            }
            if feet.distance(track.sampled_at) > 0.5 {
                track.sampled_at = feet;
                for near in area.around(feet, (VISIT_M / area.cell_m()).ceil() as i32) {
                    let place = area.place(near);
                    if place.has_way_back && place.feet.distance(feet) <= VISIT_M {
                        track.on_area_s = second;
                        is_visited[near as usize] = is_visited[near as usize]
                            || !map.map.geometry.is_blocked(
                                feet + Vec3::Y,
                                place.feet + Vec3::Y,
                                Blocks::PLAYERS,
                            );
                    }
                }
            }
            let trapped_s = second - track.anchor.1.min(track.on_area_s);
            if trapped_s > trapped.0 {
                trapped = (trapped_s, feet);
            }
        });
        second += 1;
        share =
            is_visited.iter().filter(|&&is_visited| is_visited).count() as f32 / area.places().count() as f32;
    }
    let figures = format!(
        "{}: {:.1}% of {:.0} m² visited in {second} s, with {} deaths; the longest stay was {} s, at {:.1}",
        map.name,
        share * 100.0,
        area.places().count() as f32 * area.cell_m() * area.cell_m(),
        game.tallies().iter().map(|tally| tally.deaths).sum::<u64>(),
        trapped.0,
        trapped.1,
    );
    println!("{figures}");
    assert!(share >= WANTED_SHARE && trapped.0 < MAX_TRAPPED_S, "{figures}");
}

#[test]
fn bots_jump_crouch_and_drop_around_a_small_level_and_stay_out_of_its_pit() {
    let mut mesh = Mesh::default();
    let blocks = [
        // The first room, beside a pit that is too deep to jump out of.
        ([-6.0, -4.0, -6.0], [6.0, 0.0, 6.0]),
        ([-6.0, -4.0, 6.0], [6.0, -3.0, 12.0]),
        // A room that can be entered only by crouching.
        ([-18.0, -4.0, -6.0], [-6.0, 0.0, 6.0]),
        ([-8.0, 1.4, -7.0], [-6.0, 9.0, 7.0]),
        // A terrace that takes a jump, and a deck that takes another.
        ([6.0, -4.0, -6.0], [18.0, 0.9, 6.0]),
        ([0.0, -4.0, -14.0], [18.0, 1.8, -6.0]),
    ];
    for (min, max) in blocks {
        mesh.add_box(min.into(), max.into(), Surface(0));
    }
    let spawns = [-4.0, 0.0, 4.0].map(|x| Spawn::new(vec3(x, 0.0, 0.0), 0.0));
    let map = LoadedMap::from_mesh("course", &mesh, Vec::new(), spawns.into(), &["steel"]).unwrap();
    let (content, _) = Config::default().content_for(&["steel"]).unwrap();
    // The bots fight but do no damage. They all spawn in one room, so a life would otherwise last about three seconds,
    // and luck would decide how far they get. No death can free a bot from the pit either.
    check(&map, &content, 3, 0.0, [60, 240]);
}

#[test]
fn bots_climb_to_a_roof_that_only_a_ladder_reaches() {
    let mut mesh = Mesh::default();
    mesh.add_box(vec3(-8.0, -1.0, -4.0), vec3(0.0, 0.0, 4.0), Surface(0));
    mesh.add_box(vec3(0.0, -1.0, -4.0), vec3(10.0, 9.0, 4.0), Surface(0));
    // Walls and a ceiling keep the bots from falling out of the map.
    mesh.add_box(vec3(-8.0, -1.0, -4.0), vec3(10.0, 14.0, 4.0), Surface(0));
    let spawns = [-2.0, 2.0].map(|z| Spawn::new(vec3(-5.0, 0.0, z), 0.0));
    let mut map = LoadedMap::from_mesh("tower", &mesh, Vec::new(), spawns.into(), &["steel"]).unwrap();
    let mut ladder = Marker::new("ladder", MarkerKind::Ladder, vec3(-0.2, 4.5, 0.0));
    ladder.volume = Volume::from_box(ladder.position, vec3(0.4, 9.0, 1.0), Mat3::IDENTITY).ok();
    Arc::make_mut(&mut map.map).markers.push(ladder);
    let (content, _) = Config::default().content_for(&["steel"]).unwrap();
    let area = WalkableArea::new(&map.map, &content.movement);
    assert!(2 * area.places().filter(|place| place.feet.y > 8.0).count() > area.places().count());
    check(&map, &content, 1, 0.0, [30, 240]);
}

/// Plays on one level for up to ten minutes. Unless `TICKSHOT_FULL_MATCHES` is set, it stops at the wanted share.
fn check_level(file: &str, scale: f64) {
    let data = std::env::var("TICKSHOT_DATA").unwrap_or_else(|_| "../shared/data".into());
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(data);
    let mut config = Config::default();
    config.map.file = Some(if file.starts_with("builtin") { file.into() } else { data.join(file) });
    config.map.scale = scale;
    let loaded = config.prepare().unwrap();
    let min_seconds = if std::env::var_os("TICKSHOT_FULL_MATCHES").is_some() { 600 } else { 90 };
    check(&loaded.map, &loaded.content, 16, 1.0, [min_seconds, 600]);
}

macro_rules! levels {
    ($($name:ident: $file:literal at $scale:literal,)*) => {$(
        #[test]
        #[ignore = "is slow, and needs the levels in TICKSHOT_DATA"]
        fn $name() {
            check_level($file, $scale);
        }
    )*};
}

levels! {
    bots_get_around_the_depot: "builtin:depot" at 1.0,
    bots_get_around_cyanide: "levels/cyanide.obj" at 0.125,
    bots_get_around_dive_level: "levels/dive_level.glb" at 1.0,
    bots_get_around_institute: "levels/institute.obj" at 0.125,
    bots_get_around_trespass: "levels/trespass.obj" at 0.125,
    bots_get_around_zdm2: "levels/zdm2.obj" at 0.125,
    bots_get_around_dungeon: "maps/dungeon.obj" at 1.0,
    bots_get_around_nav_test: "maps/nav_test.obj" at 1.0,
}
