// Pictures in the sessions that we host. One picture in a request fails it on a model that takes only text.

import { readFile } from 'node:fs/promises'
import type { Model } from '../protocol.ts'
import {
  type Agent,
  type Block,
  type Chunk,
  type Context,
  type Dispose,
  type ModelRequest,
  need,
  OUTERMOST,
} from './api.ts'

const LEFT_OUT: Block = { type: 'text', text: '[An image is left out here, since this model takes only text.]' }

export async function seesImages(ctx: Context, { provider, model }: Model): Promise<boolean> {
  return (await ctx.llm.resolveModelInfo(provider, model)).inputModalities?.includes('image') ?? false
}

/** Stores JPEG files with dsh, and gives the blocks that refer to them. */
export function attachImages(ctx: Context, paths: string[]): Promise<Block[]> {
  const attach = async (path: string): Promise<Block> => {
    const attachment = await need(ctx, 'attachments').saveImage({ data: await readFile(path), mediaType: 'image/jpeg' })
    return { type: 'image', attachment }
  }
  return Promise.all(paths.map(attach))
}

/** The session's log keeps its pictures, so a request to a text-only model is made anew without them. */
export function spareTextModels(ctx: Context, agent: Agent): Dispose {
  async function* stream(request: ModelRequest, next: () => AsyncIterable<Chunk>): AsyncGenerator<Chunk> {
    if (await seesImages(ctx, request)) return yield* next()
    const messages = request.messages.map((message) => ({ ...message, content: withoutImages(message.content) }))
    yield* ctx.llm.stream({ ...request, messages })
  }
  return agent.ctx.on(
    'llm/stream',
    (request, next) =>
      request.sessionId === agent.id && request.messages.some(({ content }) => hasImage(content))
        ? stream(request, next)
        : next(),
    OUTERMOST,
  )
}

/** A tool's result holds blocks of its own. */
function hasImage(blocks: Block[]): boolean {
  return blocks.some(({ type, content }) => type === 'image' || hasImage(content ?? []))
}

function withoutImages(blocks: Block[]): Block[] {
  return blocks.map((block) => {
    if (block.type === 'image') return LEFT_OUT
    return block.content ? { ...block, content: withoutImages(block.content) } : block
  })
}
