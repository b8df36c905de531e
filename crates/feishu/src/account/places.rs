//! The bot's own folder and task list.

use serde_json::json;

use crate::event::string;
use crate::{Client, Error};

const FILES: &str = "/open-apis/drive/v1/files";
const TASK_LISTS: &str = "/open-apis/task/v2/tasklists";
const MOST_PAGES: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// At the top of the bot's own drive.
    Folder,
    TaskList,
}

impl Client {
    /// Gives its id.
    pub async fn find_place(&self, place: Place, name: &str) -> Result<Option<String>, Error> {
        let (path, items, id, next) = match place {
            Place::Folder => (FILES, "files", "token", "next_page_token"),
            Place::TaskList => (TASK_LISTS, "items", "guid", "page_token"),
        };
        let mut page = None;
        for _ in 0..MOST_PAGES {
            let query = [("page_size", Some("100")), ("page_token", page.as_deref())];
            let data = self.call(|| self.http.get(self.url(path)).query(&query)).await?;
            let mut items = data[items].as_array().into_iter().flatten();
            let found = items.find(|item| item["name"] == name && (place != Place::Folder || item["type"] == "folder"));
            if found.is_some() || data["has_more"] != true {
                return Ok(found.and_then(|item| string(&item[id])));
            }
            page = string(&data[next]);
        }
        Err(Error::Refused(format!("The bot's list at {path} is over {MOST_PAGES} pages long")))
    }

    /// Gives its id. Neither call takes a key.
    pub async fn make_place(&self, place: Place, name: &str) -> Result<String, Error> {
        let (path, body, id) = match place {
            Place::Folder => (format!("{FILES}/create_folder"), json!({ "name": name, "folder_token": "" }), "/token"),
            Place::TaskList => (TASK_LISTS.into(), json!({ "name": name }), "/tasklist/guid"),
        };
        let data = self.call(|| self.http.post(self.url(&path)).json(&body)).await?;
        data.pointer(id).and_then(string).ok_or_else(|| Error::Unknown("Feishu reported success without an id".into()))
    }

    /// Lets the person with this open id edit it.
    pub async fn share_place(&self, place: Place, id: &str, person: &str) -> Result<(), Error> {
        let (path, query, body) = match place {
            Place::Folder => (
                format!("/open-apis/drive/v1/permissions/{id}/members"),
                [("type", "folder")],
                json!({ "member_type": "openid", "member_id": person, "perm": "full_access" }),
            ),
            Place::TaskList => (
                format!("{TASK_LISTS}/{id}/add_members"),
                [("user_id_type", "open_id")],
                json!({ "members": [{ "id": person, "type": "user", "role": "editor" }] }),
            ),
        };
        self.call(|| self.http.post(self.url(&path)).query(&query).json(&body)).await.map(drop)
    }
}
