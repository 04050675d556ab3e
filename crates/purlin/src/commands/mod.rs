//! One module per subcommand, each with its `Args` and an `execute`.

mod config;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    Config(config::Args),
}

impl Command {
    pub fn execute(self) -> Result<()> {
        match self {
            Self::Config(args) => config::execute(args),
        }
    }
}
