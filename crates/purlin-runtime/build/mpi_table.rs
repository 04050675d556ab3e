//! Turns `functions.txt` into Rust.

use crate::spelling::{SPELLINGS, symbol};

/// One form of a row.
#[derive(Clone)]
pub struct Function<'a> {
    name: String,
    role: &'a str,
    handler: &'a str,
    arguments: Vec<&'a str>,
}

/// Every form of every row.
pub fn expand(table: &str) -> Result<Vec<Function<'_>>, String> {
    let (mut functions, mut role) = (Vec::new(), "");
    for line in table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [section] => role = section.trim_matches(['[', ']']),
            [name, handler, forms, ref arguments @ ..] => {
                let plain = Function {
                    name: format!("MPI_{name}"),
                    role,
                    handler,
                    arguments: arguments.into(),
                };
                let nonblocking = forms.contains('i').then(|| plain.nonblocking());
                let persistent = forms.contains('p').then(|| plain.persistent());
                for function in [Some(plain), nonblocking, persistent].into_iter().flatten() {
                    let large =
                        Function { name: format!("{}_c", function.name), ..function.clone() };
                    functions.push(function);
                    functions.extend(forms.contains('c').then_some(large));
                }
            }
            _ => return Err(format!("functions.txt has a malformed row: {line}")),
        }
    }
    Ok(functions)
}

impl<'a> Function<'a> {
    fn with_request(&self, name: String, last: &[&'a str]) -> Self {
        let kept = self.arguments.iter().filter(|&&argument| argument != "status");
        Self { name, arguments: kept.chain(last).copied().collect(), ..*self }
    }

    fn nonblocking(&self) -> Self {
        let name = match self.name.strip_prefix("MPI_File_") {
            Some(rest) => format!("MPI_File_i{rest}"),
            None => format!("MPI_I{}", self.name["MPI_".len()..].to_ascii_lowercase()),
        };
        self.with_request(name, &["request"])
    }

    fn persistent(&self) -> Self {
        let takes_info = self.handler.starts_with("Collective");
        self.with_request(
            format!("{}_init", self.name),
            if takes_info { &["_", "request"] } else { &["request"] },
        )
    }

    fn description(&self, plain_form: usize) -> String {
        let Self { name, role, handler, arguments } = self;
        let handler = match handler.split_once(':') {
            Some((handler @ "Collective", shape)) => format!("{handler}(Shape::{shape})"),
            Some((handler @ "Create", origin)) => format!("{handler}(Origin::{origin})"),
            Some((handler @ "Free", kind)) => format!("{handler}(CommKind::{kind})"),
            Some((handler, flow)) => format!("{handler}(Flow::{flow})"),
            None => handler.to_string(),
        };
        let named =
            arguments.iter().enumerate().filter(|(_, argument)| !matches!(**argument, "_" | "str"));
        let positions: String =
            named.map(|(index, name)| format!("{name}: Position::new({index}), ")).collect();
        let strings =
            arguments.iter().filter(|argument| matches!(**argument, "str" | "label")).count();
        let stem = name.strip_suffix("_c").unwrap_or(name);
        format!(
            "Function {{ region: RegionName {{ name: {name:?}, group: \"MPI\", role: Role::{role} }}, \
             handler: Handler::{handler}, plain_form: {plain_form}, arity: {}, strings: {strings}, \
             large: {}, persistent: {}, blocks: {}, at: Positions {{ {positions}..Positions::NONE }} }},\n",
            arguments.len(),
            stem != name || arguments.contains(&"parts"),
            stem.ends_with("_init") && arguments.contains(&"request"),
            !(arguments.contains(&"request")
                || arguments.contains(&"flag")
                || stem == "MPI_Testsome"),
        )
    }
}

/// The table as a Rust array.
pub fn descriptions(functions: &[Function]) -> String {
    let index = |(index, function): (usize, &Function)| {
        format!("pub const {}: usize = {index};\n", function.name)
    };
    let indices: String = functions.iter().enumerate().map(index).collect();
    let rows = functions.iter().enumerate().map(|(index, function)| {
        // A large-count form follows its plain one.
        function.description(index - usize::from(function.name.ends_with("_c")))
    });
    format!(
        "/// The number of functions.\npub const COUNT: usize = {};\n\
         /// Every recorded function.\npub static FUNCTIONS: [Function; COUNT] = [\n{}];\n",
        functions.len(),
        rows.collect::<String>()
    ) + &format!(
        "/// Each function's index.\n#[allow(non_upper_case_globals, dead_code)]\npub(super) mod index {{\n{indices}}}\n"
    )
}

/// An entry point for each spelling of each function.
pub fn exports(functions: &[Function]) -> String {
    let slots = (0..functions.len() * SPELLINGS).filter_map(|slot| {
        let symbol = symbol(&functions[slot / SPELLINGS].name, slot % SPELLINGS)?;
        Some(format!("{symbol} = {slot},\n"))
    });
    format!("crate::arch::entry_points! {{ SLOTS, dispatch;\n{}}}\n", slots.collect::<String>())
}
