//! Tests on a yard that has several players, fog of war, smoke, movers and a moving entity. Ann stands in the middle,
//! and fires in a different direction for each case.

use std::f32::consts::FRAC_PI_2;
use std::time::Duration;

use glam::{Vec3, vec3};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tickshot::assets::map::LoadedMap;
use tickshot::client::{ClientSettings, Intent};
use tickshot::rules::{
    EntityAudience, EntityHitbox, EntityShape, EntitySpec, EntityWound, Game, Life, Rulebook, Rules,
};
use tickshot::settings::VisibilityMode;
use tickshot::simulated::{Conditions, Machine};
use tickshot::{Aim, Geometry, Hinge, Mesh, Mover, PlayerId, Spawn, TICK};
use tickshot_tools::inspect::{InspectOptions, ShotFilter, inspect};

use super::fixture::*;

/// The first two bots stand in line. The third is behind a fence, and the fourth is behind smoke.
const PLAYERS: [(&str, Vec3); 5] = [
    ("Ann", Vec3::ZERO),
    ("bot 10", vec3(0.0, 0.0, -10.0)),
    ("bot 2", vec3(0.0, 0.0, -13.0)),
    ("bot 3", vec3(15.0, 0.0, 0.0)),
    ("bot 4", vec3(-20.0, 0.0, 0.0)),
];
const SMOKE: u16 = 0;
const DRONE: u16 = 1;
const DRONE_RADIUS_M: f32 = 0.4;
const DRONE_MPS: f32 = 4.0;

/// The shots' numbers. The drone is behind a door and a pane, and the first shot at it breaks the pane.
const AT_TWO_HEADS: usize = 0;
const THROUGH_FENCE: usize = 1;
const THROUGH_SMOKE: usize = 2;
const AT_NOBODY: usize = 3;
const AT_DRONE: usize = 4;
const DESTROYS_DRONE: usize = 5;
const AT_DESTROYED_DRONE: usize = 6;
const FIRING_TIMES_S: [f32; 7] = [0.2, 0.4, 0.6, 0.8, 1.0, 1.6, 1.72];

/// Counts the hits on the drone, which flies to and fro until the second.
#[derive(Clone, Serialize, Deserialize)]
struct Yard(u8);

impl Rules for Yard {
    const NAME: &'static str = "yard";
    const MAX_ENTITIES: usize = 2;

    fn round_started(&mut self, game: &mut Game<'_>) {
        let mut smoke = EntitySpec::new(SMOKE, EntityShape::Sphere { radius_m: 5.0 }, vec3(-14.0, 1.0, 0.0));
        smoke.blocks_sight = true;
        game.spawn_entity(&smoke).unwrap();
        let shape = EntityShape::Sphere { radius_m: DRONE_RADIUS_M };
        let mut drone = EntitySpec::new(DRONE, shape, vec3(0.0, 1.5, 10.0));
        drone.add_hitbox(EntityHitbox::new(shape));
        drone.audience = EntityAudience::Everyone;
        game.spawn_entity(&drone).unwrap();
    }

    fn spawn(&mut self, game: &mut Game<'_>, player: PlayerId) -> Option<Life> {
        let mut life = game.usual_life(player);
        life.position = PLAYERS[player.index()].1;
        Some(life)
    }

    fn entity_damage(&mut self, _: &mut Game<'_>, _: &EntityWound) -> Option<f32> {
        self.0 += 1;
        Some(0.0)
    }

    fn tick(&mut self, game: &mut Game<'_>) {
        let Some(drone) = game.entities_of_kind(DRONE).next() else { return };
        if self.0 == 2 {
            game.remove_entity(drone).unwrap();
            return;
        }
        let flown_m = game.tick() as f32 * TICK.as_secs_f32() * DRONE_MPS;
        game.move_entity(drone, vec3((flown_m % 12.0 - 6.0).abs() - 3.0, 1.5, 10.0)).unwrap();
    }
}

/// Returns the recording, and where Ann's client drew the drone as she fired each shot.
pub fn record() -> (Recording, Vec<Vec3>) {
    let ShootingRange { mut mesh, content, mut simulation_settings, .. } = ShootingRange::new();
    let settings = &mut simulation_settings.settings;
    settings.server.max_players = PLAYERS.len() as u16;
    settings.server.visibility = VisibilityMode::LineOfSight;
    settings.rules.own = Some(Rulebook::new(Yard(0)));
    // A plank and a distant wall stand behind the first two bots.
    mesh.add_box(vec3(-2.0, 0.0, -20.01), vec3(2.0, 3.0, -20.0), WOOD);
    mesh.add_box(vec3(-4.0, 0.0, -121.0), vec3(4.0, 4.0, -120.0), BRICK);
    mesh.add_box(vec3(8.0, 0.0, -6.0), vec3(8.02, 5.0, 6.0), WOOD);
    mesh.add_box(vec3(-12.0, 0.0, 10.0), vec3(-8.0, 3.0, 11.0), BRICK);
    mesh.add_box(vec3(-5.0, 0.0, 14.0), vec3(5.0, 3.0, 15.0), STEEL);
    let sheet = |z: f32| {
        let mut mesh = Mesh::default();
        mesh.add_box(vec3(-2.5, 0.0, z), vec3(2.5, 2.5, z + 0.01), WOOD);
        Geometry::new(&mesh).unwrap()
    };
    let movers = vec![
        Mover::door("gate", sheet(5.0), Hinge::new(vec3(-2.5, 0.0, 5.0), FRAC_PI_2), 32),
        Mover::breakable("pane", sheet(7.5), 1),
    ];
    let map =
        LoadedMap::from_mesh("yard", &mesh, movers, vec![Spawn::new(Vec3::ZERO, 0.0)], &SURFACES).unwrap();

    let mut drone_seen = Vec::new();
    let recording = Recording::of(&simulation_settings, &map, &content, |simulation| {
        let mut machine = Machine::new(Conditions::delayed(Duration::from_millis(100)));
        machine.frame = Duration::from_millis(8);
        for (name, _) in PLAYERS {
            let mut settings = ClientSettings::default();
            settings.name = name.into();
            simulation.add_client(&map, settings, machine).unwrap();
            simulation.run(Duration::from_millis(100), |_, _| Intent::default());
        }
        simulation.run(Duration::from_secs(3), |_, _| Intent::default());
        let start_time = simulation.now();
        while simulation.now() < start_time + Duration::from_millis(2_500) {
            let since_s = (simulation.now() - start_time).as_secs_f32();
            simulation.step(|index, client| {
                let mut intent = Intent::default();
                let shot = drone_seen.len();
                if index != 0 || FIRING_TIMES_S.get(shot).is_none_or(|&time_s| since_s < time_s) {
                    return intent;
                }
                let drone = client.entities().find(|entity| entity.kind == DRONE).unwrap().position;
                let target = match shot {
                    AT_TWO_HEADS => PLAYERS[1].1 + Vec3::Y * HEAD_M,
                    THROUGH_FENCE => PLAYERS[3].1 + Vec3::Y * HEAD_M,
                    THROUGH_SMOKE => PLAYERS[4].1 + Vec3::Y * HEAD_M,
                    AT_NOBODY => vec3(-10.0, 1.5, 10.0),
                    _ => drone,
                };
                drone_seen.push(drone);
                intent.aim = Aim::along(target - client.me().unwrap().eye);
                intent.fire = true;
                intent
            });
        }
    });
    (recording, drone_seen)
}

/// Writes the page as a program that has the yard's rules does, and returns its data.
pub fn exact_page(recording: &Recording) -> Page {
    let rules = Rulebook::new(Yard(0));
    let filter = ShotFilter::Between(0.0..1e9);
    let options = InspectOptions { file: &recording.file, filter, max_shots: 99, rules: Some(&rules) };
    std::fs::write(&recording.out, inspect(&options).unwrap().html).unwrap();
    recording.read_page()
}

fn fact<'a>(shot: &'a Value, name: &str) -> &'a str {
    list(&shot["facts"]).iter().find(|fact| fact[0] == name).map_or("", |fact| fact[1].as_str().unwrap())
}

#[test]
fn page_says_whom_each_bullet_met_and_what_hid_them_with_or_without_the_rules() {
    let (recording, drone_seen) = record();
    let exact = exact_page(&recording);
    assert!(exact.shots.iter().all(|shot| shot["approximate"] == false), "{}", exact.catalog["notices"]);

    for (page, probably, tolerance_m) in [(exact, "", 0.06), (recording.page(&[]), "probably ", 0.2)] {
        let verdicts = page.verdicts();
        assert_eq!(verdicts.len(), FIRING_TIMES_S.len());
        assert_eq!(
            verdicts[AT_TWO_HEADS],
            "hit bot 10 in the head for 0 damage; then hit bot 2 in the head for 0 damage"
        );
        assert_eq!(page.shots[AT_TWO_HEADS]["crossings"][2]["result"], "went through");
        assert_eq!(page.outcomes(AT_TWO_HEADS), ["hit"], "the plank is behind both");
        assert_eq!(page.outcomes(THROUGH_FENCE), ["hit", "through cover"]);
        assert!(verdicts[AT_NOBODY].starts_with("came near nobody; stopped in "), "{verdicts:?}");

        for (shot, line_of_sight, fog_of_war) in [
            (AT_TWO_HEADS, "clear", "target not withheld"),
            (THROUGH_FENCE, "blocked by a wall", "target withheld"),
            (THROUGH_SMOKE, "blocked by smoke", "target withheld"),
        ] {
            assert_eq!(fact(&page.shots[shot], "Line of sight"), format!("{probably}{line_of_sight}"));
            assert_eq!(fact(&page.shots[shot], "Fog of war"), fog_of_war, "shot {shot}");
        }
        assert_eq!(page.shots[THROUGH_SMOKE]["entities"][0]["kind"], "smoke");

        let met = |shot: usize| -> Vec<_> {
            list(&page.shots[shot]["crossings"])
                .iter()
                .map(|crossing| crossing["what"].as_str().unwrap())
                .collect()
        };
        assert_eq!(fact(&page.shots[AT_TWO_HEADS], "On the way"), "");
        assert_eq!(met(AT_DRONE)[..3], ["gate", "pane", "entity 4096"]);
        assert_eq!(fact(&page.shots[AT_DRONE], "On the way"), "gate (closed), pane (whole)");
        assert_eq!(fact(&page.shots[DESTROYS_DRONE], "On the way"), "gate (closed), pane (broken)");
        assert_eq!(verdicts[DESTROYS_DRONE], "hit entity 4096 through 1 cm of wood (gate) for 0 damage");
        assert_eq!(
            verdicts[AT_DESTROYED_DRONE],
            "hit entity 4096 through 1 cm of wood (gate), but was voided"
        );
        for shot in [AT_DRONE, DESTROYS_DRONE, AT_DESTROYED_DRONE] {
            // On the server the drone was 0.9 m further on, or had gone. It flies 5 cm during the bullet's flight.
            let drone = &page.shots[shot]["entities"][0];
            let position = point(&drone["position"]);
            assert!(
                position.distance(drone_seen[shot]) < tolerance_m + 0.04,
                "{position}, {}",
                drone_seen[shot]
            );
            let to_center_m = position.distance(point(&page.shots[shot]["key"]));
            assert!((to_center_m - DRONE_RADIUS_M).abs() < tolerance_m / 3.0, "{to_center_m}");
            assert_eq!((page.outcomes(shot)[0], &drone["marked"]), ("hit an entity", &1.into()));
        }
    }
}
