// A hosted session keeps its pictures in its log, whatever becomes of its model.

import assert from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { root } from './support/artifacts.ts'
import { eventually } from './support/eventually.ts'
import { COORDINATOR } from './support/script.ts'
import { FEISHU_SETTINGS, startWorld } from './support/world.ts'

const MODELS = 'llm-deepseek:\n  models: [{id: deepseek-v4-flash, inputModalities: [text, image]}, {id: text-only}]\n'

test('a chat that has seen a picture goes on under a text-only model, which is not sent it', async (t) => {
  const { feishu, model, dsh, close } = await startWorld({
    settings: FEISHU_SETTINGS,
    beforeStart: ({ home }) => writeFileSync(join(home.dsh, 'settings.yaml'), MODELS),
  })
  t.after(close)
  async function requestFor(message, text) {
    await model.script({ session: COORDINATOR, times: 1, reply: { text } })
    await feishu.message(message)
    await eventually(`the answer "${text}"`, async () => (await feishu.sent(text)).length > 0)
    return JSON.stringify((await model.requests(COORDINATOR)).at(-1).body)
  }

  await feishu.resource({ key: 'img_photo', path: join(root, 'tests/fixtures/files/photo.jpg') })
  await feishu.message({ message_type: 'image', content: { image_key: 'img_photo' } })
  assert.match(await requestFor('screenshot', 'A photo.'), /image_url/)
  const { provider } = (await dsh.history(COORDINATOR)).find(({ type }) => type === 'request/header').data.header.config
  // This also makes it dsh's default, which the coordinator follows.
  await dsh.api('session.selectModel', { sessionId: 'pa24-local', provider, model: 'text-only' })
  const request = await requestFor('And what else?', 'Nothing else.')
  assert.match(request, /"model":"text-only".*An image is left out/)
  assert.doesNotMatch(request, /image_url/)
})
