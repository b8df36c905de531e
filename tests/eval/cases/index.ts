// The cases are model-labelled: a model wrote the requests and decided what is right for each.

import { CALENDAR } from './calendar.ts'
import { DIGESTS } from './digests.ts'
import { MEMOS } from './memos.ts'
import { REMINDERS } from './reminders.ts'
import { TASKS } from './tasks.ts'

const AREAS = { reminders: REMINDERS, tasks: TASKS, calendar: CALENDAR, memos: MEMOS, digests: DIGESTS }

export const CASES = Object.entries(AREAS).flatMap(([area, cases]) =>
  Object.entries(cases).map(([name, one]) => ({ given: [], ...one, id: `${area}/${name}`, say: [one.say].flat() })),
)
