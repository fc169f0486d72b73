package io.entrybuckets.broker.internal.pulsar.boot;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.ClassUtils;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Type;

/**
 * Finds what our classes need of the broker's and it does not have. The JVM would find that out only at the first use,
 * in the middle of somebody's dispatch, and would never notice an override that no longer overrides anything.
 *
 * <p>The needs are read from our own class files, so no list of them can go stale.
 */
final class Linkage {
    private static final String OURS = "io.entrybuckets.";

    // The kinds of constant in a class file.
    private static final int CLASS = 7;
    private static final int FIELD = 9;
    private static final int METHOD = 10;
    private static final int INTERFACE_METHOD = 11;

    /** Pulsar 4 makes every sticky-key dispatcher declare it, and Pulsar 5 has dropped it. */
    private static final String OPTIONAL_OVERRIDE = "isClassic";

    private final ClassLoader loader;
    private final Set<String> seen = new HashSet<>();
    private final Deque<String> unvisited = new ArrayDeque<>();
    private final SortedSet<String> missing = new TreeSet<>();

    private Linkage(ClassLoader loader) {
        this.loader = loader;
    }

    /** Returns what is missing for some classes and for all of ours that they lead to, without passing an unused one. */
    static SortedSet<String> missingFor(List<Class<?>> roots, List<Class<?>> unused) {
        Linkage linkage = new Linkage(roots.get(0).getClassLoader());
        unused.forEach(type -> linkage.seen.add(type.getName()));
        roots.forEach(type -> linkage.unvisited.add(type.getName()));
        while (!linkage.unvisited.isEmpty()) {
            linkage.visit(linkage.unvisited.pop());
        }
        return linkage.missing;
    }

    private void visit(String name) {
        ClassReader file = read(name);
        char[] buffer = new char[file.getMaxStringLength()];
        for (int item = 1; item < file.getItemCount(); item++) {
            int at = file.getItem(item);
            // A long or a double takes two slots, and the second has no offset.
            int kind = at == 0 ? 0 : file.readByte(at - 1);
            if (kind == CLASS) {
                needClass(Type.getObjectType(file.readUTF8(at, buffer)));
            } else if (kind == FIELD || kind == METHOD || kind == INTERFACE_METHOD) {
                int member = file.getItem(file.readUnsignedShort(at + 2));
                Type owner = Type.getObjectType(file.readClass(at, buffer));
                needMember(owner, file.readUTF8(member, buffer), file.readUTF8(member + 2, buffer));
            }
        }
        attempt(name, () -> checkAsSubclass(loader.loadClass(name)));
    }

    private void needClass(Type type) {
        String name = type.getClassName();
        if (isForeignToJava(type) && seen.add(name)) {
            attempt(name, name.startsWith(OURS) ? () -> unvisited.add(name) : () -> loader.loadClass(name));
        }
    }

    private void needMember(Type owner, String name, String descriptor) {
        if (isForeignToJava(owner) && seen.add(owner + name + descriptor)) {
            attempt(owner.getClassName() + "." + name, () -> {
                Class<?> type = loader.loadClass(owner.getClassName());
                if (!descriptor.startsWith("(")) {
                    if (FieldUtils.getField(type, name, true) == null) {
                        throw new NoSuchFieldException(name);
                    }
                    return;
                }
                MethodType signature = MethodType.fromMethodDescriptorString(descriptor, loader);
                // A class of ours that is closed to this one would hide that a method it inherits has gone.
                MethodHandles.Lookup lookup = type.getName().startsWith(OURS)
                        ? MethodHandles.privateLookupIn(type, MethodHandles.lookup())
                        : MethodHandles.lookup();
                if (name.equals("<init>")) {
                    lookup.findConstructor(type, signature);
                } else {
                    lookup.findVirtual(type, name, signature);
                }
            });
        }
    }

    /** In a subclass of Pulsar's, a public or protected method is there to override, and no abstract one may be left. */
    private void checkAsSubclass(Class<?> type) {
        Class<?> base = type.getSuperclass();
        if (base == null || !base.getName().startsWith("org.apache.")) {
            return;
        }
        Set<String> inherited = Stream.concat(
                        ClassUtils.getAllSuperclasses(type).stream(), ClassUtils.getAllInterfaces(type).stream())
                .flatMap(parent -> Stream.of(parent.getDeclaredMethods()))
                .map(Linkage::signature)
                .collect(Collectors.toSet());
        Stream.of(type.getDeclaredMethods())
                .filter(method -> (method.getModifiers() & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0
                        && !Modifier.isStatic(method.getModifiers())
                        && !method.getName().equals(OPTIONAL_OVERRIDE))
                // One form of a method is enough: the others are for other versions.
                .collect(Collectors.toMap(
                        Method::getName, method -> inherited.contains(signature(method)), Boolean::logicalOr))
                .forEach((method, overrides) -> {
                    if (!overrides) {
                        missing.add(base.getName() + "." + method);
                    }
                });
        Stream.of(type.getMethods())
                .filter(method -> Modifier.isAbstract(method.getModifiers()))
                .forEach(method -> missing.add(
                        "a default for " + method.getDeclaringClass().getName() + "." + method.getName()));
    }

    private interface Lookup {
        void run() throws ReflectiveOperationException;
    }

    private void attempt(String what, Lookup lookup) {
        try {
            lookup.run();
        } catch (IllegalAccessException itIsThere) {
            // It is static, or not for this class to call.
        } catch (ClassNotFoundException | NoClassDefFoundError absent) {
            missing.add(String.valueOf(absent.getMessage()).replace('/', '.'));
        } catch (TypeNotPresentException absent) {
            missing.add(absent.typeName());
        } catch (ReflectiveOperationException | LinkageError absent) {
            missing.add(what);
        }
    }

    private ClassReader read(String name) {
        try (InputStream in = loader.getResourceAsStream(name.replace('.', '/') + ".class")) {
            return new ClassReader(requireNonNull(in, name));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static boolean isForeignToJava(Type type) {
        return type.getSort() == Type.OBJECT && !type.getClassName().startsWith("java.");
    }

    private static String signature(Method method) {
        return method.getName() + Type.getMethodDescriptor(method);
    }
}
