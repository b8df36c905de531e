// Feishu's own SDK, pointed at a simulator.

import lark from '@larksuiteoapi/node-sdk'
import { accountOf } from './account.ts'
import { APP_ID, APP_SECRET, startSimulator } from './simulator.ts'

// The SDK would send even loopback calls to a proxy named in the environment.
process.env.no_proxy = '127.0.0.1'

const ignore = () => {}
const logger = { error: ignore, warn: ignore, info: ignore, debug: ignore, trace: ignore }

/** Without `domain` and `oauthBaseUrl` the SDK would call the real Feishu. `options` suit its other classes too. */
export async function startWithSdk(t) {
  const simulator = await startSimulator()
  t.after(simulator.stop)
  const { url } = simulator
  // The SDK's own cache is shared by all clients, and would offer one simulator's token to the next.
  const cache = new lark.DefaultCache()
  const options = { appId: APP_ID, appSecret: APP_SECRET, domain: url, oauthBaseUrl: url, logger, cache }
  return { ...simulator, account: accountOf(simulator), options, client: new lark.Client(options) }
}
