// A reminder asked for in words arrives once, though the model is gone and the host was killed.

import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { eventually } from './support/eventually.ts'
import { COORDINATOR, calls, create, delegate, jobIn, settled, WORKER } from './support/script.ts'
import { OWNER_CHAT } from './support/simulator.ts'
import { FEISHU_SETTINGS, startWorld } from './support/world.ts'

const LINE = '能不能看情况安排一下喝水的事？'
/** Time enough for the job to finish before the reminder is due. */
const LEAD_SECONDS = 15

/** Scripts the delegation and the worker's one step, and returns when the reminder is due. */
async function script({ model }, lead) {
  const due = new Date((Math.ceil(Date.now() / 1000) + LEAD_SECONDS) * 1000)
  await model.script(
    calls(lead, LINE, delegate('补水', '安排补水')),
    calls(WORKER, '安排补水', create('喝一杯水', due.toISOString())),
  )
  return due
}

/** The receipt that the ledger holds for the one reminder. */
async function receiptOf(world, due) {
  await jobIn(world, '补水', 'done')
  await settled(world)
  assert.deepEqual(await world.ledger('SELECT text, next_at FROM pa24.reminder'), [{ text: '喝一杯水', next_at: due }])
  const [{ receipt }] = await world.ledger("SELECT receipt FROM pa24.call WHERE action LIKE '%reminder_create'")
  assert.match(receipt, /喝一杯水/)
  return receipt
}

async function killHostAndRestartWithoutModel(world) {
  await world.model.offline()
  const server = await world.pa24.serving()
  await Promise.all([world.dsh.kill(), process.kill(server, 'SIGKILL')])
  await world.dsh.start()
  await world.attached()
}

async function rung(world) {
  await eventually(
    'the reminder to ring',
    async () => (await world.ledger('SELECT rings FROM pa24.occurrence'))[0].rings,
  )
  await settled(world)
}

describe('with the model offline and the host killed', { concurrency: true }, () => {
  test('a reminder asked for in Feishu arrives there once, for two model requests', async (t) => {
    const world = await startWorld({ settings: FEISHU_SETTINGS })
    t.after(world.close)
    const due = await script(world, COORDINATOR)
    await world.feishu.message(LINE)
    const receipt = await receiptOf(world, due)
    assert.deepEqual(
      (await world.feishu.sent()).map(({ chat_id, text }) => ({ chat_id, text })),
      [{ chat_id: OWNER_CHAT, text: receipt }],
    )

    await killHostAndRestartWithoutModel(world)
    await rung(world)
    await killHostAndRestartWithoutModel(world)
    await settled(world)

    const [, reminder, ...more] = await world.feishu.sent()
    assert.match(reminder.text, /喝一杯水/)
    assert.equal(reminder.chat_id, OWNER_CHAT)
    assert.ok(reminder.at_ms >= due.getTime(), 'it did not come early')
    assert.deepEqual(more, [])
    const delivered = await world.ledger('SELECT state FROM pa24.outbox WHERE receipt = $1', [reminder.message_id])
    assert.deepEqual(delivered, [{ state: 'delivered' }])
    const [job] = await world.ledger('SELECT session FROM pa24.job')
    assert.deepEqual(
      (await world.model.requests()).map(({ session }) => session),
      [COORDINATOR, job.session],
    )
  })

  test('a reminder asked for in a local session arrives at the webhook once, for two model requests', async (t) => {
    const world = await startWorld()
    t.after(world.close)
    const due = await script(world, 'pa24-local')
    await world.dsh.say('pa24-local', LINE)
    const receipt = await receiptOf(world, due)
    assert.deepEqual(await world.webhook.received(), [])

    await killHostAndRestartWithoutModel(world)
    await rung(world)
    await killHostAndRestartWithoutModel(world)
    await settled(world)

    const [{ body, idempotency_key }, ...more] = await world.webhook.received()
    assert.match(body.text, /喝一杯水/)
    assert.deepEqual(new Date(body.due_at), due)
    assert.equal(idempotency_key, body.id)
    assert.deepEqual(more, [])
    const shown = await world.dsh.replies('pa24-local')
    assert.deepEqual(
      shown.map((reply) => reply.replaceAll('  \n', '\n')),
      [receipt],
    )
    assert.deepEqual(await world.feishu.sent(), [])
    assert.equal((await world.model.requests()).length, 2)
  })
})
