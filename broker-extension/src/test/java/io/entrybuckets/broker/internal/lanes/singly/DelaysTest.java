package io.entrybuckets.broker.internal.lanes.singly;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.broker.internal.lanes.stored.StoredParts;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DelaysTest {
    private static final Offset FROM = Offset.before(1, 0);
    private static final Offset TO = Offset.before(1, 9);

    @Test
    void whatMembersHavePassedIsSearchedThoughDelaysWereTurnedOffAfterACrash() {
        Delays delays = new Delays(false, storedBy(new Delays(true, StoredParts.NONE, 0)), 0);

        delays.searchAlso(FROM, TO);
        delays.onNoneUnseen();

        assertThat(delays.unsearched()).isEqualTo(new StoredParts.Span(FROM, TO));
        assertThat(storedBy(delays).honoursDelays()).isTrue();
    }

    @Test
    void theyEndOnceNoneIsLeftAndNoMemberCanKnowOfAnother() {
        Delays delays = new Delays(false, storedBy(new Delays(true, StoredParts.NONE, 0)), 0);

        delays.onNoneUnseen();
        delays.searchAlso(FROM, TO);

        assertThat(delays.unsearched()).isNull();
        assertThat(storedBy(delays)).isEqualTo(StoredParts.NONE);
    }

    private static StoredParts storedBy(Delays delays) {
        return new Parts(
                        StoredParts.NONE,
                        new Reach(StoredParts.NONE, hash -> Mark.START, Map::of, new Inheritance(List.of())),
                        delays)
                .stored(List.of());
    }
}
