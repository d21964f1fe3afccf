#nullable enable

using System;
using static Tickshot.Native;
using static Tickshot.Safe.Calls;

namespace Tickshot.Safe
{
    /// <summary>A request for a connect token, which runs on a thread of the library. Disposing it cancels it.</summary>
    public sealed unsafe class JoinRequest : NativeObject<TickshotJoin>
    {
        private readonly byte[] token = new byte[TICKSHOT_TOKEN_BYTES];

        /// <summary>Starts the request, without blocking.</summary>
        /// <param name="server">A token service's URL, or the address of a server that uses the development key.</param>
        /// <param name="password">The server's password, if it has one.</param>
        /// <param name="identityFile">The file that keeps the player's identity. Without one, the player is new each time.</param>
        /// <param name="spectator">Whether to join as a spectator.</param>
        public JoinRequest(string server, string? password = null, string? identityFile = null, bool spectator = false)
            : base(Start(server, password, identityFile, spectator)) { }

        /// <summary>A security warning to show to the player, once the request has ended.</summary>
        public string? Warning =>
            ReadText(0, 0, static (join, _, _, text, capacity, length) => tickshot_join_warning(join, text, capacity, length));

        /// <summary>Returns the token, or null while the request is under way.</summary>
        /// <exception cref="TickshotException">The request failed. Show the message to the player.</exception>
        public byte[]? Poll()
        {
            fixed (byte* bytes = token)
            {
                return Check(tickshot_join_poll(Raw, bytes, TICKSHOT_TOKEN_BYTES)) ? token : null;
            }
        }

        private protected override int Destroy(TickshotJoin handle) => tickshot_join_destroy(handle);

        private static TickshotJoin Start(string server, string? password, string? identityFile, bool spectator)
        {
            fixed (byte* url = Text.Encode(server), secret = Text.Encode(password), file = Text.Encode(identityFile))
            {
                var settings = Sized(new TickshotJoinSettings { server = url, password = secret, identity_file = file });
                settings.spectator = spectator ? 1u : 0u;
                TickshotJoin join;
                Calls.Check(tickshot_join_start(&settings, &join));
                return join;
            }
        }
    }

    /// <summary>Mints connect tokens, for a matchmaker.</summary>
    public static unsafe class Tokens
    {
        /// <summary>Returns a new token for a player.</summary>
        /// <param name="servers">The server's addresses, separated by commas, such as "127.0.0.1:27128".</param>
        /// <param name="clientId">The id that identifies the client to the server.</param>
        /// <param name="key">The server's 32-byte secret key, or nothing for the development key. Never ship it in a game.</param>
        /// <param name="userData">Up to 256 bytes for the rules.</param>
        /// <param name="validS">How long the client has to connect, or 0 for 60 seconds.</param>
        /// <param name="timeoutS">The connection's idle timeout, or 0 for 10 seconds.</param>
        public static byte[] Mint(string servers, ulong clientId, ReadOnlySpan<byte> key = default,
            ReadOnlySpan<byte> userData = default, uint validS = 0, int timeoutS = 0) =>
            Mint(servers, key, userData, false, new TickshotTokenTerms { client_id = clientId, valid_s = validS, timeout_s = timeoutS });

        /// <summary>Returns a new token for a spectator. The arguments are those of a player's.</summary>
        public static byte[] MintSpectator(string servers, ulong clientId, ReadOnlySpan<byte> key = default,
            uint validS = 0, int timeoutS = 0) =>
            Mint(servers, key, default, true, new TickshotTokenTerms { client_id = clientId, valid_s = validS, timeout_s = timeoutS });

        private static byte[] Mint(string servers, ReadOnlySpan<byte> key, ReadOnlySpan<byte> userData, bool spectator, TickshotTokenTerms terms)
        {
            var token = new byte[TICKSHOT_TOKEN_BYTES];
            fixed (byte* addresses = Text.Encode(servers), keyBytes = key, data = userData, bytes = token)
            {
                terms = Sized(terms);
                terms.servers = addresses;
                terms.key = keyBytes;
                terms.key_length = (uint)key.Length;
                Check(spectator
                    ? tickshot_token_mint_spectator(&terms, bytes, TICKSHOT_TOKEN_BYTES)
                    : tickshot_token_mint_with_user_data(&terms, data, (uint)userData.Length, bytes, TICKSHOT_TOKEN_BYTES));
            }
            return token;
        }
    }
}
