use pa24_content::Transcriber;
use pa24_simulator::Simulator;
use serde_json::{Value, json};

use crate::{assert_refused, file};

#[tokio::test]
async fn a_voice_message_is_sent_as_ogg_and_each_failure_names_its_cure() {
    #[allow(deprecated, reason = "ring is the provider that the binary uses")]
    rustls::crypto::ring::default_provider().install_default().unwrap();
    let simulator = Simulator::start(0).unwrap();
    let (http, control) = (reqwest::Client::new(), format!("{}/sim/transcribe", simulator.url()));
    let voice = file([&b"OggS"[..], &[0; 24], b"OpusHead", &[0; 11]].concat());
    let hear = async |url: &str, answer: Value| {
        http.post(&control).json(&answer).send().await.unwrap().error_for_status().unwrap();
        let transcriber = Transcriber { url: url.into(), model: "whisper-1".into(), key: Some("sk-test".into()) };
        transcriber.transcribe(voice.path()).await
    };
    let base = format!("{}/transcribe", simulator.url());

    for url in [base.clone(), format!("{base}/"), format!("{base}/audio/transcriptions")] {
        assert_eq!(hear(&url, json!({ "text": " 明天提醒我\n" })).await.unwrap(), "明天提醒我");
    }
    let requests: Value = http.get(&control).send().await.unwrap().json().await.unwrap();
    let request = json!({ "model": "whisper-1", "name": "voice.ogg", "bytes": 47, "authorization": "Bearer sk-test" });
    assert_eq!(requests[0], request);

    assert_refused(hear(&base, json!({ "status": 401 })).await, "Bearer [secret]). Check PA24_TRANSCRIBE_KEY");
    assert_refused(hear(&base, json!({ "status": 503 })).await, "Try again later");
    assert_refused(hear(&base, json!({})).await, "No words");
    assert_refused(hear(simulator.url(), json!({})).await, "Check PA24_TRANSCRIBE_URL");
    assert_refused(hear("no address", json!({})).await, "Set PA24_TRANSCRIBE_URL");
}
