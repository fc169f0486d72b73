package io.entrybuckets.admin.internal;

/** {@code entry-buckets enable|disable [--namespace] NAME}. */
final class OptInCommand extends Command {
    private final boolean enabled;

    private OptInCommand(String name, String summary, boolean enabled) {
        super(name, summary, "orders", Parameters.TOPIC, Parameters.NAMESPACE);
        this.enabled = enabled;
    }

    static Command enable() {
        return new OptInCommand(
                "enable",
                "Let entry-buckets consumers subscribe to a topic, or to all that a namespace has and will have.",
                true);
    }

    static Command disable() {
        return new OptInCommand("disable", "Leave a topic, or a whole namespace, to stock consumers again.", false);
    }

    @Override
    void run(Call call) throws Failure {
        String method = enabled ? "PUT" : "DELETE";
        String done = (enabled ? "Enabled" : "Disabled") + " entry-buckets on ";
        if (call.has(Parameters.NAMESPACE)) {
            call.broker().change(method, TopicNames.namespaceRoute(call.argument()));
            call.done(
                    Call.json().put("namespace", call.argument()).put("enabled", enabled),
                    done + "every present and future topic of " + call.argument() + ".");
        } else {
            call.broker().change(method, call.route(""));
            call.done(
                    Call.json().put("topic", call.topic().toString()).put("enabled", enabled),
                    done + call.topic() + ".");
        }
    }
}
