// What people do in Feishu's own client, and what the tenant then holds (docs/simulator.md).

import { eventually } from './eventually.ts'

export const OWNER = 'ou_owner'

const isDate = (time) => /^\d{4}-\d\d-\d\d$/.test(time)
/** A time without an offset is on the clock of Shanghai, and a date is its midnight in UTC. */
const millis = (time) => Date.parse(/T[\d:]+$/.test(time) ? `${time}+08:00` : time)
const due = (time) => (time ? { timestamp: String(millis(time)), is_all_day: isDate(time) } : undefined)
const seconds = (time) => String(millis(time) / 1000)

/** Each action takes `{ by, push }` last: who acts (the owner), and whether subscribers hear of it (they do). */
export function peopleOf(control) {
  const holdings = () => control('GET', 'feishu/holdings')
  const switches = () => control('POST', 'feishu/faults', {})

  /** Any call on tasks, calendars, documents or contacts. Resolves to its `data` once its events are acknowledged. */
  async function act(method, path, body?, { by = OWNER, push = true, query = {} } = {}) {
    const url = `feishu/as/${by}${path}?${new URLSearchParams({ ...query, push: String(push) })}`
    const { data, pushed } = await control(method, url, body)
    await eventually('the events to be acknowledged', async () => {
      const acks = pushed.length ? (await control('GET', 'feishu')).acks : []
      return pushed.every((id) => acks.some(({ message_id }) => message_id === id))
    })
    return data
  }

  const patchTask = (guid, task, how) =>
    act('PATCH', `/task/v2/tasks/${guid}`, { task, update_fields: Object.keys(task) }, how)

  const events = '/calendar/v4/calendars/primary/events'
  async function span(start, end, timezone = 'Asia/Shanghai') {
    if (!isDate(start)) {
      return { start_time: { timestamp: seconds(start), timezone }, end_time: { timestamp: seconds(end), timezone } }
    }
    const past = (await switches()).all_day_end === 'exclusive' ? 86_400_000 : 0
    const date = new Date(millis(end ?? start) + past).toISOString().slice(0, 10)
    return { start_time: { date: start }, end_time: { date } }
  }
  async function addEvent({ start, end, timezone, attendees = [], ...fields }, how?) {
    const { event } = await act('POST', events, { ...fields, ...(await span(start, end, timezone)) }, how)
    const invited = attendees.map((user_id) => ({ type: 'user', user_id }))
    if (invited.length) await act('POST', `${events}/${event.event_id}/attendees`, { attendees: invited }, how)
    return event
  }

  return {
    act,
    holdings,
    /** What Feishu itself has told people of tasks and events. */
    notices: async () => (await holdings()).notices,
    tasks: {
      /** Those not deleted. */
      all: async () => (await holdings()).tasks.filter(({ deleted }) => !deleted),
      /** `due` is a time or a date, and `list` a task list's guid. Other fields are Feishu's. */
      async add({ due: time, list, assignees = [OWNER], ...fields }, how?) {
        const members = assignees.map((id) => ({ id, role: 'assignee' }))
        const tasklists = list ? [{ tasklist_guid: list }] : []
        return (await act('POST', '/task/v2/tasks', { due: due(time), members, tasklists, ...fields }, how)).task
      },
      complete: async (guid, how?) =>
        patchTask(guid, { completed_at: String((await switches()).now_ms ?? Date.now()) }, how),
      reopen: (guid, how?) => patchTask(guid, { completed_at: '0' }, how),
      /** To a time, to a date, or with null to none. */
      move: (guid, time, how?) => patchTask(guid, { due: due(time) }, how),
      rename: (guid, summary, how?) => patchTask(guid, { summary }, how),
      remove: (guid, how?) => act('DELETE', `/task/v2/tasks/${guid}`, undefined, how),
    },
    calendar: {
      /** Everybody's events, series and changed occurrences, but for the cancelled. */
      all: async () => (await holdings()).events.filter(({ cancelled }) => !cancelled),
      /** The standing occurrences in a person's calendar, in order. */
      async view(from, to, how = {}) {
        const query = { start_time: seconds(from), end_time: seconds(to) }
        const { items = [] } = await act('GET', `${events}/instance_view`, undefined, { ...how, query })
        const start = ({ start_time }) => Number(start_time.timestamp ?? seconds(start_time.date))
        return items.filter(({ status }) => status !== 'cancelled').sort((one, other) => start(one) - start(other))
      },
      /** `start` and `end` are times, or the first and last dates. `attendees` are open ids. Other fields are Feishu's. */
      add: addEvent,
      /** The id of the occurrence that the series puts at `start`. */
      occurrence: (seriesId, start) => seriesId.replace(/_0$/, `_${seconds(start)}`),
      move: async (id, start, end, how?) => act('PATCH', `${events}/${id}`, await span(start, end), how),
      rename: (id, summary, how?) => act('PATCH', `${events}/${id}`, { summary }, how),
      remove: (id, how?) => act('DELETE', `${events}/${id}`, undefined, how),
      reply: (id, rsvp_status, how?) => act('POST', `${events}/${id}/reply`, { rsvp_status }, how),
      busy: (person, start, end) => addEvent({ summary: 'busy', start, end }, { by: person }),
    },
    documents: {
      /** Those not deleted. */
      all: async () => (await holdings()).documents.filter(({ deleted }) => !deleted),
      /** Takes any of `title`, `text`, `append`, `replace: [old, new]`, `replace_image` and `deleted`. */
      edit: (token, changes) => control('POST', 'feishu/document/edit', { token, ...changes }),
    },
    people: {
      all: async () => (await holdings()).contacts.people,
      /** Takes a name, or a person's fields. Resolves to the person, with an `open_id`. */
      add: (person) => control('POST', 'feishu/person', typeof person === 'string' ? { name: person } : person),
      /** A message's fields, with each `@name` of these people in `text` as a mention. */
      mention(text, ...people) {
        const mentions = people.map(({ open_id, name }, index) => ({ key: `@_user_${index + 1}`, id: open_id, name }))
        return { text: mentions.reduce((written, { key, name }) => written.replace(`@${name}`, key), text), mentions }
      },
    },
  }
}
