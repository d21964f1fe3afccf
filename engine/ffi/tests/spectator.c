// Runs a player and a spectator on a real server with one player slot, whose match is in movement.toml.

#define _POSIX_C_SOURCE 200809L

#include <time.h>

#include "expect.h"

static TickshotClient player, spectator;
static TickshotIntent intent = {.size = sizeof intent};
static TickshotFollowed own = {.size = sizeof own}, seen = {.size = sizeof seen};

static void frame(void) {
    nanosleep(&(struct timespec){.tv_nsec = 4000000}, NULL);
    must(tickshot_client_update(player, 0, &intent));
    must(tickshot_client_update(spectator, 0, &intent));
    must_be_open(player);
    must_be_open(spectator);
    must(tickshot_client_followed(player, &own));
    must(tickshot_client_followed(spectator, &seen));
}

#define UNTIL(condition) for (printf("until %s\n", #condition), fflush(stdout); !(condition);) frame()

int main(int argc, char **argv) {
    EXPECT(argc == 3);
    TickshotClientSettings settings = {.size = sizeof settings};
    player = join_locally(argv[1], argv[2], 2, &settings);
    TickshotMap map;
    must(tickshot_map_load(&(TickshotFiles){.size = sizeof(TickshotFiles), .config = argv[2]}, &map));
    TickshotTokenTerms terms = {.size = sizeof terms, .timeout_s = 60, .client_id = 3, .servers = argv[1]};
    uint8_t token[TICKSHOT_TOKEN_BYTES];
    must(tickshot_token_mint_spectator(&terms, token, sizeof token));
    must(tickshot_client_create(map, token, sizeof token, &settings, &spectator));
    must(tickshot_map_destroy(map));

    TickshotSpectator state = {.size = sizeof state};
    EXPECT(tickshot_client_spectator(player, &state) == TICKSHOT_EMPTY);
    EXPECT(tickshot_client_spectator(spectator, &state) == TICKSHOT_OK && state.delay_s < 0);
    EXPECT(tickshot_client_follow_next(spectator, 1) == TICKSHOT_EMPTY);
    UNTIL(own.is_local && seen.health == 100 && seen.player == own.player);
    must(tickshot_client_spectator(spectator, &state));
    EXPECT(state.delay_s == 0.25f && state.starts_in_s == 0);
    EXPECT(must_be_open(spectator).status == TICKSHOT_STATUS_PLAYING && must_be_open(spectator).player == TICKSHOT_NONE);
    FAILS(tickshot_client_send_chat(spectator, TICKSHOT_CHAT_ALL, "behind you"), STATE, "spectator");

    uint32_t full = own.rounds;
    intent.held = TICKSHOT_HOLD_FIRE;
    UNTIL(own.rounds < full);
    intent.held = 0;
    UNTIL(seen.rounds < full && seen.rounds == own.rounds);
    EXPECT(seen.weapon == own.weapon && !seen.is_local);

    uint32_t players[2], count;
    must(tickshot_client_followable(spectator, players, 2, &count));
    EXPECT(count == 1 && players[0] == own.player);
    FAILS(tickshot_client_follow(spectator, 9), STATE, "living player");
    FAILS(tickshot_client_follow_next(spectator, 2), VALUE, "step");
    must(tickshot_client_follow(spectator, TICKSHOT_NONE));
    EXPECT(tickshot_client_followed(spectator, &seen) == TICKSHOT_EMPTY);
    EXPECT(tickshot_client_follow_next(spectator, -1) == TICKSHOT_OK);
    EXPECT(tickshot_client_followed(spectator, &seen) == TICKSHOT_OK);

    TickshotVec3 camera;
    must(tickshot_client_chase_camera(spectator, &seen.eye, 0, 0, 0.1f, &camera));
    NEAR(camera.z - seen.eye.z, 0.1, 0.001);
    FAILS(tickshot_client_chase_camera(spectator, &seen.eye, 0, NAN, 3, &camera), VALUE, "pitch_rad");
    must(tickshot_client_destroy(player));
    return must(tickshot_client_destroy(spectator));
}
