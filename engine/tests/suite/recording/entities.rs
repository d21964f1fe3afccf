//! Recordings of rules that use entities.

use serde::{Deserialize, Serialize};
use tickshot::glam::{Vec3, vec3};
use tickshot::recording::{Met, Reader, Replay};
use tickshot::rules::{
    EntityAudience, EntityHitbox, EntityPhysics, EntityShape, EntitySpec, EntityWound, Game, Rulebook, Rules,
};
use tickshot::settings::Drive;

use super::{TestMatch, firefight, shots, small_map};
use crate::harness::lossy_link;

/// Holds a shield in front of each player's eyes, so that rollback moves entities that clients have been sent. It also
/// throws balls about, and counts the hits of players' bullets.
#[derive(Clone, Serialize, Deserialize)]
struct Shields(usize);

impl Rules for Shields {
    const NAME: &'static str = "shields";
    const MAX_ENTITIES: usize = 24;

    fn tick(&mut self, game: &mut Game<'_>) {
        let shape = EntityShape::Sphere { radius_m: 0.2 };
        let mut spec = EntitySpec::new(0, shape, Vec3::Y * 3.0);
        spec.audience = EntityAudience::Everyone;
        spec.health = 200;
        spec.add_hitbox(EntityHitbox::new(shape));
        for player in game.living_players() {
            let state = game.player(player).unwrap();
            spec.kind = player.0.into();
            let shield = game.entities_of_kind(spec.kind).next().or_else(|| game.spawn_entity(&spec).ok());
            if let Some(shield) = shield {
                game.move_entity(shield, state.eye + state.aim.direction() * 2.0).unwrap();
            }
        }
        spec.kind = 9;
        spec.physics = Some(EntityPhysics::new(0.2));
        spec.velocity_mps = vec3(game.random(), game.random(), -game.random()) * 9.0;
        if game.tick() % 16 == 0 && game.spawn_entity(&spec).is_err() {
            game.remove_entity(game.entities_of_kind(9).next().unwrap()).unwrap();
        }
    }

    fn entity_damage(&mut self, _: &mut Game<'_>, wound: &EntityWound) -> Option<f32> {
        self.0 += 1;
        Some(wound.damage)
    }
}

#[test]
fn entities_re_simulate_from_a_checkpoint_under_rollback_and_their_hits_are_listed() {
    let mut setup = small_map(Drive::Rollback);
    setup.simulation.settings.rules.own = Some(Rulebook::new(Shields(0)));
    let mut test_match = TestMatch::empty(setup);
    test_match.join_three_players();
    test_match.harness.run(1.2, firefight);
    let recording = test_match.start_recording();
    // The input buffers take time to grow after the links get worse, so many inputs are late.
    for index in 0..3 {
        test_match.harness.sim.set_machine(index, lossy_link(100, 30, 0.3));
    }
    test_match.harness.run(3.0, firefight);
    let ticks_replayed = test_match.harness.sim.server_stats().ticks_replayed;
    assert!(ticks_replayed > 100, "{ticks_replayed}");
    let file = test_match.stop_recording(recording);

    let mut replay =
        Replay::new(Reader::new(&file[..]).unwrap(), Some(Rulebook::new(Shields(0))), false).unwrap();
    let hits_before = replay.rules().get::<Shields>().unwrap().0;
    assert_eq!(replay.verify().unwrap().diverged_at, None);
    let hits = replay.rules().get::<Shields>().unwrap().0 - hits_before;
    let crossings = shots(&file).into_iter().flat_map(|shot| shot.crossings);
    let listed =
        crossings.filter(|crossing| matches!(crossing.met, Met::Entity { is_voided: false, .. })).count();
    assert!(hits >= 3 && listed == hits, "{listed} of {hits}");
}
