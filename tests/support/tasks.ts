// A connected server, with the steps that the tests of tasks share.

import assert from 'node:assert/strict'
import { local } from './server.ts'
import { startConnected } from './tenant.ts'

export async function startWithTasks(t, options = {}) {
  const server = await startConnected(t, options)
  const { feishu, settle } = server
  let now = Date.parse(local(options.at ?? '2027-03-01T08:00'))

  /** A call, once its errands have had their try. */
  async function work(action, fields = {}) {
    const answer = await server.work(action, fields)
    await settle()
    return answer
  }
  /** Presses 确认 on the card of a call that became a proposal. */
  async function confirm({ status, proposal }) {
    assert.equal(status, 'proposed')
    const card = (await feishu.sent(`${proposal} `)).at(-1)
    const { toast } = await feishu.press({ message_id: card.message_id, value: { proposal, confirm: true } })
    assert.equal(toast.type, 'success', toast.content)
    await settle()
  }
  /** The tasks that Feishu holds under a title. */
  const there = async (title) => (await feishu.tasks.all()).filter(({ summary }) => summary === title)

  return {
    ...server,
    work,
    confirm,
    there,
    /** Makes a task, and resolves to its id and its guid. */
    add: async (title, fields = {}) => ({
      id: (await work('task_create', { title, ...fields })).id,
      guid: (await there(title))[0]?.guid,
    }),
    row: async (id) => (await server.ledger('SELECT *, due_day::text FROM pa24.task WHERE id = $1', [id.slice(2)]))[0],
    pass(minutes, how = {}) {
      now += minutes * 60_000
      return server.goTo(new Date(now + 8 * 3_600_000).toISOString().slice(0, 19), how)
    },
  }
}
