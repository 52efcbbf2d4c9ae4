//! One item, beside the shell one-liner that it replaces. The agent runs both through `sh`.

mod common;

use std::process::Command;

use common::{harness::Desk, time_command};

fn main() {
    let desk = Desk::with(&[(
        "class/infiniband/mlx5_0/ports/1/counters/port_xmit_data",
        "1000\n",
    )]);
    let one_liner = "cat class/infiniband/$(echo mlx5_0:1 | cut -d: -f1)/ports/$(echo mlx5_0:1 | cut -d: -f2)/counters/port_xmit_data";
    let own = format!(
        "{} zabbix --sysfs-root . get -- port_xmit_data mlx5_0:1 2>/dev/null",
        env!("CARGO_BIN_EXE_ibmon")
    );
    for (name, line) in [
        ("echo | cut and cat", one_liner),
        ("ibmon zabbix get", &own),
    ] {
        let mut command = Command::new("sh");
        let seconds = time_command(
            501,
            command
                .args(["-c", line])
                .env_remove("LD_LIBRARY_PATH")
                .current_dir(&desk.0),
            &[0],
        );
        println!("{name:20} {:.2} ms", seconds * 1e3);
    }
}
