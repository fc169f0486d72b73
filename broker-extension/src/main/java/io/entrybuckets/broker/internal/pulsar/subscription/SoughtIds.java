package io.entrybuckets.broker.internal.pulsar.subscription;

import io.entrybuckets.proto.internal.PartId;
import io.entrybuckets.proto.internal.Slices;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;

/**
 * The ids that consumers have sought last. A client drops messages that come under the id that it has sought, and never
 * acknowledges them. So such a part goes by its other id. For any thread.
 */
final class SoughtIds {
    /** A client remembers only its last seek, and a partition serves so many clients. */
    private static final int MAX_IDS = Slices.COUNT;

    private static final Pattern ID = Pattern.compile("(-?\\d{1,19}):(-?\\d{1,19})");

    /** The newest is first. */
    private volatile List<PartId> sought;

    /** Takes what {@link #add} has returned. */
    SoughtIds(String stored) {
        sought = ID.matcher(stored)
                .results()
                .limit(MAX_IDS)
                .map(id -> PartId.of(NumberUtils.toLong(id.group(1)), NumberUtils.toLong(id.group(2))))
                .toList();
    }

    /** Returns them all as text, to be stored: a client remembers its seek through an unload. */
    synchronized String add(PartId id) {
        sought = Stream.concat(Stream.of(id), sought.stream()).limit(MAX_IDS).toList();
        return sought.stream()
                .map(each -> each.taggedLedger() + ":" + each.entry())
                .collect(Collectors.joining(","));
    }

    PartId nameOf(PartId part) {
        for (PartId id : sought) {
            if (id.entry() == part.entry() && id.ledger() == part.ledger() && id.part() == part.part()) {
                return new PartId(id.ledger(), id.entry(), id.part(), !id.renamed());
            }
        }
        return part;
    }
}
