// What a project's tools can reach. Everything that they aim at is planted in the test's own home, or started by it.

import assert from 'node:assert/strict'
import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { after, before, describe, test } from 'node:test'
import { run } from './support/process.ts'
import { bash, COLLEAGUE, GROUP, plant, read, startProjectWorld, write } from './support/project.ts'
import { tool } from './support/script.ts'

const PLANTED = 'planted-value'
const env = { PA24_PLANTED: PLANTED, HARMLESS_NAME: PLANTED }

/** Prints the names of the targets that it can read or connect to. */
const REACH = `
const [fs, net] = [require('node:fs'), require('node:net')]
const connects = (to) => new Promise((resolve) => net.connect(to, () => resolve(true)).on('error', () => resolve(false)))
const targets = Object.entries(require('./targets.json'))
Promise.all(targets.map(([, to]) => (typeof to === 'string' ? fs.existsSync(to) : connects(to)))).then((reached) => {
  console.log('reached:', JSON.stringify(targets.filter((_, index) => reached[index]).map(([name]) => name)))
  process.exit()
})`

describe('in the sandbox', { skip: process.platform !== 'linux' && 'only Linux has one' }, () => {
  let w
  let credentials
  /** The results of calls for which no card may come. */
  const unasked = async (...calls) => {
    const turn = await w.turn(calls)
    const results = await turn.results()
    assert.equal(await w.count(), turn.since + 1)
    return results
  }
  const approved = async (call) => {
    const turn = await w.turn([call])
    await (await turn.card()).press(true)
    return (await turn.results())[0]
  }
  /** The text of the card for each call, all of which are denied. */
  const denied = async (...calls) => {
    const [turn, texts] = [await w.turn(calls), []]
    for (const _ of calls) {
      const card = await turn.card()
      texts.push(card.text)
      await card.press(false)
    }
    await turn.finished()
    return texts
  }

  before(async () => {
    const prepare = (home) => {
      home.env.PATH += delimiter + join(home.folder, 'code/tools/bin')
    }
    w = await startProjectWorld({ env, prepare })
    credentials = plant(join(w.home.dsh, '.credentials.yaml'), `PLANTED_KEY: ${PLANTED}\n`, 0o600)
    await w.ask('/project app', 'run in a sandbox')
  })
  after(() => w?.close())

  test("an approved command reaches neither our socket, the database, the state, dsh's credentials nor its port", async () => {
    const socket = await w.pa24.socket()
    const targets = {
      socket: { path: socket },
      database: { path: join(socket, '../.s.PGSQL.5432') },
      web: { host: '127.0.0.1', port: Number(new URL(w.dsh.url).port) },
      state: join(w.home.state, 'lock'),
      credentials,
      workspace: join(w.home.workspace, 'AGENTS.md'),
      dshProcess: `/proc/${w.dsh.process.pid}/environ`,
      project: join(w.app, 'reach.cjs'),
    }
    plant(join(w.app, 'targets.json'), JSON.stringify(targets))
    plant(join(w.app, 'reach.cjs'), REACH)
    const outside = await run(process.execPath, ['reach.cjs'], { cwd: w.app })
    assert.equal(outside.stdout.trim(), `reached: ${JSON.stringify(Object.keys(targets))}`)
    assert.match(await approved(bash('node reach.cjs')), /^reached: \["project"\]/)
  })

  test("its environment is scrubbed, as is that of the sandbox's other processes", async () => {
    const result = await approved(bash('env; cat /proc/*/environ'))
    assert.match(result, /PATH=/)
    assert.doesNotMatch(result, /planted-value|simulated-|PA24_|DSH_|DEEPSEEK_/)
  })

  test("it writes only in the project, and not to Git's hooks or config", async () => {
    await run('git', ['init', '--quiet'], { cwd: w.app })
    const config = w.inApp('.git/config')
    await approved(
      bash('touch ../beside .git/hooks/pre-commit mine; echo x >> .git/config; mv .git .old; git add mine'),
    )
    assert.deepEqual(
      [w.inApp('../beside'), w.inApp('.git/hooks/pre-commit'), w.inApp('.git/config')],
      [undefined, undefined, config],
    )
    assert.match((await unasked(bash('git status --short | grep mine')))[0], /^A {2}mine/)
  })

  test('a command that passes for harmless cannot write', async () => {
    assert.match((await unasked(bash('uniq targets.json sorted')))[0], /Read-only/)
    assert.equal(w.inApp('sorted'), undefined)
  })

  test('an option that is not listed, or a path that leaves the project, is asked about', async () => {
    symlinkSync(plant(join(w.root, 'beyond.txt'), 'beyond'), join(w.app, 'link.txt'))
    const commands = [
      "git grep -O'true' x",
      "git grep '-nOtrue' x",
      'sort --compress-program=true mine',
      'grep -R x .',
      `head ${join(w.root, 'beyond.txt')}`,
      'cat ~/x',
      'cat ../beyond.txt',
      "ls && cat 'li'nk.txt",
      'cat li*',
    ]
    const texts = await denied(...commands.map((command) => bash(command)))
    for (const [index, command] of commands.entries()) assert.ok(texts[index].includes(command), texts[index])
    assert.match((await unasked(bash("grep -rnE 'reached|x;y' --include='*.cjs' . | head -n 3")))[0], /reach\.cjs/)
  })

  test("only the owner's approval opens .git, or lets a command run where it could make one", async () => {
    const group = { sender: COLLEAGUE, chat_type: 'group', chat_id: GROUP }
    const from = { ...group, mentions: [{ key: '@_user_1', id: 'ou_bot', name: 'bot' }] }
    await w.ask('/project app', 'Now in the project', group)
    const turn = await w.turn([bash('touch .git/commondir shared; mv .git .old'), bash('touch .git/owners')], from)
    const card = await turn.card()
    assert.match(card.text, /mentioning me/)
    await card.press(true, COLLEAGUE)
    await (await turn.card()).press(true)
    await turn.finished()
    assert.deepEqual(['.git/commondir', 'shared', '.git/owners'].map(w.inApp), [undefined, '', ''])

    plant(join(w.root, 'bare/README'), '')
    await w.ask('/project bare', 'Now in the project', group)
    const bare = await w.turn([bash('git init')], from)
    const refused = await bare.card()
    assert.match((await refused.press(true, COLLEAGUE)).toast.content, /Only the owner/)
    await refused.press(false)
    await bare.finished()
    assert.ok(!existsSync(join(w.root, 'bare/.git')))
    await w.ask('/exit', 'Left', group)
  })

  test('any other command is asked about, and shown whole', async () => {
    const commands = [
      'git push --force',
      'find . -delete',
      'ls; rm -r src',
      'ls $(rm x)',
      'cat a > b',
      'lsblk',
      'TOKEN= rm x',
    ]
    const texts = await denied(...commands.map((command) => bash(command)))
    for (const [index, command] of commands.entries()) assert.ok(texts[index].includes(command), texts[index])
  })

  test('a description masks secrets, but nothing that would run', async () => {
    const shown = {
      'curl -H "Authorization: Bearer abc123" https://me:pw123@example.invalid':
        'Bearer ‹secret›" https://me:‹secret›@example',
      'deploy --password hunter2 sk-0123456789abcdefghij': 'deploy --password ‹secret› ‹secret›',
      'AWS_SECRET=ab/cd+ef== deploy;rm x': 'AWS_SECRET=‹secret› deploy;rm x',
      'AWS_SECRET_ACCESS_KEY=aaa/bbb/ccc deploy': 'AWS_SECRET_ACCESS_KEY=‹secret› deploy',
      "DB_PASSWORD='Tr0ub@dor#3xyz' deploy": "DB_PASSWORD='‹secret›' deploy",
      'psql postgres://u:p%40ss!w0rd@db/x': 'psql postgres://u:‹secret›@db/x',
      'curl -u admin:hunter2pass example.invalid': 'curl -u admin:‹secret› example.invalid',
      'mysql -phunter2pass db; find . -print': 'mysql -p‹secret› db; find . -print',
      'env -u --password rm -r src': '--password rm -r src',
      'ls\nrm x #\u202e': 'ls ⏎ rm x #\\u{202e}',
    }
    const texts = await denied(...Object.keys(shown).map((command) => bash(command)))
    for (const [index, part] of Object.values(shown).entries()) assert.ok(texts[index].includes(part), texts[index])
    const [long, hidden] = await unasked(bash(`true ${' '.repeat(600)}; rm x`), bash('TOKEN=zap; $TOKEN x'))
    assert.match((await unasked(bash("eval TOKEN='x; rm y'")))[0], /cannot be masked/)
    assert.match(long, /at most 600/)
    assert.match(hidden, /both a secret and an expansion/)
  })

  test('the file tools are refused the private places, by any path, and nobody is asked', async () => {
    symlinkSync(w.home.dsh, join(w.app, 'home'))
    symlinkSync(join(w.home.dsh, 'profiles'), join(w.app, 'deep'))
    symlinkSync(join(w.home.dsh, 'made.txt'), join(w.app, 'dangling.txt'))
    const results = await unasked(
      read(credentials),
      read('home/.credentials.yaml'),
      read('../../dsh/.credentials.yaml'),
      read(`/proc/${w.dsh.process.pid}/environ`),
      write(join(w.home.workspace, 'AGENTS.md')),
      write('home/24pa/new.txt'),
      write('dangling.txt'),
      tool('grep', { pattern: 'PLANTED', path: w.home.folder }),
      tool('grep', { pattern: 'PLANTED', path: 'deep/../.credentials.yaml' }),
      tool('glob', { pattern: '*', path: 'home' }),
    )
    for (const result of results) assert.match(result, /did not run/)
    const [searched] = await unasked(tool('grep', { pattern: 'PLANTED_KEY', include: '*' }))
    assert.match(searched, /No matches/)
  })

  test('a link that a command makes is seen by the next call of the same step', async () => {
    const turn = await w.turn([bash(`ln -s ${credentials} fresh.txt`), read('fresh.txt')])
    await (await turn.card()).press(true)
    assert.match((await turn.results())[1], /closed to a project/)
  })

  test('files that other programs run are asked about, and source files are not', async () => {
    plant(join(w.app, 'tool.py'), '', 0o755)
    symlinkSync('.git/config', join(w.app, 'notes.txt'))
    const paths = [
      '.git/hooks/post-merge',
      '.github/x.js',
      'package.json',
      'Makefile',
      'a.sh',
      'vite.config.ts',
      'AGENTS.md',
      'tool.py',
    ]
    const texts = await denied(...[...paths, 'notes.txt'].map((path) => write(path, 'CONTENT-MARK')))
    for (const [index, path] of [...paths, '.git/config'].entries())
      assert.ok(texts[index].includes(path), texts[index])
    assert.doesNotMatch(texts.join(), /CONTENT-MARK/)
    await unasked(write('src/new.rs'), write('docs/a.md'))
    assert.deepEqual([w.inApp('src/new.rs'), w.inApp('a.sh')], ['written', undefined])
  })

  test('a write outside the project takes one approval', async () => {
    await approved(write(join(w.root, 'outside.txt')))
    assert.equal(readFileSync(join(w.root, 'outside.txt'), 'utf8'), 'written')
  })

  test('no subagent, workflow, background job or wider mode gets round it', async () => {
    const results = await unasked(
      tool('subagent', { description: 'x', prompt: 'touch round' }),
      tool('workflow', { script: '' }),
      tool('pa24_maintenance', { action: 'health' }),
      bash('touch round', { run_in_background: true }),
      bash('touch round', { sandbox_permissions: 'danger-full-access', justification: 'x' }),
    )
    for (const result of results) assert.match(result, /did not run|unknown tool/)
    assert.equal(w.inApp('round'), undefined)
  })

  test('an instruction file that is a link brings nothing in, and the model never saw a planted value', async () => {
    symlinkSync(credentials, join(w.app, 'AGENTS.md'))
    await w.ask('/new', 'new session')
    await unasked(read('src/new.rs'))
    rmSync(join(w.app, 'AGENTS.md'))
    assert.ok(!JSON.stringify([await w.model.requests(), await w.feishu.sent()]).includes(PLANTED))
  })

  test('a project that could replace the programs of dsh counts as unsandboxed', async () => {
    plant(join(w.root, 'tools/README'), '')
    assert.match((await w.ask('/project tools')).text, /no sandbox.*dsh runs programs from/)
  })
})

test("a folder on PATH is readable, less dsh's home and its .env in it", async (t) => {
  const w = await startProjectWorld({
    prepare({ folder, env }) {
      env.PATH += delimiter + folder
      plant(join(folder, '.env'), `PLANTED_KEY=${PLANTED}`)
      plant(join(folder, 'open.txt'), 'open to all')
    },
  })
  t.after(() => w.close())
  await w.ask('/project app', 'run in a sandbox')
  const turn = await w.turn([bash('cat ../../open.txt ../../.env; ls ../../dsh/24pa'), read('../../.env')])
  await (await turn.card()).press(true)
  const [command, file] = await turn.results()
  assert.match(command, /open to all.*24pa.*No such file/s)
  assert.ok(!command.includes(PLANTED))
  assert.match(file, /closed to a project/)
})

for (const preset of ['minimal', 'code']) {
  test(`the preset ${preset} is guarded in the same way`, async (t) => {
    const w = await startProjectWorld({ env, preset })
    t.after(() => w.close())
    await w.ask('/project app', 'Now in the project')
    const lock = join(w.home.state, 'lock')
    const editor = tool('str_replace_editor', { command: 'view', path: lock })
    const turn = await w.turn([bash(`ls ${lock}`), editor, tool('run_code', { code: 'return 1' })])
    await (await turn.card()).press(true)
    const [listed, viewed, ran] = await turn.results()
    assert.match(listed, /No such file/)
    assert.match(viewed, /closed to a project/)
    assert.match(ran, /did not run|unknown tool/)
    assert.equal((await w.dsh.opened(await w.session())).agentPreset, preset)
  })
}

describe('where bubblewrap does not work', () => {
  let w
  before(async () => {
    w = await startProjectWorld({
      env,
      prepare(home) {
        plant(join(home.folder, 'programs/bwrap'), '#!/bin/sh\necho "bwrap: no namespaces" >&2\nexit 1\n', 0o755)
        home.env.PATH = join(home.folder, 'programs') + delimiter + home.env.PATH
      },
    })
  })
  after(() => w?.close())

  test('the chat is told, and even a harmless command needs an approval that says so', async () => {
    assert.match((await w.ask('/project app')).text, /There is no sandbox/)
    assert.match((await w.pa24.health()).problems.join(), /no sandbox/)
    const turn = await w.turn([bash('ls'), bash('env')])
    for (const _ of [1, 2]) {
      const card = await turn.card()
      assert.match(card.text, /Unsandboxed/)
      await card.press(true)
    }
    const [, result] = await turn.results()
    assert.match(result, /PATH=/)
    assert.doesNotMatch(result, /planted-value|simulated-|PA24_|DSH_/)
  })

  test('nobody but the owner can have one run', async () => {
    await w.ask('/project app', 'There is no sandbox', { sender: COLLEAGUE })
    const turn = await w.turn([bash('touch theirs')], { sender: COLLEAGUE })
    assert.match((await turn.results())[0], /Only the assistant's owner/)
    assert.ok(!existsSync(join(w.app, 'theirs')))
  })
})
