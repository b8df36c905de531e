// Tasks on the ledger alone. 1 March 2027 is a Monday.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { local, startServer } from './support/server.ts'

const titles = ({ tasks }) => tasks.map(({ title }) => title)
const rings = async ({ ledger }) =>
  (await ledger('SELECT text, due_at FROM pa24.notice ORDER BY id')).map(({ text, due_at }) => ({ text, at: +due_at }))
const at = (time) => Date.parse(local(time))

test('tasks are made, changed, closed and listed', async (t) => {
  const server = await startServer(t, { at: '2027-03-01T10:00' })
  const { work, ledger } = server
  const refusal = (action, fields) => server.refusal('pa24_work', { action, ...fields })

  await t.test('a due time is a phrase, RFC 3339 or a date, and overdue ones come first', async () => {
    await work('task_create', { title: '整理书架' })
    const made = await work('task_create', { title: '交报告', due: '明天下午3点', notes: '附上 Q1 数据' })
    assert.match(made.receipt, /^已建待办 T-2：交报告\n截止 .*3月2日.*15:00\n提醒：/)
    await work('task_create', { title: '买菜', due: '今天' })
    await work('task_create', { title: '报销', due: '2027-02-20T09:00:00+08:00' })
    await work('task_create', { title: '体检', due: '2027-03-10' })
    await work('task_create', { title: '回电话', due: '今天下午5点' })
    const all = await work('task_query')
    assert.deepEqual(titles(all), ['报销', '回电话', '买菜', '交报告', '体检', '整理书架'])
    assert.deepEqual(
      all.tasks.map(({ due }) => due),
      [
        local('2027-02-20T09:00'),
        local('2027-03-01T17:00'),
        '2027-03-01',
        local('2027-03-02T15:00'),
        '2027-03-10',
        undefined,
      ],
    )
  })

  await t.test('a query takes a span, words, a state and a page', async () => {
    const found = async (filter) => titles(await work('task_query', filter))
    assert.deepEqual(await found({ when: '今天' }), ['报销', '回电话', '买菜'])
    assert.deepEqual(await found({ when: '明天' }), ['交报告'])
    assert.deepEqual(await found({ when: 'next week' }), ['体检'])
    assert.deepEqual(await found({ from: '2027-03-02', to: '2027-03-10' }), ['交报告', '体检'])
    assert.deepEqual(await found({ state: 'overdue' }), ['报销'])
    assert.deepEqual(await found({ query: 'q1 报告' }), ['交报告'])
    assert.deepEqual(await found({ query: '%' }), [])
    const page = await work('task_query', { limit: 2, offset: 2 })
    assert.deepEqual([titles(page), page.total, page.next_offset], [['买菜', '交报告'], 6, 4])
    assert.equal((await work('task_read', { id: 'T-2' })).notes, '附上 Q1 数据')
  })

  await t.test('moving to a day keeps the time of day, and "off" clears', async () => {
    assert.equal((await work('task_update', { id: 'T-2', due: '周五' })).due, local('2027-03-05T15:00'))
    assert.equal((await work('task_update', { id: 'T-3', due: '明天' })).due, '2027-03-02')
    assert.equal((await work('task_update', { id: 'T-5', due: '下周' })).due, '2027-03-14')
    assert.equal((await work('task_update', { id: 'T-5', due: 'off' })).due, undefined)
  })

  await t.test('closing twice changes nothing, and a closed task can be reopened', async () => {
    await work('task_complete', { id: 'T-4' })
    assert.match((await work('task_complete', { id: 'T-4' })).receipt, /已经完成/)
    await work('task_cancel', { id: 'T-1' })
    assert.deepEqual(titles(await work('task_query', { state: 'done', when: '今天' })), ['报销'])
    assert.match(await refusal('task_update', { id: 'T-1', title: '别的' }), /已经取消.*重新打开/)
    await work('task_reopen', { id: 'T-1' })
    const closed = await ledger("SELECT title, state FROM pa24.task WHERE state <> 'open'")
    assert.deepEqual(closed, [{ title: '报销', state: 'done' }])
  })

  await t.test('a project counts its tasks, but not the cancelled', async () => {
    const ids = []
    for (const title of ['设计', '开发', '上线']) ids.push((await work('task_create', { title, project: '官网' })).id)
    await work('task_update', { id: ids[1], due: '2027-02-27', project: '官网项目' })
    await work('task_cancel', { id: ids[2] })
    assert.match((await work('task_complete', { id: ids[0] })).receipt, /官网 · 完成 1\/2（50%） · 1 条逾期/)
    assert.deepEqual((await work('project_list')).projects, [
      { id: 'G-1', title: '官网', due: null, closed: false, done: 1, open: 1, overdue: 1 },
    ])
    assert.deepEqual(titles(await work('task_query', { project: 'G-1' })), ['开发'])
    assert.match(await refusal('project_create', { title: '官网' }), /已经有项目 G-1/)
    assert.match((await work('project_update', { id: 'G-1', closed: true })).receipt, /1 条待办仍未完成/)
    assert.equal((await work('project_list')).total, 0)
  })

  await t.test('a person is only a name, and nobody is reached', async () => {
    const { id, receipt } = await work('task_create', { title: '写方案', assignee: '张三' })
    assert.match(receipt, /没有通知任何人/)
    assert.match((await work('task_chase', { id })).receipt, /没有通知任何人.*\n张三你好.*写方案/)
    assert.deepEqual(titles(await work('task_query', { person: '张三' })), ['写方案'])
    assert.deepEqual(await ledger("SELECT FROM pa24.outbox WHERE channel IN ('feishu', 'task')"), [])
  })

  await t.test('bad input is refused with its cause, and leaves nothing', async () => {
    const count = () => ledger('SELECT count(*) FROM pa24.task')
    const before = await count()
    assert.match(await refusal('task_create', { title: '长'.repeat(3001) }), /limit is 3000/)
    assert.match(await refusal('task_create', { title: '甲', due: '有空的时候' }), /有空的时候/)
    assert.match(await refusal('task_create', { title: '甲', repeat: '明天' }), /不是重复/)
    assert.match(await refusal('task_create', { title: '甲', follow_up: '周五' }), /waiting_for/)
    assert.match(await refusal('task_create', { title: '甲', remind_minutes: 5 }), /Give `due`/)
    assert.match(await refusal('task_complete', { id: 'T-999' }), /T-999/)
    assert.match(await refusal('task_query', { state: 'late' }), /overdue/)
    assert.deepEqual(await count(), before)
  })

  await t.test('a whole day keeps its date when the owner changes zone', async () => {
    await server.stop()
    server.home.configure({ timeZone: 'America/Los_Angeles' })
    await server.start()
    const { tasks } = await work('task_query', { from: '2027-03-02', to: '2027-03-02' })
    assert.deepEqual(
      tasks.map(({ title, due }) => [title, due]),
      [['买菜', '2027-03-02']],
    )
  })
})

test("a task's reminders follow it", async (t) => {
  const server = await startServer(t)
  const { work, goTo } = server
  const add = async (title, fields) => (await work('task_create', { title, ...fields })).id
  await add('准时', { due: '今天10点' })
  await add('提前', { due: '今天11点', remind_minutes: 30 })
  await add('不响', { due: '今天11点', remind_minutes: -1 })
  await add('全天', { due: '明天' })
  await work('task_complete', { id: await add('做完', { due: '今天11点' }) })
  await work('task_cancel', { id: await add('取消', { due: '今天11点' }) })
  await work('task_update', { id: await add('旧名', { due: '今天11点' }), title: '改期', due: '明天' })
  const reopened = await add('重开', { due: '今天12点' })
  await work('task_complete', { id: reopened })
  await work('task_reopen', { id: reopened })
  await add('合同', { waiting_for: '供应商', follow_up: '周三' })
  assert.equal((await work('task_create', { title: '报价', waiting_for: '李四' })).follow_up, '2027-03-04')
  await work('task_update', { id: await add('已到', { waiting_for: '李四' }), waiting_for: 'off' })
  assert.deepEqual(titles(await work('task_query', { state: 'waiting' })), ['合同', '报价'])

  await goTo('2027-03-08T00:00')
  const expected = [
    ['准时', '2027-03-01T10:00'],
    ['提前', '2027-03-01T10:30'],
    ['重开', '2027-03-01T12:00'],
    ['改期', '2027-03-02T11:00'],
    ['跟进供应商：合同', '2027-03-03T09:00'],
    ['跟进李四：报价', '2027-03-04T09:00'],
  ]
  const rung = await rings(server)
  assert.deepEqual(
    rung.map((ring) => [expected.find(([text]) => ring.text.includes(text))?.[0], ring.at]),
    expected.map(([text, time]) => [text, at(time)]),
  )
})

test('a repeating task', async (t) => {
  const server = await startServer(t, { at: '2027-03-01T10:00' })
  const { work, goTo } = server
  const dues = async (fields, count) => {
    let task = await work('task_create', { title: '例行', ...fields })
    const all = []
    while (task && all.length < count) {
      all.push(task.due)
      task = (await work(all.length < count ? 'task_complete' : 'task_cancel', { id: task.id })).next
    }
    return all
  }

  await t.test('is read from a phrase or a rule', async () => {
    assert.deepEqual(await dues({ repeat: '每天' }, 2), ['2027-03-01', '2027-03-02'])
    assert.deepEqual(await dues({ due: '每天9点' }, 1), [local('2027-03-02T09:00')])
    assert.deepEqual(await dues({ due: '周五下午5点', repeat: '每周' }, 2), [
      local('2027-03-05T17:00'),
      local('2027-03-12T17:00'),
    ])
    assert.deepEqual(await dues({ due: 'Friday 5pm', repeat: 'every week' }, 2), [
      local('2027-03-05T17:00'),
      local('2027-03-12T17:00'),
    ])
    assert.deepEqual(await dues({ due: '3月15日', repeat: '每月' }, 2), ['2027-03-15', '2027-04-15'])
    const rule = { due: '2027-03-31', repeat: 'FREQ=MONTHLY;BYMONTHDAY=-1;COUNT=2' }
    assert.deepEqual(await dues(rule, 3), ['2027-03-31', '2027-04-30'])
  })

  await t.test('goes on ringing while it is open, and does not shift when it is finished late or moved', async () => {
    const { id } = await work('task_create', { title: '周报', repeat: '每周五下午5点', remind_minutes: 60 })
    await goTo('2027-03-15T10:00')
    const done = await work('task_complete', { id })
    assert.equal(done.next.due, local('2027-03-19T17:00'))
    assert.match(done.receipt, /不再补/)
    await work('task_update', { id: done.next.id, due: '周四' })
    await goTo('2027-03-18T18:00')
    assert.equal((await work('task_complete', { id: done.next.id })).next.due, local('2027-03-26T17:00'))
    await goTo('2027-03-27T00:00')
    assert.deepEqual(
      (await rings(server)).map((ring) => ring.at),
      ['05', '12', '18', '26'].map((day) => at(`2027-03-${day}T16:00`)),
    )
  })

  await t.test('has one open occurrence, whatever is completed twice, reopened or skipped', async () => {
    const open = async () => (await work('task_query', { query: '浇花' })).tasks.map(({ due }) => due)
    const { id } = await work('task_create', { title: '浇花', repeat: '每天' })
    await work('task_complete', { id })
    await work('task_complete', { id })
    assert.deepEqual(await open(), ['2027-03-28'])
    await work('task_reopen', { id })
    assert.deepEqual(await open(), ['2027-03-27'])
    const { next } = await work('task_cancel', { id, only_this: true })
    assert.deepEqual(await open(), ['2027-03-28'])
    await work('task_cancel', { id: next.id })
    assert.deepEqual(await open(), [])
  })
})

test('a due time so many days ahead is a whole day', async (t) => {
  const { work } = await startServer(t)
  for (const [due, expected] of [
    ['3天后', '2027-03-04'],
    ['3天内', '2027-03-04'],
    ['in a week', '2027-03-08'],
    ['24小时后', '2027-03-02T08:00:00+08:00'],
    ['3天后下午2点', '2027-03-04T14:00:00+08:00'],
  ]) {
    assert.equal((await work('task_create', { title: '交报告', due })).due, expected, due)
  }
})
