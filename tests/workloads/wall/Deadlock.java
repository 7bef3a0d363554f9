// SPDX-License-Identifier: GPL-2.0-only
// java Deadlock [IDLE]: two threads take a monitor and a lock in opposite orders, beside so many that only sleep.
import java.lang.management.ManagementFactory;
import java.util.concurrent.Phaser;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;

public class Deadlock {
	static final Object accounts = new Object();
	static final ReentrantLock journal = new ReentrantLock();
	static final Phaser both = new Phaser(2);

	static void transfer() {
		synchronized (accounts) {
			both.arriveAndAwaitAdvance();
			journal.lock(); // TRANSFER
		}
	}

	static void audit() {
		journal.lock();
		both.arriveAndAwaitAdvance();
		synchronized (accounts) { // AUDIT
			journal.unlock();
		}
	}

	public static void main(String[] args) throws Exception {
		for (int i = args.length > 0 ? Integer.parseInt(args[0]) : 0; i > 0; i--)
			new Thread(new Semaphore(0)::acquireUninterruptibly, "idle").start();
		new Thread(Deadlock::transfer, "teller").start();
		new Thread(Deadlock::audit, "auditor").start();
		while (ManagementFactory.getThreadMXBean().findDeadlockedThreads() == null)
			Thread.sleep(10);
		System.out.println("ready");
		System.in.read();
	}
}
