import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.impl.StdSchedulerFactory;
import org.quartz.utils.ConnectionProvider;

/** Quartz on the database that the variable JDBC_URL names, in the tables that Quartz itself ships. */
public final class Store implements ConnectionProvider {
    private static final String URL = System.getenv("JDBC_URL");
    private static final boolean POSTGRES = URL.startsWith("jdbc:postgresql:");

    static void createTables(String prefix) throws IOException, SQLException {
        String name = "/org/quartz/impl/jdbcjobstore/tables_" + (POSTGRES ? "postgres" : "mysql_innodb") + ".sql";
        try (InputStream script = Scheduler.class.getResourceAsStream(name);
                Connection connection = DriverManager.getConnection(URL);
                Statement statement = connection.createStatement()) {
            for (String sql : new String(script.readAllBytes(), StandardCharsets.UTF_8).split(";")) {
                if (sql.strip().toUpperCase().startsWith("CREATE TABLE")) {
                    statement.execute(sql.replaceAll("(?i)QRTZ_", prefix));
                }
            }
        }
    }

    static Scheduler scheduler(String name, String prefix, boolean useProperties) throws SchedulerException {
        String store = "org.quartz.impl.jdbcjobstore.";
        Properties settings = new Properties();
        settings.put("org.quartz.scheduler.instanceName", name);
        settings.put("org.quartz.threadPool.threadCount", "4");
        settings.put("org.quartz.jobStore.class", store + "JobStoreTX");
        settings.put("org.quartz.jobStore.driverDelegateClass", store + (POSTGRES ? "PostgreSQL" : "StdJDBC") + "Delegate");
        settings.put("org.quartz.jobStore.tablePrefix", prefix);
        settings.put("org.quartz.jobStore.useProperties", String.valueOf(useProperties));
        settings.put("org.quartz.jobStore.dataSource", "store");
        settings.put("org.quartz.dataSource.store.connectionProvider.class", Store.class.getName());
        return new StdSchedulerFactory(settings).getScheduler();
    }

    @Override
    public Connection getConnection() throws SQLException {
        return DriverManager.getConnection(URL);
    }

    @Override
    public void initialize() {}

    @Override
    public void shutdown() {}
}
