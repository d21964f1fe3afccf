// Runs a client on a real server, whose character and map are in movement.toml. It dashes, swims and climbs, and
// checks what the client reports against that file.

#define _POSIX_C_SOURCE 200809L

#include <time.h>

#include "expect.h"

static TickshotClient client;
static TickshotIntent intent = {.size = sizeof intent};
static TickshotMovement movement = {.size = sizeof movement};
static TickshotAbility abilities[4] = {{.size = sizeof *abilities}};
static uint32_t count;

static void frame(void) {
    nanosleep(&(struct timespec){.tv_nsec = 4000000}, NULL);
    must(tickshot_client_update(client, 0, &intent));
    must_be_open(client);
    must(tickshot_client_movement(client, &movement));
    must(tickshot_client_abilities(client, abilities, 4, &count));
}

#define UNTIL(condition) for (printf("until %s\n", #condition), fflush(stdout); !(condition);) frame()

int main(int argc, char **argv) {
    EXPECT(argc == 3);
    client = join_locally(argv[1], argv[2], 1, &(TickshotClientSettings){.size = sizeof(TickshotClientSettings)});
    EXPECT(tickshot_client_movement(client, &movement) == TICKSHOT_EMPTY);
    UNTIL(count == 2);
    EXPECT(abilities[0].button == 3 && abilities[0].charges == 2 && abilities[0].max_cooldown_s == 600);
    EXPECT(abilities[1].button == TICKSHOT_NONE && abilities[1].max_charges == 1);
    EXPECT(movement.mode == TICKSHOT_MOVE_WALKING && !movement.movement_locked && !movement.firing_locked);
    char name[40];
    uint32_t value;
    must(tickshot_client_name(client, TICKSHOT_LIST_ABILITIES, 1, name, sizeof name, &value));
    EXPECT(strcmp(name, "hop") == 0);
    EXPECT(tickshot_client_teleports(client, 3, &value) == TICKSHOT_EMPTY);

    intent.buttons = 1 << 3;
    UNTIL(abilities[0].active);
    EXPECT(abilities[0].charges == 1 && abilities[0].cooldown_s > 590);
    intent.forward = 1;
    UNTIL(movement.mode == TICKSHOT_MOVE_WADING);
    UNTIL(movement.mode == TICKSHOT_MOVE_SWIMMING);
    UNTIL(movement.mode == TICKSHOT_MOVE_CLIMBING);
    NEAR(movement.ladder_normal.z, 1, 0.001);
    return must(tickshot_client_destroy(client));
}
