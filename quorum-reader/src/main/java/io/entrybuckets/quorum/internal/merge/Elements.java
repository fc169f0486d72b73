package io.entrybuckets.quorum.internal.merge;

import io.entrybuckets.quorum.internal.merge.Voter.Head;
import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The votes of a closed ballot as a map that cannot be changed. A view, since most callers want only one element. */
final class Elements<E> extends AbstractMap<String, E> {
    private final List<Head<E>> heads;

    Elements(List<Head<E>> heads) {
        this.heads = heads;
    }

    @Override
    public Set<Entry<String, E>> entrySet() {
        return new AbstractSet<>() {
            @Override
            public int size() {
                return heads.size();
            }

            @Override
            public Iterator<Entry<String, E>> iterator() {
                Iterator<Head<E>> remaining = heads.iterator();
                return new Iterator<>() {
                    @Override
                    public boolean hasNext() {
                        return remaining.hasNext();
                    }

                    @Override
                    public Entry<String, E> next() {
                        Head<E> head = remaining.next();
                        return Map.entry(head.source(), head.element());
                    }
                };
            }
        };
    }
}
