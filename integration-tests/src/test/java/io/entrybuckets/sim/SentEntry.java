package io.entrybuckets.sim;

import io.entrybuckets.client.internal.member.Batch;
import io.entrybuckets.client.internal.member.Delivery;
import io.entrybuckets.proto.HashRange;
import io.entrybuckets.proto.internal.Offset;

/**
 * An entry on its way to a member, from a dispatcher of some era.
 *
 * @param sentAs how many entries all dispatchers had sent before it
 */
record SentEntry(Entry entry, int era, int sentAs) implements Batch<SentEntry.Received> {
    /** A message as the application gets it. */
    record Received(Message message, Delivery<Received> delivery, int failures, int era, int sentAs) {}

    @Override
    public Offset start() {
        return entry.start();
    }

    @Override
    public HashRange stamp() {
        return entry.stamp();
    }

    @Override
    public int size() {
        return entry.messages().size();
    }

    @Override
    public long cost() {
        return entry.cost();
    }

    @Override
    public int hash(int index) {
        return entry.messages().get(index).key.hash;
    }

    @Override
    public Received message(int index, Delivery<Received> delivery, int failures) {
        return new Received(entry.messages().get(index), delivery, failures, era, sentAs);
    }
}
