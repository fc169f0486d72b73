package io.entrybuckets.it.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.util.Base64;
import javax.crypto.KeyGenerator;
import javax.crypto.Mac;
import javax.crypto.SecretKey;

/** Signs JSON web tokens with a key that lasts for one test run. */
record Tokens(SecretKey key) {
    static final String PLUGIN = "org.apache.pulsar.client.impl.auth.AuthenticationToken";

    static Tokens withNewKey() throws GeneralSecurityException {
        return new Tokens(KeyGenerator.getInstance("HmacSHA256").generateKey());
    }

    /** The value of the broker's {@code tokenSecretKey}. */
    String keySetting() {
        return "data:;base64," + Base64.getEncoder().encodeToString(key.getEncoded());
    }

    String of(String role) throws GeneralSecurityException {
        String signed = encode("{\"alg\":\"HS256\"}".getBytes(UTF_8)) + "."
                + encode(("{\"sub\":\"" + role + "\"}").getBytes(UTF_8));
        Mac mac = Mac.getInstance(key.getAlgorithm());
        mac.init(key);
        return signed + "." + encode(mac.doFinal(signed.getBytes(UTF_8)));
    }

    private static String encode(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }
}
