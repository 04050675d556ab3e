//! One module per subcommand, each with its `Args` and an `execute`.

mod config;
mod demo;
mod install;
mod run;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Args),
    Demo(demo::Args),
    Config(config::Args),
    Install(install::Args),
}

impl Command {
    pub fn execute(self) -> Result<()> {
        match self {
            Self::Run(args) => run::execute(args),
            Self::Demo(args) => demo::execute(args),
            Self::Config(args) => config::execute(args),
            Self::Install(args) => install::execute(args),
        }
    }
}
