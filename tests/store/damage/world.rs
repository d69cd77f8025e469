//! A store with every kind of row, and with executions in every phase. Two neighbours have the same things in it.

use std::collections::BTreeSet;

use horolog_core::{
    access::{Caller, Role, Scope, Token},
    declaration::Declaration,
    definition::Overrides,
    execution::Status,
    log::LogChunk,
    pause::PauseAction,
    report::{Assignment, Ending, Outcome},
};
use horolog_schedule::Length;
use horolog_store::{ExecutionFilter, Hello, Report, Request, RunScope, WorkerReport};

use super::{columns::JSON_COLUMNS, steps::unless_set_aside};
use crate::{
    harness::Site,
    rig::{EPOCH, Rig, admin, definitions, hello, key, node, single},
};

/// Whose rows are damaged. The names of all that it has begin with this.
pub const BAD: &str = "bad";
pub const NEIGHBOURS: [&str; 2] = [BAD, "good"];

pub struct World {
    pub rig: Rig,
    /// What the rig's worker holds.
    pub running: Vec<Assignment>,
}

fn manifest(side: &str) -> String {
    let minutely = format!("every: 1m, start: {EPOCH}");
    format!(
        "calendars: [{{name: {side}, exclude: {{weekdays: [SUN]}}}}]
groups: [{{name: {side}-paused, paused: true}}, {{name: {side}-resumed, paused: true}}]
jobs:
- {{group: {side}, name: counted, triggers: [{{{minutely}, calendar: {side}, count: 5, data: {{of_trigger: datum}}}}]}}
- {{group: {side}, name: parallel, overlap: allow, data: {{of_job: datum}}, triggers: [{{{minutely}, args: [own]}}]}}
- {{group: {side}, name: lined}}
- {{group: {side}, name: lost, args: [own]}}
- {{group: {side}, name: retried, retry: {{attempts: 2, backoff: 30s}}}}
- {{group: {side}, name: failing, notify: {{webhooks: [pager]}}}}
- {{group: {side}, name: unserved, method: unoffered, notify: {{webhooks: [pager]}}, triggers: [{{{minutely}}}]}}
- {{group: {side}-paused, name: job, triggers: [{{{minutely}}}]}}
- {{group: {side}-resumed, name: job, triggers: [{{{minutely}}}]}}"
    )
}

impl World {
    pub fn jobs_that_run() -> BTreeSet<String> {
        let jobs = ["/counted", "/parallel", "/lined", "/lost", "/retried", "-resumed/job", "-declared/job"];
        NEIGHBOURS.iter().flat_map(|side| jobs.map(|job| format!("{side}{job}"))).collect()
    }

    pub async fn build(site: Site) -> Self {
        let mut world = Self { rig: Rig::new(site).await, running: Vec::new() };
        for side in NEIGHBOURS {
            // The manifest then makes a revision of it.
            world.rig.apply(&format!("jobs: [{{group: {side}, name: lost}}]")).await;
            world.rig.apply(&manifest(side)).await;
            world.add_token_and_declaration(side).await;
        }
        // The first slots are skipped, and the second start.
        world.rig.pass(120).await;
        world.running = world.rig.start().await;
        for side in NEIGHBOURS {
            world.add_executions(side).await;
        }
        world.add_alerts().await;
        world.rig.pass(60).await;
        assert_eq!(world.rig.fire(0).await, []);
        world.add_sweeps().await;
        world.rig.store.node_up(&node("node")).await.unwrap();
        world
    }

    /// In the same database, which is quicker than making one.
    pub async fn rebuild(self) -> Self {
        let tables: BTreeSet<_> = JSON_COLUMNS.iter().map(|column| column.table).chain(["logs"]).collect();
        let deletions: Vec<_> = tables.iter().map(|table| format!("DELETE FROM {table};")).collect();
        self.rig.execute(&deletions.concat()).await;
        Self::build(self.rig.close().await).await
    }

    async fn add_token_and_declaration(&self, side: &str) {
        let caller = Caller { name: side.to_owned(), role: Role::Viewer, scope: Scope::default() };
        let token =
            Token { caller, networks: Vec::new(), expires_at: None, created_at: self.rig.now, rotated_at: None };
        self.rig.store.create_token(&token, side, "ada").await.unwrap();
        self.rig.store.start_session(&token.caller, side, side, "1h".parse().unwrap()).await.unwrap();
        self.declare(side, "stays").await;
    }

    async fn declare(&self, side: &str, worker: &str) -> horolog_store::LeaseHolder {
        let group = format!("{side}-declared");
        let jobs = definitions(&format!("jobs: [{{group: {group}, name: job, triggers: [{{cron: '0 * * * * ?'}}]}}]"));
        let caller = Caller { name: side.to_owned(), role: Role::Worker, scope: Scope([group].into()) };
        let declaration = Declaration::new(side.to_owned(), jobs, &caller).unwrap();
        let lease = self.rig.store.greet(&hello(&format!("{side} {worker}"), 1)).await.unwrap().lease;
        assert_eq!(self.rig.store.declare(lease, &[declaration]).await.unwrap(), [""; 0]);
        lease
    }

    async fn run_and_start(&self, job: &str) -> Assignment {
        self.rig.run(job).await;
        single(self.rig.dispatch(10).await)
    }

    async fn add_executions(&mut self, side: &str) {
        let first = self.run_and_start(&format!("{side}/lined")).await;
        let log = Report::Log(LogChunk { attempt: first.attempt, offset: 0, text: "line\n".to_owned() });
        self.rig.store.complete(&[WorkerReport { worker: first.worker, report: &log }]).await.unwrap();
        self.running.push(first);
        for id in ["second", "third"] {
            let overrides = Overrides { args: Some(vec![id.to_owned()].into()), ..Overrides::default() };
            let request = Request { caller: &admin(), id };
            self.rig.store.run(&key(&format!("{side}/lined")), &overrides, RunScope::default(), request).await.unwrap();
        }

        let retried = self.run_and_start(&format!("{side}/retried")).await;
        self.rig.report(&retried, Outcome::of(Ending::Failed, "once")).await;

        let doomed = Hello { lease: Length::from_secs(90), ..hello(&format!("{side} dies"), 1) };
        let own = std::mem::replace(&mut self.rig.lease, self.rig.store.greet(&doomed).await.unwrap().lease);
        self.run_and_start(&format!("{side}/lost")).await;
        self.rig.lease = own;
    }

    /// Of each neighbour, one is in a mailbox and one is not yet.
    async fn add_alerts(&self) {
        for _ in 0..2 {
            self.rig.store.sort_alerts().await.unwrap();
            for side in NEIGHBOURS {
                let failing = self.run_and_start(&format!("{side}/failing")).await;
                self.rig.report(&failing, Outcome::of(Ending::Failed, "always")).await;
            }
        }
    }

    async fn add_sweeps(&self) {
        let rig = &self.rig;
        rig.execute(r#"INSERT INTO sweeps (id, subject, after_key) VALUES (-1, '{"unknown":1}', '')"#).await;
        while unless_set_aside(async || rig.store.sweep().await).await {}
        for side in NEIGHBOURS {
            rig.store.release(self.declare(side, "leaves").await).await.unwrap();
            let resume = PauseAction::Resume { catch_up: true };
            rig.store.set_group_pause(&format!("{side}-resumed"), resume, "ada").await.unwrap();
        }
        // Only a line of hundreds would get one by itself.
        let line = r#"SELECT -1, '{"line":' || id || '}', '[0,0,0]' FROM job_definitions d WHERE d.key = 'bad/lined'"#;
        rig.execute(&format!("INSERT INTO later_sweeps (id, subject, after_key) {line}")).await;
    }

    /// Gets rid of all that the bad neighbour has, by the calls that an operator would use.
    pub async fn clear_away(&self) {
        let (store, admin) = (&self.rig.store, admin());
        let groups = ["", "-paused", "-resumed", "-declared"].map(|suffix| format!("{BAD}{suffix}"));
        let filter = ExecutionFilter { groups: Scope(groups.clone().into()), ..ExecutionFilter::default() };
        let is_live = |status| matches!(status, Status::Waiting | Status::Running);
        let listed = store.executions(&filter, 1_000).await.unwrap().found;
        // Every other one is left for the deletion to cancel.
        for live in listed.iter().filter(|account| is_live(account.status)).step_by(2) {
            store.cancel(live.id, true, &admin).await.unwrap();
            assert_eq!(store.execution(live.id, &admin).await.unwrap().status, Status::Cancelled);
        }
        store.delete_trigger(&key("bad/counted"), None, &admin).await.unwrap();
        store.delete_job(&key("bad/parallel"), None, &admin).await.unwrap();
        for group in &groups {
            store.delete_group(group, &admin).await.unwrap();
        }
        store.delete_calendar(BAD, "ada").await.unwrap();
        store.revoke_token(BAD, "ada").await.unwrap();
        for entry in store.status(&Scope::default()).await.unwrap().set_aside {
            store.dismiss(&entry.id, "ada").await.unwrap();
        }

        assert!(store.executions(&filter, 1_000).await.unwrap().found.iter().all(|account| !is_live(account.status)));
        assert!(self.rig.job_keys().await.iter().all(|job| !job.starts_with(BAD)));
        assert_eq!(store.status(&Scope::default()).await.unwrap().set_aside_count, 0);
    }
}
