package io.horolog.peers;

import com.zaxxer.hikari.HikariDataSource;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;

/** The schema that one run works in. On MySQL, that is a database. */
final class Database {
    /** Other users of the machine can read a command line, and the URL may hold a password. */
    static final String VARIABLE = "HOROLOG_DATABASE_URL";
    /** With these, the driver spends no round trip on what it already knows, and parses each statement once. */
    private static final String MYSQL_TUNING = "cachePrepStmts=true&prepStmtCacheSize=250&prepStmtCacheSqlLimit=2048"
            + "&useServerPrepStmts=true&useLocalSessionState=true&cacheResultSetMetadata=true"
            + "&cacheServerConfiguration=true&maintainTimeStats=false&allowPublicKeyRetrieval=true";

    private final String schema;
    private final boolean isMysql;
    private final String address;
    private final Properties settings = new Properties();
    private final List<HikariDataSource> pools = new CopyOnWriteArrayList<>();

    Database(String schema) {
        this.schema = schema;
        URI url = url();
        isMysql = url.getScheme().equals("mysql");
        String host = url.getHost() + (url.getPort() < 0 ? "" : ":" + url.getPort());
        if (isMysql) {
            address = "jdbc:mysql://" + host + "/" + schema + "?createDatabaseIfNotExist=true&" + MYSQL_TUNING;
        } else {
            address = "jdbc:postgresql://" + host + url.getRawPath();
            settings.put("currentSchema", schema);
        }
        if (url.getRawUserInfo() != null) {
            String[] login = url.getRawUserInfo().split(":", 2);
            settings.put("user", decode(login[0]));
            settings.put("password", login.length > 1 ? decode(login[1]) : "");
        }
        if (url.getRawQuery() != null) {
            for (String parameter : url.getRawQuery().split("&")) {
                String[] pair = parameter.split("=", 2);
                settings.put(pair[0], pair.length > 1 ? decode(pair[1]) : "");
            }
        }
    }

    private static URI url() {
        String advice = "set " + VARIABLE + " to postgres://USER@HOST/DATABASE or mysql://USER@HOST/DATABASE";
        try {
            URI url = new URI(System.getenv().getOrDefault(VARIABLE, ""));
            if (url.getHost() == null || !String.valueOf(url.getScheme()).matches("postgres(ql)?|mysql")) {
                throw new UsageException(advice);
            }
            return url;
        } catch (URISyntaxException quotesThePassword) {
            throw new UsageException(advice);
        }
    }

    private static String decode(String text) {
        return URLDecoder.decode(text.replace("+", "%2B"), StandardCharsets.UTF_8);
    }

    String schema() {
        return schema;
    }

    boolean isMysql() {
        return isMysql;
    }

    /** Has the driver send a batch of insertions as statements of many rows each. */
    void joinBatchedInsertions() {
        settings.put("reWriteBatchedInserts", "true");
    }

    DataSource pool(int connections) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(address);
        pool.setDataSourceProperties(settings);
        pool.setTransactionIsolation("TRANSACTION_READ_COMMITTED");
        pool.setMaximumPoolSize(connections);
        pools.add(pool);
        return pool;
    }

    private Connection connect() throws SQLException {
        return DriverManager.getConnection(address + (isMysql ? "&allowMultiQueries=true" : ""), settings);
    }

    void execute(String sql) throws SQLException {
        try (Connection connection = connect(); Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    void create() throws SQLException {
        execute("CREATE SCHEMA IF NOT EXISTS " + schema);
    }

    /**
     * Gives the planner the statistics that a database in service would have. Empty tables are left out: told that
     * one is empty, the planner would scan it whole when it fills.
     */
    void analyse() throws SQLException {
        if (isMysql) {
            analyseOnMysql();
            return;
        }
        execute("""
                DO $$ DECLARE name text; filled boolean; BEGIN
                    FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = current_schema() LOOP
                        EXECUTE format('SELECT EXISTS (SELECT FROM %I)', name) INTO filled;
                        IF filled THEN EXECUTE format('ANALYZE %I', name); END IF;
                    END LOOP;
                END $$""");
    }

    private void analyseOnMysql() throws SQLException {
        try (Connection connection = connect(); Statement statement = connection.createStatement()) {
            ResultSet tables = statement.executeQuery("SHOW TABLES");
            while (tables.next()) {
                String table = tables.getString(1);
                try (Statement other = connection.createStatement()) {
                    if (other.executeQuery("SELECT 1 FROM " + table + " LIMIT 1").next()) {
                        other.execute("ANALYZE TABLE " + table);
                    }
                }
            }
        }
    }

    void drop() throws SQLException {
        pools.forEach(HikariDataSource::close);
        execute("DROP SCHEMA IF EXISTS " + schema + (isMysql ? "" : " CASCADE"));
    }
}
