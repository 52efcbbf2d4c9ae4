//! Job files as they are really saved, and squeue's output with hostile names.

use super::{file, slurm};

const CLEAN: &str =
    "id,user,name,start,hosts\n7,user1,\"a, b\",1798761600,\"gpu[01-02],io1\"\n8,user2,c,,gpu03\n";

#[test]
fn a_file_reads_the_same_however_it_is_saved() {
    let clean = file::parse(CLEAN, "jobs.csv").unwrap();
    assert_eq!(clean.jobs[0].hosts, ["gpu01", "gpu02", "io1"]);
    assert_eq!(
        clean.jobs[0].start.unwrap().to_string(),
        "2027-01-01T00:00:00Z"
    );
    for text in [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\n\n"),
        format!("Jobs, as of today\n\n{CLEAN}# the end\n,,,,\n"),
        CLEAN.replace("\"gpu[01-02],io1\"", "gpu[01,02],io1"),
        CLEAN.replace("\"gpu[01-02],io1\"", "gpu01 gpu02 io1"),
        CLEAN.replace("1798761600", "2027-01-01T01:00:00+01:00"),
        "Hosts;ID;User;Name;Start\ngpu01;7;user1;a, b;1798761600\ngpu02,io1;7;user1;a, b;1798761600\ngpu03;8;user2;c;".to_owned(),
    ] {
        let listed = file::parse(&text, "jobs.csv").unwrap();
        assert_eq!((&listed.jobs, listed.gap), (&clean.jobs, None), "{text}");
    }
}

#[test]
fn a_bad_line_is_named_and_loses_only_its_job() {
    for (line, cause) in [
        ("9,u,n,yesterday,gpu1", "its start"),
        ("9,u,n,,gpu[3-1]", "cannot use its hosts"),
        ("9,u,n", "it has 3 cells"),
        (",u,n,,gpu1", "it has no id"),
        ("9,u,a,b,1798761600,gpu1", "its start"),
    ] {
        let listed = file::parse(&format!("{CLEAN}\n{line}\n"), "jobs.csv").unwrap();
        assert_eq!(listed.jobs.len(), 2);
        let gap = listed.gap.unwrap();
        assert!(
            gap.starts_with(&format!("jobs.csv, line 5: {cause}")),
            "{gap}"
        );
    }
    assert!(
        file::parse("", "jobs.csv")
            .unwrap_err()
            .to_string()
            .contains("no header")
    );
}

#[test]
fn too_many_hosts_are_refused() {
    let lines = (0..11).map(|id| format!("{id},u,n,,n[1-100000]\n"));
    let text = format!("id,user,name,start,hosts\n{}", String::from_iter(lines));
    assert!(
        format!("{:#}", file::parse(&text, "jobs.csv").unwrap_err())
            .contains("more than 1000000 hosts")
    );
}

#[test]
fn a_jobs_name_cannot_pose_as_another_job() {
    let output = "Welcome\n12|11_1|user1|RUNNING|1798761600|n[1-2]|a|b\n99|99|root|1|n3|\u{1b}[2J|END\n13|13|user2|COMPLETING|N/A||c|END\n";
    let listed = slurm::parse(output, "|END").unwrap();
    let ids: Vec<&str> = listed.jobs.iter().map(|job| &*job.id).collect();
    assert_eq!(ids, ["12", "13"]);
    assert_eq!(listed.jobs[0].name, "a|b 99|99|root|1|n3| [2J");
    assert!(listed.jobs[0].answers_to("11_1"));
}
