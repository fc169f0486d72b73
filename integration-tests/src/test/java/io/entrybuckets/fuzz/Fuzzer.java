package io.entrybuckets.fuzz;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** What {@code bin/fuzz} runs: first {@link #main}, and then Jazzer on each parser. */
public final class Fuzzer {
    private static Parser parser;

    private Fuzzer() {}

    /** Takes a directory and the names of some parsers, or none for all. Starts each one's corpus, and prints its name. */
    public static void main(String[] arguments) throws IOException {
        List<String> known = Stream.of(Parser.values())
                .map(each -> each.name().toLowerCase(Locale.ROOT))
                .toList();
        for (String name : arguments.length == 1 ? known : List.of(arguments).subList(1, arguments.length)) {
            if (!known.contains(name)) {
                System.err.println("There is no parser '" + name + "'. Choose from: " + String.join(", ", known) + ".");
                System.exit(2);
            }
            Path corpus = Files.createDirectories(Path.of(arguments[0], name));
            for (byte[] sample : named(name).samples()) {
                Files.write(corpus.resolve("sample" + Arrays.hashCode(sample)), sample);
            }
            System.out.println(name);
        }
    }

    public static void fuzzerInitialize() {
        parser = named(System.getProperty("parser"));
    }

    public static void fuzzerTestOneInput(byte[] input) {
        parser.accepts(input);
    }

    private static Parser named(String name) {
        return Parser.valueOf(name.toUpperCase(Locale.ROOT));
    }
}
