//! The web page in headless Chromium, with no GPU. It leaves screenshots in target/tmp.

mod common;

use std::{
    fs,
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};

use common::{
    harness::{Browser, get},
    time,
};
use ibmon::Workload;

/// The slowest of eight zoom levels, each the median of nine frames. Reading a pixel back forces the drawing.
const FRAME_TIME: &str = "{
    const [map, canvas, times] = [await import('/page/map.js'), document.querySelector('#map'), []];
    const frame = () => { const start = performance.now(); map.draw(); canvas.getContext('2d').getImageData(0, 0, 1, 1); return performance.now() - start; };
    for (let level = 0; level < 8; level++, map.zoom(1.6)) times.push(Array.from({length: 9}, frame).sort((a, b) => a - b)[4]);
    map.fit();
    return Math.max(...times);
}";

fn main() {
    let browser = Browser::new();
    for (pods, half) in [(4, 5), (5, 20), (40, 20)] {
        let (mut workload, hosts) = (
            Workload::new(pods, half),
            usize::from(pods) * usize::from(half).pow(2),
        );
        for _ in 0..4 {
            workload.add_traffic();
            workload.sweep();
        }
        let ((_runtime, address), start) = (workload.serve().unwrap(), Instant::now());
        browser.open(&format!("http://{address}/"));
        browser.until(
            "document.querySelector('#map').dataset.cards && await new Promise(requestAnimationFrame)",
        );
        let (first_view, bytes) = (
            start.elapsed(),
            browser
                .eval("performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)"),
        );
        fs::write(
            format!("{}/page-{hosts}.png", env!("CARGO_TARGET_TMPDIR")),
            browser.screenshot(),
        )
        .unwrap();
        let frame = browser.eval(FRAME_TIME).as_f64().unwrap();
        println!(
            "{hosts:5} hosts: first view in {first_view:.2?} and {:.0} kB; a frame in at most {frame:.0} ms",
            bytes.as_f64().unwrap() / 1e3
        );

        browser.open("about:blank");
        let (alone, is_done) = (time(5, || workload.sweep()), AtomicBool::new(false));
        let watched = thread::scope(|scope| {
            for _ in 0..10 {
                scope.spawn(|| {
                    while !is_done.load(Ordering::Relaxed) {
                        for view in ["status", "paint"] {
                            get(&format!("http://{address}/ui/{view}"), &[]).unwrap();
                        }
                        thread::sleep(Duration::from_secs(1));
                    }
                });
            }
            (
                time(5, || workload.sweep()),
                is_done.store(true, Ordering::Relaxed),
            )
                .0
        });
        println!(
            "      a sweep in memory takes {:.0} ms alone, and {:.0} ms with ten pages asking each second",
            alone * 1e3,
            watched * 1e3
        );
    }
}
