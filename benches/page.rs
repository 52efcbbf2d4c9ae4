//! The web page in headless Chromium, with no GPU: how soon it shows a fabric, how long a frame
//! takes, and how much open pages slow the sweeps. It leaves screenshots in target/tmp.

mod common;

use std::{
    fs,
    net::SocketAddr,
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};

use common::{
    harness::{Browser, fetch},
    time,
};
use ibmon::Workload;

/// A fat tree of three tiers.
struct Size {
    pods: u8,
    /// Half the ports of a switch.
    half: u8,
}

const SIZES: [Size; 3] = [
    Size { pods: 4, half: 5 },
    Size { pods: 5, half: 20 },
    Size { pods: 40, half: 20 },
];

/// Enough for there to be rates and findings.
const SWEEPS_BEFORE_VIEWING: usize = 4;
/// That makes 1,000 findings at 16,000 hosts.
const HOSTS_PER_BAD_CABLE: usize = 16;
const SWEEPS_TIMED: usize = 5;
const OPEN_PAGES: usize = 10;
const PAGE_POLL_INTERVAL: Duration = Duration::from_secs(1);

const IS_MAP_DRAWN: &str =
    "document.querySelector('#map').dataset.cards && await new Promise(requestAnimationFrame)";

const BYTES_TRANSFERRED: &str =
    "performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)";

/// The slowest of eight zoom levels, each the median of nine frames.
const FRAME_TIME_MS: &str = "{
    const map = await import('/page/map.js');
    const timeOneFrame = () => {
        const start = performance.now();
        map.draw();
        // Reading a pixel back forces the drawing.
        map.context.getImageData(0, 0, 1, 1);
        return performance.now() - start;
    };
    const medians = [];
    for (let level = 0; level < 8; level++) {
        const times = Array.from({ length: 9 }, timeOneFrame);
        times.sort((a, b) => a - b);
        medians.push(times[4]);
        map.zoom(1.6);
    }
    map.fit();
    return Math.max(...medians);
}";

fn main() {
    let browser = Browser::new();
    for Size { pods, half } in SIZES {
        let hosts = usize::from(pods) * usize::from(half).pow(2);
        let mut workload = Workload::new(pods, half);
        for _ in 0..SWEEPS_BEFORE_VIEWING {
            workload.add_traffic();
            workload.have_bad_day(hosts / HOSTS_PER_BAD_CABLE);
            workload.sweep();
        }
        let (_runtime, address) = workload.serve().unwrap();
        measure_page(&browser, address, hosts);
        measure_sweeps(&mut workload, address);
    }
}

fn measure_page(browser: &Browser, address: SocketAddr, hosts: usize) {
    let start = Instant::now();
    browser.open(&format!("http://{address}/"));
    browser.until(IS_MAP_DRAWN);
    let first_view = start.elapsed();
    let kilobytes = browser.eval(BYTES_TRANSFERRED).as_f64().unwrap() / 1e3;

    let screenshot = format!("{}/page-{hosts}.png", env!("CARGO_TARGET_TMPDIR"));
    fs::write(screenshot, browser.screenshot()).unwrap();

    let frame_ms = browser.eval(FRAME_TIME_MS).as_f64().unwrap();
    println!(
        "{hosts:5} hosts: first view in {first_view:.2?} and {kilobytes:.0} kB; \
         a frame in at most {frame_ms:.0} ms"
    );
    println!(
        "      {}",
        browser.eval("document.querySelector('.tile span').innerText")
    );
    for (view, selector) in [
        ("grid", ".grid"),
        ("hosts", "tbody"),
        ("links", "#sorts"),
        ("jobs", "a[href*='job=']"),
        ("events", ".event"),
    ] {
        let start = Instant::now();
        browser.open(&format!("http://{address}/#view={view}"));
        browser.until(&format!("document.querySelector(\"#list-view {selector}\") && await new Promise(requestAnimationFrame)"));
        println!("      the {view} tab in {:.2?}", start.elapsed());
        let screenshot = format!("{}/page-{hosts}-{view}.png", env!("CARGO_TARGET_TMPDIR"));
        fs::write(screenshot, browser.screenshot()).unwrap();
    }
    browser.open("about:blank");
}

fn measure_sweeps(workload: &mut Workload, address: SocketAddr) {
    let alone_ms = 1e3 * time(SWEEPS_TIMED, || workload.sweep());

    let is_done = AtomicBool::new(false);
    let watched_ms = thread::scope(|scope| {
        for _ in 0..OPEN_PAGES {
            scope.spawn(|| poll_like_a_page(address, &is_done));
        }
        let seconds = time(SWEEPS_TIMED, || workload.sweep());
        is_done.store(true, Ordering::Relaxed);
        1e3 * seconds
    });
    println!(
        "      a sweep in memory takes {alone_ms:.0} ms alone, \
         and {watched_ms:.0} ms with ten pages asking each second"
    );
}

fn poll_like_a_page(address: SocketAddr, is_done: &AtomicBool) {
    while !is_done.load(Ordering::Relaxed) {
        for view in ["status", "paint", "findings"] {
            fetch(&format!("http://{address}/ui/{view}"), &[]).unwrap();
        }
        thread::sleep(PAGE_POLL_INTERVAL);
    }
}
