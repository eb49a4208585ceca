// Has one thread that sleeps and two that deadlock. Says "ready" once they all do.
public class Waits {
    static final Object left = new Object(), right = new Object();
    static final java.util.concurrent.Phaser both = new java.util.concurrent.Phaser(2);

    static void cross(Object first, Object second) {
        synchronized (first) {
            both.arriveAndAwaitAdvance();
            synchronized (second) {
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        Thread one = new Thread(() -> cross(left, right), "one \"way\""), two = new Thread(() -> cross(right, left));
        one.start();
        two.start();
        while (one.getState() != Thread.State.BLOCKED || two.getState() != Thread.State.BLOCKED)
            Thread.sleep(10);
        System.out.println("ready");
        Thread.sleep(120000);
    }
}
