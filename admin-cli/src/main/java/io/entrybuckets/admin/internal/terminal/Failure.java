package io.entrybuckets.admin.internal.terminal;

import java.util.Objects;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.pulsar.client.admin.PulsarAdminException;

/**
 * Why a command failed, in one sentence that is safe to print: the cause, then the fix.
 *
 * <p>It is a {@link PulsarAdminException} because pulsar-admin prints any other kind with a stack trace.
 */
public final class Failure extends PulsarAdminException {
    private static final long serialVersionUID = 1;

    /** What a script can tell apart. Scripts rely on the exit codes: never renumber them. */
    public enum Kind {
        FAILED(1, "The broker refused the request, or failed"),
        USAGE(2, "Bad arguments or settings"),
        NOT_FOUND(3, "No such topic, namespace or member"),
        DENIED(4, "Credentials missing, rejected or not sufficient"),
        UNREACHABLE(5, "No answer from the broker"),
        NOT_INSTALLED(6, "The broker does not run entry-buckets"),
        INCOMPLETE(7, "Some segment's owner did not answer"),
        FINDINGS(8, "The doctor has found something"),
        UNCONFIRMED(9, "The effect was printed, and nothing was changed"),
        NO_MESSAGE(10, "No such message"),
        TRY_AGAIN(11, "The broker cannot answer just now");

        public final int exitCode;
        public final String meaning;

        Kind(int exitCode, String meaning) {
            this.exitCode = exitCode;
            this.meaning = meaning;
        }
    }

    private final Kind kind;

    public Failure(Kind kind, String sentence) {
        super(Terminal.text(sentence));
        this.kind = kind;
    }

    public static Failure usage(String sentence) {
        return new Failure(Kind.USAGE, sentence);
    }

    /** Returns what a library says went wrong, to quote inside a sentence. */
    public static String detail(Throwable failure) {
        Throwable root = ExceptionUtils.getRootCause(failure);
        return Objects.requireNonNullElse(root.getMessage(), "")
                .lines()
                .findFirst()
                .orElse(root.getClass().getSimpleName());
    }

    public Kind kind() {
        return kind;
    }

    /** pulsar-admin prints this as a heading, above the sentence. */
    @Override
    public String getHttpError() {
        return kind.meaning;
    }
}
