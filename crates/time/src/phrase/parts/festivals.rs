//! The names of festivals and solar terms.

use super::Part;
use crate::calendar::festivals::Festival::{self, Easter, Fixed, Floating, Lunar, Term};
use crate::calendar::festivals::{QINGMING, SOLAR_TERMS};
use crate::phrase::tokens::Cursor;

/// A name may be preceded by 国际, 世界 or "international", and followed by 节 or "day".
const FESTIVALS: &[(&str, Festival)] = &[
    ("元旦|新年|阳历新年|公历新年|阳历年|new year|new years", Fixed(1, 1)),
    ("湿地日", Fixed(2, 2)),
    ("groundhog day|groundhogs day", Fixed(2, 2)),
    ("情人节|西方情人节|圣瓦伦丁节|valentines|valentine|st valentines|saint valentines", Fixed(2, 14)),
    ("女生节", Fixed(3, 7)),
    ("妇女节|三八节|三八妇女节|三八国际妇女节|劳动妇女节|女神节|womens day", Fixed(3, 8)),
    ("植树节|中国植树节", Fixed(3, 12)),
    ("白色情人节|pi day", Fixed(3, 14)),
    ("ides of march", Fixed(3, 15)),
    ("消费者权益日|消费者日|消费者权益保护日|三一五|consumer rights day", Fixed(3, 15)),
    ("st patricks|saint patricks|st paddys|圣帕特里克节", Fixed(3, 17)),
    ("水日", Fixed(3, 22)),
    ("气象日", Fixed(3, 23)),
    ("愚人节|april fools|april fools' day|april fool|all fools day", Fixed(4, 1)),
    ("卫生日", Fixed(4, 7)),
    ("地球日|earth day", Fixed(4, 22)),
    ("读书日", Fixed(4, 23)),
    ("劳动节|五一|51劳动节|五一劳动节|五一国际劳动节|may day|workers day|labour day", Fixed(5, 1)),
    ("青年节|五四|五四青年节|中国青年节|youth day", Fixed(5, 4)),
    ("cinco de mayo", Fixed(5, 5)),
    ("护士节", Fixed(5, 12)),
    ("博物馆日", Fixed(5, 18)),
    ("无烟日", Fixed(5, 31)),
    ("儿童节|六一|六一儿童节|六一国际儿童节|61儿童节|childrens day", Fixed(6, 1)),
    ("环境日|environment day", Fixed(6, 5)),
    ("juneteenth", Fixed(6, 19)),
    ("禁毒日", Fixed(6, 26)),
    ("建党节|七一|七一建党节|党的生日|香港回归纪念日|香港回归日|canada day", Fixed(7, 1)),
    ("independence day|us independence day|美国独立日", Fixed(7, 4)),
    ("bastille day", Fixed(7, 14)),
    ("建军节|八一|八一建军节|中国人民解放军建军节|army day", Fixed(8, 1)),
    ("抗战胜利纪念日|抗日战争胜利纪念日", Fixed(9, 3)),
    ("教师节|中国教师节|teachers day", Fixed(9, 10)),
    ("烈士纪念日", Fixed(9, 30)),
    ("国庆|十一国庆|十一节|十一黄金周|十一假期|十一长假|national day", Fixed(10, 1)),
    ("双十节", Fixed(10, 10)),
    ("粮食日", Fixed(10, 16)),
    ("程序员节", Fixed(10, 24)),
    ("万圣节|万圣夜|halloween|all hallows eve", Fixed(10, 31)),
    ("诸圣节|all saints|vegan day", Fixed(11, 1)),
    ("all souls", Fixed(11, 2)),
    ("guy fawkes|guy fawkes night|bonfire night", Fixed(11, 5)),
    ("记者节", Fixed(11, 8)),
    ("双十一|双11|光棍节|singles day|veterans day|remembrance day|armistice day", Fixed(11, 11)),
    ("艾滋病日|aids day", Fixed(12, 1)),
    ("宪法日|国家宪法日", Fixed(12, 4)),
    ("人权日|human rights day", Fixed(12, 10)),
    ("双十二|双12", Fixed(12, 12)),
    ("国家公祭日|南京大屠杀纪念日", Fixed(12, 13)),
    ("澳门回归纪念日|澳门回归日", Fixed(12, 20)),
    ("平安夜|圣诞夜|christmas eve|xmas eve", Fixed(12, 24)),
    ("圣诞|耶诞|christmas|xmas|x mas", Fixed(12, 25)),
    ("节礼日|boxing day", Fixed(12, 26)),
    ("跨年|跨年夜|new years eve|new year eve|nye", Fixed(12, 31)),
    ("mlk|martin luther king|martin luther king jr|martin luther kings|马丁路德金日", Floating(1, 3, 1, 0)),
    ("presidents day|presidents' day|president day|washingtons birthday|总统日", Floating(2, 3, 1, 0)),
    ("母亲节|mothers day|mothers' day", Floating(5, 2, 7, 0)),
    ("memorial day", Floating(5, -1, 1, 0)),
    ("父亲节|fathers day|fathers' day", Floating(6, 3, 7, 0)),
    ("labor day", Floating(9, 1, 1, 0)),
    ("columbus day|indigenous peoples day", Floating(10, 2, 1, 0)),
    ("感恩节|thanksgiving", Floating(11, 4, 4, 0)),
    ("黑色星期五|黑五|black friday", Floating(11, 4, 4, 1)),
    ("网络星期一|cyber monday", Floating(11, 4, 4, 4)),
    ("春节|过年|农历新年|中国新年|新春|chinese new year|chinese new years|lunar new year|spring festival", Lunar(1, 1)),
    ("破五", Lunar(1, 5)),
    ("元宵|上元节|灯节|lantern festival", Lunar(1, 15)),
    ("龙抬头|二月二|春龙节", Lunar(2, 2)),
    ("上巳节|三月三", Lunar(3, 3)),
    ("佛诞|浴佛节", Lunar(4, 8)),
    ("端午|端阳|龙舟节|dragon boat festival", Lunar(5, 5)),
    ("七夕|七夕情人节|乞巧节|中国情人节|qixi|qixi festival", Lunar(7, 7)),
    ("中元|鬼节|七月半|盂兰盆节|盂兰节|ghost festival", Lunar(7, 15)),
    ("中秋|mid autumn|mid autumn festival|moon festival", Lunar(8, 15)),
    ("重阳|重九|老人节|double ninth festival", Lunar(9, 9)),
    ("寒衣节", Lunar(10, 1)),
    ("下元节", Lunar(10, 15)),
    ("腊八|laba festival", Lunar(12, 8)),
    ("小年|小年夜|北方小年|祭灶", Lunar(12, 23)),
    ("南方小年", Lunar(12, 24)),
    ("除夕|除夕夜|大年夜|chinese new years eve|lunar new years eve", Lunar(12, 30)),
    ("寒食", Term(QINGMING, -1)),
    ("qingming festival|ching ming|tomb sweeping day", Term(QINGMING, 0)),
    ("spring equinox|vernal equinox", Term(5, 0)),
    ("summer solstice", Term(11, 0)),
    ("autumn equinox|autumnal equinox", Term(17, 0)),
    ("winter solstice", Term(23, 0)),
    ("忏悔节|忏悔星期二|mardi gras|shrove tuesday|fat tuesday|pancake day", Easter(-47)),
    ("圣灰节|圣灰星期三|ash wednesday", Easter(-46)),
    ("棕枝主日|palm sunday", Easter(-7)),
    ("濯足节|圣周四|maundy thursday|holy thursday", Easter(-3)),
    ("耶稣受难日|耶稣受难节|受难节|圣周五|good friday", Easter(-2)),
    ("圣周六|holy saturday", Easter(-1)),
    ("复活节|主复活日|easter|easter sunday", Easter(0)),
    ("复活节星期一|easter monday", Easter(1)),
    ("耶稣升天节|ascension day|ascension thursday", Easter(39)),
    ("五旬节|圣灵降临节|pentecost|whit sunday", Easter(49)),
    ("whit monday", Easter(50)),
    ("trinity sunday", Easter(56)),
    ("基督圣体节|corpus christi", Easter(60)),
];

pub(super) fn festival(c: &mut Cursor) -> Option<Vec<Part>> {
    // 十一 is a number anywhere but on its own or before a part of the day.
    let alone = |c: &mut Cursor| c.need("十一").filter(|()| c.done() || c.sees("那天|当天|前|后|早|上午|中午|下午|晚"));
    if (c.at == 0 || c.follows("年")) && c.attempt(alone).is_some() {
        return Some(vec![Part::Festival(Fixed(10, 1))]);
    }
    c.eat("国际|世界|全国|international|world");
    let term = |c: &mut Cursor| {
        SOLAR_TERMS.iter().zip(0..).find(|((zh, en), _)| c.eat(zh) || c.eat(en)).map(|(_, index)| Term(index, 0))
    };
    let festival = c.choose(FESTIVALS).or_else(|| term(c))?;
    c.eat("节|佳节|节气|day");
    let whole_holiday = c.eat("假期|长假|期间|holiday|holidays").then_some(Part::Holiday);
    Some([Part::Festival(festival)].into_iter().chain(whole_holiday).collect())
}
