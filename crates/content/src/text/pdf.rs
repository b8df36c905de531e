//! A PDF's glyphs in the order drawn, with spaces and line ends where their positions show them.

use anyhow::{Result, anyhow, ensure};
use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::hayro_syntax::{LoadPdfError, Pdf};
use hayro_interpret::kurbo::{Affine, BezPath, Point, Rect};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, SoftMask, interpret_page,
};
use unicode_normalization::UnicodeNormalization;

/// The size of a glyph in its own space.
const EM: f64 = 1000.0;

/// Stops at the first page that takes it past `most` characters.
pub fn text(bytes: Vec<u8>, most: usize) -> Result<String> {
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => anyhow!("The PDF is encrypted. Send a copy without a password"),
        LoadPdfError::Invalid => anyhow!("The PDF is damaged. Export it again"),
    })?;
    let cache = InterpreterCache::new();
    let (mut pages, mut known, mut unknown, mut length) = (Vec::new(), 0, 0, 0);
    for (index, page) in pdf.pages().iter().enumerate() {
        let (width, height) = page.render_dimensions();
        let area = Rect::new(0.0, 0.0, width.into(), height.into());
        let mut context = Context::new(Affine::IDENTITY, area, &cache, pdf.xref(), InterpreterSettings::default());
        let mut sheet = Sheet::default();
        interpret_page(page, &mut context, &mut sheet);

        let text = sheet.text.trim();
        unknown += text.matches(char::REPLACEMENT_CHARACTER).count();
        known += text.matches(char::is_alphanumeric).count();
        length += text.chars().count();
        match text {
            "" if sheet.has_image => pages.push(format!("[Page {} is a picture, and was not read]", index + 1)),
            "" => {}
            text => pages.push(text.to_owned()),
        }
        if length > most {
            break;
        }
    }
    ensure!(length > 0, "The PDF has no text: it seems to be a scan. Send its pages as images, or run OCR on it");
    ensure!(known >= unknown, "The PDF's fonts do not say which characters they show. Send its pages as images");
    Ok(pages.join("\n\n"))
}

#[derive(Default)]
struct Sheet {
    text: String,
    has_image: bool,
    last: Option<Placed>,
}

struct Placed {
    transform: Affine,
    advance: f64,
    characters: String,
}

impl Sheet {
    fn add(&mut self, next: Placed) {
        if let Some(last) = &self.last {
            let at = last.transform.inverse() * next.transform * Point::ZERO;
            // Bold is often faked by printing twice.
            if at.to_vec2().length() < 0.08 * EM && next.characters == last.characters {
                return;
            }
            let spaced = self.text.ends_with(char::is_whitespace) || next.characters.starts_with(char::is_whitespace);
            if at.y.abs() > 0.7 * EM {
                self.text.push('\n');
            } else if !spaced && (at.x > last.advance + 0.15 * EM || at.x < -EM) {
                self.text.push(' ');
            }
        }
        for character in next.characters.chars() {
            match character {
                // Fonts share a glyph between a character and its radical, and name ligatures as one character.
                '\u{2e80}'..='\u{2fdf}' | '\u{fb00}'..='\u{fb06}' => self.text.extend(character.nfkc()),
                '\0' => self.text.push(char::REPLACEMENT_CHARACTER),
                _ => self.text.push(character),
            }
        }
        self.last = Some(next);
    }
}

impl Device<'_> for Sheet {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, '_>, props: DrawProps<'_>, _: &DrawMode) {
        // Text that is filled and stroked comes twice.
        let end = run.glyphs().last().map(|glyph| props.transform * glyph.transform());
        if end == self.last.as_ref().map(|last| last.transform) {
            return;
        }
        for glyph in run.glyphs() {
            let advance = match &**glyph {
                Glyph::Outline(glyph) => glyph.advance_width(),
                Glyph::Type3(glyph) => glyph.advance_width(),
            };
            let characters = match glyph.as_unicode() {
                Some(BfString::Char(character)) => character.into(),
                Some(BfString::String(characters)) => characters,
                None => char::REPLACEMENT_CHARACTER.into(),
            };
            let transform = props.transform * glyph.transform();
            self.add(Placed { transform, advance: advance.map_or(EM, f64::from), characters });
        }
    }

    fn draw_image(&mut self, _: Image<'_, '_>, _: ImageDrawProps<'_>) {
        self.has_image = true;
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'_>, _: &DrawMode) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'_>>, _: BlendMode, _: bool, _: bool) {}
    fn pop_transparency_group(&mut self) {}
}
