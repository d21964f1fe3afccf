// Checks that results are bit-identical in any floating-point mode, and that the caller's mode is preserved.
// Valgrind does not emulate these modes, so this test runs without it.

#define _GNU_SOURCE

#include <fenv.h>

#include "expect.h"

#if defined(_WIN32)
// Windows has no feenableexcept. This unmasks the same exceptions in MXCSR.
#define feenableexcept(all) _mm_setcsr(_mm_getcsr() & ~0x1E80u)
#endif

#if defined(__x86_64__)
#include <xmmintrin.h>
#define GET_MODE() _mm_getcsr()
#define FLUSH_TO_ZERO() _mm_setcsr(_mm_getcsr() | 0x8040)
#else
#define GET_MODE() (__builtin_aarch64_get_fpcr() ^ __builtin_aarch64_get_fpsr())
#define FLUSH_TO_ZERO() __builtin_aarch64_set_fpcr(__builtin_aarch64_get_fpcr() | 1 << 24)
#endif

enum { SHOTS = 64, CAPACITY = 512 };

typedef struct {
    uint32_t hit_count, impact_count, tracer_count, wakes;
    TickshotHit hits[CAPACITY];
    TickshotImpact impacts[CAPACITY];
    TickshotTracer tracers[CAPACITY];
} Results;

static unsigned mode;
static TickshotShot shots[SHOTS];

#define KEEPS_MODE(call) (must(call), EXPECT(GET_MODE() == mode))

static uint32_t wake(void *results, uint32_t target, uint64_t at_ns, const TickshotHitbox **hitboxes) {
    static const TickshotHitbox plate = {
        .size = sizeof plate, .shape = TICKSHOT_SHAPE_BOX, .half_m = {1.5f, 0.7f, 0.01f},
        .rotation = {0, 0.28f, 0, 0.96f}, .damage_scale = 1, .armour_m = 0.003f};
    (void)target, (void)at_ns;
    EXPECT(GET_MODE() == mode);
    // A callback that changes the mode must not affect the bullets either.
    fesetround(fegetround() == FE_UPWARD ? FE_TONEAREST : FE_UPWARD);
    ((Results *)results)->wakes++;
    *hitboxes = &plate;
    return 1;
}

// This function does no floating-point arithmetic itself, so only the library could make its results differ.
static void simulate(const char *config, Results *results) {
    *results = (Results){.hits[0].size = sizeof(TickshotHit), .impacts[0].size = sizeof(TickshotImpact),
                         .tracers[0].size = sizeof(TickshotTracer)};
    TickshotFiles files = {.size = sizeof files, .config = config};
    TickshotArenaSettings settings = {.size = sizeof settings, .scenery = TICKSHOT_SCENERY_FILES};
    TickshotPose pose = {
        .size = sizeof pose, .flags = TICKSHOT_POSE_DORMANT, .root = {0.1f, 1, -10},
        .bounds_min = {-2, -2, -2}, .bounds_max = {2, 2, 2}};
    TickshotArena arena;
    mode = GET_MODE();
    KEEPS_MODE(tickshot_arena_create(&files, &settings, &arena));
    KEEPS_MODE(tickshot_arena_set_wind(arena, 3.3f, 0, 1e-40f));
    KEEPS_MODE(tickshot_arena_pose(arena, &pose, NULL));
    pose.at_ns = 33333333;
    pose.rotation = (TickshotQuat){0.28f, 0, 0, 0.96f};
    KEEPS_MODE(tickshot_arena_pose(arena, &pose, NULL));
    for (int shot = 0; shot < SHOTS; shot++) {
        KEEPS_MODE(tickshot_arena_fire(arena, &shots[shot]));
    }
    EXPECT(tickshot_arena_set_wind(arena, NAN, 0, 0) == TICKSHOT_ERROR_VALUE && GET_MODE() == mode);
    KEEPS_MODE(tickshot_arena_advance(arena, 200000000, wake, results));
    KEEPS_MODE(tickshot_arena_hits(arena, results->hits, CAPACITY, &results->hit_count));
    KEEPS_MODE(tickshot_arena_impacts(arena, results->impacts, CAPACITY, &results->impact_count));
    KEEPS_MODE(tickshot_arena_tracers(arena, results->tracers, CAPACITY, &results->tracer_count));
    KEEPS_MODE(tickshot_arena_destroy(arena));
}

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    for (uint32_t shot = 0; shot < SHOTS; shot++) {
        shots[shot] = (TickshotShot){
            .size = sizeof *shots, .number = shot, .seed = shot, .view_ns = 100000 * shot, .ammo = shot % 7,
            .shooter = TICKSHOT_NONE, .origin = {0, 1.6f, 0}, .direction = {0.01f, 0.01f * (float)shot - 0.4f, -1}};
    }
    static Results standard, altered;
    simulate(argv[1], &standard);
    EXPECT(standard.hit_count > 10 && standard.impact_count > 10 && standard.tracer_count > 10);
    EXPECT(standard.wakes == 2);
    // The first shot descends with a slope of 0.4 from a height of 1.6 m, so it stops in the floor 4 m away.
    const TickshotImpact *first = standard.impacts;
    while (first->shot != 0) {
        first++;
    }
    NEAR(first->point.z, -4, 0.01);
    EXPECT(first->normal.y == 1 && first->outcome == TICKSHOT_IMPACT_STOPPED && first->energy_after_j == 0);

    const int roundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    for (int bits = 1; bits < 16; bits++) {
        fesetround(roundings[bits & 3]);
        if (bits & 4) {
            FLUSH_TO_ZERO();
        }
        if (bits & 8) {
            feenableexcept(FE_ALL_EXCEPT);
        }
        simulate(argv[1], &altered);
        fesetenv(FE_DFL_ENV);
        EXPECT(memcmp(&standard, &altered, sizeof standard) == 0);
    }
    return 0;
}
