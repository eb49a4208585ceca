import java.lang.management.ManagementFactory;

/**
 * Spends 60%, 30% and 10% of its CPU time in three methods, which are small enough to be inlined. The argument is how
 * many seconds to run.
 */
public class Split {
    static int result;

    static int spin(int rounds, int x) {
        for (int i = 0; i < rounds; i++) x = (x * 1103515245 + 12345) ^ (x >>> 7);
        return x;
    }

    static int sixty(int x) { return spin(6000, x); }
    static int thirty(int x) { return spin(3000, x); }
    static int ten(int x) { return spin(1000, x); }

    public static void main(String[] arguments) {
        var threads = ManagementFactory.getThreadMXBean();
        double end = threads.getCurrentThreadCpuTime() + Double.parseDouble(arguments[0]) * 1e9;
        while (threads.getCurrentThreadCpuTime() < end)
            for (int i = 0; i < 500; i++) result = ten(thirty(sixty(result)));
    }
}
