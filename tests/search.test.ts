// The search index in the ledger, through memos. Ranking has its own tests, in crates/search.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { succeeded } from './support/process.ts'
import { startServer } from './support/server.ts'

test('the search index', async (t) => {
  const { work, ledger, pa24, goTo, kill, stop, start } = await startServer(t, { at: '2027-01-15T09:00' })
  const save = async (text) => (await work('memo_save', { text })).id
  const found = async (query) => (await work('memo_find', { query })).memos.map(({ id }) => id)
  const total = async (query) => (await work('memo_find', { query })).total
  const inTurn = async (calls) => {
    const output = succeeded(
      await pa24.run(['call', 'pa24_work', '-'], calls.map((call) => JSON.stringify(call)).join('\n')),
    )
    return output
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
  }
  const index = async () => {
    const [row] = await ledger(`SELECT (SELECT count(*)::int FROM pa24.search_segment) segments,
      (SELECT count(*)::int FROM pa24.search_sketch) sketches,
      (SELECT coalesce(sum(length(terms)), 0)::int FROM pa24.search_page) bytes`)
    return row
  }

  await t.test('a removal leaves no trace, even of a text that has changed behind its back', async () => {
    const kept = await save('下周评审预算方案')
    const before = await index()
    for (const tamper of [false, true]) {
      const id = await save(`保险箱的密码方案 ${Array.from({ length: 200 }, (_, n) => 7000 + n).join(' ')}`)
      assert.deepEqual([await found('保險箱'), (await index()).segments], [[id], 1])
      if (tamper) await ledger("UPDATE pa24.memo SET text = '别的' WHERE text LIKE '保险箱%'")
      await work('memo_delete', { id })
      assert.deepEqual([await found('保险箱 7100'), await found('方案'), await index()], [[], [kept], before])
    }
    await work('memo_delete', { id: kept })
    assert.deepEqual(await index(), { segments: 0, sketches: 0, bytes: 0 })
  })

  await t.test("the time in a question is read by the owner's clock", async () => {
    const january = await save('预算 budget')
    await goTo('2027-04-30T23:30', { jump: true })
    const april = await save('预算 budget')
    await goTo('2027-05-01T00:30', { jump: true })
    const may = await save('预算 budget')
    assert.deepEqual(await found('预算'), [may, april, january])
    assert.deepEqual(await found('上个月的预算'), [april, may, january])
    assert.equal((await found('the budgets of mid-January'))[0], january)
    assert.deepEqual(await found('昨天'), [april])
  })

  await t.test('writers side by side lose nothing, and leave few segments', async () => {
    const saves = (writer, word) =>
      inTurn(Array.from({ length: 50 }, (_, n) => ({ action: 'memo_save', text: `${word} ${writer}${100 + n}` })))
    const doomed = await Promise.all([1, 2].map((writer) => saves(writer, '草稿')))
    const deletes = doomed.map((memos) => inTurn(memos.map(({ id }) => ({ action: 'memo_delete', id }))))
    const [first, second] = await Promise.all([saves(3, '合同'), saves(4, '合同'), ...deletes])
    const answers = await inTurn(
      [3, 4].flatMap((writer) => first.map((_, n) => ({ action: 'memo_find', query: `${writer}${100 + n}` }))),
    )
    assert.deepEqual(
      answers.map(({ memos }) => memos.map(({ id }) => id)),
      [...first, ...second].map(({ id }) => [id]),
    )
    await save('合同')
    await kill()
    await start()
    assert.deepEqual([await total('合同'), await total('草稿')], [101, 0])
    assert.ok((await index()).segments <= 4)
  })

  await t.test("another release's terms are made again at the start", async () => {
    await inTurn(Array.from({ length: 150 }, () => ({ action: 'memo_save', text: '发票' })))
    await ledger("UPDATE pa24.search_segment SET version = 0; UPDATE pa24.memo SET text = '收据' WHERE text = '发票'")
    assert.deepEqual([await total('发票'), await total('收据')], [150, 0])
    await stop()
    await start()
    assert.deepEqual([await total('发票'), await total('收据'), await total('合同')], [0, 150, 101])
    assert.deepEqual(await ledger('SELECT FROM pa24.search_segment WHERE version = 0'), [])
  })
})
