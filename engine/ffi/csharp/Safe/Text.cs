#nullable enable

using System;
using System.Collections.Generic;
using System.Text;

namespace Tickshot.Safe
{
    /// <summary>
    /// Converts between strings and UTF-8. A HUD reads the same names in every frame, so each thread keeps the strings
    /// that it has decoded, and text that it has seen before allocates nothing.
    /// </summary>
    internal static unsafe class Text
    {
        private const int MaxKeptStrings = 8192;

        [ThreadStatic] private static Dictionary<int, string>? kept;
        [ThreadStatic] private static byte[]? bytes;
        [ThreadStatic] private static char[]? characters;

        /// <summary>Returns null-terminated UTF-8, or null for null.</summary>
        public static byte[]? Encode(string? text)
        {
            if (text != null && text.Contains('\0', StringComparison.Ordinal))
            {
                throw new ArgumentException("The text holds a null character, at which the library would cut it.");
            }
            return text == null ? null : Encoding.UTF8.GetBytes(text + "\0");
        }

        /// <summary>Returns this thread's buffer, with at least <paramref name="length"/> bytes.</summary>
        public static byte[] Buffer(uint length) => Reserve(ref bytes, (int)length);

        /// <summary>Decodes a struct's array of characters, up to its null terminator.</summary>
        public static string DecodeField(byte* field, int capacity)
        {
            var all = new ReadOnlySpan<byte>(field, capacity);
            int end = all.IndexOf((byte)0);
            return Decode(end < 0 ? all : all.Slice(0, end));
        }

        public static string Decode(ReadOnlySpan<byte> utf8)
        {
            if (utf8.IsEmpty)
            {
                return "";
            }
            char[] buffer = Reserve(ref characters, utf8.Length);
            ReadOnlySpan<char> decoded = buffer.AsSpan(0, Encoding.UTF8.GetChars(utf8, buffer));
            var hash = new HashCode();
            foreach (char character in decoded)
            {
                hash.Add(character);
            }
            int key = hash.ToHashCode();
            kept ??= new Dictionary<int, string>();
            if (kept.TryGetValue(key, out string? known) && decoded.SequenceEqual(known.AsSpan()))
            {
                return known;
            }
            if (kept.Count == MaxKeptStrings)
            {
                kept.Clear();
            }
            return kept[key] = decoded.ToString();
        }

        private static T[] Reserve<T>(ref T[]? buffer, int length) =>
            buffer != null && buffer.Length >= length ? buffer : buffer = new T[Math.Max(length, 1024)];
    }
}
