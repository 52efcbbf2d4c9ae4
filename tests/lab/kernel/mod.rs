//! ibmon on the real Linux MAD stack, in a guest that has three adapters on two fabrics.
//!
//! A boot takes a while, so each test tells one long story.

mod commands;
mod daemon;
mod systemd;

use crate::harness::{Desk, Guest, fat_tree};

/// The cables of mlx5_0 and mlx5_2, as ibsim's console names them. mlx5_1 is on leaf0002.
const FIRST_CABLE: &str = r#""H-0c42a10300000020"[1]"#;
const STORAGE_CABLE: &str = r#""H-0c42a10400000020"[1]"#;

const DEFAULT_PARTITION: &str = "Default=0x7fff : ALL=full;\n";

/// mlx5_0 and mlx5_1 are on two leaves of one fabric, and mlx5_2 is on another.
fn boot(settings: &[(&str, &str)]) -> Guest {
    let storage = fat_tree("2 --radix 8")
        .replace("c42a103", "c42a104")
        .replace("b8cef603", "b8cef605")
        .replace("node", "store")
        .replace("leaf", "edge")
        .replace("spine", "core");
    let desk = Desk::with(&[
        ("fabric.net", &fat_tree("16 --radix 8")),
        ("storage.net", &storage),
        ("partitions.conf", DEFAULT_PARTITION),
    ]);
    let opensm_flags = format!("-P {}", desk.path("partitions.conf").display());
    let own_settings = [
        ("KERNEL_HCAS", "node00002 mlx5_0,node00006 mlx5_0"),
        ("FABRIC_OPENSM_ARGS", &opensm_flags),
    ];
    let guest = Guest::boot(desk, &[&own_settings, settings].concat());
    guest.ok("(export FABRIC=storage; fabric start storage.net && fabric sm)");
    guest.ok("FABRIC=storage hca add mlx5_2 'store00002 mlx5_0'");
    for adapter in ["mlx5_0", "mlx5_1", "mlx5_2"] {
        wait_for_state(&guest, adapter, "ACTIVE");
    }
    guest
}

#[track_caller]
fn wait_for_state(guest: &Guest, adapter: &str, state: &str) {
    let line = format!("cat /sys/class/infiniband/{adapter}/ports/1/state");
    guest.until_it_says(&line, state);
}

fn signal_subnet_manager(guest: &Guest, fabric: &str, signal: &str) {
    guest.ok(&format!(
        "kill -{signal} $(cat /run/lab/fabric-{fabric}/sm.pid)"
    ));
}

#[track_caller]
fn unplug_storage(guest: &Guest) {
    guest.ok(&format!("FABRIC=storage sim 'Unlink {STORAGE_CABLE}'"));
    wait_for_state(guest, "mlx5_2", "DOWN");
}

#[track_caller]
fn plug_storage_in(guest: &Guest) {
    guest.ok(&format!("FABRIC=storage sim 'ReLink {STORAGE_CABLE}'"));
    signal_subnet_manager(guest, "storage", "HUP");
    wait_for_state(guest, "mlx5_2", "ACTIVE");
}

/// Its link comes back while the subnet manager is stopped, which it stays until `activate_first_port`.
#[track_caller]
fn leave_first_port_in_init(guest: &Guest) {
    signal_subnet_manager(guest, "main", "STOP");
    guest.ok(&format!(
        "sim 'Unlink {FIRST_CABLE}'; sim 'ReLink {FIRST_CABLE}'"
    ));
    wait_for_state(guest, "mlx5_0", "INIT");
}

#[track_caller]
fn activate_first_port(guest: &Guest) {
    signal_subnet_manager(guest, "main", "CONT");
    signal_subnet_manager(guest, "main", "HUP");
    wait_for_state(guest, "mlx5_0", "ACTIVE");
}
