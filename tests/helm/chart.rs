//! What the chart renders, and what it refuses.

use serde_json::{Value, json};

use crate::harness::{Invocation, Site};

pub const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../helm/horolog");
pub const EVERYTHING: &str =
    concat!("--values=", env!("CARGO_MANIFEST_DIR"), "/../../tests/helm/values/everything.yaml");
pub const EXISTING: &str = concat!("--values=", env!("CARGO_MANIFEST_DIR"), "/../../tests/helm/values/existing.yaml");
pub const POD_SETTINGS: &str =
    concat!("--values=", env!("CARGO_MANIFEST_DIR"), "/../../tests/helm/values/pod-settings.yaml");
pub const VALUE_SETS: [&[&str]; 4] = [&[], &[EVERYTHING], &[EXISTING], &[POD_SETTINGS]];

/// It knows of no cluster but the one in the site's folder.
pub fn tool(site: &Site, program: &str, args: &[&[&str]]) -> Invocation {
    let mut command = site.command(program);
    command.args(args.concat());
    Invocation::new(command).env("KUBECONFIG", site.path("kubeconfig")).env_remove("KUBERNETES_SERVICE_HOST")
}

pub async fn rendered_text(site: &Site, values: &[&str]) -> String {
    render(site, CHART, values).await
}

async fn render(site: &Site, chart: &str, values: &[&str]) -> String {
    tool(site, "helm", &[&["template", "horolog", chart, "--namespace=jobs"], values]).await.succeeds().stdout
}

pub struct Rendered(pub Vec<Value>);

impl Rendered {
    pub async fn new(site: &Site, values: &[&str]) -> Self {
        Self::of_chart(site, CHART, values).await
    }

    pub async fn of_chart(site: &Site, chart: &str, values: &[&str]) -> Self {
        Self(serde_saphyr::from_multiple(&render(site, chart, values).await).unwrap())
    }

    pub fn find(&self, kind: &str, name: &str) -> Option<&Value> {
        self.0.iter().find(|object| object["kind"] == kind && object["metadata"]["name"] == name)
    }
}

#[tokio::test]
#[ignore = "needs Helm; run tests/run helm"]
async fn the_ingress_has_the_settings_for_nginx_unless_they_are_overridden() {
    let own = r#"--set-json=ingress.annotations={"nginx.ingress.kubernetes.io/proxy-read-timeout": "99"}"#;
    let rendered = Rendered::new(&Site::sqlite(), &[EVERYTHING, own]).await;
    let annotations = &rendered.find("Ingress", "horolog").unwrap()["metadata"]["annotations"];
    for (name, value) in [("backend-protocol", "GRPCS"), ("proxy-body-size", "0"), ("proxy-read-timeout", "99")] {
        assert_eq!(annotations[format!("nginx.ingress.kubernetes.io/{name}")], value);
    }
}

#[tokio::test]
#[ignore = "needs Helm; run tests/run helm"]
async fn every_set_of_values_passes_the_lint() {
    let site = Site::sqlite();
    for values in VALUE_SETS {
        tool(&site, "helm", &[&["lint", "--strict", CHART], values]).await.succeeds();
    }
    let chart: Value =
        serde_saphyr::from_str(&std::fs::read_to_string(format!("{CHART}/Chart.yaml")).unwrap()).unwrap();
    assert_eq!(chart["appVersion"], env!("CARGO_PKG_VERSION"));
}

#[tokio::test]
#[ignore = "needs Helm; run tests/run helm"]
async fn the_database_decides_how_many_nodes_there_are() {
    let site = Site::sqlite();
    for (values, replicas) in VALUE_SETS.into_iter().zip([1, 3, 2, 3]) {
        let rendered = Rendered::new(&site, values).await;
        assert_eq!(rendered.find("Deployment", "horolog").unwrap()["spec"]["replicas"], replicas);
        assert_eq!(rendered.find("PersistentVolumeClaim", "horolog").is_some(), replicas == 1);
        assert_eq!(rendered.find("PodDisruptionBudget", "horolog").is_some(), replicas > 1);
    }
    assert!(!rendered_text(&site, &[EVERYTHING]).await.contains("hush"));
}

#[tokio::test]
#[ignore = "needs Helm; run tests/run helm"]
async fn alerts_link_to_the_ingress_unless_another_address_is_given() {
    let site = Site::sqlite();
    let cases: [(&[&str], _); 5] = [
        (&[], None),
        (&[EVERYTHING], Some("https://horolog.example.com")),
        (&[EVERYTHING, "--set=ingress.tlsSecret="], Some("http://horolog.example.com")),
        (&[EVERYTHING, "--set=ingress.host=*.example.com"], None),
        (&[EVERYTHING, "--set=consoleUrl=https://jobs.example.com"], Some("https://jobs.example.com")),
    ];
    for (values, expected) in cases {
        let rendered = Rendered::new(&site, values).await;
        let pod = &rendered.find("Deployment", "horolog").unwrap()["spec"]["template"]["spec"];
        let variables = pod["containers"][0]["env"].as_array().unwrap();
        let found = variables.iter().find(|variable| variable["name"] == "HOROLOG_CONSOLE_URL");
        assert_eq!(found.and_then(|variable| variable["value"].as_str()), expected, "{values:?}");
    }
}

#[tokio::test]
#[ignore = "needs Helm; run tests/run helm"]
async fn the_network_policy_admits_the_ingress_controller_and_prometheus_only_while_they_are_used() {
    let site = Site::sqlite();
    let balancer = r#"--set-json=networkPolicy.ingressController=[{"ipBlock": {"cidr": "192.0.2.0/24"}}]"#;
    let cases: [(&[&str], &[&str]); 5] = [
        (&[], &["ingress-nginx", "prometheus"]),
        (&["--set=ingress.enabled=false"], &["prometheus"]),
        (&["--set=serviceMonitor.enabled=false"], &["ingress-nginx"]),
        (&["--set-json=networkPolicy.prometheus=[]"], &["ingress-nginx"]),
        (&[balancer], &["192.0.2.0/24", "prometheus"]),
    ];
    for (values, expected) in cases {
        let rendered = Rendered::new(&site, &[&[EVERYTHING], values].concat()).await;
        let peers = &rendered.find("NetworkPolicy", "horolog").unwrap()["spec"]["ingress"][0]["from"];
        let [own, others @ .., given] = peers.as_array().unwrap().as_slice() else { panic!("{peers}") };
        assert_eq!(own["podSelector"]["matchLabels"]["app.kubernetes.io/instance"], "horolog");
        assert_eq!(*given, json!({"namespaceSelector": {}}));
        let mut admitted = Vec::new();
        for peer in others {
            // Without a namespaceSelector, only a pod in the release's own namespace would match.
            let name = peer.get("namespaceSelector").map(|_| &peer["podSelector"]["matchExpressions"][0]["values"][0]);
            admitted.push(name.unwrap_or(&peer["ipBlock"]["cidr"]).as_str().unwrap());
        }
        assert_eq!(admitted, expected, "{values:?}");
    }
}

#[tokio::test]
#[ignore = "needs Helm; run tests/run helm"]
async fn the_manuals_values_for_sign_on_give_the_nodes_its_file_and_its_secret() {
    let site = Site::sqlite();
    let values = include_str!("values/sign-on.yaml");
    assert!(include_str!("../../docs/access.md").contains(values));
    site.write("sign-on.yaml", values);

    let rendered = Rendered::new(&site, &["--values=sign-on.yaml"]).await;

    let pod = &rendered.find("Deployment", "horolog").unwrap()["spec"]["template"]["spec"];
    let named = |list: &Value, name: &str| list.as_array().unwrap().iter().find(|item| item["name"] == name).cloned();
    let variable = |name| named(&pod["containers"][0]["env"], name).unwrap();
    let mount = named(&pod["containers"][0]["volumeMounts"], "sign-on").unwrap();
    assert_eq!(variable("HOROLOG_SIGN_ON")["value"], format!("{}/sign-on.yaml", mount["mountPath"].as_str().unwrap()));
    assert_eq!(variable("HOROLOG_SIGN_ON_SECRET")["valueFrom"]["secretKeyRef"]["key"], "client-secret");
    assert_eq!(variable("HOROLOG_CONSOLE_URL")["value"], "https://horolog.example.com");
    assert!(named(&pod["volumes"], "sign-on").is_some());
}

#[tokio::test]
#[ignore = "needs Helm; run tests/run helm"]
async fn a_mysql_url_gives_three_nodes_and_no_volume() {
    let rendered = Rendered::new(&Site::sqlite(), &["--set=database.url=mysql://horolog@db/horolog"]).await;
    assert_eq!(rendered.find("Deployment", "horolog").unwrap()["spec"]["replicas"], 3);
    assert!(rendered.0.iter().all(|object| object["kind"] != "PersistentVolumeClaim"));
}

#[tokio::test]
#[ignore = "needs Helm; run tests/run helm"]
async fn wrong_values_are_refused_with_the_reason() {
    let site = Site::sqlite();
    for (values, reason) in [
        ("replicas=2", "SQLite is one file for one node"),
        ("replicaCount=2", "replicaCount"),
        ("database.url=oracle://db", "database/url"),
        ("database.url=postgres://db,database.existingSecret=db", "either"),
        ("ingress.enabled=true", "ingress.host"),
        ("tls.clientSecret=client", "tls.existingSecret"),
        (r"podLabels.app\.kubernetes\.io/component=other", "podLabels cannot change"),
        ("workers.a.file.drain=1m", "drainSeconds"),
        ("workers.a.file.name=a,workers.a.sidecars[0].name=b", "sidecars"),
        ("workers.a.file.name=a,workers.a.serviceAccount.annotations.role=b", "serviceAccount.create"),
    ] {
        tool(&site, "helm", &[&["template", CHART, "--set", values]]).await.exits_with(1).complains_of(reason);
    }
}
