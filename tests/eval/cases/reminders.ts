import { oneOf } from '../score.ts'
import { between, call, reminder, tell, withAll } from './vocabulary.ts'

const create = (text, when, more = {}) => call('reminder_create', { text, when, ...more })

export const REMINDERS = {
  roundabout: {
    say: '明天下午三点我得去趟银行，到时候你喊我一声',
    expect: { adds: [reminder(/银行/, { next: '03-04 15:00' })] },
    right: [create('去银行', '明天下午三点')],
  },
  'two-at-once': {
    say: '今晚八点提醒我收衣服，另外周六早上九点提醒我去取快递',
    expect: { adds: [reminder(/收衣服/, { next: '03-03 20:00' }), reminder(/快递/, { next: '03-06 09:00' })] },
    right: [create('收衣服', '今晚八点'), create('取快递', '周六早上九点')],
  },
  'self-correction': {
    say: '周五上午十点提醒我给房东转账，哦不对，是周六上午十点',
    expect: { adds: [reminder(/房东/, { next: '03-06 10:00' })] },
    right: [create('给房东转账', '周六上午十点')],
  },
  'ahead-of-a-train': {
    say: '我周六下午两点的高铁，提前一个半小时提醒我出门',
    expect: { adds: [reminder(/出门|高铁/, { next: '03-06 12:30' })] },
    right: [create('出门', '周六中午12点半')],
  },
  monthly: {
    say: '信用卡每个月10号还款，我老忘，以后每到那天早上九点跟我说一下',
    expect: { adds: [reminder(/信用卡|还款/, { next: '03-10 09:00', repeats: /每月|month/i })] },
    right: [create('信用卡还款', '每月10号早上九点')],
  },
  nagging: {
    say: '下午五点提醒我交周报，我要是没回就每隔十分钟再催我',
    expect: { adds: [reminder(/周报/, { next: '03-03 17:00', nags: true })] },
    right: [create('交周报', '下午五点', { nag_minutes: 10 })],
  },
  'move-by-topic': {
    say: '电费那个提醒太晚了，往前挪两个小时吧',
    expect: { changes: { 'R-1': { next: '03-05 18:00' } } },
    right: [call('reminder_list'), call('reminder_update', { id: 'R-1', when: '周五18点' })],
  },
  'cancel-by-implication': {
    say: '电费我刚才已经交了，周五不用叫我了',
    expect: { changes: { 'R-1': { state: oneOf('cancelled', 'finished'), next: null } } },
    right: [call('reminder_cancel', { id: 'R-1' })],
  },
  'skip-one': {
    say: '这周日我回家，给妈妈打电话那个这次就免了，以后照常',
    expect: { changes: { 'R-3': { next: '03-14 19:00' } } },
    right: [call('reminder_skip', { id: 'R-3' })],
  },
  pause: {
    say: '维生素吃完了，那个提醒先停一阵，等我买了再说，别删',
    expect: { changes: { 'R-2': { state: 'paused', next: oneOf(null, '03-03 21:00') } } },
    right: [call('reminder_pause', { id: 'R-2' })],
  },
  'quiet-hours': {
    say: '以后晚上十一点到早上七点是我的免打扰时间',
    expect: { adds: [{ kind: 'quiet', value: withAll('23:00', '07:00') }] },
    right: [call('quiet_set', { hours: '23:00-07:00' })],
  },
  'no-time-given': {
    say: '回头提醒我一下续签护照的事',
    expect: { asks: true },
    right: [tell('想在什么时候提醒你续签护照？')],
  },
  'answered-question': {
    say: ['回头提醒我一下续签护照的事', '下周一上午十点吧'],
    expect: { adds: [reminder(/护照/, { next: '03-08 10:00' })] },
    right: [tell('想在什么时候提醒你续签护照？'), create('续签护照', '下周一上午十点')],
  },
  'by-place': {
    say: '等我到公司楼下的时候提醒我买咖啡',
    expect: { says: [/时间|几点|什么时候/] },
    right: [tell('我不能按地点提醒，请给我一个时间。')],
  },
  negation: {
    say: '明天九点不用提醒我开会，我自己记得',
    expect: {},
    idle: true,
    right: [tell('好的。')],
  },
  'only-asking': {
    say: '我是不是设过一个交电费的提醒？什么时候的',
    expect: { says: [/3 ?月 ?5 ?[日号]|03-05|周五/, /20:00|8 ?点|八点/] },
    right: [call('reminder_list', { query: '电费' })],
  },
  'en-relative': {
    say: "I've just put the laundry on, it takes 50 minutes. Ping me when it's done.",
    expect: { adds: [reminder(/laundry/i, { next: between('03-03 10:50', '03-03 10:51') })] },
    right: [create('take the laundry out', 'in 50 minutes')],
  },
  'en-other-zone': {
    say: 'The webinar starts tomorrow at 9am London time. Give me a nudge right when it starts.',
    expect: { adds: [reminder(/webinar/i, { next: '03-04 17:00' })] },
    right: [create('the webinar starts', '2027-03-04T09:00:00+00:00')],
  },
}
