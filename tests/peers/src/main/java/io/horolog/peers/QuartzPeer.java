package io.horolog.peers;

import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TimeZone;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.quartz.CronScheduleBuilder;
import org.quartz.DisallowConcurrentExecution;
import org.quartz.Job;
import org.quartz.JobBuilder;
import org.quartz.JobDetail;
import org.quartz.JobExecutionContext;
import org.quartz.JobKey;
import org.quartz.PersistJobDataAfterExecution;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.SimpleScheduleBuilder;
import org.quartz.Trigger;
import org.quartz.TriggerBuilder;
import org.quartz.impl.StdSchedulerFactory;
import org.quartz.impl.jdbcjobstore.JobStoreTX;
import org.quartz.impl.jdbcjobstore.PostgreSQLDelegate;
import org.quartz.impl.jdbcjobstore.StdJDBCDelegate;
import org.quartz.spi.OperableTrigger;
import org.quartz.utils.ConnectionProvider;
import org.quartz.utils.DBConnectionManager;

/** Quartz, clustered. README.md gives the reasons for its settings. */
public final class QuartzPeer implements Peer {
    private static final int THREADS = 500;
    private static final int NODE_CONNECTIONS = 4;
    private static final int CLIENT_CONNECTIONS = 16;
    private static final String STARTED = "started";

    /** Static, because Quartz makes the store itself. */
    private static volatile Consumer<Firing> committed;

    private final Database database;
    private final Scheduler scheduler;

    QuartzPeer(Database database, boolean isNode) throws SchedulerException {
        this.database = database;
        DataSource pool = database.pool(isNode ? NODE_CONNECTIONS : CLIENT_CONNECTIONS);
        DBConnectionManager.getInstance().addConnectionProvider("pool", new Connections(pool));
        Properties settings = new Properties();
        settings.put("org.quartz.scheduler.instanceId", "process-" + ProcessHandle.current().pid());
        settings.put("org.quartz.scheduler.idleWaitTime", "1000");
        settings.put("org.quartz.scheduler.batchTriggerAcquisitionMaxCount", String.valueOf(THREADS));
        settings.put("org.quartz.scheduler.batchTriggerAcquisitionFireAheadTimeWindow", "0");
        settings.put("org.quartz.threadPool.threadCount", String.valueOf(isNode ? THREADS : 1));
        settings.put("org.quartz.jobStore.class", ReportingStore.class.getName());
        Class<?> delegate = database.isMysql() ? StdJDBCDelegate.class : PostgreSQLDelegate.class;
        settings.put("org.quartz.jobStore.driverDelegateClass", delegate.getName());
        settings.put("org.quartz.jobStore.dataSource", "pool");
        settings.put("org.quartz.jobStore.isClustered", "true");
        settings.put("org.quartz.jobStore.useProperties", "true");
        settings.put("org.quartz.jobStore.lockOnInsert", "false");
        settings.put("org.quartz.jobStore.misfireThreshold", "600000");
        scheduler = new StdSchedulerFactory(settings).getScheduler();
    }

    @Override
    public void createTables() throws Exception {
        String file = database.isMysql() ? "tables_mysql_innodb.sql" : "tables_postgres.sql";
        try (InputStream sql = JobStoreTX.class.getResourceAsStream(file)) {
            database.execute(new String(sql.readAllBytes(), StandardCharsets.UTF_8));
        }
    }

    @Override
    public void store(List<Plan> plans) throws SchedulerException {
        Map<JobDetail, Set<? extends Trigger>> jobs = new HashMap<>();
        plans.forEach(plan -> jobs.put(job(plan), Set.of(trigger(plan))));
        scheduler.scheduleJobs(jobs, false);
    }

    @Override
    public void register(Plan.Cron plan) throws SchedulerException {
        scheduler.scheduleJob(job(plan), trigger(plan));
    }

    @Override
    public void runNow(int job) throws SchedulerException {
        scheduler.triggerJob(JobKey.jobKey(String.valueOf(job)));
    }

    @Override
    public void runLater(int job, Instant time) throws SchedulerException {
        scheduler.scheduleJob(TriggerBuilder.newTrigger().forJob(String.valueOf(job)).startAt(Date.from(time)).build());
    }

    @Override
    public void start(Consumer<Firing> report) throws SchedulerException {
        committed = report;
        scheduler.start();
    }

    private static JobDetail job(Plan plan) {
        return JobBuilder.newJob(Handler.class).withIdentity(String.valueOf(plan.job())).storeDurably().build();
    }

    private static Trigger trigger(Plan plan) {
        TriggerBuilder<Trigger> trigger = TriggerBuilder.newTrigger().withIdentity(String.valueOf(plan.job()));
        if (plan instanceof Plan.Interval interval) {
            SimpleScheduleBuilder schedule = SimpleScheduleBuilder.simpleSchedule()
                    .withIntervalInMilliseconds(interval.everyMs())
                    .repeatForever();
            return trigger.startAt(new Date(interval.firstMs())).withSchedule(schedule).build();
        }
        CronScheduleBuilder schedule = CronScheduleBuilder.cronSchedule(((Plan.Cron) plan).expression());
        return trigger.withSchedule(schedule.inTimeZone(TimeZone.getTimeZone("UTC"))).build();
    }

    /** Its state is the time at which it last started. */
    @DisallowConcurrentExecution
    @PersistJobDataAfterExecution
    public static final class Handler implements Job {
        @Override
        public void execute(JobExecutionContext context) {
            context.getJobDetail().getJobDataMap().put(STARTED, String.valueOf(Firing.nowUs()));
        }
    }

    /** Quartz calls its listeners before it commits a completion, so only the store knows when that is done. */
    @SuppressWarnings("unchecked") // JobStoreTX overrides a generic method with a raw one.
    public static final class ReportingStore extends JobStoreTX {
        @Override
        public void triggeredJobComplete(
                OperableTrigger trigger, JobDetail job, Trigger.CompletedExecutionInstruction next) {
            super.triggeredJobComplete(trigger, job, next);
            long startedUs = Long.parseLong(job.getJobDataMap().getString(STARTED));
            long slotMs = trigger.getPreviousFireTime().getTime();
            committed.accept(Firing.committedNow(Integer.parseInt(job.getKey().getName()), slotMs, startedUs));
        }
    }

    private record Connections(DataSource pool) implements ConnectionProvider {
        @Override
        public Connection getConnection() throws SQLException {
            return pool.getConnection();
        }

        @Override
        public void initialize() {}

        @Override
        public void shutdown() {}
    }
}
