package io.entrybuckets.admin.internal.terminal;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.TextNode;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TerminalTest {
    @Test
    void controlCharactersAreSpelledOut() {
        assertThat(Terminal.text("a\033[2J\r\n" + (char) 0x9b + (char) 0x202e + "b"))
                .isEqualTo("a\\u001b[2J\\u000d\\u000a\\u009b\\u202eb");
    }

    @Test
    void lettersOfAnyScriptAreLeftAlone() {
        assertThat(Terminal.text("größe 注文 $1")).isEqualTo("größe 注文 $1");
    }

    @Test
    void jsonIsPlainAsciiAndMeansTheSame() throws Exception {
        ObjectMapper mapper = new ObjectMapper();
        for (long seed = 0; seed < 500; seed++) {
            Random random = new Random(seed);
            int bound = random.nextBoolean() ? 0x100 : Character.MAX_CODE_POINT;
            String name = new String(random.ints(20, 0, bound).toArray(), 0, 20);

            String printed = Terminal.json(TextNode.valueOf(name));

            assertThat(printed).as("seed %d", seed).matches("[ -~]*");
            assertThat(mapper.readTree(printed).textValue()).as("seed %d", seed).isEqualTo(name);
        }
    }
}
