// `pa24 calendar import` and `export`. The finer points of the format are tested in crates/ical.

import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { succeeded } from './support/process.ts'
import { startServer } from './support/server.ts'
import { startConnected } from './support/tenant.ts'

const ENGLISH = { language: 'en' }

const event = (...lines) => ['BEGIN:VEVENT', ...lines, 'END:VEVENT']
const calendar = (...parts) => ['BEGIN:VCALENDAR', 'VERSION:2.0', ...parts.flat(), 'END:VCALENDAR', ''].join('\r\n')
const counts = ({ added, updated, unchanged, skipped }) => [added, updated, unchanged, skipped]

const standUp = (...more) =>
  event(
    'UID:stand-up',
    'SUMMARY:站会\\, daily',
    'DTSTART;TZID=Eastern Standard Time:20270312T090000',
    'DURATION:PT15M',
    'RRULE:FREQ=DAILY;UNTIL=20270315',
    'EXDATE;TZID=Eastern Standard Time:20270313T090000',
    'ATTENDEE;CN=张三:mailto:zhang@example.com',
    ...more,
  )
const moved = (day, to) =>
  event(
    'UID:stand-up',
    `RECURRENCE-ID;TZID=Eastern Standard Time:202703${day}T090000`,
    'SUMMARY:Moved',
    `DTSTART:202703${to}T080000Z`,
    `DTEND:202703${to}T090000Z`,
  )
const holiday = event('DTSTART;VALUE=DATE:20270308', 'SUMMARY:Holiday', 'TRANSP:TRANSPARENT', 'STATUS:TENTATIVE')
const WEEK = calendar(moved(15, 16), standUp('SEQUENCE:1'), holiday, 'BEGIN:VTODO', 'SUMMARY:Milk', 'END:VTODO')
const INSTANCES = [
  '2027-03-08 2027-03-09 Holiday',
  '2027-03-12T14:00Z 2027-03-12T14:15Z 站会, daily',
  '2027-03-14T13:00Z 2027-03-14T13:15Z 站会, daily',
  '2027-03-16T08:00Z 2027-03-16T09:00Z Moved',
]

function commands({ pa24, work, ledger }) {
  const run = (input) => pa24.run(['calendar', 'import', '-', '--json'], input)
  const show = (time) => (time.includes('T') ? `${new Date(time).toISOString().slice(0, 16)}Z` : time)
  // A query gives an all-day event's last day, and iCalendar the day after.
  const exclusive = (end) => (end.includes('T') ? end : new Date(Date.parse(end) + 864e5).toISOString().slice(0, 10))
  return {
    run,
    take: async (input) => JSON.parse(succeeded(await run(input))),
    give: async () => succeeded(await pa24.run(['calendar', 'export'])),
    empty: () => ledger('TRUNCATE pa24.event CASCADE'),
    /** What `calendar_query` finds in those years, as `start end title`. */
    async instances(first = 2027, last = first) {
      const found = new Map()
      for (let year = first; year <= last; year++) {
        const span = { from: `${year}-01-01T00:00:00Z`, to: `${year + 1}-01-01T00:00:00Z` }
        for (let offset = 0; offset !== undefined; ) {
          const page = await work('calendar_query', { ...span, offset, limit: 100 })
          for (const { id, start, end, title } of page.events)
            found.set(id, `${show(start)} ${show(exclusive(end))} ${title}`)
          offset = page.next_offset
        }
      }
      return [...found.values()].sort()
    },
  }
}

test('import and export', async (t) => {
  const server = await startServer(t, { settings: ENGLISH })
  const { run, take, give, empty, instances } = commands(server)

  await t.test('a file gives its instances, and names what is skipped', async () => {
    const summary = await take(WEEK)
    assert.deepEqual(counts(summary), [2, 0, 0, 1])
    assert.deepEqual(summary.skipped_items, [{ line: 26, text: '“Milk” is a VTODO, not an event.' }])
    assert.deepEqual(await instances(), INSTANCES)
  })

  await t.test('the same again adds nothing, however it is saved', async () => {
    for (const copy of [
      WEEK,
      `\ufeffMy week\n\n${WEEK.replaceAll('\r', '')}`,
      Buffer.from(`\ufeff${WEEK}`, 'utf16le'),
    ]) {
      assert.deepEqual(counts(await take(copy)), [0, 0, 2, 1])
    }
  })

  await t.test('an export comes back the same, also into an empty ledger', async () => {
    const text = await give()
    assert.match(text, /BEGIN:VTIMEZONE\r\nTZID:America\/New_York\r\n/)
    assert.match(text, /STATUS:TENTATIVE\r\nTRANSP:TRANSPARENT/)
    assert.deepEqual(counts(await take(text)), [0, 0, 2, 0])
    await empty()
    assert.deepEqual(counts(await take(text)), [2, 0, 0, 0])
    assert.deepEqual(await instances(), INSTANCES)
    const file = join(server.home.state, 'out.ics')
    assert.equal((await server.pa24.json('calendar', 'export', file, '--json')).exported, 2)
    assert.equal(readFileSync(file, 'utf8'), text)
  })

  await t.test('one instance joins its series, an older copy is skipped, and a newer one updates', async () => {
    assert.deepEqual(counts(await take(calendar(moved(12, 11)))), [0, 1, 0, 0])
    assert.deepEqual(await instances(), INSTANCES.with(1, '2027-03-11T08:00Z 2027-03-11T09:00Z Moved'))
    assert.match((await take(calendar(standUp('SEQUENCE:0')))).skipped_items[0].text, /older/)
    assert.deepEqual(counts(await take(calendar(standUp('SEQUENCE:2', 'STATUS:CANCELLED')))), [0, 1, 0, 0])
    assert.deepEqual(await instances(), [INSTANCES[0]])
  })

  await t.test('an instance stands alone until its series comes', async () => {
    await empty()
    await take(calendar(moved(15, 16).toSpliced(1, 0, 'SEQUENCE:3')))
    assert.deepEqual(await instances(), [INSTANCES[3]])
    assert.deepEqual(counts(await take(WEEK)), [1, 1, 0, 1])
    assert.deepEqual(await instances(), INSTANCES)
  })

  await t.test('a change made here outlasts the same file', async () => {
    await empty()
    await take(calendar(holiday))
    const [{ id }] = await server.ledger('SELECT id FROM pa24.event')
    await server.work('calendar_update', { id: `E-${id}`, title: 'Day off' })
    assert.deepEqual(counts(await take(calendar(holiday))), [0, 0, 1, 0])
    assert.deepEqual(await instances(), ['2027-03-08 2027-03-09 Day off'])
  })

  await t.test("the assistant's own events are exported, and no file overwrites them", async () => {
    await empty()
    await server.work('calendar_create', { title: 'a;b\\n,c', start: '每周一10点' })
    await server.work('calendar_create', { title: '打卡', start: '每个工作日8点半' })
    const [before, text] = [await instances(), await give()]
    assert.ok(before.length > 200)
    assert.deepEqual(counts(await take(text)), [0, 0, 2, 0])
    assert.deepEqual(counts(await take(text.replace('打卡', '改了'))), [0, 0, 1, 1])
    await empty()
    await take(text)
    assert.deepEqual(await instances(), before)
  })

  await t.test('a long file goes in whole or not at all', async () => {
    await empty()
    const many = Array.from({ length: 2500 }, (_, n) => event(`UID:${n}`, 'DTSTART:20200305T100000Z', `SUMMARY:${n}`))
    const { code, stderr } = await run(calendar(...many, event('DTSTART;TZID=Mars:20270305T100000')))
    assert.equal(code, 1)
    assert.match(stderr, /Nothing was imported\. Line 12504: The zone “Mars” is unknown/)
    assert.deepEqual(await server.ledger('SELECT id FROM pa24.event'), [])
    assert.deepEqual(counts(await take(calendar(...many))), [2500, 0, 0, 0])
    assert.equal(new Set((await give()).match(/^UID:.*/gm)).size, 2500)
  })

  await t.test('a file that is too large or missing is refused, and no spool is left', async () => {
    const file = join(server.home.state, 'large.ics')
    assert.match((await server.pa24.run(['calendar', 'import', file])).stderr, /large\.ics: No such file/)
    writeFileSync(file, '')
    truncateSync(file, 64 * 2 ** 20 + 1)
    assert.match((await server.pa24.run(['calendar', 'import', file])).stderr, /over 64 MiB/)
    assert.ok(!readdirSync(server.home.state).some((name) => name.startsWith('transfer-')))
  })

  // Python's icalendar 7.3.3 with recurring-ical-events 3.10.3 gave these instances, up to 2027. It needed the two display
  // names as IANA names, one misplaced quotation mark removed, and the UNTIL of the all-day series as its date in Berlin.
  const EXPECTED = [
    ['apple-status', 2022, 2022, 3, '070521f626bc3415'],
    ['apple-us-holidays', 2002, 2027, 715, 'fe9dd904fb3e5ca6'],
    ['google-all-day-moved', 2024, 2024, 3, 'b25fbe2322997406'],
    ['google-exdate-moved', 2017, 2017, 8, 'a44eb2e2245f4635'],
    ['google-moved-instance', 2016, 2016, 4, '41550a39e6a3fb36'],
    ['google-override-before-master', 2026, 2026, 3, 'c08a18d6c29e10a3'],
    ['outlook-all-day-moved', 2026, 2026, 52, '9bd07a227efa6d61'],
    ['outlook-display-name-zones', 2020, 2021, 90, '4982b8b16240e083'],
    ['outlook-windows-zones', 2020, 2021, 372, '1578eade05c07640'],
  ]
  const folder = process.env.PA24_CORPORA
  await t.test('files from Google, Outlook and Apple', { skip: !folder && 'PA24_CORPORA is not set' }, async () => {
    for (const [name, first, last, count, digest] of EXPECTED) {
      const original = readFileSync(join(folder, 'ics', `${name}.ics`))
      for (const source of [async () => original, give]) {
        const text = await source()
        await empty()
        assert.equal((await take(text)).skipped, 0, name)
        const again = await take(text)
        assert.deepEqual([again.added, again.updated], [0, 0], name)
        const found = (await instances(first - 1, Math.min(last + 1, 2027))).filter((line) => line < '2028')
        const sum = createHash('sha256').update(found.join('\n')).digest('hex').slice(0, 16)
        assert.deepEqual([found.length, sum], [count, digest], `${name}:\n${found.slice(0, 60).join('\n')}`)
      }
    }
  })
})

test('in feishu mode an import reaches nobody, and a day is the same day west of Greenwich', async (t) => {
  const server = await startConnected(t, { settings: { ...ENGLISH, timeZone: 'America/Los_Angeles' } })
  const { take, instances } = commands(server)
  const before = await server.feishu.metered()
  assert.match((await take(WEEK)).summary, /none went to Feishu/)
  await server.settle()
  assert.deepEqual(await server.feishu.metered(), before)
  assert.deepEqual(await instances(), INSTANCES)
})
