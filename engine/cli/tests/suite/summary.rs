//! `tickshot replay summary`.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use glam::Vec3;
use serde_json::{Value, json};
use tickshot::assets::Config;
use tickshot::assets::map::LoadedMap;
use tickshot::client::{Client, ClientSettings, Event, Intent};
use tickshot::recording::Recorder;
use tickshot::rules::Winner;
use tickshot::settings::Mode;
use tickshot::simulated::{Conditions, Machine, Simulation, SimulationSettings};
use tickshot::{Aim, Spawn};
use tickshot_sim::map::{Mesh, Surface};

use crate::program::tickshot;

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/samples/format-1.rec");

fn summary(file: &Path) -> Value {
    serde_json::from_str(&tickshot(["replay", "summary", file.to_str().unwrap(), "--json"]).done()).unwrap()
}

fn total(summary: &Value, field: &str) -> u64 {
    summary["players"].as_array().unwrap().iter().map(|player| player[field].as_u64().unwrap()).sum()
}

/// What the server told one client about its own player.
#[derive(Default)]
struct Told {
    kills: u64,
    deaths: u64,
    shots: u64,
    damage: u64,
    hits_by_limb: BTreeMap<String, u64>,
    winners: Vec<Winner>,
}

impl Told {
    fn listen(&mut self, client: &mut Client) {
        while let Some(event) = client.poll_event() {
            let me = client.player();
            match event {
                Event::ShotAccepted(_) => self.shots += 1,
                Event::Hit(hit) if hit.shooter == me => {
                    let limb = &client.content().unwrap().rig.limbs[usize::from(hit.limb)];
                    *self.hits_by_limb.entry(limb.name.clone()).or_default() += 1;
                    self.damage += u64::from(hit.damage);
                }
                Event::Died { victim, killer, .. } => {
                    self.deaths += u64::from(Some(victim) == me);
                    self.kills += u64::from(killer == me);
                }
                Event::RoundEnded { winner, .. } => self.winners.push(winner),
                _ => {}
            }
        }
    }
}

/// Two players at a time duel in elimination rounds, with a poor aim. Bob leaves, and Cy takes his slot while Bob's last
/// shots are still pending in the reader.
fn record_duels(file: &Path) -> [Told; 3] {
    let (content, _) = Config::default().content_for(&["steel"]).unwrap();
    let mut mesh = Mesh::default();
    mesh.add_box(Vec3::new(-50.0, -1.0, -50.0), Vec3::new(50.0, 0.0, 50.0), Surface(0));
    let spawns = [0.0, -10.0].map(|z| Spawn::new(Vec3::Z * z, 0.0)).into();
    let map = LoadedMap::from_mesh("floor", &mesh, Vec::new(), spawns, &["steel"]).unwrap();
    let mut start = SimulationSettings::default();
    start.settings.server.max_players = 2;
    start.settings.server.max_bullets = 256;
    start.settings.rules.mode = Mode::Elimination;
    start.settings.rules.intermission_s = 0.5;
    let (recorder, progress) = Recorder::create(file, true, &start.settings, &map, &content).unwrap();
    let mut simulation = Simulation::new(&start, &map, &content).unwrap();
    simulation.record(Some(recorder));

    let mut told: [Told; 3] = Default::default();
    let mut random = tickshot_sim::random::Random::new(7);
    let mut play = |simulation: &mut Simulation, seconds: f32, fire: bool| {
        simulation.run(Duration::from_secs_f32(seconds), |index, client| {
            told[index].listen(client);
            let mut intent = Intent::default();
            if let Some((me, (_, enemy))) = client.me().zip(client.others().next()) {
                let [right_m, up_m] = random.in_disc();
                intent.aim = Aim::along(enemy.position + Vec3::new(0.4 * right_m, 0.9 + up_m, 0.0) - me.eye);
                intent.fire = fire;
            }
            intent
        });
    };
    let join = |simulation: &mut Simulation, name: &str| {
        let mut settings = ClientSettings::default();
        settings.name = name.into();
        simulation.add_client(&map, settings, Machine::new(Conditions::default())).unwrap();
    };
    join(&mut simulation, "Ann");
    play(&mut simulation, 0.5, false);
    join(&mut simulation, "Bob");
    play(&mut simulation, 8.0, true);
    play(&mut simulation, 0.2, false);
    simulation.client(1).leave();
    play(&mut simulation, 0.2, false);
    join(&mut simulation, "Cy");
    play(&mut simulation, 6.0, true);
    play(&mut simulation, 0.3, false);
    drop(simulation);
    assert!(progress.wait(Duration::from_secs(120)));
    told
}

#[test]
fn summary_agrees_with_what_the_server_told_each_client() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("match.rec");
    let told = record_duels(&file);
    let summary = summary(&file);

    let players = summary["players"].as_array().unwrap();
    assert_eq!(players.len(), 3);
    for ((player, told), (name, slot)) in players.iter().zip(&told).zip([("Ann", 0), ("Bob", 1), ("Cy", 1)]) {
        let hits: u64 = told.hits_by_limb.values().sum();
        assert!(0 < hits && hits < told.shots, "{name} must both hit and miss");
        let expected = json!({
            "player": slot, "name": name, "team": slot, "left": name == "Bob", "kills": told.kills,
            "deaths": told.deaths, "shots": told.shots, "hits": hits, "accuracy": player["accuracy"],
            "damage": told.damage, "hits_by_limb": told.hits_by_limb,
        });
        assert_eq!(*player, expected);
        assert!((player["accuracy"].as_f64().unwrap() - hits as f64 / told.shots as f64).abs() < 1e-12);
    }

    let winner_json = |winner: &Winner| match winner {
        Winner::Team(team) => json!({ "team": team.0 }),
        _ => Value::Null,
    };
    let rounds = summary["rounds"].as_array().unwrap();
    let ended = rounds.iter().filter(|round| !round["end_s"].is_null());
    let winners: Vec<_> = ended.map(|round| round["winner"].clone()).collect();
    assert_eq!(winners, told[0].winners.iter().map(winner_json).collect::<Vec<_>>());
    assert!(winners.len() >= 3 && total(&summary, "kills") >= 3, "{summary:#}");
    assert!(rounds.iter().zip(1..).all(|(round, number)| round["round"] == number), "{summary:#}");
}

#[test]
fn sample_of_format_1_is_summarised_without_being_simulated() {
    let summary = summary(FORMAT_1.as_ref());
    // These are the counts that the server and its clients saw when the sample was recorded.
    assert_eq!(["shots", "damage", "deaths"].map(|field| total(&summary, field)), [60, 1_400, 14]);
    assert_eq!(summary["duration_s"], 1_145.0 / 128.0);

    let text = tickshot(["replay", "summary", FORMAT_1]).done();
    for expected in ["deathmatch on field, 0:08", "  <b>kite</b>", "  鶴", "hits by limb"] {
        assert!(text.contains(expected), "no {expected} in {text}");
    }
}

#[test]
fn truncated_file_is_summarised_with_a_warning_and_a_damaged_one_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("match.rec");
    let args = ["replay", "summary", file.to_str().unwrap()];
    let mut bytes = std::fs::read(FORMAT_1).unwrap();
    let late = bytes.len() * 9 / 10;

    std::fs::write(&file, &bytes[..late]).unwrap();
    assert!(tickshot(args).stderr.contains("was never closed"));
    let partial = summary(&file);
    assert!(partial["truncated"] == true && (1..60).contains(&total(&partial, "shots")), "{partial:#}");

    bytes[late] ^= 1;
    std::fs::write(&file, &bytes).unwrap();
    assert!(tickshot(args).refused().contains("is damaged"));
    std::fs::write(&file, "not a recording at all").unwrap();
    assert!(tickshot(args).refused().contains("is not a tickshot recording"));
}
