#nullable enable

using System;
using System.Runtime.InteropServices;
using static Tickshot.Native;

namespace Tickshot.Safe
{
    /// <summary>An error that the library returned.</summary>
    public sealed class TickshotException : Exception
    {
        internal TickshotException(int code, string message) : base(message) => Code = (ErrorCode)code;

        /// <summary>The kind of error. The message names its cause.</summary>
        public ErrorCode Code { get; }
    }

    /// <summary>An object that lives in the library until it is disposed.</summary>
    /// <typeparam name="THandle">The C interface's handle, which is 64 bits wide, as a pointer is.</typeparam>
    public abstract unsafe class NativeObject<THandle> : SafeHandle where THandle : unmanaged
    {
        private protected NativeObject(THandle created) : base(IntPtr.Zero, ownsHandle: true) =>
            SetHandle(*(IntPtr*)&created);

        private protected delegate int ListCall<T>(THandle handle, uint id, T* items, uint capacity, uint* count)
            where T : unmanaged;

        private protected delegate int TextCall(THandle handle, uint list, uint id, byte* text, uint capacity, uint* length);

        /// <inheritdoc/>
        public override bool IsInvalid => handle == IntPtr.Zero;

        /// <summary>The handle, for calling <see cref="Native"/> directly. This object still owns it.</summary>
        public THandle Raw => IsClosed ? throw new ObjectDisposedException(GetType().Name) : Handle;

        private THandle Handle
        {
            get
            {
                IntPtr value = handle;
                return *(THandle*)&value;
            }
        }

        /// <inheritdoc/>
        protected sealed override bool ReleaseHandle() => Destroy(Handle) == TICKSHOT_OK;

        private protected abstract int Destroy(THandle handle);

        /// <summary>Like <see cref="Calls.Check"/>, and keeps the finalizer away until the call has returned.</summary>
        private protected bool Check(int result)
        {
            GC.KeepAlive(this);
            return Calls.Check(result);
        }

        /// <summary>Fills <paramref name="buffer"/> with structs, and replaces it first if it is too small.</summary>
        private protected ReadOnlySpan<T> ReadList<T>(ref T[]? buffer, uint id, ListCall<T> call) where T : unmanaged
        {
            for (buffer ??= new T[16]; ;)
            {
                buffer[0] = Calls.Sized<T>();
                uint count;
                fixed (T* items = buffer)
                {
                    int result = call(Raw, id, items, (uint)buffer.Length, &count);
                    if (result != (int)ErrorCode.Buffer)
                    {
                        return Check(result) ? buffer.AsSpan(0, (int)count) : default;
                    }
                }
                buffer = new T[2 * count];
            }
        }

        /// <summary>Returns the text that a call writes, or null if it has none.</summary>
        private protected string? ReadText(uint list, uint id, TextCall call)
        {
            for (uint length = 0; ;)
            {
                byte[] buffer = Text.Buffer(length + 1);
                fixed (byte* text = buffer)
                {
                    int result = call(Raw, list, id, text, (uint)buffer.Length, &length);
                    if (result != (int)ErrorCode.Buffer)
                    {
                        return Check(result) ? Text.Decode(buffer.AsSpan(0, (int)length)) : null;
                    }
                }
            }
        }
    }

    /// <summary>The conventions that all the library's functions share.</summary>
    internal static unsafe class Calls
    {
        /// <summary>Throws if the result is an error. Returns false if the call had nothing to return.</summary>
        public static bool Check(int result)
        {
            if (result >= TICKSHOT_OK)
            {
                return result == TICKSHOT_OK;
            }
            uint length;
            _ = tickshot_last_error(null, 0, &length);
            fixed (byte* message = new byte[length + 1])
            {
                _ = tickshot_last_error(message, length + 1, &length);
                throw new TickshotException(result, System.Text.Encoding.UTF8.GetString(message, (int)length));
            }
        }

        /// <summary>Returns <paramref name="value"/> with its first field set to its size.</summary>
        public static T Sized<T>(T value = default) where T : unmanaged
        {
            *(uint*)&value = (uint)sizeof(T);
            return value;
        }

        /// <summary>Converts a time that must not be negative.</summary>
        public static ulong Nanoseconds(TimeSpan time) => checked((ulong)time.Ticks * 100);

        /// <summary>Rounds up, so that seeking to the result does not stop short of it.</summary>
        public static TimeSpan Duration(ulong nanoseconds) => TimeSpan.FromTicks((long)((nanoseconds + 99) / 100));
    }
}
