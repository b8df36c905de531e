// Memory's search and import, beside SQLite's FTS5 on the same terms.

import { execFileSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { root } from '../support/artifacts.ts'
import { startServer } from '../support/server.ts'
import { ms, row, timeCalls } from './figures.ts'

const ROUNDS = 3
const parsed = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
const asLines = (values) => values.map((value) => JSON.stringify(value)).join('\n')
const sum = (times) => times.reduce((total, time) => total + time, 0)

export async function run(t) {
  const corpora = process.env.PA24_CORPORA
  if (!corpora) return row('Search', 'skipped: PA24_CORPORA is not set')
  for (const set of ['lifebench-zh', 'lifebench-en']) {
    const [notes, queries] = ['notes', 'queries'].map((name) =>
      withTerms(join(corpora, 'memory', set, `${name}.jsonl`)),
    )
    for (const copies of [1, 10]) {
      const world = await startServer(t, { at: '2027-01-04T08:00' })
      const copy = (_, index) =>
        notes.map((note) => (index ? { ...note, id: `${note.id}~${index}`, group: `${note.group}${index}` } : note))
      await compare(world, set, Array.from({ length: copies }, copy).flat(), queries)
      await world.stop()
    }
  }
}

function withTerms(file) {
  const args = ['run', '--quiet', '--package', 'pa24-search', '--example', 'terms']
  return parsed(
    execFileSync('cargo', args, { cwd: root, input: readFileSync(file), encoding: 'utf8', maxBuffer: 1 << 28 }),
  )
}

async function compare(world, set, notes, queries) {
  const name = `${set}, ${notes.length.toLocaleString('en')} notes`
  const file = join(world.home.folder, 'notes.jsonl')
  writeFileSync(file, asLines(notes.map(({ id, text, date, group }) => ({ id, text, date, topic: group }))))
  const began = performance.now()
  await world.pa24.json('memory', 'import', file, '--json')
  row(`\`pa24 memory import\`, ${name}`, ms(performance.now() - began))

  const idle = await timeCalls(world, 'pa24_work', Array(501).fill({ action: 'proposal_review' }))
  row(`A call with one trivial statement, ${name}`, `${(sum(idle.slice(1)) / 500).toFixed(2)} ms`)

  const peer = fts5(join(world.home.folder, 'peer.db'), notes)
  for (const inTopic of [false, true]) {
    const calls = queries.map(({ query, group }) => ({
      action: 'search',
      query,
      topic: inTopic ? group : undefined,
      limit: 10,
    }))
    const [ours, theirs] = [[], []]
    for (let round = 0; round < ROUNDS; round++) {
      const found = ({ results }, index) => {
        if (results.length === 0) throw new Error(`Nothing was found for ${calls[index].query}`)
      }
      ours.push(sum((await timeCalls(world, 'pa24_memory', [calls[0], ...calls], found)).slice(1)) / queries.length)
      theirs.push(peer.time(queries, inTopic) / queries.length)
    }
    const [our, their] = [Math.min(...ours), Math.min(...theirs)]
    row(
      `Search, ${name}${inTopic ? ', in a topic' : ''}`,
      `${our.toFixed(2)} ms; FTS5 ${their.toFixed(2)} ms; ${(their / our).toFixed(1)}×`,
    )
  }
  peer.close()
}

/** The topic is an indexed column of no weight, so that FTS5 scores only the notes in it. */
function fts5(path, notes) {
  const db = new DatabaseSync(path)
  db.exec(`PRAGMA cache_size = -200000;
    CREATE VIRTUAL TABLE note USING fts5(terms, topic, id UNINDEXED, text UNINDEXED, tokenize = "ascii tokenchars '_'"); BEGIN`)
  const insert = db.prepare('INSERT INTO note VALUES (?, ?, ?, ?)')
  for (const { terms, group, id, text } of notes) insert.run(terms, group, id, text)
  db.exec("COMMIT; INSERT INTO note (note) VALUES ('optimize')")
  const best = db.prepare(
    `SELECT id, text FROM note WHERE rowid IN (SELECT rowid FROM note(?) ORDER BY bm25(note, 1, 0) LIMIT 10)`,
  )
  return {
    time(queries, inTopic) {
      const began = performance.now()
      for (const { terms, group } of queries) {
        const any = `terms: (${terms
          .split(' ')
          .map((term) => `"${term}"`)
          .join(' OR ')})`
        if (best.all(inTopic ? `topic: "${group}" AND ${any}` : any).length === 0)
          throw new Error(`FTS5 found nothing for ${terms}`)
      }
      return performance.now() - began
    },
    close: () => db.close(),
  }
}
