// The dsh bundle's entry. The plugin only carries: `server/` reaches pa24, and `dsh/` alone knows dsh's API.

import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { adapt, dshHome } from './dsh/adapter.ts'
import type { Context } from './dsh/api.ts'
import { Server } from './server/process.ts'

export const name = 'pa24'

export interface Config {
  /** A `pa24` to run in place of the package's own. */
  binary?: string
}

export function apply(ctx: Context, config?: Config | null): void {
  const home = dshHome(ctx)
  const binary = config?.binary ?? fileURLToPath(new URL('../../native/pa24', import.meta.url))
  adapt(ctx, new Server(String(binary), home), join(home, '24pa'))
}
