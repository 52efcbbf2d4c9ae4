//! Calls that an adapter's firmware must answer, made so that a hung adapter holds nobody up.
//!
//! Reading a port's state or P_Keys from sysfs is a firmware command, and so is sending an SMP of no
//! hops. On a hung adapter each blocks for a minute, and no signal ends it. So each call gets a
//! thread, which is left behind if it does not return.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::mpsc,
    thread::{self, JoinHandle},
    time::Duration,
};

use parking_lot::Mutex;

use super::SkipReason;

/// Sound firmware answers in milliseconds. The rest is for a busy host.
const DEADLINE: Duration = Duration::from_secs(10);
/// The deadline also passes while the whole process is stopped, and the call's thread with it.
const GRACE: Duration = Duration::from_millis(200);

/// The threads that have been left behind. They belong to the process, whoever started them.
static ABANDONED: Mutex<Vec<CallThread>> = Mutex::new(Vec::new());

struct CallThread {
    device: PathBuf,
    handle: JoinHandle<()>,
}

type Outcome<T> = Result<T, SkipReason>;

pub(crate) struct FirmwareCall<T> {
    /// The adapter's directory in sysfs.
    device: PathBuf,
    work: Box<dyn FnOnce() -> Outcome<T> + Send>,
}

impl<T: Send + 'static> FirmwareCall<T> {
    /// For an adapter that was answering a moment ago.
    pub fn new(device: &Path, work: impl FnOnce() -> T + Send + 'static) -> Self {
        Self {
            device: device.to_owned(),
            work: Box::new(|| Ok(work())),
        }
    }

    /// For an adapter that may have hung long ago. `work` runs only if it has not.
    pub fn after_probe(device: &Path, work: impl FnOnce() -> T + Send + 'static) -> Self {
        let probed = device.to_owned();
        let work = move || {
            ensure_not_blocked(&probed)?;
            probe(&probed);
            // If the probe outlasted the deadline, this thread is among the abandoned by now.
            ensure_not_blocked(&probed)?;
            Ok(work())
        };
        Self {
            device: device.to_owned(),
            work: Box::new(work),
        }
    }

    pub fn run(self) -> Outcome<T> {
        Self::run_all(vec![self]).remove(0)
    }

    /// Makes the calls side by side, and returns their outcomes in order. Many functions may share
    /// one firmware, so the deadline starts anew with each answer.
    pub fn run_all(calls: Vec<Self>) -> Vec<Outcome<T>> {
        let (sender, answers) = mpsc::channel();
        let mut outcomes = Vec::new();
        let mut threads = Vec::new();
        for (index, Self { device, work }) in calls.into_iter().enumerate() {
            let sender = sender.clone();
            let spawned = thread::Builder::new()
                .name("firmware".to_owned())
                .spawn(move || drop(sender.send((index, work()))));
            outcomes.push(Err(match &spawned {
                Ok(_) => SkipReason::Unresponsive,
                Err(error) => SkipReason::Failed(format!("cannot start a thread: {error}")),
            }));
            threads.push(spawned.ok().map(|handle| CallThread { device, handle }));
        }
        drop(sender);

        let next_answer = || {
            let answer = answers.recv_timeout(DEADLINE);
            answer.or_else(|_| answers.recv_timeout(GRACE))
        };
        while let Ok((index, outcome)) = next_answer() {
            outcomes[index] = outcome;
            threads[index] = None;
        }
        ABANDONED.lock().extend(threads.into_iter().flatten());
        outcomes
    }
}

/// Another call would only queue behind the earlier one.
fn ensure_not_blocked(device: &Path) -> Outcome<()> {
    let mut abandoned = ABANDONED.lock();
    abandoned.retain(|thread| !thread.handle.is_finished());
    if abandoned.iter().any(|thread| thread.device == device) {
        return Err(SkipReason::Unresponsive);
    }
    Ok(())
}

/// Has a child process read a port's state, since a process cannot exit while one of its own threads
/// is blocked in the driver. It returns at once where that cannot be arranged.
fn probe(device: &Path) {
    if let Some(state) = open_state_of_a_port(device) {
        let mut reader = Command::new("/bin/cat");
        reader.env_clear().current_dir("/").stdin(state);
        reader.stdout(Stdio::null()).stderr(Stdio::null());
        reader.status().ok();
    }
}

/// Opening asks the firmware nothing.
fn open_state_of_a_port(device: &Path) -> Option<File> {
    let port = fs::read_dir(device.join("ports")).ok()?.next()?.ok()?;
    File::open(port.path().join("state")).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_that_hangs_costs_only_its_own_adapter_and_is_waited_for_once() {
        let hung = Path::new("/nonexistent/hung");
        let sound = Path::new("/nonexistent/sound");
        let (release, blocked) = mpsc::channel::<u8>();
        let outcomes = FirmwareCall::run_all(vec![
            FirmwareCall::after_probe(hung, move || blocked.recv().unwrap()),
            FirmwareCall::after_probe(sound, || 7),
        ]);
        assert_eq!(outcomes, [Err(SkipReason::Unresponsive), Ok(7)]);

        let ask_again = || FirmwareCall::after_probe(hung, || 1).run();
        assert_eq!(ask_again(), Err(SkipReason::Unresponsive));
        release.send(0).unwrap();
        while ensure_not_blocked(hung).is_err() {
            thread::yield_now();
        }
        assert_eq!(ask_again(), Ok(1));
    }
}
