// Feishu's own SDK makes each call of set-up that it has. It has none for beginning or polling consent.

import assert from 'node:assert/strict'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { globalAgent } from 'node:https'
import { connect } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { test } from 'node:test'
import { createServer } from 'node:tls'
import lark from '@larksuiteoapi/node-sdk'
import { run, succeeded } from './support/process.ts'
import { startWithSdk as start } from './support/sdk.ts'
import { APP_ID, APP_SECRET, OWNER } from './support/simulator.ts'

const ignore = () => {}

/** Registration is always by https. Resolves to the hosts of TLS fronts for these simulators. */
async function behindTls(t, ...simulators) {
  const folder = mkdtempSync(join(tmpdir(), 'pa24-tls-'))
  t.after(() => rmSync(folder, { recursive: true }))
  const request = 'req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=pa24 -addext'.split(' ')
  succeeded(await run('openssl', [...request, 'subjectAltName=IP:127.0.0.1'], { cwd: folder }))
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(folder, name)))
  globalAgent.options.ca = cert
  t.after(() => globalAgent.destroy())
  const front = async ({ url }) => {
    const server = createServer({ key, cert }, (socket) => {
      const behind = connect(Number(new URL(url).port), '127.0.0.1').on('error', ignore)
      socket.on('error', ignore).pipe(behind).pipe(socket)
    })
    t.after(() => server.close())
    await once(server.listen(0, '127.0.0.1'), 'listening')
    return `127.0.0.1:${server.address().port}`
  }
  return Promise.all(simulators.map(front))
}

test('it registers an app with addons, moving to Lark when told, and finds them on the app', async (t) => {
  const [feishu, onLark] = [await start(t), await start(t)]
  await feishu.account.faults({ lark_tenant: true })
  const [domain, larkDomain] = await behindTls(t, feishu, onLark)
  const app = await lark.registerApp({
    domain,
    larkDomain,
    addons: {
      scopes: { tenant: ['application:application:self_manage'], user: ['task:task:read'] },
      events: { items: { tenant: ['im.message.receive_v1'] } },
      callbacks: { items: ['card.action.trigger'] },
    },
    onQRCodeReady: ({ url }) => void onLark.account.open(url).then(() => feishu.account.open(url)),
  })
  assert.deepEqual(app, { client_id: APP_ID, client_secret: APP_SECRET, user_info: { open_id: OWNER } })

  const { scope, application } = onLark.client.application
  assert.deepEqual((await scope.list()).data.scopes, [
    { scope_name: 'application:application:self_manage', grant_status: 1, scope_type: 'tenant' },
    { scope_name: 'task:task:read', grant_status: 1, scope_type: 'user' },
  ])
  const { data } = await application.get({ path: { app_id: APP_ID }, params: { lang: 'en_us' } })
  assert.deepEqual(data.app.callback_info, {
    callback_type: 'websocket',
    subscribed_callbacks: ['card.action.trigger'],
  })
})

test('it makes, shares and pages through folders and task lists', async (t) => {
  const { client, account } = await start(t)
  const { file, permissionMember } = client.drive
  const { tasklist } = client.task.v2
  for (const name of ['甲', '乙']) {
    const { token } = (await file.createFolder({ data: { name, folder_token: '' } })).data
    const member = { member_type: 'openid', member_id: OWNER, perm: 'full_access' }
    await permissionMember.create({ path: { token }, params: { type: 'folder' }, data: member })
    const { guid } = (await tasklist.create({ data: { name } })).data.tasklist
    const members = [{ id: OWNER, type: 'user', role: 'editor' }]
    await tasklist.addMembers({ path: { tasklist_guid: guid }, data: { members } })
  }
  const names = []
  for await (const page of await file.listWithIterator()) names.push(...page.files.map(({ name }) => name))
  for await (const page of await tasklist.listWithIterator()) names.push(...page.items.map(({ name }) => name))
  assert.deepEqual(names, ['甲', '乙', '甲', '乙'])
  assert.deepEqual(
    (await account.state()).places.map(({ members }) => members),
    Array(4).fill([OWNER]),
  )
})

test('a refresh token works once, and the new token stands for the same person', async (t) => {
  const { client, control } = await start(t)
  const { refresh_token: refreshToken } = await control('POST', 'feishu/account/token', { user: 'ou_someone' })
  const { accessToken } = await client.accessToken.refresh({ refreshToken })
  assert.equal((await client.authen.userInfo.get({}, lark.withUserAccessToken(accessToken))).data.open_id, 'ou_someone')
  await assert.rejects(client.accessToken.refresh({ refreshToken }), { code: 20073 })
})
