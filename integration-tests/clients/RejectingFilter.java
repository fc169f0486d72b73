import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.bookkeeper.mledger.Entry;
import org.apache.bookkeeper.mledger.Position;
import org.apache.pulsar.broker.service.plugin.EntryFilter;
import org.apache.pulsar.broker.service.plugin.FilterContext;

/** Rejects the entries of one producer, and puts off those of another once. */
public class RejectingFilter implements EntryFilter {
    private final Set<Position> seen = ConcurrentHashMap.newKeySet();

    @Override
    public FilterResult filterEntry(Entry entry, FilterContext context) {
        return switch (context.getMsgMetadata().getProducerName()) {
            case "rejected" -> FilterResult.REJECT;
            case "put-off" -> seen.add(entry.getPosition()) ? FilterResult.RESCHEDULE : FilterResult.ACCEPT;
            default -> FilterResult.ACCEPT;
        };
    }

    @Override
    public void close() {}
}
