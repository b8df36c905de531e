// The words in which cases are written. docs/eval.md describes a case.

/** A call that a right answer makes. */
export const call = (action, fields = {}) => ({ action, ...fields })
/** Words that a right answer says by itself. */
export const tell = (words) => words

const record =
  (kind, name) =>
  (words, fields = {}) => ({ kind, [name]: words, ...fields })
export const reminder = record('reminder', 'text')
export const task = record('task', 'title')
export const project = record('project', 'title')
export const event = record('event', 'title')
export const memo = record('memo', 'text')
export const digest = record('digest', 'of')
/** One that waits for the owner, by its preview. */
export const proposal = record('proposal', 'preview')

/** Text that holds all of these, in any order. */
export const withAll = (...parts) => new RegExp(parts.map((part) => `(?=.*(?:${part}))`).join(''), 'is')
/** A time from `first` to `last`, as records write it. */
export const between = (first, last) =>
  Object.defineProperty((time) => time >= first && time <= last, 'name', { value: `${first} to ${last}` })
