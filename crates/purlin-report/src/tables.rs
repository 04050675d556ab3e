//! The rows that reports draw on.

use purlin_analysis::Analysis;
use purlin_analysis::status;
use purlin_analysis::tables::efficiency;
use purlin_analysis::tables::{calltree, counters, findings, io, markers, region_totals};
use purlin_analysis::tables::{clocks, critical_path, waits};
use purlin_analysis::tables::{hotspot_functions, hotspot_lines};
use purlin_analysis::tables::{
    jobs, messages, mpi_calls, mpi_ranks, mpi_site_totals, pending, processes, roofline, traces,
    warnings,
};

/// No report shows more of the call tree.
const MOST_PATHS: usize = 40;

/// The tables of one run.
#[derive(Default)]
pub struct Tables {
    pub(crate) findings: Vec<findings::FindingRow>,
    pub(crate) jobs: Vec<jobs::JobRow>,
    pub(crate) processes: Vec<processes::ProcessRow>,
    pub(crate) regions: Vec<region_totals::RegionTotalRow>,
    pub(crate) calltree: calltree::Merged,
    pub(crate) counters: Vec<counters::CounterTotal>,
    pub(crate) markers: Vec<markers::MarkerTotal>,
    pub(crate) heap: Option<purlin_analysis::heap::Overview>,
    pub(crate) hot_functions: Vec<hotspot_functions::FunctionRow>,
    pub(crate) hot_lines: Vec<hotspot_lines::LineRow>,
    pub(crate) io: Vec<io::IoRow>,
    pub(crate) ranks: Vec<mpi_ranks::RankRow>,
    pub(crate) sites: Vec<mpi_site_totals::SiteTotalRow>,
    pub(crate) calls: Vec<mpi_calls::CallRow>,
    pub(crate) messages: Vec<messages::MessageRow>,
    pub(crate) pending: Vec<pending::PendingRow>,
    pub(crate) waits: Vec<waits::WaitRow>,
    pub(crate) critical_path: Vec<critical_path::PathRow>,
    pub(crate) hangs: Vec<(u32, status::Diagnosis)>,
    pub(crate) efficiency: Vec<efficiency::Efficiency>,
    pub(crate) traces: Vec<traces::TraceRow>,
    pub(crate) clocks: Vec<clocks::ClockRow>,
    pub(crate) roofline: Vec<roofline::RooflineRow>,
    pub(crate) basis: Option<roofline::Basis>,
    pub(crate) warnings: Vec<warnings::WarningRow>,
}

impl Tables {
    /// Computes them all.
    pub fn of(analysis: &Analysis) -> Tables {
        Tables {
            findings: findings::rows(analysis),
            jobs: jobs::rows(analysis),
            processes: processes::rows(analysis),
            regions: region_totals::rows(analysis),
            calltree: calltree::merged(analysis, MOST_PATHS),
            counters: counters::totals(analysis),
            markers: markers::totals(analysis),
            heap: purlin_analysis::heap::overview(analysis),
            hot_functions: hotspot_functions::rows(analysis),
            hot_lines: hotspot_lines::rows(analysis),
            io: io::rows(analysis),
            ranks: mpi_ranks::rows(analysis),
            sites: mpi_site_totals::rows(analysis),
            calls: mpi_calls::rows(analysis),
            messages: messages::rows(analysis),
            pending: pending::rows(analysis),
            waits: waits::rows(analysis),
            critical_path: critical_path::rows(analysis),
            hangs: status::of_dead_jobs(analysis),
            efficiency: efficiency::all(analysis),
            traces: traces::rows(analysis),
            clocks: clocks::rows(analysis),
            warnings: warnings::rows(analysis),
            ..Tables::of_roofline(analysis)
        }
    }

    /// Only those that the plot needs.
    pub fn of_roofline(analysis: &Analysis) -> Tables {
        let rows = roofline::rows(analysis);
        let basis = roofline::basis(analysis).map(|it| it.with_ceilings(&analysis.roofs, &rows));
        Tables { roofline: rows, basis, ..Tables::default() }
    }
}
