//! What MySQL's and MariaDB's error numbers mean. Most have the same SQLSTATE, which says nothing.

use sqlx::{error::DatabaseError, mysql::MySqlDatabaseError};

use crate::Error;

const DUPLICATE: u16 = 1062;
const LOCK_WAIT_TIMEOUT: u16 = 1205;
const DEADLOCK: u16 = 1213;
/// MariaDB's and MySQL's for a statement, and MySQL's for an idle session.
const TIMEOUTS: [u16; 3] = [1969, 3024, 4031];
/// The server is full (of all users, of this one, of threads), is stopping, is offline, or has lost the client.
const PASSING: [u16; 13] = [1040, 1203, 1226, 1135, 1053, 3032, 1152, 1158, 1159, 1160, 1161, 1184, 1927];
/// Every job would fail alike, so none is to be set aside for these.
const OF_THE_SERVER: [&[u16]; 5] = [
    // It only reads.
    &[1036, 1290, 1792, 1836, 1874],
    // The user lacks a right, or the database is gone.
    &[1044, 1045, 1046, 1049, 1142, 1143, 1227, 1820],
    // Disk and memory.
    &[3, 1021, 1026, 1030, 1037, 1041, 1114, 1637, 3675],
    // It cannot commit or log.
    &[1180, 1181, 1598, 1665, 3098, 3100],
    // Somebody has ended the statement, or altered its table.
    &[1317, 1412],
];

pub(super) fn classify(error: &(dyn DatabaseError + 'static)) -> Option<Error> {
    let error = error.try_downcast_ref::<MySqlDatabaseError>()?;
    let message = error.message().to_owned();
    Some(match error.number() {
        LOCK_WAIT_TIMEOUT => Error::Locked(message),
        // InnoDB locks the gaps of a unique index too, so this need not mean that the lock order was broken.
        DEADLOCK => Error::Contended(message),
        DUPLICATE if is_of_a_name(&message) => Error::Contended(message),
        number if TIMEOUTS.contains(&number) => Error::TimedOut(message),
        number if PASSING.contains(&number) || OF_THE_SERVER.concat().contains(&number) => Error::Unavailable(message),
        _ => Error::Unexpected(message),
    })
}

/// Writers race only for names, and MariaDB's message does not say in which table.
fn is_of_a_name(message: &str) -> bool {
    let entry = message.split('\'').nth(1).unwrap_or_default();
    !entry.chars().all(|letter| letter.is_ascii_digit() || letter == '-')
}

pub(super) fn is_passing(refusal: &(dyn DatabaseError + 'static)) -> bool {
    refusal.try_downcast_ref::<MySqlDatabaseError>().is_some_and(|refusal| PASSING.contains(&refusal.number()))
}
