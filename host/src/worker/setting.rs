//! What a worker has fixed once it has started: the numeric libraries read their variables as they load.

use std::path::PathBuf;
use std::process::Command;

use crate::device::cards::VISIBLE;

/// Variables of these families change results, and no record would show it.
const NUMERIC_FAMILIES: [&str; 10] = [
    "ATEN_",
    "CUBLAS",
    "CUDNN_",
    "DNNL_",
    "GOMP_",
    "MKL_",
    "NVIDIA_TF32",
    "OMP_",
    "ONEDNN_",
    "TORCH_",
];

/// Freed tensors stay in the heap, so that each step does not fault the same pages in again.
/// Huge pages, where the system offers them, spare most of the misses in translating addresses.
/// Small blocks kept aside would pin the gaps between tensors, and the heap would grow by a quarter.
const ALLOCATOR: &str = "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:\
    glibc.malloc.trim_threshold=1099511627776:glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Setting {
    pub libtorch: PathBuf,
    pub threads: usize,
    /// Whether the workers that run at once have more threads than the machine has cores.
    pub crowded: bool,
    /// The widest vector instructions to use, if not all that the processor has.
    pub instruction_set: Option<String>,
    /// The one card that a worker sees, as `CUDA_VISIBLE_DEVICES` names it.
    pub card: Option<String>,
}

impl Setting {
    pub(super) fn prepare(&self, worker: &mut Command) {
        let Self { threads, crowded, instruction_set, card, libtorch: _ } = self;
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            if NUMERIC_FAMILIES.iter().any(|start| text.starts_with(start)) {
                worker.env_remove(&name);
            }
        }
        worker.env(VISIBLE, card.as_deref().unwrap_or_default());
        worker.env("OMP_NUM_THREADS", threads.to_string());
        worker.env("MKL_NUM_THREADS", threads.to_string());
        // Or MKL would use fewer threads than asked for on a smaller machine.
        worker.env("MKL_DYNAMIC", "FALSE");
        worker.env("CUBLAS_WORKSPACE_CONFIG", ":4096:8");
        worker.env("GLIBC_TUNABLES", ALLOCATOR);
        // With more threads than cores, none may spin while idle.
        worker.env("GOMP_SPINCOUNT", if *crowded { "0" } else { "10000" });
        if instruction_set.as_deref() == Some("AVX2") {
            worker.env("ATEN_CPU_CAPABILITY", "avx2");
            worker
                .envs(["ONEDNN_MAX_CPU_ISA", "MKL_ENABLE_INSTRUCTIONS"].map(|name| (name, "AVX2")));
        }
    }
}
