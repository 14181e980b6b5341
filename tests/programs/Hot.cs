// Spends its time in one known method, then collects, throws and logs a known number of times.
using System;
using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.Runtime.CompilerServices;

[EventSource(Name = "Shop")]
sealed class ShopSource : EventSource
{
    public void Sold(string item, int count, double price) => WriteEvent(1, item, count, price);
}

static class Hot
{
    public static object Kept;

    // The word "Process" in its name is one that dotnet-trace would hide.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long ProcessOrders(long count)
    {
        long sum = 1;
        for (long i = 0; i < count; i++) sum = sum * 6364136223846793005L + i;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Allocate()
    {
        for (int i = 0; i < 20; i++) Kept = new long[100_000];
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Fail() => throw new TimeoutException("too slow");

    static void Main(string[] args)
    {
        for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < 600;) ProcessOrders(5_000_000);
        Allocate();
        for (int i = 0; i < 3; i++) GC.Collect();
        for (int i = 0; i < 2; i++) try { Fail(); } catch (TimeoutException) { }
        new ShopSource().Sold("green tea", 3, 2.5);
        new EventSource("Till").Write("Paid", new { amount = 1.25m, cash = true, coins = 4 });
    }
}
