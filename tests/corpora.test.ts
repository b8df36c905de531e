// Outside test sets, through the component. They are not in this repository: PA24_CORPORA names their folder.

import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, before, describe, test } from 'node:test'
import { makeWorld } from './support/world.ts'

const folder = process.env.PA24_CORPORA
const MONTHS = ['正', '二', '三', '四', '五', '六', '七', '八', '九', '十', '冬', '腊']

describe('corpora', { skip: !folder && 'PA24_CORPORA is not set' }, () => {
  let world
  before(async () => {
    world = await makeWorld()
  })
  after(() => world.close())

  const rows = (name) =>
    readFileSync(join(folder, `${name}.jsonl`), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
  /** The output of `pa24 when`, or no occurrences and the cause. */
  async function when(...args) {
    const { code, stdout, stderr } = await world.pa24.run(['when', '--json', ...args])
    return code === 0 ? JSON.parse(stdout) : { occurrences: [], stderr }
  }

  test('recurrence', async () => {
    for (const { id, rrule, start_at, time_zone, count, expect } of rows('recurrence')) {
      const { occurrences } = await when(
        '--rrule',
        rrule,
        '--start-at',
        start_at,
        '--zone',
        time_zone,
        '--count',
        `${count}`,
      )
      assert.deepEqual(occurrences.map(Date.parse), expect.map(Date.parse), id)
    }
  })

  test('lunar dates', async () => {
    for (const { id, year, month, leap, day, expect, missing, last_day } of rows('lunar')) {
      const phrase = `${year}年农历${leap ? '闰' : ''}${MONTHS[month - 1]}月${day}日`
      const { occurrences, notes, stderr } = await when(phrase, '--now', '2027-01-01T00:00', '--zone', 'Asia/Shanghai')
      assert.equal(occurrences[0]?.slice(0, 10), expect ?? last_day, id)
      if (missing === 'day') assert.equal(notes.length, 1, id)
      if (missing === 'month') assert.match(stderr, /闰|leap/, id)
    }
  })

  test('every workday of 2024 to 2027', async () => {
    const listed = new Map(rows('cn-workdays').map(({ date, workday }) => [date, workday]))
    const expected = []
    for (const day = new Date('2024-01-01'); day < new Date('2028-01-01'); day.setUTCDate(day.getUTCDate() + 1)) {
      const date = day.toISOString().slice(0, 10)
      if (listed.get(date) ?? day.getUTCDay() % 6 > 0) expected.push(date)
    }
    const { occurrences, guess } = await when(
      '每个工作日',
      '--now',
      '2024-01-01T00:00',
      '--count',
      `${expected.length}`,
    )
    assert.deepEqual([occurrences.map((time) => time.slice(0, 10)), guess], [expected, false])
  })

  for (const language of ['zh', 'en']) {
    test(`98% of time phrases in ${language}`, async (t) => {
      const [cases, wrong] = [rows('when').filter(({ lang }) => lang === language), []]
      for (const { text, now, time_zone, expect } of cases) {
        const [first = ''] = (await when('--now', now, '--zone', time_zone, '--', text)).occurrences
        if (!expect.some((time) => first.startsWith(time))) wrong.push(`${text}: ${first}`)
      }
      t.diagnostic(`${cases.length - wrong.length} of ${cases.length}`)
      assert.ok(cases.length > 0 && wrong.length <= cases.length / 50, wrong.join('\n'))
    })
  }
})
