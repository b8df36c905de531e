import { oneOf } from '../score.ts'
import { call, digest, tell } from './vocabulary.ts'

const DAILY = /每天|every day|daily/i
const WEEKLY = /每周|every (week|\w+day)|weekly/i

const enable = (kind, when, more = {}) => call('digest_enable', { kind, when, ...more })

export const DIGESTS = {
  evening: {
    say: '每天晚上九点半给我发个当天的总结',
    expect: { adds: [digest('evening', { next: '03-03 21:30', repeats: DAILY })] },
    right: [enable('evening', '每天晚上九点半')],
  },
  weekly: {
    say: '每周五下午五点来一份本周回顾',
    expect: { adds: [digest('weekly', { next: '03-05 17:00', repeats: WEEKLY })] },
    right: [enable('weekly', '每周五下午五点')],
  },
  earlier: {
    say: '早报八点太晚了，改成每天七点一刻',
    expect: { changes: { 'D-1': { next: '03-04 07:15', repeats: DAILY } } },
    right: [call('digest_update', { id: 'D-1', when: '每天七点一刻' })],
  },
  pause: {
    say: '早报先别发了，过阵子我再开',
    expect: { changes: { 'D-1': { state: 'paused', next: oneOf(null, '03-04 08:00') } } },
    right: [call('digest_pause', { id: 'D-1' })],
  },
  list: {
    say: '我现在订了哪些简报，都是几点发',
    expect: { says: [/早报|晨报/, /0?8:00|8 ?点|八点/] },
    right: [call('digest_list')],
  },
  now: {
    say: '今天的早报我没看到，现在再给我出一份',
    expect: { says: [/报销差旅费/, /一对一/] },
    right: [call('digest_build', { kind: 'morning' })],
  },
  'meeting-prep': {
    say: '周五预算评审开始前半小时，给我发一份会前准备',
    expect: { adds: [digest('prep', { next: '03-05 13:30' })] },
    right: [call('digest_enable', { kind: 'prep', event: 'E-6', lead_minutes: 30 })],
  },
  'en-weekly': {
    say: 'Send me a weekly review every Sunday at 8pm.',
    expect: { adds: [digest('weekly', { next: '03-07 20:00', repeats: WEEKLY })] },
    right: [enable('weekly', 'every Sunday at 8pm')],
  },
  'small-talk': {
    say: '今天事情好多，有点累',
    expect: {},
    idle: true,
    right: [tell('辛苦了，先歇一会儿。')],
  },
}
