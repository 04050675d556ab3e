//! What an MPI function does, by its name: OTF2's roles are too coarse, and some writers give none.

use purlin_format::records::Role;

/// The first pattern that matches holds. One without `*` also covers the nonblocking, persistent
/// and large-count forms.
const ROLES: &[(Role, &str)] = &[
    (Role::Startup, "init init_thread session_init"),
    (Role::Shutdown, "finalize session_finalize abort"),
    (Role::PointToPoint, "send bsend rsend ssend psend recv precv mrecv sendrecv sendrecv_replace"),
    (Role::PointToPoint, "probe mprobe start startall pready*"),
    (Role::Completion, "wait* test* request_get_status* request_free parrived cancel"),
    (Role::Completion, "buffer_detach buffer_flush buffer_iflush"),
    (Role::Completion, "comm_detach_buffer comm_flush_buffer comm_iflush_buffer"),
    (Role::Completion, "session_detach_buffer session_flush_buffer session_iflush_buffer"),
    (Role::Barrier, "barrier"),
    (Role::OneToAll, "bcast scatter scatterv"),
    (Role::AllToOne, "gather gatherv reduce"),
    (Role::AllToAll, "allreduce allgather allgatherv alltoall alltoallv alltoallw"),
    (Role::AllToAll, "reduce_scatter reduce_scatter_block"),
    (Role::Scan, "scan exscan"),
    (Role::Neighbours, "neighbor_*"),
    (
        Role::Communicator,
        "comm_dup* comm_idup* comm_create comm_create_group comm_create_from_group",
    ),
    (Role::Communicator, "comm_split* cart_create cart_sub graph_create dist_graph_create*"),
    (Role::Communicator, "intercomm_* comm_accept comm_connect comm_spawn* comm_join comm_free"),
    (Role::Communicator, "comm_disconnect comm_set_info open_port close_port"),
    (Role::Communicator, "publish_name unpublish_name lookup_name"),
    (Role::OneSided, "put rput get rget accumulate raccumulate get_accumulate rget_accumulate"),
    (Role::OneSided, "fetch_and_op compare_and_swap win_*"),
    (Role::File, "file_*"),
];

/// Every call of these sends bytes, unless its partner is `MPI_PROC_NULL`.
const SENDS: &str = "send bsend rsend ssend sendrecv sendrecv_replace";

/// The C name of an MPI function, also from a Fortran symbol such as `mpi_send_`.
pub fn c_name(name: &[u8]) -> Option<String> {
    let name = str::from_utf8(name).ok()?;
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if name.starts_with("MPI_") && is_word {
        return Some(name.into());
    }
    let rest = name.strip_prefix("mpi_")?.strip_suffix('_').filter(|_| is_word)?;
    let (first, rest) = rest.split_at_checked(1)?;
    Some(format!("MPI_{}{rest}", first.to_uppercase()))
}

pub fn role(name: &str) -> Role {
    let found = ROLES.iter().find(|(_, patterns)| matches(patterns, name));
    found.map_or(Role::Local, |(role, _)| *role)
}

/// Whether a trace that is whole has bytes for this function's calls.
pub fn moves_bytes(name: &str) -> bool {
    let role = role(name);
    let is_collective = role.is_collective() && role != Role::Barrier;
    !name.contains("_init") && (is_collective || matches(SENDS, name))
}

fn matches(patterns: &str, name: &str) -> bool {
    let name = name.strip_prefix("MPI_").unwrap_or(name).to_lowercase();
    let name = name.strip_suffix("_c").unwrap_or(&name);
    let forms = [Some(name), name.strip_prefix('i'), name.strip_suffix("_init")];
    let mut patterns = patterns.split(' ');
    patterns.any(|pattern| {
        forms.iter().flatten().any(|form| match pattern.strip_suffix('*') {
            Some(start) => form.starts_with(start),
            None => *form == pattern,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_function_has_the_role_that_the_runtime_gives_it() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../purlin-runtime/src/mpi/functions.txt");
        let (table, mut expected, mut checked) = (std::fs::read_to_string(path).unwrap(), "", 0);
        for line in table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let words = Vec::from_iter(line.split_whitespace());
            if let Some(heading) = line.strip_prefix('[') {
                expected = heading.trim_end_matches(']');
                continue;
            }
            let (name, lower) = (words[0], words[0].to_lowercase());
            let nonblocking = match lower.strip_prefix("file_") {
                Some(rest) => format!("File_i{rest}"),
                None => format!("I{lower}"),
            };
            let forms =
                [('c', format!("{name}_c")), ('i', nonblocking), ('p', format!("{name}_init"))];
            let forms = forms.into_iter().filter(|(letter, _)| words[2].contains(*letter));
            for name in forms.map(|(_, name)| name).chain([name.into()]) {
                assert_eq!(format!("{:?}", role(&format!("MPI_{name}"))), expected, "{name}");
                checked += 1;
            }
        }
        assert!(checked > 300, "{checked}");
    }

    #[test]
    fn fortran_symbols_get_their_c_names() {
        assert_eq!(c_name(b"mpi_comm_split_").as_deref(), Some("MPI_Comm_split"));
        assert_eq!(c_name(b"mpi_setup"), None);
        assert_eq!(c_name(b"MPI_Send loop"), None);
    }
}
