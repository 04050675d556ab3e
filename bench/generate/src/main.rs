//! `purlin-generate DIR RANKS EVENTS [HOSTS] [--profile]`
#![forbid(unsafe_code)]

use purlin_generate::Plan;
use std::env;
use std::path::Path;
use std::process::ExitCode;

fn plan(numbers: &[String]) -> Option<Plan> {
    let numbers = numbers.iter().map(|word| word.parse::<u64>().ok().filter(|&it| it > 0));
    let (ranks, events, hosts) = match numbers.collect::<Option<Vec<_>>>()?[..] {
        [ranks, events] => (ranks, events, 1),
        [ranks, events, hosts] if hosts <= ranks => (ranks, events, hosts),
        _ => return None,
    };
    Some(Plan { hosts: hosts as u32, ..Plan::new(ranks.try_into().ok()?, events) })
}

fn main() -> ExitCode {
    let mut words = Vec::from_iter(env::args().skip(1));
    let trace = words.pop_if(|word| word == "--profile").is_none();
    let Some(plan) = words.get(1..).and_then(plan) else {
        eprintln!("usage: purlin-generate DIR RANKS EVENTS [HOSTS] [--profile]");
        return ExitCode::from(2);
    };
    match (Plan { trace, ..plan }).write(Path::new(&words[0])) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("cannot write {}: {error}", words[0]);
            ExitCode::FAILURE
        }
    }
}
