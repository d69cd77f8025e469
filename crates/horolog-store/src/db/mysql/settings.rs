//! The server's own settings, as far as the promises depend on them.

use std::collections::HashMap;

use sqlx::{MySqlConnection, Row};

use super::run;

const OLDEST_MYSQL: [u32; 3] = [8, 0, 13];
const OLDEST_MARIADB: [u32; 3] = [10, 11, 0];
/// They speak the protocol, and lock in ways of their own.
const LOOKALIKES: [&str; 3] = ["TiDB", "Vitess", "OceanBase"];
const LEAST_PACKET: usize = 16 << 20;
/// A smaller page has no room for an index of keys.
const LEAST_PAGE: usize = 16 << 10;
const LOSES_COMMITS: &str = "so a crash can lose a commit and a job can run twice";
const LOCKS_STAY_LOCAL: &str = "so a lock does not hold on the other servers";

/// One that the server does not have is no fault.
pub(super) struct Settings(HashMap<String, String>);

impl Settings {
    pub async fn read(connection: &mut MySqlConnection) -> sqlx::Result<Self> {
        let rows = run(connection, "SHOW GLOBAL VARIABLES").await?;
        let pair = |row: &sqlx::mysql::MySqlRow| Some((row.try_get_unchecked(0).ok()?, row.try_get_unchecked(1).ok()?));
        Ok(Self(rows.iter().filter_map(pair).collect()))
    }

    fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    pub fn is_mariadb(&self) -> bool {
        self.get("version").contains("MariaDB")
    }

    pub fn largest_message(&self) -> usize {
        self.get("max_allowed_packet").parse().unwrap_or(LEAST_PACKET)
    }

    /// Each names a setting, says what it would do, and gives the cure.
    pub fn faults(&self) -> Vec<String> {
        let mut faults = Vec::from_iter(self.fault_of_version());
        let mut check = |name: &str, is_harmful: &dyn Fn(&str) -> bool, harm: &str, cure: &str| {
            if self.0.get(name).is_some_and(|value| is_harmful(value)) {
                faults.push(format!("{name} is {}, {harm} ({cure})", self.get(name)));
            }
        };
        let below = |least: usize| move |value: &str| value.parse().is_ok_and(|value: usize| value < least);

        // MariaDB's 3 flushes more often than 1.
        check("innodb_flush_log_at_trx_commit", &|value| matches!(value, "0" | "2"), LOSES_COMMITS, "set it to 1");
        check("innodb_flush_method", &|value| matches!(value, "nosync" | "littlesync"), LOSES_COMMITS, "remove it");
        let tears = "so a crash can tear a page";
        check("innodb_doublewrite", &|value| matches!(value, "OFF" | "DETECT_ONLY"), tears, "set it to ON");
        if self.get("log_bin") == "ON" {
            check("sync_binlog", &|value| value != "1", LOSES_COMMITS, "set it to 1");
            check("binlog_format", &|value| value == "STATEMENT", "which cannot log these writes", "set it to ROW");
        }
        check("wsrep_on", &|value| value == "ON", LOCKS_STAY_LOCAL, "use a server outside Galera");
        if !self.get("group_replication_group_name").is_empty() {
            check("group_replication_single_primary_mode", &|value| value == "OFF", LOCKS_STAY_LOCAL, "set it to ON");
        }
        check("max_allowed_packet", &below(LEAST_PACKET), "which ordinary writes can exceed", "set it to 64M");
        check("innodb_page_size", &below(LEAST_PAGE), "which the longest keys exceed", "use a server with 16K");
        faults
    }

    fn fault_of_version(&self) -> Option<String> {
        let version = self.get("version");
        let numbers = version.split(['.', '-']).map_while(|number| number.parse::<u32>().ok());
        let is_old = numbers.lt(if self.is_mariadb() { OLDEST_MARIADB } else { OLDEST_MYSQL });
        let is_other = LOOKALIKES.iter().any(|name| version.contains(name));
        (is_old || is_other).then(|| format!("its version is {version} (use MySQL from 8.0.13 or MariaDB from 10.11)"))
    }

    /// Of what matters only in a failover.
    pub fn warnings(&self) -> Vec<String> {
        // The longest that MySQL takes, which is 49 days.
        const FOR_EVER: usize = u32::MAX as usize;
        let mut warnings = Vec::new();
        for prefix in ["rpl_semi_sync_source", "rpl_semi_sync_master"] {
            let [enabled, timeout, wait_point] =
                ["enabled", "timeout", "wait_point"].map(|name| format!("{prefix}_{name}"));
            if self.get(&enabled) != "ON" {
                continue;
            }
            if self.get(&timeout).parse().is_ok_and(|timeout: usize| timeout < FOR_EVER) {
                warnings.push(format!(
                    "after {timeout}, commits stop waiting for a replica, and a failover can then run a job twice; set \
                     it to {FOR_EVER}"
                ));
            }
            if self.get(&wait_point) == "AFTER_COMMIT" {
                warnings.push(format!("{wait_point} shows commits that a failover may lose; set it to AFTER_SYNC"));
            }
        }
        warnings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(pairs: &str) -> Settings {
        let pairs = format!("version=8.4.2 {pairs}");
        let pairs = pairs.split_whitespace().filter_map(|pair| pair.split_once('='));
        Settings(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
    }

    #[test]
    fn each_harmful_setting_is_named_with_its_value() {
        for harmful in [
            "innodb_flush_log_at_trx_commit=2",
            "log_bin=ON sync_binlog=0",
            "log_bin=ON sync_binlog=100",
            "innodb_flush_method=nosync",
            "innodb_doublewrite=OFF",
            "log_bin=ON binlog_format=STATEMENT",
            "wsrep_on=ON",
            "group_replication_group_name=a group_replication_single_primary_mode=OFF",
            "max_allowed_packet=4194304",
            "innodb_page_size=8192",
            "version=5.7.44-log",
            "version=8.0.11",
            "version=10.6.18-MariaDB",
            "version=8.0.30-Vitess",
        ] {
            let faults = settings(harmful).faults();
            let named = harmful.rsplit(' ').next().unwrap().replace('=', " is ");
            assert!(faults.len() == 1 && faults[0].contains(&named), "{harmful}: {faults:?}");
        }
    }

    #[test]
    fn a_setting_that_has_no_effect_is_no_fault() {
        for harmless in [
            "log_bin=OFF sync_binlog=0 binlog_format=STATEMENT",
            "version=10.11.0-MariaDB-log innodb_flush_log_at_trx_commit=3",
            "version=9.6.0 group_replication_single_primary_mode=OFF",
        ] {
            assert_eq!(settings(harmless).faults(), [""; 0], "{harmless}");
        }
    }

    #[test]
    fn replication_that_stops_waiting_is_warned_of() {
        let lax = "rpl_semi_sync_master_timeout=10000 rpl_semi_sync_master_wait_point=AFTER_COMMIT";
        assert_eq!(settings(&format!("rpl_semi_sync_master_enabled=ON {lax}")).warnings().len(), 2);
        assert_eq!(settings(&format!("rpl_semi_sync_master_enabled=OFF {lax}")).warnings().len(), 0);
        assert_eq!(
            settings("rpl_semi_sync_source_enabled=ON rpl_semi_sync_source_timeout=4294967295").warnings().len(),
            0
        );
    }
}
