package io.entrybuckets.client.internal.pulsar.letters;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Set;
import java.util.function.Supplier;
import javax.crypto.Cipher;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;
import org.apache.pulsar.client.api.CryptoKeyReader;
import org.apache.pulsar.client.api.MessageCrypto;
import org.apache.pulsar.client.api.v5.PulsarClientException;
import org.apache.pulsar.client.impl.DefaultCryptoKeyReader;
import org.apache.pulsar.client.impl.conf.ProducerConfigurationData;
import org.apache.pulsar.common.api.proto.MessageMetadata;

/**
 * Encrypts letters as Pulsar does, but with the original's data key, which it passes on as the original's producer wrapped
 * it. So exactly those who can read the original can read the letter, and the consumer needs no public key.
 *
 * <p>To a producer it is a cipher that passes the payload on. A producer needs one to tell the broker that it encrypts.
 */
final class LetterCipher implements MessageCrypto<MessageMetadata, MessageMetadata> {
    /** Stands for an uncompressed size of 0, which a producer would replace with the size of the encrypted payload. */
    static final int EMPTY = Integer.MAX_VALUE;

    private static final SecureRandom RANDOM = new SecureRandom();
    private static final int NONCE_BYTES = 12;
    private static final int TAG_BYTES = 16;

    private LetterCipher() {}

    static void copyKeys(MessageMetadata original, MessageMetadata letter) {
        original.getEncryptionKeysList()
                .forEach(key -> letter.addEncryptionKey().copyFrom(key));
    }

    /** Returns an entry's payload encrypted, and notes the nonce in its metadata. */
    static ByteBuffer encrypt(SecretKey dataKey, MessageMetadata metadata, ByteBuffer plain)
            throws PulsarClientException {
        byte[] nonce = new byte[NONCE_BYTES];
        RANDOM.nextBytes(nonce);
        metadata.setEncryptionParam(nonce);
        ByteBuffer sealed = ByteBuffer.allocate(plain.remaining() + TAG_BYTES);
        try {
            Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
            cipher.init(Cipher.ENCRYPT_MODE, dataKey, new GCMParameterSpec(TAG_BYTES * Byte.SIZE, nonce));
            cipher.doFinal(plain, sealed);
            return sealed.flip();
        } catch (GeneralSecurityException e) {
            throw new PulsarClientException("Cannot encrypt the letter", e);
        }
    }

    @Override
    public void encrypt(
            Set<String> names,
            CryptoKeyReader reader,
            Supplier<MessageMetadata> letter,
            ByteBuffer in,
            ByteBuffer out) {
        if (letter.get().getUncompressedSize() == EMPTY) {
            letter.get().setUncompressedSize(0);
        }
        out.put(in).flip();
    }

    /** A producer encrypts only if it has a key's name and a reader, though this uses neither. */
    static void configure(ProducerConfigurationData conf) {
        conf.setMessageCrypto(new LetterCipher());
        conf.setEncryptionKeys(Set.of("the original's"));
        conf.setCryptoKeyReader(DefaultCryptoKeyReader.builder().build());
    }

    @Override
    public int getMaxOutputSize(int inputBytes) {
        return inputBytes;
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
