//! Tests the entity functions against a real server. Only a game's own rules make every kind of entity, and those
//! cannot be written in C.

use std::ffi::CStr;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tickshot::PlayerId;
use tickshot::assets::Config;
use tickshot::glam::{Quat, Vec3};
use tickshot::rules::{EntityHitbox, EntityShape, EntitySpec, Game, Rulebook, Rules, Transform};
use tickshot_practice::{PracticeOptions, PracticeServer};

use super::entities::*;
use super::events::*;
use super::intent::TICKSHOT_HOLD_FIRE;
use super::names::*;
use super::*;
use crate::TICKSHOT_NONE;
use crate::call::{TICKSHOT_EMPTY, TICKSHOT_ERROR_BUFFER, TICKSHOT_OK};
use crate::memory::Extensible;
use crate::shapes::*;

const FLOOR: &[u8] = b"v -20 0 -20\nv -20 0 20\nv 20 0 20\nv 20 0 -20\nf 1 2 3 4\n";
const CRATE: u16 = 7;
const FLAG: u16 = 8;
const SMOKE: u16 = 300;

#[derive(Clone, Serialize, Deserialize)]
struct Props;

impl Rules for Props {
    const NAME: &'static str = "props";
    const MAX_ENTITIES: usize = 3;
    const TEAM_NAMES: &'static [&'static str] = &["cats"];
    const ENTITY_KINDS: &'static [(u16, &'static str)] = &[(CRATE, "crate"), (SMOKE, "smoke")];

    fn round_started(&mut self, game: &mut Game<'_>) {
        let shape = EntityShape::Box { half_m: Vec3::new(0.5, 1.0, 0.25) };
        let mut spec = EntitySpec::new(CRATE, shape, Vec3::new(0.0, 1.0, -5.0));
        spec.transform.rotation.yaw_rad = std::f32::consts::FRAC_PI_2;
        spec.color = [0x12, 0x34, 0x56];
        spec.fields = [1, -2, 3, -4];
        spec.health = 5_000;
        let mut lid = EntityHitbox::new(EntityShape::Sphere { radius_m: 0.1 });
        lid.center = Vec3::new(1.0, 2.0, 0.0);
        spec.add_hitbox(lid);
        spec.add_hitbox(EntityHitbox::new(shape));
        game.spawn_entity(&spec).unwrap();
        let mut smoke =
            EntitySpec::new(SMOKE, EntityShape::Sphere { radius_m: 3.0 }, Vec3::new(10.0, 1.0, 0.0));
        smoke.blocks_sight = true;
        game.spawn_entity(&smoke).unwrap();
        let pole = EntityShape::Capsule { radius_m: 0.1, half_length_m: 0.5 };
        game.spawn_entity(&EntitySpec::new(FLAG, pole, Vec3::Y)).unwrap();
    }

    fn tick(&mut self, game: &mut Game<'_>) {
        for flag in game.entities_of_kind(FLAG) {
            // This is refused until the player is alive.
            let _ = game.carry_entity(flag, PlayerId(0), Transform::default());
        }
    }
}

fn sized<T: Extensible>() -> T {
    let mut value = T::zeroed();
    // SAFETY: the struct starts with its size.
    unsafe { (&raw mut value).cast::<u32>().write(size_of::<T>() as u32) };
    value
}

unsafe fn play_until(client: TickshotClient, held: u32, mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(started.elapsed() < Duration::from_secs(120));
        assert_eq!(tickshot_client_update(client, 0, &TickshotIntent { held, ..sized() }), TICKSHOT_OK);
        std::thread::sleep(Duration::from_millis(4));
    }
}

unsafe fn name(client: TickshotClient, list: u32, id: u16) -> Option<String> {
    let mut text = [0; 16];
    let result = tickshot_client_name(client, list, id.into(), text.as_mut_ptr(), 16, &mut 0);
    (result == TICKSHOT_OK).then(|| CStr::from_ptr(text.as_ptr()).to_string_lossy().into())
}

unsafe fn check_entities(client: TickshotClient) {
    let mut all = [sized::<TickshotEntity>(); 3];
    let mut count = 0;
    play_until(client, 0, || {
        assert_eq!(tickshot_client_entities(client, all.as_mut_ptr(), 3, &mut count), TICKSHOT_OK);
        all.sort_by_key(|entity| entity.kind);
        count == 3 && all[1].carrier == 0
    });
    let [prop, flag, smoke] = all;
    assert_eq!(
        (tickshot_client_entities(client, all.as_mut_ptr(), 2, &mut count), count),
        (TICKSHOT_ERROR_BUFFER, 3)
    );
    assert_eq!(
        (prop.kind, prop.shape, prop.color, prop.fields),
        (7, TICKSHOT_SHAPE_BOX, 0x12_3456, [1, -2, 3, -4])
    );
    assert_eq!(
        (prop.health, prop.carrier, prop.blocks_sight, smoke.blocks_sight),
        (5_000, TICKSHOT_NONE, 0, 1)
    );
    assert_eq!(
        [prop.position, prop.half_m].map(Vec3::from),
        [Vec3::new(0.0, 1.0, -5.0), Vec3::new(0.5, 1.0, 0.25)]
    );
    assert!((Quat::from(prop.rotation) * Vec3::X).abs_diff_eq(Vec3::NEG_Z, 1e-3));
    assert!(
        flag.shape == TICKSHOT_SHAPE_CAPSULE
            && Vec3::from(flag.half_m).abs_diff_eq(Vec3::new(0.1, 0.6, 0.1), 1e-3)
    );
    assert_eq!((smoke.shape, smoke.radius_m), (TICKSHOT_SHAPE_SPHERE, 3.0));

    let kinds = [CRATE, FLAG, SMOKE].map(|kind| name(client, TICKSHOT_LIST_ENTITY_KINDS, kind));
    assert_eq!(kinds, [Some("crate".into()), None, Some("smoke".into())]);
    let teams = [0, 1, 4].map(|team| name(client, TICKSHOT_LIST_TEAMS, team));
    assert_eq!(teams, [Some("cats".into()), Some("red".into()), None]);

    let mut hitboxes = [sized::<TickshotHitbox>(); 4];
    for (id, expected) in [(flag.id, 0), (prop.id, 2)] {
        assert_eq!(
            tickshot_client_entity_hitboxes(client, id, hitboxes.as_mut_ptr(), 4, &mut count),
            TICKSHOT_OK
        );
        assert_eq!(count, expected);
    }
    assert!(Vec3::from(hitboxes[0].a).abs_diff_eq(Vec3::new(0.0, 2.0, -1.0), 1e-3));
    assert_eq!([hitboxes[0].shape, hitboxes[1].shape], [TICKSHOT_SHAPE_SPHERE, TICKSHOT_SHAPE_BOX]);

    for (x, expected) in [(19.0, 1), (-19.0, 0)] {
        let [eye, point] = [Vec3::Y, Vec3::new(x, 1.0, 0.0)].map(TickshotVec3::from);
        assert_eq!(
            (tickshot_client_smoke_hides(client, &eye, &point, &mut count), count),
            (TICKSHOT_OK, expected)
        );
    }

    let mut event = sized::<TickshotEvent>();
    play_until(client, TICKSHOT_HOLD_FIRE, || {
        std::iter::from_fn(|| {
            (tickshot_client_poll_event(client, &mut event) == TICKSHOT_OK).then_some(event.kind)
        })
        .any(|kind| kind == TICKSHOT_EVENT_ENTITY_HIT)
    });
    assert!((event.victim, event.limb) == (prop.id, 1) && event.damage > 0);
    let mut hurt = sized::<TickshotEntity>();
    play_until(client, 0, || {
        tickshot_client_entity(client, prop.id, &mut hurt) == TICKSHOT_OK
            && hurt.health <= 5_000 - event.damage
    });
    assert_eq!(tickshot_client_entity(client, u32::MAX, &mut hurt), TICKSHOT_EMPTY);
}

#[test]
fn entities_arrive_with_their_shapes_names_hitboxes_smoke_and_hits() {
    let mut config = Config::from_text("config", "[map]\nspawns = [{ position_m = [0, 0, 0] }]").unwrap();
    config.settings.rules.own = Some(Rulebook::new(Props));
    let server = PracticeServer::start(&config, Some(FLOOR), &PracticeOptions::default()).unwrap();
    let map = TickshotMap { id: MAPS.add(server.map().clone()) };
    let token = server.token().unwrap().to_bytes();
    let mut client = TickshotClient { id: 0 };
    // SAFETY: each pointer is to a local value, or to an array that has the stated length.
    unsafe {
        assert_eq!(
            tickshot_client_create(map, token.as_ptr(), token.len() as u32, &sized(), &mut client),
            TICKSHOT_OK
        );
        check_entities(client);
    }
    assert_eq!(tickshot_client_destroy(client), TICKSHOT_OK);
}
