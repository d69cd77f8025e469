import static org.quartz.CalendarIntervalScheduleBuilder.calendarIntervalSchedule;
import static org.quartz.CronScheduleBuilder.cronSchedule;
import static org.quartz.DailyTimeIntervalScheduleBuilder.dailyTimeIntervalSchedule;
import static org.quartz.SimpleScheduleBuilder.simpleSchedule;
import static org.quartz.TimeOfDay.hourAndMinuteOfDay;

import java.time.Instant;
import java.util.Date;
import java.util.GregorianCalendar;
import java.util.TimeZone;
import org.quartz.Calendar;
import org.quartz.DisallowConcurrentExecution;
import org.quartz.Job;
import org.quartz.JobBuilder;
import org.quartz.JobExecutionContext;
import org.quartz.PersistJobDataAfterExecution;
import org.quartz.ScheduleBuilder;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.Trigger;
import org.quartz.TriggerBuilder;
import org.quartz.TriggerKey;
import org.quartz.TriggerUtils;
import org.quartz.impl.calendar.AnnualCalendar;
import org.quartz.impl.calendar.CronCalendar;
import org.quartz.impl.calendar.DailyCalendar;
import org.quartz.impl.calendar.HolidayCalendar;
import org.quartz.impl.calendar.MonthlyCalendar;
import org.quartz.impl.calendar.WeeklyCalendar;
import org.quartz.impl.matchers.GroupMatcher;
import org.quartz.spi.OperableTrigger;

/**
 * Stores every kind of trigger and calendar under two schedulers, "Serialized" and "Properties", and prints each
 * trigger's key with the times that Quartz would fire it.
 */
public final class Catalogue {
    private static final String PREFIX = "OLD_";
    private static final TimeZone BERLIN = TimeZone.getTimeZone("Europe/Berlin");
    private static final String[] MISREAD = {
        "0 0 9 ? * MONDAY-FRIDAY", "0 0 9 ? * FRIDAY#2", "0 0 9 ? * MON-FRI/2", "0 0 9 1 JAN/3 ?", "0 0 9 1W,15W * ?",
        "0 0 9 1-5W * ?", "0 0 9 ? * 2,6#3", "0 0 9 ? * 2-0", "0 0 9 ? * 0#1", "0 0 9 ? * LW", "0 0 9，17 * * ?",
        "0 0 9:30 * * ?", "0 0 9 5C * ?", "0 *5 * * * ?", "0 */0 * * * ?", "0 0/0 * * * ?", "0 0-59/90 * * * ?",
        "0 0 99 98 * 2", "0 0 9 1,,15 * ?", "0 0 9 1 * ? 1/2",
    };

    private final Scheduler scheduler;

    public static class Plain implements Job {
        @Override
        public void execute(JobExecutionContext context) {}
    }

    @DisallowConcurrentExecution
    @PersistJobDataAfterExecution
    public static class Bridge extends Plain {}

    /** Its rule is in its code. */
    public static class Moon extends WeeklyCalendar {
        private static final long serialVersionUID = 1;
    }

    private Catalogue(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    public static void main(String[] args) throws Exception {
        Store.createTables(PREFIX);
        for (String name : new String[] {"Serialized", "Properties"}) {
            Catalogue catalogue = new Catalogue(Store.scheduler(name, PREFIX, name.equals("Properties")));
            catalogue.addCalendars();
            catalogue.addJobs();
            catalogue.addTriggers();
            if (name.equals("Serialized")) {
                catalogue.printFireTimes();
            }
            catalogue.scheduler.shutdown();
        }
    }

    private void addCalendars() throws Exception {
        HolidayCalendar holidays = new HolidayCalendar(new WeeklyCalendar(), BERLIN);
        holidays.addExcludedDate(time("2035-02-05T12:00:00Z"));
        AnnualCalendar annual = new AnnualCalendar();
        annual.setDayExcluded(new GregorianCalendar(2020, GregorianCalendar.FEBRUARY, 14), true);
        MonthlyCalendar monthly = new MonthlyCalendar();
        monthly.setDayExcluded(1, true);
        monthly.setDayExcluded(31, true);
        DailyCalendar office = new DailyCalendar("09:30", "17:30");
        office.setInvertTimeRange(true);

        scheduler.addCalendar("holidays", holidays, false, false);
        scheduler.addCalendar("annual", annual, false, false);
        scheduler.addCalendar("monthly", monthly, false, false);
        scheduler.addCalendar("lunch", new DailyCalendar("11:30", "13:30"), false, false);
        scheduler.addCalendar("office", office, false, false);
        scheduler.addCalendar("nights", new CronCalendar(null, "* * 0-5 ? * *", BERLIN), false, false);
        scheduler.addCalendar("moon", new Moon(), false, false);
    }

    private void addJobs() throws SchedulerException {
        scheduler.addJob(JobBuilder.newJob(Plain.class).withIdentity("plain", "kinds").storeDurably().build(), false);
        JobBuilder bridge = JobBuilder.newJob(Bridge.class).withIdentity("同步", "订单").withDescription("🎉 nightly");
        bridge.usingJobData("class", "orders").usingJobData("method", "sync").usingJobData("cursor", "a=1\n\\ 🎉");
        scheduler.addJob(bridge.usingJobData("arguments", "华东 #& 500#&").requestRecovery().storeDurably().build(), false);
    }

    private void addTriggers() throws SchedulerException {
        add(trigger("cron", cronSchedule("0 30 2 ? * SUN").inTimeZone(TimeZone.getTimeZone("PST"))));
        add(trigger("ends", cronSchedule("0 0 9 LW * ?")).endAt(time("2035-06-01T00:00:00Z")));
        add(trigger("once", simpleSchedule()));
        add(trigger("simple", simpleSchedule().withIntervalInMilliseconds(1500).withRepeatCount(7)));
        add(trigger("months", calendarIntervalSchedule().withIntervalInMonths(1)));
        add(trigger("weeks", calendarIntervalSchedule().withIntervalInWeeks(2).inTimeZone(BERLIN)));
        add(trigger("hours", calendarIntervalSchedule().withIntervalInHours(100)));
        add(trigger("window", dailyTimeIntervalSchedule().withIntervalInMinutes(90).onMondayThroughFriday()
                .startingDailyAt(hourAndMinuteOfDay(9, 0)).endingDailyAt(hourAndMinuteOfDay(12, 0))));
        add(trigger("counted-window", dailyTimeIntervalSchedule().withIntervalInHours(5).withRepeatCount(6)));
        for (String calendar : new String[] {"holidays", "annual", "monthly"}) {
            add(trigger(calendar, cronSchedule("0 0 8 * * ?")).modifiedByCalendar(calendar));
        }
        for (String calendar : new String[] {"lunch", "office", "nights"}) {
            add(trigger(calendar, cronSchedule("0 30 * * * ?")).modifiedByCalendar(calendar));
        }
        for (String expression : MISREAD) {
            add(trigger(expression, cronSchedule(expression)).withIdentity(expression, "misread"));
        }

        add(trigger("", cronSchedule("0 0 3 * * ?").withMisfireHandlingInstructionDoNothing())
                .withIdentity("西部", "订单").forJob("同步", "订单").withPriority(9).usingJobData("arguments", "west"));
        add(trigger("", cronSchedule("0 0 4 ? * MON")).withIdentity("moon", "held").modifiedByCalendar("moon"));
        add(trigger("", cronSchedule("0 0 4 * * ?")).withIdentity("alone", "held"));
        add(trigger("", cronSchedule("0 0 4 * * ?")).withIdentity("member", "legacy"));
        add(trigger("", cronSchedule("0 0 4 * * ?")).withIdentity("member", "mixed"));
        add(trigger("", cronSchedule("0 0 4 * * ?")).withIdentity("resumed", "mixed"));
        scheduler.pauseTrigger(new TriggerKey("alone", "held"));
        scheduler.pauseTriggers(GroupMatcher.triggerGroupEquals("legacy"));
        scheduler.pauseTriggers(GroupMatcher.triggerGroupEquals("mixed"));
        scheduler.resumeTrigger(new TriggerKey("resumed", "mixed"));
    }

    private void printFireTimes() throws SchedulerException {
        for (TriggerKey key : scheduler.getTriggerKeys(GroupMatcher.anyTriggerGroup())) {
            OperableTrigger trigger = (OperableTrigger) scheduler.getTrigger(key);
            Calendar calendar = trigger.getCalendarName() == null ? null : scheduler.getCalendar(trigger.getCalendarName());
            StringBuilder line = new StringBuilder(key.getGroup() + "/" + key.getName());
            TriggerUtils.computeFireTimes(trigger, calendar, 40).forEach(time -> line.append('\t').append(time.toInstant()));
            System.out.println(line);
        }
    }

    private void add(TriggerBuilder<?> trigger) throws SchedulerException {
        scheduler.scheduleJob(trigger.build());
    }

    private static <T extends Trigger> TriggerBuilder<T> trigger(String name, ScheduleBuilder<T> schedule) {
        TriggerBuilder<T> trigger = TriggerBuilder.newTrigger().withSchedule(schedule).forJob("plain", "kinds");
        return trigger.withIdentity(name, "kinds").startAt(time("2035-01-30T20:00:00Z"));
    }

    private static Date time(String text) {
        return Date.from(Instant.parse(text));
    }
}
