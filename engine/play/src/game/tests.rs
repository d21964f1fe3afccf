//! The game against a real server, in virtual time and with no display.

use std::time::Duration;

use tickshot::assets::Config;
use tickshot::assets::map::LoadedMap;
use tickshot::client::{ClientSettings, Intent};
use tickshot::control::When;
use tickshot::glam::{Vec2, Vec3};
use tickshot::rules::{Game, Rulebook, Rules};
use tickshot::settings::{Mode, Settings};
use tickshot::simulated::{Conditions, Happened, Machine, Simulation, SimulationSettings};
use tickshot::{Content, Mesh, Spawn, Surface};

use super::effects::HitMarker;
use super::feed::Subject;
use super::*;
use crate::hud::{self, WindowState};
use crate::source::Shown;

pub(super) const SCREEN: Vec2 = Vec2::new(1_280.0, 720.0);

/// A match with two clients. The game is client 0, which starts facing +X. Client 1 stands 10 m
/// ahead of it, and sends `other` as its input.
pub(super) struct TestMatch {
    simulation: Simulation,
    pub game: GameState,
    /// The client that the game shows.
    pub shown: usize,
    pub other: Intent,
    client_settings: ClientSettings,
    assets: (Settings, LoadedMap, Content),
}

impl TestMatch {
    pub fn new(adjust: impl FnOnce(&mut Settings)) -> Self {
        Self::with(adjust, |_| {})
    }

    pub fn with(adjust: impl FnOnce(&mut Settings), adjust_clients: fn(&mut ClientSettings)) -> Self {
        let mut mesh = Mesh::default();
        mesh.add_box(Vec3::new(-50.0, -1.0, -50.0), Vec3::new(50.0, 0.0, 50.0), Surface(0));
        let spawns = [Vec3::ZERO, Vec3::X * 10.0, Vec3::new(5.0, 0.0, 6.0)]
            .map(|feet| Spawn::new(feet, -90_f32.to_radians()));
        let map = LoadedMap::from_mesh("field", &mesh, Vec::new(), spawns.into(), &["earth"]).unwrap();
        let (content, _) = Config::default().content_for(&["earth"]).unwrap();
        let mut start = SimulationSettings::default();
        start.settings.server.max_players = 2;
        start.settings.server.max_bullets = 256;
        adjust(&mut start.settings);
        let simulation = Simulation::new(&start, &map, &content).unwrap();
        let game = GameState::new(0.1);
        let other = Intent::default();
        let mut client_settings = ClientSettings::default();
        client_settings.telemetry = true;
        adjust_clients(&mut client_settings);
        let assets = (start.settings, map, content);
        let mut session = Self { simulation, game, shown: 0, other, client_settings, assets };
        for name in ["Ada", "<b>\u{1b}[31mЮ {0}"] {
            session.join(name, false);
        }
        session.game.flip(Switch::Help);
        session
    }

    pub fn join(&mut self, name: &str, is_spectator: bool) {
        let mut settings = self.client_settings.clone();
        settings.name = name.into();
        let mut machine = Machine::new(Conditions::delayed(Duration::from_millis(50)));
        machine.frame = Duration::from_millis(10);
        let add = if is_spectator { Simulation::add_spectator } else { Simulation::add_client };
        add(&mut self.simulation, &self.assets.1, settings, machine).unwrap();
        self.run(1.2);
    }

    pub fn run(&mut self, seconds: f32) {
        let end = self.simulation.now() + Duration::from_secs_f32(seconds);
        while self.simulation.now() < end {
            let play = |index, _: &mut _| match index {
                0 => self.game.controls.intent(),
                1 => self.other,
                _ => Intent::default(),
            };
            if self.simulation.step(play) == Happened::Frame(self.shown) {
                let now = self.simulation.now();
                self.game.update(self.simulation.client(self.shown), now);
            }
        }
    }

    fn tap(&mut self, control: HeldInput) {
        self.game.controls.press(control);
        self.game.controls.release(control);
    }

    fn marker(&self) -> Option<HitMarker> {
        self.game.effects.markers.alive(self.game.match_time).map(|(&marker, _)| marker).max()
    }

    /// All the text on the screen.
    pub fn words(&mut self) -> String {
        words_of(&self.game, Shown::Live(self.simulation.client(self.shown)))
    }
}

pub(super) fn words_of(game: &GameState, shown: Shown<'_>) -> String {
    let window_state = WindowState { close_reason: None, can_rejoin: false, has_mouse: true };
    format!("|{}|", hud::draw(game, shown, &game.camera(SCREEN), &window_state).words.join("|"))
}

#[test]
fn head_shot_is_marked_at_once_then_confirmed_and_wins_the_round() {
    let mut session = TestMatch::new(|settings| settings.rules.score_limit = 1);
    session.tap(HeldInput::Fire);
    session.run(0.06);
    assert_eq!(session.marker(), Some(HitMarker::Seen));
    session.run(0.2);
    assert_eq!(session.marker(), Some(HitMarker::Kill));
    let (line, _) = session.game.feed.lines.newest(session.game.match_time).unwrap();
    let pieces: Vec<_> = line.iter().map(|(text, side)| (text.as_str(), *side)).collect();
    assert_eq!(
        pieces,
        [("Ada", Subject::Me), (" killed ", Subject::Nobody), ("<b>[31mЮ {0}", Subject::Player(None))]
    );
    assert_eq!(session.game.effects.corpses.alive(session.game.match_time).count(), 1);
    let words = session.words();
    assert!(["Ada wins", "|29|", "kills"].iter().all(|text| words.contains(text)), "{words}");
}

#[test]
fn being_killed_names_the_killer_and_shows_where_they_stood() {
    let mut session = TestMatch::new(|_| ());
    session.other.aim = Aim::along(Vec3::NEG_X);
    session.other.fire = true;
    session.run(0.6);
    let (&from, _) = session.game.effects.damage_sources.newest(session.game.match_time).unwrap();
    assert!(from.unwrap().distance(Vec3::X * 10.0) < 0.1);
    assert!(session.words().contains("Killed by <b>[31mЮ {0}"));
    assert!(session.game.camera(SCREEN).eye.y < 1.0);
}

#[test]
fn rewound_hitboxes_match_what_was_drawn_unless_the_server_does_not_rewind() {
    let errors_m = [true, false].map(|compensates| {
        let mut session = TestMatch::new(|settings| settings.lag_compensation.enabled = compensates);
        session.other.forward = 1.0;
        session.run(0.6);
        session.tap(HeldInput::Fire);
        session.run(0.3);
        session.game.rewinds.last.unwrap().error_m().unwrap()
    });
    // The target runs at 5 m/s, and is drawn from 100 to 160 ms late.
    assert!(errors_m[0] == 0.0 && (0.5..0.8).contains(&errors_m[1]), "{errors_m:?}");
}

#[test]
fn key_that_turns_prediction_off_makes_movement_wait_for_the_server() {
    let mut session = TestMatch::new(|_| ());
    let moved_at_once = [(); 2].map(|()| {
        session.game.flip(Switch::Prediction);
        session.run(0.5);
        let before = session.game.camera(SCREEN).eye;
        session.game.controls.press(HeldInput::Left);
        session.run(0.08);
        session.game.controls.release_all();
        session.game.camera(SCREEN).eye.z < before.z - 0.05
    });
    assert_eq!(moved_at_once, [false, true]);
    let rtt_ms = session.game.net_graph.samples.back().unwrap().rtt_ms;
    assert!((99.0..120.0).contains(&rtt_ms), "{rtt_ms}");
}

#[test]
fn next_match_clears_effects_and_keeps_server_messages() {
    let mut session = TestMatch::new(|_| ());
    session.game.controls.turn(Vec2::Y * 300.0);
    session.tap(HeldInput::Fire);
    session.run(0.2);
    assert_eq!(session.game.effects.holes.alive(session.game.match_time).count(), 1);
    let control = session.simulation.control();
    let (settings, map, content) = &session.assets;
    control.say("new mods").unwrap();
    control.change_match(control.prepare(settings, map, content).unwrap(), When::Now).unwrap();
    session.run(1.5);
    assert_eq!(
        (session.game.matches, session.game.effects.holes.alive(session.game.match_time).count()),
        (1, 0)
    );
    session.tap(HeldInput::Scores);
    let words = session.words();
    assert!(["new mods", "|Ada|", "|100|"].iter().all(|text| words.contains(text)), "{words}");
}

#[test]
fn an_enemys_footsteps_are_shown_on_the_side_that_they_come_from() {
    let mut session = TestMatch::new(|_| {});
    // The game turns from +X to -Z, which puts the other player on its right.
    session.game.controls.face(0.0);
    session.other.right = 1.0;
    session.run(0.7);
    let camera = session.game.camera(SCREEN);
    let (&(kind, position), _) = session.game.effects.enemy_sounds.newest(session.game.match_time).unwrap();
    assert_eq!(kind, tickshot::client::SoundKind::Footstep);
    assert!(hud::direction_on_screen(position, &camera).abs_diff_eq(Vec2::X, 0.01), "{position}");
    assert!(hud::direction_on_screen(Vec3::NEG_Z * 9.0, &camera).abs_diff_eq(Vec2::NEG_Y, 0.01));
}

#[test]
fn typed_chat_is_shown_as_plain_text_and_a_refused_draft_is_kept() {
    for (mode, expected) in
        [(Mode::TeamDeathmatch, "|[team] Ada: |go B|"), (Mode::Deathmatch, "|To team> |go B_|")]
    {
        let mut session = TestMatch::new(|settings| settings.rules.mode = mode);
        session.game.controls.press(HeldInput::Forward);
        session.run(0.02);
        session.game.open_chat(ChatScope::All);
        assert!(!session.game.controls.is_held(HeldInput::Forward));
        for character in "\rgo Bя".chars() {
            session.game.chat.type_character(character);
        }
        session.game.chat.erase_character();
        session.game.chat.switch_scope();
        session.game.send_chat(session.simulation.client(0));
        session.simulation.client(1).send_chat(ChatScope::All, "<i>hi").unwrap();
        session.run(0.3);
        let words = session.words();
        assert!(words.contains(expected) && words.contains("|[all] <b>[31mЮ {0}: |<i>hi|"), "{words}");
        assert_eq!(words.contains("not on a team"), mode == Mode::Deathmatch);
    }
}

/// Shows each player a menu, and then the item that they chose.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Shop;

impl Rules for Shop {
    const NAME: &'static str = "shop";

    fn joined(&mut self, game: &mut Game<'_>, player: PlayerId) {
        game.show_menu(player, &Menu::new(4, "Buy", ["Rifle", "Armour"]).unwrap()).unwrap();
    }

    fn chose(&mut self, game: &mut Game<'_>, player: PlayerId, _: u16, item: usize) {
        game.show_prompt(player, format_args!("Bought item {item}")).unwrap();
    }
}

#[test]
fn number_keys_choose_from_the_menu_until_it_is_put_away() {
    let mut session = TestMatch::new(|settings| settings.rules.own = Some(Rulebook::new(Shop)));
    session.game.press_number(1, session.simulation.client(0));
    session.run(0.3);
    let words = session.words();
    assert!(words.contains("|Bought item 1|Buy|1|Rifle|2|Armour|M|hide|"), "{words}");
    assert_eq!(session.game.controls.intent().weapon, 0);

    session.game.toggle_menu(session.simulation.client(0));
    for index in [0, 1, 8, 0, 2] {
        session.game.press_number(index, session.simulation.client(0));
    }
    session.run(0.3);
    assert!(session.words().contains("|Bought item 1|M|menu|"));
    assert_eq!(session.game.controls.intent().weapon, 2);
}
