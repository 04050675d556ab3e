//! The warning that GPU time is not measured, with a stub in place of the GPU's runtime.

use std::fs;

use crate::support::{Scratch, compile};
use crate::words;

const STUB: &str = "findings/gpu_stub.c";

#[test]
fn a_gpu_runtime_is_warned_of_however_it_is_loaded() {
    let scratch = Scratch::new();
    let (program, stub) = (compile(STUB, &["-ldl"]), compile(STUB, &["-shared", "-fPIC"]));
    for (name, ending, interface) in [
        ("libcuda.so.1", "exit", Some("CUDA")),
        ("libamdhip64.so.6", "close", Some("HIP")),
        ("libcudart.so.12", "kill", Some("CUDA")),
        ("libcuda_free.so", "exit", None),
    ] {
        let (library, directory) = (scratch.join(name), format!("{name}.purlin"));
        fs::copy(&stub, &library).unwrap();
        let mut job = scratch.purlin(words!["run", "-o", directory, "--"]);
        job = match ending {
            // It is there from the start, as a linked one is.
            "kill" => job.env("LD_PRELOAD", &library).args(words![program, "", ending]),
            _ => job.args(words![program, library, ending]),
        };
        let summary = job.run().stderr;
        let warnings = scratch.table(&directory, "warnings").with("kind", "gpu");
        let Some(interface) = interface else {
            assert!(warnings.is_empty() && !summary.contains("GPU"), "{summary}");
            continue;
        };
        let text = format!("{interface} is loaded, and GPU time is not measured");
        assert!(warnings.only().text("text").starts_with(&text), "{warnings:?}");
        assert!(summary.contains(&text), "{summary}");
    }
}
