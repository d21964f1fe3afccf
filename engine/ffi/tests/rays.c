// Loads a map from memory, and casts rays against it with each property.

#include "expect.h"

// A floor, and three sheets across -Z: a chain-link fence at 2 units, glass at 4 and brick at 6.
static const char level[] =
    "v -9 0 -9\nv -9 0 9\nv 9 0 9\nv 9 0 -9\nusemtl concrete\nf 1 2 3 4\n"
    "v -1 0 -2\nv 1 0 -2\nv 1 2 -2\nv -1 2 -2\nusemtl Chainlink_Fence\nf 5 6 7 8\n"
    "v -1 0 -4\nv 1 0 -4\nv 1 2 -4\nv -1 2 -4\nusemtl Glass\nf 9 10 11 12\n"
    "v -1 0 -6\nv 1 0 -6\nv 1 2 -6\nv -1 2 -6\nusemtl Brick\nf 13 14 15 16\n";
static const char doubled[] = "[map]\nscale = 2\n";

static uint64_t hash_of(TickshotMap map) {
    uint64_t hash;
    must(tickshot_map_hash(map, &hash));
    return hash;
}

static TickshotMap from_memory(const char *config) {
    TickshotMap map;
    must(tickshot_map_load_bytes((const uint8_t *)level, sizeof level - 1, config, &map));
    return map;
}

static void each_property_stops_at_its_own_surface(TickshotMap map) {
    TickshotRay ray = {.size = sizeof ray, .start = {0.25f, 1, 0}, .end = {0.25f, 1, -16}};
    TickshotRayHit hit = {.size = sizeof hit};
    const uint32_t properties[] = {TICKSHOT_BLOCKS_PLAYERS, TICKSHOT_BLOCKS_BULLETS, TICKSHOT_BLOCKS_SIGHT};
    for (int index = 0; index < 3; index++) {
        ray.blocks = properties[index];
        EXPECT(tickshot_map_cast_ray(map, &ray, &hit) == TICKSHOT_OK);
        NEAR(hit.distance_m, 4.0 * (index + 1), 1e-4);
        NEAR(hit.point.z, -4.0 * (index + 1), 1e-4);
        EXPECT(hit.normal.z == 1 && hit.blocks == 2 * properties[index] - 1 && hit.material == TICKSHOT_NONE);
    }
    ray.end.z = -10;
    EXPECT(tickshot_map_cast_ray(map, &ray, &hit) == TICKSHOT_EMPTY);

    FAILS(tickshot_map_cast_ray(map, NULL, &hit), NULL, "`ray`");
    FAILS(tickshot_map_cast_ray(map, &ray, NULL), NULL, "`hit`");
    ray.start.x = NAN;
    FAILS(tickshot_map_cast_ray(map, &ray, &hit), VALUE, "not finite");
    for (ray.blocks = 0; ray.blocks <= 8; ray.blocks += 8) {
        FAILS(tickshot_map_cast_ray(map, &ray, &hit), VALUE, "ray.blocks");
    }
}

// The argument is the path of an .obj file to write.
int main(int count, char **arguments) {
    EXPECT(count == 2);
    FILE *file = fopen(arguments[1], "w");
    EXPECT(file != NULL && fputs(level, file) >= 0 && fclose(file) == 0);
    TickshotMap from_file;
    must(tickshot_map_load(&(TickshotFiles){.size = sizeof(TickshotFiles), .map = arguments[1]}, &from_file));
    TickshotMap plain = from_memory(NULL);
    TickshotMap scaled = from_memory(doubled);
    EXPECT(hash_of(plain) == hash_of(from_file) && hash_of(scaled) != hash_of(from_file));
    each_property_stops_at_its_own_surface(scaled);

    TickshotMap unused;
    FAILS(tickshot_map_load_bytes(NULL, 9, NULL, &unused), NULL, "`bytes`");
    EXPECT(tickshot_map_load_bytes((const uint8_t *)level, 4, NULL, &unused) < 0);
    EXPECT(tickshot_map_load_bytes((const uint8_t *)level, sizeof level - 1, "[map]\nscael = 2", &unused) < 0);
    EXPECT(last_error_has("scale"));
    must(tickshot_map_destroy(from_file));
    must(tickshot_map_destroy(plain));
    must(tickshot_map_destroy(scaled));
}
