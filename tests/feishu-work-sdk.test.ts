// Feishu's own SDK makes the calls on tasks, calendars, documents and contacts.

import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import { test } from 'node:test'
import lark from '@larksuiteoapi/node-sdk'
import { eventually } from './support/eventually.ts'
import { startWithSdk } from './support/sdk.ts'
import { OWNER } from './support/simulator.ts'

const NOW = Date.parse('2027-03-01T08:00+08:00')
const seconds = (time) => String(Date.parse(`${time}+08:00`) / 1000)
const span = (start, end) => ({ start_time: { timestamp: seconds(start) }, end_time: { timestamp: seconds(end) } })
const refused = (call, code) => assert.rejects(call, (error) => assert.equal(error.response?.data.code, code) ?? true)
const told = async (feishu) => (await feishu.notices()).map(({ to, what }) => `${to} ${what}`)

async function start(t) {
  const world = await startWithSdk(t)
  const { control, feishu } = world
  await feishu.faults({ now_ms: NOW })
  const owner = lark.withUserAccessToken((await control('POST', 'feishu/account/token', {})).access_token)
  await feishu.people.add({ open_id: 'ou_li', name: '李四', department: '法务部' })
  return { ...world, owner, ...(await control('POST', 'feishu/account/places', {})) }
}

async function pages(iterator) {
  const all = []
  for await (const page of await iterator) all.push(page)
  return all
}

/** The events of one type that reach the SDK. */
async function listen(t, { options, feishu }, type) {
  const [heard, socket] = [[], new lark.WSClient(options)]
  t.after(() => socket.close({ force: true }))
  const eventDispatcher = new lark.EventDispatcher(options).register({ [type]: (event) => void heard.push(event) })
  await socket.start({ eventDispatcher })
  await feishu.connected()
  return heard
}

test("a task's client_token holds five minutes, for one caller", async (t) => {
  const { client, feishu, owner } = await start(t)
  const create = async (as?) =>
    (await client.task.v2.task.create({ data: { summary: '报告', client_token: 'ten-letters' } }, as)).data.task.guid
  const first = await create()
  await feishu.faults({ now_ms: NOW + 299_000 })
  assert.equal(await create(), first)
  assert.notEqual(await create(owner), first)
  await feishu.faults({ now_ms: NOW + 300_000 })
  assert.notEqual(await create(), first)
  assert.equal((await feishu.tasks.all()).length, 3)
})

test('a task is made, changed, completed once and deleted, and its members are told', async (t) => {
  const { client, feishu } = await start(t)
  const { task } = client.task.v2
  const due = { timestamp: String(Date.parse('2027-03-05T00:00+08:00')), is_all_day: true }
  const data = { summary: '周报', extra: 'ours', due, repeat_rule: 'FREQ=WEEKLY' }
  const path = { task_guid: (await task.create({ data })).data.task.guid }
  const members = [{ id: 'ou_li', role: 'assignee' }]
  await task.addMembers({ path, data: { members } })
  await refused(task.addMembers({ path, data: { members: [{ id: 'ou_nobody', role: 'assignee' }] } }), 1470400)
  const remind = () => task.addReminders({ path, data: { reminders: [{ relative_fire_minute: 30 }] } })
  const [reminder] = (await remind()).data.task.reminders
  await refused(remind(), 1470613)
  await task.removeReminders({ path, data: { reminder_ids: [reminder.id] } })
  const held = (await task.get({ path })).data.task
  assert.deepEqual([held.extra, held.reminders, Number(held.due.timestamp)], ['ours', [], Date.parse('2027-03-04')])

  const complete = () =>
    task.patch({ path, data: { task: { completed_at: `${NOW}` }, update_fields: ['completed_at'] } })
  const { next_task_guid } = (await complete()).data.task
  await refused(complete(), 1470400)
  const next = (await task.get({ path: { task_guid: next_task_guid } })).data.task
  assert.deepEqual([next.status, Number(next.due.timestamp)], ['todo', Date.parse('2027-03-11')])
  assert.equal((await task.patch({ path, data: { task: {}, update_fields: ['extra'] } })).data.task.extra, '')
  await task.removeMembers({ path, data: { members } })
  await task.delete({ path })
  await refused(task.get({ path }), 1470404)
  const kinds = ['assigned', 'completed', 'assigned', 'unassigned'].map((kind) => `ou_li task_${kind}`)
  assert.deepEqual(await told(feishu), kinds)
})

test("the bot sees its list but not the owner's other tasks, through empty pages too", async (t) => {
  const { client, feishu, owner, tasklist_guid, account } = await start(t)
  const { task, tasklist } = client.task.v2
  const own = await feishu.tasks.add({ summary: '私事' })
  for (const summary of ['甲', '乙', '丙']) await feishu.tasks.add({ summary, list: tasklist_guid, extra: 'x' })
  await refused(task.get({ path: { task_guid: own.guid } }), 1470403)
  await refused(task.list(), 99991663)
  await feishu.faults({ page_size: 2, empty_pages: true })
  const found = await pages(task.listWithIterator({}, owner))
  assert.deepEqual(
    found.map(({ items = [] }) => items.map(({ summary }) => summary).join()),
    ['', '私事,甲', '', '乙,丙'],
  )
  await feishu.faults({ page_size: null, empty_pages: false })
  const { items } = (await tasklist.tasks({ path: { tasklist_guid }, params: { completed: false } })).data
  assert.deepEqual(
    items.map(({ summary, extra }) => [summary, extra]),
    [
      ['甲', undefined],
      ['乙', undefined],
      ['丙', undefined],
    ],
  )
  await account.faults({ withheld_scopes: ['task:task:write'] })
  await refused(task.create({ data: { summary: '丁' } }), 99991672)
  await refused(task.create({ data: { summary: '丁' } }, owner), 99991679)
})

test("a person's change to a task is pushed to a subscriber", async (t) => {
  const world = await start(t)
  const { client, feishu, tasklist_guid } = world
  const heard = await listen(t, world, 'task.task.update_user_access_v2')
  const { guid } = (await client.task.v2.task.create({ data: { summary: '甲', tasklists: [{ tasklist_guid }] } })).data
    .task
  await feishu.tasks.rename(guid, '未订阅')
  await client.task.v2.taskV2.taskSubscription()
  await feishu.tasks.move(guid, '2027-03-02T15:00')
  await feishu.tasks.rename(guid, '不推送', { push: false })
  await feishu.tasks.complete(guid)
  await feishu.faults({ no_events_for_created_tasks: true })
  await feishu.tasks.remove(guid)
  assert.deepEqual(
    heard.map(({ task_guid, event_types }) => [task_guid, ...event_types]),
    [
      [guid, 'task_start_due_update'],
      [guid, 'task_completed_update'],
    ],
  )
})

test("an event's key makes one event while it lasts, in the caller's own calendar", async (t) => {
  const { client, feishu, owner } = await start(t)
  const { calendar, calendarEvent } = client.calendar
  const primary = async (as?) => ({
    calendar_id: (await calendar.primary({}, as)).data.calendars[0].calendar.calendar_id,
  })
  const path = await primary(owner)
  assert.notDeepEqual(await primary(), path)
  const call = { path, params: { idempotency_key: randomUUID() }, data: span('2027-03-02T15:00', '2027-03-02T16:00') }
  const create = async () => (await calendarEvent.create(call, owner)).data.event.event_id
  await refused(calendarEvent.create(call), 191002)
  const first = await create()
  assert.equal(await create(), first)
  await feishu.faults({ event_key_repeat: 'refuse' })
  await refused(create(), 190002)
  await feishu.faults({ event_key_ms: 1000, now_ms: NOW + 1000 })
  assert.notEqual(await create(), first)

  for (const [all_day_end, last, read] of [
    ['exclusive', '08', '09'],
    ['inclusive', '09', '09'],
    ['mixed', '09', '10'],
  ]) {
    await feishu.faults({ all_day_end })
    const data = { start_time: { date: '2027-03-08' }, end_time: { date: '2027-03-09' } }
    const { event } = (await calendarEvent.create({ path, data }, owner)).data
    assert.deepEqual(
      [(await feishu.calendar.all()).at(-1).end, event.end_time.date],
      [`2027-03-${last}`, `2027-03-${read}`],
    )
  }
})

test('one occurrence is moved and one cancelled, and the view, the sync and the push all show it', async (t) => {
  const world = await start(t)
  const { client, feishu, owner } = world
  const { calendarEvent } = client.calendar
  const path = { calendar_id: 'primary' }
  const data = {
    summary: '周会',
    recurrence: 'FREQ=WEEKLY;UNTIL=20270322',
    ...span('2027-03-01T10:00', '2027-03-01T11:00'),
  }
  const series = (await calendarEvent.create({ path, data }, owner)).data.event.event_id
  await feishu.calendar.add({ summary: '旧事', start: '2027-01-04T10:00', end: '2027-01-04T11:00' })
  const list = async (params) => (await calendarEvent.list({ path, params }, owner)).data
  const { items, sync_token } = await list({ anchor_time: seconds('2027-03-10T00:00') })
  assert.deepEqual(
    items.map(({ event_id }) => event_id),
    [series],
  )

  const heard = await listen(t, world, 'calendar.calendar.event.changed_v4')
  await refused(calendarEvent.subscription({ path }), 99991663)
  await calendarEvent.subscription({ path }, owner)
  const at = (start) => ({ ...path, event_id: feishu.calendar.occurrence(series, start) })
  const [second, third] = [at('2027-03-08T10:00'), at('2027-03-15T10:00')]
  await calendarEvent.patch({ path: second, data: span('2027-03-09T14:00', '2027-03-09T15:00') }, owner)
  await calendarEvent.delete({ path: third }, owner)
  await refused(calendarEvent.delete({ path: third }, owner), 193003)
  await refused(calendarEvent.get({ path: at('2027-03-16T10:00') }, owner), 193001)
  await eventually('both changes', () => heard.length === 2)
  assert.match(heard[0].calendar_id, /owner@/)

  const starts = (await feishu.calendar.view('2027-03-01', '2027-04-01')).map(({ start_time }) => start_time.timestamp)
  assert.deepEqual(starts, ['2027-03-01T10:00', '2027-03-09T14:00', '2027-03-22T10:00'].map(seconds))
  const params = { start_time: seconds('2027-03-01T00:00'), end_time: seconds('2027-04-10T00:00') }
  await refused(calendarEvent.instanceView({ path, params }, owner), 193103)
  await refused(list({ ...params, sync_token }), 190009)

  await feishu.faults({ page_size: 1 })
  const one = await list({ sync_token })
  const two = await list({ page_token: one.page_token })
  assert.deepEqual(
    [one, two].map(({ items: [item], sync_token }) => [item.event_id, item.status, Boolean(sync_token)]),
    [
      [second.event_id, 'confirmed', false],
      [third.event_id, 'cancelled', true],
    ],
  )
  assert.deepEqual((await list({ sync_token: two.sync_token })).items, [])
  await feishu.faults({ expire_sync_tokens: true })
  await refused(list({ sync_token: two.sync_token }), 190008)
  await calendarEvent.delete({ path: { ...path, event_id: series } }, owner)
  assert.deepEqual(await feishu.calendar.view('2027-03-01', '2027-04-01'), [])
})

test('attendees are told and are busy, and only the organiser changes the event', async (t) => {
  const { client, feishu, owner } = await start(t)
  const { calendarEvent, calendarEventAttendee: attendee, freebusy } = client.calendar
  const data = { summary: '评审', ...span('2027-03-02T15:00', '2027-03-02T16:00') }
  const { event_id } = (await calendarEvent.create({ path: { calendar_id: 'primary' }, data })).data.event
  const path = { calendar_id: 'primary', event_id }
  const attendees = [OWNER, 'ou_li'].map((user_id) => ({ type: 'user', user_id }))
  await attendee.create({ path, data: { attendees: [attendees[0]], need_notification: false } })
  await attendee.create({ path, data: { attendees } })
  await refused(calendarEvent.patch({ path, data: { summary: '改名' } }, owner), 193002)
  await calendarEvent.patch({ path, data: { reminders: [{ minutes: 5 }] } }, owner)
  await calendarEvent.patch({ path, data: { summary: '改名' } })

  await feishu.calendar.busy('ou_li', '2027-03-02T09:00', '2027-03-02T10:00')
  const range = { time_min: '2027-03-02T00:00:00+08:00', time_max: '2027-03-03T00:00:00+08:00' }
  const busy = async () =>
    (await freebusy.list({ data: { ...range, user_id: 'ou_li' } })).data.freebusy_list.map(
      ({ start_time }) => start_time,
    )
  assert.deepEqual(await busy(), ['2027-03-02T07:00:00Z', '2027-03-02T01:00:00Z'])
  const { items } = (await attendee.list({ path })).data
  await attendee.batchDelete({ path, data: { attendee_ids: [items[1].attendee_id] } })
  assert.deepEqual(await busy(), ['2027-03-02T01:00:00Z'])
  const { freebusy_lists } = (await freebusy.batch({ data: { ...range, user_ids: [OWNER] } })).data
  assert.equal(freebusy_lists[0].freebusy_items.length, 1)
  await calendarEvent.delete({ path })
  assert.deepEqual(await told(feishu), [
    'ou_li event_invited',
    'ou_owner event_changed',
    'ou_li event_changed',
    'ou_li event_uninvited',
    'ou_owner event_cancelled',
  ])
})

test('Markdown becomes a document that can be read, edited, listed and deleted', async (t) => {
  const { client, feishu, folder_token, owner } = await start(t)
  const { document, documentBlock, documentBlockChildren, documentBlockDescendant } = client.docx
  const { document_id } = (await document.create({ data: { folder_token, title: '纪要' } })).data.document
  const path = { document_id, block_id: document_id }
  const content =
    '# 决定\n\n**下周**上线\n\n- 甲\n  1. 乙\n- [ ] 丙\n\n| 人 | 事 |\n|---|---|\n| 李四 | 合同 |\n\n![图](a.png)'
  const converted = (await document.convert({ data: { content_type: 'markdown', content } })).data
  const data = { children_id: converted.first_level_block_ids, descendants: converted.blocks }
  const call = { path, data, params: { client_token: randomUUID(), document_revision_id: -1 } }
  await refused(documentBlockDescendant.create(call), 1770001)
  for (const block of converted.blocks) delete block.table?.property.merge_info
  const { children } = (await documentBlockDescendant.create(call)).data
  await documentBlockDescendant.create(call)
  const read = async () => (await document.rawContent({ path }, owner)).data.content
  assert.equal(await read(), '纪要\n决定\n下周上线\n甲\n乙\n丙\n人\n事\n李四\n合同\n')

  const [block_id, file] = [children.at(-1).block_id, Buffer.from('pixels')]
  const upload = { file_name: 'a.png', parent_type: 'docx_image', parent_node: block_id, size: file.length, file }
  const { file_token } = await client.drive.media.uploadAll({ data: upload })
  await documentBlock.patch({ path: { document_id, block_id }, data: { replace_image: { token: file_token } } })
  const requests = [{ block_id, replace_image: { token: file_token, width: 3, height: 2 } }]
  assert.equal(
    (await documentBlock.batchUpdate({ path: { document_id }, data: { requests } })).data.blocks[0].image.width,
    3,
  )
  assert.deepEqual((await feishu.documents.all())[0].images, [
    { token: file_token, block: block_id, name: 'a.png', size: 6 },
  ])

  await documentBlockChildren.batchDelete({ path, data: { start_index: 2, end_index: 6 } })
  const line = { block_type: 2, text: { elements: [{ text_run: { content: '开头' } }] } }
  const prepend = { path, data: { index: 0, children: [line] }, params: { client_token: randomUUID() } }
  await documentBlockChildren.create(prepend)
  await feishu.faults({ block_token_ms: 0, page_size: 4 })
  await documentBlockChildren.create(prepend)
  await feishu.documents.edit(document_id, { replace: ['下周', '明天'], append: '补充' })
  assert.equal(await read(), '纪要\n开头\n开头\n决定\n明天上线\n补充\n')
  assert.equal((await document.get({ path })).data.document.revision_id, 8)
  assert.deepEqual(
    (await pages(documentBlock.listWithIterator({ path }))).map(({ items }) => items.length),
    [4, 2],
  )

  await client.drive.file.uploadAll({ data: { ...upload, parent_type: 'explorer', parent_node: folder_token } })
  const names = async () =>
    (await client.drive.file.list({ params: { folder_token } })).data.files.map(({ name }) => name)
  assert.deepEqual(await names(), ['a.png', '纪要'])
  const request_docs = [{ doc_token: document_id, doc_type: 'docx' }]
  assert.match(
    (await client.drive.meta.batchQuery({ data: { request_docs, with_url: true } })).data.metas[0].url,
    /docx\/dox/,
  )
  await client.drive.file.delete({ path: { file_token: document_id }, params: { type: 'docx' } })
  assert.deepEqual(await names(), ['a.png'])
  await refused(read(), 1770003)
})

test('people are found by the owner by name, and by the bot within its range and scopes', async (t) => {
  const { client, feishu, owner, account } = await start(t)
  const { user, department, scope } = client.contact
  const sales = await feishu.people.add({ name: '张三', department: '销售部' })
  const hidden = await feishu.people.add({ name: '张三', department: '研发部', hidden: true, unreachable: true })
  // The SDK has no method for this call.
  const search = (as?) =>
    client.request({ method: 'GET', url: '/open-apis/search/v1/user', params: { query: '张' } }, as)
  await refused(search(), 99991663)
  const { users } = (await search(owner)).data
  assert.deepEqual(
    users.map(({ open_id }) => open_id),
    [sales.open_id, hidden.open_id],
  )
  const [open, closed] = users.map(({ department_ids: [department_id] }) => ({ department_id }))
  assert.equal((await department.get({ path: open })).data.department.name, '销售部')
  await refused(department.get({ path: closed }), 40004)
  assert.equal((await department.children({ path: { department_id: '0' } }, owner)).data.items.length, 3)
  assert.deepEqual((await scope.list()).data, {
    has_more: false,
    user_ids: [OWNER],
    department_ids: ['od-0', open.department_id],
  })
  assert.equal((await user.findByDepartment({ params: open })).data.items[0].name, '张三')
  await refused(user.get({ path: { user_id: hidden.open_id } }), 41050)
  await account.faults({ withheld_scopes: ['contact:user.base:readonly'] })
  const { items } = (await user.batch({ params: { user_ids: [sales.open_id, hidden.open_id] } })).data
  assert.deepEqual(
    items.map(({ open_id, name }) => [open_id, name]),
    [[sales.open_id, undefined]],
  )

  const send = ({ open_id }) =>
    client.im.message.create({
      params: { receive_id_type: 'open_id' },
      data: { receive_id: open_id, msg_type: 'text', content: '{"text":"合同呢"}' },
    })
  await refused(send(hidden), 230013)
  const params = { container_id_type: 'chat', container_id: (await send(sales)).data.chat_id }
  assert.match((await client.im.message.list({ params })).data.items[0].body.content, /合同呢/)
  assert.deepEqual([(await feishu.sentTo(sales.open_id)).length, await feishu.sentTo(OWNER)], [1, []])
})

test('any route can be made to refuse, to fail before acting, or to act and lose its answer', async (t) => {
  const { client, feishu } = await start(t)
  const create = () => client.task.v2.task.create({ data: { summary: '甲' } })
  for (const [outcome, made] of [
    ['lose_request', 0],
    ['http_500', 0],
    ['lose_answer', 1],
    ['act_then_500', 2],
  ]) {
    await feishu.fail('POST', /\/tasks$/, outcome, { times: 1 })
    await assert.rejects(create())
    assert.equal((await feishu.tasks.all()).length, made, outcome)
  }
  await feishu.fail('POST', /\/tasks$/, 1470403, { skip: 1, status: 403 })
  const path = { task_guid: (await create()).data.task.guid }
  await refused(create(), 1470403)
  await assert.rejects(create(), { status: 403 })
  await client.task.v2.task.get({ path })
  await feishu.heal()
  await create()
  assert.deepEqual(await feishu.metered(), { 'GET /task/v2/tasks/{guid}': 1, 'POST /task/v2/tasks': 8 })
})
