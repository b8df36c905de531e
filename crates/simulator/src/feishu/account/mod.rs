//! Setting the app up: registration, its scopes and subscriptions, the bot's folders and lists, and users' logins.

mod app;
mod device;
mod login;
mod places;
mod registration;
mod switches;

use axum::extract::State;
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use serde_json::{Value, json};

use super::{Feishu, auth};

#[derive(Default)]
pub struct Account {
    switches: switches::Switches,
    /// What the last registration asked for. Until there is one, the app has everything.
    addons: Option<registration::Addons>,
    flows: device::Flows,
    logins: login::Logins,
    places: Vec<places::Place>,
}

impl Account {
    /// The person whom a user token stands for, while it is good.
    pub fn user_of(&self, token: &str, now_ms: i64) -> Option<String> {
        self.logins.user_of(token, now_ms)
    }

    /// A user's token has a scope if the app has it and the user consented to it.
    pub fn grants(&self, token: &str, scope: &str) -> bool {
        match token.starts_with("t-") {
            true => self.has("tenant", scope),
            false => self.has("user", scope) && self.logins.consented(token, scope),
        }
    }
}

/// Open Platform and account calls, which are recorded like any other, and then the controls under `/sim`.
pub fn routes(feishu: &Feishu) -> (Router<Feishu>, Router<Feishu>) {
    let calls = Router::new()
        .route("/open-apis/application/v6/scopes", get(app::scopes))
        .route("/open-apis/application/v6/applications/{id}", get(app::describe))
        .route("/open-apis/drive/v1/files/create_folder", post(places::create_folder))
        .route("/open-apis/task/v2/tasklists", get(places::list_task_lists).post(places::create_task_list))
        .route("/open-apis/task/v2/tasklists/{guid}/add_members", post(places::share_task_list))
        .route_layer(middleware::from_fn_with_state(feishu.clone(), auth::require_tenant_token))
        .route("/oauth/v1/app/registration", post(registration::register))
        .route("/oauth/v1/device_authorization", post(login::authorize))
        .route("/oauth/v3/token", post(login::grant))
        .route("/open-apis/authen/v2/oauth/token", post(login::grant))
        .route("/open-apis/authen/v1/user_info", get(login::user_info));
    let controls = Router::new()
        .route("/sim/feishu/account", get(report))
        .route("/sim/feishu/account/faults", post(switches::set))
        .route("/sim/feishu/account/open", post(device::open))
        .route("/sim/feishu/account/token", post(login::hand_out))
        .route("/sim/feishu/account/places", post(places::hand_out));
    (calls, controls)
}

async fn report(State(feishu): State<Feishu>) -> Json<Value> {
    let Account { addons, flows, logins, places, .. } = &feishu.lock().account;
    Json(json!({ "addons": addons, "flows": flows, "logins": logins.issued, "places": places }))
}
