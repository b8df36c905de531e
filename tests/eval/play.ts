// Playing a case: laying the desk, letting something answer, and noting what came of it.

import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { eventually } from '../support/eventually.ts'
import { local } from '../support/server.ts'
import { OWNER, OWNER_CHAT } from '../support/simulator.ts'
import { equip } from '../support/tenant.ts'
import { DESK, NOW, PEOPLE } from './desk.ts'
import { recordsOf } from './records.ts'

const PATIENCE_MS = 300_000

const UNFINISHED = `
  SELECT false AS stuck FROM pa24.inbox WHERE state IN ('new', 'gathering')
  UNION ALL SELECT state = 'queued' AND setbacks > 0 FROM pa24.turn WHERE state <> 'ended'
  UNION ALL SELECT false FROM pa24.outbox WHERE settled_at IS NULL AND next_try_at <= $1`

/** Starts the server of a new world on the fixed clock, and lays the desk. */
export async function layDesk(world) {
  const { feishu, pa24 } = world
  await feishu.faults({ now_ms: Date.parse(local(NOW)) })
  await equip(world, { settings: { timeZone: 'Asia/Shanghai' } })
  for (const { busy, ...person } of PEOPLE) {
    await feishu.people.add(person)
    if (busy) await feishu.calendar.busy(person.open_id, ...busy)
  }
  await pa24.serve('--manual-clock', local(NOW))
  await feishu.connected()
  await arrange(world, DESK)
}

/** Starts dsh with `settings` as its own. */
export async function startDsh({ dsh, home, attached }, settings) {
  await dsh.installShared()
  writeFileSync(join(home.dsh, 'settings.yaml'), JSON.stringify(settings))
  await dsh.start()
  await attached()
}

/** `answer` brings about the answer. By default the owner writes the case's messages, each once the last is answered. */
export async function play(world, { given, say, confirms }, answer = () => write(world, say)) {
  await arrange(world, given)
  const [before, earlier] = [await recordsOf(world), await wordsOf(world)]
  const saidBesides = (await answer()) ?? []
  await rest(world)
  if (confirms) await confirmAll(world)
  const later = await wordsOf(world)
  const [messages, notices] = ['messages', 'notices'].map((kind) => later[kind].slice(earlier[kind].length))
  const nameOf = (id) => PEOPLE.find(({ open_id }) => open_id === id.replace('oc_', 'ou_'))?.name ?? id
  const toOthers = messages.filter(({ chat_id }) => chat_id !== OWNER_CHAT)
  return {
    before,
    after: await recordsOf(world),
    said: [...saidBesides, ...messages.filter(({ chat_id }) => chat_id === OWNER_CHAT).map(({ text }) => text)],
    reached: [
      ...toOthers.map(({ chat_id, text }) => ({ to: nameOf(chat_id), what: 'message', text })),
      ...notices
        .filter(({ to }) => to !== OWNER)
        .map(({ to, what, summary }) => ({ to: nameOf(to), what, text: summary })),
    ],
  }
}

const wordsOf = async ({ feishu }) => ({ messages: await feishu.sent(), notices: await feishu.notices() })

async function arrange(world, calls) {
  for (const one of calls) {
    if ((await world.pa24.call('pa24_work', one)).proposal) await confirmAll(world)
  }
  await rest(world)
}

async function confirmAll(world) {
  const waiting = await world.ledger(`SELECT id FROM pa24.proposal WHERE state = 'waiting' ORDER BY id`)
  await write(
    world,
    waiting.map(({ id }) => `确认 C-${id}`),
  )
}

async function write(world, lines) {
  for (const line of lines) {
    const { message_id } = await world.feishu.message(line)
    const stored = () => world.ledger('SELECT FROM pa24.inbox WHERE platform_id = $1', [message_id])
    await eventually('the message to be stored', async () => (await stored()).length)
    await rest(world)
  }
}

/** The clock stands still, so what waits for a later try would wait for ever. */
async function rest({ pa24, ledger }) {
  for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline; await sleep(50)) {
    await pa24.clock(local(NOW))
    const unfinished = await ledger(UNFINISHED, [local(NOW)])
    if (unfinished.length === 0) return
    if (unfinished.some(({ stuck }) => stuck))
      throw new Error('The model could not be used. Check its address, name and key.')
  }
  throw new Error(`The assistant was still at work after ${PATIENCE_MS / 1000} s.`)
}
