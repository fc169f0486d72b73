package io.entrybuckets.admin.internal.terminal;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Left-aligned columns under a header. A cell is never wrapped or cut, so a name can be copied out of it. */
public final class Table {
    private static final int GAP = 2;

    private final List<List<String>> rows = new ArrayList<>();

    public Table(String... header) {
        rows.add(List.of(header));
    }

    /** Adds a row. A cell that is null or empty shows as a dash. */
    public void add(@Nullable Object... cells) {
        rows.add(Arrays.stream(cells)
                .map(cell -> Terminal.text(Objects.toString(cell, "")))
                .map(text -> text.isEmpty() ? "-" : text)
                .toList());
    }

    public boolean isEmpty() {
        return rows.size() == 1;
    }

    @Override
    public String toString() {
        String format = IntStream.range(0, rows.get(0).size())
                .mapToObj(column -> "%-" + (width(column) + GAP) + "s")
                .collect(Collectors.joining());
        return rows.stream()
                .map(row -> format.formatted(row.toArray()).stripTrailing())
                .collect(Collectors.joining("\n"));
    }

    private int width(int column) {
        return rows.stream().mapToInt(row -> row.get(column).length()).max().orElseThrow();
    }
}
