package io.entrybuckets.admin.internal;

import io.entrybuckets.admin.internal.broker.ConnectionFlags;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Callable;
import org.apache.pulsar.admin.cli.extensions.CommandExecutionContext;
import org.apache.pulsar.admin.cli.extensions.CustomCommand;
import org.apache.pulsar.admin.cli.extensions.ParameterDescriptor;
import org.apache.pulsar.client.admin.PulsarAdmin;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/** Presents one of pulsar-admin's extension commands to picocli, and calls it the way that pulsar-admin does. */
final class Subcommand implements Callable<Integer> {
    private final CustomCommand command;
    private final ConnectionFlags connection;
    private final Map<String, String> environment;
    private final Map<String, ArgSpec> parameters = new HashMap<>();

    private Subcommand(CustomCommand command, ConnectionFlags connection, Map<String, String> environment) {
        this.command = command;
        this.connection = connection;
        this.environment = environment;
    }

    static CommandSpec of(CustomCommand command, ConnectionFlags connection, Map<String, String> environment) {
        Subcommand subcommand = new Subcommand(command, connection, environment);
        CommandSpec spec = CommandSpec.wrapWithoutInspection(subcommand);
        spec.usageMessage().abbreviateSynopsis(true).description(command.description());
        for (ParameterDescriptor parameter : command.parameters()) {
            ArgSpec argument = argument(parameter);
            subcommand.parameters.put(parameter.getNames().get(0), argument);
            spec.add(argument);
        }
        return spec;
    }

    private static ArgSpec argument(ParameterDescriptor parameter) {
        if (parameter.isMainParameter()) {
            return PositionalParamSpec.builder()
                    .paramLabel("<" + parameter.getNames().get(0) + ">")
                    .type(String.class)
                    .index("0")
                    .required(parameter.isRequired())
                    .description(parameter.getDescription())
                    .build();
        }
        Class<?> type = switch (parameter.getType()) {
            case STRING -> String.class;
            case INTEGER -> Integer.class;
            case BOOLEAN, BOOLEAN_FLAG -> Boolean.class;
        };
        return OptionSpec.builder(parameter.getNames().toArray(String[]::new))
                .type(type)
                .required(parameter.isRequired())
                .description(parameter.getDescription())
                .build();
    }

    @Override
    public Integer call() throws Exception {
        Map<String, Object> arguments = new HashMap<>();
        parameters.forEach((name, parameter) -> arguments.put(name, parameter.getValue()));
        try (PulsarAdmin admin = connection.open(environment)) {
            command.execute(arguments, new Context(admin));
        }
        return 0;
    }

    private record Context(PulsarAdmin admin) implements CommandExecutionContext {
        @Override
        public PulsarAdmin getPulsarAdmin() {
            return admin;
        }

        /** Our commands have no settings of their own. */
        @Override
        public Properties getConfiguration() {
            return new Properties();
        }
    }
}
