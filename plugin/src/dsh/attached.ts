// The photos that the owner has attached to their messages in dsh's page.

import { randomUUID } from 'node:crypto'
import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Attached, SavePhotos } from '../protocol.ts'
import { type Context, eventsOf, type Message, need } from './api.ts'

const imagesIn = ({ content }: Message) => content.filter(({ type }) => type === 'image')

/** Saves those of the latest unbroken run of the owner's messages with photos, oldest first. */
export async function savePhotos(ctx: Context, workspace: string, request: SavePhotos): Promise<Attached[]> {
  const { session, taken, within, folder } = request
  const agent = ctx.agents.get(session)
  const messages = (agent ? eventsOf(agent.session) : [])
    .flatMap((event) => (event.type === 'user/message' && event.data.source.kind === 'user' ? [event.data] : []))
    .reverse()
  const run: Message[] = []
  for (const [age, message] of messages.entries()) {
    if (taken.includes(message.id)) break
    if (imagesIn(message).length > 0) run.unshift(message)
    else if (run.length > 0 || age + 1 >= within) break
  }
  const saved: Attached[] = []
  for (const message of run) {
    for (const { attachment } of imagesIn(message)) {
      const { ref, data } = await need(ctx, 'attachments').readImage(attachment)
      const path = `${folder}/${randomUUID()}`
      await mkdir(join(workspace, folder), { recursive: true })
      await writeFile(join(workspace, path), data, { mode: 0o600, flush: true })
      saved.push({ message: message.id, name: ref.name ?? '', path })
    }
  }
  return saved
}
