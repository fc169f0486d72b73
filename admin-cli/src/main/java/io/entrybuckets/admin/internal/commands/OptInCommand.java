package io.entrybuckets.admin.internal.commands;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.entrybuckets.admin.internal.terminal.Failure;
import java.util.stream.Stream;
import org.apache.pulsar.admin.cli.extensions.ParameterDescriptor;

/** {@code entry-buckets enable|disable [--namespace] NAME}. */
final class OptInCommand extends Command {
    private static final ParameterDescriptor KEY_INDEX =
            Parameters.flag("--key-index", "Keep an index, so that 'get --key' needs no scan.");
    private static final ParameterDescriptor NO_KEY_INDEX = Parameters.flag("--no-key-index", "Drop that index.");

    private final boolean enabled;

    private OptInCommand(String name, String summary, boolean enabled, ParameterDescriptor... parameters) {
        super(name, summary, "orders", parameters);
        this.enabled = enabled;
    }

    static Command enable() {
        return new OptInCommand(
                "enable",
                "Let entry-buckets consumers subscribe to a topic, or to all that a namespace has and will have.",
                true,
                Parameters.TOPIC,
                Parameters.NAMESPACE,
                KEY_INDEX,
                NO_KEY_INDEX);
    }

    static Command disable() {
        return new OptInCommand(
                "disable",
                "Leave a topic, or a whole namespace, to stock consumers again.",
                false,
                Parameters.TOPIC,
                Parameters.NAMESPACE);
    }

    @Override
    void run(Call call) throws Failure {
        String method = enabled ? "PUT" : "DELETE";
        String done = (enabled ? "Enabled" : "Disabled") + " entry-buckets on ";
        if (Stream.of(KEY_INDEX, NO_KEY_INDEX, Parameters.NAMESPACE)
                        .filter(call::has)
                        .count()
                > 1) {
            throw Failure.usage(
                    "A key index is chosen for one topic: give only one of --key-index, --no-key-index and --namespace.");
        }
        if (call.has(Parameters.NAMESPACE)) {
            call.broker().change(method, NameArgument.namespaceRoute(call.argument()));
            call.done(
                    Call.json().put("namespace", call.argument()).put("enabled", enabled),
                    done + "every present and future topic of " + call.argument() + ".");
            return;
        }
        ObjectNode json = Call.json().put("topic", call.topic().toString()).put("enabled", enabled);
        if (call.has(KEY_INDEX) || call.has(NO_KEY_INDEX)) {
            boolean indexed = call.has(KEY_INDEX);
            call.broker().change(method, call.route("").with("keyIndex", Boolean.toString(indexed)));
            call.done(
                    json.put("keyIndex", indexed),
                    done + call.topic() + (indexed ? ", with" : ", without") + " a key index.");
        } else {
            call.broker().change(method, call.route(""));
            call.done(json, done + call.topic() + ".");
        }
    }
}
