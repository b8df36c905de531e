// The adapter's contract with dsh 0.2: the real plugin and the real pa24, on a stand-in for dsh's services.

import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { after, before, describe, test } from 'node:test'
import { apply } from '../plugin/src/index.ts'
import { artifacts } from './support/artifacts.ts'
import { eventually } from './support/eventually.ts'
import { laterDsh, SHAPES } from './support/later-dsh.ts'
import { create, delegate, jobIn, settled, WORKER } from './support/script.ts'
import { makeWorld } from './support/world.ts'

for (const [version, shape] of Object.entries(SHAPES)) {
  describe(`on the shape of dsh ${version}`, () => {
    const requests = []
    const inherited = process.env
    let world
    let dsh
    let manifest
    before(async () => {
      world = await makeWorld({ rules: 'Keep {{x}}.' })
      dsh = laterDsh(shape, world.home.dsh, (request) => {
        requests.push(request)
        return request.sessionId.startsWith(WORKER) ? create('later errand') : delegate('later job')
      })
      process.env = world.home.env
      apply(dsh.ctx, { binary: artifacts.binary() })
      await dsh.applied()
      await eventually('the fixed session', () => dsh.titles.has('pa24-local'))
      manifest = await world.pa24.manifest()
    })
    after(async () => {
      process.env = inherited
      await dsh?.dispose()
      await world?.close()
    })

    test("the preset is registered from the standard one's rows, with its expressions kept and no file written", () => {
      const { name, plugins } = dsh.presets.get('pa24')
      assert.equal(name, '24私助')
      assert.deepEqual(Object.keys(plugins[0].config), ['prefix'])
      assert.deepEqual(plugins[1].disabled, { __jsExpr: "process.platform === 'win32'" })
      assert.ok(!existsSync(join(world.home.state, 'presets')))
    })

    test('a delegated job runs in a titled session, and its receipt is shown, for two model requests', async () => {
      const local = dsh.agents.get('pa24-local')
      local.followup({ id: 'line', role: 'user', content: [{ type: 'text', text: 'hello' }], source: { kind: 'user' } })
      const job = await jobIn(world, 'later job', 'done')
      await settled(world)
      await local.whenIdle()
      assert.equal(dsh.titles.get(job.session), 'J-1 later job')
      assert.deepEqual(await world.ledger('SELECT text FROM pa24.reminder'), [{ text: 'later errand' }])
      const reply = local.session.snapshotEvents().findLast(({ type }) => type === 'assistant/message')
      assert.match(reply.data.message.content[0].text, /later errand/)
      assert.equal(requests.length, 2)
    })

    test('each of those requests had the tools and the prompt of its role', () => {
      const [local, worker] = ['local', 'reminders'].map((name) => manifest.roles.find((role) => role.name === name))
      const names = ({ tools }) => tools.map(({ name }) => name)
      const prompt = (...sections) => sections.map(({ text }) => text).join('\n\n')
      assert.deepEqual(names(requests[0]), ['bash', ...names(local)])
      assert.equal(requests[0].system, prompt(...local.sections, { text: 'Use bash.' }, manifest.rules))
      assert.deepEqual(names(requests[1]), names(worker))
      assert.equal(requests[1].system, prompt(...worker.sections, manifest.rules))
      assert.match(requests[1].system, /Keep \{\{x\}\}\.$/)
    })

    test('unloading the plugin withdraws the preset and ends the server', async () => {
      await dsh.dispose()
      assert.equal(dsh.presets.size, 0)
      await eventually('the server to end', async () => (await world.pa24.run(['status'])).code !== 0)
    })
  })
}
