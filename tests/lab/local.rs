//! `ibmon check --local` as a job's prolog, on a made-up sysfs.

use std::os::unix::fs::symlink;

use crate::harness::{Desk, Ran, Run};

const PCI: &str = "sys/devices/pci0";

fn add_adapter(desk: &Desk, name: &str, function: &str, rate: u32) {
    let files = [
        ("link_layer", "InfiniBand".to_owned()),
        ("state", "4: ACTIVE".to_owned()),
        ("phys_state", "5: LinkUp".to_owned()),
        ("rate", format!("{rate} Gb/sec (4X)")),
        ("counters/symbol_error", "3".to_owned()),
    ];
    for (file, text) in files {
        set(desk, name, file, &text);
    }
    for which in ["current", "max"] {
        desk.write(
            &format!("{PCI}/{function}/{which}_link_speed"),
            "32.0 GT/s PCIe\n",
        );
        desk.write(&format!("{PCI}/{function}/{which}_link_width"), "16\n");
    }
    let device = desk.path(&format!("sys/class/infiniband/{name}/device"));
    symlink(desk.path(&format!("{PCI}/{function}")), device).unwrap();
}

fn set(desk: &Desk, adapter: &str, file: &str, text: &str) {
    desk.write(
        &format!("sys/class/infiniband/{adapter}/ports/1/{file}"),
        text,
    );
}

/// Two adapters for the fabric, and two functions of an NVLink bridge of which one is marked.
fn host() -> Desk {
    let desk = Desk::with(&[]);
    add_adapter(&desk, "mlx5_0", "0000:18:00.0", 400);
    add_adapter(&desk, "mlx5_1", "0000:40:00.0", 400);
    add_adapter(&desk, "mlx5_2", "0000:05:00.0", 100);
    add_adapter(&desk, "mlx5_3", "0000:05:00.1", 100);
    desk.write(
        &format!("{PCI}/0000:05:00.0/vpd"),
        b"\x82\x00VA\x10MLX:SMDL=SW_MNG",
    );
    desk
}

fn check(desk: &Desk, flags: &str) -> Ran {
    desk.ibmon(&format!("check --local --sysfs-root sys {flags}"))
        .run()
}

fn first_line(ran: &Ran) -> &str {
    ran.out.lines().next().unwrap()
}

#[test]
fn a_good_host_passes_and_its_bridges_do_not_count() {
    let desk = host();
    let ran = check(&desk, "--expect-rate 400").exits(0);
    assert_eq!(ran.out, "IBMON OK - 2 ports active\n");
    let ran = check(&desk, "--expect-ports 4").exits(2);
    assert_eq!(first_line(&ran), "IBMON CRITICAL - 2 of 4 ports are good");
    desk.ibmon("ports --sysfs-root sys -P 1")
        .ok()
        .says("mlx5_3:1  NVLink bridge");
}

#[test]
fn each_fault_gives_a_reason_to_drain() {
    let strict = "--expect-ports 2 --expect-rate 400";
    for (file, text, code, reason) in [
        ("state", "1: DOWN", 2, "mlx5_1:1 is down"),
        ("state", "2: INIT", 2, "mlx5_1:1 is in state init"),
        ("state", "", 2, "mlx5_1:1 cannot be read"),
        (
            "rate",
            "200 Gb/sec (2X NDR)",
            2,
            "mlx5_1:1 runs at 200 of 400 Gb/s",
        ),
        (
            "counters/symbol_error",
            "65535",
            1,
            "mlx5_1:1 has SymbolErrorCounter 65535",
        ),
        (
            "../../device/current_link_width",
            "8",
            1,
            "mlx5_1:1 has PCIe 32 GT/s x8 of 32 GT/s x16",
        ),
    ] {
        let desk = host();
        set(&desk, "mlx5_1", file, text);
        let ran = check(&desk, strict).exits(code);
        assert!(first_line(&ran).contains(reason), "{}", ran.out);
    }
}

#[test]
fn an_unused_port_passes_once_the_number_of_ports_is_given() {
    let desk = host();
    set(&desk, "mlx5_1", "state", "1: DOWN");
    check(&desk, "").exits(1);
    check(&desk, "--expect-ports 1").exits(0);
    check(&desk, "--exclude mlx5_1").exits(0);
}

#[test]
fn ports_marks_stuck_counters_and_exports_the_link_layer() {
    let desk = host();
    set(&desk, "mlx5_0", "counters/port_xmit_data", "4294967295");
    desk.ibmon("ports --sysfs-root sys")
        .ok()
        .says("sent over 17.2 GB (the counter is stuck)");
    desk.ibmon("ports --sysfs-root sys --format prometheus")
        .ok()
        .says(r#"node_infiniband_port_info{device="mlx5_0",port="1",link_layer="InfiniBand"} 1"#)
        .says(r#"saturated{device="mlx5_0",port="1",counter="port_xmit_data"} 1"#);
}
