//! Lists that come in pages.

use reqwest::Url;
use serde_json::Value;

use crate::event::string;
use crate::text::list;
use crate::{Client, Error};

const PAGE: usize = 100;
/// Each may be a metered call.
const MOST_PAGES: usize = 50;

impl Client {
    /// What every page holds under `name`. A page may be empty, and half a list is no answer.
    pub(crate) async fn every_page(&self, url: Url, name: &str) -> Result<Vec<Value>, Error> {
        let (mut items, mut token) = (Vec::new(), None);
        for _ in 0..MOST_PAGES {
            let request = || self.http.get(url.clone()).query(&[("page_size", PAGE)]).query(&[("page_token", &token)]);
            let page = self.call(request).await.map_err(Error::repeatable)?;
            items.extend_from_slice(list(&page[name]));
            if page["has_more"] != true {
                return Ok(items);
            }
            let next = string(&page["page_token"]).filter(|next| Some(next) != token.as_ref());
            token = Some(next.ok_or_else(|| Error::later("Feishu's list came with no way to its next page"))?);
        }
        Err(Error::Refused(format!("Feishu's list is over {MOST_PAGES} pages long")))
    }
}
