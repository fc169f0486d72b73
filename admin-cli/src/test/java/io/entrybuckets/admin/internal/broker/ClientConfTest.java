package io.entrybuckets.admin.internal.broker;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.entrybuckets.admin.internal.terminal.Failure;
import io.entrybuckets.admin.internal.terminal.SettingsFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClientConfTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "webServiceUrl=http://a:1\nauthParams=token:x\n",
                "webServiceUrl=http://a:1\r\nauthParams=token:x\r\n",
                "\uFEFFwebServiceUrl=http://a:1\nauthParams=token:x",
                "  webServiceUrl = http://a:1 \t\n\tauthParams=token:x  \n",
                "# A comment\nwebServiceUrl=http://a:1\nauthPlugin=\nauthParams=token:x\n"
            })
    void howAnEditorSavedItMakesNoDifference(String text) throws Exception {
        Path file = Files.writeString(directory.resolve("client.conf"), text);

        assertThat(ClientConf.read(file)).isEqualTo(Map.of("webServiceUrl", "http://a:1", "authParams", "token:x"));
    }

    @Test
    void aFileThatCannotBeUsedIsNamedWithTheCause() throws Exception {
        assertRefused(directory.resolve("absent"), "does not exist");
        assertRefused(directory, "cannot be read");
        assertRefused(Files.writeString(directory.resolve("wide"), "a=b", UTF_16), "save it as UTF-8");
        assertRefused(Files.writeString(directory.resolve("windows"), "a=C:\\users"), "each backslash twice");
        assertRefused(Files.write(directory.resolve("large"), new byte[SettingsFile.MAX_BYTES + 1]), "too large");
    }

    @Test
    void itIsFoundWherePulsarAdminLooks() throws Exception {
        String home = directory.toString();
        assertThat(ClientConf.locate(Map.of("PULSAR_HOME", home))).isEmpty();

        Path usual = Files.createFile(
                Files.createDirectory(directory.resolve("conf")).resolve("client.conf"));
        assertThat(ClientConf.locate(Map.of("PULSAR_HOME", home))).contains(usual);
        assertThat(ClientConf.locate(Map.of("PULSAR_HOME", home, "PULSAR_CLIENT_CONF", "mine")))
                .contains(Path.of("mine"));
    }

    private static void assertRefused(Path file, String cause) {
        assertThatThrownBy(() -> ClientConf.read(file))
                .isInstanceOf(Failure.class)
                .hasMessageContainingAll(file.toString(), cause);
    }
}
