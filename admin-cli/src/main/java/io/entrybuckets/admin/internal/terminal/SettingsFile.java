package io.entrybuckets.admin.internal.terminal;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.function.Function;

/** Reads a file of settings that a person has named. */
public final class SettingsFile {
    public static final int MAX_BYTES = 1 << 20;

    private SettingsFile() {}

    /** {@code unusable} words a problem as a failure. {@code tooLarge} and {@code missing} are two of the problems. */
    public static String text(Path file, Function<String, Failure> unusable, String tooLarge, String missing)
            throws Failure {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw unusable.apply(tooLarge);
            }
            return StandardCharsets.UTF_8
                    .newDecoder()
                    .decode(ByteBuffer.wrap(bytes))
                    .toString();
        } catch (NoSuchFileException e) {
            throw unusable.apply(missing);
        } catch (CharacterCodingException e) {
            throw unusable.apply("is not UTF-8 text: save it as UTF-8");
        } catch (IOException e) {
            throw unusable.apply("cannot be read: check that it is a file, and its permissions");
        }
    }
}
