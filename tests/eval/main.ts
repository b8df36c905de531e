// `cargo xtask eval`: each case in a home of its own, through the real dsh and the configured model.

import { makeWorld } from '../support/world.ts'
import { untilInterrupted } from '../until-interrupted.ts'
import { CASES } from './cases/index.ts'
import { NOW } from './desk.ts'
import { HOW_TO_NAME_A_MODEL, modelIn, usageOf } from './model.ts'
import { layDesk, play, startDsh } from './play.ts'
import { faultsOf } from './score.ts'

const words = process.argv.slice(2)
const parts = words.filter((word) => word !== '--list')
const unknown = parts.find((part) => !CASES.some(({ id }) => id.includes(part)))
if (unknown) refuse(`No case has "${unknown}" in its id. \`cargo xtask eval --list\` shows them.`)
const chosen = CASES.filter(({ id }) => parts.length === 0 || parts.some((part) => id.includes(part)))
const oneLine = (texts) => texts.join(' ⏎ ').replaceAll('\n', ' ')
const model = modelIn(process.env)
let world

if (words.includes('--list')) {
  for (const { id, say } of chosen) console.log(`${id.padEnd(36)}${oneLine(say)}`)
} else {
  if (!model) refuse(HOW_TO_NAME_A_MODEL)
  await untilInterrupted({ dsh: {}, close: () => world?.close() }, evaluate)
}

async function evaluate() {
  console.log(
    `${chosen.length} model-labelled cases against ${model.name}, at ${NOW} in Shanghai. Feishu is simulated.\n`,
  )
  const results = []
  for (const one of chosen) {
    const result = await run(one)
    results.push(result)
    console.log(`${result.faults.length ? 'FAIL' : 'pass'}  ${one.id.padEnd(36)}${cost([result])}`)
    const details = [`asked: ${oneLine(one.say)}`, `answered: ${oneLine(result.said)}`, ...result.faults]
    for (const line of result.faults.length ? details : []) console.log(`        ${line}`)
  }
  const right = results.filter(({ faults }) => faults.length === 0)
  const byCode = results.filter(({ requests }) => requests === 0)
  console.log(`\n${right.length} of ${results.length} right; ${byCode.length} needed no model. ${cost(results)}`)
}

async function run(one) {
  world = await makeWorld({ env: model.env })
  await layDesk(world)
  await startDsh(world, model.settings)
  const outcome = await play(world, one)
  const result = { faults: faultsOf(one.expect, outcome), said: outcome.said, ...(await usageOf(world.dsh)) }
  await world.close()
  world = undefined
  return result
}

function cost(results) {
  const total = (name) => results.reduce((sum, result) => sum + result[name], 0)
  return `${total('requests')} requests, ${total('input')} tokens in, ${total('output')} out`
}

function refuse(cause) {
  console.error(cause)
  process.exit(2)
}
