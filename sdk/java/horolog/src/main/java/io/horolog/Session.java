package io.horolog;

import static io.horolog.Lease.NEVER;

import io.horolog.HorologException.AccessDenied;
import io.horolog.HorologException.InvalidArgument;
import io.horolog.HorologException.TooOld;
import io.horolog.HorologException.Unavailable;
import io.horolog.v1.Assignment;
import io.horolog.v1.AttemptResult;
import io.horolog.v1.Ending;
import io.horolog.v1.Goodbye;
import io.horolog.v1.Handler;
import io.horolog.v1.Heartbeat;
import io.horolog.v1.Hello;
import io.horolog.v1.Offer;
import io.horolog.v1.Report;
import io.horolog.v1.WorkRequest;
import io.horolog.v1.WorkResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.logging.Logger;
import java.util.stream.DoubleStream;

/** A worker's side of the protocol: one loop, on a thread of its own, that never waits for a handler or a node. */
final class Session {
    private static final Logger LOG = Logger.getLogger("io.horolog");
    private static final double LONGEST_PAUSE = 0.5;
    private static final double BETWEEN_WARNINGS = 30;
    /** For handlers to stop after the drain, and for their reports. */
    private static final double LAST_SECONDS = 4;

    /** {@code hello} has the name, the lease, the capabilities and the offer. */
    record Settings(Connection connection, Hello hello, Duration drain, Map<Handler, Action> handlers) {}

    volatile boolean isOpen;
    final CompletableFuture<Void> firstWelcome = new CompletableFuture<>();
    /** What the node has said of refused declarations. It says so again on each stream. */
    final List<String> notices = new CopyOnWriteArrayList<>();

    private final Settings settings;
    private final int nodeCount;
    private final Gate gate;
    private final BlockingQueue<Runnable> events = new LinkedBlockingQueue<>();
    private final String leaseKey = UUID.randomUUID().toString();
    private final long origin = System.nanoTime();
    private final Lease lease;
    private final Held held = new Held();
    private final Map<Integer, HorologException> causes = new TreeMap<>();
    /** Further links with the same Hello, until one is welcomed. A load balancer may have chosen a frozen node. */
    private final List<Link> rivals = new ArrayList<>();
    private Link link;
    private String ticket = "";
    private double redialAt = NEVER;
    private int node;
    private int failures;
    private long epoch;
    private long helloNumber;
    private double dialAt;
    private double warnAt;
    private double drainUntil = NEVER;
    private double leaveAt = NEVER;
    private boolean isDraining;
    private boolean isParting;
    private HorologException refusal;

    Session(Settings settings) {
        this.settings = settings;
        gate = new Gate(settings.hello);
        nodeCount = settings.connection.nodes.size();
        node = ThreadLocalRandom.current().nextInt(nodeCount);
        lease = new Lease(seconds(settings.hello.getLease()));
    }

    private static double seconds(com.google.protobuf.Duration length) {
        return length.getSeconds() + length.getNanos() / 1e9;
    }

    private double now() {
        return (System.nanoTime() - origin) / 1e9;
    }

    /** Any thread may call this. */
    void drain() {
        events.add(() -> {
            if (!isDraining) {
                isDraining = true;
                drainUntil = now() + settings.drain.toMillis() / 1e3;
                if (link != null) {
                    link.send(WorkRequest.newBuilder().setOffer(offer()));
                }
            }
        });
    }

    void run() throws InterruptedException {
        try {
            while (now() < leaveAt) {
                Runnable event = events.poll((long) ((wakeAt() - now()) * 1e9), TimeUnit.NANOSECONDS);
                for (int left = events.size(); event != null; event = left-- > 0 ? events.poll() : null) {
                    // First, because what was heard may have lain unread while the process was frozen.
                    guardLease();
                    event.run();
                }
                guardLease();
                held.running().stream()
                        .filter(attempt -> attempt.timeoutAt <= now())
                        .forEach(attempt -> attempt.halt(Ending.ENDING_TIMED_OUT, "it timed out"));
                keepStream();
                windDown();
            }
        } finally {
            held.running().forEach(attempt -> attempt.halt(Ending.ENDING_LOST, "the worker has gone"));
            isOpen = false;
            closeRivals();
            if (link != null) {
                link.close();
            }
        }
        if (refusal != null) {
            throw refusal;
        }
    }

    private double wakeAt() {
        double stream = link == null ? dialAt : isOpen ? lease.heartbeatAt() : redialAt;
        var own = DoubleStream.of(stream, lease.silentAt(), lease.lapsesAt(), drainUntil, leaveAt);
        return DoubleStream.concat(own, held.running().stream().mapToDouble(attempt -> attempt.timeoutAt))
                .reduce(now() + 60, Math::min);
    }

    private void guardLease() {
        if (lease.lapsesAt() <= now()) {
            lease.giveUp();
            held.running().stream()
                    .filter(attempt -> attempt.assignment.getNeedsLease())
                    .forEach(attempt -> attempt.halt(Ending.ENDING_LOST, "the worker could not renew its lease"));
            LOG.warning("the lease was not renewed; stopping the handlers of stateful and pooled jobs");
            dropLink(new Unavailable("the lease ran out"));
        }
    }

    private void hear(Link from, WorkResponse heard) {
        switch (heard.getMessageCase()) {
            case WELCOME -> {
                LOG.info("connected to node " + heard.getWelcome().getNode());
                prefer(from);
                closeRivals();
                if (isDraining) {
                    link.send(WorkRequest.newBuilder().setOffer(offer()));
                }
                ticket = heard.getWelcome().getLeaseTicket();
                lease.confirm(helloNumber);
                notices.clear();
                isOpen = true;
                firstWelcome.complete(null);
                warnAt = 0;
                causes.clear();
                held.sendAgain();
            }
            case RENEWED -> {
                lease.confirm(heard.getRenewed().getSequence());
                failures = 0;
            }
            case START -> heard.getStart().getAssignmentsList().forEach(this::start);
            case STOP -> {
                Attempt stopped = held.byId.get(heard.getStop().getAttemptId());
                if (stopped != null) {
                    stopped.halt(Ending.ENDING_STOPPED, heard.getStop().getReason());
                }
            }
            case ACKNOWLEDGED -> held.forget(heard.getAcknowledged());
            case NOTICE -> {
                notices.add(heard.getNotice().getText());
                LOG.warning(heard.getNotice().getText());
            }
            default -> LOG.fine("ignoring a message from a newer node");
        }
    }

    private void start(Assignment assignment) {
        var attempt = new Attempt(assignment, () -> events.add(() -> {}));
        if (held.byId.putIfAbsent(assignment.getAttemptId(), attempt) != null) {
            return;
        }
        Handler wanted = assignment.getHandler();
        Action anyMethod = settings.handlers.get(Jobs.handler(wanted.getClassName(), "*"));
        Action action = settings.handlers.getOrDefault(Jobs.handler(wanted.getClassName(), wanted.getMethod()), anyMethod);
        // A Welcome that was read too late confirms a lease that has already lapsed.
        if (action == null || isDraining || !lease.holds(now())) {
            attempt.end(AttemptResult.newBuilder().setEnding(Ending.ENDING_DECLINED).build());
            return;
        }
        attempt.timeoutAt = assignment.hasTimeout() ? now() + seconds(assignment.getTimeout()) : NEVER;
        attempt.start(action);
    }

    /** A draining worker still declares its jobs, or they would be retired while it runs them. */
    private Offer offer() {
        Offer offer = settings.hello.getOffer();
        return isDraining ? offer.toBuilder().setCapacity(0).build() : offer;
    }

    private void keepStream() {
        if (lease.silentAt() <= now()) {
            dropLink(new Unavailable("no answer within a third of the lease"));
        }
        if (link == null && dialAt <= now() && now() < leaveAt) {
            openLink();
        }
        if (redialAt <= now()) {
            redial();
        }
        if (!isOpen) {
            return;
        }
        if (lease.heartbeatAt() <= now()) {
            link.send(WorkRequest.newBuilder().setHeartbeat(Heartbeat.newBuilder().setSequence(lease.ask(now()))));
        }
        for (Report report; link.hasRoom() && (report = held.nextReport()) != null; ) {
            link.send(WorkRequest.newBuilder().setReport(report));
        }
    }

    private void openLink() {
        epoch++;
        helloNumber = lease.ask(now());
        try {
            link = greet();
        } catch (InvalidArgument unreadable) {
            // A token's or a certificate's file may be one that is just being replaced.
            lease.forgetRequests();
            moveOn(new Unavailable(unreadable.getMessage()));
        }
    }

    private void redial() {
        redialAt = NEVER;
        if (link.hasHeardANode || rivals.stream().anyMatch(rival -> rival.hasHeardANode)) {
            return;
        }
        try {
            rivals.add(greet());
        } catch (InvalidArgument unreadable) {
            dropLink(new Unavailable(unreadable.getMessage()));
        }
    }

    private Link greet() {
        var opened = new Link(settings.connection.dial(node), gate, ticket, events::add, this::hear, this::hearEnd);
        var hello = settings.hello.toBuilder().setLeaseKey(leaseKey).setEpoch(epoch).setOffer(offer());
        opened.send(WorkRequest.newBuilder().setHello(hello.addAllHeldAttemptIds(held.byId.keySet())));
        redialAt = lease.redialAt(now());
        return opened;
    }

    private void prefer(Link chosen) {
        if (rivals.remove(chosen)) {
            rivals.add(link);
            link = chosen;
        }
    }

    private void closeRivals() {
        redialAt = NEVER;
        rivals.forEach(Link::close);
        rivals.clear();
    }

    private void hearEnd(Link ended, HorologException cause) {
        prefer(ended);
        if (ended.isSuperseded && !rivals.isEmpty()) {
            ended.close();
            link = rivals.remove(0);
        } else {
            dropLink(cause);
        }
    }

    private void dropLink(HorologException cause) {
        if (link != null) {
            link.close();
            link = null;
            closeRivals();
            lease.forgetRequests();
            moveOn(cause);
        }
    }

    private void moveOn(HorologException cause) {
        if (isParting) {
            leaveAt = now();
        } else if (!isOpen) {
            if (cause instanceof TooOld && !(causes.get(node) instanceof TooOld)) {
                LOG.warning("cannot use " + settings.connection.nodes.get(node) + ": " + cause.getMessage());
            }
            causes.put(node, cause);
        }
        isOpen = false;
        node = (node + 1) % nodeCount;
        double pause = Math.min(LONGEST_PAUSE, 0.025 * Math.pow(2, ++failures / nodeCount));
        dialAt = now() + (failures % nodeCount == 0 ? pause * ThreadLocalRandom.current().nextDouble(0.5, 1) : 0);
        if (causes.size() < nodeCount) {
            return;
        }
        // A token may be revoked a moment before its file has the next.
        boolean mayPass = settings.connection.tokenFile != null && lease.holds(now());
        refusal = causes.values().stream()
                .filter(one -> !mayPass && (one instanceof AccessDenied || one instanceof InvalidArgument))
                .findAny()
                .orElse(null);
        if (refusal != null) {
            isDraining = true;
            dialAt = NEVER;
            drainUntil = now();
        } else if (warnAt <= now()) {
            warnAt = now() + BETWEEN_WARNINGS;
            causes.forEach(this::warnOfNode);
        }
    }

    private void warnOfNode(int number, HorologException cause) {
        String why = settings.connection.nodes.get(number) + ": " + cause.getMessage();
        if (cause instanceof TooOld) {
            LOG.warning("waiting for a node to be upgraded; " + why);
        } else {
            LOG.warning("cannot reach " + why + "; still trying, but check HOROLOG_SERVER");
        }
    }

    private void windDown() {
        if (drainUntil <= now()) {
            drainUntil = NEVER;
            leaveAt = now() + LAST_SECONDS;
            held.running().forEach(late -> late.halt(Ending.ENDING_LOST, "the worker shut down before it had finished"));
        }
        if (!isDraining || isParting || !(refusal == null ? held.byId.isEmpty() : held.running().isEmpty())) {
            return;
        }
        if (isOpen) {
            link.send(WorkRequest.newBuilder().setGoodbye(Goodbye.getDefaultInstance()));
            // Only so that a silent node is given up on.
            lease.ask(now());
            isParting = true;
            isOpen = false;
        } else if (causes.size() == nodeCount) {
            leaveAt = now();
        }
    }
}
