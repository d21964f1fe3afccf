// Runs two clients on a real server. Each field that a client reports is checked against the other client's actions
// or against the map.

#define _POSIX_C_SOURCE 200809L

#include <time.h>

#include "expect.h"

enum { SHOOTER, VICTIM };

static TickshotClient clients[2];
static TickshotIntent intents[2] = {{.size = sizeof *intents}, {.size = sizeof *intents}};
// For each client, its latest event of each kind.
static TickshotEvent latest[2][32];
static TickshotChat latest_chat[2] = {{.size = sizeof *latest_chat}, {.size = sizeof *latest_chat}};
static uint32_t count;

static void frame(void) {
    nanosleep(&(struct timespec){.tv_nsec = 4000000}, NULL);
    for (int who = SHOOTER; who <= VICTIM; who++) {
        must(tickshot_client_update(clients[who], 0, &intents[who]));
        must_be_open(clients[who]);
        TickshotEvent event = {.size = sizeof event};
        while (must(tickshot_client_poll_event(clients[who], &event)) == TICKSHOT_OK) {
            latest[who][event.kind] = event;
            if (event.kind == TICKSHOT_EVENT_CHAT) must(tickshot_client_chat(clients[who], &latest_chat[who]));
        }
    }
}

#define UNTIL(condition) for (printf("until %s\n", #condition), fflush(stdout); !(condition);) frame()

static TickshotMe me(int who) {
    TickshotMe result = {.size = sizeof result};
    must(tickshot_client_me(clients[who], &result));
    return result;
}

static TickshotPlayer other(int who) {
    TickshotPlayer result = {.size = sizeof result, .player = TICKSHOT_NONE};
    must(tickshot_client_others(clients[who], &result, 1, &count));
    return result;
}

static uint32_t presence(uint32_t player) {
    uint32_t result;
    must(tickshot_client_presence(clients[SHOOTER], player, &result));
    return result;
}

static TickshotStanding standing(uint32_t player) {
    TickshotStanding all[4] = {{.size = sizeof *all}};
    must(tickshot_client_standings(clients[VICTIM], all, 4, &count));
    return all[all[0].player == player ? 0 : 1];
}

static int is_named(uint32_t list, uint32_t id, const char *expected) {
    char name[80];
    must(tickshot_client_name(clients[SHOOTER], list, id, name, sizeof name, &count));
    return strcmp(name, expected) == 0;
}

static TickshotClientStats stats(void) {
    TickshotClientStats result = {.size = sizeof result};
    must(tickshot_client_stats(clients[SHOOTER], &result));
    return result;
}

static void a_client_with_another_map_is_given_the_servers(const char *config) {
    UNTIL(must_be_open(clients[VICTIM]).status == TICKSHOT_STATUS_NEEDS_MAP);
    EXPECT(strcmp(must_be_open(clients[VICTIM]).wanted_map, "yard") == 0);
    EXPECT(strcmp((char *)latest[VICTIM][TICKSHOT_EVENT_NEEDS_MAP].bytes, "yard") == 0);
    TickshotMap map;
    must(tickshot_map_load(&(TickshotFiles){.size = sizeof(TickshotFiles), .config = config}, &map));
    must(tickshot_client_give_map(clients[VICTIM], map));
    must(tickshot_map_destroy(map));
    UNTIL(other(SHOOTER).player != TICKSHOT_NONE && me(SHOOTER).grounded && me(VICTIM).grounded);
    EXPECT(strcmp((char *)latest[SHOOTER][TICKSHOT_EVENT_JOINED].bytes, "Zo\xc3\xab") == 0);
    EXPECT(strcmp(must_be_open(clients[VICTIM]).rules, "deathmatch") == 0);
}

static void a_ray_meets_the_yards_wall(void) {
    TickshotRay ray = {.size = sizeof ray, .blocks = TICKSHOT_BLOCKS_SIGHT, .start = {1, 1, 0}, .end = {1, 1, -40}};
    TickshotRayHit hit = {.size = sizeof hit};
    must(tickshot_client_cast_ray(clients[SHOOTER], &ray, &hit));
    EXPECT(hit.distance_m == 20 && is_named(TICKSHOT_LIST_MATERIALS, hit.material, "concrete"));
}

static void each_sees_the_other_and_the_yard(void) {
    intents[VICTIM].held = TICKSHOT_HOLD_CROUCH | TICKSHOT_HOLD_LEAN_LEFT;
    intents[VICTIM].yaw_rad = 1;
    intents[VICTIM].weapon = 1;
    UNTIL(other(SHOOTER).stance == 1 && other(SHOOTER).lean == -1);
    intents[VICTIM].held = 0;
    UNTIL(other(SHOOTER).stance == 0 && other(SHOOTER).lean == 0);
    NEAR(other(SHOOTER).yaw_rad, 1, 0.004);
    NEAR(other(SHOOTER).feet.z, me(VICTIM).feet.z, 0.004);
    NEAR(fabsf(me(SHOOTER).feet.z - me(VICTIM).feet.z), 10, 0.01);
    EXPECT(me(SHOOTER).health == 100 && is_named(TICKSHOT_LIST_WEAPONS, me(VICTIM).weapon, "pistol"));
    EXPECT(is_named(TICKSHOT_LIST_LOADOUT, 1, "pistol"));

    TickshotEquipment equipment = {.size = sizeof equipment};
    must(tickshot_client_equipment(clients[SHOOTER], other(SHOOTER).player, &equipment));
    EXPECT(is_named(TICKSHOT_LIST_WEAPONS, equipment.weapon, "pistol") && equipment.armour == 0 && !equipment.reloading);
    EXPECT(is_named(TICKSHOT_LIST_CHARACTERS, equipment.character, "human") && is_named(TICKSHOT_LIST_ARMOUR, 1, "helmet"));
    EXPECT(is_named(TICKSHOT_LIST_CHARACTER_LIMBS + equipment.character, 0, "head"));
    EXPECT(tickshot_client_equipment(clients[SHOOTER], 200, &equipment) == TICKSHOT_EMPTY);
    TickshotCarriedWeapon carried[8] = {{.size = sizeof carried[0]}};
    must(tickshot_client_inventory(clients[VICTIM], carried, 8, &count));
    EXPECT(count == 3 && !carried[0].held && carried[1].held && carried[1].rounds == 17 && carried[1].reserve == TICKSHOT_NONE);
    EXPECT(carried[2].slot == 2 && carried[2].magazine == 5 && carried[2].reserve == 20);
    intents[VICTIM].weapon = 2;
    intents[VICTIM].held = TICKSHOT_HOLD_SIGHTS;
    UNTIL((must(tickshot_client_equipment(clients[SHOOTER], other(SHOOTER).player, &equipment)), equipment.aiming == 1));
    intents[VICTIM].held = 0;
    TickshotSights sights = {.size = sizeof sights};
    must(tickshot_client_sights(clients[VICTIM], &sights));
    EXPECT(sights.zoom == 4);
    NEAR(sights.spread_rad, 0.0002, 0.00001);

    TickshotMover gate = {.size = sizeof gate};
    must(tickshot_client_movers(clients[SHOOTER], &gate, 1, &count));
    EXPECT(count == 1 && gate.built_at.x == 16 && gate.offset.x == 0 && gate.offset.y >= 0 && gate.offset.y <= 2);
    TickshotScoreboard scoreboard = {.size = sizeof scoreboard};
    EXPECT(tickshot_client_scoreboard(clients[SHOOTER], &scoreboard) == TICKSHOT_OK);
    EXPECT(scoreboard.round == 1 && !scoreboard.is_over && scoreboard.winning_player == TICKSHOT_NONE);
    EXPECT(tickshot_client_send_note(clients[SHOOTER], (const uint8_t *)"hello", 5) == TICKSHOT_OK);
    UNTIL(stats().snapshots > 0 && stats().rtt_ms > 0 && stats().server_tick_ms > 0);
}

static void chat_reaches_the_other_whole(void) {
    // These are 170 characters of three bytes each.
    char text[511] = {0};
    for (int at = 0; at < 510; at += 3) memcpy(text + at, "\xe9\xb6\xb4", 3);
    must(tickshot_client_send_chat(clients[SHOOTER], TICKSHOT_CHAT_ALL, text));
    UNTIL(latest[VICTIM][TICKSHOT_EVENT_CHAT].kind);
    TickshotChat *chat = &latest_chat[VICTIM];
    EXPECT(strcmp(chat->text, text) == 0 && chat->scope == TICKSHOT_CHAT_ALL);
    EXPECT(chat->player == must_be_open(clients[SHOOTER]).player);
    EXPECT(tickshot_client_chat(clients[VICTIM], chat) == TICKSHOT_EMPTY);
    uint32_t player, team;
    EXPECT(tickshot_client_match_winner(clients[VICTIM], &player, &team) == TICKSHOT_EMPTY);
    FAILS(tickshot_client_send_chat(clients[SHOOTER], TICKSHOT_CHAT_TEAM, "hi"), STATE, "not on a team");
    FAILS(tickshot_client_send_chat(clients[SHOOTER], TICKSHOT_CHAT_ALL, "\xff"), VALUE, "UTF-8");
    FAILS(tickshot_client_send_chat(clients[SHOOTER], 0, "hi"), VALUE, "scope");
    FAILS(tickshot_client_choose(clients[SHOOTER], 0, 0), STATE, "no such item");
    EXPECT(tickshot_client_menu(clients[SHOOTER], &(TickshotMenu){.size = sizeof(TickshotMenu)}) == TICKSHOT_EMPTY);
}

static void deathmatch_has_no_entities(void) {
  TickshotEntity entity = {.size = sizeof entity};
  must(tickshot_client_entities(clients[SHOOTER], &entity, 1, &count));
  EXPECT(count == 0 && tickshot_client_entity(clients[SHOOTER], UINT32_MAX, &entity) == TICKSHOT_EMPTY);
  must(tickshot_client_entity_hitboxes(clients[SHOOTER], 4096, &(TickshotHitbox){.size = sizeof(TickshotHitbox)}, 1, &count));
  EXPECT(count == 0);
  TickshotVec3 eye = {0, 1, 0};
  FAILS(tickshot_client_smoke_hides(clients[SHOOTER], &eye, NULL, &count), NULL, "point");
}

// Holds the trigger, and reloads when the magazine is empty.
static void fire(float yaw_rad, float pitch_rad) {
    intents[SHOOTER].yaw_rad = yaw_rad - me(SHOOTER).recoil_yaw_rad;
    intents[SHOOTER].pitch_rad = pitch_rad - me(SHOOTER).recoil_pitch_rad;
    intents[SHOOTER].held = me(SHOOTER).rounds > 0 ? TICKSHOT_HOLD_FIRE : TICKSHOT_HOLD_RELOAD;
}

static void shots_show_as_tracers_impacts_and_a_kill(void) {
    uint32_t shooter = must_be_open(clients[SHOOTER]).player, victim = must_be_open(clients[VICTIM]).player;
    EXPECT(presence(victim) == TICKSHOT_PRESENCE_VISIBLE && presence(200) == TICKSHOT_PRESENCE_ABSENT);
    TickshotTracer tracer = {.size = sizeof tracer};
    UNTIL((fire(1.5f, 1.5f), tickshot_client_tracers(clients[SHOOTER], &tracer, 1, &count), count > 0));
    EXPECT(tracer.shooter == shooter && tracer.velocity_mps.y > 0 && is_named(TICKSHOT_LIST_AMMO, tracer.ammo, "5.56x45"));

    const TickshotEvent *impact = &latest[SHOOTER][TICKSHOT_EVENT_IMPACT];
    UNTIL((fire(1.5f, -1), impact->kind));
    NEAR(impact->point.y, 0, 0.001);
    EXPECT(impact->direction.y == 1 && impact->stopped && is_named(TICKSHOT_LIST_MATERIALS, impact->material, "concrete"));

    const TickshotEvent *died = &latest[VICTIM][TICKSHOT_EVENT_DIED], *hit = &latest[VICTIM][TICKSHOT_EVENT_HIT];
    UNTIL((fire(me(SHOOTER).feet.z > 0 ? 0 : 3.14159f, -0.05f), died->kind));
    intents[SHOOTER].held = 0;
    UNTIL(presence(victim) == TICKSHOT_PRESENCE_DEAD);
    EXPECT(died->player == shooter && died->victim == victim && hit->player == shooter && hit->damage > 0);
    NEAR(hit->point.z, -me(SHOOTER).feet.z, 0.5);
    EXPECT(latest[SHOOTER][TICKSHOT_EVENT_HIT_SEEN].victim == victim);
    EXPECT(latest[SHOOTER][TICKSHOT_EVENT_FIRED].player == shooter && latest[SHOOTER][TICKSHOT_EVENT_SHOT_ACCEPTED].kind);
    const TickshotEvent *sound = &latest[VICTIM][TICKSHOT_EVENT_SOUND];
    EXPECT(sound->sound == TICKSHOT_SOUND_SHOT && sound->player == shooter && sound->enemy && !sound->hidden && !hit->hidden);
    NEAR(sound->point.z, me(SHOOTER).feet.z, 0.05);
    UNTIL(standing(shooter).kills == 1 && standing(victim).deaths == 1);
    EXPECT(standing(shooter).team == TICKSHOT_NONE && standing(shooter).deaths == 0);
}

int main(int argc, char **argv) {
    EXPECT(argc == 4);
    TickshotClientSettings settings = {.size = sizeof settings, .flags = TICKSHOT_CLIENT_TELEMETRY};
    clients[SHOOTER] = join_locally(argv[1], argv[2], 1, &settings);
    settings = (TickshotClientSettings){.size = sizeof settings, .name = "Zo\xc3\xab"};
    clients[VICTIM] = join_locally(argv[1], argv[3], 2, &settings);
    TickshotDatagram datagram = {.size = sizeof datagram};
    FAILS(tickshot_client_poll_datagram(clients[SHOOTER], &datagram), STATE, "OWN_SOCKET");

    UNTIL(must_be_open(clients[SHOOTER]).status == TICKSHOT_STATUS_PLAYING);
    a_client_with_another_map_is_given_the_servers(argv[2]);
    a_ray_meets_the_yards_wall();
    each_sees_the_other_and_the_yard();
    chat_reaches_the_other_whole();
    deathmatch_has_no_entities();
  shots_show_as_tracers_impacts_and_a_kill();

    TickshotClientState state = {.size = sizeof state};
    must(tickshot_client_leave(clients[VICTIM]));
    must(tickshot_client_state(clients[VICTIM], &state));
    EXPECT(state.closed == TICKSHOT_CLOSED_LEFT && strcmp(state.reason, "the client left") == 0);
    must(tickshot_client_destroy(clients[VICTIM]));
    return must(tickshot_client_destroy(clients[SHOOTER]));
}
