package io.entrybuckets.client.internal.pulsar.letters;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import javax.crypto.Cipher;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;
import org.apache.pulsar.client.api.CryptoKeyReader;
import org.apache.pulsar.client.api.MessageCrypto;
import org.apache.pulsar.client.api.PulsarClientException;
import org.apache.pulsar.client.impl.DefaultCryptoKeyReader;
import org.apache.pulsar.client.impl.conf.ProducerConfigurationData;
import org.apache.pulsar.common.api.proto.EncryptionKeys;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Encrypts letters as Pulsar does, but with the original's data key, which it passes on as the original's producer wrapped
 * it. So exactly those who can read the original can read the letter, and the consumer needs no public key.
 *
 * @param dataKey null for a payload that was never decrypted
 */
record LetterCipher(@Nullable SecretKey dataKey, List<EncryptionKeys> wrapped)
        implements MessageCrypto<MessageMetadata, MessageMetadata> {
    private static final SecureRandom RANDOM = new SecureRandom();
    private static final int NONCE_BYTES = 12;
    private static final int TAG_BYTES = 16;

    LetterCipher(@Nullable SecretKey dataKey, MessageMetadata original) {
        this(
                dataKey,
                original.getEncryptionKeysList().stream()
                        .map(key -> new EncryptionKeys().copyFrom(key))
                        .toList());
    }

    /** A producer encrypts only if it has a key's name and a reader, though this uses neither. */
    void configure(ProducerConfigurationData conf) {
        conf.setMessageCrypto(this);
        conf.setEncryptionKeys(Set.of("the original's"));
        conf.setCryptoKeyReader(DefaultCryptoKeyReader.builder().build());
    }

    @Override
    public void encrypt(
            Set<String> names, CryptoKeyReader reader, Supplier<MessageMetadata> letter, ByteBuffer in, ByteBuffer out)
            throws PulsarClientException {
        MessageMetadata metadata = letter.get().clearEncryptionKeys();
        wrapped.forEach(key -> metadata.addEncryptionKey().copyFrom(key));
        if (dataKey == null) {
            out.put(in).flip();
            return;
        }
        byte[] nonce = new byte[NONCE_BYTES];
        RANDOM.nextBytes(nonce);
        metadata.setEncryptionParam(nonce);
        try {
            Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
            cipher.init(Cipher.ENCRYPT_MODE, dataKey, new GCMParameterSpec(TAG_BYTES * Byte.SIZE, nonce));
            cipher.doFinal(in, out);
            out.flip();
        } catch (GeneralSecurityException e) {
            throw new PulsarClientException(e);
        }
    }

    @Override
    public int getMaxOutputSize(int inputBytes) {
        return inputBytes + TAG_BYTES;
    }

    @Override
    public void addPublicKeyCipher(Set<String> names, CryptoKeyReader reader) {}

    @Override
    public boolean removeKeyCipher(String name) {
        return false;
    }

    @Override
    public boolean decrypt(Supplier<MessageMetadata> metadata, ByteBuffer in, ByteBuffer out, CryptoKeyReader reader) {
        throw new UnsupportedOperationException("A producer does not decrypt");
    }
}
