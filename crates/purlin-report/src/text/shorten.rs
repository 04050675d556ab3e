//! Making names fit, by dropping first what says least.

pub use purlin_analysis::text::bare_function;
use purlin_analysis::text::{split_offset, without_parameters};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Fits a function's name into `width` columns. It gives up parameters, then template arguments,
/// then outer scopes, then its middle. A trailing `+0x…` offset stays.
pub fn function(name: &str, width: usize) -> String {
    if name.width() <= width {
        return name.to_owned();
    }
    let (name, offset) = split_offset(name);
    let room = width.saturating_sub(offset.width());
    let mut short = without_parameters(name).to_owned();
    if short.width() > room {
        short = without_template_arguments(&short);
    }
    while short.width() > room && short.matches("::").count() > 1 {
        short = short.split_once("::").map_or("", |(_, inner)| inner).to_owned();
    }
    middle(&(short + offset), width)
}

/// Fits a column of names. An outer scope that one of them must give up goes from all, so that
/// they still read alike.
pub fn functions(mut names: Vec<&mut String>, width: usize) {
    let outer_scope = |name: &str| {
        let (scope, inner) = name.split_once("::")?;
        let is_plain = |part: &str| !part.contains(['<', '(']);
        (is_plain(scope) && is_plain(inner.split_once("::")?.0)).then(|| scope.to_owned())
    };
    let too_long = names.iter().filter(|name| bare_function(name).width() > width);
    let dropped: Vec<_> = too_long.filter_map(|name| outer_scope(name)).collect();
    for name in &mut names {
        let scope = outer_scope(name).filter(|scope| dropped.contains(scope));
        **name = function(&name[scope.map_or(0, |scope| scope.len() + 2)..], width);
    }
}

/// Fits any text into `width` columns by cutting off its end.
pub fn end(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    leading(text.chars(), width.saturating_sub(1)).chain(['…']).collect()
}

/// Fits any text into `width` columns by cutting out its middle.
pub fn middle(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let Some(room) = width.checked_sub(1) else {
        return String::new();
    };
    let head: String = leading(text.chars(), room / 3).collect();
    let tail: Vec<char> = leading(text.chars().rev(), room - room / 3).collect();
    head.chars().chain(['…']).chain(tail.into_iter().rev()).collect()
}

fn leading(characters: impl Iterator<Item = char>, width: usize) -> impl Iterator<Item = char> {
    let mut used = 0;
    characters.take_while(move |character| {
        used += character.width().unwrap_or(1);
        used <= width
    })
}

fn without_template_arguments(name: &str) -> String {
    let mut short = String::new();
    let mut depth = 0;
    for character in name.chars() {
        match character {
            '<' if !short.trim_end_matches('<').ends_with("operator") => depth += 1,
            '>' if depth > 0 => {
                depth -= 1;
                if depth == 0 {
                    short.push_str("<…>");
                }
            }
            _ if depth == 0 => short.push(character),
            _ => {}
        }
    }
    if depth == 0 { short } else { name.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn what_says_least_goes_first() {
        let name = "app::mesh::Halo<std::vector<double>, 3>::swap(int, void (*)(int)) const+0x1f";
        assert_eq!(function(name, 80), name);
        assert_eq!(function(name, 60), "app::mesh::Halo<std::vector<double>, 3>::swap+0x1f");
        assert_eq!(function(name, 30), "app::mesh::Halo<…>::swap+0x1f");
        assert_eq!(function(name, 20), "Halo<…>::swap+0x1f");
        assert_eq!(function(name, 14), "Halo…swap+0x1f");
        assert_eq!(function("Grid<int>::operator<<(long long)", 19), "Grid<…>::operator<<");
    }

    #[test]
    fn a_column_drops_a_namespace_from_all_its_names() {
        let mut names =
            ["app::Halo::exchange", "app::Grid::sum", "io::File::read"].map(String::from);
        functions(names.iter_mut().collect(), 15);
        assert_eq!(names, ["Halo::exchange", "Grid::sum", "io::File::read"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_name_fits(name in "(::|\\+0x|operator| const|[a<>()&é漢 ]){0,30}", width in 0usize..40) {
            prop_assert!(function(&name, width).width() <= width);
        }
    }
}
