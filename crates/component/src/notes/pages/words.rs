//! What the owner says about the note that they are photographing.

use crate::chat::words::{CLOSERS, Line, OPENERS, Piece, Words};
use crate::notes::NoteId;

const LONGEST_LINE: usize = 120;
const LEAD_INS: Words =
    "我要|我想|我|这是|这些是|都是|是|现在|已经|it's|it is|this is|these are|they are|i'm|i am|a|my";
const OPEN: Words = "开始记笔记|开始笔记|开始拍笔记|开始手写笔记|拍笔记|记手写笔记|手写笔记|手寫筆記|開始記筆記|新笔记|新建笔记|\
    整理手写笔记|识别手写笔记|start a note|start note|start notes|start a handwritten note|new note|handwritten note|handwritten notes";
const NOTE: Words = "笔记|筆記|筆记|note|notes|notebook|notebook page|notebook pages";
const SCREENSHOT: Words = "截图|截圖|不是笔记|screenshot|screenshots|not a note";
const RESUME: Words = "继续笔记|继续记笔记|继续拍|加入笔记|continue note|continue the note";
const FINISH: Words = "拍完了|拍完|拍好了|都拍完了|完成笔记|笔记完成|结束笔记|笔记拍完了|完成筆记|finish note|finish the note|note done|\
    done with the note";
const DONE: Words =
    "完成|完成了|好了|完了|没了|没有了|发完了|就这些|结束|done|all done|finished|finish|that's all|that's it";
const DROP_LAST: Words = "删除上一页|删掉上一页|删除最后一页|删掉最后一页|去掉最后一页|去掉上一页|撤回上一页|上一页不要了|最后一页不要了|\
    drop last page|drop the last page|delete last page|delete the last page|remove last page|remove the last page";
const DROP_NUMBERED: Words = "删除第|删掉第|去掉第|drop page|delete page|remove page";
const DROP: Words =
    "取消笔记|放弃笔记|丢弃笔记|discard note|discard the note|cancel note|cancel the note|drop the note";
const PICTURE: Words = "图|照片|相片|这张|这几张|这个|这些|上面|里面|刚发的|photo|photos|picture|pictures|image|images|screenshot|\
    this|these|above";

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Open,
    /// The two answers to the question about bare photos.
    IsNote,
    IsScreenshot,
    Resume,
    Finish,
    /// It finishes a note only if it can mean nothing else.
    Done,
    /// None for the last.
    DropPage(Option<i64>),
    Drop,
}

/// The order, and the note that it names.
pub fn read(text: &str) -> Option<(Order, Option<NoteId>)> {
    if text.chars().nth(LONGEST_LINE).is_some() {
        return None;
    }
    let line = Line::new(text);
    let whole = line.whole().skip_end(CLOSERS);
    let named = whole.folded().rfind('n').and_then(|at| Some((at, NoteId::typed(&whole.folded()[at..])?)));
    let words = named.map_or(whole, |(at, _)| whole.before(whole.start + at));
    let shorter = |words: &Piece| words.strip(OPENERS).or_else(|| words.strip(LEAD_INS)).map(|rest| rest.start);
    let starts = std::iter::successors(Some(words), |rest| shorter(rest).map(|at| rest.after(at)));
    starts.into_iter().find_map(order_of).map(|order| (order, named.map(|(_, id)| id)))
}

fn order_of(words: Piece) -> Option<Order> {
    use Order::*;
    let fixed = [
        (OPEN, Open),
        (NOTE, IsNote),
        (SCREENSHOT, IsScreenshot),
        (RESUME, Resume),
        (FINISH, Finish),
        (DONE, Done),
        (DROP_LAST, DropPage(None)),
        (DROP, Drop),
    ];
    let numbered = || page_number(words.strip(DROP_NUMBERED)?.skip_end("页|of|from"));
    let found = fixed.into_iter().find(|(known, _)| words.is(known));
    found.map(|(_, order)| order).or_else(|| numbered().map(|number| DropPage(Some(number))))
}

fn page_number(words: Piece) -> Option<i64> {
    words.folded().parse().ok().or(words.numeral().map(|number| number as i64))
}

/// A caption that says no more than 第3页.
pub fn is_page_label(text: &str) -> bool {
    let line = Line::new(text);
    line.whole().skip("这是|this is").strip("第|page").and_then(|rest| page_number(rest.skip_end("页|张"))).is_some()
}

/// What follows the colon in a caption such as 手写笔记：周会.
pub fn caption(text: &str) -> Option<&str> {
    let (start, rest) = text.split_once([':', '：'])?;
    matches!(read(start), Some((Order::Open, None))).then(|| rest.trim())
}

pub fn speaks_of_a_picture(text: &str) -> bool {
    Line::new(text).whole().has(PICTURE)
}
