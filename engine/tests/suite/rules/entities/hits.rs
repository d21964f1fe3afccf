//! Bullets that hit entities.

use std::f32::consts::FRAC_PI_2;

use tickshot::PlayerId;
use tickshot::client::{Event, Intent};
use tickshot::glam::{Vec3, vec3};
use tickshot::rules::{EntityHitbox, EntityId, EntityShape, Rotation, Transform};

use super::super::{DRIVES, with_drive};
use super::{hittable_ball, public_ball, quick_link, start};
use crate::harness::{Harness, MatchSetup, aim_and_fire, aim_at};

impl Harness {
    /// Has client 0 fire one shot at `offset` from where it draws the first entity, and waits for the result.
    fn shoot_entity(&mut self, offset: Vec3) {
        self.run(0.45, |index, client, elapsed_s| match client.entities().next() {
            Some(entity) if index == 0 => {
                aim_and_fire(aim_at(client, entity.position + offset), (0.02..0.05).contains(&elapsed_s))
            }
            _ => Intent::default(),
        });
    }

    /// The entity and hitbox of each hit that client 0 has predicted, and of each that the server has confirmed.
    fn entity_hits(&self) -> [Vec<(EntityId, u8)>; 2] {
        let seen = self.filter_events(0, |event| match *event {
            Event::EntityHitSeen { entity, hitbox, .. } => Some((entity, hitbox)),
            _ => None,
        });
        let confirmed = self.filter_events(0, |event| match *event {
            Event::EntityHit { entity, hitbox, .. } => Some((entity, hitbox)),
            _ => None,
        });
        [seen, confirmed]
    }
}

#[test]
fn shots_5_mm_inside_and_outside_the_edge_of_a_fast_entity_hit_and_miss_at_any_latency() {
    for (drive, rtt_ms) in DRIVES.into_iter().zip([150, 35, 0, 150]) {
        let mut setup = with_drive(MatchSetup::solo(), drive);
        setup.carbine().hitscan_m = 100.0;
        let mut harness = start(setup, quick_link(rtt_ms), |rules, game, ticks| {
            let position = vec3(ticks as f32 * 6.0 / 128.0 - 8.0, 1.6, -60.0);
            match ticks {
                0 => _ = rules.spawn(game, &hittable_ball(position)),
                _ => game.move_entity(rules.ids[0], position).unwrap(),
            }
        });
        harness.wait(0.4);
        let hit = (harness.scripted().ids[0], 0);
        for (offset_m, hits) in [(0.245, 1), (0.258, 1), (-0.245, 2), (-0.258, 2)] {
            harness.shoot_entity(Vec3::X * offset_m);
            assert_eq!(harness.entity_hits(), [vec![hit; hits], vec![hit; hits]], "{drive:?}, {offset_m} m");
        }
    }
}

#[test]
fn a_bullet_hits_the_turned_hitbox_once_goes_on_to_a_player_and_the_last_hit_destroys_the_entity() {
    let mut harness = start(MatchSetup::duel(20.0), quick_link(60), |rules, game, ticks| {
        if ticks == 0 {
            // A quarter turn to the left takes the second hitbox from -Z to -X, which is on the line between the players.
            let mut spec = public_ball(vec3(1.0, 1.4, -10.0));
            spec.transform.rotation = Rotation::from_yaw(FRAC_PI_2);
            spec.health = 100;
            for center in [Vec3::Z, Vec3::NEG_Z] {
                let mut hitbox = EntityHitbox::new(EntityShape::Box { half_m: vec3(0.01, 0.3, 0.3) });
                hitbox.center = center;
                spec.add_hitbox(hitbox);
            }
            rules.spawn(game, &spec);
        }
    });
    harness.wait(0.3);
    let id = harness.scripted().ids[0];
    harness.shoot_entity(Vec3::NEG_X);
    assert_eq!((harness.hits(0).len(), harness.sim.client(1).entity(id).unwrap().health), (1, 60));
    harness.shoot_entity(Vec3::X);
    harness.shoot_entity(Vec3::NEG_X);
    let expected = vec![(id, 1), (id, 0), (id, 1)];
    assert_eq!(harness.scripted().wounds, expected);
    assert_eq!(harness.entity_hits(), [expected.clone(), expected]);
    let damage =
        |event: &Event| if let Event::EntityHit { damage, .. } = event { Some(*damage) } else { None };
    assert_eq!(
        (harness.filter_events(0, damage), harness.filter_events(1, damage)),
        (vec![40, 40, 20], vec![])
    );
    assert_eq!(harness.scripted().destroyed, [(id, Some(PlayerId(0)))]);
    assert!(harness.drawn_kinds(1).is_empty());
}

#[test]
fn a_rewound_bullet_does_not_hurt_the_next_entity_at_an_index_or_one_that_is_carried() {
    let mut harness = start(MatchSetup::duel(20.0), quick_link(100), |rules, game, ticks| {
        // Every index is in use, so the entity in front of the shooter is replaced at its own index in each tick.
        if ticks == 0 {
            for _ in 0..256 {
                rules.spawn(game, &hittable_ball(Vec3::Z * 50.0));
            }
        } else if ticks <= 128 {
            game.remove_entity(rules.ids[0]).unwrap();
            rules.ids[0] = game.spawn_entity(&hittable_ball(vec3(0.0, 1.6, -5.0))).unwrap();
        } else {
            game.carry_entity(rules.ids[0], PlayerId(1), Transform::at(vec3(3.0, 1.0, 0.0))).unwrap();
        }
    });
    harness.wait(0.5);
    harness.shoot_entity(Vec3::ZERO);
    harness.wait(0.4);
    harness.shoot_entity(Vec3::ZERO);
    let [seen, confirmed] = harness.entity_hits();
    assert_eq!((harness.accepted_shots(0).len(), seen.len(), confirmed.len()), (2, 1, 0));
}
