// Scores model-free chat on labelled lines. They are all said on Monday 2027-03-01 at 10:00.

import { readFileSync } from 'node:fs'
import { local } from './server.ts'

export const SAID_AT = '2027-03-01T10:00'

/** A plain line has the text that it `creates`, and may have its `first` time and whether it `repeats`. */
export async function scoreLines({ pa24, ledger }, path) {
  const lines = readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  const score = { plain: 0, lookAlikes: 0, falselyCreated: [], wronglyCreated: [], leftForTheModel: [] }
  for (const { text, creates, first } of lines) {
    score[creates ? 'plain' : 'lookAlikes']++
    const { handled, reply } = JSON.parse(await pa24.request('say', { line: text }))
    const made =
      handled && (await ledger("UPDATE pa24.reminder SET state = 'finished' WHERE state = 'active' RETURNING *"))[0]
    if (!creates) {
      if (made) score.falselyCreated.push(`${text} → ${reply}`)
    } else if (!made) {
      score.leftForTheModel.push(handled ? `${text} → ${reply}` : text)
    } else if (!made.text.includes(creates) || (first && made.next_at.getTime() !== Date.parse(local(first)))) {
      score.wronglyCreated.push(`${text} → ${reply}`)
    }
  }
  return score
}
