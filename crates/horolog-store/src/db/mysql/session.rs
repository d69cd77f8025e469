//! A session's settings. None is left to the server's defaults if an answer could depend on it.

use std::time::Duration;

use super::dialect::MySqlDialect;
use crate::db::Mode;

/// Longer than any pool keeps a connection idle.
const BETWEEN_TRANSACTIONS: Duration = Duration::from_secs(600);

/// A lax mode would cut text short in silence, and so would a limit on rows or, on MariaDB, one on recursion.
const OF_BOTH: &str = "sql_mode = 'STRICT_ALL_TABLES,PIPES_AS_CONCAT,NO_ENGINE_SUBSTITUTION', autocommit = 1, \
    completion_type = 'NO_CHAIN', unique_checks = 1, auto_increment_increment = 1, auto_increment_offset = 1, \
    sql_auto_is_null = 0, sql_safe_updates = 0, sql_big_selects = 1, sql_select_limit = 18446744073709551615, \
    max_sort_length = 4096";
/// Each would give up on an index for a long list.
const OF_MYSQL: &str = "cte_max_recursion_depth = 4294967295, range_optimizer_max_mem_size = 0";
const OF_MARIADB: &str =
    "max_recursive_iterations = 4294967295, in_predicate_conversion_threshold = 0, query_cache_type = OFF";

pub(super) fn set_up(dialect: &MySqlDialect) -> String {
    let own = if dialect.is_mariadb { OF_MARIADB } else { OF_MYSQL };
    format!(
        "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED; SET {OF_BOTH}, {own}; {}",
        between_transactions(dialect)
    )
}

/// A session that is silent for its `wait_timeout` is ended, which frees a frozen node's locks.
pub(super) fn for_transaction(dialect: &MySqlDialect, mode: Mode) -> String {
    timeouts(dialect, mode, mode.idle_timeout(), mode.idle_timeout())
}

pub(super) fn between_transactions(dialect: &MySqlDialect) -> String {
    timeouts(dialect, Mode::Engine, BETWEEN_TRANSACTIONS, Mode::Read.idle_timeout())
}

fn timeouts(dialect: &MySqlDialect, mode: Mode, idle: Duration, network: Duration) -> String {
    let statement = if dialect.is_mariadb {
        format!("max_statement_time = {}", mode.statement_timeout().as_secs_f64())
    } else {
        // It bounds only queries. A write is bounded by its waits for locks.
        format!("max_execution_time = {}", mode.statement_timeout().as_millis())
    };
    let lock = mode.lock_timeout().as_secs().max(1);
    let (idle, network) = (idle.as_secs(), network.as_secs());
    format!(
        "SET wait_timeout = {idle}, net_read_timeout = {network}, net_write_timeout = {network}, \
         innodb_lock_wait_timeout = {lock}, lock_wait_timeout = {lock}, {statement}"
    )
}
