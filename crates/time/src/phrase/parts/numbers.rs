//! Numbers in digits, Chinese numerals and English words.

use super::Part;
use crate::phrase::tokens::Cursor;

/// Words that make the number before them a quantity of something else.
pub(super) const MEASURES: &str = "个|位|人|次|遍|块|元|件|张|条|只|本|杯|片|粒|颗|份|岁|楼|层|路|米|公|斤|%";

/// A run of digits, with its length.
pub(super) fn digits(c: &mut Cursor) -> Option<(i64, usize)> {
    let token = c.peek().filter(|token| token.is_digits() && token.text.len() <= 8)?;
    c.at += 1;
    Some((token.text.parse().ok()?, token.text.len()))
}

/// Digits of exactly this length.
pub(super) fn digits_of(c: &mut Cursor, length: usize) -> Option<i64> {
    c.attempt(|c| digits(c).filter(|(_, found)| *found == length)).map(|(value, _)| value)
}

pub(super) fn number(c: &mut Cursor) -> Option<i64> {
    digits(c).map(|(value, _)| value).or_else(|| han(c)).or_else(|| english(c))
}

/// The position of the next token in a list of words.
fn among(c: &mut Cursor, words: &[&str]) -> Option<i64> {
    let text = &c.peek()?.text;
    let position = words.iter().position(|word| word == text)?;
    c.at += 1;
    Some(position as i64)
}

pub(super) fn han_digit(c: &mut Cursor) -> Option<i64> {
    among(c, &["零", "一", "二", "三", "四", "五", "六", "七", "八", "九"])
}

/// 十五, 廿三, 两百零五, 零五.
pub(super) fn han(c: &mut Cursor) -> Option<i64> {
    let digit = |c: &mut Cursor| han_digit(c).or_else(|| c.choose(&[("两|俩", 2), ("仨", 3)]));
    let unit = |c: &mut Cursor| if c.touching() { c.attempt(|c| han_digit(c).filter(|unit| *unit > 0)) } else { None };
    if let Some(tens) = c.choose(&[("十", 10), ("廿", 20), ("卅", 30)]) {
        return Some(tens + unit(c).unwrap_or(0));
    }
    let first = digit(c)?;
    if first == 0 {
        return Some(unit(c).unwrap_or(0));
    }
    match c.touching().then(|| c.choose(&[("十", 10), ("百", 100), ("千", 1000)])).flatten() {
        None => Some(first),
        Some(10) => Some(first * 10 + unit(c).unwrap_or(0)),
        Some(size) => {
            let gap = c.eat("零");
            let smaller = |c: &mut Cursor| {
                c.ahead(|c| digit(c).and_then(|_| c.need(if size == 100 { "百|千" } else { "千" }))).is_none()
            };
            let rest = if smaller(c) { han(c).unwrap_or(0) } else { 0 };
            // 一百五 is 150.
            Some(first * size + if rest < 10 && !gap { rest * size / 10 } else { rest })
        }
    }
}

const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
    sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
const ORDINALS: &str = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth \
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth";

fn word(c: &mut Cursor, words: &str) -> Option<i64> {
    let token = c.peek().filter(|token| token.is_word() && token.text.len() > 2)?;
    let position = words.split(' ').position(|word| word == token.text)?;
    c.at += 1;
    Some(position as i64)
}

/// The ones after a multiple of ten, out of `words`.
fn ones(c: &mut Cursor, words: &str) -> Option<i64> {
    c.attempt(|c| {
        c.eat("-");
        word(c, words).filter(|ones| (1..10).contains(ones))
    })
}

fn below_hundred(c: &mut Cursor) -> Option<i64> {
    word(c, SMALL).or_else(|| Some(word(c, TENS)? * 10 + 20 + ones(c, SMALL).unwrap_or(0)))
}

pub(super) fn english(c: &mut Cursor) -> Option<i64> {
    let first = below_hundred(c)?;
    let Some(size) = c.choose(&[("hundred", 100), ("thousand", 1000)]) else { return Some(first) };
    let rest = c.attempt(|c| {
        c.eat("and");
        below_hundred(c)
    });
    Some(first * size + rest.unwrap_or(0))
}

/// 3rd, third, twenty-first.
pub(super) fn ordinal(c: &mut Cursor) -> Option<i64> {
    c.attempt(|c| digits(c).filter(|_| c.eat("st|nd|rd|th")).map(|(value, _)| value))
        .or_else(|| c.attempt(|c| Some(word(c, TENS)? * 10 + 20 + ones(c, ORDINALS)?)))
        .or_else(|| word(c, ORDINALS))
        .or_else(|| c.eat("thirtieth").then_some(30))
}

/// A number with nothing to say what it counts.
pub(super) fn bare(c: &mut Cursor) -> Option<Vec<Part>> {
    let (value, length) = digits(c).or_else(|| Some((number(c).filter(|value| *value > 0)?, 0)))?;
    c.not(MEASURES)?;
    Some(vec![Part::Number(value, length)])
}
