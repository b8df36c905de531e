use std::fs::{self, DirBuilder};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use pa24_postgres::{Error, Server};
use tempfile::TempDir;

const HOST_FOLDER: &str = "PA24_TEST_HOST_FOLDER";

/// A state folder and a socket folder under a 0700 one, like a home.
pub struct Place {
    _outer: Option<TempDir>,
    pub home: PathBuf,
}

impl Place {
    pub fn new() -> Place {
        let outer = TempDir::new().unwrap();
        let home = outer.path().canonicalize().unwrap().join("a 家, b");
        for name in ["state", "run"] {
            DirBuilder::new().recursive(true).mode(0o700).create(home.join(name)).unwrap();
        }
        Place { _outer: Some(outer), home }
    }

    pub fn state(&self) -> PathBuf {
        self.home.join("state")
    }

    pub fn data(&self, name: &str) -> PathBuf {
        self.home.join("state/postgres/data").join(name)
    }

    pub async fn start(&self) -> Result<Server, Error> {
        Server::private(&self.state(), &self.home.join("run")).await
    }

    pub fn postmaster(&self) -> i32 {
        fs::read_to_string(self.data("postmaster.pid")).unwrap().lines().next().unwrap().parse().unwrap()
    }

    /// A process that stands for the shim: this test program, copied into the home, running [`host`].
    pub fn host(&self) -> Command {
        let program = self.home.join("host");
        if !program.exists() {
            // By another process: a file that this one had open for writing could not be run while it forks.
            run(Command::new("cp").arg(env::current_exe().unwrap()).arg(&program));
        }
        let mut command = Command::new(program);
        command.args(["--exact", "support::host", "--ignored", "--nocapture"]).env(HOST_FOLDER, &self.home);
        command.current_dir("/").stdin(Stdio::piped()).stdout(Stdio::piped());
        command
    }

    /// Puts the packaged PostgreSQL beside the host, if `cargo xtask test` has named one.
    pub fn add_package(&self) -> bool {
        let package = env::var_os("PA24_TEST_PG_PACKAGE");
        package
            .inspect(|package| run(Command::new("cp").arg("-R").arg(package).arg(self.home.join("postgres"))))
            .is_some()
    }
}

/// Adds a row, says how many there are, and serves until its input ends.
#[tokio::test]
#[ignore = "a child process of the other tests"]
async fn host() {
    let Some(home) = env::var_os(HOST_FOLDER) else { return };
    let server = Place { _outer: None, home: home.into() }.start().await.unwrap();
    println!("\nrows {}", add_row(&server).await);
    tokio::task::spawn_blocking(|| std::io::stdin().lines().count()).await.unwrap();
    server.stop().await;
}

pub struct Host {
    child: Child,
    rows: i64,
}

impl Host {
    pub fn start(command: &mut Command) -> Host {
        let mut child = command.spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        let rows = lines.find_map(|line| line.unwrap().strip_prefix("rows ")?.parse().ok()).expect("the host starts");
        Host { child, rows }
    }

    pub fn pid(&self) -> i32 {
        self.child.id() as i32
    }

    /// Like `kill`, returns the rows that it counted.
    pub fn stop(mut self) -> i64 {
        assert!(self.child.wait().unwrap().success());
        self.rows
    }

    pub fn kill(mut self) -> i64 {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
        self.rows
    }
}

/// Returns the count. It goes through PL/pgSQL, which PostgreSQL has to find among its files.
pub async fn add_row(server: &Server) -> i64 {
    let client = server.pool().get().await.unwrap();
    client
        .batch_execute("CREATE TABLE IF NOT EXISTS t (); DO 'BEGIN INSERT INTO t DEFAULT VALUES; END'")
        .await
        .unwrap();
    client.query_one("SELECT count(*) FROM t", &[]).await.unwrap().get(0)
}

pub fn run(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}

pub fn signal(pid: i32, signal: i32) {
    // SAFETY: kill takes plain numbers.
    assert_eq!(unsafe { libc::kill(pid, signal) }, 0);
}

pub fn is_root() -> bool {
    // SAFETY: geteuid takes nothing.
    unsafe { libc::geteuid() == 0 }
}

pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "never: {what}");
        thread::sleep(Duration::from_millis(2));
    }
}

pub fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
