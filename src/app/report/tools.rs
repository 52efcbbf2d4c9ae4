//! Running the stock tools that a support case asks for.

use std::{
    env,
    io::{self, Read, Seek},
    process::{Command, Stdio},
};

use wait_timeout::ChildExt;

use super::visit::PATIENCE;

/// Its output if it ran, and a note if it did not end well.
pub(super) fn run(line: &str) -> (Option<Vec<u8>>, Option<String>) {
    let run = || -> io::Result<_> {
        let (mut file, mut words, mut output) =
            (tempfile::tempfile()?, line.split(' '), Vec::new());
        let mut command = Command::new(words.next().unwrap_or(line));
        // cron's PATH lacks it.
        command
            .args(words)
            .env("PATH", env::var("PATH").unwrap_or_default() + ":/usr/sbin");
        let mut child = command
            .stdin(Stdio::null())
            .stdout(file.try_clone()?)
            .stderr(file.try_clone()?)
            .spawn()?;
        let note = match child.wait_timeout(PATIENCE)? {
            Some(status) => (!status.success()).then(|| status.to_string()),
            None => child.kill().map(|()| Some("it hangs".to_owned()))?,
        };
        file.rewind()?;
        file.read_to_end(&mut output).map(|_| (Some(output), note))
    };
    run().unwrap_or_else(|error| {
        (
            None,
            Some(if error.kind() == io::ErrorKind::NotFound {
                "not installed".to_owned()
            } else {
                error.to_string()
            }),
        )
    })
}
