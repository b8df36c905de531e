//! The private cluster, on real PostgreSQL.

mod support;

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use futures_util::future::try_join_all;
use support::{Host, Place, add_row, is_root, names, run, signal, until};

const NOBODY: u32 = 65_534;

#[tokio::test]
async fn it_is_durable_private_and_stops_cleanly() {
    let place = Place::new();
    let server = place.start().await.unwrap();
    assert!(server.describe().starts_with("private PostgreSQL ") && server.describe().ends_with("state/postgres/data"));
    assert_eq!(server.pool().status().size, 0);
    assert_eq!(add_row(&server).await, 1);

    let client = server.pool().get().await.unwrap();
    for (name, value) in [
        ("fsync", "on"),
        ("listen_addresses", ""),
        ("server_encoding", "UTF8"),
        ("statement_timeout", "10s"),
        ("idle_in_transaction_session_timeout", "1min"),
    ] {
        assert_eq!(client.query_one("SELECT current_setting($1)", &[&name]).await.unwrap().get::<_, &str>(0), value);
    }
    for folder in [place.home.clone(), place.state(), place.state().join("postgres"), place.data("")] {
        assert_eq!(fs::metadata(folder).unwrap().mode() & 0o777, 0o700);
    }

    server.stop().await;
    assert!(!place.data("postmaster.pid").exists());
    let server = place.start().await.unwrap();
    assert_eq!(add_row(&server).await, 2);
    server.stop().await;
    assert!(!fs::read_to_string(place.state().join("postgres/log")).unwrap().contains("recovery"));
}

#[tokio::test]
async fn spare_connections_close_and_the_last_one_is_left_in_peace() {
    let place = Place::new();
    let server = place.start().await.unwrap();
    let pool = server.pool();
    let mut clients = try_join_all((0..12).map(|_| pool.get())).await.unwrap();
    let last = clients.pop().unwrap();
    let pid: i32 = last.query_one("SELECT pg_backend_pid()", &[]).await.unwrap().get(0);
    drop((clients, last));
    while pool.status().size > 1 {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }

    let (kept, other) = (pool.get().await.unwrap(), pool.get().await.unwrap());
    let asked = other.query_one("SELECT query FROM pg_stat_activity WHERE pid = $1", &[&pid]).await.unwrap();
    assert_eq!(asked.get::<_, &str>(0), "SELECT pg_backend_pid()");
    drop((kept, other));
    server.stop().await;
}

#[tokio::test]
async fn it_is_started_again_when_it_dies() {
    let place = Place::new();
    let server = place.start().await.unwrap();
    let pool = server.pool();
    for (round, death) in [libc::SIGKILL, libc::SIGINT, libc::SIGQUIT].into_iter().enumerate() {
        assert_eq!(add_row(&server).await, round as i64 + 1);
        drop(try_join_all((0..3).map(|_| pool.get())).await.unwrap());
        let old = place.postmaster();
        signal(old, death);
        // Blocks this runtime, so its connections have not seen the server hang up.
        until("a new postmaster is ready", || {
            let lines = fs::read_to_string(place.data("postmaster.pid")).unwrap_or_default();
            !lines.starts_with(&format!("{old}\n")) && lines.contains("ready")
        });
    }
    assert_eq!(add_row(&server).await, 4);
    server.stop().await;
}

#[cfg(target_os = "linux")]
#[test]
fn it_ends_when_its_host_is_killed() {
    let place = Place::new();
    assert_eq!(Host::start(&mut place.host()).kill(), 1);
    until("the orphan shuts down", || !place.data("postmaster.pid").exists());
    assert_eq!(Host::start(&mut place.host()).kill(), 2);
    assert_eq!(Host::start(&mut place.host()).stop(), 3);
}

#[tokio::test]
async fn a_postmaster_that_is_still_running_is_stopped_first() {
    let place = Place::new();
    let host = Host::start(&mut place.host());
    let old = place.postmaster();
    // Frozen, so that neither can do anything about it.
    signal(host.pid(), libc::SIGSTOP);
    signal(old, libc::SIGSTOP);

    let server = place.start().await.unwrap();
    assert_ne!(place.postmaster(), old);
    assert_eq!(add_row(&server).await, 2);
    host.kill();
    server.stop().await;
}

#[tokio::test]
async fn a_reused_pid_is_neither_believed_nor_signalled() {
    let (place, neighbour) = (Place::new(), Place::new());
    place.start().await.unwrap().stop().await;
    let other_server = neighbour.start().await.unwrap();
    let other_postmaster = neighbour.postmaster();
    let mut bystander = Command::new("cat").current_dir(place.data("")).stdin(Stdio::piped()).spawn().unwrap();

    for (round, pid) in [bystander.id().to_string(), other_postmaster.to_string(), String::new()].iter().enumerate() {
        fs::write(place.data("postmaster.pid"), pid).unwrap();
        fs::write(place.home.join("run/.s.PGSQL.5432.lock"), pid).unwrap();
        let server = place.start().await.unwrap();
        assert_eq!(add_row(&server).await, round as i64 + 1);
        server.stop().await;
    }
    assert!(bystander.wait().unwrap().success());
    assert_eq!(neighbour.postmaster(), other_postmaster);
    other_server.stop().await;
}

#[test]
fn a_kill_during_initdb_leaves_no_half_cluster() {
    let place = Place::new();
    let folder = place.state().join("postgres");
    let mut host = place.host().spawn().unwrap();
    until("initdb is at work", || names(&folder).iter().any(|name| folder.join(name).join("PG_VERSION").exists()));
    host.kill().unwrap();
    host.wait().unwrap();
    assert!(!place.data("").exists());

    assert_eq!(Host::start(&mut place.host()).stop(), 1);
    assert_eq!(Host::start(&mut place.host()).stop(), 2);
    assert_eq!(names(&folder), ["binaries", "data", "log", "running"]);
}

#[test]
fn the_data_outlives_the_package() {
    let place = Place::new();
    if !place.add_package() {
        return eprintln!("skipped: PA24_TEST_PG_PACKAGE names no packaged PostgreSQL");
    }
    assert_eq!(Host::start(&mut place.host()).stop(), 1);
    fs::remove_dir_all(place.home.join("postgres")).unwrap();
    assert_eq!(Host::start(&mut place.host()).stop(), 2);
}

#[tokio::test]
async fn the_spare_copy_of_the_machines_postgresql_can_open_the_data() {
    let place = Place::new();
    place.start().await.unwrap().stop().await;
    let spare = place.state().join("postgres/binaries/programs").canonicalize().unwrap();
    let host = Host::start(place.host().env("PATH", &spare));
    assert!(fs::read_to_string(place.data("postmaster.opts")).unwrap().starts_with(spare.to_str().unwrap()));
    assert_eq!(host.stop(), 1);
}

#[tokio::test]
async fn what_cannot_be_opened_is_refused_untouched() {
    let place = Place::new();
    let refusal = async || place.start().await.unwrap_err().to_string();
    place.start().await.unwrap().stop().await;
    let (version, before) = (fs::read(place.data("PG_VERSION")).unwrap(), names(&place.data("")));

    fs::write(place.data("PG_VERSION"), "99\n").unwrap();
    assert!(refusal().await.contains("needs PostgreSQL 99"));
    assert!(pa24_postgres::binaries(&place.state()).is_err());
    fs::write(place.data("PG_VERSION"), "").unwrap();
    assert!(refusal().await.contains("no readable PG_VERSION"));
    fs::write(place.data("PG_VERSION"), version).unwrap();
    fs::write(place.data("postgresql.auto.conf"), "no_such_setting = 1").unwrap();
    assert!(refusal().await.contains("no_such_setting"));
    fs::set_permissions(place.home.join("run"), fs::Permissions::from_mode(0o755)).unwrap();
    assert!(refusal().await.contains("mode 0700"));
    assert_eq!(names(&place.data("")), before);
}

#[test]
fn it_runs_as_an_ordinary_user_and_root_leaves_it_theirs() {
    if !is_root() {
        return eprintln!("skipped: needs root. The other tests ran as an ordinary user");
    }
    let place = Place::new();
    place.add_package();
    let mut host = place.host();
    host.uid(NOBODY).gid(NOBODY);
    run(Command::new("chown").args(["-R", &format!("{NOBODY}:{NOBODY}")]).arg(place.home.parent().unwrap()));
    assert_eq!(Host::start(&mut host).kill(), 1);
    assert_eq!(Host::start(&mut place.host()).stop(), 2);
    assert_eq!(Host::start(&mut host).stop(), 3);
}

#[cfg(target_os = "linux")]
#[test]
fn root_needs_no_more_than_dockers_default_capabilities() {
    const DOCKERS: u64 = 0xa804_25fb;
    if !is_root() {
        return eprintln!("skipped: needs root");
    }
    let place = Place::new();
    place.add_package();
    let mut host = place.host();
    // SAFETY: prctl is a system call on plain numbers.
    unsafe {
        host.pre_exec(|| {
            for capability in (0..64 as libc::c_ulong).filter(|capability| DOCKERS >> capability & 1 == 0) {
                libc::prctl(libc::PR_CAPBSET_DROP, capability);
            }
            Ok(())
        })
    };
    assert_eq!(Host::start(&mut host).kill(), 1);
    assert_eq!(Host::start(&mut host).stop(), 2);

    // As after root has copied the state folder.
    run(Command::new("chown").args(["-R", "0:0"]).arg(place.state()));
    assert_eq!(Host::start(&mut host).stop(), 3);
}
