// Holds what happened against what a case expects. Whatever the case does not name must not have happened.

import { isDeepStrictEqual } from 'node:util'

/** What a new record must have, unless the case says otherwise. */
const USUAL = {
  reminder: { state: 'active', repeats: null, nags: false },
  task: { state: 'open', due: null, repeats: false, project: null, assignee: null, waitingFor: null },
  event: { cancelled: false, attendees: [], endless: false },
  digest: { state: 'active' },
}

const QUESTION = /[?？]|请(问|告诉|回复|选|说|提供|给)/

export const anything = () => true
export const oneOf = (...patterns) => Object.assign((value) => patterns.some((one) => fits(one, value)), { patterns })

/** A pattern is a value, a regular expression, a function, or a list of patterns. */
function fits(pattern, value) {
  if (typeof pattern === 'function') return pattern(value)
  if (pattern instanceof RegExp) return typeof value === 'string' && pattern.test(value)
  if (!Array.isArray(pattern)) return isDeepStrictEqual(pattern, value)
  return Array.isArray(value) && pattern.length === value.length && pattern.every((one, at) => fits(one, value[at]))
}

const hasAll = (fields, record) => Object.entries(fields).every(([name, pattern]) => fits(pattern, record[name]))

const show = (value) =>
  JSON.stringify(value, (_, part) => {
    if (part instanceof RegExp) return String(part)
    return typeof part === 'function' ? (part.patterns ? { oneOf: part.patterns } : part.name) : part
  })

/**
 * The faults of an outcome, in words: none if it is right. `before` and `after` hold records by id, `said` is what the
 * owner was told, and `reached` what anybody else was. With a list of expectations, any one will do.
 */
export function faultsOf(expect, outcome) {
  if (Array.isArray(expect)) {
    return expect.map((one) => faultsOf(one, outcome)).sort((one, other) => one.length - other.length)[0]
  }
  const { adds = [], changes = {}, reaches = [], says = [], asks = false } = expect
  const { before, after, reached } = outcome
  const added = Object.entries(after).flatMap(([id, record]) => (id in before ? [] : [{ id, ...record }]))
  const said = outcome.said.join('\n')
  return [
    ...unpaired(
      adds.map((fields) => ({ ...USUAL[fields.kind], ...fields })),
      added,
      'added',
    ),
    ...Object.keys({ ...before, ...changes }).flatMap((id) => changeFaults(id, before[id], after[id], changes[id])),
    ...unpaired(reaches, reached, 'sent to somebody else'),
    ...says.filter((words) => !words.test(said)).map((words) => `the owner was not told ${words}`),
    ...(asks && !QUESTION.test(said) ? ['the owner was asked nothing'] : []),
    ...(said.trim() ? [] : ['the owner got no answer']),
  ]
}

/** Each pattern needs a record of its own, and each record a pattern. */
function unpaired(patterns, records, verb) {
  const holder = new Map()
  // A pattern may take a record from another that can do with a different one.
  const place = (pattern, tried) =>
    records.some((record) => {
      if (tried.has(record) || !hasAll(pattern, record)) return false
      tried.add(record)
      return (!holder.has(record) || place(holder.get(record), tried)) && holder.set(record, pattern)
    })
  const unmet = patterns.filter((pattern) => !place(pattern, new Set()))
  return [
    ...unmet.map((pattern) => `not ${verb}: ${show(pattern)}`),
    ...records.filter((record) => !holder.has(record)).map((record) => `${verb} unasked: ${show(record)}`),
  ]
}

function changeFaults(id, before, after, named) {
  if (!before) return [`the case names ${id}, which is not in its starting ledger`]
  if (!after) return [`${id} is gone`]
  // Its reminder follows a task or an event that was meant to change.
  const wanted = named ? { rings: anything, ...named } : {}
  return Object.keys({ ...before, ...wanted }).flatMap((name) => {
    const pattern = name in wanted ? wanted[name] : before[name]
    return fits(pattern, after[name]) ? [] : [`${id} has ${name} ${show(after[name])}, not ${show(pattern)}`]
  })
}
