// Queries and digests on a ledger with years of tasks and events.

import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { local, startServer } from '../support/server.ts'
import { ms, row, spread, timeCalls } from './figures.ts'

const COUNT = 50_000
const SERIES = 300
const OPEN = 3_000
const NOW = Date.parse(local('2027-03-01T08:00'))
const [HOUR, DAY] = [3_600_000, 86_400_000]
const WORDS = ['预算', '评审', '合同', '招聘', '发布', '客户', 'roadmap', '复盘', '培训', '采购', 'sync']
const title = (index) => `${WORDS[index % 11]}${WORDS[index % 7]} ${index}`
const date = (days) => new Date(NOW + days * DAY).toISOString().slice(0, 10)

export async function run(t) {
  const world = await startServer(t)
  await time(world, 'empty', {
    task_query: () => ({}),
    calendar_today: () => ({}),
    digest_build: () => ({ kind: 'morning' }),
  })
  await fill(world)
  await time(world, '50,000 of each', {
    task_query: () => ({}),
    'task_query, by words': (index) => ({ query: WORDS[index % 11] }),
    'task_query, done last month': () => ({ state: 'done', when: '上个月' }),
    'task_query, all, by words': (index) => ({ state: 'all', query: title(index) }),
    project_list: () => ({}),
    calendar_today: (index) => ({ day: date(index % 30) }),
    'calendar_query, a week': (index) => ({ from: date(index - 100), to: date(index - 93) }),
    'calendar_query, by words': (index) => ({ query: WORDS[index % 11] }),
    'calendar_free, a week': (index) => ({ from: date(1 + (index % 30)), to: date(8 + (index % 30)) }),
    'digest_build, morning': () => ({ kind: 'morning' }),
    'digest_build, evening': () => ({ kind: 'evening' }),
    'digest_build, weekly': () => ({ kind: 'weekly' }),
    'digest_build, prep': () => ({ kind: 'prep' }),
    task_create: (index) => ({ title: title(index), due: '明天下午3点' }),
    calendar_create: (index) => ({ title: title(index), start: `${date(index)}T23:00`, allow_conflict: true }),
    memo_save: (index) => ({ text: `${title(index)}：下周讨论` }),
    memo_find: (index) => ({ query: WORDS[index % 11] }),
  })
  for (const line of ['今天有什么安排', '待办']) {
    const times = []
    while (times.length < 200) {
      const began = performance.now()
      await world.pa24.request('say', { line })
      times.push(performance.now() - began)
    }
    row(`${line}, on the socket, 50,000 of each`, spread(times))
  }
}

async function time(world, when, measures) {
  for (const [name, fields] of Object.entries(measures)) {
    const calls = Array.from({ length: 201 }, (_, index) => ({ action: name.split(',')[0], ...fields(index) }))
    row(`${name}, ${when}`, spread((await timeCalls(world, 'pa24_work', calls)).slice(1)))
  }
}

/** Ten years of events, one of them ahead, and a task for each. A tenth of the series still run. */
async function fill(world) {
  const stamp = (at) => new Date(at).toISOString().replace(/[-:]|\.\d+/g, '')
  const events = Array.from({ length: COUNT }, (_, index) => {
    const start = NOW + (365 - Math.floor((index * 3650) / COUNT)) * DAY + (1 + (index % 10)) * HOUR
    const place = index / Math.floor(COUNT / SERIES)
    const end = place % 10 ? `;UNTIL=${stamp(start + 300 * DAY)}` : ''
    const rule = Number.isInteger(place) ? [`RRULE:FREQ=WEEKLY${end}`] : []
    const lines = [
      `UID:${index}@bench`,
      `SUMMARY:${title(index)}`,
      `DTSTART:${stamp(start)}`,
      `DTEND:${stamp(start + HOUR / 2)}`,
    ]
    return ['BEGIN:VEVENT', ...lines, ...rule, 'END:VEVENT'].join('\r\n')
  })
  const file = join(world.home.folder, 'bench.ics')
  writeFileSync(file, ['BEGIN:VCALENDAR', 'VERSION:2.0', ...events, 'END:VCALENDAR', ''].join('\r\n'))
  for (const args of [
    ['import', file],
    ['export', `${file}.out`],
  ]) {
    const began = performance.now()
    await world.pa24.json('calendar', ...args, '--json')
    row(`\`pa24 calendar ${args[0]}\`, 50,000 events`, ms(performance.now() - began))
  }

  const open = Array.from({ length: OPEN }, (_, index) => ({
    action: 'task_create',
    title: title(index),
    due: index % 3 ? date((index % 300) - 30) : undefined,
    project: `项目${index % 40}`,
    waiting_for: index % 50 ? undefined : `同事${index % 7}`,
  }))
  await timeCalls(world, 'pa24_work', open)
  await world.ledger(
    `INSERT INTO pa24.task (title, state, due_at, project, created_at, closed_at)
     SELECT (SELECT title FROM pa24.task WHERE id = 1 + n % ${OPEN}), 'done', at, 1 + n % 40, at, at
     FROM generate_series(1, ${COUNT - OPEN}) n, LATERAL (SELECT $1::timestamptz - n * interval '100 minutes') past (at)`,
    [new Date(NOW)],
  )
  await world.ledger('ANALYZE')
}
