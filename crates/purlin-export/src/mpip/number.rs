//! Numbers as C's `printf` writes them, since scripts expect mpiP's spelling.

/// `%.*g`, or `%.*f` under mpiP's `-e`.
pub fn figure(value: f64, precision: usize, fixed_point: bool) -> String {
    if fixed_point { format!("{value:.precision$}") } else { general(value, precision) }
}

fn general(value: f64, digits: usize) -> String {
    let scientific = format!("{value:.*e}", digits - 1);
    let parts = scientific.split_once('e');
    let Some((mantissa, Ok(exponent))) =
        parts.map(|(mantissa, exponent)| (mantissa, exponent.parse::<i32>()))
    else {
        return scientific.to_lowercase();
    };
    if (-4..digits as i32).contains(&exponent) {
        let decimals = (digits as i32 - 1 - exponent) as usize;
        without_trailing_zeros(&format!("{value:.decimals$}")).to_owned()
    } else {
        format!("{}e{exponent:+03}", without_trailing_zeros(mantissa))
    }
}

fn without_trailing_zeros(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::process::Command;

    #[test]
    fn figures_match_printf() {
        let mut values =
            vec![0.0, 0.5, 2.5, 100.0, 999.4, 999.5, 9999.5, 12345.0, 1e100, 0.0001, 0.00009999];
        values.extend((1..400).map(|step| 1e-9 * 1.137_f64.powi(step)));
        for (format, precision, fixed_point) in
            [("%.3g\n", 3, false), ("%.4g\n", 4, false), ("%.3f\n", 3, true)]
        {
            // Every digit, because printf reads into a wider type.
            let exact = values.iter().map(|value| format!("{value:.120}"));
            let output =
                Command::new("printf").env("LC_ALL", "C").arg(format).args(exact).output().unwrap();
            let ours: Vec<_> =
                values.iter().map(|&value| figure(value, precision, fixed_point)).collect();
            assert_eq!(ours, String::from_utf8(output.stdout).unwrap().lines().collect::<Vec<_>>());
        }
    }
}
