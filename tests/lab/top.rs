use std::process::Command;

use rustix::process::Signal;

use crate::{
    harness::{Run, Sim, eventually},
    hostile_sim,
};

/// A tmux server of its own, whose one pane runs a command and then shows the terminal's settings.
struct Terminal<'a>(&'a Sim);

impl<'a> Terminal<'a> {
    fn tmux(&self, args: &[&str]) -> Command {
        let mut command = Command::new("tmux");
        command
            .args(["-u", "-f", "/dev/null", "-S"])
            .arg(self.0.path("tmux"))
            .args(args)
            .current_dir(self.0.path(""));
        command
    }

    fn running(sim: &'a Sim, command: &Command) -> Self {
        let (terminal, script) = (
            Self(sim),
            "before=$(stty -g); \"$@\"; echo \"ended $? $([ $before = $(stty -g) ] && echo restored)\"; read _",
        );
        let mut start = terminal.tmux(&[
            "new-session",
            "-d",
            "-x",
            "130",
            "-y",
            "40",
            "sh",
            "-c",
            script,
            "sh",
        ]);
        start
            .arg(command.get_program())
            .args(command.get_args())
            .ok();
        terminal
    }

    #[track_caller]
    fn after(&self, keys: &[&str], words: &str) -> String {
        self.tmux(&["send-keys"]).args(keys).ok();
        eventually(words, || {
            Some(self.tmux(&["capture-pane", "-p"]).ok().out)
                .filter(|screen| screen.contains(words))
        })
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]).run();
    }
}

#[test]
fn top_sweeps_by_itself_drills_down_and_resets_nothing() {
    let sim = hostile_sim();
    sim.write("ibmon.toml", "[sweep]\nreset_threshold = 25");
    let terminal = Terminal::running(&sim, &sim.ibmon("top --interval 200ms --config ibmon.toml"));
    terminal.after(&[], " OK  ibsim0:1");
    sim.set("leaf0002", 2, "SymbolErrorCounter", 60_000);
    let screen = terminal.after(&["w"], "link_errors leaf0002 port 2 to [2Jred port 1");
    assert!(screen.contains("CRITICAL"), "{screen}");
    terminal.after(&["/", "red", "Enter"], "1 links that match");
    terminal.after(&["Enter"], "leaf0002  switch 0x");
    assert!(
        terminal
            .after(&["Enter"], "errors/s")
            .contains("SymbolErrorCounter")
    );
    assert!(
        !terminal
            .after(&["q"], "ended 0 restored")
            .contains("errors/s")
    );
    sim.ibmon("counters leaf0002:2")
        .ok()
        .says("SymbolErrorCounter=60000");
}

#[test]
fn top_attaches_to_a_daemon_misses_it_and_restores_the_terminal_on_a_signal() {
    let sim = Sim::small();
    let daemon = sim.daemon("");
    let terminal = attached(&sim, &daemon.url());
    terminal.after(&[], "24 links, busiest first");
    daemon.process.signal(Signal::STOP);
    terminal.after(&[], "NOT CURRENT: no answer for");
    drop(daemon);
    terminal.after(&[], "NOT CURRENT: cannot ask");
    Command::new("kill").arg(sim.read("pid").trim()).ok();
    terminal.after(&[], "ended 0 restored");
    sim.work
        .ibmon("top")
        .run()
        .exits(2)
        .says("needs a terminal");
}

/// It leaves its process ID in `pid`.
fn attached<'a>(sim: &'a Sim, url: &str) -> Terminal<'a> {
    let mut command = Command::new("sh");
    command.args([
        "-c",
        "echo $$ > pid; exec \"$@\"",
        "sh",
        env!("CARGO_BIN_EXE_ibmon"),
        "top",
        "--url",
        url,
    ]);
    Terminal::running(sim, &command)
}

#[test]
fn top_keeps_port_numbers_in_a_narrow_terminal_and_ends_with_it() {
    let sim = Sim::small();
    let daemon = sim.daemon("");
    let terminal = attached(&sim, &daemon.url());
    terminal.tmux(&["resize-window", "-x", "60"]).ok();
    terminal.after(&["n"], "nod…lx5_0:1");
    let status = format!("/proc/{}/status", sim.read("pid").trim());
    drop(terminal);
    eventually("its end", || {
        (!std::fs::read_to_string(&status).is_ok_and(|text| !text.contains("zombie"))).then_some(())
    });
}
