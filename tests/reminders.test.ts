// A reminder's whole life: changes, answers, nagging, quiet times, downtime, and why it did not come.

import assert from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { local, startServer } from './support/server.ts'

/** When each notice with this text came, as `MM-DDTHH:MM` of the time it was due. */
const dueTimes = async (webhook, text) => (await webhook.received(text)).map(({ body }) => body.due_at.slice(5, 16))

/** The callback value of a button on a card, by its label and its row. */
function button({ content }, label, row = 0) {
  const columns = content.body.elements.filter(({ tag }) => tag === 'column_set')[row].columns
  return columns.map(({ elements }) => elements[0]).find(({ text }) => text.content === label).behaviors[0].value
}

test('update changes only what is given, and a half-named time keeps its other half', async (t) => {
  const { remind, work, goTo, webhook, refusal } = await startServer(t)
  const { id } = await remind('交报告', '明天下午3点')
  assert.equal((await work('reminder_update', { id, when: '4点' })).next, local('2027-03-02T16:00'))
  assert.equal((await work('reminder_update', { id, when: '周五' })).next, local('2027-03-05T16:00'))
  assert.equal((await work('reminder_update', { id, text: '交月报' })).next, local('2027-03-05T16:00'))
  const series = await remind('打卡', '每天9点')
  assert.match(await refusal('pa24_work', { action: 'reminder_update', id: series.id, when: '10点' }), /重复提醒/)
  await work('reminder_update', { id: series.id, when: '每周三10点' })
  await goTo('2027-03-08T00:00')
  assert.deepEqual([await dueTimes(webhook, '交'), await dueTimes(webhook, '打卡')], [['03-05T16:00'], ['03-03T10:00']])
  assert.equal((await webhook.received('交月报')).length, 1)
})

test('a paused series is silent until resumed, and skips leave the rest in place', async (t) => {
  const { remind, work, goTo, webhook } = await startServer(t)
  const { id } = await remind('打卡', '每天9点')
  await work('reminder_skip', { id })
  await work('reminder_skip', { id, when: '周日' })
  await goTo('2027-03-02T12:00')
  await work('reminder_pause', { id })
  await goTo('2027-03-05T12:00')
  await work('reminder_resume', { id })
  await goTo('2027-03-08T12:00')
  assert.deepEqual(await dueTimes(webhook, '打卡'), ['03-02T09:00', '03-06T09:00', '03-08T09:00'])
})

test('a series that is snoozed or finished late does not shift, and done twice spares tomorrow', async (t) => {
  const { remind, work, goTo, webhook, refusal } = await startServer(t)
  const { id } = await remind('吃药', '每天9点')
  await goTo('2027-03-01T09:05')
  assert.match((await work('reminder_snooze', { id, when: '半小时' })).receipt, /周一 09:35\n下一次：.*周二 09:00/)
  await goTo('2027-03-01T09:34')
  assert.equal((await webhook.received()).length, 1)
  await goTo('2027-03-01T14:00')
  assert.equal((await work('reminder_done', { id })).next, local('2027-03-02T09:00'))
  assert.match(await refusal('pa24_work', { action: 'reminder_done', id }), /已经完成/)
  assert.equal((await work('notice_list')).total, 0)
  await goTo('2027-03-02T10:00')
  assert.deepEqual(await dueTimes(webhook, '吃药'), ['03-01T09:00', '03-01T09:00', '03-02T09:00'])
})

test('nagging ends at its cap with the urgent flag, or as soon as it is done', async (t) => {
  const { remind, work, goTo, feishu } = await startServer(t, { feishu: true })
  const nag = { nag_minutes: 5, nag_times: 2, urgent: true }
  assert.match((await remind('关火', '9点', nag)).receipt, /每 5 分钟.*最多 2 次.*加急/)
  const { id } = await remind('浇花', '11点', nag)
  await goTo('2027-03-01T11:06')
  await work('reminder_done', { id })
  await goTo('2027-03-02T00:00')
  const sent = await feishu.sent('关火')
  assert.equal(sent.length, 3)
  assert.match(sent[2].text, /第 3 次/)
  assert.equal((await feishu.sent('浇花')).length, 2)
  assert.deepEqual((await feishu.state()).urgent, [{ message_id: sent[2].message_id, user: 'ou_owner' }])
})

test('quiet hours hold what had no chosen time and release it as one; a chosen time rings', async (t) => {
  const { remind, work, goTo, feishu } = await startServer(t, { feishu: true, at: '2027-03-01T21:30' })
  await work('quiet_set', { hours: '22:00-09:30' })
  assert.match((await remind('喝水', '每3小时')).receipt, /会留到.*09:30/)
  await remind('交电费', '明天')
  await remind('赶飞机', '明天早上5点')
  await goTo('2027-03-02T09:29')
  assert.deepEqual(
    (await feishu.sent()).map(({ text }) => /赶飞机/.test(text)),
    [true],
  )
  await goTo('2027-03-02T09:31')
  const notes = await feishu.sent('免打扰')
  assert.equal(notes.length, 1)
  assert.match(notes[0].text, /喝水 · 共 [34] 次/)
  assert.match(notes[0].text, /交电费/)
  assert.match(
    (await work('reminder_status', { query: '交电费' })).reminders[0].history.join('\n'),
    /留到.*09:30.*飞书已送达/s,
  )
})

test('leave holds workday reminders but not medicine, and ending it early releases them', async (t) => {
  const { remind, work, goTo, webhook } = await startServer(t)
  await remind('打卡', '每个工作日9点')
  await remind('吃药', '每天8点半')
  assert.match(
    (await work('quiet_set', { leave: '3月2日到3月5日' })).receipt,
    /3月2日 周二 00:00 至 .*3月6日 周六 00:00/,
  )
  await goTo('2027-03-04T12:00')
  assert.deepEqual([(await webhook.received('打卡')).length, (await webhook.received('吃药')).length], [1, 4])
  await work('quiet_set', { leave: 'off' })
  await goTo('2027-03-04T12:01')
  assert.match((await webhook.received('打卡'))[1].body.text, /休假期间有 1 条提醒\n1. 打卡 · 共 3 次/)
})

test('down from 08:29 to 08:31, the 08:30 reminder comes once, marked late', async (t) => {
  const { remind, goTo, kill, start, feishu } = await startServer(t, { feishu: true })
  await remind('晨报', '每天8点半')
  await goTo('2027-03-01T08:29')
  await kill()
  await start('2027-03-01T08:31')
  await goTo('2027-03-01T23:00')
  assert.deepEqual(
    (await feishu.sent()).map(({ text }) => /晨报\n迟到，原定 .*08:30/.test(text)),
    [true],
  )
})

test('five things due near 11:00 and a return at 22:10 give one note; a patient rule still rings', async (t) => {
  const { remind, kill, start, feishu, webhook, work } = await startServer(t, { feishu: true })
  for (const minute of [0, 1, 2, 3, 4]) await remind(`事项${minute}`, `11:0${minute}`)
  await remind('交房租', '11:00', { late_minutes: 24 * 60 })
  await kill()
  await start('2027-03-01T22:10')
  const [late, note, ...rest] = await feishu.sent()
  assert.deepEqual(rest, [])
  assert.match(late.text, /交房租\n迟到/)
  assert.match(note.text, /5 条提醒错过了.*事项0.*事项1.*事项2.*事项3.*事项4/s)
  assert.equal((await webhook.received('事项')).length, 1)
  assert.equal((await work('reminder_list')).total, 0)
})

test('five restarts before a reminder leave it one', async (t) => {
  const { remind, stop, start, goTo, feishu } = await startServer(t, { feishu: true })
  await remind('晨报', '每个工作日8点半')
  for (let minute = 1; minute <= 5; minute++) {
    await stop()
    await start(`2027-03-01T08:0${minute}`)
  }
  await goTo('2027-03-01T23:00')
  assert.equal((await feishu.sent('晨报')).length, 1)
})

test('a month asleep under a rule for every minute is one note, and the rule goes on', async (t) => {
  const { remind, goTo, webhook, work } = await startServer(t)
  const { id } = await remind('眨眼', '每分钟')
  await goTo('2027-04-01T08:00:30', { jump: true })
  assert.equal((await webhook.received()).length, 1)
  const [{ next, history }] = (await work('reminder_status', { id })).reminders
  assert.equal(next, local('2027-04-01T08:01'))
  assert.match(history.join('\n'), /至 2027年4月1日.*各次都错过了/)
})

test('reminders due together are one message, whose buttons each answer their own', async (t) => {
  const { remind, goTo, feishu, ledger, webhook } = await startServer(t, { feishu: true })
  for (const text of ['甲', '乙', '丙']) await remind(text, '9点')
  await goTo('2027-03-01T09:00')
  const [card, ...rest] = await feishu.sent()
  assert.deepEqual([rest, (await webhook.received()).length], [[], 3])
  const press = (label, row, sender?) =>
    feishu.press({ message_id: card.message_id, value: button(card, label, row), sender })
  const states = async () =>
    (await ledger('SELECT state FROM pa24.occurrence ORDER BY reminder')).map(({ state }) => state)

  assert.match((await press('完成', 0, 'ou_stranger')).toast.content, /只有主人/)
  assert.deepEqual(await states(), ['rung', 'rung', 'rung'])
  assert.equal((await press('完成', 0)).toast.type, 'success')
  assert.match((await press('跳过', 0)).toast.content, /已经完成/)
  await press('稍后', 1)
  const { card: updated } = await press('跳过', 2)
  assert.deepEqual(await states(), ['done', 'snoozed', 'skipped'])
  assert.match(JSON.stringify(updated.data), /已完成.*已推迟到 .*09:10.*已跳过/)
  assert.doesNotMatch(JSON.stringify(updated.data), /callback/)
  await goTo('2027-03-01T12:00')
  assert.match((await feishu.sent())[1].text, /^⏰ 乙/)
  assert.equal((await feishu.sent()).length, 2)
})

test('a card that Feishu refuses arrives as text, under a new key, with the typed answers', async (t) => {
  const { remind, goTo, feishu } = await startServer(t, { feishu: true })
  await remind('喝水', '9点')
  await feishu.faults({ send: [230099] })
  await goTo('2027-03-01T09:01')
  assert.deepEqual(
    (await feishu.sent()).map(({ msg_type, text }) => [msg_type, /喝水.*完成、稍后、跳过/s.test(text)]),
    [['text', true]],
  )
})

test('every workday follows the holidays and make-up days of 2026', async (t) => {
  const { remind, goTo, webhook } = await startServer(t, { at: '2026-09-18T12:00' })
  await remind('打卡', '每个工作日9点')
  await goTo('2026-10-11T12:00')
  const days = ['09-20', '09-21', '09-22', '09-23', '09-24', '09-28', '09-29', '09-30', '10-08', '10-09', '10-10']
  assert.deepEqual(
    await dueTimes(webhook, '打卡'),
    days.map((day) => `${day}T09:00`),
  )
})

test('a year without a table is a guess, and a stored rule follows the table that the owner adds', async (t) => {
  const { remind, goTo, webhook, home, pa24, refusal } = await startServer(t, { at: '2028-01-02T12:00' })
  assert.match((await remind('打卡', '每个工作日9点')).receipt, /1月3日 周一 09:00（推测/)
  const table = join(home.workspace, 'workdays.txt')
  writeFileSync(table, '2028-01-03 休\n2028-01-32 班\n')
  assert.match(await refusal('pa24_workspace', { action: 'reload' }), /workdays.txt.*2028-01-32.*line 2/)
  writeFileSync(table, '\ufeff2028年放假安排\r\n2028-01-03 ~ 2028-01-06 休\r\r2028/1/8, Work\r\n')
  await pa24.call('pa24_workspace', { action: 'reload' })
  await goTo('2028-01-09T12:00')
  assert.deepEqual(await dueTimes(webhook, '打卡'), ['01-07T09:00', '01-08T09:00'])
})

test('the receipt states the fallback for a day that a month or a year may lack', async (t) => {
  const { remind } = await startServer(t)
  for (const [when, fallback] of [
    ['每月31号', /最后一天/],
    ['每年2月29日', /28/],
    ['每年农历腊月三十', /廿九|二十九|29/],
    ['每年农历闰五月初三', /普通月份/],
  ]) {
    assert.match((await remind('事', when)).receipt.split('\n').slice(6).join('\n'), fallback)
  }
})

test('each change can be undone, latest first, and none rings twice for it', async (t) => {
  const { remind, work, goTo, webhook, refusal } = await startServer(t)
  const { id } = await remind('打卡', '每天9点')
  const next = async () => (await work('reminder_list')).reminders[0]?.next?.slice(5, 16)
  for (const [action, fields] of [
    ['reminder_update', { text: '签到', when: '每天10点' }],
    ['reminder_skip', {}],
    ['reminder_snooze', {}],
    ['reminder_done', {}],
    ['reminder_pause', {}],
    ['reminder_cancel', {}],
  ]) {
    await work(action, { id, ...fields })
    assert.notEqual(await next(), '03-01T09:00', action)
    await work('reminder_undo')
    assert.equal(await next(), '03-01T09:00', action)
  }
  await work('reminder_update', { id, text: '上班打卡' })
  await goTo('2027-03-01T09:30')
  await work('reminder_undo')
  await goTo('2027-03-02T07:00')
  assert.deepEqual([await dueTimes(webhook, '打卡'), await next()], [['03-01T09:00'], '03-02T09:00'])
  await work('reminder_undo')
  assert.equal(await next(), undefined)
  assert.match(await refusal('pa24_work', { action: 'reminder_undo' }), /没有可以撤销/)
})

test('a snooze outlasts a pause, a moved reminder can return to its old time, and nagging can be turned off', async (t) => {
  const { remind, work, goTo, webhook } = await startServer(t)
  const [paused, moved, nagging] = [
    await remind('甲', '20点'),
    await remind('乙', '20点'),
    await remind('丙', '9点', { nag_minutes: 5 }),
  ]
  for (const { id } of [paused, moved]) await work('reminder_snooze', { id, when: '半小时' })
  await work('reminder_pause', { id: paused.id })
  assert.equal((await work('reminder_resume', { id: paused.id })).next, local('2027-03-01T20:30'))
  assert.equal((await work('reminder_update', { id: moved.id, when: '20点' })).next, local('2027-03-01T20:00'))
  await goTo('2027-03-01T09:01')
  await work('reminder_update', { id: nagging.id, nag_minutes: 0 })
  await goTo('2027-03-02T00:00')
  assert.deepEqual(
    (await webhook.received()).map(({ body }) => body.text),
    ['丙', '乙', '甲'],
  )
})

test('neither a lapsed nag nor an undone cancellation is reported as missed', async (t) => {
  const { remind, work, goTo, webhook } = await startServer(t)
  await remind('甲', '9点', { nag_minutes: 5 })
  await work('reminder_cancel', { id: (await remind('乙', '10点')).id })
  await goTo('2027-03-01T09:01')
  await goTo('2027-03-01T17:00', { jump: true })
  assert.match((await work('reminder_undo')).receipt, /乙 · 已结束/)
  await goTo('2027-03-01T18:00')
  assert.deepEqual(
    (await webhook.received()).map(({ body }) => body.text),
    ['甲'],
  )
})
