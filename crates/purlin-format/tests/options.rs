//! Flags' values, and VampirTrace's variables below Purlin's.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use purlin_format::options::{Options, values, vampirtrace};

fn read(variables: &[(&str, &str)]) -> (Options, Vec<String>) {
    Options::read(&|wanted: &str| {
        variables.iter().find(|(name, _)| *name == wanted).map(|&(_, value)| value.into())
    })
}

#[test]
fn sizes_ranks_and_windows_parse() {
    let sizes = ["4096", "50M", "1.5GiB", "2kb", "1 T"].map(values::size);
    assert_eq!(sizes, [4096, 50 << 20, 3 << 29, 2048, 1 << 40].map(Some));
    for bad in ["", "M", "0", "-1", "+1", "1X", "1e3", "1.2.3", "16777216T"] {
        assert_eq!(values::size(bad), None, "{bad}");
    }
    assert_eq!(values::ranks("0, 4-7"), Some(vec![0..=0, 4..=7]));
    for bad in ["", "1,", "7-4", "-1", "a"] {
        assert_eq!(values::ranks(bad), None, "{bad}");
    }
    let windows = ["0.1:2", ":.5", "3:"].map(values::window);
    let expected = [100_000_000..2_000_000_000, 0..500_000_000, 3_000_000_000..u64::MAX];
    assert_eq!(windows, expected.map(Some));
    for bad in ["", ":", "1", "2:1", "1:1", "-1:2", "1:nan", "1:2:3"] {
        assert_eq!(values::window(bad), None, "{bad}");
    }
}

#[test]
fn vampirtraces_variables_hold_where_purlins_are_not_set() {
    let theirs = [
        ("VT_MEMTRACE", "YES"),
        ("VT_IOTRACE", "true"),
        ("VT_LIBCTRACE", "no"),
        ("VT_MODE", "stat"),
        ("VT_FILTER_SPEC", "$HOME/${JOB}_$UNSET.filter"),
        ("VT_MAX_FLUSHES", "0"),
        ("VT_BUFFER_SIZE", "1K"),
        ("VT_METRICS", "a:b!c"),
        ("VT_METRICS_SEP", "!"),
        ("VT_RUSAGE", "ru_majflt:ru_utime"),
        ("HOME", "/home"),
        ("JOB", "7"),
    ];
    let (options, complaints) = read(&theirs);
    assert_eq!(complaints, [""; 0]);
    assert!(options.heap && options.io && options.flat_profile && options.mpi_regions);
    assert!(!options.exec_regions && !options.trace && !options.annotations);
    assert_eq!(options.filter.unwrap(), b"/home/7_$UNSET.filter");
    assert_eq!((options.max_flushes, options.buffer_size), (None, 100 << 10));
    assert_eq!(options.metrics, [&b"a:b"[..], b"c"]);
    assert_eq!(options.rusage, [&b"ru_utime"[..], b"ru_majflt"]);

    let ours = [("PURLIN_HEAP", "0"), ("PURLIN_TRACE", "1"), ("PURLIN_FILTER", "/$HOME")];
    let (options, _) = read(&[&theirs[..], &ours].concat());
    assert!(!options.heap && options.trace && options.annotations);
    assert_eq!(options.filter.unwrap(), b"/$HOME");
}

#[test]
fn the_manual_names_every_variable_that_gets_no_warning() {
    let manual = std::fs::read_to_string("../../docs/vampirtrace.md").unwrap();
    for name in [vampirtrace::SUPPORTED, vampirtrace::NEEDLESS].join(" ").split(' ') {
        assert!(manual.contains(&format!("`VT_{name}`")), "{name}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_value_is_taken_or_named_in_one_complaint(text in "[-0-9:.,;$/{}kKmMé a-c]{0,45}") {
        let ours = "PURLIN_MAX_SIZE PURLIN_RANKS PURLIN_WINDOW PURLIN_FUNCTIONS".split(' ');
        let theirs = vampirtrace::SUPPORTED.split(' ').map(|name| format!("VT_{name}"));
        for name in theirs.chain(ours.map(Into::into)) {
            let (options, complaints) = read(&[(&name, &text)]);
            if let [complaint, more @ ..] = &complaints[..] {
                prop_assert!(complaint.starts_with(&name) && more.is_empty());
                prop_assert_eq!(options, read(&[]).0);
            }
        }
    }

    #[test]
    fn a_window_keeps_every_nanosecond(from in 0..u64::MAX - 1) {
        let text = format!("{}.{:09}:", from / 1_000_000_000, from % 1_000_000_000);
        prop_assert_eq!(values::window(&text), Some(from..u64::MAX));
    }
}
