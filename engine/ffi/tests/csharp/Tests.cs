// Runs the program of this project that the first argument names, and passes it the other arguments.

using System;
using System.Reflection;

static class Tests
{
    static int Main(string[] args)
    {
        MethodInfo main = Type.GetType(args[0], throwOnError: true).GetMethod("Main", BindingFlags.Static | BindingFlags.NonPublic);
        return (int)main.Invoke(null, main.GetParameters().Length == 0 ? null : [args[1..]]);
    }
}
