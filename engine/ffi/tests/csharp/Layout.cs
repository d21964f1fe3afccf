// Prints C code that compiles only if the binding's structs have the same sizes and offsets as the header's. It also
// checks that every function links, and that the library can call back into C#.

using System;
using System.Linq;
using System.Runtime.InteropServices;
using Tickshot;
using static Tickshot.Native;

static unsafe class Layout
{
    static void PrintAssertions()
    {
        Console.WriteLine("#include <stddef.h>\n#include \"tickshot.h\"");
        foreach (var type in typeof(Native).Assembly.GetTypes().Where(t => t.IsValueType && !t.IsEnum && !t.IsNested && t.IsPublic))
        {
            Console.WriteLine($"_Static_assert(sizeof({type.Name}) == {Marshal.SizeOf(type)}, \"size\");");
            foreach (var field in type.GetFields().Select(f => f.Name))
            {
                var offset = Marshal.OffsetOf(type, field);
                Console.WriteLine($"_Static_assert(offsetof({type.Name}, {field}) == {offset}, \"offset\");");
            }
            // A field added in padding would not change the size, so the library could not detect it.
            var last = type.GetFields().Last().Name;
            var end = $"offsetof({type.Name}, {last}) + sizeof((({type.Name} *)0)->{last})";
            Console.WriteLine($"_Static_assert({end} == {Marshal.SizeOf(type)}, \"padding\");");
        }
    }

    static bool WakeCallbackWorks()
    {
        var files = new TickshotFiles { size = (uint)sizeof(TickshotFiles) };
        var settings = new TickshotArenaSettings { size = (uint)sizeof(TickshotArenaSettings) };
        var pose = new TickshotPose { size = (uint)sizeof(TickshotPose), target = 5, flags = TICKSHOT_POSE_DORMANT };
        pose.bounds_min = new TickshotVec3 { x = -1, y = -1, z = -1 };
        pose.bounds_max = new TickshotVec3 { x = 1, y = 1, z = 1 };
        var shot = new TickshotShot { size = (uint)sizeof(TickshotShot), shooter = TICKSHOT_NONE };
        shot.origin.z = 5;
        shot.direction.z = -1;
        var ball = new TickshotHitbox { size = (uint)sizeof(TickshotHitbox), radius_m = 0.5f };
        var hit = new TickshotHit { size = (uint)sizeof(TickshotHit) };
        TickshotArena arena;
        uint count;
        return tickshot_arena_create(&files, &settings, &arena) == TICKSHOT_OK
            && tickshot_arena_pose(arena, &pose, null) == TICKSHOT_OK
            && tickshot_arena_fire(arena, &shot) == TICKSHOT_OK
            && tickshot_arena_advance(arena, 100000000, Wake, &ball) == TICKSHOT_OK
            && tickshot_arena_hits(arena, &hit, 1, &count) == TICKSHOT_OK
            && tickshot_arena_destroy(arena) == TICKSHOT_OK
            && hit.target == 5 && Math.Abs(hit.point.z - 0.5) < 0.001;
    }

    static uint Wake(void* ball, uint target, ulong atNs, TickshotHitbox** hitboxes)
    {
        *hitboxes = (TickshotHitbox*)ball;
        return 1;
    }

    static int Main()
    {
        PrintAssertions();
        Marshal.PrelinkAll(typeof(Native));
        return WakeCallbackWorks() ? 0 : 1;
    }
}
