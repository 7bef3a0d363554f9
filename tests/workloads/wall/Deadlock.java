// SPDX-License-Identifier: GPL-2.0-only
// Two threads take two locks in opposite orders: a monitor, and one of java.util.concurrent.
import java.lang.management.ManagementFactory;
import java.util.concurrent.Phaser;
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
		new Thread(Deadlock::transfer, "teller").start();
		new Thread(Deadlock::audit, "auditor").start();
		while (ManagementFactory.getThreadMXBean().findDeadlockedThreads() == null)
			Thread.sleep(10);
		System.out.println("ready");
		System.in.read();
	}
}
