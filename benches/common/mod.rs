//! What the benchmarks share: timing, memory figures, and the lab tests' harness.
#![allow(dead_code, unused_imports, reason = "each benchmark uses a part")]

#[path = "../../tests/lab/harness/mod.rs"]
pub mod harness;

use std::{
    fs,
    hint::black_box,
    io::{self, BufReader, Write},
    net::TcpStream,
    process::{Command, Stdio},
    time::Instant,
};

use ibmon::Fabric;

/// 20 µs on the wire, and 250 µs for each request at an agent that serves one at a time.
pub const STANDARD_MODEL: [(&str, &str); 2] =
    [("MADTAP_WIRE_US", "20"), ("MADTAP_SERVICE_US", "250")];

/// The median time of `work`, in seconds.
pub fn time<T>(runs: usize, work: impl FnMut() -> T) -> f64 {
    median(times(runs, work))
}

/// The time of each run of `work`, in seconds. It includes dropping the result.
pub fn times<T>(runs: usize, mut work: impl FnMut() -> T) -> Vec<f64> {
    let mut seconds = Vec::with_capacity(runs);
    for _ in 0..runs {
        let start = Instant::now();
        black_box(work());
        seconds.push(start.elapsed().as_secs_f64());
    }
    seconds
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The median time of `command`, in seconds. Each run must exit with one of `codes`.
pub fn time_command(runs: usize, command: &mut Command, codes: &[i32]) -> f64 {
    median(times_of_command(runs, command, codes))
}

/// The time of each run of `command`, in seconds. Each must exit with one of `codes`.
pub fn times_of_command(runs: usize, command: &mut Command, codes: &[i32]) -> Vec<f64> {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    times(runs, || {
        let code = command.status().unwrap().code().unwrap();
        assert!(codes.contains(&code), "{command:?}");
    })
}

/// The seconds that a command takes, and its peak of memory in MiB, which is read every millisecond.
pub fn time_and_peak_of(command: &mut Command) -> (f64, f64) {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    let mut peak = 0.0;
    while child.try_wait().unwrap().is_none() {
        // A process that has just ended has no such line.
        peak = proc_value_if_any(child.id(), "status", "VmHWM").unwrap_or(peak);
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    assert!(child.wait().unwrap().success(), "{command:?}");
    (start.elapsed().as_secs_f64(), peak / 1024.0)
}

/// How many ports had their counters read.
pub fn ports_read(fabric: &Fabric) -> usize {
    fabric.ports().filter(|port| port.reading.is_some()).count()
}

/// A number from a file in /proc/PID, such as `VmHWM` (in KiB) from `status`.
pub fn proc_value(pid: u32, file: &str, key: &str) -> f64 {
    proc_value_if_any(pid, file, key).unwrap()
}

fn proc_value_if_any(pid: u32, file: &str, key: &str) -> Option<f64> {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}")).ok()?;
    // A line is such as `VmHWM:   5120 kB`.
    let line = text.lines().find(|line| line.starts_with(key))?;
    line.split_whitespace().nth(1)?.parse().ok()
}

/// A process's memory in MiB: `VmRSS` is what is resident now, and `VmHWM` the peak of that.
pub fn mib(pid: u32, key: &str) -> f64 {
    proc_value(pid, "status", key) / 1024.0
}

/// Asks a server for `path`, throws away its uncompressed answer, and returns the size in bytes.
pub fn drain(address: &str, path: &str) -> u64 {
    const BUFFER_BYTES: usize = 256 * 1024;
    let mut stream = TcpStream::connect(address).unwrap();
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    let mut answer = BufReader::with_capacity(BUFFER_BYTES, stream);
    io::copy(&mut answer, &mut io::sink()).unwrap()
}

/// That of the program itself, for the benchmarks that run ibmon's code in their own process.
#[path = "../../src/allocator.rs"]
pub mod allocator;
