package io.entrybuckets.admin.internal.commands;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.entrybuckets.admin.internal.broker.Route;
import io.entrybuckets.admin.internal.terminal.Failure;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.pulsar.admin.cli.extensions.ParameterDescriptor;

/** {@code entry-buckets enable|disable [--namespace] NAME}. */
final class OptInCommand extends Command {
    private static final ParameterDescriptor KEY_INDEX =
            Parameters.flag("--key-index", "Keep an index, so that 'get --key' needs no scan.");
    private static final ParameterDescriptor NO_KEY_INDEX = Parameters.flag("--no-key-index", "Drop that index.");

    private static final ParameterDescriptor KEY_SHARED =
            Parameters.flag("--key-shared", "Keep key order for stock Key_Shared consumers too, with batching on.");
    private static final ParameterDescriptor NO_KEY_SHARED =
            Parameters.flag("--no-key-shared", "Give those back to Pulsar's own dispatcher, once that is safe.");
    private static final ParameterDescriptor SUBSCRIPTION =
            Parameters.option("--subscription", "Do either for this subscription alone.", false);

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
                KEY_SHARED,
                NO_KEY_SHARED,
                SUBSCRIPTION,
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
        check(call);
        boolean namespace = call.has(Parameters.NAMESPACE);
        Route route = namespace ? NameArgument.namespaceRoute(call.argument()) : call.route("");
        String name = namespace ? call.argument() : call.topic().toString();
        ObjectNode json =
                Call.json().put(namespace ? "namespace" : "topic", name).put("enabled", enabled);
        StringBuilder done = new StringBuilder((enabled ? "Enabled" : "Disabled") + " entry-buckets on "
                + (namespace ? "every present and future topic of " : "") + name);
        if (call.has(KEY_INDEX) || call.has(NO_KEY_INDEX)) {
            route = route.with("keyIndex", Boolean.toString(call.has(KEY_INDEX)));
            json.put("keyIndex", call.has(KEY_INDEX));
            done.append(call.has(KEY_INDEX) ? ", with" : ", without").append(" a key index");
        }
        done.append('.');
        if (call.has(KEY_SHARED) || call.has(NO_KEY_SHARED)) {
            Optional<String> subscription = call.value(SUBSCRIPTION);
            route = route.with("keyShared", Boolean.toString(call.has(KEY_SHARED)))
                    .with("subscription", subscription);
            json.put("keyShared", call.has(KEY_SHARED));
            subscription.ifPresent(one -> json.put("subscription", one));
            done.append(" Stock Key_Shared consumers")
                    .append(subscription
                            .map(one -> " of subscription '" + one + "'")
                            .orElse(""))
                    .append(
                            call.has(KEY_SHARED)
                                    ? " now keep key order with batching on."
                                    : " are served by Pulsar's own dispatcher.");
        }
        call.broker().change(enabled ? "PUT" : "DELETE", route).ifPresent(warning -> {
            json.put("warning", warning);
            done.append(' ').append(warning);
        });
        call.done(json, done.toString());
    }

    private static void check(Call call) throws Failure {
        if (Stream.of(KEY_INDEX, NO_KEY_INDEX, Parameters.NAMESPACE)
                        .filter(call::has)
                        .count()
                > 1) {
            throw Failure.usage(
                    "A key index is chosen for one topic: give only one of --key-index, --no-key-index and --namespace.");
        } else if (call.has(KEY_SHARED) && call.has(NO_KEY_SHARED)) {
            throw Failure.usage(
                    "The two options contradict each other: give only one of --key-shared and --no-key-shared.");
        } else if (call.value(SUBSCRIPTION).isPresent() && !call.has(KEY_SHARED) && !call.has(NO_KEY_SHARED)) {
            throw Failure.usage(
                    "A whole topic is enabled, not one subscription: give --key-shared or --no-key-shared with --subscription.");
        }
    }
}
