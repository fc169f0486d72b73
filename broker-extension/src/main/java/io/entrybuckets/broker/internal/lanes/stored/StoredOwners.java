package io.entrybuckets.broker.internal.lanes.stored;

import io.entrybuckets.proto.internal.Ranges;
import io.entrybuckets.proto.internal.pb.PbOwner;
import io.entrybuckets.proto.internal.pb.PbOwners;
import io.entrybuckets.proto.internal.wire.Fields;
import io.entrybuckets.proto.internal.wire.MalformedException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;

/**
 * Who owns which lanes, as it is stored in a cursor property before a new owner gets its first entry.
 *
 * @param runCeiling where the next dispatcher starts its run ids, so that they only ever rise
 */
public record StoredOwners(long runCeiling, List<Owner> owners) {
    /** Stands for no owner. No consumer has this id. */
    public static final long NOBODY = 0;

    public static final StoredOwners NONE = new StoredOwners(0, List.of());

    private static final int VERSION = 1;

    /** Leaves room to count on without overflow. A client can seed the stored record, so ids are checked. */
    public static final long MAX_RUN_ID = Long.MAX_VALUE / 4 * 3;

    /** Ranges that a member has owned without a break since a run. What it reports from earlier runs is void. */
    public record Owner(long memberId, long firstRun, Ranges ranges) {}

    public String encode() {
        PbOwners out = new PbOwners().setVersion(VERSION).setRunCeiling(runCeiling);
        for (Owner owner : owners) {
            PbOwner part = out.addOwner().setMember(owner.memberId()).setFirstRun(owner.firstRun());
            Fields.write(owner.ranges(), part::addRange);
        }
        return Base64.getEncoder().encodeToString(out.toByteArray());
    }

    public static StoredOwners decode(String text) throws MalformedException {
        try {
            PbOwners stored = new PbOwners();
            stored.parseFrom(Base64.getDecoder().decode(text));
            Fields.checkVersion(stored.getVersion(), VERSION);
            List<Owner> owners = new ArrayList<>();
            Ranges taken = Ranges.NONE;
            for (PbOwner owner : stored.getOwnersList()) {
                Ranges ranges = Fields.read(owner.getRangesList());
                if (owner.getMember() == NOBODY
                        || owner.getFirstRun() > stored.getRunCeiling()
                        || !taken.intersect(ranges).isEmpty()) {
                    throw new IllegalArgumentException("its owners contradict each other");
                }
                taken = taken.union(ranges);
                owners.add(new Owner(owner.getMember(), checkRunId(owner.getFirstRun()), ranges));
            }
            return new StoredOwners(checkRunId(stored.getRunCeiling()), owners);
        } catch (RuntimeException e) {
            throw new MalformedException("record of owners", e);
        }
    }

    static long checkRunId(long id) {
        if (id < 0 || id > MAX_RUN_ID) {
            throw new IllegalArgumentException(id + " is not a run id");
        }
        return id;
    }
}
