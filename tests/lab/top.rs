//! `ibmon top` in a real terminal, which tmux provides.

use std::{fs, process::Command};

use rustix::process::Signal;

use crate::{
    harness::{Run, Sim, eventually},
    hostile_sim,
};

/// Runs its arguments, and then prints `ended`, their exit code, and `restored` if they left the
/// terminal's settings as they were. It waits, so that the pane stays.
const RUN_AND_REPORT: &str = r#"
    before=$(stty -g)
    "$@"
    echo "ended $? $([ $before = $(stty -g) ] && echo restored)"
    read _
"#;

/// Becomes its arguments, and leaves its process ID in the file `pid`.
const RECORD_PID: &str = r#"echo $$ > pid; exec "$@""#;

/// A tmux server of its own, with one pane of 130 columns and 40 lines.
struct Terminal<'a> {
    sim: &'a Sim,
}

impl<'a> Terminal<'a> {
    fn running(sim: &'a Sim, command: &Command) -> Self {
        let terminal = Self { sim };
        terminal
            .tmux(&["new-session", "-d", "-x", "130", "-y", "40"])
            .args(["sh", "-c", RUN_AND_REPORT, "sh"])
            .arg(command.get_program())
            .args(command.get_args())
            .ok();
        terminal
    }

    /// Runs `ibmon top` on the daemon at that URL.
    fn attached(sim: &'a Sim, url: &str) -> Self {
        let mut command = Command::new("sh");
        command
            .args(["-c", RECORD_PID, "sh"])
            .arg(env!("CARGO_BIN_EXE_ibmon"))
            .args(["top", "--url", url]);
        Self::running(sim, &command)
    }

    /// That of the `top` that `attached` started.
    fn pid_of_top(&self) -> String {
        self.sim.read("pid").trim().to_owned()
    }

    fn tmux(&self, args: &[&str]) -> Command {
        let mut command = Command::new("tmux");
        // UTF-8, no config, and a socket of its own.
        command
            .args(["-u", "-f", "/dev/null", "-S"])
            .arg(self.sim.path("tmux"))
            .args(args)
            .current_dir(self.sim.path(""));
        command
    }

    /// Each is text, or tmux's name for a key.
    fn press(&self, keys: &[&str]) {
        self.tmux(&["send-keys"]).args(keys).ok();
    }

    /// Waits for those words, and returns the whole screen.
    #[track_caller]
    fn shows(&self, words: &str) -> String {
        eventually(words, || {
            let screen = self.tmux(&["capture-pane", "-p"]).ok().out;
            screen.contains(words).then_some(screen)
        })
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]).run();
    }
}

fn has_ended(pid: &str) -> bool {
    match fs::read_to_string(format!("/proc/{pid}/status")) {
        Ok(status) => status.contains("zombie"),
        Err(_) => true,
    }
}

#[test]
fn top_sweeps_by_itself_drills_down_and_resets_nothing() {
    let sim = hostile_sim();
    sim.write("ibmon.toml", "[sweep]\nreset_threshold = 25");
    let top = sim.ibmon("top --interval 200ms --config ibmon.toml");
    let terminal = Terminal::running(&sim, &top);
    terminal.shows(" OK  0 critical, 0 warnings  ibsim0:1");

    // The name of the host on this port begins with an escape character.
    sim.set("leaf0002", 2, "SymbolErrorCounter", 60_000);
    terminal.press(&["w"]);
    let screen = terminal.shows("link_errors leaf0002 port 2 to [2Jred port 1");
    assert!(screen.contains("CRITICAL"), "{screen}");

    terminal.press(&["/", "red", "Enter"]);
    terminal.shows("1 link matching");

    terminal.press(&["Enter"]);
    terminal.shows("leaf0002  switch 0x");

    terminal.press(&["Enter"]);
    let screen = terminal.shows("errors/s");
    assert!(screen.contains("SymbolErrorCounter"), "{screen}");

    terminal.press(&["q"]);
    let screen = terminal.shows("ended 0 restored");
    assert!(!screen.contains("errors/s"), "{screen}");

    let counters = sim.ibmon("counters leaf0002:2").ok();
    counters.says("SymbolErrorCounter=60000");
}

#[test]
fn top_attaches_to_a_daemon_misses_it_and_restores_the_terminal_on_a_signal() {
    let sim = Sim::small();
    let daemon = sim.daemon("");
    let terminal = Terminal::attached(&sim, &daemon.url());
    terminal.shows("24 links, busiest first");

    daemon.process.signal(Signal::STOP);
    terminal.shows("NOT CURRENT: no answer for");

    drop(daemon);
    terminal.shows("NOT CURRENT: cannot ask");

    Command::new("kill").arg(terminal.pid_of_top()).ok();
    terminal.shows("ended 0 restored");

    let without_terminal = sim.work.ibmon("top").run();
    without_terminal.exits(2).says("needs a terminal");
}

#[test]
fn top_keeps_port_numbers_in_a_narrow_terminal_and_ends_with_it() {
    let sim = Sim::small();
    let daemon = sim.daemon("");
    let terminal = Terminal::attached(&sim, &daemon.url());

    terminal.tmux(&["resize-window", "-x", "60"]).ok();
    terminal.press(&["n"]);
    terminal.shows("00001");

    let pid = terminal.pid_of_top();
    drop(terminal);
    eventually("its end", || has_ended(&pid).then_some(()));
}

#[test]
fn top_goes_from_a_job_to_its_hosts_and_their_links() {
    let sim = Sim::small();
    sim.write(
        "jobs.csv",
        "id,user,name,start,hosts\n7,u,calm,0,node00001\n8,u,hurt,0,node[00005-00006]",
    );
    let terminal = Terminal::running(&sim, &sim.ibmon("top --interval 200ms --jobs jobs.csv"));
    terminal.shows(" OK ");
    sim.set("leaf0002", 2, "SymbolErrorCounter", 60_000);
    terminal.press(&["3", "w"]);
    terminal.shows("8    critical");
    terminal.press(&["Enter"]);
    terminal.shows("2 hosts matching \"8\", worst first");
    terminal.press(&["Enter"]);
    terminal.shows("1 link matching \"node00006\"");
    terminal.press(&["Escape"]);
    terminal.shows("2 hosts matching \"8\", worst first");
    terminal.press(&["Escape"]);
    terminal.shows("8    critical");
}

#[test]
fn top_knows_what_a_running_daemon_remembers_and_its_silences() {
    let sim = Sim::small();
    let daemon = sim.daemon("--state-dir state");
    daemon.wait_for_sweeps(2);
    sim.unlink("leaf0002", 5);
    sim.unlink("leaf0003", 5);
    sim.ibmon("silence add leaf0003:5 --for 1h --reason swap --state-dir state")
        .ok();
    daemon.json_until("/api/v1/findings", |verdict| {
        verdict["status"] == "warning" && verdict["silenced"][0].is_object()
    });

    let top = sim.ibmon("top --interval 200ms --state-dir state");
    let terminal = Terminal::running(&sim, &top);
    let screen = terminal.shows("link_lost leaf0002 port 5");
    assert!(screen.contains("0 critical, 1 warning"), "{screen}");
}
