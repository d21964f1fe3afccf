// Joins a match, and shoots at another player's head bone until the server confirms a hit. It has no unsafe code.
//
//     dotnet run                                    plays against a bot, on a server in this process
//     dotnet run -- 127.0.0.1:27128 ../yard.toml    joins a server by its address or by its token service's URL

using System;
using System.Numerics;
using System.Threading;
using Tickshot;
using Tickshot.Safe;

try
{
    if (args is [string server, string config])
    {
        using Map map = Map.Load(new Files { Config = config });
        using var client = new Client(map, RequestToken(server), "C#");
        PlayUntilAHit(client);
    }
    else
    {
        byte[] floor = "v -9 0 -9\nv -9 0 9\nv 9 0 9\nv 9 0 -9\nusemtl concrete\nf 1 2 3 4\n"u8.ToArray();
        using var practice = new PracticeServer(new PracticeOptions { MapBytes = floor, Bots = 1, Skill = 0 });
        using Client client = practice.Join("C#");
        PlayUntilAHit(client);
    }
    return 0;
}
catch (Exception error) when (error is TickshotException or InvalidOperationException)
{
    Console.Error.WriteLine(error.Message);
    return 1;
}

static byte[] RequestToken(string server)
{
    using var request = new JoinRequest(server, Environment.GetEnvironmentVariable("TICKSHOT_PASSWORD"));
    byte[]? token;
    while ((token = request.Poll()) == null)
    {
        Thread.Sleep(4); // A game would draw a frame here.
    }
    if (request.Warning is { } warning)
    {
        Console.Error.WriteLine(warning);
    }
    return token;
}

static void PlayUntilAHit(Client client)
{
    for (; ; Thread.Sleep(4))
    {
        client.Update(Attack(client));
        TickshotClientState state = client.State();
        if (state.Status is Status.Closed or Status.NeedsMap)
        {
            throw new InvalidOperationException(state.Status == Status.Closed ? state.Reason : $"The server plays {state.WantedMap}.");
        }
        while (client.PollEvent() is { } happened)
        {
            if (happened.Kind == EventKind.Joined)
            {
                Console.WriteLine($"{happened.Text} is here");
            }
            else if (happened.Kind == EventKind.Hit && happened.player == state.player)
            {
                uint character = client.Equipment(happened.victim)?.character ?? 0;
                string? limb = client.Name(NameList.CharacterLimbs, character, happened.limb);
                Console.WriteLine($"hit {client.Name(NameList.Players, happened.victim)} in the {limb} for {happened.damage}");
                PrintWeapon(client);
                return;
            }
        }
    }
}

static TickshotIntent Attack(WorldView view)
{
    if (view.Me() is not { } me || view.Others() is not [var target, ..] || FindBone(view, target.player, "head") is not { } head)
    {
        return default;
    }
    Vector3 toHead = head - me.eye;
    return new TickshotIntent
    {
        yaw_rad = MathF.Atan2(-toHead.X, -toHead.Z) - me.recoil_yaw_rad,
        pitch_rad = MathF.Asin(toHead.Y / toHead.Length()) - me.recoil_pitch_rad,
        Held = me.rounds > 0 ? Hold.Fire : Hold.Reload,
    };
}

// A game would look up each bone once for each character, and then set its whole skeleton in each frame.
static Vector3? FindBone(WorldView view, uint player, string name)
{
    uint character = view.Equipment(player)?.character ?? 0;
    ReadOnlySpan<TickshotBonePose> bones = view.Bones(player);
    for (int bone = 0; bone < bones.Length; bone++)
    {
        if (view.Name(NameList.CharacterBones, character, (uint)bone) == name)
        {
            return bones[bone].world.translation;
        }
    }
    return null;
}

static void PrintWeapon(WorldView view)
{
    if (view.Me() is { } me && view.Weapon(me.weapon) is { } weapon)
    {
        string? name = view.Name(NameList.Weapons, me.weapon);
        Console.WriteLine($"{name}: {me.rounds} of {weapon.magazine} rounds, {weapon.Mode}, {weapon.rounds_per_minute:F0} a minute");
    }
}
