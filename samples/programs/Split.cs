// With the arguments "split SECONDS", spends 60%, 30% and 10% of its CPU time in three methods. With "tiny THOUSANDS" it
// runs a chain of tiny ones, each of which has one caller. .NET does not say what it has inlined, so nothing here is.
using System.Diagnostics;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Split
{
    static int result;

    [MethodImpl(NoInlining)]
    static int spin(int rounds, int x)
    {
        for (int i = 0; i < rounds; i++) x = (x * 1103515245 + 12345) ^ (x >>> 7);
        return x;
    }

    [MethodImpl(NoInlining)] static int sixty(int x) => spin(6000, x) + 1;
    [MethodImpl(NoInlining)] static int thirty(int x) => spin(3000, x) + 1;
    [MethodImpl(NoInlining)] static int ten(int x) => spin(1000, x) + 1;

    [MethodImpl(NoInlining)] static int a4(int x) => x * 31 ^ (x >>> 3);
    [MethodImpl(NoInlining)] static int a3(int x) => a4(x) + 1;
    [MethodImpl(NoInlining)] static int a2(int x) => a3(x) ^ 5;
    [MethodImpl(NoInlining)] static int a1(int x) => a2(x) + 3;

    static void Main(string[] arguments)
    {
        double amount = double.Parse(arguments[1], System.Globalization.CultureInfo.InvariantCulture);
        if (arguments[0] == "tiny")
            for (long i = 0; i < amount * 1000; i++) result = a1(result);
        else
            while (Process.GetCurrentProcess().TotalProcessorTime.TotalSeconds < amount)
                for (int i = 0; i < 5000; i++) result = ten(thirty(sixty(result)));
    }
}
