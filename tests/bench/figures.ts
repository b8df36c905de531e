// Timing calls, and printing what was measured.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { artifacts } from '../support/artifacts.ts'

/** Makes the calls over one open connection, each after the last has answered. Gives the times taken. */
export async function timeCalls({ home }, tool, calls, onAnswer = (_answer, _index) => {}) {
  const child = spawn(artifacts.binary(), ['call', tool, '-'], { env: home.env, stdio: ['pipe', 'pipe', 'inherit'] })
  const closed = once(child, 'close')
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]()
  const times = []
  for (const call of calls) {
    const began = performance.now()
    child.stdin.write(`${JSON.stringify(call)}\n`)
    const { value } = await answers.next()
    times.push(performance.now() - began)
    if (!value || JSON.parse(value).error) throw new Error(`${JSON.stringify(call)} failed: ${value}`)
    onAnswer(JSON.parse(value), times.length - 1)
  }
  child.stdin.end()
  await closed
  return times
}

/** Nearest rank. */
export function percentile(values, percent) {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil((values.length * percent) / 100) - 1)]
}

export function spread(values) {
  return `p50 ${ms(percentile(values, 50))}, p99 ${ms(percentile(values, 99))}, max ${ms(percentile(values, 100))}`
}

export function ms(time) {
  return `${time.toFixed(time < 100 ? 1 : 0)} ms`
}

export function row(measure, result) {
  console.log(`| ${measure} | ${result} |`)
}
