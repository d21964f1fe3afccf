// Joins a server, shoots at another player until the server confirms a hit, and leaves.
//
//     join 127.0.0.1:27128 yard.toml

#define _POSIX_C_SOURCE 200809L

#include <math.h>
#include <time.h>
#include <unistd.h>

#include "must.h"

// Aims at the middle of another player's first hitbox, and fires.
static void attack(TickshotClient client, TickshotIntent *intent) {
    TickshotMe me = {.size = sizeof me};
    TickshotPlayer others[253] = {{.size = sizeof *others}};
    TickshotHitbox limbs[24] = {{.size = sizeof *limbs}};
    uint32_t count;
    intent->held = 0;
    must(tickshot_client_others(client, others, 253, &count));
    if (count == 0 || must(tickshot_client_me(client, &me)) == TICKSHOT_EMPTY) {
        return;
    }
    must(tickshot_client_hitboxes(client, others[0].player, limbs, 24, &count));
    float x = others[0].feet.x + (limbs[0].a.x + limbs[0].b.x) / 2 - me.eye.x;
    float y = others[0].feet.y + (limbs[0].a.y + limbs[0].b.y) / 2 - me.eye.y;
    float z = others[0].feet.z + (limbs[0].a.z + limbs[0].b.z) / 2 - me.eye.z;
    intent->yaw_rad = atan2f(-x, -z) - me.recoil_yaw_rad;
    intent->pitch_rad = atan2f(y, hypotf(x, z)) - me.recoil_pitch_rad;
    intent->held = me.rounds > 0 ? TICKSHOT_HOLD_FIRE : TICKSHOT_HOLD_RELOAD;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: join ADDRESS CONFIG\n");
        return 2;
    }
    TickshotClientSettings settings = {.size = sizeof settings, .name = "C"};
    TickshotClient client = join_locally(argv[1], argv[2], (uint64_t)getpid(), &settings);

    TickshotIntent intent = {.size = sizeof intent};
    for (int has_scored = 0; !has_scored; nanosleep(&(struct timespec){.tv_nsec = 4000000}, NULL)) {
        attack(client, &intent);
        must(tickshot_client_update(client, 0, &intent));

        uint32_t player = must_be_open(client).player, length;
        TickshotEvent event = {.size = sizeof event};
        while (must(tickshot_client_poll_event(client, &event)) == TICKSHOT_OK) {
            if (event.kind == TICKSHOT_EVENT_HIT && event.player == player) {
                char limb[80];
                must(tickshot_client_name(client, TICKSHOT_LIST_LIMBS, event.limb, limb, sizeof limb, &length));
                printf("hit player %u in the %s for %u\n", event.victim, limb, event.damage);
                has_scored = 1;
            }
        }
    }
    return must(tickshot_client_destroy(client));
}
