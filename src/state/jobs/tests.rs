//! A job's record through a fault, its end, a restart and a scheduler's outage.

use std::{sync::Arc, time::Duration};

use anyhow::anyhow;
use jiff::{SignedDuration, Timestamp};

use super::{JobBook, JobQuery};
use crate::{
    app::{
        pipeline::Jobs,
        testing::{Rig, World, job},
    },
    input::jobs::Listed,
    model::{CheckKind, Counter, Job, JobReport, JobState, Status},
    output::format::table::{VerdictStyle, write_job_report},
};

const MONTH: Duration = Duration::from_hours(30 * 24);

fn rig() -> Rig {
    let mut rig = Rig::new(World::tree(2, 2, 2));
    restart(&mut rig);
    rig
}

fn restart(rig: &mut Rig) {
    rig.jobs.book().save_all(MONTH, Timestamp::now()).unwrap();
    rig.stop();
    rig.jobs = Arc::new(Jobs::new(Some(rig.dir.path().into())));
    rig.run_jobs(&[job("7", "node[1,3]"), job("8", "node2")]);
    sweep(rig);
}

fn sweep(rig: &mut Rig) {
    for _ in 0..2 {
        rig.lab
            .world()
            .device("node1")
            .sm
            .as_mut()
            .unwrap()
            .activity += 1;
        let fabric = rig.sweep();
        rig.judge(fabric);
    }
}

fn report(rig: &Rig, id: &str) -> JobReport {
    rig.jobs.book().report(id, None).unwrap().unwrap()
}

#[test]
fn a_mended_fault_stays_in_the_jobs_past_through_a_restart_and_its_end() {
    let mut rig = rig();
    rig.lab.world().unplug("leaf2", 3);
    sweep(&mut rig);
    assert_eq!(report(&rig, "7").verdict.status, Status::Warning);

    rig.lab.world().plug(("leaf2", 3), ("spine1", 2));
    sweep(&mut rig);
    restart(&mut rig);
    let running = report(&rig, "7");
    assert_eq!(running.verdict.status, Status::Ok, "{running:?}");
    assert_eq!(running.earlier.len(), 1);
    assert_eq!(running.over_whole_run().verdict.status, Status::Warning);

    rig.run_jobs(&[]);
    rig.jobs.book().save(MONTH, Timestamp::now()).unwrap();
    let reader = JobBook::open(Some(rig.dir.path().into()));
    let ended = reader.report("7", None).unwrap().unwrap();
    assert_eq!(
        (ended.job.state, ended.verdict.status),
        (JobState::Ended, Status::Warning)
    );
    assert!(ended.verdict.findings[0].until.is_some());
    assert_eq!(
        reader.report("8", None).unwrap().unwrap().verdict.status,
        Status::Ok
    );
}

#[test]
fn a_job_that_one_list_lacks_goes_on_and_a_completing_one_keeps_its_hosts() {
    let rig = rig();
    let watched = report(&rig, "7").job.watched_seconds;
    rig.run_jobs(&[]);
    rig.jobs.book().save(MONTH, Timestamp::now()).unwrap();
    rig.run_jobs(&[job("7", "node3")]);
    let record = report(&rig, "7").job;
    assert_eq!(
        (record.state, record.watched_seconds),
        (JobState::Running, watched)
    );
    assert_eq!(record.job.hosts, ["node3"]);

    rig.run_jobs(&[job("7", "")]);
    let completing = report(&rig, "7");
    assert_eq!(completing.job.job.hosts, ["node1", "node3"]);
    assert_eq!(completing.verdict.status, Status::Ok);
}

#[test]
fn a_long_past_keeps_what_hit_the_job_and_says_that_it_is_cut() {
    let mut rig = Rig::new(World::tree(2, 2, 60));
    restart(&mut rig);
    for port in 3..=62 {
        rig.count("leaf1", port, Counter::SymbolErrors, 60_000);
    }
    rig.lab.world().unplug("leaf2", 1);
    sweep(&mut rig);
    rig.run_jobs(&[]);
    let ended = report(&rig, "7");
    assert!(ended.job.has_more_findings);
    assert!(
        ended
            .verdict
            .findings
            .iter()
            .any(|finding| finding.lines_on_jobs() == ["jobs hit: 7"])
    );

    let mut text = Vec::new();
    write_job_report(&ended, VerdictStyle::WHOLE, &mut text).unwrap();
    let text = String::from_utf8(text).unwrap();
    assert!(text.lines().next().unwrap().contains("more findings"));
}

#[test]
fn a_port_that_comes_back_adds_nothing_to_the_time_watched() {
    let mut rig = rig();
    rig.lab.world().unplug("leaf2", 1);
    sweep(&mut rig);
    sweep(&mut rig);
    rig.lab.world().plug(("leaf2", 1), ("node3", 1));
    sweep(&mut rig);
    let [hit, spared] = ["7", "8"].map(|id| report(&rig, id).job.watched_seconds);
    assert!(spared > 0.0);
    assert!((hit - spared).abs() < 1.0, "{hit} and {spared}");
}

#[test]
fn a_silent_scheduler_ends_no_job_and_its_last_list_is_used_only_for_a_while() {
    let rig = rig();
    let book = rig.jobs.book();
    let now = Timestamp::now();
    book.enter_answer(Err(anyhow!("squeue is down")), now);
    assert!(book.gap().unwrap().ends_with("squeue is down"));
    assert_eq!(report(&rig, "7").job.state, JobState::Unknown);
    assert_eq!(book.running(now).unwrap().len(), 2);

    assert!(book.running(now + SignedDuration::from_mins(11)).is_none());
    assert_eq!(report(&rig, "7").verdict.status, Status::Unknown);
}

#[test]
fn jobs_are_kept_as_long_as_events() {
    let rig = rig();
    let book = rig.jobs.book();
    let listed = || {
        book.table(&JobQuery {
            since: Some(Timestamp::UNIX_EPOCH),
            ..JobQuery::default()
        })
        .unwrap()
    };
    rig.run_jobs(&[]);
    book.save(MONTH, Timestamp::now()).unwrap();
    assert_eq!(listed().records.len(), 2);

    rig.run_jobs(&[job("9", "node1")]);
    let later = Timestamp::now() + SignedDuration::from_hours(31 * 24);
    book.save(MONTH, later).unwrap();
    assert_eq!(listed().records.len(), 3, "after a step of the clock");
    book.set_horizon(later);
    book.save_all(MONTH, later).unwrap();
    assert_eq!(listed().records.len(), 1);
}

#[test]
fn a_damaged_file_costs_only_the_past() {
    let mut rig = rig();
    std::fs::write(
        rig.dir.path().join("jobs.db"),
        "not a database, but long enough",
    )
    .unwrap();
    rig.jobs = Arc::new(Jobs::new(Some(rig.dir.path().into())));
    rig.stop();
    rig.run_jobs(&[job("7", "node1")]);
    sweep(&mut rig);
    assert_eq!(report(&rig, "7").verdict.status, Status::Ok);
    assert!(rig.jobs.book().save(MONTH, Timestamp::now()).is_err());
}

fn part(id: &str, alias: &str, hosts: &str) -> Arc<Job> {
    Arc::new(Job {
        alias: Some(alias.to_owned()),
        ..Job::clone(&job(id, hosts))
    })
}

#[test]
fn an_array_is_all_its_tasks_and_a_heterogeneous_jobs_parts_share_their_trunks() {
    let mut rig = rig();
    rig.run_jobs(&[
        part("20", "20+0", "node1"),
        part("21", "20+1", "node3"),
        part("31", "30_1", "node2"),
        part("32", "30_2", "node4"),
        job("300", "node4"),
    ]);
    rig.lab.world().unplug("leaf2", 3);
    sweep(&mut rig);
    assert_eq!(report(&rig, "20").job.job.hosts, ["node1", "node3"]);
    assert_eq!(report(&rig, "20").job.alarms, 1);
    assert_eq!(report(&rig, "30").verdict.status, Status::Ok);

    rig.count("node4", 1, Counter::SymbolErrors, 50_000);
    sweep(&mut rig);
    restart(&mut rig);
    assert_eq!(report(&rig, "30").verdict.status, Status::Critical);
    assert_eq!(report(&rig, "30").runs.len(), 2);
    assert_eq!(report(&rig, "30_1").verdict.status, Status::Ok);
}

#[test]
fn a_job_that_ends_before_the_sweep_that_shows_its_fall_is_still_blamed_on_it() {
    let mut rig = rig();
    rig.lab
        .world()
        .on_link("node2", 1, |end| end.count(Counter::LinkDowned, 1));
    // The rig's clock is ahead of the real one.
    let now = Timestamp::now() + SignedDuration::from_secs(25);
    rig.jobs.book().enter_answer(Ok(Default::default()), now);
    sweep(&mut rig);
    let report = report(&rig, "8");
    assert_eq!(report.job.state, JobState::Ended);
    assert_eq!(report.verdict.findings[0].check, CheckKind::LinkBounced);
}

#[test]
fn a_job_that_ran_through_an_outage_of_the_daemon_is_not_cleared() {
    let mut rig = rig();
    rig.stop();
    rig.lab.pass(600);
    sweep(&mut rig);
    assert_eq!(report(&rig, "8").verdict.status, Status::Ok);
    rig.run_jobs(&[]);
    assert_eq!(report(&rig, "8").verdict.status, Status::Unknown);
}

#[test]
fn a_job_that_ended_during_a_short_outage_of_the_daemon_is_not_cleared() {
    let mut rig = rig();
    rig.jobs.book().save_all(MONTH, Timestamp::now()).unwrap();
    rig.stop();
    rig.jobs = Arc::new(Jobs::new(Some(rig.dir.path().into())));
    // The rig's clock is ahead of the real one.
    let now = Timestamp::now() + SignedDuration::from_secs(40);
    rig.jobs.book().enter_answer(Ok(Default::default()), now);
    sweep(&mut rig);
    assert_eq!(report(&rig, "8").verdict.status, Status::Unknown);
}

#[test]
fn a_job_that_began_long_before_the_daemon_is_not_cleared() {
    let mut rig = rig();
    let started = |id: &str, seconds_ago: i64| {
        Arc::new(Job {
            start: Some(Timestamp::now() - SignedDuration::from_secs(seconds_ago)),
            ..Job::clone(&job(id, "node4"))
        })
    };
    rig.run_jobs(&[started("9", 36_000), started("10", 30)]);
    sweep(&mut rig);
    assert_eq!(report(&rig, "9").verdict.status, Status::Ok);
    let whole = |id| report(&rig, id).over_whole_run().verdict.status;
    assert_eq!([whole("9"), whole("10")], [Status::Unknown, Status::Ok]);
}

#[test]
fn an_outage_of_the_daemon_counts_even_if_the_scheduler_answers_after_the_first_sweep() {
    let mut rig = rig();
    rig.jobs.book().save_all(MONTH, Timestamp::now()).unwrap();
    rig.stop();
    rig.jobs = Arc::new(Jobs::new(Some(rig.dir.path().into())));
    rig.lab.pass(600);
    sweep(&mut rig);
    let listed = Listed {
        jobs: vec![Job::clone(&job("8", "node2"))],
        gap: None,
    };
    let now = Timestamp::now() + SignedDuration::from_secs(640);
    rig.jobs.book().enter_answer(Ok(listed), now);
    sweep(&mut rig);
    let whole = report(&rig, "8").over_whole_run();
    assert_eq!(whole.verdict.status, Status::Unknown);
    assert_eq!(whole.job.unwatched.len(), 1);
}
