//! Carries the writing of documents to the Feishu client.

use pa24_feishu::writing as wire;

use super::feishu::{Outcome, converted};
use crate::engine::Call;
use crate::wit::documents::{Block, Host, Listed, Made};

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

    async fn delete(&mut self, token: String) -> Outcome<()> {
        self.with_client(|client| async move { client.delete_document(&token).await }).await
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
        }
    }
}
