package io.entrybuckets.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;

/** A self-signed certificate for loopback, and its key, as PEM files. */
public record Certificate(Path file, Path keyFile) {
    private static final String PASSWORD = "password";

    public static Certificate createIn(Path directory) throws Exception {
        Path store = directory.resolve("keys.p12");
        Process keytool = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "keytool")
                                .toString(),
                        "-genkeypair",
                        "-keyalg",
                        "RSA",
                        "-dname",
                        "CN=broker",
                        "-ext",
                        "san=dns:localhost,ip:" + Loopback.HOST,
                        "-storepass",
                        PASSWORD,
                        "-keystore",
                        store.toString())
                .start();
        if (keytool.waitFor() != 0) {
            throw new IOException("keytool could not make a certificate in " + directory);
        }
        KeyStore keys = KeyStore.getInstance(store.toFile(), PASSWORD.toCharArray());
        return new Certificate(
                pem(
                        directory.resolve("certificate.pem"),
                        "CERTIFICATE",
                        keys.getCertificate("mykey").getEncoded()),
                pem(
                        directory.resolve("key.pem"),
                        "PRIVATE KEY",
                        keys.getKey("mykey", PASSWORD.toCharArray()).getEncoded()));
    }

    private static Path pem(Path file, String kind, byte[] content) throws IOException {
        return Files.write(
                        file,
                        List.of(
                                "-----BEGIN " + kind + "-----",
                                Base64.getMimeEncoder().encodeToString(content),
                                "-----END " + kind + "-----"))
                .toAbsolutePath();
    }
}
