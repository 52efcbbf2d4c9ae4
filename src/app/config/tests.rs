//! Config files in ibmon's TOML and in FabricMon's YAML, right and wrong.

use std::{path::Path, time::Duration};

use itertools::Itertools;

use super::{Config, CounterScope, DEFAULT_TEXT, fabricmon, load::parse};
use crate::{input::values::Threshold, mad::MKey, output::format::InfluxSchema};

fn error(text: &str) -> String {
    parse(text, Path::new("/etc")).unwrap_err().to_string()
}

/// In the shipped file a key is commented out as `#key`, and prose as `# prose`.
fn uncomment_key(line: &str) -> &str {
    match line.strip_prefix('#') {
        Some(rest) if !rest.starts_with(' ') => rest,
        _ => line,
    }
}

#[test]
fn the_shipped_file_changes_no_default_and_each_of_its_keys_exists() {
    let expected = Config::default();
    assert_eq!(parse(DEFAULT_TEXT, Path::new("/etc")).unwrap(), expected);

    let every_key = DEFAULT_TEXT.lines().map(uncomment_key).join("\n");
    let config: Config = toml::from_str(&every_key).unwrap();
    assert_eq!(config.sweep, expected.sweep);
    assert_eq!(config.mad.engine(), expected.mad.engine());
    assert_eq!(config.prometheus, expected.prometheus);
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
    let problem = fabricmon::parse("m_key: 0xhunter2").unwrap_err();
    assert!(!problem.to_string().contains("hunter2"));
}

#[test]
fn relative_paths_start_beside_the_file() {
    let config = parse("[state]\ndir = \"state\"", Path::new("/etc/ibmon")).unwrap();
    assert_eq!(config.state.dir.unwrap(), Path::new("/etc/ibmon/state"));
}

#[test]
fn a_fabricmon_file_works_as_it_is() {
    let text = "\
poll_interval: 1m30s
counter_reset_threshold: 80
m_key: 0x1f
logging:
  log_level: debug
topology:
  enabled: true
  output_dir: /srv/d3
influxdb:
- url: http://localhost:8086
  database: ib
  username: me
  password: 1234
  timeout: 5s
";
    let config = fabricmon::parse(text).unwrap();
    assert_eq!(config.sweep.interval.get(), Duration::from_secs(90));
    assert_eq!(config.sweep.reset_threshold, Threshold::Percent(80));
    assert_eq!(config.sweep.counters, CounterScope::Switches);
    assert_eq!(config.mad.m_key, MKey::new(0x1F));
    assert_eq!(config.forcegraph.dir, Some("/srv/d3".into()));
    let target = &config.influxdb[0];
    assert_eq!(target.schema, InfluxSchema::Fabricmon);
    assert_eq!(target.password.as_ref().unwrap().expose(), "1234");
}

#[test]
fn a_fabricmon_file_may_leave_its_servers_empty() {
    let config = fabricmon::parse("m_key: 0x00\ninfluxdb:\n").unwrap();
    assert!(config.influxdb.is_empty());
}

#[test]
fn an_error_in_a_fabricmon_file_gives_the_line() {
    let problem = fabricmon::parse("\npoll_interval: often\n").unwrap_err();
    assert_eq!(problem.line, 2);
}

#[test]
fn a_fabric_has_its_own_settings_and_a_flag_beats_them() {
    let text = "[check]\ndiscards = 7\n[fabrics]\ncompute = ['mlx5_0']\n\
                [fabrics.storage]\nports = ['mlx5_2']\nsweep.reset_threshold = 80\n\
                mad.m_key_file = 'key'\ncheck.flaps_per_hour = 9";
    let mut config = super::load::parse(text, Path::new("/etc")).unwrap();
    let [compute, storage] = ["compute", "storage"].map(|name| config.of_fabric(name));
    assert_eq!(compute.sweep.reset_threshold, Threshold::Off);
    assert_eq!(storage.sweep.reset_threshold, Threshold::Percent(80));
    assert_eq!(storage.mad.m_key_file, Some("/etc/key".into()));
    assert_eq!(storage.check.flaps_per_hour.get(), 9);
    assert_eq!(storage.check.discards.get(), 7);

    config.set_resets(Threshold::Off);
    assert!(!config.may_reset());
    let problem = super::load::parse(&format!("{text}\nsweep.interval = '1s'"), Path::new("/"));
    assert!(problem.unwrap_err().to_string().starts_with("line 10"));
}
