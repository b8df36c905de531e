// A note of 50 photos of 12 megapixels, from Feishu to its review card, while reminders fall due. Linux only.

import { readdirSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { eventually } from '../support/eventually.ts'
import { photo, photoMessage, VISION, withVisionModel } from '../support/photos.ts'
import { calls, tool } from '../support/script.ts'
import { equip } from '../support/tenant.ts'
import { FEISHU_SETTINGS, startWorld } from '../support/world.ts'
import { row, spread } from './figures.ts'
import { readProc } from './machine.ts'
import { create } from './reminders.ts'

const PAGES = Number(process.env.PA24_BENCH_PAGES ?? 50)
const BATCH = 4
const TITLE = '五十页'
const LIMIT_MB = 200
const LIMIT_MS = 600_000
/** Reminders fall due this far apart, for longer than the note should take. */
const [EVERY_MS, REMINDERS] = [500, 10 * PAGES]

export async function run(t) {
  const world = await startWorld({
    settings: FEISHU_SETTINGS,
    async beforeStart(world) {
      await equip(world, { settings: { workerModels: { handwriting: VISION } } })
      withVisionModel(world)
    },
  })
  t.after(() => world.close())
  const { feishu, model, pa24, ledger } = world
  const numbers = Array.from({ length: PAGES }, (_, index) => index + 1)
  const messages = []
  for (const number of numbers) messages.push(await photoMessage(world, photo(number)))
  for (let at = 0; at < PAGES; at += BATCH) await model.script(reading(numbers.slice(at, at + BATCH)))

  const first = Date.now() + 2000 + REMINDERS * 20
  const instants = Array.from({ length: REMINDERS }, (_, index) => first + index * EVERY_MS)
  await create(world, 'meanwhile', instants)
  if (Date.now() >= first) throw new Error('The reminders came due while being created. Is the machine busy?')
  await sleep(first - Date.now())

  const memory = watch(await pa24.serving())
  for (const message of ['开始记笔记', ...messages, '拍完了']) await feishu.message(message)
  // The ledger is asked, and seldom, so as not to disturb.
  const sql = "SELECT FROM pa24.outbox WHERE channel = 'feishu' AND state = 'delivered' AND body ->> 'card' LIKE $1"
  await eventually(
    'the review card',
    () => sleep(500).then(async () => (await ledger(sql, [`%${TITLE}%`])).length),
    LIMIT_MS,
  )
  const [ended, { shim, child }] = [Date.now(), memory.stop()]
  const [{ read }] = await ledger('SELECT count(reading)::integer AS read FROM pa24.note_photo')
  if (read !== PAGES) throw new Error(`${read} of ${PAGES} pages were read`)

  const due = instants.filter((instant) => instant < ended)
  const late = await eventually('the reminders', async () => {
    const notices = await world.webhook.received('meanwhile')
    const arrived = new Map(notices.map(({ at_us, body }) => [Number(body.text.match(/#(\d+)#/)[1]), at_us / 1000]))
    return (
      due.every((_, index) => arrived.has(index)) && due.map((instant, index) => Number(arrived.get(index)) - instant)
    )
  })
  const note = `${PAGES} pages of 12 megapixels`
  row(`${note}, first photo to review card, scripted model`, `${((ended - first) / 1000).toFixed(1)} s`)
  row(
    `${note}, peak RSS of the shim plus that of its image children`,
    `${(shim + child).toFixed(0)} MB (${shim.toFixed(0)} + ${child.toFixed(0)})`,
  )
  row(`${note}, lateness of the ${due.length} reminders due meanwhile`, spread(late))
  if (child === 0 || shim + child >= LIMIT_MB) throw new Error(`No child was seen, or the peak is over ${LIMIT_MB} MB`)
}

function reading(numbers) {
  const doubts = [{ kind: 'number', text: '35', region: [100, 100, 500, 200] }]
  const pages = numbers.map((page) => ({
    page,
    transcript: `预算 35 万\n${'下周再议，会后跟进。\n'.repeat(30)}`,
    doubts,
  }))
  const submission = tool('pa24_work', { action: 'note_submit', title: TITLE, summary: '预算', pages })
  return calls('pa24-worker-handwriting-', `第 ${numbers.join(', ')} 页`, submission)
}

/**
 * The kernel's high-water marks, in MB: the shim's, and the largest sum for its children of one moment. Their total is
 * an upper bound, since the two need not peak together and shared pages count twice.
 */
function watch(pid) {
  const peak = (pid) => (Number(readProc(pid, 'status').match(/^VmHWM:\s+(\d+)/m)?.[1] ?? 0) * 1024) / 1e6
  const known = new Map()
  const isChild = (name) => {
    if (!known.has(name)) known.set(name, /^\d+$/.test(name) && readProc(name, 'status').includes(`\nPPid:\t${pid}\n`))
    return known.get(name)
  }
  let child = 0
  const timer = setInterval(() => {
    const pids = readdirSync('/proc').filter(isChild)
    const readers = pids.filter((pid) => readProc(pid, 'cmdline').includes('\0extract\0'))
    child = Math.max(
      child,
      readers.reduce((sum, pid) => sum + peak(pid), 0),
    )
  }, 10).unref()
  return {
    stop() {
      clearInterval(timer)
      return { shim: peak(pid), child }
    },
  }
}
