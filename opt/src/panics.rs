//! Turns a pass's panic into a value.

use std::cell::Cell;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

/// What [`catch_panic`] caught. It prints on one line.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Panic {
    /// As the panic gave it, perhaps on several lines.
    pub message: String,
    /// The file, line and column.
    pub location: String,
}

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    static LOCATION: Cell<Option<String>> = const { Cell::new(None) };
}

/// Runs `work`, and prints nothing if it panics. What it was changing may then be half changed: a
/// pass must be made anew, and a function must not be used.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    // Only a hook is told the location. Panics elsewhere still reach the hook that was there.
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| match IS_CATCHING.get() {
            true => LOCATION.set(info.location().map(ToString::to_string)),
            false => earlier(info),
        }));
    });

    let was_catching = IS_CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(was_catching);
    result.map_err(|payload| {
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(payload.downcast_ref::<&str>().copied());
        Panic {
            message: message.unwrap_or("no message").into(),
            location: LOCATION.take().unwrap_or_else(|| "an unknown place".into()),
        }
    })
}

impl fmt::Display for Panic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // A failed `assert_eq!` has several lines, and a report has one for each symptom.
        let lines: Vec<_> = self.message.lines().map(str::trim).collect();
        write!(f, "the pass panics at {}: {}", self.location, lines.join("; "))
    }
}
