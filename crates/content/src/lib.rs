//! What is in a file: the text of a document, a photo that a model can take, and the words of a recording.
//!
//! Files come from other people, so the server parses none of them itself: it asks an [`Extractor`], which runs
//! each parser in a process that may fail alone. A file is known by its bytes, never by its name. Every
//! error is a sentence for the owner, with the cause and the next step.

mod child;
mod page;
mod photo;
mod speech;
mod text;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

pub use child::{Extractor, child};
pub use page::{Kept, Picture, Region, crop, keep};
pub use photo::shrink;
pub use speech::Transcriber;
pub use text::{Extract, text_of};

fn read(path: &Path, most_mib: u64) -> Result<Vec<u8>> {
    let unreadable = || format!("Send the file again, for {} cannot be read", path.display());
    let file = fs::metadata(path).with_context(unreadable)?;
    ensure!(file.is_file(), "{} is not a file", path.display());
    ensure!(file.len() > 0, "The file is empty. Save it and send it again");
    ensure!(file.len() <= most_mib << 20, "The file has {} bytes, over {most_mib} MiB. Send a smaller one", file.len());
    fs::read(path).with_context(unreadable)
}

/// The usual ending of such a file's name, if its first bytes tell.
fn format_of(bytes: &[u8]) -> Option<&'static str> {
    infer::get(bytes)
        .filter(|format| format.matcher_type() != infer::MatcherType::Text)
        .map(|format| format.extension())
}
