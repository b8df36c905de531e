// A project from the phone: who may, the commands, approvals, questions and restarts.

import assert from 'node:assert/strict'
import { mkdirSync, readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs'
import { basename, join } from 'node:path'
import { after, before, describe, test } from 'node:test'
import { eventually } from './support/eventually.ts'
import {
  bash,
  COLLEAGUE,
  GROUP,
  PROJECT,
  plant,
  RULES,
  read,
  STRANGER,
  startProjectWorld,
  write,
} from './support/project.ts'
import { allText, calls, replies, requestWith, tool, toolNames } from './support/script.ts'
import { startServer } from './support/server.ts'
import { OWNER, OWNER_CHAT } from './support/simulator.ts'

const MENTION = { mentions: [{ key: '@_user_1', id: 'ou_bot', name: 'bot' }] }
const inGroup = (sender, chat_id = GROUP) => ({ sender, chat_type: 'group', chat_id })
const hasButtons = (answer) => JSON.stringify(answer.card).includes('"button"')
/** The answer to a press gives the reason in its toast and on the card. */
function saysWhy(answer, reason) {
  assert.match(answer.toast.content, reason)
  assert.match(JSON.stringify(answer.card), reason)
}

test('with the lists empty nobody may, and only the owner hears what to add', async (t) => {
  const { write, feishu, ledger, home } = await startServer(t, { feishu: true })
  const line = `/project ${home.folder}`
  assert.deepEqual(await write({ text: line, sender: STRANGER }), [])
  assert.match((await write(line)).join(), /"allowedOpenIds": \["ou_owner"\]/)
  assert.match((await write({ text: line, ...inGroup(OWNER) })).join(), /"allowedChatIds": \["oc_group"\]/)
  assert.deepEqual([...new Set((await feishu.sent()).map(({ chat_id }) => chat_id))], [OWNER_CHAT])
  assert.deepEqual(await ledger('SELECT * FROM pa24.project'), [])
})

test('/help on a fresh install says what to add, and refuses nothing', async (t) => {
  const { write } = await startServer(t, { feishu: true })
  const answer = (await write('/help')).join()
  assert.match(answer, /\/status.*allowedOpenIds.*allowedProjectRoots/s)
  assert.doesNotMatch(answer, /没有执行/)
})

test('with no root no folder may be a project, and only the owner hears what to add', async (t) => {
  const { write, home } = await startServer(t, { feishu: true, settings: { allowedOpenIds: [OWNER, COLLEAGUE] } })
  assert.match((await write(`/project ${home.folder}`)).join(), /不在允许的项目目录里.*allowedProjectRoots/)
  assert.deepEqual(await write({ text: '/project /x', sender: COLLEAGUE }), ['/x 不在允许的项目目录里。'])
})

describe('a project', () => {
  let w
  before(async () => {
    w = await startProjectWorld()
  })
  after(() => w?.close())

  test('a folder is judged by where it really is', async () => {
    const { home, root } = w
    mkdirSync(join(home.folder, 'code-too'))
    symlinkSync(join(home.folder, 'code-too'), join(root, 'way-out'))
    symlinkSync(home.state, join(root, 'way-in'))
    for (const path of [join(home.folder, 'code-too'), 'way-out', `${root}/../code-too`, join(home.folder, 'absent')]) {
      assert.match((await w.ask(`/project ${path}`)).text, /not in an allowed project folder|no folder/, path)
    }
    for (const path of [home.dsh, home.state, join(home.dsh, 'profiles'), home.workspace, join(root, 'way-in')]) {
      assert.match((await w.ask(`/project ${path}`)).text, /cannot be a project/, path)
    }
    assert.match((await w.ask('/project absent')).text, /There is no folder absent/)
    assert.deepEqual(await w.ledger('SELECT * FROM pa24.project'), [])
  })

  test('a stranger gets nothing, and a group needs both the sender and the chat', async () => {
    for (const from of [{ sender: STRANGER }, inGroup(STRANGER), inGroup(COLLEAGUE, 'oc_unlisted')]) {
      assert.deepEqual(await w.everythingAfter('/project app', from), [])
    }
    assert.deepEqual(await w.ledger('SELECT * FROM pa24.project'), [])
  })

  test('edit, approve, finish: Feishu gets the card and the answer, and nothing of the files', async () => {
    plant(join(w.app, 'src/sum.js'), 'const sum = (a, b) => a - b // CONTENT-MARK\n')
    plant(join(w.app, 'stale.log'), 'old')
    assert.match((await w.ask('/project app')).text, /Now in the project .*\/app.*run in a sandbox/s)
    const edit = tool('edit', { file_path: 'src/sum.js', old_string: 'a - b', new_string: 'a + b' })
    const command = 'rm stale.log && API_TOKEN=hunter2hunter2 cat src/sum.js'
    const turn = await w.turn([read('src/sum.js'), edit, bash('ls src'), bash(command)])
    const card = await turn.card()
    assert.match(card.text, /rm stale\.log && API_TOKEN=‹secret› cat src\/sum\.js/)
    assert.deepEqual([w.inApp('src/sum.js').includes('a + b'), w.inApp('stale.log')], [true, 'old'])
    const answer = await card.press(true)
    saysWhy(answer, /Approved/)
    assert.ok(!hasButtons(answer))
    const results = await turn.results()
    assert.match(results[2], /^sum\.js/)
    assert.match(results[3], /a \+ b.*exit code: 0/s)
    assert.equal(w.inApp('stale.log'), undefined)
    const sent = (await w.feishu.sent()).slice(turn.since)
    assert.deepEqual(
      sent.map(({ msg_type }) => msg_type),
      ['interactive', 'text'],
    )
    assert.doesNotMatch(JSON.stringify(sent), /CONTENT-MARK|a \+ b|hunter2|ls src|simulated-/)
  })

  test("its session is on the desktop, under workspace-write, with none of the assistant's tools or rules", async () => {
    const session = await w.session()
    assert.equal((await w.dsh.opened(session)).cwd, w.app)
    const [{ body }] = await w.model.requests(session)
    const coding = 'ask_user_question bash edit glob grep read read_image todo_write web_search write'
    assert.deepEqual(toolNames(body), coding.split(' '))
    assert.ok(!allText(body).includes(RULES))
    assert.deepEqual(await w.model.requests('pa24-feishu'), [])
    await w.dsh.api('commands/execute', {
      args: { agentId: session, line: '/permission danger-full-access', images: [] },
    })
    await (await w.turn([bash('ls')])).finished()
    const presets = (await w.dsh.history(session)).filter(({ type }) => type === 'permission/preset')
    assert.deepEqual(
      presets.slice(-2).map(({ data }) => data.preset),
      ['danger-full-access', 'workspace-write'],
    )
  })

  test('an approval is for one call, and a second click runs nothing', async () => {
    const turn = await w.turn([bash('echo x >> count'), bash('echo x >> count')])
    const first = await turn.card()
    await w.ask(`/approve ${first.id}`, 'Approved')
    const second = await turn.card()
    saysWhy(await first.press(true), /approved already/)
    await w.ask(`/deny ${second.id}`, 'Denied')
    saysWhy(await second.press(true), /was denied/)
    assert.match((await turn.results())[1], /did not run.*denied/)
    assert.equal(w.inApp('count'), 'x\n')
  })

  test("someone else's click, and a word from another chat, run nothing and leave it open", async () => {
    const turn = await w.turn([bash('touch foreign')])
    const card = await turn.card()
    const answer = await card.press(true, STRANGER)
    saysWhy(answer, /may not decide/)
    assert.ok(hasButtons(answer))
    const elsewhere = await w.ask(`/approve ${card.id}`, 'not asked in this chat', inGroup(OWNER))
    const pressed = await card.press(true, OWNER, elsewhere.message_id)
    assert.deepEqual([/not asked in this chat/.test(pressed.toast.content), pressed.card], [true, undefined])
    assert.deepEqual(await w.everythingAfter(`/approve ${card.id}`, { sender: STRANGER }), [])
    await w.ask('/status', `${card.id} waits for approval`)
    saysWhy(await card.press(false), /Denied/)
    await turn.finished()
    assert.equal(w.inApp('foreign'), undefined)
  })

  test('it is good for ten minutes, and a click after that runs nothing', async () => {
    const turn = await w.turn([bash('touch in-time'), bash('touch late')])
    const first = await turn.card()
    await w.pass(9.9)
    await first.press(true)
    const second = await turn.card()
    await w.pass(10)
    assert.match((await turn.finished()).text, new RegExp(`${second.id} expired`))
    saysWhy(await second.press(true), /expired/)
    assert.deepEqual([w.inApp('in-time'), w.inApp('late')], ['', undefined])
  })

  test('/cancel denies, and drops what is queued', async () => {
    const card = await (await w.turn([bash('touch cancelled')])).card()
    await w.everythingAfter('and then this')
    await w.ask('/cancel', 'Cancelled')
    saysWhy(await card.press(true), /cancelled/)
    await (await w.turn([bash('ls')])).finished()
    assert.equal(w.inApp('cancelled'), undefined)
    assert.ok(!JSON.stringify(await w.model.requests()).includes('and then this'))
  })

  test('a lost connection to Feishu denies', async () => {
    const turn = await w.turn([bash('touch dropped')])
    const card = await turn.card()
    await w.feishu.faults({ drop_connections: true })
    await turn.finished()
    saysWhy(await card.press(true), /disconnection/)
    assert.equal(w.inApp('dropped'), undefined)
  })

  test("the server's end denies, and the turn's answer still arrives", async () => {
    const turn = await w.turn([bash('touch orphaned')])
    const card = await turn.card()
    await w.restartServer()
    await turn.finished()
    saysWhy(await card.press(true), /restart/)
    assert.equal(w.inApp('orphaned'), undefined)
  })

  test('a path that leads elsewhere by the time it is approved is not written', async () => {
    mkdirSync(join(w.root, 'other'))
    const turn = await w.turn([write('scripts/run.sh')])
    const card = await turn.card()
    symlinkSync(join(w.root, 'other'), join(w.app, 'scripts'))
    await card.press(true)
    assert.match((await turn.results())[0], /changed since it was approved/)
    assert.deepEqual(readdirSync(join(w.root, 'other')), [])
  })

  test('questions are relayed one at a time, and answered by number or in words', async () => {
    const options = [{ label: 'Red' }, { label: 'Blue', description: 'calmer' }]
    const questions = [
      { id: 'colour', question: 'Which colour?', options },
      { id: 'name', question: 'What name?' },
    ]
    const turn = await w.turn([tool('ask_user_question', { questions })])
    assert.match((await w.next(turn.since, 'Which colour?')).text, /1\. Red\n2\. Blue — calmer/)
    await w.ask('2', 'What name?')
    await w.feishu.message('Ada')
    assert.deepEqual(JSON.parse((await turn.results())[0]).answers, [
      { id: 'colour', selected: ['Blue'] },
      { id: 'name', selected: [], custom: 'Ada' },
    ])
  })

  test('a long turn gets one summary of counts, and no more while there is no news', async () => {
    await w.model.clear()
    await w.model.script(calls(PROJECT, 'slow task', read('src/sum.js')), replies(PROJECT, '', { hang: true }))
    const [since, asked] = [await w.count(), (await w.model.requests()).length]
    await w.feishu.message('slow task')
    await eventually('the second step', async () => (await w.model.requests()).length === asked + 2)
    await w.pass(60)
    const texts = (await w.feishu.sent()).slice(since).map(({ text }) => text)
    assert.deepEqual(texts, ['Working (2 min). Reads: 1, edits: 0, commands: 0.'])
    await w.ask('/cancel', 'Cancelled')
  })

  test('reminders still ring in a bound chat, and a reply that quotes one reaches the assistant', async () => {
    await w.pa24.call('pa24_work', { action: 'reminder_create', text: 'stretch', when: 'in 5 minutes' })
    const since = await w.count()
    await w.pass(5)
    const ring = await w.next(since, 'stretch')
    await w.everythingAfter('done', { parent_id: ring.message_id })
    assert.deepEqual(await w.ledger('SELECT state FROM pa24.occurrence'), [{ state: 'done' }])
    assert.deepEqual(await w.ledger(`SELECT id FROM pa24.project_turn WHERE text = 'done'`), [])
  })

  test('the chat is told that a quoted message is left out', async () => {
    const { message_id } = await w.ask('/status')
    const turn = await w.turn([bash('ls')], { parent_id: message_id })
    await w.next(turn.since, 'the quoted message was left out')
    await turn.finished()
  })

  test("at the quota's reserve a turn is refused, and the refusal arrives", async (t) => {
    await w.ledger('UPDATE pa24.feishu_month SET calls = calls + 1000000')
    t.after(() => w.ledger('UPDATE pa24.feishu_month SET calls = calls - 1000000'))
    assert.match((await w.ask('one more', 'was not started')).text, /nearly used up/)
    assert.deepEqual(await w.ledger(`SELECT id FROM pa24.project_turn WHERE text = 'one more'`), [])
  })

  test("a turn typed on the desktop asks in dsh's dialog, and sends nothing to the chat", async () => {
    const [session, since] = [await w.session(), await w.count()]
    await w.model.clear()
    await w.model.script(calls(PROJECT, 'at the desk', bash('touch desk')), replies(PROJECT, '', { text: 'Done.' }))
    const ended = w.dsh.say(session, 'at the desk')
    const dialog = await w.dsh.approval()
    assert.match(dialog.reason, /touch desk/)
    await dialog.answer('allowed-once')
    await ended
    assert.deepEqual([w.inApp('desk'), await w.count()], ['', since])
  })

  test('/exit goes back to the assistant, /project to the same session, and /new to another', async () => {
    const session = await w.session()
    await w.ask('/stauts', 'There is no command /stauts')
    await w.ask('/exit', 'Left the project')
    await w.model.clear()
    await w.model.script(replies('pa24-feishu', 'who are you', { text: 'Your assistant.' }))
    await w.ask('who are you', 'Your assistant.')
    await w.ask('/project app', 'earlier session')
    assert.equal(await w.session(), session)
    await w.ask('/new', 'new session')
    assert.notEqual(await w.session(), session)
  })

  test('in a group it answers allowed people who mention it, and only the owner approves what lies beyond the roots', async () => {
    mkdirSync(join(w.app, '.git'))
    await w.ask('/project app', 'Now in the project', inGroup(COLLEAGUE))
    assert.deepEqual(await w.everythingAfter('lunch, anyone?', inGroup(COLLEAGUE)), [])
    const beyond = plant(join(w.home.folder, 'notes/todo.txt'), 'beyond the roots')
    const turn = await w.turn([bash('touch shared'), read(beyond)], { ...inGroup(COLLEAGUE), ...MENTION })
    await (await turn.card()).press(true, COLLEAGUE)
    const card = await turn.card()
    saysWhy(await card.press(true, COLLEAGUE), /Only the owner/)
    await card.press(true, OWNER)
    assert.match((await turn.results())[1], /beyond the roots/)
    assert.equal(w.inApp('shared'), '')
    assert.deepEqual([...new Set((await w.feishu.sent()).slice(turn.since).map(({ chat_id }) => chat_id))], [GROUP])
    await w.ask('/exit', 'Left', inGroup(COLLEAGUE))
  })

  test("dsh's end denies and cuts the turn off, which is not run again; the session is restored", async () => {
    const session = await w.session()
    const turn = await w.turn([bash('touch cut-off')])
    const card = await turn.card()
    await w.dsh.kill()
    await w.next(turn.since, 'will not be run again')
    saysWhy(await card.press(true), /restart/)
    await w.model.clear()
    await w.model.script(replies(PROJECT, 'still there?', { text: 'Still here.' }))
    const asked = (await w.model.requests()).length
    await w.ask('still there?', 'dsh is not running')
    await w.dsh.start()
    await w.next(turn.since, 'Still here.')
    assert.ok(allText(await requestWith(w, 'still there?', session)).includes(turn.line))
    assert.deepEqual([w.inApp('cut-off'), (await w.model.requests()).length], [undefined, asked + 1])
  })

  test('an orderly shutdown denies too', async () => {
    const turn = await w.turn([bash('touch shut-down')])
    const card = await turn.card()
    await w.dsh.restart()
    await w.next(turn.since, 'will not be run again')
    saysWhy(await card.press(true), /did not run/)
    await (await w.turn([bash('ls')])).finished()
    assert.equal(w.inApp('shut-down'), undefined)
  })

  test('a live agent that the chat did not start is left alone', async () => {
    const session = await w.session()
    await w.ask('/exit', 'Left')
    await w.dsh.restart()
    await w.attached()
    await w.dsh.open({ id: session, preset: 'standard', cwd: w.app })
    const before = await w.dsh.history(session)
    await w.ask('/project app', 'an agent that the chat did not start')
    await w.ask('go on', 'Send /new')
    await w.ask('/new', 'new session')
    assert.deepEqual(await w.dsh.history(session), before)
    await (await w.turn([bash('ls')])).finished()
  })

  test('a session that cannot be restored is reported, and waits for /new', async () => {
    const [session, since] = [await w.session(), await w.count()]
    await w.dsh.stop()
    const stored = readdirSync(join(w.home.dsh, 'sessions'), { recursive: true }).filter((path) =>
      basename(path).includes(session),
    )
    assert.notEqual(stored.length, 0)
    for (const path of stored) rmSync(join(w.home.dsh, 'sessions', path), { recursive: true })
    await w.dsh.start()
    assert.match((await w.next(since, 'could not be opened')).text, /Send \/new/)
    await w.ask('go on', 'started nothing')
    assert.match((await w.pa24.health()).problems.join(), /Send \/new/)
    await w.ask('/new', 'new session')
  })

  test('the folder is checked again when a turn starts', async () => {
    renameSync(w.app, `${w.app}-moved`)
    symlinkSync(w.home.state, w.app)
    const asked = (await w.model.requests()).length
    assert.match((await w.ask('look around')).text, /cannot be a project.*Messages that were not run: 1/s)
    assert.equal((await w.model.requests()).length, asked)
  })

  test('taking the owner off the list unbinds their chat at once', async () => {
    w.home.configure({ ...w.settings, allowedOpenIds: [] }, RULES)
    await w.pa24.call('pa24_workspace', { action: 'reload' })
    assert.match((await w.ask('hello')).text, /Left the project.*allowedOpenIds/s)
  })
})
