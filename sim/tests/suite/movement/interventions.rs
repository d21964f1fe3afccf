//! Tests of teleports, pushes and the movement lock.

use tickshot_sim::movement::MoveError;

use super::*;

impl Player {
    fn teleport(&mut self, position: Vec3) -> Result<(), MoveError> {
        self.body.teleport(position, &self.movement, &self.map, self.now)
    }
}

#[test]
fn a_teleport_stops_the_player_clear_of_the_map_or_changes_nothing() {
    let mesh = flat_ground(&[([5.0, 0.0, -5.0], [6.0, 3.0, 5.0]), ([-9.0, 1.5, -5.0], [-5.0, 2.0, 5.0])]);
    let mut player = Player::new(&mesh, Vec3::ZERO);
    player.run(east(Buttons::NONE), 32);
    let before = player.body;
    let refused = [
        (vec3(5.0, 0.0, 0.0), MoveError::NoRoom),
        (vec3(-7.0, 0.0, 0.0), MoveError::NoRoom),
        (Vec3::X * 1e6, MoveError::OutOfRange),
        (vec3(0.0, f32::NAN, 0.0), MoveError::OutOfRange),
    ];
    for (position, error) in refused {
        assert_eq!((player.teleport(position), player.body), (Err(error), before), "{position}");
    }
    player.teleport(vec3(4.8, -0.1, 2.0)).unwrap();
    assert!(player.feet().distance(vec3(4.7, 0.0, 2.0)) < 0.001 && player.body.is_grounded());
    assert_eq!((player.body.velocity_mps(), player.body.teleports()), (Vec3::ZERO, 1));
}

#[test]
fn a_teleport_takes_a_rider_off_their_mover() {
    let deck = mover(&boxes(&[([-2.0, 0.0, -2.0], [2.0, 0.2, 2.0])]), Vec3::Y * 4.0, 128);
    let mut player = Player::new(&flat_ground(&[]), Vec3::Y * 0.2).with(deck);
    assert!(player.run(still(Buttons::NONE), 192).y > 1.0);
    player.teleport(Vec3::X * 9.0).unwrap();
    assert_eq!(player.run(still(Buttons::NONE), 16), Vec3::X * 9.0);
}

#[test]
fn a_pushed_player_flies_in_a_parabola_even_while_locked() {
    let mut player = Player::new(&flat_ground(&[]), Vec3::ZERO);
    player.body.lock_movement(true);
    assert_eq!(player.run(east(Buttons::JUMP), 64), Vec3::ZERO);
    for bad in [Vec3::X * 56.0, Vec3::NAN] {
        assert_eq!(player.body.push(bad), Err(MoveError::TooFast));
    }
    player.body.push(vec3(-12.0, 10.0, 0.0)).unwrap();
    assert_near(player.run_until(east(Buttons::NONE), |player| player.body.is_grounded()), 1.0, 0.01);
    assert_near(player.feet().x, -12.0, 0.1);
    player.body.lock_movement(true);
    assert_eq!(player.body.interventions(), 2, "a call that changes nothing is not counted");
}
