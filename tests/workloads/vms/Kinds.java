// SPDX-License-Identifier: GPL-2.0-only
// java Kinds SECONDS [virtual]: goes through each kind of frame that a JVM has, for so much CPU time.
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.zip.Deflater;

public class Kinds {
	static final byte[] data = new byte[20000];
	static Object kept;
	static double seconds;

	static long leaf(long x) {
		for (int i = 0; i < 20000; i++)
			x = x * 31 + i; // LEAF
		return x;
	}

	static void compresses() {
		Deflater deflater = new Deflater();
		deflater.setInput(data);
		deflater.finish();
		deflater.deflate(new byte[2 * data.length]);
		deflater.end();
	}

	static int throwsOften(int i) {
		if (i % 2 == 0)
			throw new IllegalStateException();
		return i;
	}

	static int catches() {
		int sum = 0;
		for (int i = 0; i < 300; i++) {
			try {
				sum += throwsOften(i);
			} catch (IllegalStateException e) {
				sum++;
			}
		}
		return sum;
	}

	static void reflects() throws Exception {
		Method method = Kinds.class.getDeclaredMethod("leaf", long.class);
		for (int i = 0; i < 10; i++)
			kept = method.invoke(null, 1L); // REFLECTS
	}

	static void allocates() {
		for (int i = 0; i < 500; i++)
			kept = new HashMap<>(Map.of(i, new int[500]));
	}

	static boolean goesOn() {
		return ProcessHandle.current().info().totalCpuDuration().get().toMillis() < 1000 * seconds;
	}

	// After a yield, only the innermost of these calls is on the stack again.
	static long yields(int depth) {
		if (depth > 0)
			return yields(depth - 1) + 1;
		long sum = 0;
		for (int i = 0; i % 100 != 0 || goesOn(); i++) {
			Thread.yield();
			sum += leaf(sum);
		}
		return sum;
	}

	public static void main(String[] args) throws Exception {
		seconds = Double.parseDouble(args[0]);
		new Random(1).nextBytes(data);
		if (args.length > 1) {
			Method factory = Executors.class.getMethod("newVirtualThreadPerTaskExecutor");
			((ExecutorService)factory.invoke(null)).submit(() -> yields(50)).get();
		}
		for (int turn = 0; goesOn(); turn++) {
			if (turn == 1)
				System.out.println("ready");
			compresses();
			catches();
			reflects();
			allocates();
		}
		System.out.println("done");
	}
}
