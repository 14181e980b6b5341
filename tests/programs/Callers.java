// A compiled caller spends its time in one known method, which three rivals keep from being inlined.
import java.util.function.IntUnaryOperator;

public class Callers {
    static final class Hot implements IntUnaryOperator {
        public int applyAsInt(int count) {
            int sum = 0;
            for (int i = 0; i < count; i++) sum = sum * 31 + (i ^ sum >> 3);
            return sum;
        }
    }

    static final IntUnaryOperator[] steps = {new Hot(), count -> count, count -> -count, count -> 1};

    static int caller(int count) {
        int sum = 0;
        for (IntUnaryOperator step : steps) sum += step.applyAsInt(count);
        return sum;
    }

    public static void main(String[] arguments) {
        int total = 0;
        for (int round = 0; round < 100_000; round++) total += caller(4000 + round % 7);
        System.out.println(total);
    }
}
