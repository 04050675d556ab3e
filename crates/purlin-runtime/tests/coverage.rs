//! The page of recorded functions comes from the table that makes their entry points.

use purlin_format::records::Role;
use purlin_runtime::MPI_FUNCTIONS;

const SECTIONS: [(&str, &[Role]); 8] = [
    ("Starting and ending", &[Role::Startup, Role::Shutdown]),
    ("Point to point", &[Role::PointToPoint]),
    ("Completion", &[Role::Completion]),
    (
        "Collectives",
        &[
            Role::Barrier,
            Role::OneToAll,
            Role::AllToOne,
            Role::AllToAll,
            Role::Scan,
            Role::Neighbours,
        ],
    ),
    ("Communicators", &[Role::Communicator]),
    ("One-sided", &[Role::OneSided]),
    ("Files", &[Role::File]),
    ("Local", &[Role::Local]),
];

fn page() -> String {
    let names: Vec<_> = MPI_FUNCTIONS.iter().map(|function| function.region.name).collect();
    let mut page = format!(
        "# Recorded MPI functions\n\n\
         Purlin intercepts these {} C functions and their Fortran bindings. `MPI_` is left out, and\n\
         `(_c)` means that the large-count form is recorded too. [mpi.md](mpi.md) says what is counted.\n\
         This page is made from `crates/purlin-runtime/src/mpi/functions.txt`.\n",
        names.len()
    );
    for (title, roles) in SECTIONS {
        page += &format!("\n## {title}\n\n");
        let mut line = String::new();
        let functions =
            MPI_FUNCTIONS.iter().filter(|function| roles.contains(&function.region.role));
        for name in
            functions.map(|function| function.region.name).filter(|name| !name.ends_with("_c"))
        {
            let large = if names.contains(&&*format!("{name}_c")) { "(_c)" } else { "" };
            let word = format!("`{}{large}` ", &name["MPI_".len()..]);
            if line.len() + word.len() > 100 {
                page += &format!("{}\n", std::mem::take(&mut line).trim_end());
            }
            line += &word;
        }
        page += &format!("{}\n", line.trim_end());
    }
    page
}

#[test]
fn the_page_of_functions_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/mpi-functions.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, page()).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page(), "run this test with UPDATE_DOCS=1");
}
