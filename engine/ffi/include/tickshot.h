// The C interface to tickshot. docs/own-engine.md is its manual.
// Generated from engine/ffi/src by `cargo run --manifest-path engine/ffi/generate/Cargo.toml`. Do not edit.
//
// - Units are metres and seconds, and the axes are right-handed with Y up. Text is null-terminated UTF-8.
// - A function returns TICKSHOT_OK, TICKSHOT_EMPTY, or a negative error that tickshot_last_error describes.
// - Zero each input or output struct, and set its `size` to its sizeof. In an array, only the first element's
//   `size` is read.
// - You own every buffer, and the library keeps no pointer to one. A buffer with a capacity of 0 may be null.
// - Any thread may make any call, but a client or an arena handles one call at a time.

#ifndef TICKSHOT_H
#define TICKSHOT_H

#include <stdint.h>

// The version of this interface. It increases when anything is added, and nothing is ever removed.
#define TICKSHOT_VERSION 2

// The value of a player, target, team or number that is absent.
#define TICKSHOT_NONE 4294967295

// The target teleported to this pose. It stays in its previous pose until this one's time, with no
// interpolation.
#define TICKSHOT_POSE_TELEPORTED 1

// The pose has a bounding box instead of hitboxes. The `TickshotWake` callback is asked for the hitboxes
// only if a bullet enters that box.
#define TICKSHOT_POSE_DORMANT 2

// The bullet stopped inside the material.
#define TICKSHOT_IMPACT_STOPPED 0

// The bullet came out of the far side.
#define TICKSHOT_IMPACT_PASSED 1

// The bullet ricocheted.
#define TICKSHOT_IMPACT_GLANCED 2

// The arena has no static geometry, not even a ground plane.
#define TICKSHOT_SCENERY_NONE 0

// The static geometry is the map that `TickshotFiles` names.
#define TICKSHOT_SCENERY_FILES 1

// The static geometry is the triangle mesh in the settings.
#define TICKSHOT_SCENERY_TRIANGLES 2

// The call succeeded. Every result less than this is an error, which `tickshot_last_error` describes.
#define TICKSHOT_OK 0

// There is nothing to return, such as no event, no datagram or no living player. The output is unchanged.
#define TICKSHOT_EMPTY 1

// A pointer is null.
#define TICKSHOT_ERROR_NULL -1

// A handle was never created, is of another type, or has been destroyed.
#define TICKSHOT_ERROR_HANDLE -2

// A struct's `size` is not one that this library supports.
#define TICKSHOT_ERROR_SIZE -3

// An argument or a field has an invalid value.
#define TICKSHOT_ERROR_VALUE -4

// A buffer is too small. It holds as much as fits, and the count or length is set to the full amount.
#define TICKSHOT_ERROR_BUFFER -5

// A map, mod, config file or triangle mesh could not be loaded.
#define TICKSHOT_ERROR_LOAD -6

// A queue or pool is full. Try again later.
#define TICKSHOT_ERROR_FULL -7

// The call is not valid in the object's current state.
#define TICKSHOT_ERROR_STATE -8

// Another call is using the handle, either on another thread or further up this callback's stack.
#define TICKSHOT_ERROR_BUSY -9

// The library or the system failed. The handle in use can now only be destroyed.
#define TICKSHOT_ERROR_INTERNAL -10

// A token service could not be reached, or did not give a token.
#define TICKSHOT_ERROR_NO_TOKEN -11

// A token service wants the server's password, and it was missing or wrong.
#define TICKSHOT_ERROR_PASSWORD -12

// The server has banned this player or their address.
#define TICKSHOT_ERROR_BANNED -13

// You send and receive the datagrams and supply the time. Without this flag, the client has its own UDP
// socket and clock.
#define TICKSHOT_CLIENT_OWN_SOCKET 1

// Turns off movement prediction, so that the local player moves only as snapshots arrive.
#define TICKSHOT_CLIENT_NO_PREDICTION 2

// Other players' bullets are not simulated, so they produce no tracers or impacts.
#define TICKSHOT_CLIENT_NO_OTHERS_BULLETS 4

// No bullets are simulated locally.
#define TICKSHOT_CLIENT_NO_BULLETS 8

// Asks the server for its tick times, which are then reported in `TickshotClientStats`.
#define TICKSHOT_CLIENT_TELEMETRY 16

// Plays a killcam after each death, if the server's rules allow one. See `tickshot_client_killcam`.
#define TICKSHOT_CLIENT_KILLCAM 32

// A chat message for every player.
#define TICKSHOT_CHAT_ALL 1

// A chat message for the local player's team.
#define TICKSHOT_CHAT_TEAM 2

// The demo is paused, as it is at its end.
#define TICKSHOT_DEMO_PAUSED 1

// The current time is re-simulated. Otherwise it is played from the stored states, of which there are 16 a second.
#define TICKSHOT_DEMO_RESIMULATED 2

// The file was never closed, and plays up to where it is cut off.
#define TICKSHOT_DEMO_TRUNCATED 4

// The file is damaged, and plays up to the damage.
#define TICKSHOT_DEMO_DAMAGED 8

// The local player has spawned.
#define TICKSHOT_EVENT_SPAWNED 1

// `player` fired `weapon` from `point` along `direction`. For the local player's shot, `shot` is its number.
#define TICKSHOT_EVENT_FIRED 2

// A bullet of `player` hit `material` at `point`. `direction` is the surface normal, and `stopped` is 1 if
// the bullet stopped there. `player` is `TICKSHOT_NONE` if the shooter is hidden.
#define TICKSHOT_EVENT_IMPACT 3

// The local player's `shot` hit `limb` of `victim` at `point`, as drawn. This is a prediction, which
// `TICKSHOT_EVENT_HIT` confirms.
#define TICKSHOT_EVENT_HIT_SEEN 4

// `player` is in the match. `bytes` holds the player's name.
#define TICKSHOT_EVENT_JOINED 5

// `player` has left the match.
#define TICKSHOT_EVENT_LEFT 6

// The server accepted the local player's `shot`.
#define TICKSHOT_EVENT_SHOT_ACCEPTED 7

// The server refused the local player's `shot`. `bytes` holds the reason, such as "too_soon".
#define TICKSHOT_EVENT_SHOT_REFUSED 8

// The server confirmed that `shot` of `player` hit `limb` of `victim` at `point` and dealt `damage`. The
// local player is the shooter or the victim. If the other of the two is hidden, `hidden` is 1 and `point` is zero.
#define TICKSHOT_EVENT_HIT 9

// `victim` died. `player` is the killer, if there is one.
#define TICKSHOT_EVENT_DIED 10

// The rules dealt `damage` to `victim`. `player` is the attacker, if there is one. The local player is the
// attacker or the victim.
#define TICKSHOT_EVENT_HURT 11

// The rules sent the note in `bytes`.
#define TICKSHOT_EVENT_NOTE 12

// `round` has started.
#define TICKSHOT_EVENT_ROUND_STARTED 13

// `round` has ended. The winner is `player` or `team`, or nobody if both are `TICKSHOT_NONE`.
#define TICKSHOT_EVENT_ROUND_ENDED 14

// The server has changed its map or mods. Discard what you know of the players and names. The client joins
// the new match automatically.
#define TICKSHOT_EVENT_MATCH_ENDED 15

// The client needs the map whose name is in `bytes`. See `TICKSHOT_STATUS_NEEDS_MAP`.
#define TICKSHOT_EVENT_NEEDS_MAP 16

// `bytes` holds an announcement from the server's operator.
#define TICKSHOT_EVENT_SAID 17

// Another player made `sound` at `point`, and `enemy` is 1 if they are outside the local player's team. If they
// are hidden, `hidden` is 1, `player` is `TICKSHOT_NONE`, and `point` is deliberately wrong by up to a few metres.
#define TICKSHOT_EVENT_SOUND 18

// The rules have ended the match. The winner is `player` or `team`, or nobody if both are `TICKSHOT_NONE`. The next
// match starts after the intermission.
#define TICKSHOT_EVENT_MATCH_OVER 19

// `player`, who may be the local player, sent a chat message. It may be too long for `bytes`, so read it with
// `tickshot_client_chat` before you poll the next event.
#define TICKSHOT_EVENT_CHAT 20

// The local player's `shot` hit the hitbox `limb` of an entity at `point`, as drawn. `victim` is the entity's id. This
// is a prediction, which `TICKSHOT_EVENT_ENTITY_HIT` confirms.
#define TICKSHOT_EVENT_ENTITY_HIT_SEEN 21

// The server confirmed that the local player's `shot` hit the hitbox `limb` of an entity, which lost `damage` of its
// health. `victim` is the entity's id.
#define TICKSHOT_EVENT_ENTITY_HIT 22

// A killcam has started, which is seen through the eyes of `player`. See `tickshot_client_killcam`.
#define TICKSHOT_EVENT_KILLCAM_STARTED 23

// The killcam has ended or was cut short, and the drawing calls show the live match again.
#define TICKSHOT_EVENT_KILLCAM_ENDED 24

// A shot from `weapon`.
#define TICKSHOT_SOUND_SHOT 1

// A footstep. Crouched, prone and slow movement makes none.
#define TICKSHOT_SOUND_FOOTSTEP 2

// A landing after a jump or a fall.
#define TICKSHOT_SOUND_LANDING 3

// A swing of a melee weapon.
#define TICKSHOT_SOUND_SWING 4

// Holds the trigger.
#define TICKSHOT_HOLD_FIRE 1

// Jumps once for each press.
#define TICKSHOT_HOLD_JUMP 2

// Reloads once for each press.
#define TICKSHOT_HOLD_RELOAD 4

// Sprints.
#define TICKSHOT_HOLD_SPRINT 8

// Crouches.
#define TICKSHOT_HOLD_CROUCH 16

// Goes prone. This takes priority over crouching.
#define TICKSHOT_HOLD_PRONE 32

// Leans left.
#define TICKSHOT_HOLD_LEAN_LEFT 64

// Leans right.
#define TICKSHOT_HOLD_LEAN_RIGHT 128

// Holds the use key. Each press opens or closes the door in reach.
#define TICKSHOT_HOLD_USE 256

// Aims down the sights, if the held weapon has any.
#define TICKSHOT_HOLD_SIGHTS 512

// Asks the rules to drop the held weapon, once for each press.
#define TICKSHOT_HOLD_DROP 1024

// The player is on dry ground, or in the air.
#define TICKSHOT_MOVE_WALKING 0

// The player is in water that slows them, but is too shallow to swim in.
#define TICKSHOT_MOVE_WADING 1

// The player is in deep water.
#define TICKSHOT_MOVE_SWIMMING 2

// The player is on a ladder.
#define TICKSHOT_MOVE_CLIMBING 3

// The mover is broken. It blocks nothing, and should not be drawn.
#define TICKSHOT_MOVER_BROKEN 1

// The mover is a door that ignores the use key for now.
#define TICKSHOT_MOVER_LOCKED 2

// The mover is a door that the use key operates.
#define TICKSHOT_MOVER_DOOR 4

// The mover can break.
#define TICKSHOT_MOVER_BREAKABLE 8

// The list of the players' own names, by player id. It has gaps where no player has an id.
#define TICKSHOT_LIST_PLAYERS 8

// The list of teams.
#define TICKSHOT_LIST_TEAMS 9

// The list of the rules' names for `TickshotEntity.kind`. It has gaps where the rules name no kind.
#define TICKSHOT_LIST_ENTITY_KINDS 10

// The list of the map's movers.
#define TICKSHOT_LIST_MOVERS 11

// The list of the map's markers.
#define TICKSHOT_LIST_MARKERS 12

// The list of the kinds of marker, such as "spawn" and "site".
#define TICKSHOT_LIST_MARKER_KINDS 13

// Add a character's id to this for the list of its bones.
#define TICKSHOT_LIST_CHARACTER_BONES 768

// Add a character's id to this for the list of its clips.
#define TICKSHOT_LIST_CHARACTER_CLIPS 1024

// Nobody has this id, or its player has lost their connection.
#define TICKSHOT_PRESENCE_ABSENT 0

// The player is in the match and is not alive.
#define TICKSHOT_PRESENCE_DEAD 1

// The player is alive, but the server withholds their pose. They can still be hit.
#define TICKSHOT_PRESENCE_HIDDEN 2

// The player is alive, and the client holds their pose.
#define TICKSHOT_PRESENCE_VISIBLE 3

// The clip is played as it is.
#define TICKSHOT_ADJUSTMENT_NONE 0

// The server lowered the clip's body and bent its legs, because the character has no crouched clips.
#define TICKSHOT_ADJUSTMENT_CROUCHED 1

// The server laid the clip's body face down, because the character has no prone clips.
#define TICKSHOT_ADJUSTMENT_LAID_DOWN 2

// The client is presenting its connect token.
#define TICKSHOT_STATUS_CONNECTING 0

// The client is connected, and is receiving the match's content.
#define TICKSHOT_STATUS_JOINING 1

// The server runs a different map. Keep updating the client while you load that map, and supply it within a
// minute. If you do not have it, leave.
#define TICKSHOT_STATUS_NEEDS_MAP 2

// The client is in the match.
#define TICKSHOT_STATUS_PLAYING 3

// The connection is closed. To join again, create a new client with a fresh token.
#define TICKSHOT_STATUS_CLOSED 4

// The client chose to leave.
#define TICKSHOT_CLOSED_LEFT 1

// The server kicked the client.
#define TICKSHOT_CLOSED_KICKED 2

// The connection failed or ended.
#define TICKSHOT_CLOSED_CONNECTION 3

// The server sent a malformed message or invalid content.
#define TICKSHOT_CLOSED_UNPLAYABLE 4

// One shot for each pull of the trigger.
#define TICKSHOT_FIRE_MODE_SINGLE 0

// Several shots for each pull.
#define TICKSHOT_FIRE_MODE_BURST 1

// Continuous fire while the trigger is held.
#define TICKSHOT_FIRE_MODE_AUTOMATIC 2

// The list of cartridges. In every list, an id is an index that starts at 0.
#define TICKSHOT_LIST_AMMO 0

// The list of materials.
#define TICKSHOT_LIST_MATERIALS 1

// The list of weapons.
#define TICKSHOT_LIST_WEAPONS 2

// The list of the default character's limbs, each of which has one hitbox.
#define TICKSHOT_LIST_LIMBS 3

// The list of weapons that a life starts with unless the rules choose others, indexed by `TickshotIntent.weapon`.
#define TICKSHOT_LIST_LOADOUT 4

// The list of the default character's abilities.
#define TICKSHOT_LIST_ABILITIES 5

// The list of the match's characters. The first is the default one.
#define TICKSHOT_LIST_CHARACTERS 6

// The list of the kinds of body armour.
#define TICKSHOT_LIST_ARMOUR 7

// Add a character's id to this for the list of its limbs.
#define TICKSHOT_LIST_CHARACTER_LIMBS 256

// Add a character's id to this for the list of its abilities.
#define TICKSHOT_LIST_CHARACTER_ABILITIES 512

// The surfaces that players collide with.
#define TICKSHOT_BLOCKS_PLAYERS 1

// The surfaces that bullets meet.
#define TICKSHOT_BLOCKS_BULLETS 2

// The surfaces that players cannot see through.
#define TICKSHOT_BLOCKS_SIGHT 4

// A sphere with centre `a` and radius `radius_m`.
#define TICKSHOT_SHAPE_SPHERE 0

// A capsule with radius `radius_m` around the segment from `a` to `b`.
#define TICKSHOT_SHAPE_CAPSULE 1

// A box with centre `a` and half extents `half_m`, rotated by `rotation`.
#define TICKSHOT_SHAPE_BOX 2

// The length of a connect token, in bytes.
#define TICKSHOT_TOKEN_BYTES 2048

// The length of a server's key, in bytes.
#define TICKSHOT_KEY_BYTES 32

// The length of a connect token's user data, in bytes.
#define TICKSHOT_USER_DATA_BYTES 256

// The files to load. If a path is null, the config file's setting is used, or else the built-in default.
typedef struct TickshotFiles {
    uint32_t size;
    // A server's config file. Its map, mods, air and surface patterns are used.
    const char *config;
    // A .glb, .gltf or .obj file, "builtin" or "builtin:depot".
    const char *map;
    // A folder of mods, or one mod file.
    const char *mods;
} TickshotFiles;

// A point or a direction. Units are metres, and the axes are right-handed with Y up.
typedef struct TickshotVec3 {
    float x;
    float y;
    float z;
} TickshotVec3;

// The capacities and static geometry of an arena. The arrays are copied.
typedef struct TickshotArenaSettings {
    uint32_t size;
    // The maximum number of bullets in flight, up to 4,000,000. 0 selects 16,384.
    uint32_t max_bullets;
    // How long before the last advance a shot's view time may be, up to 1,000. 0 selects 400.
    uint32_t max_rewind_ms;
    // One of the `TICKSHOT_SCENERY_` constants. The fields below are used only with
    // `TICKSHOT_SCENERY_TRIANGLES`.
    uint32_t scenery;
    uint32_t vertex_count;
    uint32_t triangle_count;
    uint32_t surface_count;
    const struct TickshotVec3 *vertices;
    // Three indices into `vertices` for each triangle, in anticlockwise order when seen from outside.
    const uint32_t *indices;
    // An index into `surface_names` for each triangle. If this is null, every triangle has the first name.
    const uint16_t *surfaces;
    // The names select materials in the same way as those in a map file. For example, "Oak_Door" is wood.
    const char *const *surface_names;
} TickshotArenaSettings;

// A handle to an arena, which holds bullets in flight and the recent poses of their targets. Its times are
// in nanoseconds from any starting point.
typedef struct TickshotArena {
    uint64_t id;
} TickshotArena;

// A rotation, as a unit quaternion. All zeros is also accepted, and means no rotation.
typedef struct TickshotQuat {
    float x;
    float y;
    float z;
    float w;
} TickshotQuat;

// The pose of a target at one time.
typedef struct TickshotPose {
    uint32_t size;
    // The target's id, from 0 to 127.
    uint32_t target;
    uint64_t at_ns;
    // A number up to 65,535. Change it at each respawn and whenever `target` is reused. Poses with different
    // values are never interpolated.
    uint32_t life;
    // A combination of `TICKSHOT_POSE_` flags.
    uint32_t flags;
    // The position of the target's origin.
    struct TickshotVec3 root;
    // The rotation of the hitboxes or the bounding box about the root.
    struct TickshotQuat rotation;
    // For a dormant pose, a box that contains all the hitboxes. It is relative to the root, before the
    // rotation.
    struct TickshotVec3 bounds_min;
    struct TickshotVec3 bounds_max;
    // The number of hitboxes, up to 256. It must be 0 for a dormant pose.
    uint32_t hitbox_count;
} TickshotPose;

// The hitbox of one limb or part, relative to its target's root or its player's feet.
typedef struct TickshotHitbox {
    uint32_t size;
    // One of the `TICKSHOT_SHAPE_` constants, which determines the meaning of the next five fields.
    uint32_t shape;
    struct TickshotVec3 a;
    struct TickshotVec3 b;
    float radius_m;
    struct TickshotVec3 half_m;
    struct TickshotQuat rotation;
    // The damage multiplier for a hit on this hitbox. If it is 0, hits do no damage.
    float damage_scale;
    // The thickness of the hitbox's armour for a perpendicular hit, or 0 for no armour.
    float armour_m;
    // The armour's material id.
    uint32_t armour_material;
} TickshotHitbox;

// One shot. A cartridge with several pellets produces that many bullets.
typedef struct TickshotShot {
    uint32_t size;
    // Your number for the shot, which is reported in each of its hits and impacts.
    uint32_t number;
    // The time at which the shooter's screen showed the targets. It is clamped to the arena's maximum
    // rewind.
    uint64_t view_ns;
    // The seed for pellet spread and ricochet scatter. Use a different one for each shot, and do not let a
    // client choose it.
    uint64_t seed;
    uint32_t ammo;
    // The target that fired the shot, or `TICKSHOT_NONE`. The bullet cannot hit that target until it has
    // ricocheted. Always set this field, because 0 is a valid target.
    uint32_t shooter;
    // The point where the bullet starts. It is not rewound.
    struct TickshotVec3 origin;
    // The direction of the shot, which need not have unit length.
    struct TickshotVec3 direction;
    // The muzzle speed, from 1 to 3,000. 0 selects the cartridge's own speed.
    float speed_mps;
    // If this is above 0, the shot is hitscan: it travels straight and arrives instantly, up to this range.
    float hitscan_m;
} TickshotShot;

// A callback that supplies the hitboxes of a dormant pose. It sets `*hitboxes` to an array and returns the
// array's length. The array is copied just after the callback returns, so it must not be on the callback's
// stack, but one buffer can serve every call. The callback runs on the calling thread, at most once for each
// pose. It must not throw or call `longjmp`.
typedef uint32_t (*TickshotWake)(void *user,
                                 uint32_t target,
                                 uint64_t at_ns,
                                 const struct TickshotHitbox **hitboxes);

// A bullet's hit on one target.
typedef struct TickshotHit {
    uint32_t size;
    // The number of the shot.
    uint32_t shot;
    // The time at which the bullet entered the hitbox.
    uint64_t at_ns;
    // The shooter of the shot, or `TICKSHOT_NONE`.
    uint32_t shooter;
    uint32_t pellet;
    uint32_t ammo;
    uint32_t target;
    // The `life` of the pose that was hit. If the target has respawned since, do not apply the hit to its
    // new life.
    uint32_t life;
    // The index, in the pose's array, of the hitbox with the greatest damage.
    uint32_t hitbox;
    // The point where the bullet entered that hitbox, in the rewound pose.
    struct TickshotVec3 point;
    // The energy that counts for damage. It is 0 if armour stopped the bullet.
    float energy_j;
    // That energy in kilojoules, multiplied by the cartridge's `damage_per_kj` and the hitbox's
    // `damage_scale`.
    float damage;
    // This is always 0.
    uint32_t reserved;
} TickshotHit;

// One part of a bullet's path through a single material of the map. It is reported when that part ends.
typedef struct TickshotImpact {
    uint32_t size;
    // The number of the shot.
    uint32_t shot;
    uint64_t at_ns;
    // The shooter of the shot, or `TICKSHOT_NONE`.
    uint32_t shooter;
    uint32_t pellet;
    uint32_t material;
    // One of the `TICKSHOT_IMPACT_` constants.
    uint32_t outcome;
    struct TickshotVec3 point;
    // The surface's unit normal, on the side that the bullet came from.
    struct TickshotVec3 normal;
    // The distance through the material, to the far side or to where the bullet stopped. It is 0 for a
    // ricochet.
    float thickness_m;
    float energy_before_j;
    float energy_after_j;
    // This is always 0.
    uint32_t reserved;
} TickshotImpact;

// A bullet in flight.
typedef struct TickshotTracer {
    uint32_t size;
    // The player or target that fired it, or `TICKSHOT_NONE`.
    uint32_t shooter;
    // The number of its shot.
    uint32_t shot;
    uint32_t pellet;
    uint32_t ammo;
    struct TickshotVec3 position;
    struct TickshotVec3 velocity_mps;
} TickshotTracer;

// The statistics of an arena.
typedef struct TickshotArenaStats {
    uint32_t size;
    // The number of bullets that are in flight or waiting to spawn.
    uint32_t bullets;
    // The total number of shots whose view time was clamped to the maximum rewind.
    uint64_t clamped;
    // The total number of dormant poses whose hitboxes were requested.
    uint64_t woken;
    // This is always 0, because every hit and impact is reported.
    uint64_t events_lost;
} TickshotArenaStats;

// A handle to a loaded map. Any number of clients and threads may share one.
typedef struct TickshotMap {
    uint64_t id;
} TickshotMap;

// The options of a client.
typedef struct TickshotClientSettings {
    uint32_t size;
    // A combination of `TICKSHOT_CLIENT_` flags.
    uint32_t flags;
    // The player's name, of which the first 32 bytes are used. It may be null.
    const char *name;
    // With `TICKSHOT_CLIENT_OWN_SOCKET`, the current time on any monotonic clock. Use the same clock in
    // every call.
    uint64_t now_ns;
} TickshotClientSettings;

// A handle to a client, which is one player's connection to a server.
typedef struct TickshotClient {
    uint64_t id;
} TickshotClient;

// The state of the controls in one frame. Set the buttons that are currently held. The client detects the
// presses and sends each one once.
typedef struct TickshotIntent {
    uint32_t size;
    // Forward movement, from -1 (back) to 1 (forward). Values outside that range are clamped.
    float forward;
    // Sideways movement, from -1 (left) to 1 (right).
    float right;
    // The view's yaw, without recoil. 0 faces -Z, and it increases to the left.
    float yaw_rad;
    // The view's pitch, without recoil. It increases upward.
    float pitch_rad;
    // A combination of `TICKSHOT_HOLD_` flags.
    uint32_t held;
    // The inventory slot of the weapon to hold. While that slot is empty, the player keeps what they hold.
    uint32_t weapon;
    // Eight game-defined buttons for the rules and for abilities, one in each bit.
    uint32_t buttons;
} TickshotIntent;

// A chat message that has arrived.
typedef struct TickshotChat {
    uint32_t size;
    // The player who wrote it.
    uint32_t player;
    // One of the `TICKSHOT_CHAT_` constants.
    uint32_t scope;
    // One line of up to 512 bytes. It is untrusted, so display it only as plain text.
    char text[516];
} TickshotChat;

// The menu that the rules show to the local player. `tickshot_client_menu_item` gives the text of its items.
typedef struct TickshotMenu {
    uint32_t size;
    // The number by which the rules know this menu. Pass it to `tickshot_client_choose`.
    uint32_t id;
    // The number of items, from 1 to 9.
    uint32_t item_count;
    // The title, which may be empty. Display it only as plain text.
    char title[132];
} TickshotMenu;

// The state of a demo.
typedef struct TickshotDemoState {
    uint32_t size;
    // A combination of `TICKSHOT_DEMO_` flags.
    uint32_t flags;
    // The current time, counted from the file's first tick.
    uint64_t time_ns;
    // The time of the last tick that can be played.
    uint64_t duration_ns;
    // The speed, as a multiple of real time.
    float speed;
    // The player whom `tickshot_demo_follow` chose, or `TICKSHOT_NONE`.
    uint32_t following;
    // The name of the match's rules.
    char rules[40];
    // The name of the map. This text is untrusted: look it up in a list of your maps, and never use it as a path.
    char map[128];
    // Sentences for the viewer that say why the demo ends early, and why it plays from the stored states. It is empty
    // if neither applies. Display it only as plain text.
    char warnings[512];
} TickshotDemoState;

// An entity, as it is drawn in this frame.
typedef struct TickshotEntity {
    uint32_t size;
    // Its id, which is never 0. The id of an entity that has been removed does not name another.
    uint32_t id;
    // What it is. The game defines the meaning.
    uint32_t kind;
    // The position of its centre, in world space even while it is carried.
    struct TickshotVec3 position;
    struct TickshotQuat rotation;
    // One of the `TICKSHOT_SHAPE_` constants, or `TICKSHOT_NONE` if it has no shape. A capsule's axis is its own Y.
    uint32_t shape;
    // The radius of a sphere or a capsule.
    float radius_m;
    // Half the size of the shape along each of its own axes. For a capsule, this includes the round ends.
    struct TickshotVec3 half_m;
    // The colour of the shape, as 0xRRGGBB in sRGB.
    uint32_t color;
    // Values whose meaning the game defines.
    int32_t fields[4];
    // Its remaining health, or 0 if nothing destroys it.
    uint32_t health;
    // The player who is carrying it, or `TICKSHOT_NONE`.
    uint32_t carrier;
    // 1 if it is smoke. Draw smoke opaque out to its radius, because players behind it are not sent.
    uint32_t blocks_sight;
} TickshotEntity;

// What a living player is, wears and holds.
typedef struct TickshotEquipment {
    uint32_t size;
    // The id of the player's character in `TICKSHOT_LIST_CHARACTERS`. It does not change during a life.
    uint32_t character;
    // The armour that the player wears, with one bit for each id in `TICKSHOT_LIST_ARMOUR`.
    uint32_t armour;
    // The id of the held weapon in `TICKSHOT_LIST_WEAPONS`, or `TICKSHOT_NONE` if the player carries none.
    uint32_t weapon;
    // From 0 at the hip to 1 when aiming down the sights.
    float aiming;
    // 1 while the held weapon is being reloaded, and otherwise 0.
    uint32_t reloading;
} TickshotEquipment;

// What a camera and a crosshair need to know of the local player's weapon.
typedef struct TickshotSights {
    uint32_t size;
    // The magnification for the camera. Divide the tangent of half the field of view by it.
    float zoom;
    // The half-angle of the cone over which the next shot is spread.
    float spread_rad;
} TickshotSights;

// One weapon that the local player carries.
typedef struct TickshotCarriedWeapon {
    uint32_t size;
    // Its slot. Put this in `TickshotIntent.weapon` to hold it.
    uint32_t slot;
    // Its id in `TICKSHOT_LIST_WEAPONS`.
    uint32_t weapon;
    // 1 if it is the weapon that the player holds, and otherwise 0.
    uint32_t held;
    // The rounds in its magazine.
    uint32_t rounds;
    // The rounds in a full magazine. It is 0 for a melee weapon.
    uint32_t magazine;
    // The rounds outside its magazine, or `TICKSHOT_NONE` if its reloads never run out.
    uint32_t reserve;
} TickshotCarriedWeapon;

// An event. If it has no player, victim, shot or team, that field is `TICKSHOT_NONE`. Other unused fields
// are 0.
typedef struct TickshotEvent {
    uint32_t size;
    // One of the `TICKSHOT_EVENT_` constants, which determines the meaning of the fields. Ignore any kind
    // that you do not know.
    uint32_t kind;
    uint32_t player;
    uint32_t victim;
    uint32_t shot;
    uint32_t team;
    uint32_t weapon;
    uint32_t limb;
    uint32_t material;
    uint32_t stopped;
    uint32_t damage;
    uint32_t round;
    struct TickshotVec3 point;
    struct TickshotVec3 direction;
    // The number of bytes used in `bytes`. A null terminator follows them. Any text is untrusted, so display
    // it only as plain text.
    uint32_t length;
    uint8_t bytes[132];
    // One of the `TICKSHOT_SOUND_` constants. Ignore any sound that you do not know.
    uint32_t sound;
    uint32_t enemy;
    uint32_t hidden;
} TickshotEvent;

// The living player through whose eyes the match is watched.
typedef struct TickshotFollowed {
    uint32_t size;
    uint32_t player;
    // 1 if this is the local player. Otherwise it is 0, and `tickshot_client_others` lists this player too.
    uint32_t is_local;
    // The position for a first-person camera.
    struct TickshotVec3 eye;
    struct TickshotVec3 feet;
    // The camera's yaw. The local player's includes recoil.
    float yaw_rad;
    // The camera's pitch. The local player's includes recoil.
    float pitch_rad;
    // The player's health, or `TICKSHOT_NONE` if it is not known.
    uint32_t health;
    // The id of the held weapon in `TICKSHOT_LIST_WEAPONS`, or `TICKSHOT_NONE` if the player carries none.
    uint32_t weapon;
    // The rounds in its magazine, or `TICKSHOT_NONE` if they are not known.
    uint32_t rounds;
    // The rounds outside its magazine, or `TICKSHOT_NONE` if they never run out or are not known.
    uint32_t reserve;
    // 1 while the held weapon is being reloaded, and otherwise 0.
    uint32_t reloading;
    // From 0 at the hip to 1 when aiming down the sights.
    float aiming;
    // The magnification for the camera. Divide the tangent of half the field of view by it.
    float zoom;
} TickshotFollowed;

// The state of a client whose token admits a spectator.
typedef struct TickshotSpectator {
    uint32_t size;
    // How long after the players the spectator is sent everything. It is negative until the server has described the
    // match.
    float delay_s;
    // The time until there is something to watch. It is 0 unless the match is younger than the delay.
    float starts_in_s;
} TickshotSpectator;

// A killcam that is playing.
typedef struct TickshotKillcam {
    uint32_t size;
    // The player through whose eyes it is seen.
    uint32_t killer;
    // The local player, whom `tickshot_client_others` lists for as long as it plays.
    uint32_t victim;
    // How long it has played.
    float elapsed_s;
    // How long it plays in all, unless it is cut short.
    float length_s;
} TickshotKillcam;

// A named point or volume of the map. Its name is in `TICKSHOT_LIST_MARKERS`.
typedef struct TickshotMarker {
    uint32_t size;
    // What it stands for, as an id in `TICKSHOT_LIST_MARKER_KINDS`.
    uint32_t kind;
    // The team that it belongs to, or `TICKSHOT_NONE`.
    uint32_t team;
    struct TickshotVec3 position;
    // The direction that it faces. 0 faces -Z, and it increases to the left.
    float yaw_rad;
    // The box that contains its volume. For a point, both corners are its position.
    struct TickshotVec3 bounds_min;
    struct TickshotVec3 bounds_max;
} TickshotMarker;

// How the local player is moving, and what the rules have done to them.
typedef struct TickshotMovement {
    uint32_t size;
    // One of the `TICKSHOT_MOVE_` constants.
    uint32_t mode;
    // While climbing, the horizontal unit vector that points away from the ladder. Otherwise it is zero.
    struct TickshotVec3 ladder_normal;
    // 1 while the rules have locked the player's movement, and otherwise 0.
    uint32_t movement_locked;
    // 1 while the rules forbid the player to fire, and otherwise 0.
    uint32_t firing_locked;
    // This changes each time that the rules teleport the player, and is 0 at the start of a life.
    uint32_t teleports;
    // The number of times that the prediction was corrected because the rules teleported, pushed or locked the
    // player, or changed their speed.
    uint64_t intended_corrections;
} TickshotMovement;

// One of the local player's abilities, such as a dash or a double jump, as predicted.
typedef struct TickshotAbility {
    uint32_t size;
    // The index of the bit in `TickshotIntent.buttons` that uses it, or `TICKSHOT_NONE` if the jump button does.
    uint32_t button;
    // The number of uses that are left.
    uint32_t charges;
    uint32_t max_charges;
    // How much longer the cooldown must run for the next charge to return. It is 0 if none is missing.
    float cooldown_s;
    // The whole cooldown of one charge.
    float max_cooldown_s;
    // 1 while the ability holds the player's velocity, and otherwise 0.
    uint32_t active;
} TickshotAbility;

// A door, lift or breakable part as it is drawn in this frame. A point `p` of its geometry in the map file is now at
// `p.x * x_axis + p.y * y_axis + p.z * z_axis + translation`.
typedef struct TickshotMoverState {
    uint32_t size;
    // A combination of `TICKSHOT_MOVER_` flags.
    uint32_t flags;
    // How far it is open: 0 where it was modelled, and 1 or -1 at the end of its travel.
    float position;
    // The position that it rests at or is heading for.
    float target;
    struct TickshotVec3 x_axis;
    struct TickshotVec3 y_axis;
    struct TickshotVec3 z_axis;
    struct TickshotVec3 translation;
} TickshotMoverState;

// The state of the local player while alive.
typedef struct TickshotMe {
    uint32_t size;
    // The position for the camera.
    struct TickshotVec3 eye;
    struct TickshotVec3 feet;
    // On a mover, this is relative to the mover.
    struct TickshotVec3 velocity_mps;
    // How far recoil has turned the weapon to the left. Add it to the camera's yaw.
    float recoil_yaw_rad;
    // How far recoil has turned the weapon upward. Add it to the camera's pitch.
    float recoil_pitch_rad;
    // 1 if the player is on the ground, and otherwise 0.
    uint32_t grounded;
    uint32_t health;
    // The id of the held weapon in `TICKSHOT_LIST_WEAPONS`.
    uint32_t weapon;
    // The weapons carried, with bit 0 for the first slot of the loadout.
    uint32_t weapons;
    // The number of rounds in the held weapon's magazine.
    uint32_t rounds;
    // 1 while the held weapon is being reloaded, and otherwise 0.
    uint32_t reloading;
    // The held weapon's rounds outside its magazine, or `TICKSHOT_NONE` if its reloads never run out.
    uint32_t reserve;
    // How much of the reload is done, from 0 to 1. It is 0 while there is none.
    float reload_progress;
    // The time until the held weapon has finished cycling, reloading or being drawn.
    float ready_in_s;
} TickshotMe;

// The pose of a living player.
typedef struct TickshotPlayer {
    uint32_t size;
    uint32_t player;
    // This changes at each respawn. Do not blend animations across a change.
    uint32_t life;
    struct TickshotVec3 feet;
    // The horizontal velocity. Its Y is always 0.
    struct TickshotVec3 velocity_mps;
    // A yaw of 0 faces -Z, and it increases to the left.
    float yaw_rad;
    // The pitch increases upward.
    float pitch_rad;
    // From -1 (left) to 1 (right).
    float lean;
    // 0 is standing, 1 is crouched and 2 is prone. Values in between are transitions.
    float stance;
    // From 0 on the ground to 1 in the air.
    float airborne;
    // The phase of the walk cycle, from 0 to 1. One cycle is two steps.
    float stride;
} TickshotPlayer;

// A moving part of the map, such as a lift, a door or a piston.
typedef struct TickshotMover {
    uint32_t size;
    // The centre of the mover's bounding box in the map file. Use it to identify the mover.
    struct TickshotVec3 built_at;
    // The mover's current offset from that position.
    struct TickshotVec3 offset;
} TickshotMover;

// The state of the match.
typedef struct TickshotScoreboard {
    uint32_t size;
    // The round number, counted from 1 in each match.
    uint32_t round;
    // 1 from the end of a round until the next one starts, and otherwise 0.
    uint32_t is_over;
    // The player who won, or `TICKSHOT_NONE`.
    uint32_t winning_player;
    // The team that won, or `TICKSHOT_NONE`.
    uint32_t winning_team;
    // The time until the round ends or the next one starts, or `TICKSHOT_NONE` if there is no time limit.
    uint32_t seconds_left;
    struct TickshotVec3 wind_mps;
    int32_t team_scores[4];
    // The fields that the rules define.
    int32_t fields[16];
} TickshotScoreboard;

// One player's row of the scoreboard.
typedef struct TickshotStanding {
    uint32_t size;
    uint32_t player;
    // 1 if the player has disconnected and the slot is reserved for a rejoin, and otherwise 0.
    uint32_t away;
    // The player's team, or `TICKSHOT_NONE`.
    uint32_t team;
    int32_t score;
    int32_t kills;
    int32_t deaths;
    // The fields that the rules define.
    int32_t fields[8];
} TickshotStanding;

// A transform. It scales, then rotates, and then translates.
typedef struct TickshotTransform {
    struct TickshotVec3 translation;
    struct TickshotQuat rotation;
    struct TickshotVec3 scale;
} TickshotTransform;

// One bone of a character. Its name is in `TICKSHOT_LIST_CHARACTER_BONES`.
typedef struct TickshotBone {
    uint32_t size;
    // The index of its glTF node, or `TICKSHOT_NONE` if the character has no model.
    uint32_t node;
    // The index of its parent, which comes earlier, or `TICKSHOT_NONE` if its node's parent is not a bone.
    uint32_t parent;
    // 1 if the server animates it. Otherwise it moves no hitbox, and holds the standing idle pose relative to a bone
    // that is animated.
    uint32_t is_animated;
    // The fraction of the view's pitch that it follows, including what its parents contribute.
    float aim_share;
    // How far a full lean rolls it, including what its parents contribute.
    float lean_rad;
    // Its transform in the model's scene, with no animation applied.
    struct TickshotTransform rest;
} TickshotBone;

// One clip as a character plays it. Its name is in `TICKSHOT_LIST_CHARACTER_CLIPS`. An animation is listed once for
// each way in which it is played.
typedef struct TickshotClip {
    uint32_t size;
    // The index of its glTF animation, or `TICKSHOT_NONE` if it is the rest pose or is written in the character file.
    uint32_t animation;
    // The time of the animation's first keyframe.
    float start_s;
    // The time from its first keyframe to its last.
    float duration_s;
    // One of the `TICKSHOT_ADJUSTMENT_` constants.
    uint32_t adjustment;
} TickshotClip;

// One posed bone of a player.
typedef struct TickshotBonePose {
    uint32_t size;
    // The transform relative to the parent of its glTF node, as an animation channel would set it.
    struct TickshotTransform local;
    // The transform in the world, which includes the model's scale.
    struct TickshotTransform world;
} TickshotBonePose;

// Where a player's model goes, and what is applied on top of its blended clips.
typedef struct TickshotAnimation {
    uint32_t size;
    // The id of the player's character in `TICKSHOT_LIST_CHARACTERS`.
    uint32_t character;
    // The transform for the root of the model's scene.
    struct TickshotTransform model_to_world;
    // Each bone is rotated about the character's X axis by this times its `aim_share`.
    float pitch_rad;
    // Each bone is then rotated about the character's -Z axis by this times its `lean_rad`.
    float lean;
    // How far the lean moves the whole body to the character's right.
    float lean_shift_m;
} TickshotAnimation;

// The part that one clip has in a player's pose.
typedef struct TickshotClipWeight {
    uint32_t size;
    // The clip's index in `tickshot_client_clips`.
    uint32_t clip;
    float weight;
    // The time at which to sample its glTF animation.
    float time_s;
    // The same as a fraction of the clip, from 0 to 1.
    float phase;
    // The translation to add to the sampled pose, in the character's axes. It cancels root motion, and puts a prone
    // head above the player's position.
    struct TickshotVec3 offset_m;
} TickshotClipWeight;

// The state of a client's connection.
typedef struct TickshotClientState {
    uint32_t size;
    // One of the `TICKSHOT_STATUS_` constants.
    uint32_t status;
    // Once the connection is closed, one of the `TICKSHOT_CLOSED_` constants.
    uint32_t closed;
    // The local player's id while the client is playing, and otherwise `TICKSHOT_NONE`.
    uint32_t player;
    // The name of the match's rules, once the server has sent it.
    char rules[40];
    // The name of the map that the client needs. This text is untrusted: look it up in a list of your maps,
    // and never use it as a path.
    char wanted_map[40];
    // The reason that the connection closed, as text to show to the player.
    char reason[256];
} TickshotClientState;

// Statistics of a client's connection and clocks.
typedef struct TickshotClientStats {
    uint32_t size;
    // The fraction of the client's recent packets that were lost.
    float loss;
    // The smoothed round-trip time.
    float rtt_ms;
    // The target depth of the server's input buffer for this client.
    uint32_t buffer_ticks;
    // With `TICKSHOT_CLIENT_TELEMETRY`, the mean duration of the server's recent ticks.
    float server_tick_ms;
    // The duration of the longest of those ticks.
    float server_tick_longest_ms;
    // The number of snapshots decoded.
    uint64_t snapshots;
    // The number of times that the predicted position was wrong by more than 1 mm, apart from intended corrections.
    uint64_t corrections;
    // The number of times that the input clock jumped, which happens only after a stall.
    uint64_t clock_jumps;
} TickshotClientStats;

// One UDP datagram, with its destination or its source.
typedef struct TickshotDatagram {
    uint32_t size;
    // Either 4 or 6.
    uint32_t ip_version;
    // The IP address in network byte order. An IPv4 address uses the first four bytes.
    uint8_t ip[16];
    // The port in host byte order.
    uint32_t port;
    // The number of bytes used in `bytes`. The client sends at most 1,200.
    uint32_t length;
    uint8_t bytes[1232];
} TickshotDatagram;

// The figures of one kind of weapon. They do not change during a match.
typedef struct TickshotWeapon {
    uint32_t size;
    // The id of its cartridge in `TICKSHOT_LIST_AMMO`.
    uint32_t ammo;
    // One of the `TICKSHOT_FIRE_MODE_` constants.
    uint32_t mode;
    // The number of shots in a burst. It is 1 in the other modes.
    uint32_t burst;
    // The rounds in a full magazine. It is 0 for a melee weapon.
    uint32_t magazine;
    // The most rounds that are carried outside the magazine, or `TICKSHOT_NONE` if its reloads never run out.
    uint32_t reserve;
    // The number of projectiles in one shot.
    uint32_t pellets;
    // The damage of one of them at the muzzle, before armour and the hitbox's multiplier.
    float damage;
    float muzzle_mps;
    // The rate of fire, not counting reloads or the pause between bursts.
    float rounds_per_minute;
    float reload_s;
    // How long it takes to switch to it.
    float switch_s;
    // The half-angle of the cone of a first shot, from the hip and at a standstill.
    float spread_rad;
    // The magnification of its sights.
    float zoom;
    // How long its sights take to raise, or 0 if it has none.
    float aim_s;
    // The distance at which its bullet falls through the line of sight, or 0 if it fires along that line.
    float zero_m;
    // Its range if it is hitscan, and otherwise 0.
    float hitscan_m;
    // Its reach if it is a melee weapon, and otherwise 0.
    float melee_m;
    // The multiplier for the walking speed of a player who holds it.
    float speed_scale;
} TickshotWeapon;

// Where to get a connect token, and as whom.
typedef struct TickshotJoinSettings {
    uint32_t size;
    // 1 to ask for a spectator's token, and otherwise 0.
    uint32_t spectator;
    // The https:// or http:// URL of a token service. It may also be the host name or address of a server that uses
    // the development key, with an optional port.
    const char *server;
    // The server's password. It may be null or empty.
    const char *password;
    // The file that keeps the player's identity, which is created if it does not exist. If this is null, each request
    // joins as a new player.
    const char *identity_file;
} TickshotJoinSettings;

// A handle to a request for a connect token.
typedef struct TickshotJoin {
    uint64_t id;
} TickshotJoin;

// The options of a practice match. Any of the pointers may be null.
typedef struct TickshotPracticeSettings {
    uint32_t size;
    // The number of bots, up to 253.
    uint32_t bots;
    // How quick and accurate the bots are, up to 1. 0 selects 0.4.
    float skill;
    // The number of bytes in `map_bytes`.
    uint32_t map_length;
    // A .glb, .gltf or .obj file to play in place of the config's map, as `tickshot_map_load_bytes` takes it.
    const uint8_t *map_bytes;
    // The text of the config. `TickshotFiles.config` is then not read, but the text's paths are relative to it.
    const char *config_text;
    // "deathmatch", "team-deathmatch", "elimination" or "defuse", in place of the config's mode. If there is no map at
    // all, "defuse" is played on "builtin:depot".
    const char *mode;
    // A file to record the match to.
    const char *record;
    // 1 if that file may already exist, and otherwise 0.
    uint32_t overwrite;
    // 1 to watch the bots as a spectator, with no delay, and 0 to play.
    uint32_t spectate;
} TickshotPracticeSettings;

// A handle to a server that runs in this process, on a loopback port. Any number of threads may share one.
typedef struct TickshotPractice {
    uint64_t id;
} TickshotPractice;

// A ray between two points.
typedef struct TickshotRay {
    uint32_t size;
    // A combination of at least one `TICKSHOT_BLOCKS_` flag. The ray stops at a surface that has any of them.
    uint32_t blocks;
    struct TickshotVec3 start;
    struct TickshotVec3 end;
} TickshotRay;

// Where a ray meets the map.
typedef struct TickshotRayHit {
    uint32_t size;
    // The surface's id in `TICKSHOT_LIST_MATERIALS`. It is `TICKSHOT_NONE` until a server has sent its materials.
    uint32_t material;
    // Everything that the surface blocks, as `TICKSHOT_BLOCKS_` flags.
    uint32_t blocks;
    // The distance from the ray's start.
    float distance_m;
    struct TickshotVec3 point;
    // The surface's unit normal, on the side that the ray came from.
    struct TickshotVec3 normal;
} TickshotRayHit;

// The parameters of a connect token.
typedef struct TickshotTokenTerms {
    uint32_t size;
    // How long the client has to connect. 0 selects the default of 60 seconds.
    uint32_t valid_s;
    // The connection's idle timeout. 0 selects the default of 10 seconds, and a negative value disables it.
    int32_t timeout_s;
    // Either `TICKSHOT_KEY_BYTES`, or 0 for the publicly known development key, which a server uses if it
    // was given no key.
    uint32_t key_length;
    // The server's secret key. Keep it in your matchmaker, and never ship it in a game.
    const uint8_t *key;
    // The id that identifies the client to the server.
    uint64_t client_id;
    // Up to 32 public server addresses, separated by commas. The client tries them in order. For example:
    // "127.0.0.1:27128,[::1]:27128".
    const char *servers;
} TickshotTokenTerms;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Returns the library's `TICKSHOT_VERSION`, which must be at least the header's.
uint32_t tickshot_version(void);

// Creates an arena at time zero. If your clock is already past zero, advance the arena to the current time
// first.
int32_t tickshot_arena_create(const struct TickshotFiles *files,
                              const struct TickshotArenaSettings *settings,
                              struct TickshotArena *arena);

// Destroys an arena.
int32_t tickshot_arena_destroy(struct TickshotArena arena);

// Writes the warnings from loading the map and the mods, one on each line.
int32_t tickshot_arena_warnings(struct TickshotArena arena, char *text, uint32_t capacity, uint32_t *length);

// Looks up the id of a name in `TICKSHOT_LIST_AMMO` or `TICKSHOT_LIST_MATERIALS`. Letter case and separators
// are ignored.
int32_t tickshot_arena_find(struct TickshotArena arena, uint32_t list, const char *name, uint32_t *id);

// Writes the name of an id in one of the `TICKSHOT_LIST_` lists. Returns `TICKSHOT_EMPTY` if the id is past
// the end of the list.
int32_t tickshot_arena_name(struct TickshotArena arena,
                            uint32_t list,
                            uint32_t id,
                            char *text,
                            uint32_t capacity,
                            uint32_t *length);

// Sets the wind velocity from now on. The limit is 100 m/s along each axis.
int32_t tickshot_arena_set_wind(struct TickshotArena arena, float x_mps, float y_mps, float z_mps);

// Adds a pose, which must not be earlier than the target's previous pose. The hitboxes are relative to the
// root, before the rotation.
int32_t tickshot_arena_pose(struct TickshotArena arena,
                            const struct TickshotPose *pose,
                            const struct TickshotHitbox *hitboxes);

// Removes a target from `at_ns` until its next pose. Shots whose view time is earlier can still hit it.
int32_t tickshot_arena_remove(struct TickshotArena arena, uint32_t target, uint64_t at_ns);

// Fires a shot. It is simulated by the first advance that passes the end of its 128 Hz tick.
int32_t tickshot_arena_fire(struct TickshotArena arena, const struct TickshotShot *shot);

// Simulates every bullet up to the last 128 Hz tick at or before `now_ns`. Add the poses up to that time
// first.
//
// `wake` may be null if no pose is dormant. If it supplies invalid hitboxes, this returns an error, but the
// arena has still advanced.
int32_t tickshot_arena_advance(struct TickshotArena arena, uint64_t now_ns, TickshotWake wake, void *user);

// Writes the hits from the last advance, in time order. They remain available until the next advance.
int32_t tickshot_arena_hits(struct TickshotArena arena,
                            struct TickshotHit *hits,
                            uint32_t capacity,
                            uint32_t *count);

// Writes the impacts on the map from the last advance, in time order. They remain available until the next
// advance.
int32_t tickshot_arena_impacts(struct TickshotArena arena,
                               struct TickshotImpact *impacts,
                               uint32_t capacity,
                               uint32_t *count);

// Writes the bullets in flight, in no particular order.
int32_t tickshot_arena_tracers(struct TickshotArena arena,
                               struct TickshotTracer *tracers,
                               uint32_t capacity,
                               uint32_t *count);

// Writes the arena's statistics.
int32_t tickshot_arena_stats(struct TickshotArena arena, struct TickshotArenaStats *stats);

// Writes the message of this thread's last error. If this call itself fails, that message is kept.
int32_t tickshot_last_error(char *text, uint32_t capacity, uint32_t *length);

// Creates a client and starts to join the server that `token` names, which is expected to run `map`. This
// never blocks, and it starts no thread.
int32_t tickshot_client_create(struct TickshotMap map,
                               const uint8_t *token,
                               uint32_t token_length,
                               const struct TickshotClientSettings *settings,
                               struct TickshotClient *client);

// Destroys a client. If it uses the library's socket, this also leaves the match.
int32_t tickshot_client_destroy(struct TickshotClient client);

// Runs one frame of the client, at any frame rate. With the library's socket, this also receives and sends
// datagrams, and `now_ns` is ignored.
int32_t tickshot_client_update(struct TickshotClient client,
                               uint64_t now_ns,
                               const struct TickshotIntent *intent);

// Leaves the match. If you use your own socket, send the client's datagrams once more to notify the server.
int32_t tickshot_client_leave(struct TickshotClient client);

// Supplies the map that `TICKSHOT_STATUS_NEEDS_MAP` asks for. Any other map returns `TICKSHOT_ERROR_STATE`.
int32_t tickshot_client_give_map(struct TickshotClient client, struct TickshotMap map);

// Sends a note of up to 64 bytes to the match's rules, which receive each note once and in order. The limit
// is 32 notes a second.
int32_t tickshot_client_send_note(struct TickshotClient client, const uint8_t *note, uint32_t length);

// Sends a chat message of up to 512 bytes. `scope` is one of the `TICKSHOT_CHAT_` constants. The limit is four
// messages at once and then one a second, beyond which this returns `TICKSHOT_ERROR_FULL`.
int32_t tickshot_client_send_chat(struct TickshotClient client,
                                  uint32_t scope,
                                  const char *text);

// Writes the message of the `TICKSHOT_EVENT_CHAT` that `tickshot_client_poll_event` has just returned. Returns
// `TICKSHOT_EMPTY` if the last poll returned anything else.
int32_t tickshot_client_chat(struct TickshotClient client,
                             struct TickshotChat *chat);

// Writes the line of up to 256 bytes that the rules show to the local player. Returns `TICKSHOT_EMPTY` if there is
// none. Display it only as plain text.
int32_t tickshot_client_prompt(struct TickshotClient client,
                               char *text,
                               uint32_t capacity,
                               uint32_t *length);

// Writes the menu that the rules show to the local player. Returns `TICKSHOT_EMPTY` if there is none.
int32_t tickshot_client_menu(struct TickshotClient client, struct TickshotMenu *menu);

// Writes the text of the menu's item at the index `item`, from 0. It has up to 128 bytes. Returns `TICKSHOT_EMPTY`
// if there is no such item.
int32_t tickshot_client_menu_item(struct TickshotClient client,
                                  uint32_t item,
                                  char *text,
                                  uint32_t capacity,
                                  uint32_t *length);

// Chooses the item at the index `item`, from 0, of the menu with the id `menu`. Returns `TICKSHOT_ERROR_STATE` if
// the player is not shown that item. Choices count towards the limit of `tickshot_client_send_note`.
int32_t tickshot_client_choose(struct TickshotClient client,
                               uint32_t menu,
                               uint32_t item);

// Opens a recording, and reads it once to index it, which takes about half a second for an hour of ten players. The
// demo is at its start, is playing, and follows nobody.
//
// The drawing calls, `tickshot_client_poll_event` and `tickshot_client_destroy` work on the handle. A call that needs a
// server returns `TICKSHOT_ERROR_STATE`.
int32_t tickshot_demo_open(const char *path,
                           struct TickshotClient *demo);

// Like `tickshot_demo_open`, for the bytes of a recording. They are copied.
int32_t tickshot_demo_open_bytes(const uint8_t *bytes, uint32_t length, struct TickshotClient *demo);

// Runs one frame of a demo, which came `elapsed_ns` after the last in real time. At its end, the demo pauses.
int32_t tickshot_demo_update(struct TickshotClient demo, uint64_t elapsed_ns);

// Jumps forwards or back to `time_ns`, or to the end if that is earlier. The events in between are skipped, except that
// the players who differ are reported as having left and joined.
int32_t tickshot_demo_seek(struct TickshotClient demo,
                           uint64_t time_ns);

// Lets a demo play if `paused` is 0, and otherwise pauses it.
int32_t tickshot_demo_set_paused(struct TickshotClient demo, uint32_t paused);

// Sets a demo's speed, from 0.01 to 64 times real time.
int32_t tickshot_demo_set_speed(struct TickshotClient demo, float speed);

// Shows the match as `player` saw it, and makes `tickshot_client_followed` describe them while they are alive. With
// `TICKSHOT_NONE`, everyone is shown at the same server time. A change takes as long as a seek.
int32_t tickshot_demo_follow(struct TickshotClient demo,
                             uint32_t player);

// Writes the state of a demo.
int32_t tickshot_demo_state(struct TickshotClient demo, struct TickshotDemoState *state);

// Writes the time at which a round starts, for a timeline. `index` counts the file's rounds from 0. Returns
// `TICKSHOT_EMPTY` past the last.
int32_t tickshot_demo_round_start(struct TickshotClient demo, uint32_t index, uint64_t *time_ns);

// Writes the entities that are drawn in this frame. There are at most 2,048. One that is not listed may still exist,
// because the server sends each entity only to its audience.
int32_t tickshot_client_entities(struct TickshotClient client,
                                 struct TickshotEntity *entities,
                                 uint32_t capacity,
                                 uint32_t *count);

// Writes the entity with this id. Returns `TICKSHOT_EMPTY` if it is not drawn in this frame.
int32_t tickshot_client_entity(struct TickshotClient client, uint32_t id, struct TickshotEntity *entity);

// Writes the hitboxes of the entity with this id, in the world's axes and relative to its position. There are at most
// 4, and none if it is carried or is not drawn.
int32_t tickshot_client_entity_hitboxes(struct TickshotClient client,
                                        uint32_t id,
                                        struct TickshotHitbox *hitboxes,
                                        uint32_t capacity,
                                        uint32_t *count);

// Sets `is_hidden` to 1 if the smoke that is drawn in this frame hides `point` from `eye`, and otherwise to 0. The map
// is not tested.
int32_t tickshot_client_smoke_hides(struct TickshotClient client,
                                    const struct TickshotVec3 *eye,
                                    const struct TickshotVec3 *point,
                                    uint32_t *is_hidden);

// Writes the equipment of the local player or of another. Returns `TICKSHOT_EMPTY` unless that player is visible.
int32_t tickshot_client_equipment(struct TickshotClient client,
                                  uint32_t player,
                                  struct TickshotEquipment *equipment);

// Writes the local player's magnification and spread. Returns `TICKSHOT_EMPTY` while that player is not alive.
int32_t tickshot_client_sights(struct TickshotClient client,
                               struct TickshotSights *sights);

// Writes the weapons that the local player carries, in order of slot. There are at most 8, and none while the player
// is not alive.
int32_t tickshot_client_inventory(struct TickshotClient client,
                                  struct TickshotCarriedWeapon *weapons,
                                  uint32_t capacity,
                                  uint32_t *count);

// Removes the oldest queued event and writes it to `event`. Returns `TICKSHOT_EMPTY` if there is none. Take
// all the events in each frame.
int32_t tickshot_client_poll_event(struct TickshotClient client, struct TickshotEvent *event);

// Writes the player through whose eyes the match is watched. That is the local player while alive, and otherwise
// whoever is followed, while they are visible. Returns `TICKSHOT_EMPTY` if there is nobody.
int32_t tickshot_client_followed(struct TickshotClient client,
                                 struct TickshotFollowed *followed);

// Writes a player's name, which has up to 32 bytes. Returns `TICKSHOT_EMPTY` if nobody has that id. The name is
// untrusted, so display it only as plain text.
int32_t tickshot_client_player_name(struct TickshotClient client,
                                    uint32_t player,
                                    char *text,
                                    uint32_t capacity,
                                    uint32_t *length);

// Writes the spectator's state. Returns `TICKSHOT_EMPTY` if the client's token is a player's. A spectator has no player
// of its own, and its status is `TICKSHOT_STATUS_PLAYING` while it watches.
int32_t tickshot_client_spectator(struct TickshotClient client,
                                  struct TickshotSpectator *spectator);

// Writes the ids of the players who can be followed now, as many as fit, and sets `count` to their number. For a
// spectator they are all the living players, and for a dead player their living team mates.
int32_t tickshot_client_followable(struct TickshotClient client,
                                   uint32_t *players,
                                   uint32_t capacity,
                                   uint32_t *count);

// Chooses the player whom `tickshot_client_followed` gives, or nobody with `TICKSHOT_NONE`. Until this is called, and
// while the chosen player is dead, the client follows whoever it can. Returns `TICKSHOT_ERROR_STATE` if
// `tickshot_client_followable` does not list the player.
int32_t tickshot_client_follow(struct TickshotClient client,
                               uint32_t player);

// Follows the next player who can be followed if `step` is 1, or the previous one if it is -1, wrapping around. Returns
// `TICKSHOT_EMPTY` if there is none.
int32_t tickshot_client_follow_next(struct TickshotClient client,
                                    int32_t step);

// Writes the position of a third-person camera that looks at `eye` along these angles, from `distance_m` behind it. It
// comes closer where a surface that blocks sight is in the way. `distance_m` is from 0 to 1,000.
int32_t tickshot_client_chase_camera(struct TickshotClient client,
                                     const struct TickshotVec3 *eye,
                                     float yaw_rad,
                                     float pitch_rad,
                                     float distance_m,
                                     struct TickshotVec3 *position);

// Writes the killcam that is playing, or returns `TICKSHOT_EMPTY`. While one plays, the drawing calls and the events
// for shots, impacts, predicted hits and sounds are the killcam's, and `tickshot_client_followed` gives the killer. It
// needs `TICKSHOT_CLIENT_KILLCAM`.
int32_t tickshot_client_killcam(struct TickshotClient client,
                                struct TickshotKillcam *killcam);

// Ends the killcam that is playing or on its way, if there is one.
int32_t tickshot_client_skip_killcam(struct TickshotClient client);

// Writes the markers of the client's map.
int32_t tickshot_client_markers(struct TickshotClient client,
                                struct TickshotMarker *markers,
                                uint32_t capacity,
                                uint32_t *count);

// Writes a marker's custom property, such as a site's "label", as text. The items of a list are separated by commas.
// Returns `TICKSHOT_EMPTY` if there is no such marker or property.
int32_t tickshot_client_marker_property(struct TickshotClient client,
                                        uint32_t marker,
                                        const char *name,
                                        char *text,
                                        uint32_t capacity,
                                        uint32_t *length);

// Writes how the local player is moving. Returns `TICKSHOT_EMPTY` while that player is not alive.
int32_t tickshot_client_movement(struct TickshotClient client, struct TickshotMovement *movement);

// Writes a number that changes each time that the rules teleport another player. Do not blend positions across a
// change. Returns `TICKSHOT_EMPTY` if the client does not hold that player's pose.
int32_t tickshot_client_teleports(struct TickshotClient client,
                                  uint32_t player,
                                  uint32_t *teleports);

// Writes the local player's abilities, in the order of `TICKSHOT_LIST_ABILITIES`. There are at most 4, and none while
// the player is not alive.
int32_t tickshot_client_abilities(struct TickshotClient client,
                                  struct TickshotAbility *abilities,
                                  uint32_t capacity,
                                  uint32_t *count);

// Writes the state of each of the map's movers, in the order of `tickshot_client_movers`. There are at most 64.
int32_t tickshot_client_mover_states(struct TickshotClient client,
                                     struct TickshotMoverState *states,
                                     uint32_t capacity,
                                     uint32_t *count);

// Writes the name that the map gives the mover with this index, or returns `TICKSHOT_EMPTY` if there is none.
int32_t tickshot_client_mover_name(struct TickshotClient client,
                                   uint32_t mover,
                                   char *text,
                                   uint32_t capacity,
                                   uint32_t *length);

// Writes the index of the door that `TICKSHOT_HOLD_USE` would reach with this aim, or returns `TICKSHOT_EMPTY`.
int32_t tickshot_client_door_in_reach(struct TickshotClient client,
                                      float yaw_rad,
                                      float pitch_rad,
                                      uint32_t *door);

// Writes the name of an id in one of the `TICKSHOT_LIST_` lists. Returns `TICKSHOT_EMPTY` if the id is past
// the end of the list, or if the server has not sent the list yet.
int32_t tickshot_client_name(struct TickshotClient client,
                             uint32_t list,
                             uint32_t id,
                             char *text,
                             uint32_t capacity,
                             uint32_t *length);

// Writes the state of the local player. Returns `TICKSHOT_EMPTY` while that player is not alive.
int32_t tickshot_client_me(struct TickshotClient client, struct TickshotMe *me);

// Writes every other player whose pose the client holds. A player who is not listed may still be alive; see
// `tickshot_client_presence`. There are at most 127.
// On a server with more than 128 player slots, there are at most 253.
int32_t tickshot_client_others(struct TickshotClient client,
                               struct TickshotPlayer *players,
                               uint32_t capacity,
                               uint32_t *count);

// Writes the pose of one player. The local player's is predicted. Returns `TICKSHOT_EMPTY` unless that player is
// visible.
int32_t tickshot_client_player(struct TickshotClient client,
                               uint32_t player,
                               struct TickshotPlayer *pose);

// Writes whether a player is visible, hidden, dead or absent, as one of the `TICKSHOT_PRESENCE_` constants. The
// local player is visible while alive. Everyone is absent until the client is playing.
int32_t tickshot_client_presence(struct TickshotClient client,
                                 uint32_t player,
                                 uint32_t *presence);

// Writes another player's hitboxes, relative to that player's feet. A shot fired now is tested against
// these. A visible player has at most 24, and a hidden, dead or absent player has none.
int32_t tickshot_client_hitboxes(struct TickshotClient client,
                                 uint32_t player,
                                 struct TickshotHitbox *hitboxes,
                                 uint32_t capacity,
                                 uint32_t *count);

// Writes the locally simulated bullets that are in flight. An array of 4,096 or more is never too
// small: in a volley that has more bullets, it takes as many as fit.
int32_t tickshot_client_tracers(struct TickshotClient client,
                                struct TickshotTracer *tracers,
                                uint32_t capacity,
                                uint32_t *count);

// Writes how far each of the map's movers has slid. There are at most 64. To draw movers that swing or break, use
// `tickshot_client_mover_states`.
int32_t tickshot_client_movers(struct TickshotClient client,
                               struct TickshotMover *movers,
                               uint32_t capacity,
                               uint32_t *count);

// Writes the state of the match. Returns `TICKSHOT_EMPTY` until the client is in a match.
int32_t tickshot_client_scoreboard(struct TickshotClient client, struct TickshotScoreboard *scoreboard);

// Writes a row for every player in the match, including the local player. There are at most 128.
// On a server with more than 128 player slots, there are at most 254.
int32_t tickshot_client_standings(struct TickshotClient client,
                                  struct TickshotStanding *standings,
                                  uint32_t capacity,
                                  uint32_t *count);

// Writes the winner of the match, who is `player` or `team`, or nobody if both are `TICKSHOT_NONE`. Returns
// `TICKSHOT_EMPTY` unless the rules have ended the match and the next one has not started.
int32_t tickshot_client_match_winner(struct TickshotClient client, uint32_t *player, uint32_t *team);

// Writes the bones of a character, which are all the joints of its model. There are at most 1,024, and none if the
// match has no such character or the server has not sent it yet.
int32_t tickshot_client_skeleton(struct TickshotClient client,
                                 uint32_t character,
                                 struct TickshotBone *bones,
                                 uint32_t capacity,
                                 uint32_t *count);

// Writes the clips that a character plays. There are at most 64.
int32_t tickshot_client_clips(struct TickshotClient client,
                              uint32_t character,
                              struct TickshotClip *clips,
                              uint32_t capacity,
                              uint32_t *count);

// Writes the bones of the local player or of another, exactly as that player's hitboxes are posed, in the order of
// `tickshot_client_skeleton`. A player who is not visible has none.
int32_t tickshot_client_bones(struct TickshotClient client,
                              uint32_t player,
                              struct TickshotBonePose *bones,
                              uint32_t capacity,
                              uint32_t *count);

// Writes where a player's model goes, with the aim and the lean. Returns `TICKSHOT_EMPTY` unless that player is
// visible.
int32_t tickshot_client_animation(struct TickshotClient client,
                                  uint32_t player,
                                  struct TickshotAnimation *animation);

// Writes the clips that are blended in a player's pose. There are at most 11, and their weights sum to 1. A player who
// is not visible has none.
int32_t tickshot_client_clip_weights(struct TickshotClient client,
                                     uint32_t player,
                                     struct TickshotClipWeight *weights,
                                     uint32_t capacity,
                                     uint32_t *count);

// Writes the state of the client's connection.
int32_t tickshot_client_state(struct TickshotClient client, struct TickshotClientState *state);

// Writes the statistics of the client's connection and clocks.
int32_t tickshot_client_stats(struct TickshotClient client, struct TickshotClientStats *stats);

// Passes the client a datagram that arrived at `arrived_ns`. Datagrams that are not from the server are
// ignored. This needs `TICKSHOT_CLIENT_OWN_SOCKET`.
int32_t tickshot_client_receive(struct TickshotClient client,
                                uint64_t arrived_ns,
                                const struct TickshotDatagram *datagram);

// Writes the next datagram to send, or returns `TICKSHOT_EMPTY` if there is none. Take all the datagrams
// after each update. This needs `TICKSHOT_CLIENT_OWN_SOCKET`.
int32_t tickshot_client_poll_datagram(struct TickshotClient client, struct TickshotDatagram *datagram);

// Writes the figures of the weapon with this id in `TICKSHOT_LIST_WEAPONS`. Returns `TICKSHOT_EMPTY` if the id is past
// the end of the list, or if the server has not sent the list yet.
int32_t tickshot_client_weapon(struct TickshotClient client,
                               uint32_t id,
                               struct TickshotWeapon *weapon);

// Loads a map in the same way as a server with the same files. This reads files, and may take seconds.
int32_t tickshot_map_load(const struct TickshotFiles *files, struct TickshotMap *map);

// Loads a map from the bytes of a .glb, .gltf or .obj file, such as one in a game's archive. No file is opened, so
// a .gltf must embed its buffers. The map is the same as if it had been loaded from the file.
//
// `config` is null, or the text of a config file. Only its `[map]` settings are used, which must be the server's.
int32_t tickshot_map_load_bytes(const uint8_t *bytes,
                                uint32_t length,
                                const char *config,
                                struct TickshotMap *map);

// Writes the hash by which a client and a server check that they have the same map.
int32_t tickshot_map_hash(struct TickshotMap map, uint64_t *hash);

// Destroys the handle. Clients that were given the map can still use it.
int32_t tickshot_map_destroy(struct TickshotMap map);

// Starts a thread that gets a connect token. This never blocks: the thread reads the identity, looks up the name and
// makes the request.
int32_t tickshot_join_start(const struct TickshotJoinSettings *settings,
                            struct TickshotJoin *join);

// Returns `TICKSHOT_EMPTY` while the request is under way. After that, each call writes the token's
// `TICKSHOT_TOKEN_BYTES` bytes, or returns the error: `TICKSHOT_ERROR_PASSWORD`, `TICKSHOT_ERROR_BANNED`,
// `TICKSHOT_ERROR_FULL` after too many requests, `TICKSHOT_ERROR_VALUE` for a bad URL, `TICKSHOT_ERROR_LOAD` for a bad
// identity file, or else `TICKSHOT_ERROR_NO_TOKEN`.
int32_t tickshot_join_poll(struct TickshotJoin join,
                           uint8_t *token,
                           uint32_t capacity);

// Writes a security warning to show to the player, once `tickshot_join_poll` has given its result. Returns
// `TICKSHOT_EMPTY` if there is none. There is one for an http:// URL on another machine.
int32_t tickshot_join_warning(struct TickshotJoin join, char *text, uint32_t capacity, uint32_t *length);

// Cancels the request if it is under way, and ends its thread. This waits for at most 5 ms. A name lookup or the
// opening of a connection cannot be interrupted, so a thread that is in one of those ends when that does.
int32_t tickshot_join_destroy(struct TickshotJoin join);

// Loads the files, which may take seconds, and starts the threads of a server and its bots. Join it with
// `tickshot_practice_map` and `tickshot_practice_token`.
int32_t tickshot_practice_start(const struct TickshotFiles *files,
                                const struct TickshotPracticeSettings *settings,
                                struct TickshotPractice *practice);

// Writes a new handle to the server's map, which you must destroy.
int32_t tickshot_practice_map(struct TickshotPractice practice, struct TickshotMap *map);

// Writes the `TICKSHOT_TOKEN_BYTES` bytes of a new connect token for the match's one person.
int32_t tickshot_practice_token(struct TickshotPractice practice, uint8_t *token, uint32_t capacity);

// Writes the warnings from loading the map and the mods, one on each line.
int32_t tickshot_practice_warnings(struct TickshotPractice practice,
                                   char *text,
                                   uint32_t capacity,
                                   uint32_t *length);

// Stops the server, and waits for its threads and its recording. Destroy the client first, or this takes half a
// second. If the recording ended early, this returns `TICKSHOT_ERROR_LOAD`, and the server is still destroyed.
int32_t tickshot_practice_destroy(struct TickshotPractice practice);

// Finds the first surface on a ray, or returns `TICKSHOT_EMPTY`. Movers are where they are at tick 0, and surfaces
// block what they did when the map was loaded. In a match, use `tickshot_client_cast_ray`.
int32_t tickshot_map_cast_ray(struct TickshotMap map,
                              const struct TickshotRay *ray,
                              struct TickshotRayHit *hit);

// Finds the first surface of the client's map on a ray, or returns `TICKSHOT_EMPTY`. Movers are where they are
// drawn, and surfaces block what the server says. Players are not hit.
int32_t tickshot_client_cast_ray(struct TickshotClient client,
                                 const struct TickshotRay *ray,
                                 struct TickshotRayHit *hit);

// Creates a new connect token, and writes its `TICKSHOT_TOKEN_BYTES` bytes to `token`.
int32_t tickshot_token_mint(const struct TickshotTokenTerms *terms, uint8_t *token, uint32_t capacity);

// Like `tickshot_token_mint`, and puts up to `TICKSHOT_USER_DATA_BYTES` for the game's rules in the token. They are
// padded with zeros, and the client can neither read nor change them.
int32_t tickshot_token_mint_with_user_data(const struct TickshotTokenTerms *terms,
                                           const uint8_t *user_data,
                                           uint32_t user_data_length,
                                           uint8_t *token,
                                           uint32_t capacity);

// Like `tickshot_token_mint`, but the token admits a spectator instead of a player. The client cannot change that.
int32_t tickshot_token_mint_spectator(const struct TickshotTokenTerms *terms,
                                      uint8_t *token,
                                      uint32_t capacity);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TICKSHOT_H */
