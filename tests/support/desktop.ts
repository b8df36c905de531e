// A private D-Bus session, and a stand-in for the desktop's notification server on it.

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import dbus from '@homebridge/dbus-native'
import { launch } from './process.ts'

const NAME = 'org.freedesktop.Notifications'

/** `shown` gains each notification. `capabilities` and `fault` may be changed. */
export async function startDesktop(t) {
  const folder = mkdtempSync(join(tmpdir(), 'pa24-bus-'))
  const [config, address] = [join(folder, 'bus.conf'), `unix:path=${folder}/bus`]
  const policy =
    '<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>'
  writeFileSync(config, `<busconfig><type>session</type><listen>${address}</listen>${policy}</busconfig>`)
  const program = join(process.env.PA24_TEST_DBUS_BIN ?? '', 'dbus-daemon')
  const daemon = launch(program, ['--nofork', '--print-address', `--config-file=${config}`])
  await daemon.printed(/unix:/)
  const bus = dbus.sessionBus({ busAddress: address, authMethods: ['EXTERNAL'] })
  t.after(async () => {
    bus.connection.end()
    await daemon.stop()
    rmSync(folder, { recursive: true, force: true })
  })

  const desktop = { address, shown: [], capabilities: ['body', 'body-markup'], fault: undefined }
  const server = {
    GetCapabilities: () => desktop.capabilities,
    Notify(application, _replaces, _icon, title, body, _actions, hints) {
      if (desktop.fault) throw new Error(desktop.fault)
      const named = Object.fromEntries(hints.map(([name, [, [value]]]) => [name, value]))
      return desktop.shown.push({ application, title, body, hints: named })
    },
  }
  const methods = { GetCapabilities: ['', 'as'], Notify: ['susssasa{sv}i', 'u'] }
  bus.exportInterface(server, '/org/freedesktop/Notifications', { name: NAME, methods })
  await promisify(bus.requestName.bind(bus))(NAME, 0)
  return desktop
}
