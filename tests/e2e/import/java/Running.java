import static org.quartz.CalendarIntervalScheduleBuilder.calendarIntervalSchedule;
import static org.quartz.CronScheduleBuilder.cronSchedule;
import static org.quartz.DailyTimeIntervalScheduleBuilder.dailyTimeIntervalSchedule;
import static org.quartz.SimpleScheduleBuilder.simpleSchedule;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.quartz.DateBuilder;
import org.quartz.DisallowConcurrentExecution;
import org.quartz.Job;
import org.quartz.JobBuilder;
import org.quartz.JobDataMap;
import org.quartz.JobExecutionContext;
import org.quartz.JobExecutionException;
import org.quartz.PersistJobDataAfterExecution;
import org.quartz.ScheduleBuilder;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.TriggerBuilder;

/** An application whose jobs fire every second or two, until a file named "standby" appears. */
public final class Running {
    private Running() {}

    /** Counts its runs in its data, and writes each to the journal. */
    @DisallowConcurrentExecution
    @PersistJobDataAfterExecution
    public static class Counter implements Job {
        @Override
        public void execute(JobExecutionContext context) throws JobExecutionException {
            JobDataMap data = context.getJobDetail().getJobDataMap();
            data.put("runs", data.getInt("runs") + 1);
            String job = context.getJobDetail().getKey().getName();
            String line = "quartz %s %s %d%n".formatted(job, context.getScheduledFireTime().toInstant(), data.getInt("runs"));
            try {
                Files.writeString(Path.of("journal"), line, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
                // Work that takes a while gives the drain something to wait for.
                Thread.sleep(300);
            } catch (IOException | InterruptedException error) {
                throw new JobExecutionException(error);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Store.createTables("QRTZ_");
        Scheduler scheduler = Store.scheduler("Shop", "QRTZ_", false);
        add(scheduler, "cron", cronSchedule("0/2 * * * * ?").withMisfireHandlingInstructionIgnoreMisfires());
        add(scheduler, "simple",
                simpleSchedule().withIntervalInMilliseconds(1500).repeatForever().withMisfireHandlingInstructionIgnoreMisfires());
        add(scheduler, "counted",
                simpleSchedule().withIntervalInSeconds(1).withRepeatCount(9).withMisfireHandlingInstructionIgnoreMisfires());
        add(scheduler, "interval",
                calendarIntervalSchedule().withIntervalInSeconds(2).withMisfireHandlingInstructionIgnoreMisfires());
        add(scheduler, "window",
                dailyTimeIntervalSchedule().withIntervalInSeconds(2).withMisfireHandlingInstructionIgnoreMisfires());
        add(scheduler, "smart", cronSchedule("* * * * * ?"));
        scheduler.start();

        while (!Files.exists(Path.of("standby"))) {
            Thread.sleep(20);
        }
        scheduler.standby();
        System.out.println("in standby");
    }

    private static void add(Scheduler scheduler, String name, ScheduleBuilder<?> schedule) throws SchedulerException {
        scheduler.scheduleJob(
                JobBuilder.newJob(Counter.class).withIdentity(name).usingJobData("runs", 0).storeDurably().build(),
                TriggerBuilder.newTrigger().withIdentity(name).withSchedule(schedule)
                        .startAt(DateBuilder.evenSecondDateAfterNow()).build());
    }
}
