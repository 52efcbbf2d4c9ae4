use std::{path::Path, time::Duration};

use super::{Config, CounterScope, DEFAULT_TEXT, fabricmon, load::parse};
use crate::{input::values::Threshold, mad::MKey, output::format::InfluxSchema};

fn error(text: &str) -> String {
    parse(text, Path::new("/etc")).unwrap_err().to_string()
}

#[test]
fn the_shipped_file_only_turns_resets_on_and_each_of_its_keys_exists() {
    let mut expected = Config::default();
    expected.sweep.reset_threshold = Threshold::Percent(80);
    assert_eq!(parse(DEFAULT_TEXT, Path::new("/etc")).unwrap(), expected);

    let lines = DEFAULT_TEXT.lines().map(|line| {
        line.strip_prefix('#')
            .filter(|rest| !rest.starts_with(' '))
            .unwrap_or(line)
    });
    let all: Config = toml::from_str(&lines.collect::<Vec<_>>().join("\n")).unwrap();
    assert_eq!(
        (&all.sweep, all.mad.engine(), &all.prometheus),
        (&expected.sweep, expected.mad.engine(), &expected.prometheus)
    );
}

#[test]
fn an_error_gives_the_line_and_the_cure() {
    assert_eq!(
        error("\n[sweep]\nintervall = \"5s\""),
        "line 3: unknown key `intervall`; did you mean `interval`?"
    );
    assert_eq!(
        error("listen = \"off\""),
        "line 1: unknown key `listen`; it belongs under [http]"
    );
    assert_eq!(
        error("[sweep]\nreset_threshold = 10"),
        "line 2: give a percentage from 25 to 100, or \"off\""
    );
    assert!(error("[sweep]\ninterval = 10").contains("with its unit"));
    assert_eq!(
        error("\n[[influxdb]]\ndatabase = \"x\""),
        "line 2: in [[influxdb]], `url` is missing"
    );
}

#[test]
fn no_error_repeats_a_secret() {
    for text in [
        "[[influxdb]]\npassword = \"hunter2\"",
        "[[influxdb]]\nurl = \"http://a:hunter2@b\"",
        "[http]\ntoken = hunter2",
        "influxdb = ['hunter2']",
    ] {
        assert!(!error(text).contains("hunter2"));
    }
    assert!(
        !fabricmon::parse("m_key: 0xhunter2")
            .unwrap_err()
            .message
            .contains("hunter2")
    );
}

#[test]
fn relative_paths_start_beside_the_file() {
    let config = parse("[state]\ndir = \"state\"", Path::new("/etc/ibmon")).unwrap();
    assert_eq!(config.state.dir.unwrap(), Path::new("/etc/ibmon/state"));
}

#[test]
fn a_fabricmon_file_works_as_it_is() {
    let text = "poll_interval: 1m30s\ncounter_reset_threshold: 80\nm_key: 0x1f\nlogging:\n  log_level: debug\n\
        topology:\n  enabled: true\n  output_dir: /tmp/d3\n\
        influxdb:\n- url: http://localhost:8086\n  database: ib\n  username: me\n  password: 1234\n  timeout: 5s\n";
    let config = fabricmon::parse(text).unwrap();
    assert_eq!(config.sweep.interval.0, Duration::from_secs(90));
    assert_eq!(
        (config.sweep.reset_threshold, config.sweep.counters),
        (Threshold::Percent(80), CounterScope::Switches)
    );
    assert_eq!(
        (config.mad.m_key, config.forcegraph.dir),
        (MKey::new(0x1F), Some("/tmp/d3".into()))
    );
    assert_eq!(config.influxdb[0].schema, InfluxSchema::Fabricmon);
    assert_eq!(
        config.influxdb[0].password.as_ref().unwrap().expose(),
        "1234"
    );
    assert!(
        fabricmon::parse("m_key: 0x00\ninfluxdb:\n")
            .unwrap()
            .influxdb
            .is_empty()
    );
    assert_eq!(
        fabricmon::parse("\npoll_interval: often\n")
            .unwrap_err()
            .line,
        2
    );
}
