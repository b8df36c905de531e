// Delegated jobs, through the real dsh: where they come from, how they end, and who hears of it.

import assert from 'node:assert/strict'
import { after, afterEach, before, describe, test } from 'node:test'
import { eventually } from './support/eventually.ts'
import {
  allText,
  COORDINATOR,
  callFrom,
  calls,
  create,
  delegate,
  FAR_AHEAD,
  jobIn,
  replies,
  requestFrom,
  requestWith,
  settled,
  tool,
  WORKER,
} from './support/script.ts'
import { OWNER_CHAT } from './support/simulator.ts'
import { FEISHU_SETTINGS, startWorld } from './support/world.ts'

const LOCAL = 'pa24-local'
const jobs = (action, job, message?) => tool('pa24_jobs', { action, id: `J-${job.id}`, message })

describe('jobs', () => {
  let world
  before(async () => {
    world = await startWorld({ settings: FEISHU_SETTINGS })
  })
  afterEach(() => world.model.clear())
  after(() => world?.close())

  const reminders = async (text) => (await world.ledger('SELECT FROM pa24.reminder WHERE text = $1', [text])).length
  const shownIn = async (session, text) => (await world.dsh.replies(session)).filter((reply) => reply.includes(text))
  const shown = (session, text) => eventually(`"${text}" in ${session}`, async () => (await shownIn(session, text))[0])

  async function configure(settings) {
    world.home.configure({ ...FEISHU_SETTINGS, ...settings })
    await world.pa24.call('pa24_workspace', { action: 'reload' })
  }

  /** The owner writes in Feishu, and the coordinator makes this call. */
  async function askInFeishu(line, call) {
    await world.model.script(calls(COORDINATOR, line, call))
    await world.feishu.message(`能不能看情况处理一下 ${line}？`)
  }

  /** Delegates a job whose worker's model gives this reply, and resolves to its row once the model is asked. */
  async function running(title, reply) {
    await world.model.script(replies(WORKER, title, reply))
    await callFrom(world, LOCAL, delegate(title))
    await requestWith(world, title, WORKER)
    return jobIn(world, title, 'running')
  }

  test('a job records its origin, parent and target, and its result goes only to the entry that asked', async () => {
    const session = await world.dsh.open()
    await world.model.script(
      ...['chat', 'desk', 'shell'].map((name) => calls(WORKER, `${name} job`, create(`${name} errand`))),
    )
    await askInFeishu('chat job', delegate('chat job'))
    await callFrom(world, session, delegate('desk job'))
    await world.pa24.call('pa24_delegate', delegate('shell job').arguments)

    const rows = await Promise.all(['chat', 'desk', 'shell'].map((name) => jobIn(world, `${name} job`, 'done')))
    assert.deepEqual(
      rows.map(({ origin, parent, target }) => ({ origin, parent, target })),
      [
        { origin: 'feishu', parent: COORDINATOR, target: { chat: OWNER_CHAT } },
        { origin: 'local', parent: session, target: { session } },
        { origin: 'cli', parent: null, target: 'notice' },
      ],
    )
    await settled(world)
    const errands = (texts) => texts.map((text) => text.match(/\w+ errand/)?.[0])
    assert.deepEqual(errands((await world.feishu.sent()).map(({ text }) => text)), ['chat errand'])
    assert.deepEqual(errands((await world.webhook.received()).map(({ body }) => body.text)), ['shell errand'])
    await shown(session, 'desk errand')
    assert.deepEqual(errands(await world.dsh.replies(session)), ['desk errand'])
    assert.deepEqual(await world.dsh.replies(LOCAL), [])

    // Neither lead spent a request on its result, and both know it on their next turn.
    for (const [lead, errand] of [
      [session, 'desk errand'],
      [COORDINATOR, 'chat errand'],
    ]) {
      assert.equal((await world.model.requests(lead)).length, 1)
      assert.ok(allText(await requestFrom(world, lead)).includes(errand))
    }
  })

  test('a worker has a titled session in the workspace, for no model request of its own', async () => {
    const job = await jobIn(world, 'desk job', 'done')
    const listed = await world.dsh.opened(job.session)
    assert.equal(listed.cwd, world.home.workspace)
    assert.equal(listed.projections.values.title, `J-${job.id} desk job`)
    assert.equal((await world.model.requests(job.session)).length, 1)
  })

  test("a worker's words are shown as text, not as Markdown", async () => {
    await world.model.script(replies(WORKER, 'markup job', { text: '![chart](chart.png) **now**\n# one_two' }))
    await callFrom(world, LOCAL, delegate('markup job'))
    assert.equal(await shown(LOCAL, 'chart'), '![chart]\\(chart.png) \\*\\*now\\*\\*  \n\\# one_two')
  })

  test('a result waits for a running turn, outlasts its cancellation or a restart, and is shown once', async () => {
    const restart = (signal) => async (id) => {
      await world.dsh.restart(signal)
      await world.attached()
      await world.dsh.open({ id })
    }
    for (const [name, interrupt] of Object.entries({
      cancelled: (sessionId) => world.dsh.api('session.cancel', { sessionId }),
      crashed: restart('SIGKILL'),
      closed: restart('SIGTERM'),
    })) {
      const session = await world.dsh.open()
      const going = tool('pa24_delegate', { ...delegate(`${name} job`).arguments, last: false })
      await world.model.script(
        replies(session, 'accepted', { hang: true }),
        { ...calls(session, 'begin', going), has_tool: 'pa24_delegate' },
        calls(WORKER, `${name} job`, create(`${name} errand`)),
      )
      await world.dsh.prompt(session, 'begin')
      await jobIn(world, `${name} job`, 'done')
      await settled(world)
      await requestWith(world, 'accepted', session)
      const asked = (await world.model.requests(session)).filter(({ body }) => body.tools).length
      assert.deepEqual(await shownIn(session, 'errand'), [])

      await interrupt(session)
      await shown(session, `${name} errand`)
      assert.equal((await shownIn(session, 'errand')).length, 1)
      assert.equal((await world.model.requests(session)).filter(({ body }) => body.tools).length, asked)
    }
  })

  test('a worker asks a question, and goes on in the same session with the answer', async () => {
    await world.model.script(
      calls(WORKER, 'vague job', tool('pa24_work', { action: 'job_ask', question: '几点合适' })),
      calls(WORKER, '九点就好', create('answered errand')),
    )
    await askInFeishu('vague job', delegate('vague job'))
    const job = await jobIn(world, 'vague job', 'waiting')
    await eventually('the question', async () => (await world.feishu.sent('几点合适')).length)

    await askInFeishu('the answer', jobs('continue', job, '九点就好'))
    await jobIn(world, 'vague job', 'done')
    await eventually('the receipt', async () => (await world.feishu.sent('answered errand')).length)
    assert.match(allText(await requestWith(world, '九点就好', job.session)), /vague job/)
  })

  test('no more than maxWorkers run at once, and stopping one cancels its turn and frees its place', async () => {
    await configure({ maxWorkers: 1 })
    const first = await running('slow job', { hang: true })
    await world.model.script(calls(WORKER, 'next job', create('next errand')))
    await callFrom(world, LOCAL, delegate('next job'))
    await requestFrom(world, LOCAL)
    assert.deepEqual(await world.model.requests((await jobIn(world, 'next job', 'queued')).session), [])

    await callFrom(world, LOCAL, jobs('stop', first))
    await jobIn(world, 'next job', 'done')
    await jobIn(world, 'slow job', 'stopped')
    const end = (await world.dsh.history(first.session)).findLast(({ type }) => type === 'turn/end')
    assert.equal(end.data.reason.kind, 'aborted')
    await configure({})
  })

  test('a worker that enabledWorkers leaves out takes no job, and the model is told why', async () => {
    await configure({ enabledWorkers: ['memo'] })
    const [{ isError, text }] = await callFrom(world, LOCAL, delegate('barred job'))
    assert.ok(isError)
    assert.match(text, /enabledWorkers/)
    assert.deepEqual(await world.ledger("SELECT FROM pa24.job WHERE title = 'barred job'"), [])
    await configure({})
  })

  test('calls of one step all run, though a provider gives them the id of an earlier call', async () => {
    const withId = (text, id) => ({ ...create(text), id })
    await callFrom(world, LOCAL, withId('twin', 'call_0'), withId('twin', 'call_1'))
    await callFrom(world, LOCAL, withId('twin', 'call_0'))
    assert.equal(await reminders('twin'), 3)
  })

  test('a last call ends the turn only if no call of its step failed', async () => {
    const wrong = tool('pa24_work', { action: 'reminder_create', when: FAR_AHEAD })
    for (const [step, requests] of [
      [[create('sibling'), create('sibling')], 1],
      [[wrong, create('sibling')], 2],
      [[create('sibling'), wrong], 2],
    ]) {
      const session = await world.dsh.open()
      await callFrom(world, session, ...step)
      assert.equal((await world.model.requests(session)).length, requests)
    }
    assert.equal(await reminders('sibling'), 4)
  })

  test('a job waits for a model that refuses, says so, and is done when the model is back', async () => {
    await world.model.script(calls(WORKER, 'patient job', create('patient errand')))
    await world.model.offline(true, 401)
    await world.pa24.call('pa24_delegate', delegate('patient job').arguments)
    await eventually('the excuse', async () => (await world.webhook.received('patient job')).length)
    await world.model.offline(false)
    await jobIn(world, 'patient job', 'done')
    assert.equal(await reminders('patient errand'), 1)
  })

  test('killing only pa24 in the middle of a job loses nothing', async () => {
    await running('sturdy job', { tool_calls: [create('sturdy errand')], delay_ms: 3000 })
    const killed = await world.pa24.kill()
    await jobIn(world, 'sturdy job', 'done')
    assert.notEqual(await world.pa24.serving(), killed)
    await shown(LOCAL, 'sturdy errand')
    assert.equal(await reminders('sturdy errand'), 1)
  })

  test("a turn's end that pa24 never heard is reported again to the next one", async () => {
    const server = await world.pa24.serving()
    const job = await running('unheard job', { text: 'unheard answer', delay_ms: 2000 })
    process.kill(server, 'SIGSTOP')
    try {
      await shown(job.session, 'unheard answer')
    } finally {
      process.kill(server, 'SIGKILL')
    }
    assert.equal((await jobIn(world, 'unheard job', 'done')).result, 'unheard answer')
  })

  test('a result that is told again, because its receipt was lost, is shown once', async () => {
    await shown(LOCAL, 'unheard answer')
    await settled(world)
    const reopened = await world.ledger(`
      UPDATE pa24.outbox SET state = 'unknown', receipt = NULL, settled_at = NULL, next_try_at = 'epoch'
      WHERE channel = 'dsh' AND body::text LIKE '%unheard answer%' RETURNING id`)
    assert.equal(reopened.length, 1)
    await world.pa24.kill()
    await settled(world)
    await requestFrom(world, LOCAL)
    assert.equal((await shownIn(LOCAL, 'unheard answer')).length, 1)
  })

  for (const signal of ['SIGKILL', 'SIGTERM']) {
    test(`a job cut off by ${signal} to dsh needs reconciliation, and is not rerun until it is continued`, async () => {
      const title = `${signal} job`
      const job = await running(title, { hang: true })
      await world.dsh.prompt(job.session, 'left in the queue')
      await world.dsh.restart(signal)
      await jobIn(world, title, 'needs_reconciliation')
      await shown(LOCAL, title)
      await settled(world)
      assert.equal((await world.model.requests(job.session)).length, 1)

      await world.model.script(calls(job.session, 'go on', create(`${signal} errand`)))
      await callFrom(world, LOCAL, jobs('continue', job, 'go on'))
      await jobIn(world, title, 'done')
      assert.equal(await reminders(`${signal} errand`), 1)
      assert.doesNotMatch(JSON.stringify(await world.model.requests(job.session)), /left in the queue/)
    })
  }

  test('the fixed sessions were resumed after those restarts, with what was said in them', async () => {
    await world.feishu.message('你还记得之前的事吗？')
    assert.match(allText(await requestWith(world, '你还记得', COORDINATOR)), /chat job/)
    assert.match(allText(await requestFrom(world, LOCAL)), /next errand/)
  })

  test('idle workers are closed as new ones come, and can still be continued', async () => {
    const closed = await world.dsh.closedSessions()
    await world.model.script({ session: WORKER, reply: { text: 'Nothing to do.' } })
    const rows = []
    for (let index = 0; index < 10; index++) {
      await world.pa24.call('pa24_delegate', delegate(`idle job ${index}`).arguments)
      rows.push(await jobIn(world, `idle job ${index}`, 'done'))
    }
    await eventually('the oldest to close', () => closed.includes(rows[0].session))
    assert.ok(!closed.some((id) => [rows[9].session, LOCAL, COORDINATOR].includes(id)))
    await world.pa24.call('pa24_jobs', jobs('continue', rows[0], 'once more').arguments)
    assert.match(allText(await requestWith(world, 'once more', rows[0].session)), /idle job 0/)
  })
})
