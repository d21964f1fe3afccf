//! Tests of how `check` and `map trace` show what the loader made of an exported map.

use serde_json::{Value, json};

use crate::program::{Run, command};

/// A floor, and then across X: a clip at 2 m, glass at 4 m, a trigger at 6 m and a sky at 10 km.
const LEVEL: &str = "o Floor\nv -9 0 -9\nv -9 0 9\nv 9 0 9\nv 9 0 -9\nf 1 2 3 4\n\
                     o Edge\nusemtl clip\nv 2 0 0\nv 2 4 0\nv 2 0 4\nf -3 -2 -1\n\
                     o Pane\nusemtl glass\nv 4 0 0\nv 4 4 0\nv 4 0 4\nf -3 -2 -1\n\
                     o Exit\nusemtl trigger\nv 6 0 0\nv 6 4 0\nv 6 0 4\nf -3 -2 -1\n\
                     o Skybox\nusemtl clouds\nv 10000 0 0\nv 10000 400 0\nv 10000 0 400\nf -3 -2 -1\n";

fn run(arguments: &str, config: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("level.obj"), LEVEL).unwrap();
    std::fs::write(folder.path().join("a.toml"), format!("[map]\nfile = 'level.obj'\n{config}")).unwrap();
    std::fs::write(folder.path().join("a.csv"), "x0,y0,z0,x1,y1,z1\n0,1,1,16384,1,1\n").unwrap();
    Run::of(command(arguments.split(' ')).args(["--config", "a.toml"]).current_dir(&folder))
        .done()
        .to_string()
}

#[test]
fn trace_covers_the_whole_file_unless_it_is_asked_for_one_property() {
    let crossed = |flags: &str, config| {
        let rows = run(&format!("map trace --segments a.csv{flags}"), config);
        rows.lines().skip(1).map(|row| row[2..].to_owned()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(crossed("", ""), "2.0000,clip 4.0000,glass 6.0000,trigger 10000.0000,clouds");
    assert_eq!(crossed(" --only players", ""), "2.0000,clip 4.0000,glass");
    assert_eq!(crossed(" --only bullets", ""), "4.0000,glass");
    assert_eq!(crossed(" --only sight", ""), "");
    assert_eq!(
        crossed(" --only sight", "[[map.parts]]\nnodes = 'pane'\nblocks_sight = true"),
        "4.0000,glass"
    );
    let info: Value = serde_json::from_str(&run("map info --json", "")).unwrap();
    assert_eq!([&info["triangles"], &info["max"]], [&json!(6), &json!([10_000., 400., 400.])]);
}

#[test]
fn check_lists_each_decision_and_says_when_spawn_points_were_guessed() {
    let text = run("check", "");
    assert!(text.contains("left out: \"Skybox\" (clouds). Reason: named as a sky"), "{text}");
    assert!(
        text.contains("guessed") && !run("check", "spawns = { position_m = [0, 0, 0] }").contains("guessed")
    );
    let report: Value = serde_json::from_str(&run("check --json", "")).unwrap();
    let decisions = report["decisions"].as_array().unwrap();
    let actions: Vec<_> = decisions.iter().map(|decision| [&decision["name"], &decision["action"]]).collect();
    assert_eq!(json!(actions), json!([["Edge", "players_only"], ["Exit", "marker"], ["Skybox", "left_out"]]));
    assert_eq!(report["spawns_guessed"], true);
}
