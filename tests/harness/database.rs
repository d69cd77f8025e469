//! Throwaway databases on the servers that `tests/run` starts, and statements behind the nodes' backs.

use std::{env, thread};

use reqwest::Url;
use sqlx::{
    AssertSqlSafe, Connection, Decode, Executor, MySql, MySqlConnection, PgConnection, Postgres, Row, Sqlite,
    SqliteConnection,
};

/// With these, MySQL reads a statement as the others do.
const AS_THE_OTHERS: &str = "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED; \
    SET sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES' \
    /*!80013 , cte_max_recursion_depth = 1000000 */ /*M! , max_recursive_iterations = 1000000 */";

/// An empty database, dropped with this value.
pub(super) struct ScratchDatabase {
    server: String,
    name: String,
}

impl ScratchDatabase {
    /// On the server whose URL the variable has. `options` are those of `CREATE DATABASE`.
    pub(super) async fn create(variable: &str, options: &str) -> Self {
        let server = env::var(variable)
            .unwrap_or_else(|_| panic!("{variable} is not set; tests/run starts a server and sets it"));
        let name = format!("horolog_test_{:016x}", fastrand::u64(..));
        execute(&server, &format!("CREATE DATABASE {name} {options}")).await.unwrap();
        Self { server, name }
    }

    pub(super) fn url(&self) -> String {
        let mut url = Url::parse(&self.server).unwrap();
        url.set_path(&self.name);
        url.into()
    }
}

impl Drop for ScratchDatabase {
    fn drop(&mut self) {
        let force = if self.server.starts_with("postgres") { "WITH (FORCE)" } else { "" };
        let (server, statement) = (self.server.clone(), format!("DROP DATABASE {} {force}", self.name));
        // A thread of its own, since a runtime cannot be entered from within the test's.
        let dropping = thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            runtime.block_on(execute(&server, &statement))
        });
        let _ = dropping.join();
    }
}

/// A connection to PostgreSQL.
pub async fn connect(url: &str) -> PgConnection {
    PgConnection::connect(url).await.expect("a connection to PostgreSQL")
}

/// Evaluates the body with a connection of the URL's kind.
macro_rules! with_connection {
    ($url:expr, |$connection:ident| $body:expr) => {
        if $url.starts_with("postgres") {
            let mut $connection = PgConnection::connect($url).await?;
            $body
        } else if $url.starts_with("mysql") {
            let mut $connection = MySqlConnection::connect($url).await?;
            $connection.execute(AS_THE_OTHERS).await?;
            $body
        } else {
            let mut $connection = SqliteConnection::connect($url).await?;
            $body
        }
    };
}

/// On any kind of database. Returns how many rows the statements have written.
pub async fn execute(url: &str, statements: &str) -> sqlx::Result<u64> {
    let statements = sqlx::raw_sql(AssertSqlSafe(statements));
    Ok(with_connection!(url, |connection| statements.execute(&mut connection).await?.rows_affected()))
}

/// On any kind of database, for a query whose columns are of one type.
pub async fn rows<T>(url: &str, query: &str) -> sqlx::Result<Vec<Vec<T>>>
where
    T: for<'r> Decode<'r, Postgres> + for<'r> Decode<'r, MySql> + for<'r> Decode<'r, Sqlite>,
{
    let query = sqlx::raw_sql(AssertSqlSafe(query));
    with_connection!(url, |connection| {
        let rows = query.fetch_all(&mut connection).await?;
        rows.iter().map(|row| (0..row.len()).map(|column| row.try_get_unchecked(column)).collect()).collect()
    })
}
