//! Filter files, group files and their patterns.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};
use purlin_format::filter::{Filter, Groups, Rule, pattern_for};
use purlin_format::glob;
use std::process::Command;

const SAMPLE: &str = "\
# Grüße
add;sub -- 1000
mul* -- 0 R   # and all below
main;solve;norm -- 2 C
MPI -- 5 G
deep -- -1 S:2-4
@ 1, 4 - 7
io_* -- 0
@9 -- OFF
";

fn filter(text: &str) -> Filter {
    let (filter, bad_lines) = Filter::parse(text.as_bytes());
    assert_eq!(bad_lines, []);
    filter
}

fn limit(filter: &Filter, name: &str, rank: Option<u32>) -> Option<u64> {
    filter.rule(&[name.as_bytes()], b"Application", rank)?.limit
}

#[test]
fn each_kind_of_line_has_its_meaning() {
    let filter = filter(SAMPLE);
    let rule = |limit, levels, hides_callees| Some(Rule { limit, levels, hides_callees });
    let of = |name: &[u8], group: &[u8]| filter.rule(&[name], group, None).cloned();
    assert_eq!(of(b"sub", b""), rule(Some(1000), 1..=u32::MAX, false));
    assert_eq!(of(b"multiply", b""), rule(Some(0), 1..=u32::MAX, true));
    assert_eq!(of(b"MPI_Send", b"MPI"), rule(Some(5), 1..=u32::MAX, false));
    assert_eq!(of(b"deep", b""), rule(None, 2..=4, false));
    for unmatched in ["MPI", "Add", "adder", "norm", "main"] {
        assert_eq!(of(unmatched.as_bytes(), b"Application"), None);
    }
    let path: [&[u8]; 3] = [b"main", b"solve(int)", b"norm"];
    assert_eq!(filter.path_rule(&path, None).cloned(), rule(Some(2), 1..=u32::MAX, true));
    assert_eq!(filter.path_rule(&path[..2], None), None);
    assert_eq!(filter.path_rule(&path[1..], None), None);
    assert_eq!(filter.longest_path(), 3);
}

#[test]
fn the_first_rule_wins() {
    let filter = filter("keep -- -1\nk* -- 7\n* -- 0\n");
    assert_eq!(
        ["keep", "kept", "x"].map(|name| limit(&filter, name, None)),
        [None, Some(7), Some(0)]
    );
}

#[test]
fn sections_hold_only_for_their_ranks() {
    let filter = filter(SAMPLE);
    let filtered = (0..12).filter(|&rank| limit(&filter, "io_write", Some(rank)).is_some());
    assert_eq!(filtered.collect::<Vec<_>>(), [1, 4, 5, 6, 7]);
    assert_eq!(limit(&filter, "io_write", None), None);
    assert_eq!(limit(&filter, "add", Some(4)), Some(1000));
    assert_eq!((0..12).filter(|&rank| filter.is_off(Some(rank))).collect::<Vec<_>>(), [9]);
    assert!(!filter.is_off(None));

    let (after_bad_ranks, _) = Filter::parse(b"@one\nf -- 0\n");
    assert_eq!(limit(&after_bad_ranks, "f", Some(0)), None);
}

#[test]
fn names_may_be_copied_from_a_table() {
    for name in [
        "It::operator--(int)",
        "Grid::operator[](unsigned long) const",
        "main::{lambda(int)#1}::operator()(int) const",
        "copy(char*, char const*)",
    ] {
        assert_eq!(limit(&filter(&format!("{name} -- 3 # why")), name, None), Some(3), "{name}");
        let path = filter(&format!("main;{name} -- 3 C"));
        assert!(path.path_rule(&[b"main", name.as_bytes()], None).is_some(), "{name}");
    }
    assert_eq!(limit(&filter("Grid::at -- 3"), "Grid::at(int) const", None), Some(3));
    assert!(filter("step_;__m_MOD_f -- 0 C").path_rule(&[b"step", b"m::f"], None).is_some());
    assert_eq!(filter("f---1"), filter("f -- -1"));
}

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n")).encode_utf16().flat_map(unit).collect()
    };
    let latin1 = SAMPLE.chars().map(|character| character as u8).collect();
    let texts = [
        SAMPLE.replace('\n', "\r\n"),
        SAMPLE.replace('\n', "\r"),
        SAMPLE.replace('\n', " \n\n\t\n  "),
        SAMPLE.replace(' ', "\t"),
        SAMPLE.replace(' ', "\u{a0}"),
        SAMPLE.replace(';', " ; ").replace(" -- ", "--"),
        SAMPLE.replace("add", "\u{feff}add"),
        format!("\u{feff}{}", SAMPLE.trim_end()),
    ];
    let files = [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), latin1];
    for file in texts.map(String::into_bytes).into_iter().chain(files) {
        assert_eq!(Filter::parse(&file), (filter(SAMPLE), vec![]), "{}", file.escape_ascii());
    }
}

#[test]
fn a_bad_line_is_named_and_the_others_hold() {
    let too_deep = format!("{} -- 0 C", "f;".repeat(129));
    for (line, reason) in [
        ("norm 0", "two hyphens"),
        ("norm – 0", "two hyphens"),
        (" -- 0", "pattern is missing"),
        ("norm --", "limit"),
        ("norm -- -2", "limit"),
        ("norm -- 1,000", "limit"),
        ("norm -- 99999999999999999999", "limit"),
        ("norm -- 1 000", "may follow"),
        ("norm -- 0 S:0", "levels"),
        ("norm -- 0 S:5-2", "levels"),
        ("a;b -- 0 C G", "neither"),
        ("a;b* -- 0 C", "wildcards"),
        (&too_deep, "128"),
        ("@", "ranks"),
        ("@7-4", "ranks"),
        ("@0 norm -- 0", "OFF"),
        ("n\0o\0", "not text"),
    ] {
        let (filter, bad_lines) = Filter::parse(format!("good -- 1\r\n\r\n{line}\r\n").as_bytes());
        let [bad] = &bad_lines[..] else { panic!("{line}: {bad_lines:?}") };
        assert!(bad.number == 3 && bad.reason.contains(reason), "{line}: {bad}");
        assert_eq!(limit(&filter, "good", None), Some(1));
    }
}

#[test]
fn groups_are_tried_in_order_of_first_mention() {
    let file =
        "\u{feff}CALC = add; sub # basic\r\nALL=*\r\nCALC=A::operator=*\r\nnone\r\n=x\r\nE=\r\n";
    let (groups, bad_lines) = Groups::parse(file.as_bytes());
    assert_eq!(bad_lines.iter().map(|bad| bad.number).collect::<Vec<_>>(), [4, 5, 6]);
    for (name, group) in [("sub(int)", "CALC"), ("A::operator=(A&)", "CALC"), ("main", "ALL")] {
        assert_eq!(groups.group_of(&[name.as_bytes()]), Some(group.as_bytes()));
    }
    assert_eq!(Groups::default().group_of(&[b"main"]), None);
}

#[test]
fn patterns_match_what_the_shells_do() {
    let pattern = r"(a|b|1|\*|\*|\?|\[ab\]|\[!a\]|\[0-9\]|\[\]a-\]|\[\[:alpha:\]\]|\\\*|\\\[){0,4}";
    let pairs = prop::collection::vec((pattern, r"[ab1*\[\]-]{0,4}"), 3000);
    let pairs = pairs.new_tree(&mut TestRunner::deterministic()).unwrap().current();
    let script =
        r#"while [ $# != 0 ]; do case $2 in $1) printf y;; *) printf n;; esac; shift 2; done"#;
    let arguments = pairs.iter().flat_map(|(pattern, text)| [pattern, text]);
    let answers =
        Command::new("sh").args(["-c", script, "sh"]).args(arguments).output().unwrap().stdout;
    assert!(answers.len() == pairs.len() && answers.contains(&b'y'));
    for ((pattern, text), answer) in pairs.iter().zip(answers) {
        let ours = glob::matches(pattern.as_bytes(), text.as_bytes());
        assert_eq!(ours, answer == b'y', "{pattern} on {text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_name_can_be_written_into_a_filter(name in r"[ab1*?\[\]\\#;@ \t\n=é}-]{1,8}") {
        let filter = filter(&format!("{} -- 4", pattern_for(&name)));
        prop_assert_eq!(limit(&filter, &name, None), Some(4));
        prop_assert_eq!(limit(&filter, &format!("{name}z"), None), None);
    }

    #[test]
    fn any_file_gives_rules_or_numbered_lines(file in r"(--|S:|OFF|[-@;,#\\*\[\]a01CGR= \n]){0,24}") {
        let (filter, bad_lines) = Filter::parse(file.as_bytes());
        filter.rule(&[b"a"], b"a", Some(0));
        for bad in bad_lines.into_iter().chain(Groups::parse(file.as_bytes()).1) {
            prop_assert!(file.lines().nth(bad.number - 1).unwrap().contains(&bad.text));
        }
    }
}
