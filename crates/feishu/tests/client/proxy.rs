//! The proxy variables belong to a whole process, so each case runs the client in a child: this test binary again.

use std::sync::{Arc, Mutex};

use pa24_feishu::{Error, Link};
use pa24_simulator::APP_SECRET;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::process::Command;

use crate::support::{Listener, World, client};

const BASE_URL: &str = "PA24_TEST_BASE_URL";

#[tokio::test]
async fn one_proxy_rule_holds_for_calls_and_the_socket() {
    if let Ok(base_url) = std::env::var(BASE_URL) {
        return be_the_child(&base_url).await;
    }
    let world = World::new(json!({})).await;
    let url = world.simulator.url();

    let seen = through_proxy(url, "HTTP_PROXY", "").await;
    for path in ["/open-apis/auth", "/callback/ws/endpoint", "/ws/v2"] {
        assert!(seen.contains(&format!(" {url}{path}")), "{path} went round the proxy");
    }
    assert_eq!(through_proxy(url, "HTTP_PROXY", "127.0.0.1").await, "");

    let secure = url.replace("http", "https");
    assert!(through_proxy(&secure, "HTTPS_PROXY", "").await.starts_with("CONNECT 127.0.0.1:"));
    assert_eq!(through_proxy(&secure, "HTTPS_PROXY", "127.0.0.1").await, "");
}

async fn be_the_child(base_url: &str) {
    let client = client(base_url, APP_SECRET);
    let checked = client.check().await;
    let link = Listener::start(&client).await.link().await;
    if base_url.starts_with("https") {
        // The simulator speaks no TLS: only the way there is tested.
        assert!(matches!((checked, link), (Err(Error::Later { .. }), Link::Away(_))));
    } else {
        assert_eq!((checked, link), (Ok(()), Link::Online));
    }
}

/// Everything that the child sent to a proxy which passes all of it on to the simulator.
async fn through_proxy(base_url: &str, variable: &str, no_proxy: &str) -> String {
    let proxy = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let target = base_url.split_once("://").unwrap().1;
    let seen = Arc::new(Mutex::new(Vec::new()));
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", "proxy::one_proxy_rule_holds_for_calls_and_the_socket"]).env_clear();
    child
        .env(BASE_URL, base_url)
        .env(variable, format!("http://{}", proxy.local_addr().unwrap()))
        .env("NO_PROXY", no_proxy);
    let serve = async {
        loop {
            let (from, to) = (proxy.accept().await.unwrap().0, TcpStream::connect(target).await.unwrap());
            tokio::spawn(relay(from, to, seen.clone()));
        }
    };
    let output = tokio::select! { output = child.output() => output.unwrap(), never = serve => never };
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    String::from_utf8_lossy(&seen.lock().unwrap()).into_owned()
}

async fn relay(from: TcpStream, to: TcpStream, seen: Arc<Mutex<Vec<u8>>>) -> std::io::Result<()> {
    let ((mut requests, mut back), (mut answers, mut on)) = (from.into_split(), to.into_split());
    tokio::spawn(async move { tokio::io::copy(&mut answers, &mut back).await });
    let mut bytes = Vec::new();
    while requests.read_buf(&mut bytes).await? > 0 {
        seen.lock().unwrap().extend(&bytes);
        on.write_all(&std::mem::take(&mut bytes)).await?;
    }
    Ok(())
}
