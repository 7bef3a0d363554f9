// SPDX-License-Identifier: GPL-2.0-only
// java Generations SECONDS: loads one class after another, runs each for a moment and drops it.
// A stack can only be main, run, first, second, third. It prints when each generation begins.
// Keep applyAsLong from being inlined, or run has code of a generation that is over.
import java.nio.charset.StandardCharsets;
import java.util.function.LongUnaryOperator;

public class Generations {
	public static class Gen00000 implements LongUnaryOperator {
		Object shape = 1;

		public long applyAsLong(long x) {
			if (x == -1)
				shape = "another, which deoptimizes it";
			return first(x);
		}

		long first(long x) {
			for (int i = 0; i < 4; i++)
				x += second(x + i);
			return x;
		}

		long second(long x) {
			for (int i = 0; i < 4; i++)
				x ^= third(x + i);
			return x;
		}

		long third(long x) {
			for (int i = 0; i < 3; i++)
				x = x * 31 + (shape instanceof Integer ? 1 : 2);
			return x;
		}
	}

	static class Loader extends ClassLoader {
		Class<?> define(byte[] code) {
			return defineClass(null, code, 0, code.length);
		}
	}

	static long run(LongUnaryOperator work, long first, long nanoseconds) {
		long sum = work.applyAsLong(first), end = System.nanoTime() + nanoseconds;
		while (System.nanoTime() < end) {
			for (int i = 0; i < 200; i++)
				sum += work.applyAsLong(i);
		}
		return sum;
	}

	public static void main(String[] args) throws Exception {
		byte[] bytes = Generations.class.getResourceAsStream("Generations$Gen00000.class").readAllBytes();
		String template = new String(bytes, StandardCharsets.ISO_8859_1);
		long end = System.nanoTime() + (long)(Double.parseDouble(args[0]) * 1e9);

		for (int number = 10000; System.nanoTime() < end; number++) {
			bytes = template.replace("Gen00000", "Gen" + number).getBytes(StandardCharsets.ISO_8859_1);
			System.out.println(System.nanoTime() + " " + number);
			LongUnaryOperator work = (LongUnaryOperator)new Loader().define(bytes).getConstructor().newInstance();
			run(work, 0, 1000000L * (2 + number * 7 % 60));
			run(work, -1, 1000000L * (1 + number % 10));
			work = null;
			if (number % 2 == 0)
				System.gc();
		}
	}
}
