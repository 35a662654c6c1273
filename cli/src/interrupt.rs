//! Ctrl-C and SIGTERM, for the commands that have something to keep.

use anyhow::{Context, Result};
use signal_hook::consts::{SIGINT, SIGTERM};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on these signals do not end the process, so the caller must ask [`is_requested`].
pub fn catch() -> Result<()> {
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, REQUESTED.clone()).context("cannot catch signals")?;
    }
    Ok(())
}

pub fn is_requested() -> bool {
    REQUESTED.load(Relaxed)
}
