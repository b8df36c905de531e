//! The local notices that leave the process: the webhook and the desktop.

use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use notify_rust::Notification;
use reqwest::{Client, Url, redirect};

use super::causes;
use crate::engine::Call;
use crate::variable;
use crate::wit::notices::{Host, Notice};

const PATIENCE: Duration = Duration::from_secs(10);
const SIDE_BY_SIDE: usize = 32;

#[derive(Default)]
pub struct Webhook(OnceLock<(Client, Url)>);

impl Webhook {
    /// Reads `PA24_WEBHOOK_URL`. The address may hold a secret, so no message repeats it.
    pub fn open(&self) -> anyhow::Result<()> {
        let Some(address) = variable("PA24_WEBHOOK_URL") else { return Ok(()) };
        let Some(url) = Url::parse(&address).ok().filter(|url| matches!(url.scheme(), "http" | "https")) else {
            anyhow::bail!("PA24_WEBHOOK_URL is not an http:// or https:// address. Correct it or unset it");
        };
        let client = Client::builder().timeout(PATIENCE).redirect(redirect::Policy::none()).build()?;
        self.0.get_or_init(|| (client, url));
        Ok(())
    }

    async fn post(&self, notice: Notice) -> Result<u16, String> {
        let (client, url) = self.0.get().ok_or("PA24_WEBHOOK_URL is not set")?;
        let request = client.post(url.clone()).header("Idempotency-Key", &notice.id).json(&notice);
        match request.send().await.map_err(|error| causes(error.without_url()))?.status() {
            status if status.is_success() => Ok(status.as_u16()),
            status => Err(format!("the webhook answered {status}")),
        }
    }
}

impl Host for Call {
    fn has_webhook(&mut self) -> bool {
        self.shim.webhook.0.get().is_some()
    }

    async fn post(&mut self, notices: Vec<Notice>) -> wasmtime::Result<Vec<Result<u16, String>>> {
        self.before_network()?;
        let webhook = &self.shim.webhook;
        Ok(stream::iter(notices).map(|notice| webhook.post(notice)).buffered(SIDE_BY_SIDE).collect().await)
    }

    fn no_desktop(&mut self) -> Option<String> {
        let has_bus = variable("DBUS_SESSION_BUS_ADDRESS").is_some()
            || variable("XDG_RUNTIME_DIR").is_some_and(|folder| Path::new(&folder).join("bus").exists());
        (cfg!(target_os = "linux") && !has_bus).then(|| "this is not a desktop session (no D-Bus)".into())
    }

    async fn show(
        &mut self,
        application: String,
        title: String,
        text: String,
        sound: bool,
    ) -> wasmtime::Result<Result<bool, String>> {
        self.before_network()?;
        let show = move || {
            let mut notification = Notification::new();
            notification.appname(&application).summary(&title).body(&text);
            suit_platform(&mut notification, sound);
            // On macOS the library sends it as the handle is dropped, and discards the outcome.
            notification.show().map(|_| !cfg!(target_os = "macos"))
        };
        Ok(match tokio::time::timeout(PATIENCE, tokio::task::spawn_blocking(show)).await {
            Ok(shown) => shown?.map_err(causes),
            Err(_) => Err("the desktop did not answer".into()),
        })
    }
}

/// Most notification servers read the body as markup. One that says it does not would show the escapes.
#[cfg(all(unix, not(target_os = "macos")))]
fn suit_platform(notification: &mut Notification, sound: bool) {
    use notify_rust::Hint;
    notification.hint(if sound { Hint::SoundName("message-new-instant".into()) } else { Hint::SuppressSound(true) });
    if notify_rust::get_capabilities().ok().is_none_or(|all| all.iter().any(|one| one == "body-markup")) {
        notification.body = notification.body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    }
}

/// Only an installed application may notify. Unless it is given one, the library looks for one through AppleScript.
#[cfg(target_os = "macos")]
fn suit_platform(notification: &mut Notification, sound: bool) {
    // Only the first call counts, and the others are refused.
    let _ = notify_rust::set_application("com.apple.Terminal");
    if sound {
        notification.sound_name("NSUserNotificationDefaultSoundName");
    }
}

/// A toast is silent unless it names a sound.
#[cfg(windows)]
fn suit_platform(notification: &mut Notification, sound: bool) {
    if sound {
        notification.sound_name("Default");
    }
}
