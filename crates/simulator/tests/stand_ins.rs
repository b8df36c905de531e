//! The model, the webhook receiver and the binary. The Feishu side is tested by its two clients: ours and the official one.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use pa24_simulator::Simulator;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

struct Bench(Simulator, reqwest::Client);

impl Bench {
    fn new() -> Self {
        #[allow(deprecated, reason = "reqwest needs some provider, even for plain HTTP")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        Self(Simulator::start(0).unwrap(), reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap())
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.1.request(method, format!("{}{path}", self.0.url()))
    }

    /// The status, or none if the connection was closed without one.
    async fn post(&self, path: &str, body: Value) -> Option<u16> {
        Some(self.request(Method::POST, path).json(&body).send().await.ok()?.status().as_u16())
    }

    async fn get(&self, path: &str) -> Value {
        self.request(Method::GET, path).send().await.unwrap().json().await.unwrap()
    }

    /// The model's text, or its call as `name arguments`. Messages are given as `role: text`.
    async fn ask(&self, session: &str, tool: &str, messages: &[&str]) -> String {
        let messages = messages.iter().map(|message| message.split_once(": ").unwrap());
        let body = json!({
            "messages": messages.map(|(role, content)| json!({ "role": role, "content": content })).collect::<Value>(),
            "tools": [{ "function": { "name": tool, "parameters": { "properties": { "last": {} } } } }],
        });
        let request =
            self.request(Method::POST, "/model/chat/completions").header("x-deepseek-harness-session-id", session);
        let stream = request.json(&body).send().await.unwrap().text().await.unwrap();
        let events = stream.strip_suffix("data: [DONE]\n\n").unwrap().split_terminator("\n\n");
        let events: Vec<Value> = events.map(|event| serde_json::from_str(&event["data: ".len()..]).unwrap()).collect();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        if events.last().unwrap()["choices"][0]["finish_reason"] == "stop" {
            return text(&events[0]["choices"][0]["delta"]["content"]);
        }
        let call = &events[1]["choices"][0]["delta"]["tool_calls"][0]["function"];
        format!("{} {}", text(&call["name"]), text(&call["arguments"]))
    }
}

#[tokio::test]
async fn the_first_rule_with_uses_left_answers() {
    let bench = Bench::new();
    let rules = json!({ "rules": [
        { "session": "job", "times": 1, "reply": { "tool_calls": [{ "name": "t", "arguments": "{broken" }] } },
        { "contains": "tea", "has_tool": "t", "reply": { "text": "tea it is" } },
        { "reply": { "text": "otherwise" } },
    ] });
    assert_eq!(bench.post("/sim/model/script", rules).await, Some(200));
    assert_eq!(bench.ask("chat", "t", &["user: tea", "user: appended"]).await, "tea it is");
    assert_eq!(bench.ask("chat", "other", &["user: tea"]).await, "otherwise");
    assert_eq!(bench.ask("chat", "t", &["user: tea", "assistant: yes", "user: more"]).await, "otherwise");
    assert_eq!(bench.ask("a-job-1", "t", &["user: tea"]).await, "t {broken");
    assert_eq!(bench.ask("a-job-1", "t", &["user: tea"]).await, "tea it is");
    assert_eq!(bench.get("/sim/model/requests").await[4]["session"], "a-job-1");

    bench.request(Method::DELETE, "/sim/model/script").send().await.unwrap();
    assert!(bench.ask("chat", "t", &["user: tea"]).await.contains("scripted model"));
}

#[tokio::test]
async fn the_demo_script_sets_a_reminder_and_states_its_receipt() {
    let bench = Bench::new();
    let ask = "user: 1分钟后提醒我喝水";
    let create = r#"pa24_work {"action":"reminder_create","when":"1分钟后","text":"喝水","last":true}"#;
    let delegate = r#"pa24_delegate {"worker":"reminders","title":"喝水","instruction":"1分钟后提醒我喝水"}"#;
    let result = r#"tool: {"receipt":"已设置"}"#;
    assert_eq!(bench.ask("s", "pa24_work", &[ask, "user: appended"]).await, create);
    assert_eq!(bench.ask("s", "pa24_delegate", &[ask]).await, delegate);
    assert_eq!(bench.ask("s", "pa24_work", &[ask, "assistant: ", result, "user: appended"]).await, "已设置");
    assert_eq!(bench.ask("s", "pa24_work", &[ask, "assistant: ", result, ask]).await, create);
}

#[tokio::test]
async fn an_offline_model_hangs_up_or_gives_its_status() {
    let bench = Bench::new();
    for (outage, status) in [
        (json!({ "offline": true }), None),
        (json!({ "offline": true, "status": 503 }), Some(503)),
        (json!({ "offline": false }), Some(200)),
    ] {
        bench.post("/sim/model/offline", outage).await;
        assert_eq!(bench.post("/model/chat/completions", json!({})).await, status);
    }
}

#[tokio::test]
async fn the_webhook_notes_each_try_with_its_answer() {
    let bench = Bench::new();
    bench.post("/sim/webhook/faults", json!({ "statuses": [500] })).await;
    for (index, status) in [500, 200].into_iter().enumerate() {
        let request =
            bench.request(Method::POST, "/webhook").header("Idempotency-Key", "k").json(&json!({ "text": "喝水" }));
        assert_eq!(request.send().await.unwrap().status(), status);
        let noted = &bench.get("/sim/webhook").await[index];
        assert_eq!(
            json!([noted["idempotency_key"], noted["body"]["text"], noted["status"]]),
            json!(["k", "喝水", status])
        );
    }
}

#[tokio::test]
async fn a_mistyped_control_call_is_refused() {
    let bench = Bench::new();
    for (path, body) in [
        ("/sim/feishu/faults", json!({ "silnet": true })),
        ("/sim/feishu/faults", json!({ "send": ["explode"] })),
        ("/sim/webhook/faults", json!({ "statuses": [5] })),
        ("/sim/model/script", json!({ "rules": [{ "contain": "x", "reply": {} }] })),
    ] {
        assert_eq!(bench.post(path, body).await, Some(400), "{path}");
    }
}

#[test]
fn the_binary_prints_its_address_and_ends_with_its_input() {
    let mut command = Command::new(std::env::var("CARGO_BIN_EXE_pa24-simulator").expect("cargo names the binary"));
    let mut child = command.arg("--until-stdin-closes").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(line.starts_with(r#"{"url":"http://127.0.0.1:"#), "{line}");
    // Waiting closes the child's input first.
    assert!(child.wait().unwrap().success());
}
