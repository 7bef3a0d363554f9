// SPDX-License-Identifier: GPL-2.0-only
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

public class Hot {
	static long step(long sum, int i) {
		return (sum * 31 + i) % 1000003; // HOT
	}

	static long inner(int n) {
		long sum = 0;
		for (int i = 0; i < n; i++)
			sum = step(sum, i);
		return sum;
	}

	static long middle() {
		return inner(5000) + 1;
	}

	static long outer(double seconds) {
		ThreadMXBean clock = ManagementFactory.getThreadMXBean();
		long total = 0, end = clock.getCurrentThreadCpuTime() + (long)(seconds * 1e9);
		while (clock.getCurrentThreadCpuTime() < end)
			total += middle();
		return total;
	}

	public static void main(String[] args) {
		System.out.println(outer(Double.parseDouble(args[0])) > 0 ? "done" : "");
	}
}
