package io.entrybuckets.quorum.internal.pulsar;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.entrybuckets.quorum.WriterSlot;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.zip.CRC32C;

/**
 * A checkpoint as bytes: {@code EBQC}, a version byte, the runs of writers, and a CRC-32C of all that. A run is its
 * writer's name after a length byte, its epoch, a 64-bit set of slots, and the next offset of each of those.
 */
public final class CheckpointFormat {
    private static final int MAGIC = 0x45425143;
    private static final byte VERSION = 1;
    private static final int FRAME_BYTES = Integer.BYTES + 1 + Integer.BYTES;

    private record Run(String writer, long epoch) {}

    private CheckpointFormat() {}

    static byte[] write(Map<WriterSlot, Long> offsets) {
        Map<Run, SortedMap<Integer, Long>> runs =
                new TreeMap<>(Comparator.comparing(Run::writer).thenComparingLong(Run::epoch));
        offsets.forEach(
                (slot, offset) -> runs.computeIfAbsent(new Run(slot.writer(), slot.epoch()), any -> new TreeMap<>())
                        .put(slot.index(), offset));
        int runBytes = runs.keySet().stream()
                .mapToInt(run -> 1 + run.writer().length() + 2 * Long.BYTES)
                .sum();
        ByteBuffer out = ByteBuffer.allocate(FRAME_BYTES + runBytes + offsets.size() * Long.BYTES);
        out.putInt(MAGIC).put(VERSION);
        runs.forEach((run, slots) -> {
            out.put((byte) run.writer().length())
                    .put(run.writer().getBytes(US_ASCII))
                    .putLong(run.epoch());
            out.putLong(slots.keySet().stream().mapToLong(index -> 1L << index).reduce(0, (a, b) -> a | b));
            slots.values().forEach(out::putLong);
        });
        return out.putInt(checksum(out.array())).array();
    }

    public static Positions read(byte[] bytes) throws IOException {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        if (bytes.length < FRAME_BYTES || in.getInt() != MAGIC) {
            throw new IOException("This is not a quorum checkpoint");
        }
        int version = Byte.toUnsignedInt(in.get());
        if (version > VERSION) {
            throw new IOException("This checkpoint has version " + version + ", and needs a newer entry-buckets");
        }
        int end = bytes.length - Integer.BYTES;
        if (in.getInt(end) != checksum(bytes)) {
            throw new IOException("This checkpoint is damaged: its checksum is wrong");
        }
        Map<WriterSlot, Long> offsets = new HashMap<>();
        try {
            for (in.limit(end); in.hasRemaining(); ) {
                readRun(in, offsets);
            }
        } catch (BufferUnderflowException | IllegalArgumentException malformed) {
            throw new IOException("This checkpoint is damaged", malformed);
        }
        return new Positions(offsets, null, 0);
    }

    private static void readRun(ByteBuffer in, Map<WriterSlot, Long> offsets) {
        byte[] name = new byte[Byte.toUnsignedInt(in.get())];
        in.get(name);
        String writer = SlotStamp.checkWriter(new String(name, US_ASCII));
        long epoch = in.getLong();
        for (long slots = in.getLong(); slots != 0; slots &= slots - 1) {
            offsets.put(new WriterSlot(writer, epoch, Long.numberOfTrailingZeros(slots)), in.getLong());
        }
    }

    /** Covers all but the last four bytes, which hold it. */
    private static int checksum(byte[] bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, 0, bytes.length - Integer.BYTES);
        return (int) crc.getValue();
    }
}
