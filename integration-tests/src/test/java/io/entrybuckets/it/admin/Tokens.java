package io.entrybuckets.it.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.entrybuckets.testkit.Deployment;
import io.entrybuckets.testkit.Setup;
import java.security.GeneralSecurityException;
import java.util.Base64;
import java.util.List;
import javax.crypto.KeyGenerator;
import javax.crypto.Mac;
import javax.crypto.SecretKey;

/** Signs JSON web tokens with a key that lasts for one test run. */
record Tokens(SecretKey key) {
    static final String PLUGIN = "org.apache.pulsar.client.impl.auth.AuthenticationToken";

    static final String SUPERUSER = "root";

    static Tokens withNewKey() throws GeneralSecurityException {
        return new Tokens(KeyGenerator.getInstance("HmacSHA256").generateKey());
    }

    /** The value of the broker's {@code tokenSecretKey}. */
    private String keySetting() {
        return "data:;base64," + Base64.getEncoder().encodeToString(key.getEncoded());
    }

    /** Turns on authentication by these tokens, and authorization. */
    <D extends Deployment> Setup<D> secure(Setup<D> setup) throws GeneralSecurityException {
        return setup.setting("authenticationEnabled", true)
                .setting("authorizationEnabled", true)
                .setting(
                        "authenticationProviders",
                        "org.apache.pulsar.broker.authentication.AuthenticationProviderToken")
                .setting("tokenSecretKey", keySetting())
                .setting("superUserRoles", SUPERUSER)
                .setting("brokerClientAuthenticationPlugin", PLUGIN)
                .setting("brokerClientAuthenticationParameters", "token:" + of(SUPERUSER))
                .adminToken(of(SUPERUSER));
    }

    /** The command line's flags for a role. */
    List<String> flags(String role) throws GeneralSecurityException {
        return List.of("--auth-plugin", PLUGIN, "--auth-params", "token:" + of(role));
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
