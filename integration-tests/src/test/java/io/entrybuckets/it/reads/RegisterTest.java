package io.entrybuckets.it.reads;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** The checker agrees with trying every order. */
class RegisterTest {
    private record Operation(boolean write, String value, long start, long end) {}

    private static boolean someOrderFits(List<Operation> left, String current) {
        for (Operation next : left) {
            if (left.stream().noneMatch(other -> other.end < next.start)
                    && (next.write || next.value.equals(current))
                    && someOrderFits(
                            left.stream().filter(other -> !other.equals(next)).toList(), next.value)) {
                return true;
            }
        }
        return left.isEmpty();
    }

    @Test
    void verdictIsThatOfAnExhaustiveSearch() {
        Random random = new Random(1);
        int linearizable = 0;
        for (int round = 0; round < 5_000; round++) {
            List<Long> times = new ArrayList<>(LongStream.range(0, 14).boxed().toList());
            Collections.shuffle(times, random);
            List<Operation> history = new ArrayList<>();
            Register register = new Register();
            for (int i = 0; i < 7; i++) {
                long start = Math.min(times.get(2 * i), times.get(2 * i + 1));
                long end = Math.max(times.get(2 * i), times.get(2 * i + 1));
                String value = i < 3
                        ? "v" + i
                        : List.of(Register.NOTHING, "v0", "v1", "v2").get(random.nextInt(4));
                history.add(new Operation(i < 3, value, start, end));
                if (i < 3) {
                    register.wrote(value, start, end);
                } else {
                    register.read(value, start, end);
                }
            }
            boolean fits = someOrderFits(history, Register.NOTHING);
            assertThat(register.violation().isEmpty()).as("%s", history).isEqualTo(fits);
            linearizable += fits ? 1 : 0;
        }
        assertThat(linearizable).isBetween(500, 4_500);
    }
}
