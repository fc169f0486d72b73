package io.entrybuckets.proto.internal.entry;

import io.entrybuckets.proto.internal.wire.Identity;
import io.entrybuckets.proto.internal.wire.Refusal;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.pulsar.common.api.proto.KeyValue;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.jspecify.annotations.Nullable;

/**
 * A random word that a cursor keeps for life. It tells a subscription from an earlier one of the same name, which a
 * member that was away cannot do otherwise. It travels with every notice, and ahead of the text of a refusal.
 */
public final class Birth {
    /** Of a notice. As a consumer property it is the birth that the member expects, or {@link #NONE} for any. */
    public static final String PROPERTY = Identity.PREFIX + "birth";

    /** Stands for the birth of a cursor that does not exist, or that no member has used yet. */
    public static final String NONE = "none";

    private static final Pattern IN_ERROR_TEXT = Pattern.compile("\\[birth (\\w+)] entry-buckets refused");

    private Birth() {}

    /** Returns what {@link Refusal#asErrorText} gave, with a birth. */
    public static String ahead(String birth, String errorText) {
        return "[birth " + birth + "] " + errorText;
    }

    /** Returns null if the error is not a refusal, or the broker tells no births. */
    public static @Nullable String in(String errorText) {
        Matcher found = IN_ERROR_TEXT.matcher(errorText);
        return found.find() ? found.group(1) : null;
    }

    /** Returns null if the broker tells no births. */
    public static @Nullable String in(MessageMetadata notice) {
        for (KeyValue property : notice.getPropertiesList()) {
            if (property.getKey().equals(PROPERTY)) {
                return property.getValue();
            }
        }
        return null;
    }
}
