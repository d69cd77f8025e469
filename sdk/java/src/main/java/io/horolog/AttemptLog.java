package io.horolog;

import com.google.protobuf.ByteString;
import io.horolog.v1.LogChunk;
import java.util.ArrayList;
import java.util.List;

/** What a handler has logged and no node has acknowledged. */
final class AttemptLog {
    /** A char takes at most three bytes, and a chunk at most 64 KiB. */
    private static final int CHUNK_CHARS = 20_000;
    /** One more than a node keeps, so that it marks the cut. */
    private static final int LOG_BYTES = (1 << 20) + 1;

    private final String attemptId;
    private final Runnable wake;
    private final StringBuilder unsent = new StringBuilder();
    private final List<LogChunk> chunks = new ArrayList<>();
    private int room = LOG_BYTES;
    private int chunksSent;
    private long offset;

    AttemptLog(String attemptId, Runnable wake) {
        this.attemptId = attemptId;
        this.wake = wake;
    }

    synchronized void write(String text) {
        if (room <= 0) {
            return;
        }
        if (unsent.isEmpty()) {
            wake.run();
        }
        String kept = text.substring(0, Math.min(text.length(), room));
        room -= ByteString.copyFromUtf8(kept).size();
        unsent.append(kept);
    }

    synchronized void close() {
        room = 0;
    }

    /** Null if all is sent. A chunk that is sent again is the same. */
    synchronized LogChunk next() {
        if (chunksSent == chunks.size() && !unsent.isEmpty()) {
            int end = Math.min(unsent.length(), CHUNK_CHARS);
            end -= end < unsent.length() && Character.isHighSurrogate(unsent.charAt(end - 1)) ? 1 : 0;
            var text = ByteString.copyFromUtf8(unsent.substring(0, end));
            chunks.add(LogChunk.newBuilder().setAttemptId(attemptId).setOffset(offset).setTextBytes(text).build());
            offset += text.size();
            unsent.delete(0, end);
        }
        return chunksSent < chunks.size() ? chunks.get(chunksSent++) : null;
    }

    synchronized void rewind() {
        chunksSent = 0;
    }

    synchronized void forget(long through) {
        while (!chunks.isEmpty() && chunks.get(0).getOffset() < through) {
            chunks.remove(0);
            chunksSent = Math.max(0, chunksSent - 1);
        }
    }
}
