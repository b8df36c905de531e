use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use pa24_content::Extractor;

use crate::{assert_refused, fixture};

#[tokio::test]
async fn a_reader_that_crashes_or_hangs_is_an_error_and_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("reader");
    for (script, limit_ms, hint) in
        [("kill -KILL $$", 60_000, "its reader stopped"), ("while :; do :; done", 50, "took more than")]
    {
        fs::remove_file(&program).ok();
        fs::write(&program, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(&program, fs::Permissions::from_mode(0o700)).unwrap();
        let extractor = Extractor { program: program.clone(), time_limit: Duration::from_millis(limit_ms) };
        assert_refused(extractor.text_of(&fixture("minutes.pdf"), 10).await, hint);
        assert_refused(extractor.shrink(&fixture("photo.jpg"), &folder.path().join("small.jpg")).await, hint);
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
