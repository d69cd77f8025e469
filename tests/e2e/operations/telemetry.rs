//! Traces and metrics, against a real OTLP receiver.

use std::sync::{Arc, Mutex};

use axum::{Router, body::Bytes, http::HeaderMap, routing::post};
use opentelemetry_proto::tonic::{
    collector::{
        metrics::v1::{metrics_service_server::*, *},
        trace::v1::{trace_service_server::*, *},
    },
    trace::v1::Span,
};
use prost::Message;
use tokio::net::TcpListener;
use tonic::{Request, Response, Status, service::Routes};

use crate::{
    harness::{Port, Site, eventually, http},
    scripted::{Hours, Scripted, assert_mentions},
};

on_every_database!(the_metrics_count_what_happened_and_name_no_job, the_metrics_follow_shards_pools_and_followers);

#[derive(Clone, Default)]
pub struct Collector {
    pub spans: Arc<Mutex<Vec<Span>>>,
    pub metrics: Arc<Mutex<Vec<String>>>,
    /// What a handler over HTTP was sent.
    traceparent: Arc<Mutex<String>>,
}

#[tonic::async_trait]
impl TraceService for Collector {
    async fn export(
        &self,
        request: Request<ExportTraceServiceRequest>,
    ) -> Result<Response<ExportTraceServiceResponse>, Status> {
        let scopes = request.into_inner().resource_spans.into_iter().flat_map(|resource| resource.scope_spans);
        self.spans.lock().unwrap().extend(scopes.flat_map(|scope| scope.spans));
        Ok(Response::new(Default::default()))
    }
}

#[tonic::async_trait]
impl MetricsService for Collector {
    async fn export(
        &self,
        request: Request<ExportMetricsServiceRequest>,
    ) -> Result<Response<ExportMetricsServiceResponse>, Status> {
        let scopes = request.into_inner().resource_metrics.into_iter().flat_map(|resource| resource.scope_metrics);
        self.metrics.lock().unwrap().extend(scopes.flat_map(|scope| scope.metrics).map(|metric| metric.name));
        Ok(Response::new(Default::default()))
    }
}

impl Collector {
    /// Takes both of OTLP's transports at the URL that it returns.
    pub async fn start(&self) -> String {
        let [traces, metrics, handler] = [(); 3].map(|()| self.clone());
        let take_traces = async move |body: Bytes| {
            drop(TraceService::export(&traces, Request::new(Message::decode(body).unwrap())).await)
        };
        let take_metrics = async move |body: Bytes| {
            drop(MetricsService::export(&metrics, Request::new(Message::decode(body).unwrap())).await)
        };
        let handle = async move |headers: HeaderMap| {
            *handler.traceparent.lock().unwrap() = headers["traceparent"].to_str().unwrap().to_owned()
        };
        let pages = Router::new()
            .route("/v1/traces", post(take_traces))
            .route("/v1/metrics", post(take_metrics))
            .route("/handler", post(handle));
        let routes = Routes::from(pages)
            .add_service(TraceServiceServer::new(self.clone()))
            .add_service(MetricsServiceServer::new(self.clone()));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let incoming = tonic::transport::server::TcpIncoming::from(listener);
        tokio::spawn(
            tonic::transport::Server::builder().accept_http1(true).add_routes(routes).serve_with_incoming(incoming),
        );
        url
    }

    /// The names of the spans from the one in a `traceparent` up to its root, and those of the root's children.
    async fn lineage(&self, traceparent: &str) -> (Vec<String>, Vec<String>) {
        let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
        let parts: Vec<_> = traceparent.trim().split('-').collect();
        let of_trace = async || {
            let spans = self.spans.lock().unwrap().clone().into_iter();
            Some(Vec::from_iter(spans.filter(|span| hex(&span.trace_id) == parts[1]))).filter(|spans| spans.len() == 3)
        };
        let spans = eventually("the whole trace arrives", of_trace).await;
        let by_id = |id: String| spans.iter().find(|span| hex(&span.span_id) == id);
        let line: Vec<_> =
            std::iter::successors(by_id(parts[2].to_owned()), |span| by_id(hex(&span.parent_span_id))).collect();
        let children = spans.iter().filter(|span| span.parent_span_id == line.last().unwrap().span_id);
        (line.iter().map(|span| span.name.clone()).collect(), children.map(|span| span.name.clone()).collect())
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_trace_runs_from_the_firing_into_the_handler_even_across_a_restart() {
    for protocol in ["http/protobuf", "grpc"] {
        let (site, collector) = (Scripted::new(Site::sqlite()), Collector::default());
        let (url, node) = (collector.start().await, site.add_node());
        node.env("OTEL_EXPORTER_OTLP_ENDPOINT", &url).env("OTEL_EXPORTER_OTLP_PROTOCOL", protocol);
        node.env("OTEL_BSP_SCHEDULE_DELAY", "50").env("OTEL_METRIC_EXPORT_INTERVAL", "100");
        node.start().await;
        let due = format!("triggers: [{{at: {}}}]", Hours::around_now().at(0));
        site.define(&format!("[{{name: command, {due}}}, {{name: web, method: web, {due}}}]")).await;
        site.until("status", "waiting", 2).await;
        assert!(node.terminate().await.success());
        node.start().await;

        let command = "{class: test, method: count, command: [sh, -c, 'echo $TRACEPARENT >parent']}";
        let worker = site.add_worker(&format!(
            "handlers: [{command}, {{class: test, method: web, http: {{url: '{url}/handler'}}}}]"
        ));
        worker.env("HOROLOG_HTTP_SECRET", "YWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4").spawn();
        site.history("command", &["succeeded"]).await;
        site.history("web", &["succeeded"]).await;
        let over_http = collector.traceparent.lock().unwrap().clone();
        for traceparent in [site.read("parent"), over_http] {
            let (line, children) = collector.lineage(&traceparent).await;
            assert_eq!([line, children], [["dispatch", "fire"], ["dispatch", "attempt"]]);
        }
        let has = |name: &str| collector.metrics.lock().unwrap().iter().any(|metric| metric == name);
        eventually("metrics arrive", async || has("horolog.execution.lateness") && has("horolog.workers")).await;
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_collector_that_is_down_stops_nothing() {
    let (site, closed) = (Scripted::new(Site::sqlite()), Port::reserve());
    let node = site.add_node();
    node.env("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{}", closed.address()))
        .env("OTEL_BSP_SCHEDULE_DELAY", "50");
    node.start().await;
    site.worker("plain", "").await;
    site.define("[{name: a, triggers: [{every: 100ms}]}]").await;
    site.starts("a", 10).await;
    assert!(node.terminate().await.success());
}

async fn the_metrics_count_what_happened_and_name_no_job(site: Site) {
    let (site, token) = (Scripted::new(site), "only-for-the-metrics");
    let node = site.add_node();
    node.env("HOROLOG_METRICS_TOKEN", token);
    node.start().await;
    site.worker("plain", "concurrency: 7").await;
    let owed = Hours::around_now().owed_from(-2);
    site.define(&format!("[{{name: secret-a, triggers: [{{{owed}}}]}}, {{name: secret-b, class: absent, triggers: [{{{owed}, misfire: fire_all}}]}}]")).await;
    site.history("secret-a", &["succeeded"]).await;

    let settled = |page: &String| {
        page.contains("horolog_executions_waiting 1\n") && page.contains("horolog_executions_running 0\n")
    };
    let page = eventually("the gauges are read", async || Some(node.metrics(token).await).filter(settled)).await;
    let expected = [
        "horolog_executions_total{status=\"succeeded\"} 1\n",
        "horolog_executions_total{status=\"failed\"} 0\n",
        "horolog_skips_total{reason=\"overtaken\"} 1\n",
        "horolog_execution_lateness_seconds_bucket{le=\"300\"} 0\n",
        "horolog_execution_lateness_seconds_bucket{le=\"1800\"} 1\n",
        "horolog_execution_duration_seconds_count 1\n",
        "horolog_oldest_overdue_seconds 78",
        "horolog_oldest_unfired_seconds 0\n",
        "horolog_worker_capacity 7\n",
        "horolog_ready 1\n",
    ];
    assert_mentions(&page, &expected);
    assert!(!page.contains("secret-") && !page.contains("DEFAULT"));

    assert_eq!(node.http_status("/metrics").await, Some(401));
    let limited = site.says("token create limited --role viewer --group g").await;
    assert_eq!(http().get(node.url() + "/metrics").bearer_auth(limited.trim()).send().await.unwrap().status(), 403);
    site.call("status").env("HOROLOG_TOKEN", token).await.exits_with(1);
}

async fn the_metrics_follow_shards_pools_and_followers(site: Site) {
    let site = Scripted::start(site).await;
    let jobs = "
  - {name: sharded, method: hold, shards: 3, pool: erp, triggers: [{every: 1h, count: 1}]}
  - {name: follower, method: fail, triggers: [{after: [sharded]}]}
  - {name: last, triggers: [{after: [follower]}]}
pools: [{name: erp, max_concurrent: 2}, {name: idle, max_concurrent: 1}]";
    let shows = async |lines: &[&str]| {
        eventually(&format!("the metrics have {lines:?}"), async || {
            let page = site.nodes()[0].metrics(site.token()).await;
            if lines.iter().all(|line| page.lines().any(|own| own == *line)) { Ok(()) } else { Err(page) }
        })
        .await;
    };
    site.define(jobs).await;
    shows(&["horolog_pools_full 1", "horolog_executions_awaiting_upstream 2"]).await;

    site.release("all");

    shows(&[
        "horolog_pools_full 0",
        "horolog_executions_awaiting_upstream 0",
        "horolog_shards_total{status=\"succeeded\"} 3",
        "horolog_executions_total{status=\"succeeded\"} 1",
        "horolog_skips_total{reason=\"upstream\"} 1",
    ])
    .await;
}
