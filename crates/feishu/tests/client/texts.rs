use pa24_feishu::{Body, inert};
use pa24_simulator::OWNER_CHAT;
use serde_json::json;

use crate::support::{World, owner_chat};

#[tokio::test]
async fn events_and_history_give_all_the_text() {
    let (world, mut listener) = World::online(json!({})).await;
    let mentions = json!([
        { "key": "@_user_1", "id": "ou_a", "name": "小王" },
        { "key": "@_user_10", "id": "ou_b", "name": "@_user_1" },
    ]);
    let row = |text: &str| json!([{ "tag": "text", "text": text }]);
    let rich = json!({ "title": "清单", "content": [
        [{ "tag": "text", "text": "- " }, { "tag": "text", "text": "牛奶", "style": ["bold"] }],
        [{ "tag": "a", "text": "文档", "href": "https://example.com/d" }, { "tag": "at", "user_id": "@_user_1" }],
        [{ "tag": "img", "image_key": "img_1" }, { "tag": "emotion", "emoji_type": "SMILE" }],
        [{ "tag": "hr" }],
        [{ "tag": "code_block", "language": "SH", "text": "ls\n  -l" }],
        [{ "tag": "at", "user_id": "@_all" }, { "tag": "some_day", "text": " new" }],
    ] });
    let cases = [
        ("text", json!({ "text": "@_user_1 @_user_10 @_user_2 @_all a@_b" }), "@小王 @@_user_1 @_user_2 @all a@_b"),
        ("post", rich, "清单\n- 牛奶\n文档 (https://example.com/d)@小王\n[SMILE]\n---\nls\n  -l\n@all new"),
        ("post", json!({ "en_us": { "content": [row("en")] }, "zh_cn": { "content": [row("中")] } }), "中"),
        ("post", json!({ "ja_jp": { "title": "題", "content": [] } }), "題"),
        (
            "post",
            json!({ "content": [row("old")], "content_v2": [[{ "tag": "md", "text": "1. @_user_1" }]] }),
            "1. @小王",
        ),
        ("post", json!({ "content": [row("old")], "content_v2": [] }), "old"),
        ("post", json!({ "content": [7, [null]] }), ""),
        ("text", json!(""), ""),
        ("image", json!({ "image_key": "img_1" }), ""),
    ];
    for (kind, content, text) in &cases {
        world.write(json!({ "message_type": kind, "content": content, "mentions": mentions })).await;
        let message = listener.store().await;
        assert_eq!((&*message.kind, &*message.text), (*kind, *text));
    }
    let history = world.client.history(OWNER_CHAT, 0).await.unwrap();
    assert_eq!(history.iter().map(|message| &*message.text).collect::<Vec<_>>(), cases.map(|case| case.2));
}

#[tokio::test]
async fn markup_in_a_text_is_shown_and_not_obeyed() {
    let world = World::new(json!({})).await;
    let markup = r#"<at user_id="all"></at> <B>粗</b> [here](https://example.com) <<i>i>"#;
    world.send(markup, "text").await.unwrap();
    let card = json!({ "schema": "2.0", "body": { "elements": [{ "tag": "markdown", "content": markup }] } });
    world.client.send(&owner_chat(), &Body::Card(card.to_string()), "card").await.unwrap();

    assert_eq!(world.column("sent", "text").await, [markup, "@all 粗 here <i>"]);
    assert_eq!(world.column("sent", "live").await[0], json!([]));
}

#[test]
fn text_without_markup_is_untouched() {
    for text in
        ["", "1 < 2 > 0", "a<b", "[今天] (上午) 《书》 <中文>", "https://example.com/?a[]=1", &inert("<b>[a](b)")]
    {
        assert_eq!(inert(text), text);
    }
}
