// Feishu's own SDK as an outside witness: what it accepts from the simulator has Feishu's paths, authentication and frames.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import lark from '@larksuiteoapi/node-sdk'
import { eventually } from './support/eventually.ts'
import { APP_ID, APP_SECRET, OWNER, OWNER_CHAT, startSimulator } from './support/simulator.ts'

// The SDK would send even loopback calls to a proxy named in the environment.
process.env.no_proxy = '127.0.0.1'

const ignore = () => {}
const logger = { error: ignore, warn: ignore, info: ignore, debug: ignore, trace: ignore }

/** A simulator, and the SDK's options for it. Without `domain` the SDK would call the real Feishu. */
async function start(t, faults = {}) {
  const { url, feishu, stop } = await startSimulator()
  t.after(stop)
  await feishu.faults(faults)
  return { feishu, options: { appId: APP_ID, appSecret: APP_SECRET, domain: url, logger } }
}

async function listen(t, handlers, faults?) {
  const { feishu, options } = await start(t, faults)
  const socket = new lark.WSClient({ ...options, wsConfig: { pingTimeout: 2 } })
  t.after(() => socket.close({ force: true }))
  await socket.start({ eventDispatcher: new lark.EventDispatcher({ logger }).register(handlers) })
  await feishu.connected()
  return feishu
}

async function acks(feishu, count) {
  await eventually(`${count} acks`, async () => (await feishu.state()).acks.length >= count)
  return (await feishu.state()).acks.map((ack) => [ack.message_id, ack.code])
}

test('pongs keep the SDK connected, and silence makes it connect anew', async (t) => {
  // The SDK's watchdog starts over with each ping, so the interval has to be the longer of the two.
  const feishu = await listen(t, {}, { ping_interval: 3, reconnect_interval: 1 })
  await eventually('a second ping', async () => (await feishu.state()).pings >= 2)
  assert.equal((await feishu.state()).connects, 1)

  await feishu.faults({ silent: true })
  await eventually('a second connection', async () => (await feishu.state()).connects >= 2)
})

test('whole and split events reach its handler and are acknowledged', async (t) => {
  const seen = []
  const feishu = await listen(t, { 'im.message.receive_v1': (event) => void seen.push(event) })
  const text = '明天提醒我喝水'.repeat(50)
  const whole = await feishu.message(text)
  await acks(feishu, 1)
  await feishu.faults({ split: 11 })
  const split = await feishu.message(text)

  assert.deepEqual(await acks(feishu, 2), [
    [whole.message_id, 200],
    [split.message_id, 200],
  ])
  const read = ({ sender, message }) => [sender.sender_id.open_id, message.chat_id, JSON.parse(message.content).text]
  assert.deepEqual(seen.map(read), Array(2).fill([OWNER, OWNER_CHAT, text]))
})

test('an event whose handler fails is pushed again', async (t) => {
  let tries = 0
  const failOnce = () => assert.ok(tries++ > 0)
  const feishu = await listen(t, { 'im.message.receive_v1': failOnce }, { redeliver_ms: [10] })
  const { message_id } = await feishu.message('hi')
  assert.deepEqual(await acks(feishu, 2), [
    [message_id, 500],
    [message_id, 200],
  ])
})

test('a card is answered in the ack', async (t) => {
  const answer = ({ operator, action, context }) => ({
    toast: { type: 'success', content: `${operator.open_id} ${action.value.choice} ${context.open_message_id}` },
  })
  const feishu = await listen(t, { 'card.action.trigger': answer }, { ack_timeout_ms: 60_000 })
  assert.deepEqual(await feishu.press({ message_id: 'om_card', value: { choice: '完成' } }), {
    toast: { type: 'success', content: `${OWNER} 完成 om_card` },
  })
})

test('a repeated uuid sends once, and history pages through both sides of the chat', async (t) => {
  const { feishu, options } = await start(t)
  const { message } = new lark.Client(options).im
  const asked = await feishu.message('提醒我喝水')
  const send = () =>
    message.create({
      params: { receive_id_type: 'open_id' },
      data: { receive_id: OWNER, msg_type: 'text', content: JSON.stringify({ text: '喝水' }), uuid: 'once' },
    })
  const { message_id } = (await send()).data
  assert.equal((await send()).data.message_id, message_id)
  assert.deepEqual(
    (await feishu.sent()).map((sent) => [sent.message_id, sent.chat_id, sent.text]),
    [[message_id, OWNER_CHAT, '喝水']],
  )

  const params = { container_id_type: 'chat', container_id: OWNER_CHAT, sort_type: 'ByCreateTimeAsc', page_size: 1 }
  const pages = []
  for await (const page of await message.listWithIterator({ params })) {
    pages.push(page.items.map((item) => [item.message_id, item.sender.sender_type]))
  }
  assert.deepEqual(pages, [[[asked.message_id, 'user']], [[message_id, 'app']]])
})
