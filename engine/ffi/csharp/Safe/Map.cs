#nullable enable

using System;
using static Tickshot.Native;
using static Tickshot.Safe.Calls;

namespace Tickshot.Safe
{
    /// <summary>The files to load. If a path is null, the config's setting is used, or else the built-in default.</summary>
    public sealed class Files
    {
        /// <summary>A server's config file.</summary>
        public string? Config { get; set; }

        /// <summary>A .glb, .gltf or .obj file, "builtin" or "builtin:depot".</summary>
        public string? Map { get; set; }

        /// <summary>A folder of mods, or one mod file.</summary>
        public string? Mods { get; set; }

        internal unsafe delegate int Loader<THandle>(TickshotFiles* files, THandle* created) where THandle : unmanaged;

        /// <summary>Makes a call that loads the files, and returns the handle that it creates.</summary>
        internal static unsafe THandle Load<THandle>(Files? paths, Loader<THandle> load) where THandle : unmanaged
        {
            fixed (byte* config = Text.Encode(paths?.Config), map = Text.Encode(paths?.Map), mods = Text.Encode(paths?.Mods))
            {
                var files = Sized(new TickshotFiles { config = config, map = map, mods = mods });
                THandle created;
                Check(load(&files, &created));
                return created;
            }
        }
    }

    /// <summary>A loaded map. Any number of clients and threads may share one.</summary>
    public sealed unsafe class Map : NativeObject<TickshotMap>
    {
        internal Map(TickshotMap created) : base(created) { }

        /// <summary>The hash by which a client and a server check that they have the same map.</summary>
        public ulong Hash
        {
            get
            {
                ulong hash;
                Check(tickshot_map_hash(Raw, &hash));
                return hash;
            }
        }

        /// <summary>Loads a map as a server with the same files does. This may take seconds.</summary>
        public static Map Load(Files? files = null) => new Map(Files.Load<TickshotMap>(files, tickshot_map_load));

        /// <summary>Loads a .glb, .gltf or .obj file from its bytes, with the [map] table of a config's text.</summary>
        public static Map FromBytes(ReadOnlySpan<byte> file, string? configText = null)
        {
            TickshotMap map;
            fixed (byte* bytes = file, config = Text.Encode(configText))
            {
                Calls.Check(tickshot_map_load_bytes(bytes, (uint)file.Length, config, &map));
            }
            return new Map(map);
        }

        /// <summary>The first surface between two points. In a match, use <see cref="WorldView.CastRay"/>.</summary>
        public TickshotRayHit? CastRay(TickshotVec3 start, TickshotVec3 end, Blocks blocks)
        {
            var ray = Sized(new TickshotRay { start = start, end = end, blocks = (uint)blocks });
            var hit = Sized<TickshotRayHit>();
            return Check(tickshot_map_cast_ray(Raw, &ray, &hit)) ? hit : null;
        }

        private protected override int Destroy(TickshotMap handle) => tickshot_map_destroy(handle);
    }
}
