//! Structured logs on standard error. Every layer of the subscriber is assembled here.

use std::io::{self, Write};

use anyhow::{Context, Result};
use tracing_subscriber::{EnvFilter, Layer, layer::SubscriberExt, util::SubscriberInitExt};

use crate::output::safe;

/// Libraries speak only of trouble unless `HOROLOG_LOG` asks for more. A target also covers the crates that it begins.
const DEFAULT_FILTER: &str = "warn,horolog=info";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

pub fn start(format: Format) -> Result<()> {
    let filter = std::env::var("HOROLOG_LOG").unwrap_or_default();
    let filter = EnvFilter::try_new(directives(filter.trim()))
        .context("HOROLOG_LOG is wrong; use a level such as debug, or a list such as info,horolog_store=debug")?;
    let lines = tracing_subscriber::fmt::layer().with_ansi(false).with_writer(move || Stderr(format));
    let lines = match format {
        Format::Text => lines.with_target(false).boxed(),
        Format::Json => lines.json().flatten_event(true).boxed(),
    };
    Ok(tracing_subscriber::registry().with(lines.with_filter(filter)).try_init()?)
}

/// A bare `debug` or `trace` means Horolog's own: its libraries would log requests, credentials and all.
fn directives(filter: &str) -> String {
    match filter.to_ascii_lowercase().as_str() {
        "" => DEFAULT_FILTER.to_owned(),
        level @ ("info" | "debug" | "trace") => format!("warn,horolog={level}"),
        "warning" => "warn".to_owned(),
        // Otherwise a misspelt level would be read as a target, and silence everything else.
        word if !word.contains(['=', ',']) => format!("warn,horolog={word}"),
        _ => filter.to_owned(),
    }
}

/// Takes one whole event in each write.
struct Stderr(Format);

impl Write for Stderr {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(event);
        let line = match self.0 {
            // Indented, so that a line break in a name or a message cannot pass for another event.
            Format::Text => safe::text(text.trim_end()).replace('\n', "\n    "),
            Format::Json => safe::json(text.trim_end()),
        };
        // A node whose log reader has gone keeps firing.
        let _ = io::stderr().write_all((line + "\n").as_bytes());
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
