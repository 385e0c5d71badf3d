//! Reads a file as text: UTF-8, or the encoding that its byte order mark names. It may be gzipped.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{self, Path, PathBuf};

use encoding_rs::UTF_8;
use flate2::read::MultiGzDecoder;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::limits::{self, TextLimit, TooLarge};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// A file that cannot be used, and what to do about it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct BadFile(String);

impl BadFile {
    pub(crate) fn new(path: &Path, problem: impl ToString) -> Self {
        let file = if is_stdin(path) { Path::new("standard input") } else { path };
        Self(format!("{}: {}", file.display(), problem.to_string()))
    }

    /// For `text` from [`read_lossy`], when a replaced byte turns out to be in a value that matters.
    pub(crate) fn undecoded(path: &Path, text: &str) -> Self {
        Self::new(path, Unreadable::invalid_byte(text))
    }
}

/// Why a file gives no text. Each message follows the file's name.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("cannot be read: {0}. Check the path.")]
    Io(#[from] io::Error),
    #[error("holds {0}. Split it into smaller files.")]
    TooLarge(#[from] TooLarge),
    #[error("unpacks to {0}. Unpack it with gunzip first.")]
    TooLargeUnpacked(TooLarge),
    #[error("is a damaged gzip file ({0}). Download it again.")]
    DamagedGzip(io::Error),
    #[error("line {line} holds a byte that is not valid UTF-8. Save the file as UTF-8.")]
    InvalidByte { line: usize },
    #[error("is not text: line {line} holds a NUL byte. Save the file as UTF-8.")]
    NulByte { line: usize },
    #[error("is empty. Check the command that wrote it.")]
    Empty,
}

impl Unreadable {
    fn invalid_byte(decoded: &str) -> Self {
        Self::InvalidByte { line: line_of(char::REPLACEMENT_CHARACTER, decoded) }
    }
}

/// What to do with a byte that is not valid in the file's encoding.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum InvalidBytes {
    /// For a file that gives tags, parameters or other values, which must be exact.
    Refuse,
    /// With U+FFFD, for a file that is only searched.
    Replace,
}

/// Reads a file whose values must be exact, such as a Terraform plan. `-` is standard input.
pub(crate) fn read(path: &Path) -> Result<String, BadFile> {
    read_text(path, &limits::FILE, InvalidBytes::Refuse)
}

/// Reads a template or a file of settings, which has a far lower limit.
pub(crate) fn read_document(path: &Path) -> Result<String, BadFile> {
    read_text(path, &limits::DOCUMENT, InvalidBytes::Refuse)
}

/// Reads a log, events or a list of ARNs. A byte from another encoding becomes U+FFFD.
pub(crate) fn read_lossy(path: &Path) -> Result<String, BadFile> {
    read_text(path, &limits::FILE, InvalidBytes::Replace)
}

/// Reads a file that tagwarden wrote, such as a snapshot or an undo file, whatever its size.
pub(crate) fn read_saved(path: &Path) -> Result<String, BadFile> {
    saved_text(path).map_err(|problem| BadFile::new(path, problem))
}

fn read_text(path: &Path, limit: &TextLimit, invalid: InvalidBytes) -> Result<String, BadFile> {
    limited_text(path, limit, invalid).map_err(|problem| BadFile::new(path, problem))
}

fn limited_text(
    path: &Path,
    limit: &TextLimit,
    invalid: InvalidBytes,
) -> Result<String, Unreadable> {
    let mut bytes = first_bytes(open(path)?, limit)?;
    limit.check_size(bytes.len())?;
    if bytes.starts_with(&GZIP_MAGIC) {
        bytes = gunzip(&bytes, limit)?;
        limit.check_size(bytes.len())?;
    }
    let text = decode(&bytes, invalid)?;
    // A replaced byte takes three bytes as text.
    limit.check_size(text.len())?;
    limit.check_counts(&text)?;
    Ok(text)
}

fn saved_text(path: &Path) -> Result<String, Unreadable> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes)?;
    // tagwarden writes no gzip, and a small gzip file can unpack to more than memory holds.
    if bytes.starts_with(&GZIP_MAGIC) {
        bytes = gunzip(&bytes, &limits::FILE)?;
        limits::FILE.check_size(bytes.len()).map_err(Unreadable::TooLargeUnpacked)?;
    }
    decode(&bytes, InvalidBytes::Refuse)
}

/// The same for `./app.yaml`, `x/../app.yaml` and its absolute path, on every system.
pub(crate) fn portable_path(file: &Path) -> String {
    let absolute = path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let current = std::env::current_dir().unwrap_or_default();
    let mut plain = PathBuf::new();
    for part in absolute.strip_prefix(current).unwrap_or(&absolute) {
        if part == ".." && plain.file_name().is_some() {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain.to_string_lossy().replace(path::MAIN_SEPARATOR, "/")
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    if is_stdin(path) { Ok(Box::new(io::stdin())) } else { Ok(Box::new(File::open(path)?)) }
}

/// Stops one byte past the limit, which is enough to tell that there is too much.
fn first_bytes(reader: impl Read, limit: &TextLimit) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(((limit.mib as u64) << 20) + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn gunzip(bytes: &[u8], limit: &TextLimit) -> Result<Vec<u8>, Unreadable> {
    first_bytes(MultiGzDecoder::new(bytes), limit).map_err(Unreadable::DamagedGzip)
}

pub(crate) fn decode(bytes: &[u8], invalid: InvalidBytes) -> Result<String, Unreadable> {
    let (text, _, has_invalid_bytes) = UTF_8.decode(bytes);
    // A search of a binary file finds no fault, so it would pass for a clean log.
    if text.contains('\0') {
        return Err(Unreadable::NulByte { line: line_of('\0', &text) });
    }
    if has_invalid_bytes && invalid == InvalidBytes::Refuse {
        return Err(Unreadable::invalid_byte(&text));
    }
    if text.trim().is_empty() {
        return Err(Unreadable::Empty);
    }
    Ok(text.into_owned())
}

/// The number of the first line that holds `character`.
fn line_of(character: char, text: &str) -> usize {
    text.lines().take_while(|line| !line.contains(character)).count() + 1
}

/// Why a text is not one of tagwarden's own JSON formats, in a version that can be read.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BadFormat {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("it has no {0}")]
    NoVersion(&'static str),
    #[error("its {field} is {found}, and must be a plain {known}")]
    InvalidVersion { field: &'static str, found: String, known: u64 },
    #[error("version {0} needs a newer tagwarden")]
    NewerVersion(u64),
}

/// Parses one of tagwarden's own JSON formats, if the version in `field` is at most `known`.
pub(crate) fn versioned<T: DeserializeOwned>(
    text: &str,
    field: &'static str,
    known: u64,
) -> Result<T, BadFormat> {
    let fields: BTreeMap<String, &RawValue> = serde_json::from_str(text)?;
    let found = fields.get(field).ok_or(BadFormat::NoVersion(field))?.get();
    match found.parse::<u64>() {
        Ok(version) if version > known => Err(BadFormat::NewerVersion(version)),
        Ok(1..) => Ok(serde_json::from_str(text)?),
        _ => Err(BadFormat::InvalidVersion { field, found: found.to_owned(), known }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_size_limit_holds_for_the_decoded_text_too() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, vec![0xe9; 2 << 20]).unwrap();
        let text = limited_text(file.path(), &limits::DOCUMENT, InvalidBytes::Replace);
        assert!(matches!(text, Err(Unreadable::TooLarge(_))));
    }
}
