//! Finds the days that a question about the past speaks of: 上个月的预算, "what did I buy in mid-January".

use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::Date;

use super::meaning::span::{ends, of_parts};
use super::parts::{self, Part, Piece, Section, Unit, flatten};
use super::search::{Strength, strength};
use super::tokens::{Cursor, Token, tokenize};
use super::{Context, Direction, check_length};

const MAX_PIECES: usize = 8;
const MAX_YEARS: i16 = 30;

/// A mention holds one of these. Trying every reader on every word would take longer than a search does.
const CUES: &str = "年|月|周|天|日|号|节|季|旬|星期|礼拜|昨|今|国庆|中秋|端午|元旦|元宵|清明|圣诞|除夕|七夕|\
    january|jan|february|feb|march|mar|april|apr|may|june|jun|july|jul|august|aug|september|sep|sept|october|oct|\
    november|nov|december|dec|monday|tuesday|wednesday|thursday|friday|saturday|sunday|today|yesterday|tomorrow|\
    day|days|week|weeks|weekend|month|months|quarter|q|year|years|spring|summer|autumn|fall|winter|\
    festival|christmas|easter|halloween|thanksgiving";

/// Words that can stand between the start of a mention and its cue.
const LEADS: &str = "零|一|二|两|三|四|五|六|七|八|九|十|半|个|第|上|下|这|本|前|后|去|明|大|最|近|过|未|来|从|自|每|\
    春|夏|秋|冬|农|历|正|腊|劳|动|\
    every|a|the|of|st|nd|rd|th|-|last|past|previous|this|next|early|mid|middle|late|beginning|start|end|since|before|after|between|\
    from|half|first|second|third|fourth|one|two|three|four|five|six|seven|eight|nine|ten|chinese|lunar|new|national";

/// A phrase that names days.
#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    /// Bytes of the question.
    pub range: Range<usize>,
    /// The first and last day of each stretch that it can mean, likeliest first.
    pub days: Vec<(Date, Date)>,
    pub wording: Wording,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wording {
    /// It counts from today, as 上个月 does, so what was written then does not use its words.
    Relative,
    /// It gives a year, a month or a day of one.
    Date,
    /// A festival, a season or a weekday, which may be the subject and not the time: 春节的安排, "Spring Boot".
    Name,
}

/// The phrases of a question that name days, in order. A question past the limit on phrases has none.
///
/// A month, date, season or festival with no year means the latest one, or else the one to come, or else that of any
/// year back to `earliest`. A weekday or a day of the month means the latest one.
pub fn mentions(text: &str, context: &Context, earliest: Date) -> Vec<Mention> {
    if check_length(text).is_err() {
        return Vec::new();
    }
    let tokens = tokenize(text);
    let (mut found, mut cursor) = (Vec::new(), Cursor { tokens: &tokens, at: 0 });
    while let Some(cue) = (cursor.at..tokens.len()).find(|at| is_cue(Cursor { at: *at, ..cursor })) {
        let leads = |at: &usize| tokens[*at].is_digits() || Cursor { at: *at, ..cursor }.sees(LEADS);
        cursor.at = (cursor.at..cue).rev().take_while(leads).last().unwrap_or(cue);
        while cursor.at <= cue {
            let start = cursor.at;
            let mut pieces = parts::read(&mut cursor);
            cursor.at = cursor.at.max(start + 1);
            settle_days(&mut pieces, &tokens);
            // 每周五 names no Friday.
            let repeats = pieces.first().is_some_and(|piece| matches!(piece.parts[..], [Part::Every(_)]));
            let mut rest = pieces.get(if repeats { 2.. } else { 0.. }).unwrap_or_default();
            while !rest.is_empty() {
                let longest = (1..=rest.len().min(MAX_PIECES))
                    .rev()
                    .find_map(|count| Some((count, mention(&rest[..count], &tokens, context, earliest)?)));
                rest = &rest[longest.as_ref().map_or(1, |(count, _)| *count)..];
                found.extend(longest.map(|(_, mention)| mention));
            }
        }
    }
    found
}

/// Digits are a cue when they could be a year, or come before a slash.
fn is_cue(cursor: Cursor) -> bool {
    match &cursor.tokens[cursor.at] {
        token if token.is_digits() => {
            matches!(token.text.len(), 4 | 8) || Cursor { at: cursor.at + 1, ..cursor }.sees("/")
        }
        _ => cursor.sees(CUES),
    }
}

/// Takes the day from 4月一共 and "in March, two trips", and gives the month to the second day of 5月1日和2日.
fn settle_days(pieces: &mut [Piece], tokens: &[Token]) {
    let (mut month, mut listed) = (None, false);
    for piece in pieces {
        let own = &tokens[piece.start..piece.end];
        let counts = own.iter().any(|token| token.text == ",")
            || matches!(own[own.len() - 1].text.as_str(), "一" | "二" | "两" | "三" | "四" | "五");
        match piece.parts[..] {
            [Part::Month(_), Part::Day(_)] if counts => piece.parts.truncate(1),
            [Part::Month(named), Part::Day(_)] => month = Some(Part::Month(named)),
            [Part::Day(_)] if listed => piece.parts.extend(month.clone()),
            _ => {}
        }
        listed = piece.parts == [Part::And];
    }
}

fn mention(pieces: &[Piece], tokens: &[Token], context: &Context, earliest: Date) -> Option<Mention> {
    let parts = flatten(pieces, true);
    let has = |kind: fn(&Part) -> bool| parts.iter().any(kind);
    let chosen = has(|part| matches!(part, Part::Which(_)));
    // What follows the date or month of 6月28日这三天, 3月中下旬 and "5 March, 10 guests" does not narrow it.
    let thirds =
        parts.iter().filter(|part| matches!(part, Part::Section(Section::Third(_) | Section::Edge(_)))).count();
    let ranged = parts.contains(&Part::To) || parts.contains(&Part::And);
    let loose = has(|part| matches!(part, Part::Month(_)))
        && (has(|part| matches!(part, Part::Stretch(_) | Part::Shift(_) | Part::Section(Section::Weekend)))
            || !ranged && (thirds > 1 || has(|part| matches!(part, Part::Number(_, ..4)))));
    if loose || dangles(pieces, &parts, tokens) || !chosen && !pieces.iter().any(|piece| names_days(piece, tokens)) {
        return None;
    }
    let days_from = |parts: &[Part], years: i16| {
        let now =
            context.zone.to_timestamp(context.zone.to_datetime(context.now).checked_add(years.years()).ok()?).ok()?;
        let span = of_parts(parts.to_vec(), &Context { now, ..*context }, Direction::Backward).ok()?;
        let day = |at| context.zone.to_datetime(at).date();
        Some((day(span.start), day(span.end.checked_sub(1.second()).ok()?)))
    };
    let mut days = vec![days_from(&parts, 0)?];

    // "After 9 September" also speaks of that day.
    let open = |part: &Part| matches!(part, Part::Before | Part::After | Part::From | Part::Onward);
    let anchor: Vec<Part> = parts.iter().filter(|part| !open(part) || parts.contains(&Part::And)).cloned().collect();
    let frame = ends(&anchor).ok()?.0?;
    let yearly = !frame.is_fixed() && frame.cycle() == Some(Unit::Year);
    let back = (context.zone.to_datetime(context.now).year() - earliest.year()).min(MAX_YEARS);
    let years = [1].into_iter().chain((-back..0).rev()).filter(|_| yearly);
    for other in (anchor != parts).then_some(0).into_iter().chain(years) {
        days.extend(days_from(&anchor, other).filter(|other| other.1 >= earliest && !days.contains(other)));
    }
    let wording = if chosen || frame.relative.is_some() || frame.offset.is_some() || frame.stretch.is_some() {
        Wording::Relative
    } else if frame.year.or(frame.month).or(frame.day).is_some() {
        Wording::Date
    } else {
        Wording::Name
    };
    let range = tokens[pieces[0].start].range.start..tokens[pieces[pieces.len() - 1].end - 1].range.end;
    Some(Mention { range, days, wording })
}

/// Whether it starts or ends with a link to other words. "Before" leads its date, and 之前 follows it.
fn dangles(pieces: &[Piece], parts: &[Part], tokens: &[Token]) -> bool {
    let (first, last) = (&parts[0], &parts[parts.len() - 1]);
    matches!(first, Part::And | Part::To | Part::Onward | Part::Ends)
        || matches!(last, Part::And | Part::To | Part::From | Part::Which(_))
        || matches!(first, Part::Before | Part::After) && !tokens[pieces[0].start].is_word()
        || matches!(last, Part::Before | Part::After) && tokens[pieces[pieces.len() - 1].start].is_word()
}

/// Whether a piece names days whatever words are around it. 第二天 and "for two weeks" count from something else.
fn names_days(piece: &Piece, tokens: &[Token]) -> bool {
    let before = Cursor { tokens, at: piece.start };
    match piece.parts[..] {
        [Part::Month(_)] if matches!(tokens[piece.start].text.as_str(), "may" | "march") => {
            piece.end == tokens.len() && piece.start == 0
                || before.follows("the|in|of|during|since|from|between|and|to|until|before|after|early|mid|late|-")
        }
        [Part::Month(_) | Part::Year(_) | Part::Festival(_) | Part::Either(..)]
        | [Part::Section(Section::Season(_) | Section::Quarter(_) | Section::Weekend)] => true,
        [Part::Number(1990..=2100, 4)] => before.follows("in|of|during|since|from|before|after|early|mid|late"),
        [Part::Offset(length) | Part::Shift(length) | Part::Stretch(length)] => length.is_negative(),
        _ => {
            let dated = |part: &Part| {
                use Part::*;
                matches!(
                    part,
                    Year(_) | Month(_) | Day(_) | Weekday(_) | Festival(_) | Relative(..) | Scope(_) | Within
                )
            };
            piece.parts.iter().any(dated) && strength(piece, tokens) == Strength::Firm
        }
    }
}
