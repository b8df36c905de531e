//! The proto2 message that each binary WebSocket message holds.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use super::parts::Part;

/// `required` makes prost write zeros, which Feishu's own SDK insists on.
#[derive(prost::Message)]
pub struct Frame {
    #[prost(uint64, required, tag = "1")]
    seq_id: u64,
    #[prost(uint64, required, tag = "2")]
    log_id: u64,
    #[prost(int32, required, tag = "3")]
    service: i32,
    /// 0 is control, 1 data.
    #[prost(int32, required, tag = "4")]
    method: i32,
    #[prost(message, repeated, tag = "5")]
    headers: Vec<Header>,
    #[prost(string, optional, tag = "6")]
    payload_encoding: Option<String>,
    #[prost(string, optional, tag = "7")]
    payload_type: Option<String>,
    #[prost(bytes = "vec", optional, tag = "8")]
    pub payload: Option<Vec<u8>>,
    #[prost(string, optional, tag = "9")]
    log_id_new: Option<String>,
}

#[derive(prost::Message)]
struct Header {
    #[prost(string, required, tag = "1")]
    key: String,
    #[prost(string, required, tag = "2")]
    value: String,
}

impl Frame {
    pub fn ping(service: i32) -> Self {
        Self { service, headers: vec![Header { key: "type".into(), value: "ping".into() }], ..Self::default() }
    }

    /// An ack is the frame that was received, with the time taken and another payload.
    pub fn into_ack(mut self, outcome: Result<Option<String>, ()>, taken: Duration) -> Self {
        let payload = match outcome {
            Ok(None) => json!({ "code": 200 }),
            Ok(Some(answer)) => json!({ "code": 200, "data": BASE64_STANDARD.encode(answer) }),
            Err(()) => json!({ "code": 500 }),
        };
        self.headers.push(Header { key: "biz_rt".into(), value: taken.as_millis().to_string() });
        Self { payload: Some(payload.to_string().into_bytes()), ..self }
    }

    pub fn header(&self, key: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.key == key).map(|header| header.value.as_str())
    }

    /// A frame that does not say otherwise is whole.
    pub fn part(&self) -> Part<'_> {
        let number = |key| self.header(key)?.parse().ok();
        Part {
            push: self.header("message_id").unwrap_or_default(),
            seq: number("seq").unwrap_or(0),
            sum: number("sum").unwrap_or(1),
        }
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;

    #[test]
    fn a_ping_has_the_bytes_that_the_node_sdk_sends() {
        let hex: String = super::Frame::ping(7).encode_to_vec().iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(hex, "08001000180720002a0c0a0474797065120470696e67");
    }
}
