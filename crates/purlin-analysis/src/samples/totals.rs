//! Sums of samples by function.

use super::{Code, FunctionId, LineId, Sampled, StackId};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::iter::Sum;
use std::ops::AddAssign;

/// Samples, and the CPU time that they stand for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Amount {
    /// The CPU time.
    pub nanoseconds: u64,
    /// How many samples it rests on.
    pub samples: u64,
}

impl Amount {
    /// The CPU time.
    pub fn seconds(self) -> f64 {
        self.nanoseconds as f64 / 1e9
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Amount) {
        self.nanoseconds = self.nanoseconds.saturating_add(other.nanoseconds);
        self.samples = self.samples.saturating_add(other.samples);
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Amount>>(amounts: I) -> Amount {
        let mut sum = Amount::default();
        amounts.for_each(|amount| sum += amount);
        sum
    }
}

/// The samples of one function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionTime {
    /// The function.
    pub function: FunctionId,
    /// Without its callees, inlined ones too.
    pub own: Amount,
    /// With them. Under recursion a sample counts once.
    pub inclusive: Amount,
    /// Its line with the most own time; if it has no own time, with the most time in callees.
    pub hottest: LineId,
    /// That line's own time.
    pub hottest_own: Amount,
}

impl Code {
    /// Every function on these stacks, most own time first.
    pub fn by_function<'a>(
        &self,
        stacks: impl IntoIterator<Item = &'a Sampled>,
    ) -> Vec<FunctionTime> {
        self.sum_by_function(stacks.into_iter().map(|sampled| (sampled.stack, sampled.amount)))
    }

    /// Like [`Self::by_function`], but time in libraries is the own time of
    /// [the line that called them](Self::program_line).
    pub fn by_program_function<'a>(
        &self,
        stacks: impl IntoIterator<Item = &'a Sampled>,
    ) -> Vec<FunctionTime> {
        let cut = |sampled: &Sampled| {
            let mut stacks = std::iter::successors(Some(sampled.stack), |&it| self.caller(it));
            let own = stacks.find(|&stack| !self.function(self.innermost(stack)).is_library);
            (own.unwrap_or(sampled.stack), sampled.amount)
        };
        self.sum_by_function(stacks.into_iter().map(cut))
    }

    /// Like [`Self::by_function`], for any amounts.
    pub fn sum_by_function(
        &self,
        stacks: impl IntoIterator<Item = (StackId, Amount)>,
    ) -> Vec<FunctionTime> {
        // Ranks share most of their stacks, and each is walked once.
        let mut merged = FxHashMap::<StackId, Amount>::default();
        stacks.into_iter().for_each(|(stack, amount)| *merged.entry(stack).or_default() += amount);

        // Each line's own time and its time in callees; each function's time and its last stack.
        let mut lines = FxHashMap::<LineId, [Amount; 2]>::default();
        let mut inclusive = FxHashMap::<FunctionId, (Amount, Option<StackId>)>::default();
        for (stack, amount) in merged {
            for (depth, line) in self.frames(stack).enumerate() {
                let (sum, last) = inclusive.entry(self[line].function).or_default();
                if last.replace(stack) != Some(stack) {
                    *sum += amount;
                    lines.entry(line).or_default()[depth.min(1)] += amount;
                }
            }
        }

        let mut lines = Vec::from_iter(lines);
        lines.sort_by_key(|&(line, amounts)| (self[line].function, Reverse(amounts), line));
        let functions = lines.chunk_by(|a, b| self[a.0].function == self[b.0].function);
        let mut times = Vec::from_iter(functions.map(|lines| {
            let (hottest, [hottest_own, _]) = lines[0];
            let function = self[hottest].function;
            let own = lines.iter().map(|(_, [own, _])| *own).sum();
            FunctionTime { function, own, inclusive: inclusive[&function].0, hottest, hottest_own }
        }));
        times.sort_by_key(|time| Reverse((time.own, time.inclusive)));
        times
    }
}

#[cfg(test)]
mod tests {
    use super::super::Function;
    use super::*;

    #[test]
    fn recursion_counts_once_and_a_caller_has_its_costliest_call_as_its_line() {
        let mut code = Code::default();
        let mut stack = |frames: &[(&str, u32)], nanoseconds| {
            let stack = frames.iter().fold(None, |caller, &(name, line)| {
                let function = Function { name: name.into(), module: None, is_library: false };
                let line = code.add_line(function, None, Some(line));
                Some(code.add_stack(caller, (line, false)))
            });
            (stack.unwrap(), Amount { nanoseconds, samples: 1 })
        };
        let stacks = [
            stack(&[("main", 1), ("f", 10), ("f", 10), ("f", 11)], 30),
            stack(&[("main", 1), ("f", 12)], 20),
            stack(&[("main", 2), ("f", 10), ("g", 20)], 60),
        ];
        let times = code.sum_by_function(stacks);
        let found = Vec::from_iter(times.iter().map(|time| {
            let (own, all) = (time.own.nanoseconds, time.inclusive.nanoseconds);
            (&*code[time.function].name, own, all, code[time.hottest].line.unwrap())
        }));
        assert_eq!(found, [("g", 60, 60, 20), ("f", 50, 110, 11), ("main", 0, 110, 2)]);
    }
}
