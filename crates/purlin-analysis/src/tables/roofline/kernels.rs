//! The functions and loops that stand for a program, with no work counted twice.

use super::{FUNCTION, LOOP, RooflineRow};

/// Loops stand for the code around them if they have this much of its weight.
const COVER: f64 = 0.8;
/// A lighter loop stands for nothing.
const LEAST_WEIGHT: f64 = 0.005;

/// A row's part of the program's time, or without a time, of its FLOPs and instructions.
pub fn weight(row: &RooflineRow, program: &RooflineRow) -> f64 {
    let count = |row: &RooflineRow| row.flops as f64 + row.instructions as f64;
    match row.cpu_s.zip(program.cpu_s) {
        Some((own_s, all_s)) => own_s / all_s,
        None => count(row) / count(program).max(1.0),
    }
}

/// The rows that are marked as kernels, with their weights, the greatest first.
pub fn kernels(rows: &[RooflineRow]) -> Vec<(&RooflineRow, f64)> {
    let marked = rows.iter().filter(|row| row.kernel);
    let mut kernels = Vec::from_iter(marked.map(|row| (row, weight(row, &rows[0]))));
    kernels.sort_by(|a, b| b.1.total_cmp(&a.1));
    kernels
}

/// Marks the kernels. The program comes first, and `parents` has the index of what each loop lies
/// directly in, which comes before it.
pub(super) fn mark(rows: &mut [RooflineRow], parents: &[Option<usize>]) {
    let weights = Vec::from_iter(rows.iter().map(|row| weight(row, &rows[0])));
    // The weight of the kernels within each row, and whether they stand for it.
    let mut within = vec![0.0; rows.len()];
    let is_split = |within: f64, index: usize| within > 0.0 && within >= COVER * weights[index];
    let can_stand = |index: usize| rows[index].line.is_some() && weights[index] >= LEAST_WEIGHT;
    let can_stand = Vec::from_iter((0..rows.len()).map(can_stand));
    for (index, parent) in parents.iter().enumerate().rev() {
        // Loops with too few samples each do not replace code that has a time.
        let keeps_time =
            |&parent: &usize| rows[index].cpu_s.is_some() || rows[parent].cpu_s.is_none();
        if let Some(parent) = parent.filter(keeps_time).filter(|_| can_stand[index]) {
            within[parent] +=
                if is_split(within[index], index) { within[index] } else { weights[index] };
        }
    }
    let mut is_open = vec![false; rows.len()];
    for (index, row) in rows.iter_mut().enumerate() {
        let is_reached = match parents[index] {
            Some(parent) => row.scope == LOOP && is_open[parent] && can_stand[index],
            None => row.scope == FUNCTION,
        };
        is_open[index] = is_reached && is_split(within[index], index);
        row.kernel = is_reached && !is_open[index];
    }
}

#[cfg(test)]
mod tests {
    use super::super::PROGRAM;
    use super::*;

    #[test]
    fn the_innermost_loops_that_hold_most_of_the_time_stand_for_a_function() {
        let tree = [
            (PROGRAM, "program", 10.0, None),
            (FUNCTION, "main", 6.0, None),
            (FUNCTION, "flat", 4.0, None),
            (LOOP, "steps", 5.9, Some(1)),
            (LOOP, "copy", 2.0, Some(3)),
            (LOOP, "rows", 3.8, Some(3)),
            (LOOP, "short", 1.0, Some(5)),
            (LOOP, "tiny", 0.01, Some(3)),
            (LOOP, "minor", 1.0, Some(2)),
        ];
        let mut rows = tree.map(|(scope, name, cpu_s, _)| {
            let (name, cpu_s) = (name.into(), Some(cpu_s));
            RooflineRow { scope, name, cpu_s, line: Some(1), ..RooflineRow::default() }
        });
        mark(&mut rows, &tree.map(|row| row.3));
        let found = Vec::from_iter(kernels(&rows).iter().map(|(row, _)| &*row.name));
        assert_eq!(found, ["flat", "rows", "copy"]);
    }
}
