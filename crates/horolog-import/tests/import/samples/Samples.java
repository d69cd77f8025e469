import java.io.FileOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.Map;
import java.util.TimeZone;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.quartz.JobDataMap;
import org.quartz.impl.calendar.AnnualCalendar;
import org.quartz.impl.calendar.CronCalendar;
import org.quartz.impl.calendar.DailyCalendar;
import org.quartz.impl.calendar.HolidayCalendar;
import org.quartz.impl.calendar.MonthlyCalendar;
import org.quartz.impl.calendar.WeeklyCalendar;

/** Writes the .ser files here: java -Duser.timezone=GMT+8 -cp /usr/share/java/quartz2.jar Samples.java */
public final class Samples {
    private Samples() {}

    record Task(long id, String target) implements Serializable {}

    public static void main(String[] args) throws Exception {
        List<Object> circle = new ArrayList<>();
        circle.add(circle);
        JobDataMap data = new JobDataMap();
        data.put("text", "\u4f60\u597d \ud83c\udf89\0");
        data.put("nothing", (Object) null);
        data.put("numbers", Arrays.asList(3, 9_000_000_000L, 0.1f, -2.5, (short) 7, true, 'x'));
        data.put("money", new BigDecimal("-0.050"));
        data.put("when", new Date(86_400_250));
        data.put("day", DayOfWeek.FRIDAY);
        data.put("id", new UUID(1, -1));
        data.put("nested", new ConcurrentHashMap<>(Map.of(7, new TreeSet<>(List.of("b", "a")))));
        data.put("array", new int[] {1, 2});
        data.put("bean", new Task(4, "report.send"));
        data.put("foreign", LocalDate.of(2027, 1, 1));
        data.put("circle", circle);
        write("data.ser", data);

        MonthlyCalendar monthly = new MonthlyCalendar(new WeeklyCalendar());
        monthly.setDayExcluded(31, true);
        AnnualCalendar annual = new AnnualCalendar();
        annual.setDayExcluded(new GregorianCalendar(2020, GregorianCalendar.FEBRUARY, 29), true);
        annual.setBaseCalendar(monthly);
        HolidayCalendar holidays = new HolidayCalendar(annual);
        holidays.addExcludedDate(new GregorianCalendar(2027, GregorianCalendar.OCTOBER, 1).getTime());
        DailyCalendar daily = new DailyCalendar(holidays, "02:00", "04:00:30:500");
        write("calendars.ser", new CronCalendar(daily, "* * 0-5 ? * *", TimeZone.getTimeZone("GMT-03:30")));
    }

    private static void write(String name, Object value) throws IOException {
        try (ObjectOutputStream out = new ObjectOutputStream(new FileOutputStream(name))) {
            out.writeObject(value);
        }
    }
}
