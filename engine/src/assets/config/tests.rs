//! Tests of reading a config, of its error messages, and of matching surfaces to materials.

use glam::Vec3;
use tap::Tap;

use super::*;

fn parse(text: &str) -> Result<Config, LoadError> {
    Config::from_document(Document::parse(Path::new("etc/a.toml"), text)?)
}

fn materials(text: &str, surfaces: &[&str]) -> (Vec<String>, Vec<String>) {
    let (content, warnings) = parse(text).unwrap().content_for(surfaces).unwrap();
    (content.surfaces.iter().map(|id| content.materials[usize::from(id.0)].name.clone()).collect(), warnings)
}

#[test]
fn each_table_reaches_its_setting_and_leaves_the_rest_alone() {
    let text = "server.max_players = 10\ndrive.buffer_ticks = 2\nlag-compensation.trades = true\nrules.health = 50\n\
                map.scale = 2\nair.wind_mps = [1, 2, 3]\nair.pressure_hpa = 900\nair.temperature_c = -5\n\
                air.humidity_percent = 40\ncontent.loadout = 'pistol'\nsurfaces.default = 'wood'";
    let mut expected = Config::default();
    expected.settings.server.max_players = 10;
    expected.settings.drive.buffer_ticks = Some(2);
    expected.settings.lag_compensation.trades = true;
    expected.settings.rules.health = 50;
    expected.map.scale = 2.0;
    let wind_mps = Vec3::new(1.0, 2.0, 3.0);
    expected.air = Air::default().tap_mut(|air| {
        air.temperature_c = -5.0;
        air.pressure_hpa = 900.0;
        air.humidity_percent = 40.0;
        air.wind_mps = wind_mps;
    });
    expected.content.loadout = vec!["pistol".into()];
    expected.surfaces.default = "wood".into();
    assert_eq!(parse(text).unwrap(), expected);
}

#[test]
fn paths_are_relative_to_the_file() {
    let config = parse("map.file = \"maps\\town.glb\"\ncontent.mods = 'mods'").unwrap();
    assert_eq!(
        (config.map.file, config.content.mods),
        (Some("etc/maps/town.glb".into()), Some("etc/mods".into()))
    );
    assert_eq!(parse("map.file = 'builtin'\ncontent.mods = ''").unwrap(), Config::default());
}

#[test]
fn rotation_lists_files_or_tables_and_starts_with_the_first_that_has_rounds() {
    let maps = "[{ file = 'a.obj', rounds = 0 }, 'b.glb', { file = 'builtin', scale = 2, rounds = 5 }]";
    let config = parse(&format!("[rotation]\nrounds = 3\nmaps = {maps}")).unwrap();
    let read: Vec<_> =
        config.rotation.iter().map(|entry| (entry.map.file.clone(), entry.map.scale, entry.rounds)).collect();
    assert_eq!(
        read,
        [(Some("etc/a.obj".into()), 1.0, 0), (Some("etc/b.glb".into()), 1.0, 3), (None, 2.0, 5)]
    );
    assert_eq!(config.map.name(), "b");
}

#[test]
fn an_error_found_at_any_stage_is_reported_at_its_line() {
    for (text, message) in [
        ("[sever]", "1: `sever` is not a known key; did you mean `server`?"),
        ("[server]\n\nmax_players = 500", "3: `server.max_players` is 500, but must be from 1 to 254"),
        ("[air]\npressure_hpa = 29.92", "2: `air.pressure_hpa` is 29.92, but must be from"),
        ("[map]\nscale = 0", "2: `map.scale` is 0"),
        ("[rotation]\nmaps = [\n'a.obj',\n{ scale = 0 }]", "4: `rotation.maps[1].scale` is 0"),
        ("[rotation]\nrounds = 1001", "2: `rotation.rounds` is 1001, but must be from 0 to 1000"),
        ("[rotation]\nrounds = 0\nmaps = 'a.obj'", "3: `rotation.maps` has no map with any rounds"),
        ("rotation.maps = 'a.obj'\n[map]\nfile = 'b.obj'", "2: `map` cannot be set beside a rotation"),
        ("[content]\nloadout = []", "2: `content.loadout` has 0 weapons"),
        (
            "[content]\nloadout = [\n'pistol',\n'carbin']",
            "4: `content.loadout[1]` is \"carbin\", which is not known; did you mean `carbine`?",
        ),
        (
            "[content]\ncharacter = 'humna'",
            "2: `content.character` is \"humna\", which is not known; did you mean `human`?",
        ),
        (
            "[surfaces.patterns]\n'*a' = 'wood'\n'a*' = 'stel'",
            "3: `surfaces.patterns.a*` is \"stel\", which is not known; did you mean `steel`?",
        ),
    ] {
        let error = parse(text).and_then(|config| config.content_for(&["a"])).unwrap_err().to_string();
        assert!(error.starts_with(&format!("etc/a.toml:{message}")), "{error}");
    }
}

#[test]
fn the_first_matching_pattern_comes_before_a_materials_own_words() {
    let text = "[surfaces.patterns]\n'wall_?' = 'drywall'\n'*all*' = 'brick'";
    let (found, warnings) = materials(text, &["Wall_1", "wall_glass", "glass"]);
    assert_eq!((found, warnings), (vec!["drywall".into(), "brick".into(), "glass".into()], vec![]));
}

#[test]
fn an_unmatched_surface_and_an_unused_pattern_each_get_a_warning() {
    let (found, warnings) =
        materials("[surfaces]\ndefault = 'steel'\npatterns.gate = 'wood'", &["Material.001"]);
    assert_eq!(found, ["steel"]);
    assert!(
        matches!(&warnings[..], [first, second] if first.contains("steel: \"Material.001\"") && second.contains("\"gate\""))
    );
}

#[test]
fn the_defaults_start_with_the_carbine_and_leave_nothing_to_warn_of() {
    let Loaded { content, map, warnings, .. } = Config::default().prepare().unwrap();
    let first = content.weapon(content.loadout[0]);
    assert_eq!(
        (&*first.name, first.magazine, &*content.cartridge(first.ammo).name),
        ("carbine", 30, "5.56x45")
    );
    assert_eq!((content.surfaces.len(), warnings), (map.map.surface_names.len(), vec![]));
}

#[test]
fn built_in_map_is_not_a_path_and_is_found_by_a_client_whose_config_does_not_name_it() {
    let server = parse("rotation.maps = ['builtin:depot', 'builtin']").unwrap().prepare().unwrap().map;
    assert_eq!(server.name, "builtin:depot");
    let wanted = crate::client::WantedMap { name: crate::ShortText::new(&server.name), hash: server.hash };
    let (_, found) = parse("map.file = 'absent.obj'").unwrap().find_map(&wanted).unwrap();
    assert_eq!(found.hash, server.hash);
}
