package io.horolog;

/** Fails an attempt as any exception does, but with only its message and no stack trace in the history. */
public final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    final boolean retry;

    private Failure(String message, boolean retry) {
        super(message);
        this.retry = retry;
    }

    /** The job's retry policy applies. */
    public Failure(String message) {
        this(message, true);
    }

    /** Forgoes the attempts that are left, since another would fail the same way. */
    public static Failure noRetry(String message) {
        return new Failure(message, false);
    }
}
