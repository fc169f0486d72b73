package io.entrybuckets.admin.internal.quorum;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import io.entrybuckets.admin.internal.terminal.Failure;
import io.entrybuckets.admin.internal.terminal.Failure.Kind;
import io.entrybuckets.quorum.QuorumCheckpoint;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;

/** Where {@code quorum-read} keeps its checkpoint. */
record CheckpointFile(Path path) {
    /** More than any checkpoint takes. */
    private static final int MAX_BYTES = 16 << 20;

    /** Empty on the first run. */
    Optional<QuorumCheckpoint> load() throws Failure {
        try (InputStream in = Files.newInputStream(path)) {
            return Optional.of(QuorumCheckpoint.fromByteArray(in.readNBytes(MAX_BYTES)));
        } catch (NoSuchFileException firstRun) {
            return Optional.empty();
        } catch (IOException e) {
            throw Failure.usage("The checkpoint " + path + " cannot be used (" + Failure.detail(e)
                    + "): restore it, or move it away to resume from the acknowledgements.");
        }
    }

    /** A crash leaves the old checkpoint or the new one, never a part. */
    void store(QuorumCheckpoint checkpoint) throws Failure {
        Path next = path.resolveSibling(path.getFileName() + ".new");
        try {
            Files.write(next, checkpoint.toByteArray(), CREATE, TRUNCATE_EXISTING, WRITE, SYNC);
            Files.move(next, path, ATOMIC_MOVE);
        } catch (IOException e) {
            throw new Failure(
                    Kind.FAILED,
                    "The checkpoint " + path + " cannot be written (" + Failure.detail(e)
                            + "): check its directory. What was printed since the last one will come again.");
        }
    }
}
