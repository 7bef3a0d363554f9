// SPDX-License-Identifier: GPL-2.0-only
// For each line of input it makes calls for that many seconds, in batches of some microseconds. For
// each tenth of a second it prints the time that batches were held up, as a percentage of the rest.
import java.util.Arrays;
import java.util.Scanner;

public class Calls {
	static final long[] times = new long[1 << 20];
	static long kept;

	static long fib(int n) {
		return n < 2 ? n : fib(n - 1) + fib(n - 2);
	}

	static double heldUp() {
		long start = System.nanoTime(), last = start, lost = 0;
		int count = 0;

		while (last < start + 100_000_000 && count < times.length) {
			kept += fib(15);
			long now = System.nanoTime();
			times[count++] = now - last;
			last = now;
		}
		// The machine's own speed drifts, so each stretch is compared with its own median.
		for (int first = 0; first < count; first += 200) {
			int end = Math.min(first + 200, count);
			Arrays.sort(times, first, end);
			long usual = times[(first + end) / 2];
			for (int i = first; i < end; i++)
				lost += times[i] > 2 * usual ? times[i] - usual : 0;
		}
		return 100.0 * lost / (last - start - lost);
	}

	public static void main(String[] args) {
		for (Scanner input = new Scanner(System.in); input.hasNextLine();) {
			StringBuilder line = new StringBuilder();
			for (long left = Math.round(10 * Double.parseDouble(input.nextLine())); left > 0; left--)
				line.append(heldUp()).append(left > 1 ? " " : "");
			System.out.println(line);
		}
	}
}
