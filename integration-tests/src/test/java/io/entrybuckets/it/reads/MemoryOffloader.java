package io.entrybuckets.it.reads;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.bookkeeper.client.api.LedgerEntry;
import org.apache.bookkeeper.client.api.LedgerMetadata;
import org.apache.bookkeeper.client.api.ReadHandle;
import org.apache.bookkeeper.client.impl.LedgerEntriesImpl;
import org.apache.bookkeeper.client.impl.LedgerEntryImpl;
import org.apache.bookkeeper.common.util.OrderedScheduler;
import org.apache.bookkeeper.mledger.LedgerOffloader;
import org.apache.bookkeeper.mledger.LedgerOffloaderFactory;
import org.apache.bookkeeper.mledger.LedgerOffloaderStats;
import org.apache.pulsar.common.policies.data.OffloadPolicies;
import org.apache.pulsar.common.policies.data.OffloadPoliciesImpl;

/** Tiered storage in a broker's heap, so that the test needs no object store. */
public final class MemoryOffloader implements LedgerOffloader, LedgerOffloaderFactory<MemoryOffloader> {
    /** Pulsar accepts only the names of its own drivers. */
    static final String DRIVER = "filesystem";

    private final Map<Long, ReadHandle> ledgers = new ConcurrentHashMap<>();
    private volatile OffloadPolicies policies;

    /** Makes the NAR that a broker loads this class from. */
    static void install(Path directory) throws IOException {
        String name = MemoryOffloader.class.getName();
        try (var nar = new ZipOutputStream(Files.newOutputStream(directory.resolve("memory.nar")));
                var code = MemoryOffloader.class.getResourceAsStream("MemoryOffloader.class")) {
            nar.putNextEntry(new ZipEntry("META-INF/bundled-dependencies/README"));
            nar.putNextEntry(new ZipEntry("META-INF/services/pulsar-offloader.yaml"));
            nar.write(("name: memory\noffloaderFactoryClass: " + name + "\n").getBytes(UTF_8));
            nar.putNextEntry(new ZipEntry(name.replace('.', '/') + ".class"));
            code.transferTo(nar);
        }
    }

    @Override
    public CompletableFuture<Void> offload(ReadHandle ledger, UUID uid, Map<String, String> extra) {
        return ledger.readAsync(0, ledger.getLastAddConfirmed()).thenAccept(read -> {
            List<byte[]> entries = new ArrayList<>();
            try (read) {
                read.forEach(entry -> entries.add(entry.getEntryBytes()));
            }
            ledgers.put(ledger.getId(), handle(ledger.getId(), ledger.getLedgerMetadata(), entries));
        });
    }

    private static ReadHandle handle(long id, LedgerMetadata metadata, List<byte[]> entries) {
        return (ReadHandle) Proxy.newProxyInstance(
                ReadHandle.class.getClassLoader(),
                new Class<?>[] {ReadHandle.class},
                (proxy, method, arguments) -> switch (method.getName()) {
                    case "getId" -> id;
                    case "getLedgerMetadata" -> metadata;
                    case "getLastAddConfirmed" -> entries.size() - 1L;
                    case "getLength" -> metadata.getLength();
                    case "isClosed" -> true;
                    case "closeAsync" -> CompletableFuture.completedFuture(null);
                    case "readAsync", "readUnconfirmedAsync" ->
                        CompletableFuture.completedFuture(LedgerEntriesImpl.create(LongStream.rangeClosed(
                                        (long) arguments[0], (long) arguments[1])
                                .<LedgerEntry>mapToObj(entry -> LedgerEntryImpl.create(
                                        id,
                                        entry,
                                        entries.get((int) entry).length,
                                        Unpooled.wrappedBuffer(entries.get((int) entry))))
                                .collect(Collectors.toList())));
                    default ->
                        method.isDefault()
                                ? java.lang.reflect.InvocationHandler.invokeDefault(proxy, method, arguments)
                                : method.invoke(id, arguments);
                });
    }

    @Override
    public CompletableFuture<ReadHandle> readOffloaded(long ledgerId, UUID uid, Map<String, String> driver) {
        return CompletableFuture.completedFuture(ledgers.get(ledgerId));
    }

    @Override
    public CompletableFuture<Void> deleteOffloaded(long ledgerId, UUID uid, Map<String, String> driver) {
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public String getOffloadDriverName() {
        return DRIVER;
    }

    @Override
    public OffloadPolicies getOffloadPolicies() {
        return policies;
    }

    @Override
    public boolean isDriverSupported(String driver) {
        return driver.equals(DRIVER);
    }

    @Override
    public MemoryOffloader create(OffloadPoliciesImpl given, Map<String, String> user, OrderedScheduler scheduler) {
        policies = given;
        return this;
    }

    @Override
    public MemoryOffloader create(
            OffloadPoliciesImpl given,
            Map<String, String> user,
            OrderedScheduler scheduler,
            LedgerOffloaderStats stats) {
        return create(given, user, scheduler);
    }

    @Override
    public void close() {}
}
