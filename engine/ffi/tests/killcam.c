// Has one client kill another on a real server, and checks what the victim's drawing calls show in the killcam.

#define _POSIX_C_SOURCE 200809L

#include <time.h>

#include "expect.h"

enum { KILLER, VICTIM };

static TickshotClient clients[2];
static TickshotIntent intents[2] = {{.size = sizeof *intents}, {.size = sizeof *intents}};
// The victim's latest event of each kind.
static TickshotEvent latest[32];
static uint32_t count;

static void frame(void) {
    nanosleep(&(struct timespec){.tv_nsec = 4000000}, NULL);
    for (int who = KILLER; who <= VICTIM; who++) {
        must(tickshot_client_update(clients[who], 0, &intents[who]));
        must_be_open(clients[who]);
        TickshotEvent event = {.size = sizeof event};
        while (must(tickshot_client_poll_event(clients[who], &event)) == TICKSHOT_OK) {
            if (who == VICTIM && event.kind < 32) latest[event.kind] = event;
        }
    }
}

// Fires along the yard, where the victim spawns, and reloads when the magazine is empty.
static void fire(void) {
    TickshotMe me = {.size = sizeof me};
    if (must(tickshot_client_me(clients[KILLER], &me)) != TICKSHOT_OK) return;
    intents[KILLER].yaw_rad = (me.feet.z > 0 ? 0 : 3.14159f) - me.recoil_yaw_rad;
    intents[KILLER].pitch_rad = -0.05f - me.recoil_pitch_rad;
    intents[KILLER].held = me.rounds > 0 ? TICKSHOT_HOLD_FIRE : TICKSHOT_HOLD_RELOAD;
}

int main(int argc, char **argv) {
    EXPECT(argc == 3);
    TickshotClientSettings settings = {.size = sizeof settings, .name = "Ada"};
    clients[KILLER] = join_locally(argv[1], argv[2], 1, &settings);
    settings = (TickshotClientSettings){.size = sizeof settings, .flags = TICKSHOT_CLIENT_KILLCAM};
    clients[VICTIM] = join_locally(argv[1], argv[2], 2, &settings);

    TickshotKillcam killcam = {.size = sizeof killcam};
    TickshotFollowed followed = {.size = sizeof followed}, own = {.size = sizeof own};
    while (must(tickshot_client_followed(clients[VICTIM], &followed)) != TICKSHOT_OK) frame();
    EXPECT(followed.is_local && followed.health == 100);
    EXPECT(tickshot_client_killcam(clients[VICTIM], &killcam) == TICKSHOT_EMPTY);

    // A stall can use up a killcam's time, so the killer goes on until one is playing.
    while (must(tickshot_client_killcam(clients[VICTIM], &killcam)) != TICKSHOT_OK) {
        fire();
        frame();
    }
    EXPECT(tickshot_client_followed(clients[KILLER], &own) == TICKSHOT_OK);
    EXPECT(killcam.killer == own.player && killcam.victim == must_be_open(clients[VICTIM]).player);
    EXPECT(latest[TICKSHOT_EVENT_KILLCAM_STARTED].player == own.player && killcam.elapsed_s < killcam.length_s);
    EXPECT(tickshot_client_followed(clients[VICTIM], &followed) == TICKSHOT_OK);
    EXPECT(followed.player == own.player && !followed.is_local && followed.health == 100);
    NEAR(followed.eye.z, own.eye.z, 0.01);
    TickshotPlayer players[2] = {{.size = sizeof *players}};
    must(tickshot_client_others(clients[VICTIM], players, 2, &count));
    EXPECT(count >= 1);
    char name[40];
    EXPECT(tickshot_client_player_name(clients[VICTIM], killcam.killer, name, sizeof name, &count) == TICKSHOT_OK);
    EXPECT(strcmp(name, "Ada") == 0);
    EXPECT(tickshot_client_player_name(clients[VICTIM], 200, name, sizeof name, &count) == TICKSHOT_EMPTY);

    latest[TICKSHOT_EVENT_KILLCAM_ENDED].kind = 0;
    must(tickshot_client_skip_killcam(clients[VICTIM]));
    EXPECT(tickshot_client_killcam(clients[VICTIM], &killcam) == TICKSHOT_EMPTY);
    frame();
    EXPECT(latest[TICKSHOT_EVENT_KILLCAM_ENDED].kind);
    must(tickshot_client_destroy(clients[VICTIM]));
    return must(tickshot_client_destroy(clients[KILLER]));
}
