//! Checks that the server's threads allocate nothing for identities, chat, menus, results, entities, spectators,
//! killcams and a restart.
//!
//! This is a program of its own, because the count of allocations covers every server in the process.

use std::alloc::System;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tickshot::assets::Config;
use tickshot::client::{ChatScope, Client, ClientSettings, Event, Intent};
use tickshot::glam::Vec3;
use tickshot::rules::{
    Audience, Chat, EntityHitbox, EntityPhysics, EntityShape, EntitySpec, Game, Menu, Rules, Winner,
};
use tickshot::udp::{DEVELOPMENT_KEY, UdpClient};
use tickshot::{PROTOCOL_ID, PlayerId, SPECTATOR_PROTOCOL_ID, TokenTerms};
use tickshot_host::{Host, Options, RecordTo};
use tickshot_profiling::{CountingAllocator, allocations};

#[global_allocator]
static ALLOCATOR: CountingAllocator<System> = CountingAllocator(System);

/// Answers a chat message with a prompt and a menu, and ends the match when the player chooses.
#[derive(Clone, Serialize, Deserialize)]
struct Surrender;

impl Rules for Surrender {
    const NAME: &'static str = "surrender";
    const MAX_ENTITIES: usize = 300;

    /// Once a player has been prompted, this adds more entities than enter a snapshot at once, and some smoke.
    fn tick(&mut self, game: &mut Game<'_>) {
        if game.players().all(|player| game.menu(player).is_none()) {
            return;
        }
        let shape = EntityShape::Sphere { radius_m: 0.2 };
        for number in game.entities().len()..200 {
            let mut spec = EntitySpec::new(0, shape, Vec3::new(number as f32 / 20.0, 0.3, 0.0));
            spec.physics = Some(EntityPhysics::new(0.2));
            spec.blocks_sight = number < 4;
            if !spec.blocks_sight {
                spec.health = 1;
                spec.add_hitbox(EntityHitbox::new(shape));
            }
            game.spawn_entity(&spec).unwrap();
        }
        for hit in game.explosion(Vec3::Y, 2.0) {
            if let tickshot::rules::Victim::Entity(id) = hit.victim {
                game.hurt_entity(id, 1.0, None).unwrap();
            }
        }
    }

    fn chat(&mut self, game: &mut Game<'_>, chat: &Chat<'_>) -> Audience {
        let client_id = game.client_id(chat.player).unwrap();
        game.show_prompt(chat.player, format_args!("{client_id} wrote {}", chat.text)).unwrap();
        game.show_menu(chat.player, &Menu::new(1, "Give up?", ["Yes"]).unwrap()).unwrap();
        chat.audience
    }

    /// A note asks to be killed by the other player.
    fn heard(&mut self, game: &mut Game<'_>, player: PlayerId, _: &[u8]) {
        game.hurt(player, 1e9, Some(PlayerId(1 - player.0)));
    }

    fn chose(&mut self, game: &mut Game<'_>, _: PlayerId, _: u16, _: usize) {
        game.end_match(Winner::Nobody);
    }
}

#[track_caller]
fn play_until(client: &mut UdpClient, mut condition: impl FnMut(&mut Client) -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition(client.client_mut()) {
        assert!(Instant::now() < deadline, "timed out");
        client.update(&Intent::default());
        std::thread::sleep(Duration::from_millis(4));
    }
}

#[test]
fn a_whole_match_allocates_nothing_on_the_servers_threads() {
    let folder = tempfile::tempdir().unwrap();
    let [floor, results] = ["floor.obj", "results.jsonl"].map(|name| folder.path().join(name));
    std::fs::write(&floor, "v -20 0 -20\nv -20 0 20\nv 20 0 20\nv 20 0 -20\nf 1 2 3 4\n").unwrap();
    let mut config = Config::default();
    config.map.file = Some(floor);
    config.settings.server.bind.set_port(0);
    config.settings.server.threads = 1;
    config.settings.server.max_players = 2;
    config.settings.server.spectator_delay_s = 0.1;
    config.settings.rules.intermission_s = 0.3;
    let map = config.prepare().unwrap().map;
    let mut options = Options::new(config);
    options.results = Some(results.clone());
    options.record = Some(RecordTo::File { path: folder.path().join("match.rec"), overwrite: false });
    let host = Host::start_with(options, Surrender).unwrap();

    let servers = [host.address()];
    let mut settings = ClientSettings::default();
    settings.killcam = true;
    let [mut client, mut killer] = [7, 9].map(|id| {
        let token =
            tickshot_join::mint(&TokenTerms::new(PROTOCOL_ID, id, &servers), &DEVELOPMENT_KEY).unwrap();
        UdpClient::new(token, &map, settings.clone())
    });
    play_until(&mut client, |client| {
        killer.update(&Intent::default());
        client.me().is_some() && killer.client().me().is_some()
    });
    while client.client_mut().poll_event().is_some() {}

    let before = allocations();
    play_until(&mut client, |client| {
        killer.update(&Intent::default());
        if client.me().is_some() {
            let _ = client.send_note(b"");
        }
        client.killcam().is_some()
    });
    let terms = TokenTerms::new(SPECTATOR_PROTOCOL_ID, 8, &servers);
    let token = tickshot_join::mint(&terms, &DEVELOPMENT_KEY).unwrap();
    let mut spectator = UdpClient::new(token, &map, ClientSettings::default());
    client.client_mut().send_chat(ChatScope::All, "gg").unwrap();
    play_until(&mut client, |_| {
        spectator.update(&Intent::default());
        spectator.client().entities().count() > 128
    });
    play_until(&mut client, |client| client.prompt() == Some("7 wrote gg") && client.choose(1, 0).is_ok());
    play_until(&mut client, |client| {
        std::iter::from_fn(|| client.poll_event()).any(|event| matches!(event, Event::RoundStarted { .. }))
    });
    play_until(&mut client, |_| std::fs::read_to_string(&results).unwrap().lines().count() == 2);
    assert_eq!(allocations(), before);
    host.stop();
    host.wait().unwrap();
}
