public class Hot {
    static int knownHotFunction(int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) sum = sum * 31 + i;
        return sum;
    }

    public static void main(String[] arguments) {
        int total = 0;
        for (int round = 0; round < 300; round++) total += knownHotFunction(1_000_000);
        System.out.println(total);
    }
}
