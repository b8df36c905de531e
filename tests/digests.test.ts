// Digests and meeting prep: on a server without dsh, with a clock that the test moves.

import assert from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { local, startServer } from './support/server.ts'
import { startConnected } from './support/tenant.ts'

/** What became of a plan's digests, as `03-01 08:30 sent` on the owner's clock. */
async function history({ ledger }, id) {
  const rows = await ledger(
    `SELECT to_char(due_at AT TIME ZONE interval '8 hours', 'MM-DD HH24:MI ') || state AS line FROM pa24.digest
     WHERE plan = $1 AND state <> 'planned' ORDER BY due_at, id`,
    [id.slice(2)],
  )
  return rows.map(({ line }) => line)
}

/** The ids that are listed under each heading. */
function lists(text) {
  const sections = text.split('\n\n').map((section) => section.split('\n'))
  const ids = (lines) => lines.filter((line) => /^\d+\. /.test(line)).map((line) => line.split(' · ').at(-1))
  return Object.fromEntries(
    sections.map(([heading, ...lines]) => [heading, ids(lines)]).filter(([, ids]) => ids.length),
  )
}

const posted = async ({ webhook }, text) => (await webhook.received(text)).map(({ body }) => body.text)
const meeting = ({ work }, title, start, end, more = {}) =>
  work('calendar_create', { title, start: local(start), end: local(end), allow_conflict: true, ...more })

test('each kind lists its facts from the ledger', async (t) => {
  const server = await startServer(t, { at: '2027-03-01T07:00' })
  const { work, goTo, remind, model, pa24 } = server
  const build = (kind, more = {}) => work('digest_build', { kind, ...more })
  const task = async (title, more = {}) => (await work('task_create', { title, ...more })).id
  assert.match((await build('morning')).text, /^晨报 · 2027年3月1日 周一\n\n今天的日程\n没有日程\n/)

  const review = (await meeting(server, '预算评审', '2027-03-01T10:00', '2027-03-01T11:30', { location: '3楼' })).id
  const visit = (await meeting(server, '拜访客户', '2027-03-02T14:00', '2027-03-02T15:00')).id
  const overdue = await task('报销', { due: '2027-02-26' })
  const report = await task('交报告', { due: '2027-03-01', project: '年报' })
  const budget = await task('整理预算表', { due: '2027-03-02', project: '年报' })
  const contract = await task('合同', { waiting_for: '张三', follow_up: '2027-03-01' })
  await task('体检', { due: '2027-04-01' })
  const pills = (await remind('吃药', '今天20点')).id
  const memo = (await work('memo_save', { text: '预算上限是五十万' })).id
  await work('memo_save', { text: '门禁密码换了' })

  const morning = await build('morning')
  assert.deepEqual(lists(morning.text), {
    '今天的日程（1）': [review],
    '已逾期（1）': [overdue],
    '今天到期（1）': [report],
    '今天的提醒（1）': [pills],
    '该跟进（1）': [contract],
  })
  assert.deepEqual(morning.text.match(/^\d+(?=\. )/gm), ['1', '2', '3', '4', '5'])
  assert.deepEqual([morning.sources, morning.unread], [['本地日历', '本地待办', '本地提醒'], []])

  const prep = await build('prep')
  assert.match(prep.text, /10:00–11:30 · 预算评审 · 3楼/)
  assert.deepEqual(Object.values(lists(prep.text)), [[review], [budget], [memo]])
  assert.deepEqual(Object.values(lists((await build('prep', { event: '客户' })).text)), [[visit]])

  await work('task_complete', { id: report })
  const evening = {
    '今天完成（1）': [report],
    '到期未完成（1）': [overdue],
    '明天的日程（1）': [visit],
    '明天到期（1）': [budget],
    '该跟进（1）': [contract],
  }
  for (const time of ['2027-03-01T21:00', '2027-03-02T00:30']) {
    await goTo(time)
    assert.deepEqual(lists((await build('evening')).text), evening, time)
  }
  const weekly = (await build('weekly')).text
  assert.deepEqual(Object.values(lists(weekly)), [[report], [overdue], [visit], [budget], [contract], ['G-1']])
  assert.match(weekly, /过去 7 天的日程\n1 个，共 1.5 小时.*年报 · 完成 1\/2/s)

  // A heap of overdue tasks is counted, and does not push out today's.
  const heap = JSON.stringify({ action: 'task_create', title: '旧事', due: '2027-02-01' })
  await pa24.run(['call', 'pa24_work', '-'], `${heap}\n`.repeat(12))
  const long = (await build('morning')).text
  assert.equal(lists(long)['已逾期（13）'].length, 10)
  assert.match(long, /还有 3 项/)
  assert.deepEqual(lists(long)['今天到期（1）'], [budget])
  assert.deepEqual(await model.requests(), [])
})

test('plans are read from what the owner says, and never doubled', async (t) => {
  const server = await startServer(t, { at: '2027-03-01T10:00' })
  const { work, refusal, ledger, pa24, health } = server
  for (const [action, fields, description] of [
    ['enable', { kind: 'morning' }, 'D-1 晨报 · 每天 08:30'],
    ['enable', { kind: 'morning', when: '每个工作日' }, 'D-1 晨报 · 每个工作日 08:30'],
    ['update', { kind: 'morning', when: '7点半' }, 'D-1 晨报 · 每个工作日 07:30'],
    ['update', { id: 'D-1', when: '每天' }, 'D-1 晨报 · 每天 07:30'],
    ['enable', { kind: 'evening', when: '每天9点' }, 'D-2 晚报 · 每天 21:00'],
    ['enable', { kind: 'evening', when: '6点' }, 'D-2 晚报 · 每天 18:00'],
    ['enable', { kind: 'weekly' }, 'D-3 周报 · 每周日 20:00'],
    ['update', { kind: 'weekly', when: '周五' }, 'D-3 周报 · 每周五 20:00'],
    ['enable', { kind: 'weekly', when: '周一上午9点' }, 'D-3 周报 · 每周一 09:00'],
    ['enable', { kind: 'morning', when: '明天6点' }, 'D-4 晨报 · 2027年3月2日 周二 06:00'],
    ['enable', { kind: 'once', when: '两小时后' }, 'D-5 简报 · 2027年3月1日 周一 12:00'],
    ['update', { kind: 'once', when: '明天' }, 'D-5 简报 · 2027年3月2日 周二 12:00'],
    ['enable', { kind: 'prep' }, 'D-6 会前准备 · 每个会议前 15 分钟'],
    ['enable', { kind: 'prep', lead_minutes: 5 }, 'D-6 会前准备 · 每个会议前 5 分钟'],
    ['update', { id: 'D-2', rrule: 'FREQ=DAILY;INTERVAL=2', start_at: '2027-03-01T19:00' }, /^D-2 .*每2天 19:00/],
    ['enable', { kind: 'once', when: 'Friday at 3pm' }, 'D-7 Digest · Fri 5 Mar 2027 15:00'],
  ]) {
    const plan = await work(`digest_${action}`, fields)
    const check = typeof description === 'string' ? assert.equal : assert.match
    check(`${plan.id} ${plan.description}`, description)
  }

  const before = await ledger('SELECT * FROM pa24.digest_plan ORDER BY id')
  for (const [action, fields, cause] of [
    ['enable', { kind: 'once' }, /time is missing/],
    ['enable', { kind: 'once', when: '今天早上8点' }, /过/],
    ['enable', { kind: 'mornin' }, /Did you mean `morning`/],
    ['enable', { kind: 'morning', when: '每5分钟' }, /太频繁/],
    ['enable', { kind: 'morning', event: 'E-1' }, /for meeting prep/],
    ['enable', { kind: 'prep', when: '每天8点' }, /lead_minutes/],
    ['enable', { kind: 'prep', lead_minutes: 0 }, /1 to 1440/],
    ['enable', { kind: 'prep', event: 'E-9' }, /E-9/],
    ['update', { id: 'D-1', when: '明天9点' }, /只有一次/],
    ['update', { id: 'D-4', when: '每天9点' }, /和 D-1 重复/],
    ['update', { id: 'D-1' }, /Nothing to change/],
    ['pause', { kind: 'once' }, /D-5.*D-7/s],
    ['delete', { id: 'D-99' }, /没有 D-99/],
  ]) {
    assert.match(await refusal('pa24_work', { action: `digest_${action}`, ...fields }, 'digest'), cause)
  }
  assert.deepEqual(await ledger('SELECT * FROM pa24.digest_plan ORDER BY id'), before)

  const listed = async () => (await work('digest_list')).digests
  const plans = await listed()
  for (const [action, fields] of [
    ['update', { when: '每周三9点' }],
    ['pause', {}],
    ['delete', {}],
  ]) {
    await work(`digest_${action}`, { id: 'D-1', ...fields })
    assert.notDeepEqual(await listed(), plans)
    await pa24.json('say', '撤销', '--json')
    assert.deepEqual(await listed(), plans, action)
  }
  assert.deepEqual((await health()).digests, { on: 7, paused: 0, next: local('2027-03-01T19:00'), missed: 0 })
})

test('each digest goes once or records why not, whatever restarts come between', async (t) => {
  const server = await startServer(t, { at: '2027-03-01T08:00' })
  const { work, goTo, start, stop, kill, webhook, health } = server
  const { id } = await work('digest_enable', { kind: 'morning', when: '每天8点半' })
  await work('task_create', { title: '报销', due: '2027-02-26' })

  for (const time of ['08:10', '08:27', '08:28:30', '08:29', '08:29:59']) {
    await stop()
    await start(`2027-03-01T${time}`)
  }
  assert.deepEqual(await posted(server, '晨报'), [])
  await goTo('2027-03-01T08:30')
  const [{ body }, ...more] = await webhook.received('晨报')
  assert.deepEqual([body.due_at, more], [local('2027-03-01T08:30'), []])
  assert.match(body.text, /^晨报 · 2027年3月1日 周一\n.*报销.*建议：无（dsh 没有运行）/s)

  await goTo('2027-03-02T08:29')
  await kill()
  await start('2027-03-02T08:31')
  assert.match((await posted(server, '晨报')).at(-1), /^晨报 · 2027年3月2日 周二（迟到，原定 2027年3月2日 周二 08:30）/)

  // A laptop that wakes an hour late, and then one that was shut for days.
  await goTo('2027-03-03T09:30', { jump: true })
  assert.equal((await posted(server, '晨报')).length, 3)
  await goTo('2027-03-06T22:10', { jump: true })
  const [note, ...flood] = (await posted(server, '晨报')).slice(3)
  assert.match(note, /不再补发：\n晨报 · 共 3 次，最近 2027年3月6日 周六 08:30/)
  assert.deepEqual([flood, (await health()).digests.missed], [[], 3])

  await work('digest_pause', { id })
  await goTo('2027-03-07T09:00')
  await work('digest_resume', { id })
  const once = await work('digest_enable', { kind: 'once', when: '今天下午3点' })
  await goTo('2027-03-08T09:00')
  await work('digest_delete', { id })
  await goTo('2027-03-10T09:00')
  const fates = ['sent', 'late', 'late', 'missed', 'missed', 'missed', 'paused', 'sent']
  assert.deepEqual(
    await history(server, id),
    fates.map((fate, day) => `03-0${day + 1} 08:30 ${fate}`),
  )
  assert.deepEqual(await history(server, once.id), ['03-07 15:00 sent'])
  assert.equal((await posted(server, '晨报')).length, 5)
  assert.deepEqual((await work('digest_list')).digests, [])
  const [sent, paused, missed] = (await work('digest_status', { id })).history.map(({ story }) => story)
  assert.match(`${sent}\n${paused}\n${missed}`, /^按时发出；Webhook 已送达.*dsh 没有运行.*\n.*暂停中\n.*没有运行$/)
})

test('a clock that was wrong neither repeats a digest nor stops them', async (t) => {
  const server = await startServer(t)
  const { work, goTo, start, stop } = server
  await work('digest_enable', { kind: 'morning' })
  await goTo('2027-03-01T08:35')
  for (const time of ['2027-03-01T08:20', '2031-01-01T23:00', '2027-03-03T08:00']) {
    await stop()
    await start(time)
    await goTo(time.replace(/08:..$/, '08:40'))
  }
  assert.deepEqual(
    (await posted(server, '来源')).map((text) => text.split('\n')[0]),
    ['晨报 · 2027年3月1日 周一', '晨报 · 2027年3月3日 周三'],
  )
})

test('plans follow workdays, the zone, quiet hours and leave', async (t) => {
  const server = await startServer(t, { at: '2027-03-04T12:00' })
  const { work, goTo, home, pa24 } = server
  const reload = () => pa24.call('pa24_workspace', { action: 'reload' })
  const morning = (await work('digest_enable', { kind: 'morning', when: '每个工作日7点' })).id
  writeFileSync(join(home.workspace, 'workdays.txt'), '2027-03-05 休\n2027-03-06 班\n')
  await reload()
  await work('quiet_set', { hours: '20:00-09:00', leave: '3月9日到3月10日' })
  const evening = await work('digest_enable', { kind: 'evening' })
  assert.match(evening.receipt, /免打扰/)
  const once = (await work('digest_enable', { kind: 'once', when: '明天' })).id
  await goTo('2027-03-05T08:59')
  assert.deepEqual(await posted(server, ''), [])
  await goTo('2027-03-05T09:00')
  assert.match((await posted(server, '')).join(), /^简报 · .*（因免打扰或休假推迟.*建议：无（没有事项，未请求模型）/s)
  assert.deepEqual(await history(server, once), ['03-05 08:30 sent'])
  assert.deepEqual(await history(server, evening.id), ['03-04 21:00 quiet'])

  await work('digest_update', { id: evening.id, when: '每天22点', time_zone: 'Asia/Dubai' })
  await goTo('2027-03-10T12:00')
  home.configure({ timeZone: 'Asia/Tokyo' })
  await reload()
  await goTo('2027-03-11T12:00')
  const fates = ['03-06 07:00 sent', '03-08 07:00 sent', '03-09 07:00 quiet', '03-10 07:00 quiet', '03-11 06:00 sent']
  assert.deepEqual(await history(server, morning), fates)
  assert.equal((await history(server, evening.id)).at(-1), '03-11 02:00 sent')
})

test('prep follows its meeting', async (t) => {
  const server = await startServer(t, { at: '2027-03-01T08:00' })
  const { work, goTo, pa24 } = server
  const move = (id, start) => work('calendar_update', { id, start: local(start), allow_conflict: true })
  const review = (await meeting(server, '评审', '2027-03-01T10:00', '2027-03-01T11:00')).id
  const lunch = (await meeting(server, '午餐会', '2027-03-01T12:00', '2027-03-01T13:00')).id
  await work('calendar_create', { title: '年会', start: '2027-03-02', end: '2027-03-02' })
  const series = (await work('calendar_create', { title: '站会', start: '每天17点' })).id
  const daily = (await work('digest_enable', { kind: 'prep', event: '站会', lead_minutes: 60 })).id
  const every = (await work('digest_enable', { kind: 'prep' })).id
  const one = await work('digest_enable', { kind: 'prep', event: `${series}@2027-03-10`, lead_minutes: 5 })
  assert.equal(one.next, local('2027-03-10T16:55'))

  await move(review, '2027-03-01T10:30')
  await work('calendar_cancel', { id: lunch })
  await goTo('2027-03-01T10:20')
  await move(review, '2027-03-01T11:00')
  await goTo('2027-03-01T10:50')
  await move(review, '2027-03-01T15:00')
  await goTo('2027-03-01T18:00')
  // One that starts within the lead gets its prep at once, and one that is over gets none.
  await meeting(server, '临时会', '2027-03-01T18:05', '2027-03-01T18:30')
  await meeting(server, '补记的会', '2027-03-01T13:00', '2027-03-01T13:30')
  await work('calendar_cancel', { id: `${series}@2027-03-02` })
  // Time set aside for a task is no meeting.
  await work('task_create', { title: '写方案' })
  await work('plan_preview', { day: '2027-03-02' })
  assert.equal((await work('plan_adopt')).blocks, 1)
  await goTo('2027-03-03T18:00')
  assert.deepEqual(await history(server, every), [
    '03-01 09:45 dropped',
    '03-01 10:15 sent',
    '03-01 10:45 covered',
    '03-01 11:45 dropped',
    '03-01 14:45 sent',
    '03-01 18:00 sent',
  ])
  assert.deepEqual(await history(server, daily), ['03-01 16:00 sent', '03-02 16:00 dropped', '03-03 16:00 sent'])
  assert.deepEqual(
    (await posted(server, '会前准备')).map((text) =>
      text
        .match(/(\d\d:\d\d)–\S+ · (\S+)/)
        .slice(1)
        .join(' '),
    ),
    ['10:30 评审', '15:00 评审', '17:00 站会', '18:05 临时会', '17:00 站会'],
  )

  // Away for longer than it plans ahead.
  await goTo('2027-03-09T18:00', { jump: true })
  assert.match((await posted(server, '不再补发')).join(), /会前准备 · 共 6 次/)
  await goTo('2027-03-10T18:00')
  assert.deepEqual(await history(server, one.id), ['03-10 16:55 sent'])
  assert.equal((await posted(server, `${series}@2027-03-10`)).length, 1)

  await work('calendar_cancel', { id: series })
  await server.settle()
  await pa24.json('say', '撤销', '--json')
  await goTo('2027-03-11T18:00')
  assert.equal((await history(server, daily)).filter((line) => line === '03-11 16:00 sent').length, 1)
  await work('calendar_cancel', { id: series })
  await goTo('2027-03-16T18:00')
  assert.deepEqual(
    (await work('digest_list')).digests.map(({ id }) => id),
    [every],
  )
})

test('in Feishu, a digest has what is there now, and says what it could not read', async (t) => {
  const server = await startConnected(t, { at: '2027-03-01T08:00' })
  const { work, goTo, feishu, write, ledger, settle } = server
  const latest = async (text) => (await feishu.sent(text)).at(-1).text
  const { id } = await work('digest_enable', { kind: 'morning' })
  const zhang = await feishu.people.add('张三')
  const report = (await work('task_create', { title: '交报告', due: '2027-03-01' })).id
  const contract = (await work('task_create', { title: '签合同', waiting_for: '张三', follow_up: '2027-03-20' })).id
  await settle()
  const theirs = { by: zhang.open_id }
  const event = await feishu.calendar.add(
    { summary: '评审', start: '2027-03-01T10:00', end: '2027-03-01T11:00', attendees: ['ou_owner'] },
    theirs,
  )

  await goTo('2027-03-01T08:30')
  const morning = await latest('晨报')
  assert.match(morning, /1\. 10:00–11:00 · 评审.*2\. 交报告.*来源：飞书日历、飞书待办/s)
  assert.deepEqual(await posted(server, '晨报'), [morning])
  await write('第二条改到明天')
  const due = await ledger('SELECT due_day::text FROM pa24.task WHERE id = $1', [report.slice(2)])
  assert.deepEqual(due, [{ due_day: '2027-03-02' }])

  const prep = (await work('digest_enable', { kind: 'prep' })).id
  await feishu.calendar.move(event.event_id, '2027-03-01T14:00', '2027-03-01T15:00', theirs)
  await goTo('2027-03-01T14:00')
  assert.deepEqual(await history(server, prep), ['03-01 09:45 dropped', '03-01 13:45 sent'])
  assert.match(await latest('会前准备'), /参会人（1）：张三/)
  assert.deepEqual(lists(await latest('会前准备'))['在等参会人的事（1）'], [contract])

  await feishu.fail(null, /\/calendar\//, 'http_500')
  await goTo('2027-03-02T08:30')
  for (const text of [await latest('晨报'), (await work('digest_build', { kind: 'morning' })).text]) {
    assert.match(text, /^晨报 · 2027年3月2日 周二\n⚠️ 日历未能完整读取.*今天的日程\n未能读取.*交报告/s)
    assert.doesNotMatch(text, /没有日程/)
  }
  await feishu.heal()

  // After an outage of days comes only the latest.
  await feishu.fail('POST', /\/im\/v1\/messages$/, 'lose_request')
  for (const day of [3, 4, 5]) await goTo(`2027-03-0${day}T08:30`, { jump: true })
  await feishu.heal()
  await goTo('2027-03-05T08:35')
  assert.deepEqual((await feishu.sent('晨报 · ')).map(({ text }) => text.match(/3月(\d)日/)[1]).sort(), ['1', '2', '5'])
  assert.match((await work('digest_status', { id })).history[1].story, /飞书未发出即撤回/)
})
