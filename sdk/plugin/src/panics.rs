//! Turns a panic, which is also how tch reports libtorch's errors, into a failure.

use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::Mutex;

use crate::{Failure, Result};

/// The first panic of any thread. Later ones only say that a thread has panicked.
static FIRST: Mutex<Option<Cause>> = Mutex::new(None);

/// In the words of libtorch's allocators, of CUDA, and of cuBLAS and cuDNN.
const NO_MEMORY: [&str; 4] =
    ["can't allocate memory", "out of memory", "ALLOC_FAILED", "ALLOCATION_FAILED"];

const SMALLER_BATCH: &str = "keep the rows of a step with half the `batch` and twice the \
                             `accumulate` (--set batch=N --set accumulate=M), or lower --jobs";

#[derive(Debug, PartialEq)]
enum Cause {
    /// With libtorch's figures.
    NoMemory(String),
    Other(String),
}

/// Calls nest.
pub fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    caught_advising(SMALLER_BATCH, work)
}

/// The same, for work that has another `remedy` for a lack of memory.
pub fn caught_advising<T>(remedy: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let outer = panic::take_hook();
    panic::set_hook(Box::new(|panic| {
        if let Ok(mut first) = FIRST.lock() {
            first.get_or_insert_with(|| describe(panic));
        }
    }));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    panic::set_hook(outer);
    result.unwrap_or_else(|_| {
        Err(Failure::task(match FIRST.lock().ok().and_then(|mut first| first.take()) {
            Some(Cause::NoMemory(facts)) => {
                format!("a batch does not fit in memory; {remedy}. libtorch says: {facts}")
            }
            Some(Cause::Other(message)) => message,
            None => "it panicked".to_owned(),
        }))
    })
}

fn describe(panic: &PanicHookInfo<'_>) -> Cause {
    let message = panic.payload_as_str().unwrap_or("no message");
    // libtorch's errors come quoted inside `unwrap`'s words, and end in a C++ backtrace.
    if let Some((_, error)) = message.split_once("Torch(\"") {
        let error = error.split("\\nException raised from").next().unwrap_or(error);
        return explain(&error.trim_end_matches("\")").replace("\\n", " "));
    }
    let place = panic.location().map(|at| format!(" at {}:{}", at.file(), at.line()));
    Cause::Other(format!("it panicked{}: {message}", place.unwrap_or_default()))
}

fn explain(error: &str) -> Cause {
    if !NO_MEMORY.iter().any(|words| error.contains(words)) {
        return Cause::Other(format!("libtorch: {error}"));
    }
    // What follows these is advice for Python programs.
    let facts = error.split_inclusive(" is free").next().unwrap_or(error);
    let facts = facts.split(" Search for `").next().unwrap_or(facts);
    Cause::NoMemory(facts.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_without_memory_is_recognized_and_keeps_the_figures() {
        let facts = "CUDA out of memory. Tried to allocate 2.00 GiB. GPU 0 has a total capacity \
                     of 14.74 GiB of which 1.12 GiB is free";
        for (facts, rest) in [
            (facts, ". Process 7 has 13.62 GiB memory in use."),
            ("CUDA error: out of memory", " Search for `cudaErrorMemoryAllocation' in"),
            ("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`", ""),
            ("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED", ""),
        ] {
            assert_eq!(explain(&format!("{facts}{rest}")), Cause::NoMemory(facts.into()));
        }
        assert_eq!(explain("a bad shape"), Cause::Other("libtorch: a bad shape".into()));
    }
}
