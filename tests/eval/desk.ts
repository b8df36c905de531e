// The ledger and the tenant from which every case starts. A case's `given` adds to them.

import { call } from './cases/vocabulary.ts'

/** A Wednesday, on the owner's clock in Shanghai. */
export const NOW = '2027-03-03T10:00'

export const PEOPLE = [
  { open_id: 'ou_zhang_sales', name: '张三', department: '销售部' },
  { open_id: 'ou_zhang_research', name: '张三', department: '研发部' },
  { open_id: 'ou_li', name: '李四', department: '法务部', busy: ['2027-03-04T14:00', '2027-03-04T16:00'] },
  { open_id: 'ou_wang', name: '王芳', department: '市场部' },
]

const event = (title, start, end, more = {}) => call('calendar_create', { title, start, end, ...more })

/** Each kind's ids count from 1, in this order. */
export const DESK = [
  call('reminder_create', { text: '交电费', when: '周五20点' }),
  call('reminder_create', { text: '吃维生素', when: '每天21点' }),
  call('reminder_create', { text: '给妈妈打电话', when: '每周日19点' }),

  call('project_create', { title: '官网改版' }),
  call('task_create', { title: '写季度报告', due: '2027-03-05' }),
  call('task_create', { title: '报销差旅费', due: '2027-03-03T18:00' }),
  call('task_create', { title: '订团建场地' }),
  call('task_create', { title: 'Review the vendor contract', due: '2027-03-08' }),
  call('task_create', { title: '合同意见', waiting_for: '李四', follow_up: '2027-03-04' }),
  call('task_create', { title: '确定配色', project: '官网改版' }),
  call('task_create', { title: '写首页文案', project: '官网改版', due: '2027-03-12' }),
  call('task_complete', { id: 'T-6' }),

  event('产品周会', '每周一10点', '1小时'),
  event('看牙医', '2027-03-04T10:00', '2027-03-04T11:00'),
  event('和导师一对一', '2027-03-03T16:00', '2027-03-03T16:30'),
  event('深圳出差', '2027-03-10', '2027-03-11'),
  // E-6: the trial before its confirmation uses up a number.
  event('预算评审', '2027-03-05T14:00', '2027-03-05T15:30', { attendees: ['李四'] }),

  call('memo_save', { text: '公司车位是 B2-117' }),
  call('memo_save', { text: '招待客户的餐厅：松鹤楼，包间要提前两天订' }),
  call('memo_save', { text: '车险 2027年4月20日到期' }),
  call('memo_save', { text: 'The office printer takes TN-2420 toner.' }),

  call('digest_enable', { kind: 'morning', when: '每天8点' }),
]
