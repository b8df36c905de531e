use axum::Router;

use super::Feishu;

#[derive(Default)]
pub struct Account {}

impl Account {
    /// The person whom a user token stands for, while it is good.
    pub fn user_of(&self, _token: &str, _now_ms: i64) -> Option<String> {
        None
    }
}

/// Open Platform and account calls, which are recorded like any other, and then the controls under `/sim`.
pub fn routes(_feishu: &Feishu) -> (Router<Feishu>, Router<Feishu>) {
    (Router::new(), Router::new())
}
