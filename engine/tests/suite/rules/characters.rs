//! Tests of matches with several characters, and of body armour.

use serde::{Deserialize, Serialize};
use tickshot::client::{Event, Intent, Presence};
use tickshot::glam::{Vec3, vec3};
use tickshot::rules::{Game, Life, Rules};
use tickshot::{ArmourSet, Character, CharacterId, PlayerId, Rig, Shape};

use super::with_rules;
use crate::harness::{Harness, MatchSetup, STEEL, aim_and_fire, aim_at, clean_link, limb_center, zigzag};

const GIANT_HEAD_M: f32 = 2.8;

/// Player 1 is a giant, if the match has one. A note from a player puts the armour in its byte on player 1.
#[derive(Clone, Serialize, Deserialize)]
pub struct Casting;

impl Rules for Casting {
    const NAME: &'static str = "casting";

    fn spawn(&mut self, game: &mut Game<'_>, player: PlayerId) -> Option<Life> {
        let mut life = game.usual_life(player);
        life.health = 10_000;
        life.character = CharacterId(player.0);
        Some(life)
    }

    fn heard(&mut self, game: &mut Game<'_>, _: PlayerId, note: &[u8]) {
        game.set_armour(PlayerId(1), ArmourSet(note[0].into())).unwrap();
    }
}

/// Adds a character 3 m tall, whose only hitbox is a head that is higher than a human's reach.
pub fn with_giant(mut setup: MatchSetup) -> MatchSetup {
    let mut rig = Rig::mannequin();
    rig.limbs.truncate(1);
    rig.limbs[0].name = "Giant_Head".into();
    rig.limbs[0].solid = Shape::Sphere { center: Vec3::Y * GIANT_HEAD_M, radius_m: 0.15 };
    let mut movement = setup.content.movement.clone();
    movement.standing.height_m = 3.0;
    movement.standing.eye_m = GIANT_HEAD_M;
    movement.standing.speed_mps = 3.0;
    setup.content.other_characters.push(Character::new("giant".into(), movement, rig));
    with_rules(setup, Casting)
}

fn shoot_limb(harness: &mut Harness, limb: usize, seconds: f64, victim: impl Fn(f64) -> Intent) {
    harness.run(seconds, |index, client, elapsed_s| match limb_center(client, 1, limb) {
        Some(point) if index == 0 => aim_and_fire(aim_at(client, point), elapsed_s % 0.25 < 0.03),
        _ => victim(elapsed_s),
    });
}

#[test]
fn each_life_moves_and_is_rewound_as_its_own_character() {
    let mut harness = with_giant(MatchSetup::duel(8.0)).start(clean_link(150));
    shoot_limb(&mut harness, 0, 2.0, |elapsed_s| zigzag(elapsed_s, 1.1));
    let giant = harness.sim.client(1).me().unwrap();
    assert_eq!((giant.character, giant.velocity_mps.length().round()), (CharacterId(1), 3.0));
    assert!((giant.eye.y - giant.feet.y - GIANT_HEAD_M).abs() < 0.01);
    harness.wait(0.5);
    let hits = harness.hits(0);
    assert_eq!((hits.len(), harness.corrections(1)), (8, 0));
    assert!(hits.iter().all(|hit| (hit.point.y - GIANT_HEAD_M).abs() < 0.15), "{hits:?}");
    assert_eq!(harness.sim.client(1).other(PlayerId(0)).unwrap().character, CharacterId(0));
}

#[test]
fn a_wall_that_hides_a_human_does_not_hide_a_giant_or_blind_one() {
    for (is_giant, presence) in [(false, Presence::Hidden), (true, Presence::Visible)] {
        // The wall is too high to see over even from the top of a jump, unless one end of the line is a giant's head.
        let mut setup = with_giant(MatchSetup::duel(40.0));
        setup.mesh.add_box(vec3(-60.0, 0.0, -37.0), vec3(60.0, 2.6, -36.8), STEEL);
        setup.content.movement.jump_m = 0.0;
        setup.content.movement.step_m = 0.1;
        if !is_giant {
            setup.content.other_characters.clear();
        }
        let mut harness = setup.start(clean_link(20));
        assert_eq!(
            [0, 1].map(|index| harness.sim.client(index).presence(PlayerId(1 - index as u8))),
            [presence; 2]
        );
    }
}

#[test]
fn armour_protects_only_the_limbs_that_it_covers_and_others_see_it() {
    const HEAD: usize = 0;
    const BELLY: usize = 3;
    let mut setup = with_rules(MatchSetup::duel(5.0), Casting);
    setup.simulation.settings.rules.damage_scale = 1.0;
    let pistol = setup.set_loadout(&["pistol"]);
    pistol.spread_mrad = 0.0;
    pistol.recoil_up_mrad = 0.0;
    pistol.recoil_side_mrad = 0.0;
    let helmet = ArmourSet::NONE.with(setup.content.find_armour("helmet").unwrap());
    let mut harness = setup.start(clean_link(100));
    for armour in [ArmourSet::NONE, helmet] {
        harness.sim.client(0).send_note(&[armour.0 as u8]).unwrap();
        harness.wait(0.5);
        assert_eq!(harness.sim.client(0).other(PlayerId(1)).unwrap().armour, armour);
        assert_eq!(harness.sim.client(1).me().unwrap().armour, armour);
        for limb in [HEAD, BELLY] {
            shoot_limb(&mut harness, limb, 0.2, |_| Intent::default());
            harness.wait(0.3);
        }
    }
    let damage: Vec<_> = harness.hits(0).iter().map(|hit| f32::from(hit.damage)).collect();
    let [bare_head, bare_belly, head, belly] = damage[..] else { panic!("{damage:?}") };
    // Half a millimetre of steel at 4,300 MPa takes 137 J of a 9 mm bullet's 510 J, and its inertia some 15 J more.
    assert!((0.65..0.73).contains(&(head / bare_head)) && belly == bare_belly, "{damage:?}");
    assert_eq!(harness.events[0].iter().filter(|event| matches!(event, Event::HitSeen { .. })).count(), 4);
}
