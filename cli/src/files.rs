//! Reading and writing the user's files.

use crate::terminal::Diagnostics;
use anyhow::{Context, Result, anyhow, ensure};
use flate2::read::MultiGzDecoder;
use foldproof_ir::case::Case;
use foldproof_ir::syntax;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

/// Of any file that is read, once it is unpacked.
const MAX_MEBIBYTES: u64 = 128;

/// A file, unpacked if it ends in `.gz`, or standard input for `-`.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let read = || -> Result<_> {
        let (limit, mut bytes) = (MAX_MEBIBYTES << 20, Vec::new());
        let reader: Box<dyn Read> = match path {
            _ if path == "-" => Box::new(std::io::stdin()),
            _ if is_packed(path) => Box::new(MultiGzDecoder::new(File::open(path)?)),
            _ => Box::new(File::open(path)?),
        };
        reader.take(limit).read_to_end(&mut bytes)?;
        ensure!((bytes.len() as u64) < limit, "a file must be under {MAX_MEBIBYTES} MiB");
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_text(path: &Path) -> Result<String> {
    Ok(as_text(&path.display().to_string(), &read(path)?)?.into())
}

pub fn as_text<'b>(name: &str, bytes: &'b [u8]) -> Result<&'b str> {
    str::from_utf8(bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
        anyhow!("{name}:{line}: this is not UTF-8 text; save it as UTF-8")
    })
}

fn is_packed(path: &Path) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case("gz"))
}

/// Once it is unpacked.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    let unpacked = if is_packed(path) { &path.with_extension("") } else { path };
    unpacked.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// Every file below a directory, in a fixed order, leaving out hidden ones. A broken link
/// counts, so that reading it can fail.
pub fn files_below(directory: &Path) -> Result<Vec<PathBuf>> {
    let walk = walkdir::WalkDir::new(directory).sort_by_file_name().into_iter();
    let visible = walk.filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    });
    let paths = visible.map(|entry| Ok(entry?.into_path())).collect::<Result<Vec<_>>>()?;
    Ok(paths.into_iter().filter(|path| path.is_file() || !path.exists()).collect())
}

pub fn parse_cases(name: &str, text: &str) -> Result<Vec<Case>> {
    let cases =
        syntax::parse_cases(text).map_err(|errors| Diagnostics::new(name, text, &errors))?;
    ensure!(!cases.is_empty(), "{name} has no function");
    Ok(cases)
}

pub fn read_cases(path: &Path) -> Result<Vec<Case>> {
    parse_cases(&path.display().to_string(), &read_text(path)?)
}

/// A file that no one sees until it is given its name.
fn draft(directory: &Path, bytes: &[u8]) -> std::io::Result<tempfile::NamedTempFile> {
    std::fs::create_dir_all(directory)?;
    let mut file = tempfile::Builder::new().make_in(directory, |path| File::create_new(path))?;
    file.write_all(bytes)?;
    // A full disk may show only now.
    file.as_file().sync_all().map(|()| file)
}

/// Finds out now whether [`save`] could make a file in this directory, and leaves nothing behind.
pub fn ensure_writable(directory: &Path) -> Result<()> {
    let absolute = std::path::absolute(directory)?;
    let existing = absolute.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(directory);
    let probe = tempfile::tempfile_in(existing);
    probe.map(drop).with_context(|| format!("cannot save anything in {}", directory.display()))
}

pub fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    let saved =
        draft(path.parent().unwrap_or(path), bytes).and_then(|file| Ok(file.persist(path)?));
    saved.map(drop).with_context(|| format!("cannot save {}", path.display()))
}

/// Saves text under a name that no other text has, and returns the path. The file appears whole or
/// not at all.
pub fn save_new(directory: &Path, stem: &str, text: &str) -> Result<PathBuf> {
    let save = || {
        let mut file = draft(directory, text.as_bytes())?;
        for attempt in 1.. {
            let path = directory.join(if attempt == 1 {
                format!("{stem}.ssa")
            } else {
                format!("{stem}-{attempt}.ssa")
            });
            match file.persist_noclobber(&path) {
                Ok(_) => return Ok(path),
                Err(taken) if taken.error.kind() != std::io::ErrorKind::AlreadyExists => {
                    return Err(taken.error);
                }
                Err(_) if std::fs::read(&path).is_ok_and(|saved| saved == text.as_bytes()) => {
                    return Ok(path);
                }
                Err(taken) => file = taken.file,
            }
        }
        unreachable!("some name is free")
    };
    save().map_err(|error| {
        anyhow!("cannot save this case in {}: {error}\n{}", directory.display(), text.trim_end())
    })
}
