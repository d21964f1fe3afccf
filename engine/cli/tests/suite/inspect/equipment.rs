//! Tests of the inspector on melee weapons, and on matches with several characters.

use std::time::Duration;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tickshot::assets::map::LoadedMap;
use tickshot::client::{ClientSettings, Intent};
use tickshot::rules::{Game, Life, Rulebook, Rules};
use tickshot::simulated::{Conditions, Machine};
use tickshot::{Character, CharacterId, PlayerId, Rig, Spawn};

use super::fixture::*;

/// Player 1 is character 1.
#[derive(Clone, Serialize, Deserialize)]
struct Casting;

impl Rules for Casting {
    const NAME: &'static str = "casting";

    fn spawn(&mut self, game: &mut Game<'_>, player: PlayerId) -> Option<Life> {
        let mut life = game.usual_life(player);
        life.character = CharacterId(player.0);
        Some(life)
    }
}

#[test]
fn swing_is_drawn_along_the_ray_that_hit_and_names_the_limb_of_the_victims_character() {
    let ShootingRange { mesh, mut content, mut simulation_settings, .. } = ShootingRange::new();
    let mut rig = Rig::mannequin();
    rig.limbs.truncate(1);
    rig.limbs[0].name = "turret".into();
    content.other_characters.push(Character::new("robot".into(), content.movement.clone(), rig));
    content.loadout = vec![content.find_weapon("knife").unwrap()];
    simulation_settings.settings.server.max_players = 2;
    simulation_settings.settings.rules.own = Some(Rulebook::new(Casting));
    let spawns = vec![Spawn::new(Vec3::ZERO, 0.0), Spawn::new(Vec3::new(0.5, 0.0, -1.2), 0.0)];
    let map = LoadedMap::from_mesh("range", &mesh, Vec::new(), spawns, &["steel"]).unwrap();
    let recording = Recording::of(&simulation_settings, &map, &content, |simulation| {
        for _ in 0..2 {
            let machine = Machine::new(Conditions::delayed(Duration::from_millis(20)));
            simulation.add_client(&map, ClientSettings::default(), machine).unwrap();
            simulation.run(Duration::from_secs(1), |_, _| Intent::default());
        }
        simulation.run(Duration::from_millis(400), |index, _| {
            let mut intent = Intent::default();
            intent.fire = index == 0;
            intent
        });
    });

    let page = recording.page(&[]);
    assert!(
        matches!(page.verdicts()[..], [verdict] if verdict.contains("in the turret")),
        "{:?}",
        page.verdicts()
    );
    let shot = &page.shots[0];
    assert_eq!(shot["bodies"][0]["character"], 1);
    assert_eq!(list(&page.catalog["shapes"][1]).len(), 1);
    let head = Vec3::new(0.5, HEAD_M, -1.2);
    assert!((point(&shot["key"]).distance(head) - HEAD_RADIUS_M).abs() < 0.005, "{}", shot["key"]);
}
