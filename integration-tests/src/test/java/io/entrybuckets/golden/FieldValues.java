package io.entrybuckets.golden;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The fields that are set in generated messages, found by their accessors. */
final class FieldValues {
    /** By the path from the outermost message. */
    final Map<String, Object> values = new TreeMap<>();

    /** For each field of each message that was met, as {@code PbRange.Start}, whether it was ever set. */
    final Map<String, Boolean> isSet = new TreeMap<>();

    FieldValues add(String path, Object value) throws ReflectiveOperationException {
        Class<?> type = value.getClass();
        if (!type.getSimpleName().startsWith("Pb")) {
            values.put(path, value);
            return this;
        }
        for (Method accessor : type.getMethods()) {
            String name = accessor.getName();
            if (name.matches("has[A-Z].*")) {
                String field = name.substring("has".length());
                boolean has = (boolean) accessor.invoke(value);
                add(path, type, field, has ? List.of(getter(type, field).invoke(value)) : List.of());
            } else if (name.matches("get.*At") && accessor.getParameterCount() == 1) {
                String field = name.substring("get".length(), name.length() - "At".length());
                String plural = field.replaceFirst("y$", "(y|ie)") + "e?s";
                int count = (int) getter(type, plural + "Count").invoke(value);
                List<Object> elements = new ArrayList<>();
                for (int i = 0; i < count; i++) {
                    elements.add(accessor.invoke(value, i));
                }
                add(path, type, field, elements);
            }
        }
        return this;
    }

    private static Method getter(Class<?> type, String namePattern) {
        return Stream.of(type.getMethods())
                .filter(method -> method.getName().matches("(get|is)" + namePattern))
                .findAny()
                .orElseThrow();
    }

    private void add(String path, Class<?> type, String field, List<?> elements) throws ReflectiveOperationException {
        isSet.merge(type.getSimpleName() + "." + field, !elements.isEmpty(), Boolean::logicalOr);
        for (int i = 0; i < elements.size(); i++) {
            add(path + "." + field + "[" + i + "]", elements.get(i));
        }
    }
}
