// Checks that only joining and a practice server start threads, and that those end with their handles. It joins a real
// server through its token service, whose password is "sesame".

#define _GNU_SOURCE

#include <arpa/inet.h>
#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "expect.h"

static atomic_int started;
static uint8_t token[TICKSHOT_TOKEN_BYTES];
static uint32_t count;

// The library's calls come here, so even a thread that ends at once is counted.
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
    int (*create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
    *(void **)&create = dlsym(RTLD_NEXT, "pthread_create");
    started++;
    return create(thread, attributes, run, argument);
}

static int running(void) {
    DIR *tasks = opendir("/proc/self/task");
    int found = 0;
    for (struct dirent *entry; (entry = readdir(tasks));) found += entry->d_name[0] != '.';
    closedir(tasks);
    return found;
}

static void pause_briefly(void) { nanosleep(&(struct timespec){.tv_nsec = 4000000}, NULL); }

// The system lists a thread for a moment after it has ended. This waits for less than a request's own timeout.
static void expect_only_this_thread(void) {
    for (time_t start = time(NULL); running() > 1; pause_briefly()) EXPECT(time(NULL) < start + 8);
}

static int32_t request_token(const char *url, const char *password, const char *identity_file) {
    TickshotJoinSettings settings = {.size = sizeof settings, .server = url, .password = password, .identity_file = identity_file};
    TickshotJoin join;
    must(tickshot_join_start(&settings, &join));
    int32_t result;
    while ((result = tickshot_join_poll(join, token, sizeof token)) == TICKSHOT_EMPTY) pause_briefly();
    EXPECT(tickshot_join_poll(join, token, sizeof token) == result);
    EXPECT(tickshot_join_warning(join, NULL, 0, &count) == TICKSHOT_EMPTY);
    must(tickshot_join_destroy(join));
    expect_only_this_thread();
    return result;
}

static void fire_a_shot(TickshotMap map) {
    TickshotClient client;
    must(tickshot_client_create(map, token, sizeof token, &(TickshotClientSettings){.size = sizeof(TickshotClientSettings)}, &client));
    TickshotIntent intent = {.size = sizeof intent, .held = TICKSHOT_HOLD_FIRE};
    TickshotEvent event = {.size = sizeof event};
    while (event.kind != TICKSHOT_EVENT_SHOT_ACCEPTED) {
        if (must(tickshot_client_poll_event(client, &event)) == TICKSHOT_OK) continue;
        pause_briefly();
        must(tickshot_client_update(client, 0, &intent));
        must_be_open(client);
    }
    must(tickshot_client_destroy(client));
    must(tickshot_map_destroy(map));
}

static void a_client_and_an_arena_start_no_thread(const TickshotFiles *files) {
    started = 0;
    TickshotMap map;
    must(tickshot_map_load(files, &map));
    fire_a_shot(map);
    TickshotArena arena;
    TickshotArenaSettings settings = {.size = sizeof settings, .scenery = TICKSHOT_SCENERY_FILES};
    must(tickshot_arena_create(files, &settings, &arena));
    TickshotShot shot = {.size = sizeof shot, .origin = {0, 1, 0}, .direction = {0, 0, -1}};
    for (shot.number = 0; shot.number < 2000; shot.number++) must(tickshot_arena_fire(arena, &shot));
    must(tickshot_arena_advance(arena, 100000000, NULL, NULL));
    must(tickshot_arena_destroy(arena));
    EXPECT(started == 0);
}

static void a_request_that_gets_no_answer_is_cancelled(void) {
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof address;
    EXPECT(bind(listener, (struct sockaddr *)&address, length) == 0 && listen(listener, 1) == 0);
    EXPECT(getsockname(listener, (struct sockaddr *)&address, &length) == 0);
    char url[40];
    snprintf(url, sizeof url, "http://127.0.0.1:%d", ntohs(address.sin_port));
    TickshotJoin join;
    must(tickshot_join_start(&(TickshotJoinSettings){.size = sizeof(TickshotJoinSettings), .server = url}, &join));
    int connection = accept(listener, NULL, NULL);
    EXPECT(read(connection, url, 1) == 1 && running() > 1);
    EXPECT(tickshot_join_poll(join, token, sizeof token) == TICKSHOT_EMPTY);
    FAILS(tickshot_join_poll(join, token, 5), BUFFER, "token");
    must(tickshot_join_destroy(join));
    expect_only_this_thread();
    FAILS(tickshot_join_poll(join, token, sizeof token), HANDLE, "join");
    close(connection);
    close(listener);
}

static void a_practice_server_ends_its_threads(const TickshotFiles *files, const char *recording) {
    TickshotPracticeSettings settings = {.size = sizeof settings, .record = recording};
    TickshotPractice practice;
    must(tickshot_practice_start(files, &settings, &practice));
    EXPECT(running() > 1);
    TickshotMap map;
    must(tickshot_practice_map(practice, &map));
    must(tickshot_practice_token(practice, token, sizeof token));
    fire_a_shot(map);
    must(tickshot_practice_destroy(practice));
    expect_only_this_thread();
}

// The arguments are the token service's URL, the server's config, and paths for an identity and a recording.
int main(int argc, char **argv) {
    EXPECT(argc == 5);
    TickshotFiles files = {.size = sizeof files, .config = argv[2]};
    FAILS(request_token("ftp://127.0.0.1", NULL, NULL), VALUE, "must start with https://");
    FAILS(request_token(argv[1], "sesame", argv[2]), LOAD, "yard.toml");
    FAILS(request_token(argv[1], "", argv[3]), PASSWORD, "wants its password");
    EXPECT(request_token(argv[1], "sesame", argv[3]) == TICKSHOT_OK && started > 0 && access(argv[3], R_OK) == 0);
    a_client_and_an_arena_start_no_thread(&files);
    a_request_that_gets_no_answer_is_cancelled();
    a_practice_server_ends_its_threads(&files, argv[4]);
    return 0;
}
