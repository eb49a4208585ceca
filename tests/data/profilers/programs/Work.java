// Computes, allocates, waits for a lock and parks, in methods that say so.
import java.util.concurrent.locks.LockSupport;

public class Work {
    static final Object LOCK = new Object();
    static volatile Object kept;
    static volatile long sum;

    static void compute(int depth, long millis) {
        if (depth > 0) {
            compute(depth - 1, millis);
            return;
        }
        for (long end = System.nanoTime() + millis * 1_000_000; System.nanoTime() < end;)
            for (int i = 0; i < 100_000; i++)
                sum += i;
    }

    static void allocate() {
        for (int i = 0; i < 200; i++)
            kept = new byte[100_000];
    }

    static void contend() {
        for (int i = 0; i < 4; i++) {
            synchronized (LOCK) {
                compute(0, 50);
            }
            LockSupport.parkNanos(25_000_000);
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        Thread other = new Thread(Work::contend, "other worker");
        other.start();
        contend();
        other.join();
        allocate();
        compute(100, 100);
    }
}
