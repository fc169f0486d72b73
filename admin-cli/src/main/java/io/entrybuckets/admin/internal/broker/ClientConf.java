package io.entrybuckets.admin.internal.broker;

import io.entrybuckets.admin.internal.terminal.Failure;
import io.entrybuckets.admin.internal.terminal.SettingsFile;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.TreeMap;

/** Finds and reads Pulsar's client.conf. */
final class ClientConf {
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
        String text = SettingsFile.text(
                file,
                problem -> unusable(file, problem),
                "is over 1 MiB, too large for a client.conf: check --config",
                "does not exist: check --config and PULSAR_CLIENT_CONF");
        Properties properties = new Properties();
        try {
            properties.load(new StringReader(text.startsWith(BYTE_ORDER_MARK) ? text.substring(1) : text));
        } catch (IOException | IllegalArgumentException e) {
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

    private static Optional<Path> variable(Map<String, String> environment, String name) {
        return Optional.ofNullable(environment.get(name))
                .filter(value -> !value.isBlank())
                .map(Path::of);
    }

    private static Failure unusable(Path file, String problem) {
        return Failure.usage("The settings file " + file + " " + problem + ".");
    }
}
