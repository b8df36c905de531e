// Feishu's own SDK as an outside witness: what it accepts from the simulator has Feishu's paths, authentication and frames.

import assert from 'node:assert/strict'
import { text as readText } from 'node:stream/consumers'
import { test } from 'node:test'
import lark from '@larksuiteoapi/node-sdk'
import { eventually } from './support/eventually.ts'
import { startWithSdk } from './support/sdk.ts'
import { OWNER, OWNER_CHAT } from './support/simulator.ts'

async function start(t, faults = {}) {
  const world = await startWithSdk(t)
  await world.feishu.faults(faults)
  return world
}

async function listen(t, handlers, faults?) {
  const { feishu, options } = await start(t, faults)
  const socket = new lark.WSClient({ ...options, wsConfig: { pingTimeout: 2 } })
  t.after(() => socket.close({ force: true }))
  await socket.start({ eventDispatcher: new lark.EventDispatcher(options).register(handlers) })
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

test('it reads a forward and a thread, replies, reacts and flags', async (t) => {
  const { feishu, options } = await start(t)
  const { message, messageReaction } = new lark.Client(options).im
  const path = await feishu.message({ children: [{ text: '一' }, { children: [{ text: '二' }] }] })
  const { items } = (await message.get({ path, params: { card_msg_content_type: 'user_card_content' } })).data
  assert.deepEqual(
    items.map((item) => [item.msg_type, item.upper_message_id]),
    [
      ['merge_forward', undefined],
      ['text', path.message_id],
      ['merge_forward', path.message_id],
      ['text', items[2].message_id],
    ],
  )

  const content = JSON.stringify({ zh_cn: { content: [[{ tag: 'md', text: '好' }]] } })
  const reply = (await message.reply({ path, data: { msg_type: 'post', content, reply_in_thread: true } })).data
  const params = { container_id_type: 'thread', container_id: reply.thread_id, sort_type: 'ByCreateTimeDesc' }
  assert.deepEqual(
    (await message.list({ params })).data.items.map((item) => item.message_id),
    [reply.message_id, path.message_id],
  )

  await messageReaction.create({ path, data: { reaction_type: { emoji_type: 'OnIt' } } })
  const own = { message_id: reply.message_id }
  await message.urgentApp({ path: own, params: { user_id_type: 'open_id' }, data: { user_id_list: [OWNER] } })
  const { sent, reactions, urgent } = await feishu.state()
  assert.deepEqual([sent[0].text, sent[0].reply_to, sent[0].in_thread], ['好', path.message_id, true])
  assert.deepEqual(reactions, [{ ...path, emoji: 'OnIt' }])
  assert.deepEqual(urgent, [{ ...own, user: OWNER }])
})

test('it downloads an attachment, and uploads and sends a file', async (t) => {
  const { feishu, options } = await start(t)
  const { message, messageResource, file } = new lark.Client(options).im
  for (const type of ['image', 'file']) {
    await feishu.resource({ key: type, base64: btoa(`${type} bytes`) })
    const { message_id } = await feishu.message({ message_type: type, content: { [`${type}_key`]: type } })
    const download = await messageResource.get({ path: { message_id, file_key: type }, params: { type } })
    assert.equal(await readText(download.getReadableStream()), `${type} bytes`)
  }

  const uploaded = await file.create({ data: { file_type: 'stream', file_name: '答复.md', file: Buffer.from('全文') } })
  await message.create({
    params: { receive_id_type: 'chat_id' },
    data: { receive_id: OWNER_CHAT, msg_type: 'file', content: JSON.stringify(uploaded) },
  })
  assert.deepEqual((await feishu.sent())[0].file, { name: '答复.md', text: '全文' })
})

test('it reads a wiki page as the bot, and a closed document as the owner', async (t) => {
  const { feishu, control, options } = await start(t)
  const { wiki, docx } = new lark.Client(options)
  await feishu.document({ token: 'open', wiki_token: 'page', title: '周报', text: '进度' })
  await feishu.document({ token: 'closed', title: '日记', text: '晴', readers: 'owner' })
  const { node } = (await wiki.space.getNode({ params: { token: 'page' } })).data
  assert.deepEqual([node.obj_type, node.title], ['docx', '周报'])
  assert.equal((await docx.document.rawContent({ path: { document_id: node.obj_token } })).data.content, '进度')

  const closed = { path: { document_id: 'closed' } }
  await assert.rejects(docx.document.get(closed), ({ response }) => response.data.code === 1770032)
  const owner = lark.withUserAccessToken((await control('POST', 'feishu/account/token', {})).access_token)
  assert.equal((await docx.document.get(closed, owner)).data.document.title, '日记')
})

test('it learns who the bot is, and counts the connections', async (t) => {
  const { feishu, options } = await start(t)
  const client = new lark.Client(options)
  assert.equal((await client.request({ method: 'GET', url: '/open-apis/bot/v3/info' })).bot.open_id, 'ou_bot')
  assert.equal((await client.event.connection.get()).data.online_instance_cnt, 0)
  assert.equal((await feishu.state()).metered, 1)
})
