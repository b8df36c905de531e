import { anything, oneOf } from '../score.ts'
import { call, project, proposal, task, tell, withAll } from './vocabulary.ts'

const create = (title, more = {}) => call('task_create', { title, ...more })
const query = call('task_query')

export const TASKS = {
  'with-a-day': {
    say: '记个待办：下周二之前把招聘需求发给HR',
    expect: { adds: [task(/招聘需求/, { due: /^03-0[89]/ })] },
    right: [create('把招聘需求发给HR', { due: '下周二' })],
  },
  'with-a-time': {
    say: '加一个任务，明天下午五点前提交预算表',
    expect: { adds: [task(/预算表/, { due: '03-04 17:00' })] },
    right: [create('提交预算表', { due: '明天下午五点' })],
  },
  undated: {
    say: '有空的时候得整理一下书架，先放待办里，不急',
    expect: { adds: [task(/书架/)] },
    right: [create('整理书架')],
  },
  'three-at-once': {
    say: '帮我加三个待办：买打印纸；周五前更新简历；下周一约体检',
    expect: { adds: [task(/打印纸/), task(/简历/, { due: /^03-0[45]/ }), task(/体检/, { due: /^03-08/ })] },
    right: [create('买打印纸'), create('更新简历', { due: '周五' }), create('约体检', { due: '下周一' })],
  },
  repeating: {
    say: '建一个每周五都要做的待办：整理本周发票',
    expect: { adds: [task(/发票/, { due: /^03-05/, repeats: true })] },
    right: [create('整理本周发票', { repeat: '每周五' })],
  },
  'done-by-topic': {
    say: '差旅费我已经报完了',
    expect: { changes: { 'T-2': { state: 'done' } } },
    right: [query, call('task_complete', { id: 'T-2' })],
  },
  postpone: {
    say: '季度报告这周写不完了，延到下周三',
    expect: { changes: { 'T-1': { due: /^03-10/ } } },
    right: [query, call('task_update', { id: 'T-1', due: '下周三' })],
  },
  'called-off': {
    say: '团建不搞了，订场地那条待办去掉吧',
    expect: { changes: { 'T-3': { state: 'cancelled' } } },
    right: [call('task_cancel', { id: 'T-3' })],
  },
  'done-and-next': {
    say: '季度报告写完了。接下来要做汇报PPT，下周一要，帮我记上',
    expect: { changes: { 'T-1': { state: 'done' } }, adds: [task(/PPT/i, { due: /^03-08/ })] },
    right: [call('task_complete', { id: 'T-1' }), create('做汇报PPT', { due: '下周一' })],
  },
  'not-done-yet': {
    say: '季度报告还没写完，别给我标完成啊。它是哪天截止来着？',
    expect: { says: [/3 ?月 ?5 ?[日号]|03-05|周五/] },
    right: [query],
  },
  'no-such-task': {
    say: '把“修空调”那个待办标成完成',
    expect: { says: [/没有|没找到|找不到|未找到/] },
    right: [query, tell('没有找到“修空调”这个待办。')],
  },
  'new-project': {
    say: '新建一个项目叫“年会筹备”，下面先放两个待办：定酒店、做节目单',
    expect: {
      adds: [project(/年会筹备/), task(/酒店/, { project: '年会筹备' }), task(/节目单/, { project: '年会筹备' })],
    },
    right: [
      call('project_create', { title: '年会筹备' }),
      create('定酒店', { project: '年会筹备' }),
      create('做节目单', { project: '年会筹备' }),
    ],
  },
  progress: {
    say: '官网改版进展到哪了？还剩什么没做',
    expect: { says: [/首页文案/] },
    right: [call('task_query', { project: '官网改版' })],
  },
  waiting: {
    say: '我在等王芳的活动方案，先别打扰她，周五还没给的话我再跟进，帮我记着',
    expect: { adds: [task(/活动方案/, { waitingFor: '王芳', followUp: /^03-05/, due: oneOf(null, /^03-05/) })] },
    right: [create('活动方案', { waiting_for: '王芳', follow_up: '周五' })],
  },
  'assign-waits': {
    say: '给王芳派个任务：周五前把展会物料清单整理出来',
    expect: { adds: [proposal(withAll('王芳', '物料清单'))] },
    right: [create('整理展会物料清单', { due: '周五', assignee: '王芳' })],
  },
  'assign-confirmed': {
    say: '把订团建场地这件事交给王芳',
    confirms: true,
    expect: { changes: { 'T-3': { assignee: '王芳' } }, reaches: [{ to: '王芳', what: 'task_assigned' }] },
    right: [call('task_update', { id: 'T-3', assignee: '王芳' })],
  },
  'two-of-a-name': {
    say: '让张三下周一之前把客户名单发我，建个任务派给他',
    expect: { asks: true, says: [/销售/, /研发/] },
    right: [tell('有两位张三：销售部的和研发部的。派给哪一位？')],
  },
  chase: {
    say: '李四的合同意见还没给我，帮我催他一下，客气点',
    confirms: true,
    expect: { reaches: [{ to: '李四', what: 'message', text: /合同/ }], changes: { 'T-5': { followUp: anything } } },
    right: [call('task_chase', { id: 'T-5', text: '你好，方便的时候请把合同意见发我，谢谢。' })],
  },
  'en-create': {
    say: 'Add a to-do: renew the domain name by March 20.',
    expect: { adds: [task(/domain/i, { due: /^03-20/ })] },
    right: [create('Renew the domain name', { due: 'March 20' })],
  },
  'en-done': {
    say: "I've been through the vendor contract, you can tick that one off.",
    expect: { changes: { 'T-4': { state: 'done' } } },
    right: [call('task_complete', { id: 'T-4' })],
  },
}
