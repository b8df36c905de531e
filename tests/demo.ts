// `cargo xtask demo`: the real dsh, plugin and database in a throwaway home, with a reminder asked for and arriving.

import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { artifacts } from './support/artifacts.ts'
import { eventually } from './support/eventually.ts'
import { FEISHU_SETTINGS, makeWorld } from './support/world.ts'
import { untilInterrupted } from './until-interrupted.ts'

const RUNG = `SELECT receipt FROM pa24.outbox JOIN pa24.trail ON trail.feishu = outbox.id WHERE state = 'delivered'`

const { DEEPSEEK_API_KEY, DEEPSEEK_BASE_URL, DEEPSEEK_SEARCH_BASE_URL } = process.env
const env = DEEPSEEK_API_KEY ? { DEEPSEEK_API_KEY, DEEPSEEK_BASE_URL, DEEPSEEK_SEARCH_BASE_URL } : {}
const world = await makeWorld({ settings: FEISHU_SETTINGS, env })
const { dsh, feishu, home, ledger, pa24, webhook } = world
const shown = new Set()

await untilInterrupted(world, demonstrate)

async function demonstrate() {
  console.log(`
Real:      dsh, the plugin, pa24 and its private PostgreSQL${DEEPSEEK_API_KEY ? ', and the model' : ''}
Stand-ins: Feishu (a simulator)${DEEPSEEK_API_KEY ? '' : ' and the model (a script; set DEEPSEEK_API_KEY for the real one)'}
Home:      ${home.dsh}, removed at the end

Installing the tarball and starting dsh…
`)
  await dsh.install()
  await dsh.start()
  await pa24.serving()
  await feishu.connected()

  // Seconds count from the message, and a real model needs some of them.
  const request = `${DEEPSEEK_API_KEY ? 30 : 3}秒后提醒我喝水`
  show('owner', request)
  await feishu.message(request)
  await eventually(
    'the reminder to arrive',
    async () => {
      const rung = await ledger(RUNG)
      await showNews()
      return rung.some(({ receipt }) => shown.has(receipt))
    },
    120_000,
  )
  if (process.argv.includes('--once')) return

  console.log(`
Try it:
  in dsh        open ${dsh.url} and start a session with the preset 24私助
  as in Feishu  type here, for example: remind me in 10 seconds to stretch
  in a shell    DSH_HOME=${home.dsh} ${artifacts.binary()} status
Ctrl-C ends the demo.
`)
  const typed = createInterface({ input: process.stdin })
  typed.on('line', (line) => line.trim() && feishu.message(line).catch(console.error))
  while (dsh.process.running) {
    await showNews()
    await sleep(250)
  }
  throw new Error('dsh ended')
}

/** What the owner's Feishu and the webhook have received since the last look. */
async function showNews() {
  const messages = (await feishu.sent()).map(({ message_id, text }) => ['24私助', message_id, text])
  const notices = (await webhook.received()).map(({ body }) => ['notice', body.id, body.text])
  for (const [who, id, text] of [...messages, ...notices]) {
    if (!shown.has(id)) show(who, text)
    shown.add(id)
  }
}

function show(who, text) {
  console.log(
    `${new Date().toTimeString().slice(0, 8)}  ${who}  ${text.trim().replaceAll('\n', `\n${' '.repeat(18)}`)}`,
  )
}
