package io.entrybuckets.client.internal.pulsar.link;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.pulsar.client.impl.ClientCnx;
import org.apache.pulsar.common.api.proto.ServerError;
import org.jspecify.annotations.Nullable;

/** Keeps one of Pulsar's watch sessions open, across failures and reconnects. Owned by one event loop. */
public abstract class Watch {
    private static final int FIRST_RETRY_MILLIS = 200;
    private static final int MAX_RETRY_MILLIS = 2_000;

    /** The stock client's watches share the connection, and count up from 1. */
    private static final AtomicLong SESSION_IDS = new AtomicLong();

    final ScheduledExecutorService loop;
    boolean closed;
    private @Nullable Session session;
    private boolean starting;
    private boolean retrying;
    private int retryMillis = FIRST_RETRY_MILLIS;

    Watch(ScheduledExecutorService loop) {
        this.loop = loop;
    }

    abstract CompletableFuture<ClientCnx> connect();

    abstract void watchOn(ClientCnx cnx);

    /** The session has ended. Nothing more happens without a {@link #restart}. */
    abstract void onFailed(Throwable error);

    /** Starts a new session, unless one is starting. Its first answer is the state as it is now. */
    public void refresh() {
        if (closed || starting) {
            return;
        }
        endSession();
        starting = true;
        connect()
                .whenCompleteAsync(
                        (cnx, error) -> {
                            if (error != null) {
                                failed(error);
                            } else if (!closed) {
                                watchOn(cnx);
                            }
                        },
                        loop);
    }

    /** Starts a new session after a pause, which grows until one is answered. */
    public void restart() {
        endSession();
        starting = true;
        if (!retrying && !closed) {
            retrying = true;
            Runnable again = () -> {
                retrying = false;
                starting = false;
                refresh();
            };
            loop.schedule(again, retryMillis, TimeUnit.MILLISECONDS);
            retryMillis = Math.min(2 * retryMillis, MAX_RETRY_MILLIS);
        }
    }

    public void close() {
        closed = true;
        endSession();
    }

    void answered() {
        starting = false;
        retryMillis = FIRST_RETRY_MILLIS;
    }

    void failed(Throwable error) {
        endSession();
        if (!closed) {
            onFailed(error);
        }
    }

    void endSession() {
        if (session != null) {
            session.end();
            session = null;
        }
    }

    /** One session on one connection. Pulsar calls it on that connection's thread. */
    abstract class Session {
        final long id = SESSION_IDS.decrementAndGet();
        final ClientCnx cnx;

        Session(ClientCnx cnx) {
            this.cnx = cnx;
        }

        /** Takes the place of any other session, and asks the broker. */
        void begin(ByteBuf request) {
            endSession();
            session = this;
            cnx.ctx().writeAndFlush(request).addListener(write -> {
                if (!write.isSuccess()) {
                    connectionClosed();
                }
            });
        }

        /** Has the connection and the broker forget it. */
        abstract void end();

        public void onError(ServerError error, String message) {
            ifCurrent(() -> failed(ClientCnx.getPulsarClientException(error, message)));
        }

        public void connectionClosed() {
            ifCurrent(() -> failed(new IOException("the connection to the broker has closed")));
        }

        void ifCurrent(Runnable event) {
            loop.execute(() -> {
                if (equals(session)) {
                    event.run();
                }
            });
        }
    }
}
