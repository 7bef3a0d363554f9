// SPDX-License-Identifier: GPL-2.0-only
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
		long total = 0, end = System.nanoTime() + (long)(seconds * 1e9);
		while (System.nanoTime() < end)
			total += middle();
		return total;
	}

	public static void main(String[] args) {
		System.out.println(outer(Double.parseDouble(args[0])) > 0 ? "done" : "");
	}
}
