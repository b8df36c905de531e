//! Photos that are kept: the original, a copy for the model, and crops. Each file is named by its hash.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use image::metadata::Orientation::{self, *};
use image::{RgbImage, imageops};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::photo::{self, Photo};

/// Nothing can be read on less, and providers refuse such slivers.
const SHORTEST_SIDE: u32 = 32;
const WHOLE: u16 = 1000;

/// `name` is its file's, and the size is the upright one.
#[derive(Debug, PartialEq, Deserialize, Serialize)]
pub struct Picture {
    pub name: String,
    pub width: u32,
    pub height: u32,
    pub sha256: String,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Kept {
    pub original: Picture,
    pub copy: Picture,
    pub likeness: Vec<u8>,
    pub taken: Option<String>,
}

/// Left, top, right and bottom, in thousandths of the upright photo.
pub type Region = [u16; 4];

pub fn keep(source: &Path, folder: &Path, most_mib: u64) -> Result<Kept> {
    let bytes = crate::read(source, most_mib)?;
    let (format, mut photo) = (photo::still_format(&bytes)?, Photo::open(&bytes)?);
    let (width, height) = match photo.orientation {
        Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH => (photo.pixels.height(), photo.pixels.width()),
        _ => (photo.pixels.width(), photo.pixels.height()),
    };
    let (taken, copy) = (photo.exif.take().and_then(day_taken), photo.shrunk());
    ensure!(
        copy.width().min(copy.height()) >= SHORTEST_SIDE,
        "The image has {width}×{height} pixels, too small or too narrow to be a page. Photograph the page again"
    );
    Ok(Kept {
        original: save(folder, "original", format, &bytes, (width, height))?,
        copy: save(folder, "copy", "jpg", &photo::jpeg(&copy)?, copy.dimensions())?,
        likeness: likeness(&copy),
        taken,
    })
}

/// Writes them beside the original.
pub fn crop(original: &Path, regions: &[Region]) -> Result<Vec<Picture>> {
    let folder = original.parent().context("the photo has no folder")?;
    let Photo { pixels, orientation, .. } = Photo::open(&crate::read(original, 100)?)?;
    let crop = |region: &Region| {
        let [left, top, right, bottom] = region.map(|edge| edge.min(WHOLE));
        let (one, other) = (as_stored(left, top, orientation), as_stored(right, bottom, orientation));
        let ((x, width), (y, height)) = (span(one.0, other.0, pixels.width()), span(one.1, other.1, pixels.height()));
        let part = photo::presentable(pixels.crop_imm(x, y, width, height), orientation);
        save(folder, "crop", "jpg", &photo::jpeg(&part)?, part.dimensions())
    };
    regions.iter().map(crop).collect()
}

/// Where a point of the upright photo is among the stored pixels.
fn as_stored(x: u16, y: u16, orientation: Orientation) -> (u16, u16) {
    match orientation {
        NoTransforms => (x, y),
        FlipHorizontal => (WHOLE - x, y),
        FlipVertical => (x, WHOLE - y),
        Rotate180 => (WHOLE - x, WHOLE - y),
        Rotate90 => (y, WHOLE - x),
        Rotate270 => (WHOLE - y, x),
        Rotate90FlipH => (y, x),
        Rotate270FlipH => (WHOLE - y, WHOLE - x),
    }
}

/// The first pixel between two edges and how many there are, which is at least one.
fn span(one: u16, other: u16, side: u32) -> (u32, u32) {
    let pixel = |edge: u16| (u64::from(edge) * u64::from(side) / u64::from(WHOLE)) as u32;
    let start = pixel(one.min(other)).min(side - 1);
    (start, (pixel(one.max(other)) - start).max(1))
}

/// The file appears whole or not at all, and is on the disk before the ledger hears of it.
fn save(folder: &Path, kind: &str, format: &str, bytes: &[u8], (width, height): (u32, u32)) -> Result<Picture> {
    let sha256: String = Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect();
    let name = format!("{kind}-{}.{format}", &sha256[..16]);
    let write = || -> Result<()> {
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        draft.persist(folder.join(&name))?;
        Ok(())
    };
    write()
        .with_context(|| format!("Check the disk's space and permissions: {} cannot be written", folder.display()))?;
    Ok(Picture { name, width, height, sha256 })
}

/// For each cell of a 32 by 32 grid, whether it is clearly darker than the next in its row.
fn likeness(image: &RgbImage) -> Vec<u8> {
    let grid = imageops::grayscale(&imageops::thumbnail(image, 33, 32));
    let is_darker = |cell: u32| {
        let (x, y) = (cell % 32, cell / 32);
        grid[(x + 1, y)][0].saturating_sub(grid[(x, y)][0]) > 3
    };
    (0..128).map(|byte| (0..8).fold(0, |bits, bit| bits << 1 | u8::from(is_darker(byte * 8 + bit)))).collect()
}

fn day_taken(exif: Vec<u8>) -> Option<String> {
    let exif = exif::Reader::new().read_raw(exif).ok()?;
    let exif::Value::Ascii(texts) = &exif.get_field(exif::Tag::DateTimeOriginal, exif::In::PRIMARY)?.value else {
        return None;
    };
    let exif::DateTime { year, month, day, .. } = exif::DateTime::from_ascii(texts.first()?).ok()?;
    Some(format!("{year:04}-{month:02}-{day:02}"))
}
