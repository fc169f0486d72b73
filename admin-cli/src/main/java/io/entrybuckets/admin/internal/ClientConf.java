package io.entrybuckets.admin.internal;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.TreeMap;

/** Finds and reads Pulsar's client.conf. */
final class ClientConf {
    static final int MAX_BYTES = 1 << 20;

    private static final String BYTE_ORDER_MARK = "\uFEFF";

    private ClientConf() {}

    /** Returns the file that pulsar-admin would read in this environment, if there is one. */
    static Optional<Path> locate(Map<String, String> environment) {
        return variable(environment, "PULSAR_CLIENT_CONF")
                .or(() -> variable(environment, "PULSAR_HOME")
                        .map(home -> home.resolve("conf/client.conf"))
                        .filter(Files::exists));
    }

    /** Returns the settings that have a value, without the spaces around it. Pulsar's own file lists many blank. */
    static Map<String, String> read(Path file) throws Failure {
        Properties properties = new Properties();
        try {
            String text = text(file);
            properties.load(new StringReader(text.startsWith(BYTE_ORDER_MARK) ? text.substring(1) : text));
        } catch (NoSuchFileException e) {
            throw unusable(file, "does not exist: check --config and PULSAR_CLIENT_CONF");
        } catch (CharacterCodingException e) {
            throw unusable(file, "is not UTF-8 text: save it as UTF-8");
        } catch (IOException e) {
            throw unusable(file, "cannot be read: check that it is a file, and its permissions");
        } catch (IllegalArgumentException e) {
            throw unusable(file, "has a backslash that starts a broken escape: write each backslash twice");
        }

        Map<String, String> settings = new TreeMap<>();
        for (String name : properties.stringPropertyNames()) {
            String value = properties.getProperty(name).strip();
            if (!value.isEmpty()) {
                settings.put(name, value);
            }
        }
        return settings;
    }

    private static String text(Path file) throws IOException, Failure {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw unusable(file, "is over 1 MiB, too large for a client.conf: check --config");
            }
            return StandardCharsets.UTF_8
                    .newDecoder()
                    .decode(ByteBuffer.wrap(bytes))
                    .toString();
        }
    }

    private static Optional<Path> variable(Map<String, String> environment, String name) {
        return Optional.ofNullable(environment.get(name))
                .filter(value -> !value.isBlank())
                .map(Path::of);
    }

    private static Failure unusable(Path file, String problem) {
        return new Failure(Failure.Kind.USAGE, "The settings file " + file + " " + problem + ".");
    }
}
