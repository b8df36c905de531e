//! Good and bad files of each kind.

mod child;
mod photos;
mod speech;
mod texts;

use std::fmt::Debug;
use std::io::Write;
use std::path::PathBuf;

use tempfile::NamedTempFile;

fn fixture(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/files").join(name)
}

/// Its name tells nothing of its format.
fn file(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

#[track_caller]
fn assert_refused(outcome: anyhow::Result<impl Debug>, hint: &str) {
    let error = format!("{:#}", outcome.expect_err(hint));
    assert!(error.contains(hint), "{error}");
}
