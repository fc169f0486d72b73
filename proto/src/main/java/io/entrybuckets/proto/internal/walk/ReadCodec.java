package io.entrybuckets.proto.internal.walk;

import io.entrybuckets.proto.internal.PartId;
import io.entrybuckets.proto.internal.entry.StoredMessage;
import io.entrybuckets.proto.internal.pb.PbLogAnswer;
import io.entrybuckets.proto.internal.pb.PbLogRequest;
import io.entrybuckets.proto.internal.pb.PbLogState;
import io.entrybuckets.proto.internal.pb.PbReadRefusal;
import io.entrybuckets.proto.internal.reads.Level;
import io.entrybuckets.proto.internal.reads.LogRequest;
import io.entrybuckets.proto.internal.reads.Loss;
import io.entrybuckets.proto.internal.reads.Query;
import io.entrybuckets.proto.internal.reads.ReadRefusal;
import io.entrybuckets.proto.internal.wire.Fields;
import io.entrybuckets.proto.internal.wire.MalformedException;
import java.util.Base64;
import java.util.List;

/** Requests and answers as bytes. */
public final class ReadCodec {
    private static final int VERSION = 1;

    /** A broker that ignored the part would answer with another message. */
    private static final int VERSION_WITH_PART = 2;

    /** In the order of their numbers on the wire. */
    private static final List<Level> LEVELS = List.of(Level.EVENTUAL, Level.AT_LEAST, Level.LINEARIZABLE);

    private ReadCodec() {}

    /** Returns Base64 for URLs, since a request travels as text. */
    public static String encode(LogRequest request) {
        PbLogRequest out = new PbLogRequest()
                .setVersion(VERSION)
                .setLevel(LEVELS.indexOf(request.level()))
                .setSealed(request.sealed())
                .setWaitMillis(request.waitMillis());
        Fields.write(request.atLeast(), out.setAtLeast());
        if (request.tokenTopic() != null) {
            out.setTokenTopic(request.tokenTopic());
        }
        if (request.query() instanceof Query.Key key) {
            out.setKey(key.key());
        } else if (request.query() instanceof Query.At at) {
            Fields.write(at.place(), out.setPlace());
            if (at.part() != PartId.WHOLE) {
                out.setVersion(VERSION_WITH_PART).setPart(at.part());
            }
        } else if (request.query() instanceof Query.Last) {
            out.setLast(true);
        }
        return Base64.getUrlEncoder().withoutPadding().encodeToString(out.toByteArray());
    }

    public static LogRequest decodeRequest(String text) throws MalformedException {
        try {
            PbLogRequest request = new PbLogRequest();
            request.parseFrom(Base64.getUrlDecoder().decode(text));
            Fields.checkVersion(request.getVersion(), VERSION_WITH_PART);
            return new LogRequest(
                    queryIn(request),
                    LEVELS.get(request.getLevel()),
                    request.hasTokenTopic() ? request.getTokenTopic() : null,
                    Fields.read(request.getAtLeast()),
                    request.isSealed(),
                    request.getWaitMillis());
        } catch (RuntimeException e) {
            throw new MalformedException("read request", e);
        }
    }

    private static Query queryIn(PbLogRequest request) {
        if (request.hasKey()) {
            return new Query.Key(request.getKey());
        } else if (request.hasPlace()) {
            return new Query.At(
                    Fields.read(request.getPlace()), request.hasPart() ? Math.max(0, request.getPart()) : PartId.WHOLE);
        }
        return request.hasLast() ? new Query.Last() : new Query.Nothing();
    }

    public static byte[] encode(LogAnswer answer) {
        PbLogAnswer out = new PbLogAnswer().setVersion(VERSION);
        PbLogState state = out.setState().setOrigin(answer.origin()).setLayoutEpoch(answer.layoutEpoch());
        Fields.write(answer.end(), state.setEnd());
        if (!answer.loss().isNone()) {
            state.setDroppedBefore(answer.loss().beforeLedger())
                    .setDroppedBeforeMillis(answer.loss().beforeMillis());
        }
        if (answer.writtenAfterMillis() > 0) {
            state.setWrittenAfterMillis(answer.writtenAfterMillis());
        }
        if (answer.message() != null) {
            answer.message().write(out.setStored());
        }
        return out.toByteArray();
    }

    public static byte[] encode(ReadRefusal refusal) {
        PbLogAnswer out = new PbLogAnswer().setVersion(VERSION);
        out.setRefusal()
                .setKind(refusal.kind().name())
                .setReason(refusal.reason())
                .setReachedMillis(refusal.reachedMillis());
        return out.toByteArray();
    }

    /** Throws a {@link ReadRefusal} if the bytes are one, or are malformed. */
    public static LogAnswer decodeAnswer(byte[] bytes) {
        try {
            PbLogAnswer answer = new PbLogAnswer();
            answer.parseFrom(bytes);
            Fields.checkVersion(answer.getVersion(), VERSION);
            if (answer.hasRefusal()) {
                PbReadRefusal refusal = answer.getRefusal();
                throw new ReadRefusal(
                        ReadRefusal.Kind.named(refusal.getKind()), refusal.getReason(), refusal.getReachedMillis());
            }
            PbLogState state = answer.getState();
            return new LogAnswer(
                    state.getOrigin(),
                    Fields.read(state.getEnd()),
                    state.getLayoutEpoch(),
                    answer.hasStored() ? StoredMessage.read(answer.getStored()) : null,
                    new Loss(
                            state.hasDroppedBefore() ? state.getDroppedBefore() : 0,
                            state.hasDroppedBeforeMillis() ? state.getDroppedBeforeMillis() : Long.MAX_VALUE),
                    state.getWrittenAfterMillis());
        } catch (ReadRefusal refusal) {
            throw refusal;
        } catch (RuntimeException e) {
            throw new ReadRefusal(ReadRefusal.Kind.FAILED, "The broker's answer is malformed (" + e.getMessage() + ")");
        }
    }
}
