// What the tests run. `cargo xtask test` names fresh builds; by hand, the last ones are used.

import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const root = fileURLToPath(new URL('../..', import.meta.url))
const { name, version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))

function artifact(variable, ...usual) {
  return () => {
    const path = process.env[variable] ?? usual.map((path) => join(root, path)).find(existsSync)
    if (!path) throw new Error(`${usual[0]} is not built. Run \`cargo xtask test\`, or set ${variable}`)
    return path
  }
}

export const artifacts = {
  binary: artifact('PA24_TEST_BIN', 'dist/pa24', 'target/release/pa24'),
  tarball: artifact('PA24_TEST_TARBALL', `dist/${name}-${version}.tgz`),
  simulator: artifact('PA24_TEST_SIMULATOR', 'target/release/pa24-simulator', 'target/debug/pa24-simulator'),
  drill: artifact('PA24_TEST_DRILL', 'target/component/drill.wasm'),
  dsh: () => join(root, 'tests/node_modules/.bin/dsh'),
}
