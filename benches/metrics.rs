//! A full, uncompressed scrape over loopback.

mod common;

use std::{
    io::{self, Write},
    net::TcpStream,
    process,
};

use common::{mib, time};
use ibmon::Workload;

fn main() {
    for pods in [5, 40] {
        let mut workload = Workload::new(pods, 20);
        workload.add_traffic();
        let ports = workload.sweep().ports().filter(|port| port.reading.is_some()).count();
        let (_runtime, address) = workload.serve().unwrap();
        std::fs::write("/proc/self/clear_refs", "5").unwrap();
        let (before, mut size) = (mib(process::id(), "VmRSS"), 0);
        let seconds = time(7, || {
            let mut stream = TcpStream::connect(address).unwrap();
            stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
            size = io::copy(&mut io::BufReader::with_capacity(1 << 18, stream), &mut io::sink()).unwrap();
        });
        let growth = mib(process::id(), "VmHWM") - before;
        println!(
            "{ports:6} ports: {:4.0} ms for {} MB, with {growth:.0} MiB more memory",
            seconds * 1e3,
            size / 1_000_000
        );
    }
}
