#nullable enable

using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using static Tickshot.Native;
using static Tickshot.Safe.Calls;

namespace Tickshot.Safe
{
    /// <summary>
    /// Bullets and lag compensation for a game that has its own server. Times are in nanoseconds from any starting
    /// point. Dormant poses need a callback that takes pointers, so they are only in <see cref="Native"/>.
    /// </summary>
    public sealed unsafe class Arena : NativeObject<TickshotArena>
    {
        private TickshotHitbox[] posed = new TickshotHitbox[32];
        private TickshotHit[]? hits;
        private TickshotImpact[]? impacts;
        private TickshotTracer[]? tracers;

        private Arena(Files? files, TickshotArenaSettings settings)
            : base(Create(files, Sized(settings))) { }

        /// <summary>The warnings from loading the map and the mods, one on each line.</summary>
        public string Warnings =>
            ReadText(0, 0, static (arena, _, _, text, capacity, length) => tickshot_arena_warnings(arena, text, capacity, length))!;

        /// <summary>Creates an arena on the map that <paramref name="files"/> name. A limit of 0 selects its default.</summary>
        public static Arena FromFiles(Files? files = null, uint maxBullets = 0, uint maxRewindMs = 0) =>
            new Arena(files, new TickshotArenaSettings
            {
                scenery = TICKSHOT_SCENERY_FILES,
                max_bullets = maxBullets,
                max_rewind_ms = maxRewindMs,
            });

        /// <summary>Creates an arena on a mesh, which may be empty. A limit of 0 selects its default.</summary>
        /// <param name="vertices">The mesh's vertices.</param>
        /// <param name="indices">Three for each triangle, anticlockwise when seen from outside.</param>
        /// <param name="surfaces">An index into the names for each triangle, or nothing if all have the first name.</param>
        /// <param name="surfaceNames">Names that select materials, as those in a map file do.</param>
        /// <param name="files">The config and the mods.</param>
        /// <param name="maxBullets">The most bullets in flight.</param>
        /// <param name="maxRewindMs">How old a shot's view time may be.</param>
        public static Arena FromTriangles(ReadOnlySpan<TickshotVec3> vertices, ReadOnlySpan<uint> indices, ReadOnlySpan<ushort> surfaces,
            ReadOnlySpan<string> surfaceNames, Files? files = null, uint maxBullets = 0, uint maxRewindMs = 0)
        {
            if (indices.Length % 3 != 0 || (!surfaces.IsEmpty && surfaces.Length != indices.Length / 3))
            {
                throw new ArgumentException("Each triangle needs three indices, and one surface if there are any.");
            }
            var names = new List<IntPtr>(surfaceNames.Length);
            try
            {
                foreach (string name in surfaceNames)
                {
                    names.Add(Marshal.StringToCoTaskMemUTF8(name));
                }
                fixed (TickshotVec3* vertexArray = vertices)
                fixed (uint* indexArray = indices)
                fixed (ushort* surfaceArray = surfaces)
                fixed (IntPtr* nameArray = names.ToArray())
                {
                    return new Arena(files, new TickshotArenaSettings
                    {
                        scenery = indices.IsEmpty ? TICKSHOT_SCENERY_NONE : TICKSHOT_SCENERY_TRIANGLES,
                        max_bullets = maxBullets,
                        max_rewind_ms = maxRewindMs,
                        vertex_count = (uint)vertices.Length,
                        triangle_count = (uint)indices.Length / 3,
                        surface_count = (uint)names.Count,
                        vertices = vertexArray,
                        indices = indexArray,
                        surfaces = surfaceArray,
                        surface_names = (byte**)nameArray,
                    });
                }
            }
            finally
            {
                names.ForEach(Marshal.FreeCoTaskMem);
            }
        }

        /// <summary>Looks up the id of a cartridge or a material.</summary>
        public uint Find(NameList list, string name)
        {
            uint id;
            fixed (byte* text = Text.Encode(name))
            {
                Check(tickshot_arena_find(Raw, (uint)list, text, &id));
            }
            return id;
        }

        /// <summary>The name of an id, or null if it is past the end of the list.</summary>
        public string? Name(NameList list, uint id) =>
            ReadText((uint)list, id, static (arena, list, id, text, capacity, length) =>
                tickshot_arena_name(arena, list, id, text, capacity, length));

        /// <summary>Sets the wind's velocity from now on.</summary>
        public void SetWind(TickshotVec3 velocityMps) =>
            Check(tickshot_arena_set_wind(Raw, velocityMps.x, velocityMps.y, velocityMps.z));

        /// <summary>Adds a target's pose, with hitboxes that are relative to its root.</summary>
        public void Pose(TickshotPose pose, ReadOnlySpan<TickshotHitbox> hitboxes)
        {
            if (hitboxes.Length > posed.Length)
            {
                posed = new TickshotHitbox[hitboxes.Length];
            }
            hitboxes.CopyTo(posed);
            posed[0] = Sized(posed[0]);
            pose = Sized(pose);
            pose.hitbox_count = (uint)hitboxes.Length;
            fixed (TickshotHitbox* array = posed)
            {
                Check(tickshot_arena_pose(Raw, &pose, array));
            }
        }

        /// <summary>Removes a target from this time until its next pose.</summary>
        public void Remove(uint target, ulong atNs) => Check(tickshot_arena_remove(Raw, target, atNs));

        /// <summary>Fires a shot. Always set its shooter, because 0 is a valid target.</summary>
        public void Fire(TickshotShot shot)
        {
            shot = Sized(shot);
            Check(tickshot_arena_fire(Raw, &shot));
        }

        /// <summary>Simulates every bullet up to this time. Add the poses up to that time first.</summary>
        public void Advance(ulong nowNs) => Check(tickshot_arena_advance(Raw, nowNs, null, null));

        /// <summary>The hits of the last advance. The span is valid until the next call.</summary>
        public ReadOnlySpan<TickshotHit> Hits() =>
            ReadList(ref hits, 0, static (arena, _, items, capacity, count) => tickshot_arena_hits(arena, items, capacity, count));

        /// <summary>The impacts on the map of the last advance. The span is valid until the next call.</summary>
        public ReadOnlySpan<TickshotImpact> Impacts() =>
            ReadList(ref impacts, 0, static (arena, _, items, capacity, count) => tickshot_arena_impacts(arena, items, capacity, count));

        /// <summary>The bullets in flight. The span is valid until the next call.</summary>
        public ReadOnlySpan<TickshotTracer> Tracers() =>
            ReadList(ref tracers, 0, static (arena, _, items, capacity, count) => tickshot_arena_tracers(arena, items, capacity, count));

        /// <summary>The arena's statistics.</summary>
        public TickshotArenaStats Stats()
        {
            var value = Sized<TickshotArenaStats>();
            Check(tickshot_arena_stats(Raw, &value));
            return value;
        }

        private protected override int Destroy(TickshotArena handle) => tickshot_arena_destroy(handle);

        private static TickshotArena Create(Files? paths, TickshotArenaSettings settings) =>
            Files.Load<TickshotArena>(paths, (files, created) =>
            {
                TickshotArenaSettings copy = settings;
                return tickshot_arena_create(files, &copy, created);
            });
    }
}
