//! Tests of abilities.

use tickshot_sim::movement::{AbilityCondition, AbilityDirection};

use super::*;

const PRESS: Buttons = Buttons::from_own(4, 4);

fn with_abilities(abilities: &[Ability]) -> Player {
    let mut player = Player::new(&flat_ground(&[]), Vec3::ZERO);
    player.movement.abilities = abilities.into();
    player.movement.validate().unwrap();
    player
}

fn dash() -> Ability {
    Ability::dash(AbilityButton::Game(2))
}

impl Player {
    fn charges(&self) -> u8 {
        self.body.abilities(&self.movement).next().unwrap().charges
    }
}

#[test]
fn a_dash_covers_its_speed_times_its_duration_whatever_the_input_and_ends_at_a_sprint() {
    for height_m in [0.0, 10.0] {
        let mut player = with_abilities(&[dash()]);
        player.body = Body::spawn(&Spawn::new(Vec3::Y * height_m, 0.0));
        player.run(Controls { right: 127, ..still(PRESS) }, 1);
        assert!(player.body.abilities(&player.movement).all(|status| status.active));
        let end = player.run(Controls { buttons: Buttons::JUMP | PRESS, ..toward(Vec3::NEG_X) }, 23);
        assert!(end.distance(vec3(3.0, height_m, 0.0)) < 0.001, "{end}");
        assert_eq!((player.body.velocity_mps(), player.charges()), (Vec3::X * 7.0, 1));
    }
}

#[test]
fn charges_return_one_after_another_and_a_held_button_uses_none() {
    let mut player = with_abilities(&[dash()]);
    let mut dashes = Vec::new();
    for tick in 0..1_200 {
        let before = player.body.velocity_mps().length();
        player.run(still(if tick < 800 { PRESS } else { Buttons::from_own(4, 0) }), 1);
        if before < 15.0 && player.body.velocity_mps().length() > 15.0 {
            dashes.push(tick);
        }
    }
    // A dash lasts 24 ticks, and a cooldown 384.
    assert_eq!(dashes, [0, 24, 384, 768]);
    let status = player.body.abilities(&player.movement).next().unwrap();
    assert_eq!((status.charges, status.cooldown_s), (1, (4.0 * 384.0 - 1_200.0) / 128.0));
}

#[test]
fn one_press_in_a_long_step_uses_one_charge() {
    let mut hop = dash();
    hop.duration_s = 0.0;
    let mut player = with_abilities(&[hop]);
    player.step(still(PRESS), 8 * SUBTICKS);
    assert_eq!(player.charges(), 1);
}

#[test]
fn a_double_jump_doubles_the_height_keeps_the_momentum_and_returns_only_on_landing() {
    let mut player = with_abilities(&[Ability::double_jump()]);
    player.run(east(Buttons::NONE), 64);
    for _ in 0..2 {
        for (height_m, charges) in [(0.9, 1), (1.8, 0), (1.8, 0)] {
            player.run(east(Buttons::JUMP), 1);
            player.run_until(east(Buttons::NONE), |player| player.body.velocity_mps().y <= 0.0);
            assert_near(player.feet().y, height_m, 0.01);
            assert_near(player.body.velocity_mps().x, 5.0, 0.001);
            assert_eq!(player.charges(), charges);
        }
        player.run_until(east(Buttons::NONE), |player| player.body.is_grounded());
    }
}

#[test]
fn an_aimed_impulse_flies_in_a_parabola() {
    let mut leap = Ability::new("leap", AbilityButton::Game(2));
    leap.direction = AbilityDirection::Aim;
    leap.speed_mps = 20.0;
    let mut player = with_abilities(&[leap]);
    player.run(Controls { forward: 0, buttons: PRESS, ..toward(vec3(1.0, 1.0, 0.0)) }, 1);
    player.run_until(still(Buttons::NONE), |player| player.body.is_grounded());
    // The range at 45° is the square of the speed over gravity.
    assert_near(player.feet().x, 20.0, 0.15);
}

#[test]
fn an_ability_is_not_used_against_its_condition_or_while_prone_swimming_or_locked() {
    let mut on_ground = dash();
    on_ground.when = AbilityCondition::Ground;
    let mut players = [(); 5].map(|()| with_abilities(&[on_ground.clone()]));
    players[1].run(still(Buttons::JUMP), 1);
    players[2].run(still(Buttons::PRONE), 64);
    players[3].movement.abilities = vec![dash()];
    players[3].map.markers.push(volume(MarkerKind::Water, [-9.0; 3], [9.0; 3]));
    players[4].body.lock_movement(true);
    let charges = players.map(|mut player| {
        player.run(still(PRESS), 1);
        player.charges()
    });
    assert_eq!(charges, [1, 2, 2, 2, 2]);
}

#[test]
fn a_bad_list_of_abilities_is_refused_with_the_key() {
    let error = |abilities: Vec<Ability>| {
        let mut movement = Movement::default();
        movement.abilities = abilities;
        movement.validate().unwrap_err().to_string()
    };
    assert_eq!(error(vec![dash(); 5]), "`abilities` has 5 entries, but may have at most 4");
    assert_eq!(error(vec![dash(); 2]), "`abilities.1.name` is also the name of an earlier ability");
    assert!(error(vec![Ability::dash(AbilityButton::Game(8))]).starts_with("`abilities.dash.button` is 8"));
    assert!(error(vec![Ability::new("idle", AbilityButton::Jump)]).ends_with("the ability does nothing"));
}
