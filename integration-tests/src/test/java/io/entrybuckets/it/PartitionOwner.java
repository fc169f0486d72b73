package io.entrybuckets.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.entrybuckets.client.EntryBuckets;
import io.entrybuckets.client.KeyedConsumer;
import io.entrybuckets.testkit.Checker;
import io.entrybuckets.testkit.Deployment;
import io.entrybuckets.testkit.Payload;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.apache.pulsar.common.naming.TopicName;

/** A member that fails if it is handed a key that its listener has not been given, in that topic or partition. */
final class PartitionOwner implements KeyedConsumer.OwnershipListener {
    private final Map<String, Set<Integer>> owned = new ConcurrentHashMap<>();

    static PartitionOwner join(Group group, String name) throws Exception {
        PartitionOwner owner = new PartitionOwner();
        Checker.Tally tally = group.tally(name);
        group.own(EntryBuckets.keyed(group.consumer().consumerName(name))
                .listener(owner)
                .process(1, message -> {
                    Payload payload = Payload.decode(message.value());
                    String topic = Deployment.isClassic(message.topic())
                            ? message.topic()
                            : TopicName.get(group.topic).toScalableTopic().toString();
                    // A handler's failure is retried, so this shows as a message that never arrives.
                    assertThat(owner.owned.get(topic)).contains(payload.key());
                    tally.handle(payload);
                }));
        return owner;
    }

    /** Those in which it has keys. */
    List<String> topics() {
        return owned.keySet().stream()
                .filter(topic -> !owned.get(topic).isEmpty())
                .sorted()
                .toList();
    }

    @Override
    public void assigned(KeyedConsumer.Keys keys) {
        owned.computeIfAbsent(keys.topic(), topic -> ConcurrentHashMap.newKeySet())
                .addAll(numbers(keys));
    }

    @Override
    public void revoked(KeyedConsumer.Keys keys) {
        owned.get(keys.topic()).removeAll(numbers(keys));
    }

    private static List<Integer> numbers(KeyedConsumer.Keys keys) {
        return IntStream.range(0, Group.KEYS)
                .filter(key -> keys.contains(Payload.keyName(key)))
                .boxed()
                .toList();
    }
}
