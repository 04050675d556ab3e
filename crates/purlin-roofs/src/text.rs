//! The text that the cache and a run directory keep. Its last line shows that it is whole.

use anyhow::{Context, Result, bail, ensure};

use crate::{Conditions, Machine, Roof, Unit};

const HEADER: &str = "purlin-roofs 1";

impl Machine {
    /// Text that [`Machine::from_text`] reads back exactly.
    pub fn to_text(&self) -> String {
        let mut text = format!("{HEADER}\ncpu {}\n", self.cpu_model.replace(['\n', '\r'], " "));
        for Conditions { threads, cores, busy } in &self.conditions {
            let state = if *busy { "busy" } else { "idle" };
            text += &format!("threads {threads} cores {cores} {state}\n");
        }
        for Roof { name, threads, value, unit } in &self.roofs {
            text += &format!("roof {name} {threads} {value} {unit}\n");
        }
        text + "end\n"
    }

    /// Fails on anything but a whole, consistent text, and names the line at fault.
    pub fn from_text(text: &str) -> Result<Self> {
        let lines: Vec<&str> = text.lines().collect();
        ensure!(lines.first() == Some(&HEADER), "it does not begin with `{HEADER}`");
        let [_, cpu, rows @ .., "end"] = &lines[..] else { bail!("it is cut short") };
        let cpu_model = cpu.strip_prefix("cpu ").context("line 2 names no CPU")?.to_owned();
        let mut machine = Self { cpu_model, ..Self::default() };
        for (row, number) in rows.iter().zip(3..) {
            machine.add_row(row).with_context(|| format!("line {number}"))?;
        }
        ensure!(!machine.roofs.is_empty(), "it holds no roofs");
        machine.sort();
        Ok(machine)
    }

    pub(crate) fn sort(&mut self) {
        self.roofs.sort_by_key(|roof| roof.threads);
        self.conditions.sort_by_key(|conditions| conditions.threads);
    }

    fn add_row(&mut self, row: &str) -> Result<()> {
        match row.split_ascii_whitespace().collect::<Vec<_>>()[..] {
            ["threads", threads, "cores", cores, state @ ("busy" | "idle")] => {
                let (threads, cores) = (count(threads)?, count(cores)?);
                let is_new = self.conditions.iter().all(|known| known.threads != threads);
                ensure!(is_new, "it repeats a number of threads");
                self.conditions.push(Conditions { threads, cores, busy: state == "busy" });
            }
            ["roof", name, threads, value, unit] => {
                let is_plain = name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'-');
                ensure!(is_plain, "the roof's name is not made of letters, digits and hyphens");
                let threads = count(threads)?;
                ensure!(self.roof(name, threads).is_none(), "it repeats a roof");
                let value = value.parse().ok().filter(|v: &f64| v.is_finite() && *v > 0.0);
                let value = value.context("the value is not a number above zero")?;
                let expected =
                    if name.starts_with("fp") { Unit::Gflops } else { Unit::GbPerSecond };
                ensure!(unit == expected.name(), "the unit is not {expected}");
                self.roofs.push(Roof { name: name.to_owned(), threads, value, unit: expected });
            }
            _ => bail!("it is neither a roof nor a number of threads"),
        }
        Ok(())
    }
}

fn count(word: &str) -> Result<usize> {
    word.parse().ok().filter(|&count| count > 0).context("a count is not a number above zero")
}
