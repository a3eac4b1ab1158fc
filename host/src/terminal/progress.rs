//! Progress of long work: a bar on a terminal, and a plain line now and then elsewhere.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use host_abi::Progress;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::duration;

pub static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

const LINE_INTERVAL: Duration = Duration::from_secs(15);
/// Quick work shows nothing.
const BAR_DELAY: Duration = Duration::from_millis(300);

pub struct Meter {
    name: String,
    unit: &'static str,
    /// When the first report came, and how much was done by then.
    start: Option<(Instant, u64)>,
    last_line: Instant,
    bar: Option<ProgressBar>,
}

impl Meter {
    pub fn new(name: &str, unit: &'static str) -> Self {
        Self { name: name.to_owned(), unit, start: None, last_line: Instant::now(), bar: None }
    }

    pub fn count(&mut self, done: u64, total: u64) {
        let note = String::new();
        self.show(&Progress { done, total, note });
    }

    pub fn show(&mut self, Progress { done, total, note }: &Progress) {
        let (began, done_before) = *self.start.get_or_insert((Instant::now(), *done));
        if began.elapsed() < BAR_DELAY || *done <= done_before {
            return;
        }
        let rate = (done - done_before) as f64 / began.elapsed().as_secs_f64();
        let left = Duration::try_from_secs_f64(total.saturating_sub(*done) as f64 / rate);
        let left = duration(left.unwrap_or(Duration::MAX));
        let status = format!("{rate:.1} {}/s, {left} left  {note}", self.unit);
        if !BARS.is_hidden() {
            let bar = self.bar.get_or_insert_with(|| new_bar(&self.name, *total));
            bar.set_position(*done);
            bar.set_message(status);
        } else if self.last_line.elapsed() >= LINE_INTERVAL {
            self.last_line = Instant::now();
            tracing::info!("{}: {done}/{total}, {}", self.name, status.trim_end());
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
            BARS.remove(bar);
        }
    }
}

fn new_bar(name: &str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} [{bar:20}] {wide_msg}");
    let style = style.expect("a valid template").progress_chars("=> ");
    let bar = BARS.add(ProgressBar::new(total));
    bar.with_style(style).with_prefix(name.to_owned())
}
