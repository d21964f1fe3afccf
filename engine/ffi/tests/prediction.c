// Runs, jumps, crouches and lies down on a real server for 1,000 snapshots, and checks that the client predicted
// every position. .ci/cross runs it on one platform against a server on another.

#define _POSIX_C_SOURCE 200809L

#include <time.h>

#include "expect.h"

enum { SNAPSHOTS = 1000, SNAPSHOTS_PER_MOVE = 100 };

static const uint32_t MOVES[] = {
    0, TICKSHOT_HOLD_SPRINT, TICKSHOT_HOLD_JUMP, TICKSHOT_HOLD_CROUCH | TICKSHOT_HOLD_LEAN_LEFT, TICKSHOT_HOLD_PRONE};

int main(int argc, char **argv) {
    EXPECT(argc == 3);
    TickshotClientSettings settings = {.size = sizeof settings};
    TickshotClient client = join_locally(argv[1], argv[2], 1, &settings);
    TickshotIntent intent = {.size = sizeof intent, .forward = 1, .right = 0.3f};
    TickshotClientStats stats = {.size = sizeof stats};
    TickshotMe me = {.size = sizeof me}, before = me;
    float path_m = 0;
    for (int has_spawned = 0; stats.snapshots < SNAPSHOTS; nanosleep(&(struct timespec){.tv_nsec = 4000000}, NULL)) {
        // The player runs in circles, and so stays in the yard.
        intent.yaw_rad = (float)stats.snapshots * 0.02f;
        intent.held = MOVES[stats.snapshots / SNAPSHOTS_PER_MOVE % (sizeof MOVES / sizeof *MOVES)];
        must(tickshot_client_update(client, 0, &intent));
        must_be_open(client);
        must(tickshot_client_stats(client, &stats));
        if (must(tickshot_client_me(client, &me)) == TICKSHOT_OK) {
            path_m += has_spawned ? hypotf(me.eye.x - before.eye.x, me.eye.z - before.eye.z) : 0;
            before = me;
            has_spawned = 1;
        }
    }
    printf("%u corrections in %u snapshots, over %.1f m\n", (unsigned)stats.corrections, (unsigned)stats.snapshots,
           (double)path_m);
    must(tickshot_client_destroy(client));
    EXPECT(path_m > 10 && stats.corrections == 0);
    return 0;
}
