// Builds our preset on the installed standard one, and puts it in the picker.

import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { dump, JSON_SCHEMA, load, Type } from 'js-yaml'
import type { Manifest } from '../protocol.ts'
import type { Context, Presets, Row } from './api.ts'

/**
 * Stands in for the coding persona. A role gives it its empty value last of all, so a session whose role could not be
 * applied fails its turn, and never runs with the standard tools.
 */
export const PERSONA_VARIABLE = 'pa24_persona'

/** dsh's dialect of YAML, in which `!!js` marks an expression for its loader. */
const schema = JSON_SCHEMA.extend(
  new Type('tag:yaml.org,2002:js', {
    kind: 'scalar',
    construct: (__jsExpr: string) => ({ __jsExpr }),
    predicate: (value) => typeof value === 'object' && value !== null && '__jsExpr' in value,
    represent: (value) => (value as { __jsExpr: string }).__jsExpr,
  }),
)

export interface Composition {
  rows: Row[]
  /** Tools that the standard preset ships switched off. Switched on, each appears once its provider is installed. */
  optionalTools: string[]
}

export async function composePreset(presets: Presets): Promise<Composition> {
  const standard = (await presets.readDocument?.('standard'))?.content ?? (await presets.read?.('standard'))
  if (standard === undefined) throw new Error('this dsh offers no way to read its standard preset')
  const rows = load(standard, { schema }) as Row[]
  const optionalTools: string[] = []
  const adjust = (row: Row): void => {
    const { config } = row
    if (Array.isArray(config)) {
      config.forEach(adjust)
    } else if (config && row.id === 'persona') {
      config['prefix' in config ? 'prefix' : 'text'] = `{{${PERSONA_VARIABLE}}}`
    } else if (row.disabled === true && config?.provider && typeof config.toolName === 'string') {
      row.disabled = false
      optionalTools.push(config.toolName)
    }
  }
  rows.forEach(adjust)
  return { rows, optionalTools }
}

/** The preset lasts as long as the plugin: `root` is a folder of ours that dsh does not otherwise know. */
export async function offerPreset(ctx: Context, manifest: Manifest, rows: Row[], root: string): Promise<void> {
  const { preset_id: id, preset_name: name, preset_description: description } = manifest
  const presets = ctx.agentPresets
  if (presets.register) {
    const withdraw = await presets.register({ id, name, description, plugins: rows })
    ctx.effect(() => withdraw)
    return
  }
  const { roots } = presets
  if (!roots) throw new Error('this dsh offers no way to add a preset')
  await mkdir(join(root, id), { recursive: true, mode: 0o700 })
  await Promise.all([
    writeFile(join(root, id, 'agent.cordis.yml'), dump(rows, { schema })),
    writeFile(join(root, id, 'preset.yml'), dump({ name, description })),
  ])
  ctx.effect(() => {
    const entry = { path: root, trust: 'system' } as const
    roots.push(entry)
    return () => roots.splice(roots.indexOf(entry), 1)
  })
}
