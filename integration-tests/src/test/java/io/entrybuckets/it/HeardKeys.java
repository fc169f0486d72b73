package io.entrybuckets.it;

import io.entrybuckets.client.KeyedConsumer;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A listener that notes the names of the calls that it gets. */
class HeardKeys implements KeyedConsumer.OwnershipListener {
    final List<String> calls = new CopyOnWriteArrayList<>();

    @Override
    public void assigned(KeyedConsumer.Keys keys) {
        calls.add("assigned");
    }

    @Override
    public void revoked(KeyedConsumer.Keys keys) {
        calls.add("revoked");
    }

    @Override
    public void lost(KeyedConsumer.Keys keys) {
        calls.add("lost");
    }
}
