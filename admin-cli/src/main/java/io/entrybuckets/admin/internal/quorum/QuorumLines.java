package io.entrybuckets.admin.internal.quorum;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import io.entrybuckets.admin.internal.terminal.Terminal;
import io.entrybuckets.quorum.QuorumEvent;
import io.entrybuckets.quorum.QuorumMessage;
import io.entrybuckets.quorum.WriterSlot;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Locale;
import java.util.TreeMap;
import org.apache.commons.lang3.function.Failable;

/** A reader's messages and events as lines of JSON, in ASCII. An event's fields are those of its record. */
final class QuorumLines {
    private static final ObjectMapper JSON = JsonMapper.builder()
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .addModule(new SimpleModule()
                    .addSerializer(WriterSlot.class, ToStringSerializer.instance)
                    .addSerializer(Throwable.class, ToStringSerializer.instance))
            .build();

    private QuorumLines() {}

    static String of(QuorumEvent<byte[]> event) {
        ObjectNode line = JSON.createObjectNode();
        if (event instanceof QuorumMessage<byte[]> message) {
            describe(message, line.put("event", "message"));
        } else {
            line.put("event", event.getClass().getSimpleName().toLowerCase(Locale.ROOT));
            line.setAll(JSON.<ObjectNode>valueToTree(event));
        }
        return Terminal.text(Failable.get(() -> JSON.writeValueAsString(line)));
    }

    private static void describe(QuorumMessage<byte[]> message, ObjectNode line) {
        line.put("slot", message.slot().toString()).put("offset", message.offset());
        message.key().ifPresent(key -> line.put("key", key));
        try {
            line.put(
                    "value",
                    UTF_8.newDecoder().decode(ByteBuffer.wrap(message.data())).toString());
        } catch (CharacterCodingException binary) {
            line.put("valueBase64", message.data());
        }
        if (!message.properties().isEmpty()) {
            line.set("properties", JSON.valueToTree(new TreeMap<>(message.properties())));
        }
        message.eventTime().ifPresent(time -> line.put("eventTime", time.toString()));
    }
}
