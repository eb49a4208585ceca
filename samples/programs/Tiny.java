/**
 * A chain of tiny methods, each of which has one caller: main, a1 to a4, and b1 to b4. The argument is how many thousand
 * rounds to run.
 */
public class Tiny {
    static int result;

    static int a4(int x) { return x * 31 ^ (x >>> 3); }
    static int a3(int x) { return a4(x) + 1; }
    static int a2(int x) { return a3(x) ^ 5; }
    static int a1(int x) { return a2(x) + 3; }
    static int b4(int x) { return x * 17 ^ (x >>> 5); }
    static int b3(int x) { return b4(x) - 1; }
    static int b2(int x) { return b3(x) + 7; }
    static int b1(int x) { return b2(x) ^ 9; }

    public static void main(String[] arguments) {
        for (int i = Integer.parseInt(arguments[0]); i > 0; i--)
            for (int j = 0; j < 1000; j++) result = b1(a1(result));
    }
}
