// SPDX-License-Identifier: GPL-2.0-only
import java.io.*;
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

	// See shell/lib/in-step.sh.
	static void waitForRecorder(String fifos) throws IOException {
		try (FileOutputStream control = new FileOutputStream(fifos + ".control");
		     FileInputStream acks = new FileInputStream(fifos + ".ack")) {
			for (int i = 0; i < 2; i++) {
				control.write("ping\n".getBytes());
				acks.read(new byte[5]);
			}
		}
	}

	public static void main(String[] args) throws IOException {
		String fifos = System.getenv("TEST_RECORDER");
		int steps = fifos != null && new File(fifos + ".ack").exists() ? 8 : 1;
		long total = 0;

		for (int i = 0; i < steps; i++) {
			total += outer(Double.parseDouble(args[0]) / steps);
			if (steps > 1)
				waitForRecorder(fifos);
		}
		System.out.println(total > 0 ? "done" : "");
	}
}
