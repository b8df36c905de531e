//! A piece of a chat line, from whose ends known words are taken off.

use std::ops::Range;

/// Alternatives, separated by `|`. They are written in lower case and Simplified Chinese.
pub type Words = &'static str;

const TRADITIONAL: &str = "幫請煩記設個鬧鐘時這條後遲過暫復銷刪為麼沒嗎還話別來說裡們媽兒對闆師學會開關買發給帶寫繳藥訂檢確認問順並該誰幾點謝囉現當無僅隻準經辦週譯換著練約續隊員戶爺孫務將讓顯訴勞駕間與於應報號動運鍛課實嘍喲內剛項愛閨領導團組門屬機紀倆婦萬則飯樓澆餵煉參簽測備搶決調錯單託響連複習兩徹歡採納狀態況簡";
const SIMPLIFIED: &str = "帮请烦记设个闹钟时这条后迟过暂复销删为么没吗还话别来说里们妈儿对板师学会开关买发给带写缴药订检确认问顺并该谁几点谢啰现当无仅只准经办周译换着练约续队员户爷孙务将让显诉劳驾间与于应报号动运锻课实啰哟内刚项爱闺领导团组门属机纪俩妇万则饭楼浇喂炼参签测备抢决调错单托响连复习两彻欢采纳状态况简";

/// Marks that may stand between the parts of a sentence without changing it.
const SEPARATORS: &[char] = &[',', '，', ':', '：', '。', '.', '!', '！', '~', '～', '…', '-', '—', '–', '、'];

/// A line with its letter case and script folded. Every character keeps its place.
pub struct Line<'a> {
    original: &'a str,
    folded: String,
}

impl<'a> Line<'a> {
    pub fn new(original: &'a str) -> Line<'a> {
        let mut in_title = false;
        let fold = |c: char| {
            in_title = (in_title || c == '《') && c != '》';
            match c {
                _ if c.is_ascii() => c.to_ascii_lowercase(),
                // The words of a title say nothing about the line.
                _ if in_title && c.len_utf8() == '某'.len_utf8() => '某',
                _ => TRADITIONAL.find(c).and_then(|at| SIMPLIFIED[at..].chars().next()).unwrap_or(c),
            }
        };
        Line { original, folded: original.chars().map(fold).collect() }
    }

    pub fn whole(&self) -> Piece<'_> {
        Piece { line: self, start: 0, end: self.original.len() }.trimmed()
    }
}

#[derive(Clone, Copy)]
pub struct Piece<'a> {
    line: &'a Line<'a>,
    pub start: usize,
    pub end: usize,
}

impl<'a> Piece<'a> {
    /// As the owner typed it.
    pub fn text(self) -> &'a str {
        &self.line.original[self.start..self.end]
    }

    pub fn folded(self) -> &'a str {
        &self.line.folded[self.start..self.end]
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn within(self, range: Range<usize>) -> Piece<'a> {
        Piece { start: range.start.clamp(self.start, self.end), end: range.end.clamp(self.start, self.end), ..self }
    }

    pub fn before(self, at: usize) -> Piece<'a> {
        self.within(self.start..at).trimmed()
    }

    pub fn after(self, at: usize) -> Piece<'a> {
        self.within(at..self.end).trimmed()
    }

    fn trimmed(self) -> Piece<'a> {
        let is_gap = |c: char| c.is_whitespace() || SEPARATORS.contains(&c);
        let mut start = self.end - self.folded().trim_start_matches(is_gap).len();
        // A sign stays with its number.
        if start > self.start
            && self.line.folded[..start].ends_with('-')
            && self.line.folded[start..].starts_with(|c: char| c.is_ascii_digit())
        {
            start -= 1;
        }
        let rest = &self.line.folded[start..self.end];
        Piece { start, end: start + rest.trim_end_matches(is_gap).len(), ..self }
    }

    /// Every place where one of the words stands, leftmost and then longest first. Latin words match only whole.
    pub fn find_all(self, words: Words) -> Vec<Range<usize>> {
        let text = &self.line.folded;
        let joined = |one: Option<char>, other: Option<char>| {
            [one, other].iter().all(|c| c.is_some_and(|c| c.is_ascii_alphabetic()))
        };
        let splits_a_word = |at: usize| joined(text[..at].chars().next_back(), text[at..].chars().next());
        let places = words.split('|').flat_map(|word| {
            self.folded().match_indices(word).map(|(at, word)| self.start + at..self.start + at + word.len())
        });
        let mut places: Vec<_> =
            places.filter(|place| !splits_a_word(place.start) && !splits_a_word(place.end)).collect();
        places.sort_by_key(|place| (place.start, std::cmp::Reverse(place.end)));
        places
    }

    pub fn find(self, words: Words) -> Option<Range<usize>> {
        self.find_all(words).into_iter().next()
    }

    pub fn has(self, words: Words) -> bool {
        self.find(words).is_some()
    }

    /// The rest, if it starts with one of the words.
    pub fn strip(self, words: Words) -> Option<Piece<'a>> {
        self.find(words).filter(|place| place.start == self.start).map(|place| self.after(place.end))
    }

    pub fn strip_end(self, words: Words) -> Option<Piece<'a>> {
        self.find_all(words).into_iter().find(|place| place.end == self.end).map(|place| self.before(place.start))
    }

    pub fn starts(self, words: Words) -> bool {
        self.strip(words).is_some()
    }

    pub fn ends(self, words: Words) -> bool {
        self.strip_end(words).is_some()
    }

    pub fn is(self, words: Words) -> bool {
        words.split('|').any(|word| word == self.folded())
    }

    /// 一 to 十.
    pub fn numeral(self) -> Option<usize> {
        "一|二|三|四|五|六|七|八|九|十".split('|').position(|numeral| numeral == self.folded()).map(|index| index + 1)
    }

    /// Without any number of the words at its start.
    pub fn skip(self, words: Words) -> Piece<'a> {
        std::iter::successors(Some(self), |rest| rest.strip(words)).last().unwrap_or(self)
    }

    pub fn skip_end(self, words: Words) -> Piece<'a> {
        std::iter::successors(Some(self), |rest| rest.strip_end(words)).last().unwrap_or(self)
    }
}

/// Courtesies that open a request and add nothing to it.
pub const OPENERS: Words = "请|请你|我想让你|我想请你|我要你|我需要你|i need you to|i want you to|麻烦|麻烦你|麻烦您|劳驾|拜托|拜托你|帮我|帮忙|给我|替我|你|您|嗨|嘿|哈喽|喂|你好|那个|对了|哦对了|哦|嗯|好|好的|那|那就|助理|小助手|助手|私助|24私助|唔该|please|pls|plz|kindly|hey|hi|hello|ok|okay|oh|also|just|yo|assistant";
/// And those that close one.
pub const CLOSERS: Words = "吧|啊|呀|哈|哦|噢|喔|哟|啦|啰|呗|哇|咯|唷|谢谢|谢谢你|谢啦|谢了|多谢|感谢|辛苦|辛苦了|辛苦啦|拜托|拜托了|麻烦了|麻烦你了|唔该|please|pls|plz|thanks|thank you|thx|cheers|🙏|😊|👌|👍";
