#nullable enable

using System;
using static Tickshot.Native;
using static Tickshot.Safe.Calls;

namespace Tickshot.Safe
{
    /// <summary>
    /// Everything that a game draws, as of the last update of a <see cref="Client"/> or a <see cref="Demo"/>. The header
    /// documents each call in full, under the name <c>tickshot_client_</c> and the method's name in snake case.
    /// </summary>
    /// <remarks>
    /// A method returns null if there is nothing to return. A span is valid until the next call of the same method.
    /// </remarks>
    public abstract unsafe class WorldView : NativeObject<TickshotClient>
    {
        /// <summary>The value of a player, team or number that is absent.</summary>
        public const uint None = TICKSHOT_NONE;

        private TickshotPlayer[]? others;
        private TickshotHitbox[]? hitboxes;
        private TickshotBone[]? skeleton;
        private TickshotBonePose[]? bones;
        private TickshotClip[]? clips;
        private TickshotClipWeight[]? clipWeights;
        private TickshotCarriedWeapon[]? inventory;
        private TickshotAbility[]? abilities;
        private TickshotTracer[]? tracers;
        private TickshotEntity[]? entities;
        private TickshotHitbox[]? entityHitboxes;
        private TickshotMoverState[]? moverStates;
        private TickshotMarker[]? markers;
        private TickshotStanding[]? standings;

        private protected WorldView(TickshotClient created) : base(created) { }

        /// <summary>Removes and returns the oldest event. Take them all in each frame.</summary>
        public TickshotEvent? PollEvent()
        {
            var value = Sized<TickshotEvent>();
            return Check(tickshot_client_poll_event(Raw, &value)) ? value : null;
        }

        /// <summary>The message of the <see cref="EventKind.Chat"/> that was polled last.</summary>
        public TickshotChat? Chat()
        {
            var value = Sized<TickshotChat>();
            return Check(tickshot_client_chat(Raw, &value)) ? value : null;
        }

        /// <summary>The name of an id. The names of limbs, abilities, bones and clips are listed for each character.</summary>
        public string? Name(NameList list, uint id) =>
            ReadText((uint)list, id, static (view, list, id, text, capacity, length) =>
                tickshot_client_name(view, list, id, text, capacity, length));

        /// <summary>The name of an id in one of a character's lists, such as <see cref="NameList.CharacterBones"/>.</summary>
        public string? Name(NameList list, uint character, uint id) =>
            list >= NameList.CharacterLimbs && character <= byte.MaxValue
                ? Name(list + character, id)
                : throw new ArgumentException($"No character {character} has the list {list}.");

        /// <summary>The player through whose eyes to draw, who may be the local player.</summary>
        public TickshotFollowed? Followed()
        {
            var value = Sized<TickshotFollowed>();
            return Check(tickshot_client_followed(Raw, &value)) ? value : null;
        }

        /// <summary>A camera position behind <paramref name="eye"/>, stopped by walls.</summary>
        public TickshotVec3 ChaseCamera(TickshotVec3 eye, float yawRad, float pitchRad, float distanceM)
        {
            TickshotVec3 position;
            Check(tickshot_client_chase_camera(Raw, &eye, yawRad, pitchRad, distanceM, &position));
            return position;
        }

        /// <summary>The local player, while alive.</summary>
        public TickshotMe? Me()
        {
            var value = Sized<TickshotMe>();
            return Check(tickshot_client_me(Raw, &value)) ? value : null;
        }

        /// <summary>How the local player is moving, while alive.</summary>
        public TickshotMovement? Movement()
        {
            var value = Sized<TickshotMovement>();
            return Check(tickshot_client_movement(Raw, &value)) ? value : null;
        }

        /// <summary>The local player's magnification and spread, while alive.</summary>
        public TickshotSights? Sights()
        {
            var value = Sized<TickshotSights>();
            return Check(tickshot_client_sights(Raw, &value)) ? value : null;
        }

        /// <summary>The weapons that the local player carries.</summary>
        public ReadOnlySpan<TickshotCarriedWeapon> Inventory() =>
            ReadList(ref inventory, 0, static (view, _, items, capacity, count) =>
                tickshot_client_inventory(view, items, capacity, count));

        /// <summary>The local player's abilities.</summary>
        public ReadOnlySpan<TickshotAbility> Abilities() =>
            ReadList(ref abilities, 0, static (view, _, items, capacity, count) =>
                tickshot_client_abilities(view, items, capacity, count));

        /// <summary>The figures of a kind of weapon.</summary>
        public TickshotWeapon? Weapon(uint id)
        {
            var value = Sized<TickshotWeapon>();
            return Check(tickshot_client_weapon(Raw, id, &value)) ? value : null;
        }

        /// <summary>Every visible player but the local one. A player who is not listed may still be alive.</summary>
        public ReadOnlySpan<TickshotPlayer> Others() =>
            ReadList(ref others, 0, static (view, _, items, capacity, count) =>
                tickshot_client_others(view, items, capacity, count));

        /// <summary>The pose of a visible player, who may be the local one.</summary>
        public TickshotPlayer? Player(uint player)
        {
            var value = Sized<TickshotPlayer>();
            return Check(tickshot_client_player(Raw, player, &value)) ? value : null;
        }

        /// <summary>Whether a player is visible, hidden, dead or absent.</summary>
        public Presence Presence(uint player)
        {
            uint value;
            Check(tickshot_client_presence(Raw, player, &value));
            return (Presence)value;
        }

        /// <summary>A number that changes when the rules teleport another player.</summary>
        public uint? Teleports(uint player)
        {
            uint value;
            return Check(tickshot_client_teleports(Raw, player, &value)) ? value : null;
        }

        /// <summary>What a visible player is, wears and holds.</summary>
        public TickshotEquipment? Equipment(uint player)
        {
            var value = Sized<TickshotEquipment>();
            return Check(tickshot_client_equipment(Raw, player, &value)) ? value : null;
        }

        /// <summary>Another player's hitboxes, relative to that player's feet.</summary>
        public ReadOnlySpan<TickshotHitbox> Hitboxes(uint player) =>
            ReadList(ref hitboxes, player, static (view, id, items, capacity, count) =>
                tickshot_client_hitboxes(view, id, items, capacity, count));

        /// <summary>The bones of a character.</summary>
        public ReadOnlySpan<TickshotBone> Skeleton(uint character) =>
            ReadList(ref skeleton, character, static (view, id, items, capacity, count) =>
                tickshot_client_skeleton(view, id, items, capacity, count));

        /// <summary>The clips that a character plays.</summary>
        public ReadOnlySpan<TickshotClip> Clips(uint character) =>
            ReadList(ref clips, character, static (view, id, items, capacity, count) =>
                tickshot_client_clips(view, id, items, capacity, count));

        /// <summary>A visible player's bones, exactly as the hitboxes are posed.</summary>
        public ReadOnlySpan<TickshotBonePose> Bones(uint player) =>
            ReadList(ref bones, player, static (view, id, items, capacity, count) =>
                tickshot_client_bones(view, id, items, capacity, count));

        /// <summary>Where a visible player's model goes, with the aim and the lean.</summary>
        public TickshotAnimation? Animation(uint player)
        {
            var value = Sized<TickshotAnimation>();
            return Check(tickshot_client_animation(Raw, player, &value)) ? value : null;
        }

        /// <summary>The clips that are blended in a visible player's pose.</summary>
        public ReadOnlySpan<TickshotClipWeight> ClipWeights(uint player) =>
            ReadList(ref clipWeights, player, static (view, id, items, capacity, count) =>
                tickshot_client_clip_weights(view, id, items, capacity, count));

        /// <summary>The bullets in flight.</summary>
        public ReadOnlySpan<TickshotTracer> Tracers() =>
            ReadList(ref tracers, 0, static (view, _, items, capacity, count) =>
                tickshot_client_tracers(view, items, capacity, count));

        /// <summary>The entities that are drawn.</summary>
        public ReadOnlySpan<TickshotEntity> Entities() =>
            ReadList(ref entities, 0, static (view, _, items, capacity, count) =>
                tickshot_client_entities(view, items, capacity, count));

        /// <summary>The entity with this id, if it is drawn.</summary>
        public TickshotEntity? Entity(uint id)
        {
            var value = Sized<TickshotEntity>();
            return Check(tickshot_client_entity(Raw, id, &value)) ? value : null;
        }

        /// <summary>An entity's hitboxes, relative to its position.</summary>
        public ReadOnlySpan<TickshotHitbox> EntityHitboxes(uint entity) =>
            ReadList(ref entityHitboxes, entity, static (view, id, items, capacity, count) =>
                tickshot_client_entity_hitboxes(view, id, items, capacity, count));

        /// <summary>Whether smoke hides <paramref name="point"/> from <paramref name="eye"/>.</summary>
        public bool SmokeHides(TickshotVec3 eye, TickshotVec3 point)
        {
            uint isHidden;
            return Check(tickshot_client_smoke_hides(Raw, &eye, &point, &isHidden)) && isHidden != 0;
        }

        /// <summary>The map's doors, lifts and breakable parts.</summary>
        public ReadOnlySpan<TickshotMoverState> MoverStates() =>
            ReadList(ref moverStates, 0, static (view, _, items, capacity, count) =>
                tickshot_client_mover_states(view, items, capacity, count));

        /// <summary>The map's named points and volumes.</summary>
        public ReadOnlySpan<TickshotMarker> Markers() =>
            ReadList(ref markers, 0, static (view, _, items, capacity, count) =>
                tickshot_client_markers(view, items, capacity, count));

        /// <summary>A marker's custom property, as text. This allocates, so call it once for each map.</summary>
        public string? MarkerProperty(uint marker, string name) =>
            ReadText(0, marker, (view, _, id, text, capacity, length) =>
            {
                fixed (byte* key = Text.Encode(name))
                {
                    return tickshot_client_marker_property(view, id, key, text, capacity, length);
                }
            });

        /// <summary>The first surface between two points that blocks any of <paramref name="blocks"/>.</summary>
        public TickshotRayHit? CastRay(TickshotVec3 start, TickshotVec3 end, Blocks blocks)
        {
            var ray = Sized(new TickshotRay { start = start, end = end, blocks = (uint)blocks });
            var hit = Sized<TickshotRayHit>();
            return Check(tickshot_client_cast_ray(Raw, &ray, &hit)) ? hit : null;
        }

        /// <summary>The state of the match, once there is one.</summary>
        public TickshotScoreboard? Scoreboard()
        {
            var value = Sized<TickshotScoreboard>();
            return Check(tickshot_client_scoreboard(Raw, &value)) ? value : null;
        }

        /// <summary>A row of the scoreboard for every player.</summary>
        public ReadOnlySpan<TickshotStanding> Standings() =>
            ReadList(ref standings, 0, static (view, _, items, capacity, count) =>
                tickshot_client_standings(view, items, capacity, count));

        /// <summary>The winner of a match that has ended. Either or both may be <see cref="None"/>.</summary>
        public (uint Player, uint Team)? MatchWinner()
        {
            uint player, team;
            return Check(tickshot_client_match_winner(Raw, &player, &team)) ? (player, team) : null;
        }

        private protected sealed override int Destroy(TickshotClient handle) => tickshot_client_destroy(handle);
    }
}
