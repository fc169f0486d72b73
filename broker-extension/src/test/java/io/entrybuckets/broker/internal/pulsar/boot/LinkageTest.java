package io.entrybuckets.broker.internal.pulsar.boot;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.bookkeeper.mledger.ManagedCursor;
import org.apache.pulsar.broker.service.AbstractBaseDispatcher;
import org.apache.pulsar.broker.service.Consumer;
import org.apache.pulsar.broker.service.StickyKeyDispatcher;
import org.junit.jupiter.api.Test;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** The start-up check, against a Pulsar 5.0 that has been changed as a later version might be. */
class LinkageTest {
    @Test
    void nothingIsMissingFromTheVersionThatWeAreBuiltFor() throws Exception {
        assertThat(missingIf(Object.class, writer -> writer)).isEmpty();
    }

    @Test
    void methodThatWeCallIsNamed() throws Exception {
        assertThat(missingIf(ManagedCursor.class, without("setAlwaysInactive")))
                .containsExactly("org.apache.bookkeeper.mledger.ManagedCursor.setAlwaysInactive");
    }

    @Test
    void methodThatWeInheritIsNamed() throws Exception {
        assertThat(missingIf(AbstractBaseDispatcher.class, without("acquirePermitsForDeliveredMessages")))
                .singleElement()
                .asString()
                .endsWith("BucketDispatcher.acquirePermitsForDeliveredMessages");
    }

    @Test
    void methodThatWeOverrideIsNamed() throws Exception {
        assertThat(missingIf(Consumer.class, without("messageAcked")))
                .contains("org.apache.pulsar.broker.service.Consumer.messageAcked");
    }

    @Test
    void newAbstractMethodIsNamed() throws Exception {
        UnaryOperator<ClassVisitor> added = writer -> new ClassVisitor(Opcodes.ASM9, writer) {
            @Override
            public void visitEnd() {
                visitMethod(Opcodes.ACC_PUBLIC | Opcodes.ACC_ABSTRACT, "brandNew", "()V", null, null);
                super.visitEnd();
            }
        };

        assertThat(missingIf(StickyKeyDispatcher.class, added))
                .containsExactly("a default for org.apache.pulsar.broker.service.StickyKeyDispatcher.brandNew");
    }

    private static UnaryOperator<ClassVisitor> without(String method) {
        return writer -> new ClassVisitor(Opcodes.ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String generic, String[] thrown) {
                return name.equals(method) ? null : super.visitMethod(access, name, type, generic, thrown);
            }
        };
    }

    private static List<String> missingIf(Class<?> changed, UnaryOperator<ClassVisitor> change) throws Exception {
        ClassLoader broker = new ClassLoader(LinkageTest.class.getClassLoader()) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                Class<?> loaded = findLoadedClass(name);
                if (loaded != null || !name.matches("(io.entrybuckets|org.apache.(pulsar|bookkeeper))\\..*")) {
                    return loaded != null ? loaded : super.loadClass(name, resolve);
                }
                try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
                    byte[] bytes = in.readAllBytes();
                    if (name.equals(changed.getName())) {
                        ClassWriter writer = new ClassWriter(0);
                        new ClassReader(bytes).accept(change.apply(writer), 0);
                        bytes = writer.toByteArray();
                    }
                    return defineClass(name, bytes, 0, bytes.length);
                } catch (IOException e) {
                    throw new ClassNotFoundException(name, e);
                }
            }
        };
        Method missingFor =
                broker.loadClass(Linkage.class.getName()).getDeclaredMethod("missingFor", List.class, List.class);
        missingFor.setAccessible(true);
        List<Class<?>> roots = List.of(broker.loadClass(SegmentTopicFactory.class.getName()));
        return ((Set<?>) missingFor.invoke(null, roots, List.of(EntryBucketsHandler.class)))
                .stream().map(String::valueOf).toList();
    }
}
