//! What the tests of whole processes share. A test opens a [`Site`] and starts nodes and workers on it:
//!
//! ```ignore
//! on_every_database!(a_manual_run_succeeds);
//!
//! async fn a_manual_run_succeeds(site: Site) {
//!     site.start_node().await;
//!     site.start_worker("handlers: [{class: demo, method: run, command: ['true']}]");
//!     site.apply("jobs: [{name: once, class: demo, method: run}]").await;
//!
//!     site.cli(["job", "run", "once"]).await.succeeds();
//!
//!     eventually("the run succeeds", async || {
//!         site.rows(["execution", "list"]).await.iter().any(|row| row["status"] == "succeeded")
//!     })
//!     .await;
//! }
//! ```
//!
//! A test that needs PostgreSQL or another tool is marked `#[ignore = "needs PostgreSQL; run tests/run quick"]`, and
//! fails when the tool is missing. The last word is the tier of `tests/run` that it belongs to.

mod certificates;
mod cli;
mod database;
mod examples;
mod home;
mod mail;
mod nginx;
mod node;
mod pooler;
mod port;
mod process;
mod released;
mod site;
mod wait;

pub use certificates::{Authority, authority, issue};
pub use cli::{Invocation, Output};
pub use database::{connect, execute, rows};
pub use examples::Examples;
pub use home::Home;
pub use mail::MailServer;
pub use nginx::Nginx;
pub use nix::sys::signal::Signal;
pub use node::{Node, http};
pub use pooler::Pooler;
pub use port::Port;
pub use process::Process;
pub use released::released_program;
pub use site::Site;
pub use wait::{PATIENCE, eventually, eventually_within};

/// Makes four tests of each `async fn scenario(site: Site)`: `scenario::sqlite`, `::postgres`, `::mysql` and `::mariadb`.
#[macro_export]
macro_rules! on_every_database {
    ($($scenario:ident),+ $(,)?) => {$(
        mod $scenario {
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn sqlite() {
                super::$scenario($crate::harness::Site::sqlite()).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs PostgreSQL; run tests/run quick"]
            async fn postgres() {
                super::$scenario($crate::harness::Site::postgres().await).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs MySQL; run tests/run mysql"]
            async fn mysql() {
                super::$scenario($crate::harness::Site::mysql().await).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs MariaDB; run tests/run mysql"]
            async fn mariadb() {
                super::$scenario($crate::harness::Site::mariadb().await).await;
            }
        }
    )+};
}
