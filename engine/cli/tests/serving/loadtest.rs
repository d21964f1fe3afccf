//! `loadtest`.

use super::process::{TestDir, json};
use crate::program::tickshot;

#[test]
fn json_has_every_field_and_the_exit_code_follows_the_p99() {
    let run = tickshot(
        "loadtest --bots 6 --projectiles 1000 --seconds 1 --threads 2 --tracy off --json".split(' '),
    );
    let figures = json(&run);
    let number = |path: &str| {
        figures
            .pointer(&format!("/{path}"))
            .and_then(|value| value.as_f64())
            .unwrap_or_else(|| panic!("{path}"))
    };
    let phases = ["grid", "integrate", "trace", "rewind"].map(|phase| format!("phases_ms/{phase}"));
    for spread in phases.iter().map(String::as_str).chain(["tick_ms", "net_ms", "start_late_ms"]) {
        let times = ["p50", "p99", "p999", "max"].map(|part| number(&format!("{spread}/{part}")));
        assert!(times.is_sorted() && times[3] > 0.0, "{spread}: {run:#?}");
    }
    let positive = "ticks projectiles_spawned bot_shots hits_player hits_world rewinds down_kbps up_kbps";
    let on_linux = ["cpu_ms_per_tick", "rss_mib"].into_iter().filter(|_| cfg!(target_os = "linux"));
    for field in positive.split(' ').chain(on_linux) {
        assert!(number(field) > 0.0, "{field}: {run:#?}");
    }
    assert_eq!(["players", "threads", "allocations"].map(number), [6.0, 2.0, 0.0], "{run:#?}");
    assert!(number("ticks") <= 128.0 && number("ticks") + number("skipped_ticks") >= 128.0, "{run:#?}");
    assert!(number("overruns") <= number("ticks") && figures["simd"].is_string(), "{run:#?}");
    assert!((1_000.0..1_050.0).contains(&number("projectiles_mean")), "{run:#?}");
    assert!((60.0..400.0).contains(&number("rewind_ms_mean")), "{run:#?}");
    let served = number("ticks") / (number("ticks") + number("skipped_ticks"));
    assert!((number("snapshots_per_second") - 128.0 * served).abs() < 0.5, "{run:#?}");
    assert_eq!(["drops/forged", "shots_refused/too_soon"].map(number), [0.0, 0.0], "{run:#?}");
    assert_eq!(run.code, i32::from(number("tick_ms/p99") > 7.8125), "{run:#?}");
}

#[test]
fn table_and_page_say_what_emitters_leave_out_and_warn_of_a_light_workload() {
    // In a yard this small, no bullet flies for long; and with no bots, none hits a player.
    let dir = TestDir::new(20);
    let run =
        tickshot(dir.args("loadtest --bots 0 --projectiles 300 --seconds 0.3 --tracy off --report @r.html"));
    let page = std::fs::read_to_string(dir.file("r.html")).unwrap();
    for text in ["integrate", "leave health alone", "not sent to clients", "hitting a player is 0.0%"] {
        assert!(run.stdout.contains(text) && page.contains(text), "{text}: {run:#?}");
    }
    let verdict = if run.code == 0 { "PASS: " } else { "FAIL: " };
    assert!(run.stdout.lines().last().unwrap().starts_with(verdict), "{run:#?}");
}

#[test]
#[cfg(unix)]
fn run_that_is_stopped_during_warm_up_fails() {
    let dir = TestDir::new(20);
    let mut test = super::process::Process::start(dir.args("loadtest --bots 1 --projectiles 0 --tracy off"));
    test.wait_for("warming up");
    test.signal(rustix::process::Signal::INT);
    let run = test.finish();
    assert!(run.code == 1 && run.stdout.contains("stopped during warm-up"), "{run:#?}");
}

#[test]
fn bad_input_is_refused_before_the_run() {
    let dir = TestDir::new(20);
    for (flags, cause) in [
        ("--report @no/such.html", "cannot write the page"),
        ("--report @yard.obj", "is not a web page"),
        ("--report @same --record @same", "a file each"),
        ("--projectiles -5", "--projectiles"),
        ("--bots 255", "255"),
        ("--seconds NaN", "seconds"),
        ("--projectiles 9999999", "9999999"),
        ("--tracy on", "or off"),
    ] {
        let refusal = tickshot(dir.args(&format!("loadtest {flags}"))).refused();
        assert!(refusal.contains(cause) && !refusal.contains("listening"), "{refusal}");
    }
}
