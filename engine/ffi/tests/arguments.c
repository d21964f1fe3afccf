// Checks that every function returns an error for null, stale, wrongly sized and out-of-range arguments.

#include <pthread.h>
#include <stddef.h>

#include "expect.h"

static const TickshotFiles built_in = {.size = sizeof built_in};
static const TickshotArenaSettings empty_arena = {.size = sizeof empty_arena, .max_bullets = 2};
static const TickshotClientSettings own_socket = {.size = sizeof own_socket, .flags = TICKSHOT_CLIENT_OWN_SOCKET};
static const TickshotHitbox ball = {.size = sizeof ball, .radius_m = 0.5f, .damage_scale = 1};
static const TickshotShot ray = {
    .size = sizeof ray, .shooter = TICKSHOT_NONE, .origin = {0, 0, 5}, .direction = {0, 0, -1}, .hitscan_m = 9};

static char text[64];
static uint32_t count;

// Runs `call` with `arg` as a null or wrongly sized pointer to a `type`. The block holds only the `size` field, so
// valgrind reports any access beyond it. `first_size` is the struct's size in the version that introduced it.
#define REFUSES_BAD_SINCE(type, first_size, call)                                                              \
    do {                                                                                                       \
        type *arg = NULL;                                                                                      \
        FAILS(call, NULL, "is null");                                                                          \
        const uint32_t sizes[] = {0, 4, (first_size) - 8, sizeof(type) + 8, UINT32_MAX};                       \
        for (int index = 0; index < 5; index++) {                                                              \
            void *block = malloc(sizeof *sizes);                                                               \
            arg = memcpy(block, &sizes[index], sizeof *sizes);                                                 \
            FAILS(call, SIZE, ".size` is");                                                                    \
            free(block);                                                                                       \
        }                                                                                                      \
    } while (0)
#define REFUSES_BAD(type, call) REFUSES_BAD_SINCE(type, sizeof(type), call)

// Runs `call` with `arg` as a copy of `good` that has `change` applied.
#define REFUSES(good, change, call, words)                                                                     \
    do {                                                                                                       \
        __auto_type arg = good;                                                                                \
        arg.change;                                                                                            \
        FAILS(call, VALUE, words);                                                                             \
    } while (0)

static void bad_structs_are_refused(TickshotArena arena, TickshotClient client, TickshotMap map) {
    uint8_t token[TICKSHOT_TOKEN_BYTES] = {0};
    TickshotPose pose = {.size = sizeof pose, .hitbox_count = 1};
    REFUSES_BAD(TickshotFiles, tickshot_map_load(arg, &map));
    REFUSES_BAD(TickshotFiles, tickshot_arena_create(arg, &empty_arena, &arena));
    REFUSES_BAD(TickshotArenaSettings, tickshot_arena_create(&built_in, arg, &arena));
    REFUSES_BAD(TickshotPose, tickshot_arena_pose(arena, arg, &ball));
    REFUSES_BAD(TickshotHitbox, tickshot_arena_pose(arena, &pose, arg));
    REFUSES_BAD(TickshotShot, tickshot_arena_fire(arena, arg));
    REFUSES_BAD(TickshotHit, tickshot_arena_hits(arena, arg, 1, &count));
    REFUSES_BAD(TickshotImpact, tickshot_arena_impacts(arena, arg, 1, &count));
    REFUSES_BAD(TickshotTracer, tickshot_arena_tracers(arena, arg, 1, &count));
    REFUSES_BAD(TickshotArenaStats, tickshot_arena_stats(arena, arg));
    REFUSES_BAD(TickshotTokenTerms, tickshot_token_mint(arg, token, sizeof token));
    REFUSES_BAD(TickshotTokenTerms, tickshot_token_mint_spectator(arg, token, sizeof token));
    REFUSES_BAD(TickshotSpectator, tickshot_client_spectator(client, arg));
    REFUSES_BAD(TickshotClientSettings, tickshot_client_create(map, token, sizeof token, arg, &client));
    REFUSES_BAD(TickshotChat, tickshot_client_chat(client, arg));
    REFUSES_BAD(TickshotMenu, tickshot_client_menu(client, arg));
    REFUSES_BAD(TickshotIntent, tickshot_client_update(client, 0, arg));
    REFUSES_BAD(TickshotDatagram, tickshot_client_receive(client, 0, arg));
    REFUSES_BAD(TickshotDatagram, tickshot_client_poll_datagram(client, arg));
    REFUSES_BAD_SINCE(TickshotEvent, offsetof(TickshotEvent, sound), tickshot_client_poll_event(client, arg));
    REFUSES_BAD(TickshotClientState, tickshot_client_state(client, arg));
    REFUSES_BAD(TickshotClientStats, tickshot_client_stats(client, arg));
    REFUSES_BAD_SINCE(TickshotMe, offsetof(TickshotMe, reserve), tickshot_client_me(client, arg));
    REFUSES_BAD(TickshotWeapon, tickshot_client_weapon(client, 0, arg));
    REFUSES_BAD(TickshotBone, tickshot_client_skeleton(client, 0, arg, 1, &count));
    REFUSES_BAD(TickshotBonePose, tickshot_client_bones(client, 0, arg, 1, &count));
    REFUSES_BAD(TickshotClip, tickshot_client_clips(client, 0, arg, 1, &count));
    REFUSES_BAD(TickshotClipWeight, tickshot_client_clip_weights(client, 0, arg, 1, &count));
    REFUSES_BAD(TickshotAnimation, tickshot_client_animation(client, 0, arg));
    REFUSES_BAD(TickshotMarker, tickshot_client_markers(client, arg, 1, &count));
    REFUSES_BAD(TickshotJoinSettings, tickshot_join_start(arg, &(TickshotJoin){0}));
    REFUSES_BAD(TickshotPracticeSettings, tickshot_practice_start(&built_in, arg, &(TickshotPractice){0}));
    REFUSES_BAD(TickshotMovement, tickshot_client_movement(client, arg));
    REFUSES_BAD(TickshotAbility, tickshot_client_abilities(client, arg, 1, &count));
    REFUSES_BAD(TickshotPlayer, tickshot_client_others(client, arg, 1, &count));
    REFUSES_BAD(TickshotEquipment, tickshot_client_equipment(client, 0, arg));
    REFUSES_BAD(TickshotSights, tickshot_client_sights(client, arg));
    REFUSES_BAD(TickshotCarriedWeapon, tickshot_client_inventory(client, arg, 1, &count));
    REFUSES_BAD(TickshotHitbox, tickshot_client_hitboxes(client, 0, arg, 1, &count));
    REFUSES_BAD(TickshotTracer, tickshot_client_tracers(client, arg, 1, &count));
    REFUSES_BAD(TickshotMover, tickshot_client_movers(client, arg, 1, &count));
    REFUSES_BAD(TickshotScoreboard, tickshot_client_scoreboard(client, arg));
    REFUSES_BAD(TickshotStanding, tickshot_client_standings(client, arg, 1, &count));

    FAILS(tickshot_map_load(&built_in, NULL), NULL, "`map`");
    FAILS(tickshot_arena_create(&built_in, &empty_arena, NULL), NULL, "`arena`");
    FAILS(tickshot_arena_find(arena, TICKSHOT_LIST_AMMO, NULL, &count), NULL, "`name`");
    FAILS(tickshot_arena_find(arena, TICKSHOT_LIST_AMMO, "9x19", NULL), NULL, "`id`");
    FAILS(tickshot_arena_hits(arena, NULL, 0, NULL), NULL, "`count`");
    FAILS(tickshot_arena_warnings(arena, NULL, 1, &count), NULL, "`text`");
    FAILS(tickshot_arena_warnings(arena, text, 1, NULL), NULL, "`length`");
    FAILS(tickshot_client_create(map, NULL, sizeof token, &own_socket, &client), NULL, "`token`");
    FAILS(tickshot_client_create(map, token, sizeof token, &own_socket, NULL), NULL, "`client`");
    FAILS(tickshot_client_presence(client, 0, NULL), NULL, "`presence`");
    FAILS(tickshot_client_send_note(client, NULL, 1), NULL, "`note`");
    FAILS(tickshot_client_teleports(client, 0, NULL), NULL, "`teleports`");
}

static void bad_values_are_refused(TickshotArena arena, TickshotClient client, TickshotMap map) {
    TickshotPose pose = {.size = sizeof pose, .hitbox_count = 1};
    TickshotHitbox limb = ball, box = {.size = sizeof box, .shape = TICKSHOT_SHAPE_BOX, .half_m = {1, 1, 1}};
    REFUSES(pose, target = 256, tickshot_arena_pose(arena, &arg, &ball), "pose.target");
    REFUSES(pose, life = 65536, tickshot_arena_pose(arena, &arg, &ball), "pose.life");
    REFUSES(pose, flags = 4, tickshot_arena_pose(arena, &arg, &ball), "pose.flags");
    REFUSES(pose, flags = TICKSHOT_POSE_DORMANT, tickshot_arena_pose(arena, &arg, &ball), "hitbox_count");
    REFUSES(pose, hitbox_count = UINT32_MAX, tickshot_arena_pose(arena, &arg, &ball), "the limit is 256");
    REFUSES(pose, root.y = NAN, tickshot_arena_pose(arena, &arg, &ball), "root");
    REFUSES(limb, shape = 3, tickshot_arena_pose(arena, &pose, &arg), "shape");
    REFUSES(limb, armour_m = NAN, tickshot_arena_pose(arena, &pose, &arg), "armour");
    REFUSES(box, rotation.w = 2, tickshot_arena_pose(arena, &pose, &arg), "rotation");
    TickshotShot shot = ray;
    REFUSES(shot, ammo = 256, tickshot_arena_fire(arena, &arg), "ammo");
    REFUSES(shot, speed_mps = -1, tickshot_arena_fire(arena, &arg), "speed_mps");
    REFUSES(shot, view_ns = UINT64_MAX, tickshot_arena_fire(arena, &arg), "view");
    FAILS(tickshot_arena_set_wind(arena, 0, INFINITY, 0), VALUE, "wind_mps");
    FAILS(tickshot_arena_remove(arena, 128, 0), VALUE, "target");
    FAILS(tickshot_arena_find(arena, TICKSHOT_LIST_MATERIALS, "stell", &count), VALUE, "did you mean `steel`");
    FAILS(tickshot_arena_find(arena, TICKSHOT_LIST_AMMO, "\xff", &count), VALUE, "UTF-8");
    FAILS(tickshot_arena_name(arena, 9, 0, text, sizeof text, &count), VALUE, "list");

    TickshotArenaSettings mesh = {
        .size = sizeof mesh, .scenery = TICKSHOT_SCENERY_TRIANGLES, .vertex_count = 3, .triangle_count = 1,
        .vertices = (TickshotVec3[]){{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, .indices = (uint32_t[]){0, 1, 2}};
    REFUSES(mesh, vertex_count = 2, tickshot_arena_create(&built_in, &arg, &arena), "no vertex");
    REFUSES(mesh, triangle_count = UINT32_MAX, tickshot_arena_create(&built_in, &arg, &arena), "triangle_count");
    REFUSES(mesh, scenery = 3, tickshot_arena_create(&built_in, &arg, &arena), "scenery");
    FAILS(tickshot_arena_create(&built_in, &mesh, &arena), LOAD, "has no name");
    FAILS(tickshot_map_load(&(TickshotFiles){.size = sizeof built_in, .map = "absent.glb"}, &map), LOAD, "absent.glb");

    uint8_t token[TICKSHOT_TOKEN_BYTES] = {0};
    TickshotTokenTerms terms = {.size = sizeof terms, .servers = "127.0.0.1:1"};
    REFUSES(terms, servers = "127.0.0.1", tickshot_token_mint(&arg, token, sizeof token), "address and port");
    REFUSES(terms, key = token, tickshot_token_mint(&arg, token, sizeof token), "key_length");
    FAILS(tickshot_token_mint(&terms, token, sizeof token - 1), BUFFER, "2048");
    FAILS(tickshot_token_mint_with_user_data(&terms, token, 257, token, sizeof token), VALUE, "user_data_length");
    FAILS(tickshot_client_create(map, token, sizeof token, &own_socket, &client), VALUE, "not a netcode");
    FAILS(tickshot_client_create(map, token, 5, &own_socket, &client), VALUE, "2048 bytes");
    TickshotIntent intent = {.size = sizeof intent};
    REFUSES(intent, yaw_rad = NAN, tickshot_client_update(client, 0, &arg), "yaw_rad");
    REFUSES(intent, held = 1u << 20, tickshot_client_update(client, 0, &arg), "held");
    TickshotDatagram datagram = {.size = sizeof datagram, .ip_version = 6};
    REFUSES(datagram, length = 1233, tickshot_client_receive(client, 0, &arg), "length");
    REFUSES(datagram, ip_version = 5, tickshot_client_receive(client, 0, &arg), "ip_version");
    FAILS(tickshot_client_send_note(client, token, 65), VALUE, "64 bytes");
    FAILS(tickshot_client_send_note(client, token, 1), STATE, "not playing");
    FAILS(tickshot_client_give_map(client, map), STATE, "does not need");
}

static void small_buffers_get_what_fits_and_the_whole_count(TickshotArena arena) {
    TickshotPose pose = {.size = sizeof pose, .hitbox_count = 1};
    must(tickshot_arena_pose(arena, &pose, &ball));
    must(tickshot_arena_fire(arena, &ray));
    must(tickshot_arena_fire(arena, &ray));
    FAILS(tickshot_arena_fire(arena, &ray), FULL, "no room");
    must(tickshot_arena_advance(arena, 10000000, NULL, NULL));
    TickshotHit *hit = calloc(1, sizeof *hit);
    hit->size = sizeof *hit;
    FAILS(tickshot_arena_hits(arena, hit, 1, &count), BUFFER, "needs it for 2");
    EXPECT(count == 2 && hit->size == sizeof *hit && hit->shooter == TICKSHOT_NONE && hit->point.z == 0.5f);
    free(hit);

    FAILS(tickshot_arena_name(arena, TICKSHOT_LIST_AMMO, 0, text, 3, &count), BUFFER, "needs it for 5");
    EXPECT(count == 4 && strcmp(text, "9x") == 0);
    EXPECT(tickshot_last_error(NULL, 0, &count) == TICKSHOT_ERROR_BUFFER && last_error_has("needs it for 5"));
    EXPECT(tickshot_arena_name(arena, TICKSHOT_LIST_AMMO, 200, text, sizeof text, &count) == TICKSHOT_EMPTY);
}

static void *call_from_another_thread(void *arena) {
    EXPECT(tickshot_last_error(text, sizeof text, &count) == TICKSHOT_OK && count == 0);
    FAILS(tickshot_arena_set_wind(*(TickshotArena *)arena, 0, 0, 0), BUSY, "in use");
    return NULL;
}

static uint32_t reenter(void *arena, uint32_t target, uint64_t at_ns, const TickshotHitbox **hitboxes) {
    (void)hitboxes;
    FAILS(tickshot_arena_remove(*(TickshotArena *)arena, target, at_ns), BUSY, "in use");
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, call_from_another_thread, arena) == 0 && pthread_join(thread, NULL) == 0);
    must(tickshot_arena_destroy(*(TickshotArena *)arena));
    return 1;
}

static void an_arena_in_use_is_busy_and_outlives_its_destruction(TickshotArena arena) {
    TickshotPose pose = {
        .size = sizeof pose, .flags = TICKSHOT_POSE_DORMANT, .bounds_min = {-1, -1, -1}, .bounds_max = {1, 1, 1}};
    must(tickshot_arena_pose(arena, &pose, NULL));
    must(tickshot_arena_fire(arena, &ray));
    FAILS(tickshot_arena_advance(arena, 20000000, reenter, &arena), NULL, "`hitboxes`");
}

static void handles_that_are_stale_made_up_or_of_another_kind_are_refused(uint64_t id) {
    FAILS(tickshot_arena_destroy((TickshotArena){id}), HANDLE, "arena");
    FAILS(tickshot_arena_fire((TickshotArena){id}, &ray), HANDLE, "arena");
    FAILS(tickshot_arena_pose((TickshotArena){id}, NULL, NULL), HANDLE, "arena");
    FAILS(tickshot_arena_advance((TickshotArena){id}, 0, NULL, NULL), HANDLE, "arena");
    FAILS(tickshot_client_destroy((TickshotClient){id}), HANDLE, "client");
    FAILS(tickshot_client_leave((TickshotClient){id}), HANDLE, "client");
}

int main(int argc, char **argv) {
    EXPECT(argc == 2 && tickshot_version() == TICKSHOT_VERSION);
    TickshotArena arena, later;
    TickshotMap map;
    must(tickshot_arena_create(&built_in, &empty_arena, &arena));
    must(tickshot_map_load(&(TickshotFiles){.size = sizeof built_in, .config = argv[1]}, &map));
    // The test never polls this client's datagrams, so nothing is sent to this address.
    TickshotClient client = join_locally("127.0.0.1:1", argv[1], 1, &own_socket);

    bad_structs_are_refused(arena, client, map);
    bad_values_are_refused(arena, client, map);
    small_buffers_get_what_fits_and_the_whole_count(arena);
    an_arena_in_use_is_busy_and_outlives_its_destruction(arena);

    must(tickshot_client_destroy(client));
    must(tickshot_arena_create(&built_in, &empty_arena, &later));
    const uint64_t ids[] = {0, 1, UINT64_MAX, arena.id, client.id, map.id, later.id + 1};
    for (size_t index = 0; index < sizeof ids / sizeof *ids; index++) {
        handles_that_are_stale_made_up_or_of_another_kind_are_refused(ids[index]);
    }
    must(tickshot_arena_destroy(later));
    must(tickshot_map_destroy(map));
    FAILS(tickshot_map_destroy(map), HANDLE, "map");
    return 0;
}
