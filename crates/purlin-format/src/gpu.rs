//! The libraries through which programs use GPUs, whose time Purlin does not measure.

use crate::system::base_name;
use alloc::format;
use alloc::string::String;

/// The kind of the [`crate::records::Note`] which says that one of them is loaded.
pub const UNMEASURED: &str = "gpu";

/// Of OpenCL and Level Zero only drivers count: hwloc brings their loaders into any MPI job.
const LIBRARIES: [(&str, &str); 7] = [
    ("libcuda", "CUDA"),
    ("libcudart", "CUDA"),
    ("libamdhip64", "HIP"),
    ("libze_intel_gpu", "Level Zero"),
    ("libnvidia-opencl", "OpenCL"),
    ("libamdocl64", "OpenCL"),
    ("libigdrcl", "OpenCL"),
];

/// The name of the interface, such as `CUDA`, that the library at `path` provides.
pub fn interface_of(path: &[u8]) -> Option<&'static str> {
    let name = base_name(path);
    // Python's wheels add a hash to the libraries that they bundle: libcudart-d0da41ae.
    let is_ending = |rest: &[u8]| match rest.strip_prefix(b"-") {
        Some(hashed) => hashed.get(8..).is_some_and(|rest| rest.starts_with(b".so")),
        None => rest.starts_with(b".so"),
    };
    let is_it = |stem: &str| name.strip_prefix(stem.as_bytes()).is_some_and(is_ending);
    LIBRARIES.iter().find(|(stem, _)| is_it(stem)).map(|(_, interface)| *interface)
}

/// The note's text.
pub fn warning(interface: &str) -> String {
    format!(
        "{interface} is loaded, and GPU time is not measured: a wait for the GPU shows as CPU work or as sleep"
    )
}

#[cfg(test)]
mod tests {
    use super::interface_of;

    #[test]
    fn libraries_are_known_by_name_and_lookalikes_are_not() {
        for (path, interface) in [
            ("/usr/lib64/libcuda.so.550.54.15", Some("CUDA")),
            ("torch/lib/libcudart-d0da41ae.so.11.0", Some("CUDA")),
            ("libamdhip64.so.6", Some("HIP")),
            ("/opt/libcuda.so.d/libm.so.6", None),
            ("/usr/lib/libicudata.so.72", None),
            ("libcuda_helpers.so", None),
            ("libOpenCL.so.1", None),
        ] {
            assert_eq!(interface_of(path.as_bytes()), interface, "{path}");
        }
    }
}
