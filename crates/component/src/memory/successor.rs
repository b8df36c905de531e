//! What the words of a new record say of it: its kind, and which record it outdates. A wrong guess at that would hide
//! a true fact, so it takes a word of change and exactly one record that says the same of the same subject.

use super::{Kind, Memory, find};
use crate::chat::words::{Line, Piece, Words};
use crate::context::Context;
use crate::error::Result;

const LIKES: Words = "喜欢|不喜欢|讨厌|偏好|习惯|爱吃|爱喝|不爱|不吃|不喝|忌口|过敏|以后|今后|从现在起|每次|总是|一律|默认|尽量|不要|别|叫我|称呼我|prefer|prefers|like|dislike|love|hate|allergic|always|never|from now on|call me|don't|don’t|do not";
const DECIDES: Words = "决定|定了|敲定|拍板|decided|decision|agreed to";
const ME: Words = "我|我们|本人|i|i've|i’ve|i'm|i’m|i am|i have|we|we've|we’ve";
const FILLER: Words = "已经|已|现在|刚|刚刚|最近|又|今年|目前|的|has|have|had|was|been|just|recently|is|are";
const CHANGES: Words = "换到|换成|换为|换了|改成|改为|改到|改用|改了|变成|变为|调到|转到|搬到|搬去|搬家到|跳槽到|跳槽去|入职|现在是|现在在|现在住在|现在住|现在用|changed to|switched to|moved to|is now|are now|am now|now live in|now lives in|now work at|now works at|now work for|now works for|joined";
/// What the old record says after the same subject.
const STATES: Words = "是|为|在|住|住在|用|家在|定在|is|are|am|live in|lives in|live at|lives at|work at|works at|work for|works for|use|uses";
/// A person has many facts, so for one the two records must also be about the same side of life.
const SIDES: [Words; 2] = ["搬|住|家在|moved|live|lives", "跳槽|入职|公司|上班|工作|任职|就职|joined|work|works"];
/// Longer than this, a record says more than one thing.
const ONE_FACT: usize = 60;

pub fn kind_of(text: &str) -> Kind {
    let line = Line::new(text);
    let line = line.whole();
    // What somebody else likes is a fact about them.
    let is_own = line.starts(LIKES)
        || line.strip(ME).is_some_and(|rest| {
            rest.skip("很|最|比较|特别|更|还是|平时|一般|really|am").starts(LIKES)
                || rest.starts("对") && rest.has("过敏")
        });
    match () {
        _ if is_own || line.starts("回复|回答|提醒我|answer|reply") => Kind::Preference,
        _ if line.has(DECIDES) => Kind::Decision,
        _ if line.has("项目|project") => Kind::Project,
        _ => Kind::Fact,
    }
}

pub fn outdated_by(cx: &Context, text: &str, topic: Option<&str>) -> Result<Option<Memory>> {
    let is_one_fact = |text: &str| {
        text.chars().count() <= ONE_FACT && !text.trim_end_matches(['。', '.']).contains(['\n', '。', '；', ';'])
    };
    let line = Line::new(text);
    let line = line.whole();
    let Some(verb) = line
        .find(CHANGES)
        .filter(|_| is_one_fact(text) && !line.has("没|不|如果|可能|打算|想|要|准备|not|if|may|might|will"))
    else {
        return Ok(None);
    };
    let (subject, news) = (line.before(verb.start).skip_end(FILLER), line.within(verb.start..line.end));
    let side = SIDES.into_iter().find(|side| news.has(side));
    let mut candidates = find(cx, text, topic, 20)?;
    if let Some(side) = side {
        candidates.extend(find(cx, &format!("{} {}", subject.text(), side.replace('|', " ")), topic, 20)?);
    }
    let mut outdated: Vec<Memory> = candidates.into_iter().map(|(memory, _)| memory).collect();
    outdated.retain(|old| {
        old.text != text && is_one_fact(&old.text) && is_about(Line::new(&old.text).whole(), subject, side)
    });
    outdated.sort_by_key(|old| old.id);
    outdated.dedup_by_key(|old| old.id);
    Ok(outdated.pop().filter(|_| outdated.is_empty()))
}

fn is_about(old: Piece, subject: Piece, side: Option<Words>) -> bool {
    let Some(verb) =
        [old.find(CHANGES), old.find_all(STATES).into_iter().find(|verb| is_same(old.before(verb.start), subject))]
            .into_iter()
            .flatten()
            .find(|verb| is_same(old.before(verb.start), subject))
    else {
        return false;
    };
    let said = old.within(verb.start..old.end);
    // 我的手机号 or wifi密码 names the one thing that can change. 我 or 张三 does not.
    let names_a_thing = subject.has("的|密码|号|地址|邮箱|时间|日期|地点|预算|my|the|'s|’s|password|number|address");
    match side {
        _ if names_a_thing => true,
        Some(side) => SIDES.into_iter().find(|its| said.has(its)) == Some(side),
        None => false,
    }
}

fn is_same(one: Piece, other: Piece) -> bool {
    let gist = |piece: Piece| {
        let piece = piece.skip_end(FILLER);
        if piece.is_empty() || piece.is(ME) { String::new() } else { piece.folded().replace(['的', ' '], "") }
    };
    gist(one) == gist(other)
}
