//! A thread's CPU samples as nested slices: a frame stays open while successive samples have it.

use super::sequence::{Kind, List, Sequence, event};
use purlin_analysis::samples::{Code, FunctionId, LineId, StackId};
use std::collections::HashMap;
use std::io;

pub struct Track<'a> {
    code: &'a Code,
    uuid: u64,
    /// Outermost first.
    open: Vec<FunctionId>,
    /// When the last sample was taken.
    until: u64,
    /// The interned name and source of each line.
    labels: HashMap<LineId, (u64, u64)>,
}

impl<'a> Track<'a> {
    pub fn new(code: &'a Code, uuid: u64, since: u64) -> Self {
        Self { code, uuid, open: Vec::new(), until: since, labels: HashMap::new() }
    }

    /// A sample stands for the CPU time before it. If its stack is lost, that time stays empty.
    pub fn add(
        &mut self,
        out: &mut Sequence,
        (time, cpu_ns): (u64, u64),
        stack: Option<StackId>,
    ) -> io::Result<()> {
        let code = self.code;
        let mut lines = Vec::from_iter(stack.into_iter().flat_map(|stack| code.frames(stack)));
        lines.reverse();
        let start = time.saturating_sub(cpu_ns);
        // The two clocks never agree exactly: only a longer gap is time without the CPU.
        if start.saturating_sub(self.until) > cpu_ns / 4 {
            self.close(out)?;
            self.until = start;
        }
        let pairs = self.open.iter().zip(&lines);
        let shared = pairs.take_while(|&(&open, &line)| open == code[line].function).count();
        self.close_down_to(out, shared)?;
        lines[shared..].iter().try_for_each(|&line| self.begin(out, line))?;
        self.until = time.max(self.until);
        Ok(())
    }

    pub fn close(&mut self, out: &mut Sequence) -> io::Result<()> {
        self.close_down_to(out, 0)
    }

    fn close_down_to(&mut self, out: &mut Sequence, depth: usize) -> io::Result<()> {
        let place = (self.uuid, self.until);
        self.open.drain(depth..).try_for_each(|_| out.event(place, Kind::End, &[], |end| end))
    }

    fn begin(&mut self, out: &mut Sequence, line: LineId) -> io::Result<()> {
        let (function, position) = (&self.code.function(line).name, &self.code[line]);
        let (name, source) = *self.labels.entry(line).or_insert_with(|| {
            // Queries by name must not take these for measured calls.
            let name = out.intern(List::Names, &format!("{function} (sampled)"));
            (name, out.source(function, position.file.as_deref(), position.line))
        });
        let category = out.intern(List::Categories, "sample");
        self.open.push(position.function);
        out.event((self.uuid, self.until), Kind::Begin, &[], |begin| {
            begin.number(event::SOURCE, source);
            begin.number(event::CATEGORY, category).number(event::NAME, name)
        })
    }
}
