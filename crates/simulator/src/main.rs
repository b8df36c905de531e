use std::io;

use clap::Parser;
use pa24_simulator::Simulator;

/// Stand-ins for Feishu, a webhook receiver, a model and a transcriber, on one loopback port.
#[derive(Parser)]
struct Options {
    /// The port on 127.0.0.1; 0 takes a free one.
    #[arg(long, default_value_t = 0)]
    port: u16,
    /// Exit at the end of standard input.
    #[arg(long)]
    until_stdin_closes: bool,
}

#[tokio::main]
async fn main() -> io::Result<()> {
    let options = Options::parse();
    let simulator = Simulator::start(options.port)?;
    println!("{}", serde_json::json!({ "url": simulator.url() }));
    if options.until_stdin_closes {
        tokio::io::copy(&mut tokio::io::stdin(), &mut tokio::io::sink()).await?;
        Ok(())
    } else {
        std::future::pending().await
    }
}
