// What the model says, and misses, around reminders: on the real dsh.

import assert from 'node:assert/strict'
import { after, afterEach, before, describe, test } from 'node:test'
import { eventually } from './support/eventually.ts'
import {
  allText,
  COORDINATOR,
  calls,
  create,
  delegate,
  replies,
  requestWith,
  settled,
  WORKER,
} from './support/script.ts'
import { FEISHU_SETTINGS, startWorld } from './support/world.ts'

describe('promises', () => {
  let world
  before(async () => {
    world = await startWorld({ settings: FEISHU_SETTINGS })
    await world.attached()
  })
  afterEach(() => world.model.clear())
  after(() => world?.close())

  const always = (session, contains, text) => ({ session, contains, reply: { text } })
  const made = async (text) => (await world.ledger('SELECT FROM pa24.reminder WHERE text = $1', [text])).length

  /** The owner writes in Feishu. Resolves to all that comes back. */
  async function write(line) {
    const before = (await world.feishu.sent()).length
    await world.feishu.message(line)
    await eventually('an answer', async () => (await world.feishu.sent()).length > before)
    await settled(world)
    return (await world.feishu.sent()).slice(before).map(({ text }) => text)
  }

  test('a promise without a call does not go out bare, in Chinese or English', async () => {
    for (const [line, promise, sent] of [
      ['别让我忘了带伞？', '好的，明早提醒你', /^这条提醒还没有设好/],
      ['那件事能记着吗？', '明天有雨。我会在出门前提醒您，有事可以找我。', /^明天有雨。\n这条提醒还没有设好/],
      ['周会怎么办？', '已为你设置好周一9点的提醒！', /^这条提醒还没有设好/],
      [
        'Could you keep the umbrella in mind?',
        "Sure. I'll remind you tomorrow morning.",
        /^Sure\.\nThat reminder has not been set/,
      ],
      ['手表呢？', '好的，我明早提醒你带智能手表。', /^这条提醒还没有设好/],
      ['起床呢？', '收到，明早8点喊您起床', /^这条提醒还没有设好/],
      ['订阅呢？', '好的，明早8点准时提醒！', /^这条提醒还没有设好/],
      ['And the oven?', "I'll remind you at 8 to check if the oven is not on.", /^That reminder has not been set/],
      ['What about the rent?', 'Reminder set for Friday.', /^That reminder has not been set/],
    ]) {
      await world.model.script(always(COORDINATOR, line, promise))
      const [only, ...rest] = await write(line)
      assert.match(only, sent)
      assert.deepEqual(rest, [])
    }
    assert.deepEqual(await world.ledger('TABLE pa24.reminder'), [])
  })

  test('told of its empty promise, the model can keep it, and only the receipt goes out', async () => {
    const delegating = calls(COORDINATOR, '没有调用工具', delegate('取快递'))
    await world.model.script(
      { ...delegating, reply: { ...delegating.reply, text: '已经设好提醒了。' } },
      replies(COORDINATOR, '快递', { text: '没问题，到时提醒你。' }),
      calls(WORKER, '取快递', create('取快递')),
    )
    assert.deepEqual(
      (await write('快递的事能记着吗？')).map((text) => /^已设提醒 R-\d+：取快递/.test(text)),
      [true],
    )
  })

  test("a worker's empty promise is caught too", async () => {
    await world.model.script(calls(COORDINATOR, '水电', delegate('缴费')), always(WORKER, '缴费', '好的，月底提醒你。'))
    assert.deepEqual(
      (await write('水电怎么办？')).map((text) => /^这条提醒还没有设好/.test(text)),
      [true],
    )
  })

  test('an offer, a refusal, advice and talk of a reminder that exists go out as they are', async () => {
    const id = (await write('2099年1月1日9点提醒我跨年')).join().match(/R-\d+/)[0]
    for (const [index, reply] of [
      '需要我明早提醒你吗？',
      '告诉我时间，我就会提醒你。',
      '我没法在你到家时提醒你。',
      '提醒你一下，明天会降温。',
      `会的，${id} 到时会提醒你。`,
      '是的，跨年的提醒已经设好了。',
      '你已设置的提醒有两条。',
      'I added a reminder comment to the code. The function will notify you when the build ends.',
      'I can remind you tomorrow if you like.',
    ].entries()) {
      await world.model.script(always(COORDINATOR, `第${index}问`, reply))
      assert.deepEqual(await write(`第${index}问？`), [reply])
    }
  })

  test("in the owner's own session the model is sent back to keep its word, or else is corrected", async () => {
    await world.model.script(
      calls('pa24-local', '没有调用工具', create('还书')),
      replies('pa24-local', '图书馆', { text: '好的，明早提醒你。' }),
    )
    await world.dsh.say('pa24-local', '图书馆的书')
    assert.equal(await made('还书'), 1)

    await world.model.script(always('pa24-local', '', '放心，我会提醒你的。'))
    await world.dsh.say('pa24-local', '还有伞')
    await eventually('the correction', async () => /还没有设好/.test((await world.dsh.replies('pa24-local')).at(-1)))
  })

  test('the coordinator learns on its next turn what code has handled', async () => {
    const requests = (await world.model.requests()).length
    await write('2099年5月1日8点提醒我爬山')
    assert.equal((await world.model.requests()).length, requests)
    await world.model.script(always(COORDINATOR, '要带什么', '水。'))
    await write('那天要带什么？')
    assert.match(allText(await requestWith(world, '那天要带什么')), /已设提醒 R-\d+：爬山/)
  })

  test('with the model offline a message is kept, the owner is told, and it is handled on return', async () => {
    await world.model.offline(true, 400)
    await world.feishu.message('看情况，30分钟后喝水？')
    await eventually('the excuse', async () => (await world.feishu.sent('模型暂时不可用')).length)
    await world.feishu.message('2099年6月1日8点提醒我游泳')
    await eventually('a receipt meanwhile', async () => (await world.feishu.sent('游泳')).length)

    await world.model.script(
      calls(COORDINATOR, '看情况', delegate('补水')),
      calls(WORKER, '补水', create('补水', '30分钟后')),
    )
    await world.model.offline(false)
    await eventually('the receipt', async () => (await world.feishu.sent('补水')).length)
    const [{ seconds }] = await world.ledger(`
      SELECT extract(epoch FROM next_at - sent_at)::float AS seconds FROM pa24.reminder r, pa24.inbox i
      WHERE r.text = '补水' AND i.text LIKE '看情况%'`)
    assert.ok(Math.abs(seconds - 1800) < 1, `${seconds} s after the message`)
    assert.equal((await world.feishu.sent('模型暂时不可用')).length, 1)
  })
})
