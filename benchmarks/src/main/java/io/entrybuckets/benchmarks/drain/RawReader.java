package io.entrybuckets.benchmarks.drain;

import io.entrybuckets.benchmarks.frame.StreamBacklog;
import io.entrybuckets.testkit.Standalone;
import io.netty.buffer.ByteBuf;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import org.apache.pulsar.common.api.proto.BaseCommand;
import org.apache.pulsar.common.api.proto.CommandSubscribe;
import org.apache.pulsar.common.protocol.Commands;

/** The limit for any consumer: a socket that takes a segment's entries from Pulsar's plainest dispatcher, and drops them. */
final class RawReader {

    private static final int SILENCE_LIMIT_MILLIS = 30_000;
    private static final int BUFFER_BYTES = 1 << 16;
    private static final long CONSUMER = 0;

    private final Socket socket;
    private final DataInputStream in;
    private final BaseCommand command = new BaseCommand();

    private RawReader(Socket socket) throws IOException {
        this.socket = socket;
        socket.setSoTimeout(SILENCE_LIMIT_MILLIS);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream(), BUFFER_BYTES));
    }

    static double messagesPerSecond(Standalone pulsar, StreamBacklog backlog) throws Exception {
        URI broker = URI.create(pulsar.serviceUrl());
        String segment = pulsar.segmentName(backlog.topic(), 0);
        long entries = backlog.entries();
        try (Socket socket = new Socket(broker.getHost(), broker.getPort())) {
            return (double) backlog.messages()
                    * new RawReader(socket).entriesPerSecond(segment, entries)
                    / (double) entries;
        }
    }

    private double entriesPerSecond(String segment, long entries) throws IOException {
        send(Commands.newConnect("none", "", "raw"));
        await(BaseCommand.Type.CONNECTED);
        BaseCommand subscribe = new BaseCommand().setType(BaseCommand.Type.SUBSCRIBE);
        subscribe
                .setSubscribe()
                .setTopic(segment)
                .setSubscription("raw-" + socket.getLocalPort())
                .setSubType(CommandSubscribe.SubType.Exclusive)
                .setDurable(false)
                .setInitialPosition(CommandSubscribe.InitialPosition.Earliest)
                .setConsumerId(CONSUMER)
                .setRequestId(0)
                .setStartMessageId()
                .setLedgerId(-1)
                .setEntryId(-1);
        send(Commands.serializeWithSize(subscribe));
        await(BaseCommand.Type.SUCCESS);
        send(Commands.newFlow(CONSUMER, Integer.MAX_VALUE / 2));
        await(BaseCommand.Type.MESSAGE);
        long startNanos = System.nanoTime();
        for (long entry = 1; entry < entries; entry++) {
            await(BaseCommand.Type.MESSAGE);
        }
        return (double) (entries - 1) * 1e9 / (double) (System.nanoTime() - startNanos);
    }

    private void await(BaseCommand.Type type) throws IOException {
        do {
            int frameBytes = in.readInt();
            byte[] head = in.readNBytes(in.readInt());
            in.skipNBytes(frameBytes - Integer.BYTES - head.length);
            command.parseFrom(head);
            if (command.getType() == BaseCommand.Type.ERROR) {
                throw new IOException("The broker refuses the raw reader: "
                        + command.getError().getMessage());
            }
        } while (command.getType() != type);
    }

    private void send(ByteBuf frame) throws IOException {
        try {
            frame.readBytes(socket.getOutputStream(), frame.readableBytes());
        } finally {
            frame.release();
        }
    }
}
