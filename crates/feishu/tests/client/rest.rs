use std::time::Duration;

use futures_util::future::join_all;
use pa24_feishu::{Address, App, Body, Client, Error};
use pa24_simulator::{APP_SECRET, OWNER, OWNER_CHAT};
use serde_json::{Value, json};

use crate::support::{World, client, owner_chat};

fn card(elements: Value) -> Body {
    Body::Card(json!({ "schema": "2.0", "body": { "elements": elements } }).to_string())
}

fn verdict(error: &Error) -> (&'static str, Option<Duration>) {
    match error {
        Error::Refused(_) => ("refused", None),
        Error::Later { wait, .. } => ("later", *wait),
        Error::Unknown(_) => ("unknown", None),
    }
}

#[tokio::test]
async fn texts_and_cards_arrive_with_a_receipt() {
    let world = World::new(json!({})).await;
    let text = world.send("喝水", "a").await.unwrap();
    let body = card(json!([{ "tag": "markdown", "content": "1 &#60; 2" }]));
    let card = world.client.send(&Address::User(OWNER.into()), &body, "b").await.unwrap();
    assert_eq!(card.chat.as_deref(), Some(OWNER_CHAT));
    assert_eq!(world.column("sent", "message_id").await, [text.message, card.message]);
    assert_eq!(world.column("sent", "text").await, ["喝水", "1 < 2"]);
    assert_eq!(world.column("sent", "uuid").await, ["a", "b"]);
}

#[tokio::test]
async fn each_failure_says_what_is_known_and_a_retry_leaves_one_message() {
    let seconds = |seconds| Some(Duration::from_secs(seconds));
    let cases = [
        (json!("lose_answer"), ("unknown", None), 1),
        (json!("lose_request"), ("unknown", None), 0),
        (json!("hang"), ("unknown", None), 0),
        (json!("http_500"), ("unknown", None), 0),
        (json!("no_message_id"), ("unknown", None), 0),
        (json!(230049), ("unknown", None), 1),
        (json!("rate_limit_429"), ("later", seconds(2)), 0),
        (json!("rate_limit_400"), ("later", seconds(2)), 0),
        (json!(230020), ("later", seconds(1)), 0),
        (json!("quota"), ("later", seconds(3600)), 0),
        (json!(99991672), ("later", None), 0),
        (json!(99991662), ("later", None), 0),
        (json!(230006), ("later", None), 0),
        (json!(230028), ("refused", None), 0),
        (json!(230053), ("refused", None), 0),
        (json!(99992361), ("refused", None), 0),
    ];
    for (outcome, expected, landed) in cases {
        let world = World::new(json!({ "send": [outcome] })).await;
        let error = world.send("hi", "key").await.unwrap_err();
        assert_eq!(verdict(&error), expected, "{outcome}: {error}");
        assert_eq!(world.calls_to("messages").await, 1, "{outcome}");
        assert_eq!(world.column("sent", "uuid").await.len(), landed, "{outcome}");
        let sent = world.send("hi", "key").await.unwrap();
        assert_eq!(world.column("sent", "message_id").await, [sent.message], "{outcome}");
    }
}

#[tokio::test]
async fn a_key_holds_for_an_hour_only() {
    let world = World::new(json!({ "now_ms": 0 })).await;
    let mut counts = Vec::new();
    for faults in
        [json!({}), json!({ "now_ms": 3_599_999 }), json!({ "now_ms": 3_600_000 }), json!({ "forget_uuids": true })]
    {
        world.post("faults", faults).await;
        world.send("hi", "key").await.unwrap();
        counts.push(world.column("sent", "uuid").await.len());
    }
    assert_eq!(counts, [1, 1, 2, 3]);
}

#[tokio::test]
async fn what_can_never_arrive_is_refused_with_its_cause() {
    let world = World::new(json!({ "refuse_open_id": true })).await;
    let hi = || Body::Text("hi".into());
    let tables = "| a | b |\n| --- | --- |\n| 1 | 2 |\n\n".repeat(7);
    for (to, body, key, hint) in [
        (Address::User(OWNER.into()), hi(), "key", "230101"),
        (Address::Chat("oc_elsewhere".into()), hi(), "key", "Add the bot"),
        (owner_chat(), card(json!([{ "tag": "markdown", "content": tables }])), "key", "11310"),
        (owner_chat(), card(json!([{ "tag": "note" }])), "key", "200861"),
        (owner_chat(), Body::Card("{".into()), "key", "200621"),
        (owner_chat(), Body::Text("长".repeat(60_000)), "key", "150 KB"),
        (owner_chat(), hi(), &"k".repeat(51), "50 characters"),
        (owner_chat(), hi(), "", "50 characters"),
    ] {
        let outcome = world.client.send(&to, &body, key).await;
        assert!(matches!(&outcome, Err(Error::Refused(cause)) if cause.contains(hint)), "{hint}: {outcome:?}");
    }
    assert_eq!(world.report().await["sent"], json!([]));
}

#[tokio::test]
async fn concurrent_sends_share_one_token_and_one_renewal() {
    let world = World::new(json!({})).await;
    for round in 1..=2 {
        let keys = ["a", "b", "c", "d"].map(|key| format!("{round}{key}"));
        assert!(join_all(keys.iter().map(|key| world.send("hi", key))).await.iter().all(Result::is_ok));
        assert_eq!(world.calls_to("tenant_access_token").await, round);
        world.post("faults", json!({ "invalidate_token": true })).await;
    }
}

#[tokio::test]
async fn a_token_near_its_end_is_renewed_before_it_fails() {
    let world = World::new(json!({ "token_seconds": 170 })).await;
    world.send("hi", "a").await.unwrap();
    world.send("hi", "b").await.unwrap();
    assert_eq!(world.calls_to("tenant_access_token").await, 2);
    assert_eq!(world.column("calls", "status").await, [200; 4]);
}

#[tokio::test]
async fn a_rejected_token_is_renewed_once_only() {
    let world = World::new(json!({ "send": [99991663, 99991663] })).await;
    assert_eq!(verdict(&world.send("hi", "key").await.unwrap_err()).0, "later");
    assert_eq!(world.calls_to("messages").await, 2);
}

#[tokio::test]
async fn a_burst_to_one_chat_stays_under_its_rate() {
    let world = World::new(json!({ "chat_rate_limit": true })).await;
    let keys: Vec<_> = (0..11).map(|key| key.to_string()).collect();
    join_all(keys.iter().map(|key| world.send("hi", key))).await;
    assert_eq!(world.column("calls", "status").await, [200; 12]);
}

#[tokio::test]
async fn sends_that_would_wait_too_long_are_put_off_unsent() {
    let world = World::new(json!({ "chat_rate_limit": true })).await;
    let keys: Vec<_> = (0..60).map(|key| key.to_string()).collect();
    let outcomes = join_all(keys.iter().map(|key| world.send("hi", key))).await;
    let put_off = outcomes.iter().filter(|outcome| matches!(outcome, Err(Error::Later { .. }))).count();
    assert!(put_off > 0);
    assert_eq!(world.column("sent", "uuid").await.len(), 60 - put_off);
    assert_eq!(world.calls_to("messages").await, 60 - put_off);
}

#[tokio::test]
async fn a_wrong_secret_or_host_sends_nothing_and_names_the_next_step() {
    let world = World::new(json!({})).await;
    world.client.check().await.unwrap();
    // Bound but not listening: the port is ours, and connections to it are refused.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    for (base_url, secret, hint) in [
        (world.simulator.url().to_owned(), "mistyped-secret", "id and secret"),
        // The simulator's message holds this word, as a careless server's might hold the secret.
        (world.simulator.url().to_owned(), "wrong", "[secret]"),
        (format!("{}/elsewhere", world.simulator.url()), APP_SECRET, "base URL"),
        (format!("http://{}", closed.local_addr().unwrap()), APP_SECRET, "Cannot reach Feishu at 127.0.0.1"),
    ] {
        let client = client(&base_url, secret);
        let sent = client.send(&owner_chat(), &Body::Text("hi".into()), "key").await;
        for error in [client.check().await.unwrap_err(), sent.unwrap_err()] {
            assert!(
                matches!(&error, Error::Later { cause, .. } if cause.contains(hint) && !cause.contains(secret)),
                "{error:?}"
            );
        }
    }
}

#[test]
fn a_base_url_needs_its_scheme_and_an_app_keeps_its_secret() {
    let app = App { base_url: "feishu.example".into(), id: "cli_1".into(), secret: "hidden".into() };
    assert!(!format!("{app:?}").contains("hidden"));
    assert!(Client::new(app).is_err_and(|error| error.to_string().contains("feishu.example")));
}

#[tokio::test]
async fn history_reads_every_page_from_the_millisecond_asked() {
    const START: i64 = 1_800_000_000_000;
    let world = World::new(json!({ "empty_history_pages": 2, "now_ms": START + 60_000 })).await;
    for n in (0..130).rev() {
        world.write(json!({ "text": n.to_string(), "create_time": START + n * 100, "deleted": n == 77 })).await;
    }
    world.write(json!({ "text": "elsewhere", "chat_type": "group" })).await;
    world.send("from the bot", "key").await.unwrap();

    let mut messages = world.client.history(OWNER_CHAT, START + 1500).await.unwrap();
    let last = messages.pop().unwrap();
    assert_eq!((last.sender, &*last.text), (None, "from the bot"));
    let expected: Vec<_> = (15..130).filter(|&n| n != 77).map(|n| n.to_string()).collect();
    assert_eq!(messages.iter().map(|message| message.text.clone()).collect::<Vec<_>>(), expected);
    assert!(messages.iter().all(|message| message.sender.as_deref() == Some(OWNER) && !message.direct));
    assert!(matches!(world.client.history("oc_unknown", 0).await, Err(Error::Refused(_))));
}
