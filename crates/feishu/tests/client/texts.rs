use pa24_feishu::{Body, Error, inert, inert_markdown};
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
    let flat_card = json!({ "title": "审批", "elements": [
        [{ "tag": "text", "text": "请看" }, { "tag": "a", "text": "文档", "href": "https://example.com/d" }],
        [{ "tag": "button", "text": "同意" }],
    ] });
    let card = json!({ "schema": "2.0", "body": { "elements": [
        { "tag": "markdown", "content": "**进度** 80%" },
        { "tag": "table", "rows": [{ "item": "差旅", "sum": 1200 }] },
        { "tag": "button", "text": { "tag": "plain_text", "content": "完成" }, "value": { "text": "unseen" } },
    ] }, "header": { "title": { "tag": "plain_text", "content": "周报" } } });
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
        (
            "post",
            json!({ "content": [[{ "tag": "at", "user_id": "@_user_1" }, { "tag": "text", "text": "0点" }]] }),
            "@小王0点",
        ),
        ("interactive", flat_card, "审批\n请看文档 (https://example.com/d)\n[同意]"),
        ("interactive", card, "周报\n**进度** 80%\n差旅 | 1200\n完成"),
        (
            "location",
            json!({ "name": "西湖", "latitude": "30.25", "longitude": "120.15" }),
            "西湖\nlatitude 30.25, longitude 120.15",
        ),
        (
            "todo",
            json!({ "summary": { "title": "", "content": [row("交报告")] }, "due_time": "1800000000000" }),
            "交报告\ndue: 2027-01-15T08:00:00Z",
        ),
        ("todo", json!({ "summary": { "title": "交报告" }, "due_time": "0" }), "交报告"),
        (
            "share_calendar_event",
            json!({ "summary": "评审", "start_time": "1800000000000", "end_time": "1800003600000" }),
            "评审\nstart: 2027-01-15T08:00:00Z\nend: 2027-01-15T09:00:00Z",
        ),
        ("video_chat", json!({ "topic": "站会" }), "站会"),
        ("vote", json!({ "topic": "午饭", "options": ["面", "饭"] }), "午饭\n- 面\n- 饭"),
        (
            "system",
            json!({ "template": "{from_user} invited {to}.", "from_user": ["A"], "to": ["B", "C"] }),
            "A invited B, C.",
        ),
        ("sticker", json!({ "file_key": "file_1" }), ""),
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

#[tokio::test]
async fn only_our_own_bot_counts_as_mentioned_and_it_is_asked_for_once() {
    let (world, mut listener) = World::online(json!({})).await;
    let mention = |id| json!([{ "key": "@_user_1", "id": id, "name": "N" }]);
    let post = json!({ "content": [[{ "tag": "at", "user_id": "@_user_1" }, { "tag": "text", "text": "5点" }]] });
    let cases = [
        (json!({ "text": "/status", "mentions_bot": true }), true, "/status"),
        (json!({ "text": "@_user_1 看看", "mentions": mention("ou_a"), "mentions_bot": true }), true, "@N 看看"),
        (json!({ "text": "问 @_user_1", "mentions": mention("ou_bot") }), true, "问 @N"),
        (json!({ "message_type": "post", "content": post, "mentions": mention("ou_bot") }), true, "5点"),
        (json!({ "text": "@_user_1 hi", "mentions": mention("ou_bot_of_another_app") }), false, "@N hi"),
    ];
    for (message, mentions_bot, text) in cases {
        let id = world.write(message).await;
        for read in [listener.store().await, world.client.look_up(&id).await.unwrap().remove(0)] {
            assert_eq!((read.mentions_bot, &*read.text), (mentions_bot, text));
        }
    }
    world.post("faults", json!({ "drop_connections": true })).await;
    listener.until_online().await;
    assert_eq!(world.calls_to("bot/v3/info").await, 1);
}

#[tokio::test]
async fn mentions_are_heard_though_the_bots_id_is_refused() {
    let (world, mut listener) = World::online(json!({ "quota_spent": true })).await;
    world.write(json!({ "text": "/status", "chat_type": "group", "mentions_bot": true })).await;
    let message = listener.store().await;
    assert_eq!((message.mentions_bot, &*message.text), (true, "/status"));
}

#[tokio::test]
async fn markdown_keeps_its_links_and_nothing_else_is_live() {
    let world = World::new(json!({ "live_post_text": true })).await;
    let markup =
        "<at user_id=\"all\"></at> <font color=red>红</font> `<at id=all></at>` <<b>b>\n```\n<AT id=all></AT>\n```";
    let markdown = format!("- [文档](https://example.com/d) ![图](img_1) `![图](img_2)`\n\n{markup}");
    world.client.send(&owner_chat(), &Body::Markdown(markdown), "a").await.unwrap();
    assert_eq!(world.column("sent", "msg_type").await, ["post"]);
    assert_eq!(
        world.column("sent", "live").await,
        [json!(["[文档](https://example.com/d)", "[图](img_1)", "[图](img_2)"])]
    );
    assert_eq!(world.column("sent", "text").await, [format!("- 文档 !图 `!图`\n\n{markup}")]);
    let read_back = world.client.history(OWNER_CHAT, 0).await.unwrap().remove(0).text;
    assert!(read_back.starts_with("- 文档 (https://example.com/d)"), "{read_back}");
}

#[tokio::test]
async fn a_post_with_too_many_tables_or_bytes_is_refused() {
    let world = World::new(json!({ "most_tables": 3 })).await;
    let tables = |count| Body::Markdown("| a | b |\n| - | - |\n| 1 | 2 |\n\n".repeat(count));
    world.client.send(&owner_chat(), &tables(3), "a").await.unwrap();
    for body in [tables(4), Body::Markdown("字".repeat(11_000))] {
        assert!(matches!(world.client.send(&owner_chat(), &body, "b").await, Err(Error::Refused(_))));
    }
}

#[test]
fn code_can_be_copied_out_of_markdown() {
    let markdown =
        "1. `Vec<String>` <https://example.com> 1 < 2 > 0\n\n```rust\nlet a: Vec<u8> = vec![f(1)];\n<div>\n```";
    assert_eq!(inert_markdown(markdown), markdown);
}

#[test]
fn text_without_markup_is_untouched() {
    for text in
        ["", "1 < 2 > 0", "a<b", "[今天] (上午) 《书》 <中文>", "https://example.com/?a[]=1", &inert("<b>[a](b)")]
    {
        assert_eq!(inert(text), text);
    }
}
