use std::future::ready;
use std::sync::{Arc, Mutex};

use pa24_feishu::{Document, Error, OwnerToken, document_links};
use serde_json::json;

use crate::support::World;

/// The host is never called: the path alone is read.
fn link(path: &str) -> String {
    format!("https://acme.feishu.cn/{path}")
}

async fn world_with(readers: &str) -> World {
    let world = World::new(json!({})).await;
    let document = json!({ "token": "doc", "wiki_token": "page", "title": "周报", "text": "进度", "readers": readers });
    world.post("document", document).await;
    world
}

/// Offers the owner's tokens in turn. Also gives what each was asked with.
async fn read(world: &World, path: &str, tokens: &[&str]) -> (Result<Document, Error>, Vec<Option<String>>) {
    let (asked, tokens) =
        (Arc::new(Mutex::new(Vec::new())), Vec::from_iter(tokens.iter().map(|token| token.to_string())));
    let record = asked.clone();
    let owner: OwnerToken = Arc::new(move |rejected| {
        let mut asked = record.lock().unwrap();
        asked.push(rejected);
        Box::pin(ready(tokens.get(asked.len() - 1).cloned()))
    });
    let outcome = world.client.read_document(&link(path), owner).await;
    (outcome, asked.lock().unwrap().clone())
}

fn report() -> Result<Document, Error> {
    Ok(Document { title: "周报".into(), text: "进度".into() })
}

#[tokio::test]
async fn only_links_to_documents_on_known_hosts_are_found() {
    let world = World::new(json!({})).await;
    let own = format!("{}/docx/own", world.simulator.url());
    let text = format!(
        "看https://a.feishu.cn/docx/A1?from=x，和[这个](https://b.sg.larksuite.com/wiki/B2). https://a.feishu.cn/docx/A1 \
         https://a.feishu.cn/sheets/C3. {own} https://notfeishu.cn/docx/x https://feishu.cn.example.com/docx/x \
         https://a.feishu.cn@example.com/docx/x https://example.com/?https://a.feishu.cn/docx/x \
         https://a.feishu.cn/wiki/settings/1 https://a.feishu.cn/docx/ https://a.feishu.cn/docx/..%2Fx"
    );
    let found = [
        "https://a.feishu.cn/docx/A1?from=x",
        "https://b.sg.larksuite.com/wiki/B2",
        "https://a.feishu.cn/sheets/C3",
        &own,
    ];
    assert_eq!(document_links(&text, Some(&world.client)), found);
    assert_eq!(document_links(&text, None), found[..3]);
}

#[tokio::test]
async fn the_bot_reads_what_it_may_without_the_owner() {
    let world = world_with("bot").await;
    for path in ["docx/doc", "wiki/page#part"] {
        assert_eq!(read(&world, path, &[]).await, (report(), vec![]));
    }
    assert_eq!(world.report().await["metered"], 4);
}

#[tokio::test]
async fn the_owners_token_is_tried_next_and_renewed_once() {
    let world = world_with("owner").await;
    let login = world.post("account/token", json!({})).await;
    let good = login["access_token"].as_str().unwrap();
    for path in ["docx/doc", "wiki/page"] {
        assert_eq!(read(&world, path, &[good]).await, (report(), vec![None]));
        assert_eq!(read(&world, path, &["u-old", good]).await, (report(), vec![None, Some("u-old".into())]));
        let (outcome, asked) = read(&world, path, &["u-old", "u-older", good]).await;
        assert_eq!((outcome.is_err(), asked.len()), (true, 2));
    }
}

#[tokio::test]
async fn what_cannot_be_read_is_refused_with_its_cause() {
    let world = world_with("nobody").await;
    let sheet = json!({ "token": "s", "wiki_token": "sums", "obj_type": "sheet", "title": "", "text": "" });
    world.post("document", sheet).await;
    let cases = [
        ("docx/doc", "Add the bot"),
        ("wiki/page", "Add the bot"),
        ("docx/none", "no such document"),
        ("wiki/sums", "\"sheet\""),
        ("base/b", "\"base\""),
        ("calendar/c", "no link"),
    ];
    for (path, hint) in cases {
        let error = read(&world, path, &[]).await.0.unwrap_err();
        assert!(matches!(&error, Error::Refused(cause) if cause.contains(hint)), "{error:?}");
    }
}
