//! Opens a photo, and makes of it one that dsh takes.

use std::io::Cursor;
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, Rgb, RgbImage};

const LONGEST_SIDE: u32 = 2000;
const MOST_BYTES: usize = 7 << 19;
/// Admits the 108 megapixels of a phone's largest usual setting, within the child's memory.
const MOST_PIXELS: u64 = 120_000_000;

/// An upright JPEG of at most 2000 px a side and 3.5 MiB, without metadata. Of an animation, the first frame.
pub fn shrink(path: &Path) -> Result<Vec<u8>> {
    let bytes = crate::read(path, 100)?;
    if crate::format_of(&bytes) != Some("gif") {
        still_format(&bytes)?;
    }
    jpeg(&Photo::open(&bytes)?.shrunk())
}

/// The usual ending of its name, if it is a JPEG, PNG or WebP.
pub(crate) fn still_format(bytes: &[u8]) -> Result<&'static str> {
    match crate::format_of(bytes) {
        Some("jpg") if is_cut_short(bytes) => bail!("The image is damaged (it ends too early). Send it again"),
        Some(format @ ("jpg" | "png" | "webp")) => Ok(format),
        Some("heif") => bail!("The photo is in HEIC format, which cannot be read. Send a JPEG, or a screenshot of it"),
        Some(format) => bail!("A {format} file cannot be read as a photo. Send a JPEG, PNG or WebP"),
        None => bail!("The file is not an image, or is damaged. Send a JPEG, PNG or WebP"),
    }
}

/// The decoder would fill the rest with grey. The segments before the first scan are skipped, since a thumbnail in
/// one has an end marker of its own.
fn is_cut_short(jpeg: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    let mut rest = &jpeg[2..];
    while let [0xff, marker @ 0xc0..=0xfe, high, low, ..] = *rest
        && marker != START_OF_SCAN
    {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !rest.windows(2).any(|pair| pair == [0xff, 0xd9])
}

/// Its pixels stay as they are stored, since turning all of them would double the memory.
pub(crate) struct Photo {
    pub pixels: DynamicImage,
    pub orientation: Orientation,
    pub exif: Option<Vec<u8>>,
}

impl Photo {
    pub fn open(bytes: &[u8]) -> Result<Photo> {
        let damaged = |error: ImageError| match error {
            ImageError::Limits(_) => anyhow!("The image is too large to unpack. Send a smaller copy"),
            error => anyhow!("The image is damaged ({}). Send it again", error.to_string().trim()),
        };
        let mut decoder =
            ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder().map_err(damaged)?;
        let (width, height) = decoder.dimensions();
        ensure!(
            (1..=MOST_PIXELS).contains(&(u64::from(width) * u64::from(height))),
            "The image has {width}×{height} pixels, and the limit is {} million. Send a smaller copy",
            MOST_PIXELS / 1_000_000
        );
        let (exif, orientation) = (decoder.exif_metadata().map_err(damaged)?, decoder.orientation().map_err(damaged)?);
        Ok(Photo { pixels: DynamicImage::from_decoder(decoder).map_err(damaged)?, orientation, exif })
    }

    pub fn shrunk(self) -> RgbImage {
        presentable(self.pixels, self.orientation)
    }
}

/// Upright, opaque and within dsh's limit.
pub(crate) fn presentable(mut image: DynamicImage, orientation: Orientation) -> RgbImage {
    if image.width().max(image.height()) > LONGEST_SIDE {
        // It averages whole pixels. A filter would need 96 MB more for 12 megapixels.
        image = image.thumbnail(LONGEST_SIDE, LONGEST_SIDE);
    }
    image.apply_orientation(orientation);
    on_white(image)
}

pub(crate) fn jpeg(image: &RgbImage) -> Result<Vec<u8>> {
    for quality in [85, 60, 30] {
        let mut jpeg = Vec::new();
        image.write_with_encoder(JpegEncoder::new_with_quality(&mut jpeg, quality))?;
        if jpeg.len() <= MOST_BYTES {
            return Ok(jpeg);
        }
    }
    bail!("The image does not fit in 3.5 MiB. Send a smaller copy")
}

/// JPEG has no transparency, and dark text on nothing would turn into dark text on black.
fn on_white(image: DynamicImage) -> RgbImage {
    if !image.color().has_alpha() {
        return image.into_rgb8();
    }
    let image = image.into_rgba8();
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, alpha] = image.get_pixel(x, y).0.map(u32::from);
        Rgb([red, green, blue].map(|channel| (255 - (255 - channel) * alpha / 255) as u8))
    })
}
