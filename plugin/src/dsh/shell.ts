// A project's shell tool. It runs the program that the server's verdict names, never the model's words themselves.

import type { Permit, Workplace } from '../protocol.ts'
import { type Context, type Execution, need, type ShellRequest, type ShellResult, type ToolDefinition } from './api.ts'

/** dsh's shell service keeps the time limit, bounds the output and ends the process's whole tree. */
export function runProgram(
  ctx: Context,
  folder: string,
  { argv, widened }: Pick<Permit, 'argv' | 'widened'>,
  limits: Pick<ShellRequest, 'timeoutMs' | 'signal'>,
): Promise<ShellResult> {
  const shell = need(ctx, 'shell')
  const command = `exec ${argv.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ')}`
  const sandboxPolicy = { mode: widened ? 'danger-full-access' : 'workspace-write', workspaceRoot: folder } as const
  // A sandbox enters the folder itself. Until then, a relative entry on PATH must not find the project's programs.
  const workdir = widened ? '/' : folder
  return shell.run(shell.resolve({ command, workdir, sandboxPolicy, ...limits }))
}

export function shellTool(
  ctx: Context,
  { shell, path }: Workplace,
  permitOf: (execution: Execution) => Permit | undefined,
): ToolDefinition {
  return {
    name: shell.name,
    description: shell.description,
    parameters: JSON.parse(shell.parameters),
    output: { schema: {}, render: (_args, text) => [{ type: 'text', text }] },
    async execute(args, execution) {
      const permit = permitOf(execution)
      if (!permit) throw new Error('the command was not checked')
      const { timeoutMs } = args as { timeoutMs?: number }
      const result = await runProgram(ctx, path, permit, { timeoutMs, signal: execution.signal })
      const output = [result.stdout, result.stderr].map(({ text, truncated }) => (truncated ? `[…]${text}` : text))
      return `${output.join('')}\n[${result.timedOut ? 'timed out' : `exit code: ${result.exitCode}`}]`.trimStart()
    },
  }
}
