#nullable enable

using System;
using static Tickshot.Native;
using static Tickshot.Safe.Calls;

namespace Tickshot.Safe
{
    /// <summary>A recording that is played back, and is drawn as a live match is.</summary>
    public sealed unsafe class Demo : WorldView
    {
        private Demo(TickshotClient created) : base(created) { }

        /// <summary>Opens a recording, which reads the whole file once.</summary>
        public static Demo Open(string path)
        {
            TickshotClient demo;
            fixed (byte* text = Text.Encode(path))
            {
                Calls.Check(tickshot_demo_open(text, &demo));
            }
            return new Demo(demo);
        }

        /// <summary>Opens a recording from its bytes, which are copied.</summary>
        public static Demo FromBytes(ReadOnlySpan<byte> recording)
        {
            TickshotClient demo;
            fixed (byte* bytes = recording)
            {
                Calls.Check(tickshot_demo_open_bytes(bytes, (uint)recording.Length, &demo));
            }
            return new Demo(demo);
        }

        /// <summary>Runs one frame, given the real time since the last one. The demo pauses at its end.</summary>
        public void Update(TimeSpan elapsed) => Check(tickshot_demo_update(Raw, Nanoseconds(elapsed)));

        /// <summary>The time, the speed and the followed player.</summary>
        public TickshotDemoState State()
        {
            var value = Sized<TickshotDemoState>();
            Check(tickshot_demo_state(Raw, &value));
            return value;
        }

        /// <summary>Jumps to a time from the start of the file. The events in between are not reported.</summary>
        public void Seek(TimeSpan time) => Check(tickshot_demo_seek(Raw, Nanoseconds(time)));

        /// <summary>The time at which one of the file's rounds starts, counted from 0.</summary>
        public TimeSpan? RoundStart(uint index)
        {
            ulong timeNs;
            return Check(tickshot_demo_round_start(Raw, index, &timeNs)) ? Duration(timeNs) : null;
        }

        /// <summary>Pauses or resumes.</summary>
        public void SetPaused(bool isPaused) => Check(tickshot_demo_set_paused(Raw, isPaused ? 1u : 0u));

        /// <summary>Sets the speed, where 1 is real time.</summary>
        public void SetSpeed(float speed) => Check(tickshot_demo_set_speed(Raw, speed));

        /// <summary>Follows a player, or nobody.</summary>
        public void Follow(uint? player) => Check(tickshot_demo_follow(Raw, player ?? None));
    }
}
