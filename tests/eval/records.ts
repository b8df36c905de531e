// The ledger as cases speak of it: a flat record for each thing that the owner keeps, by its id. Times are the owner's,
// and leave out the year of the desk.

import { succeeded } from '../support/process.ts'
import { NOW } from './desk.ts'

const MONTH = { from: `${NOW.slice(0, 7)}-01`, to: `${NOW.slice(0, 7)}-31` }

const local = (column) => `to_char(${column} AT TIME ZONE INTERVAL '8 hours', 'YYYY-MM-DD"T"HH24:MI')`
const moment = (name) => `coalesce(${name}_day::text, ${local(`${name}_at`)})`
const nameOf = (column) => `(SELECT name FROM pa24.person WHERE id = ${column})`
/** A reminder that follows a task or an event is part of that. */
const rings = (subject, id) => `(
  SELECT ${local('min(next_at)')} FROM pa24.reminder
  WHERE state = 'active' AND manner->'follows'->'subject'->>'${subject}' IN (${id}))`

const KINDS = {
  reminder: `SELECT 'R-' || id AS id, text, state, ${local('next_at')} AS next, manner->'nag' <> 'null' AS nags
    FROM pa24.reminder WHERE NOT manner ? 'follows'`,
  quiet: `SELECT 'quiet' AS id, value::text FROM pa24.quiet`,
  task: `SELECT 'T-' || id AS id, title, notes, state, ${moment('due')} AS due, repeat IS NOT NULL AS repeats,
      (SELECT title FROM pa24.task_project WHERE id = project) AS project, ${nameOf('assignee')} AS assignee,
      ${nameOf('waiting_for')} AS "waitingFor", ${moment('follow_up')} AS "followUp",
      estimate_minutes AS estimate, ${rings('task', `'T-' || t.id`)} AS rings
    FROM pa24.task t`,
  project: `SELECT 'G-' || id AS id, title, due, is_closed AS closed FROM pa24.task_project`,
  event: `SELECT 'E-' || id AS id, title, cancelled, over_at IS NULL AS endless, details->>'location' AS location,
      details->>'description' AS notes, details ? 'free' AS free, ${rings('event', `'E-' || e.id`)} AS rings,
      jsonb_path_query_array(details, '$.attendees[*].name') AS attendees
    FROM pa24.event e`,
  memo: `SELECT 'M-' || id AS id, concat_ws(E'\\n', title, text) AS text FROM pa24.memo`,
  digest: `SELECT 'D-' || id AS id, kind AS of, state, suggests FROM pa24.digest_plan`,
  proposal: `SELECT 'C-' || id AS id, preview FROM pa24.proposal WHERE state = 'waiting'`,
}

const ALL = Object.entries(KINDS)
  .map(([kind, rows]) => `SELECT '${kind}' AS kind, to_json(r) AS fields FROM (${rows}) r`)
  .join(' UNION ALL ')

/** A schedule can be stored in several forms, so the product is asked what each comes to. */
const EXPANSIONS = [{ action: 'reminder_list' }, { action: 'calendar_query', ...MONTH }, { action: 'digest_list' }]

export async function recordsOf({ ledger, pa24 }) {
  const lines = succeeded(
    await pa24.run(['call', 'pa24_work', '-'], EXPANSIONS.map((one) => JSON.stringify(one)).join('\n')),
  )
  const [{ reminders }, { events }, { digests }] = lines
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  const expanded = {
    reminder: (id) => ({ repeats: reminders.find((one) => one.id === id)?.repeats ?? null }),
    event: (id, { title }) => ({
      times: events.filter((one) => one.id.split('@')[0] === id).map((one) => timeOf(one, title)),
    }),
    digest(id) {
      const { next = null, description = null } = digests.find((one) => one.id === id) ?? {}
      return { next, repeats: description }
    },
  }
  return Object.fromEntries(
    (await ledger(ALL)).map(({ kind, fields: { id, ...fields } }) => {
      const all = Object.entries({ kind, ...fields, ...expanded[kind]?.(id, fields) })
      return [id, Object.fromEntries(all.map(([name, value]) => [name, short(value)]))]
    }),
  )
}

/** With its own title, if it differs from its series in that. */
function timeOf({ start, end, all_day, title }, usualTitle) {
  const [from, to] = [short(start), short(end)]
  const time = all_day ? `${from}..${to}` : `${from}-${to.replace(from.slice(0, 6), '')}`
  return title === usualTitle ? time : `${time} ${title}`
}

/** `2027-03-04T15:00:00+08:00` is `03-04 15:00`. Anything but a time or a date stays as it is. */
function short(value) {
  const [, year, day, time] =
    (typeof value === 'string' && value.match(/^(\d{4}-)(\d\d-\d\d)(?:T(\d\d:\d\d).*)?$/)) || []
  return day ? `${NOW.startsWith(year) ? '' : year}${day}${time ? ` ${time}` : ''}` : value
}
