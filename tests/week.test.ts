// A working week in Feishu, through the real dsh on a scripted model. The steps build on each other.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { eventually } from './support/eventually.ts'
import { COORDINATOR, calls, settled, tool } from './support/script.ts'
import { local } from './support/server.ts'
import { startConnected } from './support/tenant.ts'

const work = (action, fields = {}, last = true) => tool('pa24_work', { action, ...fields, last })
const seconds = (time) => String(Date.parse(local(time)) / 1000)

test('a week of tasks, meetings, minutes and digests', async (t) => {
  const world = await startConnected(t, { at: '2027-03-01T07:00' })
  const { dsh, feishu, goTo, ledger, model } = world
  await dsh.installShared()
  await dsh.start()
  await world.attached()
  const [li, zhang] = [await feishu.people.add('李四'), await feishu.people.add('张三')]
  await model.script({ contains: '今日日程', reply: { text: '先处理最早的一件。' } })

  /** What the owner is sent while this happens, as one text. */
  async function during(happen) {
    const before = (await feishu.sent()).length
    await happen()
    await world.settle()
    await settled(world)
    return (await feishu.sent()).slice(before)
  }
  const textOf = (messages) => messages.map(({ text }) => text).join('\n')
  const write = async (message) => textOf(await during(() => world.write(message)))
  const until = async (time) => textOf(await during(() => goTo(time)))
  /** The owner says `line`, and the worker answers with these steps, each a list of calls. */
  async function ask(worker, line, ...steps) {
    const session = `pa24-worker-${worker}-`
    const delegation = tool('pa24_delegate', { worker, title: line.slice(0, 10), instruction: line })
    await model.script(
      calls(COORDINATOR, line, delegation),
      ...steps.map((tool_calls) => ({ session, has_tool: 'pa24_work', times: 1, reply: { tool_calls } })),
    )
    return write(line)
  }
  const confirm = (answer) => write(`确认 ${answer.match(/C-\d+/)[0]}`)
  const tasks = async () =>
    Object.fromEntries((await ledger('SELECT * FROM pa24.task ORDER BY id')).map((task) => [task.title, task]))
  const inFeishu = async (summary) => (await feishu.tasks.all()).find((task) => task.summary === summary)
  const agenda = async () =>
    (await feishu.calendar.view('2027-03-01T00:00', '2027-03-08T00:00')).map(
      ({ summary, start_time }) => `${summary} ${start_time.timestamp}`,
    )

  await t.test('Monday: the plans are made, and the first digest comes', async () => {
    await ask('digest', '工作日早上8点半给我早报，周五下午5点给周报，开会前帮我准备', [
      work('digest_enable', { kind: 'morning', when: '每个工作日8点半' }, false),
      work('digest_enable', { kind: 'weekly', when: '每周五下午5点' }, false),
      work('digest_enable', { kind: 'prep' }),
    ])
    await ask('tasks', '官网改版要做：今天写需求，周三下午5点交设计稿，今天还要报销', [
      work('task_create', { title: '写需求', due: '今天', project: '官网改版', estimate_minutes: 60 }, false),
      work('task_create', { title: '交设计稿', due: '周三下午5点', project: '官网改版' }, false),
      work('task_create', { title: '报销', due: '今天' }),
    ])
    await ask('calendar', '周一三五上午10点站会', [
      work('calendar_create', { title: '站会', start: '每周一三五上午10点', end: '15分钟' }),
    ])
    assert.deepEqual(
      (await feishu.tasks.all()).map(({ summary }) => summary).sort(),
      ['交设计稿', '写需求', '报销'].sort(),
    )
    assert.deepEqual((await inFeishu('报销')).due, { timestamp: String(Date.parse('2027-03-01')), is_all_day: true })
    assert.deepEqual(
      await agenda(),
      ['01', '03', '05'].map((day) => `站会 ${seconds(`2027-03-${day}T10:00`)}`),
    )

    const digest = await until('2027-03-01T08:31')
    for (const title of ['站会', '写需求', '报销']) assert.match(digest, new RegExp(title))
    const requests = (await model.requests()).length
    await write(`第${digest.match(/^(\d)\. .*报销/m)[1]}条改到明天`)
    assert.equal((await inFeishu('报销')).due.timestamp, String(Date.parse('2027-03-02')))
    await write(`完成 ${digest.match(/^(\d)\. .*写需求/m)[1]}`)
    assert.notEqual((await inFeishu('写需求')).completed_at, '0')
    assert.equal((await model.requests()).length, requests)
  })

  await t.test('Tuesday: a free slot is found, and the invitation waits for the owner', async () => {
    await until('2027-03-02T09:00')
    await feishu.calendar.busy(li.open_id, '2027-03-03T14:00', '2027-03-03T15:00')
    const answer = await ask(
      'calendar',
      '查明天下午我和李四空不空，空就约三点评审预算',
      [work('calendar_free', { from: '明天下午', attendees: ['李四'] }, false)],
      [work('calendar_create', { title: '预算评审', start: '明天下午3点', attendees: ['李四'], remind_minutes: 10 })],
    )
    assert.match(answer, /李四/)
    assert.deepEqual(
      [
        await ledger("SELECT FROM pa24.event WHERE title = '预算评审'"),
        await feishu.notices().then((all) => all.filter(({ to }) => to === li.open_id)),
      ],
      [[], []],
    )
    await confirm(answer)
    const meeting = (await feishu.calendar.all()).find(({ summary }) => summary === '预算评审')
    assert.ok(JSON.stringify(meeting.attendees).includes(li.open_id))

    await ask('tasks', '等张三给合同，周四问一下', [
      work('task_create', { title: '合同', waiting_for: '张三', follow_up: '周四' }),
    ])
    await during(async () => feishu.tasks.complete((await inFeishu('报销')).guid))
    await eventually('the task to be done here too', async () => (await tasks()).报销.state === 'done')
  })

  await t.test('Wednesday: the meeting is moved in Feishu, and its reminder and prep follow', async () => {
    await until('2027-03-03T12:00')
    const { event_id } = (await feishu.calendar.all()).find(({ summary }) => summary === '预算评审')
    await during(() => feishu.calendar.move(event_id, '2027-03-03T16:00', '2027-03-03T17:00'))
    assert.equal(await until('2027-03-03T15:40'), '')
    assert.match(await until('2027-03-03T15:46'), /预算评审[\s\S]*李四/)
    assert.match(await until('2027-03-03T15:51'), /⏰.*预算评审/)

    assert.match(await until('2027-03-03T17:01'), /⏰.*交设计稿/)
    await write('完成')
    assert.equal((await tasks()).交设计稿.state, 'done')
    assert.notEqual((await inFeishu('交设计稿')).completed_at, '0')

    const actions = [{ title: '修订预算表', due: '周五' }, { title: '订会议室' }]
    const minutes = await ask(
      'memo',
      '整理纪要：预算通过，周五前修订预算表，再订个会议室',
      [work('material_read', {}, false)],
      [work('minutes_save', { title: '预算评审纪要', summary: '预算通过。', actions })],
    )
    assert.match(minutes, /1\. .*修订预算表/)
    assert.equal((await tasks()).修订预算表, undefined)
    await write('采纳 1')
    assert.deepEqual([(await tasks()).修订预算表.state, (await tasks()).订会议室], ['open', undefined])
    assert.deepEqual(
      (await feishu.documents.all()).map(({ title }) => title.includes('预算评审纪要')),
      [true],
    )
  })

  await t.test(
    'Thursday: with the model offline the digest still comes, and later a colleague is chased once',
    async () => {
      await model.offline()
      const morning = await until('2027-03-04T09:30')
      assert.match(morning, /晨报[\s\S]*合同[\s\S]*⏰.*合同/)
      await model.offline(false)
      const chase = work('task_chase', { id: `T-${(await tasks()).合同.id}`, text: '合同今天能给我吗？' })
      const answer = await ask('tasks', '催一下张三的合同', [chase])
      assert.deepEqual(await feishu.sentToOthers(), [])
      await confirm(answer)
      await confirm(answer)
      assert.deepEqual(
        (await feishu.sentTo(zhang.open_id)).map(({ text }) => text.includes('合同今天能给我吗？')),
        [true],
      )
    },
  )

  await t.test('Friday: one stand-up is called off, the day is planned, and the week is summed up', async () => {
    await until('2027-03-05T08:45')
    const today = await write('今天有什么安排')
    await write(`取消第${today.match(/^(\d)\. .*站会/m)[1]}条`)
    assert.match(await ask('calendar', '帮我排一下今天', [work('plan_preview')]), /修订预算表/)
    assert.ok(!(await agenda()).some((event) => event.includes('修订预算表')))
    await write('采纳')
    const weekly = await until('2027-03-05T17:01')
    for (const fact of ['写需求', '报销', '交设计稿', '官网改版']) assert.match(weekly, new RegExp(fact))
  })

  await t.test('by Sunday night each thing has happened once', async () => {
    assert.doesNotMatch(await until('2027-03-07T23:00'), /晨报/)
    const week = await agenda()
    assert.deepEqual(week.slice(0, 3), [
      `站会 ${seconds('2027-03-01T10:00')}`,
      `站会 ${seconds('2027-03-03T10:00')}`,
      `预算评审 ${seconds('2027-03-03T16:00')}`,
    ])
    assert.deepEqual(
      week.slice(3).map((event) => event.includes('修订预算表')),
      [true],
    )
    const sent = await ledger(
      "SELECT kind, count(*)::int FROM pa24.digest d JOIN pa24.digest_plan p ON p.id = plan WHERE d.state = 'sent' AND kind <> 'prep' GROUP BY 1 ORDER BY 1",
    )
    assert.deepEqual(sent, [
      { kind: 'morning', count: 5 },
      { kind: 'weekly', count: 1 },
    ])
    const states = { 写需求: 'done', 交设计稿: 'done', 报销: 'done', 合同: 'open', 修订预算表: 'open' }
    assert.deepEqual(Object.fromEntries(Object.values(await tasks()).map(({ title, state }) => [title, state])), states)
    const there = (await feishu.tasks.all()).map(({ summary, completed_at }) => [
      summary,
      completed_at === '0' ? 'open' : 'done',
    ])
    assert.deepEqual([there.length, Object.fromEntries(there)], [5, states])
    assert.deepEqual(
      await ledger("SELECT channel, error FROM pa24.outbox WHERE state NOT IN ('delivered', 'withdrawn')"),
      [],
    )
  })
})
