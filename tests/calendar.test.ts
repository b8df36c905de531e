// The calendar on the ledger alone. 1 March 2027 is a Monday.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { local, startServer } from './support/server.ts'

/** `03-02 15:00–16:00 评审` for each occurrence, or its days. */
const brief = ({ start, end, title, all_day }) =>
  all_day
    ? `${start.slice(5)}..${end.slice(5)} ${title}`
    : `${start.slice(5, 10)} ${start.slice(11, 16)}–${end.slice(11, 16)} ${title}`

async function calendar(t, options = {}) {
  const server = await startServer(t, options)
  const { work, refusal } = server
  return {
    ...server,
    make: (title, start, more = {}) => work('calendar_create', { title, start, ...more }),
    shown: async (from, to, query?) => (await work('calendar_query', { from, to, query })).events.map(brief),
    refused: (action, fields) => refusal('pa24_work', { action, ...fields }),
  }
}

test('events', async (t) => {
  const { work, make, shown, refused, ledger, goTo, pa24 } = await calendar(t)

  await t.test('a start and an end are read as people say them', async () => {
    const cases = [
      [{ start: local('2026-05-01T10:00'), end: local('2026-05-01T10:45') }, '05-01 10:00–10:45'],
      [{ start: '明天下午3点' }, '03-02 15:00–16:00'],
      [{ start: '明天下午3点', end: '4点半' }, '03-02 15:00–16:30'],
      [{ start: '明天下午3点', end: '90分钟' }, '03-02 15:00–16:30'],
      [{ start: '明天上午11点', end: '13:15' }, '03-02 11:00–13:15'],
      [{ start: '明天晚上11点', end: '1点' }, '03-02 23:00–01:00'],
      [{ start: '明天下午3点到5点' }, '03-02 15:00–17:00'],
      [{ start: 'Friday 2-4pm' }, '03-05 14:00–16:00'],
      [{ start: '2027-03-04 10:30' }, '03-04 10:30–11:30'],
      [{ start: '每周三10点到11点半' }, '03-03 10:00–11:30'],
      [{ start: '今天' }, '03-01..03-01'],
      [{ start: '2027-03-10', end: '2027-03-12' }, '03-10..03-12'],
      [{ start: '3月10日到12日' }, '03-10..03-12'],
      [{ start: '周五', end: '3天' }, '03-05..03-07'],
    ] as const
    for (const [fields, expected] of cases) {
      const made = await work('calendar_create', { title: 'x', ...fields })
      assert.equal(brief(made), `${expected} x`, JSON.stringify(fields))
      await work('calendar_cancel', { id: made.id })
    }
    const [row] = await ledger('SELECT starts_at, ends_at, cancelled FROM pa24.event WHERE id = 3')
    assert.deepEqual(row, {
      starts_at: new Date(local('2027-03-02T15:00')),
      ends_at: new Date(local('2027-03-02T16:30')),
      cancelled: true,
    })
  })

  await t.test('bad input is refused, and stores nothing', async () => {
    const before = await ledger('SELECT count(*) FROM pa24.event')
    const cases = [
      [{ title: ' ' }, /`title`/],
      [{ title: 'x'.repeat(1001) }, /limit is 1000/],
      [{ start: '改天' }, /改天/],
      [{ end: local('2027-03-02T14:00') }, /早于开始时间/],
      [{ end: '2027-03-04' }, /要么都带钟点/],
      [{ repeat: '后天' }, /does not repeat/],
      [{ repeat: 'FREQ=SOMETIMES' }, /FREQ/],
      [{ repeat: 'FREQ=MINUTELY' }, /一天最多重复/],
      [{ time_zone: 'Mars/Base' }, /Mars\/Base/],
    ] as const
    for (const [fields, cause] of cases) {
      assert.match(await refused('calendar_create', { title: '评审', start: '明天下午3点', ...fields }), cause)
    }
    assert.match(await refused('calendar_update', { id: 'E-999', title: 'x' }), /E-999/)
    assert.match(await refused('calendar_cancel', { id: '评审' }), /not an id/)
    assert.match(await refused('calendar_query', { from: '2027-03-05', to: '2027-03-01' }), /before `from`/)
    assert.deepEqual(await ledger('SELECT count(*) FROM pa24.event'), before)
  })

  await t.test('a conflict is named with the nearest free time, until it is allowed', async () => {
    const { id } = await make('评审', '明天下午3点')
    await make('出差', '明天')
    await make('可选讲座', '明天下午2点', { free: true })
    const cause = await refused('calendar_create', { title: '面试', start: '明天下午3点15' })
    assert.match(cause, new RegExp(`15:00–16:00 · 评审 · ${id}\n最近的空闲时间：.*16:00–17:00`))
    assert.doesNotMatch(cause, /出差|讲座/)

    const next = await make('面试', '明天下午2点')
    assert.match(await refused('calendar_update', { id: next.id, start: '下午2点半' }), /评审/)
    const { receipt } = await work('calendar_update', { id: next.id, start: '下午2点半', allow_conflict: true })
    assert.match(receipt, /重叠：\n.*评审/)
    await work('calendar_update', { id: next.id, title: '终面' })
    assert.deepEqual(await shown('明天', undefined), [
      '03-02..03-02 出差',
      '03-02 14:00–15:00 可选讲座',
      '03-02 14:30–15:30 终面',
      '03-02 15:00–16:00 评审',
    ])
    assert.match(await refused('calendar_create', { title: '站会', start: '每周二下午3点' }), /系列有冲突/)
  })

  await t.test('free time is within working hours on workdays, and strangers are not taken for free', async () => {
    const free = async (fields) =>
      (await work('calendar_free', fields)).free.map((time) => brief({ ...time, title: '' }).trim())
    assert.deepEqual(await free({ from: '明天' }), ['03-02 09:00–12:00', '03-02 13:00–14:30', '03-02 16:00–18:00'])
    assert.deepEqual(await free({ from: '明天', duration_minutes: 150 }), ['03-02 09:00–12:00'])
    assert.deepEqual(await free({ from: '明天14点', to: '20点' }), ['03-02 14:00–14:30', '03-02 16:00–20:00'])
    assert.deepEqual(await free({ from: '周六' }), ['03-06 08:00–22:00'])
    // National Day, and the Saturday that is worked for it.
    const october = await free({ from: '2026-10-06', to: '2026-10-11', duration_minutes: 240 })
    assert.deepEqual(october, ['10-08 13:00–18:00', '10-09 13:00–18:00', '10-10 13:00–18:00'])
    assert.match((await work('calendar_free', { from: '明天', attendees: ['张三'] })).unseen[0], /张三/)
  })

  await t.test('a move keeps what was not said, takes the reminder along, and can be undone', async () => {
    const { id } = await make('牙医', '周四上午10点', { end: '45分钟', remind_minutes: 30 })
    const ring = async () => (await ledger("SELECT next_at FROM pa24.reminder WHERE text = '牙医'"))[0].next_at
    assert.deepEqual(await ring(), new Date(local('2027-03-04T09:30')))
    assert.equal(brief(await work('calendar_update', { id, start: '周五' })), '03-05 10:00–10:45 牙医')
    assert.equal(brief(await work('calendar_update', { id, start: '下午3点' })), '03-05 15:00–15:45 牙医')
    assert.deepEqual(await ring(), new Date(local('2027-03-05T14:30')))

    await pa24.json('say', '--json', `取消 ${id}`)
    assert.equal(await ring(), null)
    await pa24.json('say', '--json', '撤销')
    await pa24.json('say', '--json', `${id} 改到周六`)
    assert.deepEqual(await ring(), new Date(local('2027-03-06T14:30')))
    await pa24.json('say', '--json', '撤销')
    assert.deepEqual(await shown('周五', undefined), ['03-05 15:00–15:45 牙医'])
    await goTo('2027-03-05T14:31')
    assert.equal((await ledger("SELECT FROM pa24.notice WHERE text LIKE '%牙医%'")).length, 1)
  })
})

test('series', async (t) => {
  const { work, make, shown, refused, home, pa24 } = await calendar(t)

  await t.test('one occurrence, the following ones and the whole series change apart', async () => {
    const { id } = await make('周会', '每周一10点')
    const march = () => shown('2027-03-01', '2027-03-31', '会')
    await work('calendar_update', { id: `${id}@2027-03-08`, start: '3月9日下午2点' })
    await work('calendar_cancel', { id: `${id}@2027-03-15` })
    await work('calendar_update', { id: `${id}@2027-03-22`, location: '3楼' })
    assert.equal((await work('calendar_query', { from: '3月9日' })).events[0].id, `${id}@2027-03-08`)

    await work('calendar_update', { id, start: '上午11点', title: '例会' })
    assert.deepEqual(await march(), [
      '03-01 11:00–12:00 例会',
      '03-09 14:00–15:00 例会',
      '03-22 11:00–12:00 例会',
      '03-29 11:00–12:00 例会',
    ])
    assert.match(await refused('calendar_update', { id, start: '周三' }), /带日期的编号/)
    assert.match(await refused('calendar_cancel', { id: `${id}@2027-03-03` }), /没有这一次/)

    await work('calendar_cancel', { id: `${id}@2027-03-08` })
    await work('calendar_restore', { id: `${id}@2027-03-08` })
    const later = { id: `${id}@2027-03-22`, following: true, start: '每周三下午4点' }
    const [, next] = (await work('calendar_update', later)).receipt.match(/新的系列 (E-\d+)/)
    await work('calendar_cancel', { id: `${next}@2027-04-07`, following: true })
    assert.deepEqual(await shown('2027-03-02', '2030-01-01', '会'), [
      '03-09 14:00–15:00 例会',
      '03-24 16:00–17:00 例会',
      '03-31 16:00–17:00 例会',
    ])
    for (const each of [id, next]) await work('calendar_cancel', { id: each })
    assert.deepEqual(await march(), [])
  })

  await t.test('a repeat is a phrase or a rule, and follows workdays and the moon', async () => {
    const days = async (start, more, to = '2027-06-30') => {
      const { id } = await make('系列', start, more)
      const found = await shown('2026-01-01', to, '系列')
      await work('calendar_cancel', { id })
      return found.map((line) => line.slice(0, 5)).join(' ')
    }
    assert.equal(await days('周四上午9点', { repeat: '每两周，共3次' }), '03-04 03-18 04-01')
    assert.equal(await days('3月10日', { repeat: '每月' }), '03-10 04-10 05-10 06-10')
    assert.equal(await days('周四上午9点', { repeat: 'weekly' }, '2027-03-20'), '03-04 03-11 03-18')
    assert.equal(await days('2027-03-01T09:00', { repeat: 'FREQ=MONTHLY;BYDAY=-1FR;COUNT=2' }), '03-26 04-30')
    assert.equal(
      await days('2026-09-29T09:00', { repeat: '每个工作日' }, '2026-10-12'),
      '09-29 09-30 10-08 10-09 10-10 10-12',
    )
    assert.equal(await days('每年农历八月十五', {}, '2028-12-31'), '09-15 10-03')
  })

  await t.test('two a day are told apart by their times, and a long list comes in pages', async () => {
    const { id } = await make('查房', '每天9点和15点')
    assert.match(await refused('calendar_cancel', { id: `${id}@2027-03-02` }), /T09:00, .*T15:00/)
    await work('calendar_cancel', { id: `${id}@2027-03-02T15:00` })
    const page = (offset) => work('calendar_query', { from: '2027-03-02', to: '2099-01-01', limit: 2, offset })
    const first = await page(0)
    const ids = [...first.events, ...(await page(first.next_offset)).events].map((it) => it.id.split('@')[1])
    assert.deepEqual(ids, ['2027-03-02T09:00', '2027-03-03T09:00', '2027-03-03T15:00', '2027-03-04T09:00'])
    await work('calendar_cancel', { id })
  })

  await t.test('a series keeps its wall-clock time, and a day its date, in every zone', async () => {
    await make('纽约', '2027-03-08T09:00', { repeat: '每周', time_zone: 'America/New_York' })
    await make('生日', '每年3月20日')
    assert.deepEqual(await shown('2027-03-08', '2027-03-15'), ['03-08 22:00–23:00 纽约', '03-15 21:00–22:00 纽约'])
    for (const timeZone of ['Pacific/Kiritimati', 'Pacific/Pago_Pago']) {
      home.configure({ timeZone })
      await pa24.call('pa24_workspace', { action: 'reload' })
      const around = await Promise.all(['19', '20', '21'].map((day) => shown(`2028-03-${day}`, undefined, '生日')))
      assert.deepEqual(around, [[], ['03-20..03-20 生日'], []], timeZone)
    }
  })
})

test('the day', async (t) => {
  const settings = { workingHours: '09:00-12:00' }
  const { work, make, shown, refused, remind, pa24, goTo } = await calendar(t, { settings })
  await make('评审', '今天9点半', { location: '3楼' })
  const late = await work('task_create', { title: '报销', due: '2027-02-26' })
  await work('task_create', { title: '写方案', due: '2027-03-01', estimate_minutes: 60 })
  await work('task_create', { title: '读书', due: '2027-03-02', estimate_minutes: 120 })
  await remind('取快递', '今天下午6点')

  await t.test('its overview numbers events, tasks and reminders through', async () => {
    const { reply } = await pa24.json('say', '--json', '今天有什么安排')
    assert.match(
      reply,
      /1\. 09:30–10:30 · 评审 · 3楼 · E-1\n待办\n2\. .*报销.*T-1\n3\. .*写方案.*T-2\n提醒\n4\. .*取快递/,
    )
    const tomorrow = await work('calendar_today', { day: '明天' })
    assert.deepEqual([tomorrow.events, tomorrow.tasks.length, tomorrow.reminders], [[], 1, []])
  })

  await t.test('a plan changes nothing until it is adopted, and not once the day has changed', async () => {
    assert.match(await refused('plan_adopt', {}), /没有可采纳的计划/)
    const plan = await work('plan_preview')
    assert.deepEqual(plan.blocks.map(brief), ['03-01 09:00–09:30 报销', '03-01 10:30–11:30 写方案'])
    assert.deepEqual(await shown('今天', undefined), ['03-01 09:30–10:30 评审'])

    await work('calendar_update', { id: 'E-1', start: '上午9点' })
    assert.match(await refused('plan_adopt', {}), /日程变了/)
    await work('plan_preview')
    await work('task_complete', { id: late.id })
    assert.match(await refused('plan_adopt', {}), /T-1 变了/)
    await work('plan_preview')
    await goTo('2027-03-01T10:20')
    assert.match(await refused('plan_adopt', {}), /已经过了/)

    await work('plan_preview')
    await work('plan_adopt')
    assert.match((await work('plan_adopt')).receipt, /之前已经/)
    assert.deepEqual(await shown('今天', undefined), ['03-01 09:00–10:00 评审', '03-01 10:30–11:30 写方案'])
    assert.deepEqual((await work('plan_preview', { day: '明天' })).blocks.map(brief), ['03-02 09:00–11:00 读书'])
  })
})

test('an end is read from its start', async (t) => {
  const { work, refusal } = await startServer(t)
  for (const [start, end, expected] of [
    ['3月10日', '12日', /3月10日 周三至2027年3月12日/],
    ['4月10日', '15号', /4月10日 周六至2027年4月15日/],
    ['4月20日下午2点', '21日下午3点', /14:00 – 2027年4月21日 周三 15:00/],
    ['明天晚上8点', '明天9点', /3月2日 周二 20:00–21:00/],
    ['周日晚上7点', '周日10点', /3月7日 周日 19:00–22:00/],
    ['March 19', 'Sunday', /3月19日 周五至2027年3月21日/],
  ]) {
    assert.match((await work('calendar_create', { title: '出差', start, end })).receipt, expected)
  }
  for (const [start, end] of [
    ['下周五', '下周一'],
    ['3月10日', '3月5日'],
    ['3月10日', '明天'],
  ]) {
    assert.match(await refusal('pa24_work', { action: 'calendar_create', title: '出差', start, end }), /早于开始时间/)
  }
})

test('an event of several days keeps its length when it is moved to a day', async (t) => {
  const { work } = await startServer(t)
  const { id } = await work('calendar_create', { title: '出差', start: '3月10日', end: '3月12日' })
  const { start, end } = await work('calendar_update', { id, start: '3月16日' })
  assert.deepEqual([start, end], ['2027-03-16', '2027-03-18'])
})

test('a morning meeting that is moved to a bare hour stays in the waking day', async (t) => {
  const { work } = await startServer(t)
  for (const [was, start, expected] of [
    ['09:00', '5点', '17:00'],
    ['09:00', '7点', '07:00'],
    ['09:00', '11点', '11:00'],
    ['09:00', '早上5点', '05:00'],
    ['06:30', '5点', '05:00'],
    ['09:00', '周五', '09:00'],
  ]) {
    const { id } = await work('calendar_create', { title: '评审', start: `2027-03-02T${was}`, free: true })
    assert.equal((await work('calendar_update', { id, start })).start.slice(11, 16), expected, start)
  }
})

test('an event that is moved to a weekday stays near its date', async (t) => {
  const { work } = await startServer(t)
  for (const [start, expected] of [
    ['周二', '2027-03-16T10'],
    ['周三下午2点', '2027-03-17T14'],
    ['周五', '2027-03-19T10'],
    ['周五下午2点', '2027-03-19T14'],
    ['周六', '2027-03-13T10'],
    ['本周二', '2027-03-02T10'],
    ['下周二', '2027-03-09T10'],
    ['明天', '2027-03-02T10'],
    ['3月5日', '2027-03-05T10'],
  ]) {
    const { id } = await work('calendar_create', { title: '周会', start: '2027-03-15T10:00', free: true })
    assert.equal((await work('calendar_update', { id, start })).start.slice(0, 13), expected, start)
  }
})
