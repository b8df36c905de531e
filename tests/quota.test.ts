// Feishu's limits on the app as a whole: its monthly calls, and its one connection.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { eventually } from './support/eventually.ts'
import { startServer } from './support/server.ts'
import { FEISHU_SETTINGS, makeWorld } from './support/world.ts'

test('health counts the metered calls that Feishu counts, across a restart, and an idle month adds none', async (t) => {
  const { write, goTo, stop, start, feishu, health, model } = await startServer(t, { feishu: true })
  await write('9点提醒我喝水')
  await write('周末做什么好？')
  await stop()
  await start()
  await goTo('2027-03-01T10:00')
  const { metered } = await feishu.state()
  assert.ok(metered >= 4)
  assert.deepEqual((await health()).quota, { calls: metered, limit: 10_000, used_up: false })
  await goTo('2027-04-01T10:00')
  assert.deepEqual(
    [(await feishu.state()).metered, (await health()).quota.calls, await model.requests()],
    [metered, 0, []],
  )
})

test('the last tenth of the calls is kept for reminders, until the next month', async (t) => {
  const { write, goTo, ledger, feishu, webhook, health } = await startServer(t, {
    feishu: true,
    settings: { feishuMonthlyCalls: 100 },
  })
  await write('我的提醒')
  await ledger('UPDATE pa24.feishu_month SET calls = 90')
  assert.match((await write('9点提醒我喝水')).join(), /^本月的飞书调用额度快用完了/)
  assert.deepEqual(await write('我的提醒'), [])
  assert.equal((await webhook.received('没能发到飞书')).length, 2)
  assert.match((await health()).problems.join(), /feishuMonthlyCalls/)
  await goTo('2027-04-01T08:00')
  assert.equal((await feishu.sent('⏰ 喝水')).length, 1)
  assert.deepEqual(await write('我的提醒'), ['没有提醒。'])
})

test("when the tenant's quota is used up the owner is told once, and reminders come as one when it is back", async (t) => {
  const { remind, write, goTo, feishu, webhook, health } = await startServer(t, { feishu: true })
  await feishu.faults({ quota_spent: true })
  await remind('吃药', '每天9点和15点半')
  await goTo('2027-03-01T16:00')
  assert.deepEqual([(await webhook.received('额度已用完')).length, (await webhook.received('吃药')).length], [1, 2])
  assert.equal((await health()).quota.used_up, true)
  await write('我的提醒')
  assert.equal((await webhook.received('没能发到飞书')).length, 1)
  await feishu.faults({ quota_spent: false })
  await goTo('2027-03-01T18:00')
  assert.deepEqual(
    (await feishu.sent()).map(({ text }) => /吃药\n共 2 次/.test(text)),
    [true],
  )
})

test('a fault that lasts is told once, and costs few calls', async (t) => {
  const { remind, goTo, feishu, webhook } = await startServer(t, { feishu: true })
  await feishu.faults({ send: Array(500).fill(99991672) })
  await remind('吃药', '9点')
  await goTo('2027-03-01T13:00')
  assert.match(
    (await webhook.received('一直发不到飞书')).map(({ body }) => body.text).join('|'),
    /^[^|]*99991672[^|]*$/,
  )
  assert.ok((await feishu.state()).metered < 25)
})

test('health names a rival client on the same app', async (t) => {
  const { health, feishu, simulator } = await startServer(t, { feishu: true })
  assert.doesNotMatch((await health()).problems.join(), /rival/)
  const rival = await makeWorld({ settings: FEISHU_SETTINGS, env: { PA24_FEISHU_BASE_URL: simulator.url } })
  t.after(rival.close)
  await rival.pa24.serve()
  await eventually('both connections', async () => (await feishu.state()).connections === 2)
  assert.match((await health()).problems.join(), /rival client.*2 are connected/)
})

test('without a transcription endpoint a voice message gets an honest answer', async (t) => {
  const { write, feishu, ledger } = await startServer(t, { feishu: true })
  await feishu.resource({ key: 'file_voice', base64: btoa('OggS') })
  const answer = await write({ message_type: 'audio', content: { file_key: 'file_voice', duration: 900 } })
  assert.match(answer.join(), /还没有配置语音转写.*PA24_TRANSCRIBE_URL/)
  assert.deepEqual(await ledger('TABLE pa24.turn'), [])
})

test('a burst of 1,000 events, each pushed twice, is stored once each', async (t) => {
  const { feishu, ledger } = await startServer(t, { feishu: true })
  await feishu.faults({ duplicate: true })
  const { message_ids } = await feishu.burst({ count: 1000 })
  const acked = async () => (await feishu.state()).acks.filter(({ code }) => code === 200).map((ack) => ack.message_id)
  await eventually('every ack', async () => new Set(await acked()).size === 1000)
  assert.deepEqual(
    (await ledger('SELECT platform_id FROM pa24.inbox')).map((row) => row.platform_id).sort(),
    message_ids.sort(),
  )
})
