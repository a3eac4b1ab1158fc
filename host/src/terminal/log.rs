//! Log lines on stderr, kept clear of the progress bars.

use std::fmt::{self, Write as _};
use std::io::{self, Write as _};

use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;

use super::answer::printable;
use super::progress::BARS;

pub fn start_log(verbose: bool) {
    let level = if verbose { Level::DEBUG } else { Level::INFO };
    let filter = LevelFilter::from_level(level);
    tracing_subscriber::registry().with(filter).with(Lines).init();
}

struct Lines;

impl<S: Subscriber> Layer<S> for Lines {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut line = String::from(match *event.metadata().level() {
            Level::ERROR => "error: ",
            Level::WARN => "warning: ",
            _ => "",
        });
        event.record(&mut |_: &Field, value: &dyn fmt::Debug| {
            write!(line, "{value:?}").ok();
        });
        // A closed stderr is no reason to stop the work.
        BARS.suspend(|| writeln!(io::stderr(), "{}", printable(&line)).ok());
    }
}
