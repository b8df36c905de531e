use std::io::Cursor;

use image::{DynamicImage, GrayImage, ImageFormat, Luma, Rgba, RgbaImage};
use pa24_content::{Kept, crop, keep, shrink};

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

#[test]
fn a_crop_shows_the_same_place_as_the_upright_copy_however_the_photo_is_stored() {
    let stored = GrayImage::from_fn(400, 200, |x, y| Luma([(20 + x / 200 * 70 + y / 100 * 140) as u8]));
    let (folder, jpeg) = (tempfile::tempdir().unwrap(), encoded(stored, ImageFormat::Jpeg));
    let picture = |name: &str| opened(&std::fs::read(folder.path().join(name)).unwrap());
    for orientation in 1..=8 {
        let exif = b"\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0";
        let photo = file([&jpeg[..2], exif, &[orientation, 0, 0, 0, 0, 0, 0], &jpeg[2..]].concat());
        let Kept { original, copy, .. } = keep(photo.path(), folder.path(), 10).unwrap();
        assert_eq!((original.width, copy.width), if orientation < 5 { (400, 400) } else { (200, 200) });

        let (path, regions) = (folder.path().join(original.name), [[600, 100, 900, 300]]);
        let crops = crop(&path, &regions).unwrap();
        assert_eq!(crops, crop(&path, &regions).unwrap());
        assert_eq!((crops[0].width, crops[0].height), (copy.width * 3 / 10, copy.height / 5));
        let there = picture(&copy.name)[(copy.width * 3 / 4, copy.height / 5)][0];
        assert!(picture(&crops[0].name)[(9, 9)][0].abs_diff(there) < 10, "{orientation}");
    }
}

#[test]
fn a_page_is_a_whole_jpeg_png_or_webp() {
    let (folder, image) = (tempfile::tempdir().unwrap(), RgbaImage::new(64, 64));
    let kept = |bytes: &[u8]| keep(file(bytes).path(), folder.path(), 10);
    for (format, ending) in [(ImageFormat::Png, ".png"), (ImageFormat::WebP, ".webp")] {
        assert!(kept(&encoded(image.clone(), format)).unwrap().original.name.ends_with(ending));
    }
    assert_refused(kept(&encoded(image, ImageFormat::Gif)), "gif");
    let jpeg = std::fs::read(fixture("photo.jpg")).unwrap();
    assert_refused(kept(&jpeg[..jpeg.len() / 2]), "ends too early");
    // A phone's motion photo carries its video after the image.
    assert!(kept(&[&jpeg[..], b"ftypmp42"].concat()).is_ok());
}
