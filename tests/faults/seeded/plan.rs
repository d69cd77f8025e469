//! The faults, and how a seed chooses them.

use std::time::Duration;

use fastrand::Rng;
use jiff::SignedDuration;

use crate::rig::clock::FIVE_MINUTES;
use crate::rig::{Moment, SHORT_LEASE, Transaction, millis};

/// As many nodes as workers.
pub const PROCESSES: usize = 3;

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Node(Mishap),
    Worker(Mishap),
    RollNodes,
    RollWorkers,
    Network(Stretch, Damage),
    Commit(Transaction, Moment, Ambush),
    RestartDatabase,
    CrashDatabase,
    FailOver,
}

/// What befalls a process. It is started again afterwards.
#[derive(Clone, Copy, Debug)]
pub enum Mishap {
    Kill,
    Freeze,
    Terminate,
    /// It is killed, and comes back with its clock five minutes off.
    Skew,
}

#[derive(Clone, Copy, Debug)]
pub enum Stretch {
    NodeToDatabase,
    EveryoneToNode,
    WorkerToEveryNode,
}

#[derive(Clone, Copy, Debug)]
pub enum Damage {
    Cut,
    BlackHole,
    Forget,
}

/// What happens while a commit is held.
#[derive(Clone, Copy, Debug)]
pub enum Ambush {
    Cut,
    Stall,
    Kill,
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// From the start of its round.
    pub at: Duration,
    pub fault: Fault,
    /// Which node or worker.
    pub target: usize,
    pub length: Duration,
    pub clock_ahead: SignedDuration,
}

/// Every fault once, in any order, most of them beginning before the previous one is over.
pub fn round(rng: &mut Rng) -> Vec<Step> {
    let mut faults = every_fault();
    rng.shuffle(&mut faults);
    let mut at = Duration::ZERO;
    let step = |fault| {
        at += millis(rng.u64(..1400));
        // Half outlast a lease, or come close; the rest are over before anybody gives up.
        let leases = if rng.bool() { 0.7 + rng.f64() } else { rng.f64() / 3.0 };
        let clock_ahead = if rng.bool() { FIVE_MINUTES } else { -FIVE_MINUTES };
        Step { at, fault, target: rng.usize(..PROCESSES), length: SHORT_LEASE.mul_f64(leases), clock_ahead }
    };
    faults.into_iter().map(step).collect()
}

fn every_fault() -> Vec<Fault> {
    use Fault::*;

    let mut faults = vec![RollNodes, RollWorkers, RestartDatabase, CrashDatabase, FailOver];
    for mishap in [Mishap::Kill, Mishap::Freeze, Mishap::Terminate, Mishap::Skew] {
        faults.extend([Node(mishap), Worker(mishap)]);
    }
    for stretch in [Stretch::NodeToDatabase, Stretch::EveryoneToNode, Stretch::WorkerToEveryNode] {
        faults.extend([Damage::Cut, Damage::BlackHole, Damage::Forget].map(|damage| Network(stretch, damage)));
    }
    for transaction in [Transaction::Firing, Transaction::Completing] {
        for moment in [Moment::BeforeCommit, Moment::AfterCommit] {
            faults.extend([Ambush::Cut, Ambush::Stall, Ambush::Kill].map(|ambush| Commit(transaction, moment, ambush)));
        }
    }
    faults
}
