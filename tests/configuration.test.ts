// AGENTS.md and the workspace.

import assert from 'node:assert/strict'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { startServer } from './support/server.ts'
import { makeWorld } from './support/world.ts'

const read = (pa24) => pa24.call('pa24_workspace', { action: 'read' })
const reload = (pa24) => pa24.call('pa24_workspace', { action: 'reload' })
const block = (json) => `# 规则\n\n称呼我老王。\n\n\`\`\`json\n${json}\n\`\`\`\n`

test('with nothing configured there is a workspace, a template and every default', async (t) => {
  const { pa24, home, close } = await makeWorld({ env: { PA24_WORKSPACE: undefined, TZ: 'UTC' } })
  t.after(close)
  await pa24.serve()
  const { workspace, settings, rules, problems, needs_reload } = await read(pa24)
  assert.equal(workspace, join(home.state, 'workspace'))
  assert.match(readFileSync(join(workspace, 'AGENTS.md'), 'utf8'), /```json/)
  assert.deepEqual([settings.mode, settings.timeZone, settings.enabledWorkers.length], ['demo', 'Asia/Shanghai', 6])
  assert.deepEqual([rules, problems, needs_reload], ['', [], false])
})

test("the zone is the machine's, unless the file names one", async (t) => {
  const { pa24, home } = await startServer(t, { env: { TZ: 'Europe/Paris' } })
  assert.equal((await read(pa24)).settings.timeZone, 'Europe/Paris')
  home.configure({ timeZone: 'asia/tokyo' })
  await reload(pa24)
  assert.equal((await read(pa24)).settings.timeZone, 'Asia/Tokyo')
})

test('the workspace stays bound after the first start', async (t) => {
  const { pa24, home, stop, start } = await startServer(t)
  await stop()
  home.env.PA24_WORKSPACE = join(home.folder, 'other')
  assert.match((await start()).stderr, /workspace is bound to/)
  assert.equal((await read(pa24)).workspace, home.workspace)
})

test('a fault is refused with its line, and changes nothing, across a restart too', async (t) => {
  const { pa24, home, refusal, kill, start, health } = await startServer(t, { settings: { maxWorkers: 5 } })
  const before = await read(pa24)
  for (const [text, cause] of [
    [block('{\n"version": 1,\n"maxWorker": 2\n}'), /line 8: .*Did you mean `maxWorkers`/],
    [block('{\n"maxWorkers": 9\n}'), /line 7: maxWorkers: 9 .*from 1 to 8/],
    [block('{\n"mode": "feishuu",\n"maxWorkers": 2\n}'), /line 7: mode: .*Did you mean `feishu`/],
    [block('{\n"version": 2\n}'), /line 7: version: 2 is not supported/],
    [block('{\n"timeZone": "Beijing"\n}'), /line 7: timeZone: .*Beijing/],
    [block('{\n"enabledWorkers": ["reminder"]\n}'), /line 7: .*Did you mean `reminders`/],
    [
      block('{\n"workerModels": {\n"memo": {"model": "m"}\n}\n}'),
      /line 8: workerModels.memo: missing field `provider`/,
    ],
    [block('{\n"extraLocalTools": ["bash"]\n}'), /line 7: .*subagent_codex/],
    [block('{\n"ownerOpenId": "老王"\n}'), /line 7: .*ou_/],
    [block('{\n"maxWorkers": 2,\n"maxWorkers": 3\n}'), /duplicate field `maxWorkers`/],
    [block('{\n"maxWorkers": 2,\n}'), /line 8: trailing comma/],
    [block('{\n“maxWorkers”： 2\n}'), /line 7: .*plain " quotes/],
    [block('[]'), /line 6: /],
    [block('{}') + block('{}'), /line 12: this is a second json block/],
    ['规则\n\n```\n{"mode": "feishu"}\n```\n', /line 4: these settings are not in a json block/],
    ['只有规则\n', /lost its json block/],
    [`${'长'.repeat(20_001)}\n${block('{}')}`, /line 1: .*20000 characters/],
    [Buffer.from([0xb9, 0xe6, 0xd4, 0xf2]), /not UTF-8/],
  ]) {
    writeFileSync(join(home.workspace, 'AGENTS.md'), text)
    assert.match(await refusal('pa24_workspace', { action: 'reload' }), cause)
  }
  await kill()
  assert.match((await start()).stderr, /not UTF-8/)
  const after = await read(pa24)
  assert.deepEqual([after.settings, after.rules], [before.settings, before.rules])
  assert.match((await health()).problems.join(), /not UTF-8.*last good version/)
})

test('a secret pasted where its name belongs is refused without being repeated', async (t) => {
  const { home, refusal } = await startServer(t)
  home.configure({ appSecretEnv: 'kQ7sPlantedSecret9xZ' })
  const cause = await refusal('pa24_workspace', { action: 'reload' })
  assert.match(cause, /name of an environment variable/)
  assert.doesNotMatch(cause, /Planted/)
})

test('the file reads the same however it was saved', async (t) => {
  const { pa24, home } = await startServer(t)
  const clean = block('{\n  "maxWorkers": 7\n}')
  for (const text of [
    `\ufeff${clean}`,
    clean.replaceAll('\n', '\r\n'),
    clean.replace('```json', '``` JSON '),
    clean.replaceAll('```', '~~~').trimEnd(),
    clean.replace('  "', '\u3000\u00a0"'),
    `<!-- 给人看的 -->\n\n${clean}`,
    Buffer.from(`\ufeff${clean}`, 'utf16le'),
  ]) {
    home.configure({ maxWorkers: 1 })
    await reload(pa24)
    writeFileSync(join(home.workspace, 'AGENTS.md'), text)
    await reload(pa24)
    const { settings, rules } = await read(pa24)
    assert.deepEqual([settings.maxWorkers, rules], [7, '# 规则\n\n称呼我老王。'])
  }
})

test('a deleted file comes back with the settings in effect', async (t) => {
  const { pa24, home } = await startServer(t, { feishu: true })
  const before = await read(pa24)
  rmSync(join(home.workspace, 'AGENTS.md'))
  await reload(pa24)
  await reload(pa24)
  assert.deepEqual(await read(pa24), before)
})

test('neither a tool call nor a restart lets an edit change the owner', async (t) => {
  const { pa24, home, kill, start, write, ledger } = await startServer(t, { feishu: true })
  home.configure({ mode: 'feishu', ownerOpenId: 'ou_stranger', maxWorkers: 6 })
  assert.match((await reload(pa24)).problems[0], /waits for the owner's confirmation.*ou_owner → ou_stranger/)
  await kill()
  await start()
  const { settings } = await read(pa24)
  assert.deepEqual([settings.ownerOpenId, settings.maxWorkers], ['ou_owner', 6])
  await write({ text: '你好', sender: 'ou_stranger' })
  assert.deepEqual(await ledger('SELECT state FROM pa24.inbox'), [{ state: 'ignored' }])
})
