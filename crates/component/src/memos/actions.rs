//! The memo actions of `pa24_work`.

use serde::Deserialize;

use super::minutes::{self, Minutes};
use super::{MemoId, changes, finding, reading, web};
use crate::notes::{NoteId, review};
use crate::roles::{Role, Worker};
use crate::tools::actions;

#[derive(Deserialize)]
#[serde(untagged, expecting = "it is not an id such as \"M-12\" or \"N-3\"")]
enum Source {
    Memo(MemoId),
    Note(NoteId),
}

actions! {
    Work for [Role::Local, Role::Worker(Worker::Memo)], alerts: false;

    /// Save a memo, in the owner's own words.
    Save { text: String, title: Option<String> } = "memo_save", Creates, r#""text":"门禁密码下周一更换""#,
    |it, call| changes::save(call, it.text, it.title);

    /// Memos, minutes and approved notes, best match first. With no query, the newest.
    Find {
        /// Key words, or a question.
        query: Option<String>,
        /// Default 10.
        limit: Option<u32>,
        offset: Option<u32>,
    } = "memo_find", Reads, r#""query":"预算""#,
    |it, call| finding::find(call, it.query.as_deref(), it.limit.unwrap_or(10), it.offset);

    /// One memo or minutes, whole.
    Read {
        /// Such as M-3, or a note's N-3.
        #[schemars(with = "String")]
        id: Source,
        offset: Option<u32>,
    } = "memo_read", Reads, r#""id":"M-3""#,
    |it, call| match it.id {
        Source::Memo(id) => finding::read(call, id, it.offset),
        Source::Note(id) => review::read_approved(call, id, it.offset),
    };

    /// Delete it, and its document.
    Delete { id: MemoId } = "memo_delete", Changes, r#""id":"M-3""#,
    |it, call| changes::delete(call, it.id);

    /// Read what the owner sent in chat: pasted text, files, documents and forwards. Or a PDF, Word or text file.
    ReadMaterial {
        /// A file that the owner named on their computer. Never for what came through chat.
        path: Option<String>,
        /// The `next_offset` of the page before.
        offset: Option<u32>,
        /// How many of the owner's latest messages, up to 5. Default: back to the last one with material.
        limit: Option<u32>,
    } = "material_read", Reads, "",
    |it, call| reading::read(call, it.path.as_deref(), it.limit, it.offset);

    /// Save a meeting's minutes. Its actions are only candidates, until the owner adopts them.
    SaveMinutes {
        #[serde(flatten)]
        minutes: Minutes,
    } = "minutes_save", Drafts,
    r#""title":"预算评审","summary":"…","decisions":["…"],"actions":[{"title":"交方案","who":"李四","due":"下周五前"}]"#,
    |it, call| minutes::save(call, it.minutes);

    /// Make tasks of the minutes' or a note's candidate actions, when the owner asks for that. They confirm it.
    Adopt {
        #[schemars(with = "String")]
        id: Source,
        /// Default: all, of minutes only.
        numbers: Option<Vec<i32>>,
    } = "minutes_adopt", Changes, r#""id":"M-3","numbers":[1,3]"#,
    |it, call| match it.id {
        Source::Memo(id) => minutes::adopt(call, id, &it.numbers.unwrap_or_default()),
        Source::Note(id) => review::adopt(call, id, &it.numbers.unwrap_or_default()),
    };

    /// Search the web. Give all your queries in the first call, up to 3, one a line: later ones need the owner's consent.
    Search { query: String } = "web_search", Reads, r#""query":"杭州 高铁 退票 规则""#,
    |it, call| web::search(call, &it.query), only: [Role::Worker(Worker::Memo)];
}
