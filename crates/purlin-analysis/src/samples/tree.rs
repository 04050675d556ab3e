//! All threads' sampled stacks as one tree of functions.

use super::{Activity, Amount, FunctionId, Samples};
use std::cmp::Reverse;
use std::collections::HashMap;

/// A function below one chain of callers.
#[derive(Clone, Debug)]
pub struct Branch {
    /// The function.
    pub function: FunctionId,
    /// How many callers it has above it.
    pub depth: usize,
    /// With its callees, also those that are left out.
    pub inclusive: Amount,
    /// Without them.
    pub own: Amount,
    /// What all of its samples were in, or else [`Activity::Compute`].
    pub activity: Activity,
}

impl Samples {
    /// The `most` heaviest branches, each before its callees and those the heaviest first; and how
    /// many there are in all.
    pub fn tree(&self, most: usize) -> (Vec<Branch>, usize) {
        let mut sums = HashMap::<_, Amount>::new();
        for sampled in self.threads.iter().flat_map(|thread| &thread.stacks) {
            *sums.entry((sampled.stack, sampled.activity)).or_default() += sampled.amount;
        }
        let mut sums = Vec::from_iter(sums);
        sums.sort_unstable_by_key(|&(key, _)| key);

        let (mut all, mut numbers) = (Vec::<(Option<usize>, Branch)>::new(), HashMap::new());
        for ((stack, activity), amount) in sums {
            let mut caller = None;
            let lines = Vec::from_iter(self.code.frames(stack));
            for (depth, line) in lines.into_iter().rev().enumerate() {
                let (function, none) = (self.code[line].function, Amount::default());
                let number = *numbers.entry((caller, function)).or_insert_with(|| {
                    all.push((
                        caller,
                        Branch { function, depth, inclusive: none, own: none, activity },
                    ));
                    all.len() - 1
                });
                let branch = &mut all[number].1;
                branch.inclusive += amount;
                if branch.activity != activity {
                    branch.activity = Activity::Compute;
                }
                caller = Some(number);
            }
            caller.into_iter().for_each(|innermost| all[innermost].1.own += amount);
        }

        // A caller is as heavy as its callees, and has a lower number.
        let mut heaviest = Vec::from_iter(0..all.len());
        heaviest.sort_by_key(|&number| Reverse(all[number].1.inclusive.nanoseconds));
        let mut callees = HashMap::<_, Vec<_>>::new();
        for &number in heaviest.iter().take(most).rev() {
            callees.entry(all[number].0).or_default().push(number);
        }
        let (mut branches, mut waiting) = (Vec::new(), callees.remove(&None).unwrap_or_default());
        while let Some(number) = waiting.pop() {
            branches.push(all[number].1.clone());
            waiting.extend(callees.remove(&Some(number)).unwrap_or_default());
        }
        (branches, all.len())
    }
}
