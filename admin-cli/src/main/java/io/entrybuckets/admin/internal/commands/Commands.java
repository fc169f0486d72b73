package io.entrybuckets.admin.internal.commands;

import java.util.List;
import org.apache.pulsar.admin.cli.extensions.CommandExecutionContext;
import org.apache.pulsar.admin.cli.extensions.CustomCommand;
import org.apache.pulsar.admin.cli.extensions.CustomCommandFactory;
import org.apache.pulsar.admin.cli.extensions.CustomCommandGroup;

/** The {@code entry-buckets} group of commands. */
public final class Commands implements CustomCommandFactory, CustomCommandGroup {
    public static final String NAME = "entry-buckets";
    public static final String SUMMARY = "Batched, key-ordered consumption of scalable and classic topics.";
    public static final List<Command> ALL = List.of(
            new ListCommand(),
            OptInCommand.enable(),
            OptInCommand.disable(),
            new StatusCommand(),
            new GetCommand(),
            new LocateCommand(),
            new PeekCommand(),
            new SkipCommand(),
            new SeekCommand(),
            new EvictCommand(),
            new RebalanceCommand(),
            new DeadLettersCommand(),
            new DoctorCommand());

    @Override
    public List<CustomCommandGroup> commandGroups(CommandExecutionContext context) {
        return List.of(this);
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public String description() {
        return SUMMARY + "%nExample: pulsar-admin entry-buckets enable orders";
    }

    @Override
    public List<CustomCommand> commands(CommandExecutionContext context) {
        return List.copyOf(ALL);
    }
}
