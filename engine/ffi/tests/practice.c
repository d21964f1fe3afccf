// Plays the freeze time of a defuse match against a bot, on a map that is given as bytes. It checks the bones, the
// clips, the weapons' figures and the names against the built-in files.

#define _POSIX_C_SOURCE 200809L

#include <time.h>

#include "expect.h"

static const char FLOOR[] = "v -20 0 -20\nv -20 0 20\nv 20 0 20\nv 20 0 -20\nusemtl concrete\nf 1 2 3 4\n";
static const char CONFIG[] =
    "[rules]\nround_s = 3600\n"
    "[map]\nspawns = [{ position_m = [3, 0, 5], yaw_deg = 40 }, { position_m = [-3, 0, -5], yaw_deg = 200 }]\n"
    "[[map.markers]]\nname = 'North'\nkind = 'site'\nposition_m = [1, 2, -15]\nsize_m = [2, 4, 6]\n"
    "properties = { label = 'A', tint = [1, 0.5] }\n";

enum { HUMAN_BONES = 20, HEAD = 5 };

static TickshotClient client;
static TickshotIntent intent = {.size = sizeof intent};
static uint32_t count;

static void frame(void) {
    nanosleep(&(struct timespec){.tv_nsec = 4000000}, NULL);
    must(tickshot_client_update(client, 0, &intent));
    must_be_open(client);
}

#define UNTIL(condition) for (printf("until %s\n", #condition), fflush(stdout); !(condition);) frame()

static int is_named(uint32_t list, uint32_t id, const char *expected) {
    char name[80];
    return must(tickshot_client_name(client, list, id, name, sizeof name, &count)) == TICKSHOT_OK && !strcmp(name, expected);
}

static TickshotMe me(void) {
    TickshotMe result = {.size = sizeof result};
    must(tickshot_client_me(client, &result));
    return result;
}

static TickshotPlayer player(uint32_t id) {
    TickshotPlayer result = {.size = sizeof result, .player = TICKSHOT_NONE};
    must(tickshot_client_player(client, id, &result));
    return result;
}

// Transforms a point whose scale is 1, by the textbook formula for a quaternion.
static TickshotVec3 apply(TickshotTransform by, TickshotVec3 p) {
    TickshotQuat q = by.rotation;
    TickshotVec3 t = {2 * (q.y * p.z - q.z * p.y), 2 * (q.z * p.x - q.x * p.z), 2 * (q.x * p.y - q.y * p.x)};
    NEAR(by.scale.x * by.scale.y * by.scale.z, 1, 1e-4);
    return (TickshotVec3){by.translation.x + p.x + q.w * t.x + q.y * t.z - q.z * t.y,
                          by.translation.y + p.y + q.w * t.y + q.z * t.x - q.x * t.z,
                          by.translation.z + p.z + q.w * t.z + q.x * t.y - q.y * t.x};
}

static float distance(TickshotVec3 a, TickshotVec3 b) { return hypotf(hypotf(a.x - b.x, a.y - b.y), a.z - b.z); }

// Returns the centre of a player's head, which is 0.085 m above its bone, by going up the skeleton.
static TickshotVec3 head_of(uint32_t id) {
    TickshotBone bones[HUMAN_BONES] = {{.size = sizeof *bones}};
    TickshotBonePose poses[HUMAN_BONES] = {{.size = sizeof *poses}};
    TickshotAnimation animation = {.size = sizeof animation};
    EXPECT(tickshot_client_animation(client, id, &animation) == TICKSHOT_OK);
    must(tickshot_client_skeleton(client, animation.character, bones, HUMAN_BONES, &count));
    EXPECT(count == HUMAN_BONES && is_named(TICKSHOT_LIST_CHARACTER_BONES + animation.character, HEAD, "head"));
    EXPECT(bones[HEAD].node == TICKSHOT_NONE && bones[HEAD].is_animated && bones[HEAD].rest.translation.y == 1.6f);
    must(tickshot_client_bones(client, id, poses, HUMAN_BONES, &count));
    TickshotVec3 center = {0, 0.085f, 0}, point = center;
    for (uint32_t bone = HEAD; bone != TICKSHOT_NONE; bone = bones[bone].parent) point = apply(poses[bone].local, point);
    point = apply(animation.model_to_world, point);
    EXPECT(distance(point, apply(poses[HEAD].world, center)) < 1e-4);
    return point;
}

static void the_bots_bones_carry_its_hitboxes(uint32_t bot) {
    UNTIL(player(bot).player == bot);
    TickshotHitbox hitboxes[24] = {{.size = sizeof *hitboxes}};
    must(tickshot_client_hitboxes(client, bot, hitboxes, 24, &count));
    TickshotVec3 feet = player(bot).feet, center = hitboxes[0].a;
    EXPECT(distance(head_of(bot), (TickshotVec3){feet.x + center.x, feet.y + center.y, feet.z + center.z}) < 1e-4);
    must(tickshot_client_bones(client, 200, NULL, 0, &count));
    EXPECT(count == 0 && player(200).player == TICKSHOT_NONE);
    FAILS(tickshot_client_bones(client, 256, NULL, 0, &count), VALUE, "player");
    FAILS(tickshot_client_name(client, TICKSHOT_LIST_CHARACTER_BONES + 1, 0, NULL, 0, &count), VALUE, "list");
}

static void the_local_player_has_bones_and_clips_too(uint32_t self) {
    intent.held = TICKSHOT_HOLD_CROUCH;
    intent.pitch_rad = 0.25f;
    UNTIL(player(self).stance == 1 && player(self).airborne == 0 && player(self).pitch_rad > 0.24f);
    EXPECT(distance(player(self).feet, me().feet) == 0 && distance(head_of(self), me().eye) < 0.15f);
    TickshotClipWeight weights[11] = {{.size = sizeof *weights}};
    must(tickshot_client_clip_weights(client, self, weights, 11, &count));
    EXPECT(count == 1 && weights[0].weight == 1 && is_named(TICKSHOT_LIST_CHARACTER_CLIPS, weights[0].clip, "crouch"));
    TickshotClip clips[64] = {{.size = sizeof *clips}};
    must(tickshot_client_clips(client, 0, clips, 64, &count));
    EXPECT(weights[0].clip < count && clips[weights[0].clip].animation == TICKSHOT_NONE);
    TickshotAnimation animation = {.size = sizeof animation};
    must(tickshot_client_animation(client, self, &animation));
    NEAR(animation.pitch_rad, 0.25, 0.004);
}

static void the_pistols_figures_are_those_of_its_file(void) {
    UNTIL(is_named(TICKSHOT_LIST_WEAPONS, me().weapon, "service-pistol"));
    TickshotWeapon pistol = {.size = sizeof pistol};
    must(tickshot_client_weapon(client, me().weapon, &pistol));
    EXPECT(pistol.mode == TICKSHOT_FIRE_MODE_SINGLE && pistol.magazine == 15 && pistol.reserve == 45 && me().reserve == 45);
    EXPECT(pistol.reload_s == 2 && pistol.zoom == 1.15f && pistol.muzzle_mps == 360 && pistol.pellets == 1);
    EXPECT(is_named(TICKSHOT_LIST_AMMO, pistol.ammo, "9x19"));
    NEAR(pistol.rounds_per_minute, 400, 0.01);
    // A bullet of 8.04 g at 360 m/s has 521 J, and this cartridge does 48 for each kilojoule.
    NEAR(pistol.damage, 25.01, 0.01);
    EXPECT(tickshot_client_weapon(client, 256, &pistol) == TICKSHOT_EMPTY);
}

static void the_site_the_teams_and_the_bomb_have_names(uint32_t self) {
    TickshotMarker site = {.size = sizeof site};
    must(tickshot_client_markers(client, &site, 1, &count));
    EXPECT(count == 1 && is_named(TICKSHOT_LIST_MARKERS, 0, "North") && is_named(TICKSHOT_LIST_MARKER_KINDS, site.kind, "site"));
    EXPECT(site.position.z == -15 && site.bounds_min.z == -18 && site.bounds_max.y == 4 && site.team == TICKSHOT_NONE);
    char text[16];
    EXPECT(tickshot_client_marker_property(client, 0, "tint", text, sizeof text, &count) == TICKSHOT_OK && !strcmp(text, "1,0.5"));
    EXPECT(tickshot_client_marker_property(client, 1, "label", text, sizeof text, &count) == TICKSHOT_EMPTY);
    EXPECT(is_named(TICKSHOT_LIST_TEAMS, 0, "attackers") && is_named(TICKSHOT_LIST_TEAMS, 1, "defenders"));
    UNTIL(is_named(TICKSHOT_LIST_PLAYERS, self, "Ada"));
    TickshotEntity entities[16] = {{.size = sizeof *entities}};
    UNTIL((must(tickshot_client_entities(client, entities, 16, &count)), count > 0));
    EXPECT(is_named(TICKSHOT_LIST_ENTITY_KINDS, entities[0].kind, "bomb") && entities[0].carrier < 2);
}

int main(void) {
    TickshotFiles files = {.size = sizeof files};
    TickshotPracticeSettings settings = {
        .size = sizeof settings, .bots = 1, .mode = "tag", .config_text = CONFIG, .map_bytes = (const uint8_t *)FLOOR};
    TickshotPractice practice;
    FAILS(tickshot_practice_start(&files, &settings, &practice), VALUE, "elimination or defuse");
    settings.mode = "defuse";
    FAILS(tickshot_practice_start(&files, &settings, &practice), LOAD, "map");
    settings.map_length = sizeof FLOOR - 1;
    settings.skill = 2;
    FAILS(tickshot_practice_start(&files, &settings, &practice), VALUE, "`skill` is 2");
    settings.skill = 0;
    must(tickshot_practice_start(&files, &settings, &practice));

    TickshotMap map;
    uint8_t token[TICKSHOT_TOKEN_BYTES];
    TickshotClientSettings client_settings = {.size = sizeof client_settings, .name = "Ada"};
    must(tickshot_practice_map(practice, &map));
    must(tickshot_practice_token(practice, token, sizeof token));
    must(tickshot_client_create(map, token, sizeof token, &client_settings, &client));
    must(tickshot_map_destroy(map));
    UNTIL(me().grounded);
    uint32_t self = must_be_open(client).player;
    the_site_the_teams_and_the_bomb_have_names(self);
    the_bots_bones_carry_its_hitboxes(1 - self);
    the_local_player_has_bones_and_clips_too(self);
    the_pistols_figures_are_those_of_its_file();

    must(tickshot_client_destroy(client));
    must(tickshot_practice_destroy(practice));
    FAILS(tickshot_practice_token(practice, token, sizeof token), HANDLE, "practice server");
    return 0;
}
