// Opens a door and shoots a pane on a real server, and then checks what a second client is told when it joins.

#define _POSIX_C_SOURCE 200809L

#include <time.h>

#include "expect.h"

static TickshotClient client;
static TickshotIntent intent = {.size = sizeof intent};
static uint32_t count;

static void frame(void) {
    nanosleep(&(struct timespec){.tv_nsec = 4000000}, NULL);
    must(tickshot_client_update(client, 0, &intent));
    must_be_open(client);
}

#define UNTIL(condition) for (printf("until %s\n", #condition), fflush(stdout); !(condition);) frame()

static uint32_t index_of(const char *wanted) {
    char name[16];
    for (uint32_t index = 0;; index++) {
        EXPECT(tickshot_client_mover_name(client, index, name, sizeof name, &count) == TICKSHOT_OK);
        if (strcmp(name, wanted) == 0) return index;
    }
}

static TickshotMoverState state_of(const char *name) {
    TickshotMoverState states[2] = {{.size = sizeof *states}};
    must(tickshot_client_mover_states(client, states, 2, &count));
    EXPECT(count == 2);
    return states[index_of(name)];
}

static int stands(void) {
    TickshotMe me = {.size = sizeof me};
    return must(tickshot_client_me(client, &me)) == TICKSHOT_OK && me.grounded;
}

static void the_use_key_swings_the_door_that_is_aimed_at(void) {
    uint32_t door;
    EXPECT(tickshot_client_door_in_reach(client, 0, 0, &door) == TICKSHOT_OK && door == index_of("Door"));
    EXPECT(tickshot_client_door_in_reach(client, 2, 0, &door) == TICKSHOT_EMPTY);
    FAILS(tickshot_client_door_in_reach(client, NAN, 0, &door), VALUE, "yaw_rad");
    EXPECT(state_of("Door").flags == TICKSHOT_MOVER_DOOR && state_of("Door").position == 0);

    intent.held = TICKSHOT_HOLD_USE;
    UNTIL(state_of("Door").position == 1);
    // The corner that was modelled at (0.5, 0, -1.5) is now 1 m beyond the hinge.
    TickshotMoverState open = state_of("Door");
    NEAR(0.5f * open.x_axis.x - 1.5f * open.z_axis.x + open.translation.x, -0.5, 1e-4);
    NEAR(0.5f * open.x_axis.z - 1.5f * open.z_axis.z + open.translation.z, -2.5, 1e-4);
    EXPECT(open.target == 1 && open.y_axis.y == 1);
}

static void a_bullet_breaks_the_pane(void) {
    TickshotRay ray = {.size = sizeof ray, .blocks = TICKSHOT_BLOCKS_PLAYERS, .start = {0.1f, 1, 0}, .end = {0.1f, 1, 8}};
    TickshotRayHit hit = {.size = sizeof hit};
    EXPECT(tickshot_client_cast_ray(client, &ray, &hit) == TICKSHOT_OK);
    EXPECT(state_of("Pane").flags == TICKSHOT_MOVER_BREAKABLE);
    intent = (TickshotIntent){.size = sizeof intent, .held = TICKSHOT_HOLD_FIRE, .yaw_rad = 3.14f, .pitch_rad = -0.2f};
    UNTIL(state_of("Pane").flags & TICKSHOT_MOVER_BROKEN);
    EXPECT(tickshot_client_cast_ray(client, &ray, &hit) == TICKSHOT_EMPTY);
}

// The arguments are the server's address and the path of doors.toml.
int main(int argc, char **argv) {
    EXPECT(argc == 3);
    TickshotClientSettings settings = {.size = sizeof settings};
    TickshotClient first = client = join_locally(argv[1], argv[2], 1, &settings);
    UNTIL(stands());
    char name[16];
    EXPECT(tickshot_client_mover_name(client, 2, name, sizeof name, &count) == TICKSHOT_EMPTY);
    the_use_key_swings_the_door_that_is_aimed_at();
    a_bullet_breaks_the_pane();

    intent.held = 0;
    client = join_locally(argv[1], argv[2], 2, &settings);
    UNTIL(state_of("Door").position == 1 && state_of("Pane").flags & TICKSHOT_MOVER_BROKEN);
    must(tickshot_client_destroy(first));
    return must(tickshot_client_destroy(client));
}
