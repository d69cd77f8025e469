//! A database server of either kind, with a standby that confirms every commit.

use std::net::SocketAddr;

use super::{Flavour, MySql, Postgres};

pub enum Database {
    Postgres(Postgres),
    MySql(MySql),
}

/// Evaluates the body with the server, whichever kind it is.
macro_rules! either {
    ($database:expr, |$server:ident| $body:expr) => {
        match $database {
            Database::Postgres($server) => $body,
            Database::MySql($server) => $body,
        }
    };
}

impl Database {
    pub async fn postgres() -> Self {
        Self::Postgres(Postgres::with_synchronous_standby().await)
    }

    pub async fn mysql(flavour: Flavour) -> Self {
        Self::MySql(MySql::with_synchronous_standby(flavour).await)
    }

    pub fn address(&self) -> SocketAddr {
        either!(self, |server| server.address())
    }

    pub fn url(&self) -> String {
        either!(self, |server| server.url())
    }

    pub async fn stop(&self) {
        either!(self, |server| server.stop().await);
    }

    pub async fn crash(&self) {
        either!(self, |server| server.crash().await);
    }

    /// Returns once the standby has everything.
    pub async fn start(&self) {
        either!(self, |server| {
            server.start().await;
            server.replicated().await;
        });
    }

    /// The standby takes over, and gets a standby of its own.
    pub async fn fail_over(&mut self, announce: impl FnOnce(SocketAddr)) {
        either!(self, |server| {
            server.fail_over(announce).await;
            server.add_standby().await;
        });
    }
}
