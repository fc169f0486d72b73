package io.entrybuckets.proto.internal.reads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.entrybuckets.proto.Seeds;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.entry.TopicNames;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.pulsar.common.naming.TopicName;
import org.junit.jupiter.api.Test;

class TokenTest {
    private static Token random(Random random) {
        SortedMap<Long, Offset> ends = new TreeMap<>();
        for (int i = random.nextInt(5); i > 0; i--) {
            ends.put((long) random.nextInt(6), Offset.before(random.nextInt(4) - 1, random.nextInt(1_000)));
        }
        return new Token("a/b/caf\u00e9 +?", ends);
    }

    @Test
    void textIsSafeInAUrlAndMeansTheSameWithSpacesAroundIt() {
        Seeds.forEach(200, random -> {
            Token token = random(random);
            assertThat(token.encode()).matches("[A-Za-z0-9_-]+");
            assertThat(Token.decode(" " + token.encode() + "\r\n")).isEqualTo(token);
        });
    }

    @Test
    void textThatIsCutOrChangedIsRefused() {
        Seeds.forEach(500, random -> {
            StringBuilder text = new StringBuilder(random(random).encode());
            // The last character has bits that stand for nothing.
            int at = random.nextInt(text.length() - 1);
            if (random.nextBoolean()) {
                text.setLength(at);
            } else {
                text.setCharAt(at, text.charAt(at) == 'x' ? '%' : 'x');
            }
            assertThatThrownBy(() -> Token.decode(text.toString())).hasMessageContaining("token is malformed");
        });
    }

    @Test
    void combinedTokenCoversBothInEitherOrder() {
        Seeds.forEach(200, random -> {
            Token one = random(random);
            Token other = random(random);
            assertThat(one.and(other)).isEqualTo(other.and(one));
            for (long segment = 0; segment < 6; segment++) {
                assertThat(one.and(other).endOf(segment))
                        .isEqualTo(one.endOf(segment).max(other.endOf(segment)));
            }
        });
    }

    @Test
    void tokensOfTwoTopicsDoNotCombine() {
        assertThatThrownBy(() -> new Token("a/b/one", new TreeMap<>()).and(new Token("a/b/two", new TreeMap<>())))
                .hasMessageContainingAll("a/b/one", "a/b/two");
    }

    @Test
    void partitionsAndTheMigratedTopicShareOneName() {
        assertThat(TopicNames.inTokens(TopicName.get("persistent://a/b/c-partition-3")))
                .isEqualTo(TopicNames.inTokens(TopicName.get("topic://a/b/c")));
    }
}
