//! A Horolog node: the engine that fires and dispatches, and the gRPC services in front of it.
//!
//! This crate serves the `horolog` binary, and is not a stable interface.

mod access;
mod api;
mod engine;
mod listen;
mod node;
mod routes;
mod server;
mod status;
mod work;

pub use self::{
    listen::TlsFiles,
    server::{Config, Server, StartError},
};
