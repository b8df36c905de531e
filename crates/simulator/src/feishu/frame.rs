//! The proto2 message inside each binary WebSocket message.

use prost::Message;

pub const SERVICE: i32 = 7;
pub const CONTROL: i32 = 0;
pub const DATA: i32 = 1;

/// The first four fields are required. They are options here so that a frame which omits a zero can be told apart.
#[derive(Clone, Message)]
pub struct Frame {
    #[prost(uint64, optional, tag = "1")]
    pub seq_id: Option<u64>,
    #[prost(uint64, optional, tag = "2")]
    pub log_id: Option<u64>,
    #[prost(int32, optional, tag = "3")]
    pub service: Option<i32>,
    #[prost(int32, optional, tag = "4")]
    pub method: Option<i32>,
    #[prost(message, repeated, tag = "5")]
    pub headers: Vec<Pair>,
    #[prost(bytes = "vec", optional, tag = "8")]
    pub payload: Option<Vec<u8>>,
    #[prost(string, optional, tag = "9")]
    pub log_id_new: Option<String>,
}

#[derive(Clone, Message)]
pub struct Pair {
    #[prost(string, required, tag = "1")]
    key: String,
    #[prost(string, required, tag = "2")]
    value: String,
}

impl Frame {
    pub fn new(method: i32, headers: &[(&str, &str)], payload: &[u8]) -> Self {
        let id = || Some(if method == DATA { fastrand::u64(1..) } else { 0 });
        Self {
            seq_id: id(),
            log_id: id(),
            service: Some(SERVICE),
            method: Some(method),
            headers: headers.iter().map(|&(key, value)| Pair { key: key.into(), value: value.into() }).collect(),
            payload: Some(payload.to_vec()),
            log_id_new: (method == DATA).then(|| super::fresh_id("")),
        }
    }

    /// None unless every required field is there and the service is the one in the URL.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let frame = Self::decode(bytes).ok()?;
        let complete = frame.seq_id.is_some() && frame.log_id.is_some() && frame.method.is_some();
        (complete && frame.service == Some(SERVICE)).then_some(frame)
    }

    pub fn header(&self, key: &str) -> Option<&str> {
        Some(&self.headers.iter().find(|pair| pair.key == key)?.value)
    }
}
