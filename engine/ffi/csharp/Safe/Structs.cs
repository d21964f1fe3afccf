// The generated structs hold plain numbers, which safe code can use as they are. These members reach the rest: their
// text and arrays, and their constants as enums.

#nullable enable

using System;
using System.Numerics;
using Tickshot.Safe;

namespace Tickshot
{
    public partial struct TickshotVec3
    {
        /// <summary>Converts without changing the axes.</summary>
        public static implicit operator Vector3(TickshotVec3 value) => new Vector3(value.x, value.y, value.z);

        /// <summary>Converts without changing the axes.</summary>
        public static implicit operator TickshotVec3(Vector3 value) =>
            new TickshotVec3 { x = value.X, y = value.Y, z = value.Z };
    }

    public partial struct TickshotQuat
    {
        /// <summary>Converts without changing the axes.</summary>
        public static implicit operator Quaternion(TickshotQuat value) => new Quaternion(value.x, value.y, value.z, value.w);

        /// <summary>Converts without changing the axes.</summary>
        public static implicit operator TickshotQuat(Quaternion value) =>
            new TickshotQuat { x = value.X, y = value.Y, z = value.Z, w = value.W };
    }

    public partial struct TickshotTransform
    {
        /// <summary>The transform as a matrix for row vectors, as System.Numerics uses them.</summary>
        public readonly Matrix4x4 Matrix =>
            Matrix4x4.CreateScale(scale) * Matrix4x4.CreateFromQuaternion(rotation) * Matrix4x4.CreateTranslation(translation);
    }

    public partial struct TickshotIntent
    {
        /// <summary>The buttons that are held.</summary>
        public Hold Held { readonly get => (Hold)held; set => held = (uint)value; }
    }

    public unsafe partial struct TickshotEvent
    {
        /// <summary>What happened. Ignore any kind that you do not know.</summary>
        public readonly EventKind Kind => (EventKind)kind;

        /// <summary>The sound of an <see cref="EventKind.Sound"/>.</summary>
        public readonly SoundKind Sound => (SoundKind)sound;

        /// <summary>The event's name, reason or announcement. It is untrusted, so show it only as plain text.</summary>
        public string Text { get { fixed (byte* text = bytes) { return Safe.Text.DecodeField(text, 132); } } }

        /// <summary>Copies the up to 64 bytes of a note, and returns their number.</summary>
        public int CopyNote(Span<byte> destination)
        {
            fixed (byte* all = bytes)
            {
                new ReadOnlySpan<byte>(all, 132).Slice(0, (int)length).CopyTo(destination);
            }
            return (int)length;
        }
    }

    public unsafe partial struct TickshotClientState
    {
        /// <summary>How far the client has got in joining.</summary>
        public readonly Status Status => (Status)status;

        /// <summary>Why the connection is closed, once it is.</summary>
        public readonly CloseReason Closed => (CloseReason)closed;

        /// <summary>The same as text to show to the player.</summary>
        public string Reason { get { fixed (byte* text = reason) { return Text.DecodeField(text, 256); } } }

        /// <summary>The name of the match's rules.</summary>
        public string Rules { get { fixed (byte* text = rules) { return Text.DecodeField(text, 40); } } }

        /// <summary>The name of the map that the client needs. It is untrusted, so never use it as a path.</summary>
        public string WantedMap { get { fixed (byte* text = wanted_map) { return Text.DecodeField(text, 40); } } }
    }

    public unsafe partial struct TickshotChat
    {
        /// <summary>Whom the message was for.</summary>
        public readonly ChatScope Scope => (ChatScope)scope;

        /// <summary>The message. It is untrusted, so show it only as plain text.</summary>
        public string Text { get { fixed (byte* line = text) { return Safe.Text.DecodeField(line, 516); } } }
    }

    public unsafe partial struct TickshotMenu
    {
        /// <summary>The title, which may be empty.</summary>
        public string Title { get { fixed (byte* text = title) { return Text.DecodeField(text, 132); } } }
    }

    public unsafe partial struct TickshotDemoState
    {
        /// <summary>Whether the demo is paused, and what is wrong with its file.</summary>
        public readonly DemoStates Flags => (DemoStates)flags;

        /// <summary>The time from the start of the file.</summary>
        public readonly TimeSpan Time => Calls.Duration(time_ns);

        /// <summary>The length of the file.</summary>
        public readonly TimeSpan Duration => Calls.Duration(duration_ns);

        /// <summary>The name of the recorded rules.</summary>
        public string Rules { get { fixed (byte* text = rules) { return Text.DecodeField(text, 40); } } }

        /// <summary>The name of the recorded map.</summary>
        public string Map { get { fixed (byte* text = map) { return Text.DecodeField(text, 128); } } }

        /// <summary>Sentences to show about the file, which may be empty.</summary>
        public string Warnings { get { fixed (byte* text = warnings) { return Text.DecodeField(text, 512); } } }
    }

    public unsafe partial struct TickshotEntity
    {
        /// <summary>Returns one of the 4 values whose meaning the rules define.</summary>
        public readonly int Field(int index) => fields[FieldIndex.Checked(index, 4)];
    }

    public unsafe partial struct TickshotScoreboard
    {
        /// <summary>Returns the score of one of the 4 teams.</summary>
        public readonly int TeamScore(int team) => team_scores[FieldIndex.Checked(team, 4)];

        /// <summary>Returns one of the 16 values whose meaning the rules define.</summary>
        public readonly int Field(int index) => fields[FieldIndex.Checked(index, 16)];
    }

    public unsafe partial struct TickshotStanding
    {
        /// <summary>Returns one of the 8 values whose meaning the rules define.</summary>
        public readonly int Field(int index) => fields[FieldIndex.Checked(index, 8)];
    }

    public partial struct TickshotHitbox
    {
        /// <summary>The shape, which decides what the other fields mean.</summary>
        public Shape Shape { readonly get => (Shape)shape; set => shape = (uint)value; }
    }

    public partial struct TickshotMoverState
    {
        /// <summary>What kind of mover it is, and whether it is locked or broken.</summary>
        public readonly MoverStates Flags => (MoverStates)flags;
    }

    public partial struct TickshotMovement
    {
        /// <summary>Whether the player is walking, wading, swimming or climbing.</summary>
        public readonly MoveMode Mode => (MoveMode)mode;
    }

    public partial struct TickshotWeapon
    {
        /// <summary>How many shots one pull of the trigger fires.</summary>
        public readonly FireMode Mode => (FireMode)mode;
    }

    public partial struct TickshotClip
    {
        /// <summary>How the server changed the clip's poses.</summary>
        public readonly ClipAdjustment Adjustment => (ClipAdjustment)adjustment;
    }

    public partial struct TickshotImpact
    {
        /// <summary>Whether the bullet stopped, passed or ricocheted.</summary>
        public readonly ImpactOutcome Outcome => (ImpactOutcome)outcome;
    }

    internal static class FieldIndex
    {
        public static int Checked(int index, int length) =>
            index >= 0 && index < length ? index : throw new ArgumentOutOfRangeException(nameof(index));
    }
}
