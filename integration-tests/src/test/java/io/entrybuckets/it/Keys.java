package io.entrybuckets.it;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Base64;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.v5.auth.EncryptionKey;
import org.apache.pulsar.client.api.v5.config.ConsumerEncryptionPolicy;

/** One pair of keys for all tests of encryption. */
public final class Keys {
    private static final KeyPair PAIR = generate();

    private Keys() {}

    static EncryptionKey publicKey() {
        return pem("PUBLIC KEY", PAIR.getPublic().getEncoded());
    }

    /** As Pulsar's classic client takes it. */
    public static String publicKeyUrl() {
        return url(publicKey());
    }

    public static String privateKeyUrl() {
        return url(privateKey());
    }

    private static String url(EncryptionKey key) {
        return "data:application/x-pem-file;base64," + Base64.getEncoder().encodeToString(key.key());
    }

    private static EncryptionKey privateKey() {
        // Pulsar reads the inner, PKCS #1 form, which follows a header of 26 bytes in a 2048-bit PKCS #8 key.
        byte[] wrapped = PAIR.getPrivate().getEncoded();
        return pem("RSA PRIVATE KEY", Arrays.copyOfRange(wrapped, 26, wrapped.length));
    }

    public static ConsumerEncryptionPolicy decrypting() {
        EncryptionKey key = privateKey();
        return ConsumerEncryptionPolicy.builder()
                .privateKeyProvider((name, metadata) -> CompletableFuture.completedFuture(key))
                .build();
    }

    private static EncryptionKey pem(String kind, byte[] der) {
        String body = Base64.getMimeEncoder().encodeToString(der);
        return EncryptionKey.of("-----BEGIN %s-----\n%s\n-----END %s-----\n"
                .formatted(kind, body, kind)
                .getBytes(UTF_8));
    }

    private static KeyPair generate() {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
            generator.initialize(2048);
            return generator.generateKeyPair();
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError(e);
        }
    }
}
