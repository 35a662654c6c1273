#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| foldproof_fuzz::target::run("read_rules", bytes));
