//! What clients are sent of entities, and what that costs.

use std::collections::BTreeMap;

use tickshot::client::Intent;
use tickshot::glam::{Vec3, vec3};
use tickshot::rules::{EntityAudience, EntityHitbox, EntityShape, EntitySpec, Rotation, Team};
use tickshot::{Armour, MaterialId, PlayerId};
use tickshot_sim::entity::{EntityState, INDEX_LIMIT};
use tickshot_sim::time::Tick;

use super::super::{DRIVES, bad_link, with_drive};
use super::{Script, public_ball, quick_link, start};
use crate::harness::{MatchSetup, zigzag};

/// Spawns, removes and changes entities at random, and uses every part of their state.
const CHURN: Script = |_, game, _| {
    let random_point =
        |game: &mut tickshot::rules::Game<'_>| vec3(game.random(), game.random(), game.random());
    let mut spec = public_ball((random_point(game) - 0.5) * 30_000.0);
    spec.kind = (game.random() * 65_535.0) as u16;
    while game.random() < 0.4 {
        let mut hitbox = EntityHitbox::new(EntityShape::Box { half_m: random_point(game) + 0.1 });
        hitbox.center = random_point(game) - 0.5;
        hitbox.damage_scale = game.random();
        hitbox.armour = Some(Armour::new(MaterialId(1), game.random()));
        spec.add_hitbox(hitbox);
    }
    let _ = game.spawn_entity(&spec);
    for id in game.entities() {
        let value = game.random();
        let position = game.entity(id).unwrap().position;
        let result = match (game.random() * 100.0) as u32 {
            0..2 => game.remove_entity(id),
            2..20 => game.move_entity(id, position + value),
            20 => game.teleport_entity(id, -position),
            21 => {
                game.rotate_entity(id, Rotation { yaw_rad: value * 99.0, pitch_rad: -value, roll_rad: value })
            }
            22 => game.set_entity_field(id, (value * 4.0) as usize, value.to_bits().reverse_bits() as i32),
            23 => game.set_entity_health(id, (value * 65_535.0) as u16),
            24 => game.set_entity_color(id, [(value * 255.0) as u8, 1, 2]),
            25 => game.set_entity_shape(id, EntityShape::Capsule { radius_m: 32.0, half_length_m: value }),
            _ => Ok(()),
        };
        result.unwrap();
    }
};

#[test]
fn every_snapshot_holds_exactly_what_the_server_published_in_every_drive_mode() {
    for drive in DRIVES {
        let mut harness = start(with_drive(MatchSetup::duel(10.0), drive), bad_link(), CHURN);
        let mut published = BTreeMap::<Tick, Vec<EntityState>>::new();
        harness.run_observed(
            1.5,
            |_, _, elapsed_s| zigzag(elapsed_s, 0.05),
            |sim| {
                let entities = sim.world().state().entities();
                let states = (0..INDEX_LIMIT).filter_map(|index| Some(entities.published(index)?.state));
                published.insert(sim.world().tick(), states.collect());
            },
        );
        let mut compared = 0;
        for (&tick, states) in &published {
            if let Some(held) = harness.sim.client(1).held_entities(tick) {
                assert_eq!(&held, states, "{drive:?} at {tick:?}");
                compared += held.len();
            }
        }
        assert!(compared > 1_000, "{drive:?}: {compared}");
    }
}

#[test]
fn entities_at_rest_cost_no_bandwidth_and_a_late_joiner_gets_the_nearest_first() {
    let mut setup = MatchSetup::duel(1.0);
    setup.simulation.settings.server.max_players = 3;
    let mut harness = start(setup, quick_link(20), |_, game, ticks| {
        for number in (0..2_048).filter(|_| ticks == 64) {
            // The order of the ids is not that of the distances.
            let place = number * 77 % 2_048;
            let mut spec = public_ball(Vec3::X * (10.0 + place as f32));
            spec.kind = place as u16;
            game.spawn_entity(&spec).unwrap();
        }
    });
    let bytes_in_quiet_spell = |harness: &mut crate::harness::Harness| {
        let before = harness.player_stats(0).sent_bytes;
        harness.wait(0.375);
        harness.player_stats(0).sent_bytes - before
    };
    let with_none = bytes_in_quiet_spell(&mut harness);
    harness.run_until(3.0, |harness| harness.drawn_kinds(0).len() == 2_048);
    harness.wait(0.2);
    let with_all = bytes_in_quiet_spell(&mut harness);
    assert!(with_all.abs_diff(with_none) < with_none / 20, "{with_all} bytes against {with_none}");

    let late = harness.join(quick_link(100));
    harness.run_until(3.0, |harness| !harness.drawn_kinds(late).is_empty());
    assert_eq!(harness.drawn_kinds(late), (0..128).collect::<Vec<_>>());
    harness.run_until(5.0, |harness| harness.drawn_kinds(late).len() == 2_048);
}

#[test]
fn changes_that_would_overflow_a_frame_leave_out_the_farthest_entities() {
    let mut setup = MatchSetup::solo();
    setup.simulation.settings.server.max_client_kbps = 0;
    let mut harness = start(setup, quick_link(0), |_, game, ticks| {
        for place in (0..600).filter(|_| ticks == 0) {
            let mut spec = public_ball(Vec3::X * f32::from(place));
            spec.kind = place;
            game.spawn_entity(&spec).unwrap();
        }
        // Each entity's fields take 32 bytes.
        for id in game.entities().filter(|_| ticks > 32) {
            for field in 0..4 {
                game.set_entity_field(id, field, i32::MAX - ticks as i32).unwrap();
            }
        }
    });
    harness.wait(0.2);
    assert_eq!(harness.drawn_kinds(0).len(), 600);
    harness.wait(0.2);
    let kinds = harness.drawn_kinds(0);
    assert!((250..450).contains(&kinds.len()) && kinds[250] == 250, "{kinds:?}");
}

#[test]
fn a_moving_entity_is_drawn_where_it_was_at_the_time_of_the_view_but_never_across_a_teleport() {
    let mut harness = start(MatchSetup::solo(), bad_link(), |rules, game, ticks| {
        let position = vec3(ticks as f32 / 16.0, 1.0, if ticks < 128 { 0.0 } else { 50.0 });
        match ticks {
            0 => _ = rules.spawn(game, &public_ball(position)),
            128 => game.teleport_entity(rules.ids[0], position).unwrap(),
            _ => game.move_entity(rules.ids[0], position).unwrap(),
        }
    });
    // What the rules do in `tick` is published in the next one.
    let published_at = harness.scripted().started_at.unwrap() + 1;
    let mut frames = 0;
    harness.run(2.0, |_, client, _| {
        let ticks = (client.stats().view_time.0 - published_at * 256) as f32 / 256.0;
        for entity in client.entities() {
            assert!([0.0, 50.0].contains(&entity.position.z), "{entity:?}");
            assert!(
                (entity.position.x - ticks / 16.0).abs() < 1e-4 || (120.0..136.0).contains(&ticks),
                "{entity:?}"
            );
            frames += 1;
        }
        Intent::default()
    });
    assert!(frames > 100, "{frames}");
}

#[test]
fn each_audience_is_sent_its_entities_and_a_slot_does_not_inherit_them() {
    let mut harness = start(MatchSetup::duel(10.0), quick_link(20), |_, game, ticks| {
        let audiences = [
            EntityAudience::Everyone,
            EntityAudience::Team(Team(2)),
            EntityAudience::Player(PlayerId(1)),
            EntityAudience::Nobody,
        ];
        for (audience, kind) in audiences.into_iter().zip(0..).filter(|_| ticks == 0) {
            game.set_team(PlayerId(0), Some(Team(2)));
            let mut spec = EntitySpec::new(kind, EntityShape::Point, Vec3::ZERO);
            spec.audience = audience;
            game.spawn_entity(&spec).unwrap();
        }
    });
    harness.wait(0.3);
    assert_eq!([harness.drawn_kinds(0), harness.drawn_kinds(1)], [[0, 1], [0, 2]]);
    harness.sim.client(1).leave();
    harness.wait(0.3);
    let next = harness.join(quick_link(20));
    harness.wait(1.0);
    assert_eq!((harness.sim.client(next).player(), harness.drawn_kinds(next)), (Some(PlayerId(1)), vec![0]));
}
