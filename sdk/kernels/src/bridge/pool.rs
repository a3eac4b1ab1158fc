//! Runs work on libtorch's own OpenMP threads. A second pool would spin against them.
#![allow(unsafe_code)]

use std::ffi::{c_uint, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

// What GCC turns `#pragma omp parallel` into, in the runtime that libtorch has loaded.
#[link(name = "libgomp.so.1", modifiers = "+verbatim")]
unsafe extern "C" {
    fn GOMP_parallel(
        work: unsafe extern "C" fn(*const c_void),
        data: *const c_void,
        threads: c_uint,
        flags: c_uint,
    );
}

/// What `work` makes of each job, in the jobs' order.
pub fn in_parallel<J: Send, R: Send>(
    jobs: impl IntoIterator<Item = J>,
    work: impl Fn(J) -> R + Sync,
) -> Vec<R> {
    let jobs: Vec<J> = jobs.into_iter().collect();
    if jobs.len() < 2 {
        return jobs.into_iter().map(work).collect();
    }
    let mut results: Vec<Option<R>> = jobs.iter().map(|_| None).collect();
    let queue = Mutex::new(jobs.into_iter().zip(&mut results));
    let next = || queue.lock().ok()?.next();
    on_each_thread(&|| {
        while let Some((job, result)) = next() {
            *result = catch_unwind(AssertUnwindSafe(|| work(job))).ok();
        }
    });
    drop(queue);
    results.into_iter().map(|result| result.expect("no job panics")).collect()
}

fn on_each_thread(work: &(dyn Fn() + Sync)) {
    unsafe extern "C" fn call(work: *const c_void) {
        // SAFETY: this is the reference below, which outlives the parallel region.
        unsafe { (*work.cast::<&(dyn Fn() + Sync)>())() }
    }
    // SAFETY: it returns once every thread has finished, and `work` may be shared among them.
    unsafe { GOMP_parallel(call, (&raw const work).cast(), tch::get_num_threads() as c_uint, 0) }
}
