package io.entrybuckets.proto.internal.reads;

import static java.util.Objects.requireNonNull;

import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.PartId;
import java.util.function.LongPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A message's id as a stock client prints it: {@code LEDGER:ENTRY:PARTITION[:INDEX]} in Java and Go, and {@code
 * (LEDGER,ENTRY,PARTITION,INDEX)} in C++, Python and Node. A chunked message has the id of its first chunk before that.
 */
public record SeenId(long segment, Query.At query) {
    private static final Pattern TEXT = Pattern.compile(
            "(?:[-\\d:,()]{5,80}(?:;|->))?\\(?(\\d{1,19})[:,] ?(\\d{1,18})[:,] ?(-1|\\d{1,9})(?:[:,] ?(-1|\\d{1,9}))?\\)?");

    /** Reads such an id or, if it can be that too, one of our own, whose first number is a segment of the topic. */
    public static SeenId parse(String text, LongPredicate isSegment) {
        Matcher parts = TEXT.matcher(text.strip());
        if (parts.matches() && Long.parseUnsignedLong(parts.group(1)) >= 0) {
            long first = Long.parseLong(parts.group(1));
            boolean mayBeOurs = text.strip().matches("\\d+:\\d+:\\d+(:-?\\d+)?");
            long partition = Math.max(0, Long.parseLong(parts.group(3)));
            if (!mayBeOurs || PartId.isTagged(first) || (!isSegment.test(first) && isSegment.test(partition))) {
                PartId id = PartId.of(first, Long.parseLong(parts.group(2)));
                int index = parts.group(4) == null ? 0 : Math.max(0, Integer.parseInt(parts.group(4)));
                return new SeenId(partition, new Query.At(new Offset(id.ledger(), id.entry(), index), id.part()));
            }
        }
        MessageAddress ours = MessageAddress.parse(text);
        return new SeenId(ours.segment(), new Query.At(requireNonNull(ours.place())));
    }
}
