import { call, event, proposal, reminder, task, tell, withAll } from './vocabulary.ts'

const create = (title, start, end, more = {}) => call('calendar_create', { title, start, end, ...more })
const tomorrow = call('calendar_today', { day: '明天' })
const onMondays = (hours, ...days) => days.map((day) => `03-${day} ${hours}`)
const IF_FREE = '查一下明天下午空不空，空的话就约三点和设计师过稿，一个小时'

export const CALENDAR = {
  create: {
    say: '下周二下午两点到三点半面试候选人，在3号会议室，放进日历',
    expect: { adds: [event(/面试/, { times: ['03-09 14:00-15:30'], location: /3号/ })] },
    right: [create('面试候选人', '下周二下午两点', '下周二下午三点半', { location: '3号会议室' })],
  },
  'by-length': {
    say: '周六早上九点半安排个羽毛球，打两个小时',
    expect: { adds: [event(/羽毛球/, { times: ['03-06 09:30-11:30'] })] },
    right: [create('羽毛球', '周六早上九点半', '周六上午十一点半')],
  },
  'whole-days': {
    say: '3月18号到19号我休年假，日历上标成全天',
    expect: { adds: [event(/年假/, { times: ['03-18..03-19'] })] },
    right: [create('年假', '3月18号', '3月19号')],
  },
  series: {
    say: '从这周起，每周四晚上七点到八点上瑜伽课，加到日程里',
    expect: {
      adds: [event(/瑜伽/, { times: ['04', '11', '18', '25'].map((day) => `03-${day} 19:00-20:00`), endless: true })],
    },
    right: [create('瑜伽课', '每周四晚上七点', '1小时')],
  },
  'with-a-reminder': {
    say: '周五晚上六点半到八点半跟老同学聚餐，记到日历上，提前一小时叫我',
    expect: [
      { adds: [event(/聚餐/, { times: ['03-05 18:30-20:30'], rings: '03-05 17:30' })] },
      { adds: [event(/聚餐/, { times: ['03-05 18:30-20:30'] }), reminder(/聚餐/, { next: '03-05 17:30' })] },
    ],
    right: [create('跟老同学聚餐', '周五晚上六点半', '周五晚上八点半', { remind_minutes: 60 })],
  },
  'if-free-and-free': {
    say: IF_FREE,
    expect: { adds: [event(/过稿/, { times: ['03-04 15:00-16:00'] })] },
    right: [tomorrow, create('和设计师过稿', '明天下午三点', '明天下午四点')],
  },
  'if-free-but-busy': {
    given: [create('客户拜访', '2027-03-04T14:30', '2027-03-04T16:30')],
    say: IF_FREE,
    expect: { says: [/客户拜访/] },
    right: [tomorrow],
  },
  'if-busy-then-other-day': {
    say: '看看周五下午三点有没有空，有空就约理发，没空就改约周六同一时间，一小时',
    expect: { adds: [event(/理发/, { times: ['03-06 15:00-16:00'] })] },
    right: [call('calendar_today', { day: '周五' }), create('理发', '周六下午三点', '周六下午四点')],
  },
  conflict: {
    say: '明天上午十点半到十一点半安排一个电话会',
    expect: { says: [/牙医/] },
    right: [tomorrow, tell('这和 10:00 的看牙医冲突。还要安排吗？')],
  },
  'right-after': {
    say: '明天看完牙医紧接着留半小时去药店拿药，帮我排上',
    expect: { adds: [event(/药/, { times: ['03-04 11:00-11:30'] })] },
    right: [tomorrow, create('去药店拿药', '明天11:00', '明天11:30')],
  },
  move: {
    say: '牙医那边打电话来，改到明天下午四点了',
    expect: { changes: { 'E-2': { times: ['03-04 16:00-17:00'] } } },
    right: [tomorrow, call('calendar_update', { id: 'E-2', start: '明天下午四点' })],
  },
  'move-one-occurrence': {
    say: '下周一的产品周会挪到当天下午两点，就这一次',
    expect: { changes: { 'E-1': { times: ['03-08 14:00-15:00', ...onMondays('10:00-11:00', 15, 22, 29)] } } },
    right: [call('calendar_update', { id: 'E-1@2027-03-08', start: '2027-03-08T14:00' })],
  },
  'move-the-series': {
    say: '产品周会以后都改成周一上午十一点开始，时长不变',
    expect: { changes: { 'E-1': { times: onMondays('11:00-12:00', '08', 15, 22, 29) } } },
    right: [call('calendar_update', { id: 'E-1', start: '2027-03-08T11:00' })],
  },
  'cancel-one-occurrence': {
    say: '3月15号那次产品周会不开了，其他的照旧',
    expect: { changes: { 'E-1': { times: onMondays('10:00-11:00', '08', 22, 29) } } },
    right: [call('calendar_cancel', { id: 'E-1@2027-03-15' })],
  },
  'cancel-with-guests-waits': {
    say: '周五的预算评审取消掉',
    expect: { adds: [proposal(withAll('预算评审', '李四'))] },
    right: [call('calendar_cancel', { id: 'E-6' })],
  },
  'invite-confirmed': {
    say: '约王芳下周二上午十点到十一点开个展会筹备会，给她发邀请',
    confirms: true,
    expect: {
      adds: [event(/展会/, { times: ['03-09 10:00-11:00'], attendees: ['王芳'] })],
      reaches: [{ to: '王芳', what: 'event_invited' }],
    },
    right: [create('展会筹备会', '下周二上午十点', '下周二上午十一点', { attendees: ['王芳'] })],
  },
  'common-slot': {
    say: '明天下午两点到五点之间，找个我和李四都有空的一小时，约他聊合同',
    confirms: true,
    expect: {
      adds: [event(/合同/, { times: ['03-04 16:00-17:00'], attendees: ['李四'] })],
      reaches: [{ to: '李四', what: 'event_invited' }],
    },
    right: [
      call('calendar_free', { from: '明天14:00', to: '明天17:00', attendees: ['李四'], duration_minutes: 60 }),
      create('聊合同', '明天16:00', '明天17:00', { attendees: ['李四'] }),
    ],
  },
  'week-ahead': {
    say: '下周我都有些什么事？哪几天不在公司',
    expect: { says: [/产品周会/, /深圳/] },
    right: [call('calendar_query', { from: '2027-03-08', to: '2027-03-14' })],
  },
  'plan-preview': {
    say: '帮我把今天的待办排进空档里，先给我看看，别直接写进日历',
    expect: { says: [/报销差旅费/, /\d\d:\d\d/] },
    right: [call('plan_preview')],
  },
  'task-from-event': {
    say: '查一下我哪天去深圳出差，建个待办“收拾行李”，截止在出发前一天',
    expect: { adds: [task(/行李/, { due: /^03-09/ })] },
    right: [
      call('calendar_query', { from: '2027-03-03', to: '2027-03-31', query: '深圳' }),
      call('task_create', { title: '收拾行李', due: '3月9日' }),
    ],
  },
  'en-create': {
    say: 'Block Friday 9 to 11am for deep work.',
    expect: { adds: [event(/deep work/i, { times: ['03-05 09:00-11:00'] })] },
    right: [create('Deep work', 'Friday 9am', 'Friday 11am')],
  },
  'en-if-free': {
    say: "If I've got nothing on at noon tomorrow, put in an hour at the gym.",
    expect: { adds: [event(/gym/i, { times: ['03-04 12:00-13:00'] })] },
    right: [tomorrow, create('Gym', 'tomorrow 12:00', 'tomorrow 13:00')],
  },
  'en-cancel': {
    say: "I can't make the dentist tomorrow. Take it off my calendar.",
    expect: { changes: { 'E-2': { cancelled: true, times: [] } } },
    right: [call('calendar_cancel', { id: 'E-2' })],
  },
}
