//! Reads Feishu's open tasks when the ledger's may be stale.

use std::collections::{BTreeMap, HashMap};

use jiff::SignedDuration;

use super::merge::{begin_read, take_read};
use super::{Seen, has_login, task_list, watch};
use crate::context::Context;
use crate::error::Result;
use crate::ledger::{self, Json};
use crate::quota;
use crate::text::{excerpt, say};
use crate::wit::feishu_tasks::{self as remote, Found, Selection};

const FRESH_FOR: SignedDuration = SignedDuration::from_mins(5);
const FRESH_WITH_PUSHES: SignedDuration = SignedDuration::from_mins(60);
/// With no list to read, each open task costs a call.
const FRESH_WITHOUT_LISTS: SignedDuration = SignedDuration::from_hours(6);
/// Tasks that are read one by one while the caller waits. The lane reads the rest.
const MOST_READS: usize = 20;

/// Brings the ledger's tasks up to date, unless they are fresh. Some says why that failed. It commits.
pub fn refresh(cx: &Context) -> Result<Option<String>> {
    if cx.settings().feishu_owner().is_none() {
        return Ok(None);
    }
    let fresh_for = match watch::is_pushed(cx)? {
        true => FRESH_WITH_PUSHES,
        false if has_login(cx) || task_list(cx).is_some() => FRESH_FOR,
        false => FRESH_WITHOUT_LISTS,
    };
    let sql = "SELECT coalesce(listed_for = $1, false) AND listed_at BETWEEN $2 AND $3 FROM pa24.task_watch";
    let problem = match ledger::one(sql, &[&watch::vantage(cx), &(cx.now - fresh_for), &cx.now])? {
        true => watch::news_problem(cx)?,
        false if !quota::may_spend(cx)? => Some(quota::reserve_reached(cx.language(""))),
        false => read_all(cx)?,
    };
    let problem = problem.or(lacks_login(cx)?);
    ledger::commit()?;
    Ok(problem.map(|cause| excerpt(&cause, 300)))
}

/// Says so if some tasks were found under a login that has lapsed since.
fn lacks_login(cx: &Context) -> Result<Option<String>> {
    let sql = "SELECT EXISTS (SELECT FROM pa24.task WHERE state = 'open' AND link->'as_owner' = 'true')";
    Ok((!has_login(cx) && ledger::one(sql, &[])?).then(|| {
        say!(
            cx.language(""),
            "你的飞书授权已失效，读不到你自己建的任务，请运行 `pa24 setup feishu`",
            "your Feishu consent has lapsed, so the tasks that you made there are out of reach: run `pa24 setup feishu`"
        )
    }))
}

fn read_all(cx: &Context) -> Result<Option<String>> {
    watch::subscribe(cx)?;
    let selections =
        task_list(cx).map(Selection::OpenIn).into_iter().chain(has_login(cx).then_some(Selection::OwnersOpen));
    let (selections, revision) = (selections.collect::<Vec<_>>(), begin_read()?);
    let (mut listed, mut problem) = (BTreeMap::new(), None);
    // The owner's come last, and replace the list's, which have no details.
    for selection in &selections {
        match remote::select(selection) {
            Ok(tasks) => listed.extend(tasks.into_iter().map(|theirs| (theirs.guid.clone(), theirs))),
            Err(error) => problem = Some(error.cause()),
        }
    }
    let sql = "SELECT guid, state = 'open' AND ($2 OR link->'as_owner' = 'false'), link->'seen' FROM pa24.task
               WHERE (state = 'open' AND guid IS NOT NULL OR guid = ANY($1)) AND link->'is_gone' = 'false'";
    let rows: Vec<(String, bool, Json<Option<Seen>>)> =
        ledger::query(sql, &[&Vec::from_iter(listed.keys().cloned()), &has_login(cx)])?;
    // One that no list has was completed, deleted or moved out, and only reading it tells which.
    let missing =
        rows.iter().filter(|(guid, is_watched, _)| *is_watched && problem.is_none() && !listed.contains_key(guid));
    let mut unclear: Vec<String> = missing.map(|(guid, ..)| guid.clone()).collect();
    let known: HashMap<String, Seen> =
        rows.into_iter().map(|(guid, _, seen)| (guid, seen.0.unwrap_or_default())).collect();
    for (guid, theirs) in listed {
        match (known.get(&guid), theirs.details.is_some()) {
            (Some(seen), _) if seen.updated(cx, &theirs) == *seen => {}
            (None, false) => unclear.push(guid),
            (_, as_owner) => {
                take_read(cx, &guid, Found::Task(theirs), as_owner, revision)?;
                ledger::commit()?;
            }
        }
    }

    let later = unclear.split_off(unclear.len().min(MOST_READS));
    for guid in unclear {
        if let Some(cause) = watch::read_one(cx, &guid)? {
            return Ok(Some(cause));
        }
    }
    if problem.is_none() {
        ledger::execute("UPDATE pa24.task_watch SET listed_for = $1, listed_at = $2", &[&watch::vantage(cx), &cx.now])?;
    }
    if later.is_empty() {
        return Ok(problem);
    }
    let count = later.len();
    watch::read_again(later)?;
    Ok(problem.or(Some(say!(cx.language(""), "还有 {count} 条正在读取", "{count} more are still being read"))))
}
