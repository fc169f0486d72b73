package io.entrybuckets.client.internal.member;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.entrybuckets.client.internal.member.claims.Ownership;
import io.entrybuckets.proto.internal.Mark;
import io.entrybuckets.proto.internal.Offset;
import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.progress.KeyProgress;
import io.entrybuckets.proto.internal.progress.Progress;
import org.junit.jupiter.api.Test;

/** What a member does about chunks, leases and revokes. */
class MembershipTest extends MemberRig {
    @Test
    void messageBetweenAnothersChunksDoesNotPassAFailedOneOfItsKey() {
        send(KEY, 1);
        sendChunk(OTHER_KEY, 0);
        send(KEY, 1);
        sendChunk(OTHER_KEY, 1);
        Taken failed = inbox.poll(now);
        Taken between = inbox.poll(now);
        Taken chunked = inbox.poll(now);

        retry(failed);

        assertThat(standingOf(between)).isEqualTo(Standing.VOID);
        assertThat(standingOf(chunked)).isEqualTo(Standing.GOOD);
    }

    @Test
    void chunkedMessageComesAgainWholeIfOneOfItsKeyFailsBetweenItsChunks() {
        sendChunk(KEY, 0);
        send(KEY, 1);
        sendChunk(KEY, 1);
        Taken failed = inbox.poll(now);
        Taken chunked = inbox.poll(now);

        retry(failed);

        assertThat(standingOf(chunked)).isEqualTo(Standing.VOID);
        pass(0);
        assertThat(reported.keys().changed())
                .extracting(KeyProgress::from)
                .containsExactly(new Mark(Offset.before(1, 0), Offset.before(1, 1)));
    }

    @Test
    void messageBetweenChunksIsStillTheOwnersToFinishWhileItsLaneIsRevoked() {
        sendChunk(OTHER_KEY, 0);
        send(KEY, 1);
        Taken between = inbox.poll(now);

        tell(Ranges.ALL, Ranges.ALL);

        assertThat(standingOf(between)).isEqualTo(Standing.GOOD);
    }

    @Test
    void messageThatCouldNotBeMadeIsNotPassedOver() {
        send(KEY, 2);
        outOfMemory = true;
        assertThatThrownBy(() -> inbox.poll(now)).isInstanceOf(OutOfMemoryError.class);
        outOfMemory = false;

        assertThat(inbox.poll(now).index()).isZero();
    }

    @Test
    void prefetchWaitsOutALapsedLeaseAndGoesOnWhereItWas() {
        send(KEY, 2);
        inbox.poll(now);
        now += LEASE_MILLIS;
        assertThat(inbox.poll(now)).isNull();
        send(KEY, 1);
        assertThat(inbox.poll(now)).isNull();

        tell(Ranges.ALL, Ranges.NONE);

        assertThat(inbox.poll(now)).extracting(Taken::entry, Taken::index).containsExactly(0L, 1);
        assertThat(inbox.poll(now)).extracting(Taken::entry, Taken::index).containsExactly(1L, 0);
    }

    @Test
    void prefetchOfALaneThatWentMeanwhileIsDropped() {
        send(KEY, 1);
        send(OTHER_KEY, 1);
        now += LEASE_MILLIS;
        assertThat(inbox.poll(now)).isNull();

        tell(Ranges.of(OTHER_KEY, OTHER_KEY), Ranges.NONE);

        assertThat(inbox.poll(now).hash()).isEqualTo(OTHER_KEY);
        assertThat(inbox.poll(now)).isNull();
    }

    @Test
    void keysAreNotCalledRevokedWithoutALease() {
        tell(Ranges.ALL, Ranges.ALL);
        assertThat(membership.nextChange().kind()).isEqualTo(Ownership.Kind.REVOKED);

        now += LEASE_MILLIS;
        assertThat(membership.nextChange()).isNull();
        assertThat(membership.lastChange(true).kind()).isEqualTo(Ownership.Kind.LOST);

        tell(Ranges.ALL, Ranges.ALL);
        assertThat(membership.nextChange().kind()).isEqualTo(Ownership.Kind.REVOKED);
    }

    @Test
    void messageBetweenChunksIsReportedAsDoneThoughItsLaneMustResumeAtTheFirstChunk() {
        sendChunk(OTHER_KEY, 0);
        send(KEY, 1);
        Taken between = inbox.poll(now);

        inbox.acknowledge(between.delivery().ticket(), between.index(), null, now);
        tell(Ranges.ALL, Ranges.ALL);

        assertThat(reported.progress())
                .extracting(Progress::acked)
                .containsExactly(new Mark(Offset.before(1, 0), Offset.after(1, 1)));
    }
}
