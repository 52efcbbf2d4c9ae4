#![allow(dead_code, unused_imports, reason = "each benchmark uses a part")]

#[path = "../../tests/lab/harness/mod.rs"]
pub mod harness;

use std::{
    fs,
    io::{self, Write},
    net::TcpStream,
    process::{Command, Stdio},
    time::Instant,
};

/// 20 µs on the wire, and 250 µs for each request at an agent that serves one at a time.
pub const STANDARD_MODEL: [(&str, &str); 2] =
    [("MADTAP_WIRE_US", "20"), ("MADTAP_SERVICE_US", "250")];

/// The median, in seconds.
pub fn time<T>(runs: usize, work: impl FnMut() -> T) -> f64 {
    median(times(runs, work))
}

pub fn times<T>(runs: usize, mut work: impl FnMut() -> T) -> Vec<f64> {
    let once = |_| {
        let start = Instant::now();
        std::hint::black_box(work());
        start.elapsed().as_secs_f64()
    };
    (0..runs).map(once).collect()
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The median in seconds. Each run must end with one of `codes`.
pub fn time_command(runs: usize, command: &mut Command, codes: &[i32]) -> f64 {
    median(times_of_command(runs, command, codes))
}

pub fn times_of_command(runs: usize, command: &mut Command, codes: &[i32]) -> Vec<f64> {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    times(runs, || {
        assert!(
            codes.contains(&command.status().unwrap().code().unwrap()),
            "{command:?}"
        )
    })
}

/// A number from a file in /proc/PID, such as `VmHWM` (in KiB) from `status`.
pub fn proc_value(pid: u32, file: &str, key: &str) -> f64 {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap();
    text.lines()
        .find_map(|line| {
            line.strip_prefix(key)?
                .split_whitespace()
                .nth(1)?
                .parse()
                .ok()
        })
        .unwrap()
}

pub fn mib(pid: u32, key: &str) -> f64 {
    proc_value(pid, "status", key) / 1024.0
}

/// Takes an uncompressed answer of any size, and returns that size.
pub fn drain(address: &str, path: &str) -> u64 {
    let mut stream = TcpStream::connect(address).unwrap();
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    io::copy(
        &mut io::BufReader::with_capacity(1 << 18, stream),
        &mut io::sink(),
    )
    .unwrap()
}
