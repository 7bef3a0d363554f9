// SPDX-License-Identifier: GPL-2.0-only
// java InStep CLASS ARG...: runs it in step with the recorder; see shell/lib/in-step.sh.
import java.io.*;
import java.util.Arrays;

public class InStep extends Thread {
	public void run() {
		String fifos = System.getenv("TEST_RECORDER");
		try (FileOutputStream control = new FileOutputStream(fifos + ".control");
		     FileInputStream acks = new FileInputStream(fifos + ".ack")) {
			for (int i = 0; i < 2; i++) {
				control.write("ping\n".getBytes());
				acks.read(new byte[5]);
			}
		} catch (IOException e) {
			throw new UncheckedIOException(e);
		}
	}

	public static void main(String[] args) throws Exception {
		new InStep().run();
		Runtime.getRuntime().addShutdownHook(new InStep());
		Class.forName(args[0]).getMethod("main", String[].class)
			.invoke(null, (Object)Arrays.copyOfRange(args, 1, args.length));
	}
}
