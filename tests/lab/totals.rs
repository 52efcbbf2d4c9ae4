//! Totals through a long run of everything that could spoil them.

use std::{thread, time::Duration};

use crate::harness::{Background, Run, Sim, port};

const PLACES: [(&str, u64); 3] = [("leaf0001", 5), ("spine0002", 1), ("node00009", 1)];
const COUNTER: &str = "SymbolErrorCounter";
const CRON: &str = "counters --json --state-dir state --reset-threshold 50";

#[test]
fn totals_are_exact_through_resets_and_kill_9() {
    let (sim, mut random, mut truth) =
        (Sim::small(), fastrand::Rng::with_seed(7), [0; PLACES.len()]);
    let mut snapshot = sim.ibmon(CRON).ok().json();
    for round in 0..40 {
        for (index, (name, number)) in PLACES.into_iter().enumerate() {
            // The last run left it under the threshold, so this never saturates.
            let (now, more) = (
                port(&snapshot, name, number)["counters"][COUNTER]
                    .as_u64()
                    .unwrap(),
                random.u64(1..30_000),
            );
            sim.set(name, number, COUNTER, now + more);
            truth[index] += more;
        }
        let mut victim = match random.bool() {
            true => sim.ibmon(CRON),
            false => sim.ibmon(
                "daemon --listen off --interval 100ms --state-dir state --reset-threshold 50",
            ),
        };
        let victim = Background::start(victim.env("MADTAP_SERVICE_US", "300"), &sim.path(""));
        thread::sleep(Duration::from_millis(random.u64(5..120)));
        drop(victim);
        sim.free_slot();

        sim.ibmon(CRON).ok();
        if random.u8(..3) == 0 {
            let (name, number) = PLACES[random.usize(..PLACES.len())];
            sim.tool(&format!(
                "perfquery -R {} {number}",
                port(&snapshot, name, number)["lid"]
            ))
            .ok();
        }
        snapshot = sim.ibmon(CRON).ok().json();
        let totals = PLACES.map(|(name, number)| {
            port(&snapshot, name, number)["totals"][COUNTER]
                .as_u64()
                .unwrap()
        });
        assert_eq!(totals, truth, "round {round}");
    }
    assert!(
        port(&snapshot, "node00009", 1)["rates"]["seconds"]
            .as_f64()
            .unwrap()
            > 0.0
    );
}

#[test]
fn a_run_beside_the_daemon_is_told_who_holds_the_lock() {
    let sim = Sim::small();
    let daemon = sim.daemon("--state-dir state --reset-threshold 80");
    daemon.snapshot_until(|_| true);
    let holder = format!("held by ibmon daemon (pid {})", daemon.process.child.id());
    sim.ibmon(CRON).run().exits(1).says(&holder);
    sim.ibmon("counters --state-dir other --reset-threshold 80")
        .ok()
        .says("not resetting")
        .says(&holder);
}
