//! Horolog's Rust SDK. A [`Client`] defines jobs and reads their history.
//!
//! ```no_run
//! use horolog_client::{Client, JobSpec, TriggerSpec};
//!
//! # async fn example() -> Result<(), horolog_client::Error> {
//! let client = Client::from_env()?;
//! client.upsert_job(JobSpec::new("orders/sync", "orders", "sync").trigger(TriggerSpec::every("10m"))).await?;
//! let execution = client.run_job("orders/sync").await?;
//! println!("{}", client.wait_for_execution(&execution.id).await?.summary);
//! # Ok(())
//! # }
//! ```

#![warn(missing_docs)]

mod client;
mod connection;
mod error;
mod spec;

pub use client::{Client, LogFollower};
pub use connection::{Connection, ConnectionBuilder};
pub use error::{Error, FieldViolation};
/// Between the messages' instants and jiff's.
pub use horolog_proto::time;
/// The messages of the API.
pub use horolog_proto::v1 as proto;
pub use spec::{JobSpec, TriggerSpec};
pub use tonic::Code;
