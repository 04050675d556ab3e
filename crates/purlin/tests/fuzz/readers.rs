//! Everything that reads a run. An error is an answer; only a panic is not.

use std::io::sink;
use std::path::Path;

use purlin_analysis::diff::{Diff, Side};
use purlin_analysis::mpi::Moment;
use purlin_analysis::status::Status;
use purlin_analysis::{Analysis, table, tables};
use purlin_export::flat_profile::FlatProfile;
use purlin_export::mpip::{Form, Report};
use purlin_export::{folded, otf, otf2, perfetto};
use purlin_format::mpip_flags::Flags;
use purlin_format::read::Run;
use purlin_report::Tables;
use purlin_report::html::{Options, Page};
use purlin_report::text::{Length, StatusPage, Style, render};
use purlin_timeline::{Index, Window};

const STYLE: Style = Style { width: 80, colour: false };

/// It gets a folder for its files.
pub type Reader = fn(&Analysis, &Path);

pub const ALL: [(&str, Reader); 10] = [
    ("tables", every_table),
    ("text", text),
    ("status", status),
    ("mpip", mpip),
    ("diff", diff),
    ("page", page),
    ("otf2", |analysis, folder| _ = otf2::write(analysis, folder)),
    ("otf", |analysis, folder| _ = otf::write(analysis, folder)),
    ("perfetto", |analysis, folder| _ = perfetto::write(analysis, &folder.join("perfetto"))),
    ("folded", |analysis, folder| _ = folded::write(analysis, &folder.join("folded"))),
];

pub fn open(directory: &Path) -> Analysis {
    let mut analysis = Analysis::new(Run::open(directory).unwrap(), Box::new(|_, _, _| {}));
    (analysis.roofs.given.gflops, analysis.roofs.given.bandwidth) = (Some(50.0), Some(10.0));
    analysis
}

fn every_table(analysis: &Analysis, _: &Path) {
    for listing in tables::ALL {
        table::write_json(&*(listing.build)(analysis), &mut sink()).unwrap();
    }
}

fn text(analysis: &Analysis, _: &Path) {
    let tables = Tables::of(analysis);
    for length in [Length::Summary, Length::Full] {
        render(&tables, "run", length, STYLE);
    }
    purlin_report::plot::svg(&tables);
}

fn status(analysis: &Analysis, _: &Path) {
    for (job, row) in analysis.jobs.iter().zip(&tables::jobs::rows(analysis)) {
        let status = &Status::of(analysis, job, None);
        if !status.groups.is_empty() {
            StatusPage { job: row, status, others: &[], now: 2e9, is_whole: true }.render(STYLE);
        }
    }
}

fn mpip(analysis: &Analysis, _: &Path) {
    let flags = Flags::parse(b"-y -p").0;
    for job in &analysis.jobs {
        let moments = [Moment::End, Moment::Snapshot(0)].into_iter();
        for report in moments.filter_map(|moment| Report::new(analysis, job, moment, &flags)) {
            report.write(Form::Verbose, &mut sink()).unwrap();
            report.write(Form::Concise, &mut sink()).unwrap();
        }
        FlatProfile::new(analysis, job).write(10, &mut sink()).unwrap();
    }
}

fn diff(analysis: &Analysis, _: &Path) {
    Diff::of(["a", "b"].map(|name| Side::of(analysis, name)), &[]).rows();
}

fn page(analysis: &Analysis, folder: &Path) {
    let index = Index::build(analysis, &[folder]).unwrap();
    let options = Options { directory: "run".into(), has_source: true, is_served: false };
    Page::of(analysis, &options).write(index.as_ref(), &mut sink()).unwrap();
    if let Some(index) = index {
        let window = Window { times: 0..=2_000_000_000, lanes: (0..index.lanes()).collect() };
        index.detail(&window, 1_000_000).unwrap();
        index.statistics(&window).unwrap();
    }
}
