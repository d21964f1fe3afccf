//! Tests of the lab that need settings which the program's flags do not offer.

use tickshot::assets::Config;
use tickshot_tools::lab::{self, ClientSetup, LinkSetup, RunLength, Scenario, ScenarioKind};

#[test]
fn agreement_falls_when_the_rewind_is_off_by_one_tick() {
    let config = Config::default();
    let (content, _) = config.content_for(&lab::SURFACES).unwrap();
    let agreement = |rewind_error_ticks| {
        let mut scenario = Scenario::new(ScenarioKind::Duel, config.settings.clone());
        scenario.length = RunLength::Shots(200);
        scenario.rewind_error_ticks = rewind_error_ticks;
        lab::run(&scenario, &content).unwrap().agreement.unwrap()
    };
    let [early, right, late] = [1, 0, -1].map(agreement);
    assert!(early < 0.9 && right == 1.0 && late < 0.9, "{early} {right} {late}");
}

#[test]
fn both_ends_agree_about_shots_at_props_unless_the_rewind_is_wrong() {
    let config = Config::default();
    let (content, _) = config.content_for(&lab::SURFACES).unwrap();
    let agreement = |shots, loss_percent, rewind_error_ticks| {
        let mut scenario = Scenario::new(ScenarioKind::Props, config.settings.clone());
        scenario.length = RunLength::Shots(shots);
        scenario.rewind_error_ticks = rewind_error_ticks;
        let link = LinkSetup { loss_percent: Some(loss_percent), ..LinkSetup::of_rtt(150.0) };
        scenario.set_clients(ClientSetup { fps: Some(144.0), ..ClientSetup::of_link(link) });
        let measurements = lab::run(&scenario, &content).unwrap();
        assert!(
            measurements.hits_seen > u64::from(shots) / 5 && measurements.faults.is_empty(),
            "{measurements:?}"
        );
        measurements.agreement.unwrap()
    };
    let [clean, lossy, wrong] = [agreement(200, 0.0, 0), agreement(500, 5.0, 0), agreement(100, 0.0, 1)];
    assert!(clean == 1.0 && lossy >= 0.99 && wrong < 0.95, "{clean} {lossy} {wrong}");
}
