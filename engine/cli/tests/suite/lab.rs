//! Tests of `tickshot lab`. They check the targets that the netcode must reach, and that the lab detects failures.

use std::path::Path;

use serde_json::Value;

use crate::program::tickshot;

const TICK_MS: f64 = 7.8125;
const SHORT: &str = "--shots 120";
const FULL: &str = "--shots 5000";
const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios/bad-wifi.toml");

/// The JSON that `tickshot lab --json` printed.
#[derive(Debug, PartialEq)]
struct LabOutput(Value);

impl LabOutput {
    #[track_caller]
    fn of(args: &str) -> Self {
        Self::of_scenario(None, args)
    }

    #[track_caller]
    fn of_scenario(file: Option<&str>, args: &str) -> Self {
        let printed =
            tickshot(["lab", "--json"].into_iter().chain(file).chain(args.split_whitespace())).done();
        Self(serde_json::from_str(&printed).unwrap())
    }

    /// Returns the number at a path such as `clients/0/shots`.
    #[track_caller]
    fn get(&self, path: &str) -> f64 {
        let value = self.0.pointer(&format!("/{path}")).and_then(Value::as_f64);
        value.unwrap_or_else(|| panic!("no {path} in {}", self.0))
    }

    #[track_caller]
    fn assert(&self, path: &str, range: impl std::ops::RangeBounds<f64> + std::fmt::Debug) -> &Self {
        assert!(range.contains(&self.get(path)), "{path} is not in {range:?}: {}", self.0);
        self
    }

    /// Asserts that the input delay and the view delay are at least the link's one-way latency, and not much more.
    /// Good agreement could otherwise come from long buffering.
    #[track_caller]
    fn assert_delays_are_bounded(&self, rtt_ms: f64, jitter_ms: f64) -> &Self {
        let allowed = rtt_ms / 2.0..=rtt_ms / 2.0 + jitter_ms + 32.0;
        self.assert("input_delay_ms", allowed.clone()).assert("view_delay_ms", allowed)
    }

    /// Asserts that the fire rate was high, and that a fair share of the shots hit and a fair share missed.
    #[track_caller]
    fn assert_enough_hits_and_misses(&self) -> &Self {
        let shots = self.get("shots");
        self.assert("shots", 5.0 * self.get("seconds")..).assert("hits_seen", 0.1 * shots..0.8 * shots)
    }
}

fn clean_links(range_m: u32, length: &str) {
    for rtt_ms in [0.0, 35.0, 150.0, 290.0] {
        LabOutput::of(&format!("--rtt-ms {rtt_ms} --range-m {range_m} {length}"))
            .assert_enough_hits_and_misses()
            .assert("agreement", 0.999..)
            .assert("corrections_per_minute", ..=0.0)
            .assert_delays_are_bounded(rtt_ms, 0.0);
    }
}

fn lossy_link(range_m: u32, length: &str) {
    LabOutput::of(&format!("--rtt-ms 100 --jitter-ms 10 --loss-percent 5 --range-m {range_m} {length}"))
        .assert_enough_hits_and_misses()
        .assert("agreement", 0.99..)
        .assert("corrections_per_minute", ..6.0)
        .assert("buffer_changes_per_minute", ..12.0)
        .assert_delays_are_bounded(100.0, 10.0);
}

fn platform(length: &str) {
    let output = LabOutput::of(&format!("platform --rtt-ms 150 {length}"));
    output.assert("corrections_per_minute", ..=0.0).assert_delays_are_bounded(150.0, 0.0);
    for client in 0..3 {
        output
            .assert(&format!("clients/{client}/agreement"), 0.99..)
            .assert(&format!("clients/{client}/moved_share"), 0.3..)
            .assert(&format!("clients/{client}/hits_taken"), 0.05 * output.get("shots")..);
    }
}

fn peek(length: &str) {
    let output = LabOutput::of(&format!("peek --rtt-ms 35 {length}"));
    output.assert("peeks", 5.0..).assert("peeker_advantage_ms", 35.0..=35.0 + 3.0 * TICK_MS);
    output.assert_delays_are_bounded(35.0, 0.0);
    output.assert("reveals", 10.0..).assert("late_reveals", ..=0.0).assert("withheld", 0.1..);
    // This compares two independent measurements. A peek reaches the holder after one input delay and one view delay.
    let both_ms = output.get("input_delay_ms") + output.get("view_delay_ms");
    output.assert("peeker_advantage_ms", both_ms - 2.0 * TICK_MS..=both_ms);
}

fn very_bad_link(length: &str) {
    let link = "--rtt-ms 1000 --loss-percent 25 --duplication-percent 25 --max-ping-ms 0";
    let output = LabOutput::of(&format!("{link} {length}"));
    let hits = output.get("server_hits");
    output
        .assert("events_missing", ..=0.0)
        .assert("events_misplaced", ..=0.0)
        .assert("shots_refused", ..=0.0);
    output.assert("server_hits", 1.0..).assert("hits_confirmed", hits..=hits);
}

#[test]
fn both_ends_agree_on_clean_links_at_20_m() {
    clean_links(20, SHORT);
}

#[test]
fn both_ends_agree_on_clean_links_at_400_m() {
    clean_links(400, SHORT);
}

#[test]
fn both_ends_agree_under_jitter_and_loss() {
    lossy_link(20, "--shots 800");
    lossy_link(400, "--shots 1500");
}

#[test]
fn players_who_are_carried_or_pushed_are_not_corrected() {
    platform("--shots 400");
}

#[test]
fn players_who_climb_swim_and_use_abilities_are_not_corrected_in_any_drive_mode() {
    for drive in ["buffered", "arrival", "lockstep", "rollback"] {
        let output = LabOutput::of(&format!("course --rtt-ms 150 --seconds 12 --drive {drive}"));
        output.assert("corrections_per_minute", ..=0.0).assert("agreement", 0.99..);
        for count in ["climbs", "swims", "dashes", "double_jumps", "aims", "door_uses"] {
            output.assert(count, 3.0..);
        }
    }
}

#[test]
fn shots_agree_past_swinging_doors_and_through_breaking_glass() {
    for (link, min_agreement) in [("--rtt-ms 150", 0.999), ("--rtt-ms 150 --loss-percent 5", 0.99)] {
        let output = LabOutput::of(&format!("props --shots 500 {link}"));
        output.assert("agreement", min_agreement..).assert("hits_seen", 50.0..);
        output.assert("door_commands", 20.0..).assert("panes_broken", 10.0..);
    }
}

#[test]
fn each_fog_of_war_figure_gets_worse_without_culling_or_without_look_ahead() {
    let sight = |flags: &str| {
        LabOutput::of(&format!(
            "sight --map builtin:depot --players 12 --fps 60 --seconds 15 --rtt-ms 150 {flags}"
        ))
    };
    let usual = sight("");
    usual.assert("withheld", 0.75..).assert("missing", ..=0.0005).assert("late_reveals", ..=0.0);
    usual.assert("reveals", 30.0..);
    sight("--visibility all").assert("withheld", ..=0.001).assert("missing", ..=usual.get("missing"));

    let without_look_ahead = sight("--visibility-look-ahead-ms 0");
    without_look_ahead.assert("missing", usual.get("missing") + 0.002..).assert("late_reveals", 0.05..);
    without_look_ahead.assert("missing_examples/0/frames", 1.0..);
}

#[test]
#[ignore = "needs the reference data"]
fn real_levels_withhold_most_hidden_enemies_and_no_visible_one() {
    let mut spawn_reveals = 0.0;
    for (name, scale) in [
        ("zdm2.obj", 0.125),
        ("institute.obj", 0.125),
        ("trespass.obj", 0.125),
        ("cyanide.obj", 0.125),
        ("dive_level.glb", 1.0),
    ] {
        let file = crate::reference_data().join("levels").join(name);
        let flags = format!("--scale {scale} --players 10 --fps 60 --seconds 10 --rtt-ms 100");
        let args = ["lab", "sight", "--json", "--map", file.to_str().unwrap()];
        let printed = tickshot(args.into_iter().chain(flags.split(' '))).done();
        let output = LabOutput(serde_json::from_str(&printed).unwrap());
        output.assert("withheld", 0.75..).assert("missing_frames", ..=0.0).assert("visible_frames", 500.0..);
        spawn_reveals += output.get("spawn_reveals");
    }
    assert!(spawn_reveals >= 10.0, "{spawn_reveals}");
}

#[test]
fn flags_that_do_not_apply_to_a_scenario_are_refused() {
    for (args, expected) in [
        ("duel --map builtin:depot", "apply only to sight"),
        ("peek --players 4", "--players applies only"),
        ("sight --players 255", "from 2 to 254"),
        ("sight --shots 10", "nobody fires"),
    ] {
        let message = tickshot(["lab"].into_iter().chain(args.split(' '))).refused();
        assert!(message.contains(expected), "{args}: {message}");
    }
}

#[test]
fn rollback_agrees_at_low_frame_rates_and_replays_nothing_on_a_clean_link() {
    for fps in [10, 30] {
        LabOutput::of(&format!("platform --drive rollback --fps {fps} --seconds 10 --seed 2"))
            .assert("hits_seen", 30.0..)
            .assert("agreement", 0.999..)
            .assert("corrections_per_minute", ..=0.0)
            .assert("ticks_replayed", ..=0.0);
    }
}

#[test]
fn the_share_of_time_on_a_mover_does_not_depend_on_how_many_inputs_a_tick_runs() {
    for drive in ["--drive arrival", "--buffer-ticks 0"] {
        let output = LabOutput::of(&format!("platform {drive} --fps 30 --seconds 10 --seed 2"));
        // The lift travels for 192 ticks in 224, and the shuttle for 256 in 288. Riders also jump.
        output.assert("clients/0/moved_share", 0.6..0.9).assert("clients/1/moved_share", 0.6..0.92);
        // The piston pushes only on its way out.
        output.assert("clients/2/moved_share", 0.3..0.6);
    }
}

#[test]
fn a_fixed_buffer_misses_no_input_of_a_slow_client_on_a_clean_link() {
    for drive in ["--buffer-ticks 0", "--buffer-ticks 1", "--drive lockstep --buffer-ticks 0"] {
        for fps in [20, 32, 60, 128] {
            LabOutput::of(&format!("{drive} --fps {fps} --seconds 5"))
                .assert("inputs_missed", ..=0.0)
                .assert("ticks_waited", ..=0.0)
                .assert("corrections_per_minute", ..=0.0)
                .assert("agreement", 0.999..);
        }
    }
}

#[test]
fn a_lost_packet_seldom_costs_a_slow_client_its_inputs() {
    // Three clients play 600 frames of 12.8 ticks. If 5% of frames were lost, about 380 inputs would come a
    // frame late, and over a third of those would be beyond the rollback window.
    LabOutput::of("platform --drive rollback --fps 10 --loss-percent 5 --seconds 20")
        .assert("inputs_missed", ..40.0)
        .assert("agreement", 0.98..);
}

#[test]
fn the_peeker_gains_at_most_a_round_trip_and_three_ticks() {
    peek("--seconds 30");
}

#[test]
fn reliable_events_arrive_once_and_in_order_over_a_very_bad_link() {
    very_bad_link("--shots 200");
}

/// The same checks, with 5,000 shots each.
mod full_length {
    use super::*;

    #[test]
    #[ignore = "needs a quarter of a minute"]
    fn clean_links_at_20_m() {
        clean_links(20, FULL);
    }

    #[test]
    #[ignore = "needs a quarter of a minute"]
    fn clean_links_at_400_m() {
        clean_links(400, FULL);
    }

    #[test]
    #[ignore = "needs several seconds"]
    fn jitter_and_loss() {
        lossy_link(20, FULL);
        lossy_link(400, FULL);
    }

    #[test]
    #[ignore = "needs several seconds"]
    fn movers_peeks_and_a_very_bad_link() {
        platform(FULL);
        peek(FULL);
        very_bad_link(FULL);
    }
}

#[test]
fn agreement_falls_without_lag_compensation() {
    LabOutput::of(&format!("--rtt-ms 100 --no-lag-compensation {SHORT}")).assert("agreement", ..0.3);
}

#[test]
fn the_same_seed_gives_the_same_figures_and_another_does_not() {
    let of_seed = |seed: u32| LabOutput::of_scenario(Some(EXAMPLE), &format!("--seconds 10 --seed {seed}"));
    assert_eq!(of_seed(3), of_seed(3));
    assert_ne!(of_seed(3), of_seed(4));
}

#[test]
fn each_tick_of_buffer_adds_a_tick_of_input_delay() {
    let delay_ms =
        |ticks: u32| LabOutput::of(&format!("--seconds 5 --buffer-ticks {ticks}")).get("input_delay_ms");
    let added_ms = delay_ms(6) - delay_ms(2);
    assert!((added_ms - 4.0 * TICK_MS).abs() < 1.0, "{added_ms}");
}

#[test]
fn rollback_holds_reliable_events_for_its_window() {
    LabOutput::of("--seconds 5 --rtt-ms 40").assert("confirm_delay_ms", 40.0..40.0 + 3.0 * TICK_MS);
    LabOutput::of("--seconds 5 --rtt-ms 40 --drive rollback")
        .assert("confirm_delay_ms", 40.0 + 7.0 * TICK_MS..);
}

#[test]
fn a_late_input_that_rollback_applies_causes_no_correction() {
    LabOutput::of("--seconds 20 --rtt-ms 100 --jitter-ms 10 --drive rollback")
        .assert("ticks_replayed", 100.0..)
        .assert("corrections_per_minute", ..6.0);
}

#[test]
fn no_buffer_under_jitter_shows_as_missed_inputs_and_corrections() {
    LabOutput::of("--seconds 20 --rtt-ms 100 --jitter-ms 20 --loss-percent 10 --buffer-ticks 0")
        .assert("inputs_missed", 100.0..)
        .assert("corrections_per_minute", 6.0..);
}

#[test]
fn shots_whose_rewind_exceeds_the_cap_are_counted_as_clamped() {
    let output = LabOutput::of("--shots 20 --rtt-ms 200 --cap-ms 100");
    output.assert("shots", 20.0..).assert("views_clamped", output.get("shots")..=output.get("shots"));
}

#[test]
fn the_peekers_lead_depends_on_the_holders_ping_and_not_on_the_peekers() {
    let lead_ms = |role: &str| {
        LabOutput::of(&format!("peek --seconds 30 --rtt-ms 20 --role-rtt-ms {role}=160"))
            .get("peeker_lead_ms")
    };
    let slow_peeker = lead_ms("peeker");
    let slow_holder = lead_ms("holder");
    assert!(slow_peeker < 60.0 && slow_holder > 140.0, "{slow_peeker} {slow_holder}");
}

fn write_scenario(folder: &Path, text: &str) -> String {
    let file = folder.join("scenario.toml");
    std::fs::write(&file, text).unwrap();
    file.to_str().unwrap().to_owned()
}

#[test]
fn a_file_sets_each_client_and_direction_and_flags_override_it() {
    let folder = tempfile::tempdir().unwrap();
    let file = write_scenario(
        folder.path(),
        "seconds = 2\n[client.shooter]\nup.delay_ms = 100\n[client.all]\nlink.delay_ms = 0\ndown.delay_ms = 50\n",
    );
    LabOutput::of_scenario(Some(&file), "")
        .assert("seconds", 2.0..2.01)
        .assert("clients/0/input_delay_ms", 100.0..125.0)
        .assert("clients/0/view_delay_ms", 50.0..75.0)
        .assert("clients/1/input_delay_ms", 0.0..25.0);
    LabOutput::of_scenario(Some(&file), "--rtt-ms 0").assert_delays_are_bounded(0.0, 0.0);
}

#[test]
fn an_impossible_scenario_names_the_line_the_key_and_the_range() {
    let folder = tempfile::tempdir().unwrap();
    for (text, expected) in [
        (
            "\n[client.target.up]\nloss_percent = 120",
            ":3: `client.target.up.loss_percent` is 120, but must be from 0 to 90",
        ),
        ("kind = 'platform'\nrange_m = 6", ":2: `range_m` is 6, but must be from 15 to 1500"),
        ("[drive]\nbuffer_ticks = 99", ":2: `drive.buffer_ticks` is 99, but must be from 0 to 32"),
        ("[client.peeker]\nfps = 60", ":1: `client.peeker` is no role of duel: use shooter, target or all"),
        ("seconds = 1\nshots = 1", ":2: `shots` cannot be given with `seconds`"),
        ("", "the file sets nothing"),
        ("[client.all]\nfsp = 60", "fsp"),
    ] {
        let error = tickshot(["lab", &write_scenario(folder.path(), text)]).refused();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn an_impossible_flag_is_named_with_its_range() {
    for (args, expected) in [
        ("--rtt-ms -5", "--rtt-ms is -5, but must be from 0 to 2000"),
        ("--loss-percent NaN", "--loss-percent is NaN, but must be from 0 to 90"),
        ("--seconds 0", "--seconds is 0, but must be from 0.1 to 36000"),
        ("--buffer-ticks 40", "--buffer-ticks is 40, but must be from 0 to 32"),
        ("--drive fast", "`buffered`, `arrival`, `lockstep`, `rollback`"),
        ("peak", "use duel, peek, platform, course, props, sight or a TOML file"),
        ("--report /no/such/folder/lab.html", "/no/such/folder/lab.html"),
    ] {
        let error = tickshot(["lab"].into_iter().chain(args.split(' '))).refused();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_kicked_client_fails_the_run_and_the_flag_to_prevent_it_is_named() {
    let run = tickshot(["lab", "--rtt-ms", "500"]);
    assert!(run.code == 1 && run.stderr.contains("--max-ping-ms 0"), "{run:#?}");
}

#[test]
#[ignore = "needs several seconds"]
fn the_report_charts_every_mode_against_latency_and_loss() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("lab.html");
    tickshot(["lab", "--seconds", "2", "--report", file.to_str().unwrap()]).done();
    let html = std::fs::read_to_string(file).unwrap();
    assert_eq!(html.matches("<figure").count(), 14);
    for text in [
        "Drive modes against loss",
        "Smoothing modes against latency",
        "<td>rollback</td><td>100.00</td>",
        "<dt>lockstep</dt><dd>Each tick waits",
    ] {
        assert!(html.contains(text), "{text}");
    }
}
