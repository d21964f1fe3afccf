//! Tests of `tickshot init`, `tickshot check` and the config flags that every command shares.

use std::fs;
use std::path::Path;

use tickshot::assets::Config;
use tickshot::assets::map::load_map;
use tickshot_assets::Document;

use crate::program::{Run, command};

const FLOOR: &str = "v -900 0 -900\nv -900 0 900\nv 900 0 900\nv 900 0 -900\nusemtl Lino\nf 1 2 3 4\n";

fn run(folder: &Path, args: &str) -> Run {
    Run::of(command(args.split(' ')).current_dir(folder))
}

#[test]
fn the_written_config_is_the_defaults_and_its_example_mod_loads() {
    let folder = tempfile::tempdir().unwrap();
    run(folder.path(), "init").done();
    let mut expected = Config::default();
    expected.content.mods = Some(folder.path().join("mods"));
    assert_eq!(Config::load(folder.path().join("tickshot.toml")).unwrap(), expected);
    let report = run(folder.path(), "check --strict --config tickshot.toml").done();
    assert!(report.contains("6.5-creedmoor") && report.ends_with("valid\n"), "{report}");
}

/// The list of keys comes from the error for an unknown key, which names every key of that table.
#[test]
fn the_written_config_and_the_manual_have_every_key() {
    let folder = tempfile::tempdir().unwrap();
    run(folder.path(), "init").done();
    let file = folder.path().join("tickshot.toml");
    let written = fs::read_to_string(&file).unwrap();
    let manual = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/configuration.md");
    let manual = fs::read_to_string(manual).unwrap();
    let document: serde_json::Value = Document::read(&file).unwrap().deserialize().unwrap();
    let keys_of = |heading: &str| {
        fs::write(&file, format!("{heading}\nqqq = 1")).unwrap();
        let cause = Config::load(&file).unwrap_err().cause;
        let listed = cause.split_once("choose from ").unwrap().1;
        listed.split(", ").map(|key| key.trim_matches('`').to_owned()).collect::<Vec<_>>()
    };
    for table in keys_of("") {
        for key in keys_of(&format!("[{table}]")) {
            let is_commented_out = written.contains(&format!("\n# {key} = "));
            assert!(
                document[&table].get(&key).is_some() || is_commented_out,
                "init leaves out {table}.{key}"
            );
            assert!(manual.contains(&format!("`{key}`")), "the manual leaves out {table}.{key}");
        }
    }
}

#[test]
fn init_replaces_nothing_unless_forced() {
    let folder = tempfile::tempdir().unwrap();
    let files = ["tickshot.toml", "mods/example.toml"].map(|name| folder.path().join(name));
    let are_unchanged = || files.each_ref().map(|file| fs::read_to_string(file).unwrap() == "# mine");
    run(folder.path(), "init").done();
    for file in &files {
        fs::write(file, "# mine").unwrap();
    }
    assert!(run(folder.path(), "init").refused().contains("--force"));
    run(folder.path(), "init --config other.toml").done();
    assert_eq!(are_unchanged(), [true, true]);
    run(folder.path(), "init --force").done();
    assert_eq!(are_unchanged(), [false, false]);
}

#[test]
fn flags_override_the_file_and_warnings_fail_only_a_strict_check() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text| fs::write(folder.path().join(name), text).unwrap();
    write("a.toml", "map.file = 'absent.obj'\nmap.scale = 1000\ncontent.mods = 'absent'");
    write("floor.obj", FLOOR);
    write("mod.toml", "[ammo.mine]\nbase = '9x19'");
    let check = "check --config a.toml --map floor.obj --scale 0.01 --mods mod.toml";
    let lenient = run(folder.path(), check);
    assert!(lenient.stderr.contains("warning") && lenient.stderr.contains("Lino"), "{lenient:#?}");
    let report = lenient.done();
    assert!(report.contains("knife-blade, mine") && report.contains("\"Lino\" is concrete"), "{report}");
    assert_eq!(run(folder.path(), &format!("{check} --strict")).code, 1);
    let json: serde_json::Value =
        serde_json::from_str(&run(folder.path(), &format!("{check} --json")).done()).unwrap();
    assert_eq!(json["content"]["ammo"][8]["mass_g"], 8.04);
}

#[test]
fn check_prints_the_hash_that_a_joining_client_must_have() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.toml");
    fs::write(&file, "map.file = 'floor.obj'\nmap.scale = 0.01").unwrap();
    fs::write(folder.path().join("floor.obj"), FLOOR).unwrap();
    let map = load_map(&Config::load(&file).unwrap().map, &Default::default()).unwrap();
    let hash = format!("{:016x}", map.hash);
    assert!(run(folder.path(), "check --config a.toml").done().contains(&format!("hash {hash}\n")));
    let json: serde_json::Value =
        serde_json::from_str(&run(folder.path(), "check --config a.toml --json").done()).unwrap();
    assert_eq!(json["map_hash"], hash);
}

#[test]
fn check_lists_public_host_names_and_warns_of_an_address_that_the_socket_cannot_serve() {
    let folder = tempfile::tempdir().unwrap();
    let check = |addresses: &str| -> serde_json::Value {
        fs::write(folder.path().join("a.toml"), format!("server.public_addresses = {addresses}")).unwrap();
        serde_json::from_str(&run(folder.path(), "check --config a.toml --json").done()).unwrap()
    };
    let json = check("['play.invalid:9', '192.0.2.5:9']");
    assert_eq!(json["public_hosts"], serde_json::json!(["play.invalid:9"]));
    assert_eq!(json["has_fixed_seed"], false);
    assert_eq!(json["settings"]["server"]["public_addresses"], serde_json::json!(["192.0.2.5:9"]));
    assert_eq!(json["warnings"], serde_json::json!([]));
    let json = check("['[2001:db8::5]:9']");
    assert!(json["warnings"][0].as_str().unwrap().contains("cannot serve IPv6"), "{}", json["warnings"]);
}

#[test]
fn an_error_in_a_mod_that_no_player_uses_still_fails_the_check() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.toml"), "[ammo.spare]\nbase = '9x19'\nmass_g = -8").unwrap();
    let error = run(folder.path(), "check --mods .").refused();
    assert!(error.contains("a.toml:3: `ammo.spare.mass_g` is -8"), "{error}");
}
