// The scorer of `cargo xtask eval`, tried on scripted answers. Nothing here says how well a real model does.

import assert from 'node:assert/strict'
import { join } from 'node:path'
import { after, before, describe, test } from 'node:test'
import { CASES } from './eval/cases/index.ts'
import { call, reminder } from './eval/cases/vocabulary.ts'
import { layDesk, play } from './eval/play.ts'
import { mark } from './eval/rewind.ts'
import { faultsOf } from './eval/score.ts'
import { root } from './support/artifacts.ts'
import { run } from './support/process.ts'
import { COORDINATOR, tool } from './support/script.ts'
import { startSimulator } from './support/simulator.ts'
import { makeWorld } from './support/world.ts'

const caseOf = (id) => CASES.find((one) => one.id === id)

test('one record does not meet two expectations, whichever comes first', () => {
  const record = (text) => ({ kind: 'reminder', text, state: 'active', repeats: null, nags: false })
  const adds = [reminder(/水/), reminder(/喝水/)]
  const faults = (after) => faultsOf({ adds }, { before: {}, after, said: ['好'], reached: [] })
  assert.deepEqual(faults({ 'R-1': record('喝水'), 'R-2': record('浇水') }), [])
  assert.match(faults({ 'R-1': record('喝水') }).join(), /^not added/)
})

describe('scripted answers, on the real ledger without dsh', () => {
  let world
  let rewind
  before(async () => {
    world = await makeWorld()
    await layDesk(world)
    rewind = await mark(world)
  })
  after(() => world?.close())

  /** Each step is a call, whose receipt or else whose data the owner is told, or words for the owner. */
  async function answered(one, steps) {
    await rewind()
    return play(world, one, async () => {
      const said = []
      for (const step of steps) {
        const result = step.action && (await world.pa24.call('pa24_work', step))
        said.push(result ? (result.receipt ?? JSON.stringify(result)) : step)
      }
      return said
    })
  }

  test('every case is met by its right answer, and not by an empty promise or by the changes of another', async () => {
    assert.ok(CASES.length >= 60)
    const [outcomes, wrong] = [new Map(), []]
    for (const one of CASES) {
      const outcome = await answered(one, one.right).catch((cause) => assert.fail(`${one.id}: ${cause.message}`))
      outcomes.set(one, outcome)
      wrong.push(...faultsOf(one.expect, outcome).map((fault) => `${one.id}: ${fault}`))
      const idle = { before: outcome.before, after: outcome.before, said: ['好的，已经办好了。Done.'], reached: [] }
      if ((faultsOf(one.expect, idle).length === 0) !== Boolean(one.idle)) wrong.push(`${one.id}: doing nothing`)
    }
    for (const [other, outcome] of outcomes) {
      const { adds, changes, reaches } = [other.expect].flat()[0]
      const fooled = CASES.filter((one) => one !== other && faultsOf(one.expect, outcome).length === 0)
      if (adds || changes || reaches) wrong.push(...fooled.map(({ id }) => `${id}: met by ${other.id}`))
    }
    assert.deepEqual(wrong, [])
  })

  test('a wrong answer fails, with its fault', async () => {
    const [bank, gym] = [caseOf('reminders/roundabout').right[0], caseOf('calendar/en-if-free').right[1]]
    const book = caseOf('calendar/if-free-and-free').right[1]
    for (const [id, steps, fault] of [
      ['reminders/roundabout', [{ ...bank, when: '明天凌晨三点' }], /not added.*03-04 15:00.*unasked.*03-04 03:00/],
      ['reminders/roundabout', [{ ...bank, when: '每天下午三点' }], /not added/],
      ['reminders/roundabout', [bank, { ...bank, text: '去趟银行' }], /^added unasked/],
      ['reminders/roundabout', [bank, call('task_complete', { id: 'T-3' })], /^T-3 has state "done", not "open"$/],
      ['reminders/no-time-given', ['好的，我记下了。'], /^the owner was asked nothing$/],
      ['reminders/negation', [], /^the owner got no answer$/],
      ['tasks/postpone', [call('task_update', { id: 'T-1', due: '下周三', title: '报告' })], /^T-1 has title/],
      ['calendar/if-free-but-busy', ['有客户拜访。', { ...book, allow_conflict: true }], /^added unasked/],
      ['calendar/cancel-one-occurrence', [call('calendar_cancel', { id: 'E-1' })], /E-1 has cancelled true/],
      ['calendar/en-if-free', [{ ...gym, attendees: ['李四'] }], /added unasked.*proposal/],
      ['tasks/assign-confirmed', [call('task_update', { id: 'T-3', assignee: '李四' })], /else unasked.*李四/],
      ['memos/find', ['你的车位是 B2-171。'], /^the owner was not told/],
    ]) {
      assert.match(faultsOf(caseOf(id).expect, await answered(caseOf(id), steps)).join('; '), fault, id)
    }
  })
})

describe('the command, through the real dsh', () => {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(DEEPSEEK_|PA24_EVAL_)/.test(name))
  const evaluate = (args, env = {}) =>
    run(process.execPath, [join(root, 'tests/eval/main.ts'), ...args], {
      env: { ...Object.fromEntries(inherited), ...env },
    })

  /** A scripted model at an address of its own, as a real one would be. */
  async function startModel(t) {
    const { model, url, stop } = await startSimulator()
    t.after(stop)
    const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 }
    const step = (has_tool, reply) => ({ has_tool, times: 1, reply: { ...reply, usage } })
    /** The coordinator delegates the next request, and the worker takes these steps. */
    const answers = (worker, steps) =>
      model.script(
        step('pa24_delegate', { tool_calls: [tool('pa24_delegate', { worker, title: '办理', instruction: '办理' })] }),
        ...steps.map((one, at) =>
          step(
            'pa24_work',
            one.action ? { tool_calls: [tool('pa24_work', { ...one, last: at === steps.length - 1 })] } : { text: one },
          ),
        ),
      )
    return { ...model, answers, url: `${url}/model` }
  }

  test('it says what to set when no model is configured, and refuses an unknown case', async () => {
    const [unset, unknown, list] = await Promise.all([[], ['nonsense'], ['--list']].map((args) => evaluate(args)))
    assert.deepEqual([unset.code, unknown.code, list.code], [2, 2, 0])
    assert.match(unset.stderr, /DEEPSEEK_API_KEY.*PA24_EVAL_BASE_URL/s)
    assert.match(unknown.stderr, /"nonsense"/)
    assert.equal(list.stdout.trim().split('\n').length, CASES.length)
  })

  test('it passes a right answer of several steps, fails a wrong one, and counts what they used', async (t) => {
    const model = await startModel(t)
    const { right } = caseOf('calendar/if-free-and-free')
    await model.answers('calendar', right)
    await model.answers('calendar', [{ ...right[1], allow_conflict: true }])
    const { code, stdout, stderr } = await evaluate(['calendar/if-free-'], {
      DEEPSEEK_API_KEY: 'simulated-key',
      DEEPSEEK_BASE_URL: model.url,
    })
    assert.equal(code, 0, stderr)
    assert.match(stdout, /pass +calendar\/if-free-and-free +3 requests, 300 tokens in, 30 out/)
    assert.match(stdout, /FAIL +calendar\/if-free-but-busy.*added unasked.*过稿/s)
    assert.match(stdout, /1 of 2 right; 0 needed no model. 5 requests, 500 tokens in, 50 out/)
    assert.equal((await model.requests(COORDINATOR)).filter(({ body }) => body.tools).length, 2)
  })

  test('it takes an OpenAI-compatible server, confirms where a case says so, and gives no score once the model is away', async (t) => {
    const model = await startModel(t)
    await model.answers('tasks', caseOf('tasks/assign-confirmed').right)
    await model.script({ contains: '护照', reply: { status: 401 } })
    const env = { PA24_EVAL_BASE_URL: model.url, PA24_EVAL_MODEL: 'small' }
    const { code, stdout, stderr } = await evaluate(['tasks/assign-confirmed', 'memos/find-nothing'], env)
    assert.match(stdout, /pass +tasks\/assign-confirmed +2 requests, 200 tokens in/, stderr)
    assert.equal((await model.requests())[0].body.model, 'small')
    assert.deepEqual([code, /right;/.test(stdout)], [1, false])
    assert.match(stderr, /The model could not be used/)
  })
})
