// Plays the sample of recording format 1, which cannot be re-simulated, through the calls that draw a live match.

#include "expect.h"

static const uint64_t SECOND_NS = 1000000000;

static TickshotDemoState state_of(TickshotClient demo) {
    TickshotDemoState state = {.size = sizeof state};
    must(tickshot_demo_state(demo, &state));
    return state;
}

// The counts are those that the server saw when the sample was recorded.
static void it_plays_to_its_end_and_pauses(TickshotClient demo) {
    int fired = 0, hits = 0, deaths = 0;
    must(tickshot_demo_set_speed(demo, 4));
    while (!(state_of(demo).flags & TICKSHOT_DEMO_PAUSED)) {
        must(tickshot_demo_update(demo, SECOND_NS / 60));
        TickshotEvent event = {.size = sizeof event};
        while (must(tickshot_client_poll_event(demo, &event)) == TICKSHOT_OK) {
            fired += event.kind == TICKSHOT_EVENT_FIRED;
            hits += event.kind == TICKSHOT_EVENT_HIT;
            deaths += event.kind == TICKSHOT_EVENT_DIED;
        }
    }
    EXPECT(fired == 60 && hits == 31 && deaths == 14);
    TickshotDemoState state = state_of(demo);
    EXPECT(state.flags == TICKSHOT_DEMO_PAUSED && state.speed == 4);
    EXPECT(state.time_ns == 1144 * SECOND_NS / 128 && state.duration_ns == state.time_ns);
    EXPECT(strcmp(state.map, "field") == 0 && strcmp(state.rules, "deathmatch") == 0);
    EXPECT(strstr(state.warnings, "simulation version 1") != NULL);
}

static void it_seeks_back_and_follows_a_player(TickshotClient demo) {
    must(tickshot_demo_seek(demo, SECOND_NS));
    TickshotFollowed followed = {.size = sizeof followed};
    EXPECT(tickshot_client_followed(demo, &followed) == TICKSHOT_EMPTY);
    must(tickshot_demo_follow(demo, 1));
    EXPECT(tickshot_client_followed(demo, &followed) == TICKSHOT_OK && state_of(demo).following == 1);
    EXPECT(followed.player == 1 && followed.health == 100 && followed.rounds == TICKSHOT_NONE);
    NEAR(followed.feet.z, -14, 0.01);
    char name[40];
    uint32_t length;
    must(tickshot_client_player_name(demo, 1, name, sizeof name, &length));
    EXPECT(strcmp(name, "<b>kite</b>") == 0);

    must(tickshot_demo_set_paused(demo, 0));
    must(tickshot_demo_update(demo, SECOND_NS / 4));
    EXPECT(state_of(demo).time_ns == 2 * SECOND_NS);
    uint64_t start_ns = 1;
    EXPECT(tickshot_demo_round_start(demo, 0, &start_ns) == TICKSHOT_OK && start_ns == 0);
    EXPECT(tickshot_demo_round_start(demo, 1, &start_ns) == TICKSHOT_EMPTY);
}

static void half_of_the_file_plays_and_says_that_it_is_cut_off(const char *path) {
    static uint8_t bytes[20000];
    FILE *file = fopen(path, "rb");
    EXPECT(file != NULL && fread(bytes, 1, sizeof bytes, file) == sizeof bytes);
    fclose(file);
    TickshotClient demo;
    must(tickshot_demo_open_bytes(bytes, sizeof bytes, &demo));
    EXPECT(state_of(demo).flags == TICKSHOT_DEMO_TRUNCATED && strstr(state_of(demo).warnings, "cut off") != NULL);
    must(tickshot_client_destroy(demo));
    FAILS(tickshot_demo_open_bytes(bytes + 1, 100, &demo), LOAD, "not a tickshot recording");
}

// The argument is the path of the sample.
int main(int argc, char **argv) {
    EXPECT(argc == 2);
    TickshotClient demo;
    FAILS(tickshot_demo_open("nowhere.rec", &demo), LOAD, "nowhere.rec");
    must(tickshot_demo_open(argv[1], &demo));
    FAILS(tickshot_demo_set_speed(demo, NAN), VALUE, "speed");
    FAILS(tickshot_demo_follow(demo, 300), VALUE, "player");
    FAILS(tickshot_client_leave(demo), STATE, "demo");
    it_plays_to_its_end_and_pauses(demo);
    it_seeks_back_and_follows_a_player(demo);
    half_of_the_file_plays_and_says_that_it_is_cut_off(argv[1]);
    return must(tickshot_client_destroy(demo));
}
