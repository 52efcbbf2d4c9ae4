//! Totals through a long run of everything that could spoil them.

use std::{fs, thread, time::Duration};

use fastrand::Rng;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::harness::{Background, Run, Sim, port, wait_until};

const COUNTER: &str = "SymbolErrorCounter";
const CRON_JOB: &str = "counters --json --state-dir state --reset-threshold 50";
const DAEMON: &str = "daemon --listen off --interval 100ms --state-dir state --reset-threshold 50";

/// A port that the test adds errors to.
struct NoisyPort {
    node: &'static str,
    number: u64,
    true_total: u64,
}

impl NoisyPort {
    fn new(node: &'static str, number: u64) -> Self {
        Self {
            node,
            number,
            true_total: 0,
        }
    }

    fn in_snapshot<'a>(&self, snapshot: &'a Value) -> &'a Value {
        port(snapshot, self.node, self.number)
    }

    fn add_errors(&mut self, sim: &Sim, last_snapshot: &Value, count: u64) {
        let counter = &self.in_snapshot(last_snapshot)["counters"][COUNTER];
        sim.set(
            self.node,
            self.number,
            COUNTER,
            counter.as_u64().unwrap() + count,
        );
        self.true_total += count;
    }

    /// As another tool would, without ibmon's knowledge.
    fn clear_counters(&self, sim: &Sim, last_snapshot: &Value) {
        let lid = &self.in_snapshot(last_snapshot)["lid"];
        sim.tool(&format!("perfquery -R {lid} {}", self.number))
            .ok();
    }
}

/// Starts a cron job or a daemon, and sends it SIGKILL at a random moment.
fn start_and_kill(sim: &Sim, random: &mut Rng) {
    let mut command = sim.ibmon(if random.bool() { CRON_JOB } else { DAEMON });
    command.env("MADTAP_SERVICE_US", "300");
    let process = Background::start(&mut command, sim.root());
    thread::sleep(Duration::from_millis(random.u64(5..120)));
    drop(process);
    sim.free_slot();
}

#[test]
fn totals_are_exact_through_resets_and_kill_9() {
    let sim = Sim::small();
    let mut random = Rng::with_seed(7);
    let mut noisy_ports = [
        NoisyPort::new("leaf0001", 5),
        NoisyPort::new("spine0002", 1),
        NoisyPort::new("node00009", 1),
    ];
    let mut snapshot = sim.ibmon(CRON_JOB).ok().json();
    for round in 0..40 {
        for noisy in &mut noisy_ports {
            // The last run left the counter under the threshold, so this never saturates it.
            noisy.add_errors(&sim, &snapshot, random.u64(1..30_000));
        }
        start_and_kill(&sim, &mut random);
        sim.ibmon(CRON_JOB).ok();
        if random.u8(..3) == 0 {
            let chosen = random.usize(..noisy_ports.len());
            noisy_ports[chosen].clear_counters(&sim, &snapshot);
        }

        snapshot = sim.ibmon(CRON_JOB).ok().json();
        for noisy in &noisy_ports {
            let total = &noisy.in_snapshot(&snapshot)["totals"][COUNTER];
            assert_eq!(*total, noisy.true_total, "{} in round {round}", noisy.node);
        }
    }
    let rates = &port(&snapshot, "node00009", 1)["rates"];
    assert!(rates["seconds"].as_f64().unwrap() > 0.0);
}

/// A busy machine opens the window that this test opens with SIGSTOP.
#[test]
fn the_simulator_outlives_a_client_that_is_killed_while_it_asks_for_a_slot() {
    let sim = Sim::small();
    let simulator = Pid::from_raw(sim.pid.parse().unwrap()).unwrap();
    kill_process(simulator, Signal::STOP).unwrap();
    let client = Background::start(&mut sim.tool("ibstat"), sim.root());
    let pid = client.child.id();
    wait_until("the client wait for its slot", || {
        let sockets = fs::read_to_string("/proc/net/unix").unwrap();
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        sockets.contains(&format!(":in{pid}@")) && status.contains("(sleeping)")
    });
    drop(client);
    kill_process(simulator, Signal::CONT).unwrap();

    sim.free_slot();
    let snapshot = sim.ibmon("counters --json").ok().json();
    assert_eq!(snapshot["fabrics"][0]["complete"], true);
}

#[test]
fn a_run_beside_the_daemon_is_told_who_holds_the_lock() {
    let sim = Sim::small();
    let daemon = sim.daemon("--state-dir state --reset-threshold 80");
    daemon.wait_for_first_sweep();
    let holder = format!("held by ibmon daemon (pid {})", daemon.process.child.id());
    sim.ibmon(CRON_JOB).run().exits(1).says(&holder);
    sim.ibmon("counters --state-dir other --reset-threshold 80")
        .ok()
        .says("not resetting")
        .says(&holder);
}
