use std::io::Cursor;

use image::{DynamicImage, GrayImage, ImageFormat, Rgba, RgbaImage};
use pa24_content::shrink;

use crate::{assert_refused, file, fixture};

fn opened(jpeg: &[u8]) -> GrayImage {
    image::load_from_memory_with_format(jpeg, ImageFormat::Jpeg).unwrap().into_luma8()
}

fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

#[test]
fn a_large_photo_comes_out_upright_and_small() {
    // Its one dark corner is stored at the top left, and is to be turned a quarter clockwise.
    let photo = opened(&shrink(&fixture("photo.jpg")).unwrap());
    assert_eq!(photo.dimensions(), (1500, 2000));
    assert!(photo[(1400, 100)][0] < 30 && photo[(100, 100)][0] > 225);
}

#[test]
fn a_small_image_keeps_its_size_and_what_is_clear_turns_white() {
    let image = RgbaImage::from_fn(64, 32, |x, _| Rgba([0, 0, 0, if x < 32 { 255 } else { 0 }]));
    for format in [ImageFormat::Png, ImageFormat::WebP, ImageFormat::Gif] {
        let photo = opened(&shrink(file(encoded(image.clone(), format)).path()).unwrap());
        assert_eq!(photo.dimensions(), (64, 32));
        assert!(photo[(8, 8)][0] < 30 && photo[(56, 8)][0] > 225, "{format:?}");
    }
}

#[test]
fn a_sliver_keeps_a_pixel() {
    let sliver = file(encoded(GrayImage::new(1, 9000), ImageFormat::Png));
    assert_eq!(opened(&shrink(sliver.path()).unwrap()).dimensions(), (1, 2000));
}

#[test]
fn what_cannot_be_shown_is_refused_by_name() {
    let mut vast = encoded(RgbaImage::new(1, 1), ImageFormat::Gif);
    vast[6..10].fill(0xff);
    let png = encoded(RgbaImage::new(64, 64), ImageFormat::Png);
    let cases: [(&[u8], &str); 6] = [
        (&vast, "65535×65535"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC"),
        (&png[..png.len() / 2], "damaged"),
        (b"\xff\xd8\xff and no more", "damaged"),
        (b"%PDF-1.7", "pdf"),
        (b"hello", "not an image"),
    ];
    for (bytes, hint) in cases {
        assert_refused(shrink(file(bytes).path()), hint);
    }
}
