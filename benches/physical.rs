//! The physical layer of 2,000 hosts on the emulated firmware, under the standard model.

mod common;

use std::{process::Command, thread, time::Duration};

use common::{
    STANDARD_MODEL, drain,
    harness::{Sim, fat_tree},
    mib, time_command,
};

const RUNS: usize = 5;
const SCRAPES: usize = 10;

fn main() {
    let sim = Sim::new(&fat_tree("2000"));
    // An adapter is asked only about its port 1, so every device may as well be a switch.
    sim.write("firmware", "* kind switch\n* ports 40\n");
    let on_firmware = |line: &str| -> Command {
        let mut command = sim.ibmon(line);
        command.envs(STANDARD_MODEL);
        command
            .env("FIRMWARE_FILE", "firmware")
            .env("FIRMWARE_STATS", "firmware-stats");
        command
    };

    for line in ["counters --json", "counters --phy --json"] {
        let seconds = time_command(RUNS, &mut on_firmware(line), &[0]);
        let stats = sim.read("firmware-stats");
        println!("{seconds:5.2} s  {line}  {}", stats.lines().last().unwrap());
    }

    sim.write("phy.toml", "[phy]\ninterval = \"10s\"\n");
    let line = "daemon --phy --config phy.toml --listen 127.0.0.1:0 --interval 1s \
                --discover-interval 15s --reset-threshold 80 --snapshot-dir snapshots";
    let daemon = sim.daemon_from(&mut on_firmware(line));
    daemon.wait_for_first_sweep();
    for _ in 0..SCRAPES {
        thread::sleep(Duration::from_secs(3));
        for path in ["/metrics", "/ui/status", "/ui/map", "/ui/paint"] {
            drain(&daemon.address, path);
        }
    }
    println!(
        "{:5.0} MiB at most in the daemon",
        mib(daemon.process.child.id(), "VmHWM")
    );
}
