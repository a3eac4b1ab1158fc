//! What to compute on, and with how many threads.

pub mod cards;
mod cuda;
mod options;
mod pool;

use host_abi::{Compute, Device};

use self::cards::Card;
pub use self::options::{Choice, MOST_THREADS, Machine};
pub use self::pool::Pool;

/// Past this, threads gain little on one task, and further cores are better spent on more tasks.
pub const MOST_DEFAULT_THREADS: usize = 8;
const MOST_DEFAULT_LOADERS: usize = 32;

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn processor() -> String {
    let info = fs_err::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let fields = || info.lines().filter_map(|line| line.split_once(':'));
    let field = |name: &str| Some(fields().find(|(key, _)| key.trim() == name)?.1.trim());
    // Virtual machines give many generations one name.
    match (field("model name"), field("cpu family"), field("model")) {
        (Some(name), Some(family), Some(model)) => format!("{name} ({family}/{model})"),
        _ => std::env::consts::ARCH.to_owned(),
    }
}

pub fn on_cpu(machine: &Machine) -> Compute {
    // Never from `--jobs`, which must change no result.
    let default = cores().min(MOST_DEFAULT_THREADS);
    let threads = machine.threads.map_or(default, usize::from);
    Compute {
        device: Device::Cpu,
        model: processor(),
        threads,
        loader_threads: machine.loader_threads.map_or(threads.div_ceil(2), usize::from),
        fast_paths: machine.fast_paths,
    }
}

/// For one of so many `jobs` that share the cores.
pub fn on_card(machine: &Machine, card: &Card, jobs: usize) -> Compute {
    let share = (cores() / jobs).clamp(1, MOST_DEFAULT_LOADERS);
    Compute {
        // A worker sees no card but its own.
        device: Device::Cuda { index: 0, capability: card.capability },
        model: card.to_string(),
        threads: machine.threads.map_or(1, usize::from),
        loader_threads: machine.loader_threads.map_or(share, usize::from),
        fast_paths: machine.fast_paths,
    }
}
