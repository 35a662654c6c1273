//! Threads for work that calls the prover.

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

pub fn pool(threads: usize) -> Result<ThreadPool, ThreadPoolBuildError> {
    ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(foldproof_verify::stack_bytes())
        .build()
}
