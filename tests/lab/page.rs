use crate::harness::{Browser, Sim, fat_tree};

const ENTER: &str = "\u{e007}";
const ESCAPE: &str = "\u{e00c}";

#[test]
fn a_fault_appears_and_leads_to_its_cable_and_a_lost_daemon_shows() {
    let markup = "<img src=x onerror=alert(1)>";
    let sim = Sim::start(
        &fat_tree("70 --radix 8 --chassis").replace("node00009 mlx5_0", markup),
        true,
    );
    let (daemon, browser) = (sim.daemon(""), Browser::new());
    browser.open(&daemon.url());
    browser.shows("#summary", "Healthy");
    browser.until("document.querySelector('#map').dataset.cards == 42");

    sim.set("leaf0003", 1, "SymbolErrorCounter", 60_000);
    browser.shows("#panel", &format!("leaf0003 port 1 ↔ {markup} port 1"));
    browser.click("a.finding");
    browser.shows("#panel", "SymbolErrorCounter\t60000\t0");
    browser.until("document.querySelector('#map').dataset.chosen == 1 && document.querySelectorAll('svg.chart path[d*=L]').length >= 5");
    let (address, picture) = (browser.eval("location.href"), browser.screenshot());

    browser.type_in("#search", &format!("leaf0003{ENTER}"));
    browser.shows("#panel", "8 OF 8 PORTS UP");
    browser.click(".ports a:nth-child(5)");
    browser.until("document.querySelector('#map').dataset.chosen == 2");
    browser.type_in("#map", &format!("+{ESCAPE}"));
    browser.shows("#panel h2", "Findings");
    browser.click("#colours a:nth-child(2)");
    browser.click("#theme");
    browser.click("#chassis a");
    browser.until("document.querySelector('#map').dataset.cards == 50");
    assert!(browser.screenshot() != picture);

    browser.click("#tabs a:nth-child(2)");
    browser.click("#sorts a:nth-child(3)");
    browser.shows("#links tbody tr", markup);
    browser.type_in("#filter", "node00070");
    browser.shows("#link-count", "1 link");
    browser.click("#tabs a:nth-child(3)");
    browser.shows("#events", "finding opened");
    browser.open("about:blank");
    browser.open(address.as_str().unwrap());
    browser.shows("#panel .ends", markup);

    assert_eq!(browser.eval("document.images.length"), 1);
    assert_eq!(browser.console(), [""; 0]);
    assert!(
        browser
            .eval("(await fetch('.')).headers.get('content-security-policy')")
            .as_str()
            .unwrap()
            .starts_with("default-src 'none'")
    );
    drop(daemon);
    browser.shows("#banner", "The daemon does not answer");
}
