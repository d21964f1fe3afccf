//! Tests that recordings hold characters, armour and held weapons, and re-simulate with them.

use tickshot::recording::{Entry, Met, Reader, Replay};
use tickshot::rules::Rulebook;
use tickshot::settings::Drive;
use tickshot::{ArmourSet, CharacterId};

use super::{TestMatch, entries, shots};
use crate::harness::{MatchSetup, aim_and_fire, aim_at, limb_center, lossy_link, zigzag};
use crate::rules::characters::{Casting, with_giant};

#[test]
fn equipment_is_recorded_and_re_simulates_under_rollback() {
    let mut setup = with_giant(MatchSetup::duel(6.0));
    setup.simulation.settings.drive.mode = Drive::Rollback;
    setup.set_loadout(&["compact-smg", "knife"]).secret_spread = true;
    let smg = setup.content.loadout[0];
    let mut test = TestMatch::with_clients(setup, lossy_link(80, 20, 0.05));
    let recording = test.start_recording();
    test.harness.sim.client(0).send_note(&[0b10]).unwrap();
    test.harness.run(3.0, |index, client, elapsed_s| {
        let mut intent = match limb_center(client, 1, 0) {
            Some(head) if index == 0 => aim_and_fire(aim_at(client, head), elapsed_s % 0.6 < 0.1),
            _ => zigzag(elapsed_s, 0.5),
        };
        intent.sights = true;
        intent.reload = elapsed_s > 2.5;
        intent.drop = elapsed_s > 2.7;
        intent
    });
    let file = test.stop_recording(recording);
    let replay = Replay::new(Reader::new(&file[..]).unwrap(), Some(Rulebook::new(Casting)), false);
    assert_eq!(replay.unwrap().verify().unwrap().diverged_at, None);

    let reader = Reader::new(&file[..]).unwrap();
    assert_eq!(reader.header().characters, ["human", "giant"]);
    let hit =
        shots(&file).into_iter().flat_map(|shot| shot.crossings).find_map(|crossing| match crossing.met {
            Met::Body { character, limb, .. } => {
                Some(reader.header().limbs_of(character)[usize::from(limb)].clone())
            }
            _ => None,
        });
    assert_eq!(hit.as_deref(), Some("Giant_Head"));
    let last = entries(&file).into_iter().rev().find_map(|entry| match entry {
        Entry::State(state) => Some([0, 1].map(|index| state.players[index].figure.unwrap())),
        _ => None,
    });
    let [shooter, giant] = last.unwrap();
    assert_eq!((shooter.weapon, shooter.reloading, shooter.aiming), (Some(smg), true, 0.0));
    assert_eq!((giant.character, giant.armour, giant.aiming), (CharacterId(1), ArmourSet(0b10), 1.0));
}
