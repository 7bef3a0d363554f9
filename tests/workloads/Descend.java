// SPDX-License-Identifier: GPL-2.0-only
import java.lang.management.ManagementFactory;

/** Descend FRAMES: spins at the end of so many calls. */
public class Descend {
	static long sink;

	static void descend(int frames) {
		if (frames > 0) {
			descend(frames - 1);
			return;
		}
		var threads = ManagementFactory.getThreadMXBean();
		long end = threads.getCurrentThreadCpuTime() + 200_000_000L;
		while (threads.getCurrentThreadCpuTime() < end) {
			for (int i = 0; i < 100_000; i++)
				sink += i;
		}
	}

	public static void main(String[] args) {
		descend(Integer.parseInt(args[0]));
	}
}
