//! Carries the writing and reading back of documents to the Feishu client.

use std::io::ErrorKind;

use anyhow::Context;
use pa24_feishu::{contents, writing as wire};
use sha2::{Digest, Sha256};

use super::causes;
use super::content::locate;
use super::feishu::{Outcome, converted};
use crate::engine::Call;
use crate::wit::documents::{Block, Frame, Host, Image, Listed, Made, Seen};
use crate::wit::feishu::Error;

/// Feishu takes no larger image.
const LARGEST_IMAGE: u64 = 20 << 20;

impl Host for Call {
    async fn create(&mut self, folder: String, title: String) -> Outcome<Made> {
        self.with_client(|client| async move { client.create_document(&folder, &title).await.map(Made::from) }).await
    }

    async fn made_since(&mut self, folder: String, since: i64) -> Outcome<Vec<Listed>> {
        let found = self.with_client(|client| async move { client.documents_made_since(&folder, since).await }).await?;
        Ok(found.map(|found| found.into_iter().map(|(made, title)| Listed { made: made.into(), title }).collect()))
    }

    async fn append(&mut self, token: String, blocks: Vec<Block>, key: String) -> Outcome<()> {
        self.with_client(|client| async move { client.append_blocks(&token, &converted(blocks), &key).await }).await
    }

    async fn texts(&mut self, token: String) -> Outcome<Vec<String>> {
        self.with_client(|client| async move { client.block_texts(&token).await }).await
    }

    async fn read(&mut self, token: String) -> Outcome<Option<Vec<Seen>>> {
        self.with_client(|client| async move { Ok(client.document_contents(&token).await?.map(converted)) }).await
    }

    async fn revision(&mut self, token: String) -> Outcome<Option<i64>> {
        self.with_client(|client| async move { client.document_revision(&token).await }).await
    }

    async fn upload(&mut self, token: String, block: String, path: String) -> Outcome<String> {
        let bytes = match self.image(&path).await.and_then(|bytes| bytes.with_context(|| format!("{path} is gone"))) {
            Ok(bytes) => bytes,
            Err(error) => return Ok(Err(Error::Refused(causes(error)))),
        };
        let name = path.rsplit('/').next().unwrap_or_default();
        self.with_client(|client| async move { client.upload_image(&token, &block, name, &bytes).await }).await
    }

    async fn show(&mut self, token: String, images: Vec<(Frame, Image)>) -> Outcome<()> {
        let placed =
            |(Frame { block, medium }, Image { width, height, .. })| wire::Placement { block, medium, width, height };
        let images: Vec<_> = images.into_iter().map(placed).collect();
        self.with_client(|client| async move { client.show_images(&token, &images).await }).await
    }

    async fn hash_of(&mut self, path: String) -> wasmtime::Result<Result<Option<String>, String>> {
        let hex = |bytes| Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect();
        Ok(self.image(&path).await.map(|bytes| bytes.map(hex)).map_err(causes))
    }

    async fn delete(&mut self, token: String) -> Outcome<()> {
        self.with_client(|client| async move { client.delete_document(&token).await }).await
    }
}

impl Call {
    /// None if the workspace has no such file.
    async fn image(&mut self, path: &str) -> anyhow::Result<Option<Vec<u8>>> {
        let file = locate(&self.shim.home.workspace, path)?;
        match file.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Ok(found) if !found.is_file() || found.len() > LARGEST_IMAGE => {
                anyhow::bail!("{path} is no image of up to 20 MiB")
            }
            _ => tokio::fs::read(file).await.map(Some).with_context(|| format!("cannot read {path}")),
        }
    }
}

impl From<contents::Seen> for Seen {
    fn from(seen: contents::Seen) -> Seen {
        match seen {
            contents::Seen::Title(text) => Seen::Title(text),
            contents::Seen::Heading(text) => Seen::Heading(text),
            contents::Seen::Paragraph(text) => Seen::Paragraph(text),
            contents::Seen::Bullet(text) => Seen::Bullet(text),
            contents::Seen::Image { block, medium } => Seen::Image(Frame { block, medium }),
        }
    }
}

impl From<wire::Made> for Made {
    fn from(wire::Made { token, link }: wire::Made) -> Made {
        Made { token, link }
    }
}

impl From<Block> for wire::Block {
    fn from(block: Block) -> wire::Block {
        match block {
            Block::Heading(text) => wire::Block::Heading(text),
            Block::Paragraph(text) => wire::Block::Paragraph(text),
            Block::Bullet(text) => wire::Block::Bullet(text),
            Block::Image(_) => wire::Block::Image,
        }
    }
}
