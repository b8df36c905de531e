// What a busy month and an idle one cost in metered Feishu calls and model requests, on a clock that is moved.

import { COORDINATOR, calls, replies, settled, tool } from '../support/script.ts'
import { startConnected } from '../support/tenant.ts'
import { row } from './figures.ts'

const DAYS = 30

export async function run(t) {
  const world = await startConnected(t, { at: '2027-03-01T07:00' })
  const { dsh, feishu, goTo, model, work } = world
  await dsh.installShared()
  await dsh.start()
  await world.attached()
  const metered = async () => Object.values(await feishu.metered()).reduce((sum, count) => sum + count, 0)
  const costs = async () => [await metered(), (await model.requests()).length]

  await work('calendar_today')
  await world.settle()
  const start = await costs()
  await goTo('2027-03-31T07:00')
  const idle = await costs()
  row('An idle month', `${idle[0] - start[0]} metered calls, ${idle[1] - start[1]} model requests`)

  for (const kind of ['morning', 'evening'])
    await work('digest_enable', { kind, when: kind === 'morning' ? '每天8点' : '每天21点' })
  for (let day = 1; day <= DAYS; day++) await busyDay(world, `2027-04-${String(day).padStart(2, '0')}`)
  const [{ messages, rings, tasks, digests }] = await world.ledger(`SELECT
    (SELECT count(*) FROM pa24.inbox WHERE state = 'handled') AS messages,
    (SELECT count(*) FROM pa24.occurrence WHERE rings > 0) AS rings,
    (SELECT count(*) FROM pa24.task WHERE state = 'done' AND guid IS NOT NULL) AS tasks,
    (SELECT count(*) FROM pa24.digest WHERE state = 'sent') AS digests`)
  const busy = await costs()
  row(
    `A busy month: ${messages} messages, ${rings} reminders, ${tasks} tasks made and completed, ${digests} digests`,
    `${busy[0] - idle[0]} metered calls, ${busy[1] - idle[1]} model requests`,
  )
}

/** Thirty messages, of which seventeen need the model. */
async function busyDay(world, day) {
  const { goTo, model } = world
  const write = async (line) => {
    await world.write(line)
    await settled(world)
  }
  const ask = async (worker, line, args) => {
    await model.script(
      calls(COORDINATOR, line, tool('pa24_delegate', { worker, title: line, instruction: line })),
      calls(`pa24-worker-${worker}-`, line, tool('pa24_work', { ...args, last: true })),
    )
    await write(line)
  }
  await goTo(`${day}T09:00`)
  await write('今天有什么安排')
  for (let hour = 10; hour < 15; hour++) await write(`今天${hour}点半提醒我喝水`)
  for (let task = 0; task < 5; task++) {
    const title = `${day} 的第 ${task} 件事`
    await ask('tasks', `记个待办：${title}`, { action: 'task_create', title, due: `${day}T${15 + task}:00` })
  }
  await ask('calendar', `${day} 晚上开会`, { action: 'calendar_create', title: '例会', start: `${day}T20:00` })
  await ask('memo', `${day} 存一条备忘`, { action: 'memo_save', text: `${day} 的想法` })
  for (let chat = 0; chat < 10; chat++) {
    await model.script(replies(COORDINATOR, `${day} 随便聊聊 ${chat}`, { text: '好的。' }))
    await write(`${day} 随便聊聊 ${chat}`)
  }
  for (let hour = 15; hour < 20; hour++) {
    await goTo(`${day}T${hour}:05`)
    await write('完成')
    if (hour % 2 === 0) await write('待办')
  }
  await goTo(`${day}T22:00`)
}
