//! [`Bot`], which turns a client's view of the match into input.
//!
//! Anything that searches the map or the players happens in a think step, a few times a second.
//! Each frame only steers towards what the last think step chose.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use tickshot::Map;
use tickshot::client::{Client, ClientSettings, Event, Flying, Intent};

use crate::aiming::AimController;
use crate::fair::FairBehaviour;
use crate::load_bot::LoadBehaviour;
use crate::navigation::Navigation;
use crate::perception::Perception;
use crate::random::Random;
use crate::roaming::Roamer;
use crate::weapons::Weapons;

/// The interval between think steps.
const THINK_INTERVAL_S: Range<f32> = 0.15..0.25;

/// A bot's statistics, as confirmed by the server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// Shots that the server accepted.
    pub shots: u64,
    /// Shots that the server refused.
    pub refused: u64,
    /// Hits on other players.
    pub hits: u64,
    /// The number of times that the bot has spawned.
    pub lives: u64,
    /// The number of times that the bot has died.
    pub deaths: u64,
}

/// The part of a bot that chooses where to go and what to shoot at.
enum Behaviour {
    LoadBehaviour(LoadBehaviour),
    FairBehaviour(Box<FairBehaviour>),
}

/// A computer player that roams the map and shoots at players that it sees. The same seed and the
/// same match give the same play.
pub struct Bot {
    map: Arc<Map>,
    random: Random,
    behaviour: Behaviour,
    aiming: AimController,
    weapons: Weapons,
    last_frame: Duration,
    next_think: Duration,
    tally: Tally,
}

impl Bot {
    /// Creates a bot for load testing on `map`. It sees in all directions, reacts at once, and
    /// never stops moving or firing.
    pub fn new(map: Arc<Map>, seed: u64) -> Self {
        Self {
            map,
            random: Random::new(seed),
            behaviour: Behaviour::LoadBehaviour(LoadBehaviour::default()),
            aiming: AimController::default(),
            weapons: Weapons::default(),
            last_frame: Duration::ZERO,
            next_think: Duration::ZERO,
            tally: Tally::default(),
        }
    }

    /// Creates a bot with human limits. It follows paths, sees only what is in front of it, takes
    /// time to react, and does not shoot its team. `skill` runs from 0 to 1. Bots that share
    /// `navigation` and the same `Arc` of the map build the navigation graph only once.
    pub fn fair(map: Arc<Map>, seed: u64, navigation: &Navigation, skill: f32) -> Self {
        Self {
            behaviour: Behaviour::FairBehaviour(Box::new(FairBehaviour::new(navigation.clone(), skill))),
            ..Self::new(map, seed)
        }
    }

    /// The client settings for the bot with this number. A bot draws nothing, so its client
    /// simulates no bullets.
    pub fn client_settings(number: usize) -> ClientSettings {
        let mut settings = ClientSettings::default();
        settings.name = format!("bot {number}");
        settings.flying = Flying::None;
        settings
    }

    /// Returns the input for the frame at `now`, which may be on any monotonic clock. This consumes
    /// all of the client's events.
    pub fn play(&mut self, client: &mut Client, now: Duration) -> Intent {
        self.handle_events(client, now);
        let frame = now.saturating_sub(std::mem::replace(&mut self.last_frame, now));
        if let Behaviour::FairBehaviour(fair) = &self.behaviour
            && now >= self.next_think
        {
            fair.answer_menu(client, &mut self.random);
        }
        let mut intent = Intent::default();
        let (Some(me), Some(content)) = (client.me(), client.content()) else { return intent };
        let perception =
            Perception { now, me, client, content, map: &self.map, facing: self.aiming.aim().direction() };
        if now >= self.next_think {
            self.next_think = now + self.random.seconds(THINK_INTERVAL_S);
            let has_target = match &mut self.behaviour {
                Behaviour::LoadBehaviour(load_bot) => {
                    load_bot.think(&perception, &mut self.weapons, &mut self.random)
                }
                Behaviour::FairBehaviour(fair) => {
                    fair.think(&perception, &mut self.weapons, &mut self.random)
                }
            };
            self.aiming.think(&perception, has_target);
        }
        match &mut self.behaviour {
            Behaviour::LoadBehaviour(load_bot) => {
                self.aiming.steer(
                    &perception,
                    &load_bot.aim_target(&perception),
                    frame,
                    &mut self.random,
                    &mut intent,
                );
                load_bot.roamer.steer(&mut intent);
            }
            Behaviour::FairBehaviour(fair) => {
                self.aiming.steer(
                    &perception,
                    &fair.aim_target(&perception, self.weapons.reach()),
                    frame,
                    &mut self.random,
                    &mut intent,
                );
                fair.steer(&perception, &self.aiming, &mut intent);
            }
        }
        intent.weapon = self.weapons.slot;
        intent
    }

    /// Switches the bot to `map`. Call this when the server has changed map.
    pub fn set_map(&mut self, map: Arc<Map>) {
        self.map = map;
    }

    /// The bot's statistics so far.
    pub fn tally(&self) -> Tally {
        self.tally
    }

    fn handle_events(&mut self, client: &mut Client, now: Duration) {
        while let Some(event) = client.poll_event() {
            if let Behaviour::FairBehaviour(fair) = &mut self.behaviour {
                fair.handle_event(&event, client, now);
            }
            match event {
                Event::Spawned => {
                    self.tally.lives += 1;
                    self.next_think = Duration::ZERO;
                    match &mut self.behaviour {
                        Behaviour::LoadBehaviour(load_bot) => load_bot.roamer = Roamer::default(),
                        Behaviour::FairBehaviour(fair) => fair.start_life(),
                    }
                }
                Event::ShotAccepted(_) => self.tally.shots += 1,
                Event::ShotRefused(..) => self.tally.refused += 1,
                Event::Hit(hit) if Some(hit.victim) != client.player() => self.tally.hits += 1,
                Event::Died { victim, .. } if Some(victim) == client.player() => self.tally.deaths += 1,
                _ => {}
            }
        }
    }
}
