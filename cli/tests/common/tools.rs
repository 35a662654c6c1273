use std::io::Write;
use std::process::Command;

/// Whether a program is installed whose `--version` says this. CI demands that it is.
pub fn has_tool(program: &str, version: &str) -> bool {
    let output = Command::new(program).arg("--version").output();
    let said = output.map(|output| [output.stdout, output.stderr].concat()).unwrap_or_default();
    has(program, String::from_utf8_lossy(&said).contains(version))
}

pub fn has(what: &str, is_found: bool) -> bool {
    if !is_found {
        assert!(std::env::var_os("FOLDPROOF_REQUIRE_TOOLS").is_none(), "{what} is missing");
        // The harness would capture `eprintln!`.
        let _ = writeln!(std::io::stderr(), "skipping a test, since {what} is missing");
    }
    is_found
}
