//! One Zabbix item, beside the shell one-liner that it replaces. The agent runs both through `sh`.

mod common;

use std::process::Command;

use common::{harness::Desk, time_command};

const RUNS: usize = 501;

const COUNTER_FILE: &str = "class/infiniband/mlx5_0/ports/1/counters/port_xmit_data";

const ONE_LINER: &str = "cat class/infiniband/$(echo mlx5_0:1 | cut -d: -f1)\
    /ports/$(echo mlx5_0:1 | cut -d: -f2)/counters/port_xmit_data";

const IBMON: &str = concat!(
    env!("CARGO_BIN_EXE_ibmon"),
    " zabbix --sysfs-root . get -- port_xmit_data mlx5_0:1 2>/dev/null"
);

fn main() {
    let desk = Desk::with(&[(COUNTER_FILE, "1000\n")]);
    for (name, line) in [
        ("echo | cut and cat", ONE_LINER),
        ("ibmon zabbix get", IBMON),
    ] {
        let mut command = Command::new("sh");
        // Cargo's library path would slow the start of every program.
        command
            .args(["-c", line])
            .env_remove("LD_LIBRARY_PATH")
            .current_dir(desk.root());
        let seconds = time_command(RUNS, &mut command, &[0]);
        println!("{name:20} {:.2} ms", seconds * 1e3);
    }
}
