//! `ibmon routes`: judge the forwarding tables, or say whose routes cross a cable.

use std::{collections::BTreeSet, slice, sync::Arc};

use anyhow::anyhow;
use itertools::Itertools;

use super::{
    CommandResult, Failure, Outcome,
    check::UNKNOWN,
    options::{FabricOptions, GlobalOptions, JobFlags, context},
    output::PlainOutput,
    progress::with_progress,
    source::select,
};
use crate::{
    app::pipeline::{Context, Jobs, Look, Subnets, Tables},
    judge::routes::{RouteOptions, crossing, judge_routes},
    model::{
        Crossing, Fabric, ForwardingTables, Pairs, PortId, RoutesReport, RoutingMode, Status,
        TableCount, Verdict, printable,
    },
    output::format::table,
};

const STILL_CHANGING: &str = "the tables or the cables kept changing while they were read; try again when the subnet manager has settled";

#[derive(Debug, clap::Args)]
#[command(mut_arg("state_dir", |state_dir| state_dir.hide(true)))]
#[command(after_help = "\
Examples:
  ibmon routes                                   holes, loops, credit loops and overloaded trunks
  ibmon routes --through leaf12:33 --jobs slurm  whom do I hurt if I pull this cable?

Exit codes: 0 ok, 1 warning (any gap is one), 2 critical, 3 unknown or bad usage.")]
pub(super) struct Args {
    /// Say whose routes cross the cable in this port
    #[arg(long, value_name = "NODE:PORT")]
    through: Option<String>,
    /// The routing engine breaks credit loops with virtual lanes, so they are only information
    #[arg(long, conflicts_with = "through")]
    virtual_lanes: bool,
    /// Ask NVIDIA's switches whether adaptive routing or private tables are on
    #[arg(long)]
    phy: bool,
    /// Let a table that cannot be read leave the status as it is
    #[arg(long, help_heading = "Output")]
    allow_gaps: bool,
    #[command(flatten)]
    output: PlainOutput,
    #[command(flatten)]
    jobs: JobFlags,
    #[command(flatten)]
    fabric: FabricOptions,
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let written = match &args.through {
        Some(word) => answer_through(global, args, word),
        None => judge(global, args),
    };
    match written {
        Ok(status) => Ok(Outcome::Code(status.nagios_code())),
        Err(Failure::ClosedPipe) => Err(Failure::ClosedPipe),
        Err(Failure::Failed(error) | Failure::Usage(error)) => {
            tracing::error!("{}", printable(&format!("{error:#}")));
            Ok(Outcome::Code(UNKNOWN))
        }
    }
}

fn open(global: &GlobalOptions, args: &Args) -> Result<Context, Failure> {
    let mut config = global.load_config()?;
    args.fabric.apply(&mut config);
    args.jobs.apply(&mut config);
    config.on_every_fabric(|it| it.phy.enabled |= args.phy);
    let jobs = Arc::new(Jobs::ask_once(&config.jobs, None));
    // It keeps no state, so it never stands in a daemon's way.
    Ok(Context {
        jobs,
        ..context(config, None, "ibmon routes")?
    })
}

fn judge(global: &GlobalOptions, args: &Args) -> Result<Status, Failure> {
    let mut report = match open(global, args).and_then(|context| judge_all(&context, args)) {
        Ok(report) => report,
        Err(Failure::Failed(error) | Failure::Usage(error)) => {
            unknown(printable(&format!("{error:#}")))
        }
        Err(Failure::ClosedPipe) => return Err(Failure::ClosedPipe),
    };
    if args.allow_gaps {
        report.verdict = report.verdict.allowing_gaps();
    }
    // Its faults come in groups already.
    let is_all = true;
    let style = args.output.options.verdict_style(is_all);
    match args
        .output
        .write(&report, |_, out| table::write_routes(&report, style, out))
    {
        Ok(()) | Err(Failure::ClosedPipe) => Ok(report.verdict.status),
        Err(failure) => Err(failure),
    }
}

fn judge_all(context: &Context, args: &Args) -> Result<RoutesReport, Failure> {
    let checks = context.checks.lock().clone();
    let look = |fabric: &Fabric, tables: &ForwardingTables| {
        let options = RouteOptions {
            has_virtual_lanes: args.virtual_lanes,
            settings: checks.of(&fabric.name),
        };
        let placement = context.jobs.place_on(fabric, &context.config.jobs.rename);
        let report = judge_routes(fabric, tables, placement.as_ref(), options);
        Look {
            is_suspect: is_suspect(&report),
            value: report,
        }
    };
    let reports = with_progress(context, |mut subnets| {
        Ok(subnets.each(
            |_, pipeline| {
                Ok(match pipeline.read_routes(look)? {
                    Tables::Settled(report) => report,
                    Tables::Changing => unknown(format!("{}: {STILL_CHANGING}", pipeline.name())),
                })
            },
            |unreachable| report_of(Verdict::unchecked(&unreachable)),
        ))
    })?;

    let mut whole = report_of(Verdict::merge(
        reports.iter().map(|report| &report.verdict),
        None,
    ));
    whole.routing = reports
        .iter()
        .map(|it| it.routing)
        .max()
        .unwrap_or_default();
    whole.verdict.jobs_gap = context.jobs.book().gap();
    for report in reports {
        whole.pairs += report.pairs;
        whole.tables.all += report.tables.all;
        whole.tables.read += report.tables.read;
        whole.warnings.extend(report.warnings);
    }
    Ok(whole)
}

fn is_suspect(report: &RoutesReport) -> bool {
    report
        .verdict
        .findings
        .iter()
        .any(|finding| finding.is_alarm())
}

fn report_of(verdict: Verdict) -> RoutesReport {
    RoutesReport {
        verdict,
        pairs: Pairs::default(),
        tables: TableCount::default(),
        routing: RoutingMode::Unknown,
        warnings: Vec::new(),
    }
}

fn unknown(error: String) -> RoutesReport {
    report_of(Verdict::unknown(error))
}

fn answer_through(global: &GlobalOptions, args: &Args, word: &String) -> Result<Status, Failure> {
    let context = open(global, args)?;
    let mut answer = with_progress(&context, |subnets| find_crossing(&context, subnets, word))?;
    answer.jobs_gap = context.jobs.book().gap();
    args.output.write(&answer, |colour, out| {
        table::write_crossing(&answer, colour, out)
    })?;
    Ok(if answer.warnings.is_empty() || args.allow_gaps {
        Status::Ok
    } else {
        Status::Warning
    })
}

fn find_crossing(
    context: &Context,
    mut subnets: Subnets,
    word: &String,
) -> Result<Crossing, Failure> {
    let ChosenCable { fabric, ends } = cable_at(&subnets.outlines(), word)?;
    let look = |fabric: &Fabric, tables: &ForwardingTables| {
        let placement = context.jobs.place_on(fabric, &context.config.jobs.rename);
        // Sound tables may be half old and half new too, so two readings must always agree.
        Look {
            value: crossing(fabric, tables, placement.as_ref(), ends),
            is_suspect: true,
        }
    };
    match subnets.pipelines[fabric]
        .read_routes(look)
        .map_err(anyhow::Error::from)?
    {
        Tables::Settled(answer) => Ok(answer),
        Tables::Changing => Err(anyhow!(STILL_CHANGING).into()),
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ChosenCable {
    fabric: usize,
    ends: [PortId; 2],
}

fn cable_at(fabrics: &[Fabric], word: &String) -> Result<ChosenCable, Failure> {
    let selection = select(fabrics, slice::from_ref(word))?;
    let mut cables = BTreeSet::new();
    for (index, (fabric, chosen)) in fabrics.iter().zip(&selection.of_fabric).enumerate() {
        // Of an XDR cable it follows the routes of one plane.
        let ports = chosen.ports.iter();
        let links = ports.filter_map(|&id| fabric.topology.link_at(id));
        for link in links.unique_by(|link| fabric.plant().lead_of(link.near.id())) {
            cables.insert(ChosenCable {
                fabric: index,
                ends: link.ends().map(|end| end.id()),
            });
        }
    }
    let count = cables.len();
    match cables.pop_first() {
        Some(cable) if count == 1 => Ok(cable),
        Some(_) => Err(Failure::Usage(anyhow!(
            "{word} has {count} cables; name one, as in leaf12:33 or gpu7:mlx5_3"
        ))),
        None => Err(Failure::Usage(anyhow!(
            "the link of {word} is down, or its far end is silent; `ibmon show` says which"
        ))),
    }
}
