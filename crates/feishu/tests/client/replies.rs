use pa24_feishu::{Address, Body, Error, Message};
use serde_json::json;

use crate::support::World;

fn texts(messages: Vec<Message>) -> Vec<String> {
    messages.into_iter().map(|message| message.text).collect()
}

#[tokio::test]
async fn a_reply_lands_once_in_its_thread_or_else_as_a_plain_reply() {
    for (refuse_threads, scope) in [(false, "app"), (false, "call"), (true, "chat"), (true, "call")] {
        let world = World::new(json!({ "refuse_threads": refuse_threads, "uuid_scope": scope })).await;
        let asked = world.write(json!({ "text": "在吗" })).await;
        let (to, body) = (Address::Thread(asked.clone()), Body::Text("在".into()));
        let outcomes = if refuse_threads { json!(["ok", "lose_answer"]) } else { json!(["lose_answer"]) };
        world.post("faults", json!({ "send": outcomes })).await;
        assert!(matches!(world.client.send(&to, &body, "key").await, Err(Error::Unknown(_))));
        let sent = world.client.send(&to, &body, "key").await.unwrap();

        assert_eq!(world.column("sent", "message_id").await, [sent.message]);
        assert_eq!(world.column("sent", "reply_to").await, [asked]);
        assert_eq!(world.column("sent", "in_thread").await, [!refuse_threads]);
    }
}

#[tokio::test]
async fn a_recalled_message_takes_no_reply_or_reaction_and_cannot_be_read() {
    let world = World::new(json!({})).await;
    let recalled = world.write(json!({ "deleted": true })).await;
    let reply = world.client.send(&Address::Thread(recalled.clone()), &Body::Text("在".into()), "key").await;
    let (reaction, read) = (world.client.react(&recalled, "OnIt").await, world.client.look_up(&recalled).await);
    for error in [reply.unwrap_err(), reaction.unwrap_err(), read.unwrap_err()] {
        assert!(matches!(&error, Error::Refused(cause) if cause.contains("recalled")), "{error:?}");
    }
}

#[tokio::test]
async fn a_reaction_lands_until_the_quota_is_spent() {
    let world = World::new(json!({})).await;
    let id = world.write(json!({})).await;
    world.client.react(&id, "OnIt").await.unwrap();
    world.post("faults", json!({ "quota_spent": true })).await;
    assert!(matches!(world.client.react(&id, "DONE").await, Err(Error::Later { out_of_quota: true, .. })));
    assert_eq!(world.report().await["reactions"], json!([{ "message_id": id, "emoji": "OnIt" }]));
}

#[tokio::test]
async fn a_forward_is_read_in_the_order_shown() {
    let world = World::new(json!({})).await;
    let inner = json!({ "children": [{ "text": "2" }, { "text": "gone", "deleted": true }, { "text": "3" }] });
    let forward = world.write(json!({ "children": [{ "text": "1" }, inner, { "text": "4" }] })).await;
    assert_eq!(texts(world.client.look_up(&forward).await.unwrap()), ["", "1", "", "2", "3", "4"]);
}

#[tokio::test]
async fn a_thread_gives_its_latest_fifty_oldest_first() {
    let world = World::new(json!({ "empty_history_pages": 1 })).await;
    for number in 0..60 {
        world.write(json!({ "text": number.to_string(), "thread_id": "omt_1", "parent_id": "om_root" })).await;
    }
    world.write(json!({ "text": "elsewhere" })).await;
    let thread = world.client.thread("omt_1").await.unwrap();
    assert_eq!(thread[0].thread.as_deref(), Some("omt_1"));
    assert_eq!(texts(thread), (10..60).map(|number| number.to_string()).collect::<Vec<_>>());
    assert_eq!(world.calls_to("messages").await, 2);
}
