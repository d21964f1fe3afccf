// Joins a server, shoots at another player until the server confirms a hit, and leaves.
//
// This is the example of release 0.1.0, which uses only Tickshot.Native. Do not change it: it must keep working.

using System;
using System.Text;
using System.Threading;
using Tickshot;
using static Tickshot.Native;

static unsafe class Join
{
    /// <summary>Throws if the result is an error. Returns false if it is TICKSHOT_EMPTY.</summary>
    static bool Must(int result)
    {
        if (result >= TICKSHOT_OK) return result == TICKSHOT_OK;
        byte* message = stackalloc byte[512];
        uint length;
        tickshot_last_error(message, 512, &length);
        throw new InvalidOperationException(Text(message));
    }

    static string Text(byte* text)
    {
        int length = 0;
        while (text[length] != 0) length++;
        return Encoding.UTF8.GetString(text, length);
    }

    static byte[] Utf8(string text) => Encoding.UTF8.GetBytes(text + "\0");

    /// <summary>Joins a server that uses the development key. A real game gets its token from a matchmaker.</summary>
    static TickshotClient JoinLocally(string address, string configFile)
    {
        fixed (byte* servers = Utf8(address), config = Utf8(configFile), name = Utf8("C#"))
        {
            var files = new TickshotFiles { size = (uint)sizeof(TickshotFiles), config = config };
            TickshotMap map;
            Must(tickshot_map_load(&files, &map));

            var terms = new TickshotTokenTerms { size = (uint)sizeof(TickshotTokenTerms), servers = servers };
            terms.client_id = (ulong)new Random().Next();
            terms.timeout_s = 60;
            byte* token = stackalloc byte[(int)TICKSHOT_TOKEN_BYTES];
            Must(tickshot_token_mint(&terms, token, TICKSHOT_TOKEN_BYTES));

            var settings = new TickshotClientSettings { size = (uint)sizeof(TickshotClientSettings), name = name };
            TickshotClient client;
            Must(tickshot_client_create(map, token, TICKSHOT_TOKEN_BYTES, &settings, &client));
            Must(tickshot_map_destroy(map));
            return client;
        }
    }

    /// <summary>Aims at another player's chest, and fires.</summary>
    static TickshotIntent Attack(TickshotClient client)
    {
        var intent = new TickshotIntent { size = (uint)sizeof(TickshotIntent) };
        var me = new TickshotMe { size = (uint)sizeof(TickshotMe) };
        TickshotPlayer* others = stackalloc TickshotPlayer[253];
        others->size = (uint)sizeof(TickshotPlayer);
        uint count;
        Must(tickshot_client_others(client, others, 253, &count));
        if (count == 0 || !Must(tickshot_client_me(client, &me))) return intent;

        double x = others->feet.x - me.eye.x, y = others->feet.y + 1.2 - me.eye.y, z = others->feet.z - me.eye.z;
        intent.yaw_rad = (float)Math.Atan2(-x, -z) - me.recoil_yaw_rad;
        intent.pitch_rad = (float)Math.Atan2(y, Math.Sqrt(x * x + z * z)) - me.recoil_pitch_rad;
        intent.held = me.rounds > 0 ? TICKSHOT_HOLD_FIRE : TICKSHOT_HOLD_RELOAD;
        return intent;
    }

    static void PlayUntilAHit(TickshotClient client)
    {
        var state = new TickshotClientState { size = (uint)sizeof(TickshotClientState) };
        var evt = new TickshotEvent { size = (uint)sizeof(TickshotEvent) };
        for (; ; Thread.Sleep(4))
        {
            var intent = Attack(client);
            Must(tickshot_client_update(client, 0, &intent));
            Must(tickshot_client_state(client, &state));
            if (state.status == TICKSHOT_STATUS_CLOSED) throw new InvalidOperationException(Text(state.reason));
            while (Must(tickshot_client_poll_event(client, &evt)))
            {
                if (evt.kind == TICKSHOT_EVENT_JOINED) Console.WriteLine($"{Text(evt.bytes)} is here");
                if (evt.kind != TICKSHOT_EVENT_HIT || evt.player != state.player) continue;
                Console.WriteLine($"hit player {evt.victim} for {evt.damage}");
                return;
            }
        }
    }

    static int Main(string[] args)
    {
        if (args.Length != 2)
        {
            Console.Error.WriteLine("usage: Join ADDRESS CONFIG");
            return 2;
        }
        var client = JoinLocally(args[0], args[1]);
        try { PlayUntilAHit(client); }
        finally { tickshot_client_destroy(client); }
        return 0;
    }
}
