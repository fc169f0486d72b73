package io.entrybuckets.admin.internal.pulsar.letters;

import java.nio.ByteBuffer;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.pulsar.client.api.CryptoKeyReader;
import org.apache.pulsar.client.api.MessageCrypto;
import org.apache.pulsar.client.impl.DefaultCryptoKeyReader;
import org.apache.pulsar.client.impl.conf.ProducerConfigurationData;
import org.apache.pulsar.common.api.proto.MessageMetadata;

/** A cipher that passes the payload on. A producer needs one to attach to a topic that requires encryption. */
final class AlreadyEncrypted implements MessageCrypto<MessageMetadata, MessageMetadata> {
    /** Stands for an uncompressed size of 0, which a producer would replace with the size of the encrypted payload. */
    static final int EMPTY = Integer.MAX_VALUE;

    private AlreadyEncrypted() {}

    /** A producer encrypts only if it has a key's name and a reader, though this uses neither. */
    static void configure(ProducerConfigurationData conf) {
        conf.setMessageCrypto(new AlreadyEncrypted());
        conf.setEncryptionKeys(Set.of("the letter's"));
        conf.setCryptoKeyReader(DefaultCryptoKeyReader.builder().build());
    }

    @Override
    public void encrypt(
            Set<String> names, CryptoKeyReader reader, Supplier<MessageMetadata> copy, ByteBuffer in, ByteBuffer out) {
        if (copy.get().getUncompressedSize() == EMPTY) {
            copy.get().setUncompressedSize(0);
        }
        out.put(in).flip();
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
