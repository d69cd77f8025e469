package io.horolog.quartz;

import io.horolog.Client;
import io.horolog.HorologException;
import io.horolog.Jobs;
import io.horolog.Worker;
import io.horolog.v1.Group;
import io.horolog.v1.RunJobRequest;
import java.lang.management.ManagementFactory;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Date;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Collectors;
import org.quartz.Calendar;
import org.quartz.Job;
import org.quartz.JobDataMap;
import org.quartz.JobDetail;
import org.quartz.JobExecutionContext;
import org.quartz.JobKey;
import org.quartz.JobPersistenceException;
import org.quartz.ListenerManager;
import org.quartz.Scheduler;
import org.quartz.SchedulerContext;
import org.quartz.SchedulerException;
import org.quartz.SchedulerMetaData;
import org.quartz.Trigger;
import org.quartz.Trigger.TriggerState;
import org.quartz.TriggerKey;
import org.quartz.UnableToInterruptJobException;
import org.quartz.core.QuartzScheduler;
import org.quartz.impl.matchers.GroupMatcher;
import org.quartz.spi.JobFactory;
import org.quartz.spi.OperableTrigger;
import org.quartz.utils.Key;

/** Quartz's Scheduler over Horolog's API. docs/quartz.md lists where it differs. Threads may share it. */
public final class HorologScheduler implements Scheduler {
    private static final Logger LOG = Logger.getLogger("io.horolog");
    private static final String ABOUT_CALENDARS = "define calendars in a manifest, or use Client's calls for them";

    private final String name;
    private final Engine engine;
    private final Catalog catalog;
    private final JobDetails details;
    private final Pauses pauses;
    private final Removals removals;
    private final Interruptions interruptions;
    private final JobRunner runner;
    private final SchedulerContext context = new SchedulerContext();
    private volatile Date firstStarted;
    private volatile boolean isRunning;
    private volatile boolean isShutdown;

    private HorologScheduler(Builder settings, Engine engine) {
        var classes = new JobClasses(settings.jobs);
        var codec = new DataCodec(
                new Serialization(settings.packages, Thread.currentThread().getContextClassLoader()));
        this.name = settings.name;
        this.engine = engine;
        this.catalog = new Catalog(settings.client, classes);
        this.details = new JobDetails(classes, codec);
        this.pauses = new Pauses(catalog);
        this.removals = new Removals(catalog);
        this.interruptions = new Interruptions(catalog);
        this.runner = new JobRunner(catalog, codec);
    }

    /** The client needs an operator's token, or a viewer's if the application only runs jobs. It is not closed. */
    public static Builder builder(Client client) {
        return new Builder(client);
    }

    /** A scheduler's settings. */
    public static final class Builder {
        private final Client client;
        private final Set<Class<? extends Job>> jobs = new LinkedHashSet<>();
        private final Set<String> packages = new LinkedHashSet<>();
        private String name = "HorologScheduler";
        private Supplier<Worker.Builder> worker;

        private Builder(Client client) {
            this.client = client;
        }

        /** The classes that it runs, and the only ones that it schedules. */
        public Builder jobs(Collection<Class<? extends Job>> classes) {
            jobs.addAll(classes);
            classes.forEach(type -> packages.add(type.getPackageName()));
            return this;
        }

        /** Job data may hold Serializable objects from these packages and the job classes', and from those below them. */
        public Builder dataPackages(Collection<String> names) {
            packages.addAll(names);
            return this;
        }

        /** Gives the settings of the worker that {@link #start} starts. It is asked again after each standby. */
        public Builder worker(Supplier<Worker.Builder> settings) {
            worker = settings;
            return this;
        }

        /** What {@link #getSchedulerName} gives. It does not keep jobs apart; groups do. */
        public Builder name(String schedulerName) {
            name = schedulerName;
            return this;
        }

        public HorologScheduler build() {
            return build(new OwnWorker(worker));
        }

        HorologScheduler build(Engine engine) {
            return new HorologScheduler(this, engine);
        }
    }

    private interface Call<T> {
        T make() throws SchedulerException;
    }

    private interface Step {
        void take() throws SchedulerException;
    }

    private <T> T call(Call<T> call) throws SchedulerException {
        if (isShutdown) {
            throw new SchedulerException("the scheduler has been shut down; build another");
        }
        try {
            return call.make();
        } catch (HorologException refusal) {
            throw new JobPersistenceException(refusal.getMessage(), refusal);
        }
    }

    private void run(Step step) throws SchedulerException {
        call(() -> {
            step.take();
            return null;
        });
    }

    private static SchedulerException unsupported(String method, String alternative) {
        return new SchedulerException("Horolog does not offer " + method + "; " + alternative);
    }

    // This process

    Catalog catalog() {
        return catalog;
    }

    void offerTo(Worker.Builder worker) {
        runner.offerTo(worker, this);
    }

    @Override
    public synchronized void start() throws SchedulerException {
        run(() -> {
            if (!isRunning) {
                catalog.checkAccess();
                engine.start(this::offerTo);
                isRunning = true;
                firstStarted = Objects.requireNonNullElseGet(firstStarted, Date::new);
            }
        });
    }

    @Override
    public void startDelayed(int seconds) {
        CompletableFuture.delayedExecutor(seconds, TimeUnit.SECONDS, task -> new Thread(task).start())
                .execute(() -> {
                    try {
                        start();
                    } catch (SchedulerException | RuntimeException cause) {
                        LOG.log(Level.SEVERE, "the scheduler could not start after its delay", cause);
                    }
                });
    }

    @Override
    public synchronized void standby() throws SchedulerException {
        engine.stop(false);
        isRunning = false;
    }

    @Override
    public void shutdown() throws SchedulerException {
        shutdown(false);
    }

    @Override
    public void shutdown(boolean waitForJobsToComplete) throws SchedulerException {
        standby();
        engine.stop(waitForJobsToComplete);
        isShutdown = true;
    }

    @Override
    public boolean isStarted() {
        return firstStarted != null;
    }

    @Override
    public boolean isInStandbyMode() {
        return !isRunning;
    }

    @Override
    public boolean isShutdown() {
        return isShutdown;
    }

    @Override
    public String getSchedulerName() {
        return name;
    }

    @Override
    public String getSchedulerInstanceId() {
        return ManagementFactory.getRuntimeMXBean().getName();
    }

    @Override
    public SchedulerContext getContext() {
        return context;
    }

    /** The pool's size is 0, as each attempt gets a new thread. */
    @Override
    public SchedulerMetaData getMetaData() {
        String version = String.join(
                ".",
                QuartzScheduler.getVersionMajor(),
                QuartzScheduler.getVersionMinor(),
                QuartzScheduler.getVersionIteration());
        return new SchedulerMetaData(
                name,
                getSchedulerInstanceId(),
                getClass(),
                false,
                isStarted(),
                isInStandbyMode(),
                isShutdown,
                firstStarted,
                runner.started.get(),
                Client.class,
                true,
                true,
                Worker.class,
                0,
                version);
    }

    @Override
    public List<JobExecutionContext> getCurrentlyExecutingJobs() {
        return runner.running();
    }

    @Override
    public void setJobFactory(JobFactory factory) {
        runner.factory = Objects.requireNonNull(factory);
    }

    @Override
    public ListenerManager getListenerManager() {
        return runner.listeners;
    }

    // Scheduling

    @Override
    public Date scheduleJob(JobDetail detail, Trigger trigger) throws SchedulerException {
        if (trigger.getJobKey() != null && !trigger.getJobKey().equals(detail.getKey())) {
            throw new SchedulerException("trigger " + trigger.getKey() + " is for another job than " + detail.getKey());
        }
        return call(() -> {
            var registrar = new Registrar(catalog, details);
            registrar.add(detail, false);
            Date first = registrar.add(forJob(trigger, detail.getKey()), false);
            registrar.store();
            return first;
        });
    }

    @Override
    public Date scheduleJob(Trigger trigger) throws SchedulerException {
        return call(() -> {
            var registrar = new Registrar(catalog, details);
            Date first = registrar.add(trigger, false);
            registrar.store();
            return first;
        });
    }

    @Override
    public void scheduleJob(JobDetail detail, Set<? extends Trigger> triggers, boolean replace)
            throws SchedulerException {
        scheduleJobs(Collections.singletonMap(detail, triggers), replace);
    }

    @Override
    public void scheduleJobs(Map<JobDetail, Set<? extends Trigger>> jobs, boolean replace) throws SchedulerException {
        run(() -> {
            var registrar = new Registrar(catalog, details);
            for (var job : jobs.entrySet()) {
                registrar.add(job.getKey(), replace);
                for (Trigger trigger : job.getValue()) {
                    registrar.add(forJob(trigger, job.getKey().getKey()), replace);
                }
            }
            registrar.store();
        });
    }

    @Override
    public void addJob(JobDetail detail, boolean replace) throws SchedulerException {
        addJob(detail, replace, false);
    }

    @Override
    public void addJob(JobDetail detail, boolean replace, boolean awaitsTriggers) throws SchedulerException {
        if (!awaitsTriggers && !detail.isDurable()) {
            throw new SchedulerException("job " + detail.getKey() + " has no trigger, so it must be durable");
        }
        scheduleJob(detail, Set.of(), replace);
    }

    @Override
    public Date rescheduleJob(TriggerKey key, Trigger replacement) throws SchedulerException {
        return call(() -> {
            Optional<io.horolog.v1.Trigger> old = catalog.trigger(Keys.text(key));
            if (old.isEmpty()) {
                return null;
            }
            boolean keepsKey = key.equals(replacement.getKey());
            var registrar = new Registrar(catalog, details);
            Date first = registrar.add(forJob(replacement, Keys.job(old.get().getJob())), keepsKey);
            if (!keepsKey) {
                registrar.pause(old.get());
            }
            registrar.store();
            if (!keepsKey) {
                removals.deleteTrigger(Keys.text(key));
            }
            return first;
        });
    }

    private static Trigger forJob(Trigger trigger, JobKey job) {
        ((OperableTrigger) trigger).setJobKey(job);
        return trigger;
    }

    // Deleting

    @Override
    public boolean unscheduleJob(TriggerKey key) throws SchedulerException {
        return call(() -> removals.deleteTrigger(Keys.text(key)));
    }

    @Override
    public boolean unscheduleJobs(List<TriggerKey> keys) throws SchedulerException {
        boolean allFound = true;
        for (TriggerKey key : keys) {
            allFound &= unscheduleJob(key);
        }
        return allFound;
    }

    @Override
    public boolean deleteJob(JobKey key) throws SchedulerException {
        return call(() -> removals.deleteJob(Keys.text(key)));
    }

    @Override
    public boolean deleteJobs(List<JobKey> keys) throws SchedulerException {
        boolean allFound = true;
        for (JobKey key : keys) {
            allFound &= deleteJob(key);
        }
        return allFound;
    }

    @Override
    public void clear() throws SchedulerException {
        deleteJobs(List.copyOf(getJobKeys(GroupMatcher.anyJobGroup())));
    }

    // Running and interrupting

    @Override
    public void triggerJob(JobKey key) throws SchedulerException {
        triggerJob(key, null);
    }

    @Override
    public void triggerJob(JobKey key, JobDataMap data) throws SchedulerException {
        if (call(() -> catalog.job(Keys.text(key))).isEmpty()) {
            throw new JobPersistenceException("job " + Keys.text(key) + " does not exist; add it first");
        }
        var request = RunJobRequest.newBuilder().setJob(Keys.text(key));
        if (data != null) {
            request.getOverridesBuilder()
                    .setDataJson(details.codec().write(data).toString());
        }
        run(() -> catalog.client().runJob(request.build()));
    }

    @Override
    public boolean interrupt(JobKey key) throws UnableToInterruptJobException {
        return interruptions.interruptJob(key);
    }

    @Override
    public boolean interrupt(String fireInstanceId) throws UnableToInterruptJobException {
        return interruptions.interruptExecution(fireInstanceId);
    }

    // Pausing

    @Override
    public void pauseTrigger(TriggerKey key) throws SchedulerException {
        run(() -> pauses.pause(Keys.text(key)));
    }

    @Override
    public void pauseTriggers(GroupMatcher<TriggerKey> matcher) throws SchedulerException {
        run(() -> pauses.pauseGroups(orDefault(matcher)));
    }

    @Override
    public void pauseJob(JobKey key) throws SchedulerException {
        run(() -> pauses.pauseJob(Keys.text(key)));
    }

    @Override
    public void pauseJobs(GroupMatcher<JobKey> matcher) throws SchedulerException {
        for (JobKey key : getJobKeys(matcher)) {
            pauseJob(key);
        }
    }

    @Override
    public void pauseAll() throws SchedulerException {
        throw unsupported(
                "pauseAll, which would also hold groups that do not exist yet",
                "use pauseJobs(GroupMatcher.anyJobGroup())");
    }

    @Override
    public void resumeTrigger(TriggerKey key) throws SchedulerException {
        run(() -> pauses.resume(catalog.trigger(Keys.text(key)).stream().toList()));
    }

    @Override
    public void resumeTriggers(GroupMatcher<TriggerKey> matcher) throws SchedulerException {
        run(() -> pauses.resumeGroups(orDefault(matcher)));
    }

    @Override
    public void resumeJob(JobKey key) throws SchedulerException {
        run(() -> pauses.resumeJobs(catalog.job(Keys.text(key)).stream().toList()));
    }

    @Override
    public void resumeJobs(GroupMatcher<JobKey> matcher) throws SchedulerException {
        run(() -> pauses.resumeJobs(catalog.jobs(orDefault(matcher))));
    }

    @Override
    public void resumeAll() throws SchedulerException {
        resumeTriggers(GroupMatcher.anyTriggerGroup());
    }

    @Override
    public Set<String> getPausedTriggerGroups() throws SchedulerException {
        return call(() -> catalog.pausedGroups().stream().map(Group::getName).collect(Collectors.toSet()));
    }

    // Looking up

    @Override
    public boolean checkExists(JobKey key) throws SchedulerException {
        var job = call(() -> catalog.job(Keys.text(key)));
        job.ifPresent(found -> catalog.warnIfForeign(found, "exists"));
        return job.isPresent();
    }

    @Override
    public boolean checkExists(TriggerKey key) throws SchedulerException {
        return call(() -> catalog.trigger(Keys.text(key)).isPresent());
    }

    @Override
    public JobDetail getJobDetail(JobKey key) throws SchedulerException {
        var job = call(() -> catalog.job(Keys.text(key)));
        return job.isEmpty() ? null : details.toDetail(job.get());
    }

    @Override
    public List<JobDetail> getJobDetails(GroupMatcher<JobKey> matcher) throws SchedulerException {
        var found = new ArrayList<JobDetail>();
        for (JobKey key : getJobKeys(matcher)) {
            Optional.ofNullable(getJobDetail(key)).ifPresent(found::add);
        }
        return found;
    }

    @Override
    public Set<JobKey> getJobKeys(GroupMatcher<JobKey> matcher) throws SchedulerException {
        return call(() -> catalog.jobs(orDefault(matcher)).stream()
                .map(job -> Keys.job(Keys.text(job)))
                .collect(Collectors.toCollection(LinkedHashSet::new)));
    }

    @Override
    public List<String> getJobGroupNames() throws SchedulerException {
        return groupsOf(getJobKeys(GroupMatcher.anyJobGroup()));
    }

    @Override
    public Trigger getTrigger(TriggerKey key) throws SchedulerException {
        return call(() -> {
            var stored = catalog.trigger(Keys.text(key));
            return stored.isEmpty() ? null : toQuartz(stored.get());
        });
    }

    @Override
    public List<? extends Trigger> getTriggersOfJob(JobKey key) throws SchedulerException {
        return call(() -> {
            var triggers = new ArrayList<Trigger>();
            for (var stored : catalog.triggersOf(Keys.text(key))) {
                triggers.add(toQuartz(stored));
            }
            return triggers;
        });
    }

    @Override
    public Set<TriggerKey> getTriggerKeys(GroupMatcher<TriggerKey> matcher) throws SchedulerException {
        return call(() -> catalog.triggers(orDefault(matcher)).stream()
                .map(trigger -> Keys.trigger(Keys.text(trigger)))
                .collect(Collectors.toCollection(LinkedHashSet::new)));
    }

    @Override
    public List<String> getTriggerGroupNames() throws SchedulerException {
        return groupsOf(getTriggerKeys(GroupMatcher.anyTriggerGroup()));
    }

    @Override
    public TriggerState getTriggerState(TriggerKey key) throws SchedulerException {
        return call(() -> catalog.trigger(Keys.text(key)).map(pauses::state).orElse(TriggerState.NONE));
    }

    private Trigger toQuartz(io.horolog.v1.Trigger stored) throws SchedulerException {
        DataMap data =
                details.codec().read(DataCodec.object(stored.getOverrides().getDataJson()));
        Date previous = new FireTimes(catalog)
                .lastRun(stored, Instant.MAX)
                .map(Date::from)
                .orElse(null);
        return TriggerReader.read(
                stored, data, previous, stored.hasNextTime() ? Date.from(Jobs.instant(stored.getNextTime())) : null);
    }

    private static <K extends Key<K>> GroupMatcher<K> orDefault(GroupMatcher<K> matcher) {
        return matcher != null ? matcher : GroupMatcher.groupEquals(DEFAULT_GROUP);
    }

    private static List<String> groupsOf(Set<? extends Key<?>> keys) {
        return keys.stream().map(Key::getGroup).distinct().collect(Collectors.toList());
    }

    // What Horolog does otherwise

    @Override
    public void resetTriggerFromErrorState(TriggerKey key) throws SchedulerException {
        if (getTriggerState(key) == TriggerState.ERROR) {
            throw unsupported(
                    "resetTriggerFromErrorState",
                    "it tries again every minute, and `horolog trigger get` names the cause");
        }
    }

    @Override
    public void addCalendar(String calendar, Calendar days, boolean replace, boolean updateTriggers)
            throws SchedulerException {
        throw unsupported("addCalendar", ABOUT_CALENDARS);
    }

    @Override
    public boolean deleteCalendar(String calendar) throws SchedulerException {
        throw unsupported("deleteCalendar", ABOUT_CALENDARS);
    }

    @Override
    public Calendar getCalendar(String calendar) throws SchedulerException {
        throw unsupported("getCalendar", ABOUT_CALENDARS);
    }

    @Override
    public List<String> getCalendarNames() throws SchedulerException {
        throw unsupported("getCalendarNames", ABOUT_CALENDARS);
    }
}
