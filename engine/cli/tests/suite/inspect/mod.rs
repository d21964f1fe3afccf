//! Tests of `tickshot inspect`: its flags, its errors, recordings that cannot be re-simulated, and its page in a
//! browser.

mod doors;
mod equipment;
mod fixture;
mod format;
mod verdicts;
mod yard;

use std::process::Command;

use tickshot_tools::inspect::{InspectOptions, ShotFilter, inspect};

use self::fixture::*;
use crate::program::{Run, tickshot};

const MISS: [f32; 2] = [0.0, HEAD_RADIUS_M + 0.2];
const HIT: [f32; 2] = [0.0, 0.0];

#[test]
fn one_shot_from_after_a_checkpoint_is_explained_as_on_the_whole_page() {
    let recording = ShootingRange { bob_runs: true, ..ShootingRange::new() }.record(&[MISS, HIT].repeat(25));
    let whole = recording.page(&[]);
    let one = recording.page(&["--shot", "48"]);
    assert!(whole.rows()[48]["at_ms"].as_i64() > Some(12_000));
    assert_eq!((one.rows(), one.shots.as_slice()), (&whole.rows()[48..49], &whole.shots[48..49]));

    let interval = recording.page(&["--from-s", "8", "--to-s", "9"]);
    let is_within = |row: &&serde_json::Value| (8_000..9_000).contains(&row["at_ms"].as_i64().unwrap());
    assert_eq!(interval.rows().len(), 8);
    assert!(interval.rows().iter().eq(whole.rows().iter().filter(is_within)));
}

#[test]
fn asking_for_a_missing_shot_or_too_many_says_what_there_is() {
    let recording = ShootingRange::new().record(&[HIT; 3]);
    assert!(recording.run(&["--shot", "3"]).refused().contains("no shot 3: they are numbered from 0 to 2"));
    assert!(recording.run(&["--from-s", "9", "--to-s", "8"]).refused().contains("less than --to-s"));
    assert!(recording.run(&["--from-s", "90"]).refused().contains("which is before --from-s"));
    assert!(!recording.out.exists());

    let limited = |max_shots| {
        inspect(&InspectOptions {
            file: &recording.file,
            filter: ShotFilter::Between(0.0..1e9),
            max_shots,
            rules: None,
        })
    };
    let error = limited(2).err().unwrap().to_string();
    assert!(
        error.contains("3 shots are too many for one page, which holds 2: pick one with --shot"),
        "{error}"
    );
    assert_eq!(limited(3).unwrap().shots, 3);
}

#[test]
fn page_never_replaces_a_recording_by_any_of_its_names() {
    let recording = ShootingRange::new().record(&[]);
    let before = std::fs::read(&recording.file).unwrap();
    std::fs::hard_link(&recording.file, &recording.out).unwrap();
    assert!(recording.run(&[]).refused().contains("is a recording, and the page would replace it"));
    let file = recording.file.to_str().unwrap();
    tickshot(["inspect", file, "--out", file]).refused();
    assert_eq!(std::fs::read(file).unwrap(), before);

    std::fs::remove_file(&recording.out).unwrap();
    assert!(recording.page(&[]).rows().is_empty());
    let page = recording.out.to_str().unwrap();
    assert!(tickshot(["inspect", page, "--out", file]).refused().contains("is not a tickshot recording"));
}

#[test]
fn recording_that_was_cut_off_shows_what_it_holds() {
    let recording = ShootingRange::new().record(&[HIT; 16]);
    let bytes = std::fs::read(&recording.file).unwrap();
    std::fs::write(&recording.file, &bytes[..bytes.len() * 19 / 20]).unwrap();
    let page = recording.page(&[]);
    assert!(page.catalog["notices"][0].as_str().unwrap().contains("cut short"));
    assert!((1..=16).contains(&page.rows().len()));
    assert!(page.shots.iter().all(|shot| shot["approximate"] == false));
}

#[test]
fn recording_that_cannot_be_simulated_shows_every_shot_and_says_what_is_approximate() {
    let simulation = format!("\"simulation\":{}", tickshot::recording::SIMULATION);
    let older = format!("\"simulation\":{}", "0".to_owned() + &" ".repeat(simulation.len() - 14));
    for (old, new, cause) in [
        (simulation.as_str(), older.as_str(), "simulation version 0"),
        ("\"own_rules\":false", "\"own_rules\":true ", "which this program lacks"),
        ("\"seed\":1", "\"seed\":2", "comes out otherwise from tick"),
        ("\"loadout\":", "\"carried\":", "the built-in character stands in"),
    ] {
        let mut range = ShootingRange { bob_runs: true, ..ShootingRange::new() };
        range.wall(BRICK, 20.0, 0.5, 1.2);
        let recording = range.record(&[HIT, MISS, [0.0, -1.2]]);
        let exact = recording.page(&[]);
        recording.patch_json(old, new);
        let page = recording.page(&[]);

        let notices = page.catalog["notices"].to_string();
        assert!(notices.contains(cause) && notices.contains("are approximate"), "{notices}");
        assert_eq!([0, 2].map(|row| page.verdicts()[row]), [0, 2].map(|row| exact.verdicts()[row]));
        assert!(
            (number_after(page.verdicts()[1], "missed the head by about ") - 0.2).abs() < 0.07,
            "{cause}"
        );
        assert_eq!(page.outcomes(2), ["stopped by cover"]);
        for (shot, exact) in page.shots.iter().zip(&exact.shots) {
            assert!(shot["approximate"] == true && list(&shot["surveys"]).is_empty());
            assert!(point(&shot["key"]).distance(point(&exact["key"])) < 0.3);
            assert_eq!(shot["crossings"][0]["after_j"], exact["crossings"][0]["after_j"]);
            assert!(!list(&shot["bodies"][0]["rewound"]["poses"]).is_empty());
        }
    }
}

#[test]
#[ignore = "needs Chromium, and Node with the packages that .ci/inspector installs"]
fn page_works_in_a_browser() {
    let mut range = ShootingRange { bob_runs: true, rtt_ms: 200, ..ShootingRange::new() };
    range.names = ["</script><img src=x onerror=f()>", "<b>Bob</b> &amp; \"'"];
    range.wall(BRICK, 28.0, 0.5, 0.9);
    let recording = range.record(&[HIT, MISS, [0.0, -0.45], [0.0, -1.3]].repeat(12));
    recording.run(&[]).done();
    let (yard, _) = yard::record();
    yard::exact_page(&yard);
    let mut test = Command::new("npm");
    test.arg("test")
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tools/inspector"))
        .env("RANGE_PAGE", &recording.out)
        .env("YARD_PAGE", &yard.out);
    let run = Run::of(&mut test);
    assert_eq!(run.code, 0, "{}{}", run.stdout, run.stderr);
}
