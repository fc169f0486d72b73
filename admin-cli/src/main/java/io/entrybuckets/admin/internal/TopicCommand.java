package io.entrybuckets.admin.internal;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.pulsar.admin.cli.extensions.CommandExecutionContext;
import org.apache.pulsar.admin.cli.extensions.CustomCommand;
import org.apache.pulsar.admin.cli.extensions.ParameterDescriptor;
import org.apache.pulsar.client.admin.PulsarAdmin;
import org.apache.pulsar.common.naming.TopicName;

/** A command whose argument is a topic. */
abstract class TopicCommand implements CustomCommand {
    private static final String TOPIC = "topic";

    private final String name;
    private final String description;
    private final List<ParameterDescriptor> options;

    TopicCommand(String name, String summary, String exampleArguments, ParameterDescriptor... options) {
        this.name = name;
        this.description = summary + "%nExample: " + String.join(" ", Commands.NAME, name, exampleArguments);
        this.options = List.of(options);
    }

    /** Does the work. {@code arguments} holds each option under its first name. */
    abstract void run(TopicName topic, Map<String, Object> arguments, Broker broker) throws Failure;

    @Override
    public final String name() {
        return name;
    }

    @Override
    public final String description() {
        return description;
    }

    @Override
    public final List<ParameterDescriptor> parameters() {
        ParameterDescriptor topic = ParameterDescriptor.builder()
                .names(List.of(TOPIC))
                .description("TOPIC (in public/default), TENANT/NAMESPACE/TOPIC or topic://TENANT/NAMESPACE/TOPIC.")
                .mainParameter(true)
                .required(true)
                .build();
        return Stream.concat(Stream.of(topic), options.stream()).toList();
    }

    @Override
    public final boolean execute(Map<String, Object> arguments, CommandExecutionContext context) throws Failure {
        TopicName topic = TopicNames.parse(String.valueOf(arguments.get(TOPIC)));
        run(topic, arguments, Broker.behind(admin(context)));
        return true;
    }

    /** pulsar-admin makes its client only now, from settings that nobody has checked. */
    private static PulsarAdmin admin(CommandExecutionContext context) throws Failure {
        try {
            return context.getPulsarAdmin();
        } catch (RuntimeException e) {
            throw new Failure(
                    Failure.Kind.USAGE,
                    "The connection settings cannot be used (" + Failure.detail(e) + "): correct that value in"
                            + " client.conf or in the flags, and look for spaces at the end of a line.");
        }
    }
}
