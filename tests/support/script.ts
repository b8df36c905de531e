// Rules for the scripted model, and readings of what it was sent.

import { randomUUID } from 'node:crypto'
import { eventually } from './eventually.ts'

export const COORDINATOR = 'pa24-feishu'
export const WORKER = 'pa24-worker-reminders-'
export const FAR_AHEAD = '2099-01-01T09:00:00+08:00'

export const tool = (name, args) => ({ name, arguments: args })
export const delegate = (title, instruction = title) =>
  tool('pa24_delegate', { worker: 'reminders', title, instruction })
export const create = (text, when = FAR_AHEAD) =>
  tool('pa24_work', { action: 'reminder_create', text, when, last: true })

/** Once, when a session whose id holds `session` has just been sent `contains`, the model makes these calls. */
export const calls = (session, contains, ...tool_calls) => ({ session, contains, times: 1, reply: { tool_calls } })
/** Likewise, but the model gives this reply. */
export const replies = (session, contains, reply) => ({ session, contains, times: 1, reply })

/** Has the model of a session make these calls in one step, and resolves to their results. */
export async function callFrom({ model, dsh }, session, ...toolCalls) {
  const line = `step ${randomUUID()}`
  await model.script(calls(session, line, ...toolCalls))
  // Titled, so that no request for a title takes the rule.
  await dsh.api('session.rename', { sessionId: session, title: 'Test' })
  return (await dsh.say(session, line)).results
}

/** Types into a session, and resolves to the request that its model received. */
export async function requestFrom({ model, dsh }, session) {
  const line = `hello ${randomUUID()}`
  await model.script({ session, contains: line, reply: { text: 'Hello.' } })
  await dsh.say(session, line)
  return requestWith({ model }, line)
}

/** The first request with `text` in it, other than one for a title. */
export async function requestWith({ model }, text, session = '') {
  const matches = (request) =>
    request.session?.includes(session) && allText(request.body).includes(text) && !isForTitle(request.body)
  return (await eventually(`a model request with "${text}"`, async () => (await model.requests()).find(matches))).body
}

const isForTitle = (request) => !request.tools && /\btitle\b/i.test(systemText(request))
export const toolNames = (request) => (request.tools ?? []).map((tool) => tool.function.name).sort()
export const systemText = (request) => request.messages[0].content
export const allText = (request) => request.messages.map((message) => message.content).join('\n')

/** Resolves to the ledger's row once the job with this title is in `state`. */
export function jobIn({ ledger }, title, state) {
  return eventually(`the job "${title}" to be ${state}`, async () => {
    const [job] = await ledger('SELECT * FROM pa24.job WHERE title = $1', [title])
    if (job?.state !== state) throw new Error(`It is ${job?.state}: ${job?.result}`)
    return job
  })
}

/** Resolves once every turn has ended and every effect is settled, so that nothing more will be sent. */
export function settled({ ledger }) {
  return eventually('the assistant to rest', async () => {
    const open = await ledger(`
      SELECT 'message ' || id AS what FROM pa24.inbox WHERE state IN ('new', 'gathering')
      UNION ALL SELECT 'turn ' || text FROM pa24.turn WHERE state <> 'ended'
      UNION ALL SELECT channel || ' ' || coalesce(error, '') FROM pa24.outbox WHERE settled_at IS NULL`)
    if (open.length > 0) throw new Error(`Still open: ${open.map(({ what }) => what).join('; ')}`)
    return true
  })
}
