// SPDX-License-Identifier: GPL-2.0-only
using System;
using System.Globalization;
using System.Runtime.CompilerServices;

static class Hot
{
	[MethodImpl(MethodImplOptions.NoInlining)]
	static long Inner(int n)
	{
		long sum = 0;
		for (int i = 0; i < n; i++)
			sum = (sum * 31 + i) % 1000003;
		return sum;
	}

	[MethodImpl(MethodImplOptions.NoInlining)]
	static long Middle() => Inner(20000) + 1;

	static double CpuTime() => Environment.CpuUsage.UserTime.TotalSeconds;

	static void Outer(double seconds)
	{
		for (double end = CpuTime() + seconds; CpuTime() < end;)
			Middle();
	}

	static void Main(string[] args)
	{
		Outer(double.Parse(args[0], CultureInfo.InvariantCulture));
		Console.WriteLine("done");
	}
}
