//! One module per subcommand, each with its `Args` and an `execute`.

mod analyze;
mod arithint;
mod collect;
mod config;
mod demo;
mod diff;
mod export;
mod filter;
mod finish;
mod import;
mod install;
mod locate;
mod machine;
mod page;
mod report;
mod roofline;
mod run;
mod status;
mod table;
pub mod vampirtrace;
mod view;

use anyhow::Result;

pub use roofline::respell;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Args),
    Roofline(roofline::Args),
    Report(report::Args),
    View(view::Args),
    Table(table::Args),
    Export(export::Args),
    Diff(diff::Args),
    Status(status::Args),
    Import(import::Args),
    Analyze(analyze::Args),
    Collect(collect::Args),
    Filter(filter::Args),
    Machine(machine::Args),
    Demo(demo::Args),
    Config(config::Args),
    Install(install::Args),
    Finish(finish::Args),
    Locate(locate::Args),
}

impl Command {
    pub fn execute(self) -> Result<()> {
        match self {
            Self::Run(args) => run::execute(args),
            Self::Roofline(args) => roofline::execute(args),
            Self::Report(args) => report::execute(args),
            Self::View(args) => view::execute(args),
            Self::Table(args) => table::execute(args),
            Self::Export(args) => export::execute(args),
            Self::Diff(args) => diff::execute(args),
            Self::Status(args) => status::execute(args),
            Self::Import(args) => import::execute(args),
            Self::Analyze(args) => analyze::execute(args),
            Self::Collect(args) => collect::execute(args),
            Self::Filter(args) => filter::execute(args),
            Self::Machine(args) => machine::execute(args),
            Self::Demo(args) => demo::execute(args),
            Self::Config(args) => config::execute(args),
            Self::Install(args) => install::execute(args),
            Self::Finish(args) => finish::execute(args),
            Self::Locate(args) => locate::execute(args),
        }
    }
}
