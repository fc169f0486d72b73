package io.entrybuckets.admin.internal.commands;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.entrybuckets.admin.internal.broker.Broker;
import io.entrybuckets.admin.internal.broker.Route;
import io.entrybuckets.admin.internal.terminal.Failure;
import io.entrybuckets.admin.internal.terminal.Table;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.Locale;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** The JSON of a peek: the message that holds a key up, if there is one. */
record Peeked(
        long segment,
        @Nullable Message message,
        @Nullable String stuck,
        @Nullable String behind) {
    private static final int MAX_SHOWN_CHARS = 1_000;

    record Position(long ledger, long entry, int index) {
        @Override
        public String toString() {
            return ledger + ":" + entry + ":" + index;
        }
    }

    /** {@code orderingKey} and {@code value} are in Base64. */
    record Message(
            Position position,
            @Nullable String key,
            @Nullable String orderingKey,
            long publishMillis,
            String producer,
            Map<String, String> properties,
            String value,
            int size,
            boolean encrypted) {
        /** As in routing, an ordering key counts in place of the key. */
        boolean hasKey(String wanted) {
            return orderingKey == null
                    ? wanted.equals(key)
                    : Arrays.equals(Base64.getDecoder().decode(orderingKey), wanted.getBytes(UTF_8));
        }
    }

    static Peeked from(JsonNode json) throws Failure {
        return Broker.read(json, Peeked.class, "a message");
    }

    static Route route(Call call, String subscription) throws Failure {
        return call.keyRoute("/peek").with("subscription", subscription);
    }

    /** Returns the start of a value as text. */
    static String shown(byte[] value) {
        return StringUtils.abbreviate(new String(value, UTF_8), MAX_SHOWN_CHARS);
    }

    String describe() {
        if (message == null) {
            return "No message holds that key up.";
        }
        String value =
                message.encrypted() ? "(encrypted)" : shown(Base64.getDecoder().decode(message.value()));
        Table table = new Table("Segment", String.valueOf(segment));
        table.add("Position", message.position());
        table.add("Key", message.key());
        if (message.orderingKey() != null) {
            table.add("Ordering key", shown(Base64.getDecoder().decode(message.orderingKey())));
        }
        table.add("Stuck", stuck == null ? null : stuck.toLowerCase(Locale.ROOT));
        if (behind != null) {
            table.add("Behind", Words.of(behind));
        }
        table.add("Published", Instant.ofEpochMilli(message.publishMillis()) + " by " + message.producer());
        table.add("Properties", message.properties().isEmpty() ? null : message.properties());
        table.add("Size", message.size() + " bytes");
        table.add("Value", value);
        return table.toString();
    }
}
