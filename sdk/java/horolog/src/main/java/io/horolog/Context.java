package io.horolog;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonParseException;
import io.horolog.v1.Assignment;
import io.horolog.v1.Status;
import io.horolog.v1.UpstreamResult;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** One attempt at one execution. Any thread may use it. */
public final class Context {
    static final Gson GSON = new GsonBuilder()
            .disableHtmlEscaping()
            .serializeNulls()
            .setObjectToNumberStrategy(Numbers::read)
            .create();
    static final ThreadLocal<Context> CURRENT = new ThreadLocal<>();

    private final Attempt attempt;
    private final Assignment given;

    /** How a job that this one follows has ended. */
    // Not a record, which could never gain a component without breaking its callers.
    public static final class Upstream {
        private final UpstreamResult ended;

        private Upstream(UpstreamResult ended) {
            this.ended = ended;
        }

        /** The job's key. */
        public String job() {
            return ended.getJob();
        }

        /** The execution's id. */
        public String execution() {
            return ended.getExecutionId();
        }

        public Status status() {
            return ended.getStatus();
        }

        /** What its handler said or, if it failed, its error. */
        public String message() {
            return ended.getMessage();
        }

        /** As Gson reads it. An output that does not fit the type is a failure without retries. */
        public <T> Optional<T> output(Class<T> type) {
            return Optional.ofNullable(read("input from " + job(), outputJson(), type));
        }

        /** "null" if it gave no output. For a job in shards, a list by shard number. */
        public String outputJson() {
            return ifSet(ended.getOutputJson()).orElse("null");
        }
    }

    Context(Attempt attempt) {
        this.attempt = attempt;
        this.given = attempt.assignment;
    }

    /** That of the handler on whose thread this is called. */
    public static Optional<Context> current() {
        return Optional.ofNullable(CURRENT.get());
    }

    /** The job's key. */
    public String job() {
        return given.getJob();
    }

    /** The trigger's key, unless this is a manual run. */
    public Optional<String> trigger() {
        return ifSet(given.getTrigger());
    }

    public String className() {
        return given.getHandler().getClassName();
    }

    public String method() {
        return given.getHandler().getMethod();
    }

    public List<String> args() {
        return given.getArgsList();
    }

    /** The job's data, as Gson reads it. Data that does not fit the type is a failure without retries. */
    public <T> T data(Class<T> type) {
        return read("data", dataJson(), type);
    }

    public String dataJson() {
        return given.getDataJson();
    }

    /** What the job's latest success saved; empty at first. */
    public <T> Optional<T> state(Class<T> type) {
        return Optional.ofNullable(read("state", stateJson(), type));
    }

    /** "null" at first. */
    public String stateJson() {
        return given.getStateJson();
    }

    public String executionId() {
        return given.getExecutionId();
    }

    /** From 1. */
    public int attempt() {
        return given.getAttempt();
    }

    /** The slot, however late this attempt is, or when a manual run was asked for. */
    public Instant scheduledAt() {
        return Jobs.instant(given.getScheduleTime());
    }

    /** The same for every attempt, retry and backfill of one slot. Each shard has its own. */
    public String idempotencyKey() {
        return given.getIdempotencyKey();
    }

    /** Greater than that of every earlier attempt of the job. */
    public long fence() {
        return given.getFence();
    }

    /** Which part of the work to do, from 0. */
    public int shard() {
        return given.getShard().getNumber();
    }

    /** How many parts there are; 1 for a job without shards. */
    public int shards() {
        return given.hasShard() ? given.getShard().getCount() : 1;
    }

    /** What this execution has waited for, in the order of its trigger's {@code after}. */
    public List<Upstream> upstreams() {
        return given.getUpstreamsList().stream().map(Upstream::new).toList();
    }

    /** The W3C trace context to continue, if the execution is traced. */
    public Optional<String> traceparent() {
        return ifSet(given.getTraceparent());
    }

    /**
     * From now on, the worker stops the handler by running this instead of interrupting its thread. If it has already
     * been told to stop, this runs at once. It must not block, since the worker's own thread runs it.
     */
    public void onStop(Runnable signal) {
        attempt.onStop(signal);
    }

    /** True once the handler has been told to stop, and from then on. */
    public boolean isCancelled() {
        return attempt.isHalted();
    }

    /** Adds a line to the execution's log, as java.util.logging also does on the handler's thread. */
    public void log(String line) {
        attempt.log.write(line + "\n");
    }

    private static Optional<String> ifSet(String text) {
        return Optional.of(text).filter(value -> !value.isEmpty());
    }

    private static <T> T read(String what, String json, Class<T> type) {
        try {
            return GSON.fromJson(json, type);
        } catch (JsonParseException cause) {
            throw Failure.noRetry("the job's " + what + " is not what its handler expects: " + cause.getMessage());
        }
    }
}
