//! `ibmon check --local` as a job's prolog, on a made-up sysfs.

use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
};

use crate::harness::{Desk, Ran, Run, Slurm, eventually, project};

const PCI: &str = "sys/devices/pci0";
const GEN4: u8 = 16;
const GEN5: u8 = 32;

fn add_adapter(desk: &Desk, name: &str, function: &str, rate: u32) {
    let files = [
        ("link_layer", "InfiniBand".to_owned()),
        ("state", "4: ACTIVE".to_owned()),
        ("phys_state", "5: LinkUp".to_owned()),
        ("rate", format!("{rate} Gb/sec (4X NDR)")),
        ("counters/symbol_error", "3".to_owned()),
    ];
    for (file, text) in files {
        set(desk, name, file, &text);
    }
    set_pcie(desk, function, GEN5, GEN5);
    let device = desk.path(&format!("sys/class/infiniband/{name}/device"));
    symlink(desk.path(&format!("{PCI}/{function}")), device).unwrap();
}

/// `device` is its path below the root complex. The speeds are in GT/s.
fn set_pcie(desk: &Desk, device: &str, current: u8, max: u8) {
    for (which, speed) in [("current", current), ("max", max)] {
        let file = format!("{PCI}/{device}/{which}_link");
        desk.write(&format!("{file}_speed"), format!("{speed}.0 GT/s PCIe\n"));
        desk.write(&format!("{file}_width"), "16\n");
    }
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
    desk.ibmon(&format!(
        "check --local --sysfs-root sys --state-dir state {flags}"
    ))
    .run()
}

fn first_line(ran: &Ran) -> &str {
    ran.out.lines().next().unwrap()
}

#[test]
fn a_good_host_passes_and_its_bridges_do_not_count() {
    let desk = host();
    let ran = check(&desk, "--expect-rate 400").exits(0);
    assert_eq!(first_line(&ran), "IBMON OK - 2 ports active");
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
fn counts_since_boot_are_information_and_only_a_rise_is_a_fault() {
    let desk = host();
    let count = |file: &str, value: u64| {
        set(
            &desk,
            "mlx5_1",
            &format!("counters/{file}"),
            &value.to_string(),
        );
    };
    count("port_rcv_errors", 14);
    count("excessive_buffer_overrun_errors", 15);
    count("link_downed", 255);
    check(&desk, "").exits(0).says("no earlier check");
    check(&desk, "")
        .exits(0)
        .says("LinkDownedCounter 255 (full)");
    count("port_rcv_errors", 20);
    check(&desk, "").exits(0).says("counted PortRcvErrors 6 in");

    count("port_rcv_errors", 520);
    // A check of another port does not use the rise up.
    check(&desk, "-C mlx5_0").exits(0);
    let ran = check(&desk, "").exits(1);
    assert!(first_line(&ran).contains("mlx5_1:1 counted PortRcvErrors 500 in"));
    check(&desk, "").exits(0).says("the last rise was found at");

    count("port_rcv_errors", u64::MAX - 39);
    check(&desk, "").exits(0);
}

#[test]
fn one_fall_and_its_errors_pass_but_flapping_does_not() {
    let desk = host();
    for (falls, code) in [(0, 0), (1, 0), (2, 0), (3, 0), (4, 1), (4, 0)] {
        set(&desk, "mlx5_0", "counters/link_downed", &falls.to_string());
        set(
            &desk,
            "mlx5_0",
            "counters/symbol_error",
            &(300 * falls).to_string(),
        );
        check(&desk, "").exits(code);
    }
}

#[test]
fn a_check_while_the_link_is_down_does_not_use_up_the_excuse() {
    let desk = host();
    set(&desk, "mlx5_0", "state", "1: DOWN");
    check(&desk, "").exits(1);
    set(&desk, "mlx5_0", "state", "4: ACTIVE");
    set(&desk, "mlx5_0", "counters/symbol_error", "200");
    check(&desk, "").exits(0);
}

#[test]
fn errors_that_fill_a_counter_fail_every_check_until_it_is_cleared() {
    let desk = host();
    set(
        &desk,
        "mlx5_1",
        "gids/0",
        "fe80:0000:0000:0000:0c42:a103:0000:0011",
    );
    check(&desk, "").exits(0);
    set(&desk, "mlx5_1", "counters/symbol_error", "65535");
    check(&desk, "").exits(1);
    for _ in 0..2 {
        check(&desk, "")
            .exits(1)
            .says("`perfquery -C mlx5_1 -P 1 -R -G 0x0c42a10300000011 1 0x1`");
    }
    set(&desk, "mlx5_1", "counters/symbol_error", "0");
    check(&desk, "").exits(0);
}

#[test]
fn a_threshold_file_sets_absolute_limits() {
    let desk = host();
    desk.write("limits", "SymbolErrorCounter=1000\n");
    let check_at = |count: &str| {
        set(&desk, "mlx5_1", "counters/symbol_error", count);
        check(&desk, "--threshold-file limits")
    };
    check_at("3").exits(0);
    check_at("1000").exits(0);
    for _ in 0..2 {
        check_at("1001")
            .exits(1)
            .says("mlx5_1:1 has SymbolErrorCounter 1001");
    }
}

#[test]
fn state_that_is_damaged_or_cannot_be_kept_drains_no_node() {
    let desk = host();
    desk.write("state/local.json", "{");
    check(&desk, "").exits(0).says("starting afresh");
    let desk = host();
    desk.write("state", "a file");
    check(&desk, "").exits(0).says("new errors go unnoticed");
}

#[test]
fn each_pcie_link_is_judged_by_the_lesser_of_its_ends() {
    const ROOT_PORT: &str = "0000:10:00.0";
    const SWITCH: &str = "0000:10:00.0/0000:11:00.0";
    const SLOT: &str = "0000:10:00.0/0000:11:00.0/0000:12:00.0";
    const ADAPTER: &str = "0000:10:00.0/0000:11:00.0/0000:12:00.0/0000:13:00.0";
    let desk = Desk::with(&[]);
    add_adapter(&desk, "mlx5_0", ADAPTER, 400);
    set_pcie(&desk, SLOT, GEN5, GEN5);
    set_pcie(&desk, SWITCH, GEN4, GEN5);
    set_pcie(&desk, ROOT_PORT, GEN4, GEN4);
    check(&desk, "").exits(0);

    set_pcie(&desk, ROOT_PORT, GEN4, GEN5);
    let hop = "behind PCIe 16 GT/s x16 of 32 GT/s x16 at 0000:11:00.0";
    check(&desk, "").exits(1).says(hop);
    desk.ibmon("ports --sysfs-root sys").ok().says(hop);

    // In a Gen4 slot the adapter is healthy, and that hop no longer holds it back.
    set_pcie(&desk, SLOT, GEN4, GEN4);
    set_pcie(&desk, ADAPTER, GEN4, GEN5);
    check(&desk, "").exits(0);
}

#[test]
fn virtual_functions_count_only_where_there_is_nothing_else() {
    let desk = Desk::with(&[]);
    add_adapter(&desk, "mlx5_4", "0000:18:00.2", 400);
    desk.write(&format!("{PCI}/0000:18:00.2/physfn"), "");
    check(&desk, "--expect-ports 1").exits(0);
    set(&desk, "mlx5_4", "state", "1: DOWN");
    check(&desk, "").exits(2).says("mlx5_4:1 is down");
    add_adapter(&desk, "mlx5_0", "0000:18:00.0", 400);
    check(&desk, "").exits(0);
}

#[test]
fn a_host_with_only_roce_is_told_so() {
    let desk = Desk::with(&[]);
    check(&desk, "").exits(2).says("load its driver");
    add_adapter(&desk, "mlx5_0", "0000:18:00.0", 400);
    set(&desk, "mlx5_0", "link_layer", "Ethernet");
    for (flags, code) in [("", 3), ("--expect-ports 1", 2)] {
        let ran = check(&desk, flags).exits(code).says("only RoCE");
        assert!(!ran.out.contains("driver"), "{}", ran.out);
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

/// The first block of that language in the manual's page.
fn recipe(language: &str) -> String {
    let page = fs::read_to_string(project("docs/host.md")).unwrap();
    let (_before, rest) = page.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0.to_owned()
}

#[test]
fn the_manuals_prolog_drains_the_node_with_its_reason_and_frees_the_job() {
    let desk = host();
    set(&desk, "mlx5_1", "state", "1: DOWN");
    let root = desk.root().display();
    let config = recipe("ini").replace("/etc/slurm", &root.to_string());
    let slurm = Slurm::start("gpu1", &[("extra.conf", &config)]);

    let write_script = |name: &str, text: String| {
        desk.write(name, text);
        fs::set_permissions(desk.path(name), Permissions::from_mode(0o755)).unwrap();
    };
    let prolog = recipe("sh").replace("\nPATH=", &format!("\nPATH={root}/bin:"));
    write_script("ibmon-prolog", prolog);
    let ibmon = env!("CARGO_BIN_EXE_ibmon");
    let flags = format!("--config /dev/null --sysfs-root '{root}/sys' --state-dir '{root}/state'");
    write_script(
        "bin/ibmon",
        format!("#!/bin/sh\nexec '{ibmon}' \"$@\" {flags}\n"),
    );
    symlink(
        slurm.tool("scontrol").get_program(),
        desk.path("bin/scontrol"),
    )
    .unwrap();

    let _node = slurm.start_node("gpu1", desk.root());
    slurm
        .tool("sbatch")
        .args(["--wrap", "true"])
        .current_dir(desk.root())
        .ok();
    let job = eventually("the job to be turned away", || {
        let job = slurm.tool("scontrol").args(["show", "job"]).ok().out;
        (job.contains("Restarts=1") && job.contains("JobState=PENDING")).then_some(job)
    });
    assert!(!job.contains("Priority=0 "), "it is held: {job}");
    let mut show_node = slurm.tool("scontrol");
    show_node
        .args(["show", "node"])
        .ok()
        .says("DRAIN")
        .says("Reason=IBMON CRITICAL - mlx5_1:1 is down");
}
