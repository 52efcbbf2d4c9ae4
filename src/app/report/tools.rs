//! Running the stock tools that a support case asks for.

use std::{
    env,
    io::{self, Read, Seek},
    process::{Command, ExitStatus, Stdio},
    time::Duration,
};

use wait_timeout::ChildExt;

/// A hung adapter blocks a tool for minutes.
const PATIENCE: Duration = Duration::from_secs(20);

/// What came of one tool.
pub(super) struct ToolRun<'a> {
    /// Its command line.
    pub line: &'a str,
    /// The first word of that.
    pub program: &'a str,
    /// Its stdout and stderr together, if it ran.
    pub output: Option<Vec<u8>>,
    pub problem: Option<ToolProblem>,
}

/// Why a tool did not end well.
#[derive(Debug, thiserror::Error)]
pub(super) enum ToolProblem {
    #[error("not installed")]
    NotInstalled,
    #[error("{0}")]
    CannotRun(io::Error),
    #[error("{0}")]
    Failed(ExitStatus),
    #[error("it hangs")]
    Hangs,
}

/// The words of `line` are split at spaces. A tool that hangs is killed.
pub(super) fn run(line: &str) -> ToolRun<'_> {
    let mut run = ToolRun {
        line,
        program: line.split(' ').next().unwrap_or(line),
        output: None,
        problem: None,
    };
    if let Err(error) = run.execute() {
        run.problem = Some(match error.kind() {
            io::ErrorKind::NotFound => ToolProblem::NotInstalled,
            _ => ToolProblem::CannotRun(error),
        });
    }
    run
}

impl ToolRun<'_> {
    fn execute(&mut self) -> io::Result<()> {
        let mut file = tempfile::tempfile()?;
        // cron's PATH lacks /usr/sbin.
        let path = env::var("PATH").unwrap_or_default() + ":/usr/sbin";
        let mut child = Command::new(self.program)
            .args(self.line.split(' ').skip(1))
            .env("PATH", path)
            .stdin(Stdio::null())
            .stdout(file.try_clone()?)
            .stderr(file.try_clone()?)
            .spawn()?;
        match child.wait_timeout(PATIENCE)? {
            Some(status) if status.success() => {}
            Some(status) => self.problem = Some(ToolProblem::Failed(status)),
            None => {
                child.kill()?;
                self.problem = Some(ToolProblem::Hangs);
            }
        }

        let mut output = Vec::new();
        file.rewind()?;
        file.read_to_end(&mut output)?;
        self.output = Some(output);
        Ok(())
    }
}
