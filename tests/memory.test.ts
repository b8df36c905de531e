// Memory through the command line and chat, without dsh.

import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { startServer } from './support/server.ts'

async function start(t, options = {}) {
  const server = await startServer(t, options)
  const { pa24, home } = server
  const memory = (action, fields = {}) => pa24.call('pa24_memory', { action, ...fields })
  return {
    ...server,
    memory,
    found: async (query, more = {}) => (await memory('search', { query, ...more })).results.map(({ text }) => text),
    refused: (action, fields, role?) => server.refusal('pa24_memory', { action, ...fields }, role),
    async say(line) {
      const { handled, reply } = await pa24.json('say', line, '--json')
      return handled ? reply : null
    },
    load(content, name = 'memory.jsonl') {
      writeFileSync(join(home.folder, name), content)
      return pa24.run(['memory', 'import', join(home.folder, name), '--json'])
    },
    exported: async (...args) => (await pa24.run(['memory', 'export', ...args])).stdout,
  }
}

test('writes check the revision, and form changesets that are undone whole', async (t) => {
  const { memory, found, refused, goTo, ledger } = await start(t)
  const { id, revision, date, source, confirmed } = await memory('put', { text: '下周评审预算方案', topic: '工作' })
  assert.deepEqual([id, revision, date, source, confirmed], ['K-1', 1, '2027-03-01', 'command line', true])
  assert.deepEqual([await found('预算'), await found('預算', { topic: '家' })], [['下周评审预算方案'], []])
  assert.equal((await memory('put', { text: '下周评审预算方案', topic: '工作' })).id, id)

  assert.match(await refused('put', { id, text: '改了' }), /needs the `revision`.* is 1/)
  await memory('put', { id, revision, text: '下月评审采购方案' })
  assert.match(await refused('put', { id, revision, text: '又改了' }), /revision 2, not 1/)
  assert.match(
    await refused('apply', { changes: [{ text: '周报周五交' }, { id, revision, delete: true }] }),
    /revision 2/,
  )
  assert.deepEqual([await found('预算'), await found('周报')], [[], []])

  const batch = await memory('apply', { changes: [{ text: '周报周五交' }, { id, revision: 2, delete: true }] })
  assert.deepEqual([await found('采购'), await found('周报')], [[], ['周报周五交']])
  assert.match(await refused('undo', { id: 'S-2' }), /K-1.*S-2/)
  await memory('undo', { id: batch.changeset })
  assert.deepEqual([await found('采购'), await found('周报')], [['下月评审采购方案'], []])
  assert.match(await refused('undo', { id: batch.changeset }), /S-\d/)
  await memory('undo')
  assert.deepEqual(await found('预算'), ['下周评审预算方案'])
  assert.deepEqual((await memory('inspect', { id })).history.at(-1).text, '下月评审采购方案')
  assert.equal((await memory('changesets')).total, 5)

  await memory('put', { text: '在上海出差', expires: '周三' })
  await goTo('2027-03-03T23:00')
  assert.deepEqual(await found('出差'), ['在上海出差'])
  await goTo('2027-03-04T00:01')
  assert.deepEqual(await found('出差'), [])

  const rows = await ledger('TABLE pa24.memory')
  assert.match(await refused('put', { text: '工作者写的' }, 'tasks'), /may not use `put`/)
  assert.match(await refused('put', { text: '协调者写的' }, 'feishu'), /may not use `put`/)
  assert.match(await refused('put', { text: '长'.repeat(10_001) }), /limit is 10000/)
  assert.deepEqual(await ledger('TABLE pa24.memory'), rows)
})

test('记住, 忘掉 and 撤销 need no model, and only a plain change outdates a record', async (t) => {
  const { say, found, ledger } = await start(t)
  const current = async () =>
    (await ledger("SELECT text FROM pa24.memory WHERE state = 'current' ORDER BY id")).map(({ text }) => text)
  for (const [before, after, outdates] of [
    ['我在甲公司', '我换到乙公司了', true],
    ['我住在望京', '我搬到回龙观了', true],
    ['wifi密码是abc*123', 'WiFi的密码改成 x!9。', true],
    ['老王的手机号是138', '老王的手机号换成139了', true],
    ['Ann works at Acme', 'Ann joined Globex', true],
    ['张三在丙公司', '李四换到丁公司了', false],
    ['赵六是我同事', '赵六是素食者', false],
    ['钱七住在海淀', '钱七跳槽到戊公司', false],
    ['孙八在己公司', '孙八可能换到庚公司', false],
  ]) {
    await say(`记住${/^\w/.test(before) ? ' ' : '：'}${before}`)
    const receipt = await say(`请记住，${after}`)
    assert.deepEqual((await current()).slice(outdates ? -1 : -2), outdates ? [after] : [before, after], receipt)
    assert.equal((await current()).includes(before), !outdates, receipt)
  }
  await say('记住我又换到辛公司了')
  assert.match(await say('撤销'), /已撤销[\s\S]*我换到乙公司了/)

  await say('记住我不吃香菜')
  assert.deepEqual(await ledger("SELECT text FROM pa24.memory WHERE kind = 'preference'"), [{ text: '我不吃香菜' }])
  assert.match(await say('忘掉我不吃香菜'), /已忘掉/)
  assert.deepEqual(await found('香菜'), [])
  await say('撤销')
  assert.deepEqual(await found('香菜'), ['我不吃香菜'])

  const kept = await current()
  assert.match(await say('忘掉赵六'), /还没有忘[\s\S]*同事/)
  assert.match(await say('忘掉火星的事'), /什么都没忘/)
  for (const line of [
    '记住了吗',
    '记住了 我会的',
    '记住这个',
    '你记住我说的话没有',
    '忘记带钥匙了',
    'forget it',
    'remember to call Mum',
    'remember when we met?',
  ]) {
    assert.equal(await say(line), null, line)
  }
  assert.deepEqual(await current(), kept)
})

test('erasing leaves the words nowhere in the ledger', async (t) => {
  const { write, ledger, memory, feishu } = await start(t, { feishu: true })
  const secret = '保险柜的密码是"7731"，钥匙在书房第二个抽屉的最里面，备用的那把在老王手里'
  await write(`记住${secret}`)
  await memory('put', { id: 'K-1', revision: 1, text: '保险柜的口令是9052' })
  await write('记住周报周五交')
  await write('忘掉 K-1')
  const holding = async (words) => {
    const tables = await ledger("SELECT tablename FROM pg_tables WHERE schemaname = 'pa24' ORDER BY 1")
    const counts = tables.map(
      ({ tablename }) => `SELECT '${tablename}' AS name FROM pa24.${tablename} t WHERE strpos(t::text, $1) > 0`,
    )
    return (await ledger(counts.join(' UNION '), [words])).map(({ name }) => name).sort()
  }
  assert.ok((await holding('7731')).length >= 3)
  assert.match((await write('彻底删除 K-1')).join(), /dsh 的会话记录.*备份/)
  assert.deepEqual([await holding('7731'), await holding('9052'), await holding('保险柜')], [[], [], []])
  assert.ok((await holding('周报周五交')).includes('memory'))
  assert.match((await write('撤销')).join(), /不能撤销/)
  assert.equal((await feishu.sent('已记住')).length, 2)
})

test('an import is whole or absent, keeps its ids, and round-trips', async (t) => {
  const [one, other] = await Promise.all([start(t), start(t)])
  const lines = [
    { id: 'a-1', text: '第一行\n"第二行" *', topic: '家', date: '2025/1/9' },
    { id: 'K-7', text: 'Allergic to peanuts', kind: 'preference' },
    { text: '没有编号', date: '2025年11月18日', group: 'x' },
    { id: 12, text: '1. 只有时刻', date: '20:00:00' },
  ].map((line) => JSON.stringify(line))
  for (const [bad, cause] of [
    ['{"text": "断了', /line 5.*JSON/],
    ['{"id": "b"}', /line 5.*`text`/],
    ['{"text": "x", "date": "03/04/2025"}', /line 5.*03\/04\/2025/],
    ['{"text": "x", "id": "a-1"}', /line 5.*a-1.* 1 /],
  ]) {
    const { code, stderr } = await one.load([...lines, bad].join('\n'))
    assert.deepEqual([code, cause.test(stderr), await one.ledger('TABLE pa24.memory')], [1, true, []], stderr)
  }
  const file = `\ufeff${lines.join('\r\n\r\n')}`
  const { added, remarks } = JSON.parse((await one.load(file)).stdout)
  assert.deepEqual([added, remarks.length], [4, 2])
  assert.equal(JSON.parse((await one.load(file)).stdout).unchanged, 4)
  assert.deepEqual((await one.memory('search', { query: '第二行' })).results.map(({ id, date }) => [id, date])[0], [
    'a-1',
    '2025-01-09',
  ])
  assert.ok(Number((await one.memory('put', { text: '我在甲公司' })).id.slice(2)) > 7)
  await one.memory('put', { text: '我换到乙公司了', expires: '2028-01-01T00:00:00+08:00' })

  const whole = await one.exported()
  await other.load(whole)
  assert.deepEqual([await other.exported(), await other.found('公司')], [whole, ['我换到乙公司了']])
  await other.memory('undo')
  assert.equal(await other.exported(), '')
  await other.load(whole)
  assert.equal(await other.exported(), whole)
  await other.memory('undo')

  const list = await one.exported('--markdown')
  await other.load(`# 我的记忆\n${list}\n##\u3000口令\n• a*b*c\n2、门禁 <1234>\n-\u00a0[x] 已买票\n`, 'memory.md')
  const texts = (file) =>
    file
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .filter(({ state }) => !state)
      .map(({ text, topic }) => `${topic} ${text}`)
      .sort()
  assert.deepEqual(
    texts(await other.exported()),
    [...texts(whole), '口令 a*b*c', '口令 门禁 <1234>', '口令 已买票'].sort(),
  )
})

const corpora = process.env.PA24_CORPORA
for (const [name, least] of Object.entries({ 'lifebench-zh': 0.88, 'lifebench-en': 0.85, cmrc2018: 0.98 })) {
  test(`recall@10 on ${name}`, { skip: !corpora && 'PA24_CORPORA is not set' }, async (t) => {
    const { load, pa24 } = await start(t, { at: '2027-01-04T08:00' })
    const parsed = (text) =>
      text
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line))
    const rows = (file) => parsed(readFileSync(join(corpora, 'memory', name, `${file}.jsonl`), 'utf8'))
    const asLines = (values) => values.map((value) => JSON.stringify(value)).join('\n')
    assert.equal((await load(asLines(rows('notes').map(({ group, ...note }) => ({ ...note, topic: group }))))).code, 0)
    const queries = rows('queries')
    const calls = queries.map(({ query, group }) => ({ action: 'search', query, topic: group, limit: 10 }))
    const answers = parsed((await pa24.run(['call', 'pa24_memory', '-'], asLines(calls))).stdout)
    const share = ({ relevant }, index) =>
      relevant.filter((id) => answers[index].results.some((hit) => hit.id === id)).length / relevant.length
    const recall = queries.map(share).reduce((sum, part) => sum + part) / queries.length
    t.diagnostic(recall.toFixed(3))
    assert.ok(recall >= least, String(recall))
  })
}

test('a courtesy after 记住了 is not kept', async (t) => {
  const { pa24, ledger } = await startServer(t)
  for (const line of ['记住了，谢谢', '记住啦', 'remember that, thanks']) {
    assert.equal((await pa24.json('say', line, '--json')).handled, false, line)
  }
  assert.deepEqual(await ledger('SELECT text FROM pa24.memory'), [])
})

test('a bare number forgets nothing', async (t) => {
  const { pa24, ledger } = await startServer(t)
  await pa24.json('say', '记住每周3点开会', '--json')
  assert.match((await pa24.json('say', '忘掉 3', '--json')).reply, /还没有忘/)
  assert.deepEqual(await ledger('SELECT state FROM pa24.memory'), [{ state: 'current' }])
})

test('an expiry that has passed is refused', async (t) => {
  const { refusal } = await startServer(t)
  assert.match(await refusal('pa24_memory', { action: 'put', text: '在出差', expires: '2026-04-01' }), /已经过去了/)
})

test('erasing a record leaves a reminder that is on its way as it was written', async (t) => {
  const { pa24, remind, feishu, goTo } = await startServer(t, { feishu: true })
  await pa24.json('say', '记住吃降压药', '--json')
  await remind('吃降压药', '今天9点')
  await feishu.fail('POST', /im\/v1\/messages$/, 'lose_request')
  await goTo('2027-03-01T09:00')
  assert.deepEqual(await feishu.sent('降压药'), [])
  assert.match((await pa24.json('say', '彻底删除 K-1', '--json')).reply, /已从账本彻底删除/)
  await feishu.heal()
  await goTo('2027-03-01T09:05')
  assert.equal((await feishu.sent('吃降压药')).length, 1)
})

test('a worker cannot bring back what was forgotten by undoing', async (t) => {
  const { pa24, refusal } = await startServer(t)
  for (const line of ['记住我住在杭州', '忘掉杭州']) await pa24.json('say', line, '--json')
  assert.match(await refusal('pa24_work', { action: 'reminder_undo' }, 'reminders'), /^(?!.*杭州).*只有主人能撤销/)
  assert.match((await pa24.json('say', '撤销', '--json')).reply, /已恢复 K-1/)
})
