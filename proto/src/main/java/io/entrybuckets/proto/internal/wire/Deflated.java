package io.entrybuckets.proto.internal.wire;

import io.entrybuckets.proto.internal.pb.PbDeflated;
import java.util.Arrays;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/** The large tables, as they travel and are stored. */
public final class Deflated {
    /** Room for some 200,000 keys. */
    private static final int MAX_BYTES = 4 << 20;

    /** A table below this size would not shrink. */
    private static final int MIN_DEFLATED_BYTES = 256;

    private Deflated() {}

    public static void write(byte[] plain, PbDeflated out) {
        Deflater deflater =
                new Deflater(plain.length < MIN_DEFLATED_BYTES ? Deflater.NO_COMPRESSION : Deflater.BEST_SPEED);
        try {
            deflater.setInput(plain);
            deflater.finish();
            byte[] deflated = new byte[plain.length + plain.length / 8 + 64];
            out.setSize(plain.length).setDeflated(Arrays.copyOf(deflated, deflater.deflate(deflated)));
        } finally {
            deflater.end();
        }
    }

    /** Throws an unchecked exception on bad input. {@code what} names the rows. */
    public static byte[] read(PbDeflated table, String what) {
        if (table.getSize() < 0 || table.getSize() > MAX_BYTES) {
            throw new IllegalArgumentException("its " + what + " take over " + MAX_BYTES + " bytes");
        }
        Inflater inflater = new Inflater();
        try {
            inflater.setInput(table.getDeflated());
            byte[] plain = new byte[table.getSize()];
            if (inflater.inflate(plain) < plain.length || !inflater.finished()) {
                throw new DataFormatException("they are not of the size that they claim");
            }
            return plain;
        } catch (DataFormatException e) {
            throw new IllegalArgumentException("its " + what + " are damaged: " + e.getMessage(), e);
        } finally {
            inflater.end();
        }
    }
}
