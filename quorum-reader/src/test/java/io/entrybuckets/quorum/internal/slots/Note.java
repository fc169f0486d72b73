package io.entrybuckets.quorum.internal.slots;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.entrybuckets.quorum.QuorumMessage;
import io.entrybuckets.quorum.WriterSlot;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** A message for the state machine. Its text stands for its whole content. */
record Note(WriterSlot slot, long offset, String text, long bytes, long publishMillis)
        implements QuorumMessage<String> {

    Note withText(String other) {
        return new Note(slot, offset, other, bytes, publishMillis);
    }

    Copy copy() {
        return new Copy(this, new Digest(text.hashCode(), 0, 0, 0), bytes, publishMillis);
    }

    @Override
    public String value() {
        return text;
    }

    @Override
    public byte[] data() {
        return text.getBytes(UTF_8);
    }

    @Override
    public Optional<String> key() {
        return Optional.empty();
    }

    @Override
    public Map<String, String> properties() {
        return Map.of();
    }

    @Override
    public Optional<Instant> eventTime() {
        return Optional.empty();
    }
}
