//! Progress on standard error: a bar on a terminal, and now and then a line in a log.

use indicatif::{ProgressBar, ProgressStyle};
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const SECONDS_BETWEEN_LINES: u64 = 2;

pub struct Progress {
    bar: ProgressBar,
    /// The number of seconds after which the next line is due.
    due: AtomicU64,
}

impl Progress {
    /// Counts `things`, such as "rules proved", up to a total if there is one.
    pub fn new(things: &'static str, total: Option<u64>) -> Progress {
        let (bar, template) = match total {
            Some(total) => {
                (ProgressBar::new(total), "{wide_bar} {human_pos}/{human_len} {msg}, {elapsed}")
            }
            None => (ProgressBar::no_length(), "{human_pos} {msg}, {elapsed}"),
        };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        Progress {
            bar: bar.with_style(style).with_message(things),
            due: SECONDS_BETWEEN_LINES.into(),
        }
    }

    pub fn advance(&self) {
        self.bar.inc(1);
        let seconds = self.bar.elapsed().as_secs();
        // The gap grows, so that a long run does not flood its log.
        let next = seconds + SECONDS_BETWEEN_LINES.max(seconds / 4);
        if self.due.fetch_update(Relaxed, Relaxed, |due| (due <= seconds).then_some(next)).is_ok()
            && self.bar.is_hidden()
        {
            let total = self.bar.length().map(|total| format!("/{total}")).unwrap_or_default();
            let _ = writeln!(
                std::io::stderr(),
                "{}{total} {}, {seconds} s",
                self.bar.position(),
                self.bar.message()
            );
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
