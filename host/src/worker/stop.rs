//! Ctrl-C and SIGTERM: each training saves its state, and then the host ends as the signal asks.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError, Weak};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

pub const SIGNALS: [i32; 2] = [SIGINT, SIGTERM];

/// The sockets of the workers that train.
static TRAININGS: Mutex<Vec<Weak<UnixStream>>> = Mutex::new(Vec::new());
static IS_STOPPING: AtomicBool = AtomicBool::new(false);

/// Until the socket is dropped, a signal waits for its worker.
pub fn wait_for(socket: &Arc<UnixStream>) {
    static WATCH: Once = Once::new();
    trainings().push(Arc::downgrade(socket));
    WATCH.call_once(|| {
        if let Ok(signals) = Signals::new(SIGNALS) {
            thread::spawn(|| watch(signals));
        }
    });
}

/// Never returns once a signal has come, since its thread ends the process.
pub fn stand_by() {
    while IS_STOPPING.load(Ordering::Relaxed) {
        thread::park();
    }
}

fn trainings() -> MutexGuard<'static, Vec<Weak<UnixStream>>> {
    let mut trainings = TRAININGS.lock().unwrap_or_else(PoisonError::into_inner);
    trainings.retain(|socket| socket.strong_count() > 0);
    trainings
}

fn watch(mut signals: Signals) {
    let Some(signal) = signals.forever().next() else { return };
    IS_STOPPING.store(true, Ordering::Relaxed);
    tracing::info!("stopping; the same command goes on from here");
    // A second signal does not wait.
    while !trainings().is_empty() && signals.pending().next().is_none() {
        for socket in trainings().iter().filter_map(Weak::upgrade) {
            writeln!(&*socket).ok();
        }
        thread::sleep(Duration::from_millis(50));
    }
    emulate_default_handler(signal).ok();
}
