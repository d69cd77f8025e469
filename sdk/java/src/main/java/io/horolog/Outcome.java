package io.horolog;

import io.horolog.v1.AttemptResult;
import io.horolog.v1.Ending;
import java.nio.charset.StandardCharsets;
import java.time.Duration;

/** A handler's success. It is immutable. */
public final class Outcome {
    private static final int STATE_BYTES = 64 << 10;

    final AttemptResult result;

    private Outcome(AttemptResult.Builder result) {
        this.result = result.build();
    }

    /** Keeps the job's state as it is. */
    public static Outcome success() {
        return new Outcome(AttemptResult.newBuilder().setEnding(Ending.ENDING_SUCCEEDED));
    }

    /** A line for the history. */
    public Outcome message(String message) {
        return new Outcome(result.toBuilder().setMessage(Attempt.cut(message)));
    }

    /** The job's new state, as Gson writes it. It commits with the success. */
    public Outcome state(Object state) {
        return stateJson(Context.GSON.toJson(state));
    }

    /** As {@link #state}, for JSON from another library. */
    public Outcome stateJson(String json) {
        if (json.getBytes(StandardCharsets.UTF_8).length > STATE_BYTES) {
            // The work is done, so a retry would repeat it and then fail here again.
            throw Failure.noRetry("the state is over the limit of " + STATE_BYTES + " bytes; save a reference instead");
        }
        return new Outcome(result.toBuilder().setStateJson(json));
    }

    /** Replaces a delay trigger's next wait, once. */
    public Outcome nextIn(Duration wait) {
        return new Outcome(result.toBuilder().setNextIn(Jobs.duration(wait)));
    }
}
