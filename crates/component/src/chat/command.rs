//! Reads a short command about what exists: 完成, 稍后 2, 取消喝水的提醒, 改到4点, 撤销.

use pa24_time::Context;

use super::words::{CLOSERS, OPENERS, Piece, Words};
use crate::focus;
use crate::ledger::Id;
use crate::reminders::ReminderId;

pub enum Command<'a> {
    List,
    Undo,
    /// 为什么没提醒我.
    Why(Target<'a>),
    About(Target<'a>, Verb<'a>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Target<'a> {
    /// What the conversation is about.
    It,
    All,
    Id(ReminderId),
    /// A task or an event, by its id.
    Thing(&'a str),
    /// A line of the last numbered message, from 1.
    Place(usize),
    Named(&'a str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verb<'a> {
    Done,
    Snooze(Option<&'a str>),
    Skip,
    SkipNext,
    Cancel,
    Pause,
    Resume,
    Move(&'a str),
    /// A time and nothing else.
    Time(&'a str),
    /// 不对，是今天.
    Correct(&'a str),
    /// A number and nothing else.
    Pick,
}

pub const DONE: Words = "完成|已完成|已经完成|完成了|已完成了|已经完成了|做完了|已做完|做好了|做了|办完了|办好了|弄好了|搞定|搞定了|搞掂|好了|done|did it|finished|completed|complete|mark done|✅";
const VERBS: &[(Words, Verb)] = &[
    (
        "跳过下一次|跳过下次|下一次跳过|下次跳过|skip next|skip the next one|skip the next|skip next time",
        Verb::SkipNext,
    ),
    (DONE, Verb::Done),
    ("跳过|略过|这次跳过|跳过这次|跳过这一次|这次不用了|这次算了|skip|skip this time", Verb::Skip),
    (
        "别再提醒了|别再提醒我了|别再提醒|别再提醒我|别提醒了|别提醒我了|不用再提醒了|不用再提醒我了|不用提醒了|不用提醒我了|不要再提醒了|不要再提醒我了|不要提醒了|不再提醒|停止提醒|取消|取消掉|取消了|删除|删掉|删了|去掉|关掉|cancel|delete|remove|stop reminding me|don't remind me again|don’t remind me again|no more reminders",
        Verb::Cancel,
    ),
    ("暂停|先暂停|暂停一下|pause", Verb::Pause),
    ("恢复|resume|unpause", Verb::Resume),
];
const LATER: Words = "稍后|稍等|晚点|晚一点|迟点|等会|等会儿|等一下|等一会|等一会儿|等下|待会|待会儿|一会|一会儿|过会|过会儿|过一会|过一会儿|推迟|推后|延后|延迟|later|snooze|postpone|not now";
const AGAIN: Words = "再提醒我|再提醒我一次|再提醒我一下|再提醒|再提醒一次|再提醒一下|再叫我|再说|再来|again";
const MOVE: Words =
    "改到|改成|改为|改在|换到|换成|挪到|调到|提前到|change to|change it to|move to|move it to|reschedule to|make it";
const CORRECTIONS: Words = "不对|错了|不是|我是说|我说的是|应该是|是|no|i mean|i meant";
const REMINDER: Words = "提醒|提醒事项|reminder|reminders";
const UNDO: Words =
    "撤销|撤回|撤消|撤销上一步|撤销刚才的|撤销刚才的操作|撤销一下|undo|undo that|undo it|undo the last change";
const WHY: Words = "为什么|为啥|为何|怎么|咋|why|how come";
const NOT_REMINDED: Words = "没提醒我|没有提醒我|没提醒|没有提醒|不提醒我|没收到提醒|没有收到提醒|没叫我|提醒没响|didn't you remind me|didn’t you remind me|didnt you remind me|did you not remind me|wasn't i reminded|you didn't remind me|didn't i get a reminder|didn't i get my reminder|no reminder";

pub fn read<'a>(line: Piece<'a>, context: &Context) -> Option<Command<'a>> {
    let line = line.skip_end(CLOSERS);
    // 好了 is an answer, though 好 is a courtesy.
    [line, line.skip(OPENERS)].into_iter().find_map(|line| {
        let question = line.skip_end("?|？|呢|啊|呀");
        why(question)
            .or_else(|| is_list(question).then_some(Command::List))
            .or_else(|| is_undo(line).then_some(Command::Undo))
            .or_else(|| about(line, context))
    })
}

pub fn is_undo(line: Piece) -> bool {
    line.skip_end(CLOSERS).skip(OPENERS).is(UNDO)
}

fn why(line: Piece) -> Option<Command> {
    let rest = line
        .skip("今天|刚才|昨天|早上")
        .strip(WHY)?
        .skip("你|我|今天|刚才|昨天|早上")
        .strip(NOT_REMINDED)?
        .skip("to|about|of");
    (!rest.has(",|，|?|？")).then(|| Command::Why(target(rest).unwrap_or(Target::Named(rest.text()))))
}

fn is_list(line: Piece) -> bool {
    const AROUND: Words = "查看|查|看|看看|列出|列|显示|一下|下|我|的|现在|目前|当前|都|还|有|设了|设置了|哪些|什么|啥|几个|几条|所有|全部|列表|清单|list|show|see|view|me|my|all|what|which|are|the|do i have|have i got|current|active|upcoming";
    line.find(REMINDER).is_some_and(|noun| {
        let (before, after) = (line.before(noun.start), line.after(noun.end));
        before.skip(AROUND).is_empty()
            && after.skip(AROUND).is_empty()
            && !after.starts("我|一下|下")
            && !line.is("提醒|reminder")
    })
}

fn about<'a>(line: Piece<'a>, context: &Context) -> Option<Command<'a>> {
    let line = line.skip("把");
    let command = |target, verb| Some(Command::About(target, verb));
    for (words, verb) in VERBS {
        if let Some(target) = [line.strip(words), line.strip_end(words)].into_iter().flatten().find_map(target) {
            return command(target, *verb);
        }
    }
    let time = |piece: Piece<'a>| {
        let is_time =
            pa24_time::find(piece.text(), context).first().is_some_and(|found| found.range.len() == piece.text().len());
        (is_time || pa24_time::read_duration(piece.text()).is_ok()).then(|| piece.text())
    };
    if let Some(verb) = line.find(MOVE) {
        let when = time(line.after(verb.end))?;
        let verb_meant = if line.starts(CORRECTIONS) { Verb::Correct(when) } else { Verb::Move(when) };
        return command(target(line.before(verb.start).skip(CORRECTIONS).skip("时间"))?, verb_meant);
    }
    if let Some(verb) = line.find(LATER) {
        let (before, after) =
            (line.before(verb.start).skip("remind me"), line.after(verb.end).skip_end(AGAIN).skip_end("提醒我|提醒"));
        let delay = |piece: Piece<'a>| {
            if piece.is_empty() {
                Some(None)
            } else {
                time(piece).or(time(piece.skip("到|至|for|by|until|till|to"))).map(Some)
            }
        };
        // 稍后 2 names a line, and 稍后 10分钟 a length.
        if let Some(target) = target(after).filter(|_| before.is_empty()) {
            return command(target, Verb::Snooze(None));
        }
        if let Some((target, when)) = target(before).zip(delay(after)) {
            return command(target, Verb::Snooze(when));
        }
        let gap = after.find(" ").filter(|_| before.is_empty())?;
        return command(target(after.before(gap.start))?, Verb::Snooze(delay(after.after(gap.end))?));
    }
    if let Some(when) = line.strip_end(AGAIN).map(|rest| rest.skip("remind me")).or(line.strip("remind me again")) {
        return command(Target::It, Verb::Snooze(Some(time(when)?)));
    }
    if let Some(place @ Target::Place(_)) = target(line) {
        return command(place, Verb::Pick);
    }
    // 提前10分钟 counts from the reminder, not from now.
    let when = time(line.skip(CORRECTIONS)).filter(|_| !line.has("提前|提早|earlier|before"))?;
    command(Target::It, if line.starts(CORRECTIONS) { Verb::Correct(when) } else { Verb::Time(when) })
}

fn target(piece: Piece) -> Option<Target> {
    let noun_taken = piece.skip("the|my").skip(REMINDER).skip_end(REMINDER);
    let rest = noun_taken.skip_end("的|这个|那个|这条|那条");
    if rest.is_empty() || rest.is("它|刚才|刚刚|it|this|that|this one|that one") {
        return Some(Target::It);
    }
    if rest.is("全部|都|全都|所有|all") {
        return Some(Target::All);
    }
    if let Some(id) = Id::typed(rest.text()) {
        return Some(Target::Id(id));
    }
    if rest.folded().starts_with(['t', 'e']) && focus::is_id(&rest.text().to_uppercase()) {
        return Some(Target::Thing(rest.text()));
    }
    let place = rest.skip("第|#|number").skip_end("条|个|项");
    if let Some(place) = place.folded().parse().ok().or(place.numeral().filter(|_| rest.starts("第"))) {
        return Some(Target::Place(place));
    }
    // Only with the word "reminder" is it sure that a reminder is meant, and not the meeting itself.
    piece
        .has(REMINDER)
        .then(|| Target::Named(rest.skip("关于|那个|这个|to|about|for").text()))
        .filter(|named| *named != Target::Named(""))
}
