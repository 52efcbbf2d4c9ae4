//! Keeping jobs off bad hosts, with a real slurmctld and a real Kubernetes, and the image.

use std::{fs, process::Command};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::{
    harness::{
        Daemon, Kubernetes, Run, Sim, Slurm, Webhook, eventually, items, project, unpacked,
        wait_until,
    },
    schemas::assert_fits,
};

const DAEMON: &str = "daemon --listen 127.0.0.1:0 --interval 200ms --config ibmon.toml";

fn wait_for_finding(daemon: &Daemon, check: &str) -> Value {
    let of_check = |verdict: &Value| {
        items(&verdict["findings"])
            .iter()
            .find(|it| it["check"] == check)
            .cloned()
    };
    let verdict = daemon.json_until("/api/v1/findings", |it| of_check(it).is_some());
    assert_fits("check", &verdict.to_string());
    of_check(&verdict).unwrap()
}

fn wait_for_no_finding(daemon: &Daemon, check: &str) {
    daemon.json_until("/api/v1/findings", |verdict| {
        items(&verdict["findings"])
            .iter()
            .all(|it| it["check"] != check)
    });
}

#[test]
fn slurm_keeps_the_next_job_off_a_bad_host_until_its_repair() {
    let sim = Sim::small();
    let slurm = Slurm::start("node[00001-00012]", &[]);
    let scontrol = |line: &str| slurm.tool("scontrol").args(line.split(' ')).ok().out;
    let node = |name: &str| scontrol(&format!("show node {name}"));
    let webhook = Webhook::start();
    let _slurmd = slurm.start_node("node00002", sim.root());
    let running = slurm.allocate("running", "node00002");
    scontrol("update NodeName=node00003 State=DRAIN Reason=DIMM");
    sim.write(
        "ibmon.toml",
        format!(
            "[jobs]\ntimeout = '2s'\n[drain]\nscheduler = 'slurm'\nact = true\nmax_hosts = 2\n[[notify]]\nurl = '{}'",
            webhook.url
        ),
    );
    let start = |state: &str| {
        let mut command = sim.ibmon(&format!("{DAEMON} --state-dir {state}"));
        let daemon = sim.daemon_from(command.env("PATH", slurm.path()));
        daemon.wait_for_sweeps(2);
        daemon
    };
    let mut daemon = start("state");

    for port in 2..=3 {
        sim.set("leaf0001", port, "SymbolErrorCounter", 60_000);
    }
    let finding = wait_for_finding(&daemon, "host_drained");
    assert_eq!(finding["hosts"], json!(["node00002"]));
    let reason = "Reason=ibmon: link_errors on mlx5_0, at leaf0001 port 2; switch 0x";
    assert!(node("node00002").contains(reason));
    assert!(node("node00003").contains("Reason=DIMM"));
    let mut next = slurm.tool("salloc");
    next.args(["--no-shell", "--immediate=1", "-w", "node00002"])
        .run()
        .exits(1);
    assert!(scontrol(&format!("show job {running}")).contains("JobState=RUNNING"));

    let listed = sim.ibmon("list hosts --unfit --json").ok();
    assert_fits("list", &listed.out);
    assert_eq!(items(&listed.json()["hosts"]).len(), 2);
    daemon.json_until("/ui/hosts?hosts=unfit", |list| list["total"] == 2);
    let metrics = daemon.fetch("/metrics").body;
    assert!(metrics.contains("ibmon_host_fit{host=\"node00002\"} 0\n"));
    assert!(metrics.contains("ibmon_host_fit{host=\"node00001\"} 1\n"));
    let was_sent = |list: &str| {
        let bodies = webhook.bodies();
        bodies
            .iter()
            .flat_map(|body| items(&body[list]))
            .any(|it| it["check"] == "host_drained")
    };
    wait_until("news of the drain", || was_sent("opened"));

    slurm.process.signal(Signal::STOP);
    let failure = wait_for_finding(&daemon, "drain_failed");
    assert!(
        failure["summary"]
            .as_str()
            .unwrap()
            .contains("gave no answer")
    );
    daemon.wait_for_sweeps(5);
    slurm.process.signal(Signal::CONT);
    wait_for_no_finding(&daemon, "drain_failed");

    sim.ibmon("repaired node00002").ok();
    wait_until("news of the return", || was_sent("closed"));
    assert!(!node("node00002").contains("DRAIN"));
    assert!(!node("node00002").contains("ibmon"));
    let events = sim.ibmon("events node00002 --json").ok();
    assert_fits("events", &events.out);
    events.says("host_drained").says("host_returned");
    slurm.allocate("next", "node00002");

    // The words go from a node that another has taken over, and that one's reason stays.
    sim.set("leaf0003", 1, "SymbolErrorCounter", 60_000);
    wait_until("a drain", || node("node00009").contains("DRAIN"));
    scontrol("update NodeName=node00009 State=DRAIN Reason=ticket");
    wait_for_finding(&daemon, "drain_skipped");
    sim.ibmon("repaired node00009").ok();
    wait_until("its comment's end", || !node("node00009").contains("ibmon"));
    assert!(node("node00009").contains("Reason=ticket"));

    // A monitor that has lost its state still gives back what bears the mark.
    scontrol("update NodeName=node00005 Comment=borrowed");
    sim.set("leaf0002", 1, "SymbolErrorCounter", 60_000);
    wait_until("another drain", || node("node00005").contains("DRAIN"));
    sim.set("leaf0002", 2, "SymbolErrorCounter", 30_000);
    wait_until("a third", || node("node00006").contains("DRAIN"));
    daemon.process.terminate();
    scontrol("update NodeName=node00006 State=RESUME");
    let daemon = start("empty");
    wait_for_finding(&daemon, "host_drained");
    sim.ibmon("repaired node00005").ok();
    wait_until("its return", || !node("node00005").contains("DRAIN"));
    assert!(node("node00003").contains("Reason=DIMM"));
    assert!(node("node00005").contains("Comment=borrowed"));

    // Nor does it drain again what was returned by hand.
    sim.set("leaf0002", 2, "SymbolErrorCounter", 60_000);
    let skipped = wait_for_finding(&daemon, "drain_skipped");
    assert!(skipped["summary"].as_str().unwrap().contains("node00006"));
    assert!(!node("node00006").contains("DRAIN"));
    sim.ibmon("repaired node00006").ok();
    wait_until("its comment's end", || !node("node00006").contains("ibmon"));
}

fn k8s_node(name: &str) -> Value {
    let room = json!({"cpu": "8", "memory": "8Gi", "pods": "100"});
    json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name}},
        "spec": {"taints": [{"key": "gpu", "effect": "PreferNoSchedule"}]},
        "status": {"capacity": room, "allocatable": room},
    })
}

/// The scheduler may put it on that node only.
fn pod(name: &str, job: &str, node: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "labels": {"jobset.sigs.k8s.io/jobset-name": job}},
        "spec": {
            "nodeSelector": {"kubernetes.io/hostname": node},
            "containers": [{"name": "main", "image": "none"}],
        },
    })
}

#[test]
fn kubernetes_does_the_same_with_no_more_rights_than_its_chart_grants() {
    let sim = Sim::small();
    let cluster = Kubernetes::start();
    cluster.create(
        (1..=12)
            .map(|it| k8s_node(&format!("node{it:05}")))
            .collect(),
    );
    cluster.create(vec![
        pod("a", "train", "node00002"),
        pod("b", "train", "node00005"),
    ]);
    let is_bound = |name: &str| cluster.get(&format!("pod {name}"))["spec"]["nodeName"].is_string();
    wait_until("the job's start", || is_bound("a") && is_bound("b"));
    let may = |verb: &str| {
        let line = format!("kubectl auth can-i {verb} --as system:serviceaccount:default:ibmon");
        cluster.tool(&line).run().out.starts_with("yes")
    };

    sim.write("ibmon.toml", cluster.install_chart("jobs=true"));
    assert!(may("watch pods") && !may("list nodes") && !may("patch nodes"));
    let account = cluster.config_of_chart();
    let jobs = sim
        .ibmon("list jobs --jobs kubernetes --json")
        .env("KUBECONFIG", &account)
        .ok();
    assert_fits("list", &jobs.out);
    assert_eq!(jobs.json()["jobs"][0]["id"], "default/train");
    assert_eq!(
        jobs.json()["jobs"][0]["hosts"],
        json!(["node00002", "node00005"])
    );

    sim.write("ibmon.toml", cluster.install_chart("drain.enabled=true"));
    assert!(!may("patch nodes"));
    let mut command = sim.ibmon(&format!("{DAEMON} --state-dir state --log-level trace"));
    let daemon = sim.daemon_from(command.env("KUBECONFIG", &account));
    daemon.wait_for_sweeps(2);
    sim.set("leaf0001", 2, "SymbolErrorCounter", 60_000);
    daemon.process.logs("would drain node00002");
    assert_eq!(
        wait_for_finding(&daemon, "link_errors")["jobs"],
        json!(["default/train"])
    );
    sim.ibmon("check --job default/train").run().exits(2);

    // The config asks for more than the account may do.
    sim.write(
        "ibmon.toml",
        sim.read("ibmon.toml").replace("act = false", "act = true"),
    );
    daemon.process.signal(Signal::HUP);
    let failure = wait_for_finding(&daemon, "drain_failed");
    assert!(
        failure["summary"].as_str().unwrap().contains("forbidden"),
        "{failure}"
    );

    cluster.install_chart("drain.enabled=true,drain.act=true");
    assert!(!may("delete pods") && !may("delete nodes"));
    let condition_of =
        |name: &str| cluster.get(&format!("node {name}"))["status"]["conditions"][0].clone();
    let taints_of = |name: &str| {
        let node = cluster.get(&format!("node {name}"));
        let keys = items(&node["spec"]["taints"])
            .iter()
            .map(|it| it["key"].clone());
        Value::from_iter(keys)
    };
    wait_until("the condition", || {
        condition_of("node00002")["status"] == "True"
    });
    assert_eq!(condition_of("node00002")["type"], "InfiniBandUnfit");
    assert_eq!(taints_of("node00002"), json!(["gpu", "ibmon/unfit"]));
    cluster.create(vec![pod("next", "eval", "node00002")]);
    wait_until("the scheduler's refusal", || {
        cluster.get("pod next")["status"]["conditions"][0]["reason"] == "Unschedulable"
    });

    sim.ibmon("repaired node00002").ok();
    wait_until("the next job", || is_bound("next"));
    assert_eq!(taints_of("node00002"), json!(["gpu"]));
    assert_eq!(condition_of("node00002")["status"], "False");
    daemon.json_until("/api/v1/jobs", |list| items(&list["jobs"]).len() == 2);

    sim.set("leaf0002", 1, "SymbolErrorCounter", 60_000);
    wait_until("another drain", || {
        condition_of("node00005")["status"] == "True"
    });
    cluster
        .tool("kubectl taint node node00005 ibmon/unfit-")
        .ok();
    wait_for_no_finding(&daemon, "host_drained");
    daemon.wait_for_sweeps(10);
    assert_eq!(taints_of("node00005"), json!(["gpu"]));

    cluster.signal_api_server("-STOP");
    wait_for_finding(&daemon, "drain_failed");
    daemon.json_until("/api/v1/findings", |verdict| {
        verdict["jobs_gap"].is_string()
    });
    cluster.signal_api_server("-CONT");
    wait_for_no_finding(&daemon, "drain_failed");

    let account: Value = serde_json::from_slice(&fs::read(account).unwrap()).unwrap();
    let token = account["users"][0]["user"]["token"].as_str().unwrap();
    assert!(!daemon.process.log().contains(token));
}

/// runc's default gives a container no device of this machine, so it can only reach the simulator.
#[test]
fn the_image_runs_the_daemon_as_its_chart_would() {
    let sim = Sim::small();
    let mut package = Command::new(project("scripts/package"));
    let image = package
        .args(["image", env!("CARGO_BIN_EXE_ibmon")])
        .arg(sim.root())
        .ok()
        .out;
    let in_desk = |program: &std::ffi::OsStr, line: &str| {
        let mut command = Command::new(program);
        command.args(line.split(' ')).current_dir(sim.root());
        command
    };
    fs::create_dir(sim.path("layout")).unwrap();
    in_desk("tar".as_ref(), "-C layout -xf")
        .arg(image.trim())
        .ok();
    let unpack = format!(
        "unpack --rootless --image layout:{} bundle",
        env!("CARGO_PKG_VERSION")
    );
    in_desk(unpacked("umoci").as_os_str(), &unpack).ok();

    let variable = |name: &str| {
        sim.tool(&format!("printenv {name}"))
            .ok()
            .out
            .trim()
            .to_owned()
    };
    let mut spec: Value = serde_json::from_str(&sim.read("bundle/config.json")).unwrap();
    let process = &mut spec["process"];
    process["terminal"] = false.into();
    process["capabilities"] = json!({});
    // The simulator's library makes its sysfs in the working directory.
    process["cwd"] = "/tmp".into();
    process["args"] = json!([
        "/usr/bin/ibmon",
        "daemon",
        "--listen",
        "127.0.0.1:0",
        "--interval",
        "200ms"
    ]);
    process["env"].as_array_mut().unwrap().extend([
        json!("LD_PRELOAD=/sim.so"),
        json!(format!("IBSIM_SOCKNAME={}", variable("IBSIM_SOCKNAME"))),
    ]);
    spec["root"]["readonly"] = true.into();
    let mounts = spec["mounts"].as_array_mut().unwrap();
    mounts.retain(|mount| {
        ["/proc", "/dev"]
            .iter()
            .any(|it| mount["destination"] == *it)
    });
    mounts.push(
        json!({"destination": "/sim.so", "source": variable("LD_PRELOAD"), "options": ["bind"]}),
    );
    for path in ["/tmp", "/run/ibmon", "/run/lock", "/var/lib/ibmon"] {
        mounts.push(json!({"destination": path, "type": "tmpfs", "source": "tmpfs"}));
    }
    sim.write("bundle/config.json", spec.to_string());

    let runc = |line: &str| {
        in_desk(
            unpacked("runc").as_os_str(),
            &format!("--root runc --rootless true {line}"),
        )
    };
    let name = format!("ibmon-{}", std::process::id());
    let mut daemon = sim.daemon_from(&mut runc(&format!("run --bundle bundle {name}")));
    let health = eventually("health", || {
        Some(daemon.fetch("/healthz")).filter(|it| it.status == 200)
    });
    daemon.wait_for_sweeps(2);
    let asked = runc(&format!("exec {name} ibmon list hosts")).run();
    assert_eq!(daemon.process.terminate(), Some(0), "{}", health.body);
    asked.exits(0).says("node00012");
}
