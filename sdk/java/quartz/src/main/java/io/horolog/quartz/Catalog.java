package io.horolog.quartz;

import io.horolog.Client;
import io.horolog.HorologException.AccessDenied;
import io.horolog.HorologException.NotFound;
import io.horolog.HorologException.Unavailable;
import io.horolog.v1.Execution;
import io.horolog.v1.GetTriggerRequest;
import io.horolog.v1.Group;
import io.horolog.v1.Job;
import io.horolog.v1.ListExecutionsRequest;
import io.horolog.v1.ListGroupsRequest;
import io.horolog.v1.ListJobsRequest;
import io.horolog.v1.ListTriggersRequest;
import io.horolog.v1.Status;
import io.horolog.v1.Trigger;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.quartz.JobKey;
import org.quartz.TriggerKey;
import org.quartz.impl.matchers.GroupMatcher;
import org.quartz.impl.matchers.StringMatcher.StringOperatorName;

/** What the cluster holds, as far as Quartz would say that it exists. */
record Catalog(Client client, JobClasses classes) {
    private static final Logger LOG = Logger.getLogger("io.horolog");
    private static final int PAGE_SIZE = 1_000;
    private static final int FIRST_CALL_TRIES = 3;

    static <T> Optional<T> ifFound(Supplier<T> call) {
        try {
            return Optional.of(call.get());
        } catch (NotFound gone) {
            return Optional.empty();
        }
    }

    /** The one group that a matcher names, or "" for all. */
    static String onlyGroup(GroupMatcher<?> matcher) {
        return matcher.getCompareWithOperator() == StringOperatorName.EQUALS ? matcher.getCompareToValue() : "";
    }

    /** It tries several times, since a JVM that is starting on little CPU may be too slow for its first connection. */
    void checkAccess() {
        for (int tries = 0; tries < FIRST_CALL_TRIES; tries++) {
            try {
                client.listJobs(ListJobsRequest.newBuilder().setPageSize(1).build());
                return;
            } catch (AccessDenied refusal) {
                throw new IllegalStateException(
                        "the scheduler's token may not read jobs; set horolog.quartz.token, or give "
                                + "the builder's client, an operator's token: " + refusal.getMessage(),
                        refusal);
            } catch (Unavailable later) {
                LOG.log(Level.FINE, "the scheduler's token cannot be checked yet", later);
            }
        }
    }

    Optional<Job> job(String key) {
        return ifFound(() -> client.getJob(key)).filter(Tombstones::exists);
    }

    /** Under Quartz each application had its own keys, so it takes any job that it finds for its own. */
    void warnIfForeign(Job job, String fate) {
        if (classes.find(job.getHandler()).isEmpty()) {
            LOG.warning("job " + Keys.text(job) + " " + fate + ", and its class "
                    + job.getHandler().getClassName() + " is not among this application's; if it is another "
                    + "application's job, give each its own groups");
        }
    }

    Optional<Trigger> trigger(String key) {
        return ifFound(() -> client.getTrigger(
                        GetTriggerRequest.newBuilder().setTrigger(key).build()))
                .filter(Tombstones::exists);
    }

    /** Only the application's own, so that a loop over every job leaves those of others alone. They lack their state. */
    List<Job> jobs(GroupMatcher<JobKey> matcher) {
        var request = ListJobsRequest.newBuilder().setGroup(onlyGroup(matcher)).setPageSize(PAGE_SIZE);
        return pages(token -> client.listJobs(request.setPageToken(token).build()), page -> page.getNextPageToken())
                .flatMap(page -> page.getJobsList().stream())
                .filter(job ->
                        Tombstones.exists(job) && classes.find(job.getHandler()).isPresent())
                .filter(job -> matcher.isMatch(Keys.job(Keys.text(job))))
                .toList();
    }

    /** Only those of the application's own jobs. */
    List<Trigger> triggers(GroupMatcher<TriggerKey> matcher) {
        Set<String> own =
                jobs(GroupMatcher.anyJobGroup()).stream().map(Keys::text).collect(Collectors.toSet());
        return storedTriggers(ListTriggersRequest.newBuilder().setGroup(onlyGroup(matcher))).stream()
                .filter(trigger -> Tombstones.exists(trigger) && own.contains(trigger.getJob()))
                .filter(trigger -> matcher.isMatch(Keys.trigger(Keys.text(trigger))))
                .toList();
    }

    List<Trigger> triggersOf(String job) {
        var request = ListTriggersRequest.newBuilder().setJob(job);
        return ifFound(() -> storedTriggers(request)).orElse(List.of()).stream()
                .filter(Tombstones::exists)
                .toList();
    }

    /** With finished triggers, and those of other applications. */
    List<Trigger> storedTriggers(ListTriggersRequest.Builder request) {
        request.setPageSize(PAGE_SIZE);
        return pages(token -> client.listTriggers(request.setPageToken(token).build()), page -> page.getNextPageToken())
                .flatMap(page -> page.getTriggersList().stream())
                .toList();
    }

    List<Group> pausedGroups() {
        var request = ListGroupsRequest.newBuilder().setPageSize(PAGE_SIZE);
        return pages(token -> client.listGroups(request.setPageToken(token).build()), page -> page.getNextPageToken())
                .flatMap(page -> page.getGroupsList().stream())
                .filter(Group::getPaused)
                .toList();
    }

    /** Newest first, and fetched as they are read. */
    Stream<Execution> executions(ListExecutionsRequest.Builder request) {
        return pages(
                        token -> client.listExecutions(
                                request.setPageToken(token).build()),
                        page -> page.getNextPageToken())
                .flatMap(page -> page.getExecutionsList().stream());
    }

    List<Execution> executions(String job, Status status) {
        var request = ListExecutionsRequest.newBuilder().setJob(job).setStatus(status);
        return ifFound(() -> executions(request).toList()).orElse(List.of());
    }

    private static <P> Stream<P> pages(Function<String, P> fetch, Function<P, String> nextToken) {
        return Stream.iterate(
                fetch.apply(""),
                Objects::nonNull,
                page -> nextToken.apply(page).isEmpty() ? null : fetch.apply(nextToken.apply(page)));
    }
}
