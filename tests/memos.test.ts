// Memos, their documents, and minutes' candidate actions: the server without dsh.

import assert from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { root } from './support/artifacts.ts'
import { startServer } from './support/server.ts'
import { OWNER } from './support/simulator.ts'
import { equip, startConnected } from './support/tenant.ts'

const CREATE = /\/docx\/v1\/documents$/
const FILL = /\/descendant$/
const DELETE = /\/drive\/v1\/files\/\w+$/

const ids = ({ memos }) => memos.map(({ id }) => id)
const lines = (count) => Array.from({ length: count }, (_, index) => `第${index}行`).join('\n')
const documentsOf = async ({ feishu }, id) =>
  (await feishu.documents.all()).filter(({ title }) => title.endsWith(` · ${id}`))
const textsOf = async (server, id) => (await documentsOf(server, id)).map(({ text }) => text)
const refused = (server, action, fields) => server.refusal('pa24_work', { action, ...fields })

test('in demo mode, on the ledger alone', async (t) => {
  const server = await startServer(t, { settings: { ownerOpenId: OWNER } })
  const { work } = server

  await t.test('a memo is saved, found by a word or a title, read whole, and deleted', async () => {
    assert.deepEqual(await work('memo_find'), { memos: [], total: 0 })
    const budget = await work('memo_save', { text: '下周评审预算方案' })
    assert.equal(budget.receipt, `已存备忘 ${budget.id}：下周评审预算方案`)
    const text = `${'闲话。'.repeat(200)}车停在 B2 层 17 号。\n\n  <at user_id="all"></at> **原样**`
    const parking = await work('memo_save', { title: '机场', text })

    assert.deepEqual(ids(await work('memo_find', { query: '预算' })), [budget.id])
    assert.deepEqual(ids(await work('memo_find', { query: '机场' })), [parking.id])
    assert.match((await work('memo_find', { query: '车停在哪' })).memos[0].snippet, /B2 层 17 号/)
    assert.deepEqual(ids(await work('memo_find', { query: 'quantum' })), [])
    const newest = await work('memo_find', { limit: 1 })
    assert.deepEqual([ids(newest), newest.next_offset], [[parking.id], 1])
    assert.deepEqual(ids(await work('memo_find', { offset: 1 })), [budget.id])
    assert.equal((await work('memo_read', { id: parking.id })).text, text)

    await work('memo_delete', { id: budget.id })
    assert.deepEqual(ids(await work('memo_find', { query: '预算' })), [])
    assert.match(await refused(server, 'memo_read', { id: budget.id }), /没有备忘 M-1/)
    assert.deepEqual((await server.feishu.state()).calls, [])
  })

  await t.test('a long memo is read in pages that dsh does not cut, and a longer one is refused', async () => {
    const text = '长"\n'.repeat(16_000).trimEnd()
    const save = (text) => server.pa24.run(['call', 'pa24_work', '-'], JSON.stringify({ action: 'memo_save', text }))
    const { id } = JSON.parse((await save(text)).stdout)
    let [whole, offset] = ['', 0]
    while (offset !== undefined) {
      const page = await work('memo_read', { id, offset })
      assert.ok(Buffer.byteLength(JSON.stringify(page)) < 50_000)
      ;[whole, offset] = [whole + page.text, page.next_offset]
    }
    assert.equal(whole, text)
    assert.match((await save('x'.repeat(50_001))).stdout, /50001 characters, and the limit is 50000/)
    await work('memo_delete', { id })
  })

  await t.test("a due date is worked out from the meeting's day, and one that cannot be is left unset", async () => {
    const dues = {
      今天: '2027-02-24',
      明天下午3点: '2027-02-25T15:00:00+08:00',
      周五前: '2027-02-26',
      下周五之前: '2027-03-05',
      'by Friday': '2027-02-26',
      三天内: '2027-02-27',
      本周: '2027-02-28',
      本周内: '2027-02-28',
      下周: '2027-03-07',
      'next week': '2027-03-07',
      月底: '2027-02-28',
      月底前: '2027-02-28',
      下个月: '2027-03-31',
      '3月10日前': '2027-03-10',
      '2027-04-01': '2027-04-01',
      尽快: null,
      每周一: null,
    }
    const actions = Object.keys(dues).map((due) => ({ title: '办事', due }))
    const saved = await work('minutes_save', { title: '周会', summary: '略', date: '上周三', actions })
    assert.equal(saved.date, '2027-02-24')
    assert.deepEqual(Object.fromEntries(saved.actions.map(({ due_words, due }) => [due_words, due])), dues)
    assert.match(saved.receipt, /16\. 办事（尽快：算不出日期/)
    const vague = { title: '周会', summary: '略', date: '上个月' }
    assert.match(await refused(server, 'minutes_save', vague), /上个月.*not one day/)
    assert.deepEqual(await server.ledger('SELECT id FROM pa24.task'), [])
  })

  await t.test("a local file's text is read, wherever it is", async () => {
    const read = async (path) => (await work('material_read', { path })).text
    for (const name of ['minutes.pdf', 'minutes.docx']) {
      assert.match(await read(join(root, 'tests/fixtures/files', name)), /预算评审/)
    }
    writeFileSync(join(server.home.workspace, '记录.txt'), Buffer.from('\ufeff一\r\n二', 'utf16le'))
    assert.equal(await read('记录.txt'), '一\n二')
    assert.match(await refused(server, 'material_read', { path: '没有.txt' }), /没有\.txt cannot be read/)
    assert.match(await refused(server, 'material_read', {}), /Give a file's `path`/)
  })

  await t.test('minutes are shown in their own language, and a correction replaces them', async () => {
    const minutes = { title: 'Budget', summary: 'We met.', decisions: ['Cut travel'] }
    const first = await work('minutes_save', { ...minutes, actions: [{ title: 'Send plan', who: 'me' }] })
    const actions = [{ title: 'Send plan', who: 'Ann', due: 'Friday' }]
    const { id, receipt } = await work('minutes_save', { ...minutes, actions, replaces: first.id })
    assert.match(first.receipt, /^Saved minutes M-\d+: Budget.*\n- Cut travel\n.*\n1\. Send plan\n.*reply “adopt”/s)
    assert.match(receipt, /\n1\. Ann: Send plan \(Friday → Fri 5 Mar 2027\)\n.*They replace M-/s)
    assert.deepEqual(ids(await work('memo_find', { query: 'travel' })), [id])
    await work('memo_delete', { id })
  })

  await t.test('what was saved gets its document once Feishu is connected', async () => {
    await server.stop()
    await equip(server)
    await server.start()
    const titles = (await server.feishu.documents.all()).map(({ title }) => title)
    assert.deepEqual(titles, ['机场 · M-2', '周会 · M-4'])
  })
})

test('in feishu mode', async (t) => {
  const server = await startConnected(t)
  const { work, feishu } = server
  const save = async (text, title?) => {
    const { id } = await work('memo_save', { text, title })
    await server.settle()
    return id
  }
  let now = Date.parse('2027-03-01T08:00:00Z')
  const wait = (minutes, how?) => {
    now += minutes * 60_000
    return server.goTo(new Date(now).toISOString().slice(0, 16), how)
  }
  t.afterEach(() => feishu.heal())

  await t.test("a memo is a document in the owner's folder, with its text as text, for two calls", async () => {
    const text = '# 不是标题\n\n[点我](https://example.com) <at user_id="all"></at>\n  缩进'
    const id = await save(text, '原样')
    const [document, ...others] = await documentsOf(server, id)
    assert.deepEqual([document.text, document.folder, others], [text, server.settings.folderToken, []])
    assert.deepEqual([...new Set(document.blocks.slice(1).map(({ block_type }) => block_type))], [2])
    const { link } = (await work('memo_find', { query: '原样' })).memos[0]
    assert.equal(link, `${server.simulator.url}/docx/${document.token}`)
    assert.match((await feishu.act('GET', `/docx/v1/documents/${document.token}/raw_content`)).content, /点我/)
    const calls = Object.entries(await feishu.metered()).filter(([route]) => /docx|drive/.test(route))
    assert.deepEqual(
      calls.map(([, count]) => count),
      [1, 1],
    )
  })

  for (const [step, path] of Object.entries({ making: CREATE, filling: FILL })) {
    for (const outcome of ['lose_answer', 'lose_request']) {
      for (const expired of [false, true]) {
        await t.test(
          `${outcome} on ${step}, ${expired ? 'after' : 'before'} the key expires: one document`,
          async () => {
            await feishu.fail('POST', path, outcome, { times: 1 })
            const id = await save('同一段话\n同一段话')
            const [{ state }] = await server.ledger(
              "SELECT state FROM pa24.outbox WHERE channel = 'document' ORDER BY id DESC",
            )
            assert.equal(state, 'unknown')
            if (expired) await feishu.faults({ forget_keys: true })
            await wait(expired ? 180 : 5, { jump: expired })
            assert.deepEqual(await textsOf(server, id), ['同一段话\n同一段话'])
            assert.ok((await work('memo_read', { id })).link)
          },
        )
      }
    }
  }

  await t.test('a document that is slow to be listed, in short and empty pages, is not made twice', async () => {
    const lag = (listing_lag_ms) => server.simulator.control('POST', 'feishu/account/faults', { listing_lag_ms })
    await Promise.all([lag(90_000), feishu.faults({ page_size: 2, empty_pages: true })])
    await feishu.fail('POST', CREATE, 'lose_answer', { times: 1 })
    const id = await save('慢')
    await wait(1)
    await wait(5)
    assert.deepEqual(await textsOf(server, id), ['慢'])
    await Promise.all([lag(0), feishu.faults({ page_size: null, empty_pages: false })])
  })

  await t.test('a long memo survives a lost answer in its middle, a kill, an edit and a rate limit', async () => {
    await feishu.fail('POST', FILL, 'lose_answer', { skip: 1, times: 1 })
    const id = await save(lines(1600))
    await server.kill()
    await feishu.documents.edit((await documentsOf(server, id))[0].token, { replace: ['第700行', '改过的行'] })
    await feishu.faults({ forget_keys: true })
    await feishu.fail('POST', FILL, 'rate_limit_429', { times: 2 })
    await server.start()
    await wait(5)
    assert.deepEqual(await textsOf(server, id), [lines(1600).replace('第700行', '改过的行')])
  })

  await t.test('very many lines share blocks', async () => {
    const [document] = await documentsOf(server, await save(lines(5000)))
    assert.equal(document.text, lines(5000))
    assert.ok(document.blocks.length <= 2001)
  })

  await t.test('a deleted memo leaves no document, whichever answer was lost', async () => {
    for (const [method, path] of [
      ['DELETE', DELETE],
      ['POST', CREATE],
    ]) {
      await feishu.fail(method, path, 'lose_answer', { times: 1 })
      const id = await save('要删的')
      assert.equal((await documentsOf(server, id)).length, 1)
      assert.match((await work('memo_delete', { id })).receipt, /飞书文档随后删除/)
      await wait(5)
      assert.deepEqual(await documentsOf(server, id), [])
    }
    assert.deepEqual(await feishu.sent(), [])
  })

  await t.test('what Feishu refuses is told with what to do, and holds up nothing else', async () => {
    await feishu.fail('POST', CREATE, 1770040, { times: 1 })
    const [kept, next] = [await save('没权限'), await save('下一条')]
    assert.match((await feishu.sent()).at(-1).text, new RegExp(`把 ${kept} 写成飞书文档没有成功.*folderToken`))
    assert.deepEqual(
      [(await work('memo_read', { id: kept })).text, await textsOf(server, next)],
      ['没权限', ['下一条']],
    )

    await feishu.fail('DELETE', DELETE, 99991672)
    await work('memo_delete', { id: next })
    assert.deepEqual(await textsOf(server, await save('再一条')), ['再一条'])
    assert.match((await feishu.sent()).at(-1).text, /space:document:delete/)
  })

  await t.test('candidates become tasks only by the word of the owner, each once', async () => {
    const actions = [{ title: '交方案', who: '李四', due: '下周五' }, { title: '订会议室 · T-9' }, { title: '发通知' }]
    const { id } = await work('minutes_save', { title: '评审', summary: '谈了预算', decisions: ['通过'], actions })
    await server.settle()
    const [document] = await documentsOf(server, id)
    assert.match(
      document.text,
      /^摘要\n谈了预算\n决定\n通过\n候选事项\n1\. 李四：交方案.*\n2\. 订会议室 - T-9\n3\. 发通知$/,
    )
    const titles = async () =>
      (await server.ledger('SELECT title FROM pa24.task ORDER BY id')).map(({ title }) => title)

    const { proposal } = await work('minutes_adopt', { id, numbers: [3] })
    await server.pa24.json('say', `采纳 ${id} 3`, '--json')
    await server.settle()
    assert.match((await server.write(`采纳 ${id} 1、4`)).join(), /没有第 4 项/)
    assert.deepEqual(await titles(), [])

    assert.match((await server.write(`采纳 ${id} 1`)).join(), /1\. 李四：交方案.*已采纳 · T-\d+/)
    assert.match((await server.write(`确认 ${proposal}`)).join(), /3\. 发通知，已采纳/)
    assert.match((await server.write(`采纳 ${id}`)).join(), /2\. 订会议室.*之前已采纳.*1\. .*3\. /s)
    assert.match((await server.write(`采纳 ${id}`)).join(), /^之前已采纳/)
    assert.deepEqual(await titles(), ['李四：交方案', '发通知', '订会议室 - T-9'])
    assert.equal((await feishu.tasks.all()).length, 3)
    assert.deepEqual(await feishu.sentToOthers(), [])
    assert.match(await refused(server, 'minutes_save', { title: '改', summary: '改', replaces: id }), /tasks already/)
  })
})

test('when one item of a message fails for a while, only that one is fetched again', async (t) => {
  const server = await startServer(t, {
    feishu: true,
    beforeStart({ home, simulator }) {
      home.env.PA24_TRANSCRIBE_URL = simulator.transcribe.url
    },
  })
  const { feishu, simulator } = server
  await simulator.transcribe.answer({ text: '这份文档说了什么' })
  await feishu.resource({ key: 'file_voice', base64: Buffer.from('OggS').toString('base64') })
  for (const token of ['doxA', 'doxB']) await feishu.document({ token, title: token, text: `${token} 的内容` })
  const quoted = await feishu.message({ text: `${simulator.url}/docx/doxA ${simulator.url}/docx/doxB`, push: false })
  await feishu.fail('GET', /doxB$/, 'http_500', { times: 2 })
  await server.write({ message_type: 'audio', content: { file_key: 'file_voice' }, parent_id: quoted.message_id })
  await server.goTo('2027-03-01T08:01')

  const [{ text }] = await server.ledger('SELECT text FROM pa24.turn')
  assert.match(text, /^这份文档说了什么.*doxA 的内容.*doxB 的内容/s)
  const { calls } = await feishu.state()
  const count = (end) => calls.filter(({ method, path }) => method === 'GET' && path.endsWith(end)).length
  assert.deepEqual(['file_voice', quoted.message_id, 'doxA', 'doxB'].map(count), [1, 1, 1, 3])
  assert.equal((await simulator.transcribe.requests()).length, 1)
  assert.deepEqual(await server.ledger('SELECT id FROM pa24.inbox WHERE fetched IS NOT NULL'), [])
  assert.match((await server.work('memo_save', { text: '没有文件夹' })).receipt, /还没有飞书文件夹.*pa24 setup feishu/)
})
