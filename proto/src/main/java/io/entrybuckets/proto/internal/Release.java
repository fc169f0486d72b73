package io.entrybuckets.proto.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The version of a client or a NAR. Each tells the other its own, so that a mismatch can be named. It decides nothing:
 * whether two releases understand each other is up to the version in each message.
 */
public final class Release {
    /** Among a consumer's properties and a notice's. That is outside our formats, so any release can read it. */
    public static final String PROPERTY = "entry-buckets.release";

    public static final String CURRENT = read();

    private static final Pattern WELL_FORMED = Pattern.compile("[\\w.+-]{1,64}");

    private Release() {}

    /** Returns what a peer has said of itself, if that is fit for a log. */
    public static String of(@Nullable String said) {
        return said != null && WELL_FORMED.matcher(said).matches() ? said : "unknown";
    }

    /** Names both sides. */
    public static String describe(String client, String nar) {
        return "the client is entry-buckets " + client + " and the broker's NAR is " + nar;
    }

    /** Names both sides, and the fix. */
    public static String mismatch(String client, String nar) {
        return describe(client, nar) + ". That is expected during an upgrade; otherwise upgrade the older one";
    }

    private static String read() {
        try (InputStream in = Release.class.getResourceAsStream("release.txt")) {
            return new String(requireNonNull(in, "release.txt").readAllBytes(), UTF_8).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
