package io.entrybuckets.client.internal.pulsar.message;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import javax.crypto.SecretKey;
import org.apache.pulsar.client.api.ConsumerCryptoFailureAction;
import org.apache.pulsar.client.api.CryptoKeyReader;
import org.apache.pulsar.client.api.EncryptionKeyInfo;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.api.v5.auth.PrivateKeyProvider;
import org.apache.pulsar.client.api.v5.config.ConsumerEncryptionPolicy;
import org.apache.pulsar.client.impl.conf.ConsumerConfigurationData;
import org.apache.pulsar.client.impl.crypto.MessageCryptoBc;
import org.apache.pulsar.common.api.proto.EncryptionKeys;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.util.FutureUtil;
import org.jspecify.annotations.Nullable;

/**
 * Has Pulsar's consumer decrypt, and tells whether it could.
 *
 * <p>Left to itself it drops an entry that it cannot decrypt, and says nothing. So it is told to pass such an entry on,
 * and the application's failure action is applied after that. One link's network thread owns this.
 */
public final class Decryption {
    private final @Nullable PrivateKeyProvider keys;
    private boolean decrypted;

    public Decryption(@Nullable ConsumerEncryptionPolicy policy) {
        keys = policy == null ? null : policy.privateKeyProvider();
    }

    public static void checkSupported(ConsumerEncryptionPolicy policy) {
        try {
            if (policy.privateKeyProvider() != null) {
                Class.forName("org.apache.pulsar.client.impl.crypto.MessageCryptoBc");
            }
        } catch (ClassNotFoundException e) {
            throw new IllegalStateException(
                    "Decrypting needs pulsar-client-messagecrypto-bc. Add it to the class path", e);
        }
    }

    public void configure(ConsumerConfigurationData<?> conf) {
        conf.setCryptoFailureAction(ConsumerCryptoFailureAction.CONSUME);
        if (keys != null) {
            conf.setCryptoKeyReader(new KeyReader(keys));
            conf.setMessageCrypto(new Cipher(conf.getSingleTopic()));
        }
    }

    /** Whether the entry that has just arrived is still encrypted. */
    public boolean hasFailed(MessageMetadata entry) {
        return entry.getEncryptionKeysCount() > 0 && !decrypted;
    }

    /** Decrypts an entry's payload outside any consumer. Empty if there is no key for it. It may block. */
    public Optional<byte[]> decrypt(String topic, MessageMetadata entry, byte[] payload) {
        if (keys == null) {
            return Optional.empty();
        }
        return new Cipher(topic).open(entry, payload, new KeyReader(keys));
    }

    /** Returns the key that an entry's payload was encrypted with. It may block. */
    public SecretKey dataKey(String topic, MessageMetadata entry) throws PulsarClientException {
        try {
            for (EncryptionKeys wrapped : entry.getEncryptionKeysList()) {
                Object found = unwrapper()
                        .invoke(
                                new Cipher(topic),
                                wrapped.getKey(),
                                wrapped.getValue(),
                                wrapped.getMetadatasList(),
                                new KeyReader(requireNonNull(keys)));
                if (found instanceof SecretKey key) {
                    return key;
                }
            }
        } catch (ReflectiveOperationException e) {
            throw new PulsarClientException("Cannot get the data key of a message of " + topic, e);
        }
        throw new PulsarClientException.CryptoException(
                "The private key provider no longer has a key for a message of " + topic);
    }

    /** Pulsar has no public way to a data key. Throws if this release has not the private one either. */
    public static Method unwrapper() throws NoSuchMethodException {
        Method method = MessageCryptoBc.class.getDeclaredMethod(
                "tryDecryptDataKey", String.class, byte[].class, List.class, CryptoKeyReader.class);
        method.setAccessible(true);
        return method;
    }

    private final class Cipher extends MessageCryptoBc {
        Cipher(String topic) {
            super(topic, false);
        }

        Optional<byte[]> open(MessageMetadata entry, byte[] payload, KeyReader reader) {
            ByteBuffer plain = ByteBuffer.allocate(getMaxOutputSize(payload.length));
            return decrypt(() -> entry, ByteBuffer.wrap(payload), plain, reader)
                    ? Optional.of(Arrays.copyOf(plain.array(), plain.limit()))
                    : Optional.empty();
        }

        @Override
        public boolean decrypt(
                Supplier<MessageMetadata> metadata, ByteBuffer in, ByteBuffer out, CryptoKeyReader reader) {
            decrypted = super.decrypt(metadata, in, out, reader);
            return decrypted;
        }
    }

    @SuppressWarnings("serial")
    private record KeyReader(PrivateKeyProvider keys) implements CryptoKeyReader {
        @Override
        public EncryptionKeyInfo getPrivateKey(String name, Map<String, String> metadata) {
            // An exception would keep Pulsar from trying the entry's other keys, and close a connection that others
            // share.
            return FutureUtil.supplySafely(() -> keys.getPrivateKey(name, metadata))
                    .thenApply(key -> new EncryptionKeyInfo(key.key(), key.metadata()))
                    .exceptionally(providerHasNoSuchKey -> new EncryptionKeyInfo(new byte[0], Map.of()))
                    .join();
        }

        @Override
        public EncryptionKeyInfo getPublicKey(String name, Map<String, String> metadata) {
            throw new UnsupportedOperationException("A consumer needs no public key");
        }
    }
}
