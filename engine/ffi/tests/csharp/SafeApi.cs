// Tests the safe API. Its arguments are the address of a server with no spectator delay, that server's config, and a
// path for a recording.

using System;
using System.Diagnostics;
using System.IO;
using System.Net;
using System.Net.Sockets;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Threading;
using Tickshot;
using Tickshot.Safe;

static class SafeApi
{
    static readonly byte[] Floor = "v -9 0 -9\nv -9 0 9\nv 9 0 9\nv 9 0 -9\nusemtl oak\nf 1 2 3 4\n"u8.ToArray();

    static void Expect(bool condition, [CallerArgumentExpression(nameof(condition))] string text = "")
    {
        if (!condition) throw new InvalidOperationException(text);
    }

    static T Throws<T>(Action action) where T : Exception
    {
        try { action(); }
        catch (T error) { return error; }
        throw new InvalidOperationException($"no {typeof(T).Name}");
    }

    static void Until(Action frame, Func<bool> isDone, [CallerArgumentExpression(nameof(isDone))] string text = "")
    {
        for (var clock = Stopwatch.StartNew(); !isDone(); Thread.Sleep(4))
        {
            Expect(clock.Elapsed.TotalSeconds < 120, text);
            frame();
        }
    }

    /// <summary>Reads all that a game would draw, and returns the number of items and characters.</summary>
    static int Draw(WorldView view)
    {
        int read = view.Others().Length + view.Tracers().Length + view.Entities().Length + view.MoverStates().Length
            + view.Markers().Length + view.Inventory().Length + view.Abilities().Length + (view.Scoreboard()?.TeamScore(3) ?? 0);
        while (view.PollEvent() is { } happened) read += happened.Text.Length;
        foreach (ref readonly TickshotStanding standing in view.Standings())
        {
            uint player = standing.player;
            read += view.Bones(player).Length + view.Hitboxes(player).Length + (view.Name(NameList.Players, player)?.Length ?? 0);
            foreach (TickshotClipWeight clip in view.ClipWeights(player)) read += (int)view.Clips(0)[(int)clip.clip].Adjustment;
        }
        return read + (view.Followed() is { } followed ? view.Name(NameList.Weapons, followed.weapon).Length : 0);
    }

    static void ErrorsAreExceptions()
    {
        var error = Throws<TickshotException>(() => Map.Load(new Files { Map = "no such map é.obj" }));
        Expect(error.Code == ErrorCode.Load && error.Message.Contains("no such map é.obj"));
        Throws<ArgumentException>(() => Map.Load(new Files { Map = "builtin\0.obj" }));
        Throws<ArgumentOutOfRangeException>(() => new TickshotEntity().Field(4));
        var map = Map.FromBytes(Floor, "[map]\nscale = 2");
        Expect(map.CastRay(new Vector3(15, 3, 1), new Vector3(15, -1, 1), Blocks.Bullets)?.distance_m == 3);
        Expect(Throws<TickshotException>(() => new Client(map, [1, 2, 3])).Code == ErrorCode.Value);
        TickshotMap raw = map.Raw;
        map.Dispose();
        Throws<ObjectDisposedException>(() => _ = map.Hash);
        Expect(Native.tickshot_map_destroy(raw) == (int)ErrorCode.Handle);
    }

    static void AnArenaHitsATargetAndItsFloor()
    {
        TickshotVec3[] corners = [new Vector3(-50, 0, 50), new Vector3(50, 0, 50), new Vector3(0, 0, -50)];
        using var arena = Arena.FromTriangles(corners, [0, 1, 2], [1], ["steel", "concrete"]);
        arena.Pose(new TickshotPose { target = 5, root = new Vector3(0, 1, -5) }, [new TickshotHitbox { radius_m = 0.5f, damage_scale = 1 }]);
        var shot = new TickshotShot { ammo = arena.Find(NameList.Ammo, "9x19"), shooter = WorldView.None, origin = Vector3.UnitY };
        arena.Fire(shot with { direction = -Vector3.UnitZ });
        // These are more impacts than the first buffer holds.
        for (int count = 0; count < 40; count++) arena.Fire(shot with { direction = -Vector3.UnitY });
        arena.Advance(50_000_000);
        Expect(arena.Hits() is [{ target: 5 } hit] && MathF.Abs(hit.point.z + 4.5f) < 0.001f);
        Expect(arena.Impacts().Length == 40 && arena.Name(NameList.Materials, arena.Impacts()[39].material) == "concrete");
    }

    static void APracticeMatchMakesNoGarbageAndPlaysBackAsADemo(string recording)
    {
        using var server = new PracticeServer(new PracticeOptions { MapBytes = Floor, Record = recording });
        using (Client client = server.Join("Zoë", ClientOptions.Killcam))
        {
            Until(() => client.Update(new TickshotIntent { Held = Hold.Fire }), () => client.Me() is { rounds: < 29 });
            Expect(client.TrySendChat(ChatScope.All, "鶴"));
            Until(() => client.Update(default), () => client.PollEvent()?.Kind == EventKind.Chat);
            Expect(client.Chat()?.Text == "鶴" && client.Name(NameList.Players, 0) == "Zoë" && client.Killcam() == null);
            Until(() => client.Update(new TickshotIntent { Held = Hold.Reload }), () => client.Me() is { reload_progress: > 0, ready_in_s: > 0 });

            long allocated = 0;
            for (int frame = 0; frame < 50; frame++)
            {
                allocated = frame == 2 ? GC.GetAllocatedBytesForCurrentThread() : allocated;
                client.Update(new TickshotIntent { forward = 1 });
                Expect(Draw(client) > 20 && client.State().Rules == "deathmatch" && client.Prompt() == null);
            }
            Expect(GC.GetAllocatedBytesForCurrentThread() == allocated);
        }
        server.Stop();

        using Demo demo = Demo.FromBytes(File.ReadAllBytes(recording));
        demo.Follow(0);
        demo.SetSpeed(2);
        Until(() => demo.Update(TimeSpan.FromMilliseconds(10)), () => demo.Followed() != null && !demo.Standings().IsEmpty);
        Expect(Draw(demo) > 20 && demo.Name(NameList.Players, 0) == "Zoë" && demo.State().speed == 2);
        demo.SetPaused(true);
        demo.Seek(demo.State().Duration);
        Expect(demo.State() is { Flags: DemoStates.Paused | DemoStates.Resimulated } state && state.Time == state.Duration);
    }

    static void ASpectatorFollowsAPlayerWhoHasTheirOwnSocket(string address, string config)
    {
        using Map map = Map.Load(new Files { Config = config });
        using var socket = new UdpClient(new IPEndPoint(IPAddress.Loopback, 0));
        using var player = new Client(map, Tokens.Mint(address, 1, timeoutS: 60), "Ada", ClientOptions.OwnSocket);
        using var request = new JoinRequest(address, spectator: true);
        Until(() => { }, () => request.Poll() != null);
        using var spectator = new Client(map, request.Poll());
        var clock = Stopwatch.StartNew();
        void Frame()
        {
            for (IPEndPoint from = null; socket.Available > 0;)
            {
                byte[] bytes = socket.Receive(ref from);
                player.Receive(clock.Elapsed, from, bytes);
            }
            player.Update(default, clock.Elapsed);
            while (player.PollDatagram(out ReadOnlySpan<byte> bytes) is { } to) socket.Send(bytes, to);
            spectator.Update(default);
        }
        Until(Frame, () => spectator.Followed() is { } followed && spectator.Name(NameList.Players, followed.player) == "Ada");
        Expect(spectator.Spectator() != null && player.Spectator() == null && Draw(spectator) > 20);
        Expect(spectator.Followable() is [uint only] && only == player.State().player);
        spectator.Follow(null);
        Until(Frame, () => spectator.Followed() == null);
        Expect(spectator.FollowNext());
    }

    static int Main(string[] args)
    {
        ErrorsAreExceptions();
        AnArenaHitsATargetAndItsFloor();
        APracticeMatchMakesNoGarbageAndPlaysBackAsADemo(args[2]);
        ASpectatorFollowsAPlayerWhoHasTheirOwnSocket(args[0], args[1]);
        return 0;
    }
}
