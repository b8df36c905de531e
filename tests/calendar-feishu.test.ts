// The calendar in step with Feishu. 1 March 2027 is a Monday.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { local } from './support/server.ts'
import { OWNER } from './support/simulator.ts'
import { startConnected } from './support/tenant.ts'

const [FROM, TO] = ['2027-03-01T00:00', '2027-04-01T00:00']
const clock = (milliseconds) => new Date(milliseconds + 8 * 3_600_000).toISOString().slice(5, 16)

async function calendar(t, options = {}) {
  const server = await startConnected(t, options)
  const { feishu, settle, goTo } = server
  let minute = 0
  async function work(action, fields = {}) {
    const answer = await server.work(action, fields)
    await settle()
    return answer
  }
  /** The starts in March of the events with this title: in the ledger, and in a person's Feishu calendar. */
  const here = async (query) =>
    (await work('calendar_query', { from: FROM, to: TO, query })).events.map(({ start }) => start.slice(5, 16))
  const there = async (title, by = OWNER) =>
    (await feishu.calendar.view(FROM, TO, { by }))
      .filter(({ summary }) => summary === title)
      .map(({ start_time }) => start_time.date?.slice(5) ?? clock(start_time.timestamp * 1000))
  return {
    ...server,
    work,
    here,
    there,
    make: (title, start, more = {}) => work('calendar_create', { title, start, ...more }),
    refused: (action, fields) => server.refusal('pa24_work', { action, ...fields }),
    held: async (title) => (await feishu.calendar.all()).filter(({ summary }) => summary === title),
    /** What Feishu has told a person of an event. */
    told: async (person, title) =>
      (await feishu.notices()).filter(({ to, summary }) => to === person && summary === title).map(({ what }) => what),
    async agree(title, expected) {
      assert.deepEqual({ here: await here(title), there: await there(title) }, { here: expected, there: expected })
    },
    async confirm({ status, proposal }) {
      assert.equal(status, 'proposed')
      const card = (await feishu.sent(`${proposal} `)).at(-1)
      const { toast } = await feishu.press({ message_id: card.message_id, value: { proposal, confirm: true } })
      assert.equal(toast.type, 'success', toast.content)
      await settle()
    },
    /** A minute passes, in which retries fall due. */
    wait: () => goTo(`2027-03-01T08:${String(++minute).padStart(2, '0')}`),
  }
}

test('our changes reach Feishu', async (t) => {
  const { work, make, agree, there, held, told, confirm, refused, feishu, ledger, goTo } = await calendar(t)

  await t.test('an event is made, moved, cancelled and restored, and its echo adds nothing', async () => {
    const { id } = await make('评审', '明天下午3点', { location: '3楼' })
    const [{ event_id, location }] = await held('评审')
    assert.deepEqual(location, { name: '3楼' })
    await feishu.act('PATCH', `/calendar/v4/calendars/primary/events/${event_id}`, { description: '带上数据' })
    await work('calendar_update', { id, start: '下午4点' })
    await agree('评审', ['03-02T16:00'])
    assert.equal((await held('评审'))[0].description, '带上数据')
    await work('calendar_cancel', { id })
    await agree('评审', [])
    await work('calendar_restore', { id })
    await agree('评审', ['03-02T16:00'])
    assert.deepEqual(await ledger('SELECT title FROM pa24.event'), [{ title: '评审' }])
  })

  await t.test('a series is one rule there, with its changed occurrences', async () => {
    const { id } = await make('周会', '每周一10点')
    assert.equal((await held('周会'))[0].recurrence, 'FREQ=WEEKLY;BYDAY=MO')
    await work('calendar_update', { id: `${id}@2027-03-08`, start: '3月9日下午2点' })
    await work('calendar_cancel', { id: `${id}@2027-03-15` })
    await agree('周会', ['03-01T10:00', '03-09T14:00', '03-22T10:00', '03-29T10:00'])
    await work('calendar_update', { id, start: '上午11点' })
    await agree('周会', ['03-01T11:00', '03-09T14:00', '03-22T11:00', '03-29T11:00'])
    await work('calendar_restore', { id: `${id}@2027-03-15` })
    await work('calendar_update', { id, start: '上午10点' })
    await agree('周会', ['03-01T10:00', '03-09T14:00', '03-15T10:00', '03-22T10:00', '03-29T10:00'])
    await work('calendar_update', { id: `${id}@2027-03-22`, following: true, start: '下午5点' })
    await agree('周会', ['03-01T10:00', '03-09T14:00', '03-15T10:00', '03-22T17:00', '03-29T17:00'])
    await work('calendar_cancel', { id })
    await agree('周会', ['03-22T17:00', '03-29T17:00'])
  })

  const zhang = await feishu.people.add({ name: '张三', department: '销售部' })
  const li = await feishu.people.add('李四')

  await t.test("a common slot leaves out others' busy times, and names whom it could not read", async () => {
    await feishu.calendar.busy(zhang.open_id, '2027-03-03T09:00', '2027-03-03T11:30')
    await feishu.calendar.busy(li.open_id, '2027-03-03T13:00', '2027-03-03T16:00')
    const ask = (from) => work('calendar_free', { from, attendees: ['张三', '李四'], duration_minutes: 60 })
    const { free, unseen } = await ask('周三')
    assert.deepEqual([free, unseen], [[{ start: local('2027-03-03T16:00'), end: local('2027-03-03T18:00') }], []])
    const cause = await refused('calendar_create', { title: '同步', start: '周三下午3点', attendees: ['张三', '李四'] })
    assert.match(cause, /13:00–16:00 李四已有安排\n最近的空闲时间：.*16:00–17:00/)
    await feishu.fail('POST', /freebusy/, 'http_500', { times: 1 })
    assert.match((await ask('3月25日')).unseen.join(), /读不到张三.*的忙闲/)
  })

  await t.test('whatever attendees would hear of waits for the owner', async () => {
    const asked = await make('同步', '周三下午4点', { attendees: ['张三'], notes: '议程：预算' })
    assert.match(asked.preview, /邀请：张三（销售部）.*议程：预算/s)
    await agree('同步', [])
    await confirm(asked)
    const [{ id }] = (await work('calendar_query', { query: '同步' })).events
    const change = { id, start: '下午5点', attendees: ['李四'] }
    const moved = await work('calendar_update', change)
    await agree('同步', ['03-03T16:00'])
    await confirm(moved)
    await confirm(await work('calendar_update', { id, uninvite: ['张三'] }))
    assert.deepEqual(await there('同步', li.open_id), ['03-03T17:00'])
    await confirm(await work('calendar_cancel', { id }))
    assert.deepEqual(await told(zhang.open_id, '同步'), ['event_invited', 'event_changed', 'event_uninvited'])
    assert.deepEqual(await told(li.open_id, '同步'), ['event_invited', 'event_cancelled'])
  })

  await t.test('attendees who were added in Feishu count, and so does a list that cannot be read', async () => {
    const { id } = await make('复盘', '周四下午2点')
    await feishu.fail('GET', /attendees$/, 'http_500', { times: 1 })
    assert.match((await work('calendar_cancel', { id })).preview, /读不到名单/)
    const path = `/calendar/v4/calendars/primary/events/${(await held('复盘'))[0].event_id}/attendees`
    await feishu.act('POST', path, { attendees: [{ type: 'user', user_id: li.open_id }] })
    assert.match((await work('calendar_update', { id, start: '周五' })).preview, /会通知：李四/)
    await agree('复盘', ['03-04T14:00'])
  })

  await t.test('a repeat that no rule can say goes as single events, topped up as time passes', async () => {
    const series = { title: '站会', start: '每个工作日早上8点半', end: '15分钟' }
    assert.match(await refused('calendar_create', { ...series, attendees: ['张三'] }), /不能邀请别人/)
    const { id } = await work('calendar_create', series)
    const days = async () => (await there('站会')).map((start) => start.slice(3, 5)).join(' ')
    assert.equal(await days(), '01 02 03 04 05 08 09 10 11 12')
    await feishu.calendar.remove((await held('站会'))[1].event_id)
    await goTo('2027-03-08T08:10')
    assert.equal(await days(), '01 03 04 05 08 09 10 11 12 15 16 17 18 19')
    assert.deepEqual((await work('calendar_query', { from: '2027-03-02', query: '站会' })).events, [])
    await work('calendar_cancel', { id })
    assert.equal(await days(), '01 03 04 05')
  })
})

test('a lost answer leaves one event, and tells nobody twice', async (t) => {
  const { work, make, agree, told, confirm, wait, feishu, ledger } = await calendar(t)
  const { open_id: zhang } = await feishu.people.add('张三')
  const { open_id: li } = await feishu.people.add('李四')
  const ways = [
    ['lose_answer', { event_key_repeat: 'refuse' }],
    ['lose_answer', { forget_keys: true }],
    ['lose_request', { forget_keys: true }],
  ] as const
  for (const [place, [outcome, faults]] of ways.entries()) {
    await t.test(`${outcome} with ${Object.keys(faults)}`, async () => {
      const [title, hour] = [`会${place}`, 10 + 2 * place]
      async function through(method, path, action, fields) {
        const asked = await work(action, fields)
        await feishu.fail(method, path, outcome, { times: 1 })
        await confirm(asked)
        assert.equal((await ledger("SELECT FROM pa24.outbox WHERE channel = 'event' AND state = 'unknown'")).length, 1)
        await feishu.faults(faults)
        // Alternately, a read comes before the retry.
        if (place % 2) await work('calendar_query')
        await wait()
      }
      const repeat = 'FREQ=DAILY;COUNT=3'
      const start = `2027-03-02T${hour}:00`
      await through('POST', /events$/, 'calendar_create', { title, start, repeat, attendees: ['张三'] })
      const [{ id: number }, ...more] = await ledger('SELECT id FROM pa24.event WHERE title = $1', [title])
      const id = `E-${number}`
      assert.deepEqual(more, [])
      await through('POST', /attendees$/, 'calendar_update', { id, attendees: ['李四'] })
      await through('PATCH', /events/, 'calendar_update', { id, start: `2027-03-02T${hour}:30` })
      await through('PATCH', /events/, 'calendar_update', { id: `${id}@2027-03-03`, start: '3月10日' })
      await through('DELETE', /events/, 'calendar_cancel', { id: `${id}@2027-03-04` })
      await through('POST', /batch_delete$/, 'calendar_update', { id, uninvite: ['李四'] })
      await agree(title, [`03-02T${hour}:30`, `03-10T${hour}:30`])
      await through('DELETE', /events/, 'calendar_cancel', { id })
      await agree(title, [])
      const common = ['event_invited', 'event_changed', 'event_changed', 'event_cancelled']
      assert.deepEqual(await told(zhang, title), [...common, 'event_cancelled'])
      assert.deepEqual(await told(li, title), [...common, 'event_uninvited'])
    })
  }

  await t.test('a change or a cancellation made meanwhile finds the event whose answer was lost', async () => {
    for (const [title, action, expected] of [
      ['改', 'calendar_update', ['03-20T11:00']],
      ['删', 'calendar_cancel', []],
    ] as const) {
      await feishu.faults({ echo_changes: false })
      await feishu.fail('POST', /events$/, 'lose_answer', { times: 1 })
      const { id } = await make(title, '3月20日上午10点')
      await feishu.faults({ forget_keys: true })
      await work(action, action === 'calendar_update' ? { id, start: '上午11点' } : { id })
      await wait()
      await agree(title, expected)
    }
    assert.deepEqual(await ledger("SELECT FROM pa24.outbox WHERE channel = 'event' AND state <> 'delivered'"), [])
  })

  await t.test('a write that waits is not undone by a read, and neither side loses its change', async () => {
    const event = await feishu.calendar.add({ summary: '午餐', start: '2027-03-21T12:00', end: '2027-03-21T13:00' })
    const [{ id }] = (await work('calendar_query', { query: '午餐' })).events
    await feishu.fail('PATCH', /events/, 'lose_request')
    await work('calendar_update', { id, start: '下午1点' })
    await feishu.calendar.rename(event.event_id, '午餐会')
    assert.equal((await work('calendar_read', { id })).start, local('2027-03-21T13:00'))
    await feishu.heal()
    await wait()
    await agree('午餐会', ['03-21T13:00'])
  })

  await t.test('the owner is told of a write that Feishu refuses', async () => {
    await feishu.fail('POST', /events$/, 191002, { times: 1 })
    await make('被拒', '3月22日上午10点')
    assert.match((await feishu.sent('被拒')).at(-1).text, /没有成功.*191002/)
  })
})

test("Feishu's changes reach the ledger", async (t) => {
  const add = (feishu, summary, day, more = {}, how = {}) =>
    feishu.calendar.add({ summary, start: `2027-03-${day}T10:00`, end: `2027-03-${day}T11:00`, ...more }, how)
  const { work, agree, here, refused, feishu, ledger, settle, goTo } = await calendar(t, {
    async beforeStart({ feishu }) {
      for (const day of ['02', '03', '04']) await add(feishu, '已有', day)
      await feishu.faults({ page_size: 2, empty_pages: true })
    },
  })
  const idOf = async (query) => (await work('calendar_query', { query })).events[0].id

  await t.test('all pages are read unasked', async () => {
    assert.equal((await ledger("SELECT FROM pa24.event WHERE title = '已有'")).length, 3)
  })

  await t.test('without pushes, a meeting is read before its reminder rings', async () => {
    await work('calendar_update', { id: await idOf('已有'), remind_minutes: 25 * 60 + 50 })
    const [{ event_id }] = await feishu.calendar.view(FROM, TO)
    await feishu.calendar.move(event_id, '2027-03-02T15:00', '2027-03-02T16:00', { push: false })
    await goTo('2027-03-01T08:11')
    assert.deepEqual(await ledger('SELECT next_at FROM pa24.reminder'), [
      { next_at: new Date(local('2027-03-01T13:10')) },
    ])
    await feishu.calendar.remove(event_id)
    await settle()
    assert.deepEqual(await ledger('SELECT next_at FROM pa24.reminder'), [{ next_at: null }])
  })

  await t.test('a series follows its moved and cancelled occurrences, and so does its reminder', async () => {
    const { event_id } = await add(feishu, '例会', '08', { recurrence: 'FREQ=WEEKLY;COUNT=3' })
    await work('calendar_update', { id: await idOf('例会'), remind_minutes: 10 })
    const on = (day) => feishu.calendar.occurrence(event_id, `2027-03-${day}T10:00`)
    await feishu.calendar.remove(on('08'))
    await feishu.calendar.move(on('15'), '2027-03-16T14:00', '2027-03-16T15:00')
    await settle()
    const rings = await ledger("SELECT next_at FROM pa24.reminder WHERE text = '例会'")
    assert.deepEqual(rings, [{ next_at: new Date(local('2027-03-16T13:50')) }])
    await agree('例会', ['03-16T14:00', '03-22T10:00'])
  })

  await t.test("somebody else's meeting cannot be changed, and is gone while it is declined", async () => {
    const { open_id: by } = await feishu.people.add('王五')
    const { event_id } = await add(feishu, '全员会', '05', { attendees: [OWNER], description: '议程' }, { by })
    const id = await idOf('全员会')
    assert.equal((await work('calendar_read', { id })).notes, '议程')
    assert.match(await refused('calendar_update', { id, start: '下午3点' }), /王五组织的/)
    assert.match(await refused('calendar_cancel', { id }), /王五组织的/)
    await feishu.calendar.reply(event_id, 'decline')
    assert.deepEqual(await here('全员会'), [])
    await feishu.calendar.reply(event_id, 'accept')
    assert.equal(await idOf('全员会'), id)
  })

  await t.test('an expired token starts over without doubling, and drops what is no longer listed', async () => {
    const count = () => ledger('SELECT count(*) FROM pa24.event')
    const before = await count()
    await ledger(`UPDATE pa24.event_copy SET copy = jsonb_set(copy, '{id,uid}', '"purged"'), key = 'purged_0'
                  WHERE event = (SELECT id FROM pa24.event WHERE title = '全员会')`)
    await feishu.calendar.reply(
      (await feishu.calendar.view('2027-03-05T00:00', '2027-03-06T00:00'))[0].event_id,
      'decline',
      {
        push: false,
      },
    )
    await feishu.faults({ expire_sync_tokens: true })
    await add(feishu, '新的', '09')
    assert.deepEqual([await here('新的'), await here('全员会')], [['03-09T10:00'], []])
    await agree('例会', ['03-16T14:00', '03-22T10:00'])
    assert.equal(Number((await count())[0].count), Number(before[0].count) + 1)
  })

  await t.test('questions and idle weeks cost no calls while changes are pushed', async () => {
    const reads = async () => Object.entries(await feishu.metered()).filter(([route]) => route.includes('calendar'))
    const before = await reads()
    await work('calendar_query')
    await work('calendar_free')
    await goTo('2027-03-29T08:00')
    assert.deepEqual(await reads(), before)
  })

  await t.test('what cannot be read or expanded is said, and never shown as a free day', async () => {
    await feishu.fail('GET', /events$/, 'http_500')
    assert.match((await work('calendar_today')).unseen.join(), /读不到飞书日历/)
    assert.match((await work('calendar_free')).unseen.join(), /读不到飞书日历/)
    await feishu.heal()
    assert.deepEqual((await work('calendar_today')).unseen, [])
    await add(feishu, '怪规则', '30', { recurrence: 'FREQ=DAILY;COUNT=20000' })
    assert.match((await work('calendar_query')).unseen.join(), /怪规则.*展开不了/)
  })
})

test('whole days keep their dates, however Feishu counts the end', async (t) => {
  const { work, make, held, feishu, ledger } = await calendar(t, { settings: { timeZone: 'America/Los_Angeles' } })
  for (const all_day_end of ['exclusive', 'inclusive', 'mixed']) {
    for (const weAreFirst of [true, false]) {
      const title = `${all_day_end}-${weAreFirst}`
      await feishu.faults({ all_day_end })
      await ledger("UPDATE pa24.calendar_mirror SET state = state - 'end_included' - 'end_included_as_sent'")
      const steps = [
        () => make(title, '2027-03-10', { end: '2027-03-12' }),
        () => feishu.calendar.add({ summary: title, start: '2027-03-15', end: '2027-03-16' }),
        () => make(title, '2027-03-20'),
      ]
      for (const step of weAreFirst ? steps : [steps[1], steps[0], steps[2]]) await step()
      const expected = ['2027-03-10 2027-03-12', '2027-03-15 2027-03-16', '2027-03-20 2027-03-20']
      const days = (events) => events.map(({ start, end }) => `${start} ${end}`).sort()
      assert.deepEqual(days(await held(title)), expected, title)
      assert.deepEqual(days((await work('calendar_query', { query: title })).events), expected, title)
    }
  }
})

test('without the login', async (t) => {
  const { work, make, agree, held, refused, feishu, home, pa24, settings, settle, goTo } = await calendar(t, {
    login: false,
  })
  async function configure(more) {
    home.configure({ ...settings, ...more })
    await pa24.call('pa24_workspace', { action: 'reload' })
    await settle()
  }
  await feishu.calendar.add({ summary: '私事', start: '2027-03-02T10:00', end: '2027-03-02T11:00' })

  await t.test('the bot holds the event and invites the owner, whose busy times it respects', async () => {
    assert.match(await refused('calendar_create', { title: '评审', start: '明天10点半' }), /你的飞书日历已有安排/)
    const { id } = await make('评审', '明天下午3点')
    await work('calendar_update', { id, start: '下午3点半' })
    await agree('评审', ['03-02T15:30'])
    assert.deepEqual((await held('评审'))[0].attendees, [OWNER])
    await goTo('2027-03-01T08:05')
    const { unseen, also_busy } = await work('calendar_today', { day: '明天' })
    assert.match(unseen[0], /没有你的飞书授权/)
    assert.match(also_busy, /周二 10:00–11:00$/)
  })

  await t.test('what was made in demo mode and is not over follows once Feishu is connected', async () => {
    await configure({ mode: 'demo' })
    await make('旧事', '2027-02-01T10:00')
    await make('新事', '周五上午10点')
    await configure({})
    await feishu.connected()
    await work('calendar_query')
    await goTo('2027-03-01T09:00')
    assert.deepEqual([(await held('旧事')).length, (await held('新事')).length], [0, 1])
  })

  await t.test('a calendar that is shared with the bot is mirrored, and doubles nothing', async () => {
    await feishu.faults({ bot_calendar_role: 'writer' })
    await configure({ calendarId: 'feishu.cn_owner@group.calendar.feishu.cn' })
    await agree('私事', ['03-02T10:00'])
    await agree('评审', ['03-02T15:30'])
    await make('共享', '周四上午10点')
    assert.equal((await held('共享'))[0].organizer, OWNER)
  })
})
