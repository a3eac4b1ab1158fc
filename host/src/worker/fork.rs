//! Splits a worker off the process that has libtorch loaded.
#![allow(unsafe_code)]

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

/// Runs `work` in a copy of this process, and waits for its end. `work` gives the exit code.
///
/// A copy has only the calling thread. So if a library has started another, this process does the
/// work itself and ends with it.
pub fn in_a_copy(work: impl FnOnce() -> i32) -> io::Result<ExitStatus> {
    if std::fs::read_dir("/proc/self/task")?.count() > 1 {
        exit(work());
    }
    // SAFETY: with one thread, no lock is held and nothing is half changed in the copy.
    let copy = unsafe { libc::fork() };
    match copy {
        -1 => return Err(io::Error::last_os_error()),
        0 => exit(work()),
        _ => {}
    }
    let mut status = 0;
    // SAFETY: `status` is an integer to write to.
    while unsafe { libc::waitpid(copy, &raw mut status, 0) } == -1 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok(ExitStatus::from_raw(status))
}

/// Ends the process at once: libtorch takes long to wind down.
pub fn exit(code: i32) -> ! {
    // SAFETY: it runs no further code of this process.
    unsafe { libc::_exit(code) }
}
