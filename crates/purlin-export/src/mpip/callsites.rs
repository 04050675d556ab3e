//! The section that says where each site is.

use super::{Report, call_name, heading};
use purlin_analysis::stacks::Place;
use purlin_analysis::text::{base_name, printable};
use std::io::{Result, Write};

/// A level of a site's stack. Without a line, `file` is an address.
struct Level {
    site: u32,
    level: usize,
    file: String,
    line: Option<u32>,
    function: String,
    call: String,
}

impl Report<'_> {
    pub(super) fn callsites(&self, out: &mut dyn Write) -> Result<()> {
        if !self.has_stacks() {
            return Ok(());
        }
        let levels = self.levels();
        let files = levels.iter().map(|level| level.file.chars().count()).fold(18, usize::max);
        // A template's name can be longer than a formatting width may be.
        let functions =
            levels.iter().map(|level| level.function.chars().count()).fold(24, usize::max);
        let padded =
            |text: &str, width: usize| text.to_owned() + &" ".repeat(width - text.chars().count());

        heading(&format!("Callsites: {}", self.profile.sites.len()), out)?;
        writeln!(
            out,
            " ID Lev {}  Line {} MPI_Call",
            padded("File/Address", files),
            padded("Parent_Funct", functions)
        )?;
        for Level { site, level, file, line, function, call } in levels {
            let line = line.map(|line| line.to_string()).unwrap_or_default();
            writeln!(
                out,
                "{site:3} {level:3} {} {line:>5} {} {call}",
                padded(&file, files),
                padded(&function, functions)
            )?;
        }
        Ok(())
    }

    fn levels(&self) -> Vec<Level> {
        let mut levels = Vec::new();
        for site in self.sites().map(|figures| &figures.site) {
            levels.extend(site.stack.iter().enumerate().map(|(level, place)| Level {
                site: site.number,
                level,
                file: printable(&self.file_or_address(place)).into_owned(),
                line: place.line,
                function: printable(function_of(place)).into_owned(),
                call: if level == 0 { call_name(&site.call) } else { String::new() },
            }));
        }
        levels
    }

    fn file_or_address(&self, place: &Place) -> String {
        match (&place.code, place.file.as_deref().unwrap_or_default()) {
            (Some(code), _) => format!("{:#x}", code.address),
            (None, path) if self.flags.full_paths => path.to_owned(),
            (None, path) => base_name(path).to_owned(),
        }
    }
}

fn function_of(place: &Place) -> &str {
    if place.code.as_ref().is_some_and(|code| !code.named) { "[unknown]" } else { &place.function }
}
