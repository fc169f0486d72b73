package io.entrybuckets.quorum;

import io.entrybuckets.quorum.internal.flow.MergeProcessor;
import io.entrybuckets.quorum.internal.merge.MergeSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Flow;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A merge between scripted sources and a subscriber that keeps what it gets, with a timer that the test turns. */
final class Rig implements Flow.Subscriber<MergeEvent<Rig.Item>> {
    /** Items with one value are equivalent, whatever their note. */
    record Item(long offset, String value, String note) {}

    record Opened(String name, int version, long afterOffset, Script<Item> script) {}

    final Script<Quorum<Integer>> configurations = new Script<>();
    final List<Opened> opened = new ArrayList<>();
    final List<MergeEvent<Item>> events = new ArrayList<>();
    final OrderedBucketMerge<Integer, Item> merge;
    Flow.Subscription subscription;
    Throwable failure;
    boolean completed;
    private Runnable nextTick;

    Rig(int lookAhead, int controlEvents, int history) {
        MergeSettings<Item> settings =
                new MergeSettings<>(Item::offset, Item::value, -1, lookAhead, controlEvents, history);
        merge = new MergeProcessor<>(this::open, settings, tick -> nextTick = tick);
        configurations.subscribe(merge);
        merge.subscribe(this);
    }

    static Item item(long offset, String value) {
        return new Item(offset, value, "");
    }

    static Quorum<Integer> quorum(int threshold, String... names) {
        return new Quorum<>(Stream.of(names).collect(Collectors.toMap(name -> name, name -> 1)), threshold);
    }

    /** The source that was last opened under a name. */
    Script<Item> source(String name) {
        return opened.stream()
                .filter(source -> source.name().equals(name))
                .reduce((earlier, later) -> later)
                .orElseThrow()
                .script();
    }

    void tick(int times) {
        for (int i = 0; i < times; i++) {
            Runnable due = nextTick;
            nextTick = () -> {};
            due.run();
        }
    }

    /** Returns the events so far, and forgets them. */
    List<MergeEvent<Item>> take() {
        List<MergeEvent<Item>> taken = List.copyOf(events);
        events.clear();
        return taken;
    }

    List<Item> agreed() {
        return events.stream()
                .flatMap(event ->
                        event instanceof MergeEvent.Agreed<Item> agreed ? Stream.of(agreed.element()) : Stream.empty())
                .toList();
    }

    boolean isFinished() {
        return merge.completion().toCompletableFuture().isDone();
    }

    private OrderedBucketMerge.Source<Item> open(String name, Integer version, long afterOffset) {
        if (version < 0) {
            throw new IllegalStateException("no such host");
        }
        Script<Item> script = new Script<>();
        opened.add(new Opened(name, version, afterOffset, script));
        return script.asSource();
    }

    @Override
    public void onSubscribe(Flow.Subscription given) {
        subscription = given;
    }

    @Override
    public void onNext(MergeEvent<Item> event) {
        events.add(event);
    }

    @Override
    public void onError(Throwable cause) {
        failure = cause;
    }

    @Override
    public void onComplete() {
        completed = true;
    }
}
