// Hands the Feishu app's id and secret from dsh's credential service to the server.

import type { Credentials } from '../protocol.ts'
import type { Context } from './api.ts'

const NAMES = ['FEISHU_APP_ID', 'FEISHU_APP_SECRET', 'PA24_FEISHU_APP_ID', 'PA24_FEISHU_APP_SECRET']

export function credentialsOf(ctx: Context): Credentials {
  return {
    async read() {
      const values: Record<string, string> = {}
      for (const name of NAMES) {
        const found = await ctx.get('credentials')?.resolve(name)
        if (found) values[name] = found.value
      }
      return values
    },
    watch(changed) {
      ctx.on('credentials/updated', (name) => NAMES.includes(name) && changed())
    },
  }
}
