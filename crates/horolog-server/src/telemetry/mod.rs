//! OpenTelemetry. One set of instruments feeds `/metrics` and, where the `OTEL_` variables ask for it, OTLP.

mod metrics;

use std::env;

use opentelemetry::{KeyValue, global};
use opentelemetry_otlp::{MetricExporter, SpanExporter};
use opentelemetry_sdk::{Resource, metrics::SdkMeterProvider, trace::SdkTracerProvider};

pub use self::metrics::{Metrics, observe, scrape};

pub struct Telemetry {
    meters: SdkMeterProvider,
    tracers: Option<SdkTracerProvider>,
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_ascii_lowercase()).filter(|value| !value.is_empty())
}

/// The standard has OTLP on by default. Here it takes an endpoint or an explicit choice, so that no collector costs nothing.
fn is_exported(signal: &str) -> Result<bool, String> {
    let has_endpoint = variable("OTEL_EXPORTER_OTLP_ENDPOINT")
        .or(variable(&format!("OTEL_EXPORTER_OTLP_{signal}_ENDPOINT")))
        .is_some();
    match variable(&format!("OTEL_{signal}_EXPORTER")).as_deref() {
        _ if variable("OTEL_SDK_DISABLED").as_deref() == Some("true") => Ok(false),
        None => Ok(has_endpoint),
        Some("otlp") => Ok(true),
        Some("none" | "prometheus") => Ok(false),
        Some(other) => Err(format!("OTEL_{signal}_EXPORTER is {other}, and only otlp and none are known")),
    }
}

fn resource(node: &str) -> Resource {
    let own =
        [("service.name", "horolog"), ("service.version", env!("CARGO_PKG_VERSION")), ("service.instance.id", node)];
    let detected = Resource::builder().build();
    let is_given = |name: &'static str| {
        detected.get(&name.into()).is_some_and(|value| !value.as_str().starts_with("unknown_service"))
    };
    Resource::builder()
        .with_attributes(
            own.into_iter()
                .filter(|(name, _)| !is_given(name))
                .map(|(name, value)| KeyValue::new(name, value.to_owned())),
        )
        .build()
}

impl Telemetry {
    pub fn start(node: &str, metrics_token: Option<&str>) -> Result<(Self, Metrics), String> {
        let registry = prometheus::Registry::new();
        let scraped =
            opentelemetry_prometheus::exporter().with_registry(registry.clone()).scope_info_enabled(false).build();
        let mut meters = SdkMeterProvider::builder()
            .with_resource(resource(node))
            .with_reader(scraped.map_err(|cause| cause.to_string())?);
        if is_exported("METRICS")? {
            meters =
                meters.with_periodic_exporter(MetricExporter::builder().build().map_err(|cause| cause.to_string())?);
        }
        let meters = meters.build();
        global::set_meter_provider(meters.clone());
        let spans = is_exported("TRACES")?
            .then(|| SpanExporter::builder().build())
            .transpose()
            .map_err(|cause| cause.to_string())?;
        let tracers = spans
            .map(|spans| SdkTracerProvider::builder().with_resource(resource(node)).with_batch_exporter(spans).build());
        tracers.iter().cloned().for_each(global::set_tracer_provider);
        Ok((Self { meters, tracers }, Metrics::new(registry, metrics_token)))
    }

    /// It blocks for as long as the collector takes.
    pub fn flush(self) {
        let _ = (self.tracers.map(|tracers| tracers.shutdown()), self.meters.shutdown());
    }
}
