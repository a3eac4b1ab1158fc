//! Logs and progress, on their way to the host.

use std::fmt::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

use host_abi::{Event, Level, Progress};
use tracing::Subscriber;
use tracing::field::Field;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;

/// Takes an event, and says whether to go on.
type Sink = Box<dyn Fn(&[u8]) -> bool + Send + Sync>;

static SINK: RwLock<Option<Sink>> = RwLock::new(None);
static MUST_STOP: AtomicBool = AtomicBool::new(false);

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

pub fn connect(sink: Option<Sink>) {
    // The plugin has a `tracing` of its own. This fails only where it is set up already.
    tracing_subscriber::registry().with(Forward).try_init().ok();
    *SINK.write().unwrap_or_else(PoisonError::into_inner) = sink;
}

pub fn send(event: &Event) {
    if let (Ok(Some(sink)), Ok(bytes)) = (SINK.read().as_deref(), serde_json::to_vec(event)) {
        MUST_STOP.fetch_or(!sink(&bytes), Ordering::Relaxed);
    }
}

/// Whether the host has answered an event by asking a training to stop.
pub fn must_stop() -> bool {
    MUST_STOP.load(Ordering::Relaxed)
}

struct Forward;

impl<S: Subscriber> Layer<S> for Forward {
    fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, S>) {
        let mut line = String::new();
        event.record(&mut |_: &Field, value: &dyn fmt::Debug| {
            write!(line, "{value:?}").ok();
        });
        let level = match *event.metadata().level() {
            tracing::Level::ERROR | tracing::Level::WARN => Level::Warning,
            tracing::Level::INFO => Level::Info,
            _ => Level::Debug,
        };
        send(&Event::Log(level, line));
    }
}

/// Counts a task's images, from any thread.
pub struct Meter(Mutex<(Progress, Instant)>);

impl Meter {
    pub fn new(total: usize) -> Self {
        Self::starting_at(0, total)
    }

    pub fn starting_at(done: usize, total: usize) -> Self {
        let progress = Progress { done: done as u64, total: total as u64, note: String::new() };
        send(&Event::Progress(progress.clone()));
        Self(Mutex::new((progress, Instant::now())))
    }

    pub fn note(&self, note: String) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).0.note = note;
    }

    pub fn advance(&self, images: usize) {
        let (progress, sent) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        progress.done += images as u64;
        if sent.elapsed() >= PROGRESS_INTERVAL {
            *sent = Instant::now();
            send(&Event::Progress(progress.clone()));
        }
    }
}
