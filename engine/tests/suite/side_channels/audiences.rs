//! Private notes and fields, and players whom the rules reveal or conceal.

use tickshot::PlayerId;
use tickshot::client::{Presence, Status};
use tickshot::glam::Vec3;
use tickshot::rules::{Audience, FieldAudience, Team};
use tickshot::settings::Drive;

use super::{Call, ME, OTHER, start};
use crate::harness::{Harness, MatchSetup, STEEL, clean_link, crowd};

const BLUE: Team = Team(0);
const RED: Team = Team(1);
const THIRD: PlayerId = PlayerId(2);

/// Players 0 and 1 are blue, player 2 is red, and player 3 has no team.
fn start_teams(drive: Drive) -> Harness {
    let mut setup = crowd(4);
    setup.simulation.settings.drive.mode = drive;
    let mut harness = start(setup);
    harness.call(
        &[(ME, BLUE), (OTHER, BLUE), (THIRD, RED)].map(|(player, team)| Call::SetTeam(player, Some(team))),
    );
    harness
}

impl Harness {
    fn match_field(&mut self, index: usize, field: usize) -> i32 {
        self.sim.client(index).scoreboard().unwrap().fields()[field]
    }

    fn player_field(&mut self, index: usize, owner: PlayerId, field: usize) -> i32 {
        self.sim.client(index).scoreboard().unwrap().standing(owner).unwrap().fields[field]
    }

    /// Has a client leave, and a new one take its slot. Returns the new client's index.
    fn replace_client(&mut self, index: usize) -> usize {
        let player = self.sim.client(index).player();
        self.sim.client(index).leave();
        self.wait(1.0);
        let newcomer = self.join(clean_link(20));
        self.run_until(30.0, |harness| harness.sim.client(newcomer).status() == Status::Playing);
        self.wait(0.5);
        assert_eq!(self.sim.client(newcomer).player(), player);
        newcomer
    }
}

#[test]
fn a_note_reaches_exactly_its_audience() {
    for drive in [Drive::Buffered, Drive::Rollback] {
        let mut harness = start_teams(drive);
        harness.call(&[
            Call::Conceal(THIRD, Some(BLUE)),
            Call::Note(Audience::Everyone, 1),
            Call::Note(Audience::Team(BLUE), 2),
            Call::Note(Audience::Player(THIRD), 3),
            Call::Note(Audience::ViewersOf(THIRD), 4),
            Call::Note(Audience::Nobody, 5),
            Call::Note(Audience::Team(Team(9)), 6),
            Call::Note(Audience::ViewersOf(PlayerId(200)), 7),
        ]);
        let notes = [0, 1, 2, 3].map(|index| harness.take_notes(index));
        assert_eq!(notes, [vec![1, 2], vec![1, 2], vec![1, 3, 4], vec![1, 4]]);
    }
}

#[test]
fn private_fields_follow_a_change_of_team_or_of_visibility() {
    let mut harness = start_teams(Drive::Buffered);
    harness.call(&[
        Call::MatchField(15, 77, Audience::Team(BLUE)),
        Call::PlayerField(OTHER, 0, 10, FieldAudience::Owner),
        Call::PlayerField(OTHER, 1, 11, FieldAudience::Team),
        Call::PlayerField(OTHER, 7, 17, FieldAudience::Viewers),
        Call::PlayerField(PlayerId(3), 1, 31, FieldAudience::Team),
    ]);
    let read = |harness: &mut Harness| {
        [0, 1, 2, 3].map(|index| {
            let [own, team, viewers] = [0, 1, 7].map(|field| harness.player_field(index, OTHER, field));
            [harness.match_field(index, 15), own, team, viewers, harness.player_field(index, PlayerId(3), 1)]
        })
    };
    assert_eq!(
        read(&mut harness),
        [[77, 0, 11, 17, 0], [77, 10, 11, 17, 0], [0, 0, 0, 17, 0], [0, 0, 0, 17, 31]]
    );

    harness.call(&[Call::SetTeam(ME, Some(RED)), Call::SetTeam(THIRD, Some(BLUE))]);
    harness.call(&[Call::Conceal(OTHER, None)]);
    assert_eq!(
        read(&mut harness),
        [[0, 0, 0, 17, 0], [77, 10, 11, 17, 0], [77, 0, 11, 17, 0], [0, 0, 0, 0, 31]]
    );

    harness.call(&[Call::MatchField(15, 77, Audience::Everyone)]);
    assert_eq!(read(&mut harness).map(|fields| fields[0]), [77; 4]);
}

#[test]
fn a_late_joiner_inherits_nothing_from_the_slots_last_owner() {
    let mut harness = start_teams(Drive::Rollback);
    harness.call(&[
        Call::MatchField(0, 5, Audience::Player(OTHER)),
        Call::MatchField(1, 6, Audience::Team(BLUE)),
        Call::MatchField(2, 7, Audience::Everyone),
        Call::Conceal(OTHER, Some(RED)),
    ]);
    assert_eq!([0, 1, 2].map(|field| harness.match_field(1, field)), [5, 6, 7]);
    assert_eq!(harness.sim.client(2).presence(OTHER), Presence::Hidden);

    let newcomer = harness.replace_client(1);
    assert_eq!([0, 1, 2].map(|field| harness.match_field(newcomer, field)), [0, 0, 7]);
    assert_eq!(harness.sim.client(2).presence(OTHER), Presence::Visible);
    harness.call(&[Call::SetTeam(OTHER, Some(BLUE))]);
    assert_eq!([0, 1, 2].map(|field| harness.match_field(newcomer, field)), [0, 6, 7]);
}

#[test]
fn concealing_hides_a_player_from_one_team_only_and_never_from_themselves() {
    let mut harness = start_teams(Drive::Buffered);
    let holders = |harness: &mut Harness| {
        [0, 1, 2, 3].map(|index| harness.sim.client(index).presence(OTHER) == Presence::Visible)
    };
    harness.call(&[Call::Conceal(OTHER, Some(RED)), Call::Conceal(OTHER, Some(Team(4)))]);
    assert_eq!(holders(&mut harness), [true, true, false, true]);
    harness.call(&[
        Call::ResetVisibility(OTHER, Some(RED)),
        Call::Conceal(OTHER, None),
        Call::Conceal(OTHER, Some(BLUE)),
    ]);
    assert_eq!(holders(&mut harness), [false, true, true, false]);
}

#[test]
fn a_revealed_player_is_sent_through_a_wall() {
    let mut setup = MatchSetup::duel(40.0);
    setup.mesh.add_box(Vec3::new(-200.0, 0.0, -21.0), Vec3::new(200.0, 30.0, -20.0), STEEL);
    let mut harness = start(setup);
    harness.call(&[Call::Conceal(OTHER, None), Call::Reveal(OTHER, None)]);
    harness.wait(1.0);
    assert_eq!(
        harness.sim.client(0).other(OTHER).map(|figure| figure.position.round()),
        Some(Vec3::NEG_Z * 40.0)
    );
}
