package io.entrybuckets.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.entrybuckets.broker.internal.lanes.stored.StoredOwners;
import io.entrybuckets.broker.internal.lanes.stored.Watermarks;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.PartId;
import io.entrybuckets.proto.internal.entry.BatchCursor;
import io.entrybuckets.proto.internal.entry.Pulsar5Stamps;
import io.entrybuckets.proto.internal.entry.SlicedBatch;
import io.entrybuckets.proto.internal.entry.Stamps;
import io.entrybuckets.proto.internal.reads.LogRequest;
import io.entrybuckets.proto.internal.reads.MessageAddress;
import io.entrybuckets.proto.internal.reads.SeenId;
import io.entrybuckets.proto.internal.reads.Token;
import io.entrybuckets.proto.internal.walk.ReadCodec;
import io.entrybuckets.proto.internal.wire.MalformedException;
import io.entrybuckets.proto.internal.wire.Notice;
import io.entrybuckets.proto.internal.wire.NoticeCodec;
import io.entrybuckets.proto.internal.wire.Report;
import io.entrybuckets.proto.internal.wire.ReportCodec;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Properties;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.apache.pulsar.common.api.proto.CompressionType;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.api.proto.SingleMessageMetadata;
import org.apache.pulsar.common.compression.CompressionCodecProvider;
import org.apache.pulsar.common.protocol.Commands;

/**
 * Each parser of ours that reads what a peer or a store gives it, and what must hold for any input: it is refused with a
 * {@link MalformedException}, or it gives a value that survives being written and read again.
 */
enum Parser {
    REPORTS {
        @Override
        List<byte[]> samples() throws IOException {
            return goldens("*-report*");
        }

        @Override
        void check(byte[] input) throws MalformedException {
            Report report = ReportCodec.decode(base64(input));
            requireSame(report, () -> ReportCodec.decode(ReportCodec.encode(report)));
        }
    },

    NOTICES {
        @Override
        List<byte[]> samples() throws IOException {
            return goldens("{segment-notice,assignment,refusal}");
        }

        @Override
        void check(byte[] input) throws MalformedException {
            Notice notice = NoticeCodec.decode(input);
            requireSame(notice, () -> NoticeCodec.decode(NoticeCodec.encode(notice)));
        }
    },

    WATERMARKS {
        @Override
        List<byte[]> samples() throws IOException {
            return goldens("watermarks*");
        }

        @Override
        void check(byte[] input) throws MalformedException {
            Watermarks watermarks = Watermarks.decode(base64(input));
            requireSame(watermarks, () -> Watermarks.decode(watermarks.encode()));
            requireSame(
                    HashRange.ALL.width(),
                    () -> watermarks.lanes().stream()
                            .mapToInt(lane -> lane.range().width())
                            .sum());
        }
    },

    OWNERS {
        @Override
        List<byte[]> samples() throws IOException {
            return goldens("owners");
        }

        @Override
        void check(byte[] input) throws MalformedException {
            StoredOwners owners = StoredOwners.decode(base64(input));
            requireSame(owners, () -> StoredOwners.decode(owners.encode()));
        }
    },

    /**
     * The input is an entry's metadata. A dispatcher on Pulsar 4 must read from it the stamp that a client does, or send
     * it to everyone.
     */
    STAMPS {
        @Override
        List<byte[]> samples() {
            MessageMetadata single = new MessageMetadata()
                    .setProducerName("p")
                    .setSequenceId(1)
                    .setPublishTime(2)
                    .setPartitionKey("key");
            byte[] unstamped = single.toByteArray();
            single.setNumMessagesInBatch(3).setEntryHashMin(0x4000).setEntryHashMax(0x7fff);
            byte[] stamped = single.toByteArray();
            single.addProperty().setKey("k").setValue("v");
            single.addEncryptionKey()
                    .setKey("k")
                    .setValue(new byte[1])
                    .addMetadata()
                    .setKey("k")
                    .setValue("v");
            single.addCompactedBatchIndexe(1);
            return List.of(unstamped, stamped, single.toByteArray());
        }

        @Override
        void check(byte[] input) throws MalformedException {
            MessageMetadata metadata = new MessageMetadata();
            // On a plain array, since Pulsar's parser reads past the end of a buffer that uses Unsafe.
            ByteBuf entry = Unpooled.wrappedBuffer(ByteBuffer.allocate(Integer.BYTES + input.length)
                    .putInt(input.length)
                    .put(input)
                    .array());
            HashRange asClient;
            try {
                Commands.parseMessageMetadata(entry.duplicate(), metadata);
                asClient = Pulsar5Stamps.of(metadata);
            } catch (RuntimeException e) {
                throw new MalformedException("entry, even to Pulsar", e);
            }
            HashRange asDispatcher = Stamps.read(metadata, entry);
            if (!asDispatcher.equals(HashRange.ALL)) {
                requireSame(asClient, () -> asDispatcher);
            }
        }
    },

    /** The input is a batch's payload. Each message that we and Pulsar's parser both read must be the same to both. */
    BATCHES {
        @Override
        List<byte[]> samples() {
            SingleMessageMetadata full = new SingleMessageMetadata()
                    .setPartitionKey("clé")
                    .setOrderingKey(new byte[] {1})
                    .setNullValue(true)
                    .setCompactedOut(true)
                    .setEventTime(Long.MAX_VALUE)
                    .setSequenceId(7);
            full.addProperty().setKey("k").setValue("v");
            ByteBuf batch = Unpooled.buffer();
            for (SingleMessageMetadata single :
                    List.of(full, new SingleMessageMetadata().setPartitionKey("key"), new SingleMessageMetadata())) {
                Commands.serializeSingleMessageInBatchWithPayload(single, Unpooled.wrappedBuffer(new byte[3]), batch);
            }
            return List.of(ByteBufUtil.getBytes(batch));
        }

        @Override
        void check(byte[] input) throws MalformedException {
            BatchCursor ours = new BatchCursor(input);
            while (ours.valueEnd() < input.length) {
                ByteBuf rest = Unpooled.wrappedBuffer(input).readerIndex(ours.valueEnd());
                typed(() -> {
                    ours.next();
                    return ours;
                });
                SingleMessageMetadata theirs = new SingleMessageMetadata();
                try {
                    theirs.parseFrom(rest, rest.readInt());
                    // Pulsar's parser lets a damaged property run on into the fields behind it.
                    if (theirs.getPropertiesCount() > 0
                            && !Arrays.equals(
                                    new SingleMessageMetadata().copyFrom(theirs).toByteArray(),
                                    Arrays.copyOfRange(input, ours.metadataStart(), ours.valueStart()))) {
                        continue;
                    }
                } catch (RuntimeException e) {
                    throw new MalformedException("message, to Pulsar", e);
                }
                requireSame(
                        Arrays.asList(
                                rest.readerIndex(),
                                theirs.getPayloadSize(),
                                theirs.hasPartitionKey() ? theirs.getPartitionKey() : null,
                                theirs.hasOrderingKey(),
                                theirs.isNullValue(),
                                theirs.isCompactedOut()),
                        () -> Arrays.asList(
                                ours.valueStart(),
                                ours.valueEnd() - ours.valueStart(),
                                ours.key(),
                                ours.hasOrderingKey(),
                                ours.isNullValue(),
                                ours.isCompactedOut()));
            }
        }
    },

    /** The input is a stored batch without a checksum. Its parts must hold each of its messages once, and open again. */
    SLICED_BATCHES {
        @Override
        List<byte[]> samples() throws IOException {
            byte[] plain = BATCHES.samples().get(0);
            List<byte[]> samples = new ArrayList<>();
            for (CompressionType type : CompressionType.values()) {
                MessageMetadata metadata = new MessageMetadata()
                        .setProducerName("p")
                        .setSequenceId(1)
                        .setPublishTime(2)
                        .setNumMessagesInBatch(3)
                        .setCompression(type)
                        .setUncompressedSize(plain.length);
                ByteBuf payload = CompressionCodecProvider.getCompressionCodec(type)
                        .encode(Unpooled.directBuffer().writeBytes(plain));
                samples.add(ByteBufUtil.getBytes(Unpooled.buffer()
                        .writeInt(metadata.getSerializedSize())
                        .writeBytes(metadata.toByteArray())
                        .writeBytes(payload)));
                payload.release();
            }
            return samples;
        }

        @Override
        void check(byte[] input) throws MalformedException {
            SlicedBatch batch = open(input);
            int messages = 0;
            for (int part = 0; part <= PartId.KEYLESS; part++) {
                int[] indexes = batch.slicing().indexesOf(part);
                int same = part;
                if (indexes.length > 0) {
                    requireSame(
                            indexes.length,
                            () -> open(batch.encode(indexes)).slicing().indexesOf(same).length);
                    messages += indexes.length;
                }
            }
            requireSame(messages, batch.slicing()::size);
        }

        private SlicedBatch open(byte[] entry) throws MalformedException {
            SlicedBatch batch = SlicedBatch.open(Unpooled.wrappedBuffer(entry), HashRange.ALL, 5 << 20);
            if (batch == null) {
                throw new MalformedException("batch", new IllegalArgumentException("it cannot be opened"));
            }
            return batch;
        }
    },

    SEEN_IDS {
        @Override
        List<byte[]> samples() {
            return Stream.of("4611692615497154572:345:-1:6", "(12,345,1,-1)", "12:3:0;12:5:0")
                    .map(id -> id.getBytes(UTF_8))
                    .toList();
        }

        @Override
        void check(byte[] input) throws MalformedException {
            typed(() -> SeenId.parse(new String(input, UTF_8), segment -> segment < 2));
        }
    },

    IDS {
        @Override
        List<byte[]> samples() {
            return List.of("0:12:345".getBytes(UTF_8), "7:12:345:6".getBytes(UTF_8));
        }

        @Override
        void check(byte[] input) throws MalformedException {
            MessageAddress id = typed(() -> MessageAddress.parse(new String(input, UTF_8)));
            requireSame(id, () -> MessageAddress.parse(id.toString()));
        }
    },

    /** The input is what the checksum covers, or the fuzzer would never get past that. */
    TOKENS {
        @Override
        List<byte[]> samples() throws IOException {
            return goldenReads("token").stream()
                    .map(token -> Arrays.copyOf(token, token.length - Integer.BYTES))
                    .toList();
        }

        @Override
        void check(byte[] input) throws MalformedException {
            CRC32 checksum = new CRC32();
            checksum.update(input);
            byte[] whole = ByteBuffer.allocate(input.length + Integer.BYTES)
                    .put(input)
                    .putInt((int) checksum.getValue())
                    .array();
            Token token = typed(() -> Token.decode(Base64.getUrlEncoder().encodeToString(whole)));
            requireSame(token, () -> Token.decode(token.encode()));
        }
    },

    REQUESTS {
        @Override
        List<byte[]> samples() throws IOException {
            return goldenReads("request.");
        }

        @Override
        void check(byte[] input) throws MalformedException {
            LogRequest request = ReadCodec.decodeRequest(Base64.getUrlEncoder().encodeToString(input));
            requireSame(request, () -> ReadCodec.decodeRequest(ReadCodec.encode(request)));
        }
    };

    private interface Reading {
        Object get() throws MalformedException;
    }

    /** Well-formed inputs to start from. */
    abstract List<byte[]> samples() throws IOException;

    abstract void check(byte[] input) throws MalformedException;

    /** Returns whether the input was read, and throws if the parser is at fault. */
    boolean accepts(byte[] input) {
        try {
            check(input);
            return true;
        } catch (MalformedException refused) {
            return false;
        }
    }

    private static void requireSame(Object expected, Reading reading) {
        Object actual;
        try {
            actual = reading.get();
        } catch (MalformedException e) {
            throw new AssertionError(expected + " cannot be read again", e);
        }
        if (!expected.equals(actual)) {
            throw new AssertionError("Expected " + expected + ", but read " + actual);
        }
    }

    /** What a user has typed is refused as an illegal argument. */
    private static <T> T typed(Supplier<T> parsing) throws MalformedException {
        try {
            return parsing.get();
        } catch (IllegalArgumentException e) {
            throw new MalformedException("argument", e);
        }
    }

    private static List<byte[]> goldenReads(String prefix) throws IOException {
        Properties golden = new Properties();
        golden.load(new StringReader(Files.readString(Path.of("src/test/resources/golden/reads.1.properties"))));
        return golden.stringPropertyNames().stream()
                .filter(name -> name.startsWith(prefix))
                .sorted()
                .map(name -> Base64.getUrlDecoder().decode(golden.getProperty(name)))
                .toList();
    }

    private static String base64(byte[] bytes) {
        return Base64.getEncoder().encodeToString(bytes);
    }

    private static List<byte[]> goldens(String glob) throws IOException {
        List<byte[]> samples = new ArrayList<>();
        try (var files = Files.newDirectoryStream(Path.of("src/test/resources/golden"), glob + ".*.base64")) {
            for (Path file : files) {
                samples.add(Base64.getDecoder().decode(Files.readString(file).strip()));
            }
        }
        samples.sort(Arrays::compare);
        return samples;
    }
}
