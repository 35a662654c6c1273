//! Tells the binary where the pinned Z3 is. A library's link arguments do not reach its dependants.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if let Ok(directory) = std::env::var("DEP_FOLDPROOF_Z3_DIRECTORY") {
        for argument in ["-Xlinker", "-rpath", "-Xlinker", &directory] {
            println!("cargo::rustc-link-arg={argument}");
        }
    }
}
