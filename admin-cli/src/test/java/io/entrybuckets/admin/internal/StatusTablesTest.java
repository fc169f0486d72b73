package io.entrybuckets.admin.internal;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import org.junit.jupiter.api.Test;

class StatusTablesTest {
    @Test
    void eachMemberOfEachSegmentHasACompleteRow() throws Exception {
        String json = """
            {"topic": "topic://a/b/c", "enabled": true, "fromANewerBroker": 1, "segments": [
              {"id": 0, "keyRange": {"start": 0, "end": 65535}, "state": "SEALED", "buckets": 4, "broker": "one:80",
               "subscriptions": [
                 {"name": "audit", "backlogEntries": 7, "dispatch": "none", "members": []},
                 {"name": "bill", "backlogEntries": 12, "dispatch": "entry-buckets", "type": "Key_Shared", "members": [
                   {"consumerName": "x", "memberId": "0a", "messagesPerSecond": 99.6,
                    "ranges": [{"start": 0, "end": 255}, {"start": 4096, "end": 65535}]},
                   {"consumerName": "y\\nz", "memberId": "0b", "messagesPerSecond": 0, "ranges": []}]}]},
              {"id": 1, "keyRange": {"start": 0, "end": 32767}, "state": "ACTIVE", "buckets": 2, "subscriptions": [],
               "error": "No answer."}]}
            """;

        assertThat(StatusTables.of(TopicStatus.from(new ObjectMapper().readTree(json))))
                .isEqualTo("""
                    topic://a/b/c is enabled.

                    SEGMENT  KEY RANGE  STATE   BUCKETS  BROKER
                    0        0000-ffff  SEALED  4        one:80
                    1        0000-7fff  ACTIVE  2        (no answer)

                    SUBSCRIPTION  SEGMENT  BACKLOG  DISPATCH       TYPE        CONSUMER  MEMBER  MSG/S  RANGES
                    audit         0        7        none           -           -         -       -      -
                    bill          0        12       entry-buckets  Key_Shared  x         0a      100    0000-00ff,1000-ffff
                    bill          0        12       entry-buckets  Key_Shared  y\\u000az  0b      0      -""");
    }
}
