//! A photo as dsh takes it.

use std::io::Cursor;
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use image::codecs::jpeg::JpegEncoder;
use image::imageops::{self, FilterType};
use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, Rgb, RgbImage};

const LONGEST_SIDE: u32 = 2000;
const MOST_BYTES: usize = 7 << 19;
/// Admits the 108 megapixels of a phone's largest usual setting, within the child's memory.
const MOST_PIXELS: u64 = 120_000_000;

/// An upright JPEG of at most 2000 px a side and 3.5 MiB, without metadata. Of an animation, the first frame.
pub fn shrink(path: &Path) -> Result<Vec<u8>> {
    let bytes = crate::read(path, 100)?;
    match crate::format_of(&bytes) {
        Some("jpg" | "png" | "webp" | "gif") => {}
        Some("heif") => bail!("The photo is in HEIC format, which cannot be read. Send a JPEG, or a screenshot of it"),
        Some(format) => bail!("A {format} file cannot be read as an image. Send a JPEG, PNG, WebP or GIF"),
        None => bail!("The file is not an image, or is damaged. Send a JPEG, PNG, WebP or GIF"),
    }
    let damaged = |error: ImageError| match error {
        ImageError::Limits(_) => anyhow!("The image is too large to unpack. Send a smaller copy"),
        error => anyhow!("The image is damaged ({}). Send it again", error.to_string().trim()),
    };
    let mut decoder = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    ensure!(
        (1..=MOST_PIXELS).contains(&(u64::from(width) * u64::from(height))),
        "The image has {width}×{height} pixels, and the limit is {} million. Send a smaller copy",
        MOST_PIXELS / 1_000_000
    );
    let orientation = decoder.orientation().map_err(damaged)?;
    let mut photo = DynamicImage::from(fit(on_white(DynamicImage::from_decoder(decoder).map_err(damaged)?)));
    photo.apply_orientation(orientation);

    for quality in [85, 60, 30] {
        let mut jpeg = Vec::new();
        photo.write_with_encoder(JpegEncoder::new_with_quality(&mut jpeg, quality))?;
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

fn fit(image: RgbImage) -> RgbImage {
    let longest = image.width().max(image.height());
    if longest <= LONGEST_SIDE {
        return image;
    }
    let scaled = |side: u32| (u64::from(side) * u64::from(LONGEST_SIDE) / u64::from(longest)).max(1) as u32;
    imageops::resize(&image, scaled(image.width()), scaled(image.height()), FilterType::Triangle)
}
