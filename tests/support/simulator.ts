// The simulator's control API (docs/simulator.md).

import { artifacts } from './artifacts.ts'
import { eventually } from './eventually.ts'
import { launch } from './process.ts'

export const OWNER = 'ou_owner'
export const OWNER_CHAT = 'oc_owner'
export const APP_ID = 'cli_0123456789abcdef'
export const APP_SECRET = 'simulated-secret'

export async function startSimulator() {
  const child = launch(artifacts.simulator(), ['--until-stdin-closes'])
  const { url } = JSON.parse((await child.printed(/^.*\n/))[0])

  async function control(method, path, body?) {
    const response = await fetch(`${url}/sim/${path}`, { method, body: body && JSON.stringify(body) })
    const text = await response.text()
    if (!response.ok) throw new Error(`${method} /sim/${path} answered ${response.status}: ${text}`)
    return text ? JSON.parse(text) : null
  }
  const post = (path) => (body) => control('POST', path, body)
  const state = () => control('GET', 'feishu')

  return {
    url,
    control,
    feishu: {
      state,
      /** Takes the owner's text, or a message's fields. */
      message: (message) => post('feishu/message')(typeof message === 'string' ? { text: message } : message),
      burst: post('feishu/burst'),
      resource: post('feishu/resource'),
      document: post('feishu/document'),
      press: post('feishu/press'),
      event: post('feishu/event'),
      faults: post('feishu/faults'),
      /** The messages that landed, with `text` in them. */
      sent: async (text = '') => (await state()).sent.filter((message) => message.text.includes(text)),
      connected: () => eventually('a connection to Feishu', async () => (await state()).connections > 0),
    },
    webhook: {
      /** The notices that came, with `text` in them. */
      received: async (text = '') => (await control('GET', 'webhook')).filter(({ body }) => body.text.includes(text)),
      faults: post('webhook/faults'),
    },
    transcribe: {
      /** For PA24_TRANSCRIBE_URL. */
      url: `${url}/transcribe`,
      /** Takes the `text` or the `status` of every answer from now on. */
      answer: post('transcribe'),
      requests: () => control('GET', 'transcribe'),
    },
    model: {
      script: (...rules) => post('model/script')({ rules }),
      clear: () => control('DELETE', 'model/script'),
      /** All requests, or one session's. */
      requests: async (session?) =>
        (await control('GET', 'model/requests')).filter((request) => !session || request.session === session),
      offline: (offline = true, status?) => post('model/offline')({ offline, status }),
    },
    stop: () => child.stop(),
  }
}
