// Serves the server's requests with sessions that the host creates.

import { mkdir } from 'node:fs/promises'
import { type Agents, type Outcome, roleOf, type SessionName, type Start } from '../protocol.ts'
import type { Link } from '../server/link.ts'
import { background, causeOf } from '../trouble.ts'
import { type Agent, type AgentHandle, type Context, userMessage } from './api.ts'
import { attachImages, seesImages } from './images.ts'
import { modelOf } from './roles.ts'
import type { Turns } from './turns.ts'

/** An open page drops a session from its list when the agent is closed, so the latest few stay open. */
const OPEN_WORKERS = 8
const PROBE_LIMIT_MS = 20_000

export class Sessions implements Agents {
  readonly #ctx: Context
  readonly #link: Link
  readonly #turns: Turns
  /** The workers that we opened, least recently used first. */
  readonly #workers = new Map<string, AgentHandle>()
  readonly #named = new Set<string>()
  /** The last operation begun on each session. They run one at a time, in the order asked. */
  readonly #busy = new Map<string, Promise<unknown>>()

  constructor(ctx: Context, link: Link, turns: Turns) {
    this.#ctx = ctx
    this.#link = link
    this.#turns = turns
  }

  /** Opens each fixed session the first time that a manifest names it. */
  openFixed(): void {
    const { manifest } = this.#link
    for (const { id, title } of manifest.fixed_sessions.filter(({ id }) => !this.#named.has(id))) {
      this.#named.add(id)
      const opened = this.#inOrder(id, async () => {
        await this.#open(id, title)
        // The page hands out a workspace's blank session as the new one, which suits only the owner's own role.
        if (roleOf(manifest, id).session_prefix === null) this.#list(id)
      })
      background(`open the session ${id}`, opened)
    }
  }

  start({ session: { id, title }, turn, text, images }: Start, ended: (outcome: Outcome) => void): Promise<void> {
    return this.#inOrder(id, async () => {
      const agent = await this.#open(id, title)
      this.#turns.start(agent, turn, [{ type: 'text', text }, ...(await attachImages(this.#ctx, images))], ended)
      await this.#ctx.sessions.flush(agent.session)
      this.#list(id)
      this.#closeIdleWorkers()
    })
  }

  stop(id: string): Promise<void> {
    // Frozen, or Node's fetch gives the cause a stack, which dsh then cannot log as the turn's end.
    return this.#inOrder(id, async () => this.#ctx.agents.get(id)?.cancel(Object.freeze({ kind: 'user' })))
  }

  tell(id: string, key: string, text: string): Promise<void> {
    return this.#inOrder(id, async () => {
      const agent = await this.#open(id, this.#fixed(id)?.title)
      this.#turns.tell(agent, key, text)
      await this.#ctx.sessions.flush(agent.session)
    })
  }

  async probe(id: string): Promise<void> {
    const { provider, model } = modelOf(this.#ctx, roleOf(this.#link.manifest, id))
    const signal = AbortSignal.timeout(PROBE_LIMIT_MS)
    const request = { provider, model, messages: [userMessage('user', 'ping')], maxTokens: 1, signal }
    for await (const chunk of this.#ctx.llm.stream(request)) {
      if (chunk.type === 'finish' && chunk.reason.failure) throw new Error(chunk.reason.failure.message)
    }
  }

  seesImages(id: string): Promise<boolean> {
    return seesImages(this.#ctx, modelOf(this.#ctx, roleOf(this.#link.manifest, id)))
  }

  #inOrder(id: string, operation: () => Promise<void>): Promise<void> {
    const result = Promise.resolve(this.#busy.get(id)).then(operation)
    const settled: Promise<unknown> = Promise.allSettled([result]).then(
      () => this.#busy.get(id) === settled && this.#busy.delete(id),
    )
    this.#busy.set(id, settled)
    return result
  }

  #fixed(id: string): SessionName | undefined {
    return this.#link.manifest.fixed_sessions.find((session) => session.id === id)
  }

  /** The session's agent, on our preset. A session that does not exist is made only if it has a title. */
  async #open(id: string, title: string | undefined): Promise<Agent> {
    const { agents, agentPresets } = this.#ctx
    const { manifest } = this.#link
    const handle = agents.get(id) ? this.#workers.get(id) : await this.#load(id, title)
    if (handle && roleOf(manifest, id).session_prefix !== null && !this.#fixed(id)) {
      this.#workers.delete(id)
      this.#workers.set(id, handle)
    }
    const agent = agents.get(id)
    if (!agent) throw new Error(`dsh closed the session ${id}`)
    // The page lets the owner switch a blank session, and chat must never reach the standard tools that way.
    if (agentPresets.composedPreset(agent.ctx) !== manifest.preset_id) {
      await agentPresets.recompose(agent.ctx, manifest.preset_id)
      agent.session.append('agent-preset/selected', { agentPreset: manifest.preset_id })
    }
    return agent
  }

  /** Undefined if the page resumed the session first. */
  async #load(id: string, title: string | undefined): Promise<AgentHandle | undefined> {
    const ctx = this.#ctx
    const { manifest } = this.#link
    const options = {
      agentOptions: modelOf(ctx, roleOf(manifest, id)),
      setup: async (agentCtx: Context): Promise<void> => {
        await ctx.agentPresets.mount(agentCtx, manifest.preset_id)
      },
    }
    try {
      return await ctx.agents.resume({ resumeSessionId: id, ...options })
    } catch (error) {
      if (ctx.agents.get(id)) return undefined
      // Asking first would read the header of every session ever stored.
      if (title === undefined || !causeOf(error).includes(`"${id}" not found`)) throw error
    }
    await mkdir(manifest.workspace, { recursive: true, mode: 0o700 })
    const meta = { cwd: manifest.workspace, agentPreset: manifest.preset_id }
    const handle = await ctx.agents.create({ sessionId: id, meta, ...options })
    // A session without a title costs a model request for one.
    const controller = ctx.get('sessionController')
    await (controller
      ? controller.rename({ sessionId: id, title })
      : ctx.get('sessionTitle')?.rename(handle.agent.session, title))
    return handle
  }

  /** Puts the session under our workspace in the page's sidebar. */
  #list(id: string): void {
    const { workspace, preset_name } = this.#link.manifest
    const listed = this.#ctx.get('workspaceRegistry')?.create(workspace, preset_name)
    if (listed)
      background(
        `list the session ${id}`,
        listed.then((entry) => entry.attachSession(id)),
      )
  }

  #closeIdleWorkers(): void {
    for (const [id, handle] of [...this.#workers].slice(0, -OPEN_WORKERS)) {
      const closed = this.#inOrder(id, async () => {
        if (this.#workers.get(id) !== handle) return
        await this.#ctx.sessions.flush(handle.agent.session)
        if (handle.agent.status !== 'idle') return
        this.#workers.delete(id)
        await handle.dispose()
      })
      background(`close the session ${id}`, closed)
    }
  }
}
