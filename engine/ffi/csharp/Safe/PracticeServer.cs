#nullable enable

using System;
using static Tickshot.Native;
using static Tickshot.Safe.Calls;

namespace Tickshot.Safe
{
    /// <summary>The options of a practice match.</summary>
    public sealed class PracticeOptions
    {
        /// <summary>The config, map and mods on disk.</summary>
        public Files? Files { get; set; }

        /// <summary>The text of the config, in place of its file.</summary>
        public string? ConfigText { get; set; }

        /// <summary>A .glb, .gltf or .obj file to play in place of the config's map.</summary>
        public ReadOnlyMemory<byte> MapBytes { get; set; }

        /// <summary>"deathmatch", "team-deathmatch", "elimination" or "defuse", in place of the config's mode.</summary>
        public string? Mode { get; set; }

        /// <summary>The number of bots, up to 253.</summary>
        public uint Bots { get; set; }

        /// <summary>How quick and accurate the bots are, from 0 to 1.</summary>
        public float Skill { get; set; } = 0.4f;

        /// <summary>A file to record the match to.</summary>
        public string? Record { get; set; }

        /// <summary>Whether that file may already exist.</summary>
        public bool Overwrite { get; set; }

        /// <summary>Whether to watch the bots as a spectator, with no delay.</summary>
        public bool Spectate { get; set; }
    }

    /// <summary>A server with bots in this process. Dispose its client first, or stopping takes half a second.</summary>
    public sealed unsafe class PracticeServer : NativeObject<TickshotPractice>
    {
        /// <summary>Loads the files, which may take seconds, and starts the server.</summary>
        public PracticeServer(PracticeOptions? options = null) : base(Start(options ?? new PracticeOptions())) { }

        /// <summary>The warnings from loading the map and the mods, one on each line.</summary>
        public string Warnings =>
            ReadText(0, 0, static (server, _, _, text, capacity, length) =>
                tickshot_practice_warnings(server, text, capacity, length))!;

        /// <summary>Starts to join the match as its one person.</summary>
        public Client Join(string? name = null, ClientOptions options = default, TimeSpan now = default)
        {
            byte* token = stackalloc byte[(int)TICKSHOT_TOKEN_BYTES];
            Check(tickshot_practice_token(Raw, token, TICKSHOT_TOKEN_BYTES));
            TickshotMap created;
            Check(tickshot_practice_map(Raw, &created));
            using var map = new Map(created);
            return new Client(map, new ReadOnlySpan<byte>(token, (int)TICKSHOT_TOKEN_BYTES), name, options, now) { Server = this };
        }

        /// <summary>Stops the server as disposing it does, but throws if its recording ended early.</summary>
        public void Stop()
        {
            TickshotPractice server = Raw;
            SetHandleAsInvalid();
            Check(tickshot_practice_destroy(server));
        }

        private protected override int Destroy(TickshotPractice handle) => tickshot_practice_destroy(handle);

        private static TickshotPractice Start(PracticeOptions options) =>
            Files.Load<TickshotPractice>(options.Files, (files, created) =>
            {
                fixed (byte* map = options.MapBytes.Span, config = Text.Encode(options.ConfigText),
                    mode = Text.Encode(options.Mode), record = Text.Encode(options.Record))
                {
                    var settings = Sized(new TickshotPracticeSettings
                    {
                        bots = options.Bots,
                        // The library takes 0 to mean its default.
                        skill = options.Skill == 0 ? 1e-6f : options.Skill,
                        map_bytes = map,
                        map_length = (uint)options.MapBytes.Length,
                        config_text = config,
                        mode = mode,
                        record = record,
                        overwrite = options.Overwrite ? 1u : 0u,
                        spectate = options.Spectate ? 1u : 0u,
                    });
                    return tickshot_practice_start(files, &settings, created);
                }
            });
    }
}
