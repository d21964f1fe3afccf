//! Tests of `tickshot map info` and `tickshot map trace`.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::program::{Run, tickshot};

/// Two walls across X, at 2 m and at 6 m.
const WALLS: &str = "v 2 0 0\nv 2 4 0\nv 2 0 4\nv 6 0 0\nv 6 4 0\nv 6 0 4\n\
                     usemtl brick, red\nf 1 2 3\nusemtl =cmd()\x1b[2J\nf 4 5 6\n";

fn with_walls(action: &str, segments: &str, flags: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("walls.obj"), WALLS).unwrap();
    std::fs::write(folder.path().join("lines.csv"), segments).unwrap();
    Run::of(crate::program::command(["map", action, "walls.obj"]).args(flags).current_dir(&folder))
}

fn trace(segments: &str) -> Run {
    with_walls("trace", segments, &["--segments", "lines.csv"])
}

#[test]
fn info_describes_the_map_as_scaled_and_rotated() {
    let info: Value =
        serde_json::from_str(&with_walls("info", "", &["--json", "--scale", "2", "--up", "Z"]).done())
            .unwrap();
    assert_eq!(
        [&info["triangles"], &info["min"], &info["max"]],
        [&json!(2), &json!([4., 0., -8.]), &json!([12., 8., 0.])]
    );
    assert_eq!(info["materials"], json!(["=cmd()\x1b[2J", "brick, red"]));
    assert!(with_walls("info", "", &[]).done().contains(r"=cmd()\u{1b}[2J, brick, red"));
    assert!(with_walls("info", "", &["--scale", "0"]).refused().contains("`map.scale` is 0"));
}

#[test]
fn a_config_gives_the_map_and_flags_override_it() {
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("server.toml");
    std::fs::write(folder.path().join("walls.obj"), WALLS).unwrap();
    std::fs::write(&config, "[map]\nfile = 'walls.obj'\nscale = 2").unwrap();
    for (flags, max) in [(&[][..], [12., 8., 8.]), (&["--scale", "3"], [18., 12., 12.])] {
        let info =
            tickshot(["map", "info", "--json", "--config", config.to_str().unwrap()].iter().chain(flags));
        assert_eq!(serde_json::from_str::<Value>(&info.done()).unwrap()["max"], json!(max));
    }
    assert!(tickshot(["map", "info"]).refused().contains("FILE"));
}

#[test]
fn info_accepts_the_word_builtin() {
    assert!(tickshot(["map", "info", "builtin"]).done().contains("lift_1"));
}

#[test]
fn info_lists_markers() {
    let info: Value =
        serde_json::from_str(&tickshot(["map", "info", "builtin:depot", "--json"]).done()).unwrap();
    let site = info["markers"].as_array().unwrap().last().unwrap();
    assert_eq!(
        [&site["name"], &site["kind"], &site["properties"], &site["max"]],
        [&json!("Site_B"), &json!("site"), &json!({"label": "B"}), &json!([35., 3., -18.])]
    );
    assert!(
        tickshot(["map", "info", "builtin:depot"]).done().contains("Site_A: site at [-30.00, 0.00, -21.00]")
    );
}

#[test]
fn plot_draws_a_map_that_has_nowhere_to_stand() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("plan.svg");
    with_walls("info", "", &["--plot", file.to_str().unwrap()]).done();
    let svg = std::fs::read_to_string(&file).unwrap();
    assert!(svg.contains("0 m² walkable") && svg.contains("class=\"line wall\" transform"), "{svg}");
    assert!(with_walls("info", "", &["--plot", "walls.obj"]).refused().contains(".svg"));
}

#[test]
fn trace_lists_crossings_nearest_first_from_any_usual_csv_with_names_kept_as_text() {
    let expected = "segment,distance_m,material\n0,1.5000,\"brick, red\"\n0,5.5000,'=cmd()\\u{1b}[2J\n\
                    2,3.0000,'=cmd()\\u{1b}[2J\n2,7.0000,\"brick, red\"\n";
    for segments in [
        "x0,y0,z0,x1,y1,z1\n0.5,1,1,9,1,1\n1,1,1,1,1,1\n9,1,1,0,1,1",
        "\u{feff}Sight lines\r\n\r\nX0;Y0;Z0;X1;Y1;Z1\r\n0,5;1;1;9;1;1\r\n;;;;;\r\n1;1;1;1;1;1\r\n9;1;1;0;1;1\r\n",
        "id\tx1\ty1\tz1\tx0\ty0\tz0\na\t9\t1\t1\t\"0.5\"\t1\t1\n# note\nb\t1\t1\t1\t1\t1\t1\nc\t0\t1\t1\t 9e0 \t1\t1\n",
    ] {
        assert_eq!(trace(segments).done(), expected, "{segments}");
    }
}

#[test]
fn a_bad_segment_is_named_by_line_and_column() {
    for (rows, expected) in [
        ("0,0,0,1,1,1\n\n0,0,0,1,nan,1", "lines.csv:4: `y1` is \"nan\""),
        ("#N/A,0,0,1,1,1", "lines.csv:2: `x0` is \"#N/A\""),
        ("0,0,0,1,1", "lines.csv:2: `z1` is \"\""),
        ("0,5,0,0,1,1,1", "lines.csv:2: has 7 cells, and the header has 6"),
    ] {
        let message = trace(&format!("x0,y0,z0,x1,y1,z1\n{rows}")).refused();
        assert!(message.contains(expected), "{message}");
    }
    assert!(trace("0,0,0,1,1,1").refused().contains("has no header row"));
}

#[test]
fn a_number_that_could_have_a_thousands_separator_is_refused() {
    for (rows, expected) in [
        ("-1.200;1,25;0,5;1.200;1,25;0,5", "lines.csv:2: \"-1.200\" and \"1,25\" mix points and commas"),
        ("0.5;1;1;9;1;1\n\n0;1;1;1,200;1;1", "lines.csv:4: \"1,200\" and \"0.5\" mix points and commas"),
        ("0;1;1;1.200;1;1\n0,5;1;1;9;1;1", "lines.csv:2: \"1.200\" and \"0,5\" mix points and commas"),
        ("0;1;1;9;1;1\n0;1;1;1.200;1;1", "lines.csv:3: the point in \"1.200\" could be"),
        ("0;1;1;1.200,5;1;1", "thousands separators are not read"),
    ] {
        let message = trace(&format!("x0;y0;z0;x1;y1;z1\n{rows}")).refused();
        assert!(message.contains(expected), "{message}");
    }
    for row in ["0.500;1;1;3.000;1;1", "0,500;1;1;3,000;1;1", "0.5;1;1;3,25;1;1"] {
        let crossings = trace(&format!("x0;y0;z0;x1;y1;z1\n{row}")).done();
        assert_eq!(crossings, "segment,distance_m,material\n0,1.5000,\"brick, red\"\n", "{row}");
    }
}

/// Returns the cells of each row below the header.
fn table(text: &str) -> Vec<Vec<String>> {
    text.lines().skip(1).map(|row| row.split(',').map(str::to_owned).collect()).collect()
}

#[test]
#[ignore = "needs the reference maps in TICKSHOT_DATA"]
fn reference_maps_match_their_counts_bounds_and_crossings() {
    let folder = crate::reference_data().join("maps");
    let read = |file: PathBuf| table(&std::fs::read_to_string(file).unwrap());
    let number = |cell: &String| cell.parse::<f64>().unwrap();
    let maps = read(folder.join("maps.csv"));
    assert!(!maps.is_empty());
    for row in maps {
        let file = folder.join(&row[0]);
        let tolerance_m = number(&row[8]);
        let name = file.to_str().unwrap();
        let segments = file.with_extension("segments.csv");
        let info: Value = serde_json::from_str(&tickshot(["map", "info", name, "--json"]).done()).unwrap();
        assert_eq!(info["triangles"].to_string(), row[1], "{name}");
        for (index, expected) in row[2..8].iter().enumerate() {
            let found = info[["min", "max"][index / 3]][index % 3].as_f64().unwrap();
            assert!((found - number(expected)).abs() <= tolerance_m, "{name}: {info}");
        }
        let found = table(&tickshot(["map", "trace", name, "--segments", segments.to_str().unwrap()]).done());
        let expected = read(file.with_extension("crossings.csv"));
        for (found, expected) in found.iter().zip(&expected) {
            let error_m = (number(&found[1]) - number(&expected[1])).abs();
            assert!(found[0] == expected[0] && error_m <= tolerance_m, "{name}: {found:?}, not {expected:?}");
        }
        assert_eq!(found.len(), expected.len(), "{name}");
    }
}
