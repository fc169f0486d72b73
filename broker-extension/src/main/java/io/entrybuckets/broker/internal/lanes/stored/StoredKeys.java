package io.entrybuckets.broker.internal.lanes.stored;

import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.pb.PbDeflated;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import io.entrybuckets.proto.internal.wire.KeysCodec;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The keys that are not where their lanes are, as they are stored with the watermarks. It holds them packed, since a
 * dispatcher keeps what it has last written beside what it knows now.
 *
 * @param packed a {@code PbDeflated}, or nothing
 * @param asOfWallMillis when the keys' waits began
 * @param lowest where the key that is furthest behind resumes, or null if none is behind
 */
public record StoredKeys(
        ByteBuffer packed, long asOfWallMillis, @Nullable Offset lowest) {
    public static final StoredKeys NONE = new StoredKeys(ByteBuffer.allocate(0), 0, null);

    /** Their waits count from that time. Their notes are left out. */
    public static StoredKeys of(List<KeyProgress> keys, long wallMillis) {
        PbDeflated out = new PbDeflated();
        KeysCodec.write(keys.stream().map(KeyProgress::withoutNote).toList(), () -> out);
        return keys.isEmpty() ? NONE : new StoredKeys(ByteBuffer.wrap(out.toByteArray()), wallMillis, lowestOf(keys));
    }

    static StoredKeys read(PbDeflated stored, long wallMillis) {
        return of(KeysCodec.read(stored), wallMillis);
    }

    private static @Nullable Offset lowestOf(List<KeyProgress> keys) {
        return keys.stream()
                .map(KeyProgress::from)
                .filter(Objects::nonNull)
                .map(Mark::resume)
                .reduce(Offset::min)
                .orElse(null);
    }

    public boolean isEmpty() {
        return !packed.hasRemaining();
    }

    /** Returns the keys with what is left of their waits. A clock that is behind the writer's makes none longer. */
    public List<KeyProgress> at(long wallMillis) {
        if (isEmpty()) {
            return List.of();
        }
        long waitedMillis = Math.max(0, wallMillis - asOfWallMillis);
        return KeysCodec.read(message()).stream()
                .map(key -> key.dueAt(Math.max(0, key.dueMillis() - waitedMillis)))
                .toList();
    }

    PbDeflated message() {
        PbDeflated keys = new PbDeflated();
        byte[] bytes = new byte[packed.remaining()];
        packed.get(0, bytes);
        keys.parseFrom(bytes);
        return keys;
    }
}
