package io.entrybuckets.client.internal.pulsar.reader;

import io.entrybuckets.client.ReadToken;
import io.entrybuckets.client.internal.pulsar.options.TopicOption;
import io.entrybuckets.proto.internal.entry.TopicNames;
import io.entrybuckets.proto.internal.reads.MessageAddress;
import io.entrybuckets.proto.internal.reads.Token;

/** A {@link Token} as an application sees it. */
public record OpaqueToken(Token token) implements ReadToken {
    public static ReadToken after(String topic, MessageAddress write) {
        return new OpaqueToken(TopicNames.tokenAfter(TopicOption.parse(topic), write));
    }

    public static ReadToken parse(String text) {
        return new OpaqueToken(Token.decode(text));
    }

    public static Token inside(ReadToken token) {
        return token instanceof OpaqueToken ours ? ours.token : Token.decode(token.toString());
    }

    @Override
    public ReadToken and(ReadToken other) {
        return new OpaqueToken(token.and(inside(other)));
    }

    @Override
    public String toString() {
        return token.encode();
    }
}
