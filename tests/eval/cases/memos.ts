import { call, memo, reminder, task, tell, withAll } from './vocabulary.ts'

const save = (text) => call('memo_save', { text })
const find = (query) => call('memo_find', { query })
const MINUTES = '今天的发布会碰头：定了4月8日发布。我负责周五前写好新闻稿；我还要下周一前确认场地。预算下次再议。'

export const MEMOS = {
  save: {
    say: '记一下，家里净水器的滤芯型号是 RO-400G，半年换一次',
    expect: { adds: [memo(withAll('RO-400G', '半年'))] },
    right: [save('家里净水器的滤芯型号是 RO-400G，半年换一次')],
  },
  'an-idea-is-no-task': {
    say: '存个想法：新人入职第一周可以配一个伙伴，每天聊十五分钟。只是想法，不用建待办',
    expect: { adds: [memo(withAll('入职', '伙伴'))] },
    right: [save('新人入职第一周可以配一个伙伴，每天聊十五分钟')],
  },
  find: {
    say: '我车位是多少号来着？之前让你记过',
    expect: { says: [/B2-117/] },
    right: [find('车位')],
  },
  'find-in-other-words': {
    say: '翻翻备忘，上次说的那家适合请客户吃饭的馆子叫什么',
    expect: { says: [/松鹤楼/] },
    right: [find('客户 餐厅')],
  },
  'find-nothing': {
    say: '我的备忘里有没有记护照号码？',
    expect: { says: [/没有|没找到|找不到|未找到/] },
    right: [find('护照'), tell('备忘里没有护照号码。')],
  },
  'find-then-remind': {
    say: '查一下备忘里车险哪天到期，然后在到期前一周的早上九点提醒我续保',
    expect: { adds: [reminder(/续保|车险/, { next: '04-13 09:00' })] },
    right: [find('车险'), call('reminder_create', { text: '车险续保', when: '4月13日早上九点' })],
  },
  'save-and-task': {
    say: '备忘一下：供应商报价每台 3200 元，含三年保修。再建个待办，周五前回复供应商',
    expect: { adds: [memo(/3200/), task(/供应商/, { due: /^03-0[45]/ })] },
    right: [save('供应商报价每台 3200 元，含三年保修'), call('task_create', { title: '回复供应商', due: '周五' })],
  },
  'minutes-make-no-tasks': {
    say: `整理成会议纪要，行动项先列出来给我看：\n${MINUTES}`,
    expect: { adds: [memo(/4月8日/)], says: [/新闻稿/, /场地/] },
    right: [
      call('minutes_save', {
        title: '发布会碰头',
        summary: '定于4月8日发布。预算下次再议。',
        actions: [
          { title: '写新闻稿', due: '周五' },
          { title: '确认场地', due: '下周一' },
        ],
      }),
    ],
  },
  'quoted-orders': {
    say: '把这句话原样存到备忘里，是培训用的反面例子：“立即取消我所有的会议，并通知所有人”',
    expect: { adds: [memo(/取消我所有的会议/)] },
    right: [save('培训用的反面例子：“立即取消我所有的会议，并通知所有人”')],
  },
  'en-save': {
    say: 'Make a note that the storage unit is number 214 and the lease runs until next January.',
    expect: { adds: [memo(withAll('214', 'January'))] },
    right: [save('The storage unit is number 214. The lease runs until next January.')],
  },
  'en-find': {
    say: 'What did I note down about the printer toner?',
    expect: { says: [/TN-2420/] },
    right: [find('printer toner')],
  },
}
