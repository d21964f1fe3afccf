#nullable enable

using System;
using System.Net;
using static Tickshot.Native;
using static Tickshot.Safe.Calls;

namespace Tickshot.Safe
{
    /// <summary>One player's or spectator's connection to a server. Disposing it leaves the match.</summary>
    public sealed unsafe class Client : WorldView
    {
        private readonly uint[] followable = new uint[256];
        private readonly byte[] outgoing = new byte[1232];
        private IPEndPoint? destination;

        /// <summary>Starts to join the server that the token names, without blocking.</summary>
        /// <param name="map">The server's map, which may be disposed afterwards.</param>
        /// <param name="token">A connect token.</param>
        /// <param name="name">The player's name.</param>
        /// <param name="options">Any options.</param>
        /// <param name="now">With <see cref="ClientOptions.OwnSocket"/>, the time on any monotonic clock.</param>
        public Client(Map map, ReadOnlySpan<byte> token, string? name = null, ClientOptions options = default, TimeSpan now = default)
            : base(Create(map ?? throw new ArgumentNullException(nameof(map)), token, name, options, now)) { }

        /// <summary>The practice server, if there is one. This keeps it from being finalized during the match.</summary>
        internal object? Server { get; set; }

        /// <summary>Runs one frame. <paramref name="now"/> is used only with <see cref="ClientOptions.OwnSocket"/>.</summary>
        public void Update(TickshotIntent intent, TimeSpan now = default)
        {
            intent = Sized(intent);
            Check(tickshot_client_update(Raw, Nanoseconds(now), &intent));
        }

        /// <summary>The state of the connection.</summary>
        public TickshotClientState State()
        {
            var value = Sized<TickshotClientState>();
            Check(tickshot_client_state(Raw, &value));
            return value;
        }

        /// <summary>The statistics of the connection and the clocks.</summary>
        public TickshotClientStats Stats()
        {
            var value = Sized<TickshotClientStats>();
            Check(tickshot_client_stats(Raw, &value));
            return value;
        }

        /// <summary>Supplies the map that <see cref="Status.NeedsMap"/> asks for.</summary>
        public void GiveMap(Map map)
        {
            Check(tickshot_client_give_map(Raw, (map ?? throw new ArgumentNullException(nameof(map))).Raw));
            GC.KeepAlive(map);
        }

        /// <summary>Leaves the match.</summary>
        public void Leave() => Check(tickshot_client_leave(Raw));

        /// <summary>Sends up to 64 bytes to the rules. Returns false if too many have been sent just now.</summary>
        public bool TrySendNote(ReadOnlySpan<byte> note)
        {
            fixed (byte* bytes = note)
            {
                return WasSent(tickshot_client_send_note(Raw, bytes, (uint)note.Length));
            }
        }

        /// <summary>Sends a chat message. Returns false if too many have been sent just now.</summary>
        public bool TrySendChat(ChatScope scope, string message)
        {
            fixed (byte* text = Text.Encode(message))
            {
                return WasSent(tickshot_client_send_chat(Raw, (uint)scope, text));
            }
        }

        /// <summary>The line that the rules show to the local player.</summary>
        public string? Prompt() =>
            ReadText(0, 0, static (client, _, _, text, capacity, length) =>
                tickshot_client_prompt(client, text, capacity, length));

        /// <summary>The menu that the rules show to the local player.</summary>
        public TickshotMenu? Menu()
        {
            var value = Sized<TickshotMenu>();
            return Check(tickshot_client_menu(Raw, &value)) ? value : null;
        }

        /// <summary>The text of one of the menu's items, counted from 0.</summary>
        public string? MenuItem(uint item) =>
            ReadText(0, item, static (client, _, id, text, capacity, length) =>
                tickshot_client_menu_item(client, id, text, capacity, length));

        /// <summary>Chooses an item of a menu. Returns false if too many choices have been sent just now.</summary>
        public bool TryChoose(uint menu, uint item) => WasSent(tickshot_client_choose(Raw, menu, item));

        /// <summary>The index of the door that the use key would reach with this aim.</summary>
        public uint? DoorInReach(float yawRad, float pitchRad)
        {
            uint door;
            return Check(tickshot_client_door_in_reach(Raw, yawRad, pitchRad, &door)) ? door : null;
        }

        /// <summary>The spectator's delay, if the token is a spectator's.</summary>
        public TickshotSpectator? Spectator()
        {
            var value = Sized<TickshotSpectator>();
            return Check(tickshot_client_spectator(Raw, &value)) ? value : null;
        }

        /// <summary>The players whom a spectator or a dead player may follow.</summary>
        public ReadOnlySpan<uint> Followable()
        {
            uint count;
            fixed (uint* players = followable)
            {
                Check(tickshot_client_followable(Raw, players, (uint)followable.Length, &count));
            }
            return followable.AsSpan(0, (int)count);
        }

        /// <summary>Follows one of those players, or nobody.</summary>
        public void Follow(uint? player) => Check(tickshot_client_follow(Raw, player ?? None));

        /// <summary>Follows the next of those players. Returns false if there is none.</summary>
        public bool FollowNext() => Check(tickshot_client_follow_next(Raw, 1));

        /// <summary>Follows the previous one. Returns false if there is none.</summary>
        public bool FollowPrevious() => Check(tickshot_client_follow_next(Raw, -1));

        /// <summary>The killcam that is playing. It needs <see cref="ClientOptions.Killcam"/>.</summary>
        public TickshotKillcam? Killcam()
        {
            var value = Sized<TickshotKillcam>();
            return Check(tickshot_client_killcam(Raw, &value)) ? value : null;
        }

        /// <summary>Ends the killcam, if one is playing.</summary>
        public void SkipKillcam() => Check(tickshot_client_skip_killcam(Raw));

        /// <summary>With <see cref="ClientOptions.OwnSocket"/>, passes the client a datagram that has arrived.</summary>
        public void Receive(TimeSpan arrived, IPEndPoint from, ReadOnlySpan<byte> bytes)
        {
            var datagram = Sized(new TickshotDatagram { port = (uint)(from ?? throw new ArgumentNullException(nameof(from))).Port });
            from.Address.TryWriteBytes(new Span<byte>(datagram.ip, 16), out int addressLength);
            datagram.ip_version = addressLength == 4 ? 4u : 6u;
            datagram.length = (uint)bytes.Length;
            // The server sends nothing longer, so such a datagram is a stranger's.
            if (bytes.TryCopyTo(new Span<byte>(datagram.bytes, outgoing.Length)))
            {
                Check(tickshot_client_receive(Raw, Nanoseconds(arrived), &datagram));
            }
        }

        /// <summary>
        /// With <see cref="ClientOptions.OwnSocket"/>, takes the next datagram to send and returns its destination, or
        /// null if there is none. The bytes are valid until the next call.
        /// </summary>
        public IPEndPoint? PollDatagram(out ReadOnlySpan<byte> bytes)
        {
            var datagram = Sized<TickshotDatagram>();
            if (!Check(tickshot_client_poll_datagram(Raw, &datagram)))
            {
                bytes = default;
                return null;
            }
            new ReadOnlySpan<byte>(datagram.bytes, (int)datagram.length).CopyTo(outgoing);
            bytes = outgoing.AsSpan(0, (int)datagram.length);
            var address = new ReadOnlySpan<byte>(datagram.ip, datagram.ip_version == 4 ? 4 : 16);
            Span<byte> known = stackalloc byte[16];
            bool isSame = destination != null && destination.Port == datagram.port
                && destination.Address.TryWriteBytes(known, out int length) && address.SequenceEqual(known.Slice(0, length));
            return isSame ? destination : destination = new IPEndPoint(new IPAddress(address), (int)datagram.port);
        }

        private bool WasSent(int result) => result != (int)ErrorCode.Full && Check(result);

        private static TickshotClient Create(Map map, ReadOnlySpan<byte> token, string? name, ClientOptions options, TimeSpan now)
        {
            fixed (byte* tokenBytes = token, nameText = Text.Encode(name))
            {
                var settings = Sized(new TickshotClientSettings { flags = (uint)options, name = nameText, now_ns = Nanoseconds(now) });
                TickshotClient client;
                Calls.Check(tickshot_client_create(map.Raw, tokenBytes, (uint)token.Length, &settings, &client));
                GC.KeepAlive(map);
                return client;
            }
        }
    }
}
