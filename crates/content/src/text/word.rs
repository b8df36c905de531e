//! A .docx, with its tracked changes accepted: a line for each paragraph and each row of a table, then the notes.

use std::io::{Cursor, Read};

use anyhow::{Context, Result, anyhow, bail, ensure};
use roxmltree::{Document, Node};
use zip::ZipArchive;
use zip::result::ZipError;

use super::SEND_ANOTHER;

const MOST_XML: u64 = 64 << 20;
const DAMAGED: &str = "The Word file is damaged: save it again";

type Package<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub fn text(bytes: &[u8]) -> Result<String> {
    let damaged = |error| anyhow!("The file is a damaged .docx or zip ({error}). Save it and send it again");
    let mut package = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let Some(main) = main_part(&mut package)?.filter(|name| name.starts_with("word/")) else {
        bail!("A {} file cannot be read. {SEND_ANOTHER}", crate::format_of(bytes).unwrap_or("zip"));
    };
    let mut text = String::new();
    let notes = [part(&mut package, "word/footnotes.xml")?, part(&mut package, "word/endnotes.xml")?];
    for xml in [part(&mut package, &main)?.context(DAMAGED)?].into_iter().chain(notes.into_iter().flatten()) {
        text += &inside(Document::parse(&xml).context(DAMAGED)?.root());
    }
    Ok(text.trim().to_owned())
}

/// Not always `word/document.xml`.
fn main_part(package: &mut Package) -> Result<Option<String>> {
    let Some(xml) = part(package, "_rels/.rels")? else { return Ok(None) };
    let relations = Document::parse(&xml).context(DAMAGED)?;
    let is_main = |node: &Node| node.attribute("Type").is_some_and(|kind| kind.ends_with("/officeDocument"));
    let target = relations.descendants().find(is_main).and_then(|node| node.attribute("Target"));
    Ok(target.map(|target| target.trim_start_matches('/').to_owned()))
}

fn part(package: &mut Package, name: &str) -> Result<Option<String>> {
    let entry = match package.by_name(name) {
        Err(ZipError::FileNotFound) => return Ok(None),
        entry => entry.context(DAMAGED)?,
    };
    ensure!(entry.size() <= MOST_XML, "The Word file unpacks to more than {} MiB. Send a part of it", MOST_XML >> 20);
    let mut xml = String::new();
    entry.take(MOST_XML).read_to_string(&mut xml).context(DAMAGED)?;
    Ok(Some(xml))
}

fn inside(node: Node) -> String {
    node.children().map(shown).collect()
}

fn shown(node: Node) -> String {
    let id = || node.attributes().find(|attribute| attribute.name() == "id").map_or("", |id| id.value());
    match node.tag_name().name() {
        "t" => node.text().unwrap_or_default().into(),
        "tab" => "\t".into(),
        "br" | "cr" => "\n".into(),
        "noBreakHyphen" => "-".into(),
        "p" => inside(node) + "\n",
        "pPr" if node.children().any(|property| property.has_tag_name("numPr")) => "- ".into(),
        "tr" => inside(node).trim_end_matches(['|', ' ']).to_owned() + "\n",
        "tc" => inside(node).trim().replace('\n', " ") + " | ",
        "footnoteReference" | "endnoteReference" => format!("[{}]", id()),
        "footnote" | "endnote" => match inside(node).trim() {
            "" => String::new(),
            note => format!("[{}] {note}\n", id()),
        },
        // A fallback repeats its text box for older programs.
        "pPr" | "del" | "moveFrom" | "Fallback" => String::new(),
        _ => inside(node),
    }
}
