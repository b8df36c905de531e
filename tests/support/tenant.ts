// What set-up leaves behind, without the wizard: a folder, a task list and the owner's login.

import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { startServer } from './server.ts'
import { APP_ID, OWNER } from './simulator.ts'
import { FEISHU_SETTINGS } from './world.ts'

/** For a world whose server has not started. Rewrites AGENTS.md, and resolves to the settings in it. */
export async function equip({ simulator: { control }, home }, { settings = {}, login = true } = {}) {
  const places = await control('POST', 'feishu/account/places', {})
  const all = { ...FEISHU_SETTINGS, folderToken: places.folder_token, tasklistId: places.tasklist_guid, ...settings }
  home.configure(all)
  if (login) {
    // The simulator's clock leaps where the server's walks, so a refresh token of a week would lapse on the way.
    await control('POST', 'feishu/account/faults', { refresh_days: 3650 })
    const { access_token: access, refresh_token: refresh } = await control('POST', 'feishu/account/token', {})
    // As if expired, so that it is refreshed on whatever clock the server has.
    const user = { app: APP_ID, person: OWNER, tokens: { Ok: { access, refresh, expires_at: 0, renew_at: 0 } } }
    mkdirSync(home.state, { recursive: true, mode: 0o700 })
    writeFileSync(join(home.state, 'secrets.json'), JSON.stringify({ profiles: { default: { user } } }), {
      mode: 0o600,
    })
  }
  return all
}

/** `startServer` in `feishu` mode, equipped. The result has the `settings` too. */
export async function startConnected(t, { login = true, beforeStart = undefined, ...options } = {}) {
  let settings = {}
  const server = await startServer(t, {
    ...options,
    feishu: true,
    async beforeStart(world) {
      settings = await equip(world, { settings: options.settings, login })
      await beforeStart?.(world, settings)
    },
  })
  return { ...server, settings }
}
