//! Provides the pinned Z3 library.
//!
//! pip fetches and checks the Z3 project's wheel, so the user's mirror and proxy settings apply.
//! The library is kept in the user's data directory, where an installed binary can still find it
//! after the build directory is gone.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const VERSION: &str = "5.5.0.0";
const SONAME: &str = "libz3.so.5.5";
const REQUIREMENTS: &str = "z3-requirements.txt";

fn main() {
    println!("cargo::rerun-if-changed={REQUIREMENTS}");
    if env::var_os("CARGO_FEATURE_SYSTEM_Z3").is_none()
        && let Err(cause) = provide_z3()
    {
        println!(
            "cargo::error=could not get Z3 {VERSION}: {}",
            cause.to_string().replace('\n', " ")
        );
        println!(
            "cargo::error=install python3 with pip, or install Z3 and build with `--features system-z3`"
        );
    }
}

fn provide_z3() -> Result<(), Box<dyn Error>> {
    let architecture = env::var("CARGO_CFG_TARGET_ARCH")?;
    let platform = match (env::var("CARGO_CFG_TARGET_OS")?.as_str(), architecture.as_str()) {
        ("linux", "x86_64") => "manylinux_2_27_x86_64",
        ("linux", "aarch64") => "manylinux_2_38_aarch64",
        _ => return Err("it is pinned only for Linux on x86-64 and AArch64".into()),
    };
    let data = dirs::data_dir().ok_or("there is no home directory to keep it in")?;
    let directory = data.join("foldproof").join(format!("z3-{VERSION}-{architecture}"));
    let library = directory.join(SONAME);
    if !library.exists() {
        download(platform, &directory)?;
    }

    // Cargo puts OUT_DIR ahead of the system's directories, which may hold an older Z3.
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for name in ["libz3.so", SONAME] {
        fs::copy(&library, out.join(name))?;
    }
    println!("cargo::rerun-if-changed={}", library.display());
    println!("cargo::rustc-link-search=native={}", out.display());
    println!("cargo::metadata=directory={}", directory.display());
    Ok(())
}

fn download(platform: &str, directory: &Path) -> Result<(), Box<dyn Error>> {
    fs::create_dir_all(directory)?;
    let staging = tempfile::tempdir_in(directory)?;
    let pip = Command::new("python3")
        .args(["-m", "pip", "install", "--quiet", "--no-compile", "--no-deps", "--no-user"])
        .args([
            "--only-binary=:all:",
            "--platform",
            platform,
            "--require-hashes",
            "-r",
            REQUIREMENTS,
        ])
        .arg("--target")
        .arg(staging.path())
        .output()
        .map_err(|cause| format!("python3: {cause}"))?;
    if !pip.status.success() {
        return Err(String::from_utf8_lossy(&pip.stderr).into());
    }
    // A rename is atomic, so a concurrent build never sees half a library.
    Ok(fs::rename(staging.path().join("z3/lib").join(SONAME), directory.join(SONAME))?)
}
