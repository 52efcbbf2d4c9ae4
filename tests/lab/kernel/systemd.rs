//! The packaged unit, in its sandbox and under its watchdog.

use super::boot;
use crate::harness::{Guest, project};

const HEALTH: &str = "curl -sS --noproxy '*' http://127.0.0.1:9315/healthz";
const CHECK: &str = "ibmon check --url http://127.0.0.1:9315";

/// The watchdog is quicker than the 60 s for which a hung adapter blocks. The unit that loads
/// `ib_umad` is left out, as on a host where it has failed.
fn install(guest: &Guest) {
    let packaging = project("packaging");
    let packaging = packaging.display();
    guest.ok(&format!(
        "install -D '{packaging}/ibmon.toml' /etc/ibmon/ibmon.toml && \
         cp '{packaging}/ibmon.service' /etc/systemd/system && \
         cp --remove-destination -L ibmon /usr/bin/ibmon"
    ));
    guest.write("watchdog.conf", "[Service]\nWatchdogSec=40s\n");
    guest.ok("install -D -t /etc/systemd/system/ibmon.service.d watchdog.conf");
    guest.ok("systemctl daemon-reload");
}

#[test]
fn the_unit_follows_a_late_module_and_outlives_a_hung_adapter() {
    let guest = boot(&[("KERNEL_INIT", "systemd")]);
    install(&guest);
    guest.ok("rmmod ib_umad && systemctl start ibmon");
    let advice = "run `modprobe ib_umad`";
    guest.until_it_says(HEALTH, advice).says("mlx5_0:1");
    guest.run(CHECK).exits(3).says(advice);
    guest.ok("modprobe ib_umad");
    guest
        .until_it_says(CHECK, "IBMON OK")
        .says("read 76 of 76 ports");

    let main_pid = || guest.ok("systemctl show --value -p MainPID ibmon").out;
    let first_pid = main_pid();
    guest.ok("hca hang mlx5_2");
    guest
        .until_it_says(HEALTH, "its firmware hangs")
        .says("mlx5_2:1");
    guest.ok("sleep 45; hca resume mlx5_2");
    guest.until_it_says(CHECK, "IBMON OK");
    guest.ok("systemctl reload ibmon");
    assert_eq!(main_pid(), first_pid);

    guest.ok("systemctl stop ibmon; test -s /var/lib/ibmon/state.db");
    guest
        .ok("systemctl show --value -p Result ibmon")
        .says("success");
    let journal = guest
        .ok("journalctl -u ibmon")
        .says("sweeping 22 nodes")
        .out;
    assert!(!journal.contains("as root"), "{journal}");
}

const SLURM_CONF: &str = "ClusterName=lab
SlurmctldHost=localhost(127.0.0.1)
StateSaveLocation=/run/slurm
SlurmctldPidFile=/run/slurm/pid
SlurmdTimeout=0
MailProg=/bin/true
ProctrackType=proctrack/pgid
NodeName=node[00001-00016] NodeAddr=127.0.0.[1-16] State=IDLE
PartitionName=all Nodes=ALL Default=YES
";

/// Slurm and MUNGE are where Debian installs them, and the unit is as it is shipped.
#[test]
fn the_units_sandbox_lets_it_drain_and_return_a_slurm_node() {
    let guest = boot(&[("KERNEL_INIT", "systemd")]);
    install(&guest);
    guest.write("slurm.conf", SLURM_CONF);
    guest.write(
        "ibmon.toml",
        "[sweep]\ninterval = '2s'\n[jobs]\ntimeout = '60s'\n[drain]\nscheduler = 'slurm'\nact = true\n",
    );
    guest.ok(&format!(
        "(cd '{}' && \
         cp -a --parents usr/bin/scontrol usr/sbin/slurmctld-wlm usr/sbin/munged usr/lib/*/slurm-wlm usr/lib/*/libmunge* /)",
        project("target/lab/root").display()
    ));
    guest.ok("install -D -t /etc/slurm slurm.conf && cp ibmon.toml /etc/ibmon && mkdir -p /run/slurm /run/munge");
    guest.ok(
        "ip address add 127.0.0.2/8 dev lo; (umask 077; head -c 128 /dev/urandom >/run/munge/key)",
    );
    guest.ok("systemd-run munged -F -f --key-file /run/munge/key --seed-file /run/munge/seed");
    guest.until("test -S /run/munge/munge.socket.2 && echo there", |ran| {
        ran.out.contains("there")
    });
    guest.ok("systemd-run slurmctld-wlm -D -c && systemctl start ibmon");
    guest.until_it_says("scontrol ping", "UP");
    guest.until_it_says(CHECK, "IBMON OK");

    const NODE: &str = "scontrol show node node00003";
    guest.ok(
        r#"sim 'PerformanceSet "H-0c42a10300000030"[1] PortCounters.SymbolErrorCounter=60000'"#,
    );
    guest.until_it_says(NODE, "Reason=ibmon: link_errors");
    guest.ok("ibmon repaired node00003");
    guest.until(NODE, |ran| {
        ran.out.contains("State=") && !ran.out.contains("DRAIN")
    });
}
