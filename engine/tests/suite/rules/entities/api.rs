//! The limits and errors of the rules' calls, and the sweep and explosion queries.

use serde::{Deserialize, Serialize};
use tickshot::glam::{Vec3, vec3};
use tickshot::rules::{
    EntityAudience, EntityError, EntityHitbox, EntityPhysics, EntityShape, EntitySpec, Game, Rulebook, Rules,
    Struck, Team, Transform, Victim, Winner,
};
use tickshot::{Blocks, PlayerId};

use super::{BALL, Script, hittable_ball, public_ball, quick_link, start, with_rules};
use crate::harness::{MatchSetup, STEEL};

fn run_once(setup: MatchSetup, script: Script) {
    start(setup, quick_link(0), script).wait(0.1);
}

#[test]
fn each_limit_is_an_error_and_a_stale_id_never_names_another_entity() {
    run_once(MatchSetup::solo(), |_, game, ticks| {
        if ticks > 0 {
            return;
        }
        let mut fill = |spec: &EntitySpec| {
            let mut count = 0;
            loop {
                match game.spawn_entity(spec) {
                    Ok(_) => count += 1,
                    Err(error) => return (count, error),
                }
            }
        };
        let mut smoke = public_ball(Vec3::ZERO);
        smoke.blocks_sight = true;
        assert_eq!(fill(&smoke), (64, EntityError::TooManySmokes));
        assert_eq!(fill(&hittable_ball(Vec3::ZERO)), (256, EntityError::TooManyHittable));
        assert_eq!(fill(&public_ball(Vec3::ZERO)), (2_048 - 64 - 256, EntityError::Full(2_048)));
        assert_eq!(
            game.set_entity_blocks_sight(game.entities().last().unwrap(), true),
            Err(EntityError::TooManySmokes)
        );

        // The only index that is free for an entity with hitboxes is the one that has just been vacated.
        let old = game.entities().next().unwrap();
        game.remove_entity(old).unwrap();
        let new = game.spawn_entity(&hittable_ball(Vec3::ONE)).unwrap();
        assert_eq!((game.entity(old), game.move_entity(old, Vec3::X)), (None, Err(EntityError::NotFound)));
        assert_eq!(game.entity(new).unwrap().position, Vec3::ONE);
        assert_eq!(game.entities_within(Vec3::ONE, 0.5).collect::<Vec<_>>(), [new]);
    });
}

#[test]
fn a_call_with_a_bad_value_is_refused_and_changes_nothing() {
    run_once(MatchSetup::solo(), |_, game, _| {
        let changes: [fn(&mut EntitySpec); 11] = [
            |spec| spec.transform.position.x = f32::NAN,
            |spec| spec.transform.position.y = 20_000.0,
            |spec| spec.transform.rotation.roll_rad = f32::INFINITY,
            |spec| spec.shape = EntityShape::Sphere { radius_m: 33.0 },
            |spec| spec.velocity_mps = Vec3::X,
            |spec| spec.physics = Some(EntityPhysics::new(0.0)),
            |spec| spec.audience = EntityAudience::Team(Team(4)),
            |spec| spec.audience = EntityAudience::Player(PlayerId(9)),
            |spec| spec.add_hitbox(EntityHitbox::new(EntityShape::Point)),
            |spec| (0..5).for_each(|_| spec.add_hitbox(EntityHitbox::new(BALL))),
            |spec| (spec.shape, spec.blocks_sight) = (EntityShape::Box { half_m: Vec3::ONE }, true),
        ];
        for (case, change) in changes.into_iter().enumerate() {
            let mut spec = public_ball(Vec3::ZERO);
            change(&mut spec);
            assert!(matches!(game.spawn_entity(&spec), Err(EntityError::Invalid(_))), "case {case}");
        }
        assert_eq!(game.entities().len(), 0);

        let id = game.spawn_entity(&public_ball(Vec3::ZERO)).unwrap();
        assert!(game.set_entity_field(id, 4, 1).is_err() && game.set_entity_velocity(id, Vec3::X).is_err());
        assert_eq!(
            game.carry_entity(id, PlayerId(7), Transform::default()),
            Err(EntityError::CarrierNotAlive)
        );
        game.carry_entity(id, PlayerId(0), Transform::default()).unwrap();
        assert_eq!(game.move_entity(id, Vec3::X), Err(EntityError::Carried));
        game.remove_entity(id).unwrap();
    });
}

#[test]
fn rules_must_declare_their_entities_and_may_not_declare_too_many() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Declares<const COUNT: usize>(Option<String>);

    impl<const COUNT: usize> Rules for Declares<COUNT> {
        const NAME: &'static str = "declares";
        const MAX_ENTITIES: usize = COUNT;

        fn round_started(&mut self, game: &mut Game<'_>) {
            self.0 = game.spawn_entity(&public_ball(Vec3::ZERO)).err().map(|error| error.to_string());
        }
    }

    let mut harness = with_rules(MatchSetup::solo(), Declares::<0>(None)).start_empty();
    harness.wait(0.1);
    let error = harness.sim.world().rules().get::<Declares<0>>().unwrap().0.clone().unwrap();
    assert!(error.contains("Rules::MAX_ENTITIES"), "{error}");
    let error = Rulebook::new(Declares::<2_049>(None)).validate().unwrap_err().to_string();
    assert!(error.contains("MAX_ENTITIES") && error.contains("2048"), "{error}");
}

#[test]
fn a_new_round_starts_with_no_entities() {
    let mut setup = MatchSetup::solo();
    setup.simulation.settings.rules.intermission_s = 0.5;
    let mut harness = start(setup, quick_link(20), |rules, game, ticks| {
        if ticks == 0 {
            rules.spawn(game, &public_ball(Vec3::ZERO));
            game.end_round(Winner::Nobody);
        }
    });
    harness.wait(0.3);
    assert_eq!(harness.drawn_kinds(0), [0]);
    harness.wait(0.5);
    assert!(harness.drawn_kinds(0).is_empty());
}

#[test]
fn a_swept_sphere_stops_one_radius_from_a_face_an_edge_a_corner_and_a_hitbox() {
    let mut setup = MatchSetup::solo();
    setup.mesh.add_box(vec3(10.0, 0.0, 0.0), vec3(12.0, 2.0, 2.0), STEEL);
    run_once(setup, |_, game, ticks| {
        if ticks > 0 {
            return;
        }
        let center_x = |y: f32, z: f32| {
            let swept = game.sweep_map(vec3(-30.0, y, z), vec3(30.0, y, z), 0.5, Blocks::PLAYERS)?;
            assert!((swept.center - swept.normal * 0.5).abs_diff_eq(swept.point, 1e-3), "{swept:?}");
            assert_eq!(swept.struck, Struck::Map(game.content().surfaces[1]));
            Some((swept.center.x * 1e3).round() as i32)
        };
        // The offsets from the edge and the corner are those of right triangles whose hypotenuse is the radius.
        assert_eq!(center_x(1.0, 1.0), Some(9_500));
        assert_eq!(center_x(2.3, 1.0), Some(9_600));
        assert_eq!(center_x(2.24, 2.32), Some(9_700));
        assert_eq!(center_x(2.4, 2.4), None);
        assert_eq!(game.sweep_map(Vec3::NAN, Vec3::ZERO, 0.5, Blocks::ALL), None);

        let mut spec = public_ball(vec3(5.0, 1.0, 1.0));
        spec.add_hitbox(EntityHitbox::new(EntityShape::Box { half_m: Vec3::splat(0.5) }));
        let id = game.spawn_entity(&spec).unwrap();
        let swept = game.sweep(vec3(2.0, 1.8, 1.0), vec3(30.0, 1.8, 1.0), 0.5, None).unwrap();
        assert!(swept.struck == Struck::Entity(id, 0) && (swept.center.x - 4.1).abs() < 1e-3, "{swept:?}");
        let traced = game.trace(vec3(2.0, 1.0, 1.0), vec3(30.0, 1.0, 1.0), None).unwrap();
        assert!(traced.struck == Struck::Entity(id, 0) && (traced.point.x - 4.5).abs() < 1e-3, "{traced:?}");

        let at_player = |ignored| game.sweep(vec3(0.5, 1.2, 5.0), vec3(0.5, 1.2, -5.0), 0.5, ignored);
        assert!(matches!(at_player(None).unwrap().struck, Struck::Player(PlayerId(0), _)));
        assert_eq!(at_player(Some(PlayerId(0))), None);
    });
}

#[test]
fn an_explosion_reaches_what_is_in_range_and_not_behind_cover() {
    // Player 0 is in the open, 1 is behind a tall wall, 2 is behind a low one, and 3 is too far away.
    let mut setup = MatchSetup::new(&[Vec3::X * 4.0, Vec3::X * -4.0, Vec3::Z * 4.0, Vec3::Z * -12.0]);
    setup.mesh.add_box(vec3(-3.2, 0.0, -2.0), vec3(-3.0, 3.0, 2.0), STEEL);
    setup.mesh.add_box(vec3(-2.0, 0.0, 3.0), vec3(2.0, 0.8, 3.2), STEEL);
    let mut harness = start(setup, quick_link(0), |rules, game, ticks| {
        if ticks > 0 {
            return;
        }
        let mut spec = hittable_ball(vec3(0.0, 0.25, -2.25));
        spec.health = 50;
        let barrel = rules.spawn(game, &spec);
        // The explosion is on the ground itself.
        let hits: Vec<_> = game.explosion(Vec3::ZERO, 10.0).collect();
        let victims: Vec<_> = hits.iter().map(|hit| hit.victim).collect();
        assert_eq!(
            victims,
            [Victim::Player(PlayerId(0)), Victim::Player(PlayerId(2)), Victim::Entity(barrel)]
        );
        assert!(hits[0].exposure == 1.0 && (3.5..4.0).contains(&hits[0].distance_m), "{hits:?}");
        assert!((0.2..0.8).contains(&hits[1].exposure), "{hits:?}");
        assert!((hits[2].strength - 0.8).abs() < 0.01, "{hits:?}");
        game.hurt(PlayerId(0), 1_000.0 * hits[0].strength, Some(PlayerId(3)));
        assert_eq!(game.hurt_entity(barrel, 100.0 * hits[2].strength, Some(PlayerId(3))), Ok(50));
    });
    harness.wait(0.3);
    assert_eq!(harness.standing(3).kills, 1);
    assert_eq!(harness.scripted().destroyed, [(harness.scripted().ids[0], Some(PlayerId(3)))]);
}
