package io.entrybuckets.golden;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.entry.CopiedEntry;
import io.entrybuckets.proto.internal.entry.StoredMessage;
import io.entrybuckets.proto.internal.reads.Level;
import io.entrybuckets.proto.internal.reads.LogRequest;
import io.entrybuckets.proto.internal.reads.Loss;
import io.entrybuckets.proto.internal.reads.Piece;
import io.entrybuckets.proto.internal.reads.ProofMarkers;
import io.entrybuckets.proto.internal.reads.Query;
import io.entrybuckets.proto.internal.reads.ReadRefusal;
import io.entrybuckets.proto.internal.reads.Token;
import io.entrybuckets.proto.internal.walk.LogAnswer;
import io.entrybuckets.proto.internal.walk.ReadCodec;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.Reader;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.apache.pulsar.common.api.proto.SingleMessageMetadata;
import org.apache.pulsar.common.protocol.Commands;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Tokens, proofs and the messages of reads, as {@code golden/reads.1.properties} has them. That file never changes. */
class ReadFormatsTest {
    private static final Offset PLACE = new Offset(12, 345, 1);
    private static final Offset END = Offset.before(14, 1_000);

    private final Properties golden = new Properties();

    ReadFormatsTest() throws IOException {
        try (Reader file = Files.newBufferedReader(Path.of("src/test/resources/golden/reads.1.properties"))) {
            golden.load(file);
        }
    }

    private String same(String name, String written) {
        assertThat(golden.getProperty(name)).as(name).isEqualTo(written);
        return written;
    }

    private byte[] same(String name, byte[] written) {
        return Base64.getDecoder().decode(same(name, Base64.getEncoder().encodeToString(written)));
    }

    @Test
    void token() {
        Token token = new Token("a/b/caf\u00e9", new TreeMap<>(Map.of(2L, END, 5L, Token.UNPLACED)));
        assertThat(Token.decode(same("token", token.encode()))).isEqualTo(token);
    }

    static final List<Query> QUERIES =
            List.of(new Query.Key("k"), new Query.At(PLACE), new Query.Last(), new Query.Nothing());

    @ParameterizedTest
    @FieldSource("QUERIES")
    void request(Query query) throws Exception {
        LogRequest request = new LogRequest(
                query,
                List.of(Level.EVENTUAL, Level.AT_LEAST, Level.LINEARIZABLE).get(QUERIES.indexOf(query) % 3),
                "a/b/c",
                END,
                true,
                500);
        assertThat(ReadCodec.decodeRequest(
                        same("request." + query.getClass().getSimpleName(), ReadCodec.encode(request))))
                .isEqualTo(request);
    }

    @Test
    void answer() {
        ByteBuf batch = Unpooled.buffer();
        for (String key : List.of("j", "k")) {
            Commands.serializeSingleMessageInBatchWithPayload(
                    new SingleMessageMetadata().setPartitionKey(key), Unpooled.copiedBuffer("v", UTF_8), batch);
        }
        MessageMetadata metadata = new MessageMetadata()
                .setProducerName("p")
                .setSequenceId(1)
                .setPublishTime(2)
                .setNumMessagesInBatch(2);
        ByteBuf entry = Commands.serializeMetadataAndPayload(Commands.ChecksumType.Crc32c, metadata, batch);
        StoredMessage message = CopiedEntry.copyOf(PLACE.entryStart(), entry).find(new Query.Key("k"));
        entry.release();

        LogAnswer read = ReadCodec.decodeAnswer(
                same("answer", ReadCodec.encode(new LogAnswer("a/b/c", END, -7, message, Loss.NONE))));
        assertThat(read)
                .extracting(LogAnswer::origin, LogAnswer::end, LogAnswer::layoutEpoch)
                .containsExactly("a/b/c", END, -7L);
        assertThat(read.message())
                .extracting(StoredMessage::place, StoredMessage::key, StoredMessage::value)
                .containsExactly(PLACE, "k", new byte[] {'v'});
    }

    @Test
    void refusal() {
        byte[] bytes = same("refusal", ReadCodec.encode(new ReadRefusal(ReadRefusal.Kind.SCAN_LIMIT, "why", 9)));
        assertThatThrownBy(() -> ReadCodec.decodeAnswer(bytes))
                .hasMessage("why")
                .extracting("kind", "reachedMillis")
                .containsExactly(ReadRefusal.Kind.SCAN_LIMIT, 9L);
    }

    @Test
    void piece() {
        Iterator<byte[]> pieces = Piece.cut(7, new byte[] {1, 2, 3}, 2);
        pieces.next();
        assertThat(Piece.read(same("piece", pieces.next())))
                .isEqualTo(new Piece(7, true, ByteBuffer.wrap(new byte[] {3})));
    }

    @Test
    void proof() {
        ByteBuf stored = Unpooled.wrappedBuffer(Base64.getDecoder().decode(golden.getProperty("proof")));
        assertThat(CopiedEntry.copyOf(END, stored).leap(new ProofMarkers())).isEqualTo(PLACE.entryStart());
    }
}
