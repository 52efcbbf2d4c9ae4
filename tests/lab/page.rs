//! The web page in Chromium, on a daemon that sweeps a simulated fabric. Each test does one thing
//! that a user does.

use std::thread;

use serde_json::{Value, json};

use crate::harness::{Background, Browser, Nginx, Run, Sim, fat_tree};

// WebDriver's codes for keys.
const ENTER: &str = "\u{e007}";
const ESCAPE: &str = "\u{e00c}";

/// The name of the host on port 1 of `leaf0003`. If it became markup, it would add an image.
const MARKUP_NAME: &str = "<img src=x onerror=alert(1)>";

/// Twelve hosts on three leaves, under two spines. A leaf has its hosts on ports 1 to 4.
const SMALL_TREE: &str = "12 --radix 8";
/// 18 leaves, 20 spines, and 12 core switches in four chassis.
const TREE_WITH_CHASSIS: &str = "70 --radix 8 --chassis";

/// JavaScript for where the map has drawn things, and in what colour.
const CANVAS_HELPERS: &str = "
    const { camera, canvas, colouredMap } = await import('/page/map.js');
    const { cards, chips } = colouredMap.shapes;
    const toPixel = (x, y) => {
        const view = camera.visibleRect();
        return {
            x: Math.floor((x - view.x) * camera.scale),
            y: Math.floor((y - view.y) * camera.scale),
        };
    };
    // Each is inside its shape, and clear of its outline and its text.
    const pixelOfSwitch = (name) => {
        const { rect } = cards.find((card) => card.label === name);
        return toPixel(rect.x + 6, rect.y + 6);
    };
    const pixelOfHost = (leaf, port) => {
        const { rect } = chips.find((chip) => chip.card.label === leaf && chip.port === port);
        return toPixel(rect.x + 2, rect.y + 2);
    };
    // Where a selected switch has its outline.
    const pixelLeftOfSwitch = (name) => {
        const { rect } = cards.find((card) => card.label === name);
        return toPixel(rect.x - 3 / camera.scale, rect.y + rect.height / 2);
    };
    // From a copy, since Chromium logs a warning if the page's own canvas is read often.
    const colourAt = ({ x, y }) => {
        const copy = new OffscreenCanvas(1, 1).getContext('2d');
        copy.drawImage(canvas, -x, -y);
        const [red, green, blue] = copy.getImageData(0, 0, 1, 1).data;
        return `rgb(${red}, ${green}, ${blue})`;
    };
";

// From style.css.
const CRITICAL_RED: &str = "rgb(200, 30, 74)";
const IDLE_BLUE: &str = "rgb(211, 225, 242)";
const OUTLINE_BLACK: &str = "rgb(22, 32, 44)";
const LIGHT_CARD: &str = "rgb(255, 255, 255)";
const DARK_CARD: &str = "rgb(20, 27, 37)";
const DARK_PAGE: &str = "rgb(13, 18, 25)";

/// The page, open on a fabric. The fields stop in this order.
struct Page {
    browser: Browser,
    /// `None` once a test has stopped it.
    daemon: Option<Background>,
    url: String,
    sim: Sim,
}

impl Page {
    /// Waits until the page has drawn the map, and says that all is well.
    fn open(tree: &str) -> Self {
        let net = fat_tree(tree).replace("node00009 mlx5_0", MARKUP_NAME);
        let sim = Sim::new(&net);
        sim.write(
            "jobs.csv",
            format!("id,user,name,start,hosts\n4711,u,{MARKUP_NAME},0,node[00001-00006]"),
        );
        let daemon = sim.daemon("--jobs jobs.csv");
        let browser = Browser::new();
        let url = daemon.url();
        browser.open(&url);
        browser.shows("#summary", "Healthy");
        browser.until("document.querySelector('#map').dataset.cards");
        browser.eval("await new Promise(requestAnimationFrame)");
        Self {
            browser,
            daemon: Some(daemon.process),
            url,
            sim,
        }
    }

    /// The small tree, once the page has told of errors on the cable of the `MARKUP_NAME` host.
    fn with_bad_cable() -> Self {
        let page = Self::open(SMALL_TREE);
        page.sim.set("leaf0003", 1, "SymbolErrorCounter", 60_000);
        page.browser.shows("#panel", "link errors");
        page
    }

    /// As the page's address spells it.
    fn guid_of(&self, name: &str) -> String {
        let id = self.sim.id(name).trim_matches('"');
        let (_kind, digits) = id.split_once('-').unwrap();
        format!("0x{digits}")
    }

    fn search_for(&self, text: &str) {
        self.browser.type_in("#search", &format!("{text}{ENTER}"));
    }

    /// Waits until the part of the address after the `#` has just those keys and values.
    #[track_caller]
    fn address_becomes(&self, expected: Value) {
        let route = "Object.fromEntries(new URLSearchParams(location.hash.slice(1)))";
        self.browser.until_equal(route, expected);
    }

    #[track_caller]
    fn map_has_cards(&self, count: usize) {
        let cards = "Number(document.querySelector('#map').dataset.cards)";
        self.browser.until_equal(cards, count);
    }

    #[track_caller]
    fn map_outlines(&self, count: usize) {
        let selected = "Number(document.querySelector('#map').dataset.selected)";
        self.browser.until_equal(selected, count);
    }

    #[track_caller]
    fn host_is_drawn_in(&self, leaf: &str, port: u8, colour: &str) {
        let drawn = on_canvas(&format!("colourAt(pixelOfHost('{leaf}', {port}))"));
        self.browser.until_equal(&drawn, colour);
    }

    #[track_caller]
    fn switch_is_drawn_in(&self, name: &str, colour: &str) {
        let drawn = on_canvas(&format!("colourAt(pixelOfSwitch('{name}'))"));
        self.browser.until_equal(&drawn, colour);
    }

    fn map_scale(&self) -> f64 {
        let scale = self.browser.eval(&on_canvas("camera.scale"));
        scale.as_f64().unwrap()
    }

    fn click_switch_on_map(&self, name: &str) {
        let pixel = self
            .browser
            .eval(&on_canvas(&format!("pixelOfSwitch('{name}')")));
        let canvas = self
            .browser
            .eval(&on_canvas("canvas.getBoundingClientRect()"));
        let in_window = |axis: &str| pixel[axis].as_f64().unwrap() + canvas[axis].as_f64().unwrap();
        self.browser
            .click_at(in_window("x") as i64, in_window("y") as i64);
    }
}

impl Drop for Page {
    /// Whatever a test did, it must have made no script fail and no name into markup.
    fn drop(&mut self) {
        if thread::panicking() {
            return;
        }
        let images = self.browser.eval("document.images.length");
        assert_eq!(images, 1, "the logo is the only image");
        // Without a daemon, each failed request is logged.
        if self.daemon.is_some() {
            assert_eq!(self.browser.console(), Vec::<String>::new());
        }
    }
}

/// An expression that may use `CANVAS_HELPERS`.
fn on_canvas(expression: &str) -> String {
    format!("{{ {CANVAS_HELPERS} return {expression}; }}")
}

#[test]
fn the_first_view_sums_the_fabric_up_under_a_strict_policy() {
    let page = Page::open(TREE_WITH_CHASSIS);

    page.browser.shows("#summary", "70 hosts, 222 links");
    page.browser.shows(
        "#summary",
        "50 switches (18 leaf, 20 spine, 12 core), 5 pods, 4 directors",
    );
    page.browser.shows("#panel", "No faults.");
    let policy = page
        .browser
        .eval("(await fetch('.')).headers.get('content-security-policy')");
    assert!(policy.as_str().unwrap().starts_with("default-src 'none'"));
}

#[test]
fn a_fault_appears_without_a_reload_and_turns_its_host_red() {
    let page = Page::with_bad_cable();

    page.browser.shows("#summary", "1 critical");
    let cable = format!("leaf0003 port 1 to {MARKUP_NAME} port 1");
    page.browser.shows(".finding.critical", &cable);
    page.host_is_drawn_in("leaf0003", 1, CRITICAL_RED);
}

#[test]
fn clicking_a_finding_shows_its_cable_with_counters_and_charts() {
    let page = Page::with_bad_cable();

    page.browser.click(".finding a.place");

    let guid = page.guid_of("leaf0003");
    page.address_becomes(json!({"fabric": "ibsim0:1", "guid": guid, "port": "1"}));
    page.browser.shows("#panel", "SymbolErrorCounter\t60000\t0");
    page.browser.shows("#panel .has-errors", "60000");
    page.map_outlines(1);
    // Traffic each way, the switch's time stalled, and the errors at each end.
    let lines_drawn = "document.querySelectorAll('svg.chart path[d*=L]').length";
    page.browser.until_equal(lines_drawn, 6);
    page.browser
        .shows("#panel", "cannot be shown as a share of the time");
}

#[test]
fn a_copied_address_opens_the_same_link() {
    let page = Page::open(SMALL_TREE);
    page.search_for("leaf0003:1");
    page.browser.shows("#panel .ends", MARKUP_NAME);
    let address = page.browser.eval("location.href");

    page.browser.open("about:blank");
    page.browser.open(address.as_str().unwrap());

    page.browser.shows("#panel .ends", MARKUP_NAME);
    page.browser.shows("#panel .ends", "leaf0003");
    page.map_outlines(1);
}

#[test]
fn searching_for_a_switch_shows_its_ports() {
    let page = Page::open(SMALL_TREE);

    page.search_for("leaf0003");

    page.address_becomes(json!({"fabric": "ibsim0:1", "guid": page.guid_of("leaf0003")}));
    page.browser.shows("#panel h2", "leaf0003");
    page.browser.shows("#panel", "8 OF 8 PORTS UP");
    page.map_outlines(1);
    // It is the switch that is outlined, and not the host on its first port.
    let outline = on_canvas("colourAt(pixelLeftOfSwitch('leaf0003'))");
    page.browser.until_equal(&outline, OUTLINE_BLACK);
}

#[test]
fn clicking_a_switch_on_the_map_shows_it_and_escape_goes_back() {
    let page = Page::open(SMALL_TREE);

    page.click_switch_on_map("spine0002");
    page.address_becomes(json!({"guid": page.guid_of("spine0002")}));
    page.browser.shows("#panel h2", "spine0002");

    page.browser.type_in("#map", ESCAPE);
    page.address_becomes(json!({}));
    page.browser.shows("#panel h2", "Findings");
    page.map_outlines(0);
}

#[test]
fn clicking_an_uplink_port_outlines_the_switches_at_both_ends() {
    let page = Page::open(SMALL_TREE);
    page.search_for("leaf0003");

    page.browser.click(".ports a:nth-child(5)");

    page.address_becomes(
        json!({"fabric": "ibsim0:1", "guid": page.guid_of("leaf0003"), "port": "5"}),
    );
    page.browser.shows("#panel .ends", "spine0001");
    page.map_outlines(2);
}

#[test]
fn the_plus_key_zooms_in_and_zero_fits_the_map_again() {
    let page = Page::open(SMALL_TREE);
    // In this mode each host has a solid colour, which shows where it is drawn.
    page.browser.click("#colours a[href*=utilization]");
    page.host_is_drawn_in("leaf0002", 1, IDLE_BLUE);
    let fitted = page.map_scale();

    page.browser.type_in("#map", "+");
    assert_eq!(page.map_scale(), 1.4 * fitted);
    page.host_is_drawn_in("leaf0002", 1, IDLE_BLUE);

    page.browser.type_in("#map", "0");
    page.browser.until_equal(&on_canvas("camera.scale"), fitted);
}

#[test]
fn colouring_by_utilisation_shows_the_load_and_not_the_fault() {
    let page = Page::with_bad_cable();
    page.host_is_drawn_in("leaf0003", 1, CRITICAL_RED);

    page.browser.click("#colours a[href*=utilization]");

    page.address_becomes(json!({"colour": "utilization"}));
    page.browser.shows("#colours [aria-current]", "Utilisation");
    page.browser.shows("#legend", "90%");
    page.host_is_drawn_in("leaf0003", 1, IDLE_BLUE);
}

#[test]
fn the_theme_button_darkens_the_page_and_the_map_and_is_remembered() {
    let page = Page::open(SMALL_TREE);
    let background = "getComputedStyle(document.body).backgroundColor";
    page.switch_is_drawn_in("leaf0001", LIGHT_CARD);

    page.browser.click("#theme");

    page.browser.until_equal(background, DARK_PAGE);
    page.switch_is_drawn_in("leaf0001", DARK_CARD);

    let address = page.browser.eval("location.href");
    page.browser.open("about:blank");
    page.browser.open(address.as_str().unwrap());
    page.browser.until_equal(background, DARK_PAGE);
}

#[test]
fn opening_all_chassis_shows_the_switches_in_them() {
    let page = Page::open(TREE_WITH_CHASSIS);
    let leaves_and_spines = 18 + 20;
    let chassis = 4;
    let core_switches = 12;
    page.map_has_cards(leaves_and_spines + chassis);

    page.browser.click("#chassis a");

    page.address_becomes(json!({"toggle": "0.1.2.3"}));
    page.map_has_cards(leaves_and_spines + core_switches);
    page.browser.shows("#chassis", "Close all chassis");
}

#[test]
fn sorting_the_links_by_worst_puts_a_bad_cable_first() {
    let page = Page::with_bad_cable();

    page.browser.click("#tabs a[href*=links]");
    page.browser.click("#sorts a[href*=worst]");

    page.address_becomes(json!({"view": "links", "sort": "worst"}));
    page.browser.shows("#rows tbody tr", MARKUP_NAME);
    page.browser.shows("#rows tbody tr", "critical");
}

#[test]
fn filtering_the_links_leaves_those_that_match() {
    let page = Page::open(SMALL_TREE);
    page.browser.click("#tabs a[href*=links]");
    page.browser.shows("#footer", "24 cables");

    page.browser.type_in("#filter", "node00012");

    page.address_becomes(json!({"view": "links", "filter": "node00012"}));
    let count = "document.querySelector('#footer .pager').innerText";
    page.browser.until_equal(count, "1 cable");
    page.browser.shows("#rows tbody tr", "node00012");
}

#[test]
fn the_events_tab_shows_a_finding_that_opened_with_its_severity() {
    let page = Page::with_bad_cable();

    page.browser.click("#tabs a[href*=events]");

    page.browser.shows("#rows .critical", "finding opened");
    page.browser.shows("#rows", MARKUP_NAME);
}

#[test]
fn a_daemon_that_stops_answering_greys_the_page_under_a_banner() {
    let mut page = Page::open(SMALL_TREE);

    page.daemon = None;

    page.browser.shows("#banner", "The daemon does not answer");
    page.browser.shows("#age", "No contact");
    page.browser.shows("#summary", "No contact");
    let filter = "getComputedStyle(document.querySelector('main')).filter";
    page.browser.until_equal(filter, "grayscale(1)");
}

#[test]
fn a_job_is_lit_on_the_map_and_leads_to_its_hosts_and_their_cables() {
    let page = Page::open(SMALL_TREE);
    page.sim.set("leaf0002", 2, "SymbolErrorCounter", 60_000);
    page.browser.shows("#summary", "1 touched by a fault");
    page.search_for("4711");
    page.browser.shows("#panel", "jobs hit: 4711");
    page.map_outlines(6);

    page.browser.click(".chips a[href*=node00006]");
    page.browser.shows("#panel .facts", "Errors there\t60 k");
    page.browser.shows("#panel", &format!("4711 {MARKUP_NAME}"));
    page.browser.click(".facts th a");
    page.browser.shows("#panel .ends", "leaf0002");
}

#[test]
fn hosts_that_are_gone_are_counted_named_listed_and_saved() {
    let page = Page::open(SMALL_TREE);
    page.sim
        .console(&format!("Unlink {}", page.sim.id("leaf0002")));
    page.browser
        .shows("#summary", "4 hosts missing\nnode[00005-00008]");
    page.browser.shows("#summary", "1 switch missing");
    page.browser.click("#summary a[href*=missing]");
    page.browser.shows("#footer", "4 hosts");
    let csv = page
        .browser
        .eval("(await fetch(document.querySelector('a[download]').href)).text()");
    assert_eq!(csv.as_str().unwrap().lines().count(), 1 + 4);

    page.browser.click("#tabs a[href*=grid]");
    page.browser
        .until_equal("document.querySelectorAll('.grid .gone').length", 4);
}

#[test]
fn the_keyboard_stays_on_its_cable_when_the_rows_change_places() {
    let page = Page::open(SMALL_TREE);
    page.browser
        .open(&format!("{}#view=links&sort=worst", page.url));
    page.browser.shows("#rows tbody tr", "leaf0001 port 1");
    page.browser
        .eval("document.querySelector('#rows tbody a').focus()");

    page.sim.set("leaf0003", 2, "SymbolErrorCounter", 60_000);

    page.browser.shows("#rows tbody tr", "leaf0003 port 2");
    page.browser
        .until_equal("document.activeElement.textContent", "leaf0001 port 1");
}

#[test]
fn the_keyboard_goes_from_a_row_to_its_panel_and_back() {
    const ENTER: &str = "\u{e007}";
    const ESCAPE: &str = "\u{e00c}";
    let page = Page::open(SMALL_TREE);
    page.browser.open(&format!("{}#view=hosts", page.url));
    page.browser.shows("#rows tbody", "node00003");

    page.browser.type_in("#rows a[href*=node00003]", ENTER);
    page.browser.shows("#side:focus h2", "node00003");
    page.browser.type_in("#side", ESCAPE);
    page.browser
        .until_equal("document.activeElement.textContent", "node00003");
}

#[test]
fn on_a_phone_what_was_tapped_comes_into_sight() {
    let page = Page::open(SMALL_TREE);
    page.browser.resize(390, 700);
    let is_in_sight = |selector: &str| {
        let top = format!("document.querySelector('{selector}')?.getBoundingClientRect().top");
        page.browser
            .until(&format!("{top} >= 0 && {top} < innerHeight"));
    };

    page.browser.click("#tabs a[href*=hosts]");
    is_in_sight("#rows tbody tr");
    page.browser.click("#rows a[href*=node00012]");
    page.browser.shows("#panel h2", "node00012");
    is_in_sight("#panel h2");
}

#[test]
fn a_switch_filters_the_jobs_and_a_job_the_cables() {
    let page = Page::open(SMALL_TREE);
    for (address, count) in [
        ("view=jobs&filter=leaf0003", "0 jobs"),
        ("view=jobs&filter=leaf0002", "1 job"),
        ("view=links&filter=4711", "6 cables"),
    ] {
        page.browser.open(&format!("{}#{address}", page.url));
        page.browser.shows("#footer", count);
    }
}

#[test]
fn the_keyboard_opens_a_line_on_the_map_as_its_cables() {
    let page = Page::open(SMALL_TREE);
    page.browser.type_in("#map", &format!("p{ENTER}"));
    page.browser.shows("#panel h2", "2 cables");
    page.browser
        .until_equal("document.querySelectorAll('#panel tbody tr').length", 2);
}

#[test]
fn the_map_fills_the_height_and_two_fingers_zoom_it() {
    let page = Page::open(SMALL_TREE);
    let share = "(Math.max(...cards.map(({rect}) => rect.y + rect.height)) - Math.min(...cards.map(({rect}) => rect.y))) \
        * camera.scale / canvas.clientHeight";
    assert!(page.browser.eval(&on_canvas(share)).as_f64().unwrap() > 0.75);

    let fitted = page.map_scale();
    page.browser.spread_fingers_at(500, 500);
    assert!((1.8..2.2).contains(&(page.map_scale() / fitted)));
    page.address_becomes(json!({}));
}

#[test]
fn a_hidden_tab_keeps_its_title_true() {
    let page = Page::open(SMALL_TREE);
    page.browser
        .eval("Object.defineProperty(document, 'hidden', {value: true}) && 0");
    page.sim.set("leaf0003", 1, "SymbolErrorCounter", 60_000);
    page.browser.until("document.title.includes('Critical')");
}

#[test]
fn a_failing_writer_and_a_silent_scheduler_are_told() {
    let sim = Sim::small();
    sim.write("file", "");
    let daemon = sim.daemon("--snapshot-dir file/under --jobs absent.csv");
    let browser = Browser::new();
    browser.open(&daemon.url());
    browser.shows("#troubles", "is failing");
    browser.shows("#troubles", "cannot read absent.csv");
}

#[test]
fn it_loads_behind_nginx_with_no_final_slash_and_names_the_cause_of_each_failure() {
    let mut page = Page::open(SMALL_TREE);
    let nginx = Nginx::start(&format!(
        "location /ibmon {{ root .; if (-f $document_root/locked) {{ return 401; }} proxy_pass {}/; }}",
        page.url
    ));
    page.browser
        .open(&format!("{}/ibmon#view=hosts", nginx.url));
    page.browser.shows("#rows", "node00012");

    nginx.desk.write("locked", "");
    page.browser
        .shows("#banner", "The password or token was refused");
    std::fs::remove_file(nginx.desk.path("locked")).unwrap();
    page.browser
        .until("document.querySelector('#banner').hidden");
    page.daemon = None;
    page.browser
        .shows("#banner", "A proxy cannot reach the daemon (502)");
}

#[test]
fn with_the_daemon_gone_a_tab_does_not_show_another_tabs_rows() {
    let mut page = Page::open(SMALL_TREE);
    page.browser.click("#tabs a[href*=hosts]");
    page.browser.shows("#rows", "node00003");

    page.daemon = None;
    page.browser.click("#tabs a[href*=jobs]");

    page.browser
        .shows("#rows", "cannot be shown until the daemon answers");
}

#[test]
fn a_period_shows_the_fault_that_is_over_and_one_that_was_not_watched_is_unknown() {
    let page = Page::open(SMALL_TREE);
    let since = jiff::ZonedDateTime::now().strftime("%FT%T").to_string();
    page.sim.set("leaf0002", 2, "SymbolErrorCounter", 60_000);
    page.browser.shows("#summary", "1 critical");
    page.sim.ibmon("repaired leaf0002:2").ok();
    page.browser.shows("#summary", "Healthy");

    page.browser
        .open(&format!("{}#at={since}&minutes=60", page.url));
    page.browser.shows("#period", "1 critical");
    page.browser.shows("#period code", "ibmon check --since");
    page.browser.shows("#panel .finding", "leaf0002 port 2");
    page.host_is_drawn_in("leaf0002", 2, CRITICAL_RED);
    for (tab, row) in [
        ("hosts", "node00006"),
        ("links", "leaf0002 port 2"),
        ("jobs", "4711"),
    ] {
        page.browser.click(&format!("#tabs a[href*={tab}]"));
        page.browser.shows("#rows tbody", row);
        page.browser
            .until_equal("document.querySelectorAll('#rows tbody tr').length", 1);
    }

    page.browser.click("#rows tbody a");
    page.browser.shows("#panel", "IN THE PERIOD\n✖ link errors");
    let command = page
        .browser
        .eval("document.querySelector('#period code').textContent");
    let line = command.as_str().unwrap().trim_start_matches("ibmon ");
    page.sim.ibmon(line).run().exits(2);

    page.browser
        .open(&format!("{}#at=2020-01-01T03:00", page.url));
    page.browser.shows("#period", "unknown");
}

#[test]
fn the_work_list_and_the_audit_have_tabs_with_the_commands_to_copy() {
    let page = Page::with_bad_cable();

    page.browser.click("#tabs a[href*=repairs]");
    page.browser
        .shows(".repair", "sudo ibmon repaired leaf0003:1");
    page.browser.click(".repair .command:last-child button");
    page.browser.until_equal(
        "getSelection().toString()",
        "sudo ibmon repaired leaf0003:1",
    );

    page.sim.set("leaf0001", 2, "SymbolErrorCounter", 60_000);
    page.browser.shows("#rows", "In use by job 4711");

    page.browser.click("#tabs a[href*=audit]");
    page.browser.shows("#rows", "virtual ports");
    page.browser.type_in("#filter", "node00001 node00002");
    page.browser
        .shows("#rows .place", "node00001 and node00002");
}

#[test]
fn the_keyboard_returns_to_the_finding_that_it_has_opened_and_rails_marks_what_is_chosen() {
    let page = Page::with_bad_cable();
    let place = page
        .browser
        .eval("document.querySelector('.finding a.place').textContent");

    page.browser.type_in(".finding a.place", ENTER);
    page.browser.shows("#side:focus", "sudo ibmon repaired");
    page.browser.type_in("#side", ESCAPE);
    page.browser
        .until_equal("document.activeElement.textContent", place);

    page.browser
        .open(&format!("{}#view=grid&host=node00003", page.url));
    page.browser.until_equal(
        "document.querySelector('.columns [aria-current]')?.title",
        "node00003",
    );
}
