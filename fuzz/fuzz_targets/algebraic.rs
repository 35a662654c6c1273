#![no_main]

use foldproof_fuzz::{Sample, assert_sound};

libfuzzer_sys::fuzz_target!(|sample: Sample| assert_sound("algebraic", sample));
