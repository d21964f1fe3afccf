//! How load-testing bots move, aim and fire.

use std::collections::BTreeSet;

use glam::Vec3;
use tickshot_bots::Tally;

use crate::bot_match::BotMatch;

#[test]
fn every_bot_fires_twice_a_second_and_they_hit_die_and_respawn() {
    let mut game = BotMatch::new(24, |_| ());
    game.play(30, |_, _, _| ());
    let tallies = game.tallies();
    let server = game.simulation.server_stats();
    let sum = |count: fn(&Tally) -> u64| tallies.iter().map(count).sum::<u64>();
    assert!(tallies.iter().all(|tally| tally.shots >= 60), "{tallies:#?}");
    assert!(sum(|tally| tally.hits) >= 48 && sum(|tally| tally.deaths) >= 8, "{tallies:#?}");
    assert!(sum(|tally| tally.lives) >= 24 + 6, "{tallies:#?}");
    assert!(sum(|tally| tally.refused) * 20 < server.shots, "{tallies:#?}");
    // The confirmations of the last few shots are still on their way to the bots.
    assert!(server.shots - sum(|tally| tally.shots) < 48, "{server:#?}");
}

#[test]
fn bot_that_is_told_of_nobody_still_fires_twice_a_second() {
    let mut game = BotMatch::new(1, |_| ());
    game.play(30, |_, client, _| assert_eq!(client.others().count(), 0));
    assert!(game.tallies()[0].shots >= 60, "{:?}", game.tallies());
}

#[test]
fn bots_roam_in_every_gait_and_are_never_stuck() {
    let mut game = BotMatch::new(8, |settings| settings.rules.damage_scale = 0.0);
    let mut seen = BTreeSet::new();
    for period in 0..6 {
        let mut reach: [Option<(Vec3, f32)>; 8] = [None; 8];
        game.play(10, |index, client, intent| {
            let Some(me) = client.me() else { return };
            let (start, furthest_m) = reach[index].get_or_insert((me.feet, 0.0));
            *furthest_m = furthest_m.max(me.feet.distance(*start));
            let eye_m = me.eye.y - me.feet.y;
            let speed_mps = me.velocity_mps.with_y(0.0).length();
            let states = [
                ("crouch", (1.05..1.15).contains(&eye_m) && speed_mps > 2.0),
                ("jump", intent.jump && me.grounded),
                ("lean", (me.eye - me.feet).with_y(0.0).length() > 0.3 && intent.lean != 0),
                ("prone", eye_m < 0.4),
                ("reload", me.reloading),
                ("sprint", speed_mps > 6.5),
            ];
            for (name, holds) in states {
                if holds {
                    seen.insert(name);
                }
            }
        });
        assert!(reach.iter().all(|bot| bot.is_some_and(|(_, m)| m > 5.0)), "period {period}: {reach:?}");
    }
    assert_eq!(Vec::from_iter(seen), ["crouch", "jump", "lean", "prone", "reload", "sprint"]);
}

#[test]
fn aim_never_snaps() {
    let mut last = [None; 8];
    let mut widest_rad = 0.0_f32;
    BotMatch::new(8, |settings| settings.rules.damage_scale = 0.0).play(5, |index, client, intent| {
        let direction = client.me().map(|_| intent.aim.direction());
        if let (Some(from), Some(to)) = (std::mem::replace(&mut last[index], direction), direction) {
            widest_rad = widest_rad.max(from.angle_between(to));
        }
    });
    // This is the largest turn in one frame of about 8 ms.
    assert!((0.03..0.15).contains(&widest_rad), "{widest_rad}");
}

#[test]
fn same_seeds_give_the_same_match() {
    let [first, second] = [(); 2].map(|()| {
        let mut game = BotMatch::new(6, |_| ());
        game.play(4, |_, _, _| ());
        (game.simulation.world().hash(), game.tallies())
    });
    assert!(first.1[0].shots > 0);
    assert_eq!(first, second);
}
