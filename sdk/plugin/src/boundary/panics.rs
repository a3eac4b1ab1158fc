//! Turns a panic, which is also how tch reports libtorch's errors, into a failure.

use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::Mutex;

use crate::{Failure, Result};

/// The first panic of any thread. Later ones only say that a thread has panicked.
static FIRST: Mutex<Option<String>> = Mutex::new(None);

pub fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::set_hook(Box::new(|panic| {
        if let Ok(mut first) = FIRST.lock() {
            first.get_or_insert_with(|| describe(panic));
        }
    }));
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let first = FIRST.lock().ok().and_then(|mut first| first.take());
        Err(Failure::task(first.unwrap_or_default()))
    })
}

fn describe(panic: &PanicHookInfo<'_>) -> String {
    let message = panic.payload_as_str().unwrap_or("no message");
    // libtorch's errors come quoted inside `unwrap`'s words, and end in a C++ backtrace.
    if let Some((_, error)) = message.split_once("Torch(\"") {
        let error = error.split("\\nException raised from").next().unwrap_or(error);
        let error = error.trim_end_matches("\")").replace("\\n", " ");
        let no_memory = error.contains("out of memory") || error.contains("can't allocate memory");
        let remedy = if no_memory { "; lower `batch` and raise `accumulate`" } else { "" };
        return format!("libtorch: {error}{remedy}");
    }
    let place = panic.location().map(|at| format!(" at {}:{}", at.file(), at.line()));
    format!("it panicked{}: {message}", place.unwrap_or_default())
}
