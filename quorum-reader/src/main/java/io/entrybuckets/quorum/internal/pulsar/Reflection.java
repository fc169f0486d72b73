package io.entrybuckets.quorum.internal.pulsar;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Method;

/** Reaches what Pulsar's v5 client does not publish. Keep each member in a constant, so that a missing one shows at the start. */
final class Reflection {
    interface Finder<M> {
        M in(Class<?> type) throws ReflectiveOperationException;
    }

    private Reflection() {}

    static <M extends AccessibleObject> M find(String type, Finder<M> finder) {
        try {
            M member = finder.in(Class.forName("org.apache.pulsar.client.impl.v5." + type));
            member.setAccessible(true);
            return member;
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(
                    "Pulsar's client lacks " + e.getMessage() + ": use the unshaded pulsar-client-v5 5.0", e);
        }
    }

    static Method method(String type, String name, Class<?>... parameters) {
        return find(type, found -> found.getDeclaredMethod(name, parameters));
    }
}
